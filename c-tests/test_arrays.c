/* The built-in fill, prefix sum and sort. Expected values come from plain loops and from qsort. */
#include "workbench.h"

static const int types[] = {FERRY_TYPE_I32, FERRY_TYPE_U32, FERRY_TYPE_I64, FERRY_TYPE_U64, FERRY_TYPE_F32, FERRY_TYPE_F64};

static size_t size_of(int type) { return type == FERRY_TYPE_I32 || type == FERRY_TYPE_U32 || type == FERRY_TYPE_F32 ? 4 : 8; }

static int is_float(int type) { return type == FERRY_TYPE_F32 || type == FERRY_TYPE_F64; }

static uint64_t bits_at(const void *array, size_t size, int64_t i) {
  return size == 4 ? ((const uint32_t *)array)[i] : ((const uint64_t *)array)[i];
}

static void set_bits(void *array, size_t size, int64_t i, uint64_t bits) {
  if (size == 4) ((uint32_t *)array)[i] = (uint32_t)bits;
  if (size == 8) ((uint64_t *)array)[i] = bits;
}

static double real_at(const void *array, size_t size, int64_t i) {
  return size == 4 ? ((const float *)array)[i] : ((const double *)array)[i];
}

static void set_real(void *array, size_t size, int64_t i, double real) {
  if (size == 4) ((float *)array)[i] = (float)real;
  if (size == 8) ((double *)array)[i] = real;
}

/* A stand-in driver normally runs the last block first. These orders let blocks see their predecessors' results. */
static void choose_block_order(int number) {
  static const char *const orders[] = {"rising", "scrambled", "falling"};
  setenv("STANDIN_BLOCK_ORDER", orders[number % 3], 1);
}

static void fills_any_element_at_any_alignment(void) {
  const size_t sizes[] = {1, 2, 3, 4, 8, 16, 24, 255, 256};
  uint64_t seed = 1;
  for (int round = 0; round < 4 * LENGTH(sizes); round++) {
    const size_t size = sizes[round / 4], before = (size_t)random_below(&seed, 33);
    const size_t most[] = {1, 40, 20000, round / 4 != 6 ? 5000 : scaled_down() ? 600000 : 17000000};
    const size_t count = most[round % 4] / size + 1, bytes = before + count * size + 32;
    unsigned char element[256], *host = zeroed(bytes, 1), *array = device_filled(0xee, bytes);
    for (size_t at = 0; at < size; at++) element[at] = (unsigned char)random_below(&seed, 200);
    CHECK_OK(ferry_fill(array + before, (int64_t)count, element, size, device(), FERRY_SYNC));
    download(host, array, bytes), release(array);
    CHECK(all_bytes_are(0xee, host, before) && all_bytes_are(0xee, host + bytes - 32, 32));
    for (size_t i = 0; i < count; i++)
      if (memcmp(host + before + i * size, element, size)) FAIL("element %zu of %zu, of %zu bytes", i, count, size);
    free(host);
  }
}

/* Sums on the device, `shift` elements into an allocation, and checks that the neighbours stay as they were. */
static void sum_on_device(void *sums, const void *terms, int64_t count, int type, int mode, int in_place, size_t shift) {
  const size_t size = size_of(type), bytes = (size_t)count * size, before = shift * size;
  char *out = device_filled(0xee, before + bytes + 64), *in = in_place ? NULL : upload(terms, bytes);
  if (in_place) CHECK_OK(ferry_target_memcpy(out, terms, bytes, before, 0, device(), FERRY_HOST));
  CHECK_OK(ferry_prefix_sum(out + before, in_place ? out + before : in, count, type, mode, device(), FERRY_SYNC));
  download(sums, out + before, bytes);
  CHECK(device_bytes_are(0xee, out, before) && device_bytes_are(0xee, out + before + bytes, 64));
  release(out), release(in);
}

