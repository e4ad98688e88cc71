/* Bad input to wave functions and walkers, and walkers on a node or with coordinates that are not finite. */
#include "plain_wave_function.h"

#define INVALID FERRY_ERROR_INVALID_ARGUMENT
#define CHECK_INVALID(call, words) CHECK_REFUSED(call, FERRY_ERROR_INVALID_ARGUMENT, words)

enum { WALKERS = 2, NUCLEI = 2, ELECTRONS = 5, DETERMINANTS = 3, MOS = 6 };

/* Walkers with a proposal. No refused call may change them, or take the proposal away. */
static struct {
  plain_psi plain;
  ferry_wavefunction psi;
  batch walkers;
  double *energy, *log_after;
} subject;

static void start_subject(void) {
  uint64_t seed = 1;
  subject.plain = draw_psi((psi_recipe){30, NUCLEI, 3, 2, DETERMINANTS, MOS - 3, 2, 2, 2, 3, 0, 1, 1});
  STEP(create_psi(&subject.plain, device(), &subject.psi));
  const batch w = subject.walkers = create_walkers(subject.psi, WALKERS, 1);
  subject.energy = energy_of(w, identity), subject.log_after = log_of(w);
  const double *ratio = propose(w, 1, draw_electrons(&subject.plain, &seed, WALKERS), NULL);
  for (int i = 0; i < WALKERS; i++) subject.log_after[i] += log(fabs(ratio[i]));
}

static void finish_subject(void) {
  const batch w = subject.walkers;
  expect_close("the energy", energy_of(w, identity), subject.energy, PARTS * WALKERS, 0);
  accept_all(w);
  expect_close("the accepted proposal", log_of(w), subject.log_after, WALKERS, 1e-10);
  expect_fresh("after the move", subject.psi, w, 1e-9);
  destroy_walkers(w);
  CHECK_OK(ferry_wavefunction_destroy(subject.psi));
}

static void bad_particles_and_files_are_refused(void) {
  const double charge[] = {1, 1}, coord[] = {0, 0, 0, 0, 0, 1.4}, same[6] = {0};
  ferry_wavefunction psi = 0;
  CHECK_INVALID(ferry_wavefunction_create(2, charge, coord, 0, 0, device(), &psi), "no electrons");
  CHECK_INVALID(ferry_wavefunction_create(2, charge, coord, 1, -1, device(), &psi), "electron_dn_num");
  CHECK_INVALID(ferry_wavefunction_create(-2, charge, coord, 1, 1, device(), &psi), "nucleus_num");
  CHECK_INVALID(ferry_wavefunction_create(2, NULL, coord, 1, 1, device(), &psi), "charge");
  CHECK_INVALID(ferry_wavefunction_create(2, (double[]){1, NAN}, coord, 1, 1, device(), &psi), "charge[1]");
  CHECK_INVALID(ferry_wavefunction_create(2, charge, same, 1, 1, device(), &psi), "same place");
  CHECK_INVALID(ferry_wavefunction_create(2, charge, coord, 1, 1, device(), NULL), "psi");
  CHECK_REFUSED(ferry_wavefunction_create(2, charge, coord, INT64_MAX, 1, device(), &psi), FERRY_ERROR_LIMIT,
                "electron_up_num");
  CHECK_REFUSED(ferry_wavefunction_create(2, charge, coord, 1, 1, 99, &psi), FERRY_ERROR_INVALID_DEVICE, "99");
  CHECK_REFUSED(ferry_wavefunction_read_trexio("missing.h5", device(), &psi), FERRY_ERROR_FILE, "missing.h5");
  if (ferry_wavefunction_read_trexio("data/auh_anorcc.h5", device(), &psi) == FERRY_ERROR_NOT_INSTALLED)
    SKIP(ferry_last_error());
  CHECK_REFUSED(ferry_wavefunction_read_trexio("data/auh_anorcc.h5", device(), &psi), FERRY_ERROR_FILE, "mo_coefficient");
  CHECK(psi == 0);
}

