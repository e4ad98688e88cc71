/* Reads TREXIO files, and writes them in the text format. */
#ifndef FERRY_TESTS_TREXIO_FILES_H
#define FERRY_TESTS_TREXIO_FILES_H

#include "orbitals.h"

#include <ctype.h>
#include <fcntl.h>

/* Reads a file, and fails if that writes to stderr. */
static inline void read_quietly(const char *path, ferry_basis *basis, int *status) {
  const int target = device(), terminal = dup(STDERR_FILENO);
  const int capture = open(scratch("stderr"), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  require(terminal >= 0 && capture >= 0 && dup2(capture, STDERR_FILENO) >= 0, "capturing stderr");
  *status = ferry_basis_read_trexio(path, target, basis);
  fflush(stderr);
  dup2(terminal, STDERR_FILENO);
  close(terminal);
  close(capture);
  if (*status == FERRY_ERROR_NOT_INSTALLED) SKIP(ferry_last_error());
  char *noise = read_file(scratch("stderr"), NULL);
  if (*noise) FAIL("reading %s wrote to stderr: %s", path, noise);
  free(noise);
}

static inline void read_basis(const char *path, ferry_basis *basis, ferry_basis_info *info) {
  int status;
  STEP(read_quietly(path, basis, &status));
  if (status != FERRY_SUCCESS) FAIL("%s: %s", path, ferry_last_error());
  info->struct_size = sizeof *info;
  CHECK_OK(ferry_basis_get_info(*basis, info));
}

/* The message has the path and, apart from it, the reason, in any letter case. */
static inline void check_file_refused(const char *path, int expected, const char *reason) {
  ferry_basis untouched = 77;
  int status;
  STEP(read_quietly(path, &untouched, &status));
  char *message = text("%s", ferry_last_error()), *named = strstr(message, path);
  if (named) memset(named, ' ', strlen(path));
  for (char *c = message; *c; c++) *c = (char)tolower((unsigned char)*c);
  if (status != expected || !named || !strstr(message, reason))
    FAIL("%s gave %s, \"%s\"; expected %s with the path and \"%s\"", path, ferry_status_name(status),
         ferry_last_error(), ferry_status_name(expected), reason);
  CHECK(untouched == 77);
}

/* A scalar has no rows, and a list has no columns. */
typedef struct {
  const char *name;
  int64_t rows, columns;
  const char *lines;
} field;

/* The fields of the file that save() writes. */
static struct {
  field fields[48];
  int count;
} draft;

static inline void drop(const char *name) {
  for (int i = 0; i < draft.count; i++)
    if (!strcmp(draft.fields[i].name, name)) draft.fields[i] = draft.fields[--draft.count];
}

/* `words` has the values, with spaces between. */
static inline void put(const char *name, int64_t rows, int64_t columns, const char *words) {
  char *lines = strcpy(keep(strlen(words), 1), words);
  for (char *c = lines; *c; c++) *c = *c == ' ' ? '\n' : *c;
  drop(name);
  draft.fields[draft.count++] = (field){name, rows, columns, lines};
}

static inline void put_reals(const char *name, int64_t rows, int64_t columns, const double *values) {
  const int64_t count = rows * (columns ? columns : 1);
  char *words = keep((size_t)count, 26), *end = words;
  for (int64_t i = 0; i < count; i++) end += sprintf(end, i ? " %.17g" : "%.17g", values[i]);
  put(name, rows, columns, words);
}

static inline void put_integers(const char *name, int64_t count, const int32_t *values) {
  double *reals = keep((size_t)count, sizeof *reals);
  for (int64_t i = 0; i < count; i++) reals[i] = values[i];
  put_reals(name, count, 0, reals);
}

static inline void put_size(const char *name, int64_t size) { put(name, 0, 0, text("%ld", (long)size)); }

/* Starts a draft. The molecule's indices count from 0. */
static inline void put_molecule(const molecule *m) {
  const ferry_basis_desc *d = &m->desc;
  draft.count = 0;
  put_size("nucleus_num", d->nucleus_num);
  put_reals("nucleus_coord", d->nucleus_num, 3, d->nucleus_coord);
  if (m->charge) put_reals("nucleus_charge", d->nucleus_num, 0, m->charge);
  put("basis_type", 0, 0, "Gaussian");
  put_size("basis_shell_num", d->shell_num);
  put_size("basis_prim_num", d->prim_num);
  put_integers("basis_nucleus_index", d->shell_num, d->shell_nucleus);
  put_integers("basis_shell_ang_mom", d->shell_num, d->shell_ang_mom);
  put_reals("basis_shell_factor", d->shell_num, 0, d->shell_factor);
  put_integers("basis_shell_index", d->prim_num, d->prim_shell);
  put_reals("basis_exponent", d->prim_num, 0, d->exponent);
  put_reals("basis_coefficient", d->prim_num, 0, d->coefficient);
  put_reals("basis_prim_factor", d->prim_num, 0, d->prim_factor);
  put_size("ao_cartesian", !d->spherical);
  put_size("ao_num", d->ao_num);
  put_reals("ao_normalization", d->ao_num, 0, d->ao_factor);
  put_size("mo_num", m->mo_num);
  put_reals("mo_coefficient", m->mo_num, d->ao_num, m->mo_coefficient);
}

/* Appends a field to its group's file: its part of the header, or else its values. */
static inline void append_field(const field *f, int is_header) {
  const int has_own_file = f->rows && strstr(f->name, "determinant_") == f->name;
  const int stem = has_own_file ? (int)strlen(f->name) : (int)strcspn(f->name, "_");
  FILE *file = fopen(scratch(text("draft/%.*s.txt", stem, f->name)), "a");
  require(file != NULL, f->name);
  if (has_own_file) {
    if (!is_header) fprintf(file, "%s\n", f->lines);
  } else if (!is_header) {
    if (f->rows) fprintf(file, "%s\n%s\n", f->name, f->lines);
  } else if (f->rows) {
    fprintf(file, "rank_%s %d\ndims_%s 0 %ld\n", f->name, f->columns ? 2 : 1, f->name, (long)f->rows);
    if (f->columns) fprintf(file, "dims_%s 1 %ld\n", f->name, (long)f->columns);
  } else if (strstr(f->name, "_type") || strstr(f->name, "_version")) {
    fprintf(file, "len_%s %d\n%s\n%s\n", f->name, (int)strlen(f->lines) + 1, f->name, f->lines);
  } else {
    fprintf(file, "%s_isSet 1\n%s %s\n", f->name, f->name, f->lines);
  }
  require(fclose(file) == 0, f->name);
}

/* Writes the draft, and returns its path. */
static inline const char *save(void) {
  remove_tree(scratch("draft"));
  require(mkdir(scratch("draft"), 0700) == 0, "mkdir");
  for (int is_header = 1; is_header >= 0; is_header--)
    for (int i = 0; i < draft.count; i++) append_field(&draft.fields[i], is_header);
  return scratch("draft");
}

#endif