/* Integers have any bits, and wrap around. Reals are small whole numbers, whose sums are exact in any order. */
static void check_exact_sums(int64_t count, int type, int mode, int in_place, uint64_t *seed) {
  const size_t size = size_of(type);
  void *terms = zeroed((size_t)count, size), *sums = zeroed((size_t)count, size);
  for (int64_t i = 0; i < count; i++)
    if (is_float(type))
      set_real(terms, size, i, random_below(seed, 19) - 9);
    else
      set_bits(terms, size, i, random_bits(seed));
  STEP(sum_on_device(sums, terms, count, type, mode, in_place, (size_t)random_below(seed, 17)));
  uint64_t whole = 0;
  double real = 0;
  for (int64_t i = 0; i < count; i++) {
    const int64_t last = mode == FERRY_EXCLUSIVE ? i - 1 : i;
    if (last >= 0 && is_float(type)) real += real_at(terms, size, last);
    if (last >= 0) whole += bits_at(terms, size, last);
    if (is_float(type) ? real_at(sums, size, i) != real : bits_at(sums, size, i) != (size == 4 ? (uint32_t)whole : whole))
      FAIL("sum %ld of %ld is wrong, with type %d, mode %d, in place %d", (long)i, (long)count, type, mode, in_place);
  }
  free(terms), free(sums);
}

static void prefix_sums_equal_a_plain_loop(void) {
  /* A GPU's tiles have 3,840 or 7,936 terms, and the CPU's chunks 4,096 or 8,192. */
  const int64_t counts[] = {1, 7, 131, 3840, 3841, 7936, 7937, 8192, 8193, 40001};
  uint64_t seed = 2;
  for (int round = 0; round < LENGTH(counts) * LENGTH(types); round++) {
    choose_block_order(random_below(&seed, 3));
    const int choice = random_below(&seed, 4), mode = choice / 2 ? FERRY_EXCLUSIVE : FERRY_INCLUSIVE;
    STEP(check_exact_sums(counts[round / LENGTH(types)], types[round % LENGTH(types)], mode, choice % 2, &seed));
  }
}

/* On a GPU, this has more tiles than a block looks back over at once. On the CPU, it is larger than the cache. */
static void long_prefix_sums(void) {
  uint64_t seed = 3;
  choose_block_order(1);
  if (scaled_down()) {
    STEP(check_exact_sums(135 * 3840 + 5, FERRY_TYPE_I64, FERRY_EXCLUSIVE, 1, &seed));
    return;
  }
  STEP(check_exact_sums((1 << 21) + 4099, FERRY_TYPE_F64, FERRY_EXCLUSIVE, 0, &seed));
  STEP(check_exact_sums((1 << 22) + 4099, FERRY_TYPE_U32, FERRY_INCLUSIVE, 0, &seed));
}

/* Branching searches the sums of weights, so it needs all of this. */
static void rounded_sums_repeat_and_never_fall(void) {
  const int64_t count = scaled_down() ? 30011 : 500009;
  for (int type = FERRY_TYPE_F32; type <= FERRY_TYPE_F64; type++) {
    const size_t size = size_of(type), bytes = (size_t)count * size;
    char *weights = zeroed(bytes, 1), *first = zeroed(bytes, 1), *again = zeroed(bytes, 1);
    uint64_t seed = 4;
    for (int64_t i = 0; i < count; i++)
      set_real(weights, size, i, random_below(&seed, 3) ? exp(random_between(&seed, -40, 1)) : 0);
    for (int run = 0; run < 4; run++) {
      choose_block_order(run);
      CHECK_OK(ferry_set_num_threads(run * 2 + 1));
      STEP(sum_on_device(run ? again : first, weights, count, type, FERRY_INCLUSIVE, run % 2, (size_t)run));
      CHECK(!run || !memcmp(first, again, bytes));
    }
    CHECK_OK(ferry_set_num_threads(0));
    STEP(sum_on_device(again, weights, count, type, FERRY_EXCLUSIVE, 0, 0));
    CHECK(real_at(again, size, 0) == 0 && !memcmp(again + size, first, bytes - size));

    /* This is Kahan's compensated sum. */
    double exact = 0, lost = 0;
    for (int64_t i = 0; i < count; i++) {
      const double weight = real_at(weights, size, i), before = real_at(again, size, i), sum = real_at(first, size, i);
      const double corrected = weight - lost, next = exact + corrected;
      lost = (next - exact) - corrected, exact = next;
      CHECK(weight ? sum >= before : sum == before);
      CHECK(fabs(sum - exact) <= 200 * (size == 4 ? FLT_EPSILON : DBL_EPSILON) * exact);
    }
    free(weights), free(first), free(again);
  }
}

