//! Finds an allocatable or pointer component inside a Fortran derived type.
//!
//! Fortran cannot name such a component's own address, only its target's. But compilers keep the target's address as
//! one word, as a `type(c_ptr)` does, so the parent's words are searched for it.

use smallvec::SmallVec;

use super::descriptor::{Class, Descriptor};
use crate::base::error::{Result, fail};
use crate::runtime::attachments::{MAX_BYTES, POINTER_BYTES};
use crate::runtime::{Pointer, access};

/// The pointers in `parent` to the start of `component`, each with its size, which includes an array's bounds.
/// An empty array has none.
pub(super) fn pointers_to(component: &Descriptor, parent: &Descriptor) -> Result<SmallVec<[(Pointer, usize); 2]>> {
    if !parent.is_scalar() || parent.class() != Class::Other {
        fail!(FERRY_ERROR_INVALID_ARGUMENT, "parent must be one variable of a derived type, such as s or atoms(i)");
    }
    let (start, bytes) = (parent.pointer(), parent.section(None)?.span_bytes);
    if component.section(None)?.contiguous()? == 0 {
        return Ok(SmallVec::new());
    }
    access::check_host_array::<u8>(start, bytes, false)?;
    let word_at = |at: usize| Pointer::new(start.address() + at * POINTER_BYTES, "the pointer to component");
    // SAFETY: each word lies in the caller's variable, which is host memory.
    let words_from = |at| (at..bytes / POINTER_BYTES).filter_map(|at| unsafe { word_at(at).read_bits(POINTER_BYTES) });
    let matches = words_from(0).enumerate().filter(|&(_, word)| word as usize == component.pointer().address());
    let with_size = |(at, _)| {
        let words: Vec<_> = words_from(at).take(MAX_BYTES / POINTER_BYTES).collect();
        (word_at(at), descriptor_words(&words, component).unwrap_or(1) * POINTER_BYTES)
    };
    let found: SmallVec<_> = matches.map(with_size).collect();
    if found.is_empty() {
        fail!(
            FERRY_ERROR_INVALID_ARGUMENT,
            "nothing in parent points to component; pass a whole allocatable or pointer component, as in (s, s%x). \
             A component of fixed size is part of its parent, and needs no attaching"
        );
    }
    Ok(found)
}

/// The length of the descriptor that `words` start with, if it describes `array` in gfortran's or flang's layout.
fn descriptor_words(words: &[i64], array: &Descriptor) -> Option<usize> {
    let (shape, element_size) = (array.shape(), array.element_size() as i64);
    // The header ends with the element's size, a word whose fifth byte is the rank, and in gfortran one word more.
    let matches = |size_at: usize, header: usize, extent: fn(&[i64]) -> i64| {
        let words = words.get(..header + 3 * shape.len())?;
        let extents = words[header..].chunks(3).map(|dimension| extent(dimension) as isize);
        let has_type = words[size_at] == element_size && usize::from((words[size_at + 1] >> 32) as u8) == shape.len();
        (has_type && extents.eq(shape.iter().copied())).then_some(words.len())
    };
    let gfortran = matches(2, 5, |dimension| dimension[2].wrapping_sub(dimension[1]).wrapping_add(1));
    gfortran.or_else(|| matches(1, 3, |dimension| dimension[1]))
}
