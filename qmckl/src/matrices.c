/* The two matrix routines that QMCkl's clients call. They are plain loops on one thread, and no substitute for a BLAS. */
#include "context.h"

#include <math.h>

/* A block of op(A) that has this many rows and columns stays in the first-level cache. */
enum { BLOCK = 48 };
/* Up to this order, an adjugate works on the stack. */
enum { SMALL_ORDER = 16 };

static bool is_transposed(char trans) { return trans == 'T' || trans == 't'; }

/* `position` is the argument's number, and so its exit code. */
static qmckl_exit_code check_trans(const call *at, const char *name, char trans, int position) {
  if (is_transposed(trans) || trans == 'N' || trans == 'n') return QMCKL_SUCCESS;
  return fail(at, position, "%s must be 'N' or 'T'", name);
}

static qmckl_exit_code check_size(const call *at, const char *name, int64_t size, int64_t least, int position) {
  if (size >= least) return QMCKL_SUCCESS;
  return fail(at, position, "%s is %" PRId64 "; it must be at least %" PRId64, name, size, least);
}

/* The leading dimension is the next argument. */
static qmckl_exit_code check_matrix(const call *at, const char *name, const double *matrix, int64_t leading,
                                    int64_t rows, int position) {
  if (!matrix) return fail(at, position, "the matrix before %s is NULL; give an array", name);
  return check_size(at, name, leading, rows, position + 1);
}

static int64_t block_len(int64_t first, int64_t len) { return len - first < BLOCK ? len - first : BLOCK; }

qmckl_exit_code qmckl_dgemm(qmckl_context handle, char TransA, char TransB, int64_t m, int64_t n, int64_t k,
                            double alpha, const double A[], int64_t lda, const double B[], int64_t ldb, double beta,
                            double C[], int64_t ldc) {
  const call at = begin_call(handle, __func__, false);
  const bool a_is_transposed = is_transposed(TransA), b_is_transposed = is_transposed(TransB);
  if (!at.context) return QMCKL_INVALID_CONTEXT;
  TRY(check_trans(&at, "TransA", TransA, 2));
  TRY(check_trans(&at, "TransB", TransB, 3));
  TRY(check_size(&at, "m", m, 1, 4));
  TRY(check_size(&at, "n", n, 1, 5));
  TRY(check_size(&at, "k", k, 1, 6));
  TRY(check_matrix(&at, "lda", A, lda, a_is_transposed ? k : m, 8));
  TRY(check_matrix(&at, "ldb", B, ldb, b_is_transposed ? n : k, 10));
  TRY(check_matrix(&at, "ldc", C, ldc, m, 13));

  for (int64_t j = 0; j < n; j++)
    for (int64_t i = 0; i < m; i++) C[i + j * ldc] = beta == 0 ? 0 : beta * C[i + j * ldc];
  if (alpha == 0) return QMCKL_SUCCESS;
  for (int64_t l0 = 0; l0 < k; l0 += BLOCK)
    for (int64_t i0 = 0; i0 < m; i0 += BLOCK) {
      const int64_t rows = block_len(i0, m), depth = block_len(l0, k);
      double block[BLOCK][BLOCK];
      for (int64_t l = 0; l < depth; l++)
        for (int64_t i = 0; i < rows; i++)
          block[l][i] = a_is_transposed ? A[l0 + l + (i0 + i) * lda] : A[i0 + i + (l0 + l) * lda];
      for (int64_t j = 0; j < n; j++)
        for (int64_t l = 0; l < depth; l++) {
          const double factor = alpha * (b_is_transposed ? B[j + (l0 + l) * ldb] : B[l0 + l + j * ldb]);
          for (int64_t i = 0; i < rows; i++) C[i0 + i + j * ldc] += factor * block[l][i];
        }
    }
  return QMCKL_SUCCESS;
}

#define SWAP(type, a, b) \
  do {                   \
    const type t_ = a;   \
    a = b, b = t_;       \
  } while (0)

/* Factors the matrix in place as L D U, with complete pivoting, and returns the sign of the permutations. Entry (i, j) of
 * the product is entry (rows[i], columns[j]) of the matrix. Once a pivot is 0, all that remains is 0 too. */
