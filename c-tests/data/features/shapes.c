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

FERRY_FUNCTION double corner(int, const double[*][*]);
FERRY_FUNCTION double corner(int n, const double a[n][n]) { return a[n - 1][0]; }
FERRY_FUNCTION double apply(double (*f)(int k, const double a[k][k]), int n, const double a[n][n]) { return f(n, a); }

FERRY_KERNEL void walk(ferry_index w, int n, const double x[n][n], double out[8]) {
  const double (*row)[n] = x;
  out[0] = (*row++)[1];
  out[1] = (*++row)[1];
  out[2] = (*row--)[2];
  out[3] = (--row)[0][3];
  int length = n;
  if (n)
    for (const double (*each)[length] = x; each < x + n; each++, length--) out[4] += (*each)[0];
  length = 2;
  __auto_type pairs = (const double (*)[length])x;
  length = 3;
  out[5] = pairs[length][0];
  out[6] = apply(corner, n, x);
  if (w) goto end;
  const double no_inner_braces[2][2] = {1, 2, 3, 4};
  out[7] = no_inner_braces[1][0];
end:;
}

typedef struct { const double *begin, *end; } range;

FERRY_KERNEL void length_of(ferry_index i, range all, FERRY_SUM long *length) { *length = all.end - all.begin; }
