//! Each device's table of mapped host ranges.
//!
//! The table's lock is held only to look up, insert or remove. Each entry has a lock of its own, which a call holds
//! while it changes the reference count and copies. So each call is atomic, and a long copy delays no other map.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};

use super::allocation::Allocation;
use super::attachments::TargetId;
use super::device::PerDevice;
use super::pool::Buffer;
use super::stale::{self, StaleCheck};
use super::streams::STREAMS;
use super::{CheckedRange, Device, Pointer, Span};
use crate::base::error::{Error, Result, error, fail};

/// The reference count of an association, which never changes.
pub(crate) const INFINITE: i64 = i64::MAX;

static TABLES: PerDevice<Maps> = PerDevice::new();

#[derive(Default)]
pub(crate) struct Maps(RwLock<BTreeMap<usize, Slot>>);

/// The end is kept in the tree, so that a search touches no entry but the one it finds.
struct Slot {
    end: usize,
    entry: Arc<Entry>,
}

struct Entry {
    host: Span,
    /// It is locked from before the entry is in the table until its map is made, and is `None` once the map has ended.
    state: Mutex<Option<Mapping>>,
}

/// The device's side of a map or an association.
pub(super) struct Mapping {
    /// The device whose table it is in. Associated memory may belong to another.
    pub(super) device: &'static Device,
    /// The reference count.
    pub(super) count: i64,
    /// The device address of the entry's first byte.
    pub(super) address: usize,
    pub(super) memory: Memory,
    /// It is made only when there is a type or contents to compare later.
    pub(super) stale_check: Option<Box<StaleCheck>>,
    /// Whether a pointer inside it has ever been attached.
    pub(super) is_parent: bool,
    /// It is set once a pointer into it has been attached.
    pub(super) as_target: Option<TargetId>,
}

pub(super) enum Memory {
    Own(Buffer),
    Associated(Arc<Allocation>),
}

impl Mapping {
    pub(super) fn new(device: &'static Device, count: i64, address: usize, memory: Memory) -> Self {
        Self { device, count, address, memory, stale_check: None, is_parent: false, as_target: None }
    }

    /// Waits for the work that may use the map. Any kernel on the device may have come to a target through a pointer.
    #[inline]
    pub(super) fn wait_until_unused(&self) {
        if self.as_target.is_some() {
            STREAMS.of_device(self.device).for_each(|stream| stream.drain());
        }
        self.allocation().wait_until_unused();
    }

    /// Like [`Self::wait_until_unused`], but it reports a failure of that work.
    pub(super) fn finish_work(&self) -> Result<()> {
        if self.as_target.is_some() {
            STREAMS.of_device(self.device).try_for_each(|stream| stream.wait())?;
        }
        self.allocation().finish_work()
    }

    /// Detaches the pointers into the map, and forgets those inside it. It is about to end, and no work is using it.
    #[inline]
    pub(super) fn end_attachments(&self, entry: Span) -> Result<()> {
        if let Some(target) = self.as_target {
            self.device.attachments().end_target(target, self.device)?;
        }
        if self.is_parent {
            self.device.attachments().end_parent(entry);
        }
        Ok(())
    }

    pub(super) fn allocation(&self) -> &Arc<Allocation> {
        match &self.memory {
            Memory::Own(buffer) => buffer.allocation(),
            Memory::Associated(allocation) => allocation,
        }
    }

    /// The device's side of a host address inside `entry`.
    pub(super) fn on_device(&self, entry: Span, host_address: usize) -> CheckedRange {
        CheckedRange::in_allocation(self.address + (host_address - entry.start), self.allocation().clone())
    }
}

impl Device {
    #[inline]
    pub(crate) fn maps(&self) -> &'static Maps {
        TABLES.of(self)
    }
}

impl Maps {
    /// Finds the entry that overlaps `span`, or the last if several do.
    #[inline]
    fn overlapping(table: &BTreeMap<usize, Slot>, span: Span) -> Option<&Slot> {
        table
            .range(..span.end.max(span.start + 1))
            .next_back()
            .map(|(_, slot)| slot)
            .filter(|slot| slot.end > span.start)
    }

    /// Runs `step` on the entry that overlaps `span`, under its lock, or returns `None` if there is no such entry.
    /// A step that leaves `None` in place of the mapping ends the map.
    #[inline]
    pub(super) fn with_entry<T>(
        &self,
        span: Span,
        step: impl FnOnce(Span, &mut Option<Mapping>) -> Result<T>,
    ) -> Result<Option<T>> {
        loop {
            let Some(entry) = Self::overlapping(&self.0.read(), span).map(|slot| slot.entry.clone()) else {
                return Ok(None);
            };
            let mut state = entry.state.lock();
            if state.is_some() {
                let result = step(entry.host, &mut state);
                if state.is_none() {
                    self.0.write().remove(&entry.host.start);
                }
                return result.map(Some);
            }
        }
    }

