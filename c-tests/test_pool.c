/* The pool, and what happens when memory runs out. */
#include "subprocess.h"
#include "vendor.h"

static void memory_info_follows_allocations(void) {
  NEED_DEVICE();
  static char table[64 * KIB];
  void *block = ferry_target_alloc(MIB, device);
  CHECK_OK(ferry_map_enter(table, sizeof table, FERRY_MAP_ALLOC, device));
  const ferry_memory_info busy = memory_of(device);
  CHECK(busy.allocation_num == 2 && busy.map_num == 1 && busy.free <= busy.total && busy.total > MIB);
  CHECK_EQUAL(busy.in_use, MIB + sizeof table);
  CHECK_OK(ferry_target_free(block, device) || ferry_map_exit(table, sizeof table, FERRY_MAP_RELEASE, device));
  const ferry_memory_info idle = memory_of(device);
  CHECK(!idle.allocation_num && !idle.map_num && !idle.in_use && idle.peak == busy.in_use &&
        idle.pooled >= busy.in_use);
  CHECK_OK(ferry_pool_trim(device));
  CHECK_EQUAL(memory_of(device).pooled, 0);
}

static void freed_memory_is_used_again(void) {
  NEED_DEVICE();
  for (int i = 0; i < 100; ++i) {
    void *block = ferry_target_alloc(MIB, device);
    CHECK(block && !ferry_target_free(block, device));
  }
  CHECK(memory_of(device).pooled > 0 && memory_of(device).pooled <= 10 * MIB);
}

static void reuse_asks_the_driver_for_nothing(void) {
  NEED_STANDIN();
  CHECK_OK(ferry_pool_trim(device));
  const long long live = standin.live(STANDIN_BYTES);
  CHECK_OK(ferry_target_free(ferry_target_alloc(MIB, device), device));
  const long long calls = standin.calls(NULL);
  for (int i = 0; i < 100; ++i) CHECK_OK(ferry_target_free(ferry_target_alloc(MIB, device), device));
  CHECK_EQUAL(standin.calls(NULL), calls);
  CHECK(standin.live(STANDIN_BYTES) >= live + (long long)MIB);
  CHECK_OK(ferry_pool_trim(device));
  CHECK_EQUAL(standin.live(STANDIN_BYTES), live);
}

static void trimming_spares_live_memory(void) {
  const double value = 2.5;
  void *freed = ferry_target_alloc(8, device), *live = ferry_target_alloc(8, device);
  CHECK_OK(upload(live, &value, 8, device) || ferry_target_free(freed, device) || ferry_pool_trim(device));
  CHECK(peek(live, device) == value);
  CHECK_OK(ferry_target_free(live, device));
}

static void an_impossible_size_is_out_of_memory(void) {
  CHECK_GIVES_NOTHING(ferry_target_alloc((size_t)1 << 60, device), FERRY_ERROR_OUT_OF_MEMORY, "free");
  void *block = ferry_target_alloc(8, device);
  CHECK(block && !ferry_target_free(block, device));
}

/* The device has 64 MiB. */
static void fill_a_small_device(void) {
  static char table[40 * MIB];
  void *blocks[6];
  use_default_device();
  for (int i = 0; i < 6; ++i) CHECK(blocks[i] = ferry_target_alloc(8 * MIB, device));
  for (int i = 0; i < 6; ++i) CHECK_OK(ferry_target_free(blocks[i], device));
  CHECK(blocks[0] = ferry_target_alloc(48 * MIB, device));
  CHECK_GIVES_NOTHING(ferry_target_alloc(32 * MIB, device), FERRY_ERROR_OUT_OF_MEMORY, "33.6 MB");
  CHECK_CONTAINS(ferry_last_error(), "16.8 MB");
  CHECK_CONTAINS(ferry_last_error(), "50.3 MB");
  CHECK_REFUSED(ferry_map_enter(table, sizeof table, FERRY_MAP_TO, device), FERRY_ERROR_OUT_OF_MEMORY, "");
  CHECK(!ferry_target_is_present(table, device));
  CHECK_OK(ferry_target_free(blocks[0], device));
  CHECK_OK(ferry_map_enter(table, sizeof table, FERRY_MAP_ALLOC, device));
  CHECK_OK(ferry_map_exit(table, sizeof table, FERRY_MAP_RELEASE, device));
  /* Rounding a size up must not lose an allocation that fits. */
  CHECK(ferry_target_alloc(3 * MIB, device) && ferry_target_alloc(61 * MIB - 4 * KIB, device));
}

static void the_pool_gives_way_before_memory_runs_out(void) {
  NEED_STANDIN();
  CHECK_CHILD(fill_a_small_device, "STANDIN_MEMORY=%zu", 64 * MIB);
}

/* The device has 64 MiB. A reduction needs scratch memory, which a new stream does not have yet. */
static void reduce_on_a_full_device(void) {
  enum { N = 1000 };
  ferry_kernel add;
  ferry_stream stream;
  double *arrays[64], total = -1;
  use_default_device();
  NEED_STANDIN();
  NEED_KERNEL(add, "add");
  CHECK_OK(ferry_stream_create(device, &stream));
  for (int i = 0; i < 64; ++i) CHECK(arrays[i] = ferry_target_alloc(MIB, device));
  CHECK(ferry_target_memset(arrays[0], 0, MIB, device));
  CHECK_REFUSED(launch_add(add, arrays[0], N, 2, &total, device, stream), FERRY_ERROR_OUT_OF_MEMORY, "free");
  CHECK(total == -1 && peek(arrays[0], device) == 0);

  /* The freed arrays stay in the pool, so the driver has no more room than before. */
  CHECK(ferry_target_memset_async(arrays[1], 0, MIB, device, stream));
  for (int i = 1; i < 4; ++i) CHECK_OK(ferry_target_free(arrays[i], device));
  CHECK_EQUAL(memory_of(device).pooled, 3 * MIB);
  CHECK(standin.live(STANDIN_BYTES) >= (long long)(64 * MIB));
  CHECK_OK(launch_add(add, arrays[0], N, 2, &total, device, stream) || ferry_stream_wait(stream));
  CHECK(total == 2 * N);
  CHECK_EQUAL(memory_of(device).pooled, 0);
}

static void the_pool_gives_way_to_scratch_memory(void) {
  NEED_STANDIN();
  CHECK_CHILD(reduce_on_a_full_device, "STANDIN_MEMORY=%zu", 64 * MIB);
}

int main(int argc, char **argv) {
  CHILD_CASE(fill_a_small_device);
  CHILD_CASE(reduce_on_a_full_device);
  use_default_device();
  RUN(memory_info_follows_allocations);
  RUN(freed_memory_is_used_again);
  RUN(reuse_asks_the_driver_for_nothing);
  RUN(trimming_spares_live_memory);
  RUN(an_impossible_size_is_out_of_memory);
  RUN(the_pool_gives_way_before_memory_runs_out);
  RUN(the_pool_gives_way_to_scratch_memory);
  return finish();
}
