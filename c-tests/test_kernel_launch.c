/* ferry_parallel_for: index spaces, arguments and their checks, atomics, streams and threads. */
#include "kernels.h"

#include <pthread.h>

static const char source[] = SOURCE(
    FERRY_KERNEL void mark1(ferry_index i, int64_t *marks) { marks[i] += i + 1; }
    FERRY_KERNEL void mark2(ferry_index i, ferry_index j, int64_t *marks, ferry_index nx) {
      marks[i + nx * j] += i < nx ? i + nx * j + 1 : -1;
    }
    FERRY_KERNEL void mark3(ferry_index i, ferry_index j, ferry_index k, int64_t *marks, int64_t nx, int64_t ny) {
      marks[i + nx * (j + ny * k)] += i < nx && j < ny ? i + nx * (j + ny * k) + 1 : -1;
    }
    FERRY_KERNEL void last_index(ferry_index i, FERRY_MAX int64_t *last, FERRY_SUM int64_t *count) {
      if (i > *last) *last = i;
      *count += 1;
    }
    FERRY_KERNEL void axpy(ferry_index i, double alpha, const double *input, double *output) {
      output[i] += alpha * input[i];
    }
    FERRY_KERNEL void echo(ferry_index i, signed char tiny, double wide, short small, float narrow, int count, long big,
                           unsigned flags, bool truth, size_t size, double *echoed) {
      const double all[] = {(double)tiny, wide, (double)small, narrow, (double)count, (double)big, (double)flags,
                            truth ? 1.0 : 0.0, (double)size};
      echoed[i] = all[i];
    }
    FERRY_KERNEL void chain(ferry_index i, double *first, double *second) {
      first[i] = 1;
      second[i] += 2;
      first[i] *= 5;
    }
    FERRY_KERNEL void nothing(ferry_index i) {}
    FERRY_KERNEL void where(ferry_index i, int *answers) { answers[i] = i ? FERRY_ON_GPU : ferry_on_gpu(); }
    FERRY_KERNEL void scatter(ferry_index i, double *f64, float *f32, int32_t *i32, uint32_t *u32,
                              int64_t *i64, uint64_t *u64) {
      const int bin = (int)(i % 3);
      ferry_atomic_add(f64 + bin, 0.5);
      ferry_atomic_add(f32 + bin, 0.25f);
      ferry_atomic_add(i32 + bin, -3);
      ferry_atomic_add(u32 + bin, 7);
      ferry_atomic_add(i64 + bin, -5000000000);
      ferry_atomic_add(u64 + bin, 6000000000);
    }
    FERRY_KERNEL void take_tickets(ferry_index i, int *next, double *next_real, int *taken) {
      ferry_atomic_add(&taken[ferry_atomic_add(next, 1)], 1);
      ferry_atomic_add(&taken[(int)ferry_atomic_add(next_real, 1)], 100);
    });

/* Every index must be visited once, and nothing past the last. */
static void check_marks(const ferry_kernel marks[3], int rank, const int64_t *extent) {
  enum { MARGIN = 2048 };
  int64_t count = 1;
  for (int r = 0; r < rank; r++) count *= extent[r];
  const size_t bytes = (size_t)(count + MARGIN) * sizeof(int64_t);
  int64_t *on_device = device_filled(0, bytes), *host = zeroed(bytes, 1);
  const ferry_arg args[] = {ferry_arg_ptr(on_device), ferry_arg_i64(extent[0]),
                            ferry_arg_i64(rank > 1 ? extent[1] : 0)};
  CHECK_OK(ferry_parallel_for(marks[rank - 1], rank, extent, rank, args, device(), FERRY_SYNC));
  download(host, on_device, bytes);
  for (int64_t i = 0; i < count + MARGIN; i++)
    if (host[i] != (i < count ? i + 1 : 0))
      FAIL("rank %d, %ld indices, first extent %ld: mark %ld is %ld", rank, (long)count, (long)extent[0], (long)i,
           (long)host[i]);
  release(on_device);
  free(host);
}

