/* Turns a context's inputs into a ferry_basis. */
#include "context.h"

#include <math.h>

enum { SINGLE_PRECISION_BITS = 24, MAX_PRIMITIVES = 1 << 22 };
#define FERRYS_TOLERANCE 1e-12

double epsilon_of(const context *c) { return ldexp(1, 1 - c->precision); }

qmckl_exit_code set_precision(const call *at, int32_t precision) {
  context *c = at->context;
  if (precision < 2 || precision > QMCKL_DEFAULT_PRECISION)
    return fail(at, QMCKL_INVALID_ARG_2, "precision is %d; it must be from 2 to %d bits", precision,
                QMCKL_DEFAULT_PRECISION);
  if (precision != c->precision) drop_basis(c);
  c->precision = precision;
  return QMCKL_SUCCESS;
}

void drop_basis(context *c) {
  if (c->basis) ferry_basis_destroy(c->basis);
  c->basis = 0;
  c->basis_has_mos = false;
  c->orbitals_date++;
}

/* It has a file's arrays. Without a file, those of the shells and of the primitives must be replaced. */
static ferry_basis_desc describe(const context *c) {
  const inputs *in = &c->in;
  return (ferry_basis_desc){.struct_size = sizeof(ferry_basis_desc),
                            .nucleus_num = in->number[NUCLEUS_NUM],
                            .shell_num = in->number[SHELL_NUM],
                            .prim_num = in->number[PRIM_NUM],
                            .ao_num = in->number[AO_NUM],
                            .spherical = (int32_t)in->number[IS_SPHERICAL],
                            .nucleus_coord = in->array[NUCLEUS_COORD],
                            .shell_nucleus = in->array[SHELL_NUCLEUS],
                            .shell_ang_mom = in->array[SHELL_ANG_MOM],
                            .shell_factor = in->array[SHELL_FACTOR],
                            .prim_shell = in->array[PRIM_SHELL],
                            .exponent = in->array[EXPONENT],
                            .coefficient = in->array[COEFFICIENT],
                            .prim_factor = in->array[PRIM_FACTOR],
                            .ao_factor = in->array[AO_FACTOR],
                            .tolerance = fmax(FERRYS_TOLERANCE, epsilon_of(c))};
}

/* Checks the runs of shells and primitives, and puts their totals and their kind in the description. */
static qmckl_exit_code count_runs(const call *at, ferry_basis_desc *desc) {
  const inputs *in = &at->context->in;
  const int64_t *first_shell = in->array[NUCLEUS_INDEX], *shell_num = in->array[NUCLEUS_SHELL_NUM];
  const int64_t *first_prim = in->array[SHELL_PRIM_INDEX], *prim_num = in->array[SHELL_PRIM_NUM];
  int64_t shells = 0, primitives = 0, cartesian = 0, spherical = 0;
  for (int64_t nucleus = 0; nucleus < desc->nucleus_num; nucleus++) {
    const int64_t end = first_shell[nucleus] + shell_num[nucleus];
    if (shell_num[nucleus] > 0 && end > desc->shell_num)
      return fail(at, QMCKL_FAILURE,
                  "the shells of nucleus %" PRId64 " run past shell_num; nucleus_index counts from 0", nucleus);
    for (int64_t shell = first_shell[nucleus]; shell < end; shell++) {
      const int64_t l = desc->shell_ang_mom[shell];
      if (first_prim[shell] + prim_num[shell] > desc->prim_num)
        return fail(at, QMCKL_FAILURE,
                    "the primitives of shell %" PRId64 " run past prim_num; shell_prim_index counts from 0", shell);
      shells++, primitives += prim_num[shell], cartesian += (l + 1) * (l + 2) / 2, spherical += 2 * l + 1;
      if (shells > MAX_PRIMITIVES || primitives > MAX_PRIMITIVES)
        return fail(at, QMCKL_FAILURE, "the nuclei have more than %d shells or primitives, which is the limit",
                    MAX_PRIMITIVES);
    }
  }
  if (desc->ao_num != cartesian && desc->ao_num != spherical)
    return fail(at, QMCKL_FAILURE,
                "ao_num is %" PRId64 ", but the nuclei's shells hold %" PRId64 " Cartesian AOs or %" PRId64
                " spherical ones",
                desc->ao_num, cartesian, spherical);
  desc->shell_num = shells, desc->prim_num = primitives, desc->spherical = desc->ao_num != cartesian;
  return QMCKL_SUCCESS;
}

