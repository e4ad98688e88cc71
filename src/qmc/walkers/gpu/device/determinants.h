// One spin's determinants in one walker. ../../cpu/determinants.rs explains the method.

// This thread's count of the electrons of a spin, other than its `index`, that are exactly at `point`.
BLOCK_FUNCTION double count_at(const Walker &walker, const SpinModel &own, int index, Point point) {
  double count = 0;
  FOR_THREADS(other, own.electrons) {
    const Point there = position(walker, own.first + other);
    count += other != index && there.x == point.x && there.y == point.y && there.z == point.z;
  }
  return count;
}

// Finds each string's ratio and cofactors from the table.
BLOCK_FUNCTION void update_strings(const Walker &walker, int spin) {
  const SpinModel &own = walker.model.spins[spin], &other = walker.model.spins[1 - spin];
  double *record = walker.record;
  FOR_THREADS(string, own.strings) {
    const long start = walker.integers[own.excitation_starts + string];
    const long *holes = walker.integers + own.holes + start, *particles = walker.integers + own.particles + start;
    const int rank = walker.integers[own.excitation_starts + string + 1] - start;
    double *matrix = record + own.cofactors + walker.integers[own.cofactor_starts + string];
    ROLLED for (int at = 0; at < rank * rank; at++) matrix[at] = record[own.table + holes[at / rank] * own.virtuals + particles[at % rank]];
    record[own.ratios + string] = adjugate(matrix, rank);
  }
  if (THREAD == 0)
    record[own.state + STATE_HAS_SLOPES] = record[other.state + STATE_HAS_SLOPES] =
        record[other.state + STATE_HAS_WEIGHTS] = 0;
  __syncthreads();
}

// Makes the inverse and the table afresh from the stored MOs.
BLOCK_FUNCTION void rebuild_spin(const Walker &walker, int spin) {
  const SpinModel &own = walker.model.spins[spin];
  const int electrons = own.electrons, virtuals = own.virtuals;
  const long stride = own.inverse_row;
  const double *values = walker.record + own.values;
  double *inverse = walker.record + own.inverse, shared_points = 0;
  ROLLED for (int index = 0; index < electrons; index++) shared_points += count_at(walker, own, index, position(walker, own.first + index));
  FOR_ROWS(mo, electrons) FOR_LANES(index, electrons) inverse[mo * stride + index] = values[index * 5 * own.row + mo];
  shared_points = block_total(walker, shared_points);

  const Determinant determinant = invert(inverse, electrons, stride, walker.record + walker.model.work);
  const double logarithm = determinant.log + log(fabs(determinant.factor));
  const bool is_node = (determinant.is_singular || shared_points > 0) && !isnan(logarithm);
  if (THREAD == 0) {
    walker.record[own.state + STATE_LOG] = is_node ? -INFINITE : logarithm;
    walker.record[own.state + STATE_SIGN] = is_node ? 0 : isnan(logarithm) ? logarithm : copysign(1.0, determinant.factor);
  }
  if (is_node) {
    FOR_ROWS(row, electrons) FOR_LANES(at, electrons) inverse[row * stride + at] = NOT_A_NUMBER;
    __syncthreads();
  }
  FOR_THREADS(entry, electrons * virtuals) {
    double sum = 0;
    ROLLED for (int index = 0; index < electrons; index++)
      sum += inverse[index * stride + entry / virtuals] * values[index * 5 * own.row + electrons + entry % virtuals];
    walker.record[own.table + entry] = sum;
  }
  __syncthreads();
  update_strings(walker, spin);
}

// D over the product of the two references' determinants.
BLOCK_FUNCTION double total(const Walker &walker, int spin) {
  const SpinModel &own = walker.model.spins[spin];
  const double *partner_ratios = walker.record + walker.model.spins[1 - spin].ratios;
  const bool has_weights = walker.record[own.state + STATE_HAS_WEIGHTS] == 1;
  double sum = 0;
  FOR_THREADS(string, own.strings) {
    if (!has_weights) {
      double weight = 0;
      ROLLED for (long term = walker.integers[own.term_starts + string]; term < walker.integers[own.term_starts + string + 1]; term++)
        weight += walker.reals[own.term_coefficients + term] * partner_ratios[walker.integers[own.partners + term]];
      walker.record[own.weights + string] = weight;
    }
    sum += walker.record[own.weights + string] * walker.record[own.ratios + string];
  }
  sum = block_total(walker, sum);
  if (THREAD == 0) walker.record[own.state + STATE_HAS_WEIGHTS] = 1;
  __syncthreads();
  return sum;
}

