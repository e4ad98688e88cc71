/* The source of format1.ferry. It has each kind of parameter, and one and three indices. */
#include <math.h>

FERRY_KERNEL void fill(ferry_index i, ferry_index j, ferry_index k, double *a, int nx, long ny, float scale) {
  a[i + nx * (j + ny * k)] = scale * (i + 10 * j + 100 * k);
}

FERRY_KERNEL void reduce(ferry_index i, const double *a, double shift, FERRY_SUM double *sum, FERRY_MIN float *least,
                         FERRY_MAX long *most) {
  *sum += a[i] + shift;
  *least = fminf(*least, (float)(a[i] + shift));
  if (a[i] > *most) *most = (long)a[i];
}
