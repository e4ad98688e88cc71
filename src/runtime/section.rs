//! Addresses and ranges as callers give them.

use std::fmt;

use smallvec::SmallVec;

use crate::base::error::{Result, error, fail};

/// An argument's address, on the host or on a device, with the name that messages call it by.
///
/// ferry cannot check the size of plain host memory. So a function that uses the memory behind a `Pointer` is `unsafe`.
#[derive(Clone, Copy)]
pub(crate) struct Pointer {
    address: usize,
    pub(crate) name: &'static str,
}

impl Pointer {
    #[inline]
    pub(crate) fn new(address: usize, name: &'static str) -> Self {
        Self { address, name }
    }

    #[inline]
    pub(crate) fn address(self) -> usize {
        self.address
    }

    pub(crate) fn renamed(self, name: &'static str) -> Self {
        Self { name, ..self }
    }

    pub(crate) fn is_null(self) -> bool {
        self.address == 0
    }

    /// Reads a host scalar of 1, 2, 4 or 8 bytes, and extends its sign. It returns `None` for NULL or another size.
    ///
    /// # Safety
    /// The address is NULL, or has that many readable bytes.
    pub(crate) unsafe fn read_bits(self, bytes: usize) -> Option<i64> {
        let address = self.address;
        // SAFETY: the caller's promise.
        unsafe {
            match bytes {
                _ if self.is_null() => None,
                1 => Some((address as *const i8).read().into()),
                2 => Some((address as *const i16).read_unaligned().into()),
                4 => Some((address as *const i32).read_unaligned().into()),
                8 => Some((address as *const i64).read_unaligned()),
                _ => None,
            }
        }
    }

    /// Makes the range that starts `offset` bytes on. It refuses NULL, and sizes that only a negative number explains.
    #[inline]
    pub(crate) fn span(self, offset: usize, bytes: usize) -> Result<Span> {
        let name = self.name;
        if self.is_null() {
            fail!(FERRY_ERROR_INVALID_ARGUMENT, "{name} is NULL; pass a valid pointer");
        }
        match offset.checked_add(bytes).and_then(|span_bytes| self.address.checked_add(span_bytes)) {
            Some(end) if end <= isize::MAX as usize => {
                Ok(Span { anchor: self.address, start: self.address + offset, end })
            }
            _ => fail!(
                FERRY_ERROR_INVALID_ARGUMENT,
                "{} bytes at offset {} of {name} do not fit in the address space; a size is negative or has overflowed",
                bytes as isize,
                offset as isize
            ),
        }
    }
}

/// A range of addresses.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    /// The pointer before its offset. It names the allocation, so an offset cannot jump into the next one.
    pub(crate) anchor: usize,
    pub(crate) start: usize,
    pub(crate) end: usize,
}

impl Span {
    pub(crate) fn at(start: usize, bytes: usize) -> Self {
        Self { anchor: start, start, end: start + bytes }
    }

    pub(crate) fn bytes(self) -> usize {
        self.end - self.start
    }

    pub(crate) fn holds(self, other: Self) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    pub(crate) fn overlaps(self, other: Self) -> bool {
        self.start < other.end && other.start < self.end
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{:#x}, {:#x}) ({} bytes)", self.start, self.end, self.bytes())
    }
}

/// Elements at regular strides, such as a Fortran array section.
pub(crate) struct Section {
    /// The lowest address of any element.
    pub(crate) lowest: Pointer,
    pub(crate) element_size: usize,
    /// The count and the stride in bytes of each dimension that is longer than 1, by rising stride.
    pub(crate) axes: SmallVec<[(usize, usize); 4]>,
    /// The distance from the lowest element to the end of the highest. It is 0 for an empty section.
    pub(crate) span_bytes: usize,
    is_contiguous: bool,
}

impl Section {
    pub(crate) fn bytes(pointer: Pointer, bytes: usize) -> Self {
        Self { lowest: pointer, element_size: bytes, axes: SmallVec::new(), span_bytes: bytes, is_contiguous: true }
    }

    /// `dimensions` gives each one's extent and stride in bytes, the fastest first.
    pub(crate) fn new(
        first: Pointer,
        element_size: usize,
        dimensions: impl IntoIterator<Item = (usize, isize), IntoIter: Clone>,
    ) -> Result<Self> {
        let dimensions = dimensions.into_iter();
        if element_size == 0 || dimensions.clone().any(|(count, _)| count == 0) {
            return Ok(Self::bytes(first, 0));
        }
        let mut section = Self::bytes(first, element_size);
        let overflow = || {
            error!(FERRY_ERROR_INVALID_ARGUMENT, "the extents and strides of {} overflow the address space", first.name)
        };
        for (count, stride) in dimensions.filter(|&(count, stride)| count > 1 && stride != 0) {
            section.is_contiguous &= stride as usize == section.span_bytes;
            let length = stride.unsigned_abs().checked_mul(count - 1).ok_or_else(overflow)?;
            section.span_bytes = section.span_bytes.checked_add(length).ok_or_else(overflow)?;
            if stride < 0 && !first.is_null() {
                section.lowest.address = section.lowest.address.checked_sub(length).ok_or_else(overflow)?;
            }
            section.axes.push((count, stride.unsigned_abs()));
        }
        section.axes.sort_unstable_by_key(|&(_, stride)| stride);
        // Elements that do not overlap fit in their span, which bounds the work of any copy.
        let total = section.axes.iter().try_fold(element_size, |bytes, &(count, _)| bytes.checked_mul(count));
        if total.is_none_or(|total| total > section.span_bytes) {
            fail!(
                FERRY_ERROR_INVALID_ARGUMENT,
                "the elements of {} overlap one another; strides are in bytes",
                first.name
            );
        }
        Ok(section)
    }

    /// Returns the size in bytes, and fails unless the elements follow one another in order with no gaps.
    pub(crate) fn contiguous(&self) -> Result<usize> {
        if !self.is_contiguous {
            fail!(
                FERRY_ERROR_NOT_CONTIGUOUS,
                "{} is not contiguous; pass the whole array or a contiguous part of it. Only updates take strided sections",
                self.lowest.name
            );
        }
        Ok(self.span_bytes)
    }
}
