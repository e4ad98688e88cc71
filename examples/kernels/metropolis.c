/* The kernels of metropolis.F90. Each runs over the walkers, and moves one electron of each. */

/* The drift follows the gradient of log|psi|. It is cut back near a node, where that diverges. */
FERRY_FUNCTION double drift_time(const double gradient[3], double time_step) {
  const double square = gradient[0] * gradient[0] + gradient[1] * gradient[1] + gradient[2] * gradient[2];
  return 2 * time_step / (1 + sqrt(1 + 2 * time_step * square));
}

/* Each move has its own number, which selects its random numbers. `electron` counts from 1. */
FERRY_KERNEL void draw(ferry_index w, int64_t seed, int64_t move, double time_step, int n, int electron,
                       const double coord[][n][3], const double gradient[][3], double proposal[][3]) {
  const double time = drift_time(gradient[w], time_step);
  for (int k = 0; k < 3; k++)
    proposal[w][k] =
        coord[w][electron - 1][k] + time * gradient[w][k] + sqrt(time_step) * ferry_normal(seed, w, 3 * move + k);
}

/* Metropolis's rule weighs the squared ratio by the chances of the move back and the move there. */
FERRY_KERNEL void decide(ferry_index w, int64_t seed, int64_t move, double time_step, int n, int electron,
                         double coord[][n][3], const double gradient[][3], const double proposal[][3],
                         const double new_gradient[][3], const double *ratio, int *mask, double *log_psi) {
  const double time = drift_time(gradient[w], time_step), new_time = drift_time(new_gradient[w], time_step);
  double exponent = 0;
  for (int k = 0; k < 3; k++) {
    const double step = proposal[w][k] - coord[w][electron - 1][k];
    const double there = step - time * gradient[w][k], back = step + new_time * new_gradient[w][k];
    exponent += (there * there - back * back) / (2 * time_step);
  }
  mask[w] = ferry_uniform(seed, w, move) < ratio[w] * ratio[w] * exp(exponent);
  if (!mask[w]) return;
  for (int k = 0; k < 3; k++) coord[w][electron - 1][k] = proposal[w][k];
  log_psi[w] += log(fabs(ratio[w]));
}

FERRY_KERNEL void tally(ferry_index w, const double energy[][7], double *total) { total[w] += energy[w][0]; }
