/* The values of walkers, against the defining formulas, finite differences and exact results. */
#include "plain_wave_function.h"

#define LIMIT 1e-8

/* A rotation that is not its own transpose. */
static const double turn[9] = {2 / 3., -1 / 3., 2 / 3., 2 / 3., 2 / 3., -1 / 3., -1 / 3., 2 / 3., 2 / 3.};

/* Compares the last of the walkers with the formulas. */
static void expect_plain(const char *what, const plain_psi *p, batch w) {
  const int64_t last = w.count - 1, n = w.electron_num;
  const plain_walker plain = plain_walker_at(p, coord_of(w) + 3 * last * n);
  double *gl = keep(4 * (size_t)n, sizeof *gl), energy[PARTS] = {0};
  plain_energy(plain, turn, gl, energy);
  expect_close(text("%s, log|psi|", what), log_of(w) + last, (double[]){plain_log(plain)}, 1, LIMIT);
  expect_close(text("%s, sign", what), sign_of(w) + last, (double[]){plain_sign(plain)}, 1, 0);
  expect_close(text("%s, gl", what), gl_of(w) + 4 * last * n, gl, 4 * n, LIMIT);
  expect_close(text("%s, energy", what), energy_of(w, turn) + PARTS * last, energy, PARTS, LIMIT);
}

/* Moves the first and the last electron of each spin, and then others. Every third move is rejected. */
static void expect_plain_moves(const char *what, const plain_psi *p, batch w, uint64_t *seed) {
  const int last = (int)w.count - 1, n = p->electron_num, edges[] = {0, n - 1, p->is.up_num % n, (p->is.up_num + n - 1) % n};
  const plain_walker plain = plain_walker_at(p, coord_of(w) + 3 * last * n);
  int32_t *mask = keep((size_t)w.count, sizeof *mask);
  for (int move = 0; move < (scaled_down() ? 4 : 12); move++) {
    const int electron = move < 4 ? edges[move] : random_below(seed, n);
    const double *from = kept_copy(plain.coord + 3 * electron, 3 * sizeof *from), *to = draw_electrons(p, seed, last + 1);
    const long double before = plain_factor(plain, electron);
    place(plain, electron, to + 3 * last);
    const jet d = plain_derivatives(plain, electron);
    double *gradient, ratio = propose(w, electron, to, &gradient)[last] / (double)(plain_factor(plain, electron) / before);
    expect_close(text("%s, move %d, ratio / exact", what, move), &ratio, identity, 1, LIMIT);
    expect_close(text("%s, move %d, gradient", what, move), gradient + 3 * last,
                 (double[]){(double)d.d[1], (double)d.d[2], (double)d.d[3]}, 3, LIMIT);
    for (int i = 0; i <= last; i++) mask[i] = (move + last - i) % 3 == 2 ? 0 : -7;
    accept_where(w, mask);
    if (!mask[last]) place(plain, electron, from);
  }
  expect_close(text("%s, the coordinates", what), coord_of(w) + 3 * last * n, plain.coord, 3 * n, 0);
}

static void check_recipe(psi_recipe r) {
  const plain_psi p = draw_psi(r);
  const char *what = kept_text(text("seed %d", (int)r.seed));
  const int count = scaled_down() ? 2 : 1 + (int)r.seed % 11;
  ferry_wavefunction psi;
  STEP(create_psi(&p, device(), &psi));
  const batch w = walkers_at(psi, count, draw_electrons(&p, &r.seed, count * p.electron_num));
  expect_plain_moves(what, &p, w, &r.seed);
  expect_plain(what, &p, w);
  if (!scaled_down()) {
    sweep(w, 0.2, 3);
    expect_plain(text("%s, after sweeps", what), &p, w);
  }
  destroy_walkers(w);
  CHECK_OK(ferry_wavefunction_destroy(psi));
}