static void every_index_is_visited_once(void) {
  /* Sides past 65535 do not fit a GPU grid's second and third dimensions. */
  static const int64_t extents[][3] = {
      {1},       {7},         {255},       {257},         {4097},        {100003},      {1, 1},
      {33, 31},  {3, 1000},   {1000, 3},   {1, 70001},    {70001, 1},    {257, 129},    {1, 1, 1},
      {5, 7, 9}, {65, 3, 17}, {2, 2, 999}, {1, 1, 70001}, {1, 70001, 1}, {70001, 1, 2}, {33, 33, 33}};
  KERNEL(source, mark1);
  KERNEL(source, mark2);
  KERNEL(source, mark3);
  const ferry_kernel marks[] = {mark1, mark2, mark3};
  for (int i = 0; i < LENGTH(extents); i++) STEP(check_marks(marks, 1 + !!extents[i][1] + !!extents[i][2], extents[i]));
  uint64_t seed = 1;
  for (int i = 0; i < (scaled_down() ? 15 : 300); i++) {
    int64_t extent[3];
    for (int r = 0; r < 3; r++) extent[r] = 1 + random_below(&seed, r == i % 3 ? 300 : 12);
    CHECK_OK(ferry_set_num_threads(1 + i % 5));
    STEP(check_marks(marks, 2 + i % 2, extent));
  }
  CHECK_OK(ferry_set_num_threads(0));
}

static void indices_pass_32_bits(void) {
  if (scaled_down()) SKIP("too large for a scaled-down run");
  KERNEL(source, last_index);
  const int64_t n = (INT64_C(1) << 32) + 1024;
  int64_t last, count;
  CHECK_OK(LAUNCH(last_index, OVER(n), WITH(ferry_arg_ptr(&last), ferry_arg_ptr(&count))));
  CHECK(last == n - 1 && count == n);
}

static void an_empty_loop_launches_nothing(void) {
  KERNEL(source, mark3);
  int64_t *marks = device_filled(0, 64);
  const long long launches = driver_launches();
  const int64_t extents[][3] = {{0, 2, 2}, {2, 0, 2}, {2, 2, 0}, {INT64_MAX, INT64_MAX, 0}};
  for (int i = 0; i < LENGTH(extents); i++)
    CHECK_OK(ferry_parallel_for(mark3, 3, extents[i], WITH(ferry_arg_ptr(marks), ferry_arg_i64(2), ferry_arg_i64(2)),
                                device(), FERRY_SYNC));
  CHECK(driver_launches() == launches && device_bytes_are(0, marks, 64));
  release(marks);
}

static void bad_extents_are_refused(void) {
  KERNEL(source, mark2);
  const int invalid = FERRY_ERROR_INVALID_ARGUMENT;
  int64_t *marks = device_filled(0, 64);
  const ferry_arg args[] = {ferry_arg_ptr(marks), ferry_arg_i64(1)};
  const int64_t extents[][2] = {{-1, 1}, {1, INT64_MIN}, {-1, -1},
                                {0, -1}, {INT64_MAX, 2}, {INT64_C(1) << 32, INT64_C(1) << 32}};
  for (int i = 0; i < LENGTH(extents); i++)
    CHECK_REFUSED(ferry_parallel_for(mark2, 2, extents[i], 2, args, device(), FERRY_SYNC), invalid, "extent");
  CHECK_REFUSED(ferry_parallel_for(mark2, 2, NULL, 2, args, device(), FERRY_SYNC), invalid, "extent");
  for (int rank = -1; rank <= 4; rank++)
    if (rank != 2)
      CHECK_REFUSED(ferry_parallel_for(mark2, rank, (int64_t[]){1, 1, 1, 1}, 2, args, device(), FERRY_SYNC), invalid,
                    "rank");
  CHECK(device_bytes_are(0, marks, 64));
  release(marks);
}

static void values_of_every_width_arrive(void) {
  KERNEL(source, echo);
  const double expected[] = {-7, 0.1, -30000, 0.1f, INT32_MIN, -5000000000.0, UINT32_MAX, 1, 0x1p40};
  double given[9], *echoed = device_filled(0, sizeof given);
  CHECK_OK(LAUNCH(echo, OVER(9),
                  WITH(ferry_arg_i32(-7), ferry_arg_f64(0.1), ferry_arg_i32(-30000), ferry_arg_f32(0.1f),
                       ferry_arg_i32(INT32_MIN), ferry_arg_i64(-5000000000), ferry_arg_i32(-1), ferry_arg_i32(1),
                       ferry_arg_i64(INT64_C(1) << 40), ferry_arg_ptr(echoed))));
  download(given, echoed, sizeof given);
  for (int i = 0; i < 9; i++)
    if (given[i] != expected[i]) FAIL("argument %d arrived as %.17g", i, given[i]);
  release(echoed);
}

static void a_kernel_may_have_no_arguments(void) {
  KERNEL(source, nothing);
  CHECK_OK(ferry_parallel_for(nothing, OVER(100), 0, NULL, device(), FERRY_SYNC));
}

