//! A radix sort on a GPU.

use macro_rules_attribute::apply;
use once_cell::race::OnceBox;

use super::source::{BySize, HEADERS, THREADS};
use crate::arrays::jobs::{HEADER, SortJob};
use crate::backend::gpu::Gpu;
use crate::base::error::Result;
use crate::launch::gpu_code::{Builtin, function};
use crate::launch::layout::{defined, shared_struct};
use crate::launch::{Function, GpuKernel, Grid, VendorStream, parameter};
use crate::runtime::Device;
use crate::runtime::device::PerDevice;

const SOURCE: Builtin = Builtin {
    source: include_str!("device/sort.cu"),
    headers: HEADERS,
    images: &[("compute_60", include_bytes!("device/sort.ptx"))],
};

const TILE: usize = THREADS * defined(HEADER, "SORT_ITEMS");
const DIGIT_BITS: usize = defined(HEADER, "DIGIT_BITS");
const MAX_SORT_BLOCKS: usize = defined(HEADER, "MAX_SORT_BLOCKS");
/// The most blocks for each compute unit. A unit holds two or three at a time, and both divide this.
const BLOCKS_PER_UNIT: usize = 6;
/// The parts of the scratch memory start on the boundaries of memory transactions.
const SCRATCH_ALIGN: usize = 256;

#[apply(shared_struct!)]
struct SortPass {
    keys: usize,
    values: usize,
    sorted_keys: usize,
    sorted_values: usize,
    counts: usize,
    flip: u64,
    count: u32,
    shift: u32,
    mask: u32,
    is_float: u32,
}

pub(in crate::arrays) struct Kernels {
    count_digits: BySize<Function>,
    offsets: Function,
    /// By the size of the keys, and then of the values.
    scatter: BySize<BySize<Function>>,
    copy: Function,
    compute_units: usize,
}

impl Kernels {
    /// They are loaded once for each device, and stay.
    pub(in crate::arrays) fn of(device: &Device, gpu: &'static Gpu) -> Result<&'static Self> {
        static LOADED: PerDevice<OnceBox<Kernels>> = PerDevice::new();
        LOADED.of(device).get_or_try_init(|| {
            let (module, name) = (SOURCE.load(device, gpu)?, "ferry_sort_by_key");
            let find = |prefix| BySize::find(&module, prefix, name);
            Ok(Box::new(Self {
                count_digits: find("ferry_sort_count_")?,
                offsets: function(&module, "ferry_sort_offsets", name)?,
                scatter: BySize(find("ferry_sort_scatter_32_")?, find("ferry_sort_scatter_64_")?),
                copy: function(&module, "ferry_sort_copy", name)?,
                compute_units: device.properties().compute_units.max(1) as usize,
            }))
        })
    }

    fn blocks(&self, job: &SortJob) -> usize {
        job.count.div_ceil(TILE).min(BLOCKS_PER_UNIT * self.compute_units).min(MAX_SORT_BLOCKS)
    }

    /// The sizes of the parts of a sort's scratch memory: a second array of keys, one of values, and the counts.
    fn scratch_parts(&self, job: &SortJob) -> [usize; 3] {
        let counts = ((self.blocks(job) + 1) << DIGIT_BITS) * size_of::<u32>();
        [job.count * job.key.bytes(), job.count * job.value_bytes, counts].map(|it| it.next_multiple_of(SCRATCH_ALIGN))
    }
}

impl GpuKernel<SortJob> for Kernels {
    /// A single tile is sorted in place.
    fn scratch_bytes(&self, job: &SortJob) -> usize {
        if job.count <= TILE { 0 } else { self.scratch_parts(job).iter().sum() }
    }

    unsafe fn enqueue(&self, job: &SortJob, stream: &VendorStream, scratch: usize) -> Result<()> {
        let (key_bytes, blocks, given) = (job.key.bytes(), self.blocks(job), [job.keys, job.values]);
        let (spare, counts) = match self.scratch_parts(job) {
            _ if job.count <= TILE => (given, 0),
            [keys, values, _] => ([scratch, if values > 0 { scratch + keys } else { 0 }], scratch + keys + values),
        };
        let (grid, mut from, mut to) = (Grid::linear(blocks, THREADS), given, spare);
        for digit in job.digits(DIGIT_BITS) {
            let pass = SortPass {
                keys: from[0],
                values: from[1],
                sorted_keys: to[0],
                sorted_values: to[1],
                counts,
                flip: job.key.sign_flip(),
                count: job.count as u32,
                shift: digit.shift,
                mask: digit.mask,
                is_float: job.key.is_float().into(),
            };
            // SAFETY: these are the kernels' parameters, and the caller vouches for the arrays and the scratch memory.
            unsafe {
                if counts != 0 {
                    stream.launch(self.count_digits.get(key_bytes), grid, &[parameter(&pass)])?;
                    let one_for_each_digit = Grid::linear(1 << DIGIT_BITS, THREADS);
                    stream.launch(
                        &self.offsets,
                        one_for_each_digit,
                        &[parameter(&counts), parameter(&(blocks as u32))],
                    )?;
                }
                stream.launch(self.scatter.get(key_bytes).get(job.value_bytes), grid, &[parameter(&pass)])?;
            }
            (from, to) = (to, from);
        }
        for ((to, from), element_bytes) in given.into_iter().zip(from).zip([key_bytes, job.value_bytes]) {
            if to != from {
                let words = job.count * element_bytes / size_of::<u32>();
                let grid = Grid::linear(words.div_ceil(TILE), THREADS);
                // SAFETY: as above.
                unsafe { stream.launch(&self.copy, grid, &[parameter(&to), parameter(&from), parameter(&words)]) }?;
            }
        }
        Ok(())
    }
}

#[test]
fn the_kernels_lay_out_their_parameter_as_rust_does() {
    crate::launch::layout::compare(HEADER, &[SortPass::layout("SortPass")]).unwrap();
}
