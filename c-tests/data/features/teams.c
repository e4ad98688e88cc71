/* The kernels of test_kernel_teams.c. */
FERRY_TEAM_KERNEL void reverse(ferry_index w, int n, double *x, double *sum) {
  FERRY_SHARED double row[333];
  double own = 0;
  FERRY_TEAM_FOR(j, n) { row[j] = x[w * n + j]; own += row[j]; }
  ferry_team_barrier();
  FERRY_TEAM_FOR(j, n) x[w * n + j] = row[n - 1 - j];
  own = ferry_team_sum(own);
  if (ferry_team_leader()) sum[w] = own;
}

typedef struct { int where; double values[70]; } report;

FERRY_TEAM_FUNCTION double largest(int n, const double *x) {
  double high = -INFINITY;
  FERRY_TEAM_FOR(j, n) high = fmax(high, x[j]);
  return ferry_team_max(high);
}

/* Every member must get each collective result, so each is stored by whichever member has that iteration. */
FERRY_TEAM_KERNEL void collect(ferry_index a, ferry_index b, int n, const double x[2][3][n], double out[2][3][5][n]) {
  const double *own = x[b][a];
  float low = INFINITY;
  long positive = 0;
  FERRY_TEAM_FOR(j, n) {
    low = min((float)own[j], low);
    if (own[j] <= 0) continue;
    positive++;
  }
  report given = {-1};
  if (ferry_team_leader()) given.where = 10 * b + a, given.values[69] = own[0];
  given = ferry_team_broadcast(given);
  const double results[5] = {largest(n, own), ferry_team_min(low), ferry_team_sum(positive), given.where, given.values[69]};
  for (int k = 0; k < 5; k++) FERRY_TEAM_FOR(j, n) out[b][a][k][j] = results[k];
}

FERRY_TEAM_KERNEL void transpose(ferry_index w, int m, int n, FERRY_SHARED char marks[m], double *x,
                                 FERRY_SHARED double tile[m][n + 1]) {
  FERRY_SHARED int offset;
  if (ferry_team_leader()) offset = w * m * n;
  FERRY_TEAM_FOR(i, m) marks[i] = 1;
  ferry_team_barrier();
  FERRY_TEAM_FOR(at, m * n) tile[at / n][at % n] = x[offset + at];
  ferry_team_barrier();
  FERRY_TEAM_FOR(at, m * n) x[offset + at] = tile[at % m][at / m] * marks[m - 1 - at % m];
}

FERRY_FUNCTION void add_twice(double *to, double term) { *to += 2 * term; }

/* Each loop carries something from one iteration to the next in a member's own variables, in another way. */
FERRY_TEAM_KERNEL void carry(ferry_index w, long n, const double *x, FERRY_SUM double sums[8], FERRY_MAX int *most) {
  double pair[2] = {0, 0}, by_pointer = 0, aliased = 0, *alias = &aliased, term, chained = 0;
  struct { double x, y; } force = {0, 0};
  int steps = 0;
  FERRY_TEAM_FOR(j, n) pair[j % 2] += x[j];
  FERRY_TEAM_FOR(j, n) add_twice(&by_pointer, x[j]);
  FERRY_TEAM_FOR(j, n) { aliased += x[j]; *alias += x[j]; }
  FERRY_TEAM_FOR(j, n) { term = x[j] + w; chained = chained + term; }
  FERRY_TEAM_FOR(j, n) { force.x += x[j]; force.y -= j; sums[7] += 1; ++steps; }
  sums[0] += pair[0], sums[1] += pair[1], sums[2] += by_pointer, sums[3] += aliased, sums[4] += chained;
  sums[5] += force.x, sums[6] += force.y;
  *most = ferry_team_sum(steps) + w;
}

FERRY_TEAM_KERNEL void count_bins(ferry_index w, int n, const int *bin, int *counts, int *found) {
  FERRY_SHARED int own[5];
  FERRY_TEAM_FOR(b, 5) own[b] = 0;
  ferry_team_barrier();
  FERRY_TEAM_FOR(j, n) {
    ferry_atomic_add(&own[bin[w * n + j]], 1);
    found[w] = 1; /* Members may all write the same value. */
  }
  ferry_team_barrier();
  FERRY_TEAM_FOR(b, 5) counts[5 * w + b] = own[b];
}

FERRY_TEAM_KERNEL void extremes(ferry_index w, int n, const double *x, double *y) {
  double none_lower = INFINITY, first_is_nan = NAN, all_are_nan = NAN;
  float none_higher = -INFINITY;
#pragma unroll
  FERRY_TEAM_FOR(j, n) if (x[j] < 0) none_lower = fmin(none_lower, x[j]);
#pragma omp simd
  FERRY_TEAM_FOR(j, n) if (x[j] < 0) none_higher = fmaxf(none_higher, x[j]);
  FERRY_TEAM_FOR(j, n) first_is_nan = fmin(first_is_nan, x[j] + 3);
  FERRY_TEAM_FOR(j, n) all_are_nan = fmax(all_are_nan, x[j] * NAN);
  y[0] = ferry_team_min(none_lower), y[1] = ferry_team_max(none_higher);
  y[2] = ferry_team_min(first_is_nan), y[3] = ferry_team_max(all_are_nan);
}

FERRY_KERNEL void no_candidate(ferry_index i, const double *x, FERRY_MIN double *low, FERRY_MAX float *high) {
  if (x[i] < 0) *low = *high = x[i];
}
