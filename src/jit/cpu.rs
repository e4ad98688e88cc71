//! Users' kernels on the CPU: sharing a loop among threads.

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use smallvec::SmallVec;

use super::job::Job;
use super::team::MEMBERS;
use super::watch::{TeamWatch, Watch};
use crate::backend::cpu::threads::{self, Tasks};
use crate::backend::cpu::{lock, stack};
use crate::base::error::Result;
use crate::language::generate;
use crate::language::parse::{Role, Signature};
use crate::language::translate::Analysis;
use crate::launch::cpu_code::SharedObject;
use crate::launch::{CpuKernel, scratch};

/// Enough chunks to balance hundreds of threads, and few enough that their totals cost nothing.
const MAX_CHUNKS: usize = 1024;
/// Long reductions have fewer chunks, so that their totals have at most this many numbers.
const MAX_PARTIALS: usize = 32 * MAX_CHUNKS;
/// A short loop is cut into up to this many chunks, and a longer one into chunks of at least this length.
const SHORT: usize = 64;
/// Any thread has the stack for locals of this size. Larger ones get a stack of their own.
const SMALL_LOCAL_BYTES: u64 = 32 << 10;
/// What such a stack has beyond the arrays and structures that we count.
const SPARE_STACK_BYTES: usize = 8 << 20;

type Entry = unsafe extern "C" fn(*const [usize; 3], usize, usize, *const u64, *mut u64);

pub(super) struct Code {
    _object: SharedObject,
    /// The number of the first of the source's kernels that it has. The two lists start there.
    first: usize,
    entries: Vec<Entry>,
    kernels: Vec<Signature>,
    pub(super) analysis: Arc<Analysis>,
    /// Code that tests its accesses has room for one launch's arrays.
    watching: Mutex<()>,
}

impl Code {
    /// Loads an object that has the `wanted` kernels.
    pub(super) fn load(
        object: &[u8],
        kernels: &[Signature],
        wanted: Range<usize>,
        analysis: Arc<Analysis>,
    ) -> Result<Arc<Self>> {
        let (object, first, kernels) = (SharedObject::load(object)?, wanted.start, &kernels[wanted]);
        // SAFETY: `generate::for_cpu` gives every entry this signature, and the entries are kept beside their object.
        let entry = |Signature { name, .. }: &Signature| unsafe { object.function(&generate::cpu_entry(name), name) };
        let entries = kernels.iter().map(entry).collect::<Result<_>>()?;
        Ok(Arc::new(Self {
            _object: object,
            first,
            entries,
            kernels: kernels.into(),
            analysis,
            watching: Mutex::new(()),
        }))
    }
}

impl CpuKernel<Job> for Code {
    /// Chunks depend on the extent alone, and their totals are combined in order. So a reduction gives the same bits at
    /// any thread count.
    #[inline]
    unsafe fn run(&self, job: &Job) -> Result<()> {
        let (kernel, iterations, width) = (job.kernel, job.iterations, job.reduced_len());
        let is_watched_team = self.analysis.sites.is_some() && self.kernels[kernel - self.first].is_team;
        let max_chunks =
            if width <= MAX_PARTIALS / MAX_CHUNKS { MAX_CHUNKS } else { (MAX_PARTIALS / width).max(SHORT) };
        let length = (iterations / max_chunks + 1).max((iterations / SHORT).min(SHORT));
        let length = if length > 16 { length.next_multiple_of(16) } else { length };
        let chunks = match iterations {
            0 => 0,
            _ if is_watched_team => MEMBERS,
            1 => 1,
            _ => iterations.div_ceil(length),
        };

        let mut partials = SmallVec::<[AtomicU64; 8]>::new();
        partials.try_reserve_exact(chunks * width).map_err(|_| crate::base::headroom::no_room("a launch's totals"))?;
        partials.extend((0..chunks * width).map(|_| AtomicU64::new(0)));
        let run_range = |chunk: usize, range: Range<usize>, values: &[u64]| {
            let totals = partials[chunk * width..].as_ptr().cast::<u64>().cast_mut();
            // SAFETY: the caller's promise. The chunk has its own slots for its totals.
            unsafe { self.entries[kernel - self.first](&job.extent, range.start, range.end, values.as_ptr(), totals) };
        };
        let run_chunks = |chunks: &mut Tasks, values: &[u64]| {
            chunks.for_each(|chunk| run_range(chunk, chunk * length..iterations.min((chunk + 1) * length), values));
        };
        let has_small_locals = self.analysis.facts[kernel].footprint.unshared_bytes <= SMALL_LOCAL_BYTES;
        match () {
            () if chunks == 0 => {}
            () if is_watched_team => {
                self.run_watched_team(job, &|member, values| run_range(member, 0..iterations, values))?
            }
            () if self.analysis.sites.is_some() || !has_small_locals || job.shared_bytes > 0 => {
                self.run_prepared(job, chunks, &run_chunks)?
            }
            () => threads::share(chunks, &|chunks| run_chunks(chunks, &job.values))?,
        }
        let numbers = job.totals.iter().flat_map(|total| (0..total.len).map(move |at| (total, at)));
        for (column, (total, at)) in numbers.enumerate() {
            let parts = (0..chunks).map(|chunk| partials[chunk * width + column].load(Ordering::Relaxed));
            // SAFETY: the caller's promise.
            unsafe { total.store(at, parts) };
        }
        Ok(())
    }
}

