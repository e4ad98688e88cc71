#include "orbitals.h"

#include <ferry.h>
#include <math.h>

#define TRY(call)                                  \
  do {                                             \
    const qmckl_exit_code_device code = (call);    \
    if (code != QMCKL_SUCCESS_DEVICE) return code; \
  } while (0)

/* These setters take host arrays as well as device memory. */
qmckl_exit_code_device orbitals_set_basis(qmckl_context_device context) {
  static const double nuclei[] = {0, 0, 0, 0, 0, ORBITALS_BOND}, ones[] = {1, 1};
  static const int64_t first_shell[] = {0, 1}, shell_num[] = {1, 1}, first_prim[] = {0, 3}, prim_num[] = {3, 3};
  static const int32_t ang_mom[] = {0, 0};
  static const double exponent[] = {3.42525091, 0.62391373, 0.16885540, 3.42525091, 0.62391373, 0.16885540};
  static const double coefficient[] = {0.15432897, 0.53532814, 0.44463454, 0.15432897, 0.53532814, 0.44463454};
  double norm[6];
  for (int prim = 0; prim < 6; prim++) norm[prim] = pow(2 * exponent[prim] / acos(-1), 0.75);

  TRY(qmckl_set_nucleus_num_device(context, 2));
  TRY(qmckl_set_nucleus_charge_device(context, ones, 2));
  TRY(qmckl_set_nucleus_coord_device(context, 'N', nuclei, 6));
  TRY(qmckl_set_ao_basis_type_device(context, 'G'));
  TRY(qmckl_set_ao_basis_shell_num_device(context, 2));
  TRY(qmckl_set_ao_basis_prim_num_device(context, 6));
  TRY(qmckl_set_ao_basis_ao_num_device(context, ORBITALS_AO_NUM));
  TRY(qmckl_set_ao_basis_nucleus_index_device(context, first_shell, 2));
  TRY(qmckl_set_ao_basis_nucleus_shell_num_device(context, shell_num, 2));
  TRY(qmckl_set_ao_basis_shell_ang_mom_device(context, ang_mom, 2));
  TRY(qmckl_set_ao_basis_shell_prim_index_device(context, first_prim, 2));
  TRY(qmckl_set_ao_basis_shell_prim_num_device(context, prim_num, 2));
  TRY(qmckl_set_ao_basis_shell_factor_device(context, ones, 2));
  TRY(qmckl_set_ao_basis_exponent_device(context, exponent, 6));
  TRY(qmckl_set_ao_basis_coefficient_device(context, coefficient, 6));
  TRY(qmckl_set_ao_basis_prim_factor_device(context, norm, 6));
  return qmckl_set_ao_basis_ao_factor_device(context, ones, ORBITALS_AO_NUM);
}

qmckl_exit_code_device orbitals_vgl(qmckl_context_device context, int64_t point_num, const double *coord, double *vgl) {
  TRY(qmckl_set_point_device(context, 'N', point_num, coord, 3 * point_num));
  return qmckl_get_ao_basis_ao_vgl_device(context, vgl, point_num * 5 * ORBITALS_AO_NUM);
}

uint64_t orbitals_runtime_id(void) { return ferry_runtime_id(); }
