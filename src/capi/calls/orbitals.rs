//! Basis sets and their orbitals.

use std::ffi::{c_char, c_int};
use std::sync::Arc;

use super::numbered;
use crate::base::error::{Result, fail};
use crate::base::types::*;
use crate::capi::convert::{self, In, Out};
use crate::qmc::orbitals::accuracy::{Accuracy, Precision, Tolerance};
use crate::qmc::orbitals::{Array, BASES, Basis, Quantity};
use crate::qmc::system::Molecule;
use crate::qmc::system::basis_set::{
    BasisSet, Description, MAX_AOS, MAX_NUCLEI, MAX_PRIMITIVES, check_each, checked_size,
};
use crate::qmc::system::mos::MAX_MOS;
use crate::qmc::system::pseudopotentials::Pseudopotentials;
use crate::qmc::trexio;
use crate::runtime::{Pointer, runtime};

pub(super) fn find(basis: ferry_basis) -> Result<Arc<Basis>> {
    runtime().and_then(|_| BASES.get(basis))
}

unsafe fn describe(desc: &ferry_basis_desc) -> Result<Description<'_>> {
    let nuclei = checked_size(desc.nucleus_num, "nucleus_num", MAX_NUCLEI)?;
    let shells = checked_size(desc.shell_num, "shell_num", MAX_AOS)?;
    let primitives = checked_size(desc.prim_num, "prim_num", MAX_PRIMITIVES)?;
    let aos = checked_size(desc.ao_num, "ao_num", MAX_AOS)?;
    if !(0..=1).contains(&desc.spherical) {
        fail!(
            FERRY_ERROR_INVALID_ARGUMENT,
            "spherical is {}; use 0 for Cartesian AOs or 1 for spherical ones",
            desc.spherical
        );
    }
    macro_rules! array {
        ($field:ident, $len:expr) => {
            convert::host_slice(&desc.$field, stringify!($field), $len)?
        };
    }
    let mut description = Description {
        spherical: desc.spherical == 1,
        index_base: desc.index_base,
        nucleus_coord: array!(nucleus_coord, 3 * nuclei).as_chunks().0,
        shell_nucleus: array!(shell_nucleus, shells),
        shell_ang_mom: array!(shell_ang_mom, shells),
        shell_factor: array!(shell_factor, shells),
        prim_shell: array!(prim_shell, primitives),
        exponent: array!(exponent, primitives),
        coefficient: array!(coefficient, primitives),
        prim_factor: array!(prim_factor, primitives),
        ao_factor: &[],
        tolerance: desc.tolerance,
    };
    // A wrong ao_num must be refused before it is trusted as a length.
    description.check_ao_num(aos)?;
    description.ao_factor = array!(ao_factor, aos);
    Ok(description)
}

pub(crate) unsafe fn ferry_basis_create(
    desc: In<ferry_basis_desc>,
    device: c_int,
    basis: Out<ferry_basis>,
) -> Result<()> {
    create(desc, device, basis, |_, _| Ok(()))
}

pub(crate) unsafe fn ferry_basis_create_general(
    desc: In<ferry_basis_desc>,
    r_power: In<i32>,
    r_power_len: i64,
    ao_shell: In<i32>,
    ao_shell_len: i64,
    device: c_int,
    basis: Out<ferry_basis>,
) -> Result<()> {
    create(desc, device, basis, |set, base| {
        let (shells, aos) = (set.shell_num, set.ao_num());
        if (r_power_len, ao_shell_len) != (shells as i64, aos as i64) {
            fail!(
                FERRY_ERROR_INVALID_ARGUMENT,
                "r_power has {r_power_len} values and ao_shell {ao_shell_len}; give one for each of the {shells} shells and {aos} AOs"
            );
        }
        let (ao_shell, range) = (ao_shell.host_slice(aos)?, base..base + shells as i32);
        let rule = format!("from {base} to {}, as index_base is {base}", range.end - 1);
        check_each(ao_shell, "ao_shell", base, &rule, |shell| range.contains(&shell))?;
        set.set_r_powers(r_power.host_slice(shells)?)?;
        set.set_ao_order(&ao_shell.iter().map(|shell| shell - base).collect::<Vec<_>>())
    })
}

/// `finish` gets the new basis set, and the description's `index_base`.
unsafe fn create(
    desc: In<ferry_basis_desc>,
    device: c_int,
    basis: Out<ferry_basis>,
    finish: impl FnOnce(&mut BasisSet, i32) -> Result<()>,
) -> Result<()> {
    let device = numbered(device)?;
    basis.set(|| {
        let desc = desc.sized()?;
        let description = describe(&desc)?;
        let (tolerance, mut set) = (Tolerance::from_c(description.tolerance)?, BasisSet::new(&description)?);
        finish(&mut set, description.index_base)?;
        Ok(BASES.insert(Arc::new(Basis::new(device, set, Molecule::default(), tolerance)?)))
    })
}

