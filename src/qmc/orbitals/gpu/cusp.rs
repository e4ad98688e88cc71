//! The cusp correction on a GPU: one more launch, after the MOs.

use once_cell::race::OnceBox;

use crate::backend::gpu::Gpu;
use crate::base::error::Result;
use crate::launch::gpu_code::{Builtin, function};
use crate::launch::{Function, Grid, VendorStream, parameter};
use crate::qmc::orbitals::Job;
use crate::qmc::orbitals::cusp::CuspTable;
use crate::runtime::Device;
use crate::runtime::device::PerDevice;
use crate::runtime::pool::Buffer;

pub(crate) const HEADER: &str = include_str!("device/cusp.h");
const SOURCE: Builtin = Builtin {
    source: include_str!("device/cusp.cu"),
    headers: &[("cusp.h", HEADER)],
    images: &[("compute_60", include_bytes!("device/cusp.ptx"))],
};
const THREADS: usize = 256;
const MAX_BLOCKS: usize = 1 << 16;

pub(super) struct Correction {
    kernel: &'static Function,
    table: Buffer,
    mo_num: usize,
}

impl Correction {
    pub(super) fn new(device: &'static Device, gpu: &'static Gpu, table: &CuspTable) -> Result<Self> {
        static LOADED: PerDevice<OnceBox<Function>> = PerDevice::new();
        let load = || function(&SOURCE.load(device, gpu)?, "ferry_correct_cusps", "ferry_correct_cusps").map(Box::new);
        let kernel = LOADED.of(device).get_or_try_init(load)?;
        Ok(Self { kernel, table: Buffer::from_slice(device, &table.values)?, mo_num: table.mo_num })
    }

    /// # Safety
    /// The job's arrays are memory of this GPU, and they and `self` last until this work has finished.
    pub(super) unsafe fn enqueue(&self, job: &Job, stream: &VendorStream) -> Result<()> {
        let rows = if job.with_derivatives { 5 } else { 1 };
        let values = [
            self.table.address(),
            job.coord,
            job.out,
            job.points,
            job.point_stride,
            job.axis_stride,
            self.mo_num,
            rows,
        ];
        let grid = Grid::linear((job.points * self.mo_num).div_ceil(THREADS).min(MAX_BLOCKS), THREADS);
        // SAFETY: these are the kernel's parameters, and the caller vouches for the memory.
        unsafe { stream.launch(self.kernel, grid, &values.each_ref().map(parameter)) }
    }
}
