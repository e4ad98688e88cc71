/* Creates, finds and destroys contexts.
 *
 * A handle is a tag, a generation and the address of a slot. Slots are never freed, so a destroyed context is recognised.
 * The address lets one static copy of this library use a context that another made. */
#include "context.h"

#include <limits.h>
#include <strings.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HANDLE_TAG = 0x51, SLOT_COUNT = 1 << 16, TAG_SHIFT = 56, GENERATION_SHIFT = 48 };

typedef struct {
  qmckl_context handle;
  context *context;
} __attribute__((aligned(16))) slot;

static slot slots[SLOT_COUNT];

/* A slot of another copy is gone if that copy's library was closed. */
__attribute__((cold)) static bool is_mapped(uintptr_t address) {
  unsigned char resident;
  return mincore((void *)(address & -(uintptr_t)sysconf(_SC_PAGESIZE)), 1, &resident) == 0;
}

static inline slot *slot_of(qmckl_context handle) {
  const uintptr_t address = (uintptr_t)handle & (((uintptr_t)1 << GENERATION_SHIFT) - 1);
  if (handle >> TAG_SHIFT != HANDLE_TAG || address % sizeof(slot) != 0) return NULL;
  if (address - (uintptr_t)slots >= sizeof slots && !is_mapped(address)) return NULL;
  return __atomic_load_n(&((slot *)address)->handle, __ATOMIC_ACQUIRE) == handle ? (slot *)address : NULL;
}

/* Slots are taken in turn, so a handle can return only after 2^24 others. */
static qmckl_context publish(context *c) {
  static uint64_t taken;
  for (int tries = 0; tries < SLOT_COUNT; tries++) {
    const uint64_t serial = __atomic_fetch_add(&taken, 1, __ATOMIC_RELAXED), generation = serial / SLOT_COUNT % 256;
    slot *own = &slots[serial % SLOT_COUNT];
    context *none = NULL;
    if (!__atomic_compare_exchange_n(&own->context, &none, c, false, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED)) continue;
    const uint64_t handle = (uint64_t)HANDLE_TAG << TAG_SHIFT | generation << GENERATION_SHIFT | (uintptr_t)own;
    __atomic_store_n(&own->handle, (qmckl_context)handle, __ATOMIC_RELEASE);
    return (qmckl_context)handle;
  }
  return QMCKL_NULL_CONTEXT;
}

/* A program that ignores a failed creation goes on with the null context, and must still learn the cause. */
static __thread bool creation_has_failed;

call begin_call(qmckl_context handle, const char *name, bool is_for_device) {
  const slot *found = slot_of(handle);
  if (found) return (call){found->context, name, is_for_device};
  const call at = {NULL, name, is_for_device};
  if (handle != QMCKL_NULL_CONTEXT)
    fail(&at, QMCKL_INVALID_CONTEXT,
         "the context was destroyed, or was never created; use one from qmckl_context_create");
  else if (!creation_has_failed)
    fail(&at, QMCKL_INVALID_CONTEXT, "the context is null; use one from qmckl_context_create");
  return at;
}

static qmckl_exit_code device_from_environment(const call *at, int *device) {
  const char *value = getenv("FERRY_QMCKL_DEVICE");
  *device = FERRY_HOST;
  if (!value || !*value || strcasecmp(value, "host") == 0 || strcasecmp(value, "cpu") == 0) return QMCKL_SUCCESS;
  if (strcasecmp(value, "gpu") == 0) {
    ferry_device_info info = {.struct_size = sizeof info};
    *device = ferry_get_default_device();
    if (*device < FERRY_HOST || ferry_get_device_info(*device, &info) != FERRY_SUCCESS)
      return fail_as_ferry(at, QMCKL_FAILURE);
    if (info.is_gpu) return QMCKL_SUCCESS;
    return fail(at, QMCKL_FAILURE,
                "FERRY_QMCKL_DEVICE is gpu, but ferry's default device is not a GPU; `ferry info` says why");
  }
  char *end;
  const long number = strtol(value, &end, 10);
  if (*end || end == value || number < FERRY_HOST || number > INT_MAX)
    return fail(at, QMCKL_FAILURE, "FERRY_QMCKL_DEVICE is \"%.40s\"; use cpu, gpu or the number of a device", value);
  *device = (int)number;
  return QMCKL_SUCCESS;
}

static qmckl_context create(const call *at, int device) {
  ferry_device_info info = {.struct_size = sizeof info};
  if (checked(at, ferry_get_device_info(device, &info), QMCKL_FAILURE)) return QMCKL_NULL_CONTEXT;
  context *c = allocate(at, 1, sizeof *c);
  if (!c) return QMCKL_NULL_CONTEXT;
  c->device = device == ferry_get_initial_device() ? FERRY_HOST : device;
  c->precision = QMCKL_DEFAULT_PRECISION;
  c->proposed_electron = -1;
  touch(c);
  const qmckl_context handle = publish(c);
  if (handle == QMCKL_NULL_CONTEXT) {
    fail(at, QMCKL_ALLOCATION_FAILED, "there are %d contexts, which is the limit; destroy some", SLOT_COUNT);
    free(c);
  }
  return handle;
}

static qmckl_context noted(qmckl_context created) {
  creation_has_failed = created == QMCKL_NULL_CONTEXT;
  return created;
}

qmckl_context qmckl_context_create(void) {
  const call at = {NULL, __func__, false};
  int device;
  return noted(device_from_environment(&at, &device) == QMCKL_SUCCESS ? create(&at, device) : QMCKL_NULL_CONTEXT);
}

qmckl_context_device qmckl_context_create_device(int32_t device_id) {
  return noted(create(&(call){NULL, __func__, true}, device_id));
}

qmckl_context qmckl_context_check(qmckl_context handle) { return slot_of(handle) ? handle : QMCKL_NULL_CONTEXT; }

qmckl_exit_code touch(context *c) {
  c->orbitals_date++;
  c->jastrow_date++;
  return QMCKL_SUCCESS;
}

static qmckl_exit_code destroy(qmckl_context handle, const char *name) {
  context *c = begin_call(handle, name, false).context;
  slot *own = slot_of(handle);
  if (!own || !__atomic_compare_exchange_n(&own->handle, &handle, 0, false, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED))
    return QMCKL_INVALID_CONTEXT;
  __atomic_store_n(&own->context, NULL, __ATOMIC_RELEASE);

  drop_basis(c);
  drop_jastrow(c);
  for (int derivatives = 0; derivatives < 2; derivatives++) {
    release(&c->mo_results[derivatives].kept, c->device);
    for (int part = 0; part < 4; part++) release(&c->jastrow_results[part][derivatives].kept, c->device);
  }
  release(&c->electrons, c->device);
  release(&c->other_points, c->device);
  release(&c->proposal, c->device);
  release(&c->staging, c->device);
  release(&c->on_host, FERRY_HOST);
  release_allocations(c);
  free_inputs(&c->in);
  free(c);
  return QMCKL_SUCCESS;
}

qmckl_exit_code qmckl_context_destroy(qmckl_context handle) { return destroy(handle, __func__); }

qmckl_exit_code_device qmckl_context_destroy_device(qmckl_context_device handle) { return destroy(handle, __func__); }
