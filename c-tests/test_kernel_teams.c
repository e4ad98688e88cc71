/* FERRY_TEAM_KERNEL. The suite also runs this under FERRY_CHECK, where a team on the CPU has several members. */
#include "kernels.h"

static void *counting(int n) {
  double *x = zeroed((size_t)n, sizeof *x);
  for (int i = 0; i < n; i++) x[i] = i;
  void *copy = upload(x, (size_t)n * sizeof *x);
  free(x);
  return copy;
}

static void rows_are_reversed_and_summed(void) {
  static const int lengths[] = {1, 2, 31, 33, 127, 128, 129, 333};
  enum { ROWS = 5 };
  static double got[ROWS * 333], sums[ROWS];
  FEATURE_KERNEL("teams", reverse);
  for (int at = 0; at < LENGTH(lengths); at++) {
    const int n = lengths[at];
    double *x = counting(ROWS * n), *sum = device_filled(0, sizeof sums);
    CHECK_OK(LAUNCH(reverse, OVER(ROWS), WITH(ferry_arg_i32(n), ferry_arg_ptr(x), ferry_arg_ptr(sum))));
    download(got, x, (size_t)(ROWS * n) * sizeof *x), download(sums, sum, sizeof sums);
    release(x), release(sum);
    for (int w = 0; w < ROWS; w++) {
      CHECK(sums[w] == w * n * n + n * (n - 1) / 2);
      for (int j = 0; j < n; j++) CHECK(got[w * n + j] == w * n + n - 1 - j);
    }
  }
}

static void every_member_gets_each_collective_result(void) {
  enum { N = 200 };
  static double x[6][N], got[6][5][N];
  uint64_t seed = 1;
  for (int i = 0; i < 6 * N; i++) x[i / N][i % N] = random_below(&seed, 2001) - 1000;
  FEATURE_KERNEL("teams", collect);
  void *in = upload(x, sizeof x), *out = device_filled(0, sizeof got);
  CHECK_OK(LAUNCH(collect, OVER(3, 2), WITH(ferry_arg_i32(N), ferry_arg_ptr(in), ferry_arg_ptr(out))));
  download(got, out, sizeof got), release(in), release(out);
  for (int w = 0; w < 6; w++) {
    double expected[5] = {-1e9, 1e9, 0, 10 * (w / 3) + w % 3, x[w][0]};
    for (int j = 0; j < N; j++)
      expected[0] = fmax(expected[0], x[w][j]), expected[1] = fmin(expected[1], x[w][j]), expected[2] += x[w][j] > 0;
    for (int i = 0; i < 5 * N; i++)
      if (got[w][i / N][i % N] != expected[i / N]) FAIL("team %d, result %d: %g", w, i / N, got[w][i / N][i % N]);
  }
}

static void shared_memory_is_sized_at_the_launch(void) {
  static const int shapes[][2] = {{1, 1}, {3, 5}, {75, 78}};
  static double got[3 * 75 * 78];
  FEATURE_KERNEL("teams", transpose);
  for (int at = 0; at < LENGTH(shapes); at++) {
    const int m = shapes[at][0], n = shapes[at][1];
    double *x = counting(3 * m * n);
    CHECK_OK(LAUNCH(transpose, OVER(3), WITH(ferry_arg_i32(m), ferry_arg_i32(n), ferry_arg_ptr(x))));
    CHECK_REFUSED(LAUNCH(transpose, OVER(3), WITH(ferry_arg_i32(77), ferry_arg_i32(78), ferry_arg_ptr(x))),
                  FERRY_ERROR_LIMIT, "needs 48752 bytes of FERRY_SHARED memory, and the limit on every device is 48128");
    CHECK_REFUSED(LAUNCH(transpose, OVER(3), WITH(ferry_arg_i32(m), ferry_arg_i32(-2), ferry_arg_ptr(x))),
                  FERRY_ERROR_INVALID_ARGUMENT, "parameter tile has the dimension [n + 1], which is -1");
    download(got, x, (size_t)(3 * m * n) * sizeof *x), release(x);
    for (int w = 0; w < 3; w++)
      for (int i = 0; i < m * n; i++) CHECK(got[w * m * n + i % n * m + i / n] == w * m * n + i);
  }
}

