/* Reading TREXIO files: good ones, unsupported ones and damaged ones. */
#include "orbitals.h"

#include <ctype.h>
#include <fcntl.h>

static const char *const groups[] = {"ao.txt", "basis.txt", "electron.txt", "metadata.txt", "mo.txt", "nucleus.txt"};
static const char *const back_ends[] = {"h5", "dir"};

/* Reads a file, and fails if that writes to stderr. */
static void read_quietly(const char *path, ferry_basis *basis, int *status) {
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

static void read_basis(const char *path, ferry_basis *basis, ferry_basis_info *info) {
  int status;
  STEP(read_quietly(path, basis, &status));
  if (status != FERRY_SUCCESS) FAIL("%s: %s", path, ferry_last_error());
  info->struct_size = sizeof *info;
  CHECK_OK(ferry_basis_get_info(*basis, info));
}

/* The message has the path and, apart from it, the reason, in any letter case. */
static void check_file_refused(const char *path, int expected, const char *reason) {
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

static void check_contents(ferry_basis basis, const molecule *m) {
  ferry_basis_info info = {.struct_size = sizeof info};
  CHECK_OK(ferry_basis_get_info(basis, &info));
  CHECK(info.nucleus_num == m->desc.nucleus_num && info.shell_num == m->desc.shell_num &&
        info.prim_num == m->desc.prim_num);
  CHECK(info.ao_num == m->desc.ao_num && info.spherical == m->desc.spherical && info.device == device());
  CHECK(!m->mo_num || info.mo_num == m->mo_num);
  const size_t bytes = (size_t)info.nucleus_num * sizeof(double);
  double *coord = keep(3, bytes), *charge = keep(1, bytes);
  CHECK_OK(ferry_basis_get_nuclei(basis, info.nucleus_num, coord, charge));
  CHECK(memcmp(coord, m->desc.nucleus_coord, 3 * bytes) == 0 && memcmp(charge, m->charge, bytes) == 0);
  int32_t *atomic_number = keep(1, bytes);
  CHECK_OK(ferry_basis_get_atomic_numbers(basis, atomic_number, info.nucleus_num));
  for (int64_t n = 0; n < info.nucleus_num; n++) CHECK(atomic_number[n] >= charge[n]); /* more with a pseudopotential */
  STEP(check_basis(basis, m, own_points(m), ACCURACY));
}

static void check_file(const char *path, const molecule *m) {
  ferry_basis basis = 0;
  ferry_basis_info info;
  STEP(read_basis(path, &basis, &info));
  STEP(check_contents(basis, m));
  CHECK_OK(ferry_basis_destroy(basis));
}

static void check_system(const char *folder, const char *name) {
  const molecule m = load_molecule(folder, name);
  check_file(text("%s/%s.h5", folder, name), &m);
}

static void hdf5_files_give_the_exact_values(void) {
  for (int i = 0; i < LENGTH(small_systems); i++) STEP(check_system("data", small_systems[i]));
}

static void large_hdf5_files_give_the_exact_values(void) {
  if (!large_data()) SKIP(NO_LARGE_DATA);
  for (int i = 0; i < LENGTH(large_systems); i++) STEP(check_system(large_data(), large_systems[i]));
}

static void a_text_directory_gives_the_exact_values(void) {
  const molecule water = load_molecule("data", "h2o_ccpvdz");
  STEP(check_file("data/h2o_ccpvdz.dir", &water));
  STEP(check_file("data/h2o_ccpvdz.dir/", &water));
}

static void a_file_without_mos_can_be_given_some(void) {
  molecule m = load_molecule("data", "auh_anorcc");
  ferry_basis basis = 0;
  ferry_basis_info info;
  STEP(read_basis("data/auh_anorcc.h5", &basis, &info));
  CHECK(info.mo_num == 0 && !info.has_occupations && info.max_ang_mom == 5);
  CHECK(info.electron_up_num == 40 && info.electron_dn_num == 40);
  m.point_num = 5; /* at the later points, random MOs cancel too much */
  draw_mos(&m, 1, 3);
  CHECK_OK(ferry_basis_set_mo(basis, m.mo_num, m.mo_coefficient));
  STEP(check_contents(basis, &m));
  CHECK_OK(ferry_basis_destroy(basis));
}

static void check_occupations(ferry_basis basis, int count, const double *expected) {
  double given[8];
  CHECK(ferry_basis_get_occupations(basis, given, count - 1) != FERRY_SUCCESS &&
        strstr(ferry_last_error(), "occupation"));
  CHECK_OK(ferry_basis_get_occupations(basis, given, count));
  for (int j = 0; j < count; j++)
    if (given[j] != expected[j]) FAIL("MO %d has occupation %g, not %g", j, given[j], expected[j]);
}

static void occupations_follow_the_electrons_and_the_selection(void) {
  const double coefficient[3 * 19] = {1};
  ferry_basis basis = 0;
  ferry_basis_info info;
  STEP(read_basis("data/bare_nuclei.h5", &basis, &info));
  CHECK(info.electron_up_num == 7 && info.electron_dn_num == 6 && info.has_occupations);
  STEP(check_occupations(basis, 7, (double[]){2, 2, 2, 2, 2, 2, 1}));
  CHECK_OK(ferry_basis_select_mo(basis, 2, (int64_t[]){7, 1}, 1));
  STEP(check_occupations(basis, 2, (double[]){1, 2}));
  CHECK_OK(ferry_basis_set_mo(basis, 2, coefficient));
  STEP(check_occupations(basis, 2, (double[]){1, 2}));
  CHECK_OK(ferry_basis_set_mo(basis, 3, coefficient));
  CHECK_OK(ferry_basis_get_info(basis, &info));
  CHECK(!info.has_occupations);
  CHECK_OK(ferry_basis_destroy(basis));
}

/* The basis that data/make_variants.py writes, and its AOs at one point. */
static molecule helium(void) {
  static double origin[3], point[] = {0.3, -0.5, 0.7}, ones[] = {1, 1, 1, 1}, exponent[] = {1, 0.5}, charge[] = {2};
  static double mos[] = {1, 0, 0, 0, 0, 1, 0, 0};
  static const int32_t zeros[2], zero_one[] = {0, 1};
  molecule m = {.name = "helium",
                .mo_num = 2,
                .point_num = 1,
                .charge = charge,
                .mo_coefficient = mos,
                .points = point,
                .desc = {sizeof m.desc, 1, 2, 2, 4, 0, 0, origin, zeros, zero_one, ones, zero_one, exponent, ones, ones,
                         ones, 0}};
  solve_aos(&m);
  solve_mos(&m);
  return m;
}

/* Fields that are present and zero, ao_cartesian = 7, and the file's own occupations. */
static void harmless_fields_are_accepted(void) {
  const molecule m = helium();
  for (int i = 0; i < LENGTH(back_ends); i++) {
    ferry_basis basis = 0;
    ferry_basis_info info;
    STEP(read_basis(text("data/variants/harmless.%s", back_ends[i]), &basis, &info));
    CHECK(info.electron_up_num == -1 && info.electron_dn_num == -1 && info.has_occupations);
    STEP(check_contents(basis, &m));
    STEP(check_occupations(basis, 2, (double[]){1.75, 0.25}));
    CHECK_OK(ferry_basis_destroy(basis));
  }
}

static void unsupported_orbitals_are_refused_with_the_reason(void) {
  STEP(check_file_refused("data/refuse_slater.h5", FERRY_ERROR_UNSUPPORTED, "slater"));
  STEP(check_file_refused("data/refuse_periodic.h5", FERRY_ERROR_UNSUPPORTED, "periodic"));
  STEP(check_file_refused("data/refuse_complex_mo.h5", FERRY_ERROR_UNSUPPORTED, "complex"));
}

static void fields_newer_than_the_library_are_seen(void) {
  static const char *const fields[] = {"r_power", "exponent_im", "coefficient_im", "oscillation"};
  for (int b = 0; b < LENGTH(back_ends); b++)
    for (int f = 0; f < LENGTH(fields); f++)
      STEP(
          check_file_refused(text("data/variants/%s.%s", fields[f], back_ends[b]), FERRY_ERROR_UNSUPPORTED, fields[f]));
}

static void a_missing_field_is_named(void) {
  STEP(check_file_refused("data/variants/no_exponents.h5", FERRY_ERROR_FILE, "exponent"));
}

static void aos_out_of_shell_order_are_refused(void) {
  STEP(check_file_refused("data/variants/aos_out_of_order.h5", FERRY_ERROR_UNSUPPORTED, "ao_shell"));
}

static void other_files_are_refused(void) {
  write_text(scratch("empty.h5"), "");
  require(mkdir(scratch("folder"), 0700) == 0, "mkdir");
  STEP(check_file_refused(scratch("missing.h5"), FERRY_ERROR_FILE, "no such file"));
  STEP(check_file_refused("data/h2o_ccpvdz.basis.txt", FERRY_ERROR_FILE, "trexio"));
  STEP(check_file_refused(scratch("empty.h5"), FERRY_ERROR_FILE, "trexio"));
  STEP(check_file_refused(scratch("folder"), FERRY_ERROR_FILE, "trexio"));
  CHECK(access(scratch("missing.h5"), F_OK) != 0);
  CHECK(rmdir(scratch("folder")) == 0); /* it is still empty */
}

static void bad_arguments_are_refused(void) {
  ferry_basis basis = 0;
  ferry_basis_info info;
  STEP(read_basis("data/h2o_ccpvdz.h5", &basis, &info));
  CHECK_OK(ferry_basis_destroy(basis));
  CHECK_REFUSED(ferry_basis_read_trexio(NULL, device(), &basis), FERRY_ERROR_INVALID_ARGUMENT, "path");
  CHECK_REFUSED(ferry_basis_read_trexio("data/h2o_ccpvdz.h5", device(), NULL), FERRY_ERROR_INVALID_ARGUMENT, "basis");
  CHECK_REFUSED(ferry_basis_read_trexio("data/h2o_ccpvdz.h5", 99, &basis), FERRY_ERROR_INVALID_DEVICE, "99");
  CHECK(ferry_basis_read_trexio("", device(), &basis) != FERRY_SUCCESS);
}

static void copy_file(const char *from, const char *to) {
  size_t size;
  char *bytes = read_file(from, &size);
  write_file(to, bytes, size);
  free(bytes);
}

/* Water's text directory, without TREXIO's lock file. */
static void copy_directory(const char *name) {
  require(mkdir(scratch(name), 0755) == 0, "mkdir");
  for (int g = 0; g < LENGTH(groups); g++)
    copy_file(text("data/h2o_ccpvdz.dir/%s", groups[g]), scratch(text("%s/%s", name, groups[g])));
}

static void a_long_path_with_spaces_works(void) {
  const molecule water = load_molecule("data", "h2o_ccpvdz");
  char name[256];
  snprintf(name, sizeof name, "%-200s", "caf\xc3\xa9 au lait");
  copy_directory(name);
  STEP(check_file(scratch(name), &water));
}

static void truncated_hdf5_files_are_refused(void) {
  size_t size;
  char *bytes = read_file("data/h2o_ccpvdz.h5", &size);
  for (size_t cut = 1; cut <= size && tally.current == CASE_PASSING; cut += scaled_down() ? 2999 : 211) {
    write_file(scratch("cut.h5"), bytes, size - cut);
    check_file_refused(scratch("cut.h5"), FERRY_ERROR_FILE, "");
  }
  free(bytes);
}

/* A cut may spare all that ferry needs, and then the answers must be right. */
static void check_refused_or_right(const molecule *water, int may_lack_mos) {
  molecule expected = *water;
  ferry_basis basis = 0;
  ferry_basis_info info = {.struct_size = sizeof info};
  int status;
  STEP(read_quietly(scratch("cut.dir"), &basis, &status));
  if (status == FERRY_ERROR_FILE) return;
  CHECK_OK(status);
  CHECK_OK(ferry_basis_get_info(basis, &info));
  CHECK((info.electron_up_num == 5 || info.electron_up_num == -1) &&
        (info.electron_dn_num == 5 || info.electron_dn_num == -1));
  if (may_lack_mos && info.mo_num == 0) expected.mo_num = 0;
  STEP(check_contents(basis, &expected));
  CHECK_OK(ferry_basis_destroy(basis));
}

static void truncated_text_directories_never_give_a_wrong_answer(void) {
  const molecule water = load_molecule("data", "h2o_ccpvdz");
  copy_directory("cut.dir");
  for (int g = 0; g < LENGTH(groups); g++) {
    size_t size;
    char *bytes = read_file(text("data/h2o_ccpvdz.dir/%s", groups[g]), &size);
    /* Mid-line cuts near both ends and spread between them, and cuts at the ends of lines. */
    for (size_t kept = 0, tried = 0; kept < size && tally.current == CASE_PASSING; kept++) {
      const int at_line_end = kept && bytes[kept - 1] == '\n' && (size < 5000 || kept < 400 || size - kept < 400);
      if (!(kept < 4 || size - kept < 90 || kept % (size / 40) == 0 || at_line_end)) continue;
      if (scaled_down() && tried++ % 23) continue;
      write_file(scratch(text("cut.dir/%s", groups[g])), bytes, kept);
      check_refused_or_right(&water, kept == 0);
      if (tally.current == CASE_FAILED) printf("  with %s cut to %zu of %zu bytes\n", groups[g], kept, size);
    }
    write_file(scratch(text("cut.dir/%s", groups[g])), bytes, size);
    free(bytes);
  }
}

static int entry_num, changed_num;

static int backdate(const char *path, const struct stat *facts, int kind, struct FTW *walk) {
  const struct timespec long_ago[2] = {{1000000000, 0}, {1000000000, 0}};
  (void)facts, (void)kind, (void)walk;
  return utimensat(AT_FDCWD, path, long_ago, 0);
}

static int count_changes(const char *path, const struct stat *facts, int kind, struct FTW *walk) {
  (void)kind, (void)walk;
  entry_num++;
  if (facts->st_mtime != 1000000000) changed_num += printf("changed: %s\n", path) > 0;
  return 0;
}

static void reading_changes_nothing_on_disk(void) {
  const molecule water = load_molecule("data", "h2o_ccpvdz");
  require(mkdir(scratch("watched"), 0755) == 0, "mkdir");
  copy_directory("watched/water.dir");
  copy_file("data/h2o_ccpvdz.h5", scratch("watched/water.h5"));
  require(nftw(scratch("watched"), backdate, 16, FTW_PHYS) == 0, "backdating");
  for (int i = 0; i < LENGTH(back_ends); i++) STEP(check_file(scratch(text("watched/water.%s", back_ends[i])), &water));
  CHECK(nftw(scratch("watched"), count_changes, 16, FTW_PHYS) == 0);
  CHECK(entry_num == 3 + LENGTH(groups) && changed_num == 0);
}

static void a_read_only_folder_works(void) {
  enum { NOBODY = 65534 };
  const molecule water = load_molecule("data", "h2o_ccpvdz");
  STEP(check_file("data/h2o_ccpvdz.dir", &water));
  copy_directory("sealed");
  copy_file("data/h2o_ccpvdz.h5", scratch("sealed/water.h5"));
  for (int g = 0; g < LENGTH(groups); g++) chmod(scratch(text("sealed/%s", groups[g])), 0444);
  require(chmod(scratch("sealed/water.h5"), 0444) == 0 && chmod(scratch("sealed"), 0555) == 0, "chmod");
  require(chmod(scratch(""), 0755) == 0 && mkdir(scratch("tmp"), 0) == 0 && chmod(scratch("tmp"), 01777) == 0, "chmod");
  setenv("TMPDIR", scratch("tmp"), 1);
  const int as_root = geteuid() == 0; /* who can write anywhere */
  const int ordinary =
      (!as_root || seteuid(NOBODY) == 0) && faccessat(AT_FDCWD, scratch("sealed"), R_OK, AT_EACCESS) == 0;
  ferry_basis from_text = 0, from_hdf5 = 0;
  const int text_status = ferry_basis_read_trexio(scratch("sealed"), device(), &from_text);
  const int hdf5_status = ferry_basis_read_trexio(scratch("sealed/water.h5"), device(), &from_hdf5);
  require((!as_root || seteuid(0) == 0) && chmod(scratch("sealed"), 0755) == 0, "restoring access");
  if (!ordinary) SKIP("an ordinary user cannot reach TMPDIR");
  CHECK_OK(text_status);
  CHECK_OK(hdf5_status);
  STEP(check_contents(from_text, &water));
  STEP(check_contents(from_hdf5, &water));
  CHECK_OK(ferry_basis_destroy(from_text));
  CHECK_OK(ferry_basis_destroy(from_hdf5));
}

int main(void) {
  RUN(hdf5_files_give_the_exact_values);
  RUN(large_hdf5_files_give_the_exact_values);
  RUN(a_text_directory_gives_the_exact_values);
  RUN(a_file_without_mos_can_be_given_some);
  RUN(occupations_follow_the_electrons_and_the_selection);
  RUN(harmless_fields_are_accepted);
  RUN(unsupported_orbitals_are_refused_with_the_reason);
  RUN(fields_newer_than_the_library_are_seen);
  RUN(a_missing_field_is_named);
  RUN(aos_out_of_shell_order_are_refused);
  RUN(other_files_are_refused);
  RUN(bad_arguments_are_refused);
  RUN(a_long_path_with_spaces_works);
  RUN(reading_changes_nothing_on_disk);
  RUN(a_read_only_folder_works);
  RUN(truncated_hdf5_files_are_refused);
  RUN(truncated_text_directories_never_give_a_wrong_answer);
  forget_all();
  return finish();
}
