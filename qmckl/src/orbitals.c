/* Evaluates AOs and MOs. Only MOs are cached, since ferry computes AOs about as fast as they could be copied. */
#include "context.h"

typedef int evaluator(ferry_basis, char, int64_t, const double *, double *, int64_t, ferry_stream);

static qmckl_exit_code give_mos_to_basis(const call *at) {
  context *c = at->context;
  TRY(require(at, MOS));
  if (!c->basis) TRY(create_basis(at));
  TRY(checked(at, ferry_basis_set_mo(c->basis, c->in.number[MO_NUM], c->in.array[MO_COEFFICIENT]), QMCKL_FAILURE));
  c->basis_has_mos = true;
  return QMCKL_SUCCESS;
}

/* Prepares the basis and checks the output. `count` is AO_NUM or MO_NUM. */
static inline qmckl_exit_code prepare(const call *at, input count, int derivatives, const double *out, int64_t size_max,
                                      int64_t *len) {
  const context *c = at->context;
  if (count == MO_NUM && !c->basis_has_mos) TRY(give_mos_to_basis(at));
  if (!c->basis) TRY(create_basis(at));
  if (c->point_num == 0)
    return fail(at, QMCKL_NOT_PROVIDED, "there are no points; call qmckl_set_point or qmckl_set_electron_coord first");
  *len = c->point_num * (derivatives ? 5 : 1) * c->in.number[count];
  return check_output(at, out, size_max, *len);
}

static inline qmckl_exit_code evaluate(const call *at, evaluator *run, double *on_device, int64_t len) {
  const context *c = at->context;
  return checked(at, run(c->basis, 'N', c->point_num, c->points, on_device, len, FERRY_SYNC), QMCKL_INVALID_ARG_2);
}

static inline qmckl_exit_code evaluate_for_caller(const call *at, evaluator *run, double *out, int64_t len) {
  context *c = at->context;
  if (device_of(at, out) == c->device) return evaluate(at, run, out, len);
  TRY(reserve(at, &c->staging, c->device, len));
  TRY(evaluate(at, run, c->staging.values, len));
  return copy(at, on_host(out), in_context(at, c->staging.values), (size_t)len * sizeof *out, QMCKL_INVALID_ARG_2);
}

qmckl_exit_code get_aos(const call *at, int derivatives, double *out, int64_t size_max) {
  int64_t len = 0;
  TRY(prepare(at, AO_NUM, derivatives, out, size_max, &len));
  return evaluate_for_caller(at, derivatives ? ferry_ao_vgl : ferry_ao_value, out, len);
}

qmckl_exit_code get_mos_inplace(const call *at, int derivatives, double *out, int64_t size_max) {
  int64_t len = 0;
  TRY(prepare(at, MO_NUM, derivatives, out, size_max, &len));
  return evaluate_for_caller(at, derivatives ? ferry_mo_vgl : ferry_mo_value, out, len);
}

qmckl_exit_code get_mos(const call *at, int derivatives, double *out, int64_t size_max) {
  context *c = at->context;
  cache *result = &c->mo_results[derivatives];
  int64_t len = 0;
  TRY(prepare(at, MO_NUM, derivatives, out, size_max, &len));
  if (result->date != c->orbitals_date) {
    TRY(reserve(at, &result->kept, c->device, len));
    TRY(evaluate(at, derivatives ? ferry_mo_vgl : ferry_mo_value, result->kept.values, len));
    result->date = c->orbitals_date;
  }
  return copy(at, of_caller(at, out), in_context(at, result->kept.values), (size_t)len * sizeof *out,
              QMCKL_INVALID_ARG_2);
}

static qmckl_exit_code keep_rows(const call *at, const int32_t *keep) {
  context *c = at->context;
  const int64_t mo_num = c->in.number[MO_NUM], ao_num = c->in.number[AO_NUM];
  const double *all = c->in.array[MO_COEFFICIENT];
  int64_t kept = 0;
  for (int64_t mo = 0; mo < mo_num; mo++) kept += keep[mo] != 0;
  if (kept == 0) return fail(at, QMCKL_INVALID_ARG_2, "keep is 0 for every MO; keep at least one");
  double *rows = allocate(at, kept * ao_num, sizeof *rows);
  if (!rows) return QMCKL_ALLOCATION_FAILED;
  for (int64_t mo = 0, row = 0; mo < mo_num; mo++)
    if (keep[mo]) memcpy(rows + row++ * ao_num, all + mo * ao_num, (size_t)ao_num * sizeof *rows);
  store(c, MO_NUM, kept, NULL);
  store(c, MO_COEFFICIENT, kept * ao_num, rows);
  return QMCKL_SUCCESS;
}

qmckl_exit_code select_mos(const call *at, const int32_t *keep, int64_t size_max) {
  const int64_t mo_num = at->context->in.number[MO_NUM];
  TRY(require(at, MOS));
  TRY(check_output(at, keep, size_max, mo_num));
  int32_t *mask = allocate(at, mo_num, sizeof *mask);
  if (!mask) return QMCKL_ALLOCATION_FAILED;
  qmckl_exit_code code =
      copy(at, on_host(mask), of_caller(at, keep), (size_t)mo_num * sizeof *mask, QMCKL_INVALID_ARG_2);
  if (code == QMCKL_SUCCESS) code = keep_rows(at, mask);
  free(mask);
  return code;
}

/* The radii go to ferry at once, so that it is this call that refuses a bad one. */
qmckl_exit_code set_r_cusp(const call *at, const double *r_cusp, int64_t size_max) {
  context *c = at->context;
  void *radii;
  int64_t len;
  TRY(load_array(at, R_CUSP, r_cusp, size_max, &radii, &len));
  qmckl_exit_code code = c->basis ? QMCKL_SUCCESS : create_basis(at);
  if (code == QMCKL_SUCCESS)
    code = checked(at, ferry_basis_set_cusp(c->basis, radii, len, c->in.array[NUCLEUS_CHARGE]), QMCKL_FAILURE);
  if (code == QMCKL_SUCCESS) store(c, R_CUSP, len, radii);
  else free(radii);
  return code;
}