/* The sizes fall on both sides of a vector's, a warp's and a tile's. */
static void wave_functions_of_many_shapes(void) {
  static const psi_recipe recipes[] = {
      /* seed; nuclei, up, down; determinants, empty MOs; types, aord, bord, cord, spin_independent; ECPs, channels */
      {1, 1, 1, 0, 1, 0, 1, 2, 2, 3, 0, 1, 1},   {2, 2, 0, 3, 3, 2, 2, 1, 1, 2, 0, 1, 2},
      {3, 3, 5, 4, 40, 6, 2, 6, 7, 8, 1, 1, 5},  {4, 33, 2, 1, 2, 1, 5, 3, 0, 4, 0, 2, 1},
      {5, 2, 33, 2, 2, 2, 1, 0, 3, 2, 0, 0, 0},  {6, 9, 9, 8, 0, 0, 3, 12, 12, 6, 0, 1, 3},
      {7, 4, 8, 8, 5, 3, 0, 0, 0, 0, 0, 2, 0},   {8, 3, 7, 7, 70, 9, 1, 2, 2, 1, 1, 1, 2},
      {9, 8, 17, 16, 1, 0, 3, 5, 5, 5, 0, 1, 2}, {10, 17, 3, 3, 4, 66, 17, 4, 4, 7, 0, 1, 4},
      {11, 3, 34, 37, 1, 0, 2, 4, 4, 3, 0, 0, 0},
  };
  for (int i = 0; i < (scaled_down() ? 6 : LENGTH(recipes)); i++) check_recipe(recipes[i]);
}

/* The determinants are left out, and a proposal stays. test_qmckl_jastrow.c has each part alone, in many shapes. */
static void parts_of_the_jastrow_factor(void) {
  enum { N = 5, PARTS_ASKED = FERRY_JASTROW_EE | FERRY_JASTROW_EEN };
  psi_recipe r = {30, 3, 3, 2, 3, 2, 2, 3, 3, 4, 0, 0, 0};
  const plain_psi p = draw_psi(r);
  ferry_wavefunction psi;
  STEP(create_psi(&p, device(), &psi));
  double *coord = draw_electrons(&p, &r.seed, N), *value = output(1), *gl = output(4 * N), *gradient = output(3);
  const batch w = walkers_at(psi, 1, coord);
  const double *old = plain_jastrow(&p, PARTS_ASKED, coord);
  CHECK_OK(ferry_walkers_jastrow_gl(w.handle, PARTS_ASKED, gl, FERRY_SYNC));
  CHECK_OK(ferry_walkers_jastrow(w.handle, PARTS_ASKED | FERRY_JASTROW_EXP, value, FERRY_SYNC));
  expect_close("gl", collect(gl, 4 * N), old, 4 * N, LIMIT);
  expect_close("the exponential", collect(value, 1), (double[]){exp(old[4 * N])}, 1, LIMIT);

  const double *to = draw_electrons(&p, &r.seed, 1);
  double *point = upload(to, 3 * sizeof *to), *change = plain_jastrow(&p, PARTS_ASKED, memcpy(coord, to, 3 * sizeof *to));
  for (int at = 0; at <= 4 * N; at++) change[at] -= old[at];
  propose(w, 0, to, NULL);
  value = output(1), gl = output(4 * N);
  CHECK_REFUSED(ferry_walkers_jastrow(w.handle, FERRY_JASTROW_EXP, value, FERRY_SYNC), FERRY_ERROR_INVALID_ARGUMENT,
                "parts is 8");
  CHECK_REFUSED(ferry_walkers_jastrow_change(w.handle, 15, 0, point, value, NULL, NULL, FERRY_SYNC),
                FERRY_ERROR_INVALID_ARGUMENT, "parts");
  CHECK_OK(ferry_walkers_jastrow_change(w.handle, PARTS_ASKED, 0, point, value, gradient, gl, FERRY_SYNC));
  expect_close("the change", collect(value, 1), change + 4 * N, 1, LIMIT);
  expect_close("the gradient's change", collect(gradient, 3), column(change, 3, N), 3, LIMIT);
  expect_close("the change of gl", collect(gl, 4 * N), change, 4 * N, LIMIT);
  accept_all(w);
  expect_close("the coordinates", coord_of(w), coord, 3 * N, 0);
  expect_plain("after the move", &p, w);
  release(point);
  destroy_walkers(w);
  CHECK_OK(ferry_wavefunction_destroy(psi));
}

