/* The places of nuclei, points, walkers and proposals. All but the nuclei stay on the context's device. */
#include "context.h"

/* With at most 2^24 orbitals, this keeps the length of every result from overflowing. */
#define MAX_POINTS ((int64_t)1 << 34)

qmckl_exit_code set_nucleus_coord(const call *at, char transp, const double *coord, int64_t size_max) {
  void *given;
  int64_t len;
  TRY(check_transp(at, transp));
  TRY(load_array(at, NUCLEUS_COORD, coord, size_max, &given, &len));
  double *by_nucleus = allocate(at, len, sizeof *by_nucleus);
  for (int64_t i = 0; by_nucleus && i < len; i++)
    by_nucleus[i] = ((double *)given)[transp == 'N' ? i : i % 3 * (len / 3) + i / 3];
  free(given);
  if (!by_nucleus) return QMCKL_ALLOCATION_FAILED;
  store(at->context, NUCLEUS_COORD, len, by_nucleus);
  return QMCKL_SUCCESS;
}

/* `if_null` and `if_short` are QMCkl's codes, which differ from call to call. */
static qmckl_exit_code give_points(const call *at, place from, int64_t count, char transp, double *coord,
                                   int64_t size_max, qmckl_exit_code if_null, qmckl_exit_code if_short) {
  TRY(check_transp(at, transp));
  TRY(check_array(at, coord, size_max, 3 * count, if_null, if_short));
  return copy_points(at, of_caller(at, coord), transp, from, 'N', count, if_null);
}

qmckl_exit_code get_nucleus_coord(const call *at, char transp, double *coord, int64_t size_max) {
  const inputs *in = &at->context->in;
  TRY(require(at, ONLY(NUCLEUS_COORD)));
  return give_points(at, on_host(in->array[NUCLEUS_COORD]), in->number[NUCLEUS_NUM], transp, coord, size_max,
                     QMCKL_INVALID_ARG_3, QMCKL_INVALID_ARG_4);
}

/* A failure leaves the buffer's points as they were. */
static inline qmckl_exit_code take_points(const call *at, buffer *to, char transp, int64_t count, const double *coord,
                                          qmckl_exit_code argument) {
  const int device = at->context->device;
  const place from = of_caller(at, coord);
  if (3 * count <= to->room && transp == 'N')
    return copy(at, in_context(at, to->values), from, 3 * (size_t)count * sizeof *coord, argument);
  if (3 * count <= to->room) return copy_points(at, in_context(at, to->values), 'N', from, transp, count, argument);
  buffer larger = {NULL, 0};
  TRY(reserve(at, &larger, device, 3 * count));
  const qmckl_exit_code code = copy_points(at, in_context(at, larger.values), 'N', from, transp, count, argument);
  release(code == QMCKL_SUCCESS ? to : &larger, device);
  if (code == QMCKL_SUCCESS) *to = larger;
  return code;
}

static inline qmckl_exit_code move_points(const call *at, bool are_electrons, char transp, int64_t count,
                                          const double *coord, qmckl_exit_code argument) {
  context *c = at->context;
  buffer *to = are_electrons ? &c->electrons : &c->other_points;
  TRY(take_points(at, to, transp, count, coord, argument));
  c->points = to->values;
  c->point_num = count;
  c->orbitals_date++;
  c->jastrow_date += are_electrons;
  return QMCKL_SUCCESS;
}

qmckl_exit_code set_point(const call *at, char transp, int64_t num, const double *coord, int64_t size_max) {
  if (num < 1 || num > MAX_POINTS)
    return fail(at, QMCKL_INVALID_ARG_3, "num is %" PRId64 "; it must be from 1 to 2^34", num);
  TRY(check_array(at, coord, size_max, 3 * num, QMCKL_INVALID_ARG_3, QMCKL_INVALID_ARG_4));
  TRY(check_transp(at, transp));
  return move_points(at, num == at->context->walk_num * electron_num(at->context), transp, num, coord,
                     QMCKL_INVALID_ARG_3);
}

