//! Finds why MOs are not orthonormal, by trying to undo the mistakes that converters make.
//!
//! Each step takes the one repair that brings a sample of the MOs closest to orthonormal: a factor on some components
//! of one angular momentum, or another order of them. A cause is named only if the repairs remove the deviation.

use std::f64::consts::PI;

use super::basis_set::{BasisSet, Shell};
use super::matrix::{Matrix, dot};
use super::polynomials;
use crate::base::error::Result;

/// MOs whose overlap is further than this from the identity are not orthonormal. Sound files reach 3e-5.
pub const TOLERANCE: f64 = 1e-3;
const SAMPLE_MOS: usize = 32;
const MAX_STEPS: usize = 100;
/// The search gives up after this many multiplications, which take about a second.
const BUDGET: usize = 1 << 31;
/// A step must leave no more than this share of the squared deviations.
const LEAST_PROGRESS: f64 = 0.97;
/// Above this angular momentum, there are too many pairs of components to try.
const MAX_REORDERED_ANG_MOM: usize = 4;
const SHELL_LETTERS: [char; 11] = ['s', 'p', 'd', 'f', 'g', 'h', 'i', 'k', 'l', 'm', 'n'];

/// `mos` is `[mo][ao]`, and `mo_overlap` is their overlap matrix.
pub(super) fn likely_cause(
    basis: &BasisSet,
    ao_overlap: &Matrix,
    mos: &Matrix,
    mo_overlap: &Matrix,
) -> Result<Option<String>> {
    let (mo_num, ao_num, norm) = (mos.rows(), mos.columns, mo_overlap.at(0, 0));
    if norm > 0.0 && mo_overlap.distance_from_identity(norm) < TOLERANCE * norm {
        let note = [(4.0 * PI, " (4 pi)"), (0.25 / PI, " (1 / 4 pi)")].into_iter().find(|it| is_close(it.0, norm));
        let note = note.map_or("", |(_, note)| note);
        return Ok(Some(format!("a constant factor: the square of every MO integrates to {norm:.5}{note}")));
    }
    if (0..mo_num).any(|mo| mo_overlap.at(mo, mo) == 0.0) {
        return Ok(Some("that some MOs are 0 everywhere".into()));
    }
    if mo_num > ao_num {
        return Ok(Some("more MOs than AOs: if they are of two spins, the file needs mo_spin".into()));
    }

    // Each AO's own factor may be at fault, before any that a whole kind of AO shares.
    let starts: [(&str, &dyn Fn(usize) -> f64); 3] = [
        ("", &|_| 1.0),
        ("the normalisation of the AOs: the MOs need AOs of norm 1, and these have other norms", &|ao| {
            ao_overlap.at(ao, ao).sqrt()
        }),
        ("the normalisation of the AOs: the MO coefficients already include ao_normalization", &|ao| {
            basis.ao_factor[ao]
        }),
    ];
    let sample = mo_num.min(SAMPLE_MOS);
    let mut explanations = Vec::new();
    for (first_cause, divisor) in starts {
        let mos = Matrix::from_fn(sample, ao_num, |row, ao| mos.at(row * mo_num / sample, ao) / divisor(ao))?;
        let mut search = Search::new(basis, ao_overlap, mos)?;
        if search.run()? {
            let first_cause = (!first_cause.is_empty()).then(|| first_cause.to_owned());
            explanations.push(first_cause.into_iter().chain(search.causes()).collect::<Vec<_>>());
        }
        // No cause means that the sample missed the faulty MOs, and one cause cannot be bettered.
        if explanations.last().is_some_and(|causes| causes.len() <= 1) {
            break;
        }
    }
    match explanations.into_iter().min_by_key(Vec::len).filter(|causes| !causes.is_empty()) {
        Some(causes) => Ok(Some(causes.join("; "))),
        None => single_shells(basis, ao_overlap, mos),
    }
}

