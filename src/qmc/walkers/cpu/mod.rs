//! Walkers on the CPU. A thread takes a group of walkers through a whole call, and evaluates their orbitals together.

mod determinants;
mod energy;
mod jastrow;
mod jastrow_change;
mod matrices;
mod sampling;
mod vectors;
mod walker;

use std::ops::Range;

use once_cell::sync::OnceCell;

use self::energy::{BATCH_POINTS, Quadrature, Rotation};
use self::sampling::{Draws, Started};
use self::walker::{Present, Walker};
use super::job::{ENERGY_LEN, Job, Operation, PART_EXP, ROTATION_DRAW_BIT, first_draw};
use crate::backend::cpu::simd::{Aligned, LINE};
use crate::base::error::{Result, try_filled};
use crate::base::per_thread::PerThread;
use crate::launch::CpuKernel;
use crate::launch::scratch::share_from;
use crate::qmc::wavefunction::Tables;
use crate::qmc::wavefunction::model::{Model, RECORD_HEAD};

/// The walkers in a group. It does not depend on the thread count, so neither do the results' last bits.
const GROUP: usize = 8;

struct Group<'a> {
    tables: &'a Tables,
    job: &'a Job,
    walkers: Range<usize>,
    records: &'a mut [f64],
    weights: &'a mut [f64],
    mos: &'a mut [f64],
}

#[inline]
fn position(model: &Model, record: &[f64], electron: usize) -> [f64; 3] {
    [0, 1, 2].map(|axis| record[RECORD_HEAD + axis * model.electron_row + electron])
}

/// The rows of some walkers, in an array that has `len` values for each. An absent array has none.
///
/// # Safety
/// The array has those rows, and nothing changes them while the result lives.
unsafe fn rows<'a, T>(address: usize, walkers: &Range<usize>, len: usize) -> &'a [T] {
    if address == 0 {
        return &[];
    }
    // SAFETY: the caller's promise.
    unsafe { std::slice::from_raw_parts((address as *const T).add(walkers.start * len), walkers.len() * len) }
}

/// # Safety
/// As for [`rows`], and nothing else reads them either.
unsafe fn rows_mut<'a, T>(address: usize, walkers: &Range<usize>, len: usize) -> &'a mut [T] {
    if address == 0 {
        return &mut [];
    }
    // SAFETY: the caller's promise.
    unsafe { std::slice::from_raw_parts_mut((address as *mut T).add(walkers.start * len), walkers.len() * len) }
}

impl CpuKernel<Job> for Tables {
    unsafe fn run(&self, job: &Job) -> Result<()> {
        // The orbitals use the usual scratch memory meanwhile.
        static SCRATCH: PerThread<Aligned> = PerThread::new();
        let (model, all) = (&self.model, 0..job.walker_num);
        if job.operation == Operation::Copy {
            // SAFETY: the caller vouches for the sources, and only this job uses the records now.
            return unsafe {
                copy(rows_mut(job.records, &all, model.record_len), rows(job.input, &all, 1), job.index_base)
            };
        }
        let (weights_len, failure) =
            (jastrow::weights_len(model).max(jastrow_change::weights_len(model)), OnceCell::new());
        let scratch_len = weights_len + BATCH_POINTS.max(5 * GROUP) * model.work_row + LINE;
        share_from(&SCRATCH, job.walker_num.div_ceil(GROUP), scratch_len, |tasks, scratch| {
            let (weights, mos) = scratch.split_at_mut(weights_len);
            for walkers in tasks.map(|task| task * GROUP..job.walker_num.min((task + 1) * GROUP)) {
                // SAFETY: each task has its own walkers, and the caller vouches for the arrays, which do not overlap.
                let done = unsafe {
                    let records = rows_mut(job.records, &walkers, model.record_len);
                    Group { tables: self, job, walkers, records, weights, mos }.run()
                };
                if let Err(error) = done {
                    failure.get_or_init(|| error);
                }
            }
        })?;
        failure.into_inner().map_or(Ok(()), Err)
    }
}

