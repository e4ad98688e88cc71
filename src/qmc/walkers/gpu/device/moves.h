// One electron's derivatives and moves. ../../cpu/walker.rs and sampling.rs have the same for the CPU.

// An electron where it is now: the Jastrow exponent's terms that have it, and the derivatives of log|psi|.
struct Present {
  double jastrow;
  Point gradient;
  double laplacian;
};

struct Proposed {
  double ratio;
  Point gradient;
};

// C is 1 for no derivatives, 4 for the gradient, or 5 for the Laplacian too. The slopes are up to date. It prepares the
// electron's effective row.
template <int C>
BLOCK_FUNCTION Present present(const Walker &walker, int electron) {
  const SpinModel &own = walker.model.spins[spin_of(walker.model, electron)];
  const Point points[1] = {position(walker, electron)};
  double sums[C] = {0}, all[5] = {0}, ratios[4] = {0};
  add_jastrow<C, 1>(walker, electron, points, false, sums);
  if (includes_determinants(walker)) {
    const int index = electron - own.first;
    update_effective_row(walker, own, index);
    add_ratios<C - 1>(walker, own, index, walker.record + own.values + (index * 5 + 1) * own.row, own.row, ratios);
  }
  UNROLLED for (int row = 1; row < C; row++) sums[row] += ratios[row - 1];
  block_sum(walker, sums);
  UNROLLED for (int row = 0; row < C; row++) all[row] = sums[row];
  double gradient[3] = {ratios[0], ratios[1], ratios[2]};
  if (C == 5) block_sum(walker, gradient), all[4] -= dot(load_point(gradient), load_point(gradient));
  return {all[0], load_point(all + 1), all[4]};
}

// Records a proposal. `present` comes first, and gives `old_jastrow`. `mos` has the five rows at the point.
BLOCK_FUNCTION Proposed propose(const Walker &walker, int electron, Point point, double old_jastrow, const double *mos) {
  const Model &model = walker.model;
  const SpinModel &own = model.spins[spin_of(model, electron)];
  const Point points[1] = {point};
  double *proposal = walker.record + model.proposal, sums[4] = {0};
  add_jastrow<4, 1>(walker, electron, points, false, sums);
  block_sum(walker, sums);
  Proposed proposed = {exp(sums[0] - old_jastrow), load_point(sums + 1)};
  bool is_node = false;
  if (model.has_determinants) {
    const int index = electron - own.first, orbitals = own.electrons + own.virtuals;
    FOR_THREADS(mo, orbitals) {
      UNROLLED for (int row = 0; row < 5; row++) proposal[PROPOSAL_VALUES + row * own.row + mo] = mos[row * orbitals + mo];
    }
    double ratios[5] = {0, 0, 0, 0, count_at(walker, own, index, point)};
    add_ratios<4>(walker, own, index, mos, orbitals, ratios);
    block_sum(walker, ratios);
    is_node = ratios[0] == 0 || ratios[4] > 0;
    proposed.ratio = is_node ? 0 : proposed.ratio * (is_on_node(walker, own) ? INFINITE : ratios[0]);
    proposed.gradient = proposed.gradient + 1 / (is_node ? 0 : ratios[0]) * load_point(ratios + 1);
  }
  const bool is_finite = isfinite(point.x) && isfinite(point.y) && isfinite(point.z);
  if (THREAD == 0) {
    store_point(proposal + PROPOSAL_POINT, point);
    proposal[PROPOSAL_IS_VALID] = is_finite && !is_node, proposal[PROPOSAL_IS_LOST] = !isfinite(proposed.ratio);
  }
  __syncthreads();
  return {is_finite ? proposed.ratio : NOT_A_NUMBER, proposed.gradient};
}

