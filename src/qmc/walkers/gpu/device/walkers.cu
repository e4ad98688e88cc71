// The kernels for walkers. A block has one walker, or one electron of one walker. ../mod.rs has the order of the launches.
#include "../../../../launch/random.h"
#include "../../../orbitals/gpu/device/cusp.h"
#include "../../../wavefunction/model.h"
#include "../../job.h"
#include "step.h"

#include "block.h"
#include "matrices.h"

#include "data.h"
#include "determinants.h"
#include "jastrow.h"

#include "jastrow_change.h"
#include "moves.h"

#include "energy.h"

#define BOUNDED_KERNEL(name, bounds)                                                       \
  BLOCK_FUNCTION void name(const Walker &walker, const Job &job, const Step &step);        \
  extern "C" __global__ void bounds ferry_walkers_##name(const Job job, const Step step) { \
    extern __shared__ Pair shared[];                                                       \
    name(own_walker(job, step, (double *)shared), job, step);                              \
  }                                                                                        \
  BLOCK_FUNCTION void name(const Walker &walker, const Job &job, const Step &step)
#define WALKERS_KERNEL(name) BOUNDED_KERNEL(name, __launch_bounds__(MAX_THREADS))

// Asking for a number of resident blocks stops NVIDIA's compiler from spilling registers to fit more.
#ifdef __CUDACC_RTC__
#define RESIDENT_BLOCKS(count) __launch_bounds__(MAX_THREADS, count)
#else
#define RESIDENT_BLOCKS(count) __launch_bounds__(MAX_THREADS)
#endif

// With this alignment, one load fetches two weights.
struct __align__(16) Pair {
  double values[2];
};

// This walker's five rows of MOs, among those that were evaluated for an electron.
BLOCK_FUNCTION const double *own_mos(const Walker &walker, const Step &step, int electron) {
  const SpinModel &own = walker.model.spins[spin_of(walker.model, electron)];
  return step.values + blockIdx.x * 5 * (own.electrons + own.virtuals);
}

// Where an electron's block leaves its parts of a sum.
BLOCK_FUNCTION double *parts_of(const Walker &walker, const Step &step, int electron) {
  return step.values + (blockIdx.x * walker.model.electrons + electron) * ENERGY_LEN;
}

WALKERS_KERNEL(data) {
  if (step.stage == STAGE_OPERATION) {
    transfer(walker, job);
  } else if (step.stage == STAGE_GATHER_POINTS) {
    FOR_THREADS(at, step.count)
      store_point(step.points + 3 * (blockIdx.x * step.count + at), position(walker, step.first + at));
  } else if (step.stage == STAGE_STORE_MOS) {
    store_mos(walker, step);
  } else {
    copy_slice(walker, job, step);
  }
}

// It first places `step.count` electrons in the Jastrow factor's tables.
WALKERS_KERNEL(rebuild) {
  if (walker.model.cord > 0) {
    ROLLED for (int electron = 0; electron < step.count; electron++) place(walker, electron, position(walker, electron));
    sum_powers(walker);
  }
  ROLLED for (int spin = 0; spin < 2 && walker.model.has_determinants; spin++) rebuild_spin(walker, spin);
}

// Finishes the move of the electron before `step.first`, and starts that one's.
WALKERS_KERNEL(move) {
  double *point = step.points + 3 * (long)blockIdx.x;
  const int electron = step.first;
  if (electron > 0)
    finish_move(walker, job, step.sweep, electron - 1, load_point(point), own_mos(walker, step, electron - 1));
  if (electron < walker.model.electrons) start_move(walker, job, step.sweep, electron, point);
}

BOUNDED_KERNEL(proposal, RESIDENT_BLOCKS(4)) {
  update_slopes(walker, spin_of(walker.model, job.electron));
  const double old_jastrow = present<1>(walker, job.electron).jastrow;
  const Point point = load_point((const double *)job.input + 3 * (long)blockIdx.x);
  const Proposed proposed = propose(walker, job.electron, point, old_jastrow, own_mos(walker, step, job.electron));
  if (THREAD == 0) ((double *)job.output)[blockIdx.x] = proposed.ratio;
  if (THREAD == 0 && job.second_output) store_point(job.second_output + 3 * (long)blockIdx.x, proposed.gradient);
}

BOUNDED_KERNEL(acceptance, RESIDENT_BLOCKS(6)) {
  (void)step;
  if (((const int *)job.input)[blockIdx.x]) accept(walker, job.electron);
}

// It comes before the kernels that have a block for each electron, since those share the slopes.
WALKERS_KERNEL(slopes) {
  (void)job, (void)step;
  ROLLED for (int spin = 0; spin < 2; spin++) update_slopes(walker, spin);
}

