/* The entry points that only find their context and pass their arguments on. The compiler checks each against its header. */
#include "context.h"

#define SPREAD(...) __VA_ARGS__

/* `parameters` are those after the context, in brackets and with a leading comma. `result` may use `at`. */
#define ENTRY(name, is_for_device, parameters, result)                 \
  qmckl_exit_code name(qmckl_context handle SPREAD parameters) {       \
    const call begun = begin_call(handle, #name, is_for_device), *at = &begun; \
    return at->context ? result : QMCKL_INVALID_CONTEXT;               \
  }
#define HOST(name, parameters, result) ENTRY(qmckl_##name, false, parameters, result)
#define DEVICE(name, parameters, result) ENTRY(qmckl_##name##_device, true, parameters, result)
#define BOTH(name, parameters, result) HOST(name, parameters, result) DEVICE(name, parameters, result)
#define JASTROW_SETTER(name, parameters, result) \
  HOST(set_jastrow_champ_##name, parameters, result) DEVICE(set_jastrow_##name, parameters, result)

#define ARRAY(type) (, type *array, int64_t size_max)
#define COORD(type) (, char transp, type *coord, int64_t size_max)
#define COUNTED_COORD (, char transp, int64_t num, const double *coord, int64_t size_max)

static qmckl_exit_code give(const call *at, int64_t *to, int64_t value) {
  if (!to) return fail(at, QMCKL_INVALID_ARG_2, "the result's address is NULL; give a variable");
  *to = value;
  return QMCKL_SUCCESS;
}

static qmckl_exit_code get_electron_num(const call *at, int64_t *num) {
  TRY(require(at, ELECTRONS));
  return give(at, num, electron_num(at->context));
}

static qmckl_exit_code get_basis_type(const call *at, char *basis_type) {
  int64_t type;
  TRY(get_number(at, BASIS_TYPE, basis_type ? &type : NULL));
  *basis_type = (char)type;
  return QMCKL_SUCCESS;
}

/* ---- Contexts ---- */

BOTH(context_touch, (), touch(at->context))
BOTH(trexio_read, ARRAY(const char), read_trexio(at, array, size_max))
HOST(set_numprec_precision, (, int32_t precision), set_precision(at, precision))
HOST(get_numprec_precision, (), at->context->precision)

double qmckl_get_numprec_epsilon(qmckl_context handle) {
  const context *c = begin_call(handle, __func__, false).context;
  return c ? epsilon_of(c) : QMCKL_INVALID_CONTEXT;
}

/* ---- Nuclei, electrons and points ---- */

BOTH(set_nucleus_num, (, int64_t num), set_number(at, NUCLEUS_NUM, num))
BOTH(get_nucleus_num, (, int64_t *num), get_number(at, NUCLEUS_NUM, num))
BOTH(set_nucleus_charge, ARRAY(const double), set_array(at, NUCLEUS_CHARGE, array, size_max))
BOTH(get_nucleus_charge, ARRAY(double), get_array(at, NUCLEUS_CHARGE, array, size_max))
BOTH(set_nucleus_coord, COORD(const double), set_nucleus_coord(at, transp, coord, size_max))
BOTH(get_nucleus_coord, COORD(double), get_nucleus_coord(at, transp, coord, size_max))

BOTH(set_electron_num, (, int64_t up_num, int64_t down_num), set_electron_num(at, up_num, down_num))
HOST(get_electron_num, (, int64_t *num), get_electron_num(at, num))
HOST(get_electron_walk_num, (, int64_t *num), give(at, num, at->context->walk_num))
BOTH(set_electron_coord, COUNTED_COORD, set_electron_coord(at, transp, num, coord, size_max))
BOTH(get_electron_coord, COORD(double), get_electron_coord(at, transp, coord, size_max))

BOTH(set_point, COUNTED_COORD, set_point(at, transp, num, coord, size_max))
HOST(get_point_num, (, int64_t *num), give(at, num, at->context->point_num))
BOTH(get_point, COORD(double), get_point(at, transp, coord, size_max))

/* ---- Orbitals ---- */

#define BASIS_ARRAY(name, type, which)                                                   \
  BOTH(set_ao_basis_##name, ARRAY(const type), set_array(at, which, array, size_max)) \
  HOST(get_ao_basis_##name, ARRAY(type), get_array(at, which, array, size_max))

BOTH(set_ao_basis_type, (, char basis_type), set_number(at, BASIS_TYPE, basis_type))
HOST(get_ao_basis_type, (, char *basis_type), get_basis_type(at, basis_type))
BOTH(set_ao_basis_shell_num, (, int64_t num), set_number(at, SHELL_NUM, num))
HOST(get_ao_basis_shell_num, (, int64_t *num), get_number(at, SHELL_NUM, num))
BOTH(set_ao_basis_prim_num, (, int64_t num), set_number(at, PRIM_NUM, num))
HOST(get_ao_basis_prim_num, (, int64_t *num), get_number(at, PRIM_NUM, num))
BOTH(set_ao_basis_ao_num, (, int64_t num), set_number(at, AO_NUM, num))
BOTH(get_ao_basis_ao_num, (, int64_t *num), get_number(at, AO_NUM, num))
BASIS_ARRAY(nucleus_index, int64_t, NUCLEUS_INDEX)
BASIS_ARRAY(nucleus_shell_num, int64_t, NUCLEUS_SHELL_NUM)
BASIS_ARRAY(shell_ang_mom, int32_t, SHELL_ANG_MOM)
BASIS_ARRAY(shell_prim_num, int64_t, SHELL_PRIM_NUM)
BASIS_ARRAY(shell_prim_index, int64_t, SHELL_PRIM_INDEX)
BASIS_ARRAY(shell_factor, double, SHELL_FACTOR)
BASIS_ARRAY(exponent, double, EXPONENT)
BASIS_ARRAY(coefficient, double, COEFFICIENT)
BASIS_ARRAY(prim_factor, double, PRIM_FACTOR)
BASIS_ARRAY(ao_factor, double, AO_FACTOR)

BOTH(get_ao_basis_ao_value, ARRAY(double), get_aos(at, VALUE, array, size_max))
BOTH(get_ao_basis_ao_value_inplace, ARRAY(double), get_aos(at, VALUE, array, size_max))
BOTH(get_ao_basis_ao_vgl, ARRAY(double), get_aos(at, DERIVATIVES, array, size_max))
BOTH(get_ao_basis_ao_vgl_inplace, ARRAY(double), get_aos(at, DERIVATIVES, array, size_max))

BOTH(set_mo_basis_mo_num, (, int64_t num), set_number(at, MO_NUM, num))
BOTH(get_mo_basis_mo_num, (, int64_t *num), get_number(at, MO_NUM, num))
HOST(set_mo_basis_coefficient, ARRAY(const double), set_array(at, MO_COEFFICIENT, array, size_max))
DEVICE(set_mo_basis_coefficient, (, const double *array), set_array(at, MO_COEFFICIENT, array, INT64_MAX))
HOST(get_mo_basis_coefficient, ARRAY(double), get_array(at, MO_COEFFICIENT, array, size_max))
BOTH(mo_basis_select_mo, ARRAY(const int32_t), select_mos(at, array, size_max))
HOST(set_mo_basis_r_cusp, ARRAY(const double), set_r_cusp(at, array, size_max))

BOTH(get_mo_basis_mo_value, ARRAY(double), get_mos(at, VALUE, array, size_max))
BOTH(get_mo_basis_mo_value_inplace, ARRAY(double), get_mos_inplace(at, VALUE, array, size_max))
BOTH(get_mo_basis_mo_vgl, ARRAY(double), get_mos(at, DERIVATIVES, array, size_max))
BOTH(get_mo_basis_mo_vgl_inplace, ARRAY(double), get_mos_inplace(at, DERIVATIVES, array, size_max))

/* ---- The Jastrow factor ---- */

HOST(set_jastrow_champ_spin_independent, (, int32_t flag), set_number(at, SPIN_INDEPENDENT, flag != 0))
JASTROW_SETTER(aord_num, (, int64_t num), set_number(at, AORD, num))
JASTROW_SETTER(bord_num, (, int64_t num), set_number(at, BORD, num))
JASTROW_SETTER(cord_num, (, int64_t num), set_number(at, CORD, num))
JASTROW_SETTER(type_nucl_num, (, int64_t num), set_number(at, TYPE_NUM, num))
JASTROW_SETTER(type_nucl_vector, ARRAY(const int64_t), set_array(at, NUCLEUS_TYPE, array, size_max))
JASTROW_SETTER(a_vector, ARRAY(const double), set_array(at, A_VECTOR, array, size_max))
JASTROW_SETTER(b_vector, ARRAY(const double), set_array(at, B_VECTOR, array, size_max))
JASTROW_SETTER(c_vector, ARRAY(const double), set_array(at, C_VECTOR, array, size_max))
JASTROW_SETTER(rescale_factor_ee, (, double kappa), set_array(at, KAPPA_EE, &kappa, 1))
JASTROW_SETTER(rescale_factor_en, ARRAY(const double), set_array(at, KAPPA_EN, array, size_max))

#define JASTROW_PART(name, part)                                                                                    \
  HOST(get_jastrow_champ_factor_##name, ARRAY(double), get_jastrow(at, part, VALUE, array, size_max))            \
  HOST(get_jastrow_champ_factor_##name##_gl, ARRAY(double), get_jastrow(at, part, DERIVATIVES, array, size_max)) \
  HOST(get_jastrow_champ_single_##name, ARRAY(double), get_single_value(at, part, array, size_max))              \
  HOST(get_jastrow_champ_single_##name##_gl, ARRAY(double), get_single_gl(at, part, array, size_max))

JASTROW_PART(ee, FERRY_JASTROW_EE)
JASTROW_PART(en, FERRY_JASTROW_EN)
JASTROW_PART(een, FERRY_JASTROW_EEN)
HOST(get_jastrow_champ_value, ARRAY(double), get_jastrow(at, FERRY_JASTROW_EXP, VALUE, array, size_max))
DEVICE(get_jastrow_value, ARRAY(double), get_jastrow(at, FERRY_JASTROW_EXP, VALUE, array, size_max))
HOST(get_jastrow_champ_gl, ARRAY(double), get_jastrow(at, FERRY_JASTROW_EXP, DERIVATIVES, array, size_max))
DEVICE(get_jastrow_gl, ARRAY(double), get_jastrow(at, FERRY_JASTROW_EXP, DERIVATIVES, array, size_max))
HOST(get_jastrow_champ_een_rescaled_e, ARRAY(double), get_rescaled(at, false, array, size_max))
HOST(get_jastrow_champ_een_rescaled_n, ARRAY(double), get_rescaled(at, true, array, size_max))

HOST(set_single_point, COUNTED_COORD, set_single_point(at, transp, num, 0, coord, size_max))
HOST(set_single_point_f, COUNTED_COORD, set_single_point(at, transp, num, 1, coord, size_max))
HOST(get_jastrow_champ_single_een_g, ARRAY(double), get_single_gradient(at, FERRY_JASTROW_EEN, array, size_max))
HOST(get_jastrow_champ_single_accept, (), accept_proposal(at))

/* ---- What ferry does not compute ---- */

#define ABSENT(name, what)   \
  HOST(name, ARRAY(double), \
       ((void)array, (void)size_max, fail(at, QMCKL_NOT_PROVIDED, "ferry computes no " what "; link QMCkl itself for this run")))
#define FORCES(name) ABSENT(get_forces_##name, "forces")
#define PDERIV(name) ABSENT(get_jastrow_champ_##name##_pderiv, "derivatives by the parameters")

FORCES(jastrow_en) FORCES(jastrow_en_g) FORCES(jastrow_en_l) FORCES(jastrow_single_en)
FORCES(jastrow_een) FORCES(jastrow_een_g) FORCES(jastrow_een_l) FORCES(jastrow_single_een)
FORCES(mo_value) FORCES(mo_value_inplace) FORCES(mo_g) FORCES(mo_g_inplace) FORCES(mo_l)
PDERIV(factor_ee) PDERIV(factor_ee_gl) PDERIV(single_ee)
PDERIV(factor_en) PDERIV(factor_en_gl) PDERIV(single_en)
PDERIV(factor_een) PDERIV(factor_een_gl) PDERIV(single_een)
