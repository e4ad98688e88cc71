//! What a basis knows of its molecule and its wave function, and the checks of its orbitals.

use std::ffi::{c_char, c_int};

use super::orbitals::{copy_out, find};
use crate::base::error::{Result, error, fail};
use crate::base::types::*;
use crate::capi::convert::{self, In, Out};
use crate::qmc::system::basis_set::{Shell, check_index_base};
use crate::qmc::system::pseudopotentials::Term;
use crate::qmc::system::{orthonormality, overlap};

/// Copies out what a file said of each nucleus or MO, or zeros.
fn copy_or_zero<T: Copy + Default>(to: &mut [T], from: Option<&[T]>) {
    match from {
        Some(from) => to.copy_from_slice(from),
        None => to.fill(T::default()),
    }
}

pub(crate) unsafe fn ferry_basis_get_nuclei(
    basis: ferry_basis,
    nucleus_num: i64,
    mut coord: Out<f64>,
    mut charge: Out<f64>,
) -> Result<()> {
    let (basis, room) = (find(basis)?, convert::count(nucleus_num, "nucleus_num")?);
    let count = basis.set.nuclei.len();
    if room < count {
        fail!(
            FERRY_ERROR_OUT_OF_RANGE,
            "nucleus_num is {room}, but the basis has {count} nuclei; ferry_basis_get_info gives the sizes"
        );
    }
    let coord =
        (!coord.is_null()).then_some(&mut coord).map(|array| array.host_slice(3 * count, 3 * count)).transpose()?;
    let charge = (!charge.is_null()).then_some(&mut charge).map(|array| array.host_slice(count, count)).transpose()?;
    coord.into_iter().for_each(|coord| coord.copy_from_slice(basis.set.nuclei.as_flattened()));
    charge.into_iter().for_each(|charge| copy_or_zero(charge, basis.molecule.charges.as_deref()));
    Ok(())
}

pub(crate) unsafe fn ferry_basis_get_atomic_numbers(
    basis: ferry_basis,
    mut atomic_number: Out<i32>,
    len: i64,
) -> Result<()> {
    let basis = find(basis)?;
    let numbers = atomic_number.host_slice(basis.set.nuclei.len(), convert::count(len, "len")?)?;
    copy_or_zero(numbers, basis.molecule.atomic_numbers.as_deref());
    Ok(())
}

pub(crate) unsafe fn ferry_basis_get_occupations(basis: ferry_basis, occupation: Out<f64>, len: i64) -> Result<()> {
    let unknown = || {
        error!(
            FERRY_ERROR_INVALID_ARGUMENT,
            "basis has no occupations; they come from a file that has mo_occupation or the electron counts"
        )
    };
    find(basis)?.with_mos(|_, mos| copy_out(mos.occupations.as_deref().ok_or_else(unknown)?, occupation, len))
}

pub(crate) unsafe fn ferry_basis_get_energies(basis: ferry_basis, energy: Out<f64>, len: i64) -> Result<()> {
    let unknown = || error!(FERRY_ERROR_INVALID_ARGUMENT, "basis has no energies; they come from a file's mo_energy");
    find(basis)?.with_mos(|_, mos| copy_out(mos.energies.as_deref().ok_or_else(unknown)?, energy, len))
}

pub(crate) unsafe fn ferry_basis_get_spins(basis: ferry_basis, mut spin: Out<i32>, len: i64) -> Result<()> {
    let basis = find(basis)?;
    basis.with_mos(|coefficients, mos| {
        let spins = spin.host_slice(coefficients.len() / basis.set.ao_num(), convert::count(len, "len")?)?;
        copy_or_zero(spins, mos.spins.as_deref());
        Ok(())
    })
}

pub(crate) unsafe fn ferry_basis_get_determinants(
    basis: ferry_basis,
    mut coefficient: Out<f64>,
    coefficient_len: i64,
    mut occupied: Out<i32>,
    occupied_len: i64,
    index_base: c_int,
) -> Result<()> {
    let basis = find(basis)?;
    check_index_base(index_base)?;
    let determinants = basis.molecule.determinants.as_ref().map_err(Clone::clone)?;
    let (count, electrons) = (determinants.len(), basis.molecule.electrons.iter().flatten().sum::<usize>());
    let coefficients = coefficient.host_slice(count, convert::count(coefficient_len, "coefficient_len")?)?;
    if !occupied.is_null() {
        let occupied = occupied.host_slice(count * electrons, convert::count(occupied_len, "occupied_len")?)?;
        let mos = (0..count).flat_map(|index| (0..2).flat_map(move |spin| determinants.occupied(index, spin)));
        occupied.iter_mut().zip(mos).for_each(|(to, mo)| *to = mo as i32 + index_base);
    }
    coefficients.copy_from_slice(&determinants.coefficients);
    Ok(())
}

