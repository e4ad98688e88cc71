/* The wave functions that the walkers' benchmarks time, and one step of their walkers. */
#ifndef MOLECULES_H
#define MOLECULES_H

#include <unistd.h>

#include "bench.h"

/* The arithmetic in a sweep and a local energy of alz_ecp, for one walker. The targets are stated against it. */
#define ALZ_FLOPS 160e6
#define TIME_STEP 0.2
/* This many water molecules have about alz_ecp's size, and take its place where its files are missing. */
enum { WATERS_LIKE_ALZ = 14 };

/* The folder that has h2o_ecp's files, and the one that has alz_ecp's, or NULL. */
static const char *small_data = "data/qmc", *large_data;

static inline void *host_alloc(int64_t count, size_t size) {
  void *memory = calloc((size_t)count + 1, size);
  if (!memory) fputs("out of memory\n", stderr), exit(1);
  return memory;
}

/* The result lasts until the next call. */
static inline const char *path_in(const char *folder, const char *name) {
  static char path[8192];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  return path;
}

/* Takes `--data FOLDER` and `--large-data FOLDER` from the arguments, and returns the index of the first other one. */
static inline int read_folders(int argc, char **argv, int next) {
  const char *variable = getenv("TEST_LARGE_DATA");
  if (variable && access(path_in(variable, "alz_ecp.h5"), F_OK) == 0) large_data = variable;
  if (access(small_data, F_OK) != 0) small_data = "c-tests/data/qmc";
  for (; next + 1 < argc; next += 2) {
    if (strcmp(argv[next], "--data") == 0) small_data = argv[next + 1];
    else if (strcmp(argv[next], "--large-data") == 0) large_data = argv[next + 1];
    else break;
  }
  return next;
}

typedef struct {
  int64_t len;
  double *at;
} record;

/* Reads a record of a file in the test data's text format. */
static inline record read_record(const char *path, const char *name) {
  FILE *file = fopen(path, "r");
  if (!file) perror(path), exit(1);
  char word[64];
  long len = -1;
  while (len < 0 && fscanf(file, "%63s", word) == 1)
    if (strcmp(word, name) == 0 && fscanf(file, "%ld", &len) != 1) break;
  const record found = {len, host_alloc(len, sizeof(double))};
  for (long at = 0; at < len; at++)
    if (fscanf(file, "%lf", &found.at[at]) != 1) len = -1;
  if (len < 1) fprintf(stderr, "%s has no whole record called %s\n", path, name), exit(1);
  fclose(file);
  return found;
}

static inline double read_number(const char *path, const char *name) { return read_record(path, name).at[0]; }

/* Gives a record's values `copies` times over. */
static inline double *read_repeated(const char *path, const char *name, int copies) {
  const record one = read_record(path, name);
  double *all = host_alloc(copies * one.len, sizeof *all);
  for (int64_t at = 0; at < copies * one.len; at++) all[at] = one.at[at % one.len];
  return all;
}

/* The same for integers, which grow by `step` with each copy. */
static inline int32_t *read_indices(const char *path, const char *name, int copies, int64_t step) {
  const record one = read_record(path, name);
  int32_t *all = host_alloc(copies * one.len, sizeof *all);
  for (int64_t at = 0; at < copies * one.len; at++) all[at] = (int32_t)(one.at[at % one.len] + at / one.len * step);
  return all;
}

static inline ferry_jastrow_desc read_jastrow(const char *path, int copies) {
  return (ferry_jastrow_desc){
      .struct_size = sizeof(ferry_jastrow_desc),
      .type_num = (int64_t)read_number(path, "jastrow_type_num"),
      .aord = (int64_t)read_number(path, "jastrow_aord"),
      .bord = (int64_t)read_number(path, "jastrow_bord"),
      .cord = (int64_t)read_number(path, "jastrow_cord"),
      .spin_independent = (int32_t)read_number(path, "jastrow_spin_independent"),
      .nucleus_type = read_indices(path, "jastrow_type", copies, 0),
      .kappa_ee = read_number(path, "jastrow_kappa_ee"),
      .kappa_en = read_record(path, "jastrow_kappa_en").at,
      .a = read_record(path, "jastrow_a").at,
      .b = read_record(path, "jastrow_b").at,
      .c = read_record(path, "jastrow_c").at,
  };
}

typedef struct {
  char name[32];
  ferry_wavefunction psi;
  ferry_wavefunction_info info;
  int64_t electron_num;
  double *charge, *coord;
  ferry_jastrow_desc jastrow;
} molecule;

