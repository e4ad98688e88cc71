//! A wave function's parameters and their checks. `walkers` evaluates the tables that are made from them.

pub(crate) mod ecp;
pub(crate) mod expansion;
pub(crate) mod jastrow;
pub(crate) mod model;
mod tables;

use std::sync::Arc;

use parking_lot::{RwLock, RwLockUpgradableReadGuard as Upgradable};
pub(crate) use tables::Tables;

use super::orbitals::Basis;
use super::orbitals::accuracy::{Accuracy, Precision, Tolerance};
use super::orbitals::cusp::{self, Cusp};
use super::system::System;
use super::system::basis_set::{BasisSet, check_each};
use super::system::determinants::Determinants;
use super::system::jastrow::Jastrow;
use super::system::pseudopotentials::Pseudopotentials;
use crate::base::error::{Result, error, fail, try_filled};
use crate::base::headroom;
use crate::runtime::Device;
use crate::runtime::handles::Handles;

pub(crate) static WAVE_FUNCTIONS: Handles<WaveFunction> = Handles::new("psi", b'P');

/// Past these, one walker would take tens of gigabytes.
pub(crate) const MAX_ELECTRONS: usize = 1 << 15;
pub(crate) const MAX_NUCLEI: usize = 1 << 15;

pub(crate) struct WaveFunction {
    pub(crate) device: &'static Device,
    pub(crate) molecule: Arc<Particles>,
    /// A change is prepared under the upgradable lock, so changes come one at a time, and walkers go on meanwhile.
    state: RwLock<(Parameters, Arc<Tables>)>,
}

/// What no call changes.
pub(crate) struct Particles {
    pub(crate) centres: Vec<[f64; 3]>,
    pub(crate) charges: Vec<f64>,
    /// The numbers of up and of down electrons.
    pub(crate) electrons: [usize; 2],
    nuclear_energy: f64,
}

#[derive(Clone)]
pub(crate) struct Parameters {
    molecule: Arc<Particles>,
    orbitals: Option<Arc<Orbitals>>,
    /// There are orbitals if there are determinants, and they have every MO that those use.
    pub(crate) determinants: Option<Arc<Determinants>>,
    pub(crate) jastrow: Option<Arc<Jastrow>>,
    pub(crate) ecp: Option<Arc<Pseudopotentials>>,
    ecp_tolerance: f64,
    cusps: Vec<Cusp>,
    accuracy: Accuracy,
}

struct Orbitals {
    set: BasisSet,
    /// `[mo][ao]`.
    coefficients: Vec<f64>,
}

/// Whether a change leaves the MOs' tables as they are.
#[derive(PartialEq)]
enum Mos {
    Kept,
    Changed,
}

impl Particles {
    pub(crate) fn new(centres: &[[f64; 3]], charges: &[f64], electrons: [usize; 2]) -> Result<Self> {
        let all = electrons[0].saturating_add(electrons[1]);
        if all == 0 {
            fail!(FERRY_ERROR_INVALID_ARGUMENT, "there are no electrons; give at least one");
        }
        if all > MAX_ELECTRONS || centres.len() > MAX_NUCLEI {
            fail!(
                FERRY_ERROR_LIMIT,
                "there are {all} electrons and {} nuclei, and the limit on each is {MAX_ELECTRONS}",
                centres.len()
            );
        }
        check_each(centres, "coord", 0, "finite, and within 1e15 bohr", |centre| {
            centre.iter().all(|x| x.abs() <= 1e15)
        })?;
        check_each(charges, "charge", 0, "from 0 to 1000", |charge| (0.0..=1e3).contains(&charge))?;
        let mut nuclear_energy = 0.0;
        for (a, b) in
            (0..centres.len()).flat_map(|a| (0..a).map(move |b| (a, b))).filter(|&(a, b)| charges[a] * charges[b] > 0.0)
        {
            let r2: f64 = centres[a].iter().zip(centres[b]).map(|(a, b)| (a - b) * (a - b)).sum();
            if r2 == 0.0 {
                fail!(
                    FERRY_ERROR_INVALID_ARGUMENT,
                    "nuclei {b} and {a} are at the same place; move one, or give it the charge 0"
                );
            }
            nuclear_energy += charges[a] * charges[b] / r2.sqrt();
        }
        headroom::ensure(32 * centres.len(), "the nuclei")?;
        Ok(Self { centres: centres.into(), charges: charges.into(), electrons, nuclear_energy })
    }
}

