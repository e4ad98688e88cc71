//! MOs: a tile of AOs stays in the cache, and only those that matter are multiplied.
//!
//! The product works on blocks of five rows. With derivatives, a block is one point, so its list of
//! AOs is as short as can be. For values alone it is five points, which are sorted to lie close together.

use super::angular::Rows;
use super::{Job, Tables, share};
use crate::backend::cpu::simd::{Aligned, LINE, Vector, Vectorised, prefetch};
use crate::backend::cpu::threads::{self, Tasks};
use crate::error::Result;

const ROWS: usize = 5;
/// The AOs of a tile, which share the second-level cache with a panel of coefficients.
const TILE_BYTES: usize = 256 << 10;
const MAX_TILE_BLOCKS: usize = 32;
/// The most points that are sorted together.
const MAX_SORTED_POINTS: usize = 16384;
/// The least that is worth another thread, in multiplications.
const MIN_TASK_PRODUCTS: usize = 1 << 17;

pub(super) struct Coefficients {
    /// `[panel][ao][mo]`. The last panel may be narrower, and is padded to whole vectors.
    panels: Aligned,
    mo_num: usize,
    /// For each AO, the size up to which it may be left out; then infinity, to a whole line.
    negligible: Aligned,
}

/// Five rows of this many accumulators, a row of coefficients and one AO value fill the registers.
pub(super) const fn panel_vectors<V: Vector>() -> usize {
    (V::REGISTERS - 1) / (ROWS + 1)
}

impl Coefficients {
    pub(super) fn new(
        lanes: usize,
        panel_vectors: usize,
        coefficients: &[f64],
        largest: &[f64],
        tolerance: f64,
    ) -> Result<Self> {
        let ao_num = largest.len();
        let mo_num = coefficients.len() / ao_num;
        let mut panels = Aligned::zeroed(mo_num.next_multiple_of(lanes) * ao_num, "the MO coefficients")?;
        let panel_len = panel_vectors * lanes * ao_num;
        for (panel, mos) in panels.chunks_mut(panel_len).zip(coefficients.chunks(panel_len)) {
            let width = (mos.len() / ao_num).next_multiple_of(lanes);
            for (ao, row) in panel.chunks_mut(width).take(ao_num).enumerate() {
                row.iter_mut().zip(mos[ao..].iter().step_by(ao_num)).for_each(|(to, from)| *to = *from);
            }
        }
        let mut negligible = Aligned::zeroed(ao_num, "the MO coefficients")?;
        negligible.fill(f64::INFINITY);
        for (negligible, &largest) in negligible.iter_mut().zip(largest).filter(|(_, largest)| **largest > 0.0) {
            *negligible = tolerance / largest;
        }
        Ok(Self { panels, mo_num, negligible })
    }
}

struct Work<'a, 'b, const VGL: bool> {
    tables: &'a Tables,
    mos: &'a Coefficients,
    job: &'a Job,
    layout: Layout,
    tasks: &'a mut Tasks<'b>,
    scratch: &'a mut [f64],
}

#[derive(Clone, Copy)]
struct Layout {
    task_points: usize,
    tile_blocks: usize,
    /// Between rows of AOs.
    stride: usize,
}

/// Up to five rows of AOs, and where their MOs go.
#[derive(Clone, Copy)]
struct Block {
    aos: *const f64,
    /// The AOs that matter.
    list: *const u32,
    listed: usize,
    out: [*mut f64; ROWS],
    rows: usize,
}

/// # Safety
/// As for [`Tables::evaluate`].
pub(super) unsafe fn evaluate<const VGL: bool>(tables: &Tables, mos: &Coefficients, job: &Job) -> Result<()> {
    let stride = mos.negligible.len();
    let block_points = if VGL { 1 } else { ROWS };
    let blocks = job.points.div_ceil(block_points);
    let tile_blocks = (TILE_BYTES / (8 * ROWS * stride)).clamp(1, MAX_TILE_BLOCKS).min(blocks);
    let most = if VGL { tile_blocks } else { MAX_SORTED_POINTS / ROWS };
    let least = MIN_TASK_PRODUCTS.div_ceil(ROWS * stride * mos.mo_num);
    // A whole number of tasks for each thread, and two at least where there are threads to balance.
    let team = threads::count();
    let tasks = blocks.div_ceil(most).max(if team > 1 { 2 * team } else { 1 }).next_multiple_of(team);
    let task_points = block_points * blocks.div_ceil(tasks).max(least);
    let layout = Layout { task_points, tile_blocks, stride };
    // After the radial parts: each block's five rows and its list, and then the task's order of points.
    let scratch_len = 3 * tables.radial_stride + tile_blocks * (ROWS + 1) * stride + task_points;
    share(job.points.div_ceil(task_points), scratch_len, |tasks, scratch| {
        tables.level.run(Work::<VGL> { tables, mos, job, layout, tasks, scratch });
    })
}

