/* Complex numbers, with the same formulas on every device. As in Fortran, nothing rescues an infinite operand. */
#if FERRY_ON_GPU
/* A constant's initial value may be worked out on the host's side of clang. */
#ifdef __clang__
#define FERRY_CONSTEXPR __host__ __device__ constexpr
#else
#define FERRY_CONSTEXPR __device__ constexpr
#endif

template <class T>
struct ferry_complex {
  T re, im;
  ferry_complex() = default;
  FERRY_CONSTEXPR ferry_complex(T re, T im) : re(re), im(im) {}
  template <class Real, class = decltype(T() < Real())>
  FERRY_CONSTEXPR ferry_complex(Real re) : re((T)re), im(0) {}
  template <class U>
  FERRY_CONSTEXPR ferry_complex(ferry_complex<U> z) : re((T)z.re), im((T)z.im) {}
  FERRY_CONSTEXPR explicit operator bool() const { return re != 0 || im != 0; }
  template <class Real, class = decltype(T() < Real())>
  FERRY_CONSTEXPR explicit operator Real() const { return (Real)re; }
};

template <class T>
FERRY_CONSTEXPR T ferry_magnitude(T x) { return x < 0 ? -x : x; }

/* Smith's method, which overflows only if the quotient does. */
template <class T>
FERRY_CONSTEXPR ferry_complex<T> ferry_quotient(ferry_complex<T> a, ferry_complex<T> b) {
  const bool is_wide = ferry_magnitude(b.re) >= ferry_magnitude(b.im);
  const T ratio = is_wide ? b.im / b.re : b.re / b.im, re = is_wide ? 1 : ratio, im = is_wide ? ratio : 1;
  const T norm = b.re * re + b.im * im;
  return {(a.re * re + a.im * im) / norm, (a.im * re - a.re * im) / norm};
}

/* The result of an operation on an A and a B. It exists only if both are real. */
template <class A, class B, class = decltype(A() < B())>
using ferry_mixed = ferry_complex<decltype(A() + B())>;
#define FERRY_OPERATOR(sign, both, complex_and_real, real_and_complex)                                                   \
  template <class A, class B>                                                                                            \
  FERRY_CONSTEXPR ferry_mixed<A, B> operator sign(ferry_complex<A> a, ferry_complex<B> b) { typedef ferry_mixed<A, B> Z; return both; } \
  template <class A, class B>                                                                                            \
  FERRY_CONSTEXPR ferry_mixed<A, B> operator sign(ferry_complex<A> a, B b) { typedef ferry_mixed<A, B> Z; return complex_and_real; }    \
  template <class A, class B>                                                                                            \
  FERRY_CONSTEXPR ferry_mixed<A, B> operator sign(A a, ferry_complex<B> b) { typedef ferry_mixed<A, B> Z; return real_and_complex; }    \
  template <class A, class B>                                                                                            \
  __device__ ferry_complex<A> operator sign##=(ferry_complex<A> &a, B b) { return a = a sign b; }                        \
  template <class A, class B, class = ferry_mixed<A, B>>                                                                 \
  __device__ A operator sign##=(A &a, ferry_complex<B> b) { return a = (A)(a sign b); }
FERRY_OPERATOR(+, Z(a.re + b.re, a.im + b.im), Z(a.re + b, a.im), Z(a + b.re, b.im))
FERRY_OPERATOR(-, Z(a.re - b.re, a.im - b.im), Z(a.re - b, a.im), Z(a - b.re, -b.im))
FERRY_OPERATOR(*, Z(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re), Z(a.re * b, a.im * b), Z(a * b.re, a * b.im))
FERRY_OPERATOR(/, ferry_quotient(Z(a), Z(b)), Z(a.re / b, a.im / b), ferry_quotient(Z(a), Z(b)))
#define FERRY_COMPARISON(sign, is_equal)                                                                              \
  template <class A, class B>                                                                                         \
  FERRY_CONSTEXPR int operator sign(ferry_complex<A> a, ferry_complex<B> b) { return (a.re == b.re && a.im == b.im) == is_equal; } \
  template <class A, class B, class = ferry_mixed<A, B>>                                                              \
  FERRY_CONSTEXPR int operator sign(ferry_complex<A> a, B b) { return (a.re == b && a.im == 0) == is_equal; }         \
  template <class A, class B, class = ferry_mixed<A, B>>                                                              \
  FERRY_CONSTEXPR int operator sign(A a, ferry_complex<B> b) { return (a == b.re && b.im == 0) == is_equal; }
FERRY_COMPARISON(==, true)
FERRY_COMPARISON(!=, false)
template <class T>
FERRY_CONSTEXPR ferry_complex<T> operator+(ferry_complex<T> z) { return z; }
template <class T>
FERRY_CONSTEXPR ferry_complex<T> operator-(ferry_complex<T> z) { return {-z.re, -z.im}; }

template <class T>
__device__ __forceinline__ ferry_complex<T> ferry_from_lane_above(ferry_complex<T> z, int distance) {
  const T re = ferry_from_lane_above(z.re, distance);
  return {re, ferry_from_lane_above(z.im, distance)};
}

FERRY_CONSTEXPR ferry_complex<double> ferry_cmplx(double re, double im) { return {re, im}; }
FERRY_CONSTEXPR ferry_complex<float> ferry_cmplxf(float re, float im) { return {re, im}; }
#define FERRY_COMPLEX(T) ferry_complex<T>
#define FERRY_RE(z) (z).re
#define FERRY_IM(z) (z).im
#define FERRY_ARITHMETIC(T, f)
#define FERRY_PRODUCT(f, a, b) ((a) * (b))
#define FERRY_QUOTIENT(f, a, b) ((a) / (b))

