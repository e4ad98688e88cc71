//! Tells the program's own memory from a stray address, for a GPU that can access plain host memory.

use super::Span;
use super::allocation::Allocation;
use super::recent::Recent;
use crate::base::error::{Result, fail};

thread_local! {
    /// Reading a page takes a system call, and brings it back from the GPU. So each array is checked once.
    static READABLE: Recent = const { Recent::new() };
}

/// Refuses a range whose ends the host cannot read, such as device memory that has gone back to the driver.
pub(super) fn check_readable(name: &str, span: Span) -> Result<()> {
    // A new allocation may lie where an array was.
    let version = Allocation::created();
    if span.bytes() == 0 || READABLE.with(|known| known.any(version, |it| it.holds(span))) {
        return Ok(());
    }
    if faults(span.start) || faults(span.end - 1) {
        fail!(
            FERRY_ERROR_INVALID_POINTER,
            "{name} ({:#x}) is not {} bytes of the host's memory, nor memory that the driver knows; was it freed?",
            span.start,
            span.bytes()
        );
    }
    READABLE.with(|known| known.add(version, span));
    Ok(())
}

/// Whether a read of this address would fault. It is also false where the system forbids the call that finds out.
fn faults(address: usize) -> bool {
    let mut byte = 0u8;
    let to = libc::iovec { iov_base: (&raw mut byte).cast(), iov_len: 1 };
    let from = libc::iovec { iov_base: address as *mut _, iov_len: 1 };
    // SAFETY: the kernel checks the address, and writes only `byte`.
    let read = unsafe { libc::process_vm_readv(libc::getpid(), &to, 1, &from, 1, 0) };
    read < 0 && std::io::Error::last_os_error().raw_os_error() == Some(libc::EFAULT)
}
