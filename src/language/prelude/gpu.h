/* The GPUs' side of the kernel language, in C++. It follows common.h, inside the namespace `ferry_prelude`.
 * The user's source goes in a namespace within that, so its names hide the vendors' and never clash with them. */
#define FERRY_ON_GPU 1
#define FERRY_KERNEL
#define FERRY_FUNCTION
#define FERRY_INLINE static __device__ inline
#define FERRY_INFINITY ((float)1e300)
#define FERRY_NAN (FERRY_INFINITY * 0.0f)
#define FERRY_THREADS 256
/* Small teams waste few threads on short loops, and many of them fit on a multiprocessor. */
#define FERRY_TEAM_THREADS 128

/* C has no overloads: sqrt of a float or an int is the double one. */
#define FERRY_AS_IN_C(name, parameters, arguments, result) \
  static __device__ inline result FERRY_NAME(name) parameters { return ::FERRY_NAME(name) arguments; }
#define FERRY_DEFINE_MATH \
  FERRY_MATH_ALWAYS_VECTOR(FERRY_AS_IN_C) FERRY_MATH_OFTEN_VECTOR(FERRY_AS_IN_C) FERRY_MATH_OTHER(FERRY_AS_IN_C) \
  FERRY_MATH_1(FERRY_AS_IN_C, rsqrt) FERRY_AS_IN_C(sincos, (T x, T *sine, T *cosine), (x, sine, cosine), void)
#define T double
#define FERRY_NAME(name) name
FERRY_DEFINE_MATH
#undef T
#undef FERRY_NAME
#define T float
#define FERRY_NAME(name) name##f
FERRY_DEFINE_MATH
#undef T
static __device__ inline int abs(int x) { return x < 0 ? -x : x; }
static __device__ inline long labs(long x) { return x < 0 ? -x : x; }
static __device__ inline long long llabs(long long x) { return x < 0 ? -x : x; }
#define FERRY_ABS(T, Result, function) static __device__ inline Result abs(T x) { return function((Result)x); }
FERRY_ABS(double, double, fabs)
FERRY_ABS(float, float, fabsf)
FERRY_ABS(unsigned, int, abs)
FERRY_ABS(long, long, labs)
FERRY_ABS(unsigned long, long, labs)
FERRY_ABS(long long, long long, llabs)
FERRY_ABS(unsigned long long, long long, llabs)
FERRY_EXTREMES
static __device__ inline int ferry_is_nan(double x) { return x != x; }

#define FERRY_ATOMIC(T, Native) \
  static __device__ inline T ferry_atomic_add(T *address, T value) { return (T)atomicAdd((Native *)address, (Native)value); }
#define FERRY_ATOMIC_BY_EXCHANGE(T, Bits, to_bits, from_bits)                          \
  static __device__ inline T ferry_atomic_add(T *address, T value) {                   \
    Bits *bits = (Bits *)address, seen = *bits, expected;                              \
    do {                                                                               \
      expected = seen;                                                                 \
      seen = atomicCAS(bits, expected, (Bits)to_bits(from_bits(expected) + value));    \
    } while (seen != expected);                                                        \
    return from_bits(seen);                                                            \
  }
/* Before the MI300, AMD's floating-point atomics can do nothing on pinned and managed memory. Whether atomicAdd
 * avoids them is up to the compiler's defaults. */
#if defined(__HIP__) && !defined(__gfx942__) && !defined(__gfx950__)
#define FERRY_NATIVE_FLOAT_ATOMICS 0
FERRY_ATOMIC_BY_EXCHANGE(float, unsigned, __float_as_int, __int_as_float)
#else
#define FERRY_NATIVE_FLOAT_ATOMICS 1
FERRY_ATOMIC(float, float)
#endif
#if !FERRY_NATIVE_FLOAT_ATOMICS || (defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 600)
FERRY_ATOMIC_BY_EXCHANGE(double, unsigned long long, __double_as_longlong, __longlong_as_double)
#else
FERRY_ATOMIC(double, double)
#endif
FERRY_ATOMIC(int, int)
FERRY_ATOMIC(unsigned, unsigned)
FERRY_ATOMIC(long, unsigned long long)
FERRY_ATOMIC(long long, unsigned long long)
FERRY_ATOMIC(unsigned long, unsigned long long)
FERRY_ATOMIC(unsigned long long, unsigned long long)

/* A value that converts implicitly, as a `void *` or an `int` does in C. */
template <class Held>
struct ferry_any {
  Held held;
  template <class Wanted>
  __device__ constexpr operator Wanted() const { return (Wanted)held; }
};

/* Helpers that the checker inserts where C++ differs from C. */
template <class Held>
__device__ constexpr ferry_any<Held> ferry_convert(Held held) { return {held}; }

template <class T>
using ferry_type = T;

template <class T>
struct ferry_same { typedef T type; };

template <class T>
__device__ __forceinline__ void ferry_copy(T &to, const T &from) { to = from; }

template <class T, unsigned long N>
__device__ __forceinline__ void ferry_copy(T (&to)[N], const T (&from)[N]) {
  for (unsigned long at = 0; at < N; at++) ferry_copy(to[at], from[at]);
}

template <class T>
__device__ __forceinline__ T &ferry_assign(T &to, const typename ferry_same<T>::type &from) { return ferry_copy(to, from), to; }

/* In C an enumeration is an integer, so it gets the integers' update operators. */
template <class E, bool IS_ENUM>
struct ferry_enum_if {};
template <class E>
struct ferry_enum_if<E, true> : ferry_same<E> {};
template <class E>
struct ferry_enum : ferry_enum_if<E, __is_enum(E)> {};
#define FERRY_ENUM_UPDATE(update, sign) \
  template <class E, class T> __device__ typename ferry_enum<E>::type operator update(E &e, ferry_any<T> by) { return e = (E)(long)((int)e sign by.held); }