#else
#define ferry_cmplx(re, im) __builtin_complex((double)(re), (double)(im))
#define ferry_cmplxf(re, im) __builtin_complex((float)(re), (float)(im))
#define FERRY_COMPLEX(T) T _Complex
#define FERRY_RE(z) __real__(z)
#define FERRY_IM(z) __imag__(z)
#define FERRY_ARITHMETIC(T, f)                                                                              \
  static inline T _Complex ferry_complex_product##f(T _Complex a, T _Complex b) {                           \
    return ferry_cmplx##f(__real__ a * __real__ b - __imag__ a * __imag__ b, __real__ a * __imag__ b + __imag__ a * __real__ b); \
  }                                                                                                         \
  static inline T _Complex ferry_complex_quotient##f(T _Complex a, T _Complex b) {                          \
    const int is_wide = fabs##f(__real__ b) >= fabs##f(__imag__ b);                                         \
    const T ratio = (is_wide ? __imag__ b : __real__ b) / (is_wide ? __real__ b : __imag__ b);              \
    const T re = is_wide ? 1 : ratio, im = is_wide ? ratio : 1, norm = __real__ b * re + __imag__ b * im;   \
    return ferry_cmplx##f((__real__ a * re + __imag__ a * im) / norm, (__imag__ a * re - __real__ a * im) / norm); \
  }
#define FERRY_PRODUCT(f, a, b) ferry_complex_product##f(a, b)
#define FERRY_QUOTIENT(f, a, b) ferry_complex_quotient##f(a, b)
#endif

#define FERRY_I ferry_cmplxf(0, 1)

/* A function of z = x + iy. */
#define FERRY_OF_Z(T, Result, name, ...) \
  FERRY_INLINE Result name(FERRY_COMPLEX(T) z) { const T x = FERRY_RE(z), y = FERRY_IM(z); (void)x, (void)y; __VA_ARGS__; }
#define FERRY_COMPLEX_FUNCTIONS(T, Z, f)                                                                                 \
  FERRY_ARITHMETIC(T, f)                                                                                                 \
  FERRY_OF_Z(T, T, ferry_creal##f, return x)                                                                             \
  FERRY_OF_Z(T, T, ferry_cimag##f, return y)                                                                             \
  FERRY_OF_Z(T, T, ferry_cabs##f, return hypot##f(x, y))                                                                 \
  FERRY_OF_Z(T, T, ferry_carg##f, return atan2##f(y, x))                                                                 \
  FERRY_OF_Z(T, Z, ferry_conj##f, return ferry_cmplx##f(x, -y))                                                          \
  FERRY_OF_Z(T, Z, ferry_cexp##f, const T size = exp##f(x); return ferry_cmplx##f(size * cos##f(y), y == 0 ? y : size * sin##f(y))) \
  FERRY_OF_Z(T, Z, ferry_clog##f, return ferry_cmplx##f(log##f(hypot##f(x, y)), atan2##f(y, x)))                         \
  FERRY_OF_Z(T, Z, ferry_csqrt##f, const T larger = sqrt##f(hypot##f(x, y) / 2 + fabs##f(x) / 2);                        \
             const T smaller = larger == 0 ? 0 : fabs##f(y) / (2 * larger);                                              \
             return ferry_cmplx##f(x >= 0 ? larger : smaller, copysign##f(x >= 0 ? smaller : larger, y)))                \
  FERRY_OF_Z(T, Z, ferry_csin##f, return ferry_cmplx##f(sin##f(x) * cosh##f(y), cos##f(x) * sinh##f(y)))                 \
  FERRY_OF_Z(T, Z, ferry_ccos##f, return ferry_cmplx##f(cos##f(x) * cosh##f(y), -sin##f(x) * sinh##f(y)))                \
  FERRY_OF_Z(T, Z, ferry_csinh##f, return ferry_cmplx##f(sinh##f(x) * cos##f(y), cosh##f(x) * sin##f(y)))                \
  FERRY_OF_Z(T, Z, ferry_ccosh##f, return ferry_cmplx##f(cosh##f(x) * cos##f(y), sinh##f(x) * sin##f(y)))                \
  FERRY_OF_Z(T, Z, ferry_ctanh##f, const T along = tanh##f(x), across = tan##f(y);                                       \
             return FERRY_QUOTIENT(f, ferry_cmplx##f(along, across), ferry_cmplx##f(1, along * across)))                 \
  FERRY_OF_Z(T, Z, ferry_ctan##f, const Z turned = ferry_ctanh##f(ferry_cmplx##f(-y, x));                                \
             return ferry_cmplx##f(FERRY_IM(turned), -FERRY_RE(turned)))                                                 \
  FERRY_INLINE Z ferry_cpow##f(Z z, Z power) {                                                                           \
    return z == 0 ? ferry_cmplx##f(power == 0, 0) : ferry_cexp##f(FERRY_PRODUCT(f, power, ferry_clog##f(z)));            \
  }
FERRY_COMPLEX_FUNCTIONS(double, FERRY_COMPLEX(double), )
FERRY_COMPLEX_FUNCTIONS(float, FERRY_COMPLEX(float), f)
