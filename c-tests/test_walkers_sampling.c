/* Sweeps, their statistics and their random numbers; copies of walkers; and queued calls. */
#include "plain_wave_function.h"

#define WATER "data/qmc/h2o_ecp_jastrow.h5"
#define TOO_LARGE "too large for a scaled-down run"

typedef struct {
  double mean, error;
} estimate;

/* The values must be independent, as the means of different walkers are. */
static estimate estimate_of(const double *values, int64_t count) {
  double mean = 0, scatter = 0;
  for (int64_t i = 0; i < count; i++) mean += values[i] / (double)count;
  for (int64_t i = 0; i < count; i++) scatter += (values[i] - mean) * (values[i] - mean);
  return (estimate){mean, sqrt(scatter / (double)(count * (count - 1)))};
}

/* A large error would let any mean pass. */
static void expect_within_error(const char *what, estimate found, double exact, double largest_error) {
  if (!(fabs(found.mean - exact) < 4 * found.error && found.error < largest_error))
    FAIL("%s is %.5f +- %.5f, not %.5f with an error below %g", what, found.mean, found.error, exact, largest_error);
}

static estimate sample_energy(ferry_wavefunction psi, int64_t count, uint64_t seed, double time_step, int step_num) {
  const batch w = create_walkers(psi, count, seed);
  double *mean = keep((size_t)count, sizeof *mean);
  sweep(w, time_step, (int64_t)(20 / time_step));
  for (int step = 0; step < step_num; step++) {
    sweep(w, time_step, 1);
    const double *energy = energy_of(w, NULL);
    for (int64_t i = 0; i < count; i++) mean[i] += energy[PARTS * i] / step_num;
  }
  destroy_walkers(w);
  return estimate_of(mean, count);
}

/* The stated energies come from PySCF's integrals. A bare nucleus without a cusp gives the local energy long tails, so
 * h2o_ae needs more steps. */
static void vmc_gives_the_stated_energies(void) {
  static const struct {
    const char *name;
    int step_num;
    double time_step, largest_error;
  } runs[] = {{"h2o_ae", 8000, 0.02, 0.15},
              {"h2o_ecp", 1000, 0.3, 0.015},
              {"ch2_uhf", 1000, 0.4, 0.008},
              {"hbr_ecp", 1000, 0.4, 0.01},
              {"h2co_cas", 1000, 0.3, 0.02}};
  if (scaled_down()) SKIP(TOO_LARGE);
  for (int i = 0; i < LENGTH(runs); i++) {
    const qmc_system s = load_system(runs[i].name);
    ferry_wavefunction psi;
    STEP(read_psi_on(device(), s.path, &psi));
    expect_within_error(s.name, sample_energy(psi, 64, 1, runs[i].time_step, runs[i].step_num),
                        *numbers_of(&s, "energy_mean"), runs[i].largest_error);
    CHECK_OK(ferry_wavefunction_destroy(psi));
  }
}

/* The mean square of 60 standard normal numbers is outside these bounds once in 2,000 tries. */
static void errors_have_the_right_size_over_many_seeds(void) {
  enum { SEEDS = 60 };
  if (scaled_down()) SKIP(TOO_LARGE);
  ferry_wavefunction psi;
  STEP(read_psi("data/qmc/hydrogen.h5", &psi));
  double mean_square = 0;
  for (uint64_t seed = 0; seed < SEEDS; seed++) {
    const estimate found = sample_energy(psi, 64, seed, 0.5, 100);
    mean_square += pow((found.mean + 4 / (3 * M_PI)) / found.error, 2) / SEEDS;
  }
  if (!(mean_square > 0.48 && mean_square < 1.8)) FAIL("the mean square is %g", mean_square);
  CHECK_OK(ferry_wavefunction_destroy(psi));
}

/* Each coordinate of hydrogen's electron is normal, with the variance 1 / (4 a). Only Metropolis's rule makes that
 * true at so long a time step. */
