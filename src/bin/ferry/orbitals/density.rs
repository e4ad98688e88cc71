//! Electron densities, from the one-particle density matrix in the basis of the MOs.

use anyhow::{Context, Result};

use super::state::{Determinants, Spin, State};

/// The density at a point is the sum over p and q of matrix[p][q] * MO_p * MO_q.
pub struct Density {
    /// The MOs that the density needs.
    pub mos: Vec<usize>,
    /// The lower triangle of the matrix among `mos`. Each row starts on the diagonal, runs left, and leaves out its
    /// last zeros. So a single determinant costs one product for each MO.
    rows: Vec<Vec<f64>>,
}

/// A determinant with one electron taken out.
struct Hole {
    /// A hash of the electrons that remain.
    remainder: u128,
    /// The MO that the electron left.
    mo: usize,
    /// The determinant's coefficient, times the sign of moving that electron to the front.
    amplitude: f64,
}

impl Density {
    /// The density of the electrons of one spin, or of both for `None`.
    pub fn of_electrons(state: &State, spin: Option<Spin>) -> Result<Self> {
        Self::new(state, &[(spin, 1.0)])
    }

    /// The density of the up electrons minus that of the down electrons.
    pub fn of_spin(state: &State) -> Result<Self> {
        Self::new(state, &[(Some(Spin::Up), 1.0), (Some(Spin::Down), -1.0)])
    }

    fn new(state: &State, parts: &[(Option<Spin>, f64)]) -> Result<Self> {
        let mo_num = state.info.mo_num as usize;
        let Ok(determinants) = &state.determinants else {
            let mos = state.occupied(None)?;
            let mut rows = vec![vec![0.0]; mos.len()];
            for &(spin, weight) in parts {
                let occupations = state.occupations(spin)?;
                rows.iter_mut().zip(&mos).for_each(|(row, &mo)| row[0] += weight * occupations[mo]);
            }
            return Ok(Self { mos, rows });
        };
        let mut is_used = vec![false; mo_num];
        for (index, spin) in (0..determinants.coefficients.len()).flat_map(|it| Spin::BOTH.map(|spin| (it, spin))) {
            determinants.occupied(index, spin).for_each(|mo| is_used[mo] = true);
        }
        let mos: Vec<_> = (0..mo_num).filter(|&mo| is_used[mo]).collect();
        anyhow::ensure!(!mos.is_empty(), "the file has no occupied MO");
        let mut density = Self { rows: vec![vec![0.0]; mos.len()], mos };
        for &(wanted, weight) in parts {
            for spin in Spin::BOTH.into_iter().filter(|&spin| wanted.is_none_or(|wanted| wanted == spin)) {
                density.add_electrons(determinants, mo_num, spin, weight)?;
            }
        }
        Ok(density)
    }

    /// Adds `weight` times the density matrix of one spin. Two determinants contribute to it only if they become the
    /// same when each loses one electron.
    fn add_electrons(&mut self, determinants: &Determinants, mo_num: usize, spin: Spin, weight: f64) -> Result<()> {
        // A set of electrons is hashed as the XOR of a random number for each.
        let mut random = fastrand::Rng::with_seed(1);
        let keys: Vec<_> = (0..mo_num).map(|_| [random.u128(..), random.u128(..)]).collect();
        let hash_of_spin =
            |index, spin| determinants.occupied(index, spin).fold(0, |it, mo| it ^ keys[mo][spin as usize]);
        let largest = determinants.coefficients[determinants.leading().0];
        let term = |(index, coefficient): (usize, &f64)| {
            (hash_of_spin(index, Spin::Up) ^ hash_of_spin(index, Spin::Down), index, coefficient / largest)
        };
        let mut terms: Vec<_> = determinants.coefficients.iter().enumerate().map(term).collect();
        // A list may have a determinant more than once.
        terms.sort_by_key(|&(hash, ..)| hash);
        terms.dedup_by(|later, first| (later.0 == first.0).then(|| first.2 += later.2).is_some());
        let norm: f64 = terms.iter().map(|(.., coefficient)| coefficient * coefficient).sum();
        anyhow::ensure!(norm > 0.0, "the file's determinants cancel, so it has no density");

        // An MO that every determinant fills adds only to the diagonal, and needs no holes.
        let mut uses = vec![0; mo_num];
        terms.iter().flat_map(|&(_, index, _)| determinants.occupied(index, spin)).for_each(|mo| uses[mo] += 1);
        (0..mo_num).filter(|&mo| uses[mo] == terms.len()).for_each(|mo| self.add(mo, mo, weight));
        let mut holes = Vec::new();
        let count = uses.iter().filter(|&&uses| uses < terms.len()).sum();
        holes.try_reserve_exact(count).context("the host has no room for the density of so many determinants")?;
        for &(hash, index, coefficient) in &terms {
            for (place, mo) in determinants.occupied(index, spin).enumerate().filter(|&(_, mo)| uses[mo] < terms.len())
            {
                let amplitude = if place % 2 == 0 { coefficient } else { -coefficient };
                holes.push(Hole { remainder: hash ^ keys[mo][spin as usize], mo, amplitude });
            }
        }
        holes.sort_unstable_by_key(|hole| (hole.remainder, hole.mo));
        for group in holes.chunk_by(|a, b| a.remainder == b.remainder) {
            for (place, a) in group.iter().enumerate() {
                group[..=place].iter().for_each(|b| self.add(a.mo, b.mo, weight * a.amplitude * b.amplitude / norm));
            }
        }
        Ok(())
    }

    /// Adds to matrix[p][q] and to matrix[q][p], where q is at most p.
    fn add(&mut self, p: usize, q: usize, value: f64) {
        let [p, q] = [p, q].map(|mo| self.mos.partition_point(|&it| it < mo));
        let row = &mut self.rows[p];
        row.resize(row.len().max(p - q + 1), 0.0);
        row[p - q] += if p == q { value } else { 2.0 * value };
    }

    /// The density at a point, from the values of [`Self::mos`] there.
    pub fn at(&self, values: &[f64]) -> f64 {
        let row_sum = |(p, row): (usize, &Vec<f64>)| {
            row.iter().zip(values[..=p].iter().rev()).map(|(weight, value)| weight * value).sum::<f64>() * values[p]
        };
        self.rows.iter().enumerate().map(row_sum).sum()
    }
}
