/* The kernels of test_kernel_complex.c. */
#include <complex.h>

static const double complex table[2] = {1 + 2 * I, CMPLX(0.5, -3)};
typedef struct { int n; float complex weight; } term;

FERRY_FUNCTION double complex twice(double complex z) { return z + z; }

FERRY_KERNEL void arithmetic(ferry_index i, const double complex *x, double complex a, double complex y[][24]) {
  const double complex z = x[i];
  const term t = {2, 0.5f - I};
  double complex w = z, *out = y[i];
  double real = z;
  w *= a, w += 1, w -= I, w /= t.weight;
  real += z * I;
  *out++ = w;
  *out++ = a * z - 3 / z + z / 2 + -table[i % 2] * t.n;
  *out++ = z / a;
  *out++ = real + twice(i) + (float complex)0.25 + (int)z;
  *out++ = i % 2 ? z : 7;
  *out++ = (z == a) + 2 * (z != 0) + 4 * !z + 8 * (z && a);
  *out++ = CMPLX(creal(z), cimag(a));
  *out++ = CMPLX(cabs(z) + abs(z), carg(z));
  *out++ = conj(z);
  *out++ = cexp(z);
  *out++ = clog(z);
  *out++ = csqrt(z);
  *out++ = csqrt(-z);
  *out++ = cpow(z, a);
  *out++ = csin(z);
  *out++ = ccos(z);
  *out++ = ctan(z);
  *out++ = csinh(z);
  *out++ = ccosh(z);
  *out++ = ctanh(z);
  *out++ = 1e200 * z / (1e200 * a);
  *out++ = sizeof(term) + sizeof z;
  *out++ = cpow(0, a) + cpow(0, 0);
  *out++ = cexpf(z) * conjf(z) / (float complex)a;
}

FERRY_KERNEL void structure_factor(ferry_index i, float complex *phase, FERRY_SUM double complex *sum,
                                   FERRY_SUM float complex powers[2]) {
  phase[i] = I * phase[i];
  *sum += phase[i];
  powers[1] += phase[i] * phase[i];
}

FERRY_TEAM_KERNEL void row_sums(ferry_index w, int n, const double complex x[][n], double complex *sum) {
  FERRY_SHARED double complex first;
  double complex own = 0;
  if (ferry_team_leader()) first = x[w][0];
  FERRY_TEAM_FOR(j, n) own += x[w][j];
  own = ferry_team_sum(own);
  if (ferry_team_leader()) sum[w] = own - first;
}
