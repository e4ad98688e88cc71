//! Looks for signs that a map has outlived its array, and that another array now lies at that address.
//!
//! ferry cannot see a `deallocate` or a `free`. It can see an array's type change, and under `FERRY_CHECK` its
//! contents.

use super::Span;
use crate::base::error::print_line;

/// How much of a map's start is compared. A new array nearly always differs there,
/// if only because the allocator has used its first bytes.
const HEAD_BYTES: usize = 4096;

pub(super) const CAUSE: &str =
    "If an array was deallocated or reallocated while it was mapped, this is its map: call ferry_map_exit before that";

#[derive(Default)]
pub(super) struct StaleCheck {
    /// The type that Fortran gave the array when it was first mapped.
    element: Option<(&'static str, usize)>,
    /// The host's first bytes, as they were at the last copy. It is empty without `FERRY_CHECK`.
    head: Vec<u8>,
    has_warned: bool,
}

/// The part of `span` that lies in the first `len` bytes of `entry`, and its offset there.
///
/// # Safety
/// `span` is readable host memory, inside `entry`.
unsafe fn in_head<'a>(entry: Span, len: usize, span: Span) -> (usize, &'a [u8]) {
    let offset = (span.start - entry.start).min(len);
    // SAFETY: the caller's promise.
    (offset, unsafe { std::slice::from_raw_parts(span.start as *const u8, span.bytes().min(len - offset)) })
}

impl StaleCheck {
    /// # Safety
    /// `entry` is readable host memory.
    pub(super) unsafe fn of(entry: Span) -> Self {
        // SAFETY: the caller's promise.
        Self { head: unsafe { in_head(entry, HEAD_BYTES, entry) }.1.into(), ..Self::default() }
    }

    /// # Safety
    /// `copied` is readable host memory, inside `entry`.
    pub(super) unsafe fn note_copy(&mut self, entry: Span, copied: Span) {
        // SAFETY: the caller's promise.
        let (offset, bytes) = unsafe { in_head(entry, self.head.len(), copied) };
        self.head[offset..][..bytes.len()].copy_from_slice(bytes);
    }

    /// Stops comparing the contents, because a queued copy may change them at any time.
    pub(super) fn forget_contents(&mut self) {
        self.head.clear();
    }

    /// # Safety
    /// `span` is readable host memory, inside `entry`.
    pub(super) unsafe fn compare_contents(&mut self, name: &str, entry: Span, span: Span) {
        // SAFETY: the caller's promise.
        let (offset, bytes) = unsafe { in_head(entry, self.head.len(), span) };
        if !self.head[offset..].starts_with(bytes) {
            self.warn(format_args!(
                "{name} {span} has changed on the host since its map {entry} last copied it, and the device keeps the old \
                 values; ferry_update_to sends the new ones"
            ));
        }
    }

    pub(super) fn compare_element(&mut self, name: &str, entry: Span, element: (&'static str, usize)) {
        let (class, bytes) = *self.element.get_or_insert(element);
        if (class, bytes) != element {
            let (new_class, new_bytes) = element;
            self.warn(format_args!(
                "{name} is {new_class}({new_bytes}), but its map {entry} was made for {class}({bytes})"
            ));
        }
    }

    fn warn(&mut self, sign: std::fmt::Arguments) {
        if !std::mem::replace(&mut self.has_warned, true) {
            print_line(format_args!("warning: {sign}. {CAUSE}"));
        }
    }
}
