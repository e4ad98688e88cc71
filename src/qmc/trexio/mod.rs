//! Reads a TREXIO file into plain data.
//!
//! The fields come straight from HDF5 or from the text, by the names in TREXIO's specification. TREXIO's own
//! functions are not called: they trust a file's sizes, parse text in the program's locale, and in the release that
//! distributions ship they do not know spins, energies or powers of r.
//!
//! A damaged field refuses the file. Determinants or pseudopotentials that are well formed but of no use do not, and
//! nor does a bad field of a Jastrow factor: the orbitals are read, and that part keeps the reason.

mod basis;
mod determinants;
mod fields;
mod hdf5;
mod jastrow;
mod library;
mod pseudopotentials;
mod storage;
mod text;

use std::path::Path;

use fields::{Fields, NOT_NEGATIVE};

use crate::base::error::{Error, Result, fail};
use crate::base::headroom;
use crate::base::status::{FERRY_ERROR_FILE, FERRY_ERROR_INVALID_ARGUMENT};
use crate::qmc::system::mos::{MAX_MO_COEFFICIENTS, MAX_MOS, MoProperties, MolecularOrbitals};
use crate::qmc::system::{Molecule, System, elements};

pub(crate) fn read(path: &Path) -> Result<System> {
    Fields::open(path).and_then(|file| read_system(&file)).map_err(|error| {
        // What would be a bad argument from a caller is here a bad file.
        let status = if error.status() == FERRY_ERROR_INVALID_ARGUMENT { FERRY_ERROR_FILE } else { error.status() };
        Error::new(status, format!("{}: {error}", path.display()))
    })
}

fn read_system(file: &Fields) -> Result<System> {
    let basis_set = basis::read(file)?;
    let nucleus_num = basis_set.nuclei.len();
    let count = |field: &str| file.optional(field, |field| Ok(file.integer(field, NOT_NEGATIVE)? as usize));
    let electrons = count("electron_up_num")?.zip(count("electron_dn_num")?).map(<[usize; 2]>::from);

    let labels = file.optional("nucleus_label", |field| file.strings(field, nucleus_num))?;
    let charges = file.optional("nucleus_charge", |field| file.reals(field, &[nucleus_num]))?;
    let core_electrons = file.optional("ecp_z_core", |field| file.integers(field, nucleus_num, NOT_NEGATIVE))?;
    headroom::ensure(16 * nucleus_num, "the nuclei")?;
    let core_electrons = core_electrons.unwrap_or_else(|| vec![0; nucleus_num]);
    let atomic_number = |nucleus: usize| {
        let full_charge = charges.as_ref().map_or(0.0, |charges| charges[nucleus] + f64::from(core_electrons[nucleus]));
        elements::atomic_number(labels.as_ref().map_or("", |labels| &labels[nucleus]), full_charge)
    };
    let atomic_numbers: Vec<_> = (0..nucleus_num).map(atomic_number).collect();
    let pseudopotentials = pseudopotentials::read(file, core_electrons, &atomic_numbers, charges.as_deref())?;

    let mut mos = file.optional("mo_coefficient", |_| read_mos(file, basis_set.ao_num()))?;
    let determinants = match &mut mos {
        Some(mos) => {
            determinants::read(file, mos.coefficients.len() / basis_set.ao_num(), &mut mos.properties, electrons)?
        }
        None => Molecule::default().determinants,
    };
    let state = count("state_id")?.unwrap_or(0);
    let atomic_numbers = Some(atomic_numbers);
    let jastrow = jastrow::read(file, nucleus_num);
    let molecule = Molecule { charges, atomic_numbers, electrons, pseudopotentials, determinants, jastrow, state };
    Ok(System { basis_set, molecule, mos })
}

fn read_mos(file: &Fields, ao_num: usize) -> Result<MolecularOrbitals> {
    let mo_num = file.size("mo_num", MAX_MOS)?;
    if mo_num * ao_num > MAX_MO_COEFFICIENTS {
        fail!(
            FERRY_ERROR_LIMIT,
            "mo_num is {mo_num} and ao_num is {ao_num}; the limit on their product is {MAX_MO_COEFFICIENTS}"
        );
    }
    basis::require_zero(file, "mo_coefficient_im", &[mo_num, ao_num], "complex MOs")?;
    let properties = MoProperties {
        occupations: file.optional("mo_occupation", |field| file.reals(field, &[mo_num]))?,
        energies: file.optional("mo_energy", |field| file.reals(field, &[mo_num]))?,
        // Writers give the MOs of a restricted wave function spin 0.
        spins: file
            .optional("mo_spin", |field| file.integers(field, mo_num, 0..=1))?
            .filter(|spins| spins.contains(&1)),
    };
    Ok(MolecularOrbitals { coefficients: file.reals("mo_coefficient", &[mo_num, ao_num])?, properties })
}