static inline void add_jastrow(molecule *made, const char *path, int copies) {
  made->jastrow = read_jastrow(path, copies);
  MUST(ferry_wavefunction_set_jastrow(made->psi, &made->jastrow));
  made->info.struct_size = sizeof made->info;
  MUST(ferry_wavefunction_get_info(made->psi, &made->info));
  made->electron_num = made->info.electron_up_num + made->info.electron_dn_num;
}

/* Checks log|psi| of the reference file's first walker. */
static inline void verify_molecule(const molecule *made, const char *path) {
  const int device = made->info.device;
  const size_t bytes = 24 * (size_t)made->electron_num;
  double *array = device_alloc(bytes, device), log_psi;
  ferry_walkers walker;
  MUST(ferry_target_memcpy(array, read_record(path, "electron_coord").at, bytes, 0, 0, device, FERRY_HOST));
  MUST(ferry_walkers_create(made->psi, 1, 1, &walker));
  MUST(ferry_walkers_set_coord(walker, array, FERRY_SYNC));
  MUST(ferry_walkers_log_psi(walker, array, NULL, FERRY_SYNC));
  MUST(ferry_target_memcpy(&log_psi, array, sizeof log_psi, 0, 0, FERRY_HOST, device));
  VERIFY(fabs(log_psi - read_number(path, "psi_log")) < 1e-9 * fmax(1, fabs(log_psi)));
  MUST(ferry_walkers_destroy(walker));
  MUST(ferry_target_free(array, device));
}

/* Gives each copy of h2o_ecp its own AOs and occupied MOs, in one determinant. */
static inline void add_water_orbitals(const molecule *made, const char *path, int copies) {
  const int64_t shells = read_record(path, "basis_shell_factor").len, aos = read_record(path, "ao_normalization").len;
  const ferry_basis_desc desc = {
      .struct_size = sizeof desc,
      .nucleus_num = 3 * copies,
      .shell_num = copies * shells,
      .prim_num = copies * read_record(path, "basis_exponent").len,
      .ao_num = copies * aos,
      .nucleus_coord = made->coord,
      .shell_nucleus = read_indices(path, "basis_nucleus_index", copies, 3),
      .shell_ang_mom = read_indices(path, "basis_shell_ang_mom", copies, 0),
      .shell_factor = read_repeated(path, "basis_shell_factor", copies),
      .prim_shell = read_indices(path, "basis_shell_index", copies, shells),
      .exponent = read_repeated(path, "basis_exponent", copies),
      .coefficient = read_repeated(path, "basis_coefficient", copies),
      .prim_factor = read_repeated(path, "basis_prim_factor", copies),
      .ao_factor = read_repeated(path, "ao_normalization", copies),
  };
  const double *own = read_record(path, "mo_coefficient").at, one = 1;
  const int64_t mos = 4 * copies;
  double *coefficient = host_alloc(mos * desc.ao_num, sizeof *coefficient);
  int32_t *occupied = host_alloc(2 * mos, sizeof *occupied);
  for (int32_t mo = 0; mo < mos; mo++) {
    memcpy(coefficient + mo * desc.ao_num + mo / 4 * aos, own + mo % 4 * aos, (size_t)aos * sizeof *own);
    occupied[mo] = occupied[mos + mo] = mo;
  }
  ferry_basis basis;
  MUST(ferry_basis_create(&desc, FERRY_HOST, &basis));
  MUST(ferry_basis_set_mo(basis, mos, coefficient));
  MUST(ferry_wavefunction_set_orbitals(made->psi, basis));
  MUST(ferry_wavefunction_set_determinants(made->psi, &one, 1, occupied, 2 * mos, 0));
  MUST(ferry_basis_destroy(basis));
  free(coefficient), free(occupied);
}

static inline void add_water_pseudopotentials(const molecule *made, const char *path, int copies) {
  const int64_t count = copies * read_record(path, "ecp_power").len;
  const double *coefficient = read_repeated(path, "ecp_coefficient", copies);
  const double *exponent = read_repeated(path, "ecp_exponent", copies);
  const int32_t *power = read_indices(path, "ecp_power", copies, 0);
  const int32_t *ang_mom = read_indices(path, "ecp_ang_mom", copies, 0);
  const int32_t *nucleus = read_indices(path, "ecp_nucleus_index", copies, 3);
  const int32_t *local = read_indices(path, "ecp_max_ang_mom_plus_1", copies, 0);
  ferry_ecp_term *term = host_alloc(count, sizeof *term);
  for (int64_t at = 0; at < count; at++)
    term[at] = (ferry_ecp_term){coefficient[at], exponent[at], power[at], ang_mom[at], nucleus[at]};
  MUST(ferry_wavefunction_set_ecp(made->psi, local, 3 * copies, term, count, 0));
  free(term);
}