/* Reads a copy of water's text directory, in which one file is new. */
static int read_with(const char *file, const char *content) {
  const char *const copy[] = {"cp", "-R", "data/h2o_ccpvdz.dir", kept_text(scratch("changed")), NULL};
  remove_tree(copy[3]);
  require(wait_for(start_program(copy)) == 0 && chmod(copy[3], 0700) == 0, "cp");
  write_text(text("%s/%s", copy[3], file), content);
  ferry_wavefunction psi;
  const int status = ferry_wavefunction_read_trexio(copy[3], FERRY_HOST, &psi);
  return status == FERRY_SUCCESS ? ferry_wavefunction_destroy(psi) : status;
}

static void a_file_that_cannot_be_a_wave_function_is_refused(void) {
#define JASTROW_TYPE "len_jastrow_type %d\njastrow_type\n%s\n"
#define ELECTRON_COUNTS "electron_up_num_isSet 1\nelectron_up_num %d\nelectron_dn_num_isSet 1\nelectron_dn_num 5\n"
  CHECK_OK(read_with("jastrow.txt", text(JASTROW_TYPE, 6, "CHAMP")));
  CHECK_REFUSED(read_with("jastrow.txt", text(JASTROW_TYPE, 3, "Mu")), FERRY_ERROR_UNSUPPORTED, "jastrow_type is Mu");
  CHECK_OK(read_with("electron.txt", text(ELECTRON_COUNTS, 5)));
  CHECK_REFUSED(read_with("electron.txt", text(ELECTRON_COUNTS, 26)), INVALID, "26");
}

static void a_bad_jastrow_factor_is_refused(void) {
  STEP(start_subject());
#define CHECK_JASTROW(change, status, words)                                          \
  do {                                                                                \
    ferry_jastrow_desc desc = subject.plain.jastrow;                                  \
    change;                                                                           \
    CHECK_REFUSED(ferry_wavefunction_set_jastrow(subject.psi, &desc), status, words); \
  } while (0)
  static const int32_t unknown[] = {0, 2}, negative[] = {-1, 0}, from_zero[] = {0, 1};
  static const double zero_scaling[] = {1, 0}, not_finite[] = {0.5, NAN, 0}, pole[] = {0.5, -1, 0};
  CHECK_JASTROW(desc.nucleus_type = unknown, INVALID, "nucleus_type[1] is 2");
  CHECK_JASTROW(desc.nucleus_type = negative, INVALID, "nucleus_type[0] is -1");
  CHECK_JASTROW((desc.nucleus_type = from_zero, desc.index_base = 1), INVALID, "index_base is 1");
  CHECK_JASTROW(desc.type_num = 0, INVALID, "type");
  CHECK_JASTROW(desc.index_base = 2, INVALID, "index_base");
  CHECK_JASTROW(desc.struct_size = 0, INVALID, "struct_size");
  CHECK_JASTROW(desc.aord = -1, INVALID, "aord");
  CHECK_JASTROW(desc.bord = 33, FERRY_ERROR_LIMIT, "bord");
  CHECK_JASTROW(desc.cord = 9, FERRY_ERROR_LIMIT, "cord");
  CHECK_JASTROW(desc.spin_independent = 2, INVALID, "spin_independent");
  CHECK_JASTROW(desc.c = NULL, INVALID, "NULL");
  CHECK_JASTROW(desc.kappa_ee = -1, INVALID, "kappa_ee");
  CHECK_JASTROW(desc.kappa_en = zero_scaling, INVALID, "kappa_en[1]");
  CHECK_JASTROW(desc.b = not_finite, INVALID, "b[1]");
  CHECK_JASTROW((desc.b = pole, desc.kappa_ee = 1), INVALID, "b[1]");
  finish_subject();
}

