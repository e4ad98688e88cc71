//! One spin's determinants in one walker: the reference's inverse, and the other strings' ratios to it.
//!
//! The sum D of the determinants is linear in an electron's row of MOs. So the derivative of log|D| by that row, which is
//! called its effective row, gives every ratio and derivative by one product.

use super::matrices::{dots, invert, invert_padded, replace_row};
use crate::qmc::walkers::job::MAX_UPDATE_RATIO;
use crate::qmc::wavefunction::Tables;
use crate::qmc::wavefunction::model::*;

pub(super) struct Spin<'a> {
    tables: &'a Tables,
    own: &'a SpinModel,
    other: &'a SpinModel,
    record: &'a mut [f64],
}

impl<'a> Spin<'a> {
    #[inline]
    pub(super) fn new(tables: &'a Tables, record: &'a mut [f64], spin: usize) -> Self {
        Self { tables, own: &tables.model.spins[spin], other: &tables.model.spins[1 - spin], record }
    }

    /// Where list `index` starts and ends, among the lists whose starts are at `starts` in the integers.
    fn list(&self, starts: usize, index: usize) -> std::ops::Range<usize> {
        self.tables.integers[starts + index]..self.tables.integers[starts + index + 1]
    }

    /// Whether an electron of this spin, other than its `index`, is exactly at `point`. That is a node, which rounding
    /// would hide.
    pub(super) fn is_occupied(&self, index: usize, point: [f64; 3]) -> bool {
        let (start, stride) = (RECORD_HEAD + self.own.first, self.tables.model.electron_row);
        let is_there = |other: usize| {
            other != index && (1..3).all(|axis| self.record[start + axis * stride + other] == point[axis])
        };
        self.record[start..][..self.own.electrons]
            .iter()
            .enumerate()
            .any(|(other, &x)| x == point[0] && is_there(other))
    }

    /// Makes the inverse and the table afresh from the stored MOs.
    pub(super) fn rebuild(&mut self) {
        let (&SpinModel { first, electrons, virtuals, row, inverse_row, values, inverse, table, state, .. }, model) =
            (self.own, &self.tables.model);
        let (mut log, mut sign) = (0.0, 1.0);
        if electrons > 0 {
            let is_shared =
                (0..electrons).any(|index| self.is_occupied(index, super::position(model, self.record, first + index)));
            let parts = [
                values..values + electrons * 5 * row,
                inverse..inverse + electrons * inverse_row,
                model.work..model.work + electrons,
            ];
            let Ok([values, matrix, swaps]) = self.record.get_disjoint_mut(parts) else {
                unreachable!("a record's parts are apart")
            };
            for (mo, to) in matrix.chunks_exact_mut(inverse_row).enumerate() {
                to.fill(0.0);
                to.iter_mut().zip(values.chunks_exact(5 * row)).for_each(|(to, from)| *to = from[mo]);
            }
            let determinant = invert_padded(self.tables.level, matrix, inverse_row, swaps);
            (log, sign) = (determinant.log + determinant.factor.abs().ln(), determinant.factor.signum());
            if (determinant.is_singular || is_shared) && !log.is_nan() {
                (log, sign) = (f64::NEG_INFINITY, 0.0);
                matrix.fill(f64::NAN);
            }
        }
        (self.record[state + STATE_LOG], self.record[state + STATE_SIGN]) = (log, sign);
        self.record[table..][..electrons * virtuals].fill(0.0);
        if virtuals > 0 {
            (0..electrons).for_each(|index| self.add_to_table(index, values + index * 5 * row + electrons));
        }
        self.update_strings();
    }