static void a_long_time_step_adds_no_bias(void) {
  const int64_t count = scaled_down() ? 64 : 40000;
  ferry_wavefunction psi;
  STEP(read_psi("data/qmc/hydrogen.h5", &psi));
  const batch w = create_walkers(psi, count, 5);
  sweep(w, 3, scaled_down() ? 8 : 40);
  double *x = coord_of(w);
  expect_within_error("<x>", estimate_of(x, 3 * count), 0, 1 / sqrt((double)count));
  for (int64_t i = 0; i < 3 * count; i++) x[i] *= x[i];
  expect_within_error("<x^2>", estimate_of(x, 3 * count), 1 / (4 * HYDROGEN_EXPONENT), 1 / sqrt((double)count));
  destroy_walkers(w);
  CHECK_OK(ferry_wavefunction_destroy(psi));
}

/* For a spherical psi, the integral over a channel of l = 6 is 0, which is just past what the 12 points get right. So
 * a fixed rotation has an error, and only uniformly random ones have none in the mean. */
static void random_rotations_are_fresh_and_uniform(void) {
  const int64_t count = scaled_down() ? 96 : 20000;
  const double origin[3] = {0}, point[3] = {0, 0, 1};
  const ferry_ecp_term term = {.coefficient = 1, .ang_mom = 6};
  double *coord = keep(3 * (size_t)count, sizeof *coord);
  for (int64_t i = 0; i < 3 * count; i++) coord[i] = point[i % 3];
  ferry_wavefunction psi;
  CHECK_OK_IF_INSTALLED(ferry_wavefunction_create(1, identity, origin, 1, 0, device(), &psi));
  CHECK_OK(ferry_wavefunction_set_ecp(psi, (int32_t[]){7}, 1, &term, 1, 0));
  const batch w = walkers_at(psi, count, coord);
  CHECK(fabs(energy_of(w, identity)[NON_LOCAL]) > 1);
  double *first = column(energy_of(w, NULL) + NON_LOCAL, count, PARTS);
  const double *second = column(energy_of(w, NULL) + NON_LOCAL, count, PARTS);
  expect_within_error("the mean", estimate_of(first, count), 0, 3 / sqrt((double)count));
  for (int64_t i = 0; i < count; i++) first[i] *= second[i];
  expect_within_error("the covariance of two calls", estimate_of(first, count), 0, 9 / sqrt((double)count));
  destroy_walkers(w);
  CHECK_OK(ferry_wavefunction_destroy(psi));
}

static void the_state_lasts_for_10000_sweeps(void) {
  for (int i = scaled_down() ? LENGTH(qmc_systems) - 1 : 0; i < LENGTH(qmc_systems); i++) {
    const qmc_system s = load_system(qmc_systems[i]);
    ferry_wavefunction psi;
    STEP(read_psi_with_jastrow(&s, &psi));
    const batch w = create_walkers(psi, 2, 3);
    sweep(w, 0.1, scaled_down() ? 3 : 10000);
    expect_fresh(s.name, psi, w, 1e-8);
    destroy_walkers(w);
    CHECK_OK(ferry_wavefunction_destroy(psi));
  }
}

/* A user's loop may make any move, however small its ratio, and may stop in the middle of a sweep. */
static void the_state_lasts_through_a_users_moves(void) {
  const qmc_system s = load_system("h2co_cas");
  const int64_t move_num = (scaled_down() ? 1 : 1000) * s.electron_num + 5;
  uint64_t seed = 1;
  ferry_wavefunction psi;
  STEP(read_psi_with_jastrow(&s, &psi));
  const batch w = walkers_at(psi, 2, s.coord);
  double *log_psi = log_of(w);
  for (int64_t move = 0; move < move_num; move++) {
    const int electron = random_below(&seed, (int)s.electron_num);
    double *to = random_array(&seed, 6, -0.5, 0.5);
    for (int at = 0; at < 6; at++) to[at] += s.coord[3 * (at / 3 * s.electron_num + electron) + at % 3];
    const double *ratio = propose(w, electron, to, NULL);
    accept_all(w);
    for (int i = 0; i < 2; i++) log_psi[i] += log(fabs(ratio[i]));
  }
  expect_close("the product of the ratios", log_psi, log_of(w), 2, 1e-8);
  expect_fresh("after the moves", psi, w, 1e-8);
  destroy_walkers(w);
  CHECK_OK(ferry_wavefunction_destroy(psi));
}

