/* What a kernel's source may hold, how its signature may be spelt, and what a faulty source is told. */
#include "kernels.h"

#include <fcntl.h>
#include <limits.h>

enum { SOURCE_LIMIT = 1 << 20 };

/* Runs a kernel (i, double *out, double x) over `count` indices with x = 0.5. */
static void check_gives(const char *source, const char *name, int count, const double *expected) {
  ferry_kernel kernel = 0;
  STEP(create_kernel(source, name, &kernel));
  double given[64], *out = device_filled(0, sizeof given);
  CHECK_OK(LAUNCH(kernel, OVER(count), WITH(ferry_arg_array(out, sizeof given, FERRY_TYPE_F64), ferry_arg_f64(0.5))));
  CHECK_REFUSED(LAUNCH(kernel, OVER(count), WITH(ferry_arg_ptr(out), ferry_arg_f32(0.5))), FERRY_ERROR_INVALID_ARGUMENT,
                name);
  download(given, out, sizeof given);
  release(out);
  for (int i = 0; i < count; i++)
    if (!(fabs(given[i] - expected[i]) <= 1e-14 * fabs(expected[i])))
      FAIL("%s gave %.17g at index %d, not %.17g", name, given[i], i, expected[i]);
}

#define BODY "{ out[i] = x + i; }\n"
#define PLAIN_KERNEL "FERRY_KERNEL void plain(ferry_index i, double *out, double x) " BODY

static void check_plain(const char *source, const char *name) {
  check_gives(source, name, 3, (double[]){0.5, 1.5, 2.5});
}

static void spellings_of_a_signature(void) {
  static const char source[] =
      "\xef\xbb\xbf#include <math.h>\r\n"
      "  #  include <stdint.h> // caf\xc3\xa9\r\n"
      "#include <stddef.h>\n#include <stdbool.h>\n#include <float.h>\n#include <limits.h>\n"
      "/* FERRY_KERNEL void commented(ferry_index i, int decoy) {}\n#include <stdio.h>\n*/\n"
      "// FERRY_KERNEL void commented(ferry_index i, float decoy) {}\n"
      "FERRY_FUNCTION char decoy(int i) { return i ? \"FERRY_KERNEL void commented(int a) { /* \\\"\"[i] : '\"'; }\n"
      "FERRY_KERNEL void commented(ferry_index i /* ), */, double /* float */ *out, // int n,\n double x) " BODY
      "FERRY_KERNEL\r\nvoid\r\ncrlf\r\n(\r\n\tferry_index i,\r\n\tdouble\\\r\n *out,\r\n\tdouble x\r\n)\r\n" BODY
      "FERRY_KERNEL void qualified(const ferry_index i, double *const restrict out, double const x) " BODY
      "FERRY_KERNEL void gnu_restrict(ferry_index i,double*__restrict__ out,double x)" BODY
      "FERRY_KERNEL void brackets(ferry_index i, double out[], double x) " BODY
      "FERRY_KERNEL void sized(ferry_index i, double out[2 * (1 + 1)], double x) " BODY
      "typedef double real, *vector; typedef real also_real; typedef ferry_index counter;\n"
      "FERRY_KERNEL void typedefs(counter i, vector out, also_real x) " BODY
      "FERRY_KERNEL void declared(ferry_index i, double *out, double x);\n"
      "FERRY_KERNEL void declared(ferry_index i, double *out, double x) " BODY
      "FERRY_KERNEL void declared_too(ferry_index i, double *out, double x) " BODY "// no line end";
  static const char *const names[] = {"commented", "crlf",     "qualified", "gnu_restrict", "brackets",
                                      "sized",     "typedefs", "declared",  "declared_too"};
  for (int i = 0; i < LENGTH(names); i++) STEP(check_plain(source, names[i]));
}