impl<const VGL: bool> Vectorised for Work<'_, '_, VGL> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector>(self) {
        let Self { tables, mos, job, layout: Layout { task_points, tile_blocks, stride }, tasks, scratch } = self;
        let (radial, rest) = scratch.split_at_mut(3 * tables.radial_stride);
        let (tile, order) = rest.split_at_mut(tile_blocks * (ROWS + 1) * stride);
        let (radial, tile, out) = (radial.as_mut_ptr(), tile.as_mut_ptr(), job.out as *mut f64);
        let (block_points, point_rows) = if VGL { (1, ROWS) } else { (ROWS, 1) };
        let mut blocks = smallvec::SmallVec::<[Block; MAX_TILE_BLOCKS]>::new();

        // SAFETY: the promise made to `evaluate`, which also sized the scratch. Each point has rows of its own.
        unsafe {
            let order = std::slice::from_raw_parts_mut(order.as_mut_ptr().cast::<u64>(), order.len());
            for task in tasks {
                let first = task * task_points;
                let order = arrange(job, first..job.points.min(first + task_points), !VGL, order);
                for points in order.chunks(tile_blocks * block_points) {
                    blocks.clear();
                    for points in points.chunks(block_points) {
                        let aos = tile.add(blocks.len() * (ROWS + 1) * stride);
                        let mut block =
                            Block { aos, list: aos.add(ROWS * stride).cast(), listed: 0, out: [out; ROWS], rows: 0 };
                        for &point in points {
                            let point = first + point as usize;
                            let out = out.add(point * point_rows * mos.mo_num);
                            let Some(position) = job.point(point) else {
                                std::slice::from_raw_parts_mut(out, point_rows * mos.mo_num).fill(f64::NAN);
                                continue;
                            };
                            let rows = Rows { start: aos.add(block.rows * stride), stride };
                            tables.evaluate_point::<V, VGL>(position, radial, rows);
                            for row in 0..point_rows {
                                block.out[block.rows] = out.add(row * mos.mo_num);
                                block.rows += 1;
                            }
                        }
                        if block.rows > 0 {
                            block.listed = list_significant::<V, VGL>(mos, aos, block.rows, block.list.cast_mut());
                            blocks.push(block);
                        }
                    }
                    multiply_tile::<V>(mos, tables.ao_num, &blocks);
                }
            }
        }
    }
}

/// The points of a task, counted from its first; with `sorted`, along a Morton curve.
///
/// # Safety
/// The points are the job's.
unsafe fn arrange<'a>(job: &Job, points: std::ops::Range<usize>, sorted: bool, order: &'a mut [u64]) -> &'a [u64] {
    /// Cells to a bohr. Ten bits of them repeat every 512 bohr, which at worst costs a little speed.
    const CELLS: f64 = 2.0;
    let order = &mut order[..points.len()];
    order.iter_mut().zip(0..).for_each(|(slot, number)| *slot = number);
    if sorted && order.len() > ROWS {
        let spread = |x: f64| {
            let steps = [(16, 0x0300_00ff), (8, 0x0300_f00f), (4, 0x030c_30c3), (2, 0x0924_9249)];
            steps
                .iter()
                .fold((x * CELLS + 512.0) as i64 as u64 & 1023, |bits, (shift, mask)| (bits | bits << shift) & mask)
        };
        for (slot, point) in order.iter_mut().zip(points) {
            // SAFETY: the caller's promise.
            let [x, y, z] = unsafe { job.point(point) }.unwrap_or_default().map(spread);
            *slot |= (x | y << 1 | z << 2) << 32;
        }
        order.sort_unstable();
        order.iter_mut().for_each(|slot| *slot &= u64::from(u32::MAX));
    }
    order
}

