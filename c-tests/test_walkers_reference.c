/* Every per-walker record of the systems in data/qmc, which QMCkl and NumPy computed. An argument names one system. */
#include "walkers.h"

#define LIMIT 1e-9

static const char *only_system;

#define FOR_EACH_SYSTEM(i)                     \
  for (int i = 0; i < LENGTH(qmc_systems); i++) \
    if (!only_system || !strcmp(only_system, qmc_systems[i]))

static void expect_record(const qmc_system *s, const char *name, const double *given, int64_t len) {
  expect_close(text("%s, %s", s->name, name), given, numbers_of(s, name), len, LIMIT);
}

/* One electron's gradient in each walker, from gl[walker][4][electron]. */
static double *gradient_in(const double *gl, batch w, int64_t electron) {
  double *gradient = keep(3 * (size_t)w.count, sizeof *gradient);
  for (int64_t i = 0; i < 3 * w.count; i++) gradient[i] = gl[(i / 3 * 4 + i % 3) * w.electron_num + electron];
  return gradient;
}

/* `kind` is "det" without the Jastrow factor, and "psi" with it. */
static void check_values(const qmc_system *s, const char *kind, batch w) {
  const double *gl = numbers_of(s, text("%s_gl", kind));
  expect_close(text("%s, electron_coord", s->name), coord_of(w), s->coord, coord_len(w), 0);
  expect_record(s, text("%s_log", kind), log_of(w), w.count);
  expect_record(s, "sign", sign_of(w), w.count);
  expect_record(s, text("%s_gl", kind), gl_of(w), gl_len(w));
  for (int64_t electron = 0; electron < w.electron_num; electron += w.electron_num - 1)
    expect_close(text("%s, %s, the gradient of electron %ld", s->name, kind, (long)electron), gradient_of(w, electron),
                 gradient_in(gl, w, electron), 3 * w.count, LIMIT);
}

static void check_energies(const qmc_system *s, const char *kind, batch w) {
  const double *energy = energy_of(w, identity), *by_electron = numbers_of(s, text("%s_ecp_nonlocal", kind));
  double *non_local = keep((size_t)w.count, sizeof *non_local);
  for (int64_t i = 0; i < w.count * w.electron_num; i++) non_local[i / w.electron_num] += by_electron[i];
  expect_record(s, text("%s_local_energy", kind), column(energy + TOTAL, w.count, PARTS), w.count);
  expect_record(s, text("%s_kinetic", kind), column(energy + KINETIC, w.count, PARTS), w.count);
  expect_record(s, "energy_ee", column(energy + EE, w.count, PARTS), w.count);
  expect_record(s, "energy_en", column(energy + EN, w.count, PARTS), w.count);
  expect_record(s, "energy_ecp_local", column(energy + LOCAL, w.count, PARTS), w.count);
  expect_close(text("%s, energy_nn", s->name), column(energy + NN, w.count, PARTS),
               column(numbers_of(s, "energy_nn"), w.count, 0), w.count, LIMIT);
  expect_close(text("%s, %s_ecp_nonlocal", s->name, kind), column(energy + NON_LOCAL, w.count, PARTS), non_local, w.count,
               LIMIT);
}

/* Makes the reference's moves in sequence. `gradients` may be NULL. */
static void check_moves(const qmc_system *s, const char *kind, batch w, const double *ratios, const double *gradients) {
  const int64_t move_num = scalar_record(s->records, "move_num");
  const int32_t *electron = integer_record(s->records, "move_electron", move_num);
  const int32_t *mask = integer_record(s->records, "move_accept", move_num * w.count);
  const double *to = numbers_of(s, "move_coord");
  double *coord = kept_copy(s->coord, (size_t)coord_len(w) * sizeof *coord);
  int64_t *made = keep((size_t)w.count, sizeof *made);
  for (int64_t move = 0; move < move_num; move++, mask += w.count, to += 3 * w.count) {
    const char *what = text("%s, %s, move %ld of electron %d", s->name, kind, (long)move, electron[move]);
    double *gradient;
    if (move % 3 == 0)
      expect_close(text("%s, ratio alone", what), propose(w, electron[move], to, NULL), ratios + move * w.count,
                   w.count, LIMIT);
    expect_close(text("%s, ratio", what), propose(w, electron[move], to, &gradient), ratios + move * w.count, w.count,
                 LIMIT);
    if (gradients) expect_close(text("%s, gradient", what), gradient, gradients + 3 * move * w.count, 3 * w.count, LIMIT);
    accept_where(w, mask);
    for (int64_t i = 0; i < w.count; i++)
      if (mask[i]) made[i]++, memcpy(coord + 3 * (i * w.electron_num + electron[move]), to + 3 * i, 3 * sizeof *to);
  }
  expect_close(text("%s, %s, the final coordinates", s->name, kind), coord_of(w), coord, coord_len(w), 0);
  CHECK(!memcmp(accepted_of(w), made, (size_t)w.count * sizeof *made));
}

