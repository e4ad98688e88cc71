// Orders points along a Morton curve, so that the points of a tile are neighbours. A block sorts one run of them.

// The cell along one axis, with its bits three apart. The cells wrap round, and any number falls in one.
__device__ __forceinline__ unsigned spread_cell(double cells) {
  const unsigned cell = (unsigned)(fmin(fmax(cells, -1e9), 1e9) + (1 << 30));
  unsigned spread = 0;
#pragma unroll
  for (int bit = 0; bit < AXIS_BITS; bit++) spread |= (cell >> bit & 1) << 3 * bit;
  return spread;
}

// A bitonic sort. Each key ends in its point's index, so no two are equal and the order repeats.
__device__ __forceinline__ void sort_points(const SortJob &job) {
  __shared__ unsigned keys[1 << INDEX_BITS];
  const unsigned run = (unsigned)job.run, first = blockIdx.x * run, count = (unsigned)job.coord.points - first;
#pragma unroll 1
  for (unsigned at = threadIdx.x; at < run; at += blockDim.x) {
    unsigned key = ~0u;
    if (at < count) {
      const double *coord = job.coord.values + (first + at) * job.coord.point_stride;
      key = at;
#pragma unroll
      for (int axis = 0; axis < 3; axis++) {
        const double cells = (coord[axis * job.coord.axis_stride] - job.corner[axis]) * job.cells_per_bohr;
        key |= spread_cell(cells) << (INDEX_BITS + axis);
      }
    }
    keys[at] = key;
  }
  __syncthreads();

  for (unsigned length = 2; length <= run; length *= 2) {
    for (unsigned gap = length / 2; gap != 0; gap /= 2) {
#pragma unroll 1
      for (unsigned pair = threadIdx.x; pair < run / 2; pair += blockDim.x) {
        const unsigned low = 2 * pair - (pair & (gap - 1)), a = keys[low], b = keys[low + gap];
        if ((a > b) == ((low & length) == 0)) keys[low] = b, keys[low + gap] = a;
      }
      __syncthreads();
    }
  }
#pragma unroll 1
  for (unsigned at = threadIdx.x; at < run && at < count; at += blockDim.x)
    job.order[first + at] = first + keys[at] % (1 << INDEX_BITS);
}
