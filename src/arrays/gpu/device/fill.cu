// Fills an array with copies of an element of any size and alignment.
#include "jobs.h"

struct __align__(FILL_STORE_BYTES) FillStore {
  u32 words[FILL_STORE_BYTES / 4];
};

extern "C" __global__ void __launch_bounds__(THREADS) ferry_fill(const FillJob job) {
  const u32 size = job.element_bytes, thread = blockIdx.x * THREADS + threadIdx.x;
  const u64 to_aligned = -(u64)job.array % FILL_STORE_BYTES, head = to_aligned < job.bytes ? to_aligned : job.bytes;
  const u64 stores = (job.bytes - head) / FILL_STORE_BYTES;
  const u32 tail = (job.bytes - head) % FILL_STORE_BYTES;
  if (thread < head) job.array[thread] = job.element[thread % size];
  if (thread < tail) job.array[job.bytes - 1 - thread] = job.element[size - 1 - thread % size];

  // The threads stride by a whole number of elements, so each stores the same bytes every time.
  const u32 stride = gridDim.x * THREADS / size * size;
  if (thread >= stride || thread >= stores) return;
  FillStore bytes = {};
  u32 from = ((u32)head + thread * FILL_STORE_BYTES) % size;
#pragma unroll
  for (int at = 0; at < FILL_STORE_BYTES; at++) {
    bytes.words[at / 4] |= (u32)job.element[from] << at % 4 * 8;
    from = from + 1 == size ? 0 : from + 1;
  }
#pragma unroll 1
  for (u64 at = thread; at < stores; at += stride) ((FillStore *)(job.array + head))[at] = bytes;
}