/* On a GPU, more teams than a reducing launch has blocks make each block take several. */
static void a_members_variables_carry_across_iterations(void) {
  FEATURE_KERNEL("teams", carry);
  static const int cases[][2] = {{2, 1001}, {2100, 3}};
  for (int at = 0; at < (scaled_down() && !device_info().is_gpu ? 1 : 2); at++) {
    const double teams = cases[at][0], n = cases[at][1], all = n * (n - 1) / 2, odd = (n - 1) * (n - 1) / 4;
    double *x = counting((int)n), sums[8];
    int most = 0;
    CHECK_OK(LAUNCH(carry, OVER((int64_t)teams),
                    WITH(ferry_arg_i64((int64_t)n), ferry_arg_ptr(x), ferry_arg_ptr(sums), ferry_arg_ptr(&most))));
    release(x);
    const double each[8] = {all - odd, odd, 2 * all, 2 * all, all + n * (teams - 1) / 2, all, -all, n};
    for (int k = 0; k < 8; k++)
      if (sums[k] != teams * each[k]) FAIL("sum %d is %g, not %g", k, sums[k], teams * each[k]);
    CHECK(most == n + teams - 1);
  }
}

static void atomics_work_on_shared_memory(void) {
  enum { N = 150 };
  int bins[2 * N], expected[10] = {0}, got[10];
  uint64_t seed = 2;
  for (int i = 0; i < 2 * N; i++) expected[i / N * 5 + (bins[i] = random_below(&seed, 5))]++;
  FEATURE_KERNEL("teams", count_bins);
  void *bin = upload(bins, sizeof bins), *counts = device_filled(0, sizeof got), *found = device_filled(0, 8);
  CHECK_OK(LAUNCH(count_bins, OVER(2), WITH(ferry_arg_i32(N), ferry_arg_ptr(bin), ferry_arg_ptr(counts), ferry_arg_ptr(found))));
  download(got, counts, sizeof got), release(bin), release(counts), release(found);
  CHECK(!memcmp(got, expected, sizeof got));
}

static void minima_and_maxima_keep_infinities_and_ignore_nans(void) {
  double got[4], low;
  float high;
  FEATURE_KERNEL("teams", extremes);
  FEATURE_KERNEL("teams", no_candidate);
  double *x = counting(100), *y = device_filled(0, sizeof got);
  CHECK_OK(LAUNCH(extremes, OVER(1), WITH(ferry_arg_i32(100), ferry_arg_ptr(x), ferry_arg_ptr(y))));
  CHECK_OK(LAUNCH(no_candidate, OVER(100), WITH(ferry_arg_ptr(x), ferry_arg_ptr(&low), ferry_arg_ptr(&high))));
  download(got, y, sizeof got), release(x), release(y);
  CHECK(got[0] == INFINITY && got[1] == -INFINITY && got[2] == 3 && isnan(got[3]));
  CHECK(low == INFINITY && high == -INFINITY);
}

#define TEAM(body) "FERRY_TEAM_KERNEL void k(ferry_index w, int n, double *x) {\n" body "\n}"

