//! Orbitals on the CPU: the tables, and the division of points among threads.

mod ao;
mod block;
mod mo;
mod order;
mod point;
mod product;
mod r_power;
mod real;
mod tile;

use std::ops::Range;

use super::Job;
use super::accuracy::{Accuracy, Precision};
use super::cusp::CuspTable;
use super::screening::Primitive;
use crate::backend::cpu::simd::Level;
use crate::backend::cpu::threads;
use crate::base::error::Result;
use crate::launch::CpuKernel;
use crate::launch::scratch::share;
use crate::qmc::system::basis_set::{BasisSet, FAR};

pub(super) struct Tables {
    level: Level,
    ao_num: usize,
    point: point::Tables,
    tile: tile::Tables,
    mos: Option<mo::Tables>,
    cusps: Option<CuspTable>,
}

/// Rows of doubles, `stride` apart.
#[derive(Clone, Copy)]
struct Rows {
    start: *mut f64,
    stride: usize,
}

impl Tables {
    pub(super) fn for_aos(
        level: Level,
        basis: &BasisSet,
        primitives: &[Vec<Primitive>],
        precision: Precision,
    ) -> Result<Self> {
        let point = point::Tables::new(level, basis, primitives)?;
        let tile = tile::Tables::new(level, basis, primitives, precision);
        Ok(Self { level, ao_num: basis.ao_num(), point, tile, mos: None, cusps: None })
    }

    /// `largest` holds the largest magnitude among each AO's coefficients.
    pub(super) fn for_mos(
        &self,
        basis: &BasisSet,
        primitives: &[Vec<Primitive>],
        coefficients: &[f64],
        largest: &[f64],
        accuracy: Accuracy,
        cusps: Option<CuspTable>,
    ) -> Result<Self> {
        let point = self.point.with_primitives(basis, primitives)?;
        let tile = tile::Tables::new(self.level, basis, primitives, accuracy.precision);
        let mos = Some(mo::Tables::new(self.level, coefficients, largest, accuracy)?);
        Ok(Self { point, tile, mos, cusps, ..*self })
    }

    /// Whether the points are too few to be worth a tile. The answer must not depend on the thread count, or the
    /// results' last bits would.
    #[inline]
    fn is_too_small_for_tiles(&self, job: &Job) -> bool {
        job.points < self.tile.min_points(job.with_derivatives)
    }
}

impl CpuKernel<Job> for Tables {
    #[inline]
    unsafe fn run(&self, job: &Job) -> Result<()> {
        // SAFETY: the caller vouches for the arrays, and `InUse::evaluate` makes no job whose arrays overlap.
        unsafe {
            match (&self.mos, job.with_derivatives) {
                (None, false) => ao::evaluate::<false>(self, job),
                (None, true) => ao::evaluate::<true>(self, job),
                (Some(mos), false) => mo::evaluate::<false>(self, mos, job),
                (Some(mos), true) => mo::evaluate::<true>(self, mos, job),
            }?;
            self.cusps.iter().for_each(|cusps| cusps.correct(job));
            Ok(())
        }
    }
}

/// The number of rows in a point's results: the value, and with `vgl` also the gradient and the Laplacian.
const fn rows(vgl: bool) -> usize {
    if vgl { 5 } else { 1 }
}

impl Job {
    #[inline(always)]
    fn coordinate(&self, index: usize, axis: usize) -> *const f64 {
        (self.coord as *const f64).wrapping_add(index * self.point_stride + axis * self.axis_stride)
    }

    /// A point's coordinates, clamped so that squared distances stay finite.
    ///
    /// # Safety
    /// The coordinates are host memory, and `index` is one of the points.
    #[inline(always)]
    unsafe fn clamped_position(&self, index: usize) -> [f64; 3] {
        // SAFETY: the caller's promise.
        [0, 1, 2].map(|axis| unsafe { self.coordinate(index, axis).read() }.clamp(-FAR, FAR))
    }

    /// The start of a point's results, if each point has `point_len` of them.
    #[inline(always)]
    fn output(&self, index: usize, point_len: usize) -> *mut f64 {
        (self.out as *mut f64).wrapping_add(index * point_len)
    }

    /// Returns a point's position if it is finite. Otherwise it fills the point's results with NaN.
    ///
    /// # Safety
    /// As for [`Self::clamped_position`], and the output has `point_len` doubles for each point.
    #[inline(always)]
    unsafe fn position_or_fill_nan(&self, index: usize, point_len: usize) -> Option<[f64; 3]> {
        // SAFETY: the caller's promise.
        unsafe {
            if (0..3).all(|axis| self.coordinate(index, axis).read().is_finite()) {
                return Some(self.clamped_position(index));
            }
            std::slice::from_raw_parts_mut(self.output(index, point_len), point_len).fill(f64::NAN);
            None
        }
    }

    /// The number of points in a task: a multiple of `step`, roughly within `wanted`. Threads get equally many tasks.
    #[inline]
    fn task_points(&self, wanted: Range<usize>, step: usize) -> usize {
        /// With fewer, a late thread would hold up the rest. With more, a task's sorted points would lie farther apart.
        const TASKS_PER_THREAD: usize = 4;
        if self.points <= wanted.start {
            return self.points.next_multiple_of(step);
        }
        let thread_count = if self.is_serial { 1 } else { threads::count() };
        let tasks =
            self.points.div_ceil(wanted.end).max(if thread_count > 1 { TASKS_PER_THREAD * thread_count } else { 1 });
        self.points.div_ceil(tasks.next_multiple_of(thread_count)).max(wanted.start).next_multiple_of(step)
    }

    fn task(&self, index: usize, task_points: usize) -> Range<usize> {
        index * task_points..self.points.min((index + 1) * task_points)
    }
}
