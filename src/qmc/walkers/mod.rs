//! Batches of walkers. This file keeps their state between calls, and `cpu` and `gpu` do the work.

mod call;
mod cpu;
mod gpu;
mod job;
mod spread;

use std::sync::Arc;

use parking_lot::Mutex;

pub(crate) use self::call::{Array, Call};
use self::job::{Job, Operation, WHOLE_PSI};
use super::wavefunction::{Tables, WaveFunction};
use crate::base::error::{Result, error, fail};
use crate::base::types::{FERRY_SYNC, ferry_stream};
use crate::launch::{Code, Launch};
use crate::runtime::copy;
use crate::runtime::handles::Handles;
use crate::runtime::pool::Buffer;
use crate::runtime::streams::{Destination, PendingWork};

pub(crate) static WALKERS: Handles<Walkers> = Handles::new("walkers", b'W');

/// A GPU has a block for each walker, and AMD's count a launch's threads in 32 bits.
const MAX_WALKERS: usize = 1 << 24;

pub(crate) struct Walkers {
    psi: Arc<WaveFunction>,
    kernels: Option<&'static gpu::Kernels>,
    /// The fields that every job has in common.
    common: Job,
    state: Mutex<State>,
    pending: PendingWork,
}

/// It describes the records as they will be when the queued work has finished.
struct State {
    tables: Arc<Tables>,
    records: Buffer,
    is_stale: bool,
    /// The electron that has a proposal.
    proposed: Option<usize>,
    accepts_since_rebuild: usize,
    sweeps: u64,
    energies: u64,
    last_stream: ferry_stream,
}

impl Walkers {
    pub(crate) fn new(psi: Arc<WaveFunction>, first_walker: usize, walker_num: usize, seed: u64) -> Result<Self> {
        if walker_num == 0 {
            fail!(FERRY_ERROR_INVALID_ARGUMENT, "walker_num is 0; give at least 1");
        }
        let (device, tables) = (psi.device, psi.tables());
        let records = allocate_records(&psi, &tables, walker_num)?;
        let kernels = device.gpu.map(|gpu| gpu::Kernels::of(device, gpu)).transpose()?;
        let common = Job { walker_num, first_walker: first_walker as u64, seed, parts: WHOLE_PSI, ..Job::default() };
        let numbers = common.first_walker..common.first_walker + walker_num as u64;
        let coord = Buffer::from_slice(device, &spread::around_nuclei(&psi.molecule, numbers, seed)?)?;
        let (proposed, accepts_since_rebuild, sweeps, energies) = Default::default();
        let state = State {
            tables,
            records,
            is_stale: true,
            proposed,
            accepts_since_rebuild,
            sweeps,
            energies,
            last_stream: FERRY_SYNC,
        };
        let walkers = Self { psi, kernels, common, state: Mutex::new(state), pending: PendingWork::default() };
        for job in [common, Job { operation: Operation::SetCoord, input: coord.address(), ..common }] {
            let State { tables, records, .. } = &*walkers.state.lock();
            // SAFETY: the buffer has every walker's coordinates.
            unsafe { walkers.run_now(tables, records, job) }?;
        }
        Ok(walkers)
    }

    /// A call that is refused changes nothing.
    ///
    /// # Safety
    /// An array in plain host memory has the size that the call implies, until the work has finished.
    pub(crate) unsafe fn call(&self, call: &Call, stream: ferry_stream) -> Result<()> {
        let (destination, operation) = (Destination::new(self.psi.device, stream)?, call.operation());
        let mut launch = Launch::new(operation.name(), &destination);
        let mut job = call.checked_job(self.common, self.psi.molecule.electrons.iter().sum(), &mut launch)?;
        let state = &mut *self.state.lock();
        if state.last_stream != stream {
            self.pending.wait();
        }
        if let (Call::Copy { source, base }, false) = (call, destination.is_queued()) {
            // SAFETY: the launch has checked the array, and the caller vouches for it.
            unsafe { self.check_sources(&launch, source, *base) }?;
        }
        self.follow_wave_function(state)?;
        match operation {
            Operation::Accept => {
                job.electron = state.proposed.ok_or_else(no_proposal)?;
                job.rebuilds = (state.accepts_since_rebuild + 1 >= state.tables.model.electrons).into();
            }
            Operation::Sweep if job.sweep_num == 0 => return Ok(()),
            Operation::Sweep => job.earlier = state.sweeps,
            Operation::Energy => job.earlier = state.energies,
            _ => {}
        }
        job.is_stale = (state.is_stale && job.needs_fresh_records()).into();
        state.last_stream = stream;
        // SAFETY: the caller's promise, and the job has only the launch's arrays.
        unsafe { self.submit(&launch, &state.tables, &state.records, job) }?;
        state.record(&job);
        Ok(())
    }

