/* qmckl_dgemm and qmckl_adjugate, against their definitions. */
#include "qmckl_modes.h"

static void products_in_each_layout(void) {
  enum { M = 53, N = 7, K = 50, LD = 55 };
  uint64_t seed = 1;
  const double *a = random_array(&seed, LD * LD, -1, 1), *b = random_array(&seed, LD * LD, -1, 1);
  new_context();
  for (int layout = 0; layout < 4; layout++) {
    const double beta = layout ? 0.5 : 0;
    double *c = random_array(&seed, LD * N, -1, 1), *exact = kept_copy(c, 8 * LD * N);
    for (int at = 0; at < M * N; at++) {
      const int i = at % M, j = at / M;
      exact[i + j * LD] *= beta;
      for (int l = 0; l < K; l++)
        exact[i + j * LD] += 3 * a[layout & 1 ? l + i * LD : i + l * LD] * b[layout & 2 ? j + l * LD : l + j * LD];
    }
    /* With a beta of 0, C is not read. */
    if (beta == 0) c[0] = NAN;
    OK(qmckl_dgemm(context, layout & 1 ? 'T' : 'N', layout & 2 ? 't' : 'n', M, N, K, 3, a, LD, b, LD, beta, c, LD));
    expect_close("the product", c, exact, LD * N, 1e-13);
  }
  GIVES(qmckl_dgemm(context, 'X', 'N', M, N, K, 1, a, LD, b, LD, 0, keep(LD * N, 8), LD), QMCKL_INVALID_ARG_2, "TransA");
  GIVES(qmckl_dgemm(context, 'N', 'N', M, 0, K, 1, a, LD, b, LD, 0, keep(LD * N, 8), LD), QMCKL_INVALID_ARG_5, "n is 0");
  GIVES(qmckl_dgemm(context, 'N', 'N', M, N, K, 1, a, M - 1, b, LD, 0, keep(LD * N, 8), LD), QMCKL_INVALID_ARG_9, "lda");
  GIVES(qmckl_dgemm(context, 'N', 'N', M, N, K, 1, a, LD, b, LD, 0, NULL, LD), QMCKL_INVALID_ARG_13, "NULL");
  end_context();
}

enum { LEADING = 18 };

/* The determinant without one row and one column. With both beyond the matrix, it is the whole one. */
static double minor_of(const double *a, int n, int row, int column) {
  long double rest[MOST_OF_A_SPIN][MOST_OF_A_SPIN];
  const int size = n - (row < n);
  for (int i = 0; i < size; i++)
    for (int j = 0; j < size; j++) rest[i][j] = a[i + (i >= row) + (j + (j >= column)) * LEADING];
  return (double)eliminate(rest, size);
}

static void adjugates_are_transposed_cofactors(void) {
  uint64_t seed = 2;
  new_context();
  for (int n = 1; n < LEADING; n += n < 7 ? 1 : 10) {
    double *a = random_array(&seed, LEADING * n, -1, 1), *b = keep(LEADING * LEADING, 8),
           *exact = keep(LEADING * LEADING, 8), det;
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++) exact[j + i * LEADING] = ((i + j) % 2 ? -1 : 1) * minor_of(a, n, i, j);
    OK(qmckl_adjugate(context, n, a, LEADING, b, LEADING, &det));
    expect_close("the adjugate", b, exact, LEADING * LEADING, 1e-12);
    expect_close("the determinant", &det, (double[]){minor_of(a, n, n, n)}, 1, 1e-12);
  }
  double b[9], det;
  OK(qmckl_adjugate(context, 2, (double[]){1, 3, 2, 6}, 2, b, 2, &det));
  expect_close("a singular matrix", (double[]){b[0], b[1], b[2], b[3], det}, (double[]){6, -3, -2, 1, 0}, 5, 1e-14);
  OK(qmckl_adjugate(context, 3, (double[9]){0}, 3, b, 3, &det));
  expect_close("the matrix 0", b, (double[9]){0}, 9, 0);
  GIVES(qmckl_adjugate(context, 3, b, 2, b, 3, &det), QMCKL_INVALID_ARG_4, "lda");
  end_context();
}

int main(void) {
  RUN(products_in_each_layout);
  RUN(adjugates_are_transposed_cofactors);
  forget_all();
  return finish();
}
