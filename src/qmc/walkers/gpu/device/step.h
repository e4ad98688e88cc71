// What differs between the launches of one call. ../mod.rs checks its structure against this one, and has the meaning of
// each field.

#define MAX_THREADS 128
// The threads that share a row of a matrix, or a sum.
#define LANES 8
// The most values that a block sums at once.
#define MAX_SUMS 7

// The stages of `ferry_walkers_data`.
#define STAGE_OPERATION 0
#define STAGE_SAVE_SLICE 1
#define STAGE_RESTORE_SLICE 2
#define STAGE_GATHER_POINTS 3
#define STAGE_STORE_MOS 4

struct Step {
  double *points, *values;
  long shared_len, stage, first, count;
  unsigned long sweep;
};