static double factorise(int64_t n, double a[n][n], int64_t *rows, int64_t *columns) {
  double sign = 1;
  for (int64_t i = 0; i < n; i++) rows[i] = columns[i] = i;
  for (int64_t k = 0; k < n; k++) {
    int64_t row = k, column = k;
    for (int64_t i = k; i < n; i++)
      for (int64_t j = k; j < n; j++)
        if (fabs(a[i][j]) > fabs(a[row][column]) || isnan(a[i][j])) row = i, column = j;
    if (a[row][column] == 0) break;
    for (int64_t j = 0; j < n; j++) SWAP(double, a[k][j], a[row][j]);
    for (int64_t i = 0; i < n; i++) SWAP(double, a[i][k], a[i][column]);
    SWAP(int64_t, rows[k], rows[row]);
    SWAP(int64_t, columns[k], columns[column]);
    if ((row != k) != (column != k)) sign = -sign;
    for (int64_t j = k + 1; j < n; j++) a[k][j] /= a[k][k];
    for (int64_t i = k + 1; i < n; i++) {
      for (int64_t j = k + 1; j < n; j++) a[i][j] -= a[i][k] * a[k][j];
      a[i][k] /= a[k][k];
    }
  }
  return sign;
}

/* The adjugate of L D U is U^-1 adj(D) L^-1, which needs no division by a pivot. `work` has room for n + 2 rows. */
static double adjugate(int64_t n, const double *A, int64_t lda, double *B, int64_t ldb, double work[][n],
                       int64_t *rows) {
  int64_t *columns = rows + n;
  double *cofactors = work[n], *x = work[n + 1];
  for (int64_t i = 0; i < n; i++)
    for (int64_t j = 0; j < n; j++) work[i][j] = A[i + j * lda];
  double before = factorise(n, work, rows, columns), after = 1;
  for (int64_t i = 0; i < n; i++) cofactors[i] = before, before *= work[i][i];
  for (int64_t i = n - 1; i >= 0; i--) cofactors[i] *= after, after *= work[i][i];
  for (int64_t j = 0; j < n; j++) {
    for (int64_t i = 0; i < n; i++) {
      x[i] = i == j;
      for (int64_t l = j; l < i; l++) x[i] -= work[i][l] * x[l];
    }
    for (int64_t i = n - 1; i >= 0; i--) {
      x[i] *= cofactors[i];
      for (int64_t l = i + 1; l < n; l++) x[i] -= work[i][l] * x[l];
      B[columns[i] + rows[j] * ldb] = x[i];
    }
  }
  return before;
}

qmckl_exit_code qmckl_adjugate(qmckl_context handle, int64_t n, const double A[], int64_t lda, double B[], int64_t ldb,
                               double *det_l) {
  const call at = begin_call(handle, __func__, false);
  if (!at.context) return QMCKL_INVALID_CONTEXT;
  TRY(check_size(&at, "n", n, 1, 2));
  if (n > 1 << 20) return fail(&at, QMCKL_INVALID_ARG_2, "n is %" PRId64 "; the limit is 2^20", n);
  TRY(check_matrix(&at, "lda", A, lda, n, 3));
  TRY(check_matrix(&at, "ldb", B, ldb, n, 5));
  if (!det_l) return fail(&at, QMCKL_INVALID_ARG_7, "det_l is NULL; give a variable");
  if (n <= SMALL_ORDER) {
    double work[n + 2][n];
    int64_t permutations[2 * n];
    *det_l = adjugate(n, A, lda, B, ldb, work, permutations);
    return QMCKL_SUCCESS;
  }
  void *work = allocate(&at, (n + 2) * n, sizeof(double));
  int64_t *permutations = allocate(&at, 2 * n, sizeof *permutations);
  const bool has_room = work && permutations;
  if (has_room) *det_l = adjugate(n, A, lda, B, ldb, work, permutations);
  free(work);
  free(permutations);
  return has_room ? QMCKL_SUCCESS : QMCKL_ALLOCATION_FAILED;
}
