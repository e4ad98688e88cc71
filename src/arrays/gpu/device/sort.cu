// A pass of a stable radix sort, in three kernels, so that no block waits for another. Each block has a run of tiles.
// The first kernel counts each block's digits, the second turns the counts into offsets, and the third moves the keys.
#include "jobs.h"

#include "block_scan.h"

constexpr u32 DIGITS = 1 << DIGIT_BITS, SORT_TILE = SORT_ITEMS * THREADS, MAX_WAVES = THREADS / 32;
static_assert(DIGITS == THREADS, "each thread looks after one digit");

#ifdef __HIP__
typedef u64 LaneMask;
static __device__ __forceinline__ LaneMask lanes_where(bool vote) { return __ballot(vote); }
static __device__ __forceinline__ u32 from_lane(u32 value, int lane) { return __shfl(value, lane); }
static __device__ __forceinline__ u32 count_lanes(LaneMask lanes) { return __popcll(lanes); }
static __device__ __forceinline__ u32 first_lane(LaneMask lanes) { return __ffsll((long long)lanes) - 1; }
#define WAVE ((u32)warpSize)
#else
typedef u32 LaneMask;
static __device__ __forceinline__ LaneMask lanes_where(bool vote) { return __ballot_sync(~0u, vote); }
static __device__ __forceinline__ u32 from_lane(u32 value, int lane) { return __shfl_sync(~0u, value, lane); }
static __device__ __forceinline__ u32 count_lanes(LaneMask lanes) { return __popc(lanes); }
static __device__ __forceinline__ u32 first_lane(LaneMask lanes) { return __ffs((int)lanes) - 1; }
#define WAVE 32u
#endif

// The same order as `Key::ordered` in cpu/sort.rs.
template <class Key>
static __device__ __forceinline__ u32 digit_of(Key key, const SortPass &pass) {
  constexpr Key SIGN = (Key)1 << (8 * sizeof(Key) - 1), INFINITE = sizeof(Key) == 4 ? 0x7F800000 : 0x7FFull << 52;
  const Key magnitude = key & ~SIGN;
  const Key of_float = magnitude > INFINITE ? ~(Key)0 : key & SIGN ? SIGN - magnitude : key | SIGN;
  return (u32)((pass.is_float ? of_float : key ^ (Key)pass.flip) >> pass.shift) & pass.mask;
}

static __device__ __forceinline__ u32 first_tile(const SortPass &pass, u32 block) {
  return ((pass.count - 1) / SORT_TILE + 1) * block / gridDim.x;
}

static __device__ __forceinline__ u32 keys_in_tile(const SortPass &pass, u32 tile) {
  const u32 left = pass.count - tile * SORT_TILE;
  return left < SORT_TILE ? left : SORT_TILE;
}

// Loads a tile so that each wave has consecutive elements, and each item of its lanes has too.
static __device__ __forceinline__ u32 position(u32 item) {
  return (threadIdx.x / WAVE * SORT_ITEMS + item) * WAVE + threadIdx.x % WAVE;
}

template <class T>
static __device__ __forceinline__ void load_tile(T (&items)[SORT_ITEMS], const void *array, u32 tile, u32 count) {
  const T *from = (const T *)array + (u64)tile * SORT_TILE + position(0);
#pragma unroll
  for (u32 item = 0; item < SORT_ITEMS; item++) items[item] = position(item) < count ? from[item * WAVE] : 0;
}

