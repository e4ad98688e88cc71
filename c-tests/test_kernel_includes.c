/* The user's headers, and defines given at creation. */
#include "kernels.h"

static void check_sum(int status, ferry_kernel kernel, long expected) {
  long sum = 0;
  CHECK_OK_IF_INSTALLED(status);
  require(created_num < LENGTH(created), "room for another kernel");
  created[created_num++] = kernel;
  CHECK_OK(LAUNCH(kernel, OVER(1), WITH(ferry_arg_ptr(&sum))));
  if (sum != expected) FAIL("the sum is %ld, not %ld", sum, expected);
}

static void check_file(const char *options, long expected) {
  ferry_kernel kernel = 0;
  const int status = ferry_kernel_create_from_file_with_options(scratch("main.c"), "k", options, &kernel);
  check_sum(status, kernel, expected);
}

static void headers_are_found_and_followed(void) {
  require(mkdir(scratch("my headers"), 0700) == 0, "mkdir");
  write_text(scratch("main.c"), "#include <stdio.h>\n#include \"near.h\"\n#define FAR <far.h>\n#include FAR\n#include \"near.h\"\n"
                                "#if 0\n#include \"absent.h\"\n#endif\n"
                                "FERRY_KERNEL void k(ferry_index i, FERRY_SUM long *sum) { *sum = near + far() + SCALE(2) + ON + __LINE__; }\n");
  write_text(scratch("near.h"), "\xef\xbb\xbf#pragma once\r\nenum { near = 1000 };");
  write_text(scratch("my headers/far.h"), "#ifndef FAR_H\n#define FAR_H\n#include \"inner.h\"\nstatic int far(void) { return INNER * __LINE__; }\n#endif\n");
  write_text(scratch("my headers/inner.h"), "#include \"far.h\"\n#define INNER 10000\n");
  char options[1200];
  snprintf(options, sizeof options, "-I '%s' -DON -D 'SCALE(x)=(100 * (x)) // no more'", scratch("my headers"));
  STEP(check_file(options, 41210));

  /* The first kernel is still alive, and its code is in the cache. */
  write_text(scratch("my headers/inner.h"), "#define INNER 20000\n");
  STEP(check_file(options, 81210));
  STEP(check_file(text("%s -DON=5", options), 81214));

  ferry_kernel kernel = 0;
  const int status = ferry_kernel_create_with_options("#include \"near.h\"\nFERRY_KERNEL void k(ferry_index i, FERRY_SUM long *sum) { *sum = near + N; }",
                                                      "k", text("-I%s -DN=-1", scratch("")), &kernel);
  STEP(check_sum(status, kernel, 999));
}

static void check_refused(const char *header, int status, const char *words) {
  ferry_kernel kernel = 0;
  write_text(scratch("bad.c"), "\n#include \"a.h\"\nFERRY_KERNEL void k(ferry_index i) {\n AFTER; }\n");
  write_text(scratch("a.h"), header);
  const int given = ferry_kernel_create_from_file(scratch("bad.c"), "k", &kernel);
  if (compiler_is_missing(given)) SKIP(ferry_last_error());
  CHECK_REFUSED(given, status, words);
}

static void mistakes_name_their_file_and_line(void) {
  STEP(check_refused("\n\n#include \"absent.h\"\n", FERRY_ERROR_COMPILE, "a.h:3: cannot include absent.h, which is not found"));
  STEP(check_refused("#include <mpi.h>\n", FERRY_ERROR_COMPILE, "a.h:1: cannot include mpi.h"));
  STEP(check_refused("#include \"/dev/zero\"\n", FERRY_ERROR_COMPILE, "a.h:1: cannot include /dev/zero"));
  write_text(scratch("b.h"), "#include \"a.h\"\n");
  STEP(check_refused("#include \"b.h\"\n", FERRY_ERROR_COMPILE, "b.h:1: this #include is circular"));
  STEP(check_refused("\n#if 1\n", FERRY_ERROR_COMPILE, "a.h:2: this #if has no #endif"));
  STEP(check_refused("\n\n\n\n\n#define AFTER static int count; count++\n", FERRY_ERROR_COMPILE, "bad.c:4: count is static"));
  STEP(check_refused("#define AFTER\n\nstatic int f(void) { return undeclared; }\n", FERRY_ERROR_COMPILE, "a.h"));
  CHECK(strstr(ferry_last_error(), "a.h:3") || strstr(ferry_last_error(), "a.h(3)"));
  for (int level = 0; level < 40; level++)
    write_text(scratch(text("%d.h", level)), level == 39 ? "" : text("#include \"%d.h\"\n#include \"%d.h\"\n", level + 1, level + 1));
  STEP(check_refused("#include \"0.h\"\n", FERRY_ERROR_LIMIT, "10000 files"));
}

static void bad_options_are_refused(void) {
  static const char *const cases[][2] = {{"-O3", "only -I FOLDER and -D NAME=VALUE"}, {"-I", "options ends in -I"},
                                         {"-D'A", "a quote with no end"},             {"-D1x=2", "is not NAME or NAME=VALUE"},
                                         {"-D'A=1\n#error'", "on one line"},          {"-DA=/*", "is not NAME"}};
  ferry_kernel kernel = 0;
  for (int at = 0; at < LENGTH(cases); at++)
    CHECK_REFUSED(ferry_kernel_create_with_options("FERRY_KERNEL void k(ferry_index i) {}", "k", cases[at][0], &kernel),
                  FERRY_ERROR_INVALID_ARGUMENT, cases[at][1]);
  CHECK_REFUSED(ferry_kernel_create_with_options("", "k", NULL, &kernel), FERRY_ERROR_INVALID_ARGUMENT, "options is NULL");
  CHECK(kernel == 0);
}

int main(void) {
  start_kernels();
  RUN(headers_are_found_and_followed);
  RUN(mistakes_name_their_file_and_line);
  RUN(bad_options_are_refused);
  return finish_kernels();
}