    /// Like [`Self::with_entry`], for a span that must lie wholly inside the entry, and a step that does not end it.
    #[inline]
    pub(super) fn with_mapping<T>(
        &self,
        name: &str,
        span: Span,
        step: impl FnOnce(Span, &mut Mapping) -> Result<T>,
    ) -> Result<Option<T>> {
        self.with_entry(span, |entry, state| match state {
            Some(mapping) if entry.holds(span) => step(entry, mapping),
            _ => Err(partly_mapped(name, span, entry)),
        })
    }

    /// Makes an entry, unless one overlaps `span`. Other threads that find it wait until `fill` has returned.
    #[inline]
    pub(super) fn insert(&self, span: Span, fill: impl FnOnce() -> Result<Mapping>) -> Result<bool> {
        crate::base::headroom::ensure(0, "one more map")?;
        let entry = Arc::new(Entry { host: span, state: Mutex::new(None) });
        let mut state = entry.state.lock();
        {
            let mut table = self.0.write();
            if Self::overlapping(&table, span).is_some() {
                return Ok(false);
            }
            table.insert(span.start, Slot { end: span.end, entry: entry.clone() });
        }
        *state = Some(fill().inspect_err(|_| drop(self.0.write().remove(&span.start)))?);
        Ok(true)
    }

    /// Whether one entry holds all of `span`. An entry that is still being filled counts.
    #[inline]
    pub(crate) fn holds(&self, span: Span) -> bool {
        let table = self.0.read();
        table.range(..=span.start).next_back().is_some_and(|(_, slot)| span.start < slot.end && span.end <= slot.end)
    }

    pub(crate) fn count(&self, address: usize) -> i64 {
        self.with_mapping("host", Span::at(address, 0), |_, mapping| Ok(mapping.count)).ok().flatten().unwrap_or(0)
    }

    /// Gives the device's side of a range that starts inside a map, or `None` if it starts in none.
    #[inline]
    pub(crate) fn translate(&self, name: &str, span: Span) -> Result<Option<CheckedRange>> {
        self.with_mapping(name, Span::at(span.start, 0), |entry, mapping| {
            if !entry.holds(span) {
                fail!(
                    FERRY_ERROR_OUT_OF_RANGE,
                    "{name} {span} runs past the end of its map {entry}; map the whole array. {}",
                    stale::CAUSE
                );
            }
            Ok(mapping.on_device(entry, span.start))
        })
    }

    /// Under `FERRY_CHECK`, warns if an array that a kernel reads has changed on the host since it was copied.
    ///
    /// # Safety
    /// If the array is mapped, it has `bytes` readable bytes on the host.
    pub(crate) unsafe fn warn_if_stale(&self, name: &str, array: Pointer, bytes: usize) -> Result<()> {
        let span = array.span(0, bytes)?;
        let compare = |entry: Span, state: &mut Option<Mapping>| {
            if let Some(stale_check) =
                state.as_mut().and_then(|mapping| mapping.stale_check.as_mut()).filter(|_| entry.holds(span))
            {
                // SAFETY: the range lies inside the entry, and the caller vouches for it.
                unsafe { stale_check.compare_contents(name, entry, span) };
            }
            Ok(())
        };
        self.with_entry(span, compare).map(drop)
    }

    /// Warns if a map that starts at this Fortran array was made for one of another type.
    pub(crate) fn warn_if_retyped(&self, array: Pointer, element: (&'static str, usize)) -> Result<()> {
        let compare = |entry: Span, mapping: &mut Mapping| {
            if entry.start == array.address() && mapping.count != INFINITE {
                mapping.stale_check.get_or_insert_default().compare_element(array.name, entry, element);
            }
            Ok(())
        };
        self.with_mapping(array.name, array.span(0, 0)?, compare).map(drop)
    }

    pub(crate) fn len(&self) -> usize {
        self.0.read().len()
    }

    pub(super) fn spans(&self) -> Vec<Span> {
        self.0.read().values().map(|slot| slot.entry.host).collect()
    }
}

#[cold]
pub(super) fn partly_mapped(name: &str, span: Span, entry: Span) -> Error {
    error!(
        FERRY_ERROR_OVERLAP,
        "{name} {span} overlaps the map {entry} without lying inside it; map the whole array once, before any of its parts. {}",
        stale::CAUSE
    )
}