static void the_preprocessor_shapes_signatures(void) {
  static const char source[] =
      "#define DOUBLE_PRECISION 1\n"
      "#ifndef DOUBLE_PRECISION\n#define REAL float\n#include <stdio.h>\n#else\n#define REAL double\n#endif\n"
      "#define ARRAY(type, name) type *restrict name\n"
      "FERRY_KERNEL void macros(ferry_index i, ARRAY(REAL, out), REAL x) " BODY
      "#if 0\nFERRY_KERNEL void chosen(ferry_index i, int n) {}\n#elif DOUBLE_PRECISION > 0 && !defined(ABSENT)\n"
      "FERRY_KERNEL void chosen(ferry_index i, double *out,\n#ifdef ABSENT\n int n,\n#endif\n double x) " BODY
      "#endif\n"
      "#define GENERATE(type) \\\n FERRY_KERNEL void for_##type(ferry_index i, type *out, type x) " BODY
      "GENERATE(float)\nGENERATE(double)\n"
      "#undef REAL\n#define REAL float\n#define N 3\n#define T int\n#define n 4\n#define index 5\n";
  STEP(check_plain(source, "macros"));
  STEP(check_plain(source, "chosen"));
  STEP(check_plain(source, "for_double"));
}

/* GPU compilers take C++, in which these words are reserved. */
static void words_of_cxx_are_ordinary_names(void) {
  static const char source[] = SOURCE(
      struct private { double public; };
      FERRY_FUNCTION double operator(double this, double template) { return this + template; }
      FERRY_KERNEL void delete(ferry_index try, double *class, double new) {
        struct private namespace;
        namespace.public = new;
        class[try] = operator(namespace.public, try);
      });
  STEP(check_plain(source, "delete"));
}

static void abs_keeps_its_type_and_floats_may_be_hexadecimal(void) {
  static const char source[] =
      "FERRY_KERNEL void sizes(ferry_index i, double *out, double x) {\n"
      "  const double all[] = {abs(-x), abs(-0.25f), (double)abs(i - 8589934594), (double)abs(2u - 5u),\n"
      "                        (double)abs((short)-7), 0x1.8p-1};\n"
      "  out[i] = all[i];\n"
      "}\n";
  STEP(check_gives(source, "sizes", 6, (double[]){0.5, 0.25, 8589934592.0, 3, 7, 0.75}));
}

static void structs_tables_and_helpers(void) {
  static const char source[] = SOURCE(
      typedef struct { float weight; double place[3]; } particle;
      struct pair { double low, high; };
      enum { AXES = 3 };
      static const double stretch[AXES] = {1, 10, 100};
      FERRY_FUNCTION struct pair around(double x) {
        const struct pair result = {x - 1, x + 1};
        return result;
      }
      FERRY_FUNCTION double moment(const particle *p) {
        double sum = 0;
        for (int k = 0; k < AXES; k++) sum += stretch[k] * p->place[k];
        return p->weight * sum;
      }
      FERRY_KERNEL void moments(ferry_index i, const particle *particles, struct pair *out, const double rows[][3]) {
        out[i] = around(moment(particles + i) + rows[i][2]);
      });
  KERNEL(source, moments);
  const struct {
    float weight;
    double place[3];
  } particles[] = {{2, {1, 2, 3}}, {0.5, {4, 0, 1}}};
  const double rows[2][3] = {{0, 0, 1000}, {0, 0, 2000}};
  double given[4];
  void *in = upload(particles, sizeof particles), *table = upload(rows, sizeof rows),
       *out = device_filled(0, sizeof given);
  CHECK_OK(LAUNCH(moments, OVER(2), WITH(ferry_arg_ptr(in), ferry_arg_ptr(out), ferry_arg_ptr(table))));
  download(given, out, sizeof given);
  CHECK(given[0] == 1641 && given[1] == 1643 && given[2] == 2051 && given[3] == 2053);
  release(in);
  release(table);
  release(out);
}

/* The expressions go into a kernel as text, and through this compiler and libm into the expected values. */
#define CHECK_EXPRESSIONS(...)                                                            \
  const double x = 0.5, expected[] = {__VA_ARGS__};                                       \
  STEP(                                                                                   \
      check_gives("FERRY_KERNEL void expressions(ferry_index i, double *out, double x) {" \
                  "  const double all[] = {" #__VA_ARGS__ "}; out[i] = all[i]; }",        \
                  "expressions", LENGTH(expected), expected))