/// Lists the AOs that matter in any row, and gives their number. Where rows are different points,
/// it zeroes each one's negligible AOs, so that no result depends on its neighbours.
///
/// # Safety
/// `aos` has `rows` rows, and `list` room, of the length of `mos.negligible`.
#[inline(always)]
unsafe fn list_significant<V: Vector, const VGL: bool>(
    mos: &Coefficients,
    aos: *mut f64,
    rows: usize,
    list: *mut u32,
) -> usize {
    let (stride, mut listed) = (mos.negligible.len(), 0);
    for first in (0..stride).step_by(V::LANES) {
        // SAFETY: the caller's promise. The padding holds old numbers, none of which exceeds infinity.
        unsafe {
            let (negligible, mut bits) = (V::load(mos.negligible.as_ptr().add(first)), 0);
            for row in 0..if VGL { ROWS } else { rows } {
                let place = aos.add(row * stride + first);
                let matters = negligible.less(V::load(place).abs());
                bits |= V::bits(matters);
                if !VGL {
                    V::load(place).keep(matters).store(place);
                }
            }
            for lane in 0..V::LANES {
                list.add(listed).write((first + lane) as u32);
                listed += (bits >> lane & 1) as usize;
            }
        }
    }
    listed
}

/// # Safety
/// The blocks are filled, and `mos` was made for `V`.
#[inline(always)]
unsafe fn multiply_tile<V: Vector>(mos: &Coefficients, ao_num: usize, blocks: &[Block]) {
    let (stride, width) = (mos.negligible.len(), panel_vectors::<V>() * V::LANES);
    for first_mo in (0..mos.mo_num).step_by(width) {
        let columns = first_mo..mos.mo_num.min(first_mo + width);
        let panel = mos.panels[first_mo * ao_num..].as_ptr();
        macro_rules! dispatch {
            ($($vectors:literal)*) => {
                for block in blocks {
                    // SAFETY: the caller's promise, and the panel has this many vectors to a row.
                    unsafe {
                        match columns.len().div_ceil(V::LANES) {
                            $($vectors if $vectors <= panel_vectors::<V>() => match block.rows {
                                1 => multiply::<V, 1, $vectors>(block, stride, panel, &columns),
                                _ => multiply::<V, ROWS, $vectors>(block, stride, panel, &columns),
                            },)*
                            _ => unreachable!("no panel is wider"),
                        }
                    }
                }
            };
        }
        dispatch!(1 2 3 4 5);
    }
}

/// One block times one panel. Rows past the block's own are computed from old numbers, and dropped.
///
/// # Safety
/// As for [`multiply_tile`].
#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "indices keep the accumulators in registers")]
unsafe fn multiply<V: Vector, const HEIGHT: usize, const VECTORS: usize>(
    block: &Block,
    stride: usize,
    panel: *const f64,
    columns: &std::ops::Range<usize>,
) {
    // SAFETY: the caller's promise.
    unsafe {
        for out in &block.out[..HEIGHT] {
            for column in (columns.start..columns.end + LINE).step_by(LINE) {
                prefetch(out.wrapping_add(column));
            }
        }
        let mut sums = [[V::splat(0.0); VECTORS]; HEIGHT];
        for &ao in std::slice::from_raw_parts(block.list, block.listed) {
            let (values, row) = (block.aos.add(ao as usize), panel.add(ao as usize * VECTORS * V::LANES));
            let mut coefficients = [V::splat(0.0); VECTORS];
            for vector in 0..VECTORS {
                coefficients[vector] = V::load(row.add(vector * V::LANES));
            }
            for height in 0..HEIGHT {
                let value = V::splat(values.add(height * stride).read());
                for vector in 0..VECTORS {
                    sums[height][vector] = value.mul_add(coefficients[vector], sums[height][vector]);
                }
            }
        }
        for height in 0..HEIGHT {
            if height < block.rows {
                let out = block.out[height].add(columns.start);
                for vector in 0..VECTORS - 1 {
                    sums[height][vector].store(out.add(vector * V::LANES));
                }
                let (last, done) = (sums[height][VECTORS - 1], (VECTORS - 1) * V::LANES);
                match columns.len() - done {
                    left if left == V::LANES => last.store(out.add(done)),
                    left => last.store_first(out.add(done), left),
                }
            }
        }
    }
}
