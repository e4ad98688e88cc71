//! Wave functions and their parameters.

use std::ffi::{c_char, c_int};
use std::sync::Arc;

use super::{numbered, orbitals};
use crate::base::error::{Result, error, fail};
use crate::base::headroom;
use crate::base::types::*;
use crate::capi::convert::{self, In, Out};
use crate::qmc::orbitals::accuracy::{Accuracy, Precision, Tolerance};
use crate::qmc::orbitals::cusp;
use crate::qmc::system::basis_set::check_index_base;
use crate::qmc::system::pseudopotentials::{MAX_TERMS, Pseudopotentials, Term};
use crate::qmc::trexio;
use crate::qmc::wavefunction::expansion::MAX_DETERMINANTS;
use crate::qmc::wavefunction::jastrow::{Description, MAX_THREE_BODY_ORDER, MAX_TWO_BODY_ORDER, three_body_terms};
use crate::qmc::wavefunction::{MAX_ELECTRONS, MAX_NUCLEI, Particles, WAVE_FUNCTIONS, WaveFunction};
use crate::runtime::runtime;

pub(super) fn find_psi(psi: ferry_wavefunction) -> Result<Arc<WaveFunction>> {
    runtime().and_then(|_| WAVE_FUNCTIONS.get(psi))
}

/// A count that may be 0.
fn at_most(value: i64, name: &str, limit: usize) -> Result<usize> {
    match convert::count(value, name)? {
        count if count > limit => fail!(FERRY_ERROR_LIMIT, "{name} is {count}, and the limit is {limit}; was it set?"),
        count => Ok(count),
    }
}

/// Refuses a count of nuclei that is not `expected`, before it is trusted as a length.
fn for_each_nucleus(nucleus_num: i64, expected: usize, array: &str) -> Result<usize> {
    if nucleus_num != expected as i64 {
        fail!(
            FERRY_ERROR_INVALID_ARGUMENT,
            "nucleus_num, the length of {array}, is {nucleus_num}, but there are {expected} nuclei; give each a value"
        );
    }
    Ok(expected)
}

pub(crate) fn ferry_wavefunction_read_trexio(
    path: In<c_char>,
    device: c_int,
    psi: Out<ferry_wavefunction>,
) -> Result<()> {
    let device = numbered(device)?;
    psi.set(|| {
        let path = path.path()?;
        let psi = WaveFunction::of_system(device, trexio::read(path)?).map_err(|error| error.about(path.display()))?;
        Ok(WAVE_FUNCTIONS.insert(Arc::new(psi)))
    })
}

pub(crate) unsafe fn ferry_wavefunction_create(
    nucleus_num: i64,
    charge: In<f64>,
    coord: In<f64>,
    electron_up_num: i64,
    electron_dn_num: i64,
    device: c_int,
    psi: Out<ferry_wavefunction>,
) -> Result<()> {
    let (device, nuclei) = (numbered(device)?, at_most(nucleus_num, "nucleus_num", MAX_NUCLEI)?);
    let electrons = [
        at_most(electron_up_num, "electron_up_num", MAX_ELECTRONS)?,
        at_most(electron_dn_num, "electron_dn_num", MAX_ELECTRONS)?,
    ];
    psi.set(|| {
        let particles =
            Particles::new(coord.host_slice(3 * nuclei)?.as_chunks().0, charge.host_slice(nuclei)?, electrons)?;
        Ok(WAVE_FUNCTIONS.insert(Arc::new(WaveFunction::new(device, particles)?)))
    })
}

pub(crate) fn ferry_wavefunction_destroy(psi: ferry_wavefunction) -> Result<()> {
    runtime().and_then(|_| WAVE_FUNCTIONS.remove(psi)).map(drop)
}

pub(crate) fn ferry_wavefunction_get_info(psi: ferry_wavefunction, info: Out<ferry_wavefunction_info>) -> Result<()> {
    let psi = find_psi(psi)?;
    let (parameters, [electron_up_num, electron_dn_num]) =
        (psi.parameters(), psi.molecule.electrons.map(|count| count as i64));
    info.set_sized(|struct_size| {
        Ok(ferry_wavefunction_info {
            struct_size,
            nucleus_num: psi.molecule.centres.len() as i64,
            electron_up_num,
            electron_dn_num,
            determinant_num: parameters.determinants.map_or(0, |determinants| determinants.len() as i64),
            ecp_num: parameters.ecp.map_or(0, |ecp| ecp.terms.len() as i64),
            walker_bytes: psi.tables().model.record_bytes() as i64,
            has_jastrow: parameters.jastrow.is_some().into(),
            device: psi.device.number,
        })
    })
}

unsafe fn describe(desc: &ferry_jastrow_desc, nuclei: usize) -> Result<Description<'_>> {
    let types = at_most(desc.type_num, "type_num", MAX_NUCLEI)?;
    let two_body_len =
        |order: i64, name: &str| at_most(order, name, MAX_TWO_BODY_ORDER).map(|order| order + usize::from(order > 0));
    let (a_len, b_len) = (two_body_len(desc.aord, "aord")?, two_body_len(desc.bord, "bord")?);
    let c_len = three_body_terms(at_most(desc.cord, "cord", MAX_THREE_BODY_ORDER)?).count();
    if !(0..=1).contains(&desc.spin_independent) {
        fail!(FERRY_ERROR_INVALID_ARGUMENT, "spin_independent is {}; use 0 or 1", desc.spin_independent);
    }
    macro_rules! array {
        ($field:ident, $len:expr) => {
            convert::host_slice(&desc.$field, stringify!($field), $len)?
        };
    }
    Ok(Description {
        index_base: desc.index_base,
        spin_independent: desc.spin_independent == 1,
        nucleus_type: array!(nucleus_type, nuclei),
        kappa_ee: desc.kappa_ee,
        kappa_en: array!(kappa_en, types),
        a: array!(a, types * a_len),
        b: array!(b, b_len),
        c: array!(c, types * c_len),
    })
}

