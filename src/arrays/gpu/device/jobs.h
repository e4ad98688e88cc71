// The constants and the kernels' parameters, which the Rust side shares.
#define THREADS 256
// The longest element that a fill takes, and what a thread stores at a time.
#define MAX_ELEMENT_BYTES 256
#define FILL_STORE_BYTES 16
// The terms of each thread in a prefix sum. Odd numbers keep the threads in different banks of shared memory.
#define SUM_ITEMS_32 31
#define SUM_ITEMS_64 15
#define TILE_STATE_BYTES 32
// The keys of each thread in a sort, the widest digit, and the most blocks.
#define SORT_ITEMS 16
#define DIGIT_BITS 8
#define MAX_SORT_BLOCKS 1024

typedef unsigned u32;
typedef unsigned long long u64;

struct FillJob {
  unsigned char *array;
  u64 bytes, element_bytes;
  unsigned char element[MAX_ELEMENT_BYTES];
};

struct SumJob {
  void *sums;
  const void *terms;
  u64 count, is_exclusive;
};

// One pass of a sort, which orders the keys by the digit `(ordered >> shift) & mask`.
struct SortPass {
  const void *keys, *values;
  void *sorted_keys, *sorted_values;
  // [digit][block], and then each digit's total. NULL if the keys are one tile.
  u32 *counts;
  // The bits to flip in an integer key, so that it orders as an unsigned one.
  u64 flip;
  u32 count, shift, mask, is_float;
};
