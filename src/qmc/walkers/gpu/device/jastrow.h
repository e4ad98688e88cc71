// The terms of the Jastrow exponent that have one electron. ../../cpu/jastrow.rs explains the method.
//
// A thread for each nucleus writes weights to shared memory. A thread for each other electron then multiplies them by its
// powers of g. The work has C * P columns: C of the value, the gradient and the Laplacian, at each of P points.

// A function of a distance.
struct Radial {
  double value, slope, laplacian;
};

// The distance from a point to a particle. `spreading` is 2 / r.
struct Separation {
  Point direction;
  double spreading, kappa, g;
};

template <int C>
BLOCK_FUNCTION Separation separation(Point offset, double kappa) {
  // The addition keeps the direction finite at a distance of 0. The limit stops an overflow, and lets a NaN through.
  const double square = dot(offset, offset) + 1e-300, r2 = square > 1e300 ? 1e300 : square, inverse = C > 1 ? rsqrt(r2) : 0;
  return {inverse * offset, 2 * inverse, kappa, exp(-kappa * (C > 1 ? r2 * inverse : sqrt(r2)))};
}

// The two-body function of f = (1 - g) `range`. `first` takes the place of the first weight.
BLOCK_FUNCTION Radial two_body(const Separation &apart, double range, double first, const double *weights, long stride,
                               int order) {
  const double f = (1 - apart.g) * range;
  double value = 0, slope = 0, bend = 0;
  ROLLED for (int power = order; power >= 0; power--) {
    bend = bend * f + slope, slope = slope * f + value;
    value = value * f + (power >= 2 ? weights[power * stride] : 0);
  }
  const double inverse = 1 / (weights[stride] * f + 1), pade_slope = first * inverse * inverse;
  slope = (slope + pade_slope) * apart.g, bend = (bend - pade_slope * weights[stride] * inverse) * apart.g * apart.g;
  return {first * f * inverse + value, slope, slope * (apart.spreading - apart.kappa) + 2 * bend};
}

// Gathers terms c g^x, and gives their sum as a function of the distance.
struct PowerSum {
  double value, first_moment, second_moment;

  __device__ __forceinline__ void add(double exponent, double term) {
    value += term, first_moment += exponent * term, second_moment += exponent * exponent * term;
  }
  __device__ __forceinline__ Radial radial(const Separation &apart) const {
    return {value, -apart.kappa * first_moment,
            apart.kappa * (apart.kappa * second_moment - apart.spreading * first_moment)};
  }
};

BLOCK_FUNCTION double component(const Separation &apart, const Radial &radial, int index) {
  return index == 0 ? radial.value : index == 4 ? radial.laplacian : radial.slope * along(apart.direction, index - 1);
}

// It is 0 if the three-body part is left out.
BLOCK_FUNCTION int three_body_order(const Walker &walker) { return walker.parts & PART_EEN ? walker.model.cord : 0; }

// The nuclei whose weights are in shared memory, as [k from 1][y][nucleus][column].
struct Chunk {
  int first, count;
};

