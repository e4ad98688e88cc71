/* Times each getter of ferry's QMCkl interface on one thread, beside ferry's own call and beside the real library.
 *
 *   bench_qmckl_interface [--small] FILE [LIBRARY]
 *
 * FILE is a TREXIO file with Cartesian AOs, MOs and electron counts. LIBRARY is the path of the real libqmckl.so, which is
 * loaded apart from ours and gets the same calls. Each time includes the setter that makes the result stale.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <qmckl.h>

#include "bench.h"

#define QMCKL(call) succeeds(call, #call)
/* The function of this name in one library. */
#define IN(library, name) (__extension__(__typeof__(&qmckl_##name)) find(library, #name))

enum { WALKERS = 100, ORDER = 5, TERMS = 23, SINGLE_CALLS = 158 };

typedef qmckl_exit_code getter(qmckl_context, double *, int64_t);
typedef qmckl_exit_code setter(qmckl_context, char, int64_t, const double *, int64_t);
typedef int evaluator(ferry_basis, char, int64_t, const double *, double *, int64_t, ferry_stream);

static struct library {
  void *handle;
  qmckl_context context;
  setter *set;
  getter *get;
  double *out;
} ours = {.handle = RTLD_DEFAULT}, theirs;

static const char *file;
static ferry_basis basis;
static ferry_basis_info sizes = {.struct_size = sizeof sizes};
static int64_t electrons, room;
static double *points;
static const double kappa = 0.6, a[ORDER + 1] = {0, 0, -0.04, -0.02, 0.004, 0.001},
                    b[ORDER + 1] = {0.5, 0.4, 0.007, 7e-4, -3e-4, -2e-4};
static double c[TERMS];

/* The current case makes `calls` calls. Each sets `batch` points, or proposes a move if that is 0. */
static int64_t batch, calls;
static evaluator *own_evaluator;
static ferry_walkers own_walkers;
static int own_parts, own_form;

static inline void succeeds(qmckl_exit_code code, const char *call) {
  if (code != QMCKL_SUCCESS) fprintf(stderr, "%s: %s\n", call, qmckl_string_of_error(code)), exit(1);
}

static void *find(const struct library *in, const char *name) {
  char symbol[100];
  snprintf(symbol, sizeof symbol, "qmckl_%s", name);
  void *found = dlsym(in->handle, symbol);
  must(found != NULL, symbol, NULL);
  return found;
}

static const double *points_of(int64_t call) { return points + 3 * (batch ? call * batch : electrons + call); }

static void run(const struct library *in) {
  for (int64_t call = 0; call < calls; call++) {
    QMCKL(in->set(in->context, 'N', batch ? batch : call % electrons, points_of(call), 3 * batch + 3));
    QMCKL(in->get(in->context, in->out, room));
  }
}

static void run_ours(void) { run(&ours); }
static void run_theirs(void) { run(&theirs); }

static void run_own_orbitals(void) {
  for (int64_t call = 0; call < calls; call++)
    MUST(own_evaluator(basis, 'N', batch, points_of(call), ours.out, room, FERRY_SYNC));
}

static void run_own_jastrow(void) {
  MUST(ferry_walkers_set_coord(own_walkers, points, FERRY_SYNC));
  MUST((own_form ? ferry_walkers_jastrow_gl : ferry_walkers_jastrow)(own_walkers, own_parts, ours.out, FERRY_SYNC));
}

static void run_own_change(void) {
  double *results[3] = {NULL};
  results[own_form] = ours.out;
  for (int64_t call = 0; call < calls; call++)
    MUST(ferry_walkers_jastrow_change(own_walkers, own_parts, call % electrons, points_of(call), results[0], results[1],
                                      results[2], FERRY_SYNC));
}

static void start(struct library *in) {
  if (in->context) QMCKL(IN(in, context_destroy)(in->context));
  in->context = IN(in, context_create)();
  QMCKL(IN(in, trexio_read)(in->context, file, (int64_t)strlen(file)));
}

/* This allows for QMCkl's cutoff. */
static void verify_results(int64_t len) {
  for (int64_t at = 0; at < len; at++) VERIFY(fabs(ours.out[at] - theirs.out[at]) <= 1e-6 * fmax(1, fabs(ours.out[at])));
}

static times per_call(times all) { return (times){all.ours / (double)calls, all.theirs / (double)calls}; }

