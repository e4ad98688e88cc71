/* Loads the systems of data/qmc, and calls walkers with host arrays. Arrays that these functions return live until
 * forget_all(). A failure marks the case as failed and lets it go on, so that one run shows every wrong record. */
#ifndef FERRY_TESTS_WALKERS_H
#define FERRY_TESTS_WALKERS_H

#include "orbitals.h"

#define EXPECT_OK(call) expect_ok(call, #call, __FILE__, __LINE__)

static inline void expect_ok(int status, const char *call, const char *file, int line) {
  if (status == FERRY_SUCCESS) return;
  printf("%s:%d: %s: %s\n", file, line, call, ferry_last_error());
  tally.current = CASE_FAILED;
}

/* The columns of a local energy. */
enum { TOTAL, KINETIC, EE, EN, NN, LOCAL, NON_LOCAL, PARTS };

static const double identity[9] = {1, 0, 0, 0, 1, 0, 0, 0, 1};

/* ---- The reference systems ---- */

/* The orbital of hydrogen.h5 is exp(-a r^2) with this a, which gives the least energy, -4 / (3 pi). */
#define HYDROGEN_EXPONENT (8 / (9 * M_PI))

typedef struct {
  const char *name, *path;
  char *records;
  int64_t nucleus_num, up_num, dn_num, electron_num, walker_num;
  double *coord;
  ferry_jastrow_desc jastrow;
} qmc_system;

static const char *const qmc_systems[] = {"h2o_ae", "h2o_ecp", "ch2_uhf", "hbr_ecp", "h2co_cas"};

static inline void *kept_copy(const void *from, size_t bytes) { return memcpy(keep(bytes, 1), from, bytes); }

static inline char *kept_text(const char *string) { return kept_copy(string, strlen(string) + 1); }

static inline char *kept_file(const char *path) {
  char *bytes = read_file(path, NULL), *copy = kept_text(bytes);
  free(bytes);
  return copy;
}

static inline double *numbers_of(const qmc_system *s, const char *name) {
  double *numbers = record(s->records, name);
  require(numbers != NULL, name);
  return numbers;
}

static inline qmc_system load_system_from(const char *folder, const char *name) {
  qmc_system s = {.name = name, .records = kept_file(text("%s/%s.ref.txt", folder, name))};
  s.path = kept_text(text("%s/%s.h5", folder, name));
  /* The tests of files share some of the systems. */
  if (access(s.path, F_OK) != 0) s.path = kept_text(text("data/%s.h5", name));
  s.nucleus_num = scalar_record(s.records, "nucleus_num");
  s.up_num = scalar_record(s.records, "electron_up_num");
  s.dn_num = scalar_record(s.records, "electron_dn_num");
  s.electron_num = s.up_num + s.dn_num;
  s.walker_num = scalar_record(s.records, "walker_num");
  s.coord = numbers_of(&s, "electron_coord");
  s.jastrow = (ferry_jastrow_desc){.struct_size = sizeof s.jastrow,
                                   .type_num = scalar_record(s.records, "jastrow_type_num"),
                                   .aord = scalar_record(s.records, "jastrow_aord"),
                                   .bord = scalar_record(s.records, "jastrow_bord"),
                                   .cord = scalar_record(s.records, "jastrow_cord"),
                                   .spin_independent = (int32_t)scalar_record(s.records, "jastrow_spin_independent"),
                                   .nucleus_type = integer_record(s.records, "jastrow_type", s.nucleus_num),
                                   .kappa_ee = *numbers_of(&s, "jastrow_kappa_ee"),
                                   .kappa_en = numbers_of(&s, "jastrow_kappa_en"),
                                   .a = numbers_of(&s, "jastrow_a"),
                                   .b = numbers_of(&s, "jastrow_b"),
                                   .c = numbers_of(&s, "jastrow_c")};
  return s;
}

static inline qmc_system load_system(const char *name) { return load_system_from("data/qmc", name); }

static inline void read_psi_on(int on, const char *path, ferry_wavefunction *psi) {
  const int status = ferry_wavefunction_read_trexio(path, on, psi);
  if (status == FERRY_ERROR_NOT_INSTALLED) SKIP(ferry_last_error());
  CHECK_OK(status);
}

/* Reads a wave function that skips no pair of its pseudopotentials, as the reference values skip none. */
static inline void read_psi(const char *path, ferry_wavefunction *psi) {
  STEP(read_psi_on(device(), path, psi));
  CHECK_OK(ferry_wavefunction_set_ecp_tolerance(*psi, 0));
}

static inline void read_psi_with_jastrow(const qmc_system *s, ferry_wavefunction *psi) {
  STEP(read_psi(s->path, psi));
  CHECK_OK(ferry_wavefunction_set_jastrow(*psi, &s->jastrow));
}