WALKERS_KERNEL(derivatives) {
  const long electrons = walker.model.electrons, electron = step.first + blockIdx.y;
  const Present now = present<5>(with_parts(walker, job), electron);
  if (THREAD != 0) return;
  double *output = (double *)job.output;
  if (job.operation == OPERATION_GRADIENT) return store_point(output + 3 * (long)blockIdx.x, now.gradient);
  output += blockIdx.x * 4 * electrons + electron;
  store_point(output, now.gradient, electrons), output[3 * electrons] = now.laplacian;
}

BOUNDED_KERNEL(energy_parts, RESIDENT_BLOCKS(3)) {
  __shared__ Quadrature quadrature;
  electron_energy(walker, job, blockIdx.y, present<5>(walker, blockIdx.y), quadrature, parts_of(walker, step, blockIdx.y));
}

WALKERS_KERNEL(energy_total) {
  double sums[ENERGY_LEN] = {0}, *energy = (double *)job.output + (long)blockIdx.x * ENERGY_LEN;
  FOR_THREADS(electron, walker.model.electrons) {
    UNROLLED for (int part = 1; part < ENERGY_LEN; part++) sums[part] += part == ENERGY_NN ? 0 : parts_of(walker, step, electron)[part];
  }
  block_sum(walker, sums);
  if (THREAD != 0) return;
  sums[ENERGY_NN] = walker.model.nuclear_energy;
  UNROLLED for (int part = 1; part < ENERGY_LEN; part++) sums[ENERGY_TOTAL] += energy[part] = sums[part];
  energy[ENERGY_TOTAL] = sums[ENERGY_TOTAL];
}

WALKERS_KERNEL(log_parts) {
  const Point points[1] = {position(walker, blockIdx.y)};
  double sums[1] = {0};
  add_jastrow<1, 1>(with_parts(walker, job), blockIdx.y, points, true, sums);
  block_sum(walker, sums);
  // The product keeps a NaN that no term has.
  if (THREAD == 0) *parts_of(walker, step, blockIdx.y) = sums[0] + 0 * (points[0].x + points[0].y + points[0].z);
}

// Turns the derivatives of J into those of exp(J).
BLOCK_FUNCTION void exponentiate(double *gl, long electrons, double factor) {
  FOR_THREADS(electron, electrons) {
    const Point gradient = load_point(gl + electron, electrons);
    store_point(gl + electron, factor * gradient, electrons);
    gl[3 * electrons + electron] = factor * (gl[3 * electrons + electron] + dot(gradient, gradient));
  }
}

WALKERS_KERNEL(log_total) {
  const Model &model = walker.model;
  double logarithm = 0, sign = 1;
  FOR_THREADS(electron, model.electrons) logarithm += *parts_of(walker, step, electron);
  logarithm = (job.parts & PART_EE ? model.ee_constant : 0) + (job.parts & PART_EN ? model.en_constant : 0) +
              block_total(walker, logarithm);
  if (job.operation == OPERATION_JASTROW_GL)
    return exponentiate((double *)job.output + blockIdx.x * 4 * model.electrons, model.electrons, exp(logarithm));
  if (includes_determinants(with_parts(walker, job))) {
    const double *up = walker.record + model.spins[0].state, *down = walker.record + model.spins[1].state,
                 sum = total(walker, 0);
    logarithm += up[STATE_LOG] + down[STATE_LOG], sign = up[STATE_SIGN] * down[STATE_SIGN];
    if (sign != 0) logarithm += log(fabs(sum)), sign *= sum == 0 ? 0 : copysign(1.0, sum);
  }
  if (THREAD == 0) ((double *)job.output)[blockIdx.x] = job.parts & PART_EXP ? exp(logarithm) : logarithm;
  // Adding 0 turns -0 into 0.
  if (THREAD == 0 && job.second_output) job.second_output[blockIdx.x] = isnan(logarithm) ? logarithm : sign + 0.0;
}

WALKERS_KERNEL(jastrow_change) {
  (void)step;
  const Walker selected = with_parts(walker, job);
  const long electrons = walker.model.electrons;
  double *gl = job.third_output ? job.third_output + blockIdx.x * 4 * electrons : nullptr, sums[5] = {0};
  FOR_THREADS(at, gl ? 4 * electrons : 0) gl[at] = 0;
  __syncthreads();
  ROLLED for (int is_new = 0; is_new < 2; is_new++) {
    const Point points[1] = {is_new ? load_point((const double *)job.input + 3 * (long)blockIdx.x)
                                    : position(walker, job.electron)};
    UNROLLED for (int row = 0; row < 5; row++) sums[row] = -sums[row];
    add_jastrow<5, 1>(selected, job.electron, points, false, sums);
    if (gl && walker.model.has_jastrow) add_partners(selected, job.electron, points[0], is_new ? 1 : -1, gl);
  }
  block_sum(walker, sums);
  if (THREAD != 0) return;
  if (job.output) ((double *)job.output)[blockIdx.x] = sums[0];
  if (job.second_output) store_point(job.second_output + 3 * (long)blockIdx.x, load_point(sums + 1));
  if (gl) store_point(gl + job.electron, load_point(sums + 1), electrons), gl[3 * electrons + job.electron] = sums[4];
}
