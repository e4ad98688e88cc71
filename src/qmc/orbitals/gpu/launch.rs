//! The launches of one call: the sort, the evaluation, and the sum of the splits.

use super::Tables;
use super::code::Evaluators;
use super::shared::{Coordinates, Evaluation, MAX_SORT_THREADS, SECTION, SortJob, THREADS};
use super::tables::Kind;
use crate::base::error::Result;
use crate::launch::{Function, GpuKernel, Grid, VendorStream, parameter};
use crate::qmc::orbitals::Job;

impl GpuKernel<Job> for Tables {
    fn scratch_bytes(&self, job: &Job) -> usize {
        let plans = self.batches(job).map(|batch| self.sizes.plan(job.with_derivatives, batch.points));
        plans.map(|plan| plan.split_bytes + plan.order_bytes).max().unwrap_or(0)
    }

    unsafe fn enqueue(&self, job: &Job, stream: &VendorStream, scratch: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            self.enqueue_with(self.evaluators, job, stream, scratch)?;
            self.cusps.as_ref().map_or(Ok(()), |cusps| cusps.enqueue(job, stream))
        }
    }
}

impl Tables {
    /// # Safety
    /// As for [`GpuKernel::enqueue`], and `evaluators` are for these tables' kind of orbital and precision.
    pub(super) unsafe fn enqueue_with(
        &self,
        evaluators: &Evaluators,
        job: &Job,
        stream: &VendorStream,
        scratch: usize,
    ) -> Result<()> {
        let evaluator = if job.with_derivatives { &evaluators.vgl } else { &evaluators.value };
        // SAFETY: each batch is a part of the job, and the scratch memory suffices for any one of them.
        self.batches(job).try_for_each(|batch| unsafe { self.enqueue_batch(evaluator, &batch, stream, scratch) })
    }

    /// Cuts a job into parts that one grid each can cover.
    fn batches(&self, &job: &Job) -> impl Iterator<Item = Job> {
        let (batch, point_len) = (self.sizes.batch(job.with_derivatives), self.sizes.point_len(job.with_derivatives));
        (0..job.points).step_by(batch).map(move |first| {
            let (coord, out) = (job.coord + 8 * first * job.point_stride, job.out + 8 * first * point_len);
            Job { points: batch.min(job.points - first), coord, out, ..job }
        })
    }

    /// # Safety
    /// As for [`Self::enqueue_with`], and one grid covers the points.
    unsafe fn enqueue_batch(
        &self,
        evaluator: &Function,
        job: &Job,
        stream: &VendorStream,
        scratch: usize,
    ) -> Result<()> {
        let Job { with_derivatives, points, point_stride, axis_stride, .. } = *job;
        let coord = Coordinates { values: job.coord, point_stride, axis_stride, points };
        let plan = self.sizes.plan(with_derivatives, points);

        let order = plan.sorted_run.map_or(0, |_| scratch + plan.split_bytes);
        if let Some(run) = plan.sorted_run {
            let sort = SortJob { coord, order, corner: self.cells.corner, cells_per_bohr: self.cells.per_bohr, run };
            let grid = Grid::linear(points.div_ceil(run), (run / 2).min(MAX_SORT_THREADS));
            // SAFETY: `SortJob` is the kernel's parameter, and the scratch memory has an index for each point.
            unsafe { stream.launch(&self.kernels.sort_points, grid, &[parameter(&sort)]) }?;
        }

        let (section_starts, coefficients, threads) = match &self.buffers.kind {
            Kind::Atomic { section_starts, most_pieces_in_a_section } => {
                let wanted = most_pieces_in_a_section * self.sizes.tile_points(with_derivatives);
                (section_starts.address(), 0, wanted.next_multiple_of(SECTION).min(THREADS))
            }
            Kind::Molecular { coefficients } => (0, coefficients.address(), THREADS),
        };
        let evaluation = Evaluation {
            pieces: self.buffers.pieces.address(),
            primitives: self.buffers.primitives.address(),
            terms: self.buffers.terms.address(),
            section_starts,
            coefficients,
            order,
            coord,
            out: if plan.splits > 1 { scratch } else { job.out },
            piece_num: self.buffers.piece_num as i32,
            ao_num: self.sizes.aos as i32,
            mo_num: self.sizes.mos.unwrap_or(0) as i32,
            column_blocks: plan.column_blocks as i32,
            splits: plan.splits as i32,
            unused: 0,
        };
        let blocks = [(plan.column_blocks * plan.splits) as u32, plan.tiles as u32, 1];
        // SAFETY: `Evaluation` is the kernel's parameter. The scratch memory has an output for each split, and the
        // caller vouches for the rest.
        unsafe { stream.launch(evaluator, Grid { blocks, ..Grid::linear(1, threads) }, &[parameter(&evaluation)]) }?;

        if plan.splits > 1 {
            let out_len = points * self.sizes.point_len(with_derivatives);
            let (length, splits) = (out_len as u32, plan.splits as u32);
            let parameters = [parameter(&scratch), parameter(&job.out), parameter(&length), parameter(&splits)];
            // SAFETY: these are the kernel's parameters, and each split, like the output, has `length` doubles.
            unsafe {
                stream.launch(&self.kernels.add_splits, Grid::linear(out_len.div_ceil(THREADS), THREADS), &parameters)
            }?;
        }
        Ok(())
    }
}
