// Lists the pieces that reach a tile of points, in their order, so that sums repeat.

// Up to THREADS live pieces. Their AOs are numbered without gaps, and cut into sections.
struct LiveList {
  int piece[THREADS];
  short first_slot[THREADS];
  short section_start[THREADS * MAX_PIECE_WIDTH / SECTION];  // the entry that has a section's first AO
  int warp_total[WARPS];
  int pieces, aos;
};

// The points as seen from the first. In floats they are cheap to test on any card.
template <int POINTS>
struct alignas(16) Offsets {
  float at[POINTS][4];
};

// Ends in a barrier.
template <class T>
__device__ __forceinline__ void find_offsets(const T &tile, Offsets<T::POINTS> &offsets) {
  if (threadIdx.x < 3 * T::POINTS) {
    const int axis = threadIdx.x / T::POINTS, point = threadIdx.x % T::POINTS;
    offsets.at[point][axis] = (float)(tile.position[axis][point] - tile.position[axis][0]);
  }
  __syncthreads();
}

// It errs only towards true: the margin covers the rounding, and an overflow or a NaN counts as near.
template <class T>
__device__ __forceinline__ bool reaches(const Piece &piece, const T &tile, const Offsets<T::POINTS> &offsets) {
  const float x = (float)(piece.x - tile.position[0][0]), y = (float)(piece.y - tile.position[1][0]),
              z = (float)(piece.z - tile.position[2][0]);
  const float cutoff_r2 = 1.001f * piece.cutoff_r2 + 1e-8f * (x * x + y * y + z * z);
  bool is_near = false;
#pragma unroll 4
  for (int point = 0; point < T::POINTS; point++) {
    const float dx = offsets.at[point][0] - x, dy = offsets.at[point][1] - y, dz = offsets.at[point][2] - z;
    is_near |= !(dx * dx + dy * dy + dz * dz > cutoff_r2);
  }
  return is_near;
}

// The sum over this thread and those before it in its warp.
__device__ __forceinline__ int running_total(int value) {
#pragma unroll
  for (int step = 1; step < WARP; step *= 2) {
#ifdef __CUDACC_RTC__
    const int before = __shfl_up_sync(~0u, value, step, WARP);
#else
    const int before = __shfl_up(value, step, WARP);
#endif
    if ((int)(threadIdx.x % WARP) >= step) value += before;
  }
  return value;
}

// Thread t tests piece first + t * step. Ends in a barrier.
template <class T>
__device__ __forceinline__ void list_live_pieces(const Job &job, const T &tile, const Offsets<T::POINTS> &offsets,
                                                 int first, int step, LiveList &list) {
  const int warp = threadIdx.x / WARP, number = first + threadIdx.x * step;
  const int width = number < job.piece_num && reaches(job.pieces[number], tile, offsets) ? job.pieces[number].width : 0;
  // One sum counts both: pieces in the upper half, and AOs in the lower.
  const int own = width ? 1 << 16 | width : 0;
  int total = first + warp * WARP * step < job.piece_num ? running_total(own) : 0;
  if (threadIdx.x % WARP == WARP - 1) list.warp_total[warp] = total;
  __syncthreads();

#pragma unroll 1
  for (int earlier = 0; earlier < warp; earlier++) total += list.warp_total[earlier];
  if (width) {
    const int entry = (total - own) >> 16, slot = (total - own) & 0xffff, section = (slot + width - 1) / SECTION;
    list.piece[entry] = number;
    list.first_slot[entry] = (short)slot;
    if (slot <= section * SECTION) list.section_start[section] = (short)entry;
  }
  if (threadIdx.x == THREADS - 1) list.pieces = total >> 16, list.aos = total & 0xffff;
  __syncthreads();
}
