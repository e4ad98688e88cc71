#include "gpu_cub_peers.h"

#include <cstdio>
#include <cstdlib>
#include <cub/block/block_reduce.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

namespace {

// This is the size of ferry's teams.
constexpr int THREADS = 128;

void must(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "CUB: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

// Makes one of CUB's calls, which first tell the size of their temporary memory. That memory is kept, as ferry's is.
template <class Call>
void with_scratch(Call call) {
  static void *scratch;
  static size_t capacity;
  size_t bytes = 0;
  must(call(nullptr, bytes));
  if (bytes > capacity) must(cudaFree(scratch)), must(cudaMalloc(&scratch, capacity = bytes));
  must(call(scratch, bytes));
}

template <class T>
void inclusive_sum(T *sums, const T *terms, int count, void *stream) {
  with_scratch([=](void *scratch, size_t &bytes) {
    return cub::DeviceScan::InclusiveSum(scratch, bytes, terms, sums, count, (cudaStream_t)stream);
  });
}

__global__ void __launch_bounds__(THREADS) sum_rows(double *sums, const double *x, int columns) {
  using Reduce = cub::BlockReduce<double, THREADS>;
  __shared__ Reduce::TempStorage shared;
  double own = 0;
  for (int j = threadIdx.x; j < columns; j += THREADS) own += x[(size_t)blockIdx.x * columns + j];
  own = Reduce(shared).Sum(own);
  if (threadIdx.x == 0) sums[blockIdx.x] = own;
}

}  // namespace

void cub_sum_ints(int32_t *sums, const int32_t *terms, int count, void *stream) { inclusive_sum(sums, terms, count, stream); }

void cub_sum_doubles(double *sums, const double *terms, int count, void *stream) { inclusive_sum(sums, terms, count, stream); }

void cub_sort(uint32_t *keys, uint32_t *values, uint32_t *spare_keys, uint32_t *spare_values, int count, void *stream) {
  const cudaStream_t queue = (cudaStream_t)stream;
  cub::DoubleBuffer<uint32_t> both_keys(keys, spare_keys), both_values(values, spare_values);
  with_scratch([&](void *scratch, size_t &bytes) {
    return cub::DeviceRadixSort::SortPairs(scratch, bytes, both_keys, both_values, count, 0, 32, queue);
  });
  if (both_keys.Current() == keys) return;
  must(cudaMemcpyAsync(keys, spare_keys, count * sizeof *keys, cudaMemcpyDeviceToDevice, queue));
  must(cudaMemcpyAsync(values, spare_values, count * sizeof *values, cudaMemcpyDeviceToDevice, queue));
}

void cub_sum_rows(double *sums, const double *x, int rows, int columns, void *stream) {
  sum_rows<<<rows, THREADS, 0, (cudaStream_t)stream>>>(sums, x, columns);
  must(cudaGetLastError());
}
