/* The kernels of ../conjugate_gradients.F90. Each grid has a border of zeros. The dot products stay on the device, so a
   kernel takes them by pointer, and works out its own step length. `restrict` lets the CPU do that once. */

/* q = A p, where A is the seven-point form of minus the Laplacian. The indices run over the interior. */
FERRY_KERNEL void apply(ferry_index i, ferry_index j, ferry_index k, int nx, int ny, int nz,
                        const double p[nz + 2][ny + 2][nx + 2], double q[nz + 2][ny + 2][nx + 2],
                        FERRY_SUM double *pq) {
  const long x = i + 1, y = j + 1, z = k + 1;
  const double here = p[z][y][x], product = 6 * here - (p[z][y][x - 1] + p[z][y][x + 1] + p[z][y - 1][x] +
                                                        p[z][y + 1][x] + p[z - 1][y][x] + p[z + 1][y][x]);
  q[z][y][x] = product;
  *pq += here * product;
}

/* These two take a grid as one vector. Its border stays 0. */
FERRY_KERNEL void descend(ferry_index i, const double *rr, const double *pq, const double *q, double *restrict r,
                          FERRY_SUM double *new_rr) {
  r[i] -= *rr / *pq * q[i];
  *new_rr += r[i] * r[i];
}

FERRY_KERNEL void turn(ferry_index i, const double *rr, const double *pq, const double *new_rr, const double *r,
                       double *restrict p, double *restrict u) {
  u[i] += *rr / *pq * p[i];
  p[i] = r[i] + *new_rr / *rr * p[i];
}
