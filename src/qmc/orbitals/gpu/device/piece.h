// The AOs of one piece at one point, which every orbital kernel builds on.

#define FAR 1e30

__device__ __forceinline__ double exponential(double x) { return exp(x); }
__device__ __forceinline__ float exponential(float x) { return expf(x); }

// Loads tile blockIdx.y, and ends in a barrier. A point that is not finite becomes NaN throughout.
// Places past the last point repeat it.
template <class T>
__device__ __forceinline__ void load_points(const Job &job, T &tile) {
  if (threadIdx.x < T::POINTS) {
    const int wanted = blockIdx.y * T::POINTS + threadIdx.x, last = (int)job.coord.points - 1;
    const int place = wanted < last ? wanted : last, number = job.order ? (int)job.order[place] : place;
    const double *coord = job.coord.values + number * job.coord.point_stride;
    const double x = coord[0], y = coord[job.coord.axis_stride], z = coord[2 * job.coord.axis_stride];
    const double nan_unless_finite = (x - x) + (y - y) + (z - z);
    tile.position[0][threadIdx.x] = fmin(fmax(x, -FAR), FAR) + nan_unless_finite;
    tile.position[1][threadIdx.x] = fmin(fmax(y, -FAR), FAR) + nan_unless_finite;
    tile.position[2][threadIdx.x] = fmin(fmax(z, -FAR), FAR) + nan_unless_finite;
    tile.number[threadIdx.x] = wanted <= last ? number : -1;
  }
  __syncthreads();
}

// Value, gradient and Laplacian.
template <class Real>
struct Jet {
  Real at[5];
};

// Multiplies by a power of one coordinate, by the product rule. Each axis has its own loop, so none has to choose.
template <int COMPONENTS, int AXIS, class Real>
__device__ __forceinline__ void multiply(Jet<Real> &jet, Real factor, unsigned power) {
#pragma unroll 1
  for (; power != 0; power--) {
    if (COMPONENTS > 1) {
      jet.at[4] = jet.at[4] * factor + 2 * jet.at[1 + AXIS];
#pragma unroll
      for (int axis = 0; axis < 3; axis++)
        jet.at[1 + axis] = axis == AXIS ? jet.at[1 + axis] * factor + jet.at[0] : jet.at[1 + axis] * factor;
    }
    jet.at[0] *= factor;
  }
}

// Newton's method refines a float's root. The library's double one needs registers, which would cost every basis
// some occupancy. Within 1e-18 bohr of the nucleus, 1 / r counts as 0.
template <class Real>
__device__ __forceinline__ Real inverse_root(Real r2) {
  Real root = (float)r2 > 1e-36f ? rsqrtf((float)r2) : 0;
#pragma unroll 1
  for (int step = 0; step < 2; step++) root *= (Real)1.5 - (Real)0.5 * r2 * root * root;
  return root;
}

// Multiplies a radial function by r^n. Its gradient is `slope` times (x, y, z).
template <class Real>
__device__ __forceinline__ void multiply_by_r_power(int n, Real r2, Real &value, Real &slope, Real &laplacian) {
  Real lowered = n % 2 == 0 ? 1 : inverse_root(r2);  // becomes r^(n - 2)
#pragma unroll 1
  for (int left = n; left > 2; left -= 2) lowered *= r2;
  laplacian = lowered * (r2 * (laplacian + 2 * n * slope) + n * (n + 1) * value);
  slope = lowered * (r2 * slope + n * value);
  value *= lowered * r2;
}

// Writes the piece's AOs to values[slot], values[slot + 1] and so on, leaving out those outside the section.
template <class T, int STRIDE>
__device__ __forceinline__ void evaluate_piece(const Job &job, const Piece &piece, const T &tile, int point,
                                               typename T::Real (&values)[SECTION][STRIDE], int slot) {
  typedef typename T::Real Real;
  // Subtracted in double, so that a molecule far from the origin loses nothing.
  const Real x = (Real)(tile.position[0][point] - piece.x), y = (Real)(tile.position[1][point] - piece.y),
             z = (Real)(tile.position[2][point] - piece.z);
  const Real r2 = x * x + y * y + z * z;

  if (r2 >= piece.cutoff_r2) {
#pragma unroll 1
    for (const int end = slot + piece.width; slot < end; slot++) {
      if ((unsigned)slot >= SECTION) continue;
#pragma unroll
      for (int component = 0; component < T::COMPONENTS; component++) values[slot][component * T::POINTS + point] = 0;
    }
    return;
  }

  Real sum = 0, first_moment = 0, second_moment = 0;
#pragma unroll 1
  for (int at = piece.first_primitive;; at++) {
    const Primitive<Real> primitive = static_cast<const Primitive<Real> *>(job.primitives)[at];
    const Real term = primitive.weight * exponential(-primitive.exponent * r2);
    sum += term;
    first_moment += primitive.exponent * term;
    second_moment += primitive.exponent * (primitive.exponent * term);
    if (!(r2 < primitive.next_cutoff_r2)) break;
  }

  Real slope = -2 * first_moment, laplacian = 4 * (r2 * second_moment) - 6 * first_moment;
  if (piece.r_power) multiply_by_r_power(piece.r_power, r2, sum, slope, laplacian);
  slot--;
#pragma unroll 1
  for (int at = piece.first_term, end = at + piece.terms; at < end; at++) {
    const Term<Real> term = static_cast<const Term<Real> *>(job.terms)[at];
    const unsigned is_first = term.shape >> 24;
    slot += is_first;
    if ((unsigned)slot >= SECTION) continue;
    const Real scaled = term.coefficient * slope;
    Jet<Real> jet = {{term.coefficient * sum, scaled * x, scaled * y, scaled * z, term.coefficient * laplacian}};
    multiply<T::COMPONENTS, 0>(jet, x, term.shape & 255);
    multiply<T::COMPONENTS, 1>(jet, y, term.shape >> 8 & 255);
    multiply<T::COMPONENTS, 2>(jet, z, term.shape >> 16 & 255);
    // An AO's terms add up in shared memory: the MO kernels have no registers to spare.
    Real *to = &values[slot][point];
    if (!is_first) {
#pragma unroll
      for (int component = 0; component < T::COMPONENTS; component++) jet.at[component] += to[component * T::POINTS];
    }
#pragma unroll
    for (int component = 0; component < T::COMPONENTS; component++) to[component * T::POINTS] = jet.at[component];
  }
}
