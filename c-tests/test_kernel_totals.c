/* Reductions of arrays, results that stay on the device, and atomics. */
#include "kernels.h"

static void arrays_are_reduced(void) {
  static const int sizes[] = {0, 1, 255, 257, 3001};
  static double r[3001][3];
  uint64_t seed = 1;
  for (int i = 0; i < 3 * 3001; i++) r[i / 3][i % 3] = random_below(&seed, 2001) - 1000;
  FEATURE_KERNEL("totals", moments);
  void *copy = upload(r, sizeof r), *on_device = device_filled(1, 9 * sizeof(double));
  for (int at = 0; at < LENGTH(sizes); at++) {
    double centre[3] = {1, 1, 1}, virial[9];
    float low[3];
    long high[3];
    CHECK_OK(LAUNCH(moments, OVER(sizes[at]), WITH(ferry_arg_ptr(copy), ferry_arg_array(centre, sizeof centre, FERRY_TYPE_F64),
                                                   ferry_arg_ptr(on_device), ferry_arg_ptr(low), ferry_arg_ptr(high))));
    download(virial, on_device, sizeof virial);
    for (int a = 0; a < 9; a++) {
      double sum = 0, product = 0, least = INFINITY, most = -0x1p63;
      for (int i = 0; i < sizes[at]; i++) {
        const double x = r[i][a % 3];
        sum += x, product += r[i][a / 3] * x, least = fmin(least, x), most = fmax(most, x);
      }
      CHECK(centre[a % 3] == sum && virial[a] == product && low[a % 3] == least && high[a % 3] == (long)most);
    }
  }
  release(copy), release(on_device);
}

static void histograms_are_reduced(void) {
  int counts[300], expected[300] = {0};
  long marks[30];
  unsigned last[20];
  for (int i = 0; i < 3 * 210; i++) expected[(i / 3 * (i / 3) + i % 3) % 300]++;
  FEATURE_KERNEL("totals", histogram);
  CHECK_OK(LAUNCH(histogram, OVER(210, 3), WITH(ferry_arg_ptr(counts), ferry_arg_ptr(marks), ferry_arg_ptr(last))));
  CHECK(!memcmp(counts, expected, sizeof counts));
  for (unsigned i = 0; i < 20; i++) CHECK(marks[i] == 2 * 7 * 3 && last[i] == (i < 10 ? 200 + i : 180 + i));

  const ferry_arg rest[] = {ferry_arg_ptr(marks), ferry_arg_ptr(last)};
  CHECK_REFUSED(LAUNCH(histogram, OVER(1, 1), WITH(ferry_arg_array(counts, 400, FERRY_TYPE_I32), rest[0], rest[1])),
                FERRY_ERROR_OUT_OF_RANGE, "parameter counts[BINS] has shape [300], which takes 1200 bytes");
  void *small = device_filled(0, 1196);
  CHECK_REFUSED(LAUNCH(histogram, OVER(1, 1), WITH(ferry_arg_ptr(small), rest[0], rest[1])), FERRY_ERROR_OUT_OF_RANGE,
                "4 bytes past the end");
  release(small);
}

static long long waits_and_downloads(void) {
  return driver_calls("cuStreamSynchronize", "hipStreamSynchronize") + driver_calls("cuMemcpyDtoHAsync_v2", "hipMemcpyDtoHAsync");
}

