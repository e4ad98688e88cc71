//! Streams, and where a call's work goes.

use std::sync::Arc;

use once_cell::sync::OnceCell;

use super::Device;
use super::handles::Handles;
use super::lifetime::{self, Gate, Gated};
use super::profile::{self, Activity};
use super::shared_streams::Sharing;
use crate::backend::{Queue, gpu};
use crate::base::error::{Error, Result, error, fail};
use crate::base::types::{FERRY_SYNC, ferry_stream};

pub(crate) static STREAMS: Handles<Stream> = Handles::new("stream", b'S');

pub(crate) type PendingWork = lifetime::PendingWork<Stream>;

pub(crate) struct Stream {
    pub(crate) device: &'static Device,
    /// This is declared before the queue, so that it is dropped first.
    sharing: OnceCell<Sharing>,
    pub(super) queue: Queue,
    gate: Gate,
    pub(super) timeline: profile::Timeline,
}

impl Handles<Stream> {
    pub(crate) fn of_device(&self, device: &Device) -> impl Iterator<Item = Arc<Stream>> {
        self.all().into_iter().filter(|stream| stream.device.is(device))
    }
}

impl Stream {
    pub(crate) fn create(device: &'static Device) -> Result<ferry_stream> {
        crate::base::headroom::ensure(0, "a stream")?;
        Ok(STREAMS.insert(Self::new(device, device.backend.create_queue()?)))
    }

    /// # Safety
    /// `native` is a stream of the device, and lives until this one is destroyed.
    pub(crate) unsafe fn wrap(device: &'static Device, native: usize) -> Result<ferry_stream> {
        let Some(gpu) = device.gpu else {
            fail!(
                FERRY_ERROR_UNSUPPORTED,
                "{device} is not a GPU, so it has no vendor streams; use ferry_stream_create"
            );
        };
        crate::base::headroom::ensure(0, "a stream")?;
        // SAFETY: the caller's promise.
        let stream = Self::new(device, Queue::Gpu(unsafe { gpu::Queue::wrap(gpu, native) }));
        stream.native().map(|_| STREAMS.insert(stream))
    }

    fn new(device: &'static Device, queue: Queue) -> Arc<Self> {
        let (gate, timeline, sharing) = Default::default();
        Arc::new(Self { device, queue, gate, timeline, sharing })
    }

    /// Returns the vendor's handle. From here on, the stream may hold other libraries' work.
    pub(crate) fn native(&self) -> Result<usize> {
        match &self.queue {
            Queue::Gpu(queue) => {
                // SAFETY: the fields are dropped in that order.
                self.sharing.get_or_init(|| unsafe { Sharing::begin(queue) });
                Ok(queue.native())
            }
            Queue::Cpu(_) => fail!(
                FERRY_ERROR_UNSUPPORTED,
                "the stream is on {}, which is not a GPU, so it has no vendor handle",
                self.device
            ),
        }
    }

    /// A stream that another thread has destroyed meanwhile has nothing left to wait for.
    pub(crate) fn wait(&self) -> Result<()> {
        self.gate
            .wait(|| self.queue.wait().map(|()| self.timeline.collect(self.device)), Result::is_ok)
            .unwrap_or(Ok(()))
    }

    /// Waits, and leaves any failure for a later call.
    pub(crate) fn drain(&self) {
        self.gate.wait(|| self.drain_queue(), |&is_clean| is_clean);
    }

    /// Destroys the stream, even if its work has failed. The handle lasts until that work is over, so that a wait for
    /// the device still finds it.
    pub(crate) fn destroy(handle: ferry_stream) -> Result<()> {
        let stream = STREAMS.get(handle)?;
        let last_wait = || {
            stream.drain_queue();
            stream.sharing.get().inspect(|sharing| sharing.end());
            stream.queue.take_failure()
        };
        let outcome = stream.gate.close(last_wait).ok_or_else(destroyed_meanwhile)?;
        STREAMS.remove(handle).and(outcome)
    }
}

impl Gated for Stream {
    fn gate(&self) -> &Gate {
        &self.gate
    }

    fn drain_queue(&self) -> bool {
        let is_clean = self.queue.drain();
        self.timeline.collect(self.device);
        is_clean
    }
}

#[cold]
fn destroyed_meanwhile() -> Error {
    error!(FERRY_ERROR_INVALID_HANDLE, "stream has been destroyed by another thread; create another")
}

/// Where a call's work goes: a stream, or straight to the device.
pub(crate) struct Destination {
    pub(crate) device: &'static Device,
    stream: Option<Arc<Stream>>,
}

impl Destination {
    #[inline]
    pub(crate) fn now(device: &'static Device) -> Self {
        Self { device, stream: None }
    }

    /// The destination of work for `device`. A stream must be that device's.
    #[inline]
    pub(crate) fn new(device: &'static Device, stream: ferry_stream) -> Result<Self> {
        Self::between(device, device, stream)
    }

    /// The destination of work that involves two devices. A stream may be of either.
    #[inline]
    pub(crate) fn between(device: &'static Device, other: &Device, stream: ferry_stream) -> Result<Self> {
        if stream == FERRY_SYNC {
            return Ok(Self::now(device));
        }
        let stream = STREAMS.get(stream)?;
        if !stream.device.is(device) && !stream.device.is(other) {
            fail!(
                FERRY_ERROR_INVALID_ARGUMENT,
                "stream belongs to {}, but the work is for {device}; use a stream of {device}, or FERRY_SYNC",
                stream.device
            );
        }
        Ok(Self { device: stream.device, stream: Some(stream) })
    }

    /// Runs `call` with the queue, which no other thread can destroy meanwhile.
    #[inline]
    pub(crate) fn with_queue<T>(&self, call: impl FnOnce(&Queue) -> Result<T>) -> Result<T> {
        match &self.stream {
            None => call(&self.device.immediate),
            Some(stream) => stream.gate.pass(|| call(&stream.queue)).unwrap_or_else(|| Err(destroyed_meanwhile())),
        }
    }

    pub(crate) fn is_queued(&self) -> bool {
        self.stream.is_some()
    }

    /// Queues work and profiles it. It is added to the `pending` work of each object that it uses.
    #[inline]
    pub(crate) fn submit<'a>(
        &self,
        activity: impl FnOnce() -> Activity<'a>,
        pending: impl IntoIterator<Item = &'a PendingWork>,
        work: impl FnOnce(&Queue) -> Result<()>,
    ) -> Result<()> {
        self.with_queue(|queue| {
            let timeline = self.stream.as_ref().map(|stream| &stream.timeline);
            let timer =
                profile::is_on().then(|| profile::begin(self.device, queue, timeline, activity())).transpose()?;
            work(queue)?;
            if let Some(timer) = timer {
                profile::end(*timer);
            }
            if let Some(stream) = &self.stream {
                let number = stream.gate.issue();
                pending.into_iter().for_each(|pending| pending.add(stream, number));
            }
            Ok(())
        })
    }

    pub(crate) fn wait(&self) -> Result<()> {
        self.stream.as_ref().map_or(Ok(()), |stream| stream.wait())
    }
}
