//! Each device's table of attached pointers: those inside a map whose device copy holds a device address.
//!
//! The map that holds a pointer is its parent, and the one that it points into is its target. The table's lock is taken
//! last, after at most one map's, so structures that point to one another cannot deadlock.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use parking_lot::{Mutex, MutexGuard};

use super::device::PerDevice;
use super::streams::Destination;
use super::{CheckedRange, Device, Span, copy, device};
use crate::backend::Transfer;
use crate::base::error::Result;

pub(crate) const POINTER_BYTES: usize = size_of::<usize>();
/// The longest attachment: a Fortran descriptor of rank 15.
pub(crate) const MAX_BYTES: usize = 400;

static TABLES: PerDevice<Mutex<Attachments>> = PerDevice::new();

#[derive(Default)]
pub(super) struct Attachments {
    /// Keyed by the pointer's host address.
    pointers: BTreeMap<usize, Attachment>,
    /// The host addresses of the pointers into each target that has not ended.
    targets: BTreeMap<TargetId, BTreeSet<usize>>,
    last_target: u64,
}

/// Names a map that is a target. It is never reused, unlike the map's address.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct TargetId(u64);

pub(super) struct Attachment {
    /// 0 once the target has ended. The program may then change the host's pointer, so copies back still skip it.
    pub(super) count: i64,
    /// The size of the pointer, with the bounds that follow it if it is a Fortran descriptor.
    pub(super) bytes: usize,
    /// The pointer's value on the host when it was attached.
    pub(super) host_value: usize,
    /// The device's copy of the pointer.
    pub(super) on_device: CheckedRange,
    /// `None` for a pointer that needs no map: NULL, or one into device memory.
    pub(super) target: Option<TargetId>,
}

impl Device {
    pub(super) fn attachments(&self) -> MutexGuard<'static, Attachments> {
        TABLES.of(self).lock()
    }
}

impl Attachments {
    pub(super) fn get(&mut self, pointer: usize) -> Option<&mut Attachment> {
        self.pointers.get_mut(&pointer)
    }

    pub(super) fn new_target(&mut self) -> TargetId {
        self.last_target += 1;
        self.targets.insert(TargetId(self.last_target), BTreeSet::new());
        TargetId(self.last_target)
    }

    pub(super) fn has_ended(&self, target: TargetId) -> bool {
        !self.targets.contains_key(&target)
    }

    /// Records an attachment, in place of any earlier one of that pointer.
    pub(super) fn insert(&mut self, pointer: usize, attachment: Attachment) {
        self.remove(pointer);
        if let Some(pointers) = attachment.target.and_then(|target| self.targets.get_mut(&target)) {
            pointers.insert(pointer);
        }
        self.pointers.insert(pointer, attachment);
    }

    pub(super) fn remove(&mut self, pointer: usize) {
        let target = self.pointers.remove(&pointer).and_then(|attachment| attachment.target);
        if let Some(pointers) = target.and_then(|target| self.targets.get_mut(&target)) {
            pointers.remove(&pointer);
        }
    }

    /// The attachments that overlap `span`, in rising order, each with its count.
    pub(super) fn within(&self, span: Span) -> impl Iterator<Item = (Range<usize>, i64)> {
        let near = self.pointers.range(span.start.saturating_sub(MAX_BYTES)..span.end);
        near.map(|(&start, it)| (start..start + it.bytes, it.count)).filter(move |(range, _)| range.end > span.start)
    }

    pub(super) fn end_parent(&mut self, parent: Span) {
        while let Some((&pointer, _)) = self.pointers.range(parent.start..parent.end).next() {
            self.remove(pointer);
        }
    }

    /// Gives the pointers into a map their host values again, so that none is left pointing to memory that the pool
    /// will reuse. No queued work may be using them.
    pub(super) fn end_target(&mut self, target: TargetId, device: &'static Device) -> Result<()> {
        while let Some(&pointer) = self.targets.get(&target).and_then(BTreeSet::first) {
            let attachment = self.pointers.get_mut(&pointer).expect("a target lists only attached pointers");
            // No kernel runs on a lost device again, and its maps must still be able to end.
            if !device.is_lost() {
                attachment.store(&attachment.host_value.to_ne_bytes(), device)?;
            }
            (attachment.count, attachment.target) = (0, None);
            self.targets.entry(target).or_default().remove(&pointer);
        }
        self.targets.remove(&target);
        Ok(())
    }
}

impl Attachment {
    /// Sets the start of the device's copy.
    pub(super) fn store(&self, value: &[u8], device: &'static Device) -> Result<()> {
        let (source, bytes) = (CheckedRange::plain(value.as_ptr() as usize), value.len().min(self.bytes));
        // SAFETY: both ends have this size, and the copy ends here. A parent removes its pointers before it ends.
        unsafe {
            copy::run(&Destination::now(device), (device, &self.on_device), (device::host(), &source), |dst, src| {
                Transfer::contiguous(dst, src, bytes)
            })
        }
    }
}
