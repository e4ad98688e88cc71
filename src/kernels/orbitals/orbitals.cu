// Gaussian orbitals on NVIDIA and AMD GPUs. After a change, run scripts/generate-ptx.
//
// A block takes a tile of points and a section of THREADS consecutive AOs. First each thread sums the
// primitives of one shell at one point, into shared memory. Then each thread takes one AO through the
// tile's points, so that a wave writes consecutive addresses. Nothing here depends on the wave's size.
// The host gives each tile its own block: a loop over tiles makes AMD's compiler spill.

#define THREADS 128
#define FAR 1e30

// gpu.rs has the same structures.
struct Shell {
  double x, y, z;
  int first_primitive, primitive_end;
};

struct Primitive {
  double exponent, weight, reach;
};

struct Orbital {
  double x, y, z;
  int shell, first_term, term_end, unused;
};

// A monomial, as two bits for each factor (1 is x, 2 is y, 3 is z), the lowest first.
struct Term {
  double coefficient;
  unsigned factors, unused;
};

struct Job {
  const Shell *shells;
  const Primitive *primitives;
  const Orbital *orbitals;
  const Term *terms;
  const double *coefficients;  // [ao][mo]
  const double *coord;
  double *out;
  long long points, point_stride, axis_stride;
  int ao_num, mo_num;
  int shell_stride;  // odd, and at least the shells of any section
  int unused;
};

// Value, gradient and Laplacian.
struct Jet {
  double v, x, y, z, l;
};

// A point that is not finite becomes NaN throughout. Points past the end repeat the last one.
template <int POINTS>
__device__ __forceinline__ void load_points(const Job &job, long long first, double (*position)[3]) {
  if (threadIdx.x < POINTS) {
    const long long point = first + threadIdx.x < job.points ? first + threadIdx.x : job.points - 1;
    const double *coord = job.coord + point * job.point_stride;
    const double x = coord[0], y = coord[job.axis_stride], z = coord[2 * job.axis_stride];
    const double nan_unless_finite = (x - x) + (y - y) + (z - z);
    position[threadIdx.x][0] = fmin(fmax(x, -FAR), FAR) + nan_unless_finite;
    position[threadIdx.x][1] = fmin(fmax(y, -FAR), FAR) + nan_unless_finite;
    position[threadIdx.x][2] = fmin(fmax(z, -FAR), FAR) + nan_unless_finite;
  }
}

// Fills radial[kind][point][shell] with R, R' / r and the Laplacian of R, for the section that starts at
// first_ao. Gives the section's first shell, and sets *any if this thread found something other than 0.
template <bool VGL, int POINTS>
__device__ __forceinline__ int sum_primitives(const Job &job, int first_ao, const double (*position)[3],
                                              double *radial, int *any) {
  const int last_ao = (first_ao + THREADS < job.ao_num ? first_ao + THREADS : job.ao_num) - 1;
  const int first_shell = job.orbitals[first_ao].shell;
  const int shells = job.orbitals[last_ao].shell - first_shell + 1;
  const int point = threadIdx.x % POINTS;
  for (int at = threadIdx.x / POINTS; at < shells; at += THREADS / POINTS) {
    const Shell shell = job.shells[first_shell + at];
    const double x = position[point][0] - shell.x, y = position[point][1] - shell.y, z = position[point][2] - shell.z;
    const double r2 = x * x + y * y + z * z;
    double sum = r2 == r2 ? 0.0 : r2, first_moment = sum, second_moment = sum;
#pragma unroll 1
    for (int number = shell.first_primitive; number < shell.primitive_end; number++) {
      const Primitive primitive = job.primitives[number];
      if (!(r2 < primitive.reach)) break;
      const double term = primitive.weight * exp(-primitive.exponent * r2);
      sum += term;
      if (VGL) {
        first_moment += primitive.exponent * term;
        second_moment += primitive.exponent * (primitive.exponent * term);
      }
    }
    double *place = radial + point * job.shell_stride + at;
    place[0] = sum;
    if (VGL) {
      place[POINTS * job.shell_stride] = -2.0 * first_moment;
      place[2 * POINTS * job.shell_stride] = 4.0 * r2 * second_moment - 6.0 * first_moment;
    }
    *any |= sum != 0.0 || first_moment != 0.0 || second_moment != 0.0;
  }
  return first_shell;
}

