/* Times the Jastrow factor alone, beside QMCkl's if the build found it. */
#ifndef WALKERS_JASTROW_H
#define WALKERS_JASTROW_H

#include "molecules.h"

/* alz_small has alz_ecp's nuclei, and this many electrons of each spin. */
enum { OF_EACH_SPIN = 79, ELECTRONS = 2 * OF_EACH_SPIN, MOST_WALKERS = 8 };

static struct {
  ferry_walkers walkers;
  int64_t count, moves;
  double coord[MOST_WALKERS][ELECTRONS][3], log_psi[MOST_WALKERS], gl[MOST_WALKERS][4][ELECTRONS];
  double proposal[MOST_WALKERS][3], ratio[MOST_WALKERS], gradient[MOST_WALKERS][3];
  int32_t mask[MOST_WALKERS];
} ours;

/* The electrons move in turn, to one side of their first place in one sweep and to the other in the next. */
static int64_t plan_move(int64_t move, int64_t walker, double proposal[3]) {
  const int64_t electron = move % ELECTRONS;
  for (int k = 0; k < 3; k++) proposal[k] = ours.coord[walker][electron][k] + (move / ELECTRONS % 2 ? -0.1 : 0.1);
  return electron;
}

/* New coordinates make both libraries start afresh. */
static void our_value(void) {
  MUST(ferry_walkers_set_coord(ours.walkers, **ours.coord, FERRY_SYNC));
  MUST(ferry_walkers_log_psi(ours.walkers, ours.log_psi, NULL, FERRY_SYNC));
}

static void our_value_and_gl(void) {
  our_value();
  MUST(ferry_walkers_gl(ours.walkers, **ours.gl, FERRY_SYNC));
}

static void our_proposal(void) {
  int64_t electron = 0;
  for (int64_t walker = 0; walker < ours.count; walker++) electron = plan_move(ours.moves, walker, ours.proposal[walker]);
  ours.moves++;
  MUST(ferry_walkers_propose(ours.walkers, electron, *ours.proposal, ours.ratio, *ours.gradient, FERRY_SYNC));
}

static void our_move(void) {
  our_proposal();
  MUST(ferry_walkers_accept(ours.walkers, ours.mask, FERRY_SYNC));
}

#ifdef HAVE_QMCKL

#include <dlfcn.h>
#include <qmckl.h>

#define QMCKL(call) VERIFY((call) == QMCKL_SUCCESS)

/* QMCkl has one walker, which follows ferry's first. */
static struct {
  qmckl_context context;
  int64_t moves;
  double value, gl[4][ELECTRONS], change[3], change_of_gl[4 * ELECTRONS];
} theirs;

/* QMCkl's threads are those of OpenMP and of its BLAS. */
static void give_qmckl_one_thread(void) {
  static const char *const setters[] = {"omp_set_num_threads", "openblas_set_num_threads"};
  for (int at = 0; at < 2; at++) {
    void (*set)(int);
    *(void **)&set = dlsym(RTLD_DEFAULT, setters[at]);
    if (set) set(1);
  }
}

static void start_qmckl(const molecule *of) {
  const ferry_jastrow_desc *j = &of->jastrow;
  const int64_t nuclei = of->info.nucleus_num, term_num[] = {0, 0, 2, 6, 13, 23, 37, 55, 78};
  int64_t *type = host_alloc(nuclei, sizeof *type);
  for (int64_t at = 0; at < nuclei; at++) type[at] = j->nucleus_type[at];
  give_qmckl_one_thread();
  const qmckl_context context = theirs.context = qmckl_context_create();
  theirs.moves = 0;
  QMCKL(qmckl_set_nucleus_num(context, nuclei));
  QMCKL(qmckl_set_nucleus_charge(context, of->charge, nuclei));
  QMCKL(qmckl_set_nucleus_coord(context, 'N', of->coord, 3 * nuclei));
  QMCKL(qmckl_set_electron_num(context, OF_EACH_SPIN, OF_EACH_SPIN));
  QMCKL(qmckl_set_electron_coord(context, 'N', 1, *ours.coord[0], 3 * ELECTRONS));
  QMCKL(qmckl_set_jastrow_champ_spin_independent(context, j->spin_independent));
  QMCKL(qmckl_set_jastrow_champ_aord_num(context, j->aord));
  QMCKL(qmckl_set_jastrow_champ_bord_num(context, j->bord));
  QMCKL(qmckl_set_jastrow_champ_cord_num(context, j->cord));
  QMCKL(qmckl_set_jastrow_champ_type_nucl_num(context, j->type_num));
  QMCKL(qmckl_set_jastrow_champ_type_nucl_vector(context, type, nuclei));
  QMCKL(qmckl_set_jastrow_champ_a_vector(context, j->a, j->type_num * (j->aord + 1)));
  QMCKL(qmckl_set_jastrow_champ_b_vector(context, j->b, j->bord + 1));
  QMCKL(qmckl_set_jastrow_champ_c_vector(context, j->c, j->type_num * term_num[j->cord]));
  QMCKL(qmckl_set_jastrow_champ_rescale_factor_en(context, j->kappa_en, j->type_num));
  QMCKL(qmckl_set_jastrow_champ_rescale_factor_ee(context, j->kappa_ee));
  free(type);
}

