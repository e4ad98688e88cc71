//! Products, updates and inverses of small matrices. Rows that are read as vectors are padded to whole cache lines.

use macro_rules_attribute::apply;

use super::vectors::{get, put, vectorised};
use crate::backend::cpu::simd::{Level, Vector};

/// It stands in for a pivot of 0. The determinant times the inverse is then still the adjugate, to rounding.
const TINY_PIVOT: f64 = 1e-18;

/// `factor` exp(`log`), which stays in range for any size of matrix.
pub(super) struct Determinant {
    pub(super) log: f64,
    pub(super) factor: f64,
    pub(super) is_singular: bool,
}

#[inline(always)]
fn dot<V: Vector>(row: &[f64], weights: &[f64]) -> f64 {
    let mut sum = V::splat(0.0);
    for (row, weights) in row.chunks_exact(V::LANES).zip(weights.chunks_exact(V::LANES)) {
        sum = get::<V>(row, 0).mul_add(get(weights, 0), sum);
    }
    sum.total()
}

/// Multiplies `weights` by each of `C` rows, which are `stride` apart.
#[apply(vectorised!)]
pub(super) fn dots<'a, V, const C: usize>(
    level: Level,
    rows: &'a [f64],
    stride: usize,
    weights: &'a [f64],
) -> [f64; C] {
    let mut sums = [0.0; C];
    for (row, sum) in sums.iter_mut().enumerate() {
        *sum = dot::<V>(&rows[row * stride..], weights);
    }
    sums
}

/// Updates a transposed inverse for a matrix whose row `index` becomes `values`, by Sherman and Morrison's formula.
/// `ratio` is the new determinant over the old. `pivot` has the length of a row.
#[apply(vectorised!)]
pub(super) fn replace_row<'a, V>(
    level: Level,
    inverse: &'a mut [f64],
    index: usize,
    values: &'a [f64],
    ratio: f64,
    pivot: &'a mut [f64],
) {
    let (len, scale) = (pivot.len(), 1.0 / ratio);
    for (to, from) in pivot.iter_mut().zip(&inverse[index * len..]) {
        *to = from * scale;
    }
    for row in inverse.chunks_exact_mut(len) {
        let factor = V::splat(-dot::<V>(row, values));
        for (row, pivot) in row.chunks_exact_mut(V::LANES).zip(pivot.chunks_exact(V::LANES)) {
            put(row, 0, factor.mul_add(get(pivot, 0), get(row, 0)));
        }
    }
    inverse[index * len..][..len].copy_from_slice(pivot);
}

/// [`invert`], compiled for the chosen instruction set.
#[apply(vectorised!)]
pub(super) fn invert_padded<'a, V>(
    level: Level,
    matrix: &'a mut [f64],
    stride: usize,
    swaps: &'a mut [f64],
) -> Determinant {
    invert(matrix, stride, swaps)
}

/// Inverts a matrix in place, by Gauss-Jordan elimination with partial pivoting. `swaps` has an entry for each row.
#[inline(always)]
pub(super) fn invert(matrix: &mut [f64], stride: usize, swaps: &mut [f64]) -> Determinant {
    let mut determinant = Determinant { log: 0.0, factor: 1.0, is_singular: false };
    for (column, swap) in swaps.iter_mut().enumerate() {
        let (above, rest) = matrix.split_at_mut(column * stride);
        let (own, below) = rest.split_at_mut(stride);
        let (mut best, mut largest) = (0, own[column].abs());
        for (distance, row) in (1..).zip(below.chunks_exact(stride)) {
            if row[column].abs() > largest {
                (best, largest) = (distance, row[column].abs());
            }
        }
        if best > 0 {
            own.swap_with_slice(&mut below[(best - 1) * stride..][..stride]);
        }
        *swap = (column + best) as f64;
        determinant.is_singular |= largest < 1e-200;
        let pivot = if largest < 1e-200 { TINY_PIVOT } else { own[column] };
        determinant.factor *= if best > 0 { -pivot } else { pivot };
        if !(1e-100..1e100).contains(&determinant.factor.abs()) {
            (determinant.log, determinant.factor) =
                (determinant.log + determinant.factor.abs().ln(), determinant.factor.signum());
        }
        let scale = 1.0 / pivot;
        for value in own.iter_mut() {
            *value *= scale;
        }
        for rows in [above, below] {
            for row in rows.chunks_exact_mut(stride) {
                let factor = row[column];
                for (value, own) in row.iter_mut().zip(&*own) {
                    *value -= factor * own;
                }
                row[column] = -factor * scale;
            }
        }
        own[column] = scale;
    }
    for row in matrix.chunks_exact_mut(stride) {
        for (column, &swap) in swaps.iter().enumerate().rev() {
            row.swap(column, swap as usize);
        }
    }
    determinant
}