static void counts_that_disagree_with_the_orbitals_are_refused(void) {
  STEP(start_subject());
  const ferry_wavefunction psi = subject.psi;
  const plain_psi *p = &subject.plain;
  const double *one = identity;
  CHECK_INVALID(ferry_wavefunction_set_determinants(psi, one, 1, (int32_t[]){0, 1, 2, 0}, 4, 0), "need 5");
  CHECK_INVALID(ferry_wavefunction_set_determinants(psi, one, 1, (int32_t[]){0, 1, MOS, 0, 1}, 5, 0), "occupied[2] is 6");
  CHECK_INVALID(ferry_wavefunction_set_determinants(psi, one, 1, (int32_t[]){0, 1, 2, 0, 1}, 5, 1), "index_base is 1");
  CHECK_INVALID(ferry_wavefunction_set_determinants(psi, one, 1, (int32_t[]){0, 1, 2, 1, 1}, 5, 0), "twice");
  CHECK_INVALID(ferry_wavefunction_set_determinants(psi, one, 1, (int32_t[]){1, 0, 2, 0, 1}, 5, 0), "increasing");
  CHECK_INVALID(ferry_wavefunction_set_determinants(psi, one, DETERMINANTS - 1, NULL, 0, 0), "occupied");
  CHECK_INVALID(ferry_wavefunction_set_determinants(psi, identity + 1, DETERMINANTS, NULL, 0, 0), "every coefficient is 0");
  CHECK_INVALID(ferry_wavefunction_set_determinants(psi, (double[]){1, INFINITY, 0}, DETERMINANTS, NULL, 0, 0),
                "coefficient[1]");

  ferry_basis basis;
  ferry_wavefunction other;
  CHECK_OK(ferry_basis_create(&p->orbitals.desc, FERRY_HOST, &basis));
  CHECK_INVALID(ferry_wavefunction_set_orbitals(psi, basis), "MO");
  CHECK_OK(ferry_basis_set_mo(basis, 2, p->orbitals.mo_coefficient));
  CHECK_INVALID(ferry_wavefunction_set_orbitals(psi, basis), "basis has 2 MOs");
  CHECK_OK(ferry_wavefunction_create(1, p->charge, nucleus_of(p, 0), 3, 2, device(), &other));
  CHECK_INVALID(ferry_wavefunction_set_orbitals(other, basis), "other nuclei");
  CHECK_INVALID(set_plain_determinants(other, p), "no orbitals");
  CHECK_OK(ferry_wavefunction_destroy(other));
  CHECK_OK(ferry_basis_destroy(basis));
  finish_subject();
}

static void bad_pseudopotentials_cusps_and_settings_are_refused(void) {
  STEP(start_subject());
  const ferry_wavefunction psi = subject.psi;
  const int32_t local[] = {1, 12};
#define SET_TERM(...) ferry_wavefunction_set_ecp(psi, local, NUCLEI, &(ferry_ecp_term){.coefficient = 1, __VA_ARGS__}, 1, 0)
  CHECK_INVALID(SET_TERM(.nucleus = NUCLEI), "nucleus 2");
  CHECK_INVALID(SET_TERM(.ang_mom = 2), "ang_mom 2");
  CHECK_INVALID(SET_TERM(.exponent = -1), "exponent");
  CHECK_REFUSED(SET_TERM(.power = -3), FERRY_ERROR_LIMIT, "power -3");
  CHECK_REFUSED(SET_TERM(.nucleus = 1, .ang_mom = 8), FERRY_ERROR_LIMIT, "ang_mom 8");
  CHECK_INVALID(ferry_wavefunction_set_ecp(psi, local, 1, NULL, 0, 0), "2 nuclei");
  CHECK_INVALID(ferry_wavefunction_set_cusp(psi, (double[]){0.1}, 1), "2 nuclei");
  CHECK_INVALID(ferry_wavefunction_set_cusp(psi, (double[]){-0.1, 0}, NUCLEI), "r_cusp[0]");
  CHECK_INVALID(ferry_wavefunction_set_cusp(psi, (double[]){3 / subject.plain.charge[0], 0}, NUCLEI), "3 / Z");
  CHECK_INVALID(ferry_wavefunction_set_cusp(psi, (double[]){0.1, 0.1}, NUCLEI), "pseudopotential");
  CHECK_INVALID(ferry_wavefunction_set_ecp_tolerance(psi, -1e-5), "tolerance");
  CHECK_INVALID(ferry_wavefunction_set_ecp_tolerance(psi, NAN), "tolerance");
  CHECK_INVALID(ferry_wavefunction_set_tolerance(psi, NAN), "tolerance");
  CHECK_INVALID(ferry_wavefunction_set_precision(psi, 16), "precision");
  finish_subject();
}

