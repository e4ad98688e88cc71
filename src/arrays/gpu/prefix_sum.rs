//! A prefix sum on a GPU.

use macro_rules_attribute::apply;
use once_cell::race::OnceBox;

use super::fill;
use super::source::{BySize, HEADERS, THREADS};
use crate::arrays::jobs::{self, FillJob, HEADER, Number};
use crate::backend::gpu::Gpu;
use crate::base::error::Result;
use crate::launch::gpu_code::Builtin;
use crate::launch::layout::{defined, shared_struct};
use crate::launch::{Function, GpuKernel, Grid, VendorStream, parameter};
use crate::runtime::Device;
use crate::runtime::device::PerDevice;

const SOURCE: Builtin = Builtin {
    source: include_str!("device/prefix_sum.cu"),
    headers: HEADERS,
    images: &[("compute_60", include_bytes!("device/prefix_sum.ptx"))],
};

const ITEMS: BySize<usize> = BySize(defined(HEADER, "SUM_ITEMS_32"), defined(HEADER, "SUM_ITEMS_64"));
const TILE_STATE_BYTES: usize = defined(HEADER, "TILE_STATE_BYTES");

#[apply(shared_struct!)]
struct SumJob {
    sums: usize,
    terms: usize,
    count: usize,
    is_exclusive: u64,
}

pub(in crate::arrays) struct Kernels {
    integers: BySize<Function>,
    floats: BySize<Function>,
    /// It clears the tiles' states.
    fill: &'static fill::Kernels,
}

impl Kernels {
    /// They are loaded once for each device, and stay.
    pub(in crate::arrays) fn of(device: &Device, gpu: &'static Gpu) -> Result<&'static Self> {
        static LOADED: PerDevice<OnceBox<Kernels>> = PerDevice::new();
        LOADED.of(device).get_or_try_init(|| {
            let module = SOURCE.load(device, gpu)?;
            let find = |prefix| BySize::find(&module, prefix, "ferry_prefix_sum");
            let (integers, floats) = (find("ferry_prefix_sum_u")?, find("ferry_prefix_sum_f")?);
            Ok(Box::new(Self { integers, floats, fill: fill::Kernels::of(device, gpu)? }))
        })
    }
}

fn tiles(count: usize, number: Number) -> usize {
    count.div_ceil(THREADS * ITEMS.get(number.bytes()))
}

impl GpuKernel<jobs::SumJob> for Kernels {
    /// A single tile looks back at nothing, and needs no state.
    fn scratch_bytes(&self, job: &jobs::SumJob) -> usize {
        match tiles(job.count, job.number) {
            1 => 0,
            tiles => tiles * TILE_STATE_BYTES,
        }
    }

    unsafe fn enqueue(&self, job: &jobs::SumJob, stream: &VendorStream, states: usize) -> Result<()> {
        let &jobs::SumJob { sums, terms, count, number, is_exclusive } = job;
        let kernel = if number.is_float() { &self.floats } else { &self.integers }.get(number.bytes());
        let (grid, state_bytes) = (Grid::linear(tiles(count, number), THREADS), self.scratch_bytes(job));
        let job = SumJob { sums, terms, count, is_exclusive: is_exclusive.into() };
        // SAFETY: these are the kernels' parameters, and the caller vouches for the arrays and the scratch memory.
        unsafe {
            if state_bytes > 0 {
                self.fill.enqueue(&FillJob::new(states, state_bytes, &[0]), stream, 0)?;
            }
            stream.launch(kernel, grid, &[parameter(&job), parameter(&states)])
        }
    }
}

#[test]
fn the_kernels_lay_out_their_parameter_as_rust_does() {
    crate::launch::layout::compare(HEADER, &[SumJob::layout("SumJob")]).unwrap();
}
