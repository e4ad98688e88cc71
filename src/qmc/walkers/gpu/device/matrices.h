// Inverses of small matrices, and their updates. ../../cpu/matrices.rs has the same for the CPU.

// It stands in for a smaller pivot. The determinant times the inverse is then still the adjugate, to rounding.
#define TINY_PIVOT 1e-18
#define SINGULAR_PIVOT 1e-200

#define FOR_ROWS(row, count) ROLLED for (int row = THREAD / LANES; row < (count); row += THREADS / LANES)
#define FOR_LANES(column, count) _Pragma("unroll 2") for (int column = THREAD % LANES; column < (count); column += LANES)

// `factor` exp(`log`), which stays in range for any size of matrix.
struct Determinant {
  double log, factor;
  bool is_singular;
};

// Inverts a matrix in place, by Gauss-Jordan elimination with partial pivoting. `work` has three rows.
BLOCK_FUNCTION Determinant invert(double *matrix, int size, long stride, double *work) {
  double *swaps = work, *factors = work + stride, *pivot_row = work + 2 * stride;
  Determinant determinant = {0, 1, false};
  ROLLED for (int column = 0; column < size; column++) {
    FOR_THREADS(row, size) factors[row] = matrix[row * stride + column];
    __syncthreads();
    int best = column;
    double pivot = factors[column];
    for (int row = column + 1; row < size; row++)
      if (fabs(factors[row]) > fabs(pivot)) best = row, pivot = factors[row];
    if (fabs(pivot) < SINGULAR_PIVOT) determinant.is_singular = true, pivot = TINY_PIVOT;
    determinant.factor *= best > column ? -pivot : pivot;
    if (fabs(determinant.factor) < 1e-100 || fabs(determinant.factor) > 1e100)
      determinant.log += log(fabs(determinant.factor)), determinant.factor = copysign(1.0, determinant.factor);
    const double scale = 1 / pivot;
    FOR_THREADS(at, size) {
      pivot_row[at] = at == column ? scale : scale * matrix[best * stride + at];
      matrix[best * stride + at] = matrix[column * stride + at];
    }
    if (THREAD == 0) swaps[column] = best;
    __syncthreads();
    FOR_ROWS(row, size) {
      const double factor = row == column ? -1 : factors[row == best ? column : row];
      double *own = matrix + row * stride;
      FOR_LANES(at, size) own[at] = (at == column || row == column ? 0 : own[at]) - factor * pivot_row[at];
    }
    __syncthreads();
  }
  FOR_THREADS(row, size) {
    double *own = matrix + row * stride;
    ROLLED for (int column = size - 1; column >= 0; column--) {
      const double kept = own[column];
      own[column] = own[(int)swaps[column]], own[(int)swaps[column]] = kept;
    }
  }
  __syncthreads();
  return determinant;
}

// Updates a transposed inverse for a matrix whose row `index` becomes `values`, by Sherman and Morrison's formula. `ratio` is
// the new determinant over the old, and `pivot_row` is work space.
BLOCK_FUNCTION void replace_row(const Walker &walker, double *inverse, int size, long stride, int index,
                                const double *values, double ratio, double *pivot_row) {
  const double scale = 1 / ratio;
  FOR_THREADS(at, size) pivot_row[at] = scale * inverse[index * stride + at];
  // Two buffers take turns, so that one barrier is enough for each set of rows.
  ROLLED for (int first = 0, turn = 0; first < size; first += THREADS / LANES, turn ^= 1) {
    const int row = first + THREAD / LANES, count = row < size ? size : 0;
    double *own = inverse + row * stride, *parts = walker.shared + turn * THREADS, part = 0;
    FOR_LANES(at, count) part += own[at] * values[at];
    parts[THREAD] = part;
    __syncthreads();
    const double factor = sum_of_lanes(parts + THREAD / LANES * LANES);
    FOR_LANES(at, count) own[at] = row == index ? pivot_row[at] : own[at] - factor * pivot_row[at];
  }
  __syncthreads();
}

// Replaces a matrix with its adjugate, and returns its determinant. One thread calls it.
BLOCK_FUNCTION double adjugate(double *matrix, int rank) {
  if (rank == 0) return 1;
  const double corner = matrix[0];
  if (rank == 1) return matrix[0] = 1, corner;
  if (rank == 2) {
    matrix[0] = matrix[3], matrix[1] = -matrix[1], matrix[2] = -matrix[2], matrix[3] = corner;
    return corner * matrix[0] - matrix[1] * matrix[2];
  }
  static_assert(MAX_EXCITATION <= 16, "each swap has four bits");
  unsigned long swaps = 0;
  double determinant = 1;
  ROLLED for (int column = 0; column < rank; column++) {
    int best = column;
    ROLLED for (int row = column + 1; row < rank; row++)
      if (fabs(matrix[row * rank + column]) > fabs(matrix[best * rank + column])) best = row;
    double *own = matrix + column * rank, pivot = matrix[best * rank + column];
    if (fabs(pivot) < SINGULAR_PIVOT) pivot = TINY_PIVOT;
    swaps = swaps << 4 | best, determinant *= best > column ? -pivot : pivot;
    const double scale = 1 / pivot;
    ROLLED for (int at = 0; at < rank; at++) {
      const double entry = at == column ? 1 : matrix[best * rank + at];
      matrix[best * rank + at] = own[at], own[at] = scale * entry;
    }
    ROLLED for (int row = 0; row < rank; row++) {
      if (row == column) continue;
      double *other = matrix + row * rank;
      const double factor = other[column];
      ROLLED for (int at = 0; at < rank; at++) other[at] = (at == column ? 0 : other[at]) - factor * own[at];
    }
  }
  ROLLED for (int column = rank - 1; column >= 0; column--, swaps >>= 4) {
    ROLLED for (double *own = matrix; own < matrix + rank * rank; own += rank) {
      const double kept = own[column];
      own[column] = own[swaps & 15], own[swaps & 15] = kept;
    }
  }
  ROLLED for (int at = 0; at < rank * rank; at++) matrix[at] *= determinant;
  return determinant;
}
