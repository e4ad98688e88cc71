/* A context, and the calls that the library's files share. Every file includes this first. */
#ifndef FERRY_QMCKL_CONTEXT_H
#define FERRY_QMCKL_CONTEXT_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <ferry.h>
#include <inttypes.h>
#include <string.h>

#include "../include/qmckl.h"
#include "../include/qmckl_gpu.h"

/* Only the public headers' functions are exported. */
#pragma GCC visibility push(hidden)

/* What the setters give. inputs.c has the rules for each. */
typedef enum {
  NUCLEUS_NUM, NUCLEUS_CHARGE, NUCLEUS_COORD, UP_NUM, DOWN_NUM,
  BASIS_TYPE, SHELL_NUM, PRIM_NUM, AO_NUM, NUCLEUS_INDEX, NUCLEUS_SHELL_NUM, SHELL_ANG_MOM, SHELL_PRIM_NUM,
  SHELL_PRIM_INDEX, SHELL_FACTOR, EXPONENT, COEFFICIENT, PRIM_FACTOR, AO_FACTOR,
  MO_NUM, MO_COEFFICIENT, R_CUSP,
  SPIN_INDEPENDENT, AORD, BORD, CORD, TYPE_NUM, NUCLEUS_TYPE, A_VECTOR, B_VECTOR, C_VECTOR, KAPPA_EE, KAPPA_EN,
  /* Only a file gives these. They describe bases that QMCkl's own arrays cannot. */
  SHELL_NUCLEUS, PRIM_SHELL, R_POWER, AO_SHELL, IS_SPHERICAL,
  INPUT_COUNT
} input;

/* Sets of inputs. */
#define ONLY(input) ((uint64_t)1 << (input))
#define RANGE(first, last) (2 * ONLY(last) - ONLY(first))
#define NUCLEI RANGE(NUCLEUS_NUM, NUCLEUS_COORD)
#define ELECTRONS RANGE(UP_NUM, DOWN_NUM)
#define AOS RANGE(BASIS_TYPE, AO_FACTOR)
#define MOS RANGE(MO_NUM, MO_COEFFICIENT)
#define JASTROW RANGE(SPIN_INDEPENDENT, KAPPA_EN)

typedef struct {
  uint64_t given;
  /* A count's value, or an array's length. */
  int64_t number[INPUT_COUNT];
  /* Arrays are on the host. */
  void *array[INPUT_COUNT];
} inputs;

/* Doubles on a context's device, or on the host. It only grows. */
typedef struct {
  double *values;
  int64_t room;
} buffer;

/* A result, which is valid while its date is the context's. */
typedef struct {
  buffer kept;
  uint64_t date;
} cache;

typedef struct {
  qmckl_exit_code code;
  /* It is a copy, since the library that made the call may be unloaded. */
  char function[64];
  char message[1024];
} failure;

/* Change HANDLE_TAG in context.c whenever this structure changes. */
typedef struct {
  /* It is FERRY_HOST for the host, by whichever number that was named. */
  int device;
  int32_t precision;
  inputs in;

  /* The dates rise with each change that makes the orbitals' or the Jastrow factor's results stale. */
  uint64_t orbitals_date, jastrow_date;
  /* These are [point][3]. `points` is the values of one of the first two. */
  buffer electrons, other_points, proposal;
  const double *points;
  int64_t point_num, walk_num;
  /* It is negative if there is no proposal. */
  int64_t proposed_electron;

  /* ferry's objects are made when a getter first needs them, and are 0 until then. */
  ferry_basis basis;
  bool basis_has_mos;
  ferry_wavefunction psi;
  ferry_walkers walkers;
  int64_t batch_size;
  uint64_t walkers_date;

  /* The second index is 1 for derivatives. The Jastrow factor's first is for ee, en, een and exp(J). */
  cache mo_results[2], jastrow_results[4][2];
  buffer staging, on_host;
  /* Search trees of what qmckl_malloc_host and qmckl_malloc_device gave. */
  void *allocations[2];
  failure last_failure;
} context;

/* One call of the interface. */
typedef struct {
  context *context;
  const char *name;
  /* Whether it is one of qmckl_gpu.h, whose arrays may be on the device. */
  bool is_for_device;
} call;

