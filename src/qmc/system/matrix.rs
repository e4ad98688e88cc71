//! A small dense matrix, for the checks that run on the host.

use crate::base::error::{Result, try_filled};

const PURPOSE: &str = "the check of orthonormality";

/// It is stored by rows, and has at least one column.
pub(super) struct Matrix {
    pub(super) values: Vec<f64>,
    pub(super) columns: usize,
}

impl Matrix {
    pub(super) fn from_fn(rows: usize, columns: usize, value: impl Fn(usize, usize) -> f64) -> Result<Self> {
        let mut values = try_filled(0.0, rows * columns, PURPOSE)?;
        for (i, row) in values.chunks_mut(columns).enumerate() {
            row.iter_mut().enumerate().for_each(|(j, entry)| *entry = value(i, j));
        }
        Ok(Self { values, columns })
    }

    pub(super) fn rows(&self) -> usize {
        self.values.len() / self.columns
    }

    pub(super) fn row(&self, i: usize) -> &[f64] {
        &self.values[i * self.columns..][..self.columns]
    }

    pub(super) fn at(&self, i: usize, j: usize) -> f64 {
        self.values[i * self.columns + j]
    }

    /// This matrix times the transpose of `other`.
    pub(super) fn times_transposed(&self, other: &Self) -> Result<Self> {
        /// These rows stay in the cache while all of `other` passes them.
        const BLOCK_ROWS: usize = 16;
        let mut product = Self::from_fn(self.rows(), other.rows(), |_, _| 0.0)?;
        for first in (0..self.rows()).step_by(BLOCK_ROWS) {
            for j in 0..other.rows() {
                for i in first..self.rows().min(first + BLOCK_ROWS) {
                    product.values[i * product.columns + j] = dot(self.row(i), other.row(j));
                }
            }
        }
        Ok(product)
    }

    /// The diagonal of the inverse of a symmetric matrix, by Cholesky's method. It has values that are not finite if
    /// the matrix is not positive definite.
    pub(super) fn diagonal_of_inverse(mut self) -> Result<Vec<f64>> {
        let size = self.columns;
        for (i, j) in (0..size).flat_map(|i| (0..=i).map(move |j| (i, j))) {
            let rest = self.at(i, j) - dot(&self.row(i)[..j], &self.row(j)[..j]);
            self.values[i * size + j] = if i == j { rest.sqrt() } else { rest / self.at(j, j) };
        }
        let (mut diagonal, mut column) = (try_filled(0.0, size, PURPOSE)?, try_filled(0.0, size, PURPOSE)?);
        for j in 0..size {
            for i in j..size {
                column[i] = (f64::from(i == j) - dot(&self.row(i)[j..i], &column[j..i])) / self.at(i, i);
            }
            diagonal[j] = dot(&column[j..], &column[j..]);
        }
        Ok(diagonal)
    }

    /// The largest difference of a square matrix from `scale` times the identity. It is infinite if any is NaN.
    pub(super) fn distance_from_identity(&self, scale: f64) -> f64 {
        let difference = |(index, value): (usize, &f64)| {
            let difference = if index % (self.columns + 1) == 0 { value - scale } else { *value };
            if difference.is_nan() { f64::INFINITY } else { difference.abs() }
        };
        self.values.iter().enumerate().map(difference).fold(0.0, f64::max)
    }
}

pub(super) fn dot(a: &[f64], b: &[f64]) -> f64 {
    // Separate sums let the compiler use vectors.
    let mut sums = [0.0; 8];
    let ((chunks_a, rest_a), (chunks_b, rest_b)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    for (a, b) in chunks_a.iter().zip(chunks_b) {
        (0..8).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    sums.into_iter().chain(rest_a.iter().zip(rest_b).map(|(a, b)| a * b)).sum()
}
