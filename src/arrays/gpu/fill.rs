//! Fills an array on a GPU.

use once_cell::race::OnceBox;

use super::source::{HEADERS, THREADS};
use crate::arrays::jobs::{FillJob, HEADER};
use crate::backend::gpu::Gpu;
use crate::base::error::Result;
use crate::launch::gpu_code::{Builtin, function};
use crate::launch::layout::defined;
use crate::launch::{Function, GpuKernel, Grid, VendorStream, parameter};
use crate::runtime::Device;
use crate::runtime::device::PerDevice;

const SOURCE: Builtin = Builtin {
    source: include_str!("device/fill.cu"),
    headers: HEADERS,
    images: &[("compute_60", include_bytes!("device/fill.ptx"))],
};

const STORE_BYTES: usize = defined(HEADER, "FILL_STORE_BYTES");
/// The most blocks for each compute unit. The threads then stride, which spreads the cost of their set-up.
const BLOCKS_PER_UNIT: usize = 16;

pub(in crate::arrays) struct Kernels {
    fill: Function,
    max_blocks: usize,
}

impl Kernels {
    /// They are loaded once for each device, and stay.
    pub(in crate::arrays) fn of(device: &Device, gpu: &'static Gpu) -> Result<&'static Self> {
        static LOADED: PerDevice<OnceBox<Kernels>> = PerDevice::new();
        LOADED.of(device).get_or_try_init(|| {
            let fill = function(&SOURCE.load(device, gpu)?, "ferry_fill", "ferry_fill")?;
            Ok(Box::new(Self { fill, max_blocks: BLOCKS_PER_UNIT * device.properties().compute_units.max(1) as usize }))
        })
    }
}

impl GpuKernel<FillJob> for Kernels {
    unsafe fn enqueue(&self, job: &FillJob, stream: &VendorStream, _: usize) -> Result<()> {
        let blocks = job.bytes.div_ceil(THREADS * STORE_BYTES).min(self.max_blocks);
        // SAFETY: that is the kernel's parameter, and the caller vouches for the array.
        unsafe { stream.launch(&self.fill, Grid::linear(blocks, THREADS), &[parameter(job)]) }
    }
}

#[test]
fn the_kernels_lay_out_their_parameter_as_rust_does() {
    crate::launch::layout::compare(HEADER, &[FillJob::layout("FillJob")]).unwrap();
}
