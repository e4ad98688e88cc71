/* What every kernel can use without an #include, on every device. parse/types.rs knows these typedefs too. */
typedef long ferry_index;
typedef unsigned long size_t, uintptr_t, uint64_t;
typedef long ptrdiff_t, int64_t;
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned uint32_t;

#define FERRY_SUM
#define FERRY_MIN
#define FERRY_MAX
#define ferry_on_gpu() FERRY_ON_GPU

/* F(name, parameters, arguments, result), where T is the floating type. Each also has its `f` form. */
#define FERRY_MATH_1(F, name) F(name, (T x), (x), T)
#define FERRY_MATH_2(F, name) F(name, (T x, T y), (x, y), T)
#define FERRY_MATH_ALWAYS_VECTOR(F) \
  FERRY_MATH_1(F, exp) FERRY_MATH_1(F, log) FERRY_MATH_1(F, sin) FERRY_MATH_1(F, cos) FERRY_MATH_2(F, pow)
#define FERRY_MATH_OFTEN_VECTOR(F)                                                                              \
  FERRY_MATH_1(F, tan) FERRY_MATH_1(F, asin) FERRY_MATH_1(F, acos) FERRY_MATH_1(F, atan) FERRY_MATH_2(F, atan2) \
  FERRY_MATH_1(F, sinh) FERRY_MATH_1(F, cosh) FERRY_MATH_1(F, tanh) FERRY_MATH_1(F, asinh) FERRY_MATH_1(F, acosh) \
  FERRY_MATH_1(F, atanh) FERRY_MATH_1(F, exp2) FERRY_MATH_1(F, expm1) FERRY_MATH_1(F, log2) FERRY_MATH_1(F, log10) \
  FERRY_MATH_1(F, log1p) FERRY_MATH_1(F, cbrt) FERRY_MATH_2(F, hypot) FERRY_MATH_1(F, erf) FERRY_MATH_1(F, erfc)
#define FERRY_MATH_OTHER(F)                                                                                       \
  FERRY_MATH_1(F, sqrt) FERRY_MATH_1(F, fabs) FERRY_MATH_1(F, floor) FERRY_MATH_1(F, ceil) FERRY_MATH_1(F, trunc) \
  FERRY_MATH_1(F, round) FERRY_MATH_1(F, rint) FERRY_MATH_1(F, nearbyint) FERRY_MATH_1(F, tgamma)                 \
  FERRY_MATH_1(F, lgamma) FERRY_MATH_2(F, fmin) FERRY_MATH_2(F, fmax) FERRY_MATH_2(F, fmod) FERRY_MATH_2(F, fdim) \
  FERRY_MATH_2(F, remainder) FERRY_MATH_2(F, copysign) FERRY_MATH_2(F, nextafter)                                 \
  F(fma, (T x, T y, T z), (x, y, z), T) F(ldexp, (T x, int n), (x, n), T) F(frexp, (T x, int *n), (x, n), T)      \
  F(modf, (T x, T *whole), (x, whole), T) F(lround, (T x), (x), long) F(lrint, (T x), (x), long)
