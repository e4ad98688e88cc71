/* Several host threads on one runtime. */
#include "runtime.h"

enum { THREADS = 8 };
static ferry_kernel bump;
static int rounds;
static double counter, *travelling;

static void *map_bump_unmap(void *unused) {
  (void)unused;
  for (int i = 0; i < rounds; ++i) {
    THREAD_CHECK(!ferry_map_enter(&counter, sizeof counter, FERRY_MAP_TOFROM, device));
    THREAD_CHECK(!launch_once(bump, &counter, 0, device, FERRY_SYNC));
    THREAD_CHECK(!ferry_map_exit(&counter, sizeof counter, FERRY_MAP_TOFROM, device));
  }
  return NULL;
}

static void racing_maps_lose_no_update(void) {
  NEED_KERNEL(bump, "bump");
  CHECK_EQUAL(run_threads(THREADS, map_bump_unmap), 0);
  CHECK_EQUAL(counter, THREADS * rounds);
  CHECK_EQUAL(memory_of(device).map_num, 0);
  CHECK_OK(ferry_kernel_destroy(bump));
}

/* Each thread has a row of its own, next to the others', and all share one table that they only read. */
static void *churn(void *number) {
  static double rows[THREADS][16], table[4] = {1, 2, 3, 4};
  double *row = rows[*(int *)number];
  for (int i = 0; i < rounds / 4; ++i) {
    const double mine = *(int *)number * 10000 + i;
    double *block = ferry_target_alloc(8, device);
    ferry_stream stream;
    row[15] = mine;
    THREAD_CHECK(block && !ferry_stream_create(device, &stream));
    THREAD_CHECK(!ferry_map_enter(table, sizeof table, FERRY_MAP_TO, device));
    THREAD_CHECK(!ferry_map_enter(row, sizeof *rows, FERRY_MAP_TO, device));
    void *there = ferry_get_mapped_ptr(row, device);
    THREAD_CHECK(!ferry_target_memcpy_async(block, there, 8, 0, 15 * 8, device, device, stream));
    THREAD_CHECK(!ferry_target_memcpy_async(there, block, 8, 0, 0, device, device, stream));
    THREAD_CHECK(peek(ferry_get_mapped_ptr(table + 3, device), device) == 4);
    THREAD_CHECK(!ferry_target_free(block, device));
    THREAD_CHECK(!ferry_map_exit(row, sizeof *rows, FERRY_MAP_FROM, device));
    THREAD_CHECK(row[0] == mine);
    THREAD_CHECK(!ferry_map_exit(table, sizeof table, FERRY_MAP_RELEASE, device) && !ferry_stream_destroy(stream));
  }
  return NULL;
}

static void threads_share_the_table_and_the_pool(void) {
  CHECK_EQUAL(run_threads(THREADS, churn), 0);
  CHECK_EQUAL(memory_of(device).map_num, 0);
  CHECK_EQUAL(memory_of(device).in_use, 0);
}

static void *free_it(void *unused) {
  (void)unused;
  return ferry_target_free(travelling, device) ? &tally : NULL;
}

static void one_of_several_racing_frees_wins(void) {
  for (int i = 0; i < rounds / 20; ++i) {
    CHECK(travelling = ferry_target_alloc(8, device));
    CHECK_EQUAL(run_threads(4, free_it), 3);
  }
}

static void *allocate_it(void *unused) {
  (void)unused;
  THREAD_CHECK(travelling = ferry_target_alloc(8, device));
  THREAD_CHECK(ferry_target_memset(travelling, 0, 8, device));
  return NULL;
}

static void *bump_it(void *unused) {
  (void)unused;
  THREAD_CHECK(!launch_once(bump, travelling, 0, device, FERRY_SYNC) && peek(travelling, device) == 1);
  return NULL;
}

static void a_new_thread_needs_no_binding(void) {
  NEED_KERNEL(bump, "bump");
  CHECK(!run_threads(1, allocate_it) && !run_threads(1, bump_it) && !run_threads(1, free_it));
  CHECK_OK(ferry_kernel_destroy(bump));
}

static void one_thread_alternates_two_devices(void) {
  if (ferry_get_num_devices() < 2) SKIP("it needs two devices");
  NEED_KERNEL(bump, "bump");
  double x = 0;
  for (int i = 0; i < 2; ++i) CHECK_OK(ferry_map_enter(&x, 8, FERRY_MAP_TO, i));
  for (int i = 0; i < 7; ++i) CHECK_OK(launch_once(bump, &x, 0, i % 2, FERRY_SYNC));
  for (int i = 0; i < 2; ++i) {
    CHECK_OK(ferry_map_exit(&x, 8, FERRY_MAP_FROM, i));
    CHECK_EQUAL(x, 4 - i);
  }
  CHECK_OK(ferry_kernel_destroy(bump));
}

static void *make_first_call(void *unused) {
  (void)unused;
  const int mine = ferry_get_default_device();
  void *block = ferry_target_alloc(8, mine);
  THREAD_CHECK(block && !ferry_target_free(block, mine));
  return NULL;
}

static void threads_race_to_the_first_call(void) { CHECK_EQUAL(run_threads(THREADS, make_first_call), 0); }

int main(void) {
  rounds = scaled_down() ? 100 : 1000;
  RUN(threads_race_to_the_first_call);
  use_default_device();
  RUN(racing_maps_lose_no_update);
  RUN(threads_share_the_table_and_the_pool);
  RUN(one_of_several_racing_frees_wins);
  RUN(a_new_thread_needs_no_binding);
  RUN(one_thread_alternates_two_devices);
  return finish();
}