/* Returns coord[nucleus][3] and then charge[nucleus], or NULL if the file cannot be read. */
static inline double *nuclei_of(const qmc_system *s) {
  ferry_basis basis;
  double *coord = keep(4 * (size_t)s->nucleus_num, sizeof *coord);
  if (ferry_basis_read_trexio(s->path, FERRY_HOST, &basis) != FERRY_SUCCESS) return NULL;
  EXPECT_OK(ferry_basis_get_nuclei(basis, s->nucleus_num, coord, coord + 3 * s->nucleus_num));
  EXPECT_OK(ferry_basis_destroy(basis));
  return coord;
}

/* Creates the wave function 1 for a system's nuclei and electrons. */
static inline void create_empty_psi(const qmc_system *s, ferry_wavefunction *psi) {
  const double *coord = nuclei_of(s);
  if (!coord && ferry_last_status() == FERRY_ERROR_NOT_INSTALLED) SKIP(ferry_last_error());
  CHECK(coord != NULL);
  const double *charge = coord + 3 * s->nucleus_num;
  CHECK_OK_IF_INSTALLED(ferry_wavefunction_create(s->nucleus_num, charge, coord, s->up_num, s->dn_num, device(), psi));
}

static inline ferry_wavefunction_info info_of(ferry_wavefunction psi) {
  ferry_wavefunction_info info = {.struct_size = sizeof info};
  require(ferry_wavefunction_get_info(psi, &info) == FERRY_SUCCESS, "ferry_wavefunction_get_info");
  return info;
}

/* ---- Walkers, with host arrays ---- */

typedef struct {
  ferry_walkers handle;
  int64_t count, electron_num;
} batch;

/* Room for `len` values of 8 bytes on the device, with canaries after them. Each value starts as a NaN. */
static inline void *output(int64_t len) { return device_filled(0xff, 8 * (size_t)(len + CANARY_LEN)); }

/* Frees an output, and returns its values. */
static inline void *collect(void *array, int64_t len) {
  double *host = keep((size_t)(len + CANARY_LEN), sizeof *host);
  download(host, array, 8 * (size_t)(len + CANARY_LEN));
  release(array);
  require(all_bytes_are(0xff, host + len, 8 * CANARY_LEN), "a call wrote past its output");
  return host;
}

static inline batch create_part(ferry_wavefunction psi, int64_t preceding_num, int64_t count, uint64_t seed) {
  const ferry_wavefunction_info info = info_of(psi);
  batch w = {.count = count, .electron_num = info.electron_up_num + info.electron_dn_num};
  EXPECT_OK(ferry_walkers_create_part(psi, preceding_num, count, seed, &w.handle));
  return w;
}

static inline batch create_walkers(ferry_wavefunction psi, int64_t count, uint64_t seed) {
  const ferry_wavefunction_info info = info_of(psi);
  batch w = {.count = count, .electron_num = info.electron_up_num + info.electron_dn_num};
  EXPECT_OK(ferry_walkers_create(psi, count, seed, &w.handle));
  return w;
}

static inline void destroy_walkers(batch w) { EXPECT_OK(ferry_walkers_destroy(w.handle)); }

static inline int64_t coord_len(batch w) { return 3 * w.count * w.electron_num; }

static inline int64_t gl_len(batch w) { return 4 * w.count * w.electron_num; }

static inline void set_coord(batch w, const double *coord) {
  double *copy = upload(coord, (size_t)coord_len(w) * sizeof *coord);
  EXPECT_OK(ferry_walkers_set_coord(w.handle, copy, FERRY_SYNC));
  release(copy);
}

static inline batch walkers_at(ferry_wavefunction psi, int64_t count, const double *coord) {
  const batch w = create_walkers(psi, count, 1);
  set_coord(w, coord);
  return w;
}

static inline double *coord_of(batch w) {
  double *coord = output(coord_len(w));
  EXPECT_OK(ferry_walkers_get_coord(w.handle, coord, FERRY_SYNC));
  return collect(coord, coord_len(w));
}

static inline double *log_of(batch w) {
  double *log_psi = output(w.count);
  EXPECT_OK(ferry_walkers_log_psi(w.handle, log_psi, NULL, FERRY_SYNC));
  return collect(log_psi, w.count);
}

static inline double *sign_of(batch w) {
  double *log_psi = output(w.count), *sign = output(w.count);
  EXPECT_OK(ferry_walkers_log_psi(w.handle, log_psi, sign, FERRY_SYNC));
  release(log_psi);
  return collect(sign, w.count);
}