static void check_records(const qmc_system *s, const char *kind, ferry_wavefunction psi) {
  const batch w = walkers_at(psi, s->walker_num, s->coord);
  check_values(s, kind, w);
  check_energies(s, kind, w);
  check_moves(s, kind, w, numbers_of(s, text("%s_move_ratio", kind)), numbers_of(s, text("%s_move_grad", kind)));
  expect_record(s, text("%s_final_log", kind), log_of(w), w.count);
  expect_record(s, "final_sign", sign_of(w), w.count);
  if (!scaled_down()) expect_fresh(text("%s, %s, after the moves", s->name, kind), psi, w, LIMIT);
  destroy_walkers(w);
}

/* Like STEP, but a failure does not end the case. */
#define GO_ON_UNLESS_MISSING(call, psi) \
  do {                                  \
    call;                               \
    if (!(psi)) return;                 \
  } while (0)

static void check_from_file(const qmc_system *s, const char *kind) {
  ferry_wavefunction psi = 0;
  GO_ON_UNLESS_MISSING(read_psi(s->path, &psi), psi);
  if (!strcmp(kind, "psi")) CHECK_OK(ferry_wavefunction_set_jastrow(psi, &s->jastrow));
  const ferry_wavefunction_info info = info_of(psi);
  CHECK(info.nucleus_num == s->nucleus_num && info.electron_up_num == s->up_num && info.electron_dn_num == s->dn_num);
  CHECK(info.determinant_num == scalar_record(s->records, "determinant_num") && info.device == device());
  CHECK(info.has_jastrow == !strcmp(kind, "psi"));
  check_records(s, kind, psi);
  CHECK_OK(ferry_wavefunction_destroy(psi));
}

/* `part` is 0, 1 or 2 for J_ee, J_en or J_een, and 3 for all of J. */
static void check_jastrow_alone(const qmc_system *s, int part) {
  static const char *const names[] = {"j_ee", "j_en", "j_een", "the whole Jastrow factor"};
  const int64_t proposals = scalar_record(s->records, "move_num") * s->walker_num;
  ferry_jastrow_desc desc = s->jastrow;
  if (part == 1 || part == 2) desc.bord = 0, desc.b = NULL;
  if (part == 0 || part == 2) desc.aord = 0, desc.a = NULL;
  if (part == 0 || part == 1) desc.cord = 0, desc.c = NULL;
  ferry_wavefunction psi = 0;
  GO_ON_UNLESS_MISSING(create_empty_psi(s, &psi), psi);
  CHECK_OK(ferry_wavefunction_set_jastrow(psi, &desc));
  CHECK(info_of(psi).determinant_num == 0);
  const batch w = walkers_at(psi, s->walker_num, s->coord);
  double *value = log_of(w), *gl = gl_of(w), *ratios = keep((size_t)proposals, sizeof *ratios), *gradients = NULL;
  expect_close(text("%s, the sign of %s", s->name, names[part]), sign_of(w), column(identity, w.count, 0), w.count, 0);
  if (part < 3) {
    expect_record(s, names[part], value, w.count);
    expect_record(s, text("%s_gl", names[part]), gl, gl_len(w));
  } else {
    /* QMCkl gives exp(J) and its derivatives. */
    for (int64_t i = 0, n = w.electron_num; i < w.count; i++) {
      double *own = gl + 4 * i * n;
      value[i] = exp(value[i]);
      for (int64_t at = 0; at < 3 * n; at++) own[3 * n + at % n] += own[at] * own[at];
      for (int64_t at = 0; at < 4 * n; at++) own[at] *= value[i];
    }
    expect_record(s, "qmckl_value", value, w.count);
    expect_record(s, "qmckl_gl", gl, gl_len(w));
    const double *of_determinants = numbers_of(s, "det_move_grad");
    gradients = numbers_of(s, "psi_move_grad");
    for (int64_t i = 0; i < 3 * proposals; i++) gradients[i] -= of_determinants[i];
  }
  const double *change = numbers_of(s, "move_dj");
  for (int64_t i = 0; i < proposals; i++, change += 3)
    ratios[i] = exp(part < 3 ? change[part] : change[0] + change[1] + change[2]);
  check_moves(s, names[part], w, ratios, gradients);
  destroy_walkers(w);
  CHECK_OK(ferry_wavefunction_destroy(psi));
}

static void the_jastrow_factor_alone_and_each_of_its_parts(void) {
  FOR_EACH_SYSTEM(i) {
    const qmc_system s = load_system(qmc_systems[i]);
    for (int part = 0; part < 4; part++) check_jastrow_alone(&s, part);
  }
}

