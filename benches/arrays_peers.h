/* The C++ library's sort and normal numbers, which arrays.c compares ferry with. */
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  uint32_t key, value;
} pair;

void std_stable_sort(pair *pairs, int64_t count);
void std_normal_distribution(double *numbers, int64_t count);

#ifdef __cplusplus
}
#endif
