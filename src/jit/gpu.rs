//! Users' kernels on a GPU: compiling, and the shape of a launch.

use std::sync::Arc;

use macro_rules_attribute::apply;
use smallvec::SmallVec;

use super::job::Job;
use super::totals::{Place, Total};
use crate::backend::gpu::Module;
use crate::base::error::Result;
use crate::base::status::FERRY_ERROR_COMPILE;
use crate::language::generate::{self, CLASH_PREFIX, GENERATED, GPU_PRELUDE, UserCode};
use crate::language::parse::{Role, Signature};
use crate::language::translate::Analysis;
use crate::launch::layout::{defined, shared_struct};
use crate::launch::{Function, GpuKernel, Grid, HostVariable, VendorStream, gpu_code, parameter};

const THREADS: usize = defined(GPU_PRELUDE, "FERRY_THREADS");
const TEAM_THREADS: usize = defined(GPU_PRELUDE, "FERRY_TEAM_THREADS");
/// The most blocks in a launch that has reductions. Long reductions have fewer, down to [`MIN_REDUCING_BLOCKS`].
const MAX_REDUCING_BLOCKS: usize = 2048;
const MIN_REDUCING_BLOCKS: usize = 256;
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
    /// In a precompiled file of version 1, the entry points take no results' addresses. Each reduction has a row of
    /// [`MAX_REDUCING_BLOCKS`] slots, and its result is left in the first.
    is_version_1: bool,
}

struct Entry {
    main_loop: Function,
    /// This combines the blocks' partial results, if the kernel has reductions.
    second_pass: Option<Function>,
    roles: Vec<Role>,
    is_team: bool,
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
    pub(super) fn new(
        module: &Arc<Module>,
        kernels: &[Signature],
        analysis: Arc<Analysis>,
        is_version_1: bool,
    ) -> Result<Self> {
        let find = |kernel @ Signature { name, parameters, is_team, .. }: &Signature| {
            let renamed = || gpu_code::function(module, &format!("{CLASH_PREFIX}{name}"), name);
            let main_loop = module.function(name, name)?.map_or_else(renamed, Ok)?;
            let second_pass = (kernel.reduced_len() > 0)
                .then(|| gpu_code::function(module, &generate::second_pass_entry(name), name));
            let roles = parameters.iter().map(|parameter| parameter.role).collect();
            Ok(Entry { main_loop, second_pass: second_pass.transpose()?, roles, is_team: *is_team })
        };
        kernels.iter().map(find).collect::<Result<_>>().map(|entries| Self { entries, analysis, is_version_1 })
    }

    /// Each total with its offset in the scratch memory. Those for the host wait there for their copy.
    fn offsets<'a>(&self, job: &'a Job) -> impl Iterator<Item = (&'a Total, usize)> + use<'a> {
        let is_version_1 = self.is_version_1;
        job.totals.iter().scan(0, move |offset, total| {
            let room = 8 * if is_version_1 { MAX_REDUCING_BLOCKS } else { total.len };
            Some((total, std::mem::replace(offset, *offset + room)))
        })
    }
}

impl GpuKernel<Job> for Code {
    /// Each number that is reduced has 8 bytes for its result. Then come rows with 8 bytes for each block.
    fn scratch_bytes(&self, job: &Job) -> usize {
        job.reduced_len() * 8 * (1 + max_blocks(job))
    }

    fn results(&self, job: &Job) -> SmallVec<[HostVariable; 2]> {
        let variable = |(total, offset): (&Total, usize)| match total.place {
            Place::Host(kind) => Some(HostVariable { address: total.address, bytes: total.bytes(), kind, offset }),
            Place::Device => None,
        };
        self.offsets(job).filter_map(variable).collect()
    }

