/* The kernels of test_kernel_totals.c. */
FERRY_FUNCTION void add_outer(double to[3][3], const double *r) {
  for (int a = 0; a < 3; a++)
    for (int b = 0; b < 3; b++) to[a][b] += r[a] * r[b];
}

FERRY_KERNEL void moments(ferry_index i, const double (*r)[3], FERRY_SUM double centre[3], FERRY_SUM double virial[3][3],
                          FERRY_MIN float low[3], FERRY_MAX long high[3]) {
  for (int a = 0; a < 3; a++) {
    centre[a] += r[i][a];
    low[a] = fminf(low[a], r[i][a]);
    high[a] = r[i][a];
  }
  add_outer(virial, r[i]);
}

enum { BINS = 300 };

/* `counts` is only added to. `marks` is assigned, so each iteration needs its own. */
FERRY_KERNEL void histogram(ferry_index i, ferry_index j, FERRY_SUM int counts[BINS], FERRY_SUM long marks[BINS / 10],
                            FERRY_MAX unsigned last[20]) {
  counts[(i * i + j) % BINS]++;
  marks[i % 30] = 2;
  last[i % 20] = i;
}

FERRY_KERNEL void squares(ferry_index i, const double *x, FERRY_SUM double *sum, FERRY_MIN int *lowest) {
  *sum += x[i] * x[i];
  *lowest = i + 4;
}

FERRY_KERNEL void divide(ferry_index i, double *x, const double *by) { x[i] /= *by; }

#define ATOMICS(T)                                                                       \
  FERRY_KERNEL void atomics_##T(ferry_index i, const T *x, T *cells, FERRY_SUM double *replaced, FERRY_SUM int *winners) { \
    ferry_atomic_min(&cells[0], x[i]);                                                   \
    ferry_atomic_max(cells + 1, x[i]);                                                   \
    *replaced += ferry_atomic_exchange(&cells[2], x[i]);                                 \
    *winners += ferry_atomic_compare_exchange(&cells[3], 50, i + 100) == 50;             \
  }
ATOMICS(double)
ATOMICS(float)
ATOMICS(int32_t)
ATOMICS(uint32_t)
ATOMICS(int64_t)
ATOMICS(uint64_t)