static void bad_calls_on_walkers_are_refused(void) {
  STEP(start_subject());
  const ferry_walkers w = subject.walkers.handle;
  const size_t bytes = 4 * ELECTRONS * WALKERS * sizeof(double);
  double *array = device_filled(CANARY, bytes), *other = device_filled(CANARY, bytes), *end = array + bytes / sizeof *array;
  const double time_steps[] = {0, -0.1, NAN, INFINITY};
  for (int i = 0; i < LENGTH(time_steps); i++)
    CHECK_INVALID(ferry_walkers_sweep(w, time_steps[i], 1, FERRY_SYNC), "time_step");
  CHECK_INVALID(ferry_walkers_sweep(w, 0.1, -1, FERRY_SYNC), "sweep_num");
  CHECK_REFUSED(ferry_walkers_sweep(w, 0.1, INT64_MAX, FERRY_SYNC), FERRY_ERROR_LIMIT, "sweep_num");
  CHECK_OK(ferry_walkers_sweep(w, 0.1, 0, FERRY_SYNC));
  CHECK_INVALID(ferry_walkers_propose(w, ELECTRONS, array, other, NULL, FERRY_SYNC), "from 0 to 4");
  CHECK_INVALID(ferry_walkers_gradient(w, -1, array, FERRY_SYNC), "electron is -1");
  CHECK_INVALID(ferry_walkers_set_coord(w, NULL, FERRY_SYNC), "coord");
  CHECK_INVALID(ferry_walkers_accept(w, NULL, FERRY_SYNC), "mask");
  CHECK_INVALID(ferry_walkers_propose(w, 0, array, NULL, NULL, FERRY_SYNC), "ratio");
  CHECK_REFUSED(ferry_walkers_propose(w, 0, array, other, array, FERRY_SYNC), FERRY_ERROR_OVERLAP,
                "gradient overlaps coord");
  CHECK_REFUSED(ferry_walkers_gl(w, array + 1, FERRY_SYNC), FERRY_ERROR_OUT_OF_RANGE, "gl");
  CHECK_REFUSED(ferry_walkers_log_psi(w, other, end - 1, FERRY_SYNC), FERRY_ERROR_OUT_OF_RANGE, "sign");
  CHECK_REFUSED(ferry_walkers_local_energy(w, end - 8, other, FERRY_SYNC), FERRY_ERROR_OUT_OF_RANGE, "rotation");
  if (device_is_apart())
    CHECK_REFUSED(ferry_walkers_local_energy(w, identity, other, FERRY_SYNC), FERRY_ERROR_INVALID_POINTER, "rotation");
  CHECK_REFUSED(ferry_walkers_sweep(w, 0.1, 1, subject.psi), FERRY_ERROR_INVALID_HANDLE, "stream");
  CHECK_REFUSED(ferry_walkers_sweep(subject.psi, 0.1, 1, FERRY_SYNC), FERRY_ERROR_INVALID_HANDLE, "walkers");
  CHECK_REFUSED(ferry_wavefunction_set_jastrow(w, NULL), FERRY_ERROR_INVALID_HANDLE, "psi");
  CHECK(device_bytes_are(CANARY, array, bytes) && device_bytes_are(CANARY, other, bytes));
  release(array), release(other);

  int32_t *source = upload((int32_t[]){1, WALKERS}, WALKERS * sizeof *source);
  CHECK_REFUSED(ferry_walkers_copy(w, source, FERRY_SYNC), FERRY_ERROR_OUT_OF_RANGE, "source[1] is 2");
  release(source);
  STEP(finish_subject());
  CHECK_REFUSED(ferry_walkers_destroy(w), FERRY_ERROR_INVALID_HANDLE, "walkers");
  CHECK_REFUSED(ferry_wavefunction_destroy(subject.psi), FERRY_ERROR_INVALID_HANDLE, "psi");
}

