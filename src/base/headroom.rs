//! Keeps some host memory free. Rust aborts the process when a small allocation fails. So each call that makes ferry
//! hold more memory checks here first, and is refused while there is still room for a message.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, Ordering};

use crate::base::error::{Bytes, Error, Result, error};

/// An upper bound on the small allocations that a call makes without checking.
const MARGIN: usize = 48 << 10;
const RESERVE_BYTES: usize = 1 << 20;

/// A block that is freed when memory runs out, so that ferry can still build messages and free objects.
static RESERVE: AtomicPtr<c_void> = AtomicPtr::new(null_mut());

/// A callback that frees the memory that is cached only for speed.
static RECLAIMER: OnceLock<fn()> = OnceLock::new();

fn can_allocate(bytes: usize) -> bool {
    // SAFETY: the memory is freed at once, and never touched.
    unsafe {
        let memory = std::hint::black_box(libc::malloc(bytes));
        libc::free(memory);
        !memory.is_null()
    }
}

fn set_reserve(memory: *mut c_void) {
    // SAFETY: the reserve is NULL or from `malloc`, and the swap gives it to one thread.
    unsafe { libc::free(RESERVE.swap(memory, Ordering::AcqRel)) }
}

/// Whether `bytes` can be allocated, in any pieces, with the margin and the reserve left over.
pub(crate) fn has_room(bytes: usize) -> bool {
    if RESERVE.load(Ordering::Relaxed).is_null() {
        // SAFETY: `malloc` has no preconditions.
        set_reserve(unsafe { libc::malloc(RESERVE_BYTES) });
    }
    !RESERVE.load(Ordering::Relaxed).is_null() && can_allocate(bytes.saturating_add(MARGIN))
}

pub(crate) fn check(bytes: usize, purpose: &str) -> Result<()> {
    match bytes {
        _ if has_room(bytes) => Ok(()),
        ..MARGIN => Err(no_room(purpose)),
        _ => Err(no_room(format_args!("{purpose} (up to {})", Bytes(bytes)))),
    }
}

pub(crate) fn set_reclaimer(reclaimer: fn()) {
    RECLAIMER.get_or_init(|| reclaimer);
}

/// Empties every pool, on the devices too. The caller must hold none of their locks.
pub(crate) fn reclaim() {
    RECLAIMER.get().inspect(|reclaimer| reclaimer());
}

/// Like [`check`], but it empties the pools before it refuses. The caller must hold none of their locks.
#[inline]
pub(crate) fn ensure(bytes: usize, purpose: &str) -> Result<()> {
    if has_room(bytes) {
        return Ok(());
    }
    release_reserve_if_low();
    reclaim();
    check(bytes, purpose)
}

/// Frees the reserve if memory has run out. It precedes work that must not be refused.
pub(crate) fn release_reserve_if_low() {
    if !can_allocate(MARGIN) {
        set_reserve(null_mut());
    }
}

#[cold]
pub(crate) fn no_room(purpose: impl std::fmt::Display) -> Error {
    error!(FERRY_ERROR_OUT_OF_MEMORY, "the host has no room for {purpose}; free memory or ask for less")
}