/// Finds the shells that have a wrong factor of their own. With as many MOs as AOs, the coefficients C imply the AOs'
/// overlap, as the inverse of C^T C, and so the norm that each AO should have.
fn single_shells(basis: &BasisSet, ao_overlap: &Matrix, mos: &Matrix) -> Result<Option<String>> {
    let size = mos.columns;
    if mos.rows() != size {
        return Ok(None);
    }
    let by_ao = Matrix::from_fn(size, size, |ao, mo| mos.at(mo, ao))?;
    let mut factors = by_ao.times_transposed(&by_ao)?.diagonal_of_inverse()?;
    factors.iter_mut().enumerate().for_each(|(ao, factor)| *factor = (*factor / ao_overlap.at(ao, ao)).sqrt());
    // Rounded coefficients blur the factors, so those near 1 are taken to be 1.
    factors.iter_mut().filter(|factor| is_close(**factor, 1.0)).for_each(|factor| *factor = 1.0);
    let repaired = Matrix::from_fn(size, size, |mo, ao| mos.at(mo, ao) * factors[ao])?;
    if repaired.times_transposed(ao_overlap)?.times_transposed(&repaired)?.distance_from_identity(1.0) > TOLERANCE {
        return Ok(None);
    }
    let wrong_factor = |shell: &Shell| factors[shell.aos.clone()].iter().copied().find(|&factor| factor != 1.0);
    let mut wrong = basis.shells.iter().filter_map(|shell| Some((shell, wrong_factor(shell)?)));
    Ok(wrong.next().map(|(Shell { number, ang_mom, .. }, factor)| {
        format!(
            "the normalisation of {} of the shells: the first, shell {number} (l = {ang_mom}, counted from 0), lacks a \
             factor of {factor:.4}",
            1 + wrong.count()
        )
    }))
}

/// The shells of one angular momentum, and what the repairs have done to them so far.
struct Family {
    ang_mom: usize,
    /// For each component, its AO in each shell.
    aos: Vec<Vec<usize>>,
    /// For each component, the one in the file that its coefficients came from, and the factor that they have had.
    sources: Vec<(usize, f64)>,
}

/// A change to the coefficients of one family.
#[derive(Clone)]
enum Repair {
    /// Multiplies these components by one factor.
    Scale(Vec<usize>),
    /// Gives each component the coefficients of the one at its place in `order`. The AOs' factors may be as
    /// misplaced as the coefficients, and then move with them.
    Reorder { order: Vec<usize>, moves_factors: bool },
}

/// A repair with its effect: it adds `amount` times `change`, which is `[mo][one of aos]`, to the coefficients.
struct Trial {
    repair: Repair,
    aos: Vec<usize>,
    change: Matrix,
    amount: f64,
    /// The sum of the squared deviations afterwards.
    residual: f64,
}

struct Search<'a> {
    basis: &'a BasisSet,
    ao_overlap: &'a Matrix,
    families: Vec<Family>,
    mos: Matrix,
    multiplications: usize,
}

impl<'a> Search<'a> {
    fn new(basis: &'a BasisSet, ao_overlap: &'a Matrix, mos: Matrix) -> Result<Self> {
        crate::base::headroom::ensure(64 * basis.ao_num(), "the check of orthonormality")?;
        let family = |(ang_mom, components): (usize, &Vec<_>)| Family {
            ang_mom,
            aos: vec![Vec::new(); components.len()],
            sources: (0..components.len()).map(|component| (component, 1.0)).collect(),
        };
        let mut families: Vec<_> = basis.polynomials.iter().enumerate().map(family).collect();
        let mut shells: Vec<_> = basis.shells.iter().collect();
        shells.sort_by_key(|shell| shell.number);
        for shell in shells {
            shell.components().zip(shell.aos.clone()).for_each(|(it, ao)| families[shell.ang_mom].aos[it].push(ao));
        }
        families.retain(|family| !family.aos[0].is_empty());
        Ok(Self { basis, ao_overlap, families, mos, multiplications: 0 })
    }

    /// Makes repairs while they help. Returns whether the sample is then orthonormal.
    fn run(&mut self) -> Result<bool> {
        for step in 0.. {
            let projections = self.mos.times_transposed(self.ao_overlap)?;
            let overlap = projections.times_transposed(&self.mos)?;
            let deviation = overlap.distance_from_identity(1.0);
            let error = Matrix::from_fn(overlap.rows(), overlap.rows(), |i, j| overlap.at(i, j) - f64::from(i == j))?;
            self.multiplications += self.mos.values.len() * self.mos.columns;
            let may_go_on = step < MAX_STEPS && deviation > 0.1 * TOLERANCE && deviation.is_finite();
            match may_go_on.then(|| self.best_trial(&projections, &error)).transpose()?.flatten() {
                Some((family, trial)) => self.apply(family, trial),
                None => return Ok(deviation < TOLERANCE),
            }
        }
        Ok(false)
    }

