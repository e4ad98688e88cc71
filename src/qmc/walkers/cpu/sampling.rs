//! Drift, diffusion and Metropolis's rule, for one electron of one walker.

use super::walker::Walker;
use crate::launch::random::{normal, uniform};

/// A walker's four random numbers for one electron.
#[derive(Clone, Copy)]
pub(super) struct Draws {
    pub(super) seed: u64,
    pub(super) walker: u64,
    pub(super) first: u64,
}

/// A move whose MOs have yet to be evaluated.
#[derive(Clone, Copy, Default)]
pub(super) struct Started {
    pub(super) point: [f64; 3],
    old_jastrow: f64,
    /// Minus the exponent of the probability of this proposal.
    forward: f64,
}

impl Draws {
    pub(super) fn normal(self, index: u64) -> f64 {
        normal(self.seed, self.walker, self.first + index)
    }
}

/// The drift in one time step, limited as by Umrigar, Nightingale and Runge, so that it stays small near a node.
fn drift(gradient: [f64; 3], time_step: f64) -> [f64; 3] {
    let square: f64 = gradient.iter().map(|it| it * it).sum();
    let scale = 2.0 * time_step / (1.0 + (1.0 + 2.0 * square * time_step).sqrt());
    if square.is_finite() { gradient.map(|it| scale * it) } else { [0.0; 3] }
}

impl Walker<'_> {
    /// A walker on a node has no drift to follow, and may be far from any orbital, so its electron goes near a nucleus.
    pub(super) fn start_move(&mut self, electron: usize, time_step: f64, draws: Draws) -> Started {
        let (present, old, noise) =
            (self.present::<4>(electron), self.position(electron), [0, 1, 2].map(|axis| draws.normal(axis)));
        let (drift, width) = (drift(present.gradient, time_step), time_step.sqrt());
        let point = match self.is_on_node(electron) {
            true => {
                let centre = self.nearest_centre(old);
                [0, 1, 2].map(|axis| centre[axis] + noise[axis])
            }
            false => [0, 1, 2].map(|axis| old[axis] + drift[axis] + width * noise[axis]),
        };
        Started { point, old_jastrow: present.jastrow, forward: noise.iter().map(|it| it * it).sum::<f64>() / 2.0 }
    }

    pub(super) fn finish_move(
        &mut self,
        electron: usize,
        time_step: f64,
        draws: Draws,
        started: &Started,
        mos: &[f64],
    ) {
        let (ratio, gradient) = self.propose::<4>(electron, started.point, started.old_jastrow, mos);
        let (old, drift) = (self.position(electron), drift(gradient, time_step));
        let backward =
            (0..3).map(|axis| (old[axis] - started.point[axis] - drift[axis]).powi(2)).sum::<f64>() / (2.0 * time_step);
        let probability = ratio * ratio * (started.forward - backward).exp();
        if ratio.is_infinite() || uniform(draws.seed, draws.walker, draws.first + 3) < probability {
            self.accept(electron);
        }
    }

    fn nearest_centre(&self, point: [f64; 3]) -> [f64; 3] {
        let square = |centre: &[f64; 3]| (0..3).map(|axis| (centre[axis] - point[axis]).powi(2)).sum::<f64>();
        let centres = (0..self.tables.model.nuclei).map(|nucleus| self.centre(nucleus));
        centres.min_by(|a, b| square(a).total_cmp(&square(b))).unwrap_or(point)
    }

    #[inline]
    pub(super) fn centre(&self, nucleus: usize) -> [f64; 3] {
        let model = &self.tables.model;
        [0, 1, 2].map(|axis| self.tables.reals[model.centres + axis * model.nucleus_row + nucleus])
    }
}
