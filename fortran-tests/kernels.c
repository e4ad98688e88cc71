/* The kernels of test_kernels.F90. */

FERRY_KERNEL void scale(ferry_index i, double *a, double factor, FERRY_SUM double *total) {
  a[i] *= factor;
  *total += a[i];
}

/* `class` and `new` are ordinary names in C. */
FERRY_KERNEL void label(ferry_index i, ferry_index j, ferry_index k, int m, ferry_index n, int *class, float new,
                        FERRY_MAX int *largest) {
  const int value = (int)new + (i + 1) + 10 * (j + 1) + 100 * (k + 1);
  class[i + m * (j + n * k)] = value;
  if (value > *largest) *largest = value;
}

#define WEIGH(a, b, c, d) (a + 2 * (b + 2 * (c + 2 * (long)d)))

/* As many arguments as there can be. Argument n is bit n of the result. */
FERRY_KERNEL void bits(ferry_index i, int b0, int b1, int b2, int b3, int b4, int b5, int b6, int b7, int b8, int b9,
                       int b10, int b11, int b12, int b13, int b14, int b15, int b16, int b17, int b18, int b19,
                       int b20, int b21, int b22, int b23, int b24, int b25, int b26, int b27, int b28, int b29,
                       int b30, FERRY_SUM long *number) {
  *number += WEIGH(b0, b1, b2, b3) + (WEIGH(b4, b5, b6, b7) << 4) + (WEIGH(b8, b9, b10, b11) << 8) +
             (WEIGH(b12, b13, b14, b15) << 12) + (WEIGH(b16, b17, b18, b19) << 16) +
             (WEIGH(b20, b21, b22, b23) << 20) + (WEIGH(b24, b25, b26, b27) << 24) + (WEIGH(b28, b29, b30, 0) << 28);
}