static void the_standard_headers_need_no_include(void) {
  CHECK_EXPRESSIONS(exp(x), exp2(x), expm1(x), log(x), log2(x), log10(x), log1p(x), pow(x, 2.5), pow(x, 3), sqrt(x),
                    sqrt(2), cbrt(x), hypot(x, 2), sin(x), cos(x), tan(x), asin(x), acos(x), atan(x), atan2(x, -1),
                    sinh(x), cosh(x), tanh(x), erf(x), erfc(x), tgamma(x), lgamma(x), fabs(-x), floor(-x), ceil(x),
                    round(x), trunc(-3 * x), fmod(7.25, x), fmin(x, 0), fmax(x, NAN), fma(x, x, 1), copysign(2, -x),
                    ldexp(x, 3), sqrtf(2.25f), fabsf(-2.0f), 1.0 * !!isnan(x * NAN), 1.0 * !!isinf(HUGE_VAL * x),
                    1.0 * !!isfinite(x), DBL_EPSILON, DBL_MAX, FLT_MIN, 1.0 * INT_MAX, 1.0 * INT64_MIN,
                    1.0 * UINT32_MAX, 1.0 * SIZE_MAX, 1.0 * LONG_MAX, 1.0 * INT64_C(5), 1.0 * sizeof(ptrdiff_t), M_PI,
                    sqrt(2.0f) /* a double in C, but a float in C++ */);
}

typedef struct {
  const char *words[4];
  int type;
} spelling;

static const spelling spellings[] = {
    {{"double"}, FERRY_TYPE_F64},        {{"real"}, FERRY_TYPE_F64},
    {{"float"}, FERRY_TYPE_F32},         {{"SINGLE"}, FERRY_TYPE_F32},
    {{"int"}, FERRY_TYPE_I32},           {{"unsigned"}, FERRY_TYPE_I32},
    {{"int", "signed"}, FERRY_TYPE_I32}, {{"uint32_t"}, FERRY_TYPE_I32},
    {{"short", "int"}, FERRY_TYPE_I16},  {{"unsigned", "char"}, FERRY_TYPE_I8},
    {{"int8_t"}, FERRY_TYPE_I8},         {{"long"}, FERRY_TYPE_I64},
    {{"size_t"}, FERRY_TYPE_I64},        {{"long", "unsigned", "long"}, FERRY_TYPE_I64},
    {{"ferry_index"}, FERRY_TYPE_I64},   {{"ptrdiff_t"}, FERRY_TYPE_I64},
};

/* Appends a word, and one of the things that may lie between two words. */
static void put(char *source, uint64_t *seed, const char *word) {
  static const char *const gaps[] = {" ",    " ", "\t", "\n", "\r\n", "/**/", " /* int *a, ) */", " // float b,\n",
                                     " \\\n"};
  strcat(strcat(source, word), gaps[random_below(seed, LENGTH(gaps))]);
}

typedef struct {
  int count, types[FERRY_MAX_ARGS], is_array[FERRY_MAX_ARGS];
} signature;

/* Appends a kernel that adds up p times its p-th parameter. Parameter 0 is the sum. */
static signature put_kernel(char *source, uint64_t *seed, int number, int count) {
  signature s = {.count = count};
  const char *const head[] = {
      "FERRY_KERNEL", "void", text("k%d", number), "(", "ferry_index", "i", ",", "FERRY_SUM", "double", "*", "sum"};
  for (int w = 0; w < LENGTH(head); w++) put(source, seed, head[w]);
  for (int p = 1; p < count; p++) {
    const spelling *type = &spellings[random_below(seed, LENGTH(spellings))];
    const int form = random_below(seed, 5), constness = random_below(seed, 3);
    s.types[p] = type->type;
    s.is_array[p] = form < 3;
    put(source, seed, ",");
    if (constness == 1) put(source, seed, "const");
    for (int w = 0; type->words[w]; w++) put(source, seed, type->words[w]);
    if (constness == 2) put(source, seed, "const");
    if (form < 2) put(source, seed, "*");
    if (form == 1) put(source, seed, "restrict");
    put(source, seed, text("p%d_", p));
    if (form == 2) put(source, seed, "[]");
  }
  strcat(source, ") {");
  for (int p = 1; p < count; p++) strcat(source, text(" *sum += %d * (double)%sp%d_;", p, s.is_array[p] ? "*" : "", p));
  strcat(source, " }\n");
  return s;
}

