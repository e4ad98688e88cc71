//! The result of checking that a device can access a range.

use std::sync::Arc;

use super::allocation::Allocation;
use super::streams::PendingWork;
use super::{Device, Span, guards};
use crate::backend::{Endpoint, MemoryKind};
use crate::base::error::Result;

/// A range that has been checked. It keeps ferry's memory from going back to the driver meanwhile.
pub(crate) struct CheckedRange {
    /// The address that the device uses.
    pub(crate) address: usize,
    pub(crate) allocation: Option<Arc<Allocation>>,
    /// It is `None` for plain host memory.
    pub(crate) kind: Option<MemoryKind>,
}

impl CheckedRange {
    #[inline]
    pub(super) fn in_allocation(address: usize, allocation: Arc<Allocation>) -> Self {
        Self { address, kind: Some(allocation.kind), allocation: Some(allocation) }
    }

    pub(crate) fn plain(address: usize) -> Self {
        Self { address, allocation: None, kind: None }
    }

    /// The part that starts `offset` bytes on.
    #[inline]
    pub(super) fn at(&self, offset: usize) -> Self {
        Self { address: self.address + offset, allocation: self.allocation.clone(), kind: self.kind }
    }

    #[inline]
    pub(crate) fn pending(&self) -> Option<&PendingWork> {
        self.allocation.as_ref().map(|allocation| &allocation.pending)
    }

    /// One end of a copy, for memory that was checked for `device`.
    #[inline]
    pub(super) fn endpoint(&self, device: &Device) -> Endpoint {
        let on_device = matches!(self.kind, Some(MemoryKind::Device | MemoryKind::Managed));
        Endpoint { address: self.address, gpu: device.gpu.filter(|_| on_device) }
    }

    /// The range of its whole allocation, if that has guard zones.
    pub(crate) fn guarded_span(&self) -> Option<Span> {
        self.allocation.as_ref().filter(|allocation| allocation.guard > 0).map(|allocation| allocation.span())
    }

    /// Fails if anything has written just outside the allocation. Only `FERRY_CHECK` gives it guard zones.
    pub(crate) fn check_guards(&self) -> Result<()> {
        self.allocation.as_ref().map_or(Ok(()), |allocation| guards::check(allocation))
    }
}
