/* FERRY_SUM, FERRY_MIN and FERRY_MAX. */
#include "kernels.h"

#define EXTREMES_SOURCE(type)                                                                                         \
  SOURCE(FERRY_KERNEL void of_##type(ferry_index i, const type *x, FERRY_SUM type *sum, FERRY_MIN type *low,          \
                                     FERRY_MAX type *high) {                                                          \
    *sum += x[i];                                                                                                     \
    if (x[i] < *low) *low = x[i];                                                                                     \
    if (x[i] > *high) *high = x[i];                                                                                   \
  })

static const char of_each_type[] = EXTREMES_SOURCE(double) EXTREMES_SOURCE(float) EXTREMES_SOURCE(int32_t)
    EXTREMES_SOURCE(uint32_t) EXTREMES_SOURCE(int64_t) EXTREMES_SOURCE(uint64_t);

static const char source[] = SOURCE(
    FERRY_KERNEL void triangle(ferry_index i, FERRY_SUM int64_t *whole, FERRY_SUM double *real) {
      *whole += i + 1;
      *real += i + 1;
    }
    FERRY_KERNEL void alike(ferry_index i, FERRY_SUM double *ones, FERRY_SUM double *rising,
                            FERRY_SUM double *falling) {
      *ones += 1;
      *rising += i + 1;
      *falling -= 2 * (i + 1);
    }
    FERRY_KERNEL void plane(ferry_index i, ferry_index j, FERRY_SUM int64_t *total) { *total += (i + 1) * (j + 2); }
    FERRY_FUNCTION void add_to(double *sum, double term) { *sum += term; }
    FERRY_KERNEL void box(ferry_index i, ferry_index j, ferry_index k, FERRY_SUM int *odd, double scale,
                          FERRY_MAX float *far, FERRY_SUM double *total, FERRY_MIN long *corner) {
      *far = fmaxf(*far, (float)(i + j + k));
      if (-i * j * k < *corner) *corner = -i * j * k;
      add_to(total, scale * (i + 1) * (j + 1) * (k + 1));
      if (i % 2 == 0) return;
      ++*odd;
    }
    FERRY_KERNEL void rough(ferry_index i, ferry_index j, FERRY_SUM double *wide, FERRY_SUM float *narrow) {
      const double term = sin(i + 0.37 * j) * exp((i + j) % 23);
      *wide += term;
      *narrow += (float)term;
    }
    FERRY_KERNEL void constant(ferry_index i, double term, FERRY_SUM double *wide, FERRY_SUM float *narrow) {
      *wide += term;
      *narrow += (float)term;
    });

/* Sizes around a wave of 32, a wave of 64, a block, and several blocks. */
static void sums_of_one_to_n(void) {
  static const int64_t sizes[] = {1,   2,   31,  32,  33,   63,   64,   65,    127,
                                  129, 255, 256, 257, 1023, 1025, 4097, 65537, 300007};
  KERNEL(source, triangle);
  for (int i = 0; i < LENGTH(sizes); i++) {
    const int64_t n = sizes[i], expected = n * (n + 1) / 2;
    int64_t whole = -1;
    double real = -1;
    CHECK_OK(LAUNCH(triangle, OVER(n), WITH(ferry_arg_ptr(&whole), ferry_arg_ptr(&real))));
    if (whole != expected || real != (double)expected)
      FAIL("1 + ... + %ld gave %ld and %.17g", (long)n, (long)whole, real);
  }
}

/* The values are `offset` plus or minus small whole numbers, so sums are exact in any order. An offset far from 0
 * shows a wrong identity, a wrong sign or a lost half. The variables between the results must stay as they are. */
