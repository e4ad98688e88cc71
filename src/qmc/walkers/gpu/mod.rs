//! Walkers on a GPU: the launches of each call. None of them waits for the host.

mod code;

pub(super) use self::code::Kernels;
use self::code::{MAX_SUMS, MAX_THREADS, Stage, Step};
use super::job::{ENERGY_LEN, Job, Operation, PART_EXP};
use crate::base::error::Result;
use crate::launch::{Function, GpuKernel, Grid, VendorStream, parameter};
use crate::qmc::wavefunction::Tables;
use crate::qmc::wavefunction::model::{Model, RECORD_HEAD, SpinModel};

/// The doubles of scratch memory at which a refresh or a copy is cut into parts.
const PART_LEN: usize = 8 << 20;
/// The most doubles of shared memory for the three-body weights. With more, fewer blocks would run at once.
const MAX_WEIGHTS: usize = 2048;
const MIN_THREADS: usize = 32;
/// The parts of the scratch memory start at multiples of this.
const ALIGNMENT: usize = 256;

pub(super) struct Evaluator<'a> {
    pub(super) kernels: &'static Kernels,
    pub(super) tables: &'a Tables,
}

/// The bytes in each part of a job's scratch memory.
#[derive(Default)]
struct Scratch {
    points: usize,
    values: usize,
    orbitals: usize,
}

/// A job while its launches are queued. Making one is the promise that [`GpuKernel::enqueue`] asks for.
struct Launches<'a> {
    kernels: &'static Kernels,
    tables: &'a Tables,
    job: &'a Job,
    stream: &'a VendorStream,
    /// The fields that every step has in common.
    common: Step,
    threads: usize,
    orbitals_scratch: usize,
}

/// The runs of a spin's electrons whose MOs a refresh evaluates together, each as its first electron and its length.
fn refreshed_together(job: &Job, &spin: &SpinModel) -> impl Iterator<Item = (usize, usize)> + use<> {
    let most = (PART_LEN / (job.walker_num * 5 * spin.orbitals()).max(1)).max(1);
    (0..spin.electrons).step_by(most).map(move |index| (spin.first + index, most.min(spin.electrons - index)))
}

/// The doubles of each record that a copy moves at a time.
fn slice_len(job: &Job, model: &Model) -> usize {
    (PART_LEN / job.walker_num).clamp(RECORD_HEAD, model.record_len)
}

impl Evaluator<'_> {
    fn scratch(&self, job: &Job) -> Scratch {
        let (Tables { model, orbitals, .. }, walkers) = (self.tables, job.walker_num);
        let (mut points, mut orbitals_bytes) = (walkers, 0);
        let mut values = match job.operation {
            Operation::Copy => walkers * slice_len(job, model),
            Operation::LogPsi | Operation::Energy | Operation::Jastrow | Operation::JastrowGl => {
                walkers * model.electrons * ENERGY_LEN
            }
            _ if job.operation.uses_wave_function() => 0,
            _ => return Scratch::default(),
        };
        for (spin, evaluator) in model.spins.iter().zip(orbitals).filter_map(|(spin, it)| Some((spin, it.as_ref()?))) {
            let refreshed = refreshed_together(job, spin).take_while(|_| job.is_stale == 1).map(|(_, count)| count);
            for count in refreshed.chain([1]).map(|count| count * walkers) {
                (points, values) = (points.max(count), values.max(count * 5 * spin.orbitals()));
                orbitals_bytes = orbitals_bytes.max(evaluator.scratch_bytes(count));
            }
        }
        let [points, values] = [3 * points, values].map(|len| (len * size_of::<f64>()).next_multiple_of(ALIGNMENT));
        Scratch { points, values, orbitals: orbitals_bytes }
    }
}

impl GpuKernel<Job> for Evaluator<'_> {
    fn scratch_bytes(&self, job: &Job) -> usize {
        let Scratch { points, values, orbitals } = self.scratch(job);
        points + values + orbitals
    }

    unsafe fn enqueue(&self, job: &Job, stream: &VendorStream, scratch: usize) -> Result<()> {
        let (&Self { kernels, tables }, model, sizes) = (self, &self.tables.model, self.scratch(job));
        let threads = model.electrons.next_power_of_two().clamp(MIN_THREADS, MAX_THREADS);
        let weights = 5 * model.nuclei * model.cord * model.cord.saturating_sub(1) / 2;
        let shared_len = weights.min(MAX_WEIGHTS).max(MAX_SUMS * threads);
        let common = Step { points: scratch, values: scratch + sizes.points, shared_len, ..Step::default() };
        Launches { kernels, tables, job, stream, common, threads, orbitals_scratch: common.values + sizes.values }.all()
    }
}

