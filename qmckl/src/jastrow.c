/* Evaluates the Jastrow factor and its changes, with ferry's walkers. */
#include "context.h"

uint64_t jastrow_inputs(const call *at) { return at->is_for_device ? JASTROW & ~ONLY(SPIN_INDEPENDENT) : JASTROW; }

void drop_jastrow(context *c) {
  if (c->walkers) ferry_walkers_destroy(c->walkers);
  if (c->psi) ferry_wavefunction_destroy(c->psi);
  c->walkers = c->psi = 0;
  c->batch_size = 0;
  c->jastrow_date++;
}

qmckl_exit_code require_jastrow(const call *at) {
  const inputs *in = &at->context->in;
  TRY(require(at, jastrow_inputs(at) | NUCLEI | ELECTRONS));
  if (in->number[NUCLEUS_TYPE] < in->number[NUCLEUS_NUM])
    return fail(at, QMCKL_FAILURE,
                "type_nucl_vector has %" PRId64 " types for %" PRId64
                " nuclei; give each nucleus one, in a new context",
                in->number[NUCLEUS_TYPE], in->number[NUCLEUS_NUM]);
  return require_walkers(at);
}

static int set_parameters(const inputs *in, ferry_wavefunction psi, int32_t *types) {
  for (int64_t nucleus = 0; nucleus < in->number[NUCLEUS_NUM]; nucleus++)
    types[nucleus] = (int32_t)((int64_t *)in->array[NUCLEUS_TYPE])[nucleus];
  const ferry_jastrow_desc desc = {.struct_size = sizeof desc,
                                   .type_num = in->number[TYPE_NUM],
                                   .aord = in->number[AORD],
                                   .bord = in->number[BORD],
                                   .cord = in->number[CORD],
                                   .spin_independent = (int32_t)in->number[SPIN_INDEPENDENT],
                                   .nucleus_type = types,
                                   .kappa_ee = *(double *)in->array[KAPPA_EE],
                                   .kappa_en = in->array[KAPPA_EN],
                                   .a = in->array[A_VECTOR],
                                   .b = in->array[B_VECTOR],
                                   .c = in->array[C_VECTOR]};
  return ferry_wavefunction_set_jastrow(psi, &desc);
}

static qmckl_exit_code create_psi(const call *at) {
  context *c = at->context;
  const int64_t *number = c->in.number, nuclei = number[NUCLEUS_NUM];
  /* J does not depend on the charges, and without them two nuclei may share a place. */
  double *no_charges = allocate(at, nuclei, sizeof *no_charges);
  int32_t *types = allocate(at, nuclei, sizeof *types);
  qmckl_exit_code code = QMCKL_ALLOCATION_FAILED;
  if (no_charges && types) {
    int status = ferry_wavefunction_create(nuclei, no_charges, c->in.array[NUCLEUS_COORD], number[UP_NUM],
                                           number[DOWN_NUM], c->device, &c->psi);
    if (status == FERRY_SUCCESS) status = set_parameters(&c->in, c->psi, types);
    code = checked(at, status, QMCKL_FAILURE);
  }
  if (code != QMCKL_SUCCESS) drop_jastrow(c);
  free(no_charges);
  free(types);
  return code;
}

/* Brings ferry's walkers to where the context's are. */
static qmckl_exit_code update_walkers(const call *at) {
  context *c = at->context;
  TRY(require_jastrow(at));
  if (!c->psi) TRY(create_psi(at));
  if (c->batch_size != c->walk_num) {
    ferry_walkers batch;
    TRY(checked(at, ferry_walkers_create(c->psi, c->walk_num, 0, &batch), QMCKL_FAILURE));
    if (c->walkers) ferry_walkers_destroy(c->walkers);
    c->walkers = batch;
    c->batch_size = c->walk_num;
  }
  TRY(checked(at, ferry_walkers_set_coord(c->walkers, c->electrons.values, FERRY_SYNC), QMCKL_FAILURE));
  c->walkers_date = c->jastrow_date;
  return QMCKL_SUCCESS;
}

static inline qmckl_exit_code prepare(const call *at, int derivatives, const double *out, int64_t size_max,
                                      int64_t *len) {
  const context *c = at->context;
  if (c->walkers_date != c->jastrow_date) TRY(update_walkers(at));
  *len = c->walk_num * (derivatives ? 4 * electron_num(c) : 1);
  return check_output(at, out, size_max, *len);
}

