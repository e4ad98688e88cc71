//! A vendor's event: a point in a stream, with its time.

use super::table::{DriverResult, call};
use super::{Gpu, Resource, driver};
use crate::base::error::Result;

pub(crate) struct Event {
    pub(super) gpu: &'static Gpu,
    pub(super) raw: usize,
}

impl Event {
    pub(crate) fn wait(&self) -> Result<()> {
        // SAFETY: the event is alive.
        self.gpu.in_context(|calls| unsafe { call!(calls.event_wait, self.raw) })
    }

    pub(crate) fn is_passed(&self) -> Result<bool> {
        self.gpu.in_context(|calls| self.query(calls))
    }

    pub(crate) fn is_known_passed(&self) -> bool {
        !self.gpu.is_lost() && self.gpu.try_in_context(|calls| self.query(calls)).unwrap_or(false)
    }

    fn query(&self, calls: &driver::Calls) -> DriverResult<bool> {
        // SAFETY: the event is alive.
        Ok(self.gpu.none_if(driver::NOT_READY, unsafe { call!(calls.event_query, self.raw) })?.is_some())
    }

    /// Returns `None` if the events are on different devices.
    pub(crate) fn seconds_since(&self, start: &Self) -> Result<Option<f64>> {
        if !std::ptr::eq(self.gpu, start.gpu) {
            return Ok(None);
        }
        let mut milliseconds = 0.0;
        self.gpu.in_context(|calls| {
            // SAFETY: both events are alive and of this device, and the call stores one `float`.
            unsafe { call!(calls.event_milliseconds, &mut milliseconds, start.raw, self.raw) }
        })?;
        Ok(Some(f64::from(milliseconds) * 1e-3))
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: the event is ours, and the driver keeps what queued work needs of it.
        unsafe { self.gpu.release_resource(Resource::Event(self.raw)) };
    }
}