pub(crate) unsafe fn ferry_wavefunction_set_jastrow(
    psi: ferry_wavefunction,
    desc: In<ferry_jastrow_desc>,
) -> Result<()> {
    let psi = find_psi(psi)?;
    let checked = |_| describe(&desc.sized()?, psi.molecule.centres.len())?.checked();
    psi.set_jastrow(desc.optional().map(checked).transpose()?)
}

pub(crate) fn ferry_wavefunction_set_orbitals(psi: ferry_wavefunction, basis: ferry_basis) -> Result<()> {
    find_psi(psi)?.set_orbitals(&*orbitals::find(basis)?)
}

pub(crate) unsafe fn ferry_wavefunction_set_determinants(
    psi: ferry_wavefunction,
    coefficient: In<f64>,
    determinant_num: i64,
    occupied: In<i32>,
    occupied_len: i64,
    index_base: c_int,
) -> Result<()> {
    let psi = find_psi(psi)?;
    let (count, electrons) =
        (at_most(determinant_num, "determinant_num", MAX_DETERMINANTS)?, psi.molecule.electrons.iter().sum::<usize>());
    let len = convert::count(occupied_len, "occupied_len")?;
    if len != 0 && len != count * electrons {
        fail!(
            FERRY_ERROR_INVALID_ARGUMENT,
            "occupied has {len} entries, but {count} determinants of {electrons} electrons need {}",
            count * electrons
        );
    }
    psi.set_determinants(coefficient.host_slice(count)?, occupied.host_slice(len)?, index_base)
}

pub(crate) unsafe fn ferry_wavefunction_set_ecp(
    psi: ferry_wavefunction,
    local_ang_mom: In<i32>,
    nucleus_num: i64,
    term: In<ferry_ecp_term>,
    term_num: i64,
    index_base: c_int,
) -> Result<()> {
    let psi = find_psi(psi)?;
    check_index_base(index_base)?;
    let nuclei = for_each_nucleus(nucleus_num, psi.molecule.centres.len(), "local_ang_mom")?;
    let (given, base) = (term.host_slice(at_most(term_num, "term_num", MAX_TERMS)?)?, index_base as usize);
    headroom::ensure(size_of::<Term>() * given.len() + 8 * nuclei, "the pseudopotentials")?;
    let checked = |(index, &ferry_ecp_term { coefficient, exponent, power, ang_mom, nucleus }): (
        usize,
        &ferry_ecp_term,
    )| {
        let unknown = || {
            error!(
                FERRY_ERROR_INVALID_ARGUMENT,
                "term {index} has nucleus {nucleus}; it must be one of the {nuclei} nuclei, which count from {base}, as index_base is {base}"
            )
        };
        let nucleus = Some((nucleus as usize).wrapping_sub(base)).filter(|&it| it < nuclei).ok_or_else(unknown)?;
        Ok(Term { nucleus, ang_mom, power, exponent, coefficient })
    };
    let terms = (base..).zip(given).map(checked).collect::<Result<_>>()?;
    psi.set_ecp(
        Pseudopotentials {
            core_electrons: vec![0; nuclei],
            local_ang_mom: local_ang_mom.host_slice(nuclei)?.into(),
            terms,
        },
        base,
    )
}

pub(crate) fn ferry_wavefunction_set_ecp_tolerance(psi: ferry_wavefunction, tolerance: f64) -> Result<()> {
    find_psi(psi)?.set_ecp_tolerance(tolerance)
}

pub(crate) unsafe fn ferry_wavefunction_set_cusp(
    psi: ferry_wavefunction,
    r_cusp: In<f64>,
    nucleus_num: i64,
) -> Result<()> {
    let psi = find_psi(psi)?;
    psi.set_cusps(r_cusp.host_slice(for_each_nucleus(nucleus_num, psi.molecule.centres.len(), "r_cusp")?)?)
}

pub(crate) fn ferry_wavefunction_set_precision(psi: ferry_wavefunction, precision: c_int) -> Result<()> {
    let (psi, precision) = (find_psi(psi)?, Precision::from_c(precision)?);
    psi.change_accuracy(|old| Accuracy { precision, ..old })
}

pub(crate) fn ferry_wavefunction_set_tolerance(psi: ferry_wavefunction, tolerance: f64) -> Result<()> {
    let (psi, tolerance) = (find_psi(psi)?, Tolerance::from_c(tolerance)?);
    psi.change_accuracy(|old| Accuracy { tolerance, ..old })
}

pub(crate) unsafe fn ferry_basis_set_cusp(
    basis: ferry_basis,
    r_cusp: In<f64>,
    nucleus_num: i64,
    charge: In<f64>,
) -> Result<()> {
    let basis = orbitals::find(basis)?;
    let nuclei = for_each_nucleus(nucleus_num, basis.set.nuclei.len(), "r_cusp")?;
    let charges = match (charge.optional(), &basis.molecule.charges) {
        (Some(_), _) => charge.host_slice(nuclei)?,
        (None, Some(charges)) => charges,
        (None, None) => fail!(
            FERRY_ERROR_INVALID_ARGUMENT,
            "charge is NULL, and the basis has no charges from a file; give each nucleus's"
        ),
    };
    let ecp = basis.molecule.pseudopotentials.as_ref().ok().and_then(Option::as_ref);
    basis.set_cusps(cusp::checked(r_cusp.host_slice(nuclei)?, charges, ecp)?)
}
