/* A program and a shared library that both call qmckl_get_ao_basis_ao_vgl_device, on one context and one device's
 * memory. The program also makes the points and integrates the orbitals with kernels of its own.
 *
 * With OpenMP offload this layout can abort with "Host ptr does not have a matching target pointer". Here either
 * side may link statically or dynamically.
 *
 * Usage: benchmark [POINTS_PER_AXIS] */
#define _POSIX_C_SOURCE 200809L

#include <ferry.h>
#include <math.h>
#include <qmckl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "orbitals.h"

enum { REPEATS = 3 };

static const char kernels[] =
    "FERRY_KERNEL void grid(ferry_index i, long side, double step, double *coord) {\n"
    "  const double middle = 0.5 * (side - 1);\n"
    "  coord[3 * i] = (i % side - middle) * step;\n"
    "  coord[3 * i + 1] = (i / side % side - middle) * step;\n"
    "  coord[3 * i + 2] = (i / (side * side) - middle) * step + 0.7;\n"
    "}\n"
    "FERRY_KERNEL void overlap(ferry_index i, const double *vgl, double volume, FERRY_SUM double *total) {\n"
    "  *total += vgl[10 * i] * vgl[10 * i + 1] * volume;\n"
    "}\n";

static void check(int status) {
  if (status == FERRY_SUCCESS) return;
  fprintf(stderr, "benchmark: %s\n", ferry_last_error());
  exit(1);
}

static qmckl_context_device context;

static void check_qmckl(qmckl_exit_code_device code) {
  if (qmckl_check(context, code) != QMCKL_SUCCESS_DEVICE) exit(1);
}

static double *allocate(int64_t count) {
  double *memory = qmckl_malloc_device(context, count * (int64_t)sizeof(double));
  if (!memory) check_qmckl(QMCKL_ALLOCATION_FAILED_DEVICE);
  return memory;
}

static void run(const char *name, int64_t extent, int argc, const ferry_arg *argv, int device) {
  ferry_kernel kernel;
  check(ferry_kernel_create(kernels, name, &kernel));
  check(ferry_parallel_for(kernel, 1, &extent, argc, argv, device, FERRY_SYNC));
  check(ferry_kernel_destroy(kernel));
}

static double overlap_of(double *vgl, int64_t points, double step, int device) {
  double total = 0;
  run("overlap", points, 3, (ferry_arg[]){ferry_arg_ptr(vgl), ferry_arg_f64(step * step * step), ferry_arg_ptr(&total)}, device);
  return total;
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

int main(int argc, char **argv) {
  const int64_t side = argc > 1 ? atoll(argv[1]) : 24;
  if (side < 24 || side > 1000) {
    fprintf(stderr, "usage: benchmark [POINTS_PER_AXIS], from 24 to 1000\n");
    return 2;
  }
  const int64_t points = side * side * side;
  const double step = 11.0 / (double)side;
  const int device = ferry_get_default_device();

  context = qmckl_context_create_device(device);
  check_qmckl(orbitals_set_basis(context));
  const int64_t len = 5 * ORBITALS_AO_NUM * points;
  double *coord = allocate(3 * points), *by_library = allocate(len), *by_program = allocate(len);
  run("grid", points, 3, (ferry_arg[]){ferry_arg_i64(side), ferry_arg_f64(step), ferry_arg_ptr(coord)}, device);

  double best = HUGE_VAL;
  for (int repeat = 0; repeat < REPEATS; repeat++) {
    const double start = now();
    check_qmckl(orbitals_vgl(context, points, coord, by_library));
    best = fmin(best, now() - start);
  }
  check_qmckl(qmckl_get_ao_basis_ao_vgl_device(context, by_program, len));

  const double overlap = overlap_of(by_library, points, step, device), own_overlap = overlap_of(by_program, points, step, device);
  check_qmckl(qmckl_context_destroy_device(context));

  const int one_runtime = orbitals_runtime_id() == ferry_runtime_id();
  const double exact = 0.6593;
  printf("%lld points in %.3f ms\n", (long long)points, 1e3 * best);
  printf("overlap of the two orbitals: %.4f (exact: %.4f)\n", overlap, exact);
  printf("the program and the library use %s\n", one_runtime ? "one runtime" : "two runtimes");
  return one_runtime && own_overlap == overlap && fabs(overlap - exact) < 1e-3 ? 0 : 1;
}