/* QMCkl gives each nucleus a run of shells, and each shell a run of primitives, which may be shared. ferry gives each
 * primitive its shell, so they are listed again in the order of the AOs. */
static qmckl_exit_code create_from_runs(const call *at, ferry_basis *basis) {
  const inputs *in = &at->context->in;
  const int64_t *first_shell = in->array[NUCLEUS_INDEX], *shell_num = in->array[NUCLEUS_SHELL_NUM];
  const int64_t *first_prim = in->array[SHELL_PRIM_INDEX], *prim_num = in->array[SHELL_PRIM_NUM];
  const ferry_basis_desc given = describe(at->context);
  ferry_basis_desc desc = given;
  TRY(count_runs(at, &desc));
  const int64_t shells = desc.shell_num, primitives = desc.prim_num;
  double *shell_factor = allocate(at, shells + 3 * primitives, sizeof *shell_factor);
  int32_t *shell_nucleus = allocate(at, 2 * shells + primitives, sizeof *shell_nucleus);
  qmckl_exit_code code = QMCKL_ALLOCATION_FAILED;
  if (shell_factor && shell_nucleus) {
    double *exponent = shell_factor + shells, *coefficient = exponent + primitives,
           *prim_factor = coefficient + primitives;
    int32_t *shell_ang_mom = shell_nucleus + shells, *prim_shell = shell_ang_mom + shells, shell = 0, prim = 0;
    for (int32_t nucleus = 0; nucleus < desc.nucleus_num; nucleus++)
      for (int64_t from = first_shell[nucleus]; from < first_shell[nucleus] + shell_num[nucleus]; from++, shell++) {
        shell_nucleus[shell] = nucleus, shell_ang_mom[shell] = given.shell_ang_mom[from],
        shell_factor[shell] = given.shell_factor[from];
        for (int64_t p = first_prim[from]; p < first_prim[from] + prim_num[from]; p++, prim++) {
          prim_shell[prim] = shell, exponent[prim] = given.exponent[p];
          coefficient[prim] = given.coefficient[p], prim_factor[prim] = given.prim_factor[p];
        }
      }
    desc.shell_nucleus = shell_nucleus, desc.shell_ang_mom = shell_ang_mom, desc.shell_factor = shell_factor;
    desc.prim_shell = prim_shell, desc.exponent = exponent, desc.coefficient = coefficient,
    desc.prim_factor = prim_factor;
    code = checked(at, ferry_basis_create(&desc, at->context->device, basis), QMCKL_FAILURE);
  }
  free(shell_factor);
  free(shell_nucleus);
  return code;
}

static qmckl_exit_code create_from_file(const call *at, ferry_basis *basis) {
  const context *c = at->context;
  const ferry_basis_desc desc = describe(c);
  const int status = ferry_basis_create_general(&desc, c->in.array[R_POWER], desc.shell_num, c->in.array[AO_SHELL],
                                                desc.ao_num, c->device, basis);
  return checked(at, status, QMCKL_FAILURE);
}

qmckl_exit_code create_basis(const call *at) {
  context *c = at->context;
  ferry_basis basis;
  TRY(require(at, AOS | ONLY(NUCLEUS_COORD)));
  TRY(has(c, ONLY(AO_SHELL)) ? create_from_file(at, &basis) : create_from_runs(at, &basis));
  int status = ferry_basis_set_precision(
      basis, c->precision > SINGLE_PRECISION_BITS ? FERRY_PRECISION_DOUBLE : FERRY_PRECISION_SINGLE);
  if (status == FERRY_SUCCESS && has(c, ONLY(R_CUSP)))
    status = ferry_basis_set_cusp(basis, c->in.array[R_CUSP], c->in.number[NUCLEUS_NUM], c->in.array[NUCLEUS_CHARGE]);
  const qmckl_exit_code code = checked(at, status, QMCKL_FAILURE);
  if (code == QMCKL_SUCCESS) c->basis = basis;
  else ferry_basis_destroy(basis);
  return code;
}
