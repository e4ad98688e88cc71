//! The overlap integrals of the AOs.
//!
//! Each AO is a polynomial times a sum of Gaussians. The integrals of the monomials factor into one for each axis,
//! which the recurrence of Obara and Saika gives.

use std::f64::consts::PI;

use super::basis_set::{BasisSet, Shell};
use super::polynomials::{self, Monomial, Polynomial};
use crate::base::error::{Result, fail, try_filled};
use crate::base::headroom;
use crate::base::types::FERRY_MAX_ANG_MOM;

/// The matrix of this many AOs takes 8.6 GB.
const MAX_OVERLAP_AOS: usize = 1 << 15;
/// The time grows with the square of the primitives that reach one another.
const MAX_OVERLAP_PRIMITIVES: usize = 1 << 18;
/// An odd power of r is rounded up, which adds one to the largest degree.
const POWERS: usize = FERRY_MAX_ANG_MOM as usize + 2;
/// A primitive with an odd power of r becomes this many.
const NODES: i32 = 56;
/// Two Gaussians whose product is below the exponential of minus this are too far apart to count, at any degree.
const NEGLIGIBLE_EXPONENT: f64 = 100.0;

/// A shell whose power of r has gone into its polynomials and its primitives.
struct PlainShell {
    centre: [f64; 3],
    degree: usize,
    monomials: Vec<Monomial>,
    /// For each AO, its terms as an index into `monomials` and a coefficient.
    aos: Vec<Vec<(usize, f64)>>,
    first_ao: usize,
    primitives: Vec<(f64, f64)>,
    least_exponent: f64,
}

/// Returns the matrix `[ao][ao]`.
pub(crate) fn overlap_matrix(basis: &BasisSet) -> Result<Vec<f64>> {
    let ao_num = basis.ao_num();
    if ao_num > MAX_OVERLAP_AOS {
        fail!(FERRY_ERROR_LIMIT, "the basis has {ao_num} AOs, and the limit for their overlap is {MAX_OVERLAP_AOS}");
    }
    let count = |shell: &Shell| shell.primitives.len() * if shell.r_power % 2 == 1 { NODES as usize } else { 1 };
    let primitives: usize = basis.shells.iter().map(count).sum();
    if primitives > MAX_OVERLAP_PRIMITIVES {
        fail!(
            FERRY_ERROR_LIMIT,
            "the overlap needs {primitives} primitives, and the limit is {MAX_OVERLAP_PRIMITIVES}"
        );
    }
    let mut matrix = try_filled(0.0, ao_num * ao_num, "the overlap matrix")?;
    let shells = basis.shells.iter().map(|shell| PlainShell::new(basis, shell)).collect::<Result<Vec<_>>>()?;
    let mut integrals = Vec::new();
    for (index, a) in shells.iter().enumerate() {
        for b in &shells[..=index] {
            let distance2: f64 = (0..3).map(|axis| (a.centre[axis] - b.centre[axis]).powi(2)).sum();
            if distance2 / (1.0 / a.least_exponent + 1.0 / b.least_exponent) > NEGLIGIBLE_EXPONENT {
                continue;
            }
            integrate_monomials(a, b, distance2, &mut integrals);
            for (row, terms_a) in (a.first_ao..).zip(&a.aos) {
                for (column, terms_b) in (b.first_ao..).zip(&b.aos) {
                    let with_b = |i: usize| -> f64 {
                        terms_b.iter().map(|&(j, coefficient)| coefficient * integrals[i * b.monomials.len() + j]).sum()
                    };
                    let overlap = terms_a.iter().map(|&(i, coefficient)| coefficient * with_b(i)).sum();
                    (matrix[row * ao_num + column], matrix[column * ao_num + row]) = (overlap, overlap);
                }
            }
        }
    }
    Ok(matrix)
}

