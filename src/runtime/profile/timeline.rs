//! Times the work on a stream with markers, without waiting for it.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::trace::Track;
use super::{Kind, Sample};
use crate::backend::{Marker, Queue};
use crate::base::error::Result;
use crate::runtime::Device;

/// Once this many pieces of work are uncounted, each new one first counts those that have finished.
const BACKLOG: usize = 256;

pub(crate) struct Timeline {
    number: u32,
    pending: Mutex<VecDeque<Pending>>,
}

pub(super) struct Begun {
    /// A marker whose time on the host is known.
    origin: (Marker, Instant),
    start: Marker,
}

struct Pending {
    kind: Kind,
    bytes: usize,
    begun: Begun,
    end: Marker,
}

impl Default for Timeline {
    fn default() -> Self {
        static CREATED: AtomicU32 = AtomicU32::new(0);
        Self { number: CREATED.fetch_add(1, Ordering::Relaxed) + 1, pending: Mutex::default() }
    }
}

impl Timeline {
    pub(super) fn begin(&self, device: &Device, queue: &Queue) -> Result<Begun> {
        if self.pending.lock().len() >= BACKLOG {
            self.collect(device);
        }
        self.pending.lock().try_reserve(1).map_err(|_| crate::base::headroom::no_room("the profile"))?;
        // Vendors give times as 32-bit floats, so each burst of work gets a fresh origin.
        let origin = self.pending.lock().back().map(|last| last.begun.origin.clone());
        let origin = origin.map_or_else(|| device.immediate.mark().map(|marker| (marker, Instant::now())), Ok)?;
        Ok(Begun { origin, start: queue.mark()? })
    }

    pub(super) fn end(&self, queue: &Queue, begun: Begun, kind: Kind, bytes: usize) {
        // The work is queued, so the call has succeeded even if it cannot be timed.
        if let Ok(end) = queue.mark() {
            self.pending.lock().push_back(Pending { kind, bytes, begun, end });
        }
    }

    /// Whether unfinished work could change an array on the host. `is_ferrys` says that ferry allocated the array, so
    /// kernels can access it.
    pub(crate) fn may_write_host(&self, device: &Device, is_ferrys: bool) -> bool {
        let is_accessible = is_ferrys || device.is_host || device.properties().pageable_access;
        self.collect(device);
        self.pending.lock().iter().any(|work| match work.kind {
            Kind::FromDevice | Kind::OnHost => true,
            Kind::ToDevice | Kind::Prefetch => false,
            Kind::Kernel(_) | Kind::BetweenDevices | Kind::Fill => is_accessible,
        })
    }

    /// Counts the work that has finished. A fault is left for the user's own next call to report.
    pub(crate) fn collect(&self, device: &Device) {
        let mut pending = self.pending.lock();
        while pending.front().is_some_and(|first| first.end.is_known_passed()) {
            let Some(Pending { kind, bytes, begun: Begun { origin, start }, end }) = pending.pop_front() else { break };
            if let (Ok(Some(offset)), Ok(Some(seconds))) = (start.seconds_since(&origin.0), end.seconds_since(&start)) {
                let start = origin.1 + Duration::from_secs_f64(offset.max(0.0));
                super::record(Sample {
                    kind,
                    bytes,
                    device: device.number,
                    track: Track::Stream(self.number),
                    start,
                    seconds,
                });
            }
        }
    }
}