/* Returns from the calling function if a step fails. */
#define TRY(step)                             \
  do {                                        \
    const qmckl_exit_code code_ = (step);     \
    if (code_ != QMCKL_SUCCESS) return code_; \
  } while (0)

static inline bool has(const context *c, uint64_t set) { return (c->in.given & set) == set; }

static inline int64_t electron_num(const context *c) { return c->in.number[UP_NUM] + c->in.number[DOWN_NUM]; }

/* ---- context.c ---- */

/* If the handle is null, destroyed or unknown, it records that failure, and the call has no context. */
call begin_call(qmckl_context handle, const char *name, bool is_for_device);
qmckl_exit_code touch(context *c);

/* ---- errors.c. A call without a context records its failure for the thread. ---- */

/* Records a failure, and returns its code. */
__attribute__((cold, format(printf, 3, 4))) qmckl_exit_code fail(const call *at, qmckl_exit_code code,
                                                                 const char *format, ...);
/* Records ferry's last failure. `argument` is the code for a bad array. */
__attribute__((cold)) qmckl_exit_code fail_as_ferry(const call *at, qmckl_exit_code argument);

static inline qmckl_exit_code checked(const call *at, int status, qmckl_exit_code argument) {
  return status == FERRY_SUCCESS ? QMCKL_SUCCESS : fail_as_ferry(at, argument);
}

/* The codes are for an array that is NULL and for one that is too short. */
static inline qmckl_exit_code check_array(const call *at, const void *array, int64_t size_max, int64_t needed,
                                          qmckl_exit_code if_null, qmckl_exit_code if_short) {
  if (!array) return fail(at, if_null, "the array is NULL; give one of %" PRId64 " elements", needed);
  if (size_max >= needed) return QMCKL_SUCCESS;
  return fail(at, if_short, "size_max is %" PRId64 ", but the array needs %" PRId64 " elements", size_max, needed);
}

/* For the usual getter, whose array is its second argument. */
static inline qmckl_exit_code check_output(const call *at, const void *array, int64_t size_max, int64_t needed) {
  return check_array(at, array, size_max, needed, QMCKL_INVALID_ARG_2, QMCKL_INVALID_ARG_3);
}

static inline qmckl_exit_code check_transp(const call *at, char transp) {
  if (transp == 'N' || transp == 'T') return QMCKL_SUCCESS;
  return fail(at, QMCKL_INVALID_ARG_2, "transp must be 'N' for coord[point][3], or 'T' for coord[3][point]");
}

/* ---- memory.c ---- */

/* The device that one of the caller's arrays is on: the context's, or FERRY_HOST. */
static inline int device_of(const call *at, const void *array) {
  const int device = at->context->device;
  return at->is_for_device && device != FERRY_HOST && ferry_target_is_accessible(array, 1, device) ? device
                                                                                                   : FERRY_HOST;
}

/* Memory and the device that it is on. */
typedef struct {
  void *address;
  int device;
} place;

static inline place on_host(const void *address) { return (place){(void *)address, FERRY_HOST}; }
static inline place in_context(const call *at, const void *address) {
  return (place){(void *)address, at->context->device};
}
static inline place of_caller(const call *at, const void *array) {
  return (place){(void *)array, device_of(at, array)};
}

/* `argument` is the code for an array that ferry refuses. */
static inline qmckl_exit_code copy(const call *at, place to, place from, size_t bytes, qmckl_exit_code argument) {
  /* ferry's checks would take longer than a small copy on the host. */
  if (!at->is_for_device && to.device == FERRY_HOST && from.device == FERRY_HOST && bytes <= 1 << 16) {
    memcpy(to.address, from.address, bytes);
    return QMCKL_SUCCESS;
  }
  return checked(at, ferry_target_memcpy(to.address, from.address, bytes, 0, 0, to.device, from.device), argument);
}

/* Copies `count` points between two layouts, each 'N' or 'T', of which at most one is 'T'. */
qmckl_exit_code copy_points(const call *at, place to, char to_layout, place from, char from_layout, int64_t count,
                            qmckl_exit_code argument);
/* Makes room for `len` doubles. If the buffer must grow, its values are lost; a failure leaves it as it was. */
qmckl_exit_code reserve(const call *at, buffer *b, int device, int64_t len);
void release(buffer *b, int device);
/* Like calloc, but it records a failure. */
void *allocate(const call *at, int64_t count, size_t size);
void release_allocations(context *c);

