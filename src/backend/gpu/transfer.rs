//! A strided copy between any two memories.

use smallvec::SmallVec;

use super::Gpu;
use crate::backend::Axis;

/// The source or the destination of a copy.
#[derive(Clone, Copy)]
pub(crate) struct Endpoint {
    pub(crate) address: usize,
    /// This is `None` for memory that the CPU can access.
    pub(crate) gpu: Option<&'static Gpu>,
}

impl Endpoint {
    pub(crate) fn host(address: usize) -> Self {
        Self { address, gpu: None }
    }
}

/// Rows of `width` bytes, repeated along `axes`, the innermost first. No count is zero.
#[derive(Clone)]
pub(crate) struct Transfer {
    pub(crate) dst: Endpoint,
    pub(crate) src: Endpoint,
    pub(crate) width: usize,
    pub(crate) axes: SmallVec<[Axis; 2]>,
}

impl Transfer {
    #[inline]
    pub(crate) fn contiguous(dst: Endpoint, src: Endpoint, bytes: usize) -> Self {
        Self { dst, src, width: bytes, axes: SmallVec::new() }
    }

    /// Merges axes that are contiguous with one another, so that the rows are as long and as few as possible.
    pub(crate) fn strided(dst: Endpoint, src: Endpoint, element: usize, axes: impl IntoIterator<Item = Axis>) -> Self {
        let mut transfer = Self::contiguous(dst, src, element);
        for axis in axes.into_iter().filter(|axis| axis.count > 1) {
            let strides = (axis.dst_stride, axis.src_stride);
            match transfer.axes.last_mut() {
                None if strides == (transfer.width, transfer.width) => transfer.width *= axis.count,
                Some(inner) if strides == (inner.dst_stride * inner.count, inner.src_stride * inner.count) => {
                    inner.count *= axis.count;
                }
                _ => transfer.axes.push(axis),
            }
        }
        transfer
    }

    pub(crate) fn bytes(&self) -> usize {
        self.axes.iter().fold(self.width, |bytes, axis| bytes * axis.count)
    }

    /// Returns the bytes that the destination and the source each span, gaps included.
    pub(crate) fn spans(&self) -> [usize; 2] {
        self.axes.iter().fold([self.width; 2], |[dst, src], axis| {
            [dst + (axis.count - 1) * axis.dst_stride, src + (axis.count - 1) * axis.src_stride]
        })
    }
}