    /// Adds the outer product of a row of the inverse and the virtual MOs at `values`.
    fn add_to_table(&mut self, index: usize, values: usize) {
        let &SpinModel { electrons, virtuals, inverse_row, inverse, table, .. } = self.own;
        let inverse = inverse + index * inverse_row;
        let parts = [table..table + electrons * virtuals, inverse..inverse + electrons, values..values + virtuals];
        let Ok([table, inverse, values]) = self.record.get_disjoint_mut(parts) else {
            unreachable!("a record's parts are apart")
        };
        for (row, factor) in table.chunks_exact_mut(virtuals).zip(inverse) {
            row.iter_mut().zip(&*values).for_each(|(entry, value)| *entry += *factor * value);
        }
    }

    /// Finds each string's ratio and cofactors from the table.
    fn update_strings(&mut self) {
        let (own, integers) = (self.own, &self.tables.integers[..]);
        for string in 0..own.strings {
            let excitation = self.list(own.excitation_starts, string);
            let (holes, particles) =
                (&integers[own.holes..][excitation.clone()], &integers[own.particles..][excitation]);
            let (rank, start) = (holes.len(), own.cofactors + integers[own.cofactor_starts + string]);
            for (at, hole) in holes.iter().enumerate() {
                for (to, particle) in (start + at * rank..).zip(particles) {
                    self.record[to] = self.record[own.table + hole * own.virtuals + particle];
                }
            }
            self.record[own.ratios + string] = adjugate(&mut self.record[start..][..rank * rank], rank);
        }
        for flag in
            [own.state + STATE_HAS_SLOPES, self.other.state + STATE_HAS_SLOPES, self.other.state + STATE_HAS_WEIGHTS]
        {
            self.record[flag] = 0.0;
        }
    }

    /// D over the product of the two references' determinants.
    pub(super) fn total(&mut self) -> f64 {
        let (own, tables) = (self.own, self.tables);
        if self.record[own.state + STATE_HAS_WEIGHTS] != 1.0 {
            for string in 0..own.strings {
                let terms = self.list(own.term_starts, string);
                let terms = tables.reals[own.term_coefficients..][terms.clone()]
                    .iter()
                    .zip(&tables.integers[own.partners..][terms]);
                self.record[own.weights + string] =
                    terms.map(|(coefficient, partner)| coefficient * self.record[self.other.ratios + partner]).sum();
            }
            self.record[own.state + STATE_HAS_WEIGHTS] = 1.0;
        }
        self.record[own.ratios..][..own.strings]
            .iter()
            .zip(&self.record[own.weights..])
            .map(|(ratio, weight)| ratio * weight)
            .sum()
    }

    /// Computes an electron's effective row, which stays right until the next move.
    #[inline]
    pub(super) fn prepare(&mut self, index: usize) {
        if self.own.virtuals > 0 {
            self.update_slopes();
            self.update_effective_row(index);
        }
    }

    fn update_slopes(&mut self) {
        let own = self.own;
        if self.record[own.state + STATE_HAS_SLOPES] == 1.0 {
            return;
        }
        let total = self.total();
        let scale = 1.0 / total;
        for slope in 0..own.electrons * own.virtuals {
            let entries = self.tables.integers[own.slope_entries..][self.list(own.slope_starts, slope)].as_chunks().0;
            let sum: f64 = entries
                .iter()
                .map(|[string, place]| self.record[own.weights + string] * self.record[own.cofactors + place])
                .sum();
            self.record[own.slopes + slope] = sum * scale;
        }
        (self.record[own.state + STATE_TOTAL], self.record[own.state + STATE_HAS_SLOPES]) = (total, 1.0);
    }