/* An argument that is 1, or an array that holds 1. */
static ferry_arg one_of(int type, int is_array, char *ones) {
  if (is_array) return ferry_arg_array(ones + 8 * type, 8, type);
  if (type == FERRY_TYPE_F64) return ferry_arg_f64(1);
  if (type == FERRY_TYPE_F32) return ferry_arg_f32(1);
  return type == FERRY_TYPE_I64 ? ferry_arg_i64(1) : ferry_arg_i32(1);
}

static void random_signatures(void) {
  static char source[1 << 16] = "typedef double real;\n#define SINGLE float\n";
  signature signatures[12];
  uint64_t seed = 1;
  for (int k = 0; k < LENGTH(signatures); k++)
    signatures[k] = put_kernel(source, &seed, k, k ? 2 + random_below(&seed, 16) : FERRY_MAX_ARGS);
  const union {
    int8_t i8;
    int16_t i16;
    int32_t i32;
    int64_t i64;
    float f32;
    double f64;
  } by_type[] = {[FERRY_TYPE_I8].i8 = 1,   [FERRY_TYPE_I16].i16 = 1, [FERRY_TYPE_I32].i32 = 1,
                 [FERRY_TYPE_I64].i64 = 1, [FERRY_TYPE_F32].f32 = 1, [FERRY_TYPE_F64].f64 = 1};
  char *ones = upload(by_type, sizeof by_type);
  for (int k = 0; k < LENGTH(signatures); k++) {
    const signature *s = &signatures[k];
    ferry_kernel kernel = 0;
    STEP(create_kernel(source, text("k%d", k), &kernel));
    double sum;
    ferry_arg args[FERRY_MAX_ARGS] = {ferry_arg_ptr(&sum)};
    for (int p = 1; p < s->count; p++) args[p] = one_of(s->types[p], s->is_array[p], ones);
    CHECK_OK(ferry_parallel_for(kernel, OVER(2), s->count, args, device(), FERRY_SYNC));
    CHECK(sum == s->count * (s->count - 1));
    for (int p = 1; p < s->count; p++) {
      const ferry_arg right = args[p];
      for (int type = FERRY_TYPE_I32; type <= FERRY_TYPE_F64; type++)
        for (int is_array = 0; is_array < 2; is_array++) {
          args[p] = one_of(type, is_array, ones);
          if (args[p].kind == right.kind && args[p].type == right.type) continue;
          CHECK_REFUSED(ferry_parallel_for(kernel, OVER(2), s->count, args, device(), FERRY_SYNC),
                        FERRY_ERROR_INVALID_ARGUMENT, text("p%d_", p));
        }
      args[p] = right;
    }
  }
  release(ones);
}

static void check_source_refused(const char *source, const char *name, const char *words) {
  ferry_kernel untouched = 77;
  const int status = ferry_kernel_create(source, name, &untouched);
  if (compiler_is_missing(status)) SKIP(ferry_last_error());
  const int fitting =
      status == FERRY_ERROR_COMPILE || status == FERRY_ERROR_INVALID_ARGUMENT || status == FERRY_ERROR_LIMIT;
  if (!fitting || !strstr(ferry_last_error(), words))
    FAIL("%s\ngave %s, \"%s\"; expected \"%s\"", source, ferry_status_name(status), ferry_last_error(), words);
  CHECK(untouched == 77);
}

/* Compilers write "file:12:" or "file(12)". */
static int error_is_at_line(int line) {
  return strstr(ferry_last_error(), text(":%d:", line)) || strstr(ferry_last_error(), text("(%d)", line));
}

static void a_compile_error_has_the_users_line(void) {
  static const char source[] =
      "#include <math.h>\r\n/* two\r\nlines */\r\n#define TWICE(x) \\\r\n (2 * (x))\r\n#if 0\r\n\r\n#endif\r\n"
      "FERRY_KERNEL void broken(ferry_index i,\r\n double *out) {\r\n out[i] = TWICE(1) +\r\n  misspelt;\r\n}\r\n";
  STEP(check_source_refused(source, "broken", "misspelt"));
  CHECK(ferry_last_status() == FERRY_ERROR_COMPILE && error_is_at_line(12));
  ferry_kernel kernel;
  write_text(scratch("mine.c"), source);
  CHECK_REFUSED(ferry_kernel_create_from_file(scratch("mine.c"), "broken", &kernel), FERRY_ERROR_COMPILE, "mine.c");
  CHECK(error_is_at_line(12));
}

