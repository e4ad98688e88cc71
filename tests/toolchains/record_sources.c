/* With LD_PRELOAD, copies each kernel source that ferry accepts into the folder RECORDED_SOURCES.
   A source's options follow it, in a last line "// options: ...". */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <ferry.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REAL(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

static void record(const char *source, size_t bytes, const char *options) {
  if (!bytes || source[0] == '\x89') return; /* compiled already */
  char path[4096];
  snprintf(path, sizeof path, "%s/XXXXXX.c", getenv("RECORDED_SOURCES"));
  FILE *file = fdopen(mkstemps(path, 2), "w");
  if (!file || fwrite(source, 1, bytes, file) != bytes) abort();
  /* A source may be as long as the limit already. */
  if ((*options && fprintf(file, "\n// options: %s\n", options) < 0) || fclose(file)) abort();
}

int ferry_kernel_create(const char *source, const char *name, ferry_kernel *kernel) {
  const int status = REAL(ferry_kernel_create)(source, name, kernel);
  if (status == FERRY_SUCCESS) record(source, strlen(source), "");
  return status;
}

int ferry_kernel_create_with_options(const char *source, const char *name, const char *options, ferry_kernel *kernel) {
  const int status = REAL(ferry_kernel_create_with_options)(source, name, options, kernel);
  if (status == FERRY_SUCCESS) record(source, strlen(source), options);
  return status;
}

int ferry_kernel_create_from_memory(const void *data, size_t bytes, const char *name, ferry_kernel *kernel) {
  const int status = REAL(ferry_kernel_create_from_memory)(data, bytes, name, kernel);
  if (status == FERRY_SUCCESS) record(data, bytes, "");
  return status;
}

static void record_file(const char *path, const char *options) {
  enum { SOURCE_LIMIT = 1 << 20 };
  char *source = malloc(SOURCE_LIMIT);
  FILE *file = fopen(path, "r");
  if (!source || !file) abort();
  size_t bytes = fread(source, 1, SOURCE_LIMIT - 1, file);
  source[bytes] = 0;
  /* A source with headers must stay beside them. */
  char whole_path[4096];
  if (*source != '\x89' && strstr(source, "#include \"") && realpath(path, whole_path))
    bytes = (size_t)sprintf(source, "#include \"%s\"\n", whole_path);
  record(source, bytes, options);
  fclose(file);
  free(source);
}

int ferry_kernel_create_from_file(const char *path, const char *name, ferry_kernel *kernel) {
  const int status = REAL(ferry_kernel_create_from_file)(path, name, kernel);
  if (status == FERRY_SUCCESS) record_file(path, "");
  return status;
}

int ferry_kernel_create_from_file_with_options(const char *path, const char *name, const char *options,
                                               ferry_kernel *kernel) {
  const int status = REAL(ferry_kernel_create_from_file_with_options)(path, name, options, kernel);
  if (status == FERRY_SUCCESS) record_file(path, options);
  return status;
}