FERRY_ENUM_UPDATE(+=, +) FERRY_ENUM_UPDATE(-=, -) FERRY_ENUM_UPDATE(*=, *) FERRY_ENUM_UPDATE(/=, /) FERRY_ENUM_UPDATE(%=, %)
FERRY_ENUM_UPDATE(|=, |) FERRY_ENUM_UPDATE(&=, &) FERRY_ENUM_UPDATE(^=, ^) FERRY_ENUM_UPDATE(<<=, <<) FERRY_ENUM_UPDATE(>>=, >>)
#define FERRY_ENUM_STEP(step, by)                                                                   \
  template <class E> __device__ typename ferry_enum<E>::type operator step(E &e) { return e += ferry_convert(by); } \
  template <class E> __device__ typename ferry_enum<E>::type operator step(E &e, int) { const E old = e; return step e, old; }
FERRY_ENUM_STEP(++, 1) FERRY_ENUM_STEP(--, -1)

/* Threads stride over the first index in x, and over the others together in y, with 64-bit indices.
 * Without reductions the loops seldom run twice. Unrolled, they would cost registers, and each thread a division. */
struct ferry_range {
  ferry_index first, second, rows;
};

template <int RANK, class Body>
__device__ __forceinline__ void ferry_loop(ferry_range range, Body body) {
  const ferry_index start = (ferry_index)blockIdx.x * blockDim.x + threadIdx.x, step = (ferry_index)gridDim.x * blockDim.x;
  if (RANK == 1) {
#pragma unroll 1
    for (ferry_index i = start; i < range.first; i += step) body(i, 0, 0);
  } else {
#pragma unroll 1
    for (ferry_index row = (ferry_index)blockIdx.y * blockDim.y + threadIdx.y; row < range.rows;
         row += (ferry_index)gridDim.y * blockDim.y) {
      /* A 64-bit division costs several times a 32-bit one. */
      const ferry_index k = RANK == 2 ? 0 : range.rows >> 32 ? row / range.second : (unsigned)row / (unsigned)range.second;
#pragma unroll 1
      for (ferry_index i = start; i < range.first; i += step) body(i, row - k * range.second, k);
    }
  }
}

/* A block takes one index at a time. The barrier keeps the next index from shared memory that is still being read. */
template <int RANK, class Body>
__device__ __forceinline__ void ferry_team_loop(ferry_range range, Body body) {
#pragma unroll 1
  for (ferry_index row = blockIdx.y; row < range.rows; row += gridDim.y) {
    const ferry_index k = RANK < 3 ? 0 : row / range.second;
#pragma unroll 1
    for (ferry_index i = blockIdx.x; i < range.first; i += gridDim.x) {
      body(i, row - k * range.second, k);
      if (i + gridDim.x < range.first || row + gridDim.y < range.rows) __syncthreads();
    }
  }
}

template <class T>
__device__ __forceinline__ T ferry_from_lane_above(T value, int distance) {
#ifdef __HIP__
  return (T)__shfl_down(value, distance);
#else
  return (T)__shfl_down_sync(0xffffffff, value, distance);
#endif
}

enum { ferry_sum, ferry_min, ferry_max };

template <int KIND, class T>
__device__ __forceinline__ T ferry_combine(T total, T more) {
  return KIND == ferry_sum ? total + more : (KIND == ferry_min ? more < total : more > total) ? more : total;
}

__device__ __forceinline__ unsigned long long *ferry_wave_totals() {
  __shared__ unsigned long long of_wave[FERRY_THREADS / 32];
  return of_wave;
}

/* Combines a block's values in a fixed order, and has its first thread store the result. */
template <int KIND, int THREADS, class T>
__device__ __forceinline__ void ferry_reduce_block(T value, T *result) {
  T *of_wave = (T *)ferry_wave_totals();
  const int wave_size = warpSize, thread = threadIdx.y * blockDim.x + threadIdx.x;
  for (int distance = wave_size / 2; distance > 0; distance /= 2) value = ferry_combine<KIND>(value, ferry_from_lane_above(value, distance));
  if (thread % wave_size == 0) of_wave[thread / wave_size] = value;
  __syncthreads();
  if (thread == 0) {
    for (int wave = 1; wave < THREADS / wave_size; wave++) value = ferry_combine<KIND>(value, of_wave[wave]);
    *result = value;
  }
  __syncthreads();
}

/* Each number that is reduced has a row of 8-byte slots, one for each block. A block that is alone needs none. */
template <int KIND, int THREADS, class T>
__device__ __forceinline__ void ferry_first_pass(T value, unsigned long long *rows, int row, T *result) {
  const int blocks = gridDim.x * gridDim.y;
  ferry_reduce_block<KIND, THREADS>(value, blocks == 1 ? result : (T *)(rows + row * blocks + blockIdx.y * gridDim.x + blockIdx.x));
}

template <int KIND, class T>
__device__ __forceinline__ void ferry_second_pass(T value, unsigned long long *rows, int blocks, T *result) {
  const unsigned long long *row = rows + blockIdx.x * blocks;
  for (int block = threadIdx.x; block < blocks; block += FERRY_THREADS) value = ferry_combine<KIND>(value, *(const T *)(row + block));
  ferry_reduce_block<KIND, FERRY_THREADS>(value, result);
}

#define restrict __restrict__
#define _Bool bool
#define _Static_assert static_assert