/* One kernel's total feeds the next, and the host neither waits nor copies. */
static void a_total_stays_on_the_device(void) {
  enum { N = 1000 };
  static double x[N], got[N];
  for (int i = 0; i < N; i++) x[i] = sin(i);
  FEATURE_KERNEL("totals", squares);
  FEATURE_KERNEL("totals", divide);
  double *copy = upload(x, sizeof x), on_host = 0, mapped = -1;
  int *lowest = device_filled(0, sizeof *lowest), least = 0;
  ferry_stream stream;
  CHECK_OK(ferry_stream_create(device(), &stream));
  CHECK_OK(ferry_parallel_for(squares, OVER(N), WITH(ferry_arg_ptr(copy), ferry_arg_ptr(&on_host), ferry_arg_ptr(&least)), device(), stream));
  CHECK_OK(ferry_stream_wait(stream));
  CHECK_OK(ferry_map_enter(&mapped, sizeof mapped, FERRY_MAP_TO, device()));

  const long long before = waits_and_downloads();
  CHECK_OK(ferry_parallel_for(squares, OVER(N), WITH(ferry_arg_ptr(copy), ferry_arg_ptr(&mapped), ferry_arg_ptr(lowest)), device(), stream));
  CHECK_OK(ferry_parallel_for(divide, OVER(N), WITH(ferry_arg_ptr(copy), ferry_arg_ptr(&mapped)), device(), stream));
  CHECK(waits_and_downloads() == before || getenv("FERRY_CHECK"));
  CHECK_OK(ferry_stream_destroy(stream));
  CHECK(mapped == -1 || device() == ferry_get_initial_device());
  CHECK_OK(ferry_map_exit(&mapped, sizeof mapped, FERRY_MAP_FROM, device()));
  CHECK(mapped == on_host && fabs(mapped - (N / 2.0 - sin(N) * cos(N - 1) / (2 * sin(1)))) < 1e-10);
  download(got, copy, sizeof got), download(&least, lowest, sizeof least);
  CHECK(least == 4 && got[N - 1] == x[N - 1] / mapped);

  /* The result may replace an input. */
  CHECK_OK(LAUNCH(squares, OVER(2), WITH(ferry_arg_ptr(copy + 1), ferry_arg_ptr(copy + 1), ferry_arg_ptr(lowest))));
  download(x, copy, 2 * sizeof *x);
  CHECK(fabs(x[1] - got[1] * got[1] - got[2] * got[2]) < 1e-18);
  release(copy), release(lowest);
}

#define ATOMICS_TEST(T, lowest)                                                                               \
  static void atomics_of_##T(void) {                                                                          \
    enum { N = 3000 };                                                                                        \
    static T x[N];                                                                                            \
    T cells[4] = {50, 50, 50, 50};                                                                            \
    double all = 50, replaced = 0;                                                                            \
    int winners = 0;                                                                                          \
    for (int i = 0; i < N; i++) all += (double)(x[i] = (T)(i * 7 % N + lowest));                              \
    FEATURE_KERNEL("totals", atomics_##T);                                                                    \
    void *in = upload(x, sizeof x), *out = upload(cells, sizeof cells);                                       \
    CHECK_OK(LAUNCH(atomics_##T, OVER(N),                                                                     \
                    WITH(ferry_arg_ptr(in), ferry_arg_ptr(out), ferry_arg_ptr(&replaced), ferry_arg_ptr(&winners)))); \
    download(cells, out, sizeof cells), release(in), release(out);                                            \
    CHECK(cells[0] == (lowest < 50 ? lowest : 50) && cells[1] == (T)(N - 1 + lowest));                        \
    CHECK(replaced + (double)cells[2] == all && winners == 1 && cells[3] >= 100);                             \
  }
ATOMICS_TEST(double, -1000.5)
ATOMICS_TEST(float, -1000.5)
ATOMICS_TEST(int32_t, -1000)
ATOMICS_TEST(uint32_t, 2147483000u)
ATOMICS_TEST(int64_t, -1000)
ATOMICS_TEST(uint64_t, 7u)

static void mistakes_are_refused(void) {
  STEP(check_not_compiled("\nFERRY_KERNEL void k(ferry_index i, FERRY_SUM int a[1000], FERRY_MAX float b[5][5]) {}",
                            FERRY_ERROR_LIMIT, ":2: the reductions of kernel k have 1025 numbers, and the limit is 1024"));
  STEP(check_not_compiled("FERRY_KERNEL void k(ferry_index i, int n, FERRY_SUM int a[n]) {}", FERRY_ERROR_COMPILE,
                            "parameter a is a reduction, so its length must be a constant"));
  STEP(check_not_compiled("FERRY_KERNEL void k(ferry_index i, FERRY_SUM int a[3]) {\na[3] += 1; }", FERRY_ERROR_COMPILE,
                            ":2: a is a reduction of length 3, and has no element 3"));
}

int main(void) {
  start_kernels();
  RUN(arrays_are_reduced);
  RUN(histograms_are_reduced);
  RUN(a_total_stays_on_the_device);
  RUN(atomics_of_double);
  RUN(atomics_of_float);
  RUN(atomics_of_int32_t);
  RUN(atomics_of_uint32_t);
  RUN(atomics_of_int64_t);
  RUN(atomics_of_uint64_t);
  RUN(mistakes_are_refused);
  return finish_kernels();
}