/* Each change alters the size of a walker's state, or what that state depends on. */
static void walkers_follow_new_parameters(void) {
  psi_recipe r = {20, 2, 3, 2, 1, 4, 0, 0, 0, 0, 0, 0, 0};
  plain_psi p = draw_psi(r);
  ferry_wavefunction psi;
  STEP(create_psi(&p, device(), &psi));
  const batch w = create_walkers(psi, 2, 1);
  sweep(w, 0.2, 1);
  const double *coord = coord_of(w);
  const int64_t *accepted = accepted_of(w);

  p.is.type_num = 2, p.is.aord = p.is.bord = p.is.cord = 4;
  for (int round = 0; round < 2; round++) {
    draw_jastrow(&p, &r.seed);
    CHECK_OK(ferry_wavefunction_set_jastrow(psi, &p.jastrow));
    expect_plain("a new Jastrow factor", &p, w);
  }
  p.is.determinant_num = 6;
  draw_determinants(&p, &r.seed);
  CHECK_OK(set_plain_determinants(psi, &p));
  expect_plain("new determinants", &p, w);
  p.coefficient = random_array(&r.seed, 6, -1, 1), p.coefficient[0] = 0;
  CHECK_OK(ferry_wavefunction_set_determinants(psi, p.coefficient, 6, NULL, 0, 0));
  expect_plain("new coefficients", &p, w);
  draw_mos(&p.orbitals, 21, p.orbitals.mo_num + 1);
  STEP(set_plain_orbitals(psi, &p));
  expect_plain("new MOs", &p, w);
  p.is.ecp_nucleus_num = 1, p.is.channel_num = 2;
  draw_pseudopotentials(&p, &r.seed);
  CHECK_OK(ferry_wavefunction_set_ecp(psi, p.local_ang_mom, 2, p.term, p.term_num, 0));
  expect_plain("new pseudopotentials", &p, w);

  p.is.type_num = p.term_num = 0;
  CHECK_OK(ferry_wavefunction_set_jastrow(psi, NULL));
  CHECK_OK(ferry_wavefunction_set_ecp(psi, p.local_ang_mom, 2, NULL, 0, 0));
  expect_plain("determinants alone", &p, w);
  p.is.determinant_num = 0;
  CHECK_OK(ferry_wavefunction_set_determinants(psi, NULL, 0, NULL, 0, 0));
  CHECK_OK(ferry_wavefunction_destroy(psi));
  expect_plain("the wave function 1, after its handle", &p, w);
  expect_close("the coordinates", coord_of(w), coord, coord_len(w), 0);
  CHECK(!memcmp(accepted_of(w), accepted, 2 * sizeof *accepted));
  destroy_walkers(w);
}

/* Five-point stencils along each axis. Walker 0 is at the centre, and 12 more are around it. */
static void check_differences(const char *what, ferry_wavefunction psi, const double *centre, int64_t n, int64_t electron) {
  const double h = 5e-4, steps[] = {-2, -1, 1, 2}, first[] = {1, -8, 8, -1}, second[] = {-1, 16, 16, -1};
  double *coord = keep(13 * 3 * (size_t)n, sizeof *coord), found[4] = {0};
  for (int at = 0; at < 13; at++) memcpy(coord + 3 * at * n, centre, 3 * (size_t)n * sizeof *coord);
  for (int at = 0; at < 12; at++) coord[3 * ((at + 1) * n + electron) + at / 4] += h * steps[at % 4];
  const batch w = walkers_at(psi, 13, coord);
  const double *log_psi = log_of(w);
  for (int at = 0; at < 12; at++) {
    found[at / 4] += first[at % 4] * (log_psi[at + 1] - log_psi[0]) / (12 * h);
    found[3] += second[at % 4] * (log_psi[at + 1] - log_psi[0]) / (12 * h * h);
  }
  expect_close(text("%s, electron %ld", what, (long)electron), column(gl_of(w) + electron, 4, n), found, 4, 1e-5);
  destroy_walkers(w);
}

static void derivatives_are_finite_differences(void) {
  for (int i = scaled_down() ? LENGTH(qmc_systems) - 1 : 0; i < LENGTH(qmc_systems); i++) {
    const qmc_system s = load_system(qmc_systems[i]);
    ferry_wavefunction psi;
    STEP(read_psi_with_jastrow(&s, &psi));
    for (int64_t electron = scaled_down() ? s.electron_num - 1 : 0; electron < s.electron_num; electron++)
      check_differences(s.name, psi, s.coord, s.electron_num, electron);
    CHECK_OK(ferry_wavefunction_destroy(psi));
  }
}