impl PlainShell {
    fn new(basis: &BasisSet, shell: &Shell) -> Result<Self> {
        let is_odd = shell.r_power % 2 == 1;
        headroom::ensure(shell.primitives.len() * if is_odd { 2048 } else { 32 }, "the overlap")?;
        let degree = shell.ang_mom + shell.r_power.next_multiple_of(2);
        let monomials: Vec<_> = polynomials::monomials(degree).collect();
        let terms = |(polynomial, factor): (&Polynomial, &f64)| {
            let polynomial =
                (0..shell.r_power.div_ceil(2)).fold(polynomial.clone(), |it, _| polynomials::times_r2(&it));
            let index = |monomial| monomials.iter().position(|&it| it == monomial).unwrap_or_default();
            polynomial.into_iter().map(|(monomial, coefficient)| (index(monomial), factor * coefficient)).collect()
        };
        let aos = basis.polynomials_of(shell).iter().zip(&basis.ao_factor[shell.aos.clone()]).map(terms).collect();
        let primitives =
            if is_odd { shell.primitives.iter().flat_map(divided_by_r).collect() } else { shell.primitives.clone() };
        let least_exponent = primitives.iter().fold(f64::MAX, |least, &(exponent, _)| least.min(exponent));
        Ok(Self { centre: shell.centre, degree, monomials, aos, first_ao: shell.aos.start, primitives, least_exponent })
    }
}

/// A Gaussian divided by r, as a sum of Gaussians.
///
/// 1 / r is the integral of exp(-t^2 r^2) / sqrt(pi) over all t. With t = sqrt(exponent) sinh(u), the trapezoidal
/// rule in u converges exponentially, and gives overlaps to about ten digits.
fn divided_by_r(&(exponent, weight): &(f64, f64)) -> impl Iterator<Item = (f64, f64)> + use<> {
    const STEP: f64 = 0.2;
    (0..NODES).map(move |node| {
        let stretch = (STEP * (f64::from(node) + 0.5)).cosh();
        (exponent * stretch * stretch, weight * 2.0 * STEP * (exponent / PI).sqrt() * stretch)
    })
}

/// Sets `integrals` to `[monomial of a][monomial of b]`, with each shell's radial part.
fn integrate_monomials(a: &PlainShell, b: &PlainShell, distance2: f64, integrals: &mut Vec<f64>) {
    integrals.clear();
    integrals.resize(a.monomials.len() * b.monomials.len(), 0.0);
    let mut tables = [[[0.0; POWERS]; POWERS]; 3];
    for &(exponent_a, weight_a) in &a.primitives {
        for &(exponent_b, weight_b) in &b.primitives {
            let total = exponent_a + exponent_b;
            let decay = exponent_a / total * exponent_b * distance2;
            if decay > NEGLIGIBLE_EXPONENT {
                continue;
            }
            for (axis, table) in tables.iter_mut().enumerate() {
                let a_to_b = b.centre[axis] - a.centre[axis];
                let offsets = [exponent_b / total * a_to_b, -exponent_a / total * a_to_b];
                fill_moments(table, [a.degree, b.degree], offsets, 0.5 / total);
            }
            let scale = weight_a * weight_b * (-decay).exp() * (PI / total) * (PI / total).sqrt();
            for (row, powers_a) in integrals.chunks_mut(b.monomials.len()).zip(&a.monomials) {
                let [x, y, z] = [0, 1, 2].map(|axis| &tables[axis][powers_a[axis]]);
                for (integral, &[i, j, k]) in row.iter_mut().zip(&b.monomials) {
                    *integral += scale * x[i] * y[j] * z[k];
                }
            }
        }
    }
}

/// Sets `table[i][j]` to the mean of (u + `from_a`)^i (u + `from_b`)^j, for a normal u of mean 0.
fn fill_moments(table: &mut [[f64; POWERS]; POWERS], degrees: [usize; 2], [from_a, from_b]: [f64; 2], variance: f64) {
    table[0][0] = 1.0;
    for i in 0..=degrees[0] {
        let below = i.saturating_sub(1);
        if i > 0 {
            table[i][0] = from_a * table[below][0] + variance * below as f64 * table[i.saturating_sub(2)][0];
        }
        for j in 0..degrees[1] {
            let lowered = i as f64 * table[below][j] + j as f64 * table[i][j.saturating_sub(1)];
            table[i][j + 1] = from_b * table[i][j] + variance * lowered;
        }
    }
}
