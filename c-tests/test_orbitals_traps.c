/* A program built with -ffpe-trap has floating-point traps on from its first call, and its threads inherit them. */
#define _GNU_SOURCE
#include "orbitals.h"

#include <fenv.h>

enum { TRAPS = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW };

static void evaluate_everything(const molecule *m, call_shape shape, double *out[4]) {
  ferry_basis basis = 0;
  CHECK_OK(ferry_set_num_threads(3));
  STEP(create_basis(m, &basis));
  FOR_EACH_EVALUATOR(e) STEP(evaluate(basis, m, e, shape, &out[e - evaluators]));
  CHECK_OK(ferry_basis_destroy(basis));
}

static void no_trap_fires_and_all_stay_on(void) {
  molecule m = draw_molecule(
      (recipe){.seed = 1, .nucleus_num = 4, .shell_num = 12, .max_l = 6, .max_prims = 3, .mo_num = 7, .point_num = 13});
  m.points[3 * 11] = 1e300;
  m.points[3 * 12] = INFINITY;
  for (int64_t i = output_len(&m, AO_VGL, 11); i < output_len(&m, AO_VGL, 13); i++)
    m.ao_exact[i] = i < output_len(&m, AO_VGL, 12) ? 0 : NAN;
  solve_mos(&m);
  const call_shape shape = {'N', scaled_down() ? 40 : 2000, 0};
  for (int tolerance = 0; tolerance >= -1; tolerance--) {
    double *out[4] = {NULL};
    m.desc.tolerance = tolerance;
    feclearexcept(FE_ALL_EXCEPT);
    if (feenableexcept(TRAPS) == -1) SKIP("this processor has no floating-point traps");
    const int before = fegetexcept();
    evaluate_everything(&m, shape, out);
    STEP(CHECK(fedisableexcept(FE_ALL_EXCEPT) == before));
    FOR_EACH_EVALUATOR(e) STEP(compare(&m, e, shape.point_num, out[e - evaluators], ACCURACY));
  }
}

int main(void) {
  RUN(no_trap_fires_and_all_stay_on);
  forget_all();
  return finish();
}
