/* The source of format2.ferry. It has each kind of parameter that version 1 lacks. */
#include <complex.h>

typedef struct { const double *weight; int shift; } settings;

FERRY_TEAM_KERNEL void mirror(ferry_index w, int m, int n, double x[m][n], settings s, FERRY_SHARED double row[n],
                              double complex z, FERRY_SUM double sums[2], FERRY_MAX long *last) {
  FERRY_SHARED double weight;
  if (ferry_team_leader()) weight = s.weight[w];
  FERRY_TEAM_FOR(j, n) row[j] = x[w][j] + s.shift;
  ferry_team_barrier();
  FERRY_TEAM_FOR(j, n) {
    x[w][j] = weight * row[n - 1 - j];
    sums[0] += row[j];
    sums[1] += cimag(z);
  }
  *last = w;
}