    unsafe fn enqueue(&self, job: &Job, stream: &VendorStream, scratch: usize) -> Result<()> {
        let Entry { main_loop, second_pass, roles, is_team } = &self.entries[job.kernel];
        let range = LoopRange {
            first: job.extent[0],
            second: job.extent[1],
            rows: job.iterations.checked_div(job.extent[0]).unwrap_or(0),
        };
        let grid = grid_for(job, &range, *is_team);
        let result = |(total, offset): (&Total, usize)| {
            if total.place == Place::Device { total.address } else { scratch + offset }
        };
        let results: SmallVec<[_; 4]> = self.offsets(job).filter(|_| !self.is_version_1).map(result).collect();
        let (partials, blocks) =
            (scratch + if self.is_version_1 { 0 } else { 8 * job.reduced_len() }, grid.blocks[0] * grid.blocks[1]);

        let mut next_result = results.iter();
        let values = roles.iter().zip(&job.values).filter_map(|(role, value)| match role {
            Role::Reduction { .. } => next_result.next().map(parameter),
            Role::Structure => Some(job.values[*value as usize..].as_ptr().cast()),
            _ => Some(parameter(value)),
        });
        let parameters: SmallVec<[_; 16]> =
            [parameter(&range)].into_iter().chain(values).chain([parameter(&partials)]).collect();
        // SAFETY: the caller vouches for the memory. The parameters are those of `generate::for_gpu`, and a value that
        // is narrower than its slot is in the slot's first bytes.
        unsafe {
            stream.launch(main_loop, grid, &parameters)?;
            if let Some(second_pass) = second_pass.as_ref().filter(|_| blocks > 1) {
                let parameters: SmallVec<[_; 6]> = [parameter(&partials), parameter(&blocks)]
                    .into_iter()
                    .chain(results.iter().map(parameter))
                    .collect();
                let rows = if self.is_version_1 { 1 } else { job.reduced_len() };
                stream.launch(second_pass, Grid::linear(rows, THREADS), &parameters)?;
            }
            let mut left_in_rows =
                self.offsets(job).filter(|(total, _)| self.is_version_1 && total.place == Place::Device);
            left_in_rows
                .try_for_each(|(total, offset)| stream.copy_on_device(total.address, scratch + offset, total.bytes()))
        }
    }
}

fn max_blocks(job: &Job) -> usize {
    (32 * MAX_REDUCING_BLOCKS / job.reduced_len().max(1)).clamp(MIN_REDUCING_BLOCKS, MAX_REDUCING_BLOCKS)
}

/// The grid depends on nothing but the extents and the kernel, so a reduction always gives the same bits.
fn grid_for(job: &Job, &LoopRange { first: width, rows, .. }: &LoopRange, is_team: bool) -> Grid {
    // Across rows, a block of 128 by 2 wastes fewer threads at a ragged edge, and shares more of a stencil.
    let block_x = if rows == 1 { THREADS } else { width.min(THREADS / 2).next_power_of_two() };
    let (threads, indices) = if is_team {
        ([TEAM_THREADS, 1], [1, 1])
    } else {
        ([block_x, THREADS / block_x], [block_x, THREADS / block_x])
    };
    let mut grid_x = width.div_ceil(indices[0]).clamp(1, MAX_GRID[0]);
    let mut grid_y = rows.div_ceil(indices[1]).clamp(1, MAX_GRID[1]);
    if !job.totals.is_empty() {
        grid_x = grid_x.min(max_blocks(job));
        grid_y = grid_y.min(max_blocks(job) / grid_x);
    }
    Grid {
        blocks: [grid_x as u32, grid_y as u32, 1],
        threads: [threads[0] as u32, threads[1] as u32, 1],
        shared_bytes: job.shared_bytes,
    }
}

#[test]
fn the_range_is_laid_out_as_in_the_prelude() {
    use crate::launch::layout::{compare, declaration_in};
    let declarations = format!("typedef long ferry_index;\n{}", declaration_in(GPU_PRELUDE, "ferry_range"));
    compare(&declarations, &[LoopRange::layout("ferry_range")]).unwrap();
}
