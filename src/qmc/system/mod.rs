//! Nuclei, electrons, the basis set and the wave function, as plain data. Nothing here knows a device.

pub(crate) mod basis_set;
pub(crate) mod determinants;
pub(crate) mod diagnosis;
pub(crate) mod elements;
pub(crate) mod jastrow;
mod matrix;
pub(crate) mod mos;
pub(crate) mod orthonormality;
pub(crate) mod overlap;
pub(crate) mod polynomials;
pub(crate) mod pseudopotentials;

use basis_set::BasisSet;
use determinants::Determinants;
use jastrow::Jastrow;
use mos::MolecularOrbitals;
use pseudopotentials::Pseudopotentials;

use crate::base::error::{Result, error};

/// All that a file holds of a molecule and its wave function, checked.
pub(crate) struct System {
    pub(crate) basis_set: BasisSet,
    pub(crate) molecule: Molecule,
    pub(crate) mos: Option<MolecularOrbitals>,
}

/// What a file says beyond the orbitals. A part that cannot be used holds the reason.
pub(crate) struct Molecule {
    /// As the file has them. The usual writers leave out the core electrons that a pseudopotential replaces.
    pub(crate) charges: Option<Vec<f64>>,
    /// 0 for a centre that is no element.
    pub(crate) atomic_numbers: Option<Vec<i32>>,
    /// The numbers of up and of down electrons.
    pub(crate) electrons: Option<[usize; 2]>,
    /// `None` for an all-electron molecule.
    pub(crate) pseudopotentials: Result<Option<Pseudopotentials>>,
    /// They number the MOs as the file does, and each has exactly the `electrons`.
    pub(crate) determinants: Result<Determinants>,
    pub(crate) jastrow: Result<Option<Jastrow>>,
    /// 0 for the ground state, or if the file does not say.
    pub(crate) state: usize,
}

impl Default for Molecule {
    fn default() -> Self {
        Self {
            charges: None,
            atomic_numbers: None,
            electrons: None,
            pseudopotentials: Ok(None),
            determinants: Err(error!(
                FERRY_ERROR_INVALID_ARGUMENT,
                "basis has no determinants; they come from a file that has MOs and the electron counts"
            )),
            jastrow: Ok(None),
            state: 0,
        }
    }
}