/* ---- inputs.c ---- */

qmckl_exit_code require_missing(const call *at, uint64_t set, qmckl_exit_code code);

/* Fails with QMCKL_NOT_PROVIDED, and names a setter, unless all of these inputs are there. */
static inline qmckl_exit_code require(const call *at, uint64_t set) {
  return has(at->context, set) ? QMCKL_SUCCESS : require_missing(at, set, QMCKL_NOT_PROVIDED);
}

qmckl_exit_code require_unset(const call *at, uint64_t set);
qmckl_exit_code set_number(const call *at, input which, int64_t value);
qmckl_exit_code get_number(const call *at, input which, int64_t *value);
/* Gives a checked copy of the caller's array, for `store` or `free`. */
qmckl_exit_code load_array(const call *at, input which, const void *array, int64_t size_max, void **loaded,
                           int64_t *len);
/* Takes over `array`, which may be NULL, and drops what depended on the old value. */
void store(context *c, input which, int64_t number, void *array);
qmckl_exit_code set_array(const call *at, input which, const void *array, int64_t size_max);
qmckl_exit_code get_array(const call *at, input which, void *array, int64_t size_max);
qmckl_exit_code set_electron_num(const call *at, int64_t up_num, int64_t down_num);
void free_inputs(inputs *in);

/* ---- points.c ---- */

qmckl_exit_code set_nucleus_coord(const call *at, char transp, const double *coord, int64_t size_max);
qmckl_exit_code get_nucleus_coord(const call *at, char transp, double *coord, int64_t size_max);
qmckl_exit_code set_point(const call *at, char transp, int64_t num, const double *coord, int64_t size_max);
qmckl_exit_code get_point(const call *at, char transp, double *coord, int64_t size_max);
qmckl_exit_code set_electron_coord(const call *at, char transp, int64_t walk_num, const double *coord,
                                   int64_t size_max);
qmckl_exit_code get_electron_coord(const call *at, char transp, double *coord, int64_t size_max);
qmckl_exit_code require_walkers(const call *at);
qmckl_exit_code set_single_point(const call *at, char transp, int64_t num, int base, const double *coord,
                                 int64_t size_max);
qmckl_exit_code require_proposal(const call *at);
qmckl_exit_code accept_proposal(const call *at);

/* ---- trexio.c ---- */

qmckl_exit_code read_trexio(const call *at, const char *file_name, int64_t size_max);

/* ---- basis.c and orbitals.c ---- */

/* Makes the context's ferry_basis. */
qmckl_exit_code create_basis(const call *at);
void drop_basis(context *c);
qmckl_exit_code set_precision(const call *at, int32_t precision);
double epsilon_of(const context *c);

enum { VALUE = 0, DERIVATIVES = 1 };
qmckl_exit_code get_aos(const call *at, int derivatives, double *out, int64_t size_max);
qmckl_exit_code get_mos(const call *at, int derivatives, double *out, int64_t size_max);
qmckl_exit_code get_mos_inplace(const call *at, int derivatives, double *out, int64_t size_max);
qmckl_exit_code select_mos(const call *at, const int32_t *keep, int64_t size_max);
qmckl_exit_code set_r_cusp(const call *at, const double *r_cusp, int64_t size_max);

/* ---- jastrow.c and rescaled.c. A part is a FERRY_JASTROW_ constant, and FERRY_JASTROW_EXP means exp(J). ---- */

void drop_jastrow(context *c);
/* The Jastrow factor's inputs that this call needs. */
uint64_t jastrow_inputs(const call *at);
/* Checks those, the particles and the walkers. */
qmckl_exit_code require_jastrow(const call *at);
qmckl_exit_code get_jastrow(const call *at, int part, int derivatives, double *out, int64_t size_max);
qmckl_exit_code get_single_value(const call *at, int part, double *out, int64_t size_max);
qmckl_exit_code get_single_gl(const call *at, int part, double *out, int64_t size_max);
qmckl_exit_code get_single_gradient(const call *at, int part, double *out, int64_t size_max);
qmckl_exit_code get_rescaled(const call *at, bool has_nuclei, double *out, int64_t size_max);

#pragma GCC visibility pop

#endif