pub(crate) unsafe fn ferry_basis_get_ecp(
    basis: ferry_basis,
    mut z_core: Out<i32>,
    z_core_len: i64,
    mut local_ang_mom: Out<i32>,
    local_ang_mom_len: i64,
) -> Result<()> {
    let basis = find(basis)?;
    let (ecp, count) = (basis.molecule.pseudopotentials.as_ref().map_err(Clone::clone)?, basis.set.nuclei.len());
    let z_core = z_core.host_slice(count, convert::count(z_core_len, "z_core_len")?)?;
    let local_ang_mom = local_ang_mom.host_slice(count, convert::count(local_ang_mom_len, "local_ang_mom_len")?)?;
    copy_or_zero(z_core, ecp.as_ref().map(|ecp| &ecp.core_electrons[..]));
    copy_or_zero(local_ang_mom, ecp.as_ref().map(|ecp| &ecp.local_ang_mom[..]));
    Ok(())
}

pub(crate) unsafe fn ferry_basis_get_ecp_terms(
    basis: ferry_basis,
    mut term: Out<ferry_ecp_term>,
    len: i64,
    index_base: c_int,
) -> Result<()> {
    let basis = find(basis)?;
    check_index_base(index_base)?;
    let ecp = basis.molecule.pseudopotentials.as_ref().map_err(Clone::clone)?;
    let terms = ecp.as_ref().map_or(&[][..], |ecp| &ecp.terms);
    for (to, from) in term.host_slice(terms.len(), convert::count(len, "len")?)?.iter_mut().zip(terms) {
        let Term { nucleus, ang_mom, power, exponent, coefficient } = *from;
        *to = ferry_ecp_term { coefficient, exponent, power, ang_mom, nucleus: nucleus as i64 + i64::from(index_base) };
    }
    Ok(())
}

pub(crate) unsafe fn ferry_basis_get_overlap(basis: ferry_basis, mut overlap: Out<f64>, len: i64) -> Result<()> {
    let basis = find(basis)?;
    let matrix = overlap.host_slice(basis.set.ao_num().pow(2), convert::count(len, "len")?)?;
    overlap::overlap_matrix(&basis.set).map(|values| matrix.copy_from_slice(&values))
}

pub(crate) fn ferry_basis_check_orthonormality(basis: ferry_basis, result: Out<ferry_orthonormality>) -> Result<()> {
    let basis = find(basis)?;
    result.set_sized(|struct_size| {
        let found = basis.with_mos(|coefficients, mos| orthonormality::check(&basis.set, coefficients, mos))?;
        let [deviation_up, deviation_dn] = found.deviations;
        let cause = super::c_array(&found.cause.unwrap_or_default());
        Ok(ferry_orthonormality { struct_size, deviation_up, deviation_dn, cause })
    })
}

pub(crate) unsafe fn ferry_basis_get_reals(
    basis: ferry_basis,
    name: In<c_char>,
    values: Out<f64>,
    len: i64,
) -> Result<()> {
    let set = &find(basis)?.set;
    let found = match &*name.text()? {
        "shell_factor" => &set.given.shell_factor,
        "exponent" => &set.given.exponent,
        "coefficient" => &set.given.coefficient,
        "prim_factor" => &set.given.prim_factor,
        "ao_factor" => &set.ao_factor,
        other => fail!(
            FERRY_ERROR_INVALID_ARGUMENT,
            "name is {other:?}; use shell_factor, exponent, coefficient, prim_factor or ao_factor"
        ),
    };
    copy_out(found, values, len)
}

pub(crate) unsafe fn ferry_basis_get_integers(
    basis: ferry_basis,
    name: In<c_char>,
    mut values: Out<i32>,
    len: i64,
    index_base: c_int,
) -> Result<()> {
    let (set, room) = (&find(basis)?.set, convert::count(len, "len")?);
    check_index_base(index_base)?;
    let indices =
        |to: &mut [i32], from: &[i32]| to.iter_mut().zip(from).for_each(|(to, index)| *to = index + index_base);
    let by_shell = |to: &mut [i32], value: fn(&Shell) -> usize| {
        set.shells.iter().for_each(|shell| to[shell.number] = value(shell) as i32)
    };
    match &*name.text()? {
        "shell_nucleus" => indices(values.host_slice(set.shell_num, room)?, &set.given.shell_nucleus),
        "prim_shell" => indices(values.host_slice(set.prim_num, room)?, &set.given.prim_shell),
        "shell_ang_mom" => by_shell(values.host_slice(set.shell_num, room)?, |shell| shell.ang_mom),
        "r_power" => by_shell(values.host_slice(set.shell_num, room)?, |shell| shell.r_power),
        "ao_shell" => {
            let to = values.host_slice(set.ao_num(), room)?;
            set.shells.iter().for_each(|shell| to[shell.aos.clone()].fill(shell.number as i32 + index_base));
        }
        other => fail!(
            FERRY_ERROR_INVALID_ARGUMENT,
            "name is {other:?}; use shell_nucleus, shell_ang_mom, r_power, prim_shell or ao_shell"
        ),
    }
    Ok(())
}
