/* Users' kernels on the CPU, beside the same loops written by hand with OpenMP. */
#define _GNU_SOURCE
#include <omp.h>

#include "bench.h"

static const char source[] =
    "FERRY_FUNCTION double increment(double x, double dx) { return exp(-x * x) * dx; }\n"
    "FERRY_KERNEL void gauss(ferry_index i, double dx, FERRY_SUM double *total) {\n"
    "  *total += increment(i * dx - 10.0, dx);\n"
    "}\n"
    "FERRY_KERNEL void triad(ferry_index i, double *a, const double *b, const double *c) { a[i] = b[i] + 3 * c[i]; }\n"
    "FERRY_KERNEL void dot(ferry_index i, const double *b, const double *c, FERRY_SUM double *total) {\n"
    "  *total += b[i] * c[i];\n"
    "}\n";

static ferry_kernel gauss, triad, dot;
static int64_t points, length;
static double *a, *b, *c, our_total, their_total;

static void our_gauss(void) {
  const ferry_arg args[] = {ferry_arg_f64(20.0 / points), ferry_arg_ptr(&our_total)};
  MUST(ferry_parallel_for(gauss, 1, &points, 2, args, FERRY_HOST, FERRY_SYNC));
}

static double increment(double x, double dx) { return exp(-x * x) * dx; }

static void their_gauss(void) {
  const double dx = 20.0 / points;
  double total = 0;
#pragma omp parallel for simd reduction(+ : total)
  for (int64_t i = 0; i < points; i++) total += increment(i * dx - 10.0, dx);
  their_total = total;
}

static void our_triad(void) {
  const ferry_arg args[] = {ferry_arg_ptr(a), ferry_arg_ptr(b), ferry_arg_ptr(c)};
  MUST(ferry_parallel_for(triad, 1, &length, 3, args, FERRY_HOST, FERRY_SYNC));
}

static void their_triad(void) {
#pragma omp parallel for simd
  for (int64_t i = 0; i < length; i++) a[i] = b[i] + 3 * c[i];
}

static void our_dot(void) {
  const ferry_arg args[] = {ferry_arg_ptr(b), ferry_arg_ptr(c), ferry_arg_ptr(&our_total)};
  MUST(ferry_parallel_for(dot, 1, &length, 3, args, FERRY_HOST, FERRY_SYNC));
}

static void their_dot(void) {
  double total = 0;
#pragma omp parallel for simd reduction(+ : total)
  for (int64_t i = 0; i < length; i++) total += b[i] * c[i];
  their_total = total;
}

int main(int argc, char **argv) {
  read_options(argc, argv);
  setenv("FERRY_BACKEND", "host", 1);
  rest_between_turns = !small;
  points = small ? 1 << 14 : 1 << 28, length = small ? 1 << 14 : 1 << 25;
  MUST(ferry_kernel_create(source, "gauss", &gauss));
  MUST(ferry_kernel_create(source, "triad", &triad));
  MUST(ferry_kernel_create(source, "dot", &dot));
  a = device_alloc(8 * length, FERRY_HOST), b = device_alloc(8 * length, FERRY_HOST);
  c = device_alloc(8 * length, FERRY_HOST);
#pragma omp parallel for
  for (int64_t i = 0; i < length; i++) a[i] = 0, b[i] = 1, c[i] = 2;

  printf("ferry has %d threads, and OpenMP %d\n", ferry_get_num_threads(), omp_get_max_threads());
  heading("Loops on the host");
  row("Gauss integral, 2^28 points", "OpenMP, -O3 -march=native", race(our_gauss, their_gauss, 1), 1 / 3.0);
  VERIFY(fabs(our_total * our_total - M_PI) < 1e-12 && fabs(their_total - our_total) < 1e-8);
  our_triad();
  VERIFY(a[0] == 7 && a[length - 1] == 7);
  row("triad, 2^25 doubles", "OpenMP, -O3 -march=native", race(our_triad, their_triad, 2), 1 / 0.95);
  row("dot, 2^25 doubles", "OpenMP, -O3 -march=native", race(our_dot, their_dot, 2), 1 / 0.95);
  VERIFY(our_total == 2.0 * length && their_total == our_total);
  return 0;
}
