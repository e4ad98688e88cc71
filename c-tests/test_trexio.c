/* Reading TREXIO files: good ones, unsupported ones and damaged ones. */
#include "trexio_files.h"

static const char *const groups[] = {"ao.txt", "basis.txt", "electron.txt", "metadata.txt", "mo.txt", "nucleus.txt"};
static const char *const back_ends[] = {"h5", "dir"};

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

static void complex_and_oscillating_primitives_are_refused(void) {
  static const char *const fields[] = {"exponent_im", "coefficient_im", "oscillation"};
  for (int b = 0; b < LENGTH(back_ends); b++)
    for (int f = 0; f < LENGTH(fields); f++)
      STEP(
          check_file_refused(text("data/variants/%s.%s", fields[f], back_ends[b]), FERRY_ERROR_UNSUPPORTED, fields[f]));
}

static void a_missing_field_is_named(void) {
  STEP(check_file_refused("data/variants/no_exponents.h5", FERRY_ERROR_FILE, "exponent"));
}

/* The type is "G", and there is no ao_normalization. */
static void a_terse_file_is_read(void) {
  const molecule m = helium();
  STEP(check_file("data/variants/terse.h5", &m));
}

static int32_t *shell_of_each_ao(const ferry_basis_desc *d) {
  int32_t *shells = keep((size_t)d->ao_num, sizeof *shells), *next = shells;
  for (int32_t s = 0; s < d->shell_num; s++) {
    const int l = d->shell_ang_mom[s];
    for (int left = d->spherical ? 2 * l + 1 : (l + 1) * (l + 2) / 2; left > 0; left--) *next++ = s;
  }
  return shells;
}

/* Rearranges the AOs and their exact values. The AOs that name one shell are its components in turn. */
static void put_in_order(molecule *m, const int32_t *ao_shell) {
  const int64_t ao_num = m->desc.ao_num;
  int32_t *unused = shell_of_each_ao(&m->desc);
  double *factor = keep((size_t)ao_num, sizeof *factor), *exact = keep((size_t)output_len(m, AO_VGL, m->point_num), 8);
  for (int64_t to = 0, from = 0; to < ao_num; to++, from = 0) {
    while (unused[from] != ao_shell[to]) from++;
    unused[from] = -1;
    factor[to] = m->desc.ao_factor[from];
    for (int64_t row = 0; row < 5 * m->point_num; row++) exact[row * ao_num + to] = m->ao_exact[row * ao_num + from];
  }
  m->desc.ao_factor = factor;
  m->ao_exact = exact;
  solve_mos(m);
}

/* Multiplies the exact values by r^n, by the product rule. On the nucleus, 1 / r counts as 0. */
static void multiply_by_r_powers(molecule *m, const int32_t *r_power) {
  const int32_t *ao_shell = shell_of_each_ao(&m->desc);
  for (int64_t p = 0; p < m->point_num; p++)
    for (int64_t ao = 0; ao < m->desc.ao_num; ao++) {
      const double *centre = m->desc.nucleus_coord + 3 * m->desc.shell_nucleus[ao_shell[ao]];
      double *exact = m->ao_exact + output_len(m, AO_VGL, p) + ao;
      jet r = constant(0), orbital;
      for (int k = 0; k < 3; k++) r.d[0] = hypotl(r.d[0], r.d[1 + k] = (long double)m->points[3 * p + k] - centre[k]);
      const jet r2 = {{r.d[0] * r.d[0], 2 * r.d[1], 2 * r.d[2], 2 * r.d[3], 6}};
      r.d[4] = 2;
      for (int k = 1; k < 5; k++) r.d[k] = r.d[0] > 0 ? r.d[k] / r.d[0] : 0;
      for (int k = 0; k < 5; k++) orbital.d[k] = exact[k * m->desc.ao_num];
      const int n = r_power[ao_shell[ao]];
      orbital = times(times(orbital, power(r2, n / 2)), power(r, n % 2));
      for (int k = 0; k < 5; k++) exact[k * m->desc.ao_num] = (double)orbital.d[k];
    }
  solve_mos(m);
}

/* Calls of one point and of many take different paths, and so does single precision. */
static void check_draft(const molecule *m) {
  ferry_basis basis = 0;
  ferry_basis_info info;
  STEP(read_basis(save(), &basis, &info));
  CHECK(info.shell_num == m->desc.shell_num && info.prim_num == m->desc.prim_num);
  const int64_t many = scaled_down() ? m->point_num : 300;
  STEP(check_basis(basis, m, (call_shape){'N', 1, 0}, ACCURACY));
  STEP(check_basis(basis, m, (call_shape){'T', many, 0}, ACCURACY));
  CHECK_OK(ferry_basis_set_precision(basis, FERRY_PRECISION_SINGLE));
  STEP(check_basis(basis, m, (call_shape){'N', many, 0}, 2e-3));
  CHECK_OK(ferry_basis_destroy(basis));
}