pub(crate) fn ferry_basis_read_trexio(path: In<c_char>, device: c_int, basis: Out<ferry_basis>) -> Result<()> {
    let device = numbered(device)?;
    basis.set(|| {
        let path = path.path()?;
        let basis = Basis::of_system(device, trexio::read(path)?).map_err(|error| error.about(path.display()))?;
        Ok(BASES.insert(Arc::new(basis)))
    })
}

pub(crate) fn ferry_basis_destroy(basis: ferry_basis) -> Result<()> {
    runtime().and_then(|_| Basis::destroy(basis))
}

pub(crate) fn ferry_basis_get_info(basis: ferry_basis, info: Out<ferry_basis_info>) -> Result<()> {
    let basis = find(basis)?;
    let (set, molecule) = (&basis.set, &basis.molecule);
    let [electron_up_num, electron_dn_num] = molecule.electrons.map_or([-1; 2], |counts| counts.map(|it| it as i64));
    let term_count = |ecp: &Option<Pseudopotentials>| ecp.as_ref().map_or(0, |ecp| ecp.terms.len() as i64);
    info.set_sized(|struct_size| {
        Ok(basis.with_mo_properties(|mo_num, mos| ferry_basis_info {
            struct_size,
            nucleus_num: set.nuclei.len() as i64,
            shell_num: set.shell_num as i64,
            prim_num: set.prim_num as i64,
            ao_num: set.ao_num() as i64,
            mo_num: mo_num as i64,
            electron_up_num,
            electron_dn_num,
            spherical: set.spherical.into(),
            max_ang_mom: set.shells.iter().map(|shell| shell.ang_mom as i32).max().unwrap_or(0),
            device: basis.device.number,
            has_occupations: mos.occupations.is_some().into(),
            has_energies: mos.energies.is_some().into(),
            unrestricted: mos.spins.is_some().into(),
            determinant_num: molecule.determinants.as_ref().map_or(0, |determinants| determinants.len() as i64),
            ecp_num: molecule.pseudopotentials.as_ref().map_or(-1, term_count),
            state: molecule.state as i64,
        }))
    })
}

fn mo_count(mo_num: i64) -> Result<usize> {
    if convert::count(mo_num, "mo_num")? == 0 { Ok(0) } else { checked_size(mo_num, "mo_num", MAX_MOS) }
}

pub(crate) unsafe fn ferry_basis_set_mo(basis: ferry_basis, mo_num: i64, coefficient: In<f64>) -> Result<()> {
    let basis = find(basis)?;
    basis.set_mos(coefficient.host_slice(mo_count(mo_num)? * basis.set.ao_num())?, None)
}

pub(crate) unsafe fn ferry_basis_get_mo(basis: ferry_basis, coefficient: Out<f64>, len: i64) -> Result<()> {
    find(basis)?.with_mos(|all, _| copy_out(all, coefficient, len))
}

pub(crate) unsafe fn ferry_basis_select_mo(
    basis: ferry_basis,
    mo_num: i64,
    index: In<i64>,
    index_base: c_int,
) -> Result<()> {
    find(basis)?.select_mos(index.host_slice(mo_count(mo_num)?)?, index_base)
}

pub(crate) fn ferry_basis_set_precision(basis: ferry_basis, precision: c_int) -> Result<()> {
    let (basis, precision) = (find(basis)?, Precision::from_c(precision)?);
    basis.change_accuracy(|old| Accuracy { precision, ..old })
}

pub(crate) fn ferry_basis_set_tolerance(basis: ferry_basis, tolerance: f64) -> Result<()> {
    let (basis, tolerance) = (find(basis)?, Tolerance::from_c(tolerance)?);
    basis.change_accuracy(|old| Accuracy { tolerance, ..old })
}

pub(super) unsafe fn copy_out(values: &[f64], mut to: Out<f64>, len: i64) -> Result<()> {
    to.host_slice(values.len(), convert::count(len, "len")?).map(|to| to.copy_from_slice(values))
}

macro_rules! evaluations {
    ($($name:ident: $quantity:ident),*) => {$(
        pub(crate) unsafe fn $name(basis: ferry_basis, transp: c_char, point_num: i64, coord: Pointer, out: Pointer, out_len: i64, stream: ferry_stream) -> Result<()> {
            runtime()?;
            let points = convert::count(point_num, "point_num")?;
            let (coord, out) = (Array { pointer: coord, len: None }, Array { pointer: out, len: Some(convert::count(out_len, "out_len")?) });
            Basis::with(basis, |basis| basis.evaluate(Quantity::$quantity, transp as u8, points, coord, out, stream))
        }
    )*};
}
evaluations!(ferry_ao_value: AoValue, ferry_ao_vgl: AoVgl, ferry_mo_value: MoValue, ferry_mo_vgl: MoVgl);
