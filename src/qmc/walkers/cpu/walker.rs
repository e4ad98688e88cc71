//! One walker's wave function, and its moves.

use super::determinants::Spin;
use super::jastrow::{self, Partners};
use super::position;
use crate::base::error::Result;
use crate::qmc::walkers::job::{PART_DETERMINANTS, PART_EE, PART_EN};
use crate::qmc::wavefunction::Tables;
use crate::qmc::wavefunction::model::*;

pub(super) struct Walker<'a> {
    pub(super) tables: &'a Tables,
    pub(super) record: &'a mut [f64],
    /// Scratch memory for the Jastrow factor.
    pub(super) weights: &'a mut [f64],
    /// The `PART_` bits of what its value and its derivatives include.
    pub(super) parts: usize,
}

/// An electron where it is now.
pub(super) struct Present {
    /// The Jastrow exponent's terms that have it.
    pub(super) jastrow: f64,
    /// Of log|psi|. Those that were not asked for are 0.
    pub(super) gradient: [f64; 3],
    pub(super) laplacian: f64,
}

impl Walker<'_> {
    #[inline]
    pub(super) fn spin(&mut self, spin: usize) -> Spin<'_> {
        Spin::new(self.tables, self.record, spin)
    }

    #[inline]
    pub(super) fn position(&self, electron: usize) -> [f64; 3] {
        position(&self.tables.model, self.record, electron)
    }

    pub(super) fn set_position(&mut self, electron: usize, point: [f64; 3]) {
        for (axis, x) in point.into_iter().enumerate() {
            self.record[RECORD_HEAD + axis * self.tables.model.electron_row + electron] = x;
        }
    }

    #[inline]
    pub(super) fn jastrow<const C: usize>(&mut self, electron: usize, point: [f64; 3], partners: Partners) -> [f64; C] {
        let Self { tables, parts, .. } = *self;
        match tables.model.has_jastrow {
            0 => [0.0; C],
            _ => jastrow::terms(tables.level, tables, self.record, (electron, point), partners, parts, self.weights),
        }
    }

    fn includes_determinants(&self) -> bool {
        self.tables.model.has_determinants == 1 && self.parts & PART_DETERMINANTS != 0
    }

    /// Evaluates everything from the coordinates. `mos` is scratch memory for the MOs of at least one point.
    pub(super) fn refresh(&mut self, mos: &mut [f64]) -> Result<()> {
        /// The most points in one evaluation.
        const POINTS: usize = 48;
        let Tables { model, orbitals, level, .. } = self.tables;
        self.record[RECORD_HEAD + 3 * model.electron_row..].fill(0.0);
        for (spin, evaluator) in
            model.spins.iter().zip(orbitals).filter_map(|(spin, evaluator)| Some((spin, evaluator.as_ref()?)))
        {
            let step = POINTS.min(mos.len() / (5 * spin.orbitals()));
            for first in (0..spin.electrons).step_by(step) {
                let (count, mut points) = (step.min(spin.electrons - first), [[0.0; 3]; POINTS]);
                (spin.first + first..)
                    .zip(&mut points[..count])
                    .for_each(|(electron, point)| *point = self.position(electron));
                evaluator.run(&points[..count], true, mos)?;
                self.store_mos(spin, spin.values + first * 5 * spin.row, &mos[..count * 5 * spin.orbitals()]);
            }
        }
        for electron in (0..model.electrons).filter(|_| model.cord > 0) {
            let point = self.position(electron);
            jastrow::place(*level, self.tables, self.record, electron, point);
        }
        self.rebuild_determinants();
        Ok(())
    }

    /// Copies rows of MOs to the padded rows at `start`.
    fn store_mos(&mut self, spin: &SpinModel, start: usize, mos: &[f64]) {
        for (to, from) in self.record[start..].chunks_exact_mut(spin.row).zip(mos.chunks_exact(spin.orbitals())) {
            to[from.len()..].fill(0.0);
            to[..from.len()].copy_from_slice(from);
        }
    }

    /// Drops the rounding errors that updates have gathered.
    pub(super) fn rebuild(&mut self) {
        self.rebuild_sums();
        self.rebuild_determinants();
    }

    fn rebuild_sums(&mut self) {
        if self.tables.model.cord > 0 {
            jastrow::sum_powers(self.tables.level, &self.tables.model, self.record);
        }
    }

    fn rebuild_determinants(&mut self) {
        if self.tables.model.has_determinants == 1 {
            (0..2).for_each(|spin| self.spin(spin).rebuild());
        }
    }

    /// log|psi| and the sign.
    pub(super) fn log_psi(&mut self) -> (f64, f64) {
        let model = &self.tables.model;
        let included = |part: usize, constant: f64| if self.parts & part == 0 { 0.0 } else { constant };
        let (mut log, mut sign) = (included(PART_EE, model.ee_constant) + included(PART_EN, model.en_constant), 1.0);
        for electron in 0..model.electrons {
            let point = self.position(electron);
            // The product keeps a NaN that no term has.
            log += self.jastrow::<1>(electron, point, Partners::Earlier)[0] + 0.0 * point.iter().sum::<f64>();
        }
        if self.includes_determinants() {
            for spin in &model.spins {
                (log, sign) = (log + self.record[spin.state + STATE_LOG], sign * self.record[spin.state + STATE_SIGN]);
            }
            if sign != 0.0 {
                let total = self.spin(0).total();
                (log, sign) = (log + total.abs().ln(), if total == 0.0 { 0.0 } else { sign * total.signum() });
            }
        }
        // Adding 0 turns -0 into 0.
        (log, if log.is_nan() { log } else { sign + 0.0 })
    }

    /// `C` is 1 for no derivatives, 4 for the gradient, or 5 for the Laplacian too. It prepares the electron's effective row.
    #[inline]
    pub(super) fn present<const C: usize>(&mut self, electron: usize) -> Present {
        let (model, mut sums) = (&self.tables.model, [0.0; 5]);
        sums[..C].copy_from_slice(&self.jastrow::<C>(electron, self.position(electron), Partners::All));
        if self.includes_determinants() {
            let (spin, index) = model.spin_of(electron);
            let values = model.spins[spin].values + index * 5 * model.spins[spin].row;
            let mut determinants = self.spin(spin);
            determinants.prepare(index);
            if C > 1 {
                let ratios = determinants.ratios::<C>(index, values);
                (1..C).for_each(|component| sums[component] += ratios[component]);
                sums[4] -= if C == 5 { ratios[1..4].iter().map(|it| it * it).sum() } else { 0.0 };
            }
        }
        Present { jastrow: sums[0], gradient: [sums[1], sums[2], sums[3]], laplacian: sums[4] }
    }

    /// Whether moving this electron may take the walker off a node. [`Self::present`] comes first.
    #[inline]
    pub(super) fn is_on_node(&mut self, electron: usize) -> bool {
        let model = &self.tables.model;
        model.has_determinants == 1 && self.spin(model.spin_of(electron).0).is_on_node()
    }

    /// Records a proposal, and returns its ratio and, with `C` = 4, its gradient. `old_jastrow` is from [`Self::present`],
    /// and `mos` has the five rows at the point.
    #[inline]
    pub(super) fn propose<const C: usize>(
        &mut self,
        electron: usize,
        point: [f64; 3],
        old_jastrow: f64,
        mos: &[f64],
    ) -> (f64, [f64; 3]) {
        let (model, mut sums) = (&self.tables.model, [0.0; 4]);
        sums[..C].copy_from_slice(&self.jastrow::<C>(electron, point, Partners::All));
        let (mut ratio, mut is_node) = ((sums[0] - old_jastrow).exp(), false);
        if model.has_determinants == 1 {
            let ((spin, index), values) = (model.spin_of(electron), model.proposal + PROPOSAL_VALUES);
            self.store_mos(&model.spins[spin], values, mos);
            let determinants = self.spin(spin);
            let mut ratios = determinants.ratios::<C>(index, values);
            is_node = ratios[0] == 0.0 || determinants.is_occupied(index, point);
            if is_node {
                (ratios[0], ratio) = (0.0, 0.0);
            } else {
                ratio *= if determinants.is_on_node() { f64::INFINITY } else { ratios[0] };
            }
            let scale = 1.0 / ratios[0];
            (1..C).for_each(|component| sums[component] += ratios[component] * scale);
        }
        let is_finite = point.iter().all(|x| x.is_finite());
        let proposal = &mut self.record[model.proposal..];
        proposal[PROPOSAL_POINT..][..3].copy_from_slice(&point);
        proposal[PROPOSAL_IS_VALID] = (is_finite && !is_node).into();
        proposal[PROPOSAL_IS_LOST] = (!ratio.is_finite()).into();
        (if is_finite { ratio } else { f64::NAN }, [sums[1], sums[2], sums[3]])
    }

    /// Makes the proposed move, unless it is to a node or is not finite.
    pub(super) fn accept(&mut self, electron: usize) {
        let Tables { model, level, .. } = self.tables;
        let proposal = &self.record[model.proposal..];
        if proposal[PROPOSAL_IS_VALID] != 1.0 {
            return;
        }
        let (point, is_lost) =
            ([0, 1, 2].map(|axis| proposal[PROPOSAL_POINT + axis]), proposal[PROPOSAL_IS_LOST] == 1.0);
        self.record[0] += 1.0;
        self.set_position(electron, point);
        if model.cord > 0 {
            jastrow::place(*level, self.tables, self.record, electron, point);
        }
        if is_lost {
            self.rebuild_sums();
        }
        if model.has_determinants == 1 {
            let (spin, index) = model.spin_of(electron);
            self.spin(spin).accept(index, is_lost);
        }
    }
}