qmckl_exit_code get_point(const call *at, char transp, double *coord, int64_t size_max) {
  const context *c = at->context;
  if (c->point_num == 0) return fail(at, QMCKL_NOT_PROVIDED, "there are no points; call qmckl_set_point first");
  return give_points(at, in_context(at, c->points), c->point_num, transp, coord, size_max, QMCKL_INVALID_ARG_2,
                     QMCKL_INVALID_ARG_3);
}

qmckl_exit_code set_electron_coord(const call *at, char transp, int64_t walk_num, const double *coord,
                                   int64_t size_max) {
  context *c = at->context;
  TRY(check_transp(at, transp));
  if (walk_num < 1) return fail(at, QMCKL_INVALID_ARG_3, "walk_num is %" PRId64 "; give at least 1", walk_num);
  TRY(require_missing(at, ELECTRONS, QMCKL_FAILURE));
  if (walk_num > MAX_POINTS / electron_num(c))
    return fail(at, QMCKL_INVALID_ARG_3, "walk_num is %" PRId64 "; the walkers may have 2^34 electrons in all",
                walk_num);
  const int64_t count = walk_num * electron_num(c);
  TRY(check_array(at, coord, size_max, 3 * count, QMCKL_INVALID_ARG_4, QMCKL_INVALID_ARG_4));
  TRY(move_points(at, true, transp, count, coord, QMCKL_INVALID_ARG_4));
  if (walk_num != c->walk_num) c->proposed_electron = -1;
  c->walk_num = walk_num;
  return QMCKL_SUCCESS;
}

qmckl_exit_code require_walkers(const call *at) {
  if (at->context->walk_num > 0) return QMCKL_SUCCESS;
  return fail(at, QMCKL_NOT_PROVIDED, "there are no walkers; call qmckl_set_electron_coord first");
}

qmckl_exit_code get_electron_coord(const call *at, char transp, double *coord, int64_t size_max) {
  const context *c = at->context;
  TRY(require_walkers(at));
  return give_points(at, in_context(at, c->electrons.values), c->walk_num * electron_num(c), transp, coord, size_max,
                     QMCKL_INVALID_ARG_3, QMCKL_INVALID_ARG_3);
}

qmckl_exit_code set_single_point(const call *at, char transp, int64_t num, int base, const double *coord,
                                 int64_t size_max) {
  context *c = at->context;
  TRY(require_walkers(at));
  if (num < base || num - base >= electron_num(c))
    return fail(at, QMCKL_INVALID_ARG_3, "num is %" PRId64 "; it must be an electron, from %d to %" PRId64, num, base,
                electron_num(c) - 1 + base);
  TRY(check_transp(at, transp));
  TRY(check_array(at, coord, size_max, 3 * c->walk_num, QMCKL_INVALID_ARG_3, QMCKL_INVALID_ARG_4));
  TRY(take_points(at, &c->proposal, transp, c->walk_num, coord, QMCKL_INVALID_ARG_3));
  c->proposed_electron = num - base;
  return QMCKL_SUCCESS;
}

qmckl_exit_code require_proposal(const call *at) {
  if (at->context->proposed_electron >= 0) return QMCKL_SUCCESS;
  return fail(at, QMCKL_NOT_PROVIDED, "there is no proposal; call qmckl_set_single_point first");
}

qmckl_exit_code accept_proposal(const call *at) {
  context *c = at->context;
  TRY(require(at, jastrow_inputs(at)));
  TRY(require_proposal(at));
  const size_t walkers = (size_t)c->walk_num, proposals[] = {walkers, 3}, start[] = {0, 0};
  const size_t electrons[] = {walkers, 3 * (size_t)electron_num(c)}, moved[] = {0, 3 * (size_t)c->proposed_electron};
  TRY(checked(at,
              ferry_target_memcpy_rect(c->electrons.values, c->proposal.values, sizeof(double), 2, proposals, moved,
                                       start, electrons, proposals, c->device, c->device),
              QMCKL_FAILURE));
  return touch(c);
}
