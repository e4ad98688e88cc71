//! Users' kernels on the CPU: loading the shared object, and sharing a loop among threads.

use std::fs::File;
use std::io::Write;
use std::os::fd::{AsRawFd, FromRawFd};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::arguments::{Bound, Total};
use super::generate;
use super::parse::Signature;
use crate::backend::cpu::threads;
use crate::error::{Result, error};
use crate::library::Library;

/// Enough chunks to balance hundreds of threads, and few enough that their totals cost nothing.
const MAX_CHUNKS: usize = 1024;
/// A short loop is cut into up to this many chunks, and a longer one into chunks of at least this length.
const SHORT: usize = 64;

type Entry = unsafe extern "C" fn(*const [usize; 3], usize, usize, *const u64, *mut u64);

pub(super) struct Code {
    library: Library,
    /// By kernel.
    entries: Vec<Entry>,
}

impl Code {
    /// Loads from memory, so that neither a `noexec` mount nor a change to the cache can get in the way.
    pub(super) fn load(object: &[u8], kernels: &[Signature]) -> Result<Arc<Self>> {
        let refuse = |why: &dyn std::fmt::Display| {
            error!(
                FERRY_ERROR_DRIVER,
                "the kernel's code does not load ({why}); it needs /proc, and a glibc as new as where it was compiled"
            )
        };
        // The system call, since glibc has had a wrapper only since 2.27.
        // SAFETY: the name is NUL-terminated, and a descriptor that comes back is new and ours alone.
        let mut file =
            match unsafe { libc::syscall(libc::SYS_memfd_create, c"ferry-kernel".as_ptr(), libc::MFD_CLOEXEC) } {
                ..0 => return Err(refuse(&std::io::Error::last_os_error())),
                // SAFETY: as above.
                descriptor => unsafe { File::from_raw_fd(descriptor as i32) },
            };
        file.write_all(object).map_err(|why| refuse(&why))?;

        // The loader takes a path that it has seen for the same object, and descriptors are reused. So each
        // load spells its path anew, with the bits of a serial number as "/" and "/.".
        static LOADS: AtomicU64 = AtomicU64::new(1);
        let serial = LOADS.fetch_add(1, Ordering::Relaxed);
        let spelling: String =
            (0..=serial.ilog2()).map(|bit| if serial >> bit & 1 == 1 { "/." } else { "/" }).collect();
        // A debugger that opened /proc/self would find its own descriptors.
        let process = std::fs::read_link("/proc/self").map_err(|why| refuse(&why))?;
        let path = format!("/proc/{}/fd{spelling}/{}", process.display(), file.as_raw_fd());
        let mut code = Self { library: Library::open(path).map_err(|why| refuse(&why))?, entries: Vec::new() };
        for kernel in kernels {
            // SAFETY: `generate::for_cpu` gives every entry this signature.
            let entry = unsafe { code.library.function(&generate::cpu_entry(&kernel.name)) };
            code.entries.push(entry.ok_or_else(|| refuse(&format_args!("it lacks kernel {}", kernel.name)))?);
        }
        Ok(Arc::new(code))
    }

    /// Chunks depend on the extent alone, and their totals are combined in order, so results repeat at any thread count.
    ///
    /// # Safety
    /// `bound` was checked against this kernel's signature, for a CPU device, and its memory is still valid.
    #[inline]
    pub(super) unsafe fn run(&self, kernel: usize, bound: &Bound) -> Result<()> {
        let (entry, iterations, reductions) = (self.entries[kernel], bound.iterations, bound.totals.len());
        let length = (iterations / MAX_CHUNKS + 1).max((iterations / SHORT).min(SHORT));
        let length = if length > 16 { length.next_multiple_of(16) } else { length };
        let chunks = if iterations == 1 { 1 } else { iterations.div_ceil(length) };

        let partials: smallvec::SmallVec<[AtomicU64; 8]> =
            (0..chunks * reductions).map(|_| AtomicU64::new(0)).collect();
        threads::share(chunks, &|chunks| {
            for chunk in chunks {
                let totals = partials[chunk * reductions..].as_ptr().cast::<u64>().cast_mut();
                // SAFETY: the caller's promise. The chunk has its own slots for its totals.
                unsafe {
                    entry(
                        &bound.extent,
                        chunk * length,
                        iterations.min((chunk + 1) * length),
                        bound.values.as_ptr(),
                        totals,
                    )
                };
            }
        })?;
        for (at, total) in bound.totals.iter().enumerate() {
            let parts = partials[at..].iter().step_by(reductions).map(|part| part.load(Ordering::Relaxed));
            // SAFETY: the caller's promise.
            unsafe { Total::store(total, parts) };
        }
        Ok(())
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        // SAFETY: every launch, running or queued, holds the `Arc` around this.
        unsafe { self.library.close() };
    }
}