typedef struct {
  double *coord, *energy;
} outcome;

/* Takes two sweeps, in one call or in two, and an energy. */
static outcome short_run(ferry_wavefunction psi, int64_t preceding_num, int64_t count, uint64_t seed, int call_num) {
  const batch w = create_part(psi, preceding_num, count, seed);
  for (int call = 0; call < call_num; call++) sweep(w, 0.3, 2 / call_num);
  const outcome result = {coord_of(w), energy_of(w, NULL)};
  destroy_walkers(w);
  return result;
}

static void expect_outcome(const char *what, outcome given, outcome whole, int64_t first, int64_t count, double limit) {
  expect_close(text("%s, coord", what), given.coord, whole.coord + 24 * first, 24 * count, limit);
  expect_close(text("%s, energy", what), given.energy, whole.energy + PARTS * first, PARTS * count, limit);
}

static void results_depend_on_the_seed_and_not_on_the_threads(void) {
  const int threads = ferry_get_num_threads(), count = getenv("STANDIN_PROFILE") ? 2 : 43;
  ferry_wavefunction psi;
  STEP(read_psi_on(device(), WATER, &psi));
  CHECK_OK(ferry_set_num_threads(1));
  const outcome alone = short_run(psi, 0, count, 7, 1);
  CHECK_OK(ferry_set_num_threads(3));
  expect_outcome("three threads", short_run(psi, 0, count, 7, 1), alone, 0, count, 0);
  CHECK_OK(ferry_set_num_threads(threads));
  expect_outcome("a call for each sweep", short_run(psi, 0, count, 7, 2), alone, 0, count, 0);
  CHECK(short_run(psi, 0, 1, 7 + (UINT64_C(1) << 40), 1).coord[0] != alone.coord[0]);
  CHECK_OK(ferry_wavefunction_destroy(psi));
}

static void ranks_share_a_population(void) {
  const int64_t starts[] = {0, 1, 3, scaled_down() ? 4 : 21};
  ferry_wavefunction psi;
  STEP(read_psi_on(device(), WATER, &psi));
  const outcome whole = short_run(psi, 0, starts[3], 7, 1);
  for (int rank = 0; rank < 3; rank++) {
    const int64_t count = starts[rank + 1] - starts[rank];
    expect_outcome(text("rank %d", rank), short_run(psi, starts[rank], count, 7, 1), whole, starts[rank], count, 1e-10);
  }
  CHECK(short_run(psi, INT64_C(1) << 32, 1, 7, 1).coord[0] != whole.coord[0]);
  CHECK_OK(ferry_wavefunction_destroy(psi));
}

/* So the statistics that only the CPU has time for hold for every device. */
static void every_device_takes_the_hosts_path(void) {
  static const char *const paths[] = {WATER, "data/h2co_cas.h5"};
  enum { COUNT = 3, SWEEPS = 3 };
  for (int i = 0; i < LENGTH(paths); i++) {
    ferry_wavefunction psi, host_psi;
    ferry_walkers on_the_host;
    STEP(read_psi_on(device(), paths[i], &psi));
    STEP(read_psi_on(FERRY_HOST, paths[i], &host_psi));
    const batch w = create_walkers(psi, COUNT, 9);
    double *coord = keep((size_t)coord_len(w), sizeof *coord), energy[COUNT * PARTS];
    int64_t accepted[COUNT];
    sweep(w, 0.4, SWEEPS);
    CHECK_OK(ferry_walkers_create(host_psi, COUNT, 9, &on_the_host));
    CHECK_OK(ferry_walkers_sweep(on_the_host, 0.4, SWEEPS, FERRY_SYNC));
    CHECK_OK(ferry_walkers_get_coord(on_the_host, coord, FERRY_SYNC));
    CHECK_OK(ferry_walkers_local_energy(on_the_host, NULL, energy, FERRY_SYNC));
    CHECK_OK(ferry_walkers_get_accepted(on_the_host, accepted, FERRY_SYNC));
    expect_close(paths[i], coord_of(w), coord, coord_len(w), 1e-8);
    expect_close(paths[i], energy_of(w, NULL), energy, COUNT * PARTS, 1e-7);
    CHECK(!memcmp(accepted_of(w), accepted, sizeof accepted) && accepted[0] > 0 && accepted[0] < SWEEPS * w.electron_num);
    destroy_walkers(w);
    CHECK_OK(ferry_walkers_destroy(on_the_host));
    CHECK_OK(ferry_wavefunction_destroy(psi));
    CHECK_OK(ferry_wavefunction_destroy(host_psi));
  }
}