    /// # Safety
    /// The launch has `source`, with an integer for each walker.
    unsafe fn check_sources(&self, launch: &Launch, source: &Array, base: i64) -> Result<()> {
        let Some(array) = launch.array_named(source.pointer.name) else { return Ok(()) };
        let walkers = self.common.walker_num;
        // SAFETY: the caller's promise.
        let bytes = unsafe { copy::download(self.psi.device, array, walkers * size_of::<i32>()) }?;
        let numbers = bytes.as_chunks().0.iter().map(|&bytes| i64::from(i32::from_ne_bytes(bytes)));
        match (base..).zip(numbers).find(|(_, number)| !(base..base + walkers as i64).contains(number)) {
            Some((at, number)) => fail!(
                FERRY_ERROR_OUT_OF_RANGE,
                "source[{at}] is {number}; it must be a walker, from {base} to {}",
                base + walkers as i64 - 1
            ),
            None => Ok(()),
        }
    }

    /// If the wave function has changed, moves the walkers to records that suit it. A failure leaves the old ones.
    fn follow_wave_function(&self, state: &mut State) -> Result<()> {
        let tables = self.psi.tables();
        if Arc::ptr_eq(&tables, &state.tables) {
            return Ok(());
        }
        self.pending.wait();
        if tables.model.record_len != state.tables.model.record_len {
            let records = allocate_records(&self.psi, &tables, self.common.walker_num)?;
            let job =
                Job { input: state.records.address(), input_stride: state.tables.model.record_len, ..self.common };
            // SAFETY: the old records have that length, and no work is queued on them.
            unsafe { self.run_now(&tables, &records, job) }?;
            state.records = records;
        }
        (state.tables, state.is_stale, state.proposed) = (tables, true, None);
        Ok(())
    }

    /// # Safety
    /// The job's arrays are memory of this device, of the sizes that it implies.
    unsafe fn run_now(&self, tables: &Arc<Tables>, records: &Buffer, job: Job) -> Result<()> {
        // SAFETY: the caller's promise, and the work ends before this returns.
        unsafe {
            self.submit(&Launch::new(job.operation.name(), &Destination::now(self.psi.device)), tables, records, job)
        }
    }

    /// # Safety
    /// The job's arrays are valid until it has finished, and the records were made for these tables.
    unsafe fn submit(&self, launch: &Launch, tables: &Arc<Tables>, records: &Buffer, job: Job) -> Result<()> {
        let [model, reals, integers] =
            tables.on_gpu.as_ref().map_or([0; 3], |copies| copies.each_ref().map(Buffer::address));
        let job = Job { model, reals, integers, records: records.address(), ..job };
        let on_gpu = self.kernels.map(|kernels| gpu::Evaluator { kernels, tables });
        // SAFETY: the caller's promise. The walkers wait for their pending work before they drop tables or records.
        unsafe { launch.submit(on_gpu.as_ref().map_or(Code::Cpu(tables), Code::Gpu), &job, &self.pending) }
    }
}

impl Drop for Walkers {
    fn drop(&mut self) {
        self.pending.wait();
    }
}

impl State {
    /// Notes a job that has been submitted.
    fn record(&mut self, job: &Job) {
        if job.is_stale == 1 {
            (self.is_stale, self.accepts_since_rebuild) = (false, 0);
        }
        match job.operation {
            Operation::SetCoord => (self.is_stale, self.proposed) = (true, None),
            Operation::Copy => self.proposed = None,
            Operation::Energy if job.input == 0 => self.energies += 1,
            Operation::Propose => self.proposed = Some(job.electron),
            Operation::Accept if job.rebuilds == 1 => (self.proposed, self.accepts_since_rebuild) = (None, 0),
            Operation::Accept => (self.proposed, self.accepts_since_rebuild) = (None, self.accepts_since_rebuild + 1),
            Operation::Sweep => {
                (self.proposed, self.accepts_since_rebuild, self.sweeps) = (None, 0, self.sweeps + job.sweep_num as u64)
            }
            _ => {}
        }
    }
}

fn allocate_records(psi: &WaveFunction, tables: &Tables, walker_num: usize) -> Result<Buffer> {
    let (device, each) = (psi.device, tables.model.record_bytes());
    let most = device.properties().memory / each;
    if walker_num > most {
        fail!(
            FERRY_ERROR_OUT_OF_MEMORY,
            "walker_num is {walker_num}, but each takes {each} bytes, so {device} could hold only {most}; use fewer, or more devices"
        );
    }
    if walker_num > MAX_WALKERS {
        fail!(
            FERRY_ERROR_LIMIT,
            "walker_num is {walker_num}, and a batch has at most {MAX_WALKERS}; make several with ferry_walkers_create_part"
        );
    }
    Buffer::new(device, walker_num * each)
        .map_err(|error| error.about(format_args!("{walker_num} walkers of {each} bytes")))
}

fn no_proposal() -> crate::base::error::Error {
    error!(
        FERRY_ERROR_INVALID_ARGUMENT,
        "the walkers have no proposal; call ferry_walkers_propose before each accept, with no sweep, copy, new coordinates or new parameters in between"
    )
}
