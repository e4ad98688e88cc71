/* The CPU's side of the kernel language, in C. It follows common.h. */
#define FERRY_ON_GPU 0
#define FERRY_KERNEL
#define FERRY_FUNCTION
#define FERRY_INLINE static inline
#define FERRY_INFINITY __builtin_inff()
#define FERRY_NAN __builtin_nanf("")
#define bool _Bool
#define true 1
#define false 0

/* `declare simd` lets a loop call glibc's vector forms, which libm brings along. */
#define FERRY_SIMD _Pragma("omp declare simd notinbranch") __attribute__((const, nothrow))
#define FERRY_PLAIN(name, parameters, arguments, result) result FERRY_NAME(name) parameters;
#define FERRY_VECTOR(name, parameters, arguments, result) FERRY_SIMD result FERRY_NAME(name) parameters;
#define FERRY_DECLARE_MATH \
  FERRY_MATH_ALWAYS_VECTOR(FERRY_SINCE_GLIBC_22) FERRY_MATH_OFTEN_VECTOR(FERRY_SINCE_GLIBC_35) FERRY_MATH_OTHER(FERRY_PLAIN)
#define T double
#define FERRY_NAME(name) name
FERRY_DECLARE_MATH
#undef T
#undef FERRY_NAME
#define T float
#define FERRY_NAME(name) name##f
FERRY_DECLARE_MATH
#undef T
int abs(int);
long labs(long);
long long llabs(long long);
void *memcpy(void *, const void *, size_t), *memset(void *, int, size_t);
int printf(const char *, ...);
static inline double rsqrt(double x) { return 1 / sqrt(x); }
static inline float rsqrtf(float x) { return 1 / sqrtf(x); }
/* sin and cos have vector forms. glibc's sincos has none that a compiler uses. */
static inline void sincos(double x, double *sine, double *cosine) { *sine = sin(x), *cosine = cos(x); }
static inline void sincosf(float x, float *sine, float *cosine) { *sine = sinf(x), *cosine = cosf(x); }
FERRY_EXTREMES
#define abs(x) \
  _Generic((x) + 0, double: fabs, float: fabsf, long: labs, unsigned long: labs, long long: llabs, \
           unsigned long long: llabs, default: abs)(x)

static inline int ferry_is_nan(double x) { return x != x; }

#define FERRY_ATOMIC_BY_EXCHANGE(T)                                                                           \
  static inline T ferry_atomic_add_##T(void *address, T value) {                                              \
    T old, sum;                                                                                               \
    __atomic_load((T *)address, &old, __ATOMIC_RELAXED);                                                      \
    do sum = old + value;                                                                                     \
    while (!__atomic_compare_exchange((T *)address, &old, &sum, 1, __ATOMIC_RELAXED, __ATOMIC_RELAXED));      \
    return old;                                                                                               \
  }
#define FERRY_ATOMIC_INTEGER(name, T) \
  static inline T ferry_atomic_add_##name(void *address, T value) { return __atomic_fetch_add((T *)address, value, __ATOMIC_RELAXED); }
FERRY_ATOMIC_BY_EXCHANGE(double)
FERRY_ATOMIC_BY_EXCHANGE(float)
FERRY_ATOMIC_INTEGER(i32, int)
FERRY_ATOMIC_INTEGER(u32, unsigned)
FERRY_ATOMIC_INTEGER(i64, long)
FERRY_ATOMIC_INTEGER(u64, unsigned long)
#define ferry_atomic_add(address, ...)                                                                       \
  _Generic(*(address), double: ferry_atomic_add_double, float: ferry_atomic_add_float, int: ferry_atomic_add_i32, \
           unsigned: ferry_atomic_add_u32, long: ferry_atomic_add_i64, long long: ferry_atomic_add_i64,      \
           unsigned long: ferry_atomic_add_u64, unsigned long long: ferry_atomic_add_u64)(address, __VA_ARGS__)

/* A clause that counts a loop's vector lanes into ferry_lanes, as each starts from 1. Only gcc does that for an empty loop. */
#if FERRY_NARROW_INDICES && !defined(__clang__)
#pragma omp declare reduction(ferry_one_each : long : omp_out += omp_in) initializer(omp_priv = 1)
#define FERRY_COUNT_LANES reduction(ferry_one_each : ferry_lanes)
#else
#define FERRY_COUNT_LANES
#endif

/* The names of `omp simd`'s minimum and maximum of floating-point numbers. clang's own start from the largest finite one. */
#ifdef __clang__
#pragma omp declare reduction(ferry_real_min : double, float : omp_out = omp_in < omp_out ? omp_in : omp_out) initializer(omp_priv = FERRY_INFINITY)
#pragma omp declare reduction(ferry_real_max : double, float : omp_out = omp_in > omp_out ? omp_in : omp_out) initializer(omp_priv = -FERRY_INFINITY)
#else
#define ferry_real_min min
#define ferry_real_max max
#endif

/* Declares a variable of type T, and fills it from the arguments' 64-bit slots, starting at `slot`. */
#define FERRY_UNPACK(T, name, slot) \
  T name;                           \
  __builtin_memcpy((void *)&name, &(slot), sizeof name)