static void a_nan_spoils_only_later_sums(void) {
  enum { COUNT = 9000, AT = 4001 };
  static double terms[COUNT], sums[COUNT];
  for (int i = 0; i < COUNT; i++) terms[i] = i == AT ? NAN : i == AT - 2 ? INFINITY : 1;
  STEP(sum_on_device(sums, terms, COUNT, FERRY_TYPE_F64, FERRY_EXCLUSIVE, 0, 0));
  for (int i = 0; i < COUNT; i++) CHECK(i > AT ? isnan(sums[i]) : sums[i] == (i > AT - 2 ? INFINITY : i));
}

static struct {
  const void *keys;
  int type, key_bits;
} sorting;

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Compares two indices by their keys, and then by themselves. */
static int by_key(const void *left, const void *right) {
  const int i = *(const int *)left, j = *(const int *)right;
  const size_t size = size_of(sorting.type);
  const uint64_t a = bits_at(sorting.keys, size, i), b = bits_at(sorting.keys, size, j);
  int order = COMPARE(a, b);
  if (sorting.key_bits && sorting.key_bits < 8 * (int)size) {
    order = COMPARE(a << (64 - sorting.key_bits), b << (64 - sorting.key_bits));
  } else if (is_float(sorting.type)) {
    const double x = real_at(sorting.keys, size, i), y = real_at(sorting.keys, size, j);
    order = isnan(x) || isnan(y) ? !isnan(y) - !isnan(x) : COMPARE(x, y);
  } else if (sorting.type == FERRY_TYPE_I32) {
    order = COMPARE((int32_t)a, (int32_t)b);
  } else if (sorting.type == FERRY_TYPE_I64) {
    order = COMPARE((int64_t)a, (int64_t)b);
  }
  return order ? order : i - j;
}

/* The keys have random bits within `mask`. Many repeat, and some are the extremes of their type. */
static void check_sort(int count, int type, size_t value_size, int key_bits, uint64_t mask, uint64_t *seed) {
  const size_t size = size_of(type), n = (size_t)count;
  const double reals[] = {0.0, -0.0, NAN, -NAN, INFINITY, -INFINITY, 1e-45, -5e-324};
  const uint64_t sign = UINT64_C(1) << (8 * size - 1), integers[] = {0, -1, sign, sign - 1};
  void *keys = zeroed(n, size), *values = zeroed(n, 8), *sorted = zeroed(n, 8);
  int *order = zeroed(n, sizeof *order);
  for (int i = 0; i < count; i++) {
    const int kind = random_below(seed, 8);
    set_bits(keys, size, i, mask & (kind == 0 ? integers[random_below(seed, 4)] : random_bits(seed)));
    if (kind == 1 && is_float(type)) set_real(keys, size, i, reals[random_below(seed, LENGTH(reals))]);
    if (kind > 5 && i) set_bits(keys, size, i, bits_at(keys, size, random_below(seed, i)));
    set_bits(values, value_size, i, random_bits(seed));
    order[i] = i;
  }
  sorting.keys = keys, sorting.type = type, sorting.key_bits = key_bits;
  qsort(order, n, sizeof *order, by_key);

  void *device_keys = upload(keys, n * size), *device_values = upload(values, n * value_size);
  CHECK_OK(ferry_sort_by_key(device_keys, device_values, count, type, value_size, key_bits, device(), FERRY_SYNC));
  for (int part = 0; part < (value_size ? 2 : 1); part++) {
    const size_t each = part ? value_size : size;
    download(sorted, part ? device_values : device_keys, n * each);
    for (int i = 0; i < count; i++)
      if (bits_at(sorted, each, i) != bits_at(part ? values : keys, each, order[i]))
        FAIL("%s %d of %d is wrong, with type %d and %d bits", part ? "value" : "key", i, count, type, key_bits);
  }
  release(device_keys), release(device_values), free(keys), free(values), free(sorted), free(order);
}

