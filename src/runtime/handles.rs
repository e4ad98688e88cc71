//! Checked handles. A number is never given out twice, so a stale one cannot name a new object.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::RwLock;

use crate::base::error::{Error, Result, error};

/// A handle's low bits are a serial number, and those above give the kind of object.
const SERIAL_BITS: u32 = 56;
/// Serial numbers start high, so that a handle that C narrows to an `int` is never a device's number.
const FIRST_SERIAL: i64 = 1 << 28;

pub(crate) struct Handles<T> {
    kind: &'static str,
    /// The last handle given out, and the live objects.
    state: RwLock<(i64, BTreeMap<i64, Arc<T>>)>,
}

impl<T> Handles<T> {
    /// No two kinds share a `tag`.
    pub(crate) const fn new(kind: &'static str, tag: u8) -> Self {
        Self { kind, state: RwLock::new(((tag as i64) << SERIAL_BITS | FIRST_SERIAL, BTreeMap::new())) }
    }

    pub(crate) fn insert(&self, object: Arc<T>) -> i64 {
        let (last, live) = &mut *self.state.write();
        *last += 1;
        live.insert(*last, object);
        *last
    }

    #[inline]
    pub(crate) fn get(&self, handle: i64) -> Result<Arc<T>> {
        let (last, live) = &*self.state.read();
        live.get(&handle).cloned().ok_or_else(|| self.invalid_handle(handle, *last))
    }

    pub(crate) fn remove(&self, handle: i64) -> Result<Arc<T>> {
        let (last, live) = &mut *self.state.write();
        live.remove(&handle).ok_or_else(|| self.invalid_handle(handle, *last))
    }

    pub(crate) fn all(&self) -> Vec<Arc<T>> {
        self.state.read().1.values().cloned().collect()
    }

    #[cold]
    fn invalid_handle(&self, handle: i64, last: i64) -> Error {
        let kind = self.kind;
        if (last >> SERIAL_BITS << SERIAL_BITS | FIRST_SERIAL) < handle && handle <= last {
            error!(FERRY_ERROR_INVALID_HANDLE, "{kind} {handle:#x} has been destroyed; create another")
        } else {
            error!(
                FERRY_ERROR_INVALID_HANDLE,
                "{kind} is {handle:#x}, which no call has given as such a handle; create one first"
            )
        }
    }
}