static inline double *gl_of(batch w) {
  double *gl = output(gl_len(w));
  EXPECT_OK(ferry_walkers_gl(w.handle, gl, FERRY_SYNC));
  return collect(gl, gl_len(w));
}

static inline double *gradient_of(batch w, int64_t electron) {
  double *gradient = output(3 * w.count);
  EXPECT_OK(ferry_walkers_gradient(w.handle, electron, gradient, FERRY_SYNC));
  return collect(gradient, 3 * w.count);
}

/* `rotation` may be NULL. */
static inline double *energy_of(batch w, const double *rotation) {
  double *matrix = rotation ? upload(rotation, sizeof identity) : NULL, *energy = output(PARTS * w.count);
  EXPECT_OK(ferry_walkers_local_energy(w.handle, matrix, energy, FERRY_SYNC));
  release(matrix);
  return collect(energy, PARTS * w.count);
}

static inline int64_t *accepted_of(batch w) {
  int64_t *accepted = output(w.count);
  EXPECT_OK(ferry_walkers_get_accepted(w.handle, accepted, FERRY_SYNC));
  return collect(accepted, w.count);
}

/* Returns the ratios. `gradient` may be NULL. */
static inline double *propose(batch w, int64_t electron, const double *coord, double **gradient) {
  double *copy = upload(coord, 3 * (size_t)w.count * sizeof *coord), *ratio = output(w.count);
  double *slopes = gradient ? output(3 * w.count) : NULL;
  EXPECT_OK(ferry_walkers_propose(w.handle, electron, copy, ratio, slopes, FERRY_SYNC));
  release(copy);
  if (gradient) *gradient = collect(slopes, 3 * w.count);
  return collect(ratio, w.count);
}

static inline void accept_where(batch w, const int32_t *mask) {
  int32_t *copy = upload(mask, (size_t)w.count * sizeof *mask);
  EXPECT_OK(ferry_walkers_accept(w.handle, copy, FERRY_SYNC));
  release(copy);
}

static inline void accept_all(batch w) {
  int32_t *mask = keep((size_t)w.count, sizeof *mask);
  for (int64_t i = 0; i < w.count; i++) mask[i] = 1;
  accept_where(w, mask);
}

static inline void copy_walkers(batch w, const int32_t *source) {
  int32_t *copy = upload(source, (size_t)w.count * sizeof *source);
  EXPECT_OK(ferry_walkers_copy(w.handle, copy, FERRY_SYNC));
  release(copy);
}

static inline void sweep(batch w, double time_step, int64_t sweep_num) {
  EXPECT_OK(ferry_walkers_sweep(w.handle, time_step, sweep_num, FERRY_SYNC));
}

/* ---- Comparing ---- */

/* Every `stride`-th value. */
static inline double *column(const double *values, int64_t len, int64_t stride) {
  double *picked = keep((size_t)len, sizeof *picked);
  for (int64_t i = 0; i < len; i++) picked[i] = values[i * stride];
  return picked;
}

static inline int all_finite(const double *values, int64_t len) {
  for (int64_t i = 0; i < len; i++)
    if (!isfinite(values[i])) return 0;
  return 1;
}

/* Compares by |given - expected| / max(1, |expected|), and reports the worst value. */
static inline void expect_close(const char *what, const double *given, const double *expected, int64_t len, double limit) {
  int64_t worst = 0, wrong = 0;
  double largest = 0;
  for (int64_t i = 0; i < len; i++) {
    const double error = fabs(given[i] - expected[i]) / fmax(1, fabs(expected[i]));
    if (error <= limit || given[i] == expected[i]) continue;
    wrong++;
    if (!isnan(largest) && !(error <= largest)) worst = i, largest = error;
  }
  if (wrong)
    FAIL("%s: %ld of %ld values are off by more than %g; [%ld] is %.17g, not %.17g", what, (long)wrong, (long)len, limit,
         (long)worst, given[worst], expected[worst]);
}

/* Compares the state that walkers have reached with that of new walkers at the same places. */
static inline void expect_fresh(const char *what, ferry_wavefunction psi, batch w, double limit) {
  const batch fresh = walkers_at(psi, w.count, coord_of(w));
  expect_close(text("%s, log|psi|", what), log_of(w), log_of(fresh), w.count, limit);
  expect_close(text("%s, sign", what), sign_of(w), sign_of(fresh), w.count, 0);
  expect_close(text("%s, gradient", what), gradient_of(w, 0), gradient_of(fresh, 0), 3 * w.count, limit);
  expect_close(text("%s, gl", what), gl_of(w), gl_of(fresh), gl_len(w), limit);
  expect_close(text("%s, energy", what), energy_of(w, identity), energy_of(fresh, identity), PARTS * w.count, limit);
  destroy_walkers(fresh);
}

#endif
