/* QMCkl's tables of the powers of exp(-kappa r). ferry keeps no such tables, so they are made on the host when asked for. */
#include "context.h"

#include <math.h>

#if defined(__x86_64__) && __has_attribute(target_clones)
#define FOR_EACH_VECTOR_WIDTH __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define FOR_EACH_VECTOR_WIDTH
#endif

/* exp(-x) for x >= 0, to a few ulps. Unlike libm's, it vectorises. */
static inline double decay(double x) {
  static const double rounding = 0x1.8p52, ln2_high = 0x1.62e42fee00000p-1, ln2_low = 0x1.a39ef35793c76p-33,
                      underflow = 708;
  const double bounded = x > underflow ? underflow : x, shifted = rounding - bounded * M_LOG2E,
               whole = shifted - rounding;
  const double rest = -(bounded + whole * ln2_high) - whole * ln2_low;
  /* Taylor's series, for a rest within ln(2) / 2. */
  double series = 1;
  for (int term = 12; term > 0; term--) series = 1 + series * (rest * (1.0 / term));
  /* The low bits of `shifted` are the power of 2. */
  union {
    double value;
    uint64_t bits;
  } scale = {shifted};
  scale.bits = (scale.bits + 1023) << 52;
  return series * (x > underflow ? 0 : scale.value);
}

/* Fills one row of each power's table, for a particle at `from` and the electrons at coord[3][n]. Tables are `stride` apart. */
FOR_EACH_VECTOR_WIDTH static void fill_rows(double *restrict row, int64_t stride, int64_t cord, double kappa,
                                            const double *restrict from, const double *restrict coord, int64_t n) {
  for (int64_t i = 0; i < n; i++) row[i] = 1;
  if (cord == 0) return;
  for (int64_t i = 0; i < n; i++) {
    const double x = coord[i] - from[0], y = coord[n + i] - from[1], z = coord[2 * n + i] - from[2];
    row[stride + i] = decay(kappa * sqrt(x * x + y * y + z * z));
  }
  for (int64_t power = 2; power <= cord; power++)
    for (int64_t i = 0; i < n; i++) row[power * stride + i] = row[(power - 1) * stride + i] * row[stride + i];
}

qmckl_exit_code get_rescaled(const call *at, bool has_nuclei, double *out, int64_t size_max) {
  context *c = at->context;
  const inputs *in = &c->in;
  const int64_t n = electron_num(c), rows = has_nuclei ? in->number[NUCLEUS_NUM] : n, cord = in->number[CORD],
                len = 3 * n * c->walk_num;
  TRY(require_jastrow(at));
  TRY(check_output(at, out, size_max, c->walk_num * (cord + 1) * rows * n));
  TRY(reserve(at, &c->on_host, FERRY_HOST, len + 3 * n));
  TRY(copy(at, on_host(c->on_host.values), in_context(at, c->electrons.values), (size_t)len * sizeof *out,
           QMCKL_FAILURE));
  const double *centres = in->array[NUCLEUS_COORD], *kappa_en = in->array[KAPPA_EN], *kappa_ee = in->array[KAPPA_EE];
  const int64_t *type = in->array[NUCLEUS_TYPE];
  double *by_axis = c->on_host.values + len;
  for (const double *own = c->on_host.values; own < by_axis; own += 3 * n, out += (cord + 1) * rows * n) {
    for (int64_t i = 0; i < n; i++)
      for (int axis = 0; axis < 3; axis++) by_axis[axis * n + i] = own[3 * i + axis];
    for (int64_t row = 0; row < rows; row++) {
      fill_rows(out + row * n, rows * n, cord, has_nuclei ? kappa_en[type[row]] : *kappa_ee,
                (has_nuclei ? centres : own) + 3 * row, by_axis, n);
      for (int64_t power = 0; !has_nuclei && power <= cord; power++) out[(power * n + row) * n + row] = 0;
    }
  }
  return QMCKL_SUCCESS;
}
