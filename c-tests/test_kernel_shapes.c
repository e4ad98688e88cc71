/* Parameters with shapes, and structures. */
#include "kernels.h"

static void a_matrix_is_transposed(void) {
  double x[3][70], y[70][3];
  for (int i = 0; i < 210; i++) x[i / 70][i % 70] = i;
  FEATURE_KERNEL("shapes", transpose);
  CHECK_OK(ferry_map_enter(x, sizeof x, FERRY_MAP_TO, device()));
  void *out = device_filled(0, sizeof y);
#define TRANSPOSE(m, n, x, y) LAUNCH(transpose, OVER(70, 3), WITH(ferry_arg_i32(m), ferry_arg_i64(n), x, y))
  const ferry_arg in = ferry_arg_ptr(x), to = ferry_arg_ptr(out);
  CHECK_REFUSED(TRANSPOSE(-3, 70, in, to), FERRY_ERROR_INVALID_ARGUMENT, "parameter x has the dimension [m], which is -3");
  CHECK_REFUSED(TRANSPOSE(3, 70, ferry_arg_array(x, sizeof x - 8, FERRY_TYPE_F64), to), FERRY_ERROR_OUT_OF_RANGE,
                "parameter x[m][n] has shape [3][70], which takes 1680 bytes, but its argument is too short, with 1672");
  CHECK_REFUSED(TRANSPOSE(3, 70, in, ferry_arg_ptr((double *)out + 1)), FERRY_ERROR_OUT_OF_RANGE, "parameter y[n][m] has shape [70][3]");
  if (!on_host()) CHECK_REFUSED(TRANSPOSE(4, 70, in, to), FERRY_ERROR_OUT_OF_RANGE, "runs past the end of its map");
  CHECK(TRANSPOSE(INT32_MAX, INT64_MAX, in, to) != FERRY_SUCCESS && strstr(ferry_last_error(), "parameter x"));
  CHECK(device_bytes_are(0, out, sizeof y));
  CHECK_OK(TRANSPOSE(3, 70, in, to));
  download(y, out, sizeof y), release(out);
  CHECK_OK(ferry_map_exit(x, sizeof x, FERRY_MAP_RELEASE, device()));
  for (int i = 0; i < 210; i++) CHECK(y[i % 70][i / 70] == i);
}

static void dimensions_may_be_formulas(void) {
  float x[2][6][7][3];
  double y[2][4][5];
  for (int i = 0; i < 252; i++) x[i / 126][i / 21 % 6][i / 3 % 7][i % 3] = (float)(i * i);
  FEATURE_KERNEL("shapes", interior);
  void *in = upload(x, sizeof x), *out = device_filled(0, sizeof y);
  CHECK_REFUSED(LAUNCH(interior, OVER(5, 4, 2), WITH(ferry_arg_i32(5), ferry_arg_i32(5), ferry_arg_ptr(in), ferry_arg_ptr(out))),
                FERRY_ERROR_OUT_OF_RANGE, "has shape [2][7][7][3]");
  CHECK_OK(LAUNCH(interior, OVER(5, 4, 2), WITH(ferry_arg_i32(4), ferry_arg_i32(5), ferry_arg_ptr(in), ferry_arg_ptr(out))));
  download(y, out, sizeof y), release(in), release(out);
  for (int at = 0; at < 40; at++) {
    const int k = at / 20, j = at / 5 % 4, i = at % 5;
    CHECK(y[k][j][i] == x[k][j + 1][i + 1][2] - x[k][j][i + 2][0]);
  }
}

static void pointers_to_rows_follow_c(void) {
  double flat[32], got[2][8];
  for (int i = 0; i < 32; i++) flat[i] = i;
  FEATURE_KERNEL("shapes", rows);
  void *in = upload(flat, sizeof flat), *out = device_filled(0, sizeof got);
  CHECK_OK(LAUNCH(rows, OVER(2), WITH(ferry_arg_i32(4), ferry_arg_ptr(in), ferry_arg_ptr(out))));
  download(got, out, sizeof got), release(in), release(out);
  const double expected[2][8] = {{30, 13, 3, 6, 160, 5, 4, 1}, {94, 29, 3, 22, 160, 5, 20, 6}};
  for (int i = 0; i < 16; i++)
    if (got[i / 8][i % 8] != expected[i / 8][i % 8]) FAIL("result %d is %g", i, got[i / 8][i % 8]);
}

static void a_type_keeps_its_lengths_wherever_it_is_declared(void) {
  double x[16], got[8];
  for (int i = 0; i < 16; i++) x[i] = i;
  FEATURE_KERNEL("shapes", walk);
  void *in = upload(x, sizeof x), *out = device_filled(0, sizeof got);
  CHECK_OK(LAUNCH(walk, OVER(1), WITH(ferry_arg_i32(4), ferry_arg_ptr(in), ferry_arg_ptr(out))));
  download(got, out, sizeof got), release(in), release(out);
  const double expected[8] = {1, 9, 10, 3, 24, 6, 12, 3};
  for (int i = 0; i < 8; i++)
    if (got[i] != expected[i]) FAIL("result %d is %g", i, got[i]);
}

static void the_end_of_a_mapped_array_is_translated_too(void) {
  double x[10] = {0};
  const double *range[2] = {x, x + 9};
  long length = 0;
  FEATURE_KERNEL("shapes", length_of);
  CHECK_OK(ferry_map_enter(x, 9 * sizeof *x, FERRY_MAP_TO, device()));
  CHECK_OK(LAUNCH(length_of, OVER(1), WITH(ferry_arg_struct(range, sizeof range), ferry_arg_ptr(&length))));
  CHECK_OK(ferry_map_exit(x, 9 * sizeof *x, FERRY_MAP_RELEASE, device()));
  CHECK(length == 9);
}