    /// `projections` is the MOs times the AOs' overlap, and `error` is the MOs' overlap minus the identity.
    fn best_trial(&mut self, projections: &Matrix, error: &Matrix) -> Result<Option<(usize, Trial)>> {
        let (mut best, mut least) = (None, LEAST_PROGRESS * dot(&error.values, &error.values));
        for (index, family) in self.families.iter().enumerate() {
            for repair in family.repairs(self.basis.spherical) {
                if self.multiplications > BUDGET {
                    return Ok(None);
                }
                let trial = self.try_repair(family, repair, projections, error)?;
                self.multiplications += trial.change.values.len() * (trial.aos.len() + 3 * SAMPLE_MOS);
                if trial.residual < least {
                    (least, best) = (trial.residual, Some((index, trial)));
                }
            }
        }
        Ok(best)
    }

    fn try_repair(&self, family: &Family, repair: Repair, projections: &Matrix, error: &Matrix) -> Result<Trial> {
        let (mos, sample) = (&self.mos, self.mos.rows());
        let aos_of =
            |components: &[usize]| components.iter().flat_map(|&it| family.aos[it].clone()).collect::<Vec<_>>();
        let (aos, change) = match &repair {
            Repair::Scale(components) => {
                let aos = aos_of(components);
                let change = Matrix::from_fn(sample, aos.len(), |mo, k| mos.at(mo, aos[k]))?;
                (aos, change)
            }
            Repair::Reorder { order, moves_factors } => {
                let (to, from): (Vec<_>, Vec<_>) = order.iter().enumerate().filter(|(to, from)| to != *from).unzip();
                let (to, from, factors) = (aos_of(&to), aos_of(&from), &self.basis.ao_factor);
                let ratio = |k: usize| if *moves_factors { factors[from[k]] / factors[to[k]] } else { 1.0 };
                let change =
                    Matrix::from_fn(sample, to.len(), |mo, k| ratio(k) * mos.at(mo, from[k]) - mos.at(mo, to[k]))?;
                (to, change)
            }
        };
        // The error becomes error + amount * linear + amount^2 * quadratic.
        let half = change.times_transposed(&Matrix::from_fn(sample, aos.len(), |mo, k| projections.at(mo, aos[k]))?)?;
        let linear = Matrix::from_fn(sample, sample, |i, j| half.at(i, j) + half.at(j, i))?;
        let among_aos = Matrix::from_fn(aos.len(), aos.len(), |i, j| self.ao_overlap.at(aos[i], aos[j]))?;
        let quadratic = change.times_transposed(&among_aos)?.times_transposed(&change)?;
        let [e, l, q] = [&error.values, &linear.values, &quadratic.values];
        let quartic = [dot(q, q), 2.0 * dot(l, q), dot(l, l) + 2.0 * dot(e, q), 2.0 * dot(e, l), dot(e, e)];
        let residual = |amount: f64| quartic.iter().fold(0.0, |sum, coefficient| sum * amount + coefficient);
        let amount = match repair {
            Repair::Scale(_) => best_factor(|factor| residual(factor - 1.0)) - 1.0,
            Repair::Reorder { .. } => 1.0,
        };
        Ok(Trial { repair, aos, change, amount, residual: residual(amount) })
    }

    fn apply(&mut self, family: usize, Trial { repair, aos, change, amount, .. }: Trial) {
        for (mo, coefficients) in self.mos.values.chunks_mut(self.mos.columns).enumerate() {
            aos.iter().zip(change.row(mo)).for_each(|(&ao, change)| coefficients[ao] += amount * change);
        }
        let sources = &mut self.families[family].sources;
        match repair {
            Repair::Scale(components) => components.into_iter().for_each(|it| sources[it].1 *= 1.0 + amount),
            Repair::Reorder { order, .. } => *sources = order.into_iter().map(|from| sources[from]).collect(),
        }
    }

    fn causes(&self) -> Vec<String> {
        self.families.iter().flat_map(|family| family.causes(self.basis.spherical)).collect()
    }
}