#define DEFINE_CASE(type, offset, lowest, highest)                                                               \
  static void reductions_of_##type(void) {                                                                       \
    static type x[3001];                                                                                         \
    KERNEL(of_each_type, of_##type);                                                                             \
    const int sizes[] = {0, 1, 33, 700, LENGTH(x)};                                                              \
    uint64_t seed = 1;                                                                                           \
    for (int trial = 0; trial < 3 * LENGTH(sizes); trial++) {                                                    \
      const int n = sizes[trial / 3];                                                                            \
      type given[6] = {9, 9, 9, 9, 9, 9}, expected[6] = {0, 9, highest, 9, lowest, 9};                           \
      for (int i = 0; i < n; i++) {                                                                              \
        x[i] = (type)(trial % 3 - 1) * (type)(offset) + (type)(random_below(&seed, 2001) - 1000);                \
        expected[0] += x[i];                                                                                     \
        if (x[i] < expected[2]) expected[2] = x[i];                                                              \
        if (x[i] > expected[4]) expected[4] = x[i];                                                              \
      }                                                                                                          \
      type *copy = upload(x, sizeof x);                                                                          \
      CHECK_OK(LAUNCH(                                                                                           \
          of_##type, OVER(n),                                                                                    \
          WITH(ferry_arg_ptr(copy), ferry_arg_ptr(given), ferry_arg_ptr(given + 2), ferry_arg_ptr(given + 4)))); \
      release(copy);                                                                                             \
      for (int k = 0; k < 6; k++)                                                                                \
        if (given[k] != expected[k])                                                                             \
          FAIL("n = %d, result %d: %.17g, not %.17g", n, k, (double)given[k], (double)expected[k]);              \
    }                                                                                                            \
  }

DEFINE_CASE(double, 1e11, -INFINITY, INFINITY)
DEFINE_CASE(float, 2000, -INFINITY, INFINITY)
DEFINE_CASE(int32_t, 500000, INT32_MIN, INT32_MAX)
DEFINE_CASE(uint32_t, 500000, 0, UINT32_MAX)
DEFINE_CASE(int64_t, 1e15, INT64_MIN, INT64_MAX)
DEFINE_CASE(uint64_t, 1e15, 0, UINT64_MAX)

static int64_t triangular(int64_t n) { return n * (n + 1) / 2; }

/* On a GPU these take turns with the same shared memory. */
static void reductions_of_one_kind_stay_apart(void) {
  KERNEL(source, alike);
  for (int64_t n = 100; n <= 100000; n *= 10) {
    double sums[3];
    CHECK_OK(LAUNCH(alike, OVER(n), WITH(ferry_arg_ptr(sums), ferry_arg_ptr(sums + 1), ferry_arg_ptr(sums + 2))));
    CHECK(sums[0] == n && sums[1] == triangular(n) && sums[2] == -2 * triangular(n));
  }
}

static void reductions_over_two_and_three_indices(void) {
  static const int64_t extents[][3] = {{1, 1, 1}, {33, 5, 3}, {2, 301, 7}, {1, 3, 1025}, {1031, 2, 2}, {1, 70001, 1}};
  KERNEL(source, plane);
  KERNEL(source, box);
  for (int e = 0; e < LENGTH(extents); e++) {
    const int64_t nx = extents[e][0], ny = extents[e][1], nz = extents[e][2];
    int64_t area;
    CHECK_OK(LAUNCH(plane, OVER(nx, ny), WITH(ferry_arg_ptr(&area))));
    CHECK(area == triangular(nx) * (triangular(ny) + ny));
    int odd;
    float far;
    double total;
    long corner;
    CHECK_OK(LAUNCH(box, OVER(nx, ny, nz),
                    WITH(ferry_arg_ptr(&odd), ferry_arg_f64(0.5), ferry_arg_ptr(&far), ferry_arg_ptr(&total),
                         ferry_arg_ptr(&corner))));
    CHECK(odd == nx / 2 * ny * nz && far == nx + ny + nz - 3 && corner == -(nx - 1) * (ny - 1) * (nz - 1));
    CHECK(total == 0.5 * triangular(nx) * triangular(ny) * triangular(nz));
  }
}