template <class Key>
static __device__ __forceinline__ void count_digits(const SortPass &pass) {
  __shared__ u32 counts[MAX_WAVES][DIGITS];
  for (u32 wave = 0; wave < MAX_WAVES; wave++) counts[wave][threadIdx.x] = 0;
  __syncthreads();
#pragma unroll 1
  for (u32 tile = first_tile(pass, blockIdx.x), end = first_tile(pass, blockIdx.x + 1); tile < end; tile++) {
    const u32 count = keys_in_tile(pass, tile);
    Key keys[SORT_ITEMS];
    load_tile(keys, pass.keys, tile, count);
#pragma unroll
    for (u32 item = 0; item < SORT_ITEMS; item++)
      if (position(item) < count) atomicAdd(&counts[threadIdx.x / WAVE][digit_of(keys[item], pass)], 1u);
  }
  __syncthreads();
  u32 total = 0;
  for (u32 wave = 0; wave < MAX_WAVES; wave++) total += counts[wave][threadIdx.x];
  pass.counts[threadIdx.x * gridDim.x + blockIdx.x] = total;
}

extern "C" __global__ void __launch_bounds__(THREADS) ferry_sort_count_32(const SortPass pass) { count_digits<u32>(pass); }
extern "C" __global__ void __launch_bounds__(THREADS) ferry_sort_count_64(const SortPass pass) { count_digits<u64>(pass); }

// Each block takes one digit. It replaces that digit's counts with their exclusive prefix sum, and stores its total.
extern "C" __global__ void __launch_bounds__(THREADS) ferry_sort_offsets(u32 *counts, u32 blocks) {
  constexpr u32 ITEMS = MAX_SORT_BLOCKS / THREADS;
  __shared__ BlockScan<u32> scan;
  u32 *row = counts + blockIdx.x * blocks, before[ITEMS], sum = 0;
#pragma unroll
  for (u32 item = 0, at = threadIdx.x * ITEMS; item < ITEMS; item++, at++)
    before[item] = sum, sum += at < blocks ? row[at] : 0;
  scan.run(sum);
#pragma unroll
  for (u32 item = 0, at = threadIdx.x * ITEMS; item < ITEMS; item++, at++)
    if (at < blocks) row[at] = scan.before_thread() + before[item];
  if (threadIdx.x == 0) counts[DIGITS * blocks + blockIdx.x] = scan.total();
}

// Counts this lane's digit in its wave's `counts`, and returns how many equal digits came before it in the wave.
static __device__ __forceinline__ u32 rank_in_wave(u32 digit, u32 *counts) {
  LaneMask equals = WAVE == 32 ? 0xFFFFFFFF : ~(LaneMask)0;
#pragma unroll
  for (int bit = 0; bit < DIGIT_BITS; bit++) {
    const bool is_set = digit & 1 << bit;
    const LaneMask set = lanes_where(is_set);
    equals &= is_set ? set : ~set;
  }
  const u32 before = count_lanes(equals & (((LaneMask)1 << threadIdx.x % WAVE) - 1));
  const u32 earlier = before == 0 ? atomicAdd(&counts[digit], count_lanes(equals)) : 0;
  return from_lane(earlier, first_lane(equals)) + before;
}

