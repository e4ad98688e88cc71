// What the host gives the kernels. ../shared.rs reads the constants from here, and checks its structures against these.

#define THREADS 256
// The AOs that a block holds in shared memory at a time.
#define SECTION 64
// Here a warp is 32 consecutive threads, even where a wave has 64. It owns a slab of as many MOs.
#define WARP 32
#define WARPS (THREADS / WARP)
// One thread evaluates a piece, so a wide one would keep its block waiting.
#define MAX_PIECE_WIDTH 8
// The points that one block evaluates.
#define VALUE_TILE_POINTS 32
#define VGL_TILE_POINTS 8
#define SINGLE_MO_VGL_TILE_POINTS 16
// A sort key holds the point's cell along each axis, and then its index in its run.
#define AXIS_BITS 6
#define INDEX_BITS 12
#define MAX_SORT_THREADS 1024

// Consecutive AOs of one shell.
struct alignas(16) Piece {
  double x, y, z;
  float cutoff_r2;  // it is 0 from this r^2 on
  unsigned char width;
  unsigned char r_power;  // the radial part has this power of r, usually 0
  unsigned short terms;
  int first_primitive, first_term, first_ao, primitives;
};

// A shell has at least one. The next one counts where r^2 is below `next_cutoff_r2`, which is 0 in the last.
template <class Real>
struct alignas(16) Primitive {
  Real exponent, weight, next_cutoff_r2, unused;
};

// A monomial. The bytes of `shape`, from the lowest, are the powers of x, y and z, and 1 for an AO's first term.
template <class Real>
struct alignas(2 * sizeof(Real)) Term {
  Real coefficient;
  unsigned shape;
};

struct Coordinates {
  const double *values;
  long long point_stride, axis_stride, points;
};

struct Job {
  const Piece *pieces;
  const void *primitives, *terms;
  const int *section_starts;  // AOs only: each section's first piece, and the last one's end
  const void *coefficients;   // MOs only: [slab][1 + ao][place]
  const unsigned *order;      // the points' numbers, neighbours together; or null
  Coordinates coord;
  double *out;  // [split][point][component][orbital]
  int piece_num, ao_num, mo_num;
  int column_blocks, splits, unused;
};

struct SortJob {
  Coordinates coord;
  unsigned *order;
  double corner[3], cells_per_bohr;
  long long run;  // a power of two, up to 1 << INDEX_BITS
};

// A block's points, and the arithmetic for them. Its row for a component at a point is component * POINTS + point.
template <class Number, int COMPONENT_NUM, int POINT_NUM>
struct Tile {
  typedef Number Real;
  enum { COMPONENTS = COMPONENT_NUM, POINTS = POINT_NUM, ROWS = COMPONENT_NUM * POINT_NUM };

  double position[3][POINT_NUM];
  int number[POINT_NUM];  // -1 past the last point
};
