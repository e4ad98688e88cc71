// A prefix sum in one pass over memory. Each block takes a tile, publishes its total, and looks back at earlier tiles
// for the sum before its own: the decoupled look-back of Merrill and Garland, with two changes.
//
// No block depends on another's progress. One that has waited too long for a tile's total computes that total itself.
//
// The result does not depend on timing. A tile's prefix is the totals up to it, added from left to right, and that has
// the same bits from whichever earlier prefix the additions start.
#include "jobs.h"

#include "block_scan.h"

// The tiles that a block looks at together, and how often it looks at one before it stops waiting.
constexpr int WINDOW = 128, MAX_POLLS = 256;

// A number that one block hands to others. Each half carries its own flag, so that readers need no fence. It starts as
// zeros, and whoever writes it writes the same number.
template <class T>
struct Published {
  volatile u64 halves[2];

  union Bits {
    T number;
    u32 halves[sizeof(T) / 4];
  };

  __device__ __forceinline__ void write(T number) {
    const Bits bits = {number};
    for (unsigned half = 0; half < sizeof(T) / 4; half++) halves[half] = 1ull << 32 | bits.halves[half];
  }

  // Returns false, and gives no meaningful number, if it has not been written yet.
  __device__ __forceinline__ bool read(T &number) const {
    Bits bits;
    u32 is_written = 1;
    for (unsigned half = 0; half < sizeof(T) / 4; half++) {
      const u64 word = halves[half];
      bits.halves[half] = (u32)word, is_written &= word >> 32;
    }
    number = bits.number;
    return is_written;
  }
};

template <class T>
struct TileState {
  // The sum of this tile's terms, and that of all terms up to its end.
  Published<T> total, prefix;
};
static_assert(sizeof(TileState<double>) == TILE_STATE_BYTES, "the host allocates the states");

// A block's shared memory, and the steps that use it. Every thread calls each step.
template <class T>
struct PrefixSum {
  static constexpr int ITEMS = sizeof(T) == 4 ? SUM_ITEMS_32 : SUM_ITEMS_64, TILE = ITEMS * THREADS;

  T tile[TILE];
  BlockScan<T> scan;
  T window[WINDOW], before_tile;
  bool is_missing[WINDOW];
  // The position of the last prefix in the window, or -1.
  int last_prefix;

  // Computes and publishes the total of a full tile whose block has not done so. It adds in that block's order.
  __device__ __forceinline__ void take_over(const T *terms, TileState<T> &state, T &total) {
    T sum = 0;
#pragma unroll 1
    for (int item = 0; item < ITEMS; item++) sum += terms[threadIdx.x * ITEMS + item];
    scan.run(sum);
    if (threadIdx.x == 0) {
      // In place, the tile's block may have overwritten the terms meanwhile. But then it published its total first.
      __threadfence();
      if (!state.total.read(total)) state.total.write(total = scan.total());
    }
    __syncthreads();
  }

  // Adds the window of tiles from `first` on to `before_tile`. If one of them has its prefix, the sum restarts from
  // there, and the result is true. Tiles before the array's start have the prefix 0.
  __device__ __forceinline__ bool add_window(const T *terms, TileState<T> *states, long first) {
    if (threadIdx.x == 0) last_prefix = -1;
    __syncthreads();
    bool is_late = false;
    if (threadIdx.x < WINDOW) {
      const long other = first + threadIdx.x;
      T prefix = 0, total = 0;
      bool has_prefix = other < 0;
      is_late = !has_prefix;
#pragma unroll 1
      for (int poll = 0; is_late && poll < MAX_POLLS; poll++) {
        has_prefix = states[other].prefix.read(prefix);
        is_late = !states[other].total.read(total) && !has_prefix;
      }
      window[threadIdx.x] = has_prefix ? prefix : total, is_missing[threadIdx.x] = is_late;
      if (has_prefix) atomicMax(&last_prefix, (int)threadIdx.x);
    }
    const bool is_any_late = __syncthreads_or(is_late);
    const int start = last_prefix;
#pragma unroll 1
    for (int at = start + 1; is_any_late && at < WINDOW; at++)
      if (is_missing[at]) take_over(terms + (first + at) * TILE, states[first + at], window[at]);
    if (threadIdx.x == 0) {
      T sum = start < 0 ? before_tile : window[start];
#pragma unroll 8
      for (int at = start + 1; at < WINDOW; at++) sum += window[at];
      before_tile = sum;
    }
    __syncthreads();
    return start >= 0;
  }

  // Sets `before_tile`, and publishes this tile's state.
  __device__ __forceinline__ void look_back(const SumJob &job, TileState<T> *states, T total) {
    if (threadIdx.x == 0) {
      states[blockIdx.x].total.write(total);
      if (job.sums == job.terms) __threadfence();
    }
    // This goes back until a window has a prefix, and then forward again.
    bool has_started = false;
#pragma unroll 1
    for (long first = (long)blockIdx.x - WINDOW; first < blockIdx.x; first += has_started ? WINDOW : -WINDOW)
      has_started |= add_window((const T *)job.terms, states, first);
    if (threadIdx.x == 0) states[blockIdx.x].prefix.write(before_tile + total);
  }

  // A thread starts all its loads from a whole tile before it stores any.
  static __device__ __forceinline__ void copy(T *to, const T *from, u32 count) {
    if (count < TILE) {
#pragma unroll 4
      for (u32 at = threadIdx.x; at < count; at += THREADS) to[at] = from[at];
      return;
    }
    T items[ITEMS];
#pragma unroll
    for (int item = 0; item < ITEMS; item++) items[item] = (from + threadIdx.x)[item * THREADS];
#pragma unroll
    for (int item = 0; item < ITEMS; item++) (to + threadIdx.x)[item * THREADS] = items[item];
  }

  __device__ __forceinline__ void run(const SumJob &job, TileState<T> *states) {
    const u64 start = (u64)blockIdx.x * TILE;
    const u32 count = job.count - start < TILE ? job.count - start : TILE;
    copy(tile, (const T *)job.terms + start, count);
    for (u32 at = count + threadIdx.x; at < TILE; at += THREADS) tile[at] = 0;
    if (threadIdx.x == 0) before_tile = 0;
    __syncthreads();

    T *own = tile + threadIdx.x * ITEMS, sum = 0;
#pragma unroll
    for (int item = 0; item < ITEMS; item++) {
      const T next = sum + own[item];
      own[item] = job.is_exclusive ? sum : next, sum = next;
    }
    scan.run(sum);
    const T before_group = scan.before_group(), within_group = scan.within_group();
    if (gridDim.x > 1) look_back(job, states, scan.total());

    // Added in this order, the last sum of each thread, group and tile is exactly where the next one starts.
    const T offset = before_tile;
#pragma unroll
    for (int item = 0; item < ITEMS; item++) own[item] = offset + (before_group + (within_group + own[item]));
    __syncthreads();
    copy((T *)job.sums + start, tile, count);
  }
};

#define PREFIX_SUM(name, T)                                                                            \
  extern "C" __global__ void __launch_bounds__(THREADS) name(const SumJob job, TileState<T> *states) { \
    __shared__ PrefixSum<T> block;                                                                     \
    block.run(job, states);                                                                            \
  }
PREFIX_SUM(ferry_prefix_sum_u32, u32)
PREFIX_SUM(ferry_prefix_sum_u64, u64)
PREFIX_SUM(ferry_prefix_sum_f32, float)
PREFIX_SUM(ferry_prefix_sum_f64, double)
