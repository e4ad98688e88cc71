// What moving one electron would change in the other electrons' derivatives. ../../cpu/jastrow_change.rs explains the method.

// How many exponents of one distance go with this sum of the others'.
BLOCK_FUNCTION int exponent_count(int cord, int others) { return others > 0 ? cord + 1 - others : cord; }

// Writes the sums of c g_iA^x over x to shared memory, as [k][y][nucleus].
BLOCK_FUNCTION void write_weights(const Walker &walker, Chunk chunk, int cord, Point point) {
  const Model &model = walker.model;
  FOR_THREADS(item, cord * cord * chunk.count) {
    const int pair = item / chunk.count, nucleus = chunk.first + item % chunk.count;
    const double g = separation<1>(point - centre(walker, nucleus), walker.reals[model.kappa_en + nucleus]).g;
    double sum = 0;
    ROLLED for (int x = exponent_count(cord, pair / cord + pair % cord) - 1; x >= 0; x--)
      sum = sum * g + walker.reals[model.c + (pair * cord + x) * model.nucleus_row + nucleus];
    walker.shared[item] = sum;
  }
  __syncthreads();
}

// For the terms that have `electron` at `point`, adds `sign` times each partner's derivatives to gl[4][N].
BLOCK_FUNCTION void add_partners(const Walker &walker, int electron, Point point, double sign, double *gl) {
  const Model &model = walker.model;
  const int nuclei = model.nuclei, cord = three_body_order(walker),
            most = cord > 0 ? walker.shared_len / (cord * cord) : nuclei;
  ROLLED for (int first = 0; first < nuclei; first += most) {
    const Chunk chunk = {first, cord == 0 ? 0 : nuclei - first < most ? nuclei - first : most};
    write_weights(walker, chunk, cord, point);
    FOR_THREADS(other, model.electrons) {
      if (other == electron) continue;
      const Separation apart = separation<5>(position(walker, other) - point, model.kappa_ee);
      PowerSum by_pair = {0, 0, 0};
      Point gradient = {0, 0, 0};
      double laplacian = 0;
      ROLLED for (int at = 0; at < chunk.count; at++) {
        const Separation from_nucleus = separation<5>(position(walker, other) - centre(walker, first + at),
                                                      walker.reals[model.kappa_en + first + at]);
        const double g = walker.record[model.powers + (first + at) * model.electron_row + other];
        PowerSum by_nucleus = {0, 0, 0};
        double by_both = 0, pair_power = 1;
        ROLLED for (int k = 0; k < cord; k++, pair_power *= apart.g) {
          double power = pair_power;
          ROLLED for (int y = 0; y < exponent_count(cord, k); y++, power *= g) {
            const double term = power * walker.shared[(k * cord + y) * chunk.count + at];
            by_pair.add(k, term), by_nucleus.add(y, term), by_both += k * y * term;
          }
        }
        const Radial radial = by_nucleus.radial(from_nucleus);
        gradient = gradient + radial.slope * from_nucleus.direction;
        laplacian += radial.laplacian +
                     2 * apart.kappa * from_nucleus.kappa * by_both * dot(apart.direction, from_nucleus.direction);
      }
      Radial radial = by_pair.radial(apart);
      if (first == 0 && (walker.parts & PART_EE)) {
        const double weight = walker.reals[model.same_spin + spin_of(model, electron) * model.electron_row + other];
        const Radial pair = two_body(apart, 1 / model.kappa_ee, weight, walker.reals + model.b, 1, model.bord);
        radial.slope += pair.slope, radial.laplacian += pair.laplacian;
      }
      store_point(gl + other,
                  load_point(gl + other, model.electrons) + sign * (gradient + radial.slope * apart.direction),
                  model.electrons);
      gl[3 * model.electrons + other] += sign * (laplacian + radial.laplacian);
    }
    __syncthreads();
  }
}