static void sums_repeat_bit_for_bit_at_any_thread_count(void) {
  KERNEL(source, rough);
  const int64_t long_side = scaled_down() ? 5003 : 200003,
                extents[][2] = {{long_side, 2}, {3, long_side / 3}, {131, 67}};
  for (int e = 0; e < LENGTH(extents); e++) {
    long double exact = 0, size = 0;
    for (int64_t j = 0; j < extents[e][1]; j++)
      for (int64_t i = 0; i < extents[e][0]; i++) {
        const double term = sin(i + 0.37 * j) * exp((i + j) % 23);
        exact += term;
        size += fabs(term);
      }
    double wide[6];
    float narrow[6];
    for (int threads = 1; threads <= 5; threads++) {
      CHECK_OK(ferry_set_num_threads(threads));
      CHECK_OK(LAUNCH(rough, OVER(extents[e][0], extents[e][1]),
                      WITH(ferry_arg_ptr(wide + threads), ferry_arg_ptr(narrow + threads))));
      CHECK(wide[threads] == wide[1] && narrow[threads] == narrow[1]);
    }
    CHECK(fabsl(wide[1] - exact) < 1e-12 * size && fabsl(narrow[1] - exact) < 1e-5 * size);
  }
  CHECK_OK(ferry_set_num_threads(0));
}

/* One running float would stop growing at 2^24 ones. */
static void long_sums_keep_their_accuracy(void) {
  if (scaled_down()) SKIP("too large for a scaled-down run");
  KERNEL(source, constant);
  const int64_t n = INT64_C(1) << 27;
  double wide;
  float narrow;
  CHECK_OK(LAUNCH(constant, OVER(n), WITH(ferry_arg_f64(0.1), ferry_arg_ptr(&wide), ferry_arg_ptr(&narrow))));
  if (!(fabs(wide / (0.1 * n) - 1) < 1e-12 && fabs(narrow / (0.1 * n) - 1) < 1e-3))
    FAIL("gave %.17g and %.9g", wide, narrow);
}

static void nan_and_infinity_reach_the_sum(void) {
  KERNEL(source, constant);
  double wide;
  float narrow;
  CHECK_OK(LAUNCH(constant, OVER(1000), WITH(ferry_arg_f64(NAN), ferry_arg_ptr(&wide), ferry_arg_ptr(&narrow))));
  CHECK(isnan(wide) && isnan(narrow));
  CHECK_OK(LAUNCH(constant, OVER(1000), WITH(ferry_arg_f64(-INFINITY), ferry_arg_ptr(&wide), ferry_arg_ptr(&narrow))));
  CHECK(wide == -INFINITY && narrow == -INFINITY);
}

static void queued_reductions_keep_their_own_results(void) {
  enum { LAUNCHES = 40 };
  KERNEL(source, triangle);
  ferry_stream streams[2];
  int64_t whole[LAUNCHES];
  double real[LAUNCHES], last;
  for (int s = 0; s < 2; s++) CHECK_OK(ferry_stream_create(device(), &streams[s]));
  for (int i = 0; i < LAUNCHES; i++)
    CHECK_OK(ferry_parallel_for(triangle, OVER(97 * i), WITH(ferry_arg_ptr(whole + i), ferry_arg_ptr(real + i)),
                                device(), streams[i % 2]));
  /* An empty loop takes its turn too, so its identity is what stays. */
  int64_t unused;
  for (int n = 5000; n >= 0; n -= 5000)
    CHECK_OK(ferry_parallel_for(triangle, OVER(n), WITH(ferry_arg_ptr(&unused), ferry_arg_ptr(&last)), device(),
                                streams[0]));
  for (int s = 0; s < 2; s++) CHECK_OK(ferry_stream_wait(streams[s]));
  for (int i = 0; i < LAUNCHES; i++) CHECK(whole[i] == triangular(97 * i) && real[i] == (double)whole[i]);
  CHECK(last == 0);
  for (int s = 0; s < 2; s++) CHECK_OK(ferry_stream_destroy(streams[s]));
}

static void a_result_is_there_once_a_later_event_has_passed(void) {
  KERNEL(source, plane);
  ferry_stream stream;
  ferry_event event;
  int64_t area = -1;
  CHECK_OK(ferry_stream_create(device(), &stream));
  CHECK_OK(ferry_event_create(&event));
  CHECK_OK(ferry_parallel_for(plane, OVER(100, 1), WITH(ferry_arg_ptr(&area)), device(), stream));
  CHECK_OK(ferry_event_record(event, stream));
  CHECK_OK(ferry_event_wait(event));
  const int64_t seen = area;
  CHECK_OK(ferry_event_destroy(event));
  CHECK_OK(ferry_stream_destroy(stream));
  CHECK(seen == 10100);
}