// One term of an AO, by the product rule, a factor at a time. That needs no powers and no arrays.
template <bool VGL>
__device__ __forceinline__ Jet evaluate_term(Term term, double x, double y, double z, const double *radial, int stride) {
  Jet jet = {term.coefficient * radial[0], 0.0, 0.0, 0.0, 0.0};
  if (VGL) {
    const double slope = term.coefficient * radial[stride];
    jet.x = slope * x, jet.y = slope * y, jet.z = slope * z, jet.l = term.coefficient * radial[2 * stride];
  }
#pragma unroll 1
  for (unsigned factors = term.factors; factors != 0; factors >>= 2) {
    const unsigned axis = factors & 3;
    const double factor = axis == 1 ? x : axis == 2 ? y : z;
    if (VGL) {
      jet.l = jet.l * factor + 2.0 * (axis == 1 ? jet.x : axis == 2 ? jet.y : jet.z);
      jet.x = jet.x * factor + (axis == 1 ? jet.v : 0.0);
      jet.y = jet.y * factor + (axis == 2 ? jet.v : 0.0);
      jet.z = jet.z * factor + (axis == 3 ? jet.v : 0.0);
    }
    jet.v *= factor;
  }
  return jet;
}

// A Cartesian AO has only the first term, which the caller keeps in registers.
template <bool VGL>
__device__ __forceinline__ Jet evaluate_ao(const Job &job, const Orbital &orbital, Term first_term, const double *position,
                                           const double *radial, int stride) {
  const double x = position[0] - orbital.x, y = position[1] - orbital.y, z = position[2] - orbital.z;
  Jet jet = evaluate_term<VGL>(first_term, x, y, z, radial, stride);
#pragma unroll 1
  for (int number = orbital.first_term + 1; number < orbital.term_end; number++) {
    const Jet more = evaluate_term<VGL>(job.terms[number], x, y, z, radial, stride);
    jet.v += more.v, jet.x += more.x, jet.y += more.y, jet.z += more.z, jet.l += more.l;
  }
  return jet;
}

template <bool VGL>
__device__ __forceinline__ void store(Jet jet, double *to, long long stride) {
  to[0] = jet.v;
  if (VGL) to[stride] = jet.x, to[2 * stride] = jet.y, to[3 * stride] = jet.z, to[4 * stride] = jet.l;
}

// blockIdx.x is the section, so blocks that run together write neighbouring memory.
template <bool VGL, int POINTS>
__device__ __forceinline__ void atomic_orbitals(const Job &job, double *radial) {
  __shared__ double position[POINTS][3];
  const int first_ao = blockIdx.x * THREADS, ao = first_ao + threadIdx.x;
  const Orbital orbital = job.orbitals[ao < job.ao_num ? ao : first_ao];
  const Term first_term = job.terms[orbital.first_term];
  const long long row = (long long)job.ao_num * (VGL ? 5 : 1);

  const long long first = (long long)blockIdx.y * POINTS;
  load_points<POINTS>(job, first, position);
  __syncthreads();
  int any = 0;
  const int shell = orbital.shell - sum_primitives<VGL, POINTS>(job, first_ao, position, radial, &any);
  __syncthreads();
  if (ao < job.ao_num) {
    const int points = job.points - first < POINTS ? (int)(job.points - first) : POINTS;
    for (int point = 0; point < points; point++) {
      const double *own = radial + point * job.shell_stride + shell;
      const Jet jet = evaluate_ao<VGL>(job, orbital, first_term, position[point], own, POINTS * job.shell_stride);
      store<VGL>(jet, job.out + (first + point) * row + ao, job.ao_num);
    }
  }
}

// For MOs, a tile is GROUPS groups of ROWS rows: a point's five, or four points' values. Each thread owns
// COLUMNS MOs of every row. A group is skipped for the AOs that are 0 in it.
#define GROUPS 4
#define COLUMNS 4
// Spreads the threads' rows over the banks of shared memory, and keeps each aligned for 16-byte reads.
#define PADDING 2

template <int ROWS, int USED>
__device__ __forceinline__ void accumulate(const Job &job, int first_ao, int first_mo, const double (*tile)[GROUPS * ROWS + PADDING],
                                           const int *live, double (&sums)[GROUPS * ROWS][COLUMNS]) {
  const int aos = job.ao_num - first_ao < THREADS ? job.ao_num - first_ao : THREADS;
  // The table is padded, so that these reads may run one row and one block of threads past its end.
  const double *row = job.coefficients + (long long)first_ao * job.mo_num + first_mo + threadIdx.x;
  double next[USED];
#pragma unroll
  for (int column = 0; column < USED; column++) next[column] = row[column * THREADS];
#pragma unroll 1
  for (int ao = 0; ao < aos; ao++) {
    double coefficient[USED];
    row += job.mo_num;
#pragma unroll
    for (int column = 0; column < USED; column++) coefficient[column] = next[column], next[column] = row[column * THREADS];
    const int groups = live[ao];
#pragma unroll
    for (int group = 0; group < GROUPS; group++) {
      if (!(groups >> group & 1)) continue;
#pragma unroll
      for (int at = group * ROWS; at < (group + 1) * ROWS; at++) {
#pragma unroll
        for (int column = 0; column < USED; column++) sums[at][column] += tile[ao][at] * coefficient[column];
      }
    }
  }
}

