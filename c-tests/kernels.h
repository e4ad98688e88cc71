/* Short forms for creating and launching users' kernels in the tests. */
#ifndef FERRY_TESTS_KERNELS_H
#define FERRY_TESTS_KERNELS_H

#include "workbench.h"

/* Turns C code into a kernel's source string. The code must have no preprocessor lines. */
#define SOURCE(...) #__VA_ARGS__

/* Each of these expands to a count and an array, as ferry_parallel_for takes them. */
#define OVER(...) \
  LENGTH(((int64_t[]){__VA_ARGS__})), (int64_t[]) { __VA_ARGS__ }
#define WITH(...) \
  LENGTH(((ferry_arg[]){__VA_ARGS__})), (ferry_arg[]) { __VA_ARGS__ }

#define LAUNCH(kernel, over, with) ferry_parallel_for(kernel, over, with, device(), FERRY_SYNC)

static ferry_kernel created[256];
static int created_num;

/* Creates a kernel that lives until finish_kernels(). */
static inline void create_kernel(const char *source, const char *name, ferry_kernel *kernel) {
  CHECK_OK_IF_INSTALLED(ferry_kernel_create(source, name, kernel));
  require(created_num < LENGTH(created), "room for another kernel");
  created[created_num++] = *kernel;
}

/* Declares a variable that holds the kernel of the same name. */
#define KERNEL(source, name) \
  ferry_kernel name = 0;     \
  STEP(create_kernel(source, #name, &name))

/* Likewise, for a kernel of data/features/FILE.c. */
#define FEATURE_KERNEL(file, name)                                      \
  char *name##_source = read_file("data/features/" file ".c", NULL);    \
  ferry_kernel name = 0;                                                \
  create_kernel(name##_source, #name, &name);                           \
  STEP(free(name##_source))

/* Checks that a source is refused with this status, and a message that has these words. */
static inline void check_not_compiled(const char *source, int status, const char *words) {
  ferry_kernel kernel = 0;
  const int given = ferry_kernel_create(source, "k", &kernel);
  if (given == FERRY_SUCCESS) ferry_kernel_destroy(kernel);
  if (compiler_is_missing(given)) SKIP(ferry_last_error());
  if (given != status || !strstr(ferry_last_error(), words))
    FAIL("%s\ngave %s, \"%s\"; expected \"%s\"", source, ferry_status_name(given), ferry_last_error(), words);
}

/* Keeps the tests out of the user's own cache. */
static inline void start_kernels(void) { setenv("FERRY_CACHE_DIR", scratch("cache"), 0); }

static inline int finish_kernels(void) {
  while (created_num) require(ferry_kernel_destroy(created[--created_num]) == FERRY_SUCCESS, "ferry_kernel_destroy");
  return finish();
}

#endif