static void more_walkers_than_fit_are_refused(void) {
  STEP(start_subject());
  const int64_t too_many = (int64_t)device_info().memory / info_of(subject.psi).walker_bytes + 1;
  ferry_walkers w = 0;
  CHECK_REFUSED(ferry_walkers_create(subject.psi, too_many, 1, &w), FERRY_ERROR_OUT_OF_MEMORY, "walker_num");
  CHECK_REFUSED(ferry_walkers_create(subject.psi, INT64_MAX, 1, &w), FERRY_ERROR_OUT_OF_MEMORY, "walker_num");
  CHECK_INVALID(ferry_walkers_create(subject.psi, 0, 1, &w), "walker_num");
  CHECK_INVALID(ferry_walkers_create(subject.psi, -1, 1, &w), "walker_num");
  CHECK_INVALID(ferry_walkers_create_part(subject.psi, -1, 1, 1, &w), "preceding_num");
  CHECK(w == 0);
  finish_subject();
}

static void an_accept_needs_a_proposal(void) {
  enum { NEW_WALKERS, ACCEPT, SWEEP, SET_COORD, COPY, NEW_PARAMETERS, ENDINGS };
  STEP(start_subject());
  int32_t *mask = device_filled(1, sizeof *mask);
  const batch one = create_walkers(subject.psi, 1, 1);
  for (int ending = 0; ending < ENDINGS; ending++) {
    if (ending != NEW_WALKERS) propose(one, 0, identity, NULL);
    if (ending == ACCEPT) accept_where(one, (int32_t[]){0});
    if (ending == SWEEP) sweep(one, 0.1, 1);
    if (ending == SET_COORD) set_coord(one, coord_of(one));
    if (ending == COPY) copy_walkers(one, (int32_t[]){0});
    if (ending == NEW_PARAMETERS) CHECK_OK(ferry_wavefunction_set_jastrow(subject.psi, NULL));
    const double *before = coord_of(one);
    CHECK_INVALID(ferry_walkers_accept(one.handle, mask, FERRY_SYNC), "no proposal");
    expect_close("coord", coord_of(one), before, coord_len(one), 0);
  }
  release(mask);
  destroy_walkers(one), destroy_walkers(subject.walkers);
  CHECK_OK(ferry_wavefunction_destroy(subject.psi));
}

/* Calls that only read come between the proposal and its accept, and an earlier proposal is forgotten. */
static void a_proposal_outlasts_other_questions(void) {
  STEP(start_subject());
  const batch w = subject.walkers;
  uint64_t seed = 1;
  propose(w, ELECTRONS - 1, identity, NULL);
  propose(w, 1, draw_electrons(&subject.plain, &seed, WALKERS), NULL);
  gl_of(w), gradient_of(w, 0), gradient_of(w, ELECTRONS - 1), energy_of(w, NULL);
  finish_subject();
}

/* ---- Nodes and NaN ---- */

static const char *const one_and_many[] = {"h2o_ecp", "h2co_cas"};

/* Walker 0 goes onto an electron of its spin, walker 1 beyond every orbital's reach, and walker 2 to NaN. */
static void a_move_to_a_node_is_rejected(void) {
  for (int i = 0; i < LENGTH(one_and_many); i++) {
    const qmc_system s = load_system(one_and_many[i]);
    const double to[] = {s.coord[3], s.coord[4], s.coord[5], 1e3, 0, 0, 0, NAN, 0, 0.1, 0.2, 0.3};
    ferry_wavefunction psi;
    STEP(read_psi_with_jastrow(&s, &psi));
    const batch w = walkers_at(psi, 4, s.coord);
    double *gradient;
    const double *ratio = propose(w, 0, to, &gradient);
    CHECK(ratio[0] == 0 && ratio[1] == 0 && isnan(ratio[2]) && isfinite(ratio[3]) && all_finite(gradient + 9, 3));
    accept_all(w);
    CHECK(!memcmp(accepted_of(w), (int64_t[]){0, 0, 0, 1}, 4 * sizeof(int64_t)));
    expect_close(s.name, coord_of(w), s.coord, 9 * s.electron_num, 0);
    expect_close(s.name, gl_of(w), numbers_of(&s, "psi_gl"), 12 * s.electron_num, 1e-9);
    expect_close(s.name, log_of(w) + 3, (double[]){numbers_of(&s, "psi_log")[3] + log(fabs(ratio[3]))}, 1, 1e-9);
    destroy_walkers(w);
    CHECK_OK(ferry_wavefunction_destroy(psi));
  }
}