template <int C, int P>
BLOCK_FUNCTION void add_nuclei(const Walker &walker, Chunk chunk, int electron, const Point *points, double share,
                               double (&sums)[C * P]) {
  const Model &model = walker.model;
  const int cord = three_body_order(walker), row = model.nucleus_row;
  double of_nuclei[C] = {0};
  FOR_THREADS(item, chunk.count * P) {
    const int nucleus = chunk.first + item / P;
    const Separation apart =
        separation<C>(points[item % P] - centre(walker, nucleus), walker.reals[model.kappa_en + nucleus]);
    const double *a = walker.reals + model.a + nucleus;
    const Radial pair =
        walker.parts & PART_EN ? two_body(apart, 1 / apart.kappa, a[0], a, row, model.aord) : Radial{0, 0, 0};

    const double own = cord > 0 ? walker.record[model.powers_by_electron + (long)electron * row + nucleus] : 0;
    double own_power = 1, *weight = walker.shared + item * C;
    PowerSum without_pair = {0, 0, 0};
    ROLLED for (int k = 0; k < cord; k++) {
      ROLLED for (int y = k == 0; y < cord - k; y++) {
        const double *c = walker.reals + model.c + (k * cord + y) * cord * row + nucleus;
        PowerSum sum = k == 0 ? without_pair : PowerSum{0, 0, 0};
        double power = 1, exponent = 0;
        if (k == 0) power = share * (walker.record[model.power_sums + y * row + nucleus] - (own_power *= own));
        ROLLED for (int x = 1; x <= cord - k - y; x++) sum.add(++exponent, c[x * row] * (power *= apart.g));
        if (k == 0) {
          without_pair = sum;
        } else {
          UNROLLED for (int index = 0; index < C; index++) weight[index] = component(apart, sum.radial(apart), index);
          weight += chunk.count * C * P;
        }
      }
    }
    const Radial rest = without_pair.radial(apart);
    const Radial all = {pair.value + rest.value, pair.slope + rest.slope, pair.laplacian + rest.laplacian};
    UNROLLED for (int index = 0; index < C; index++) of_nuclei[index] += component(apart, all, index);
  }
  // P divides the number of threads, so a thread has always the same point.
  UNROLLED for (int column = 0; column < C * P; column++) sums[column] += column / C == THREAD % P ? of_nuclei[column % C] : 0;
  __syncthreads();
  // The weights for y = 0 multiply 1, so the first nucleus takes their sum.
  FOR_THREADS(item, (cord - 1) * C * P) {
    const int earlier = item / (C * P), slot = earlier * (2 * cord - 1 - earlier) / 2;
    double *weight = walker.shared + slot * chunk.count * C * P + item % (C * P), sum = 0;
    ROLLED for (int nucleus = 0; nucleus < chunk.count; nucleus++) sum += weight[nucleus * C * P];
    *weight = sum;
  }
  __syncthreads();
}

// Adds the weights for y from 1 to Y, times g_jA^y. Most of the Jastrow factor's time goes here.
template <int K, int Y>
BLOCK_FUNCTION void contract(const double *weights, int nuclei, const double *powers, long stride, double (&factors)[K]) {
  _Pragma("unroll 2") for (int nucleus = 0; nucleus < nuclei; nucleus++) {
    const double g = powers[nucleus * stride];
    UNROLLED for (int column = 0; column < K; column++) {
      double polynomial = weights[((Y - 1) * nuclei + nucleus) * K + column];
      UNROLLED for (int y = Y - 2; y >= 0; y--) polynomial = polynomial * g + weights[(y * nuclei + nucleus) * K + column];
      factors[column] += polynomial * g;
    }
  }
}

// The terms that have no nucleus are added with the first chunk.
template <int C, int P>
BLOCK_FUNCTION void add_electrons(const Walker &walker, Chunk chunk, int electron, const Point *points, int end,
                                  double (&sums)[C * P]) {
  const Model &model = walker.model;
  const int cord = three_body_order(walker), row = model.electron_row;
  FOR_THREADS(other, end) {
    if (other == electron) continue;
    Separation apart[P];
    double power[P];
    UNROLLED for (int p = 0; p < P; p++) apart[p] = separation<C>(points[p] - position(walker, other), model.kappa_ee), power[p] = 1;
    if (chunk.first == 0 && (walker.parts & PART_EE)) {
      const double first = walker.reals[model.same_spin + spin_of(model, electron) * row + other],
                   range = 1 / model.kappa_ee;
      UNROLLED for (int p = 0; p < P; p++) {
        const Radial pair = two_body(apart[p], range, first, walker.reals + model.b, 1, model.bord);
        UNROLLED for (int index = 0; index < C; index++) sums[p * C + index] += component(apart[p], pair, index);
      }
    }
    const double *weights = walker.shared, *powers = walker.record + model.powers + (long)chunk.first * row + other;
    ROLLED for (int k = 1; k < cord; k++) {
      // What multiplies g_ij^k, with its derivatives through g_iA.
      double factors[C * P];
      const double own = chunk.first == 0 ? walker.record[model.own_sums + k * row + other] : 0;
      UNROLLED for (int column = 0; column < C * P; column++) factors[column] = weights[column] + (column % C == 0 ? own : 0);
      weights += chunk.count * C * P;
      switch (cord - 1 - k) {
        case 1: contract<C * P, 1>(weights, chunk.count, powers, row, factors); break;
        case 2: contract<C * P, 2>(weights, chunk.count, powers, row, factors); break;
        case 3: contract<C * P, 3>(weights, chunk.count, powers, row, factors); break;
        case 4: contract<C * P, 4>(weights, chunk.count, powers, row, factors); break;
        case 5: contract<C * P, 5>(weights, chunk.count, powers, row, factors); break;
        case 6: contract<C * P, 6>(weights, chunk.count, powers, row, factors); break;
      }
      weights += (cord - 1 - k) * chunk.count * C * P;
      UNROLLED for (int p = 0; p < P; p++) {
        PowerSum term = {0, 0, 0};
        term.add(k, power[p] *= apart[p].g);
        const Radial pair = term.radial(apart[p]);
        UNROLLED for (int index = 0; index < C; index++) {
          const double of_pair = component(apart[p], pair, index);
          sums[p * C + index] += factors[p * C] * of_pair + (index > 0 ? pair.value * factors[p * C + index] : 0);
          if (C == 5 && index > 0 && index < 4) sums[p * C + C - 1] += 2 * of_pair * factors[p * C + index];
        }
      }
    }
  }
  __syncthreads();
}

