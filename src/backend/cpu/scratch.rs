//! Memory that each thread keeps between calls.
//!
//! A `thread_local!` would register its destructor under the loader's lock, which ferry's threads must not take.

use std::cell::Cell;
use std::ffi::c_void;
use std::sync::LazyLock;

use super::simd::Aligned;

/// Lends `work` this thread's scratch, which starts empty. It is empty every time if the process has no key left.
#[inline]
pub(crate) fn with<T>(work: impl FnOnce(&mut Aligned) -> T) -> T {
    // SAFETY: a slot is freed only as its thread ends, and a destructor that calls ferry after that gets a new one.
    let slot = own_slot().map(|slot| unsafe { &*slot });
    let mut scratch = slot.map_or(Aligned::EMPTY, Cell::take);
    let result = work(&mut scratch);
    if let Some(slot) = slot {
        slot.set(scratch);
    }
    result
}

#[inline]
fn own_slot() -> Option<*const Cell<Aligned>> {
    unsafe extern "C" fn free(slot: *mut c_void) {
        // SAFETY: the key's values are boxes from below, and each is given here once.
        drop(unsafe { Box::from_raw(slot.cast::<Cell<Aligned>>()) });
    }
    static KEY: LazyLock<Option<libc::pthread_key_t>> = LazyLock::new(|| {
        let mut key = 0;
        // SAFETY: the copy of ferry that runs kernels is never unloaded, so `free` stays.
        (unsafe { libc::pthread_key_create(&mut key, Some(free)) } == 0).then_some(key)
    });
    let key = (*KEY)?;
    // SAFETY: the key is valid, and a box that it does not take is freed at once.
    unsafe {
        let mut slot = libc::pthread_getspecific(key);
        if slot.is_null() {
            slot = Box::into_raw(Box::new(Cell::new(Aligned::EMPTY))).cast();
            if libc::pthread_setspecific(key, slot) != 0 {
                free(slot);
                return None;
            }
        }
        Some(slot.cast_const().cast())
    }
}
