// A block of threads that works on one walker.
//
// Every thread of the block calls each function in these headers, with the same arguments, and gets the same result. A
// function that writes memory ends with a barrier.

#define BLOCK_FUNCTION static __device__ __forceinline__
#define THREAD ((int)threadIdx.x)
#define THREADS ((int)blockDim.x)
#define FOR_THREADS(index, count) _Pragma("unroll 1") for (int index = THREAD; index < (int)(count); index += THREADS)
#define UNROLLED _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#define NOT_A_NUMBER __longlong_as_double(0x7FF8000000000000)
#define INFINITE __longlong_as_double(0x7FF0000000000000)

struct Point {
  double x, y, z;
};

BLOCK_FUNCTION Point operator+(Point a, Point b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
BLOCK_FUNCTION Point operator-(Point a, Point b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
BLOCK_FUNCTION Point operator*(double factor, Point a) { return {factor * a.x, factor * a.y, factor * a.z}; }
BLOCK_FUNCTION double dot(Point a, Point b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
BLOCK_FUNCTION double along(Point a, int axis) { return axis == 0 ? a.x : axis == 1 ? a.y : a.z; }
BLOCK_FUNCTION Point load_point(const double *at, long stride = 1) { return {at[0], at[stride], at[2 * stride]}; }
BLOCK_FUNCTION void store_point(double *at, Point a, long stride = 1) {
  at[0] = a.x, at[stride] = a.y, at[2 * stride] = a.z;
}

struct Walker {
  const Model &model;
  const double *reals;
  const long *integers;
  double *record;
  // A function may use all of it, and keeps nothing there.
  double *shared;
  int shared_len;
  // The PART_ bits of what its value and its derivatives include. In most kernels it is a constant.
  int parts;
};

// The walker of this block.
BLOCK_FUNCTION Walker own_walker(const Job &job, const Step &step, double *shared) {
  return {*job.model,           job.reals, job.integers, job.records + blockIdx.x * job.model->record_len, shared,
          (int)step.shared_len, WHOLE_PSI};
}

BLOCK_FUNCTION Walker with_parts(const Walker &walker, const Job &job) {
  return {walker.model, walker.reals, walker.integers, walker.record, walker.shared, walker.shared_len, (int)job.parts};
}

BLOCK_FUNCTION bool includes_determinants(const Walker &walker) {
  return walker.model.has_determinants && (walker.parts & PART_DETERMINANTS);
}

BLOCK_FUNCTION Point position(const Walker &walker, int electron) {
  return load_point(walker.record + RECORD_HEAD + electron, walker.model.electron_row);
}

BLOCK_FUNCTION Point centre(const Walker &walker, int nucleus) {
  return load_point(walker.reals + walker.model.centres + nucleus, walker.model.nucleus_row);
}

BLOCK_FUNCTION int spin_of(const Model &model, int electron) { return electron >= model.spins[1].first; }

BLOCK_FUNCTION double sum_of_lanes(const double *values) {
  double sum = values[0];
  UNROLLED for (int lane = 1; lane < LANES; lane++) sum += values[lane];
  return sum;
}

// Replaces each value with its sum over the block. It needs no warp size, and its order is fixed.
template <int K>
BLOCK_FUNCTION void block_sum(const Walker &walker, double (&values)[K]) {
  static_assert(K <= MAX_SUMS, "the shared memory is too small");
  double *each = walker.shared;
  UNROLLED for (int k = 0; k < K; k++) each[k * THREADS + THREAD] = values[k];
  __syncthreads();
  FOR_THREADS(part, K * LANES) {
    double *own = each + part / LANES * THREADS + part % LANES, sum = *own;
    ROLLED for (int at = LANES; at < THREADS; at += LANES) sum += own[at];
    *own = sum;
  }
  __syncthreads();
  UNROLLED for (int k = 0; k < K; k++) values[k] = sum_of_lanes(each + k * THREADS);
  __syncthreads();
}

BLOCK_FUNCTION double block_total(const Walker &walker, double value) {
  double values[1] = {value};
  block_sum(walker, values);
  return values[0];
}