BLOCK_FUNCTION void update_slopes(const Walker &walker, int spin) {
  const SpinModel &own = walker.model.spins[spin];
  double *record = walker.record;
  if (own.virtuals == 0 || record[own.state + STATE_HAS_SLOPES] == 1) return;
  const double sum = total(walker, spin), scale = 1 / sum;
  const long *starts = walker.integers + own.slope_starts, *entries = walker.integers + own.slope_entries;
  FOR_THREADS(slope, own.electrons * own.virtuals) {
    double weighted = 0;
    ROLLED for (long at = starts[slope]; at < starts[slope + 1]; at += 2) weighted += record[own.weights + entries[at]] * record[own.cofactors + entries[at + 1]];
    record[own.slopes + slope] = weighted * scale;
  }
  if (THREAD == 0) record[own.state + STATE_TOTAL] = sum, record[own.state + STATE_HAS_SLOPES] = 1;
  __syncthreads();
}

// The slopes are up to date. It writes only this electron's row, so each electron may have a block of its own.
BLOCK_FUNCTION void update_effective_row(const Walker &walker, const SpinModel &own, int index) {
  const int electrons = own.electrons, virtuals = own.virtuals;
  if (virtuals == 0) return;
  const double *inverse = walker.record + own.inverse + index * own.inverse_row;
  double *effective = walker.record + own.effective + index * own.row;
  FOR_THREADS(particle, virtuals) {
    double sum = 0;
    ROLLED for (long hole = 0; hole < electrons; hole++) sum += inverse[hole] * walker.record[own.slopes + hole * virtuals + particle];
    effective[electrons + particle] = sum;
  }
  __syncthreads();
  FOR_THREADS(hole, electrons) {
    double sum = 0;
    ROLLED for (int particle = 0; particle < virtuals; particle++) sum += walker.record[own.table + (long)hole * virtuals + particle] * effective[electrons + particle];
    effective[hole] = inverse[hole] - sum;
  }
  __syncthreads();
}

// Whether D is 0 and this spin's moves can change that. The slopes are up to date.
BLOCK_FUNCTION bool is_on_node(const Walker &walker, const SpinModel &own) {
  const double *state = walker.record + own.state;
  return state[STATE_SIGN] == 0 || (own.virtuals > 0 && state[STATE_TOTAL] == 0);
}

// Adds this thread's part of an electron's effective row times each of C rows of MOs.
template <int C>
BLOCK_FUNCTION void add_ratios(const Walker &walker, const SpinModel &own, int index, const double *rows, long stride,
                               double *sums) {
  FOR_THREADS(mo, own.electrons + own.virtuals) {
    const double weight = walker.record[own.effective + index * own.row + mo];
    UNROLLED for (int row = 0; row < C; row++) sums[row] += weight * rows[row * stride + mo];
  }
}

// Gives an electron the proposal's MOs, once it has the proposal's coordinates. It returns false if the spin must be rebuilt.
BLOCK_FUNCTION bool update_spin(const Walker &walker, int spin, int index, bool must_rebuild) {
  const SpinModel &own = walker.model.spins[spin];
  const int electrons = own.electrons, virtuals = own.virtuals;
  double *record = walker.record, *work = record + walker.model.work, *inverse = record + own.inverse, ratio = 0;
  const double *fresh = record + walker.model.proposal + PROPOSAL_VALUES;
  FOR_THREADS(mo, electrons + virtuals) {
    UNROLLED for (int row = 0; row < 5; row++) record[own.values + (index * 5 + row) * own.row + mo] = fresh[row * own.row + mo];
    if (mo < electrons) ratio += fresh[mo] * inverse[index * own.inverse_row + mo];
  }
  ratio = block_total(walker, ratio);
  if (must_rebuild || !(fabs(ratio) >= 1.0 / MAX_UPDATE_RATIO && fabs(ratio) < MAX_UPDATE_RATIO)) return false;
  if (THREAD == 0) record[own.state + STATE_LOG] += log(fabs(ratio)), record[own.state + STATE_SIGN] *= copysign(1.0, ratio);
  replace_row(walker, inverse, electrons, own.inverse_row, index, fresh, ratio, work);
  if (virtuals == 0) return true;
  FOR_THREADS(particle, virtuals) {
    // What the old table fails to predict of the new virtual MO.
    double *column = record + own.table + particle, rest = fresh[electrons + particle];
    ROLLED for (long hole = 0; hole < electrons; hole++) rest -= fresh[hole] * column[hole * virtuals];
    ROLLED for (long hole = 0; hole < electrons; hole++) column[hole * virtuals] += inverse[index * own.inverse_row + hole] * rest;
  }
  __syncthreads();
  update_strings(walker, spin);
  return true;
}
