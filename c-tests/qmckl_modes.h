/* Makes the same calls of QMCkl's interface in three ways, and sets contexts up from the suite's molecules. */
#ifndef FERRY_TESTS_QMCKL_MODES_H
#define FERRY_TESTS_QMCKL_MODES_H

#include "plain_wave_function.h"

#include <qmckl.h>
#include <qmckl_gpu.h>

/* The host's calls by default; the same with their work on the default device; and the `_device` calls. */
static enum { ON_HOST, BY_VARIABLE, ON_DEVICE } mode;
static qmckl_context context;

#define FOR_EACH_MODE for (mode = ON_HOST; mode <= ON_DEVICE; mode++)
#define FOR_EACH_HOST_MODE for (mode = ON_HOST; mode <= BY_VARIABLE; mode++)

#define CALL_AS(host, on_device, ...) (mode == ON_DEVICE ? qmckl_##on_device##_device(__VA_ARGS__) : qmckl_##host(__VA_ARGS__))
#define CALL(name, ...) CALL_AS(name, name, __VA_ARGS__)

static inline const char *last_error_of(qmckl_context of) {
  static char message[256];
  qmckl_last_error(of, message);
  return message;
}

/* Marks the case as failed, and lets it go on. */
#define GIVES(call, code, words) gives(call, code, words, #call, __FILE__, __LINE__)
#define OK(call) GIVES(call, QMCKL_SUCCESS, "")

static inline void gives(qmckl_exit_code given, qmckl_exit_code code, const char *words, const char *call,
                         const char *file, int line) {
  if (given == code && strstr(last_error_of(context), words)) return;
  printf("%s:%d: in mode %d, %s gave %d, \"%s\"; expected %d with \"%s\"\n", file, line, mode, call, given,
         last_error_of(context), code, words);
  tally.current = CASE_FAILED;
}

static inline void new_context(void) {
  if (mode == BY_VARIABLE) setenv("FERRY_QMCKL_DEVICE", text("%d", device()), 1);
  context = mode == ON_DEVICE ? qmckl_context_create_device(device()) : qmckl_context_create();
  unsetenv("FERRY_QMCKL_DEVICE");
  require(context != QMCKL_NULL_CONTEXT, last_error_of(context));
}

static inline void end_context(void) { OK(CALL(context_destroy, context)); }

/* A copy of some values where this mode wants them. The context owns it. */
static inline void *placed(const void *values, int64_t len, size_t size) {
  const int64_t bytes = len * (int64_t)size;
  if (mode != ON_DEVICE) return kept_copy(values, (size_t)bytes);
  void *copy = qmckl_malloc_device(context, bytes + 1);
  OK(qmckl_memcpy_H2D(context, copy, values, bytes));
  return copy;
}

/* The arguments for an array. size_max is overstated, as real programs have it. */
#define GIVEN(values, len) placed(values, len, sizeof *(values)), (len) + 1000

/* Room for `len` doubles, with canaries after them. */
static inline double *room(int64_t len) {
  return placed(memset(keep((size_t)(len + CANARY_LEN), 8), CANARY, 8 * (size_t)(len + CANARY_LEN)), len + CANARY_LEN, 8);
}

static inline double *fetched(double *out, int64_t len) {
  double *host = out;
  if (mode == ON_DEVICE) {
    OK(qmckl_memcpy_D2H(context, host = keep((size_t)(len + CANARY_LEN), 8), out, 8 * (len + CANARY_LEN)));
    OK(qmckl_free_device(context, out));
  }
  require(all_bytes_are(CANARY, host + len, 8 * CANARY_LEN), "a call wrote past its output");
  return host;
}

typedef qmckl_exit_code getter(qmckl_context, double *, int64_t);

#define GETTER_AS(host, on_device) (mode == ON_DEVICE ? qmckl_##on_device##_device : qmckl_##host)
#define GETTER(name) GETTER_AS(name, name)

/* Gives a getter's `len` values, once it has refused room for one fewer and left that untouched. */
static inline double *got(getter *get, int64_t len) {
  double *out = room(len);
  GIVES(get(context, out, len - 1), QMCKL_INVALID_ARG_3, "size_max");
  require(mode == ON_DEVICE || all_bytes_are(CANARY, out, 8 * (size_t)len), "a refused call wrote its output");
  OK(get(context, out, len + 1000));
  return fetched(out, len);
}

static inline double *transposed(const double *values, int64_t rows, int64_t columns) {
  double *result = keep((size_t)(rows * columns), sizeof *result);
  for (int64_t i = 0; i < rows * columns; i++) result[i % columns * rows + i / columns] = values[i];
  return result;
}

