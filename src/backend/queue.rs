//! Queues of work, and markers in them, on either kind of device.

use std::sync::Arc;

use super::{Transfer, cpu, gpu};
use crate::base::error::Result;

pub(crate) enum Queue {
    Cpu(cpu::Queue),
    Gpu(gpu::Queue),
}

/// A point in a queue, with the time at which the queue passed it.
#[derive(Clone)]
pub(crate) enum Marker {
    Cpu(Arc<cpu::Marker>),
    Gpu(Arc<gpu::Event>),
}

impl Queue {
    /// # Safety
    /// Both ends stay valid, and the destination writable, until the copy has finished.
    #[inline]
    pub(crate) unsafe fn copy(&self, transfer: &Transfer) -> Result<()> {
        // SAFETY: the caller's promise, in each arm.
        unsafe {
            match self {
                Self::Cpu(queue) if queue.is_immediate() => transfer.run_now(),
                Self::Cpu(queue) => {
                    let transfer = transfer.clone();
                    queue.run(move || transfer.run_now())
                }
                Self::Gpu(queue) if queue.can_copy(transfer)? => queue.copy(transfer),
                Self::Gpu(queue) => queue.wait().and_then(|()| transfer.run_now()),
            }
        }
    }

    /// # Safety
    /// The range is writable memory of this queue's device until the fill has finished.
    pub(crate) unsafe fn fill(&self, address: usize, value: u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise, in each arm.
        unsafe {
            match self {
                Self::Cpu(queue) => queue.run(move || cpu::fill(address, value, bytes)),
                Self::Gpu(queue) => queue.fill(address, value, bytes),
            }
        }
    }

    pub(crate) fn wait(&self) -> Result<()> {
        match self {
            Self::Cpu(queue) => queue.wait(),
            Self::Gpu(queue) => queue.wait(),
        }
    }

    /// Waits, for a caller that cannot report a failure. The failure is kept for the next call to report. A GPU keeps
    /// it for the whole device. A CPU queue keeps it itself, and then this returns `false`.
    pub(crate) fn drain(&self) -> bool {
        match self {
            Self::Cpu(queue) => queue.drain(),
            Self::Gpu(queue) => {
                queue.drain();
                true
            }
        }
    }

    /// Returns a failure of queued work that no call has reported yet. On a GPU the device reports it instead.
    pub(crate) fn take_failure(&self) -> Result<()> {
        match self {
            Self::Cpu(queue) => queue.take_failure(),
            Self::Gpu(_) => Ok(()),
        }
    }

    pub(crate) fn is_idle(&self) -> Result<bool> {
        match self {
            Self::Cpu(queue) => queue.is_idle(),
            Self::Gpu(queue) => queue.is_idle(),
        }
    }

    pub(crate) fn mark(&self) -> Result<Marker> {
        match self {
            Self::Cpu(queue) => queue.mark().map(Marker::Cpu),
            Self::Gpu(queue) => queue.mark().map(Marker::Gpu),
        }
    }

    /// Holds later work back until `marker` is passed. A GPU cannot wait for the CPU's marker, so the calling thread
    /// does.
    pub(crate) fn wait_for(&self, marker: Marker) -> Result<()> {
        match (self, &marker) {
            (Self::Cpu(queue), _) => queue.run(move || marker.wait()),
            (Self::Gpu(queue), Marker::Gpu(event)) => queue.wait_for(event),
            (Self::Gpu(_), Marker::Cpu(_)) => marker.wait(),
        }
    }
}

impl Marker {
    pub(crate) fn wait(&self) -> Result<()> {
        match self {
            Self::Cpu(marker) => marker.wait(),
            Self::Gpu(event) => event.wait(),
        }
    }

    pub(crate) fn is_passed(&self) -> Result<bool> {
        match self {
            Self::Cpu(marker) => marker.time().map_or(Ok(false), |_| marker.wait().map(|()| true)),
            Self::Gpu(event) => event.is_passed(),
        }
    }

    /// Like [`Self::is_passed`], for a caller that has no way to report a failure.
    pub(crate) fn is_known_passed(&self) -> bool {
        match self {
            Self::Cpu(marker) => marker.time().is_some(),
            Self::Gpu(event) => event.is_known_passed(),
        }
    }

    /// Returns the time between two passed markers, or `None` if they are on different devices' clocks.
    pub(crate) fn seconds_since(&self, start: &Self) -> Result<Option<f64>> {
        match (start, self) {
            (Self::Cpu(start), Self::Cpu(end)) => Ok(start
                .time()
                .zip(end.time())
                .map(|(start, end)| end.duration_since(start).as_secs_f64() - start.duration_since(end).as_secs_f64())),
            (Self::Gpu(start), Self::Gpu(end)) => end.seconds_since(start),
            _ => Ok(None),
        }
    }
}