qmckl_exit_code get_jastrow(const call *at, int part, int derivatives, double *out, int64_t size_max) {
  context *c = at->context;
  cache *result = &c->jastrow_results[__builtin_ctz((unsigned)part)][derivatives];
  const int parts = part == FERRY_JASTROW_EXP ? FERRY_JASTROW_ALL | FERRY_JASTROW_EXP : part;
  int64_t len;
  TRY(prepare(at, derivatives, out, size_max, &len));
  if (result->date != c->jastrow_date) {
    TRY(reserve(at, &result->kept, c->device, len));
    const int status = (derivatives ? ferry_walkers_jastrow_gl : ferry_walkers_jastrow)(
        c->walkers, parts, result->kept.values, FERRY_SYNC);
    TRY(checked(at, status, QMCKL_FAILURE));
    result->date = c->jastrow_date;
  }
  return copy(at, of_caller(at, out), in_context(at, result->kept.values), (size_t)len * sizeof *out,
              QMCKL_INVALID_ARG_2);
}

/* ---- The changes that a proposal would make. Only qmckl.h has these calls, so their arrays are on the host. ---- */

typedef enum { OF_VALUE, OF_GRADIENT, OF_GL } change;

/* Writes one of the results of ferry_walkers_jastrow_change, of `len` doubles, to the host. */
static inline qmckl_exit_code evaluate_change(const call *at, int part, change wanted, double *out, int64_t len) {
  context *c = at->context;
  const bool is_direct = c->device == FERRY_HOST;
  TRY(require_proposal(at));
  if (!is_direct) TRY(reserve(at, &c->staging, c->device, len));
  double *results[3] = {NULL};
  results[wanted] = is_direct ? out : c->staging.values;
  const int status = ferry_walkers_jastrow_change(c->walkers, part, c->proposed_electron, c->proposal.values,
                                                  results[OF_VALUE], results[OF_GRADIENT], results[OF_GL], FERRY_SYNC);
  TRY(checked(at, status, QMCKL_INVALID_ARG_2));
  return is_direct ? QMCKL_SUCCESS
                   : copy(at, on_host(out), in_context(at, c->staging.values), (size_t)len * sizeof *out,
                          QMCKL_INVALID_ARG_2);
}

qmckl_exit_code get_single_value(const call *at, int part, double *out, int64_t size_max) {
  int64_t len;
  TRY(prepare(at, VALUE, out, size_max, &len));
  return evaluate_change(at, part, OF_VALUE, out, len);
}

qmckl_exit_code get_single_gl(const call *at, int part, double *out, int64_t size_max) {
  context *c = at->context;
  int64_t len;
  TRY(prepare(at, DERIVATIVES, out, size_max, &len));
  if (part == FERRY_JASTROW_EEN) return evaluate_change(at, part, OF_GL, out, len);

  /* QMCkl's two-body results are [walker][electron][4]. In the electron-nucleus part, only the moved electron's change. */
  TRY(reserve(at, &c->on_host, FERRY_HOST, len));
  TRY(evaluate_change(at, part, OF_GL, c->on_host.values, len));
  const bool is_one = part == FERRY_JASTROW_EN;
  const int64_t electrons = electron_num(c), first = is_one ? c->proposed_electron : 0,
                end = is_one ? first + 1 : electrons;
  if (is_one) memset(out, 0, (size_t)len * sizeof *out);
  for (int64_t start = 0; start < len; start += 4 * electrons) {
    const double *restrict from = c->on_host.values + start;
    double *restrict to = out + start;
    for (int64_t electron = first; electron < end; electron++)
      for (int row = 0; row < 4; row++) to[4 * electron + row] = from[row * electrons + electron];
  }
  return QMCKL_SUCCESS;
}

qmckl_exit_code get_single_gradient(const call *at, int part, double *out, int64_t size_max) {
  context *c = at->context;
  int64_t len;
  TRY(prepare(at, DERIVATIVES, out, size_max, &len));
  TRY(reserve(at, &c->on_host, FERRY_HOST, 3 * c->walk_num));
  TRY(evaluate_change(at, part, OF_GRADIENT, c->on_host.values, 3 * c->walk_num));
  memset(out, 0, (size_t)len * sizeof *out);
  for (int64_t walker = 0; walker < c->walk_num; walker++)
    for (int axis = 0; axis < 3; axis++)
      out[(4 * walker + axis) * electron_num(c) + c->proposed_electron] = c->on_host.values[3 * walker + axis];
  return QMCKL_SUCCESS;
}