// Adds this thread's part of the terms that have `electron`, if it were at each of the points. The caller sums over the block.
// With `only_earlier`, it is paired with the electrons before it, so that a sum over all electrons has each term once.
template <int C, int P>
BLOCK_FUNCTION void add_jastrow(const Walker &walker, int electron, const Point *points, bool only_earlier,
                                double (&sums)[C * P]) {
  const Model &model = walker.model;
  if (!model.has_jastrow) return;
  const int nuclei = model.nuclei, cord = three_body_order(walker);
  const int most = cord > 0 ? walker.shared_len / (cord * (cord - 1) / 2 * C * P) : nuclei;
  ROLLED for (int first = 0; first < nuclei; first += most) {
    const Chunk chunk = {first, nuclei - first < most ? nuclei - first : most};
    add_nuclei<C, P>(walker, chunk, electron, points, only_earlier ? 0.5 : 1, sums);
    add_electrons<C, P>(walker, chunk, electron, points, only_earlier ? electron : (int)model.electrons, sums);
  }
}

// Stores the g_iA of an electron that is now at `point`, and updates the sums that have them.
BLOCK_FUNCTION void place(const Walker &walker, int electron, Point point) {
  const Model &model = walker.model;
  const int cord = model.cord, row = model.nucleus_row;
  double own_sums[MAX_SUMS] = {0};
  FOR_THREADS(nucleus, model.nuclei) {
    double &stored = walker.record[model.powers_by_electron + (long)electron * row + nucleus];
    const double old = stored, g = separation<1>(point - centre(walker, nucleus), walker.reals[model.kappa_en + nucleus]).g;
    walker.record[model.powers + nucleus * model.electron_row + electron] = stored = g;
    double power = g, old_power = old;
    ROLLED for (int y = 1; y < cord; y++, power *= g, old_power *= old) {
      walker.record[model.power_sums + y * row + nucleus] += power - old_power;
      UNROLLED for (int k = 1; k <= MAX_SUMS; k++)
        if (k + y <= cord) own_sums[k - 1] += power * walker.reals[model.c + (k * cord + y) * cord * row + nucleus];
    }
  }
  block_sum(walker, own_sums);
  UNROLLED for (int k = 1; k <= MAX_SUMS; k++)
    if (THREAD == k && k < cord) walker.record[model.own_sums + k * model.electron_row + electron] = own_sums[k - 1];
  __syncthreads();
}

// Sums the powers of g_jA over the electrons afresh, which drops the rounding errors of the updates.
BLOCK_FUNCTION void sum_powers(const Walker &walker) {
  const Model &model = walker.model;
  FOR_THREADS(nucleus, model.nuclei) {
    double sums[MAX_SUMS] = {0};
    ROLLED for (long electron = 0; electron < model.electrons; electron++) {
      const double g = walker.record[model.powers_by_electron + electron * model.nucleus_row + nucleus];
      double power = 1;
      UNROLLED for (int y = 1; y <= MAX_SUMS; y++) sums[y - 1] += power *= g;
    }
    UNROLLED for (int y = 1; y <= MAX_SUMS; y++)
      if (y < model.cord) walker.record[model.power_sums + y * model.nucleus_row + nucleus] = sums[y - 1];
  }
  __syncthreads();
}