static void a_wrong_argument_is_named(void) {
  KERNEL(source, axpy);
  KERNEL(source, last_index);
  const int invalid = FERRY_ERROR_INVALID_ARGUMENT;
  double *x = device_filled(0x3f, 80), *y = device_filled(0, 80);
  const ferry_arg alpha = ferry_arg_f64(2), in = ferry_arg_ptr(x), out = ferry_arg_ptr(y);
  CHECK_REFUSED(LAUNCH(axpy, OVER(10), WITH(alpha, in)), invalid, "output");
  CHECK_REFUSED(LAUNCH(axpy, OVER(10), WITH(alpha, in, out, out)), invalid, "axpy");
  CHECK_REFUSED(ferry_parallel_for(axpy, OVER(10), 3, NULL, device(), FERRY_SYNC), invalid, "argv");
  CHECK_REFUSED(ferry_parallel_for(axpy, OVER(10), -1, &alpha, device(), FERRY_SYNC), invalid, "arg");
  CHECK_REFUSED(LAUNCH(axpy, OVER(10), WITH(ferry_arg_f32(2), in, out)), invalid, "alpha");
  CHECK_REFUSED(LAUNCH(axpy, OVER(10), WITH(ferry_arg_i64(2), in, out)), invalid, "alpha");
  CHECK_REFUSED(LAUNCH(axpy, OVER(10), WITH(in, in, out)), invalid, "alpha");
  CHECK_REFUSED(LAUNCH(axpy, OVER(10), WITH({0, 0, 0, 0}, in, out)), invalid, "argv[0]");
  CHECK_REFUSED(LAUNCH(axpy, OVER(10), WITH(alpha, alpha, out)), invalid, "input");
  CHECK_REFUSED(LAUNCH(axpy, OVER(10), WITH(alpha, ferry_arg_ptr(NULL), out)), invalid, "input");
  CHECK_REFUSED(LAUNCH(axpy, OVER(10), WITH(alpha, in, ferry_arg_array(y, 80, FERRY_TYPE_F32))), invalid, "output");
  CHECK_REFUSED(LAUNCH(axpy, OVER(10), WITH(alpha, in, ferry_arg_array(y, 80, FERRY_TYPE_I64))), invalid, "output");
  CHECK(LAUNCH(axpy, OVER(9), WITH(alpha, in, ferry_arg_ptr((char *)y + 4))) != FERRY_SUCCESS);
  CHECK(strstr(ferry_last_error(), "output") && strstr(ferry_last_error(), "align"));
  CHECK(device_bytes_are(0, y, 80));

  int64_t result = 5;
  const ferry_arg good = ferry_arg_ptr(&result);
  CHECK_REFUSED(LAUNCH(last_index, OVER(1), WITH(good, ferry_arg_ptr(NULL))), invalid, "count");
  CHECK_REFUSED(LAUNCH(last_index, OVER(1), WITH(good, ferry_arg_i64(0))), invalid, "count");
  CHECK_REFUSED(LAUNCH(last_index, OVER(1), WITH(good, ferry_arg_array(&result, 4, FERRY_TYPE_I32))), invalid, "count");
  CHECK(result == 5);
  release(x);
  release(y);
}

static void an_array_out_of_reach_is_named(void) {
  if (!device_is_apart()) SKIP("the device reaches host memory");
  KERNEL(source, axpy);
  KERNEL(source, last_index);
  double host[10] = {0}, *x = device_filled(0x3f, 80), *y = device_filled(0, 80), *freed = device_filled(0, 80);
  release(freed);
  const ferry_arg alpha = ferry_arg_f64(2), in = ferry_arg_ptr(x), out = ferry_arg_ptr(y);
  CHECK_REFUSED(LAUNCH(axpy, OVER(10), WITH(alpha, ferry_arg_ptr(host), out)), FERRY_ERROR_INVALID_POINTER, "input");
  CHECK_REFUSED(LAUNCH(axpy, OVER(10), WITH(alpha, in, ferry_arg_ptr(freed))), FERRY_ERROR_INVALID_POINTER, "output");
  CHECK_REFUSED(LAUNCH(axpy, OVER(10), WITH(alpha, in, ferry_arg_array(y + 1, 80, FERRY_TYPE_F64))),
                FERRY_ERROR_OUT_OF_RANGE, "output");
  CHECK_REFUSED(LAUNCH(last_index, OVER(10), WITH(ferry_arg_ptr(host), ferry_arg_ptr(freed))), FERRY_ERROR_INVALID_POINTER, "count");
  CHECK(device_bytes_are(0, y, 80) && all_bytes_are(0, host, sizeof host));
  release(x);
  release(y);
}

