//! MOs for another built-in kernel, which evaluates them in the middle of its own work.

use super::accuracy::Accuracy;
use super::cusp::{Cusp, CuspTable};
use super::{Aos, Job, Tables, largest_coefficients, screening};
use crate::base::error::Result;
use crate::launch::{CpuKernel, GpuKernel, VendorStream};
use crate::qmc::system::basis_set::BasisSet;
use crate::runtime::Device;

/// The doubles that describe an AO, at the start of [`MoEvaluator::plain_aos`].
pub(crate) const AO_HEAD: usize = 9;

pub(crate) struct MoEvaluator {
    tables: Tables,
    mo_num: usize,
}

impl MoEvaluator {
    /// `coefficients` is `[mo][ao]`, and is not empty.
    pub(crate) fn new(
        device: &'static Device,
        set: &BasisSet,
        coefficients: &[f64],
        accuracy: Accuracy,
        cusps: &[Cusp],
    ) -> Result<Self> {
        let tables = Aos::new(device, set, accuracy)?.mo_tables(device, set, accuracy, coefficients, cusps)?;
        Ok(Self { tables, mo_num: coefficients.len() / set.ao_num() })
    }

    /// Evaluates the MOs on the CPU, and on this thread alone. `out` is `[point][1 or 5][mo]`.
    pub(crate) fn run(&self, points: &[[f64; 3]], with_derivatives: bool, out: &mut [f64]) -> Result<()> {
        let Tables::Cpu(tables) = &self.tables else { unreachable!("the caller runs on the tables' device") };
        assert!(out.len() >= points.len() * self.mo_num * if with_derivatives { 5 } else { 1 });
        let job = Job::packed(with_derivatives, points.len(), points.as_ptr() as usize, out.as_mut_ptr() as usize);
        // SAFETY: the two slices have the sizes that the job implies.
        if points.is_empty() { Ok(()) } else { unsafe { tables.run(&Job { is_serial: true, ..job }) } }
    }

    pub(crate) fn scratch_bytes(&self, points: usize) -> usize {
        if let Tables::Gpu(tables) = &self.tables { tables.scratch_bytes(&Job::packed(true, points, 0, 0)) } else { 0 }
    }

    /// Queues the evaluation on a GPU, from `coord[point][3]` to `out[point][5][mo]`.
    ///
    /// # Safety
    /// As for [`GpuKernel::enqueue`], with these two arrays.
    pub(crate) unsafe fn enqueue(
        &self,
        points: usize,
        [coord, out]: [usize; 2],
        stream: &VendorStream,
        scratch: usize,
    ) -> Result<()> {
        let Tables::Gpu(tables) = &self.tables else { unreachable!("the caller runs on the tables' device") };
        // SAFETY: the caller's promise.
        unsafe { tables.enqueue(&Job::packed(true, points, coord, out), stream, scratch) }
    }

    /// The cusp correction of these MOs, for a kernel that applies it itself.
    pub(crate) fn cusp_table(set: &BasisSet, coefficients: &[f64], cusps: &[Cusp]) -> Result<Vec<f64>> {
        CuspTable::new(set, coefficients, cusps).map(|table| table.values)
    }

    /// The screened AOs, for a kernel that evaluates one at a time. Each has its centre, its squared cutoff, its power of
    /// r, and an offset and a count for its primitives and for its terms. A primitive is an exponent, a weight and a
    /// squared cutoff. A term is a coefficient and three powers.
    pub(crate) fn plain_aos(set: &BasisSet, coefficients: &[f64], accuracy: Accuracy) -> Result<Vec<f64>> {
        set.check_room_for_tables()?;
        let largest = largest_coefficients(set, coefficients);
        let (mut table, mut starts) = (vec![0.0; AO_HEAD * set.ao_num()], Vec::new());
        let primitives = screening::screen(set, accuracy, |ao| largest[ao])?;
        for of_shell in &primitives {
            starts.push(table.len());
            table.extend(of_shell.iter().flat_map(|it| [it.exponent, it.weight, it.cutoff_r2]));
        }
        for (ao, (shell, factor, polynomial)) in set.aos().enumerate() {
            let ([x, y, z], own) = (set.shells[shell].centre, &primitives[shell]);
            let counts = [set.shells[shell].r_power, starts[shell], own.len(), table.len(), polynomial.len()]
                .map(|it| it as f64);
            table[AO_HEAD * ao..][..4].copy_from_slice(&[x, y, z, own.first().map_or(0.0, |it| it.cutoff_r2)]);
            table[AO_HEAD * ao + 4..][..5].copy_from_slice(&counts);
            table.extend(
                polynomial.iter().flat_map(|&([a, b, c], weight)| [weight * factor, a as f64, b as f64, c as f64]),
            );
        }
        Ok(table)
    }
}