/* Walker 1 is on a node, 2 has a NaN, and 3 an infinity. Walkers 0 and 4 must do just what they do in sound company. */
static void check_bad_company(const qmc_system *s) {
  const int64_t n = s->electron_num, len = 3 * n;
  ferry_wavefunction psi;
  STEP(read_psi_with_jastrow(s, &psi));
  double *coord = keep(5 * (size_t)len, sizeof *coord);
  for (int64_t at = 0; at < 5 * len; at++) coord[at] = s->coord[at % len + (at >= 4 * len ? len : 0)];
  const batch sound = walkers_at(psi, 5, coord);
  memcpy(coord + len + 3, coord + len, 3 * sizeof *coord);
  coord[3 * len - 1] = NAN, coord[3 * len] = INFINITY;
  const batch w = walkers_at(psi, 5, coord);

  const double *log_psi = log_of(w), *sign = sign_of(w), *energy = energy_of(w, identity), *gl = gl_of(w);
  CHECK(log_psi[1] == -INFINITY && sign[1] == 0 && isnan(log_psi[2]) && isnan(energy[2 * PARTS]) && !isfinite(log_psi[3]));
  for (int i = 0; i < 2; i++) {
    expect_close(s->name, log_psi + 4 * i, numbers_of(s, "psi_log") + i, 1, 1e-9);
    expect_close(s->name, energy + 4 * i * PARTS, numbers_of(s, "psi_local_energy") + i, 1, 1e-9);
    expect_close(s->name, gl + 4 * i * 4 * n, numbers_of(s, "psi_gl") + i * 4 * n, 4 * n, 1e-9);
  }
  sweep(w, 0.2, 1), sweep(sound, 0.2, 1);
  const double *moved = coord_of(w), *expected = coord_of(sound);
  for (int i = 0; i < 5; i += 4) expect_close(s->name, moved + i * len, expected + i * len, len, 1e-10);
  log_psi = log_of(w);
  CHECK(all_finite(moved + len, len) && isfinite(log_psi[1]) && isnan(log_psi[2]));

  /* A copy revives a walker. */
  copy_walkers(w, (int32_t[]){0, 1, 0, 4, 4});
  expect_fresh(s->name, psi, w, 1e-8);
  destroy_walkers(w), destroy_walkers(sound);
  CHECK_OK(ferry_wavefunction_destroy(psi));
}

static void a_bad_walker_spoils_no_other(void) {
  for (int i = 0; i < (scaled_down() ? 1 : LENGTH(one_and_many)); i++) {
    const qmc_system s = load_system(one_and_many[i]);
    check_bad_company(&s);
  }
}

static void a_move_takes_a_walker_off_its_node(void) {
  for (int i = 0; i < LENGTH(one_and_many); i++) {
    const qmc_system s = load_system(one_and_many[i]);
    double *coord = kept_copy(s.coord, 3 * (size_t)s.electron_num * sizeof *coord);
    memcpy(coord, coord + 3, 3 * sizeof *coord);
    ferry_wavefunction psi;
    STEP(read_psi_with_jastrow(&s, &psi));
    const batch w = walkers_at(psi, 1, coord);
    CHECK(isinf(*propose(w, 0, s.coord, NULL)));
    accept_all(w);
    expect_close(s.name, log_of(w), numbers_of(&s, "psi_log"), 1, 1e-9);
    expect_close(s.name, gl_of(w), numbers_of(&s, "psi_gl"), gl_len(w), 1e-9);
    destroy_walkers(w);
    CHECK_OK(ferry_wavefunction_destroy(psi));
  }
}