static void faulty_sources_are_told_why(void) {
  static const char *const cases[][2] = {
      {"FERRY_KERNEL void other(ferry_index i) {}", "other"},
      {"void k(ferry_index i) {}", "FERRY_KERNEL"},
      {"", "FERRY_KERNEL"},
      {"FERRY_KERNEL void k(double *a) {}", "ferry_index"},
      {"FERRY_KERNEL void k(int i, double *a) {}", "ferry_index"},
      {"FERRY_KERNEL double k(ferry_index i) { return 1; }", "void"},
      {"struct s; FERRY_KERNEL void k(ferry_index i, struct s incomplete) {}", "incomplete"},
      {"FERRY_KERNEL void k(ferry_index i, FERRY_SUM double no_pointer) {}", "no_pointer"},
      {"FERRY_KERNEL void k(ferry_index i, FERRY_MAX short *too_narrow) {}", "too_narrow"},
      {"FERRY_KERNEL void k(ferry_index i, long double too_wide) {}", "too_wide"},
      {"FERRY_KERNEL void k(ferry_index i, mystery a) {}", "mystery"},
      {"#include <time.h>\nFERRY_KERNEL void k(ferry_index i) {}", "time.h"},
      {"#include \"mine.h\"\nFERRY_KERNEL void k(ferry_index i) {}", "mine.h"},
      {"#error my own words\nFERRY_KERNEL void k(ferry_index i) {}", "my own words"},
      {"FERRY_KERNEL void k(ferry_index i, double *a) { a[i] = never_declared(1); }", "never_declared"},
      {"FERRY_KERNEL void k(ferry_index i, const double *fixed) { fixed[i] = 1; }", "fixed"},
      {"FERRY_KERNEL void k(ferry_index i) {} /* open", "comment"},
      {"#if 1\nFERRY_KERNEL void k(ferry_index i) {}", "#"},
  };
  for (int i = 0; i < LENGTH(cases) && tally.current != CASE_SKIPPED; i++)
    check_source_refused(cases[i][0], "k", cases[i][1]);
}

static void too_many_parameters_are_refused(void) {
  char source[1024] = "FERRY_KERNEL void k(ferry_index i";
  for (int p = 0; p <= FERRY_MAX_ARGS; p++) strcat(source, text(", int p%d", p));
  STEP(check_source_refused(strcat(source, ") {}"), "k", text("%d", FERRY_MAX_ARGS)));
}

static void a_source_cut_inside_its_signature_is_refused(void) {
  char source[] = "typedef double real; /* c */ FERRY_KERNEL void k(ferry_index i, const real a[], FERRY_SUM real *s";
  for (size_t length = strlen(source); length > 0; length -= scaled_down() && length > 9 ? 9 : 1) {
    source[length] = '\0';
    STEP(check_source_refused(source, "k", ""));
  }
}

static void macros_that_explode_are_refused(void) {
  char source[2048] = "#define M0 a,\n";
  for (int level = 1; level <= 40; level++) strcat(source, text("#define M%d M%d M%d\n", level, level - 1, level - 1));
  if (getenv("TEST_SMALL")) SKIP("too large for a scaled-down run");
  STEP(check_source_refused(strcat(source, "FERRY_KERNEL void k(ferry_index i, M40) {}"), "k", "macro"));
}

static void the_size_limit_is_exact(void) {
  static char source[SOURCE_LIMIT + 2];
  ferry_kernel kernel;
  memset(source, ' ', SOURCE_LIMIT + 1);
  memcpy(source, PLAIN_KERNEL, strlen(PLAIN_KERNEL));
  CHECK_REFUSED(ferry_kernel_create(source, "plain", &kernel), FERRY_ERROR_LIMIT, "MiB");
  write_text(scratch("large.c"), source);
  CHECK_REFUSED(ferry_kernel_create_from_file(scratch("large.c"), "plain", &kernel), FERRY_ERROR_LIMIT, "MiB");
  source[SOURCE_LIMIT] = '\0';
  STEP(check_plain(source, "plain"));
}

