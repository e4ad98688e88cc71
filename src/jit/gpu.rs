//! Users' kernels on a GPU: compiling, and the shape of a launch.

use std::sync::Arc;

use macro_rules_attribute::apply;
use smallvec::SmallVec;

use super::arguments::{Job, Total};
use crate::backend::gpu::Module;
use crate::base::error::Result;
use crate::base::status::FERRY_ERROR_COMPILE;
use crate::language::generate::{self, CLASH_PREFIX, GENERATED, GPU_PRELUDE, MAX_REDUCING_BLOCKS, UserCode};
use crate::language::parse::{Role, Signature};
use crate::language::translate::Analysis;
use crate::launch::layout::{defined, shared_struct};
use crate::launch::{Function, GpuKernel, Grid, HostVariable, VendorStream, gpu_code, parameter};

const THREADS: usize = defined(GPU_PRELUDE, "FERRY_THREADS");
/// AMD needs blocks times threads to stay under 2^32, and NVIDIA the second dimension under 2^16.
const MAX_GRID: [usize; 2] = [1 << 22, 65535];

/// The loop's extents, as the prelude's `ferry_range`.
#[apply(shared_struct!)]
struct LoopRange {
    first: usize,
    second: usize,
    /// The second extent times the third.
    rows: usize,
}

pub(super) struct Code {
    /// One for each kernel of the source.
    entries: Vec<Entry>,
    pub(super) analysis: Arc<Analysis>,
}

struct Entry {
    main_loop: Function,
    /// This combines the blocks' partial results, if the kernel has reductions.
    second_pass: Option<Function>,
    /// The indices of the parameters that the loop takes, which are those that are not reductions.
    parameters: Vec<usize>,
}

/// Kernels keep their own names, for profilers, unless one of those is the vendor's too (`norm`, `min`).
pub(super) fn compile(source: &UserCode, compile: impl Fn(&str) -> Result<Vec<u8>>) -> Result<Vec<u8>> {
    compile(&generate::for_gpu(source, "")).or_else(|error| {
        let first_error = error.message().lines().find(|line| line.contains("error"));
        let in_entry =
            error.status() == FERRY_ERROR_COMPILE && first_error.is_some_and(|line| line.contains(GENERATED));
        if in_entry { compile(&generate::for_gpu(source, CLASH_PREFIX)) } else { Err(error) }
    })
}

impl Code {
    pub(super) fn new(module: &Arc<Module>, kernels: &[Signature], analysis: Arc<Analysis>) -> Result<Self> {
        let find = |Signature { name, parameters: all, .. }: &Signature| {
            let renamed = || gpu_code::function(module, &format!("{CLASH_PREFIX}{name}"), name);
            let main_loop = module.function(name, name)?.map_or_else(renamed, Ok)?;
            let parameters: Vec<_> =
                (0..all.len()).filter(|&at| !matches!(all[at].role, Role::Reduction(..))).collect();
            let second_pass = (parameters.len() < all.len())
                .then(|| gpu_code::function(module, &generate::second_pass_entry(name), name));
            Ok(Entry { main_loop, second_pass: second_pass.transpose()?, parameters })
        };
        kernels.iter().map(find).collect::<Result<_>>().map(|entries| Self { entries, analysis })
    }
}

impl GpuKernel<Job> for Code {
    /// Each reduction has a row with 8 bytes for each block.
    fn scratch_bytes(&self, job: &Job) -> usize {
        job.totals.len() * 8 * MAX_REDUCING_BLOCKS
    }

    fn results(&self, job: &Job) -> SmallVec<[HostVariable; 2]> {
        let variable =
            |total: &Total| HostVariable { address: total.address, bytes: total.number.bytes, kind: total.kind };
        job.totals.iter().map(variable).collect()
    }

    unsafe fn enqueue(&self, job: &Job, stream: &VendorStream, partials: usize) -> Result<()> {
        let Entry { main_loop, second_pass, parameters } = &self.entries[job.kernel];
        let range = LoopRange { first: job.extent[0], second: job.extent[1], rows: job.extent[1] * job.extent[2] };
        let grid = grid_for(range.first, range.rows, second_pass.is_some());
        let values = parameters.iter().map(|&at| parameter(&job.values[at]));
        let parameters: SmallVec<[_; 16]> =
            [parameter(&range)].into_iter().chain(values).chain([parameter(&partials)]).collect();
        // SAFETY: the caller vouches for the memory. The parameters are those of `generate::for_gpu`, and a value that
        // is narrower than its slot is in the slot's first bytes.
        unsafe {
            stream.launch(main_loop, grid, &parameters)?;
            let Some(second_pass) = second_pass else { return Ok(()) };
            match grid.blocks[0] * grid.blocks[1] {
                1 => Ok(()),
                blocks => {
                    stream.launch(second_pass, Grid::linear(1, THREADS), &[parameter(&partials), parameter(&blocks)])
                }
            }
        }
    }
}

/// The grid for `rows` rows of `width` iterations. It depends on nothing else, so a reduction always gives the same bits.
fn grid_for(width: usize, rows: usize, reduces: bool) -> Grid {
    // Across rows, a block of 128 by 2 wastes fewer threads at a ragged edge, and shares more of a stencil.
    let block_x = if rows == 1 { THREADS } else { width.min(THREADS / 2).next_power_of_two() };
    let block_y = THREADS / block_x;
    let mut grid_x = width.div_ceil(block_x).min(MAX_GRID[0]);
    let mut grid_y = rows.div_ceil(block_y).min(MAX_GRID[1]);
    if reduces {
        grid_x = grid_x.min(MAX_REDUCING_BLOCKS);
        grid_y = grid_y.min(MAX_REDUCING_BLOCKS / grid_x);
    }
    Grid { blocks: [grid_x as u32, grid_y as u32, 1], threads: [block_x as u32, block_y as u32, 1], shared_bytes: 0 }
}

#[test]
fn the_range_is_laid_out_as_in_the_prelude() {
    use crate::launch::layout::{compare, declaration_in};
    let declarations = format!("typedef long ferry_index;\n{}", declaration_in(GPU_PRELUDE, "ferry_range"));
    compare(&declarations, &[LoopRange::layout("ferry_range")]).unwrap();
}
