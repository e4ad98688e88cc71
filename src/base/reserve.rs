//! A reserve of host memory, and the test of whether more can be allocated.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering};

/// An upper bound on the small allocations that a call makes without checking.
pub(super) const MARGIN: usize = 48 << 10;
const RESERVE_BYTES: usize = 1 << 20;

/// An allocation that is freed when memory runs out, so that ferry can still build messages and free objects.
static RESERVE: AtomicPtr<c_void> = AtomicPtr::new(null_mut());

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

/// Frees the reserve if memory has run out. It precedes work that must not be refused.
pub(crate) fn release_reserve_if_low() {
    if !can_allocate(MARGIN) {
        set_reserve(null_mut());
    }
}
