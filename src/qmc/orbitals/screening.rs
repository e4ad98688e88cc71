//! Finds each primitive's cutoff: the distance from its nucleus beyond which it is dropped.
//!
//! A primitive is dropped where a bound on its contribution to the value, the gradient and the Laplacian is below its
//! share of the tolerance. Every back end uses the same cutoffs.

use super::accuracy::{Accuracy, Precision};
use crate::base::error::{Result, fail};
use crate::qmc::system::basis_set::{BasisSet, Shell};

/// Past this value of exponent times r^2, a primitive is about to underflow, and is always dropped.
const UNDERFLOW: f64 = 700.0;
/// A bound on any one term in single precision. It leaves room for the derivatives' constants, and for the sums.
const MAX_SINGLE_TERM: f64 = 1e35;
/// A coefficient up to this size cannot make an AO that underflowed significant.
const MAX_SINGLE_COEFFICIENT: f64 = 1e15;

#[derive(Clone, Copy)]
pub(super) struct Primitive {
    pub(super) exponent: f64,
    pub(super) weight: f64,
    /// The primitive is evaluated where r^2 is below this.
    pub(super) cutoff_r2: f64,
}

/// Returns each shell's primitives by decreasing cutoff, so that a sum can stop at the first that is out of range.
/// `importance` is each AO's weight in the results: 1 for the AOs themselves, and its largest coefficient for MOs.
pub(super) fn screen(
    basis: &BasisSet,
    accuracy: Accuracy,
    importance: impl Fn(usize) -> f64,
) -> Result<Vec<Vec<Primitive>>> {
    let screen_shell = |shell: &Shell| {
        let scale = shell.aos.clone().map(|ao| basis.ao_factor[ao].abs() * importance(ao)).fold(0.0, f64::max);
        let share = accuracy.negligible() / shell.primitives.len() as f64;
        let primitive = |&(exponent, weight): &(f64, f64)| Primitive {
            exponent,
            weight,
            cutoff_r2: cutoff_r2(exponent, shell, weight.abs() * scale, share),
        };
        let mut primitives: Vec<_> = shell.primitives.iter().map(primitive).collect();
        // Ties are broken too, so that the order in which they were given cannot change a sum.
        primitives.sort_by(|a, b| {
            b.cutoff_r2
                .total_cmp(&a.cutoff_r2)
                .then(a.exponent.total_cmp(&b.exponent))
                .then(a.weight.total_cmp(&b.weight))
        });
        primitives
    };
    let primitives: Vec<_> = basis.shells.iter().map(screen_shell).collect();
    check_range(accuracy.precision, basis, &primitives, &importance)?;
    Ok(primitives)
}

/// Refuses a basis whose terms would overflow the precision. `importance` is as in [`screen`].
fn check_range(
    precision: Precision,
    basis: &BasisSet,
    primitives: &[Vec<Primitive>],
    importance: impl Fn(usize) -> f64,
) -> Result<()> {
    if precision == Precision::Double {
        return Ok(());
    }
    for (shell, primitives) in basis.shells.iter().zip(primitives) {
        let factor = basis.ao_factor[shell.aos.clone()].iter().fold(1f64, |largest, it| largest.max(it.abs()));
        let coefficient = shell.aos.clone().map(&importance).fold(1.0, f64::max);
        if coefficient > MAX_SINGLE_COEFFICIENT {
            fail!(
                FERRY_ERROR_LIMIT,
                "an MO coefficient has the size {coefficient:e}, and single precision takes up to \
                 {MAX_SINGLE_COEFFICIENT:e}; normalise the MOs, or use FERRY_PRECISION_DOUBLE"
            );
        }
        let fits = |it: &Primitive| {
            let near = it.weight.abs().max(1.0) * factor * coefficient * it.exponent.max(1.0).powi(2);
            let far = it.cutoff_r2.sqrt().powi((shell.ang_mom + shell.r_power).max(2) as i32);
            near.max(far) <= MAX_SINGLE_TERM
        };
        if let Some(Primitive { exponent, weight, .. }) = primitives.iter().find(|it| !fits(it)) {
            fail!(
                FERRY_ERROR_LIMIT,
                "a primitive with l = {}, exponent {exponent:e} and weight {weight:e} would overflow single \
                 precision; use FERRY_PRECISION_DOUBLE for this basis",
                shell.ang_mom
            );
        }
    }
    Ok(())
}

/// An r^2 beyond which `size * factor(r) * exp(-exponent r^2)` stays under `tolerance`.
fn cutoff_r2(exponent: f64, shell: &Shell, size: f64, tolerance: f64) -> f64 {
    // A monomial or a solid harmonic is at most r^l, and each derivative brings a factor of at most l / r.
    // A factor r^n counts as n more of l, and adds 2n to the Laplacian's constant.
    let degree = shell.ang_mom + shell.r_power;
    let (l, n) = (degree as f64, shell.r_power as f64);
    let factor = |r2: f64| {
        let (r, u) = (r2.sqrt(), exponent * r2);
        let gradient = (l + 2.0 * u) / r;
        let laplacian = (l * (l - 1.0) + 2.0 * n + (4.0 * l + 6.0) * u + 4.0 * u * u) / r2;
        r.powi(degree as i32) * gradient.max(laplacian).max(1.0)
    };
    if size == 0.0 {
        return 0.0;
    }
    // The factor rises with r, so this iteration approaches the cutoff from above, and every step is a safe one.
    let mut u = UNDERFLOW;
    if tolerance > 0.0 {
        for _ in 0..4 {
            u = u.min(size.ln() - tolerance.ln() + factor(u / exponent).ln());
            if u <= 0.0 {
                return 0.0;
            }
        }
    }
    u / exponent
}
