//! Each thread's last failure. It has no destructor, so it works inside `atexit` handlers too.

use std::cell::{Cell, RefCell};
use std::ffi::{c_char, c_int};

/// Room for a compiler's log.
const CAPACITY: usize = 8192;

thread_local! {
    static STATUS: Cell<c_int> = const { Cell::new(0) };
    static MESSAGE: RefCell<[u8; CAPACITY]> = const { RefCell::new([0; CAPACITY]) };
}

pub(super) fn status() -> c_int {
    STATUS.get()
}

pub(super) fn message() -> *const c_char {
    MESSAGE.with(|message| message.as_ptr().cast_const().cast())
}

/// A text that is too long is cut between two characters.
pub(super) fn set(status: c_int, text: &[u8]) {
    let kept = text[..text.len().min(CAPACITY - 1)].utf8_chunks().next().map_or("", |chunk| chunk.valid());
    STATUS.set(status);
    MESSAGE.with_borrow_mut(|message| {
        message[..kept.len()].copy_from_slice(kept.as_bytes());
        message[kept.len()] = 0;
    });
}

/// # Safety
/// `text` has `len` bytes.
pub(super) unsafe extern "C" fn set_from_c(status: c_int, text: *const c_char, len: usize) {
    // SAFETY: the caller's promise.
    set(status, unsafe { std::slice::from_raw_parts(text.cast(), len) });
}