static void bad_handles_and_devices_are_refused(void) {
  KERNEL(source, nothing);
  ferry_kernel destroyed;
  CHECK_OK(ferry_kernel_create(source, "nothing", &destroyed));
  CHECK_OK(ferry_kernel_destroy(destroyed));
  CHECK_REFUSED(ferry_kernel_destroy(destroyed), FERRY_ERROR_INVALID_HANDLE, "kernel");
  CHECK_REFUSED(ferry_parallel_for(destroyed, OVER(1), 0, NULL, device(), FERRY_SYNC), FERRY_ERROR_INVALID_HANDLE,
                "kernel");
  CHECK_REFUSED(ferry_parallel_for(nothing, OVER(1), 0, NULL, 99, FERRY_SYNC), FERRY_ERROR_INVALID_DEVICE, "99");
  CHECK_REFUSED(ferry_parallel_for(nothing, OVER(1), 0, NULL, device(), nothing), FERRY_ERROR_INVALID_HANDLE, "stream");
  CHECK_OK(ferry_parallel_for(nothing, OVER(1), 0, NULL, device(), FERRY_SYNC));
}

static void mapped_and_managed_arrays_work(void) {
  if (!device_info().managed_memory) SKIP("the device has no managed memory");
  KERNEL(source, axpy);
  double mapped[6] = {1, 1, 1, 1, 1, 1}, *managed = ferry_target_alloc_managed(4 * sizeof *managed, device());
  CHECK(managed);
  for (int i = 0; i < 4; i++) managed[i] = i;
  CHECK_OK(ferry_map_enter(mapped, sizeof mapped, FERRY_MAP_TO, device()));
  CHECK_OK(LAUNCH(axpy, OVER(4),
                  WITH(ferry_arg_f64(2), ferry_arg_ptr(managed), ferry_arg_array(mapped + 2, 32, FERRY_TYPE_F64))));
  CHECK(on_host() || mapped[5] == 1);
  CHECK_OK(ferry_map_exit(mapped, sizeof mapped, FERRY_MAP_FROM, device()));
  CHECK(memcmp(mapped, (double[]){1, 1, 1, 3, 5, 7}, sizeof mapped) == 0);
  release(managed);
}

/* As in C, two parameters may be one array unless they are declared restrict. */
static void arrays_may_alias(void) {
  KERNEL(source, chain);
  double host[100], *both = device_filled(0, sizeof host);
  CHECK_OK(LAUNCH(chain, OVER(100), WITH(ferry_arg_ptr(both), ferry_arg_ptr(both))));
  download(host, both, sizeof host);
  for (int i = 0; i < 100; i++) CHECK(host[i] == 15);
  release(both);
}

static void one_kernel_runs_on_every_device_and_knows_where(void) {
  KERNEL(source, where);
  for (int d = 0; d <= ferry_get_num_devices(); d++) {
    ferry_device_info info = {.struct_size = sizeof info};
    int answers[2] = {-1, -1};
    CHECK_OK(ferry_get_device_info(d, &info));
    CHECK_OK(ferry_map_enter(answers, sizeof answers, FERRY_MAP_ALLOC, d));
    const int status = ferry_parallel_for(where, OVER(2), WITH(ferry_arg_ptr(answers)), d, FERRY_SYNC);
    CHECK_OK(ferry_map_exit(answers, sizeof answers, FERRY_MAP_FROM, d));
    if (d != device() && status == FERRY_ERROR_NOT_INSTALLED) SKIP(ferry_last_error()); /* another compiler */
    CHECK_OK(status);
    CHECK(answers[0] == info.is_gpu && answers[1] == info.is_gpu);
  }
}

static void atomic_adds_lose_nothing(void) {
  KERNEL(source, scatter);
  const int each = scaled_down() ? 1000 : 100000;
  struct {
    double f64[3];
    int64_t i64[3];
    uint64_t u64[3];
    float f32[3];
    int32_t i32[3];
    uint32_t u32[3];
  } bins;
  memset(&bins, 0, sizeof bins);
  CHECK_OK(ferry_map_enter(&bins, sizeof bins, FERRY_MAP_TO, device()));
  CHECK_OK(LAUNCH(scatter, OVER(3 * each),
                  WITH(ferry_arg_ptr(bins.f64), ferry_arg_ptr(bins.f32), ferry_arg_ptr(bins.i32),
                       ferry_arg_ptr(bins.u32), ferry_arg_ptr(bins.i64), ferry_arg_ptr(bins.u64))));
  CHECK_OK(ferry_map_exit(&bins, sizeof bins, FERRY_MAP_FROM, device()));
  for (int b = 0; b < 3; b++) {
    CHECK(bins.f64[b] == 0.5 * each && bins.f32[b] == 0.25 * each);
    CHECK(bins.i32[b] == -3 * each && bins.u32[b] == 7u * each);
    CHECK(bins.i64[b] == -5000000000 * each && bins.u64[b] == UINT64_C(6000000000) * each);
  }
}