template <bool VGL, int POINTS, int ROWS>
__device__ __forceinline__ void molecular_orbitals(const Job &job, double *radial) {
  __shared__ double position[POINTS][3];
  __shared__ double tile[THREADS][GROUPS * ROWS + PADDING];
  __shared__ int live[THREADS];
  const int point_rows = VGL ? 5 : 1, first_mo = blockIdx.x * THREADS * COLUMNS;
  // The same for 64 threads in a row, so that no wave of either size takes two paths.
  const int columns = (job.mo_num - first_mo - (int)(threadIdx.x & ~63u) + THREADS - 1) / THREADS;

  const long long first = (long long)blockIdx.y * POINTS;
  load_points<POINTS>(job, first, position);
  __syncthreads();
  double sums[GROUPS * ROWS][COLUMNS] = {};
  for (int first_ao = 0; first_ao < job.ao_num; first_ao += THREADS) {
    int any = 0;
    const int first_shell = sum_primitives<VGL, POINTS>(job, first_ao, position, radial, &any);
    if (!__syncthreads_or(any)) continue;

    if (first_ao + (int)threadIdx.x < job.ao_num) {
      const Orbital orbital = job.orbitals[first_ao + threadIdx.x];
      const Term first_term = job.terms[orbital.first_term];
      int groups = 0;
#pragma unroll 1
      for (int point = 0; point < POINTS; point++) {
        const double *own = radial + point * job.shell_stride + (orbital.shell - first_shell);
        const Jet jet = evaluate_ao<VGL>(job, orbital, first_term, position[point], own, POINTS * job.shell_stride);
        store<VGL>(jet, &tile[threadIdx.x][point * point_rows], 1);
        const bool matters = jet.v != 0.0 || (VGL && (jet.x != 0.0 || jet.y != 0.0 || jet.z != 0.0 || jet.l != 0.0));
        groups |= (int)matters << (point * point_rows / ROWS);
      }
      live[threadIdx.x] = groups;
    }
    __syncthreads();
    // The barrier after the next section's sums keeps the tile until every thread is done with it.
    if (columns >= 4) accumulate<ROWS, 4>(job, first_ao, first_mo, tile, live, sums);
    else if (columns == 3) accumulate<ROWS, 3>(job, first_ao, first_mo, tile, live, sums);
    else if (columns == 2) accumulate<ROWS, 2>(job, first_ao, first_mo, tile, live, sums);
    else if (columns == 1) accumulate<ROWS, 1>(job, first_ao, first_mo, tile, live, sums);
  }
  const int rows = (job.points - first < POINTS ? (int)(job.points - first) : POINTS) * point_rows;
  const int mo = first_mo + threadIdx.x;
  double *out = job.out + first * point_rows * job.mo_num + mo;
#pragma unroll
  for (int at = 0; at < GROUPS * ROWS; at++, out += job.mo_num) {
#pragma unroll
    for (int column = 0; column < COLUMNS; column++) {
      if (at < rows && mo + column * THREADS < job.mo_num) out[column * THREADS] = sums[at][column];
    }
  }
}

// The sizes of the tiles are in gpu.rs too.
extern "C" __global__ void __launch_bounds__(THREADS) ferry_ao_value(const Job job) {
  extern __shared__ double radial[];
  atomic_orbitals<false, 16>(job, radial);
}

extern "C" __global__ void __launch_bounds__(THREADS) ferry_ao_vgl(const Job job) {
  extern __shared__ double radial[];
  atomic_orbitals<true, 8>(job, radial);
}

extern "C" __global__ void __launch_bounds__(THREADS) ferry_mo_value(const Job job) {
  extern __shared__ double radial[];
  molecular_orbitals<false, 16, 4>(job, radial);
}

extern "C" __global__ void __launch_bounds__(THREADS) ferry_mo_vgl(const Job job) {
  extern __shared__ double radial[];
  molecular_orbitals<true, 4, 5>(job, radial);
}