/* `own` may be NULL. `own_target` is 0 where the result is also copied to a cache. */
static void compare(const char *group, const char *name, int64_t len, void (*own)(void), double own_target) {
  char function[80];
  snprintf(function, sizeof function, "get_%s_%s", group, name);
  for (struct library *in = &ours; in; in = in == &ours && theirs.handle ? &theirs : NULL) {
    in->set = batch ? IN(in, set_point) : IN(in, set_single_point);
    in->get = __extension__(getter *) find(in, function);
  }
  if (theirs.handle) {
    row(name, "QMCkl", per_call(race(run_ours, run_theirs, 1)), 0.5);
    verify_results(len);
  }
  if (own) row(theirs.handle ? "" : name, "ferry's own call", per_call(race(run_ours, own, 1)), own_target);
  else if (!theirs.handle) lone_row(name, alone(run_ours, 1) / (double)calls);
}

static void time_orbitals(const char *title, int64_t points_a_call, int64_t call_num) {
  static const char *const names[] = {"ao_value", "ao_vgl", "mo_value", "mo_vgl"};
  static evaluator *const evaluators[] = {ferry_ao_value, ferry_ao_vgl, ferry_mo_value, ferry_mo_vgl};
  batch = points_a_call, calls = call_num;
  heading(title);
  for (int at = 0; at < 4; at++) {
    const int is_mo = at / 2;
    const int64_t len = batch * (at % 2 ? 5 : 1) * (is_mo ? sizes.mo_num : sizes.ao_num);
    char in_place[32];
    snprintf(in_place, sizeof in_place, "%s_inplace", names[at]);
    own_evaluator = evaluators[at];
    start(&ours);
    if (theirs.handle) start(&theirs);
    /* QMCkl 1.1.0 aborts in a call that works in place, unless a copying call has sized its own array first. */
    compare(is_mo ? "mo_basis" : "ao_basis", names[at], len, run_own_orbitals, is_mo ? 0 : 1.1);
    compare(is_mo ? "mo_basis" : "ao_basis", in_place, len, run_own_orbitals, 1.1);
  }
}

static void start_jastrow(struct library *in, const int64_t *types) {
  start(in);
  QMCKL(IN(in, set_electron_coord)(in->context, 'N', 1, points, 3 * electrons));
  QMCKL(IN(in, set_jastrow_champ_spin_independent)(in->context, 0));
  QMCKL(IN(in, set_jastrow_champ_aord_num)(in->context, ORDER));
  QMCKL(IN(in, set_jastrow_champ_bord_num)(in->context, ORDER));
  QMCKL(IN(in, set_jastrow_champ_cord_num)(in->context, ORDER));
  QMCKL(IN(in, set_jastrow_champ_type_nucl_num)(in->context, 1));
  QMCKL(IN(in, set_jastrow_champ_type_nucl_vector)(in->context, types, sizes.nucleus_num));
  QMCKL(IN(in, set_jastrow_champ_a_vector)(in->context, a, ORDER + 1));
  QMCKL(IN(in, set_jastrow_champ_b_vector)(in->context, b, ORDER + 1));
  QMCKL(IN(in, set_jastrow_champ_c_vector)(in->context, c, TERMS));
  QMCKL(IN(in, set_jastrow_champ_rescale_factor_ee)(in->context, kappa));
  QMCKL(IN(in, set_jastrow_champ_rescale_factor_en)(in->context, &kappa, 1));
}

/* A whole move, as CHAMP makes it. */
static void move_each_electron(const struct library *in) {
  getter *const getters[] = {IN(in, get_jastrow_champ_single_ee),    IN(in, get_jastrow_champ_single_en),
                             IN(in, get_jastrow_champ_single_een),   IN(in, get_jastrow_champ_single_ee_gl),
                             IN(in, get_jastrow_champ_single_en_gl), IN(in, get_jastrow_champ_single_een_g)};
  qmckl_exit_code (*accept)(qmckl_context) = IN(in, get_jastrow_champ_single_accept);
  for (int64_t call = 0; call < calls; call++) {
    QMCKL(in->set(in->context, 'N', call % electrons, points_of(call), 3));
    for (int at = 0; at < 6; at++) QMCKL(getters[at](in->context, in->out, room));
    QMCKL(accept(in->context));
  }
}

static void move_ours(void) { move_each_electron(&ours); }
static void move_theirs(void) { move_each_electron(&theirs); }

