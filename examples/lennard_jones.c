/* Molecular dynamics of 100,000 Lennard-Jones atoms, with a cell list. A whole step is queued on a stream and stays on
   the device, its totals too. The host looks at them after every tenth step. */
#define _POSIX_C_SOURCE 199309L
#include <ferry.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "kernels/lennard_jones.h"

static void check(int status) {
  if (status == FERRY_SUCCESS) return;
  fprintf(stderr, "%s\n", ferry_last_error());
  exit(status == FERRY_ERROR_NOT_INSTALLED ? 77 : 1);
}

/* Queues a kernel over `count` indices, with the arguments that follow. */
#define LAUNCH(kernel, count, ...)                                                                                   \
  check(ferry_parallel_for(kernel, 1, &(int64_t){count}, sizeof((ferry_arg[]){__VA_ARGS__}) / sizeof(ferry_arg),     \
                           (ferry_arg[]){__VA_ARGS__}, device, stream))

/* The largest error in the force on about 300 of the atoms, by a plain loop over all their partners. */
static double force_error(int n, double length, double x[3][n], double force[3][n]) {
  double worst = 0;
  for (int i = 0; i < n; i += 1 + n / 300) {
    double error[3] = {force[0][i], force[1][i], force[2][i]}, r[3];
    for (int j = 0; j < n; j++) {
      for (int d = 0; d < 3; d++) r[d] = x[d][i] - x[d][j] - length * rint((x[d][i] - x[d][j]) / length);
      const double r2 = r[0] * r[0] + r[1] * r[1] + r[2] * r[2];
      if (j == i || r2 >= CUTOFF * CUTOFF) continue;
      for (int d = 0; d < 3; d++) error[d] -= (48 * pow(r2, -7) - 24 * pow(r2, -4)) * r[d];
    }
    worst = fmax(worst, fabs(error[0]) + fabs(error[1]) + fabs(error[2]));
  }
  return worst;
}

static double seconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

int main(void) {
  const int n = getenv("STANDIN_PROFILE") || getenv("TEST_SMALL") ? 343 : 100000, steps = n < 1000 ? 10 : 100;
  const double density = 0.8, dt = 0.004, length = cbrt(n / density);
  const cube box = {length, (int)(length / CUTOFF)};
  const int cells = box.side * box.side * box.side, device = ferry_get_default_device();

  const char *const source = "../examples/kernels/lennard_jones.c";
  ferry_kernel place, move, reorder, interact;
  ferry_stream stream;
  check(ferry_kernel_create_from_file(source, "place", &place));
  check(ferry_kernel_create_from_file(source, "move", &move));
  check(ferry_kernel_create_from_file(source, "reorder", &reorder));
  check(ferry_kernel_create_from_file(source, "interact", &interact));
  check(ferry_stream_create(device, &stream));

  /* One map holds all the arrays. They start on the device, and visit the host only for the last check.
     A reduction whose target is mapped leaves its result on the device. */
  const size_t bytes = 15 * n * sizeof(double) + (2 * n + cells + 1) * sizeof(int);
  double (*atoms)[n] = malloc(bytes), (*moved)[n] = atoms + 6, (*force)[n] = moved + 6;
  int *cell = (int *)(force + 3), *order = cell + n, *first = order + n;
  struct { double energy, momentum[3]; } total, start = {0};
  check(ferry_map_enter(atoms, bytes, FERRY_MAP_ALLOC, device));
  check(ferry_map_enter(&total, sizeof total, FERRY_MAP_ALLOC, device));

  const ferry_arg n_arg = ferry_arg_i32(n), box_arg = ferry_arg_struct(&box, sizeof box), dt_arg = ferry_arg_f64(dt);
  LAUNCH(place, n, n_arg, box_arg, ferry_arg_i64(2024), ferry_arg_ptr(atoms), ferry_arg_ptr(force));
  check(ferry_set_profiling(1));
  int wrong = 0;
  double then = seconds();
  for (int step = 0; step <= steps; step++) {
    /* The cell list: sort the atoms by cell, and turn each cell's count into the index of its first atom. */
    check(ferry_fill(first, cells + 1, &(int){0}, sizeof(int), device, stream));
    LAUNCH(move, n, n_arg, box_arg, dt_arg, ferry_arg_ptr(atoms), ferry_arg_ptr(force), ferry_arg_ptr(moved),
           ferry_arg_ptr(cell), ferry_arg_ptr(order), ferry_arg_ptr(first));
    check(ferry_prefix_sum(first, first, cells + 1, FERRY_TYPE_I32, FERRY_EXCLUSIVE, device, stream));
    check(ferry_sort_by_key(cell, order, n, FERRY_TYPE_I32, sizeof(int), ilogb(cells) + 1, device, stream));
    LAUNCH(reorder, n, n_arg, ferry_arg_ptr(order), ferry_arg_ptr(moved), ferry_arg_ptr(atoms));
    LAUNCH(interact, cells, n_arg, box_arg, dt_arg, ferry_arg_ptr(first), ferry_arg_ptr(atoms), ferry_arg_ptr(force),
           ferry_arg_ptr(&total.energy), ferry_arg_ptr(total.momentum));
    if (step % 10) continue;

    check(ferry_update_from(&total, sizeof total, device, stream));
    check(ferry_stream_wait(stream));
    if (step == 0) start = total;
    else printf("step %d: energy per atom %.9f, %.3f ms a step\n", step, total.energy / n, (seconds() - then) * 100);
    then = seconds();
    wrong |= !(fabs(total.energy - start.energy) < 2e-3 * n);
    for (int d = 0; d < 3; d++) wrong |= !(fabs(total.momentum[d] - start.momentum[d]) < 1e-12 * n);
  }

  /* Those totals were on the device, and nothing else has moved to it or from it. */
  ferry_counters counters = {.struct_size = sizeof counters};
  check(ferry_get_counters(&counters));
  const size_t looks = device == ferry_get_initial_device() ? 0 : steps / 10 + 1;
  wrong |= counters.to_device.bytes != 0 || counters.from_device.bytes != looks * sizeof total;

  check(ferry_map_exit(&total, sizeof total, FERRY_MAP_RELEASE, device));
  check(ferry_map_exit(atoms, bytes, FERRY_MAP_FROM, device));
  check(ferry_stream_destroy(stream) || ferry_kernel_destroy(place) || ferry_kernel_destroy(move));
  check(ferry_kernel_destroy(reorder) || ferry_kernel_destroy(interact));
  const double error = force_error(n, length, atoms, force);
  printf("the energy per atom moved by %.1e; the forces agree with all pairs to %.1e; %d bytes came to the host\n",
         (total.energy - start.energy) / n, error, (int)counters.from_device.bytes);
  free(atoms);
  return wrong || !(error < 1e-9);
}