impl Code {
    /// The job's words, with the addresses of a watch and of a team's shared memory filled in.
    fn values(&self, job: &Job, watch: usize, shared: usize) -> SmallVec<[u64; 13]> {
        let (parameters, mut values) = (&self.kernels[job.kernel - self.first].parameters, job.values.clone());
        values[parameters.len()] = watch as u64;
        for (value, _) in values.iter_mut().zip(parameters).filter(|(_, parameter)| parameter.role == Role::Shared) {
            *value += shared as u64;
        }
        values
    }

    fn stack_bytes(&self, job: &Job) -> usize {
        // Compilers copy and align what we count, and put a function inline at only some of its calls.
        let footprint = self.analysis.facts[job.kernel].footprint;
        let local_bytes = footprint.unshared_bytes.min(footprint.local_bytes.saturating_mul(64)).saturating_mul(2);
        (local_bytes as usize).saturating_add(SPARE_STACK_BYTES)
    }

    /// Runs a kernel for which each thread needs something first: shared memory, a stack of its own, or a watch.
    #[inline(never)]
    fn run_prepared(&self, job: &Job, chunks: usize, run_chunks: &(dyn Fn(&mut Tasks, &[u64]) + Sync)) -> Result<()> {
        let watched = self.analysis.sites.as_ref().map(|_| Watch::new(job).map(|watch| (watch, lock(&self.watching))));
        let watched = watched.transpose()?;
        let watch = watched.as_ref().map(|(watch, _)| watch);
        let address = watch.map_or(0, |watch| std::ptr::from_ref(watch) as usize);

        let (kernel, failure) = (&self.kernels[job.kernel - self.first], Mutex::new(None));
        scratch::share(chunks, job.shared_bytes / 8, |chunks, shared| {
            let values = self.values(job, address, shared.as_mut_ptr() as usize);
            if self.analysis.facts[job.kernel].footprint.unshared_bytes <= SMALL_LOCAL_BYTES {
                return run_chunks(chunks, &values);
            }
            if let Err(error) = stack::run_on_own(self.stack_bytes(job), || run_chunks(chunks, &values)) {
                *lock(&failure) = Some(error.about(format_args!("the local variables of kernel {}", kernel.name)));
            }
        })?;
        watch.map_or(Ok(()), |watch| watch.verdict(kernel, job, &self.analysis))?;
        lock(&failure).take().map_or(Ok(()), Err)
    }

    /// Runs every iteration on this thread, with a team of several members.
    #[cold]
    fn run_watched_team(&self, job: &Job, run_member: &dyn Fn(usize, &[u64])) -> Result<()> {
        let (_watching, sites) = (lock(&self.watching), self.analysis.sites.as_deref().unwrap_or_default());
        let (watch, shared) = (TeamWatch::new(job, sites)?, vec![Cell::new(0); job.shared_bytes / 8]);
        let values = self.values(job, &raw const watch as usize, shared.as_ptr() as usize);
        watch.run(self.stack_bytes(job), &shared, &|member| run_member(member, &values))?;
        watch.verdict(&self.kernels[job.kernel - self.first], job, &self.analysis)
    }
}