static molecule draw(uint64_t seed) {
  return draw_molecule((recipe){seed, .nucleus_num = 3, .shell_num = 10, .max_l = 2 + (int)(seed % 3), .max_prims = 3,
                                .spherical = (int)(seed % 2), .mo_num = 3, .point_num = 9});
}

static void shuffle_aos(molecule *m, uint64_t seed) {
  int32_t *ao_shell = shell_of_each_ao(&m->desc);
  for (int i = 1; i < m->desc.ao_num; i++) {
    const int32_t other = random_below(&seed, i + 1), shell = ao_shell[other];
    ao_shell[other] = ao_shell[i];
    ao_shell[i] = shell;
  }
  put_in_order(m, ao_shell);
  put_molecule(m);
  put_integers("ao_shell", m->desc.ao_num, ao_shell);
}

static void aos_may_be_in_any_order(void) {
  molecule m = helium();
  put_in_order(&m, (int32_t[]){1, 1, 1, 0});
  STEP(check_file("data/variants/aos_out_of_order.h5", &m));
  for (uint64_t seed = 1; seed <= (scaled_down() ? 2 : 24); seed++) {
    m = draw(seed);
    shuffle_aos(&m, seed);
    STEP(check_draft(&m));
  }
}

static void shells_may_have_powers_of_r(void) {
  molecule m = helium();
  multiply_by_r_powers(&m, (int32_t[]){2, 1});
  for (int i = 0; i < LENGTH(back_ends); i++) STEP(check_file(text("data/variants/r_power.%s", back_ends[i]), &m));
  for (uint64_t seed = 1; seed <= (scaled_down() ? 2 : 24); seed++) {
    m = draw(seed);
    int32_t r_power[10];
    double shell_factor[10];
    for (int s = 0; s < 10; s++) {
      r_power[s] = (int32_t)((seed + (uint64_t)s) % 5);
      shell_factor[s] = m.desc.shell_factor[s] * pow(0.25, r_power[s]); /* so that the values stay near 1 */
    }
    m.desc.shell_factor = shell_factor;
    solve_aos(&m);
    multiply_by_r_powers(&m, r_power);
    if (seed % 4 == 2) shuffle_aos(&m, seed); else put_molecule(&m);
    put_integers("basis_r_power", 10, r_power);
    STEP(check_draft(&m));
  }
}

/* The indices count from 1 here. */
static void arrays_may_give_both_and_are_given_back(void) {
  molecule m = helium();
  const int32_t r_power[] = {2, 1}, from_0[] = {1, 1, 1, 0}, ao_shell[] = {2, 2, 2, 1};
  multiply_by_r_powers(&m, r_power);
  put_in_order(&m, from_0);
  ferry_basis_desc desc = m.desc;
  int32_t prim_shell[16], integers[16];
  double reals[16];
  for (int64_t prim = 0; prim < desc.prim_num; prim++) prim_shell[prim] = desc.prim_shell[prim] + 1;
  desc.index_base = 1, desc.shell_nucleus = (int32_t[]){1, 1}, desc.prim_shell = prim_shell;
  ferry_basis basis;
  CHECK_REFUSED(ferry_basis_create_general(&desc, r_power, 2, from_0, 4, device(), &basis), FERRY_ERROR_INVALID_ARGUMENT, "ao_shell[4] is 0");
  CHECK_REFUSED(ferry_basis_create_general(&desc, r_power, 1, ao_shell, 4, device(), &basis), FERRY_ERROR_INVALID_ARGUMENT, "2 shells");
  CHECK_OK_IF_INSTALLED(ferry_basis_create_general(&desc, r_power, 2, ao_shell, 4, device(), &basis));
  if (m.mo_num) CHECK_OK(ferry_basis_set_mo(basis, m.mo_num, m.mo_coefficient));
  STEP(check_basis(basis, &m, own_points(&m), ACCURACY));
  CHECK(!ferry_basis_get_integers(basis, "ao_shell", integers, 16, 1) && !memcmp(integers, ao_shell, sizeof ao_shell));
  CHECK(!ferry_basis_get_integers(basis, "r_power", integers, 16, 1) && !memcmp(integers, r_power, sizeof r_power));
  CHECK(!ferry_basis_get_integers(basis, "prim_shell", integers, 16, 0) && !memcmp(integers, m.desc.prim_shell, 4 * (size_t)desc.prim_num));
  CHECK(!ferry_basis_get_reals(basis, "exponent", reals, 16) && !memcmp(reals, desc.exponent, 8 * (size_t)desc.prim_num));
  CHECK_REFUSED(ferry_basis_get_reals(basis, "exponents", reals, 16), FERRY_ERROR_INVALID_ARGUMENT, "use shell_factor, exponent");
  CHECK_REFUSED(ferry_basis_get_integers(basis, "ao_shell", integers, 3, 0), FERRY_ERROR_OUT_OF_RANGE, "values");
  CHECK_OK(ferry_basis_destroy(basis));
}