static void an_array_for_one_number_is_refused(void) {
  KERNEL(source, plane);
  const int invalid = FERRY_ERROR_INVALID_ARGUMENT;
  int64_t area[2] = {-1, -1};
  CHECK_REFUSED(LAUNCH(plane, OVER(100, 1), WITH(ferry_arg_array(area, sizeof area, FERRY_TYPE_I64))), invalid,
                "one number");
  CHECK(area[0] == -1 && area[1] == -1);
}

/* C narrows a stream to an int, and device 0 reads as FERRY_SYNC. */
static void a_stream_in_the_devices_place_is_refused(void) {
  KERNEL(source, plane);
  ferry_stream stream;
  int64_t area = -1;
  CHECK_OK(ferry_stream_create(device(), &stream));
  CHECK_REFUSED(ferry_parallel_for(plane, OVER(100, 1), WITH(ferry_arg_ptr(&area)), (int)stream, 0),
                FERRY_ERROR_INVALID_DEVICE, "device");
  CHECK_OK(ferry_stream_destroy(stream));
}

/* Added in order, the ones are all lost beside 2^53. So any that count were in other lanes of a vector. */
static void gcc_vectorises_a_triangle_and_an_index_as_a_double(void) {
  const ferry_device_info info = device_info();
  if (strncmp(info.architecture, "avx", 3)) SKIP("it needs a CPU device with AVX2 or AVX-512");
  if (system("printf '#if __GNUC__ < 12 || __clang__\\n#error\\n#endif\\n' | ${FERRY_CC:-cc} -E - >/dev/null 2>&1"))
    SKIP("it needs gcc 12 or later");
  static const char loops[] = SOURCE(
      FERRY_KERNEL void pairs(ferry_index i, ferry_index j, const double *x, FERRY_SUM double *total) {
        if (i > j - 2) return;
        *total += x[i] * x[4096 + j];
      }
      FERRY_KERNEL void ramp(ferry_index i, const double *x, FERRY_SUM double *total) {
        *total += x[i] * (1 + 1e-30 * i);
      });
  KERNEL(loops, pairs);
  KERNEL(loops, ramp);
  static double x[4096 + 64] = {0x1p53};
  for (int i = 1; i < 32; ++i) x[i] = 1;
  x[4096 + 63] = 1;
  double *there = upload(x, sizeof x), total;
  CHECK_OK(LAUNCH(pairs, OVER(4096, 64), WITH(ferry_arg_ptr(there), ferry_arg_ptr(&total))));
  CHECK(total > 0x1p53 && total <= 0x1p53 + 32);
  CHECK_OK(LAUNCH(ramp, OVER(4096), WITH(ferry_arg_ptr(there), ferry_arg_ptr(&total))));
  CHECK(total > 0x1p53 && total <= 0x1p53 + 32);
  release(there);
}

int main(void) {
  start_kernels();
  RUN(a_stream_in_the_devices_place_is_refused);
  RUN(an_array_for_one_number_is_refused);
  RUN(sums_of_one_to_n);
  RUN(reductions_of_double);
  RUN(reductions_of_float);
  RUN(reductions_of_int32_t);
  RUN(reductions_of_uint32_t);
  RUN(reductions_of_int64_t);
  RUN(reductions_of_uint64_t);
  RUN(reductions_of_one_kind_stay_apart);
  RUN(reductions_over_two_and_three_indices);
  RUN(sums_repeat_bit_for_bit_at_any_thread_count);
  RUN(long_sums_keep_their_accuracy);
  RUN(gcc_vectorises_a_triangle_and_an_index_as_a_double);
  RUN(nan_and_infinity_reach_the_sum);
  RUN(queued_reductions_keep_their_own_results);
  RUN(a_result_is_there_once_a_later_event_has_passed);
  return finish_kernels();
}