typedef struct { char kind; double length[3]; float step; } box;
typedef struct { const double *from; double *to; void *unused; long shift; } arrays;

static void structures_pass_by_value(void) {
  double from[102], got[100];
  for (int i = 0; i < 102; i++) from[i] = i;
  FEATURE_KERNEL("shapes", by_value);
  FEATURE_KERNEL("shapes", own_copy);
  box b = {3, {10, 20, 30}, 0.5f};
  arrays a = {from, device_filled(0, sizeof got), got, 2};
  ferry_arg args[] = {ferry_arg_struct(&b, sizeof b), ferry_arg_i32(1000), ferry_arg_struct(&a, sizeof a)};
  if (device_is_apart())
    CHECK_REFUSED(ferry_parallel_for(by_value, OVER(100), 3, args, device(), FERRY_SYNC), FERRY_ERROR_INVALID_POINTER, "parameter a.from");
  CHECK_OK(ferry_map_enter(from, sizeof from, FERRY_MAP_TO, device()));
  ferry_stream stream;
  CHECK_OK(ferry_stream_create(device(), &stream));
  CHECK_OK(ferry_parallel_for(by_value, OVER(100), 3, args, device(), stream));
  b.step = 99; /* The launch has its own copy. */
  CHECK_OK(ferry_stream_destroy(stream));
  CHECK_OK(ferry_map_exit(from, sizeof from, FERRY_MAP_RELEASE, device()));
  download(got, a.to, sizeof got);
  for (int i = 0; i < 100; i++) CHECK(got[i] == 1000 * (i + 2) + 10 * (i % 3 + 1) + 3.5);

  CHECK_OK(LAUNCH(own_copy, OVER(100), WITH(args[0], ferry_arg_ptr(a.to))));
  download(got, a.to, sizeof got);
  for (int i = 0; i < 100; i++) CHECK(got[i] == 60 + i);

  const ferry_arg y = ferry_arg_ptr(a.to);
  CHECK_REFUSED(LAUNCH(own_copy, OVER(1), WITH(args[2], y)), FERRY_ERROR_INVALID_ARGUMENT, "b has a structure of 40 bytes, but the caller's has 32");
  CHECK_REFUSED(LAUNCH(own_copy, OVER(1), WITH(ferry_arg_ptr(&b), y)), FERRY_ERROR_INVALID_ARGUMENT, "use ferry_arg_struct");
  CHECK_REFUSED(LAUNCH(own_copy, OVER(1), WITH(args[0], args[0])), FERRY_ERROR_INVALID_ARGUMENT, "use ferry_arg_ptr");
  CHECK(LAUNCH(own_copy, OVER(1), WITH(ferry_arg_struct(NULL, sizeof b), y)) != FERRY_SUCCESS && strstr(ferry_last_error(), "NULL"));
  release(a.to);
}

static void the_size_of_structures_is_compared(void) {
  double at[4][3] = {{1, 2, 3}, {4, 5, 6}};
  FEATURE_KERNEL("shapes", move);
  void *copy = upload(at, sizeof at);
  CHECK_REFUSED(LAUNCH(move, OVER(2), WITH(ferry_arg_struct_array(copy, 3, 32))), FERRY_ERROR_INVALID_ARGUMENT,
                "parameter at has a structure of 24 bytes, but the caller's has 32");
  CHECK_REFUSED(LAUNCH(move, OVER(2), WITH(ferry_arg_struct_array(copy, 5, 24))), FERRY_ERROR_OUT_OF_RANGE, "past the end");
  CHECK_OK(LAUNCH(move, OVER(2), WITH(ferry_arg_struct_array(copy, 4, 24))));
  download(at, copy, sizeof at), release(copy);
  CHECK(at[0][2] == 4 && at[1][2] == 10);
}

static void mistakes_are_refused(void) {
#define K(parameters, body) "\nFERRY_KERNEL void k(ferry_index i, int n, " parameters ") {" body "}"
  STEP(check_not_compiled(K("double x[n][n][n][n][n]", ""), FERRY_ERROR_LIMIT, ":2: parameter x has 5 dimensions, and the limit is 4"));
  STEP(check_not_compiled(K("double x[n][i]", ""), FERRY_ERROR_COMPILE, ":2: parameter x has a length that a launch cannot work out"));
  STEP(check_not_compiled(K("double x[n][n]", "double own[2][n];"), FERRY_ERROR_COMPILE, ":2: the array own has a length that is not a constant"));
  STEP(check_not_compiled(K("double x[n][n]", "{ long n = 3, (*p)[n]; }"), FERRY_ERROR_COMPILE, ":2: n is a length in the declaration that declares it"));
  STEP(check_not_compiled("struct s { double a[385]; };" K("struct s big", ""), FERRY_ERROR_LIMIT, "3080 bytes of structures by value, and the limit is 3072"));
  STEP(check_not_compiled("struct s { int a : 3; };" K("struct s bits", ""), FERRY_ERROR_COMPILE, "pass it by pointer"));
}

int main(void) {
  start_kernels();
  RUN(a_matrix_is_transposed);
  RUN(dimensions_may_be_formulas);
  RUN(pointers_to_rows_follow_c);
  RUN(a_type_keeps_its_lengths_wherever_it_is_declared);
  RUN(the_end_of_a_mapped_array_is_translated_too);
  RUN(structures_pass_by_value);
  RUN(the_size_of_structures_is_compared);
  RUN(mistakes_are_refused);
  return finish_kernels();
}
