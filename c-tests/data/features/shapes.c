/* The kernels of test_kernel_shapes.c. */
FERRY_KERNEL void transpose(ferry_index j, ferry_index i, int m, long n, const double x[m][n], double y[restrict n][m]) {
  y[j][i] = x[i][j];
}

enum { HALO = 1 };

FERRY_KERNEL void interior(ferry_index i, ferry_index j, ferry_index k, int n, int m,
                           const float x[2][n + 2 * HALO][(m + 2)][3], double y[][n][m]) {
  y[k][j][i] = x[k][j + 1][i + 1][2] - x[k][j][i + 2][0];
}

FERRY_FUNCTION double trace(int n, const double a[n][n]) {
  double sum = 0;
  /* The type keeps the length that n had. */
  while (n--) sum += a[n][n];
  return sum;
}

FERRY_KERNEL void rows(ferry_index w, int n, const double *flat, double out[][8]) {
  typedef double row[n];
  const row *a = (const row *)flat + w * n;
  const double (*all)[n][n] = (const void *)flat, (*last)[n] = &a[n - 1], fixed[2][2] = {{1, 2}, {3, 4}};
  out[w][0] = trace(n, all[w]);
  out[w][1] = (*last)[1];
  out[w][2] = last - a;
  out[w][3] = *(*(a + 1) + 2);
  out[w][4] = sizeof *all + sizeof a[0];
  out[w][5] = trace(2, fixed);
  last -= 2;
  out[w][6] = last[0][0];
  out[w][7] = ((const double (*)[n + 1])flat)[w][1];
}

typedef struct { char kind; double length[3]; float step; } box;
typedef struct { const double *from; double *to; void *unused; long shift; } arrays;
typedef struct { double x, y, z; } point;

FERRY_KERNEL void by_value(ferry_index i, box b, int scale, const arrays a) {
  a.to[i] = scale * a.from[i + a.shift] + b.length[i % 3] + b.step + b.kind;
}

FERRY_KERNEL void own_copy(ferry_index i, box b, double *y) {
  b.length[i % 3] += i;
  y[i] = b.length[0] + b.length[1] + b.length[2];
}

FERRY_KERNEL void move(ferry_index i, point *at) { at[i].z += at[i].x; }