impl Parameters {
    fn new(molecule: Particles) -> Self {
        let (orbitals, determinants, jastrow, ecp, cusps) = Default::default();
        let accuracy = Accuracy { precision: Precision::Double, tolerance: Tolerance::DEFAULT };
        Self {
            molecule: molecule.into(),
            orbitals,
            determinants,
            jastrow,
            ecp,
            ecp_tolerance: ecp::DEFAULT_TOLERANCE,
            cusps,
            accuracy,
        }
    }
}

impl WaveFunction {
    pub(crate) fn new(device: &'static Device, molecule: Particles) -> Result<Self> {
        Self::of_parameters(device, Parameters::new(molecule))
    }

    pub(crate) fn of_system(device: &'static Device, System { basis_set, molecule, mos }: System) -> Result<Self> {
        let lacks = |field: &str| {
            error!(FERRY_ERROR_FILE, "the file has no {field}, which a wave function needs; write it into the file")
        };
        let mos = mos.ok_or_else(|| lacks("mo_coefficient"))?;
        let charges = molecule.charges.ok_or_else(|| lacks("nucleus_charge"))?;
        let electrons = molecule.electrons.ok_or_else(|| lacks("electron_up_num and electron_dn_num"))?;
        let ecp = molecule.pseudopotentials?;
        ecp.as_ref().map_or(Ok(()), |ecp| ecp::check(ecp, 0))?;
        check_charges(&charges, molecule.atomic_numbers.as_deref(), ecp.as_ref())?;
        let empty = Parameters::new(Particles::new(&basis_set.nuclei, &charges, electrons)?);
        let parameters = Parameters {
            determinants: Some(molecule.determinants?.into()),
            jastrow: molecule.jastrow?.map(Arc::new),
            ecp: ecp.map(Arc::new),
            orbitals: Some(Orbitals { set: basis_set, coefficients: mos.coefficients }.into()),
            ..empty
        };
        Self::of_parameters(device, parameters)
    }

    fn of_parameters(device: &'static Device, parameters: Parameters) -> Result<Self> {
        let tables = Tables::new(device, &parameters, None)?.into();
        Ok(Self { device, molecule: parameters.molecule.clone(), state: RwLock::new((parameters, tables)) })
    }

    pub(crate) fn tables(&self) -> Arc<Tables> {
        self.state.read().1.clone()
    }

    pub(crate) fn parameters(&self) -> Parameters {
        self.state.read().0.clone()
    }

    /// Makes new tables from changed parameters. A failure leaves the old ones. Walkers keep those that they are using.
    fn change(&self, mos: Mos, change: impl FnOnce(&mut Parameters) -> Result<()>) -> Result<()> {
        let state = self.state.upgradable_read();
        let mut parameters = state.0.clone();
        change(&mut parameters)?;
        let tables = Tables::new(self.device, &parameters, (mos == Mos::Kept).then_some(&state.1))?;
        *Upgradable::upgrade(state) = (parameters, tables.into());
        Ok(())
    }

    pub(crate) fn set_jastrow(&self, jastrow: Option<Jastrow>) -> Result<()> {
        self.change(Mos::Kept, |parameters| {
            parameters.jastrow = jastrow.map(Arc::new);
            Ok(())
        })
    }

    pub(crate) fn set_orbitals(&self, basis: &Basis) -> Result<()> {
        let is_near = |(a, b): (&f64, &f64)| (a - b).abs() <= 1e-8 * a.abs().max(1.0);
        let (own, given) = (self.molecule.centres.as_flattened(), basis.set.nuclei.as_flattened());
        if own.len() != given.len() || !own.iter().zip(given).all(is_near) {
            fail!(
                FERRY_ERROR_INVALID_ARGUMENT,
                "basis has other nuclei than psi; give both the same coordinates, in bohr and in one order"
            );
        }
        basis.set.check_room_for_tables()?;
        let coefficients = basis.with_mos(|all, _| {
            let mut copy = try_filled(0.0, all.len(), "the MO coefficients")?;
            copy.copy_from_slice(all);
            Ok(copy)
        })?;
        self.change(Mos::Changed, |parameters| {
            let mo_num = coefficients.len() / basis.set.ao_num();
            let highest =
                |all: &Arc<Determinants>| (0..2 * all.len()).filter_map(|at| all.occupied(at / 2, at % 2).last()).max();
            if let Some(highest) =
                parameters.determinants.as_ref().and_then(highest).filter(|&highest| highest >= mo_num)
            {
                fail!(
                    FERRY_ERROR_INVALID_ARGUMENT,
                    "basis has {mo_num} MOs, but the determinants need {}; replace those first",
                    highest + 1
                );
            }
            parameters.orbitals = Some(Orbitals { set: basis.set.clone(), coefficients }.into());
            Ok(())
        })
    }

