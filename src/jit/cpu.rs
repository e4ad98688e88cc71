//! Users' kernels on the CPU: sharing a loop among threads.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use super::arguments::{Job, Total};
use super::watch::Watch;
use crate::backend::cpu::threads::{self, Tasks};
use crate::backend::cpu::{lock, stack};
use crate::base::error::Result;
use crate::language::generate;
use crate::language::parse::Signature;
use crate::language::translate::Analysis;
use crate::launch::CpuKernel;
use crate::launch::cpu_code::SharedObject;

/// Enough chunks to balance hundreds of threads, and few enough that their totals cost nothing.
const MAX_CHUNKS: usize = 1024;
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
        let kernel = job.kernel;
        let (iterations, reductions) = (job.iterations, job.totals.len());
        let length = (iterations / MAX_CHUNKS + 1).max((iterations / SHORT).min(SHORT));
        let length = if length > 16 { length.next_multiple_of(16) } else { length };
        let chunks = if iterations == 1 { 1 } else { iterations.div_ceil(length) };

        let mut partials = smallvec::SmallVec::<[AtomicU64; 8]>::new();
        partials
            .try_reserve_exact(chunks * reductions)
            .map_err(|_| crate::base::headroom::no_room("a launch's totals"))?;
        partials.extend((0..chunks * reductions).map(|_| AtomicU64::new(0)));
        let run_chunks = |chunks: &mut Tasks, values: &[u64]| {
            for chunk in chunks {
                let totals = partials[chunk * reductions..].as_ptr().cast::<u64>().cast_mut();
                let (begin, end) = (chunk * length, iterations.min((chunk + 1) * length));
                // SAFETY: the caller's promise. The chunk has its own slots for its totals.
                unsafe { self.entries[kernel - self.first](&job.extent, begin, end, values.as_ptr(), totals) };
            }
        };
        if self.analysis.sites.is_none() && self.analysis.facts[kernel].footprint.unshared_bytes <= SMALL_LOCAL_BYTES {
            threads::share(chunks, &|chunks| run_chunks(chunks, &job.values))?;
        } else {
            self.run_guarded(kernel, job, chunks, &run_chunks)?;
        }
        for (at, total) in job.totals.iter().enumerate() {
            let parts = partials[at..].iter().step_by(reductions).map(|part| part.load(Ordering::Relaxed));
            // SAFETY: the caller's promise.
            unsafe { Total::store(total, parts) };
        }
        Ok(())
    }
}

impl Code {
    /// Runs a kernel whose locals need a stack of their own, or whose accesses are checked.
    #[cold]
    fn run_guarded(
        &self,
        kernel: usize,
        job: &Job,
        chunks: usize,
        run_chunks: &(dyn Fn(&mut Tasks, &[u64]) + Sync),
    ) -> Result<()> {
        let watched = self.analysis.sites.as_ref().map(|_| Watch::new(job).map(|watch| (watch, lock(&self.watching))));
        let watched = watched.transpose()?;
        let watch = watched.as_ref().map(|(watch, _)| watch);
        let values = [&job.values[..], &[watch.map_or(0, |watch| std::ptr::from_ref(watch) as u64)]].concat();

        // Compilers copy and align what we count, and put a function inline at only some of its calls.
        let totals = self.analysis.facts[kernel].footprint;
        let local_bytes = totals.unshared_bytes.min(totals.local_bytes.saturating_mul(64)).saturating_mul(2) as usize;
        let (kernel, failure) = (&self.kernels[kernel - self.first], Mutex::new(None));
        threads::share(chunks, &|chunks| {
            if totals.unshared_bytes <= SMALL_LOCAL_BYTES {
                return run_chunks(chunks, &values);
            }
            let bytes = local_bytes.saturating_add(SPARE_STACK_BYTES);
            if let Err(error) = stack::run_on_own(bytes, || run_chunks(chunks, &values)) {
                *lock(&failure) = Some(error.about(format_args!("the local variables of kernel {}", kernel.name)));
            }
        })?;
        watch.map_or(Ok(()), |watch| watch.verdict(kernel, job, &self.analysis))?;
        lock(&failure).take().map_or(Ok(()), Err)
    }
}
