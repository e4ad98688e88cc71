/* A program that has its own HDF5, locale and exit handler. It does what its arguments say, in order:
 *
 *   global=LIBRARY, local=LIBRARY   opens a library, whose HDF5 is then the program's
 *   use                             opens water.h5 with the program's HDF5
 *   handler, old_handler            installs an error handler in that HDF5, by its newer or its older interface
 *   provoke                         makes that HDF5 fail, which must call the handler for the first time
 *   locale                          takes the locale from the environment; it must have a decimal comma
 *   read=PATH, refuse=PATH          has ferry read water, or refuse a damaged file on a second thread
 *   copies=N                        checks that the process has N copies of HDF5 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <ferry.h>
#include <link.h>
#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *library = RTLD_DEFAULT;
static int reports, has_locale;

static void require(int condition, const char *what) {
  if (condition) return;
  printf("failed: %s (%s)\n", what, ferry_last_error());
  exit(1);
}

static void *hdf5(const char *name) {
  void *function = dlsym(library, name);
  require(function != NULL, name);
  return function;
}

static int64_t open_file(const char *path) {
  return ((int64_t (*)(const char *, unsigned, int64_t))hdf5("H5Fopen"))(path, 0, 0);
}

static int count_report(int64_t stack, void *counter) { return (void)stack, ++*(int *)counter, 0; }
static int count_old_report(void *counter) { return count_report(0, counter); }

static int count_copy(struct dl_phdr_info *object, size_t size, void *counter) {
  *(int *)counter += strstr(object->dlpi_name, "/libhdf5") && !strstr(object->dlpi_name, "_hl");
  return (void)size, 0;
}

static void read_water(const char *path) {
  ferry_basis basis;
  ferry_orthonormality found = {.struct_size = sizeof found};
  require(!ferry_basis_read_trexio(path, FERRY_HOST, &basis), path);
  require(!ferry_basis_check_orthonormality(basis, &found) && found.deviation_up < 1e-12, "the numbers are whole");
  require(!ferry_basis_destroy(basis), "destroying the basis");
}

static void *refuse(void *path) {
  ferry_basis basis;
  require(ferry_basis_read_trexio(path, FERRY_HOST, &basis) == FERRY_ERROR_FILE, path);
  return NULL;
}

static void act(const char *action, char *value) {
  if (!strcmp(action, "global") || !strcmp(action, "local")) {
    library = dlopen(value, RTLD_LAZY | (*action == 'g' ? RTLD_GLOBAL : RTLD_LOCAL));
    require(library != NULL, value);
  } else if (!strcmp(action, "use")) {
    const int64_t file = open_file("water.h5");
    require(file >= 0 && ((int (*)(int64_t))hdf5("H5Fclose"))(file) >= 0, action);
  } else if (!strcmp(action, "handler")) {
    ((int (*)(int64_t, int (*)(int64_t, void *), void *))hdf5("H5Eset_auto2"))(0, count_report, &reports);
  } else if (!strcmp(action, "old_handler")) {
    ((int (*)(int (*)(void *), void *))hdf5("H5Eset_auto1"))(count_old_report, &reports);
  } else if (!strcmp(action, "provoke")) {
    require(reports == 0 && open_file("missing.h5") < 0 && reports == 1, action);
  } else if (!strcmp(action, "locale")) {
    has_locale = 1;
    setlocale(LC_ALL, "");
  } else if (!strcmp(action, "read")) {
    read_water(value);
  } else if (!strcmp(action, "refuse")) {
    pthread_t thread;
    refuse(value);
    require(!pthread_create(&thread, NULL, refuse, value) && !pthread_join(thread, NULL), "a thread");
  } else {
    int copies = 0;
    dl_iterate_phdr(count_copy, &copies);
    require(!strcmp(action, "copies") && copies == atoi(value), action);
  }
}

static void say_done(void) { puts("done"); }

int main(int argc, char **argv) {
  atexit(say_done);
  for (int i = 1; i < argc; i++) {
    const char *action = strsep(&argv[i], "=");
    act(action, argv[i]);
    require(*localeconv()->decimal_point == (has_locale ? ',' : '.'), "the locale is the program's");
  }
  return 0;
}
