/* Fills a context's inputs from a TREXIO file, which ferry reads. */
#include "context.h"

#include <limits.h>

static void *add_array(const call *at, inputs *in, input which, int64_t len, size_t size) {
  in->given |= ONLY(which);
  in->number[which] = len;
  return in->array[which] = allocate(at, len, size);
}

static void add_number(inputs *in, input which, int64_t value) {
  in->given |= ONLY(which);
  in->number[which] = value;
}

/* From each member's owner, makes each owner's first member and its number of members. */
static qmckl_exit_code add_runs(const call *at, inputs *in, input owners, int64_t owner_num, input first, input count) {
  const int32_t *owner = in->array[owners];
  int64_t *firsts = add_array(at, in, first, owner_num, sizeof *firsts),
          *counts = add_array(at, in, count, owner_num, sizeof *counts);
  if (!firsts || !counts) return QMCKL_ALLOCATION_FAILED;
  for (int64_t member = 0; member < in->number[owners]; member++)
    if (counts[owner[member]]++ == 0) firsts[owner[member]] = member;
  for (int64_t i = 1; i < owner_num; i++)
    if (counts[i] == 0) firsts[i] = firsts[i - 1] + counts[i - 1];
  return QMCKL_SUCCESS;
}

static qmckl_exit_code add_aos(const call *at, inputs *in, ferry_basis basis, const ferry_basis_info *info) {
  const struct {
    input which;
    const char *name;
    int64_t len;
    bool is_real;
  } arrays[] = {{SHELL_NUCLEUS, "shell_nucleus", info->shell_num, false},
                {SHELL_ANG_MOM, "shell_ang_mom", info->shell_num, false},
                {R_POWER, "r_power", info->shell_num, false},
                {PRIM_SHELL, "prim_shell", info->prim_num, false},
                {AO_SHELL, "ao_shell", info->ao_num, false},
                {SHELL_FACTOR, "shell_factor", info->shell_num, true},
                {EXPONENT, "exponent", info->prim_num, true},
                {COEFFICIENT, "coefficient", info->prim_num, true},
                {PRIM_FACTOR, "prim_factor", info->prim_num, true},
                {AO_FACTOR, "ao_factor", info->ao_num, true}};
  add_number(in, BASIS_TYPE, 'G');
  add_number(in, SHELL_NUM, info->shell_num);
  add_number(in, PRIM_NUM, info->prim_num);
  add_number(in, AO_NUM, info->ao_num);
  add_number(in, IS_SPHERICAL, info->spherical);
  for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) {
    const int64_t len = arrays[i].len;
    void *values = add_array(at, in, arrays[i].which, len, arrays[i].is_real ? sizeof(double) : sizeof(int32_t));
    if (!values) return QMCKL_ALLOCATION_FAILED;
    const int status = arrays[i].is_real ? ferry_basis_get_reals(basis, arrays[i].name, values, len)
                                         : ferry_basis_get_integers(basis, arrays[i].name, values, len, 0);
    TRY(checked(at, status, QMCKL_FAILURE));
  }
  TRY(add_runs(at, in, SHELL_NUCLEUS, info->nucleus_num, NUCLEUS_INDEX, NUCLEUS_SHELL_NUM));
  return add_runs(at, in, PRIM_SHELL, info->shell_num, SHELL_PRIM_INDEX, SHELL_PRIM_NUM);
}

/* The electron counts and the MOs stay unset if the file lacks them. */
static qmckl_exit_code add_all(const call *at, inputs *in, ferry_basis basis) {
  ferry_basis_info info = {.struct_size = sizeof info};
  TRY(checked(at, ferry_basis_get_info(basis, &info), QMCKL_FAILURE));
  add_number(in, NUCLEUS_NUM, info.nucleus_num);
  double *coord = add_array(at, in, NUCLEUS_COORD, 3 * info.nucleus_num, sizeof *coord);
  double *charge = add_array(at, in, NUCLEUS_CHARGE, info.nucleus_num, sizeof *charge);
  if (!coord || !charge) return QMCKL_ALLOCATION_FAILED;
  TRY(checked(at, ferry_basis_get_nuclei(basis, info.nucleus_num, coord, charge), QMCKL_FAILURE));
  TRY(add_aos(at, in, basis, &info));
  if (info.electron_up_num + info.electron_dn_num > 0) {
    add_number(in, UP_NUM, info.electron_up_num);
    add_number(in, DOWN_NUM, info.electron_dn_num);
  }
  if (info.mo_num == 0) return QMCKL_SUCCESS;
  add_number(in, MO_NUM, info.mo_num);
  double *coefficient = add_array(at, in, MO_COEFFICIENT, info.mo_num * info.ao_num, sizeof *coefficient);
  if (!coefficient) return QMCKL_ALLOCATION_FAILED;
  return checked(at, ferry_basis_get_mo(basis, coefficient, info.mo_num * info.ao_num), QMCKL_FAILURE);
}

qmckl_exit_code read_trexio(const call *at, const char *file_name, int64_t size_max) {
  if (!file_name) return fail(at, QMCKL_INVALID_ARG_2, "file_name is NULL; give a path");
  size_t len = size_max > 0 ? strnlen(file_name, (size_t)size_max) : 0;
  /* Fortran pads with blanks. */
  while (len > 0 && file_name[len - 1] == ' ') len--;
  if (len == 0 || len >= PATH_MAX)
    return fail(at, QMCKL_INVALID_ARG_2, "within size_max, file_name has %zu characters; give from 1 to %d", len,
                PATH_MAX - 1);
  char path[PATH_MAX];
  memcpy(path, file_name, len);
  path[len] = '\0';

  ferry_basis basis;
  inputs read = {0};
  TRY(checked(at, ferry_basis_read_trexio(path, FERRY_HOST, &basis), QMCKL_INVALID_ARG_2));
  qmckl_exit_code code = add_all(at, &read, basis);
  ferry_basis_destroy(basis);
  if (code == QMCKL_SUCCESS) code = require_unset(at, read.given);
  if (code != QMCKL_SUCCESS) {
    free_inputs(&read);
    return code;
  }
  for (int which = 0; which < INPUT_COUNT; which++)
    if (read.given & ONLY(which)) store(at->context, (input)which, read.number[which], read.array[which]);
  return QMCKL_SUCCESS;
}
