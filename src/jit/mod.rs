//! Users' kernels: the body of a loop, written once in C, run on any device.

mod arguments;
mod cc;
mod cpu;
#[cfg(test)]
mod fuzz;
mod gpu;
mod inner_pointers;
mod job;
pub(crate) mod precompiled;
mod program;
mod races;
mod shape;
mod team;
mod totals;
mod watch;

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

pub(crate) use arguments::{Argument, Arguments, Element, StatedSize};
use inner_pointers::InnerPointerCheck;
use job::Job;
pub(crate) use program::Input;
use program::Program;
use totals::Place;

use crate::base::error::{Result, error, fail};
pub(crate) use crate::language::parse::headers::Options;
use crate::language::{parse, translate};
use crate::launch::{Code, Launch};
use crate::runtime::handles::Handles;
use crate::runtime::runtime;
use crate::runtime::streams::{Destination, PendingWork};

pub(crate) static KERNELS: Handles<Kernel> = Handles::new("kernel", b'K');

pub(crate) struct Kernel {
    program: Arc<Program>,
    /// Its index among the source's kernels.
    index: usize,
    pending: PendingWork,
    inner_pointers: InnerPointerCheck,
}

impl Kernel {
    pub(crate) fn new(input: &Input, name: &str) -> Result<Self> {
        let device = runtime()?.default_device()?;
        let program = Program::open(input)?;
        let (kernels, origin) = (program.kernels(), input.origin);
        let index = kernels.iter().position(|kernel| kernel.name == name).ok_or_else(|| {
            let names: Vec<_> = kernels.iter().map(|kernel| kernel.name.as_str()).collect();
            error!(
                FERRY_ERROR_INVALID_ARGUMENT,
                "name is \"{name}\", but the FERRY_KERNEL functions in {origin} are: {}",
                names.join(", ")
            )
        })?;
        // Compiling now reports errors at the call that names the source.
        program.code(device, index)?;
        Ok(Self { program, index, pending: PendingWork::default(), inner_pointers: InnerPointerCheck::default() })
    }

    pub(crate) fn from_file(path: &Path, options: &Options, name: &str) -> Result<Self> {
        let origin = path.display().to_string();
        let read = || {
            // Only a precompiled file is worth reading past the limit on a source.
            let (mut file, mut bytes) =
                (std::fs::File::open(path)?.take(parse::MAX_SOURCE_BYTES as u64 + 1), Vec::new());
            file.read_to_end(&mut bytes)?;
            file.set_limit(if precompiled::is_precompiled(&bytes) { precompiled::MAX_BYTES as u64 } else { 0 });
            file.read_to_end(&mut bytes).map(|_| bytes)
        };
        let bytes = read().map_err(|why: std::io::Error| {
            error!(
                FERRY_ERROR_FILE,
                "{origin} cannot be read ({why}); check the path, which is taken from the working folder"
            )
        })?;
        Self::new(&Input { bytes: &bytes, origin: &origin, folder: path.parent().unwrap_or(path), options }, name)
    }

    pub(crate) fn wait_until_unused(&self) {
        self.pending.wait();
    }

    /// # Safety
    /// The kernel stays inside its arrays, and its iterations do not race. Arguments in plain host memory are valid
    /// until the work has finished.
    #[inline]
    pub(crate) unsafe fn launch(&self, extent: &[i64], arguments: &Arguments, destination: &Destination) -> Result<()> {
        let signature = &self.program.kernels()[self.index];
        let mut launch = Launch::new(&signature.name, destination);
        // SAFETY: the caller's promise.
        let job = unsafe { Job::new(self.index, signature, extent, arguments, &mut launch) }?;
        if job.iterations == 0 && job.totals.iter().all(|total| total.place != Place::Device) {
            if !job.totals.is_empty() {
                // Earlier work on the stream may write the same variables.
                destination.wait()?;
                // SAFETY: the variables were just checked.
                job.totals
                    .iter()
                    .for_each(|total| (0..total.len).for_each(|at| unsafe { total.store(at, std::iter::empty()) }));
            }
            return Ok(());
        }
        let code = self.program.code(destination.device, self.index)?;
        let analysis = match code {
            Code::Cpu(code) => &code.analysis,
            Code::Gpu(code) => &code.analysis,
        };
        let facts = &analysis.facts[self.index];
        let shared_bytes = facts.shared_bytes.saturating_add(job.shared_bytes as u64);
        if shared_bytes > translate::MAX_SHARED_BYTES {
            fail!(FERRY_ERROR_LIMIT, "{}", translate::too_much_shared(&signature.name, shared_bytes));
        }
        // SAFETY: the caller's promise. The job was checked for this kernel and device, and dropping the kernel waits
        // for its pending work.
        unsafe {
            self.inner_pointers.check(&facts.inner_pointers, signature, &job, &launch)?;
            launch.submit(code, &job, &self.pending)
        }
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        self.pending.wait();
    }
}