// Sorts each tile in shared memory, so that equal digits leave it as runs of neighbours. A tile is read whole before
// any of it is written, so a single tile may be sorted in place.
template <class Key, class Value>
static __device__ __forceinline__ void scatter(const SortPass &pass) {
  __shared__ union {
    Key keys[SORT_TILE];
    Value values[SORT_TILE];
  } sorted;
  // `starts` holds each wave's counts at first, and then where its digits start in the sorted tile. A digit's place in
  // the array is its place in that tile plus its entry of `offsets`.
  __shared__ u32 starts[MAX_WAVES][DIGITS], offsets[DIGITS];
  __shared__ BlockScan<u32> scan;
  u32 *const own_starts = starts[threadIdx.x / WAVE];

  // This is where the block's next key with this thread's digit goes.
  u32 next = 0;
  if (pass.counts) {
    scan.run(pass.counts[DIGITS * gridDim.x + threadIdx.x]);
    next = scan.before_thread() + pass.counts[threadIdx.x * gridDim.x + blockIdx.x];
  }
#pragma unroll 1
  for (u32 tile = first_tile(pass, blockIdx.x), end = first_tile(pass, blockIdx.x + 1); tile < end; tile++) {
    const u32 count = keys_in_tile(pass, tile);
    Key keys[SORT_ITEMS];
    load_tile(keys, pass.keys, tile, count);
    for (u32 wave = 0; wave < MAX_WAVES; wave++) starts[wave][threadIdx.x] = 0;
    __syncthreads();

    // Positions past the end get the highest digit, so that they stay last. A slot keeps its digit in its low bits.
    u32 slots[SORT_ITEMS];
#pragma unroll
    for (u32 item = 0; item < SORT_ITEMS; item++) {
      const u32 digit = position(item) < count ? digit_of(keys[item], pass) : DIGITS - 1;
      slots[item] = rank_in_wave(digit, own_starts) * DIGITS + digit;
    }
    __syncthreads();

    u32 total = 0;
    for (u32 wave = 0; wave < MAX_WAVES; wave++) total += starts[wave][threadIdx.x];
    scan.run(total);
    u32 start = scan.before_thread();
    offsets[threadIdx.x] = pass.counts ? next - start : 0;
    next += total;
    for (u32 wave = 0; wave < MAX_WAVES; wave++) {
      const u32 in_wave = starts[wave][threadIdx.x];
      starts[wave][threadIdx.x] = start, start += in_wave;
    }
    __syncthreads();

#pragma unroll
    for (u32 item = 0; item < SORT_ITEMS; item++) {
      slots[item] = slots[item] / DIGITS + own_starts[slots[item] % DIGITS];
      sorted.keys[slots[item]] = keys[item];
    }
    Value values[SORT_ITEMS];
    load_tile(values, pass.values, tile, pass.values ? count : 0);
    __syncthreads();

    u32 places[SORT_ITEMS];
#pragma unroll
    for (u32 item = 0, at = threadIdx.x; item < SORT_ITEMS; item++, at += THREADS) {
      const Key key = sorted.keys[at];
      places[item] = at + offsets[digit_of(key, pass)];
      if (at < count) ((Key *)pass.sorted_keys)[places[item]] = key;
    }
    if (!pass.values) continue;
    __syncthreads();
#pragma unroll
    for (u32 item = 0; item < SORT_ITEMS; item++) sorted.values[slots[item]] = values[item];
    __syncthreads();
#pragma unroll
    for (u32 item = 0, at = threadIdx.x; item < SORT_ITEMS; item++, at += THREADS)
      if (at < count) ((Value *)pass.sorted_values)[places[item]] = sorted.values[at];
  }
}

// Asking for two blocks stops NVIDIA's compiler from spilling registers to fit a third.
#ifdef __CUDACC_RTC__
#define SCATTER_BLOCKS 2
#else
#define SCATTER_BLOCKS 1
#endif
#define SCATTER(name, Key, Value) \
  extern "C" __global__ void __launch_bounds__(THREADS, SCATTER_BLOCKS) name(const SortPass pass) { scatter<Key, Value>(pass); }
SCATTER(ferry_sort_scatter_32_32, u32, u32)
SCATTER(ferry_sort_scatter_32_64, u32, u64)
SCATTER(ferry_sort_scatter_64_32, u64, u32)
SCATTER(ferry_sort_scatter_64_64, u64, u64)

// After an odd number of passes, this brings the result back from the scratch memory. Each block copies one tile.
extern "C" __global__ void __launch_bounds__(THREADS) ferry_sort_copy(u32 *to, const u32 *from, u64 words) {
  const u64 start = (u64)blockIdx.x * SORT_TILE;
  const u32 count = words - start < SORT_TILE ? words - start : SORT_TILE;
  u32 items[SORT_ITEMS];
  load_tile(items, from, blockIdx.x, count);
#pragma unroll
  for (u32 item = 0; item < SORT_ITEMS; item++)
    if (position(item) < count) to[start + position(item)] = items[item];
}