static void sorts_every_type_as_qsort_does(void) {
  uint64_t seed = 5;
  choose_block_order(2);
  for (int t = 0; t < LENGTH(types); t++) STEP(check_sort(700, types[t], (size_t)(t + 1) % 3 * 4, 0, -1, &seed));
  /* A GPU sorts up to 4,096 keys in one block, in place. */
  STEP(check_sort(1, FERRY_TYPE_I32, 4, 8, -1, &seed));
  STEP(check_sort(4096, FERRY_TYPE_I32, 4, 8, -1, &seed));
  STEP(check_sort(4097, FERRY_TYPE_F32, 0, 32, -1, &seed));
  STEP(check_sort(100, FERRY_TYPE_I32, 4, 32, -1, &seed));
}

static void compares_only_the_bits_that_it_is_told_to(void) {
  uint64_t seed = 6;
  STEP(check_sort(9000, FERRY_TYPE_I32, 4, 1, -1, &seed));
  STEP(check_sort(5000, FERRY_TYPE_I64, 8, 13, -1, &seed));
  STEP(check_sort(5000, FERRY_TYPE_U64, 4, 17, 0x1ffff, &seed));
  STEP(check_sort(5000, FERRY_TYPE_I32, 8, 5, 0, &seed));
  STEP(check_sort(5000, FERRY_TYPE_U32, 0, 7, -1, &seed));
}

static void long_sorts_at_several_thread_counts(void) {
  uint64_t seed = 7;
  if (getenv("STANDIN_PROFILE")) {
    /* With one compute unit, a sort has six blocks, and so some have two tiles. */
    STEP(check_sort(7 * 4096 + 9, FERRY_TYPE_U32, 4, 8, -1, &seed));
    return;
  }
  for (int t = 0; t < (scaled_down() ? 1 : LENGTH(types)); t++) {
    CHECK_OK(ferry_set_num_threads(5 - t % 5));
    STEP(check_sort(scaled_down() ? 70001 : 200003, types[t], (size_t)(t + 1) % 3 * 4, 0, t == 2 ? 0xff000000ff : -1ul, &seed));
  }
  CHECK_OK(ferry_set_num_threads(0));
}

/* This is how a cell list is built. */
static void work_on_mapped_arrays_follows_its_stream(void) {
  enum { COUNT = 5000 };
  static int cell[COUNT], atom[COUNT];
  for (int i = 0; i < COUNT; i++) cell[i] = i % 10;
  ferry_stream stream;
  CHECK_OK(ferry_stream_create(device(), &stream));
  CHECK_OK(ferry_map_enter(cell, sizeof cell, FERRY_MAP_TO, device()));
  CHECK_OK(ferry_map_enter(atom, sizeof atom, FERRY_MAP_ALLOC, device()));
  int one = 1;
  CHECK_OK(ferry_fill(atom, COUNT, &one, sizeof one, device(), stream));
  one = 2;
  /* A mapped array and its device address are the same array. */
  CHECK_OK(ferry_prefix_sum(atom, ferry_get_mapped_ptr(atom, device()), COUNT, FERRY_TYPE_I32, FERRY_EXCLUSIVE, device(), stream));
  CHECK_OK(ferry_sort_by_key(cell, atom, COUNT, FERRY_TYPE_I32, sizeof *atom, 4, device(), stream));
  /* Ending a map waits for the work on it. */
  CHECK_OK(on_host() ? ferry_stream_wait(stream) : FERRY_SUCCESS);
  CHECK_OK(ferry_map_exit(cell, sizeof cell, FERRY_MAP_FROM, device()));
  CHECK_OK(ferry_map_exit(atom, sizeof atom, FERRY_MAP_FROM, device()));
  CHECK_OK(ferry_stream_destroy(stream));
  for (int i = 0; i < COUNT; i++) CHECK(cell[i] == i / 500 && atom[i] == i % 500 * 10 + i / 500);
}

