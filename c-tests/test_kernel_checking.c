/* What FERRY_CHECK finds in teams and in shaped arrays. It checks on the CPU, so this runs on the host. */
#include "kernels.h"

static const char source[] =
    "#define TEAM(name) FERRY_TEAM_KERNEL void name(ferry_index w, int n, double *x)\n"
    "TEAM(no_barrier) { FERRY_SHARED double row[20]; FERRY_TEAM_FOR(j, n) row[j] = j;\n"
    "  FERRY_TEAM_FOR(j, n) x[j] = row[n - 1 - j]; }\n"
    "TEAM(unguarded) { x[w] += 1; }\n"
    "TEAM(partial) { double own = 0; FERRY_TEAM_FOR(j, n) own += j; x[w] = own; }\n"
    "TEAM(leader_waits) { if (ferry_team_leader()) ferry_team_barrier(); }\n"
    "TEAM(two_barriers) { if (ferry_team_leader()) x[0] = ferry_team_sum(1);\n"
    "  else ferry_team_barrier(); }\n"
    "TEAM(late_zero) { FERRY_SHARED int count; if (ferry_team_leader()) count = 0;\n"
    "  ferry_atomic_add(&count, 1); }\n"
    "TEAM(past_shared) { FERRY_SHARED double row[19]; FERRY_TEAM_FOR(j, n) row[j] = j; ferry_team_barrier(); }\n"
    "TEAM(unwritten) { FERRY_SHARED double row[2]; if (ferry_team_leader()) x[w] = row[1], row[1] = 1; }\n"
    "FERRY_KERNEL void element(ferry_index unused, int m, int n, const double x[m][n][2], int i, int j, int k,\n"
    "  FERRY_SUM double y[3]) { y[k] += x[i][j][k]; }\n"
    "FERRY_KERNEL void bin(ferry_index i, FERRY_SUM int counts[20]) { counts[i]++; }\n"
    "TEAM(all_count) { x[w] = 0; x[w] += 1; }\n"
    "TEAM(early_read) { FERRY_SHARED int count; count = 0; ferry_team_barrier();\n"
    "  ferry_atomic_add(&count, 1); if (ferry_team_leader()) x[w] = count; }\n"
    "TEAM(member_of_copy) { FERRY_SHARED struct pair { int a, b; } pairs[20];\n"
    "  FERRY_TEAM_FOR(j, n) pairs[j] = (struct pair){1, 2}; FERRY_TEAM_FOR(j, n) x[j] = pairs[n - 1 - j].b; }\n"
    "double total(int n, const double *x) { double own = 0; FERRY_TEAM_FOR(j, n) own += x[j]; return ferry_team_sum(own); }\n"
    "TEAM(write_after_helper) { x[w * n] = total(n, x + w * n); }\n"
    "TEAM(swap_loop) { FERRY_SHARED int count; FERRY_SHARED char marks[20]; count = 0; ferry_team_barrier();\n"
    "  FERRY_TEAM_FOR(j, n) { int seen = count; while (ferry_atomic_compare_exchange(&count, seen, seen + 2) != seen) seen = count;\n"
    "  marks[j] = j; } ferry_team_barrier(); x[w] = count + marks[5]; }\n"
    "FERRY_TEAM_KERNEL void left_over(ferry_index w, int n, double *x, FERRY_SHARED double row[n]) {\n"
    "  if (ferry_team_leader()) x[w] = row[1], row[1] = 1; }\n";

static double x[60];

static int run(ferry_kernel kernel) {
  return ferry_parallel_for(kernel, OVER(3), WITH(ferry_arg_i32(20), ferry_arg_ptr(x)), FERRY_HOST, FERRY_SYNC);
}

static void races_are_reported(void) {
  KERNEL(source, no_barrier);
  KERNEL(source, unguarded);
  KERNEL(source, partial);
  KERNEL(source, late_zero);
  CHECK_REFUSED(run(no_barrier), FERRY_ERROR_CORRUPTION,
                ":2: kernel no_barrier: one member of a team writes here what another uses at <source>:3");
  CHECK_REFUSED(run(unguarded), FERRY_ERROR_CORRUPTION, ":4: kernel unguarded: several members of a team write different values");
  CHECK_REFUSED(run(partial), FERRY_ERROR_CORRUPTION, ":5: kernel partial: several members");
  CHECK_REFUSED(run(late_zero), FERRY_ERROR_CORRUPTION, ":9: kernel late_zero: one member of a team writes here");
}

