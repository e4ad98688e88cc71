//! The steps of a kernel launch, which built-in kernels and users' kernels share.
//!
//! A caller makes a [`Launch`], has it check each array, and submits it with the kernel's [`Code`] and a job. The job
//! is the kernel's own type: plain numbers, and the addresses that the checks returned.

mod arrays;
pub(crate) mod cache;
pub(crate) mod cpu_code;
pub(crate) mod gpu_code;
pub(crate) mod layout;
pub(crate) mod random;
pub(crate) mod scratch;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use smallvec::SmallVec;

use crate::backend::Queue;
pub(crate) use crate::backend::gpu::{Function, Grid, HostVariable, VendorStream};
use crate::base::error::Result;
use crate::runtime::profile::Activity;
use crate::runtime::streams::{Destination, PendingWork};
use crate::runtime::{CheckedRange, Device};

/// A kernel's code and tables for the CPU.
pub(crate) trait CpuKernel<Job>: Send + Sync + 'static {
    /// Runs the whole job, on this thread and the thread pool.
    ///
    /// # Safety
    /// The job's arrays are host memory of the sizes that it implies.
    unsafe fn run(&self, job: &Job) -> Result<()>;
}

/// A kernel's code and tables on one GPU.
pub(crate) trait GpuKernel<Job> {
    /// The bytes of temporary device memory that the job needs.
    fn scratch_bytes(&self, _job: &Job) -> usize {
        0
    }

    /// The host's variables that get a result. The kernels leave each in the scratch memory.
    fn results(&self, _job: &Job) -> SmallVec<[HostVariable; 2]> {
        SmallVec::new()
    }

    /// Queues the job's kernels.
    ///
    /// # Safety
    /// The job's arrays are memory of this GPU of the sizes that it implies, and `scratch` is the address of
    /// [`Self::scratch_bytes`] more. They and `self` stay valid until this work has finished.
    unsafe fn enqueue(&self, job: &Job, stream: &VendorStream, scratch: usize) -> Result<()>;
}

/// A kernel in the form for one device.
pub(crate) enum Code<Cpu, Gpu> {
    Cpu(Cpu),
    Gpu(Gpu),
}

impl<Cpu, Gpu> Code<Cpu, Gpu> {
    #[inline]
    pub(crate) fn as_ref(&self) -> Code<&Cpu, &Gpu> {
        match self {
            Self::Cpu(code) => Code::Cpu(code),
            Self::Gpu(code) => Code::Gpu(code),
        }
    }
}

/// One launch, while its arguments are checked. With up to six arrays it allocates nothing.
pub(crate) struct Launch<'a> {
    /// The kernel's name in the profile and in messages.
    name: &'a str,
    destination: &'a Destination,
    /// The memory that the kernel uses, each with its name. It stays allocated while this lives.
    arrays: SmallVec<[(&'a str, CheckedRange); 6]>,
    /// The bytes that the profile records for this launch.
    pub(crate) bytes: usize,
}

impl<'a> Launch<'a> {
    #[inline]
    pub(crate) fn new(name: &'a str, destination: &'a Destination) -> Self {
        Self { name, destination, arrays: SmallVec::new(), bytes: 0 }
    }

    #[inline]
    pub(crate) fn device(&self) -> &'static Device {
        self.destination.device
    }

    /// Runs the job, or queues it. Queued work is added to `owner`, and to the pending work of each array.
    ///
    /// # Safety
    /// `code` is for this device, and the job uses no memory but this launch's arrays. Those that are plain host memory
    /// are valid until the work has finished. GPU code lives until `owner` has been waited for.
    #[inline]
    pub(crate) unsafe fn submit<Job: Clone + Send + 'static>(
        &self,
        code: Code<&Arc<impl CpuKernel<Job>>, &impl GpuKernel<Job>>,
        job: &Job,
        owner: &PendingWork,
    ) -> Result<()> {
        let activity = || Activity::Kernel { name: self.name, bytes: self.bytes };
        let pending = self.arrays.iter().filter_map(|(_, array)| array.pending()).chain([owner]);
        // SAFETY: the caller's promise. Ferry's own allocations wait for their pending work before they are freed.
        self.destination.submit(activity, pending, |queue| unsafe {
            match (queue, code) {
                (Queue::Cpu(queue), Code::Cpu(code)) if queue.is_immediate() => code.run(job),
                (Queue::Cpu(queue), Code::Cpu(code)) => {
                    let (code, job) = (code.clone(), job.clone());
                    queue.run(move || code.run(&job))
                }
                (Queue::Gpu(queue), Code::Gpu(code)) => {
                    queue.launch(code.scratch_bytes(job), &code.results(job), |stream, scratch| {
                        code.enqueue(job, stream, scratch)
                    })
                }
                _ => unreachable!("the queue and the code are of one device"),
            }
        })?;
        if self.device().checking { self.check_guards() } else { Ok(()) }
    }

    /// Waits for the kernel, so that any fault is known to be this kernel's, and then checks its arrays' guard zones.
    #[cold]
    fn check_guards(&self) -> Result<()> {
        let check = |(name, array): &(&str, CheckedRange)| array.check_guards().map_err(|error| error.about(name));
        let checked = self.destination.wait().and_then(|()| self.arrays.iter().try_for_each(check));
        checked.map_err(|error| error.about(format_args!("kernel {}", self.name)))
    }
}

/// The address of a kernel's parameter, for [`VendorStream::launch`].
pub(crate) fn parameter<T>(value: &T) -> *const std::ffi::c_void {
    std::ptr::from_ref(value).cast()
}