static inline void read_into_context(const char *path) {
  const qmckl_exit_code code = CALL(trexio_read, context, path, 255);
  if (code != QMCKL_SUCCESS && ferry_last_status() == FERRY_ERROR_NOT_INSTALLED) SKIP(ferry_last_error());
  OK(code);
}

static inline void set_nuclei(int64_t count, const double *charge, const double *coord) {
  OK(CALL(set_nucleus_num, context, count));
  OK(CALL(set_nucleus_charge, context, GIVEN(charge, count)));
  OK(CALL(set_nucleus_coord, context, 'T', GIVEN(transposed(coord, count, 3), 3 * count)));
}

/* Each owner's first member and its number of members. Members are sorted by owner. */
typedef struct {
  int64_t *first, *count;
} runs;

static inline runs runs_of(const int32_t *owner, int64_t members, int64_t owners) {
  const runs r = {keep((size_t)owners, 8), keep((size_t)owners, 8)};
  for (int64_t member = members - 1; member >= 0; member--) r.first[owner[member]] = member, r.count[owner[member]]++;
  return r;
}

static inline void set_aos(const ferry_basis_desc *d) {
  const runs shells = runs_of(d->shell_nucleus, d->shell_num, d->nucleus_num),
             prims = runs_of(d->prim_shell, d->prim_num, d->shell_num);
  OK(CALL(set_ao_basis_type, context, 'G'));
  OK(CALL(set_ao_basis_shell_num, context, d->shell_num));
  OK(CALL(set_ao_basis_prim_num, context, d->prim_num));
  OK(CALL(set_ao_basis_nucleus_index, context, GIVEN(shells.first, d->nucleus_num)));
  OK(CALL(set_ao_basis_nucleus_shell_num, context, GIVEN(shells.count, d->nucleus_num)));
  OK(CALL(set_ao_basis_shell_ang_mom, context, GIVEN(d->shell_ang_mom, d->shell_num)));
  OK(CALL(set_ao_basis_shell_prim_num, context, GIVEN(prims.count, d->shell_num)));
  OK(CALL(set_ao_basis_shell_prim_index, context, GIVEN(prims.first, d->shell_num)));
  OK(CALL(set_ao_basis_shell_factor, context, GIVEN(d->shell_factor, d->shell_num)));
  OK(CALL(set_ao_basis_exponent, context, GIVEN(d->exponent, d->prim_num)));
  OK(CALL(set_ao_basis_coefficient, context, GIVEN(d->coefficient, d->prim_num)));
  OK(CALL(set_ao_basis_prim_factor, context, GIVEN(d->prim_factor, d->prim_num)));
  OK(CALL(set_ao_basis_ao_num, context, d->ao_num));
  OK(CALL(set_ao_basis_ao_factor, context, GIVEN(d->ao_factor, d->ao_num)));
}

static inline void set_molecule(const molecule *m) {
  const int64_t len = m->mo_num * m->desc.ao_num;
  set_nuclei(m->desc.nucleus_num, m->charge, m->desc.nucleus_coord);
  set_aos(&m->desc);
  OK(CALL(set_mo_basis_mo_num, context, m->mo_num));
  OK(mode == ON_DEVICE ? qmckl_set_mo_basis_coefficient_device(context, placed(m->mo_coefficient, len, 8))
                       : qmckl_set_mo_basis_coefficient(context, m->mo_coefficient, len));
}

/* The types are given as counting from `base`. */
static inline void set_jastrow(const ferry_jastrow_desc *j, int64_t nucleus_num, int base) {
#define SET(name, ...) OK(CALL_AS(set_jastrow_champ_##name, set_jastrow_##name, context, __VA_ARGS__))
  int64_t *type = keep((size_t)nucleus_num, sizeof *type);
  for (int64_t i = 0; i < nucleus_num; i++) type[i] = j->nucleus_type[i] + base;
  if (mode != ON_DEVICE || j->spin_independent) OK(qmckl_set_jastrow_champ_spin_independent(context, j->spin_independent));
  SET(aord_num, j->aord);
  SET(bord_num, j->bord);
  SET(cord_num, j->cord);
  SET(type_nucl_num, j->type_num);
  SET(type_nucl_vector, GIVEN(type, nucleus_num));
  SET(a_vector, GIVEN(j->a, j->type_num * (j->aord + 1)));
  SET(b_vector, GIVEN(j->b, j->bord + 1));
  if (j->cord > 0) SET(c_vector, GIVEN(j->c, j->type_num * terms_of_order[j->cord]));
  SET(rescale_factor_ee, j->kappa_ee);
  SET(rescale_factor_en, GIVEN(j->kappa_en, j->type_num));
#undef SET
}

#endif