static void a_queued_copy_of_no_walker_gives_nan(void) {
  const qmc_system s = load_system("h2o_ecp");
  ferry_wavefunction psi;
  ferry_stream stream;
  STEP(read_psi_with_jastrow(&s, &psi));
  const batch w = walkers_at(psi, 3, s.coord);
  int32_t *source = upload((int32_t[]){-1, 0, INT32_MAX}, 3 * sizeof *source);
  CHECK_OK(ferry_stream_create(device(), &stream));
  log_of(w);
  CHECK_OK(ferry_walkers_copy(w.handle, source, stream));
  const double *log_psi = log_of(w);
  CHECK(isnan(log_psi[0]) && isnan(log_psi[2]));
  expect_close("the copy", log_psi + 1, numbers_of(&s, "psi_log"), 1, 1e-9);
  set_coord(w, s.coord);
  expect_close("new coordinates", log_of(w), numbers_of(&s, "psi_log"), 3, 1e-9);
  CHECK_OK(ferry_stream_destroy(stream));
  release(source);
  destroy_walkers(w);
  CHECK_OK(ferry_wavefunction_destroy(psi));
}

static void check_hard_starts(const qmc_system *s) {
  enum { ON_A_NUCLEUS, OPPOSITE_SPINS_MEET, NEARLY_A_NODE, ALL_AT_A_NUCLEUS, ONE_FAR, ALL_FAR, ONE_ENORMOUS, STARTS };
  const int64_t len = 3 * s->electron_num;
  ferry_wavefunction psi;
  STEP(read_psi_with_jastrow(s, &psi));
  const double *nucleus = nuclei_of(s), time_steps[] = {0.2, 1e-300, 1e300};
  double *coord = keep(STARTS * (size_t)len, sizeof *coord);
  for (int64_t at = 0; at < STARTS * len; at++) coord[at] = s->coord[at % len];
  for (int64_t at = 0; at < len; at++)
    coord[ALL_AT_A_NUCLEUS * len + at] = nucleus[at % 3], coord[ALL_FAR * len + at] *= 1e3;
  for (int k = 0; k < 3; k++) {
    coord[ON_A_NUCLEUS * len + k] = nucleus[k];
    coord[OPPOSITE_SPINS_MEET * len + k] = s->coord[len - 3 + k];
    coord[NEARLY_A_NODE * len + k] = s->coord[3 + k] + 1e-15;
  }
  coord[ONE_FAR * len] = 100, coord[ONE_ENORMOUS * len + 3] = -1e200;
  const batch w = create_walkers(psi, STARTS, 1);
  for (int i = 0; i < LENGTH(time_steps); i++) {
    set_coord(w, coord);
    sweep(w, time_steps[i], i == 0 && !scaled_down() ? 50 : 1);
    const double *moved = coord_of(w), *log_psi = log_of(w);
    for (int start = 0; start < STARTS; start++)
      if (!all_finite(moved + start * len, len) || isnan(log_psi[start]) ||
          (i == 0 && !scaled_down() && !isfinite(log_psi[start])))
        printf("%s, start %d, time step %g: log|psi| is %g\n", s->name, start, time_steps[i], log_psi[start]),
            tally.current = CASE_FAILED;
    if (i == 0 && !scaled_down()) expect_fresh(s->name, psi, w, 1e-8);
  }
  destroy_walkers(w);
  CHECK_OK(ferry_wavefunction_destroy(psi));
}

static void a_sweep_gives_no_nan_from_a_finite_start(void) {
  for (int i = 0; i < LENGTH(qmc_systems); i++) {
    const qmc_system s = load_system(qmc_systems[i]);
    if (!scaled_down() || i == 1) check_hard_starts(&s);
  }
}

int main(void) {
  RUN(bad_particles_and_files_are_refused);
  RUN(a_file_that_cannot_be_a_wave_function_is_refused);
  RUN(a_bad_jastrow_factor_is_refused);
  RUN(counts_that_disagree_with_the_orbitals_are_refused);
  RUN(bad_pseudopotentials_cusps_and_settings_are_refused);
  RUN(bad_calls_on_walkers_are_refused);
  RUN(more_walkers_than_fit_are_refused);
  RUN(an_accept_needs_a_proposal);
  RUN(a_proposal_outlasts_other_questions);
  RUN(a_move_to_a_node_is_rejected);
  RUN(a_bad_walker_spoils_no_other);
  RUN(a_move_takes_a_walker_off_its_node);
  RUN(a_queued_copy_of_no_walker_gives_nan);
  RUN(a_sweep_gives_no_nan_from_a_finite_start);
  forget_all();
  return finish();
}