/* Walkers 1 and 2 are walker 0 with two up electrons exchanged, and with two down ones. */
static void an_exchange_changes_only_the_sign(void) {
  for (int i = scaled_down() ? LENGTH(qmc_systems) - 1 : 0; i < LENGTH(qmc_systems); i++) {
    const qmc_system s = load_system(qmc_systems[i]);
    const int64_t n = s.electron_num, pairs[3][2] = {{0, 0}, {0, s.up_num - 1}, {s.up_num, n - 1}};
    double *coord = keep(9 * (size_t)n, sizeof *coord);
    for (int64_t at = 0; at < 3 * n; at++) {
      const int64_t *pair = pairs[at / n], own = at % n, from = own == pair[0] ? pair[1] : own == pair[1] ? pair[0] : own;
      memcpy(coord + 3 * at, s.coord + 3 * from, 3 * sizeof *coord);
    }
    ferry_wavefunction psi;
    STEP(read_psi_with_jastrow(&s, &psi));
    const batch w = walkers_at(psi, 3, coord);
    const double sign = *numbers_of(&s, "sign");
    expect_close(s.name, sign_of(w), (double[]){sign, -sign, -sign}, 3, 0);
    expect_close(s.name, log_of(w), column(numbers_of(&s, "psi_log"), 3, 0), 3, 1e-9);
    expect_close(s.name, column(energy_of(w, identity), 3, PARTS), column(numbers_of(&s, "psi_local_energy"), 3, 0), 3,
                 1e-9);
    destroy_walkers(w);
    CHECK_OK(ferry_wavefunction_destroy(psi));
  }
}

static void hydrogen_has_its_exact_local_energy(void) {
  const double a = HYDROGEN_EXPONENT, coord[] = {0.3, -0.4, 1.2}, r = 1.3, kinetic = 3 * a - 2 * a * a * r * r;
  ferry_wavefunction psi;
  STEP(read_psi("data/qmc/hydrogen.h5", &psi));
  const batch w = walkers_at(psi, 1, coord);
  expect_close("log|psi|", log_of(w), (double[]){0.75 * log(2 * a / M_PI) - a * r * r}, 1, 1e-13);
  expect_close("gl", gl_of(w), (double[]){-2 * a * coord[0], -2 * a * coord[1], -2 * a * coord[2], -6 * a}, 4, 1e-13);
  expect_close("energy", energy_of(w, NULL), (double[]){kinetic - 1 / r, kinetic, 0, -1 / r, 0, 0, 0}, PARTS, 1e-13);
  destroy_walkers(w);
  CHECK_OK(ferry_wavefunction_destroy(psi));
}

static void corrected_mos_are_those_of_qmckl(void) {
  char *records = kept_file("data/qmc/h2o_ae.cusp.txt");
  const molecule m = {.name = "h2o_ae", .mo_num = scalar_record(records, "mo_num"),
                      .point_num = scalar_record(records, "point_num"), .points = record(records, "point_coord"),
                      .mo_exact = record(records, "mo_vgl")};
  ferry_basis basis;
  const int status = ferry_basis_read_trexio("data/qmc/h2o_ae.h5", device(), &basis);
  if (status == FERRY_ERROR_NOT_INSTALLED) SKIP(ferry_last_error());
  CHECK_OK(status);
  CHECK_OK(ferry_basis_set_cusp(basis, record(records, "r_cusp"), 3, NULL));
  const call_shape shapes[] = {own_points(&m), {'T', 67, 1}, {'N', 1, 0}};
  for (int i = 0; i < LENGTH(shapes); i++)
    for (const evaluator *e = MO_VALUE; e <= MO_VGL; e++) {
      double *out = NULL;
      STEP(evaluate(basis, &m, e, shapes[i], &out));
      STEP(compare(&m, e, shapes[i].point_num, out, 1e-9));
    }
  CHECK_OK(ferry_basis_destroy(basis));
}

/* With the cusp, the kinetic energy cancels -Z / r. Walkers 0 and 1 are on opposite sides of oxygen, and their mean
 * has no term that depends on the direction. */