    /// With no `occupied`, only the coefficients change.
    pub(crate) fn set_determinants(&self, coefficients: &[f64], occupied: &[i32], index_base: i32) -> Result<()> {
        self.change(Mos::Changed, |parameters| {
            let determinants = match (&parameters.orbitals, parameters.determinants.take()) {
                _ if coefficients.is_empty() => return Ok(()),
                (None, _) => fail!(
                    FERRY_ERROR_INVALID_ARGUMENT,
                    "psi has no orbitals; call ferry_wavefunction_set_orbitals first"
                ),
                (_, Some(old)) if occupied.is_empty() && old.len() == coefficients.len() => {
                    expansion::check_coefficients(coefficients, 0)?;
                    headroom::ensure(8 * (old.bit_fields.len() + old.len()), "the determinants")?;
                    Determinants {
                        mo_num: old.mo_num,
                        bit_fields: old.bit_fields.clone(),
                        coefficients: coefficients.into(),
                    }
                }
                (Some(orbitals), _) => {
                    let mo_num = orbitals.coefficients.len() / orbitals.set.ao_num();
                    expansion::from_lists(coefficients, occupied, index_base, self.molecule.electrons, mo_num)?
                }
            };
            parameters.determinants = Some(determinants.into());
            Ok(())
        })
    }

    /// Each term's nucleus is one of the wave function's. Messages count terms from `index_base`.
    pub(crate) fn set_ecp(&self, given: Pseudopotentials, index_base: usize) -> Result<()> {
        ecp::check(&given, index_base)?;
        self.change(Mos::Kept, |parameters| {
            if let Some(term) = given.terms.iter().find(|term| {
                term.coefficient != 0.0 && parameters.cusps.iter().any(|cusp| cusp.nucleus == term.nucleus)
            }) {
                fail!(
                    FERRY_ERROR_INVALID_ARGUMENT,
                    "nucleus {} has a cusp correction, and so no pseudopotential; make its r_cusp 0 first",
                    term.nucleus + index_base
                );
            }
            parameters.ecp = (!given.terms.is_empty()).then(|| given.into());
            Ok(())
        })
    }

    pub(crate) fn set_ecp_tolerance(&self, tolerance: f64) -> Result<()> {
        if !(tolerance.is_finite() && tolerance >= 0.0) {
            fail!(
                FERRY_ERROR_INVALID_ARGUMENT,
                "tolerance is {tolerance}; give a size in hartree, such as 1e-5, or 0 to skip nothing"
            );
        }
        self.change(Mos::Kept, |parameters| {
            parameters.ecp_tolerance = tolerance;
            Ok(())
        })
    }

    pub(crate) fn set_cusps(&self, radii: &[f64]) -> Result<()> {
        self.change(Mos::Changed, |parameters| {
            parameters.cusps = cusp::checked(radii, &self.molecule.charges, parameters.ecp.as_deref())?;
            Ok(())
        })
    }

    pub(crate) fn change_accuracy(&self, change: impl FnOnce(Accuracy) -> Accuracy) -> Result<()> {
        self.change(Mos::Changed, |parameters| {
            parameters.accuracy = change(parameters.accuracy);
            Ok(())
        })
    }
}

/// TREXIO does not say whether a charge includes the core, and the usual writers leave it out. A file that has the bare
/// nucleus's charge beside a pseudopotential would give a wrong energy.
fn check_charges(charges: &[f64], atomic_numbers: Option<&[i32]>, ecp: Option<&Pseudopotentials>) -> Result<()> {
    let Some((atomic_numbers, ecp)) = atomic_numbers.zip(ecp) else { return Ok(()) };
    let has_core =
        |&nucleus: &usize| ecp.core_electrons[nucleus] > 0 && charges[nucleus] == f64::from(atomic_numbers[nucleus]);
    match (0..charges.len()).find(has_core) {
        Some(nucleus) => fail!(
            FERRY_ERROR_FILE,
            "nucleus_charge[{nucleus}] is {}, which includes the {} electrons that its pseudopotential replaces; write the charges without them",
            charges[nucleus],
            ecp.core_electrons[nucleus]
        ),
        None => Ok(()),
    }
}