/* The sources have a cycle, and a walker that is both read and overwritten. */
static void walkers_are_copied_all_at_once(void) {
  static const int32_t source[] = {1, 2, 0, 0};
  const qmc_system s = load_system("h2co_cas");
  const int64_t len = 3 * s.electron_num;
  ferry_wavefunction psi;
  STEP(read_psi_with_jastrow(&s, &psi));
  for (int is_evaluated = 0; is_evaluated < 2; is_evaluated++) {
    const batch w = walkers_at(psi, 4, s.coord);
    if (is_evaluated) log_of(w);
    copy_walkers(w, source);
    const double *coord = coord_of(w), *log_psi = log_of(w), *energy = energy_of(w, identity);
    for (int i = 0; i < 4; i++) {
      expect_close("coord", coord + i * len, s.coord + source[i] * len, len, 0);
      expect_close("log|psi|", log_psi + i, numbers_of(&s, "psi_log") + source[i], 1, 1e-9);
      expect_close("energy", energy + i * PARTS, numbers_of(&s, "psi_local_energy") + source[i], 1, 1e-9);
    }
    if (is_evaluated) {
      sweep(w, 0.1, 1);
      coord = coord_of(w);
      CHECK(memcmp(coord + 2 * len, coord + 3 * len, (size_t)len * sizeof *coord) != 0);
    }
    destroy_walkers(w);
  }
  CHECK_OK(ferry_wavefunction_destroy(psi));
}

/* Together these are larger than a buffer that a copy might go through. */
static void many_walkers_are_copied(void) {
  enum { COUNT = 3000 };
  if (scaled_down()) SKIP(TOO_LARGE);
  uint64_t seed = 1;
  int32_t *source = keep(COUNT, sizeof *source);
  double *expected = keep(COUNT, sizeof *expected);
  ferry_wavefunction psi;
  STEP(read_psi_on(device(), WATER, &psi));
  const batch w = create_walkers(psi, COUNT, 1);
  const double *before = energy_of(w, identity);
  for (int i = 0; i < COUNT; i++) source[i] = random_below(&seed, COUNT), expected[i] = before[PARTS * source[i]];
  copy_walkers(w, source);
  expect_close("energy", column(energy_of(w, identity), COUNT, PARTS), expected, COUNT, 1e-12);
  destroy_walkers(w);
  CHECK_OK(ferry_wavefunction_destroy(psi));
}

static long long waits_and_downloads(void) {
  return driver_calls("cuStreamSynchronize", "hipStreamSynchronize") +
         driver_calls("cuEventSynchronize", "hipEventSynchronize") +
         driver_calls("cuCtxSynchronize", "hipDeviceSynchronize") +
         driver_calls("cuMemcpyDtoHAsync_v2", "hipMemcpyDtoHAsync");
}

