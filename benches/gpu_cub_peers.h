/* CUB's scan, sort and block sum, which gpu_cub.c compares ferry with. Each call queues its work on a cudaStream_t. */
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

void cub_sum_ints(int32_t *sums, const int32_t *terms, int count, void *stream);
void cub_sum_doubles(double *sums, const double *terms, int count, void *stream);
/* It sorts in place, as ferry does, with the help of two spare arrays. */
void cub_sort(uint32_t *keys, uint32_t *values, uint32_t *spare_keys, uint32_t *spare_values, int count, void *stream);
void cub_sum_rows(double *sums, const double *x, int rows, int columns, void *stream);

#ifdef __cplusplus
}
#endif