static void an_atomic_add_gives_the_old_value(void) {
  KERNEL(source, take_tickets);
  static int host[20000];
  int *next = device_filled(0, sizeof *next), *taken = device_filled(0, sizeof host);
  double *next_real = device_filled(0, sizeof *next_real);
  CHECK_OK(LAUNCH(take_tickets, OVER(LENGTH(host) - 1),
                  WITH(ferry_arg_ptr(next), ferry_arg_ptr(next_real), ferry_arg_ptr(taken))));
  download(host, taken, sizeof host);
  for (int i = 0; i < LENGTH(host); i++) CHECK(host[i] == (i < LENGTH(host) - 1 ? 101 : 0));
  release(next);
  release(next_real);
  release(taken);
}

static void queued_launches_own_their_arguments_and_delay_destroy(void) {
  ferry_kernel axpy;
  ferry_stream stream;
  CHECK_OK_IF_INSTALLED(ferry_kernel_create(source, "axpy", &axpy));
  CHECK_OK(ferry_stream_create(device(), &stream));
  double host[500];
  for (int i = 0; i < 500; i++) host[i] = i;
  double *x = upload(host, sizeof host), *y = device_filled(0, sizeof host);
  for (int step = 1; step <= 50; step++) {
    int64_t extent = 500;
    ferry_arg args[] = {ferry_arg_f64(step), ferry_arg_ptr(x), ferry_arg_ptr(y)};
    CHECK_OK(ferry_parallel_for(axpy, 1, &extent, 3, args, device(), stream));
  }
  CHECK_OK(ferry_kernel_destroy(axpy));
  release(x);
  download(host, y, sizeof host);
  for (int i = 0; i < 500; i++) CHECK(host[i] == 1275.0 * i);
  CHECK_OK(ferry_stream_destroy(stream));
  release(y);
}

static void *create_and_count(void *argument) {
  int *right = argument;
  ferry_kernel kernel;
  if (ferry_kernel_create(source, "last_index", &kernel) != FERRY_SUCCESS) return NULL;
  const int64_t base = *right;
  int64_t last, count, n = base;
  while (n < base + 20 && LAUNCH(kernel, OVER(n), WITH(ferry_arg_ptr(&last), ferry_arg_ptr(&count))) == FERRY_SUCCESS &&
         last == n - 1 && count == n)
    n++;
  if (ferry_kernel_destroy(kernel) == FERRY_SUCCESS && n == base + 20) *right = 1;
  return NULL;
}

static void threads_create_and_launch_at_once(void) {
  KERNEL(source, last_index);
  pthread_t threads[6];
  int outcome[6]; /* a thread's first extent, and then 1 if all went well */
  for (int t = 0; t < 6; t++) {
    outcome[t] = (t + 1) * (scaled_down() ? 100 : 50000);
    require(pthread_create(&threads[t], NULL, create_and_count, &outcome[t]) == 0, "pthread_create");
  }
  for (int t = 0; t < 6; t++) pthread_join(threads[t], NULL);
  for (int t = 0; t < 6; t++) CHECK(outcome[t] == 1);
}

int main(void) {
  start_kernels();
  RUN(every_index_is_visited_once);
  RUN(indices_pass_32_bits);
  RUN(an_empty_loop_launches_nothing);
  RUN(bad_extents_are_refused);
  RUN(values_of_every_width_arrive);
  RUN(a_kernel_may_have_no_arguments);
  RUN(a_wrong_argument_is_named);
  RUN(an_array_out_of_reach_is_named);
  RUN(bad_handles_and_devices_are_refused);
  RUN(mapped_and_managed_arrays_work);
  RUN(arrays_may_alias);
  RUN(one_kernel_runs_on_every_device_and_knows_where);
  RUN(atomic_adds_lose_nothing);
  RUN(an_atomic_add_gives_the_old_value);
  RUN(queued_launches_own_their_arguments_and_delay_destroy);
  RUN(threads_create_and_launch_at_once);
  return finish_kernels();
}