static void each_call_is_one_kernel_in_the_profile(void) {
  int *keys = device_filled(0, 800);
  ferry_counter fill = {0}, sum = {0}, sort = {0};
  CHECK_OK(ferry_set_profiling(1));
  CHECK_OK(ferry_fill(keys, 100, &(int){3}, 4, device(), FERRY_SYNC));
  CHECK_OK(ferry_prefix_sum(keys + 100, keys, 100, FERRY_TYPE_I32, FERRY_INCLUSIVE, device(), FERRY_SYNC));
  CHECK_OK(ferry_sort_by_key(keys, NULL, 200, FERRY_TYPE_I32, 0, 9, device(), FERRY_SYNC));
  CHECK_OK(ferry_set_profiling(0));
  release(keys);
  CHECK_OK(ferry_get_kernel_counter("ferry_fill", &fill));
  CHECK_OK(ferry_get_kernel_counter("ferry_prefix_sum", &sum));
  CHECK_OK(ferry_get_kernel_counter("ferry_sort_by_key", &sort));
  CHECK(fill.calls == 1 && fill.bytes == 400 && sum.calls == 1 && sum.bytes == 800 && sort.calls == 1 && sort.bytes == 800);
}

static void empty_arrays_need_no_memory(void) {
  const long long launches = driver_launches();
  CHECK_OK(ferry_fill(NULL, 0, &(int){1}, 4, device(), FERRY_SYNC));
  CHECK_OK(ferry_prefix_sum(NULL, NULL, 0, FERRY_TYPE_F64, FERRY_EXCLUSIVE, device(), FERRY_SYNC));
  CHECK_OK(ferry_sort_by_key(NULL, NULL, 0, FERRY_TYPE_F64, 8, 0, device(), FERRY_SYNC));
  CHECK(driver_launches() == launches);
}

#define FILL(...) ferry_fill(__VA_ARGS__, device(), FERRY_SYNC)
#define SUM(...) ferry_prefix_sum(__VA_ARGS__, device(), FERRY_SYNC)
#define SORT(...) ferry_sort_by_key(__VA_ARGS__, device(), FERRY_SYNC)