static void the_determinants_alone(void) {
  FOR_EACH_SYSTEM(i) {
    const qmc_system s = load_system(qmc_systems[i]);
    check_from_file(&s, "det");
  }
}

static void the_determinants_with_the_jastrow_factor(void) {
  FOR_EACH_SYSTEM(i) {
    const qmc_system s = load_system(qmc_systems[i]);
    check_from_file(&s, "psi");
  }
}

static void a_file_brings_its_jastrow_factor(void) {
  const qmc_system s = load_system("h2o_ecp");
  ferry_wavefunction psi;
  STEP(read_psi("data/qmc/h2o_ecp_jastrow.h5", &psi));
  CHECK(info_of(psi).has_jastrow && info_of(psi).ecp_num == 12);
  check_records(&s, "psi", psi);
  CHECK_OK(ferry_wavefunction_destroy(psi));
}

/* The arrays count from 1, as a Fortran program's do. */
static void check_from_arrays(qmc_system *s) {
  ferry_wavefunction psi;
  ferry_basis basis;
  ferry_basis_info info = {.struct_size = sizeof info};
  STEP(create_empty_psi(s, &psi));
  CHECK_OK(ferry_basis_read_trexio(s->path, FERRY_HOST, &basis));
  CHECK_OK(ferry_basis_get_info(basis, &info));
  const int64_t occupied_len = info.determinant_num * s->electron_num, nucleus_num = s->nucleus_num;
  double *coefficient = keep((size_t)info.determinant_num, sizeof *coefficient);
  int32_t *occupied = keep((size_t)occupied_len, sizeof *occupied), *type = keep((size_t)nucleus_num, sizeof *type);
  int32_t *z_core = keep((size_t)nucleus_num, sizeof *z_core), *local = keep((size_t)nucleus_num, sizeof *local);
  ferry_ecp_term *term = keep((size_t)info.ecp_num, sizeof *term);
  CHECK_OK(ferry_basis_get_determinants(basis, coefficient, info.determinant_num, occupied, occupied_len, 1));
  CHECK_OK(ferry_basis_get_ecp(basis, z_core, nucleus_num, local, nucleus_num));
  CHECK_OK(ferry_basis_get_ecp_terms(basis, term, info.ecp_num, 1));
  for (int64_t i = 0; i < nucleus_num; i++) type[i] = s->jastrow.nucleus_type[i] + 1;
  s->jastrow.nucleus_type = type, s->jastrow.index_base = 1;
  /* The terms may come in any order. */
  for (int64_t i = 0, j = info.ecp_num - 1; i < j; i++, j--) {
    const ferry_ecp_term first = term[i];
    term[i] = term[j], term[j] = first;
  }

  CHECK_OK(ferry_wavefunction_set_orbitals(psi, basis));
  CHECK_OK(ferry_basis_destroy(basis));
  CHECK_OK_IF_INSTALLED(
      ferry_wavefunction_set_determinants(psi, coefficient, info.determinant_num, occupied, occupied_len, 1));
  CHECK_OK(ferry_wavefunction_set_ecp(psi, local, nucleus_num, term, info.ecp_num, 1));
  CHECK_OK(ferry_wavefunction_set_ecp_tolerance(psi, 0));
  CHECK_OK(ferry_wavefunction_set_jastrow(psi, &s->jastrow));
  check_records(s, "psi", psi);
  CHECK_OK(ferry_wavefunction_destroy(psi));
}

static void a_wave_function_is_built_from_arrays(void) {
  qmc_system unrestricted = load_system("ch2_uhf"), expansion = load_system("h2co_cas");
  STEP(check_from_arrays(&unrestricted));
  if (!scaled_down()) STEP(check_from_arrays(&expansion));
}

static void large_system(void) {
  const char *folder = getenv("TEST_LARGE_DATA");
  if (!folder || access(text("%s/alz_ecp.ref.txt", folder), R_OK) != 0)
    SKIP("TEST_LARGE_DATA does not name a folder with alz_ecp");
  const qmc_system s = load_system_from(folder, "alz_ecp");
  for (int part = 0; part < 4; part++) check_jastrow_alone(&s, part);
  check_from_file(&s, "det");
  check_from_file(&s, "psi");
}

int main(int argc, char **argv) {
  only_system = argc > 1 ? argv[1] : NULL;
  RUN(the_jastrow_factor_alone_and_each_of_its_parts);
  RUN(the_determinants_alone);
  RUN(the_determinants_with_the_jastrow_factor);
  if (!only_system) {
    RUN(a_file_brings_its_jastrow_factor);
    RUN(a_wave_function_is_built_from_arrays);
  }
  if (!only_system || !strcmp(only_system, "alz_ecp")) RUN(large_system);
  forget_all();
  return finish();
}