// Makes the proposed move, unless it is to a node or is not finite.
BLOCK_FUNCTION void accept(const Walker &walker, int electron) {
  const Model &model = walker.model;
  const double *proposal = walker.record + model.proposal;
  if (proposal[PROPOSAL_IS_VALID] != 1) return;
  const Point point = load_point(proposal + PROPOSAL_POINT);
  const bool is_lost = proposal[PROPOSAL_IS_LOST] == 1;
  if (THREAD == 0) walker.record[0] += 1, store_point(walker.record + RECORD_HEAD + electron, point, model.electron_row);
  __syncthreads();
  if (model.cord > 0) place(walker, electron, point);
  if (model.cord > 0 && is_lost) sum_powers(walker);
  const int spin = spin_of(model, electron);
  if (model.has_determinants && !update_spin(walker, spin, electron - model.spins[spin].first, is_lost))
    rebuild_spin(walker, spin);
}

BLOCK_FUNCTION unsigned long first_draw(const Model &model, unsigned long number, int electron) {
  return 4 * (number * model.electrons + electron);
}

// Shares four normal numbers, of which four threads draw one each.
BLOCK_FUNCTION void draw_normals(const Walker &walker, const Job &job, unsigned long first, double (&normals)[4]) {
  if (THREAD < 4) walker.shared[THREAD] = ferry_normal(job.seed, job.first_walker + blockIdx.x, first + THREAD);
  __syncthreads();
  UNROLLED for (int part = 0; part < 4; part++) normals[part] = walker.shared[part];
  __syncthreads();
}

// The drift in one time step, limited as by Umrigar, Nightingale and Runge, so that it stays small near a node.
BLOCK_FUNCTION Point drift(Point gradient, double time_step) {
  const double square = dot(gradient, gradient);
  return isfinite(square) ? 2 * time_step / (1 + sqrt(1 + 2 * square * time_step)) * gradient : Point{0, 0, 0};
}

BLOCK_FUNCTION Point nearest_centre(const Walker &walker, Point point) {
  Point nearest = centre(walker, 0);
  ROLLED for (int nucleus = 1; nucleus < walker.model.nuclei; nucleus++) {
    const Point other = centre(walker, nucleus);
    if (dot(other - point, other - point) < dot(nearest - point, nearest - point)) nearest = other;
  }
  return nearest;
}

// Leaves the proposed point at `to`. A walker on a node has no drift to follow, so its electron goes near a nucleus.
BLOCK_FUNCTION void start_move(const Walker &walker, const Job &job, unsigned long sweep, int electron, double *to) {
  const Model &model = walker.model;
  const int spin = spin_of(model, electron);
  update_slopes(walker, spin);
  const Present now = present<4>(walker, electron);
  double normals[4], *proposal = walker.record + model.proposal;
  draw_normals(walker, job, first_draw(model, sweep, electron), normals);
  if (THREAD != 0) return;
  const Point old = position(walker, electron), noise = load_point(normals);
  const bool jumps = model.has_determinants && is_on_node(walker, model.spins[spin]);
  store_point(to, jumps ? nearest_centre(walker, old) + noise
                        : old + drift(now.gradient, job.time_step) + sqrt(job.time_step) * noise);
  proposal[PROPOSAL_OLD_JASTROW] = now.jastrow, proposal[PROPOSAL_FORWARD] = dot(noise, noise) / 2;
}

BLOCK_FUNCTION void finish_move(const Walker &walker, const Job &job, unsigned long sweep, int electron, Point point,
                                const double *mos) {
  const double *proposal = walker.record + walker.model.proposal;
  const Proposed proposed = propose(walker, electron, point, proposal[PROPOSAL_OLD_JASTROW], mos);
  const Point back = position(walker, electron) - point - drift(proposed.gradient, job.time_step);
  const double probability =
      proposed.ratio * proposed.ratio * exp(proposal[PROPOSAL_FORWARD] - dot(back, back) / (2 * job.time_step));
  const double chance =
      ferry_uniform(job.seed, job.first_walker + blockIdx.x, first_draw(walker.model, sweep, electron) + 3);
  // Every thread must have read the old position before it changes.
  __syncthreads();
  if (isinf(proposed.ratio) || chance < probability) accept(walker, electron);
}
