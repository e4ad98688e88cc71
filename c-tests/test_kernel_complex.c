/* Complex numbers, compared with the host's compiler and C library. */
#include "kernels.h"

#include <complex.h>

static void arithmetic_agrees_with_the_host(void) {
  enum { N = 40 };
  static double complex x[N], y[N][24];
  const double complex a = 0.75 - 1.25 * I;
  uint64_t seed = 1;
  for (int i = 0; i < N; i++) x[i] = random_between(&seed, -3, 3), x[i] += random_between(&seed, -3, 3) * I;
  x[0] = a, x[1] = -2;
  FEATURE_KERNEL("complex", arithmetic);
  void *in = upload(x, sizeof x), *out = device_filled(0, sizeof y);
  CHECK_OK(LAUNCH(arithmetic, OVER(N), WITH(ferry_arg_ptr(in), ferry_arg_struct(&a, sizeof a), ferry_arg_ptr(out))));
  download(y, out, sizeof y), release(in), release(out);
  for (int i = 0; i < N; i++) {
    const double complex z = x[i];
    const double complex expected[24] = {
        (z * a + 1 - I) / (0.5 - I), a * z - 3 / z + z / 2 - 2 * (i % 2 ? 0.5 - 3 * I : 1 + 2 * I), z / a,
        creal(z) - cimag(z) + 2 * i + 0.25 + trunc(creal(z)), i % 2 ? z : 7, (i == 0) + 10, creal(z) - 1.25 * I,
        2 * cabs(z) + carg(z) * I, conj(z), cexp(z), clog(z), csqrt(z), csqrt(-z), cpow(z, a), csin(z), ccos(z), ctan(z),
        csinh(z), ccosh(z), ctanh(z), z / a, 28, 1, cexp(z) * conj(z) / a};
    for (int k = 0; k < 24; k++)
      if (!(cabs(y[i][k] - expected[k]) <= (k == 23 ? 1e-6 : 1e-14) * (1 + cabs(expected[k]))))
        FAIL("result %d at %d is %.17g%+.17gi, not %.17g%+.17gi", k, i, creal(y[i][k]), cimag(y[i][k]), creal(expected[k]), cimag(expected[k]));
  }
}

static void complex_numbers_are_summed(void) {
  enum { N = 300 };
  static float complex phase[N];
  static double complex x[2][N / 2];
  for (int i = 0; i < N; i++) x[i / 150][i % 150] = phase[i] = (float)(i % 10) + I;
  FEATURE_KERNEL("complex", structure_factor);
  FEATURE_KERNEL("complex", row_sums);
  double complex sum, sums[2];
  float complex powers[2];
  void *in = upload(phase, sizeof phase), *rows = upload(x, sizeof x), *out = device_filled(0, sizeof sums);
  CHECK_OK(LAUNCH(structure_factor, OVER(N), WITH(ferry_arg_ptr(in), ferry_arg_ptr(&sum), ferry_arg_ptr(powers))));
  CHECK(sum == -300 + 1350 * I && powers[0] == 0 && powers[1] == 300 - 30 * 285 - 2700 * I);
  CHECK_OK(LAUNCH(row_sums, OVER(2), WITH(ferry_arg_i32(N / 2), ferry_arg_ptr(rows), ferry_arg_ptr(out))));
  download(sums, out, sizeof sums), release(in), release(rows), release(out);
  CHECK(sums[0] == 675 + 149 * I && sums[1] == sums[0]);
  STEP(check_not_compiled("#include <complex.h>\nFERRY_KERNEL void k(ferry_index i, FERRY_MAX double complex *z) {}",
                            FERRY_ERROR_COMPILE, ":2: parameter z is complex, and complex numbers have no order"));
  STEP(check_not_compiled("#include <complex.h>\nFERRY_KERNEL void k(ferry_index i, double complex *z) { ferry_atomic_add(z, I); }",
                            FERRY_ERROR_COMPILE, ":2: ferry_atomic_add takes no complex number"));
}

int main(void) {
  start_kernels();
  RUN(arithmetic_agrees_with_the_host);
  RUN(complex_numbers_are_summed);
  return finish_kernels();
}