/* Copies of h2o_ecp with its Jastrow factor, on a cubic grid at the density of the liquid. */
static inline molecule waters(int copies, int device) {
  const double spacing = 5.9;
  molecule made = {.name = "h2o_ecp"};
  if (copies > 1) snprintf(made.name, sizeof made.name, "%d waters", copies);
  const char *path = path_in(small_data, "h2o_ecp.basis.txt");
  made.charge = read_repeated(path, "nucleus_charge", copies);
  made.coord = read_repeated(path, "nucleus_coord", copies);
  int side = 1;
  while (side * side * side < copies) side++;
  for (int nucleus = 0; nucleus < 3 * copies; nucleus++)
    for (int axis = 0, cell = nucleus / 3; axis < 3; axis++, cell /= side)
      made.coord[3 * nucleus + axis] += spacing * (cell % side);
  MUST(ferry_wavefunction_create(3 * copies, made.charge, made.coord, 4 * copies, 4 * copies, device, &made.psi));
  add_water_orbitals(&made, path, copies);
  add_water_pseudopotentials(&made, path, copies);
  path = path_in(small_data, "h2o_ecp.ref.txt");
  add_jastrow(&made, path, copies);
  if (copies == 1) verify_molecule(&made, path);
  return made;
}

/* alz_ecp with its Jastrow factor; without its files, water molecules. */
static inline molecule large_molecule(int device) {
  if (small) return waters(2, device);
  if (!large_data) {
    puts("Water molecules take the place of alz_ecp. --large-data or TEST_LARGE_DATA names the folder that has it.");
    return waters(WATERS_LIKE_ALZ, device);
  }
  molecule made = {.name = "alz_ecp"};
  ferry_basis basis;
  MUST(ferry_wavefunction_read_trexio(path_in(large_data, "alz_ecp.h5"), device, &made.psi));
  MUST(ferry_basis_read_trexio(path_in(large_data, "alz_ecp.h5"), FERRY_HOST, &basis));
  const char *path = path_in(large_data, "alz_ecp.ref.txt");
  add_jastrow(&made, path, 1);
  verify_molecule(&made, path);
  made.charge = host_alloc(made.info.nucleus_num, sizeof(double));
  made.coord = host_alloc(3 * made.info.nucleus_num, sizeof(double));
  MUST(ferry_basis_get_nuclei(basis, made.info.nucleus_num, made.coord, made.charge));
  MUST(ferry_basis_destroy(basis));
  return made;
}

/* The walkers that `sweep`, `energy` and `step` work on. */
static struct {
  ferry_walkers walkers;
  int64_t count;
  int device;
  double *energy;
} batch;

static inline void sweep(void) { MUST(ferry_walkers_sweep(batch.walkers, TIME_STEP, 1, FERRY_SYNC)); }
static inline void energy(void) { MUST(ferry_walkers_local_energy(batch.walkers, NULL, batch.energy, FERRY_SYNC)); }
static inline void step(void) { sweep(), energy(); }

/* The sweeps bring the electrons to typical places, on which the acceptance and the pseudopotentials' cost depend. */
static inline void start_batch(const molecule *of, int64_t count) {
  batch.count = count, batch.device = of->info.device;
  batch.energy = device_alloc(7 * sizeof(double) * (size_t)count, batch.device);
  MUST(ferry_walkers_create(of->psi, count, 1, &batch.walkers));
  MUST(ferry_walkers_sweep(batch.walkers, TIME_STEP, small ? 1 : 10, FERRY_SYNC));
}

static inline void finish_batch(void) {
  double *last = host_alloc(7 * batch.count, sizeof *last);
  MUST(ferry_target_memcpy(last, batch.energy, 7 * sizeof *last * (size_t)batch.count, 0, 0, FERRY_HOST, batch.device));
  for (int64_t at = 0; at < 7 * batch.count; at++) VERIFY(isfinite(last[at]));
  free(last);
  MUST(ferry_target_free(batch.energy, batch.device));
  MUST(ferry_walkers_destroy(batch.walkers));
}

#endif