static void each_shell_may_have_a_flag_for_its_kind(void) {
  molecule m = helium();
  put_molecule(&m);
  drop("ao_cartesian");
  put("ao_cartesian_shell", 2, 0, "0 1");
  STEP(check_file(save(), &m));
  put("basis_shell_ang_mom", 2, 0, "1 1");
  STEP(check_file_refused(save(), FERRY_ERROR_UNSUPPORTED, "mixes cartesian and spherical"));
}

static void a_damaged_text_field_is_named(void) {
  static const field damage[] = {
      {"nucleus_coord", 1, 3, "0 0 0 0"},    {"nucleus_coord", 1, 3, "0 0"},
      {"nucleus_coord", 3, 1, "0 0 0"},      {"nucleus_coord", 1, 3, "0 nan 0"},
      {"nucleus_coord", 1, 3, "0 1e999 0"},  {"nucleus_coord", 1, 3, "0 1.5x 0"},
      {"nucleus_charge", 1, 0, "inf"},       {"nucleus_label", 2, 0, "He He"},
      {"nucleus_num", 0, 0, "0"},            {"nucleus_num", 0, 0, "1.5"},
      {"basis_prim_num", 0, 0, "-2"},        {"basis_nucleus_index", 2, 0, "0 1"},
      {"basis_shell_index", 2, 0, "-1 1"},   {"basis_shell_index", 2, 0, "0 4294967297"},
      {"basis_shell_ang_mom", 2, 0, "0 11"}, {"basis_exponent", 2, 0, "1 0"},
      {"basis_coefficient", 2, 0, "1 nan"},  {"basis_prim_factor", 3, 0, "1 1 1"},
      {"basis_r_power", 1, 0, "2"},          {"ao_shell", 4, 0, "0 0 1 1"},
      {"ao_shell", 4, 0, "0 1 1 2"},         {"ao_normalization", 4, 0, "1 1 1 -inf"},
      {"mo_occupation", 2, 0, "2 nan"},      {"mo_energy", 2, 0, "nan 0"},
      {"mo_spin", 2, 0, "0 2"},              {"mo_coefficient", 4, 2, "1 0 0 0 0 1 0 0"},
      {"electron_up_num", 0, 0, "-1"},       {"ecp_z_core", 1, 0, "-2"},
  };
  const molecule m = helium();
  for (const field *f = damage; f < damage + LENGTH(damage); f++) {
    put_molecule(&m);
    put(f->name, f->rows, f->columns, f->lines);
    STEP(check_file_refused(save(), FERRY_ERROR_FILE, f->name));
  }
}

static void a_damaged_hdf5_field_is_named(void) {
  STEP(check_file_refused("data/variants/ao_num_array.h5", FERRY_ERROR_FILE, "ao_num has the shape [100]"));
  STEP(check_file_refused("data/variants/transposed.h5", FERRY_ERROR_FILE, "mo_coefficient has the shape [4, 2]"));
  STEP(check_file_refused("data/variants/never_written.h5", FERRY_ERROR_FILE, "mo_coefficient claims"));
  STEP(check_file_refused("data/variants/enormous.h5", FERRY_ERROR_FILE, "basis_exponent has the shape"));
  STEP(check_file_refused("data/variants/text_for_numbers.h5", FERRY_ERROR_FILE, "nucleus_charge"));
}

static void a_size_past_its_limit_is_refused(void) {
  static const char *const sizes[] = {"nucleus_num", "basis_shell_num", "basis_prim_num", "ao_num", "mo_num"};
  const molecule m = helium();
  for (int i = 0; i < LENGTH(sizes); i++) {
    put_molecule(&m);
    put(sizes[i], 0, 0, "18446744073709551617");
    STEP(check_file_refused(save(), FERRY_ERROR_LIMIT, sizes[i]));
  }
  put_molecule(&m);
  put("basis_r_power", 2, 0, "0 10");
  STEP(check_file_refused(save(), FERRY_ERROR_LIMIT, "basis_r_power[1] is 10"));
}

static void an_old_format_is_refused_for_its_version(void) {
  const molecule m = helium();
  put_molecule(&m);
  drop("basis_shell_num");
  put("metadata_package_version", 0, 0, "1.0.0");
  STEP(check_file_refused(save(), FERRY_ERROR_UNSUPPORTED, "version 1.0.0"));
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
  require(chmod(scratch(""), 0755) == 0, "chmod");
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
  RUN(complex_and_oscillating_primitives_are_refused);
  RUN(a_missing_field_is_named);
  RUN(a_terse_file_is_read);
  RUN(aos_may_be_in_any_order);
  RUN(shells_may_have_powers_of_r);
  RUN(arrays_may_give_both_and_are_given_back);
  RUN(each_shell_may_have_a_flag_for_its_kind);
  RUN(a_damaged_text_field_is_named);
  RUN(a_damaged_hdf5_field_is_named);
  RUN(a_size_past_its_limit_is_refused);
  RUN(an_old_format_is_refused_for_its_version);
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