static void source_can_come_from_a_file_or_from_memory(void) {
  static const char source[] = "FERRY_KERNEL void count(ferry_index i, FERRY_SUM int *n) { ++*n; }and no further";
  const size_t size = sizeof source - sizeof "and no further";
  ferry_kernel kernels[2];
  write_file(scratch("it's \"odd\".c"), source, size);
  CHECK_OK_IF_INSTALLED(ferry_kernel_create_from_file(scratch("it's \"odd\".c"), "count", &kernels[0]));
  CHECK_OK(ferry_kernel_create_from_memory(source, size, "count", &kernels[1]));
  CHECK(remove(scratch("it's \"odd\".c")) == 0);
  for (int k = 0; k < 2; k++) {
    int n;
    CHECK_OK(LAUNCH(kernels[k], OVER(42), WITH(ferry_arg_ptr(&n))));
    CHECK(n == 42);
    CHECK_OK(ferry_kernel_destroy(kernels[k]));
  }
}

static void a_kernel_prints(void) {
  KERNEL("#include <stdio.h>\n"
         "FERRY_KERNEL void say(ferry_index i, float x) { if (i == 2) printf(\"%ld: %.2f %s\\n\", (long)i, x, \"here\"); }",
         say);
  fflush(stdout);
  const int terminal = dup(STDOUT_FILENO), capture = open(scratch("stdout"), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  require(terminal >= 0 && capture >= 0 && dup2(capture, STDOUT_FILENO) >= 0, "capturing stdout");
  const int status = LAUNCH(say, OVER(5), WITH(ferry_arg_f32(0.25f)));
  fflush(stdout);
  dup2(terminal, STDOUT_FILENO);
  close(terminal), close(capture);
  CHECK_OK(status);
  char *printed = read_file(scratch("stdout"), NULL);
  const int is_right = strcmp(printed, "2: 0.25 here\n") == 0;
  free(printed);
  CHECK(is_right);
}

static void bad_arguments_at_creation_are_refused(void) {
  const int invalid = FERRY_ERROR_INVALID_ARGUMENT;
  ferry_kernel kernel;
  CHECK_REFUSED(ferry_kernel_create(NULL, "plain", &kernel), invalid, "source");
  CHECK_REFUSED(ferry_kernel_create(PLAIN_KERNEL, NULL, &kernel), invalid, "name");
  CHECK_REFUSED(ferry_kernel_create(PLAIN_KERNEL, "plain", NULL), invalid, "kernel");
  CHECK_REFUSED(ferry_kernel_create_from_file(NULL, "plain", &kernel), invalid, "path");
  CHECK_REFUSED(ferry_kernel_create_from_memory(NULL, 10, "plain", &kernel), invalid, "data");
  CHECK_REFUSED(ferry_kernel_create_from_file(scratch("missing.c"), "plain", &kernel), FERRY_ERROR_FILE, "missing.c");
  CHECK_REFUSED(ferry_kernel_create_from_file("data", "plain", &kernel), FERRY_ERROR_FILE, "data");
  CHECK(ferry_kernel_create_from_file("data/h2o_ccpvdz.h5", "plain", &kernel) != FERRY_SUCCESS);
  CHECK(ferry_last_status() == FERRY_ERROR_FILE || ferry_last_status() == FERRY_ERROR_COMPILE);
}

int main(void) {
  start_kernels();
  RUN(spellings_of_a_signature);
  RUN(the_preprocessor_shapes_signatures);
  RUN(words_of_cxx_are_ordinary_names);
  RUN(abs_keeps_its_type_and_floats_may_be_hexadecimal);
  RUN(structs_tables_and_helpers);
  RUN(the_standard_headers_need_no_include);
  RUN(random_signatures);
  RUN(a_compile_error_has_the_users_line);
  RUN(faulty_sources_are_told_why);
  RUN(too_many_parameters_are_refused);
  RUN(a_source_cut_inside_its_signature_is_refused);
  RUN(macros_that_explode_are_refused);
  RUN(the_size_limit_is_exact);
  RUN(source_can_come_from_a_file_or_from_memory);
  RUN(a_kernel_prints);
  RUN(bad_arguments_at_creation_are_refused);
  return finish_kernels();
}
