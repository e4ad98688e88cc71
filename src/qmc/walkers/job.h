// One call on walkers. job.rs checks its structure against this one, and has the meaning of each field.

#define OPERATION_ADOPT 0
#define OPERATION_SET_COORD 1
#define OPERATION_GET_COORD 2
#define OPERATION_GET_ACCEPTED 3
#define OPERATION_COPY 4
#define OPERATION_LOG_PSI 5
#define OPERATION_GL 6
#define OPERATION_ENERGY 7
#define OPERATION_GRADIENT 8
#define OPERATION_PROPOSE 9
#define OPERATION_ACCEPT 10
#define OPERATION_SWEEP 11
#define OPERATION_JASTROW 12
#define OPERATION_JASTROW_GL 13
#define OPERATION_JASTROW_CHANGE 14

// The bits that choose parts of log|psi|. The first four are the public FERRY_JASTROW_ constants.
#define PART_EE 1
#define PART_EN 2
#define PART_EEN 4
#define PART_EXP 8
#define PART_DETERMINANTS 16
#define WHOLE_PSI 23

// The energy, and then its parts.
#define ENERGY_TOTAL 0
#define ENERGY_KINETIC 1
#define ENERGY_EE 2
#define ENERGY_EN 3
#define ENERGY_NN 4
#define ENERGY_LOCAL 5
#define ENERGY_NON_LOCAL 6
#define ENERGY_LEN 7

// The bits that keep the draws for rotations and for the first positions apart from those for moves.
#define ROTATION_DRAW_BIT 62
#define SPREAD_DRAW_BIT 61
// An inverse is made afresh after a move that changes its determinant by more than this factor, up or down.
#define MAX_UPDATE_RATIO 1000
#define QUADRATURE_POINTS 12

struct Job {
  const Model *model;
  const double *reals;
  const long *integers;
  double *records;
  long walker_num;
  unsigned long first_walker, seed;
  long operation, parts, is_stale, rebuilds, electron;
  unsigned long earlier;
  long sweep_num, index_base, input_stride;
  double time_step;
  const void *input;
  void *output;
  double *second_output, *third_output;
};
