/* The rules of the setters and of their getters. A value is checked when it is set, since most cannot be set again. */
#include "context.h"

#include <math.h>

/* It is above ferry's own limits, and keeps the product of two counts far from overflow. */
enum { MAX_COUNT = 1 << 24, MAX_TWO_BODY_ORDER = 32, MAX_THREE_BODY_ORDER = 8 };

#define REPEATABLE (ONLY(NUCLEUS_COORD) | ONLY(MO_COEFFICIENT) | ONLY(R_CUSP))
#define FINITE -HUGE_VAL, HUGE_VAL
#define POSITIVE 5e-324, HUGE_VAL
#define SCALING 1e-6, 1e6

typedef enum { NUMBER, I32, I64, F64 } element;

static const struct rule {
  /* The setter's name, after qmckl_set_. */
  const char *name;
  element type;
  double least, most;
  /* The inputs that must come first, and QMCkl's code if one has not. */
  uint64_t after;
  qmckl_exit_code if_early;
} rules[INPUT_COUNT] = {
    [NUCLEUS_NUM] = {"nucleus_num", NUMBER, 1, MAX_COUNT, 0, 0},
    [NUCLEUS_CHARGE] = {"nucleus_charge", F64, FINITE, ONLY(NUCLEUS_NUM), QMCKL_NOT_PROVIDED},
    [NUCLEUS_COORD] = {"nucleus_coord", F64, FINITE, ONLY(NUCLEUS_NUM), QMCKL_NOT_PROVIDED},
    [UP_NUM] = {"electron_num", NUMBER, 1, MAX_COUNT, 0, 0},
    [DOWN_NUM] = {"electron_num", NUMBER, 0, MAX_COUNT, 0, 0},
    [BASIS_TYPE] = {"ao_basis_type", NUMBER, 'G', 'G', 0, 0},
    [SHELL_NUM] = {"ao_basis_shell_num", NUMBER, 1, MAX_COUNT, 0, 0},
    [PRIM_NUM] = {"ao_basis_prim_num", NUMBER, 1, MAX_COUNT, ONLY(SHELL_NUM), QMCKL_FAILURE},
    [AO_NUM] = {"ao_basis_ao_num", NUMBER, 1, MAX_COUNT, ONLY(SHELL_NUM), QMCKL_INVALID_ARG_2},
    [NUCLEUS_INDEX] = {"ao_basis_nucleus_index", I64, 0, MAX_COUNT, ONLY(NUCLEUS_NUM), QMCKL_FAILURE},
    [NUCLEUS_SHELL_NUM] = {"ao_basis_nucleus_shell_num", I64, 0, MAX_COUNT, ONLY(NUCLEUS_NUM), QMCKL_FAILURE},
    [SHELL_ANG_MOM] = {"ao_basis_shell_ang_mom", I32, 0, FERRY_MAX_ANG_MOM, ONLY(SHELL_NUM), QMCKL_FAILURE},
    [SHELL_PRIM_NUM] = {"ao_basis_shell_prim_num", I64, 0, MAX_COUNT, ONLY(SHELL_NUM), QMCKL_FAILURE},
    [SHELL_PRIM_INDEX] = {"ao_basis_shell_prim_index", I64, 0, MAX_COUNT, ONLY(SHELL_NUM), QMCKL_FAILURE},
    [SHELL_FACTOR] = {"ao_basis_shell_factor", F64, FINITE, ONLY(SHELL_NUM), QMCKL_FAILURE},
    [EXPONENT] = {"ao_basis_exponent", F64, POSITIVE, ONLY(PRIM_NUM), QMCKL_FAILURE},
    [COEFFICIENT] = {"ao_basis_coefficient", F64, FINITE, ONLY(PRIM_NUM), QMCKL_FAILURE},
    [PRIM_FACTOR] = {"ao_basis_prim_factor", F64, FINITE, ONLY(PRIM_NUM), QMCKL_FAILURE},
    [AO_FACTOR] = {"ao_basis_ao_factor", F64, FINITE, ONLY(AO_NUM), QMCKL_FAILURE},
    [MO_NUM] = {"mo_basis_mo_num", NUMBER, 1, MAX_COUNT, 0, 0},
    [MO_COEFFICIENT] = {"mo_basis_coefficient", F64, FINITE, ONLY(AO_NUM) | ONLY(MO_NUM), QMCKL_NOT_PROVIDED},
    [R_CUSP] = {"mo_basis_r_cusp", F64, FINITE, NUCLEI | AOS | MOS, QMCKL_NOT_PROVIDED},
    [SPIN_INDEPENDENT] = {"jastrow_champ_spin_independent", NUMBER, 0, 1, 0, 0},
    [AORD] = {"jastrow_champ_aord_num", NUMBER, 0, MAX_TWO_BODY_ORDER, 0, 0},
    [BORD] = {"jastrow_champ_bord_num", NUMBER, 0, MAX_TWO_BODY_ORDER, 0, 0},
    [CORD] = {"jastrow_champ_cord_num", NUMBER, 0, MAX_THREE_BODY_ORDER, 0, 0},
    [TYPE_NUM] = {"jastrow_champ_type_nucl_num", NUMBER, 1, MAX_COUNT, 0, 0},
    [NUCLEUS_TYPE] = {"jastrow_champ_type_nucl_vector", I64, 0, MAX_COUNT, ONLY(TYPE_NUM), QMCKL_NOT_PROVIDED},
    [A_VECTOR] = {"jastrow_champ_a_vector", F64, FINITE, ONLY(AORD) | ONLY(TYPE_NUM), QMCKL_NOT_PROVIDED},
    [B_VECTOR] = {"jastrow_champ_b_vector", F64, FINITE, ONLY(BORD), QMCKL_NOT_PROVIDED},
    [C_VECTOR] = {"jastrow_champ_c_vector", F64, FINITE, ONLY(CORD) | ONLY(TYPE_NUM), QMCKL_NOT_PROVIDED},
    [KAPPA_EE] = {"jastrow_champ_rescale_factor_ee", F64, SCALING, 0, 0},
    [KAPPA_EN] = {"jastrow_champ_rescale_factor_en", F64, SCALING, ONLY(TYPE_NUM), QMCKL_NOT_PROVIDED},
};

