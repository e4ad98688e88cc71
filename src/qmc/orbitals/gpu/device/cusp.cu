// Adds the cusp correction to MOs that have just been evaluated. A thread has one MO at one point.
#include "cusp.h"

extern "C" __global__ void __launch_bounds__(256)
    ferry_correct_cusps(const double *table, const double *coord, double *out, long points, long point_stride,
                        long axis_stride, long mo_num, long rows) {
  for (long at = blockIdx.x * 256L + threadIdx.x; at < points * mo_num; at += gridDim.x * 256L) {
    const long point = at / mo_num, mo = at % mo_num;
    const double *position = coord + point * point_stride;
    double change[5];
    cusp_change(table, mo_num, mo, position[0], position[axis_stride], position[2 * axis_stride], change);
#pragma unroll
    for (int row = 0; row < 5; row++)
      if (row < rows && change[row] != 0) out[(point * rows + row) * mo_num + mo] += change[row];
  }
}
