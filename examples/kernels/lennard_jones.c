/* The kernels of ../lennard_jones.c. The atom is each array's last index, so neighbouring threads touch neighbouring
   numbers. Rows 0 to 2 of `atoms` are the positions, and rows 3 to 5 the velocities. */
#include "lennard_jones.h"

/* Room for the atoms of 27 cells, which hold about 350. */
enum { MAX_NEAR = 512 };

/* Spreads the atoms over a lattice of m^3 sites, with thermal velocities that depend on the seed alone. */
FERRY_KERNEL void place(ferry_index i, int n, cube box, long seed, double atoms[6][n], double force[3][n]) {
  const long m = ceil(cbrt(n) - 1e-9);
  for (long d = 0, site = i * m * m * m / n; d < 3; d++, site /= m) {
    atoms[d][i] = (site % m + 0.5) * box.length / m;
    atoms[3 + d][i] = ferry_normal(seed, i, d);
    force[d][i] = 0;
  }
}

/* The first half of a velocity Verlet step. It also finds each atom's cell, and counts the atoms of each cell. */
FERRY_KERNEL void move(ferry_index i, int n, cube box, double dt, const double atoms[6][n], const double force[3][n],
                       double moved[6][n], int cell[n], int order[n], int *count) {
  int c = 0;
  for (int d = 2; d >= 0; d--) {
    const double v = atoms[3 + d][i] + dt / 2 * force[d][i], x = atoms[d][i] + dt * v;
    moved[d][i] = x - box.length * floor(x / box.length), moved[3 + d][i] = v;
    c = c * box.side + min((int)(moved[d][i] / box.length * box.side), box.side - 1);
  }
  cell[i] = c, order[i] = i;
  ferry_atomic_add(&count[c], 1);
}

FERRY_KERNEL void reorder(ferry_index i, int n, const int order[n], const double moved[6][n], double atoms[6][n]) {
  for (int row = 0; row < 6; row++) atoms[row][i] = moved[row][order[i]];
}

/* The forces, and the second half of the step. A team takes a cell, whose atoms start at first[cell]. */
FERRY_TEAM_KERNEL void interact(ferry_index cell, int n, cube box, double dt, const int *first, double atoms[6][n],
                                double force[3][n], FERRY_SUM double *energy, FERRY_SUM double momentum[3]) {
  /* Copy the atoms of this cell and its neighbours to shared memory, as the periodic images that lie next to it. */
  FERRY_SHARED double near[3][MAX_NEAR];
  const int c = cell, side = box.side, begin = first[c], end = first[c + 1];
  int near_num = 0;
  for (int k = 0; k < 27; k++) {
    const int x = c % side + k % 3 - 1, y = c / side % side + k / 3 % 3 - 1, z = c / side / side + k / 9 - 1;
    const int wrap_x = (x < 0) - (x == side), wrap_y = (y < 0) - (y == side), wrap_z = (z < 0) - (z == side);
    const int other = x + side * (wrap_x + y + side * (wrap_y + z + side * wrap_z));
    const int from = first[other], count = min(first[other + 1] - from, MAX_NEAR - near_num);
    FERRY_TEAM_FOR(j, count) {
      near[0][near_num + j] = atoms[0][from + j] - wrap_x * box.length;
      near[1][near_num + j] = atoms[1][from + j] - wrap_y * box.length;
      near[2][near_num + j] = atoms[2][from + j] - wrap_z * box.length;
    }
    near_num += count;
  }
  if (near_num == MAX_NEAR) *energy = NAN; /* Some may not have fitted, so the host must not trust this step. */
  ferry_team_barrier();

  /* The members share each atom's partners. The potential is shifted to 0 at the cutoff. */
  for (int i = begin; i < end; i++) {
    const double x = atoms[0][i], y = atoms[1][i], z = atoms[2][i];
    double fx = 0, fy = 0, fz = 0;
    FERRY_TEAM_FOR(j, near_num) {
      const double dx = x - near[0][j], dy = y - near[1][j], dz = z - near[2][j], r2 = dx * dx + dy * dy + dz * dz;
      if (r2 == 0 || r2 >= CUTOFF * CUTOFF) continue;
      const double s2 = 1 / r2, s6 = s2 * s2 * s2, f = s2 * s6 * (48 * s6 - 24);
      fx += f * dx;
      fy += f * dy;
      fz += f * dz;
      *energy += 2 * (s6 * (s6 - 1) - (pow(CUTOFF, -12) - pow(CUTOFF, -6))); /* Each pair is met twice. */
    }
    fx = ferry_team_sum(fx), fy = ferry_team_sum(fy), fz = ferry_team_sum(fz);
    if (ferry_team_leader()) force[0][i] = fx, force[1][i] = fy, force[2][i] = fz;
  }
  ferry_team_barrier();

  for (int d = 0; d < 3; d++)
    FERRY_TEAM_FOR(i, end - begin) {
      const double v = atoms[3 + d][begin + i] += dt / 2 * force[d][begin + i];
      *energy += v * v / 2;
      momentum[d] += v;
    }
}