static size_t element_bytes(input which) { return rules[which].type == I32 ? 4 : 8; }

static const char *first_name(uint64_t set) { return rules[__builtin_ctzll(set)].name; }

/* The types may come before the nuclei, and are then as many as the caller says. */
static int64_t length_of(const context *c, input which, int64_t size_max) {
  static const int64_t terms_of_order[MAX_THREE_BODY_ORDER + 1] = {0, 0, 2, 6, 13, 23, 37, 55, 78};
  const int64_t *number = c->in.number;
  switch (which) {
    case NUCLEUS_COORD: return 3 * number[NUCLEUS_NUM];
    case SHELL_ANG_MOM: case SHELL_PRIM_NUM: case SHELL_PRIM_INDEX: case SHELL_FACTOR: return number[SHELL_NUM];
    case EXPONENT: case COEFFICIENT: case PRIM_FACTOR: return number[PRIM_NUM];
    case AO_FACTOR: return number[AO_NUM];
    case MO_COEFFICIENT: return number[MO_NUM] * number[AO_NUM];
    case A_VECTOR: return number[TYPE_NUM] * (number[AORD] + 1);
    case B_VECTOR: return number[BORD] + 1;
    case C_VECTOR: return number[TYPE_NUM] * terms_of_order[number[CORD]];
    case KAPPA_EE: return 1;
    case KAPPA_EN: return number[TYPE_NUM];
    case NUCLEUS_TYPE: return has(c, ONLY(NUCLEUS_NUM)) ? number[NUCLEUS_NUM] : size_max < 1 ? 1 : size_max;
    default: return number[NUCLEUS_NUM];
  }
}

qmckl_exit_code require_missing(const call *at, uint64_t set, qmckl_exit_code code) {
  const uint64_t missing = set & ~at->context->in.given;
  if (!missing) return QMCKL_SUCCESS;
  const char *name = first_name(missing);
  return fail(at, code, "%s is not set; call its setter%s first", name,
              strstr(name, "jastrow") ? "" : " or qmckl_trexio_read");
}

qmckl_exit_code require_unset(const call *at, uint64_t set) {
  const uint64_t given = set & at->context->in.given;
  if (!given) return QMCKL_SUCCESS;
  return fail(at, QMCKL_ALREADY_SET, "%s is set already, and works once; use a new context", first_name(given));
}

static qmckl_exit_code check_order(const call *at, input which) {
  TRY(require_unset(at, ONLY(which) & ~REPEATABLE));
  TRY(require_missing(at, rules[which].after, rules[which].if_early));
  /* As in QMCkl, the setter that completes the Jastrow factor needs the particles. */
  const bool completes = (jastrow_inputs(at) & ~at->context->in.given) == ONLY(which);
  return completes ? require(at, NUCLEI | ELECTRONS) : QMCKL_SUCCESS;
}

void store(context *c, input which, int64_t number, void *array) {
  free(c->in.array[which]);
  c->in.array[which] = array;
  c->in.number[which] = number;
  c->in.given |= ONLY(which);
  if (which == NUCLEUS_COORD) drop_basis(c);
  if (which == NUCLEUS_COORD || which == SPIN_INDEPENDENT) drop_jastrow(c);
  if (which == MO_COEFFICIENT) c->basis_has_mos = false;
  touch(c);
}

static qmckl_exit_code check_number(const call *at, input which, int64_t value, qmckl_exit_code code) {
  const bool is_for_shells = which == PRIM_NUM || which == AO_NUM;
  const int64_t least = is_for_shells ? at->context->in.number[SHELL_NUM] : (int64_t)rules[which].least;
  const int64_t most = (int64_t)rules[which].most;
  if (value >= least && value <= most) return QMCKL_SUCCESS;
  if (which == BASIS_TYPE)
    return fail(at, code, "basis_type must be 'G', since ferry evaluates only Gaussian orbitals");
  return fail(at, code, "%s is %" PRId64 "; it must be from %" PRId64 " to %" PRId64, rules[which].name, value, least,
              most);
}

