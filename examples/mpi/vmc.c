/* Variational Monte Carlo for a TREXIO file's wave function, with one population shared out among MPI ranks.
 *
 *   mpirun -n 4 vmc FILE [WALKERS [STEPS]]
 *
 * A walker's random numbers depend on its number in the whole population, so any number of ranks gives the same
 * answer, to rounding. The ranks exchange nothing until the end. */
#include <ferry.h>
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

/* A CPU works on groups of 8 walkers, by their numbers. A rank that has whole groups wastes none of its vectors. */
enum { GROUP = 8, ENERGY_PARTS = 7, SEED = 2024 };

/* This suits pseudopotentials. All-electron atoms need a far smaller one. */
static const double time_step = 0.3;

static void stop(const char *why) {
  fprintf(stderr, "vmc: %s\n", why);
  MPI_Abort(MPI_COMM_WORLD, 1);
  exit(1);
}

static void check(int status) {
  if (status != FERRY_SUCCESS) stop(ferry_last_error());
}

static int64_t read_count(const char *text) {
  char *end;
  const long long count = strtoll(text, &end, 10);
  if (*end || count < 2 || count > 1000000000) stop("WALKERS and STEPS must be whole numbers from 2 to 1000000000");
  return count;
}

static int64_t walkers_before(int rank, int ranks, int64_t population) {
  const int64_t groups = (population + GROUP - 1) / GROUP, before = GROUP * (groups * rank / ranks);
  return before < population ? before : population;
}

/* Adds each of these walkers' mean energy to moments[0], and its square to moments[1]. */
static void sample(const char *file, int device, int64_t first, int64_t count, int64_t steps, double moments[2]) {
  ferry_wavefunction psi;
  ferry_walkers walkers;
  check(ferry_wavefunction_read_trexio(file, device, &psi));
  check(ferry_walkers_create_part(psi, first, count, SEED, &walkers));

  double(*energy)[ENERGY_PARTS] = calloc((size_t)count, sizeof *energy), *mean = calloc((size_t)count, sizeof *mean);
  if (!energy || !mean) stop("out of memory");
  const size_t bytes = (size_t)count * sizeof *energy;
  check(ferry_map_enter(energy, bytes, FERRY_MAP_ALLOC, device));

  /* The equilibration is as long as the run, up to 200 sweeps. */
  check(ferry_walkers_sweep(walkers, time_step, steps < 200 ? steps : 200, FERRY_SYNC));
  for (int64_t step = 0; step < steps; step++) {
    check(ferry_walkers_sweep(walkers, time_step, 1, FERRY_SYNC));
    check(ferry_walkers_local_energy(walkers, NULL, *energy, FERRY_SYNC));
    check(ferry_update_from(energy, bytes, device, FERRY_SYNC));
    for (int64_t walker = 0; walker < count; walker++) mean[walker] += energy[walker][0] / (double)steps;
  }
  for (int64_t walker = 0; walker < count; walker++) {
    moments[0] += mean[walker];
    moments[1] += mean[walker] * mean[walker];
  }

  check(ferry_map_exit(energy, bytes, FERRY_MAP_RELEASE, device));
  check(ferry_walkers_destroy(walkers));
  check(ferry_wavefunction_destroy(psi));
  free(energy);
  free(mean);
}

int main(int argc, char **argv) {
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (argc < 2 || argc > 4) stop("usage: vmc FILE [WALKERS [STEPS]]");
  const int64_t population = argc > 2 ? read_count(argv[2]) : 1024, steps = argc > 3 ? read_count(argv[3]) : 500;

  /* The default device follows the local rank. */
  const int device = ferry_get_default_device();
  ferry_device_info info = {.struct_size = sizeof info};
  check(ferry_get_device_info(device, &info));
  const int64_t first = walkers_before(rank, ranks, population);
  const int64_t count = walkers_before(rank + 1, ranks, population) - first;
  printf("rank %d: device %d (%s), %lld walkers\n", rank, device, info.backend, (long long)count);

  double moments[2] = {0, 0};
  if (count > 0) sample(argv[1], device, first, count, steps, moments);
  MPI_Allreduce(MPI_IN_PLACE, moments, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);

  /* A walker's steps are correlated, but the walkers' means are independent, so their scatter gives the error. */
  const double energy = moments[0] / (double)population;
  const double error = sqrt((moments[1] / (double)population - energy * energy) / (double)(population - 1));
  if (rank == 0) printf("energy %.14f +- %.5f hartree\n", energy, error);
  MPI_Finalize();
  return isfinite(energy) ? 0 : 1;
}
