/* Times the prefix sum, the sort and a team's sum on an NVIDIA GPU against CUB, and checks that the two agree.
 *
 *   bench_gpu_cub [--small] */
#define _GNU_SOURCE
#include "bench.h"
#include "gpu_cub_peers.h"

/* The target is at least 80% of CUB's speed. */
#define TARGET (1 / 0.8)
/* Calls are queued this many at a time, so that the wait is a small part of each. */
enum { BATCH = 10 };

static int gpu, count, columns, type;
static ferry_stream stream;
static void *native;
static size_t array_bytes;
/* Each side has a result, and for the sort its values. */
static void *input, *ours[2], *theirs[2], *spare[2];
static ferry_kernel sum_rows;
static void (*our_call)(void), (*their_call)(void);

static void batch(void (*call)(void)) {
  for (int turn = 0; turn < BATCH; turn++) call();
  MUST(ferry_stream_wait(stream));
}

static void our_batch(void) { batch(our_call); }

static void their_batch(void) { batch(their_call); }

static void verify_equal(int array, size_t bytes) {
  char *both = malloc(2 * bytes);
  VERIFY(both != NULL);
  MUST(ferry_target_memcpy(both, ours[array], bytes, 0, 0, FERRY_HOST, gpu));
  MUST(ferry_target_memcpy(both, theirs[array], bytes, bytes, 0, FERRY_HOST, gpu));
  VERIFY(memcmp(both, both + bytes, bytes) == 0);
  free(both);
}

static void compare(const char *name, void (*our)(void), const char *peer, void (*their)(void), size_t result_bytes) {
  our_call = our, their_call = their;
  const times measured = race(our_batch, their_batch, 1);
  verify_equal(0, result_bytes);
  row(name, peer, (times){measured.ours / BATCH, measured.theirs / BATCH}, TARGET);
}

/* Doubles are small whole numbers, so that their sums are exact in any order. */
static void set_input(int as_doubles) {
  void *host = malloc(array_bytes);
  VERIFY(host != NULL);
  for (size_t i = 0; i < array_bytes / sizeof(double); i++)
    if (as_doubles)
      ((double *)host)[i] = (double)(i % 7);
    else
      ((uint64_t *)host)[i] = (uint64_t)ldexp(ferry_uniform(1, i, 0), 32) << 32 | (uint64_t)ldexp(ferry_uniform(1, i, 1), 32);
  MUST(ferry_target_memcpy(input, host, array_bytes, 0, 0, gpu, FERRY_HOST));
  free(host);
}

static void our_sum(void) { MUST(ferry_prefix_sum(ours[0], input, count, type, FERRY_INCLUSIVE, gpu, stream)); }

static void their_sum(void) {
  if (type == FERRY_TYPE_F64)
    cub_sum_doubles(theirs[0], input, count, native);
  else
    cub_sum_ints(theirs[0], input, count, native);
}

/* Both times include this copy of the unsorted keys and values. */
static void unsort(void **arrays) {
  const size_t bytes = count * sizeof(uint32_t);
  for (int at = 0; at < 2; at++) MUST(ferry_target_memcpy_async(arrays[at], input, bytes, 0, at * bytes, gpu, gpu, stream));
}

static void our_sort(void) {
  unsort(ours);
  MUST(ferry_sort_by_key(ours[0], ours[1], count, FERRY_TYPE_U32, sizeof(uint32_t), 0, gpu, stream));
}

static void their_sort(void) {
  unsort(theirs);
  cub_sort(theirs[0], theirs[1], spare[0], spare[1], count, native);
}

static const char source[] =
    "FERRY_TEAM_KERNEL void sum_rows(ferry_index w, int n, const double *x, double *sums) {\n"
    "  double own = 0;\n"
    "  FERRY_TEAM_FOR(j, n) own += x[w * n + j];\n"
    "  own = ferry_team_sum(own);\n"
    "  if (ferry_team_leader()) sums[w] = own;\n"
    "}\n";

static void our_rows(void) {
  const int64_t rows = count / columns;
  const ferry_arg args[] = {ferry_arg_i32(columns), ferry_arg_ptr(input), ferry_arg_ptr(ours[0])};
  MUST(ferry_parallel_for(sum_rows, 1, &rows, 3, args, gpu, stream));
}

static void their_rows(void) { cub_sum_rows(theirs[0], input, count / columns, columns, native); }

static void team_sums(void) {
  const int made = ferry_kernel_create(source, "sum_rows", &sum_rows);
  if (made == FERRY_ERROR_NOT_INSTALLED) {
    printf("skipped the team sums: %s\n", ferry_last_error());
    return;
  }
  MUST(made);
  columns = 256;
  compare("team sums of 2^25, in rows of 256", our_rows, "BlockReduce", their_rows, count / columns * sizeof(double));
  columns = 4096;
  compare("team sums of 2^25, in rows of 4096", our_rows, "BlockReduce", their_rows, count / columns * sizeof(double));
}

int main(int argc, char **argv) {
  read_options(argc, argv);
  ferry_device_info info = {.struct_size = sizeof info};
  MUST(ferry_get_device_info(gpu = ferry_get_default_device(), &info));
  /* CUDA's runtime works on its own first device. */
  if (strcmp(info.backend, "cuda") != 0 || gpu != 0 || strstr(info.name, "stand-in")) {
    puts("skipped: the default device is not the first NVIDIA GPU; choose a card with CUDA_VISIBLE_DEVICES");
    return SKIPPED;
  }
  printf("%s (%s, driver %s)\n", info.name, info.architecture, info.driver);
  MUST(ferry_stream_create(gpu, &stream) || ferry_stream_get_native(stream, &native));
  count = small ? 1 << 15 : 1 << 25, array_bytes = count * sizeof(double);
  input = device_alloc(array_bytes, gpu);
  for (int at = 0; at < 2; at++) {
    ours[at] = device_alloc(array_bytes, gpu), theirs[at] = device_alloc(array_bytes, gpu);
    spare[at] = device_alloc(array_bytes, gpu);
  }

  heading("Beside CUB");
  set_input(1), type = FERRY_TYPE_F64;
  compare("prefix sum, 2^25 doubles", our_sum, "DeviceScan", their_sum, count * sizeof(double));
  team_sums();
  set_input(0), type = FERRY_TYPE_I32;
  compare("prefix sum, 2^25 32-bit integers", our_sum, "DeviceScan", their_sum, count * sizeof(int32_t));
  for (int round = 0; round < 2; round++, count /= 8) {
    const char *name = round ? "sort, 2^22 keys with values" : "sort, 2^25 keys with values";
    compare(name, our_sort, "DeviceRadixSort", their_sort, count * sizeof(uint32_t));
    verify_equal(1, count * sizeof(uint32_t));
  }
  MUST(ferry_stream_destroy(stream));
  return 0;
}