qmckl_exit_code set_number(const call *at, input which, int64_t value) {
  TRY(check_order(at, which));
  TRY(check_number(at, which, value, QMCKL_INVALID_ARG_2));
  store(at->context, which, value, NULL);
  if (which == CORD && value == 0) store(at->context, C_VECTOR, 0, NULL);
  return QMCKL_SUCCESS;
}

qmckl_exit_code set_electron_num(const call *at, int64_t up_num, int64_t down_num) {
  TRY(require_unset(at, ELECTRONS));
  TRY(check_number(at, UP_NUM, up_num, QMCKL_INVALID_ARG_2));
  TRY(check_number(at, DOWN_NUM, down_num, QMCKL_INVALID_ARG_3));
  store(at->context, UP_NUM, up_num, NULL);
  store(at->context, DOWN_NUM, down_num, NULL);
  return QMCKL_SUCCESS;
}

qmckl_exit_code get_number(const call *at, input which, int64_t *value) {
  if (!value) return fail(at, QMCKL_INVALID_ARG_2, "the result's address is NULL; give a variable");
  TRY(require(at, ONLY(which)));
  return copy(at, of_caller(at, value), on_host(&at->context->in.number[which]), sizeof *value, QMCKL_INVALID_ARG_2);
}

/* Older programs for the device count types from 1. That shows when none is 0 and one equals their number. */
static void count_types_from_0(int64_t *types, int64_t len, int64_t type_num) {
  bool has_last = false;
  for (int64_t i = 0; i < len; i++) {
    if (types[i] < 1 || types[i] > type_num) return;
    has_last |= types[i] == type_num;
  }
  for (int64_t i = 0; has_last && i < len; i++) types[i]--;
}

static qmckl_exit_code check_values(const call *at, input which, const void *values, int64_t len) {
  const struct rule *rule = &rules[which];
  const double most = which == NUCLEUS_TYPE ? (double)at->context->in.number[TYPE_NUM] - 1 : rule->most;
  const qmckl_exit_code code = which == NUCLEUS_COORD ? QMCKL_INVALID_ARG_3 : QMCKL_INVALID_ARG_2;
  for (int64_t i = 0; i < len; i++) {
    const double value = rule->type == F64   ? ((const double *)values)[i]
                         : rule->type == I64 ? (double)((const int64_t *)values)[i]
                                             : ((const int32_t *)values)[i];
    if (isfinite(value) && value >= rule->least && value <= most) continue;
    if (isfinite(most))
      return fail(at, code, "%s[%" PRId64 "] is %g; it must be from %g to %.0f", rule->name, i, value, rule->least,
                  most);
    return fail(at, code, "%s[%" PRId64 "] is %g; it must be %sfinite", rule->name, i, value,
                rule->least > 0 ? "positive and " : "");
  }
  return QMCKL_SUCCESS;
}

qmckl_exit_code load_array(const call *at, input which, const void *array, int64_t size_max, void **loaded,
                           int64_t *len) {
  const bool has_transp = which == NUCLEUS_COORD;
  const qmckl_exit_code argument = QMCKL_INVALID_ARG_2 + has_transp;
  TRY(check_order(at, which));
  *len = length_of(at->context, which, size_max);
  TRY(check_array(at, array, size_max, *len, argument, which == NUCLEUS_INDEX ? QMCKL_FAILURE : argument + 1));
  void *values = allocate(at, *len, element_bytes(which));
  if (!values) return QMCKL_ALLOCATION_FAILED;
  qmckl_exit_code code = copy(at, on_host(values), of_caller(at, array), (size_t)*len * element_bytes(which), argument);
  if (which == NUCLEUS_TYPE && at->is_for_device) count_types_from_0(values, *len, at->context->in.number[TYPE_NUM]);
  if (code == QMCKL_SUCCESS) code = check_values(at, which, values, *len);
  if (code != QMCKL_SUCCESS) free(values);
  else *loaded = values;
  return code;
}

qmckl_exit_code set_array(const call *at, input which, const void *array, int64_t size_max) {
  void *loaded;
  int64_t len;
  TRY(load_array(at, which, array, size_max, &loaded, &len));
  store(at->context, which, len, loaded);
  return QMCKL_SUCCESS;
}

qmckl_exit_code get_array(const call *at, input which, void *array, int64_t size_max) {
  const inputs *in = &at->context->in;
  TRY(require(at, ONLY(which)));
  TRY(check_output(at, array, size_max, in->number[which]));
  const size_t bytes = (size_t)in->number[which] * element_bytes(which);
  return copy(at, of_caller(at, array), on_host(in->array[which]), bytes, QMCKL_INVALID_ARG_2);
}

void free_inputs(inputs *in) {
  for (int which = 0; which < INPUT_COUNT; which++) free(in->array[which]);
}
