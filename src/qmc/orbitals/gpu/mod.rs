//! Orbitals on a GPU. The kernels are in `device/`.

mod code;
mod cusp;
mod launch;
mod plan;
mod shared;
mod tables;
mod tensor;

use code::{Evaluators, Kernels};
use cusp::Correction;
pub(crate) use cusp::HEADER as CUSP_HEADER;
use plan::{Cells, Sizes};
use tables::Buffers;

use super::accuracy::Precision;
use super::cusp::CuspTable;
use super::screening::Primitive;
use crate::backend::gpu::Gpu;
use crate::base::error::Result;
use crate::qmc::system::basis_set::BasisSet;
use crate::runtime::Device;

/// The kernels and device memory for the AOs of a basis, or for its MOs.
pub(super) struct Tables {
    gpu: &'static Gpu,
    kernels: &'static Kernels,
    /// The kernels that read these tables.
    evaluators: &'static Evaluators,
    buffers: Buffers,
    sizes: Sizes,
    cells: Cells,
    cusps: Option<Correction>,
}

impl Tables {
    pub(super) fn for_aos(
        device: &'static Device,
        gpu: &'static Gpu,
        basis: &BasisSet,
        primitives: &[Vec<Primitive>],
        precision: Precision,
    ) -> Result<Self> {
        Self::new(device, gpu, basis, primitives, None, precision)
    }

    /// `coefficients` is `[mo][ao]`.
    pub(super) fn for_mos(
        &self,
        device: &'static Device,
        basis: &BasisSet,
        primitives: &[Vec<Primitive>],
        coefficients: &[f64],
        cusps: Option<CuspTable>,
    ) -> Result<Self> {
        let precision = self.sizes.precision;
        let on_tensor_cores = if precision == Precision::Double { tensor::kernels(device, self.gpu)? } else { None };
        let plain = Self::new(device, self.gpu, basis, primitives, Some(coefficients), precision)?;
        let cusps = cusps.map(|table| Correction::new(device, self.gpu, &table)).transpose()?;
        Ok(Self { evaluators: on_tensor_cores.unwrap_or(plain.evaluators), cusps, ..plain })
    }

    /// Makes tables for the plain kernels, which use no tensor cores.
    fn new(
        device: &'static Device,
        gpu: &'static Gpu,
        basis: &BasisSet,
        primitives: &[Vec<Primitive>],
        coefficients: Option<&[f64]>,
        precision: Precision,
    ) -> Result<Self> {
        let kernels = code::kernels(device, gpu)?;
        let buffers = Buffers::new(device, basis, primitives, coefficients, precision)?;
        let sizes = Sizes {
            precision,
            aos: basis.ao_num(),
            mos: coefficients.map(|all| all.len() / basis.ao_num()),
            resident_blocks: plan::resident_blocks(device.properties()),
        };
        let evaluators = kernels.evaluators(coefficients.is_some(), precision);
        Ok(Self { gpu, kernels, evaluators, buffers, sizes, cells: Cells::around(&basis.nuclei), cusps: None })
    }
}
