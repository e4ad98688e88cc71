//! Events. Each holds the marker from its last recording.

use parking_lot::Mutex;

use super::handles::Handles;
use crate::backend::{Marker, Queue};
use crate::base::error::{Result, error};

pub(crate) static EVENTS: Handles<Event> = Handles::new("event", b'E');

#[derive(Default)]
pub(crate) struct Event(Mutex<Option<Marker>>);

impl Event {
    pub(crate) fn record(&self, queue: &Queue) -> Result<()> {
        crate::base::headroom::ensure(0, "an event")?;
        let marker = queue.mark()?;
        *self.0.lock() = Some(marker);
        Ok(())
    }

    pub(crate) fn marker(&self) -> Option<Marker> {
        self.0.lock().clone()
    }

    pub(crate) fn seconds_since(&self, start: &Self) -> Result<f64> {
        let wait_for = |event: &Self, name: &str| {
            let never_recorded =
                || error!(FERRY_ERROR_INVALID_ARGUMENT, "{name} was never recorded; call ferry_event_record first");
            let marker = event.marker().ok_or_else(never_recorded)?;
            marker.wait().map(|()| marker)
        };
        let start = wait_for(start, "start")?;
        wait_for(self, "end")?.seconds_since(&start)?.ok_or_else(|| {
            error!(
                FERRY_ERROR_INVALID_ARGUMENT,
                "start and end were recorded on different devices, whose clocks differ; record both on one"
            )
        })
    }
}