impl Group<'_> {
    /// One of the group's walkers, and the scratch memory for MOs.
    #[inline]
    fn member(&mut self, member: usize) -> (Walker<'_>, &mut [f64]) {
        let len = self.tables.model.record_len;
        let record = &mut self.records[member * len..][..len];
        (Walker { tables: self.tables, record, weights: self.weights, parts: self.job.parts }, self.mos)
    }

    fn draws(&self, member: usize, first: u64) -> Draws {
        Draws { seed: self.job.seed, walker: self.job.first_walker + (self.walkers.start + member) as u64, first }
    }

    /// # Safety
    /// The job's arrays have the sizes that it implies, and only this group uses its walkers' rows.
    unsafe fn run(&mut self) -> Result<()> {
        let (job, walkers, electrons) = (self.job, &self.walkers.clone(), self.tables.model.electrons);
        for member in (0..walkers.len()).filter(|_| job.is_stale == 1) {
            let (mut walker, mos) = self.member(member);
            walker.refresh(mos)?;
        }
        // SAFETY: the caller's promise. These are the shapes that `Call::checked_job` has checked.
        unsafe {
            match job.operation {
                Operation::Adopt => self.adopt(rows(job.input, walkers, job.input_stride)),
                Operation::SetCoord => self.set_coord(rows(job.input, walkers, electrons)),
                Operation::GetCoord => self.get_coord(rows_mut(job.output, walkers, electrons)),
                Operation::GetAccepted => self.fill(rows_mut(job.output, walkers, 1), |walker| walker.record[0] as i64),
                Operation::LogPsi => {
                    self.log_psi(rows_mut(job.output, walkers, 1), rows_mut(job.second_output, walkers, 1))
                }
                Operation::Jastrow => self.fill(rows_mut(job.output, walkers, 1), |walker| {
                    let value = walker.log_psi().0;
                    if job.parts & PART_EXP == 0 { value } else { value.exp() }
                }),
                Operation::Gl | Operation::JastrowGl => self.gl(rows_mut(job.output, walkers, 4 * electrons)),
                Operation::JastrowChange => self.jastrow_change(
                    rows(job.input, walkers, 1),
                    rows_mut(job.output, walkers, 1),
                    rows_mut(job.second_output, walkers, 1),
                    rows_mut(job.third_output, walkers, 4 * electrons),
                ),
                Operation::Energy => {
                    self.local_energy(rows(job.input, &(0..1), 1).first(), rows_mut(job.output, walkers, 1))?
                }
                Operation::Gradient => {
                    self.fill(rows_mut(job.output, walkers, 1), |walker| walker.present::<4>(job.electron).gradient)
                }
                Operation::Propose => self.propose(
                    rows(job.input, walkers, 1),
                    rows_mut(job.output, walkers, 1),
                    rows_mut(job.second_output, walkers, 1),
                )?,
                Operation::Accept => self.accept(rows(job.input, walkers, 1)),
                Operation::Sweep => (0..job.sweep_num as u64).try_for_each(|sweep| self.sweep(job.earlier + sweep))?,
                Operation::Copy => unreachable!("a copy is not done by groups"),
            }
        }
        Ok(())
    }

    fn fill<T>(&mut self, output: &mut [T], value: impl Fn(&mut Walker) -> T) {
        output.iter_mut().enumerate().for_each(|(member, to)| *to = value(&mut self.member(member).0));
    }

    fn adopt(&mut self, old: &[f64]) {
        let (kept, stride) = (RECORD_HEAD + 3 * self.tables.model.electron_row, self.job.input_stride);
        self.records.fill(0.0);
        for member in (0..self.walkers.len()).filter(|_| !old.is_empty()) {
            self.member(member).0.record[..kept].copy_from_slice(&old[member * stride..][..kept]);
        }
    }

    fn set_coord(&mut self, coord: &[[f64; 3]]) {
        for (member, points) in coord.chunks(self.tables.model.electrons).enumerate() {
            let mut walker = self.member(member).0;
            points.iter().enumerate().for_each(|(electron, &point)| walker.set_position(electron, point));
        }
    }

    fn get_coord(&mut self, coord: &mut [[f64; 3]]) {
        for (member, points) in coord.chunks_mut(self.tables.model.electrons).enumerate() {
            let walker = self.member(member).0;
            points.iter_mut().enumerate().for_each(|(electron, point)| *point = walker.position(electron));
        }
    }

    fn log_psi(&mut self, logs: &mut [f64], signs: &mut [f64]) {
        for (member, to) in logs.iter_mut().enumerate() {
            (*to, *signs.get_mut(member).unwrap_or(&mut 0.0)) = self.member(member).0.log_psi();
        }
    }

    fn gl(&mut self, gl: &mut [f64]) {
        let electrons = self.tables.model.electrons;
        for (member, gl) in gl.chunks_mut(4 * electrons).enumerate() {
            let mut walker = self.member(member).0;
            let exponential = (walker.parts & PART_EXP != 0).then(|| walker.log_psi().0.exp());
            for electron in 0..electrons {
                let Present { gradient: [x, y, z], laplacian, .. } = walker.present::<5>(electron);
                let values = exponential.map_or([x, y, z, laplacian], |factor| {
                    [x, y, z, laplacian + x * x + y * y + z * z].map(|value| factor * value)
                });
                (0..4).for_each(|row| gl[row * electrons + electron] = values[row]);
            }
        }
    }

    fn jastrow_change(&mut self, points: &[[f64; 3]], values: &mut [f64], gradients: &mut [[f64; 3]], gl: &mut [f64]) {
        let (electron, mut gl) = (self.job.electron, gl.chunks_mut(4 * self.tables.model.electrons));
        for (member, &point) in points.iter().enumerate() {
            let (mut walker, gradient) = (self.member(member).0, gradients.get_mut(member));
            let [value, x, y, z, _] = match gl.next() {
                Some(gl) => walker.change_with_gl(electron, point, gl),
                None if gradient.is_some() => walker.change::<4>(electron, point),
                None => walker.change::<1>(electron, point),
            };
            values.get_mut(member).into_iter().for_each(|to| *to = value);
            gradient.into_iter().for_each(|to| *to = [x, y, z]);
        }
    }

    fn local_energy(&mut self, given: Option<&[[f64; 3]; 3]>, energies: &mut [[f64; ENERGY_LEN]]) -> Result<()> {
        let (first, mut quadrature) =
            (1 << ROTATION_DRAW_BIT | first_draw(self.job.earlier, self.tables.model.electrons, 0), Quadrature::new());
        for (member, energy) in energies.iter_mut().enumerate() {
            let rotation = given.map_or(Rotation::Random(self.draws(member, first)), |&matrix| Rotation::Given(matrix));
            let (mut walker, mos) = self.member(member);
            *energy = walker.local_energy(&rotation, &mut quadrature, mos)?;
        }
        Ok(())
    }

    /// Evaluates an electron's MOs at a point for each walker, and returns how many values each has.
    fn evaluate_mos(&mut self, electron: usize, points: &[[f64; 3]]) -> Result<usize> {
        let spin = self.tables.model.spin_of(electron).0;
        let Some(evaluator) = &self.tables.orbitals[spin] else { return Ok(0) };
        evaluator.run(points, true, self.mos).map(|()| 5 * self.tables.model.spins[spin].orbitals())
    }

    fn propose(&mut self, points: &[[f64; 3]], ratios: &mut [f64], gradients: &mut [[f64; 3]]) -> Result<()> {
        let electron = self.job.electron;
        let len = self.evaluate_mos(electron, points)?;
        for (member, (&point, ratio)) in points.iter().zip(ratios).enumerate() {
            let (mut walker, mos) = self.member(member);
            let (old, mos) = (walker.present::<1>(electron).jastrow, &mos[member * len..][..len]);
            match gradients.get_mut(member) {
                Some(gradient) => (*ratio, *gradient) = walker.propose::<4>(electron, point, old, mos),
                None => *ratio = walker.propose::<1>(electron, point, old, mos).0,
            }
        }
        Ok(())
    }

    fn accept(&mut self, mask: &[i32]) {
        let job = self.job;
        for (member, &is_accepted) in mask.iter().enumerate() {
            let mut walker = self.member(member).0;
            if is_accepted != 0 {
                walker.accept(job.electron);
            }
            if job.rebuilds == 1 {
                walker.rebuild();
            }
        }
    }

    fn sweep(&mut self, number: u64) -> Result<()> {
        let (members, electrons, time_step) = (self.walkers.len(), self.tables.model.electrons, self.job.time_step);
        let mut moves = [Started::default(); GROUP];
        for electron in 0..electrons {
            let first = first_draw(number, electrons, electron);
            for (member, started) in moves[..members].iter_mut().enumerate() {
                let draws = self.draws(member, first);
                *started = self.member(member).0.start_move(electron, time_step, draws);
            }
            let len = self.evaluate_mos(electron, &moves.map(|started| started.point)[..members])?;
            for (member, started) in moves[..members].iter().enumerate() {
                let draws = self.draws(member, first);
                let (mut walker, mos) = self.member(member);
                walker.finish_move(electron, time_step, draws, started, &mos[member * len..][..len]);
            }
        }
        (0..members).for_each(|member| self.member(member).0.rebuild());
        Ok(())
    }
}

/// Copies records over others as if all at once, a slice of each at a time. A source that is no walker gives NaN.
fn copy(records: &mut [f64], sources: &[i32], base: usize) -> Result<()> {
    /// The doubles that are set aside at a time, unless that is less than a cache line for each walker.
    const SAVED: usize = 1 << 18;
    let len = records.len() / sources.len();
    let all = sources.iter().map(|&source| (source as usize).wrapping_sub(base)).enumerate();
    let changed = all.filter(|(walker, source)| walker != source);
    let count = changed.clone().count();
    let width = (SAVED / count.max(1)).max(LINE).min(len);
    let mut saved = try_filled(f64::NAN, count * width, "the walkers' copies")?;
    for start in (RECORD_HEAD..len).step_by(width) {
        let part = start..len.min(start + width);
        for (to, (_, source)) in
            saved.chunks_mut(width).zip(changed.clone()).filter(|(_, (_, source))| *source < sources.len())
        {
            to[..part.len()].copy_from_slice(&records[source * len..][part.clone()]);
        }
        for (from, (walker, _)) in saved.chunks(width).zip(changed.clone()) {
            records[walker * len..][part.clone()].copy_from_slice(&from[..part.len()]);
        }
    }
    Ok(())
}
