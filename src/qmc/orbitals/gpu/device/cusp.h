// The cusp correction of MOs. ../../cusp.rs describes the table.

#define CUSP_HEAD 6

// What the correction adds to one MO at a point: its value, and with C = 5 its gradient and Laplacian.
template <int C>
__device__ inline void cusp_change(const double *table, long mo_num, long mo, double x, double y, double z,
                                   double (&change)[C]) {
#pragma unroll
  for (int c = 0; c < C; c++) change[c] = 0;
  for (int nucleus = 0; nucleus < (int)table[0]; nucleus++) {
    const double *head = table + 1 + CUSP_HEAD * nucleus;
    const double offset[3] = {x - head[0], y - head[1], z - head[2]};
    const double r2 = offset[0] * offset[0] + offset[1] * offset[1] + offset[2] * offset[2] + 1e-300;
    if (!(r2 < head[3] * head[3])) continue;
    const double r = sqrt(r2), *data = table + (long)head[4];
    const double linear = data[mo_num + mo], square = data[2 * mo_num + mo], cube = data[3 * mo_num + mo];
    double value = data[mo] + r * (linear + r * (square + r * cube));
    double slope = linear + r * (2 * square + 3 * r * cube), curvature = 2 * square + 6 * r * cube;
    data += 4 * mo_num;
    for (int left = (int)head[5]; left > 0; left--, data += 2 + mo_num) {
      double term = data[2 + mo] * exp(-data[0] * r2);
      for (int power = (int)data[1]; power > 0; power--) term *= r;
      const double rate = data[1] / r - 2 * data[0] * r;
      value -= term, slope -= rate * term, curvature -= (rate * rate - data[1] / r2 - 2 * data[0]) * term;
    }
    change[0] += value;
#pragma unroll
    for (int c = 1; c < C; c++) change[c] += c < 4 ? slope * offset[(c - 1) % 3] / r : curvature + 2 * slope / r;
  }
}