impl Family {
    fn repairs(&self, spherical: bool) -> Vec<Repair> {
        let (l, all) = (self.ang_mom, (0..self.aos.len()).collect::<Vec<_>>());
        // These components share a normalisation: those of one |m|, or those whose powers differ only in order.
        let sorted = |mut powers: [usize; 3]| {
            powers.sort();
            powers
        };
        let kinds: Vec<_> = match spherical {
            true => all.iter().map(|component| [component.div_ceil(2), 0, 0]).collect(),
            false => polynomials::monomials(l).map(sorted).collect(),
        };
        let mut groups = vec![all.clone()];
        for kind in &kinds {
            let group: Vec<_> = all.iter().copied().filter(|&component| kinds[component] == *kind).collect();
            if !groups.contains(&group) {
                groups.push(group);
            }
        }

        let mut orders = Vec::new();
        if spherical && l > 0 {
            // Most programs go from m = -l to +l, except that their p shells are x, y, z.
            orders.push(all.iter().map(|&it| if it % 2 == 1 { l + it.div_ceil(2) } else { l - it / 2 }).collect());
            orders.extend((l == 1).then(|| vec![2, 0, 1]));
        } else if l == 2 {
            // Gaussian, GAMESS and Molden have xx, yy, zz, xy, xz, yz.
            orders.push(vec![0, 3, 4, 1, 5, 2]);
        }
        for first in (0..all.len()).filter(|_| l <= MAX_REORDERED_ANG_MOM) {
            orders.extend((0..first).map(|second| {
                let mut order = all.clone();
                order.swap(first, second);
                order
            }));
        }
        let variants: &[bool] = if spherical || l < 2 { &[false] } else { &[false, true] };
        let reorder = |order: &Vec<usize>| {
            variants
                .iter()
                .map(|&moves_factors| Repair::Reorder { order: order.clone(), moves_factors })
                .collect::<Vec<_>>()
        };
        groups.into_iter().map(Repair::Scale).chain(orders.iter().flat_map(reorder)).collect()
    }

    fn causes(&self, spherical: bool) -> Vec<String> {
        let (letter, mut causes) = (SHELL_LETTERS[self.ang_mom], Vec::new());
        let name = |component: usize| polynomials::component_name(self.ang_mom, spherical, component);
        let mut in_file: Vec<_> = (0..self.sources.len()).collect();
        in_file.sort_by_key(|&component| self.sources[component].0);
        if !in_file.is_sorted() {
            let order: Vec<_> = in_file.into_iter().map(name).collect();
            causes.push(format!("the order of components: {letter} shells seem to be stored as {}", order.join(" ")));
        }
        let factors: Vec<_> = self.sources.iter().map(|&(_, factor)| factor).collect();
        if factors.iter().any(|&factor| !is_close(factor, 1.0)) {
            let subject = format!("the normalisation of one angular momentum: {letter} shells (l = {})", self.ang_mom);
            causes.push(if factors.iter().all(|&factor| is_close(factor, factors[0])) {
                format!("{subject} lack a factor of {:.4}", factors[0])
            } else {
                // One component stands for all that have its factor.
                let is_new = |it: &usize| ![1.0].iter().chain(&factors[..*it]).any(|&old| is_close(old, factors[*it]));
                let parts = (0..factors.len()).filter(is_new).map(|it| format!("{:.4} on {}", factors[it], name(it)));
                format!("{subject} lack factors such as {}", parts.collect::<Vec<_>>().join(", "))
            });
        }
        causes
    }
}

/// The factor, of either sign and of a size from 1e-4 to 1e4, at which `residual` is least.
fn best_factor(residual: impl Fn(f64) -> f64) -> f64 {
    const STEPS_PER_DECADE: i32 = 16;
    // Of two equal factors, the first wins. So the positive ones come first.
    let least = |factors: &mut dyn Iterator<Item = f64>| {
        factors.min_by(|&a, &b| residual(a).total_cmp(&residual(b))).unwrap_or(1.0)
    };
    let mut ratio = 10f64.powf(1.0 / f64::from(STEPS_PER_DECADE));
    let sizes = (-4 * STEPS_PER_DECADE..=4 * STEPS_PER_DECADE).map(|step| ratio.powi(step));
    let mut candidates = [1.0, -1.0].map(|sign| least(&mut sizes.clone().map(|size| sign * size)));
    for _ in 0..24 {
        ratio = ratio.sqrt();
        candidates = candidates.map(|factor| least(&mut [factor, factor * ratio, factor / ratio].into_iter()));
    }
    let [positive, negative] = candidates;
    // Where symmetry leaves the sign open, rounding must not choose it.
    if residual(negative) < residual(positive) - 1e-6 * residual(1.0) { negative } else { positive }
}

fn is_close(a: f64, b: f64) -> bool {
    (a - b).abs() <= 0.5 * TOLERANCE * b.abs()
}
