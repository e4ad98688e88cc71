//! A wave function in the form that one device evaluates.

use std::sync::Arc;

use super::model::{Builder, Model, PROPOSAL_VALUES, RECORD_HEAD, padded};
use super::{Orbitals, Parameters, ecp, expansion, jastrow};
use crate::backend::cpu::simd::{Aligned, Level};
use crate::base::error::{Result, try_filled};
use crate::qmc::orbitals::evaluator::MoEvaluator;
use crate::runtime::Device;
use crate::runtime::pool::Buffer;

pub(crate) struct Tables {
    pub(crate) model: Model,
    pub(crate) reals: Aligned,
    pub(crate) integers: Vec<usize>,
    /// Each spin's MOs. There are none without determinants, or without electrons of that spin.
    pub(crate) orbitals: [Option<Arc<MoEvaluator>>; 2],
    pub(crate) level: Level,
    /// A GPU's copies of the model, the reals and the integers.
    pub(crate) on_gpu: Option<[Buffer; 3]>,
}

impl Tables {
    /// `kept` has earlier tables whose MOs are still right.
    pub(super) fn new(device: &'static Device, parameters: &Parameters, kept: Option<&Self>) -> Result<Self> {
        let mut builder = Builder::default();
        add_particles(&mut builder, parameters)?;
        ecp::add_tables(&mut builder, parameters.ecp.as_deref(), parameters.ecp_tolerance)?;
        parameters.jastrow.as_ref().map_or(Ok(()), |factor| jastrow::add_tables(&mut builder, factor))?;

        let mut orbitals = [None, None];
        if let (Some(determinants), Some(all)) = (&parameters.determinants, &parameters.orbitals) {
            (builder.model.has_determinants, builder.model.ao_num) = (1, all.set.ao_num());
            let mos = expansion::add_tables(&mut builder, determinants)?;
            for spin in (0..2).filter(|&spin| !mos[spin].is_empty()) {
                if spin == 1 && mos[0] == mos[1] {
                    let [up, down] = &mut builder.model.spins;
                    (down.mo_coefficients, down.aos, down.cusps) = (up.mo_coefficients, up.aos, up.cusps);
                    orbitals[1] = orbitals[0].clone();
                    continue;
                }
                let coefficients = all.select(&mos[spin])?;
                let new = || {
                    MoEvaluator::new(device, &all.set, &coefficients, parameters.accuracy, &parameters.cusps)
                        .map(Arc::new)
                };
                let known = kept.and_then(|kept| kept.orbitals[spin].clone());
                orbitals[spin] = Some(known.map_or_else(new, Ok)?);
                if device.gpu.is_some() && parameters.ecp.is_some() {
                    add_plain_orbitals(&mut builder, spin, all, &coefficients, parameters)?;
                }
            }
        }
        let work_row = builder.model.spins.iter().map(|spin| spin.row).max().unwrap_or(0);
        let (proposal, work) =
            (builder.reserve_in_record(PROPOSAL_VALUES + 5 * work_row), builder.reserve_in_record(3 * work_row));
        let Builder { model, reals, integers } = builder;
        let model = Model { proposal, work, work_row, ..model };

        let upload = || {
            Ok([
                Buffer::from_slice(device, &[model])?,
                Buffer::from_slice(device, &reals)?,
                Buffer::from_slice(device, &integers)?,
            ])
        };
        let on_gpu = device.gpu.map(|_| -> Result<_> { upload() }).transpose()?;
        let reals = Aligned::copy_of(if on_gpu.is_some() { &[] } else { &reals }, "a wave function's tables")?;
        Ok(Self { model, reals, integers, orbitals, level: Level::chosen()?, on_gpu })
    }
}

fn add_particles(builder: &mut Builder, Parameters { molecule, .. }: &Parameters) -> Result<()> {
    let ([up, down], nuclei) = (molecule.electrons, molecule.centres.len());
    let (electrons, electron_row) = (up + down, padded(up + down));
    let model = &mut builder.model;
    *model = Model {
        electrons,
        electron_row,
        nuclei,
        nucleus_row: padded(nuclei),
        nuclear_energy: molecule.nuclear_energy,
        ..*model
    };
    (model.spins[0].electrons, model.spins[1].first, model.spins[1].electrons) = (up, up, down);
    builder.reserve_in_record(RECORD_HEAD + 3 * electron_row);
    builder.model.centres = builder.add_for_nuclei(3, 0.0, |axis, nucleus| molecule.centres[nucleus][axis])?;
    builder.model.charges = builder.add_for_nuclei(1, 0.0, |_, nucleus| molecule.charges[nucleus])?;
    builder.model.indices = builder.add_reals(electron_row, |at| if at < electrons { at as f64 } else { f64::NAN })?;
    Ok(())
}

/// A GPU evaluates the orbitals at the quadrature points inside its energy kernel, since only the device knows how many
/// points there are.
fn add_plain_orbitals(
    builder: &mut Builder,
    spin: usize,
    all: &Orbitals,
    coefficients: &[f64],
    parameters: &Parameters,
) -> Result<()> {
    let aos = MoEvaluator::plain_aos(&all.set, coefficients, parameters.accuracy)?;
    let cusps = MoEvaluator::cusp_table(&all.set, coefficients, &parameters.cusps)?;
    let mut add = |values: &[f64]| builder.add_reals(values.len(), |at| values[at]);
    let offsets = (add(coefficients)?, add(&aos)?, add(&cusps)?);
    let model = &mut builder.model.spins[spin];
    (model.mo_coefficients, model.aos, model.cusps) = offsets;
    Ok(())
}

impl Orbitals {
    fn select(&self, mos: &[usize]) -> Result<Vec<f64>> {
        let ao_num = self.set.ao_num();
        let mut selected = try_filled(0.0, mos.len() * ao_num, "the MO coefficients")?;
        for (row, &mo) in selected.chunks_mut(ao_num).zip(mos) {
            row.copy_from_slice(&self.coefficients[mo * ao_num..][..ao_num]);
        }
        Ok(selected)
    }
}