static void time_jastrow(const double *nuclei) {
  static const char *const parts[] = {"ee", "en", "een"};
  /* These zeros serve as the types, in both widths, and as the charges. */
  void *zeros = memset(device_alloc(8 * (size_t)sizes.nucleus_num, FERRY_HOST), 0, 8 * (size_t)sizes.nucleus_num);
  for (int at = 0; at < TERMS; at++) c[at] = 0.01 * (drand48() - 0.5);
  start_jastrow(&ours, zeros);
  if (theirs.handle) start_jastrow(&theirs, zeros);
  ferry_wavefunction psi;
  MUST(ferry_wavefunction_create(sizes.nucleus_num, zeros, nuclei, sizes.electron_up_num, sizes.electron_dn_num,
                                 FERRY_HOST, &psi));
  MUST(ferry_wavefunction_set_jastrow(psi, &(ferry_jastrow_desc){sizeof(ferry_jastrow_desc), 1, ORDER, ORDER, ORDER, 0,
                                                                 0, zeros, kappa, &kappa, a, b, c}));
  MUST(ferry_walkers_create(psi, 1, 1, &own_walkers));

  char name[32];
  heading("The Jastrow factor of one walker");
  batch = electrons, calls = 1;
  for (int at = 0; at < 8; at++) {
    own_form = at % 2, own_parts = at < 6 ? 1 << at / 2 : FERRY_JASTROW_ALL | FERRY_JASTROW_EXP;
    if (at < 6) snprintf(name, sizeof name, "factor_%s%s", parts[at / 2], own_form ? "_gl" : "");
    compare("jastrow_champ", at < 6 ? name : own_form ? "gl" : "value", own_form ? 4 * electrons : 1, run_own_jastrow, 1.1);
  }
  compare("jastrow_champ", "een_rescaled_e", (ORDER + 1) * electrons * electrons, NULL, 0);
  compare("jastrow_champ", "een_rescaled_n", (ORDER + 1) * electrons * sizes.nucleus_num, NULL, 0);
  /* QMCkl's accept updates these results, and crashes unless they exist. */
  if (theirs.handle) QMCKL(IN(&theirs, get_jastrow_champ_gl)(theirs.context, theirs.out, room));

  heading("A move of one electron");
  batch = 0, calls = electrons < SINGLE_CALLS ? electrons : SINGLE_CALLS;
  for (int at = 0; at < 7; at++) {
    own_form = at == 6 ? 1 : at % 2 * 2, own_parts = at == 6 ? FERRY_JASTROW_EEN : 1 << at / 2;
    snprintf(name, sizeof name, "single_%s%s", parts[at == 6 ? 2 : at / 2], at == 6 ? "_g" : own_form ? "_gl" : "");
    compare("jastrow_champ", name, own_form ? 4 * electrons : 1, run_own_change, 1.1);
  }
  if (theirs.handle) row("all but single_een_gl, and an accept", "QMCkl", per_call(race(move_ours, move_theirs, 1)), 0.5);
  else lone_row("all but single_een_gl, and an accept", alone(move_ours, 1) / (double)calls);
}

int main(int argc, char **argv) {
  const int first = read_options(argc, argv);
  if (argc - first < 1 || argc - first > 2)
    return fputs("usage: bench_qmckl_interface [--small] FILE [LIBRARY]\n", stderr), 2;
  setenv("FERRY_BACKEND", "host", 1);
  unsetenv("FERRY_QMCKL_DEVICE");
  /* The real library's OpenMP and BLAS read these when they are loaded. */
  setenv("OMP_NUM_THREADS", "1", 1);
  setenv("OPENBLAS_NUM_THREADS", "1", 1);
  MUST(ferry_set_num_threads(1));
  if (argc - first == 1) puts("skipped the real QMCkl: no library was named");
  else if (!(theirs.handle = dlopen(argv[first + 1], RTLD_NOW | RTLD_DEEPBIND)))
    return fprintf(stderr, "%s\n", dlerror()), 1;

  MUST(ferry_basis_read_trexio(file = argv[first], FERRY_HOST, &basis));
  MUST(ferry_basis_get_info(basis, &sizes));
  if (sizes.spherical || sizes.mo_num < 1 || sizes.electron_up_num < 1)
    return fputs("FILE lacks something that is needed\n", stderr), 2;
  electrons = sizes.electron_up_num + sizes.electron_dn_num;
  const int64_t count = WALKERS * electrons, orbitals = sizes.ao_num > sizes.mo_num ? sizes.ao_num : sizes.mo_num;
  room = 5 * count * orbitals + (ORDER + 1) * electrons * (electrons + sizes.nucleus_num);
  double *nuclei = malloc(24 * (size_t)sizes.nucleus_num);
  points = malloc(24 * (size_t)count), ours.out = malloc(8 * (size_t)room), theirs.out = malloc(8 * (size_t)room);
  VERIFY(nuclei && points && ours.out && theirs.out);
  MUST(ferry_basis_get_nuclei(basis, sizes.nucleus_num, nuclei, NULL));
  for (int64_t at = 0; at < 3 * count; at++) points[at] = nuclei[at % (3 * sizes.nucleus_num)] + 2 * drand48() - 1;

  printf("%ld AOs, %ld MOs, %ld nuclei and %ld electrons\n", (long)sizes.ao_num, (long)sizes.mo_num,
         (long)sizes.nucleus_num, (long)electrons);
  time_orbitals("The electrons of 100 walkers in one call", count, 1);
  time_orbitals("One point a call", 1, count / 10);
  time_jastrow(nuclei);
  return 0;
}
