/* Times the prefix sum, the sort, the fill and normal numbers on the CPU, against a copy and the C++ library. */
#define _GNU_SOURCE
#include "arrays_peers.h"
#include "bench.h"

static int64_t count;
static int type;
static size_t size;
static void *from, *to;

static void our_sum(void) { MUST(ferry_prefix_sum(to, from, count, type, FERRY_INCLUSIVE, FERRY_HOST, FERRY_SYNC)); }

/* This is memcpy, on as many threads as the sum has. */
static void copy(void) { MUST(ferry_target_memcpy(to, from, count * size, 0, 0, FERRY_HOST, FERRY_HOST)); }

static const union {
  int32_t i32;
  int64_t i64;
  float f32;
  double f64;
} ones[] = {{.i32 = 1}, {.i64 = 1}, {.f32 = 1}, {.f64 = 1}};

static void our_fill(void) { MUST(ferry_fill(from, count, &ones[type - FERRY_TYPE_I32], size, FERRY_HOST, FERRY_SYNC)); }

static void set_bytes(void) { VERIFY(ferry_target_memset(from, 1, count * size, FERRY_HOST) != NULL); }

static void prefix_sums(void) {
  const char *const names[] = {"32-bit integers", "64-bit integers", "floats", "doubles"};
  count = small ? 1 << 15 : 1 << 25;
  from = device_alloc(8 * count, FERRY_HOST), to = device_alloc(8 * count, FERRY_HOST);
  for (type = FERRY_TYPE_I32; type <= FERRY_TYPE_F64; type++) {
    char name[64];
    snprintf(name, sizeof name, "prefix sum, 2^25 %s", names[type - FERRY_TYPE_I32]);
    size = type == FERRY_TYPE_I32 || type == FERRY_TYPE_F32 ? 4 : 8;
    our_fill(), our_sum();
    VERIFY(count == (type == FERRY_TYPE_I32   ? (double)((int32_t *)to)[count - 1]
                     : type == FERRY_TYPE_I64 ? (double)((int64_t *)to)[count - 1]
                     : type == FERRY_TYPE_F32 ? ((float *)to)[count - 1]
                                              : ((double *)to)[count - 1]));
    row(name, "a copy", race(our_sum, copy, 1), 1.3);
  }
  type = FERRY_TYPE_F64;
  row("fill, 2^25 doubles", "memset", race(our_fill, set_bytes, 1), 0);
  MUST(ferry_target_free(from, FERRY_HOST) || ferry_target_free(to, FERRY_HOST));
}

static uint32_t *unsorted, *keys, *values;
static pair *pairs;
static int key_bits;

/* Both times include setting up the unsorted arrays. */
static void our_sort(void) {
  for (int64_t i = 0; i < count; i++) keys[i] = unsorted[i], values[i] = (uint32_t)i;
  MUST(ferry_sort_by_key(keys, values, count, FERRY_TYPE_U32, sizeof *values, key_bits, FERRY_HOST, FERRY_SYNC));
}

static void their_sort(void) {
  for (int64_t i = 0; i < count; i++) pairs[i] = (pair){unsorted[i], (uint32_t)i};
  std_stable_sort(pairs, count);
}

static void race_sorts(const char *name, int64_t length, int bits, int is_reversed, double target) {
  count = small ? length / 256 : length, key_bits = bits;
  unsorted = malloc(4 * count), keys = malloc(4 * count), values = malloc(4 * count), pairs = malloc(8 * count);
  VERIFY(unsorted && keys && values && pairs);
  for (int64_t i = 0; i < count; i++)
    unsorted[i] = (uint32_t)(is_reversed ? count - 1 - i : ldexp(ferry_uniform(1, i, 0), bits));
  row(name, "std::stable_sort", race(our_sort, their_sort, 1), target);
  for (int64_t i = 0; i < count; i++) VERIFY(keys[i] == pairs[i].key && values[i] == pairs[i].value);
  free(unsorted), free(keys), free(values), free(pairs);
}

static ferry_kernel draw;
static double *numbers;

static void our_normals(void) {
  const ferry_arg args[] = {ferry_arg_i64(2024), ferry_arg_i64(7), ferry_arg_ptr(numbers)};
  MUST(ferry_parallel_for(draw, 1, &count, 3, args, FERRY_HOST, FERRY_SYNC));
}

static void host_normals(void) {
  for (int64_t i = 0; i < count; i++) numbers[i] = ferry_normal(2024, i, 7);
}

static void their_normals(void) { std_normal_distribution(numbers, count); }

static void normals(void) {
  MUST(ferry_kernel_create("FERRY_KERNEL void draw(ferry_index i, long seed, long step, double *x) {\n"
                           "  x[i] = ferry_normal(seed, i, step);\n"
                           "}\n",
                           "draw", &draw));
  count = 1 << 16, numbers = device_alloc(8 * count, FERRY_HOST);
  our_normals();
  VERIFY(fabs(numbers[count - 1] - ferry_normal(2024, count - 1, 7)) < 1e-14);
  row("2^16 normal numbers, in a kernel", "std::normal_distribution", race(our_normals, their_normals, 4), 1 / 3.0);
  row("the same, by calls on the host", "std::normal_distribution", race(host_normals, their_normals, 4), 0);
}

int main(int argc, char **argv) {
  read_options(argc, argv);
  setenv("FERRY_BACKEND", "host", 1);
  char title[64];
  snprintf(title, sizeof title, "On %d threads", ferry_get_num_threads());
  if (ferry_get_num_threads() > 1) {
    heading(title);
    prefix_sums();
    race_sorts("sort, 2^22 random keys", 1 << 22, 32, 0, 0);
  }
  MUST(ferry_set_num_threads(1));
  heading("On one thread");
  prefix_sums();
  race_sorts("sort, 2^22 random keys", 1 << 22, 32, 0, 1 / 3.0);
  race_sorts("sort, 2^22 falling keys", 1 << 22, 32, 1, 0);
  race_sorts("sort, 100,000 keys of 14 bits", 100000, 14, 0, 0);
  normals();
  return 0;
}