static void their_value(void) {
  QMCKL(qmckl_set_electron_coord(theirs.context, 'N', 1, *ours.coord[0], 3 * ELECTRONS));
  QMCKL(qmckl_get_jastrow_champ_value(theirs.context, &theirs.value, 1));
}

static void their_value_and_gl(void) {
  their_value();
  QMCKL(qmckl_get_jastrow_champ_gl(theirs.context, *theirs.gl, 4 * ELECTRONS));
}

static void their_proposal(void) {
  double proposal[3];
  const int64_t electron = plan_move(theirs.moves++, 0, proposal);
  QMCKL(qmckl_set_single_point(theirs.context, 'N', electron, proposal, 3));
  QMCKL(qmckl_get_jastrow_champ_single_ee(theirs.context, &theirs.change[0], 1));
  QMCKL(qmckl_get_jastrow_champ_single_en(theirs.context, &theirs.change[1], 1));
  QMCKL(qmckl_get_jastrow_champ_single_een(theirs.context, &theirs.change[2], 1));
  QMCKL(qmckl_get_jastrow_champ_single_ee_gl(theirs.context, theirs.change_of_gl, 4 * ELECTRONS));
  QMCKL(qmckl_get_jastrow_champ_single_en_gl(theirs.context, theirs.change_of_gl, 4 * ELECTRONS));
  QMCKL(qmckl_get_jastrow_champ_single_een_g(theirs.context, theirs.change_of_gl, 4 * ELECTRONS));
}

static void their_move(void) {
  their_proposal();
  QMCKL(qmckl_get_jastrow_champ_single_accept(theirs.context));
}

static void compare_jastrow(const char *name, void (*our_call)(void), void (*their_call)(void), long repeats,
                            double speedup) {
  const times all = race(our_call, their_call, repeats);
  row(name, "QMCkl", (times){all.ours / (double)ours.count, all.theirs}, ours.count > 1 ? 1 / speedup : 0);
  printf("    %.1f times as fast\n", all.theirs * (double)ours.count / all.ours);
}

static void verify_last_ratio(void) {
  VERIFY(fabs(log(ours.ratio[0]) - (theirs.change[0] + theirs.change[1] + theirs.change[2])) < 1e-8);
}

static void jastrow_rows(const molecule *of) {
  start_qmckl(of);
  compare_jastrow("value", our_value, their_value, 4, 2);
  compare_jastrow("value and gl", our_value_and_gl, their_value_and_gl, 4, 2);
  /* QMCkl gives exp(J) and its gradient, and 0 in place of a tiny value. */
  VERIFY(fabs(exp(ours.log_psi[0]) - theirs.value) <= 1e-8 * theirs.value || ours.log_psi[0] < -100);
  for (int at = 0; at < ELECTRONS; at++)
    VERIFY(fabs(ours.gl[0][0][at] * theirs.value - theirs.gl[0][at]) <= 1e-8 * theirs.value);
  compare_jastrow("a proposed move with its gradient", our_proposal, their_proposal, 40, 7);
  verify_last_ratio();
  compare_jastrow("the same, accepted", our_move, their_move, 40, 50);
  verify_last_ratio();
  qmckl_context_destroy(theirs.context);
}

#else

static void jastrow_rows(const molecule *of) {
  (void)of;
  lone_row("value", alone(our_value, 4) / (double)ours.count);
  lone_row("value and gl", alone(our_value_and_gl, 4) / (double)ours.count);
  lone_row("a proposed move with its gradient", alone(our_proposal, 40) / (double)ours.count);
  lone_row("the same, accepted", alone(our_move, 40) / (double)ours.count);
  VERIFY(isfinite(ours.log_psi[0]) && ours.ratio[0] > 0);
}

#endif

static void jastrow_alone(void) {
  const molecule of = large_molecule(FERRY_HOST);
  ferry_wavefunction psi;
  MUST(ferry_wavefunction_create(of.info.nucleus_num, of.charge, of.coord, OF_EACH_SPIN, OF_EACH_SPIN, FERRY_HOST, &psi));
  MUST(ferry_wavefunction_set_jastrow(psi, &of.jastrow));
  for (int at = 0; at < MOST_WALKERS; at++) ours.mask[at] = 1;
  for (ours.count = MOST_WALKERS; ours.count > 0; ours.count /= MOST_WALKERS) {
    char title[160];
    snprintf(title, sizeof title, "The Jastrow factor of %d electrons among the nuclei of %s, per walker in a batch of %d",
             ELECTRONS, of.name, (int)ours.count);
    heading(title);
    ours.moves = 0;
    MUST(ferry_walkers_create(psi, ours.count, 1, &ours.walkers));
    MUST(ferry_walkers_get_coord(ours.walkers, **ours.coord, FERRY_SYNC));
    jastrow_rows(&of);
    MUST(ferry_walkers_destroy(ours.walkers));
  }
#ifndef HAVE_QMCKL
  puts("skipped the Jastrow factor against QMCkl: pkg-config found no QMCkl at build time");
#endif
  MUST(ferry_wavefunction_destroy(psi));
  MUST(ferry_wavefunction_destroy(of.psi));
}

#endif