/* The work keeps the parameters that it was queued with, and outlives both handles. */
static void a_step_is_queued_on_a_stream(void) {
  enum { COUNT = 2, MOVES = 8 };
  ferry_wavefunction psi;
  ferry_stream stream;
  outcome queued = {keep(24 * COUNT, sizeof(double)), keep(PARTS * COUNT, sizeof(double))};
  STEP(read_psi_on(device(), WATER, &psi));
  const outcome waited = short_run(psi, 0, COUNT, 7, 1);
  const batch w = create_walkers(psi, COUNT, 7);
  CHECK_OK(ferry_stream_create(device(), &stream));
  CHECK_OK(ferry_map_enter(queued.coord, 24 * COUNT * sizeof(double), FERRY_MAP_ALLOC, device()));
  CHECK_OK(ferry_map_enter(queued.energy, PARTS * COUNT * sizeof(double), FERRY_MAP_ALLOC, device()));
  CHECK_OK(ferry_walkers_sweep(w.handle, 0.3, 1, stream));
  const long long waits = waits_and_downloads(), launches = driver_launches();
  CHECK_OK(ferry_walkers_sweep(w.handle, 0.3, 1, stream));
  CHECK(waits_and_downloads() == waits && driver_launches() - launches <= 4 * MOVES);
  CHECK_OK(ferry_walkers_get_coord(w.handle, queued.coord, stream));
  CHECK_OK(ferry_walkers_local_energy(w.handle, NULL, queued.energy, stream));
  CHECK_OK(ferry_wavefunction_set_jastrow(psi, NULL));
  CHECK_OK(ferry_wavefunction_destroy(psi));
  destroy_walkers(w);
  CHECK_OK(ferry_stream_wait(stream));
  CHECK_OK(ferry_map_exit(queued.coord, 24 * COUNT * sizeof(double), FERRY_MAP_FROM, device()));
  CHECK_OK(ferry_map_exit(queued.energy, PARTS * COUNT * sizeof(double), FERRY_MAP_FROM, device()));
  expect_outcome("queued", queued, waited, 0, COUNT, 0);
  CHECK_OK(ferry_stream_destroy(stream));
}

static void calls_keep_their_order_across_streams(void) {
  ferry_wavefunction psi;
  ferry_stream streams[2];
  STEP(read_psi_on(device(), WATER, &psi));
  const batch w = create_walkers(psi, 1, 7);
  for (int i = 0; i < 2; i++) {
    CHECK_OK(ferry_stream_create(device(), &streams[i]));
    CHECK_OK(ferry_walkers_sweep(w.handle, 0.3, 1, streams[i]));
  }
  const double *coord = coord_of(w);
  expect_close("coord", coord, short_run(psi, 0, 1, 7, 1).coord, 24, 0);
  for (int i = 0; i < 2; i++) CHECK_OK(ferry_stream_destroy(streams[i]));
  destroy_walkers(w);
  CHECK_OK(ferry_wavefunction_destroy(psi));
}

/* Twice the electrons and nuclei would take 8 times the memory with a table of N^2 M. */
static void memory_grows_as_the_square(void) {
  int64_t bytes[2];
  for (int i = 0; i < 2; i++) {
    const plain_psi p = draw_psi((psi_recipe){1, 16 << i, 32 << i, 32 << i, 1, 0, 1, 5, 5, 5, 0, 0, 0});
    ferry_wavefunction psi;
    STEP(create_psi(&p, FERRY_HOST, &psi));
    bytes[i] = info_of(psi).walker_bytes;
    CHECK_OK(ferry_wavefunction_destroy(psi));
  }
  CHECK(bytes[1] > 2 * bytes[0] && bytes[1] <= 4 * bytes[0]);
}

int main(void) {
  RUN(vmc_gives_the_stated_energies);
  RUN(errors_have_the_right_size_over_many_seeds);
  RUN(a_long_time_step_adds_no_bias);
  RUN(random_rotations_are_fresh_and_uniform);
  RUN(the_state_lasts_for_10000_sweeps);
  RUN(the_state_lasts_through_a_users_moves);
  RUN(results_depend_on_the_seed_and_not_on_the_threads);
  RUN(ranks_share_a_population);
  RUN(every_device_takes_the_hosts_path);
  RUN(walkers_are_copied_all_at_once);
  RUN(many_walkers_are_copied);
  RUN(a_step_is_queued_on_a_stream);
  RUN(calls_keep_their_order_across_streams);
  RUN(memory_grows_as_the_square);
  forget_all();
  return finish();
}
