/* A context's own buffers, and the memory that it allocates for its user. */
#include "context.h"

#include <search.h>

enum { CACHE_LINE = 64 };

static void no_room(const call *at, double bytes) {
  fail(at, QMCKL_ALLOCATION_FAILED, "the host has no room for %.0f bytes; use smaller batches", bytes);
}

void *allocate(const call *at, int64_t count, size_t size) {
  void *memory = calloc(count > 0 ? (size_t)count : 1, size);
  if (!memory) no_room(at, (double)count * (double)size);
  return memory;
}

/* Host memory comes from libc, since ferry's one-point calls take no lock for memory that is not its own. */
static void *allocate_on(const call *at, int device, size_t bytes) {
  void *memory = NULL;
  if (device == FERRY_HOST && posix_memalign(&memory, CACHE_LINE, bytes) != 0) no_room(at, (double)bytes);
  if (device != FERRY_HOST && !(memory = ferry_target_alloc(bytes, device))) fail_as_ferry(at, QMCKL_FAILURE);
  return memory;
}

static int free_on(int device, void *memory) {
  if (device != FERRY_HOST) return ferry_target_free(memory, device);
  free(memory);
  return FERRY_SUCCESS;
}

void release(buffer *b, int device) {
  free_on(device, b->values);
  *b = (buffer){NULL, 0};
}

qmckl_exit_code reserve(const call *at, buffer *b, int device, int64_t len) {
  if (len <= b->room) return QMCKL_SUCCESS;
  const size_t bytes = len > PTRDIFF_MAX / (int64_t)sizeof(double) ? PTRDIFF_MAX : (size_t)len * sizeof(double);
  double *larger = allocate_on(at, device, bytes);
  if (!larger) return at->context->last_failure.code;
  release(b, device);
  *b = (buffer){larger, len};
  return QMCKL_SUCCESS;
}

qmckl_exit_code copy_points(const call *at, place to, char to_layout, place from, char from_layout, int64_t count,
                            qmckl_exit_code argument) {
  const size_t points = (size_t)count;
  if (to_layout == from_layout || count == 1) return copy(at, to, from, 3 * points * sizeof(double), argument);
  /* Each axis is a column of a matrix: one of three in 'N', and a third of the only one in 'T'. */
  const size_t volume[] = {points, 1}, shapes[2][2] = {{points, 3}, {3 * points, 1}};
  const int is_to_t = to_layout == 'T';
  /* The last axis goes first, so that an array that is too short is refused before anything changes. */
  for (size_t axis = 3; axis-- > 0;) {
    const size_t offsets[2][2] = {{0, axis}, {axis * points, 0}};
    TRY(checked(at,
                ferry_target_memcpy_rect(to.address, from.address, sizeof(double), 2, volume, offsets[is_to_t],
                                         offsets[!is_to_t], shapes[is_to_t], shapes[!is_to_t], to.device, from.device),
                argument));
  }
  return QMCKL_SUCCESS;
}

/* ---- The user's memory ---- */

static int compare_addresses(const void *a, const void *b) {
  return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static int device_for(const context *c, bool is_on_device) { return is_on_device ? c->device : FERRY_HOST; }

static void *allocate_for_user(qmckl_context handle, const char *name, bool is_on_device, int64_t bytes) {
  const call at = begin_call(handle, name, true);
  if (!at.context) return NULL;
  if (bytes <= 0) {
    fail(&at, QMCKL_INVALID_ARG_2, "size is %" PRId64 "; give a positive number of bytes", bytes);
    return NULL;
  }
  const int device = device_for(at.context, is_on_device);
  void *memory = allocate_on(&at, device, (size_t)bytes);
  if (!memory) return NULL;
  if (device == FERRY_HOST) memset(memory, 0, (size_t)bytes);
  if (tsearch(memory, &at.context->allocations[is_on_device], compare_addresses)) return memory;
  free_on(device, memory);
  no_room(&at, (double)bytes);
  return NULL;
}

static qmckl_exit_code free_for_user(qmckl_context handle, const char *name, bool is_on_device, void *memory) {
  const call at = begin_call(handle, name, true);
  if (!at.context) return QMCKL_INVALID_CONTEXT;
  if (!memory) return fail(&at, QMCKL_INVALID_ARG_2, "ptr is NULL; give memory that this context allocated");
  if (!tdelete(memory, &at.context->allocations[is_on_device], compare_addresses))
    return fail(&at, QMCKL_FAILURE, "ptr is freed already, or is not from qmckl_malloc_%s with this context",
                is_on_device ? "device" : "host");
  return checked(&at, free_on(device_for(at.context, is_on_device), memory), QMCKL_DEALLOCATION_FAILED);
}

void release_allocations(context *c) {
  for (int is_on_device = 0; is_on_device < 2; is_on_device++)
    while (c->allocations[is_on_device]) {
      /* A node starts with its key. */
      void *memory = *(void **)c->allocations[is_on_device];
      tdelete(memory, &c->allocations[is_on_device], compare_addresses);
      free_on(device_for(c, is_on_device), memory);
    }
}

void *qmckl_malloc_device(qmckl_context_device handle, int64_t size) {
  return allocate_for_user(handle, __func__, true, size);
}

void *qmckl_malloc_host(qmckl_context_device handle, qmckl_memory_info_struct_device size) {
  return allocate_for_user(handle, __func__, false, (int64_t)size.size);
}

qmckl_exit_code_device qmckl_free_device(qmckl_context_device handle, void *ptr) {
  return free_for_user(handle, __func__, true, ptr);
}

qmckl_exit_code_device qmckl_free_host(qmckl_context_device handle, void *ptr) {
  return free_for_user(handle, __func__, false, ptr);
}

static qmckl_exit_code copy_for_user(qmckl_context handle, const char *name, void *dest, bool is_to_device,
                                     const void *src, bool is_from_device, int64_t bytes) {
  const call at = begin_call(handle, name, true);
  if (!at.context) return QMCKL_INVALID_CONTEXT;
  if (!dest) return fail(&at, QMCKL_INVALID_ARG_2, "dest is NULL; give the memory to copy to");
  if (!src) return fail(&at, QMCKL_INVALID_ARG_3, "src is NULL; give the memory to copy from");
  if (bytes < 0) return fail(&at, QMCKL_INVALID_ARG_4, "size is %" PRId64 "; give a number of bytes", bytes);
  const place to = {dest, device_for(at.context, is_to_device)},
              from = {(void *)src, device_for(at.context, is_from_device)};
  return copy(&at, to, from, (size_t)bytes, QMCKL_FAILURE);
}

qmckl_exit_code_device qmckl_memcpy_H2D(qmckl_context_device handle, void *dest, const void *src, int64_t size) {
  return copy_for_user(handle, __func__, dest, true, src, false, size);
}

qmckl_exit_code_device qmckl_memcpy_D2H(qmckl_context_device handle, void *dest, const void *src, int64_t size) {
  return copy_for_user(handle, __func__, dest, false, src, true, size);
}

qmckl_exit_code_device qmckl_memcpy_D2D(qmckl_context_device handle, void *dest, const void *src, int64_t size) {
  return copy_for_user(handle, __func__, dest, true, src, true, size);
}
