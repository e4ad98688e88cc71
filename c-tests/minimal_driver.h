/* The cases for a machine with two cards, whose driver lacks every optional symbol. */
#ifndef FERRY_TESTS_MINIMAL_DRIVER_H
#define FERRY_TESTS_MINIMAL_DRIVER_H

#include "typical.h"
#include "vendor.h"

static const char *library_name;
/* The optional symbols, and then NULL. */
static const char *const *optional_symbols;

static void both_cards_serve_without_the_symbols(void) {
  CHECK_EQUAL(ferry_get_num_devices(), 2);
  CHECK(describe(0).is_gpu && describe(1).is_gpu);
  void *library = dlopen(library_name, RTLD_NOW | RTLD_NOLOAD);
  CHECK(library);
  for (const char *const *symbol = optional_symbols; *symbol; ++symbol)
    if (dlsym(library, *symbol)) FAIL("the stand-in has %s", *symbol);
  typical_program_works();
}

static void managed_memory_is_refused(void) {
  CHECK(!describe(device).managed_memory);
  CHECK_GIVES_NOTHING(ferry_target_alloc_managed(8, device), FERRY_ERROR_UNSUPPORTED, "ferry_target_alloc_pinned");
}

/* The block goes from the host to one card, within that card, to the other card, and back. */
static void a_strided_block_passes_through_both_cards(void) {
  double from[4][5][6], to[4][5][6] = {{{0}}};
  const size_t shape[] = {4, 5, 6}, volume[] = {2, 3, 4}, at[] = {1, 2, 1};
  for (int i = 0; i < 120; ++i) from[i / 30][i / 6 % 5][i % 6] = i + 1;
  const int devices[] = {FERRY_HOST, 0, 0, 1, FERRY_HOST};
  void *arrays[] = {from, NULL, NULL, NULL, to};
  for (int i = 1; i < 4; ++i) CHECK(arrays[i] = ferry_target_alloc(sizeof from, devices[i]));
  for (int i = 1; i < 5; ++i)
    CHECK_OK(ferry_target_memcpy_rect(arrays[i], arrays[i - 1], 8, 3, volume, at, at, shape, shape, devices[i],
                                      devices[i - 1]));
  for (int i = 0; i < 120; ++i) {
    const int x = i / 30, y = i / 6 % 5, z = i % 6, is_inside = x >= 1 && x < 3 && y >= 2 && z >= 1 && z < 5;
    CHECK_EQUAL(to[x][y][z], is_inside ? i + 1 : 0);
  }
  for (int i = 1; i < 4; ++i) CHECK_OK(ferry_target_free(arrays[i], devices[i]));
}

static void a_queued_copy_between_the_cards_keeps_its_order(void) {
  ferry_stream stream;
  char seen[64] = {0}, *a = ferry_target_alloc(64, 0), *b = ferry_target_alloc(64, 1);
  CHECK_OK(ferry_stream_create(0, &stream));
  CHECK(ferry_target_memset_async(a, 7, 64, 0, stream));
  CHECK_OK(ferry_target_memcpy_async(b, a, 64, 0, 0, 1, 0, stream) || ferry_stream_destroy(stream));
  CHECK_OK(download(seen, b, 64, 1));
  CHECK(all_bytes_are(seen, 64, 7));
  CHECK_OK(ferry_target_free(a, 0) || ferry_target_free(b, 1));
}

static void queued_reductions_reach_their_variables(void) {
  static const char source[] =
      "FERRY_KERNEL void count(ferry_index i, FERRY_SUM double *sum, FERRY_MAX int *last) { *sum += i; *last = i; }";
  ferry_kernel count;
  ferry_stream stream;
  double sums[3] = {0};
  int lasts[3] = {0};
  CHECK_OK(ferry_kernel_create(source, "count", &count) || ferry_stream_create(device, &stream));
  for (int i = 0; i < 3; ++i) {
    const int64_t n = 10 + i;
    const ferry_arg args[] = {ferry_arg_ptr(sums + i), ferry_arg_ptr(lasts + i)};
    CHECK_OK(ferry_parallel_for(count, 1, &n, 2, args, device, stream));
  }
  CHECK_OK(ferry_stream_destroy(stream) || ferry_kernel_destroy(count));
  CHECK(sums[0] == 45 && sums[1] == 55 && sums[2] == 66 && lasts[0] == 9 && lasts[1] == 10 && lasts[2] == 11);
}

static int test_minimal_driver(const char *library, const char *const *symbols) {
  library_name = library, optional_symbols = symbols;
  use_default_device();
  RUN(both_cards_serve_without_the_symbols);
  RUN(managed_memory_is_refused);
  RUN(a_strided_block_passes_through_both_cards);
  RUN(a_queued_copy_between_the_cards_keeps_its_order);
  RUN(queued_reductions_reach_their_variables);
  return finish();
}

#endif