    fn update_effective_row(&mut self, index: usize) {
        let &SpinModel { electrons, virtuals, row, inverse_row, inverse, table, slopes, effective, .. } = self.own;
        let (effective, inverse, len) = (effective + index * row, inverse + index * inverse_row, electrons * virtuals);
        let parts = [
            effective..effective + electrons + virtuals,
            inverse..inverse + electrons,
            table..table + len,
            slopes..slopes + len,
        ];
        let Ok([effective, inverse, table, slopes]) = self.record.get_disjoint_mut(parts) else {
            unreachable!("a record's parts are apart")
        };
        let (occupied, added) = effective.split_at_mut(electrons);
        added.fill(0.0);
        for (slopes, factor) in slopes.chunks_exact(virtuals).zip(&*inverse) {
            added.iter_mut().zip(slopes).for_each(|(sum, slope)| *sum += factor * slope);
        }
        for ((to, table), own) in occupied.iter_mut().zip(table.chunks_exact(virtuals)).zip(&*inverse) {
            *to = own - table.iter().zip(&*added).map(|(entry, weight)| entry * weight).sum::<f64>();
        }
    }

    /// Whether D is 0 and this spin's moves can change that. An effective row must have been prepared.
    #[inline]
    pub(super) fn is_on_node(&self) -> bool {
        let state = &self.record[self.own.state..];
        state[STATE_SIGN] == 0.0 || (self.own.virtuals > 0 && state[STATE_TOTAL] == 0.0)
    }

    /// The prepared effective row of an electron, times each of the `C` padded rows that start at `values` in the record.
    #[inline]
    pub(super) fn ratios<const C: usize>(&self, index: usize, values: usize) -> [f64; C] {
        let &SpinModel { row, effective, .. } = self.own;
        dots(self.tables.level, &self.record[values..], row, &self.record[effective + index * row..][..row])
    }

    /// Gives an electron the proposal's MOs, once it has the proposal's coordinates.
    pub(super) fn accept(&mut self, index: usize, must_rebuild: bool) {
        let (
            &SpinModel { electrons, virtuals, row, inverse_row, values, inverse, table, state, .. },
            Tables { model, level, .. },
        ) = (self.own, self.tables);
        let (new, values) = (model.proposal + PROPOSAL_VALUES, values + index * 5 * row);
        self.record.copy_within(new..new + 5 * row, values);
        let [ratio] =
            dots(*level, &self.record[new..], row, &self.record[inverse + index * inverse_row..][..inverse_row]);
        if must_rebuild || !(1.0 / MAX_UPDATE_RATIO as f64..MAX_UPDATE_RATIO as f64).contains(&ratio.abs()) {
            return self.rebuild();
        }
        self.record[state + STATE_LOG] += ratio.abs().ln();
        self.record[state + STATE_SIGN] *= ratio.signum();
        let parts = [
            inverse..inverse + electrons * inverse_row,
            new..new + row,
            model.work..model.work + row,
            table..table + electrons * virtuals,
        ];
        let Ok([matrix, new, work, table]) = self.record.get_disjoint_mut(parts) else {
            unreachable!("a record's parts are apart")
        };
        replace_row(*level, matrix, index, new, ratio, &mut work[..inverse_row]);
        if virtuals > 0 {
            // What the old table fails to predict of the new virtual MOs.
            work[..virtuals].copy_from_slice(&new[electrons..][..virtuals]);
            for (table, value) in table.chunks_exact(virtuals).zip(&*new) {
                work.iter_mut().zip(table).for_each(|(rest, entry)| *rest -= value * entry);
            }
            self.add_to_table(index, model.work);
            self.update_strings();
        }
    }
}

/// Replaces a matrix with its adjugate, and returns its determinant.
fn adjugate(matrix: &mut [f64], rank: usize) -> f64 {
    match *matrix {
        [] => 1.0,
        [only] => {
            matrix[0] = 1.0;
            only
        }
        [a, b, c, d] => {
            matrix.copy_from_slice(&[d, -b, -c, a]);
            a * d - b * c
        }
        _ => {
            let found = invert(matrix, rank, &mut [0.0; MAX_EXCITATION][..rank]);
            let determinant = if found.log == 0.0 { found.factor } else { found.factor * found.log.exp() };
            matrix.iter_mut().for_each(|entry| *entry *= determinant);
            determinant
        }
    }
}
