//! What a checked call asks of a device. Addresses are the device's, and no job is empty.

use macro_rules_attribute::apply;

use crate::launch::layout::{defined, shared_struct};

pub(super) const HEADER: &str = include_str!("gpu/device/jobs.h");
pub(crate) const MAX_ELEMENT_BYTES: usize = defined(HEADER, "MAX_ELEMENT_BYTES");

/// The type of a prefix sum's terms, or of a sort's keys.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Number {
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

impl Number {
    pub(crate) fn bytes(self) -> usize {
        if matches!(self, Self::I32 | Self::U32 | Self::F32) { 4 } else { 8 }
    }

    pub(super) fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// The bits to flip in an integer, so that it orders as an unsigned one.
    pub(super) fn sign_flip(self) -> u64 {
        if matches!(self, Self::I32 | Self::I64) { 1 << (8 * self.bytes() - 1) } else { 0 }
    }
}

#[apply(shared_struct!)]
#[derive(Clone)]
pub(super) struct FillJob {
    pub(super) array: usize,
    /// The size of the array, which is a multiple of the element's.
    pub(super) bytes: usize,
    pub(super) element_bytes: usize,
    pub(super) element: [u8; MAX_ELEMENT_BYTES],
}

impl FillJob {
    /// `element` has from 1 to [`MAX_ELEMENT_BYTES`] bytes.
    pub(super) fn new(array: usize, bytes: usize, element: &[u8]) -> Self {
        let mut job = Self { array, bytes, element_bytes: element.len(), element: [0; _] };
        job.element[..element.len()].copy_from_slice(element);
        job
    }
}

/// The two arrays are the same, or do not overlap.
#[derive(Clone)]
pub(super) struct SumJob {
    pub(super) sums: usize,
    pub(super) terms: usize,
    pub(super) count: usize,
    pub(super) number: Number,
    pub(super) is_exclusive: bool,
}

/// The two arrays do not overlap, and `count` fits in 32 bits.
#[derive(Clone)]
pub(super) struct SortJob {
    pub(super) keys: usize,
    /// 0 if there are none.
    pub(super) values: usize,
    pub(super) count: usize,
    pub(super) key: Number,
    /// 0, 4 or 8.
    pub(super) value_bytes: usize,
    /// How many of the keys' lowest bits are compared. It is at least 1.
    pub(super) key_bits: usize,
}

/// The bits of the keys by which one pass of a radix sort orders them.
#[derive(Clone, Copy)]
pub(super) struct Digit {
    pub(super) shift: u32,
    pub(super) mask: u32,
}

impl SortJob {
    /// The fewest digits of at most `max_bits` that cover the compared bits, the lowest first.
    pub(super) fn digits(&self, max_bits: usize) -> impl ExactSizeIterator<Item = Digit> {
        let (bits, passes) = (self.key_bits, self.key_bits.div_ceil(max_bits));
        (0..passes).map(move |pass| {
            let [start, end] = [pass, pass + 1].map(|pass| (pass * bits / passes) as u32);
            Digit { shift: start, mask: (1 << (end - start)) - 1 }
        })
    }
}
