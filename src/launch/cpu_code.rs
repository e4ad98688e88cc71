//! Loads compiled code for the CPU.

use std::fmt::Display;
use std::fs::File;
use std::io::Write;
use std::os::fd::{AsRawFd, FromRawFd};
use std::sync::atomic::{AtomicU64, Ordering};

use crate::base::error::{Error, Result, error};
use crate::base::library::Library;

/// A loaded shared object. Dropping it unloads it.
pub(crate) struct SharedObject(Library);

impl SharedObject {
    /// Loads from memory, so that neither a `noexec` mount nor a change to the cache can get in the way.
    pub(crate) fn load(object: &[u8]) -> Result<Self> {
        // This makes the system call directly, because glibc before 2.27 has no wrapper.
        // SAFETY: the name is NUL-terminated.
        let mut file =
            match unsafe { libc::syscall(libc::SYS_memfd_create, c"ferry-kernel".as_ptr(), libc::MFD_CLOEXEC) } {
                ..0 => return Err(unloadable(std::io::Error::last_os_error())),
                // SAFETY: the descriptor is new, and ours alone.
                descriptor => unsafe { File::from_raw_fd(descriptor as i32) },
            };
        file.write_all(object).map_err(unloadable)?;

        // For a path that it has seen, the loader returns the earlier object, and descriptors are reused. So each
        // load spells its path differently, with the bits of a serial number as "/" and "/.".
        static LOADS: AtomicU64 = AtomicU64::new(1);
        let serial = LOADS.fetch_add(1, Ordering::Relaxed);
        let spelling: String =
            (0..=serial.ilog2()).map(|bit| if serial >> bit & 1 == 1 { "/." } else { "/" }).collect();
        // A debugger that opened /proc/self would find its own descriptors.
        let process = std::fs::read_link("/proc/self").map_err(unloadable)?;
        Library::open(format!("/proc/{}/fd{spelling}/{}", process.display(), file.as_raw_fd()))
            .map(Self)
            .map_err(unloadable)
    }

    /// Returns the function `entry`. `name` is its name in messages.
    ///
    /// # Safety
    /// `F` is a function pointer with the entry's true signature, and it is called only while this object lives.
    pub(crate) unsafe fn function<F: Copy>(&self, entry: &str, name: &str) -> Result<F> {
        // SAFETY: the caller's promise.
        unsafe { self.0.function(entry) }.ok_or_else(|| unloadable(format_args!("it lacks kernel {name}")))
    }
}

impl Drop for SharedObject {
    fn drop(&mut self) {
        // SAFETY: it was opened once, and by the contract of `function` nothing calls into it any more.
        unsafe { self.0.close() };
    }
}

fn unloadable(why: impl Display) -> Error {
    error!(
        FERRY_ERROR_DRIVER,
        "the kernel's code does not load ({why}); it needs /proc, and a glibc as new as where it was compiled"
    )
}
