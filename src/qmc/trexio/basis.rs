//! Reads the basis set: TREXIO's groups `basis` and `ao`.

use super::fields::{ANY_INTEGER, Fields, indices_of};
use crate::base::error::{Result, fail, try_filled};
use crate::base::types::FERRY_MAX_ANG_MOM;
use crate::qmc::system::basis_set::{BasisSet, Description, MAX_AOS, MAX_NUCLEI, MAX_PRIMITIVES};

/// Fields that change the primitives unless they are absent or zero, and what they then mean.
const MUST_BE_ZERO: [(&str, &str); 3] = [
    ("basis_exponent_im", "complex exponents"),
    ("basis_coefficient_im", "complex contraction coefficients"),
    ("basis_oscillation_arg", "oscillating primitives"),
];

pub(super) fn read(file: &Fields) -> Result<BasisSet> {
    refuse_other_kinds(file)?;
    let nucleus_num = file.size("nucleus_num", MAX_NUCLEI)?;
    let shell_num = file.size("basis_shell_num", MAX_AOS)?;
    let prim_num = file.size("basis_prim_num", MAX_PRIMITIVES)?;
    let ao_num = file.size("ao_num", MAX_AOS)?;
    for (field, meaning) in MUST_BE_ZERO {
        require_zero(file, field, &[prim_num], meaning)?;
    }
    // A factor that the file leaves out is 1.
    let factors = |field, len| if file.has(field)? { file.reals(field, &[len]) } else { try_filled(1.0, len, field) };
    let is_positive = |exponent: f64| exponent.is_finite() && exponent > 0.0;
    let shell_ang_mom = file.integers("basis_shell_ang_mom", shell_num, 0..=FERRY_MAX_ANG_MOM)?;
    let mut basis_set = BasisSet::new(&Description {
        spherical: is_spherical(file, &shell_ang_mom)?,
        index_base: 0,
        nucleus_coord: file.reals("nucleus_coord", &[nucleus_num, 3])?.as_chunks().0,
        shell_nucleus: &file.integers("basis_nucleus_index", shell_num, indices_of(nucleus_num))?,
        shell_ang_mom: &shell_ang_mom,
        shell_factor: &factors("basis_shell_factor", shell_num)?,
        prim_shell: &file.integers("basis_shell_index", prim_num, indices_of(shell_num))?,
        exponent: &file.reals_where("basis_exponent", &[prim_num], "positive and finite", is_positive)?,
        coefficient: &file.reals("basis_coefficient", &[prim_num])?,
        prim_factor: &file.reals("basis_prim_factor", &[prim_num])?,
        ao_factor: &factors("ao_normalization", ao_num)?,
        tolerance: 0.0,
    })?;
    if let Some(r_powers) = file.optional("basis_r_power", |field| file.integers(field, shell_num, ANY_INTEGER))? {
        basis_set.set_r_powers(&r_powers)?;
    }
    if let Some(ao_shell) = file.optional("ao_shell", |field| file.integers(field, ao_num, indices_of(shell_num)))? {
        basis_set.set_ao_order(&ao_shell)?;
    }
    Ok(basis_set)
}

/// Refuses a field that ferry cannot evaluate, unless it is absent or zero.
pub(super) fn require_zero(file: &Fields, field: &str, shape: &[usize], meaning: &str) -> Result<()> {
    if file.has(field)? && file.reals(field, shape)?.iter().any(|&value| value != 0.0) {
        fail!(
            FERRY_ERROR_UNSUPPORTED,
            "{field} is not zero, so the file has {meaning}, and ferry evaluates only real, plain Gaussian orbitals"
        );
    }
    Ok(())
}

fn refuse_other_kinds(file: &Fields) -> Result<()> {
    if !file.has("basis_shell_num")? {
        let version = file.optional("metadata_package_version", |field| file.string(field))?.unwrap_or_default();
        if version.starts_with("0.") || version.starts_with("1.") {
            fail!(
                FERRY_ERROR_UNSUPPORTED,
                "TREXIO version {version} wrote it, and the format of the basis changed in 2.0; write it again with \
                 TREXIO 2.0 or later"
            );
        }
    }
    let kind = file.string("basis_type")?;
    if !["Gaussian", "G", "GTO"].iter().any(|name| kind.eq_ignore_ascii_case(name)) {
        fail!(
            FERRY_ERROR_UNSUPPORTED,
            "basis_type is {kind}, and ferry evaluates only Gaussian orbitals; redo the calculation in a Gaussian basis"
        );
    }
    if file.optional("pbc_periodic", |field| file.integer(field, ANY_INTEGER))?.is_some_and(|periodic| periodic != 0) {
        fail!(
            FERRY_ERROR_UNSUPPORTED,
            "the system is periodic (pbc_periodic is set), and ferry evaluates only molecules; use a cluster model"
        );
    }
    Ok(())
}

/// Writers store any number but 0 for true. Newer files may have a flag for each shell.
fn is_spherical(file: &Fields, shell_ang_mom: &[i32]) -> Result<bool> {
    let read_flags = |field: &str| file.integers(field, shell_ang_mom.len(), ANY_INTEGER);
    let Some(flags) = file.optional("ao_cartesian_shell", read_flags)? else {
        return Ok(file.integer("ao_cartesian", ANY_INTEGER)? == 0);
    };
    // An s shell is the same in both kinds.
    let mut kinds = flags.iter().zip(shell_ang_mom).filter(|(_, ang_mom)| **ang_mom > 0).map(|(&flag, _)| flag == 0);
    let spherical = kinds.next().unwrap_or(true);
    if kinds.any(|kind| kind != spherical) {
        fail!(
            FERRY_ERROR_UNSUPPORTED,
            "ao_cartesian_shell mixes Cartesian and spherical shells, and ferry evaluates a basis of one kind; write \
             the file with all shells Cartesian, or all spherical"
        );
    }
    Ok(spherical)
}
