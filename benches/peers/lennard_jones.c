/* examples/lennard_jones.c with OpenMP: the same atoms, algorithm, checks and output. Only the random numbers are
   ferry's, so that the two follow the same path. */
#include <ferry.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CUTOFF 2.5
#define MIN(a, b) ((a) < (b) ? (a) : (b))
enum { MAX_NEAR = 512 };
typedef struct { double length; int side; } cube;
typedef struct { double energy, momentum[3]; } totals;

static void place(int n, cube box, long seed, double atoms[6][n], double force[3][n]) {
  const long m = ceil(cbrt(n) - 1e-9);
#pragma omp parallel for
  for (long i = 0; i < n; i++)
    for (long d = 0, site = i * m * m * m / n; d < 3; d++, site /= m) {
      atoms[d][i] = (site % m + 0.5) * box.length / m;
      atoms[3 + d][i] = ferry_normal(seed, i, d);
      force[d][i] = 0;
    }
}

static void move(int n, cube box, double dt, double atoms[6][n], double force[3][n], double moved[6][n], int cell[n]) {
#pragma omp parallel for simd
  for (int i = 0; i < n; i++) {
    int c = 0;
    for (int d = 2; d >= 0; d--) {
      const double v = atoms[3 + d][i] + dt / 2 * force[d][i], x = atoms[d][i] + dt * v;
      moved[d][i] = x - box.length * floor(x / box.length), moved[3 + d][i] = v;
      c = c * box.side + MIN((int)(moved[d][i] / box.length * box.side), box.side - 1);
    }
    cell[i] = c;
  }
}

/* A stable counting sort. It is too short to gain from threads. */
static void reorder(int n, int cells, int cell[n], int order[n], int *first, double moved[6][n], double atoms[6][n]) {
  memset(first, 0, (cells + 1) * sizeof *first);
  for (int i = 0; i < n; i++) first[cell[i]]++;
  for (int c = 0; c < cells; c++) first[c + 1] += first[c];
  for (int i = n - 1; i >= 0; i--) order[--first[cell[i]]] = i;
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int row = 0; row < 6; row++) atoms[row][i] = moved[row][order[i]];
}

static totals interact(int n, cube box, double dt, const int *first, double atoms[6][n], double force[3][n]) {
  const int side = box.side;
  double energy = 0, momentum[3] = {0};
#pragma omp parallel for schedule(dynamic, 64) reduction(+ : energy, momentum)
  for (int c = 0; c < side * side * side; c++) {
    double near[3][MAX_NEAR];
    int near_num = 0;
    for (int k = 0; k < 27; k++) {
      const int x = c % side + k % 3 - 1, y = c / side % side + k / 3 % 3 - 1, z = c / side / side + k / 9 - 1;
      const int wrap_x = (x < 0) - (x == side), wrap_y = (y < 0) - (y == side), wrap_z = (z < 0) - (z == side);
      const int other = x + side * (wrap_x + y + side * (wrap_y + z + side * wrap_z));
      const int from = first[other], count = MIN(first[other + 1] - from, MAX_NEAR - near_num);
#pragma omp simd
      for (int j = 0; j < count; j++) {
        near[0][near_num + j] = atoms[0][from + j] - wrap_x * box.length;
        near[1][near_num + j] = atoms[1][from + j] - wrap_y * box.length;
        near[2][near_num + j] = atoms[2][from + j] - wrap_z * box.length;
      }
      near_num += count;
    }
    if (near_num == MAX_NEAR) energy = 1e300; /* -ffast-math has no NaN. */

    for (int i = first[c]; i < first[c + 1]; i++) {
      const double x = atoms[0][i], y = atoms[1][i], z = atoms[2][i];
      double fx = 0, fy = 0, fz = 0;
#pragma omp simd reduction(+ : fx, fy, fz, energy)
      for (int j = 0; j < near_num; j++) {
        const double dx = x - near[0][j], dy = y - near[1][j], dz = z - near[2][j], r2 = dx * dx + dy * dy + dz * dz;
        if (r2 == 0 || r2 >= CUTOFF * CUTOFF) continue;
        const double s2 = 1 / r2, s6 = s2 * s2 * s2, f = s2 * s6 * (48 * s6 - 24);
        fx += f * dx;
        fy += f * dy;
        fz += f * dz;
        energy += 2 * (s6 * (s6 - 1) - (pow(CUTOFF, -12) - pow(CUTOFF, -6)));
      }
      force[0][i] = fx, force[1][i] = fy, force[2][i] = fz;
      for (int d = 0; d < 3; d++) {
        const double v = atoms[3 + d][i] += dt / 2 * force[d][i];
        energy += v * v / 2;
        momentum[d] += v;
      }
    }
  }
  return (totals){energy, {momentum[0], momentum[1], momentum[2]}};
}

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

int main(void) {
  const int n = getenv("TEST_SMALL") ? 343 : 100000, steps = n < 1000 ? 10 : 100;
  const double density = 0.8, dt = 0.004, length = cbrt(n / density);
  const cube box = {length, (int)(length / CUTOFF)};
  const int cells = box.side * box.side * box.side;

  double (*atoms)[n] = malloc(15 * n * sizeof(double)), (*moved)[n] = atoms + 6, (*force)[n] = moved + 6;
  int *cell = malloc((2 * n + cells + 1) * sizeof(int)), *order = cell + n, *first = order + n;
  totals total, start = {0};
  place(n, box, 2024, atoms, force);
  int wrong = 0;
  double t = omp_get_wtime();
  for (int step = 0; step <= steps; step++) {
    move(n, box, dt, atoms, force, moved, cell);
    reorder(n, cells, cell, order, first, moved, atoms);
    total = interact(n, box, dt, first, atoms, force);
    if (step % 10) continue;

    if (step == 0) start = total;
    else printf("step %d: energy per atom %.9f, %.3f ms a step\n", step, total.energy / n, (omp_get_wtime() - t) * 100);
    t = omp_get_wtime();
    wrong |= !(fabs(total.energy - start.energy) < 2e-3 * n);
    for (int d = 0; d < 3; d++) wrong |= !(fabs(total.momentum[d] - start.momentum[d]) < 1e-12 * n);
  }

  const double error = force_error(n, length, atoms, force);
  printf("the energy per atom moved by %.1e; the forces agree with all pairs to %.1e\n",
         (total.energy - start.energy) / n, error);
  free(atoms), free(cell);
  return wrong || !(error < 1e-9);
}
