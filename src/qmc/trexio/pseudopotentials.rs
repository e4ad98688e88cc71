//! Reads the pseudopotentials: TREXIO's group `ecp`.

use super::fields::{ANY_INTEGER, Fields, NOT_NEGATIVE, indices_of};
use crate::base::error::{Result, error, fail};
use crate::base::headroom;
use crate::qmc::system::pseudopotentials::{MAX_TERMS, Pseudopotentials, Term};

/// The fields that the terms need.
const TERM_FIELDS: [&str; 7] = [
    "ecp_num",
    "ecp_max_ang_mom_plus_1",
    "ecp_nucleus_index",
    "ecp_ang_mom",
    "ecp_power",
    "ecp_exponent",
    "ecp_coefficient",
];

/// The outer error is for a damaged file, and the inner one says why a whole file's pseudopotentials are of no use.
/// An all-electron molecule has none.
pub(super) fn read(
    file: &Fields,
    core_electrons: Vec<i32>,
    atomic_numbers: &[i32],
    charges: Option<&[f64]>,
) -> Result<Result<Option<Pseudopotentials>>> {
    if !file.has("ecp_coefficient")? {
        return Ok(check_all_electron(&core_electrons, atomic_numbers, charges).map(|()| None));
    }
    for field in TERM_FIELDS.into_iter().chain(["ecp_z_core"]) {
        if !file.has(field)? {
            return Ok(Err(error!(
                FERRY_ERROR_FILE,
                "the file's pseudopotentials lack {field}; write it into the file"
            )));
        }
    }
    let (count, nucleus_num) = (file.size("ecp_num", MAX_TERMS)?, core_electrons.len());
    let local_ang_mom = file.integers("ecp_max_ang_mom_plus_1", nucleus_num, ANY_INTEGER)?;
    let nuclei = file.integers("ecp_nucleus_index", count, indices_of(nucleus_num))?;
    let ang_moms = file.integers("ecp_ang_mom", count, NOT_NEGATIVE)?;
    let powers = file.integers("ecp_power", count, ANY_INTEGER)?;
    let (exponents, coefficients) = (file.reals("ecp_exponent", &[count])?, file.reals("ecp_coefficient", &[count])?);
    headroom::ensure(size_of::<Term>() * count, "the pseudopotentials")?;
    let term = |index: usize| Term {
        nucleus: nuclei[index] as usize,
        ang_mom: ang_moms[index],
        power: powers[index],
        exponent: exponents[index],
        coefficient: coefficients[index],
    };
    let pseudopotentials = Pseudopotentials { core_electrons, local_ang_mom, terms: (0..count).map(term).collect() };
    Ok(check_terms(&pseudopotentials).map(|()| Some(pseudopotentials)))
}

/// A file without terms must have no nucleus that lacks its core. A ghost atom, of charge 0, lacks nothing.
fn check_all_electron(core_electrons: &[i32], atomic_numbers: &[i32], charges: Option<&[f64]>) -> Result<()> {
    for (nucleus, (&core, &element)) in core_electrons.iter().zip(atomic_numbers).enumerate() {
        let charge = charges.map_or(0.0, |charges| charges[nucleus]);
        if core > 0 || (charge > 0.0 && f64::from(element) - charge >= 2.0) {
            fail!(
                FERRY_ERROR_FILE,
                "a nucleus of atomic number {element} has the charge {charge}, but the file lacks its pseudopotential; \
                 write the ecp group into it"
            );
        }
    }
    Ok(())
}

fn check_terms(Pseudopotentials { terms, local_ang_mom, .. }: &Pseudopotentials) -> Result<()> {
    for (index, &Term { nucleus, ang_mom, exponent, .. }) in terms.iter().enumerate() {
        if ang_mom > local_ang_mom[nucleus] {
            fail!(
                FERRY_ERROR_FILE,
                "ecp_ang_mom[{index}] is {ang_mom}, above its nucleus's ecp_max_ang_mom_plus_1 of {}; write the \
                 pseudopotentials again",
                local_ang_mom[nucleus]
            );
        }
        if exponent < 0.0 {
            fail!(FERRY_ERROR_FILE, "ecp_exponent[{index}] is negative; write the pseudopotentials again");
        }
    }
    Ok(())
}