static void mistakes_are_refused_with_their_line(void) {
  static const char *const cases[][2] = {
      {TEAM("FERRY_TEAM_FOR(j, n) ferry_team_barrier();"), ":2: ferry_team_barrier needs the whole team"},
      {TEAM("FERRY_TEAM_FOR(j, n) FERRY_TEAM_FOR(i, n) x[i] = j;"), ":2: FERRY_TEAM_FOR needs the whole team"},
      {"double all(double v);" TEAM("FERRY_TEAM_FOR(j, n) x[j] = all(j);") "double all(double v) { return ferry_team_sum(v); }",
       ":2: all needs the whole team"},
      {TEAM("FERRY_TEAM_FOR(j, n) if (x[j]) break;"), ":2: a break would leave"},
      {TEAM("FERRY_TEAM_FOR(j, n) if (x[j]) return;"), ":2: a return would leave"},
      {TEAM("FERRY_TEAM_FOR(j, n) if (x[j]) goto found; found:;"), ":2: this goto would leave"},
      {TEAM("FERRY_TEAM_FOR(j, 2.5) x[j] = 0;"), ":2: FERRY_TEAM_FOR(index, count) needs an integer"},
      {TEAM("FERRY_SHARED double a = 0;"), ":2: a is FERRY_SHARED, and can have no initial value"},
      {TEAM("FERRY_SHARED double a[n];"), ":2: a is FERRY_SHARED, and needs a constant length"},
      {TEAM("x[0] = ferry_team_sum(x);"), ":2: ferry_team_sum takes one number"},
      {TEAM("FERRY_TEAM_FOR(j, n) x[j] = 1 x[j] = 2;"), ":2: what stands at `x`"},
      {"FERRY_SHARED double a[3];" TEAM(""), ":1: FERRY_SHARED memory belongs to one team"},
      {"void wait(void) { ferry_team_barrier(); }\nFERRY_KERNEL void k(ferry_index i) { wait(); }", ":2: kernel k uses a team"},
      {"FERRY_KERNEL void k(ferry_index i, FERRY_SHARED int a[3]) {}", "only a FERRY_TEAM_KERNEL"},
      {"FERRY_TEAM_KERNEL void k(ferry_index i, FERRY_SHARED int *a) {}", "it needs a length"}};
  for (int at = 0; at < LENGTH(cases); at++) STEP(check_not_compiled(cases[at][0], FERRY_ERROR_COMPILE, cases[at][1]));
  STEP(check_not_compiled("void f(void) { FERRY_SHARED double b[3017]; }\n" TEAM("FERRY_SHARED double a[3000]; f(); f();"),
                            FERRY_ERROR_LIMIT, ":2: kernel k needs 48136 bytes of FERRY_SHARED memory, and the limit"));
}

static void a_source_may_have_these_names_itself(void) {
  static const char source[] = SOURCE(
      enum { FERRY_SHARED = 1, FERRY_TEAM_KERNEL = 2 };
      static int ferry_team_sum(int a, int b) { return a + b; }
      static void FERRY_TEAM_FOR(int *a, int b) { *a += b; }
      static int ferry_atomic_min(int a) { return a; }
      typedef struct { int re; } complex;
      static int conj(complex z) { return z.re; }
      FERRY_KERNEL void own(ferry_index i, FERRY_SUM int *sum) {
        const int I = 16, ferry_team_leader = 32;
        const complex z = {64};
        FERRY_TEAM_FOR(sum, ferry_team_sum(FERRY_SHARED, FERRY_TEAM_KERNEL) + ferry_atomic_min(4) + I + ferry_team_leader + conj(z));
      });
  int sum = 0;
  KERNEL(source, own);
  CHECK_OK(LAUNCH(own, OVER(1), WITH(ferry_arg_ptr(&sum))));
  CHECK(sum == 119);
}

int main(void) {
  start_kernels();
  RUN(rows_are_reversed_and_summed);
  RUN(every_member_gets_each_collective_result);
  RUN(shared_memory_is_sized_at_the_launch);
  RUN(a_members_variables_carry_across_iterations);
  RUN(atomics_work_on_shared_memory);
  RUN(minima_and_maxima_keep_infinities_and_ignore_nans);
  RUN(mistakes_are_refused_with_their_line);
  RUN(a_source_may_have_these_names_itself);
  return finish_kernels();
}