static void a_cusp_keeps_the_local_energy_finite(void) {
  const qmc_system s = load_system("h2o_ae");
  const double r_cusp[] = {0.1, 0.2, 0.2}, none[3] = {0}, *oxygen = nuclei_of(&s);
  const int64_t len = 3 * s.electron_num;
  double *coord = keep(2 * (size_t)len, sizeof *coord), mean[2];
  ferry_wavefunction psi;
  STEP(read_psi(s.path, &psi));
  const batch w = create_walkers(psi, 2, 1);
  CHECK_OK(ferry_wavefunction_set_cusp(psi, r_cusp, 3));
  for (int closer = 0; closer < 2; closer++) {
    for (int64_t at = 0; at < 2 * len; at++) coord[at] = at % len < 3 ? oxygen[at % len] : s.coord[at % len];
    coord[0] += closer ? 1e-7 : 1e-6, coord[len] -= closer ? 1e-7 : 1e-6;
    set_coord(w, coord);
    const double *energy = energy_of(w, NULL);
    mean[closer] = (energy[TOTAL] + energy[PARTS + TOTAL]) / 2;
  }
  expect_close("the energy at two small distances", &mean[1], &mean[0], 1, 1e-3);

  /* A move into the sphere uses the corrected MOs too. */
  const double inside[] = {oxygen[0] + 0.03, oxygen[1] - 0.02, oxygen[2] + 0.04, oxygen[0], oxygen[1] + 0.09, oxygen[2]};
  propose(w, 0, inside, NULL);
  accept_all(w);
  expect_fresh("after a move", psi, w, 1e-9);
  check_differences("inside the sphere", psi, coord_of(w), s.electron_num, 0);

  CHECK_OK(ferry_wavefunction_set_cusp(psi, none, 3));
  set_coord(w, coord);
  CHECK(energy_of(w, NULL)[TOTAL] < -7e7);
  destroy_walkers(w);
  CHECK_OK(ferry_wavefunction_destroy(psi));
}

static double largest_difference(const double *a, const double *b, int64_t len) {
  double largest = 0;
  for (int64_t i = 0; i < len; i++) largest = fabs(a[i] - b[i]) <= largest ? largest : fabs(a[i] - b[i]);
  return largest;
}

/* Each setting must cost some accuracy, or it has had no effect, and no more than its size suggests. */
static void accuracy_follows_the_settings(void) {
  const qmc_system s = load_system("h2o_ecp");
  const double *exact = numbers_of(&s, "psi_local_energy");
  ferry_wavefunction psi;
  STEP(read_psi_on(device(), "data/qmc/h2o_ecp_jastrow.h5", &psi));
  const batch w = walkers_at(psi, 2, s.coord);
#define CHECK_ERROR(least, most)                                                                 \
  do {                                                                                           \
    const double error = largest_difference(column(energy_of(w, identity), 2, PARTS), exact, 2); \
    if (!(error >= (least) && error <= (most))) FAIL("the energy is off by %g", error);          \
  } while (0)
  const double *by_default = energy_of(w, identity);
  CHECK_ERROR(0, 1e-4);
  CHECK_OK(ferry_wavefunction_set_ecp_tolerance(psi, 1e-5));
  expect_close("the default", energy_of(w, identity), by_default, 2 * PARTS, 0);
  CHECK_OK(ferry_wavefunction_set_ecp_tolerance(psi, 1e3));
  CHECK(energy_of(w, identity)[NON_LOCAL] == 0);
  CHECK_OK(ferry_wavefunction_set_ecp_tolerance(psi, 0));
  CHECK_OK(ferry_wavefunction_set_precision(psi, FERRY_PRECISION_SINGLE));
  CHECK_ERROR(1e-9, 1e-3);
  CHECK_OK(ferry_wavefunction_set_precision(psi, FERRY_PRECISION_DOUBLE));
  CHECK_ERROR(0, 1e-9);
  CHECK_OK(ferry_wavefunction_set_tolerance(psi, 1e-4));
  CHECK_ERROR(1e-9, 1e-2);
  CHECK_OK(ferry_wavefunction_set_tolerance(psi, 0));
  CHECK_ERROR(0, 1e-9);
  destroy_walkers(w);
  CHECK_OK(ferry_wavefunction_destroy(psi));
}

int main(void) {
  RUN(wave_functions_of_many_shapes);
  RUN(parts_of_the_jastrow_factor);
  RUN(walkers_follow_new_parameters);
  RUN(derivatives_are_finite_differences);
  RUN(an_exchange_changes_only_the_sign);
  RUN(hydrogen_has_its_exact_local_energy);
  RUN(corrected_mos_are_those_of_qmckl);
  RUN(a_cusp_keeps_the_local_energy_finite);
  RUN(accuracy_follows_the_settings);
  forget_all();
  return finish();
}