static void bad_arguments_change_nothing(void) {
  enum { I32 = FERRY_TYPE_I32, F32 = FERRY_TYPE_F32, INVALID = FERRY_ERROR_INVALID_ARGUMENT };
  int *a = device_filled(7, 400), *b = device_filled(7, 400), host[100] = {0};
  CHECK_REFUSED(FILL(a, -1, host, 4), INVALID, "count is -1");
  CHECK_REFUSED(FILL(NULL, 1, host, 4), INVALID, "array is NULL");
  CHECK_REFUSED(FILL(a, 1, NULL, 4), INVALID, "value is NULL");
  CHECK_REFUSED(FILL(a, 1, host, 0), INVALID, "0 bytes");
  CHECK_REFUSED(FILL(a, 1, host, 257), FERRY_ERROR_LIMIT, "at most 256");
  CHECK_REFUSED(FILL(a, 101, host, 4), FERRY_ERROR_OUT_OF_RANGE, "4 bytes past the end");
  CHECK_REFUSED(FILL(a, INT64_MAX / 2 + 2, host, 4), INVALID, "overflowed");

  CHECK_REFUSED(SUM(a, b, -5, I32, FERRY_INCLUSIVE), INVALID, "count is -5");
  CHECK_REFUSED(SUM(a, NULL, 1, I32, FERRY_INCLUSIVE), INVALID, "terms is NULL");
  CHECK_REFUSED(SUM(a, b, 1, FERRY_TYPE_I16, FERRY_INCLUSIVE), INVALID, "element_type is 2");
  CHECK_REFUSED(SUM(a, b, 1, I32, 2), INVALID, "FERRY_INCLUSIVE or FERRY_EXCLUSIVE");
  CHECK_REFUSED(SUM(a, b + 1, 100, I32, FERRY_INCLUSIVE), FERRY_ERROR_OUT_OF_RANGE, "terms");
  CHECK_REFUSED(SUM(a + 1, a, 99, I32, FERRY_INCLUSIVE), FERRY_ERROR_OVERLAP, "pass the same array");
  CHECK_REFUSED(SUM(a + 1, b, 9, FERRY_TYPE_F64, FERRY_INCLUSIVE), FERRY_ERROR_INVALID_POINTER, "not aligned");
  CHECK_REFUSED(SUM(a, b, INT64_MAX, I32, FERRY_INCLUSIVE), INVALID, "overflowed");

  CHECK_REFUSED(SORT(a, b, 9, FERRY_TYPE_UNKNOWN, 4, 0), INVALID, "key_type is 0");
  CHECK_REFUSED(SORT(a, NULL, 9, I32, 4, 0), INVALID, "values is NULL");
  CHECK_REFUSED(SORT(a, b, 9, I32, 0, 0), INVALID, "must have 4 or 8");
  CHECK_REFUSED(SORT(a, b, 9, I32, 24, 0), INVALID, "sort the values' indices");
  CHECK_REFUSED(SORT(a, b, 9, I32, 4, 33), INVALID, "the keys have 32 bits");
  CHECK_REFUSED(SORT(a, b, 9, I32, 4, -1), INVALID, "key_bits is -1");
  CHECK_REFUSED(SORT(a, b, 9, F32, 4, 8), INVALID, "compared whole");
  CHECK_REFUSED(SORT(a, b, 100, I32, 8, 0), FERRY_ERROR_OUT_OF_RANGE, "values");
  CHECK_REFUSED(SORT(a, a, 9, I32, 4, 0), FERRY_ERROR_OVERLAP, "pass separate arrays");
  CHECK_REFUSED(SORT(a, a + 8, 9, I32, 4, 0), FERRY_ERROR_OVERLAP, "pass separate arrays");
  CHECK_REFUSED(SORT(a, b, INT64_C(1) << 32, I32, 4, 0), FERRY_ERROR_LIMIT, "at most 4294967295");

  CHECK_REFUSED(ferry_fill(a, 1, host, 4, 99, FERRY_SYNC), FERRY_ERROR_INVALID_DEVICE, "99");
  CHECK_REFUSED(ferry_sort_by_key(a, b, 0, I32, 4, 0, device(), 12345), FERRY_ERROR_INVALID_HANDLE, "stream");
  static const int constant[4] = {4, 3, 2, 1};
  if (on_host()) CHECK_REFUSED(SORT((int *)constant, NULL, 4, I32, 0, 0), FERRY_ERROR_READ_ONLY, "keys");
  if (!on_host()) CHECK_REFUSED(FILL(a, 1, b, 4), FERRY_ERROR_INVALID_POINTER, "value");
  if (device_is_apart()) CHECK_REFUSED(SORT(a, host, 9, I32, 4, 0), FERRY_ERROR_INVALID_POINTER, "ferry_map_enter");
  CHECK(device_bytes_are(7, a, 400) && device_bytes_are(7, b, 400) && all_bytes_are(0, host, sizeof host));
  release(a), release(b);
}

int main(void) {
  setenv("FERRY_CACHE_DIR", scratch("cache"), 0);
  /* With one compute unit, a stand-in's grids are small, so that short arrays give each block several rounds. */
  setenv("STANDIN_COMPUTE_UNITS", "1", 1);
  RUN(fills_any_element_at_any_alignment);
  RUN(prefix_sums_equal_a_plain_loop);
  RUN(long_prefix_sums);
  RUN(rounded_sums_repeat_and_never_fall);
  RUN(a_nan_spoils_only_later_sums);
  RUN(sorts_every_type_as_qsort_does);
  RUN(compares_only_the_bits_that_it_is_told_to);
  RUN(long_sorts_at_several_thread_counts);
  RUN(work_on_mapped_arrays_follows_its_stream);
  RUN(each_call_is_one_kernel_in_the_profile);
  RUN(empty_arrays_need_no_memory);
  RUN(bad_arguments_change_nothing);
  return finish();
}