impl Launches<'_> {
    fn all(&self) -> Result<()> {
        let (&Self { kernels, job, common, .. }, electrons) = (self, self.tables.model.electrons);
        if job.is_stale == 1 {
            self.refresh()?;
        }
        match job.operation {
            Operation::Adopt | Operation::SetCoord | Operation::GetCoord | Operation::GetAccepted => {
                self.for_walkers(&kernels.data, common)
            }
            Operation::Copy => self.copy(),
            Operation::LogPsi | Operation::Jastrow => self.logarithm(),
            Operation::JastrowGl => {
                self.launch(&kernels.derivatives, electrons, common)?;
                if job.parts & PART_EXP == 0 { Ok(()) } else { self.logarithm() }
            }
            Operation::JastrowChange => self.for_walkers(&kernels.jastrow_change, common),
            Operation::Gl => self.with_slopes(&kernels.derivatives, 0, electrons),
            Operation::Gradient => self.with_slopes(&kernels.derivatives, job.electron, 1),
            Operation::Energy => {
                self.with_slopes(&kernels.energy_parts, 0, electrons)?;
                self.for_walkers(&kernels.energy_total, common)
            }
            Operation::Propose => {
                self.evaluate_mos(job.electron, 1, job.input)?;
                self.for_walkers(&kernels.proposal, common)
            }
            Operation::Accept => {
                self.for_walkers(&kernels.acceptance, common)?;
                if job.rebuilds == 1 { self.for_walkers(&kernels.rebuild, common) } else { Ok(()) }
            }
            Operation::Sweep => (0..job.sweep_num as u64).try_for_each(|sweep| self.sweep(job.earlier + sweep)),
        }
    }

    fn logarithm(&self) -> Result<()> {
        self.launch(&self.kernels.log_parts, self.tables.model.electrons, self.common)?;
        self.for_walkers(&self.kernels.log_total, self.common)
    }

    /// Evaluates everything from the coordinates.
    fn refresh(&self) -> Result<()> {
        let (&Self { kernels, job, common, .. }, model) = (self, &self.tables.model);
        let spins = model.spins.iter().filter(|_| model.has_determinants == 1);
        for (first, count) in spins.flat_map(|spin| refreshed_together(job, spin)) {
            self.for_walkers(&kernels.data, Step { stage: Stage::GatherPoints, first, count, ..common })?;
            self.evaluate_mos(first, count, common.points)?;
            self.for_walkers(&kernels.data, Step { stage: Stage::StoreMos, first, count, ..common })?;
        }
        self.for_walkers(&kernels.rebuild, Step { count: model.electrons, ..common })
    }

    /// Each slice is set aside for all walkers before any is overwritten.
    fn copy(&self) -> Result<()> {
        let (len, most) = (self.tables.model.record_len, slice_len(self.job, &self.tables.model));
        for first in (RECORD_HEAD..len).step_by(most) {
            for stage in [Stage::SaveSlice, Stage::RestoreSlice] {
                self.for_walkers(
                    &self.kernels.data,
                    Step { stage, first, count: most.min(len - first), ..self.common },
                )?;
            }
        }
        Ok(())
    }

    /// One launch finishes a move and starts the next, so a move takes one more launch than its MOs do.
    fn sweep(&self, sweep: u64) -> Result<()> {
        let electrons = self.tables.model.electrons;
        for first in 0..=electrons {
            self.for_walkers(&self.kernels.next_move, Step { first, sweep, ..self.common })?;
            if first < electrons {
                self.evaluate_mos(first, 1, self.common.points)?;
            }
        }
        self.for_walkers(&self.kernels.rebuild, self.common)
    }

    /// Evaluates the MOs of an electron's spin at `count` points for each walker.
    fn evaluate_mos(&self, electron: usize, count: usize, points: usize) -> Result<()> {
        let Some(evaluator) = &self.tables.orbitals[self.tables.model.spin_of(electron).0] else { return Ok(()) };
        // SAFETY: the points are the job's or in the scratch memory, which `Evaluator::scratch` sized for this count.
        unsafe {
            evaluator.enqueue(
                count * self.job.walker_num,
                [points, self.common.values],
                self.stream,
                self.orbitals_scratch,
            )
        }
    }

    /// Launches a block for each of `count` electrons of each walker, once the determinants' slopes are up to date.
    fn with_slopes(&self, kernel: &Function, first: usize, count: usize) -> Result<()> {
        if self.tables.model.spins.iter().any(|spin| spin.virtuals > 0) {
            self.for_walkers(&self.kernels.slopes, self.common)?;
        }
        self.launch(kernel, count, Step { first, ..self.common })
    }

    fn for_walkers(&self, kernel: &Function, step: Step) -> Result<()> {
        self.launch(kernel, 1, step)
    }

    fn launch(&self, kernel: &Function, blocks_per_walker: usize, step: Step) -> Result<()> {
        let blocks = [self.job.walker_num as u32, blocks_per_walker as u32, 1];
        let grid = Grid { blocks, shared_bytes: step.shared_len * size_of::<f64>(), ..Grid::linear(1, self.threads) };
        // SAFETY: every kernel has these two parameters, and whoever made `self` vouches for the memory.
        unsafe { self.stream.launch(kernel, grid, &[parameter(self.job), parameter(&step)]) }
    }
}
