//! How far MOs are from orthonormal. A converter's wrong normalisation or order of components shows here.

use super::basis_set::BasisSet;
use super::diagnosis::{self, TOLERANCE};
use super::matrix::Matrix;
use super::mos::MoProperties;
use super::overlap::overlap_matrix;
use crate::base::error::Result;

pub(crate) struct Orthonormality {
    /// For the up MOs and for the down MOs, the largest difference of their overlap matrix from the identity.
    pub(crate) deviations: [f64; 2],
    /// The likely cause of a deviation above the tolerance, if its pattern shows one.
    pub(crate) cause: Option<String>,
}

/// `coefficients` is `[mo][ao]`.
pub(crate) fn check(basis: &BasisSet, coefficients: &[f64], properties: &MoProperties) -> Result<Orthonormality> {
    let ao_num = basis.ao_num();
    let ao_overlap = Matrix { values: overlap_matrix(basis)?, columns: ao_num };
    let mut result = Orthonormality { deviations: [0.0; 2], cause: None };
    for spin in 0..2 {
        if spin == 1 && properties.spins.is_none() {
            result.deviations[1] = result.deviations[0];
            break;
        }
        let own: Vec<_> = (0..coefficients.len() / ao_num).filter(|&mo| properties.serves(mo, spin)).collect();
        if own.is_empty() {
            continue;
        }
        let mos = Matrix::from_fn(own.len(), ao_num, |mo, ao| coefficients[own[mo] * ao_num + ao])?;
        let mo_overlap = mos.times_transposed(&ao_overlap)?.times_transposed(&mos)?;
        result.deviations[spin] = mo_overlap.distance_from_identity(1.0);
        if result.deviations[spin] > TOLERANCE && result.cause.is_none() {
            result.cause = diagnosis::likely_cause(basis, &ao_overlap, &mos, &mo_overlap)?;
        }
    }
    Ok(result)
}