static void less_plain_races_are_reported(void) {
  KERNEL(source, all_count);
  KERNEL(source, early_read);
  KERNEL(source, member_of_copy);
  CHECK_REFUSED(run(all_count), FERRY_ERROR_CORRUPTION, ":16: kernel all_count: several members");
  CHECK_REFUSED(run(early_read), FERRY_ERROR_CORRUPTION, ":18: kernel early_read: one member of a team writes here");
  CHECK_REFUSED(run(member_of_copy), FERRY_ERROR_CORRUPTION, ":20: kernel member_of_copy: one member of a team writes here");
}

static void what_only_looks_like_a_race_passes(void) {
  KERNEL(source, write_after_helper);
  KERNEL(source, swap_loop);
  for (int i = 0; i < 60; i++) x[i] = i;
  CHECK_OK(run(write_after_helper));
  CHECK(x[0] == 190 && x[20] == 590);
  CHECK_OK(run(swap_loop));
  CHECK(x[0] == 45 && x[2] == 45);
}

static void a_barrier_that_only_some_reach_is_reported(void) {
  KERNEL(source, leader_waits);
  KERNEL(source, two_barriers);
  CHECK_REFUSED(run(leader_waits), FERRY_ERROR_CORRUPTION, ":6: kernel leader_waits: only some members of a team reach this barrier");
  CHECK_REFUSED(run(two_barriers), FERRY_ERROR_CORRUPTION, "the others wait at <source>:7");
}

static void shared_memory_has_bounds_and_starts_as_nan(void) {
  KERNEL(source, past_shared);
  KERNEL(source, unwritten);
  CHECK_REFUSED(run(past_shared), FERRY_ERROR_CORRUPTION, ":11: kernel past_shared writes element 19 of an array of 19");
  CHECK_OK(run(unwritten));
  CHECK(isnan(x[0]) && isnan(x[1]) && isnan(x[2]));
  KERNEL(source, left_over);
  CHECK_OK(run(left_over));
  CHECK(isnan(x[0]) && isnan(x[1]) && isnan(x[2]));
}

static int element_at(ferry_kernel element, int i, int j, int k, double *y) {
  return ferry_parallel_for(element, OVER(1), WITH(ferry_arg_i32(5), ferry_arg_i32(4), ferry_arg_ptr(x), ferry_arg_i32(i),
                            ferry_arg_i32(j), ferry_arg_i32(k), ferry_arg_ptr(y)), FERRY_HOST, FERRY_SYNC);
}

static void each_index_is_checked(void) {
  double y[3];
  int counts[20];
  KERNEL(source, element);
  KERNEL(source, bin);
  x[39] = 7;
  CHECK_OK(element_at(element, 4, 3, 1, y));
  CHECK(y[1] == 7);
  CHECK_REFUSED(element_at(element, 5, 0, 0, y), FERRY_ERROR_OUT_OF_RANGE, ":14: kernel element reads element 5 of an array of 5");
  CHECK_REFUSED(element_at(element, 1, 4, 0, y), FERRY_ERROR_OUT_OF_RANGE, "reads element 4 of an array of 4");
  CHECK_REFUSED(element_at(element, 1, -1, 0, y), FERRY_ERROR_OUT_OF_RANGE, "reads element -1 of an array of 4");
  CHECK_REFUSED(element_at(element, 1, 1, 2, y), FERRY_ERROR_OUT_OF_RANGE, "reads element 2 of an array of 2");
  CHECK_REFUSED(ferry_parallel_for(bin, OVER(21), WITH(ferry_arg_ptr(counts)), FERRY_HOST, FERRY_SYNC),
                FERRY_ERROR_CORRUPTION, "writes element 20 of an array of 20");
}

int main(void) {
  setenv("FERRY_CHECK", "1", 1);
  start_kernels();
  require(ferry_set_default_device(FERRY_HOST) == FERRY_SUCCESS, "ferry_set_default_device");
  RUN(races_are_reported);
  RUN(less_plain_races_are_reported);
  RUN(what_only_looks_like_a_race_passes);
  RUN(a_barrier_that_only_some_reach_is_reported);
  RUN(shared_memory_has_bounds_and_starts_as_nan);
  RUN(each_index_is_checked);
  return finish_kernels();
}
