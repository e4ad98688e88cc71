//! A queue of work on a GPU.

use std::sync::Arc;

use super::driver;
use super::results::{self, HostVariable};
use super::table::{DriverResult, call};
use super::{Event, Gpu, VendorStream};
use crate::backend::Transfer;
use crate::base::error::Result;

/// A blocking stream is ordered after the vendor's default stream, where a program's own copies and BLAS calls go.
const BLOCKING: u32 = 0;
const NON_BLOCKING: u32 = 1;
/// The device number that means the host, in a prefetch.
const HOST: i32 = -1;
/// Some drivers pin pageable memory from a copy's first row to its last. If that span is more than this many times the
/// bytes that are copied, the rows are packed on the host instead.
const MAX_SPAN_RATIO: usize = 2;

/// An immediate queue has no stream of its own: each piece of work borrows an idle one, and is waited for.
pub(crate) struct Queue {
    gpu: &'static Gpu,
    stream: Option<VendorStream>,
}

impl Queue {
    pub(crate) fn immediate(gpu: &'static Gpu) -> Self {
        Self { gpu, stream: None }
    }

    pub(crate) fn create(gpu: &'static Gpu) -> Result<Self> {
        Ok(Self { gpu, stream: Some(gpu.in_context(|_| VendorStream::create(gpu, NON_BLOCKING))?) })
    }

    /// # Safety
    /// `raw` is a stream of this device, and outlives the queue.
    pub(crate) unsafe fn wrap(gpu: &'static Gpu, raw: usize) -> Self {
        // SAFETY: the caller's promise.
        Self { gpu, stream: Some(unsafe { VendorStream::wrap(gpu, raw) }) }
    }

    pub(crate) fn gpu(&self) -> &'static Gpu {
        self.gpu
    }

    pub(crate) fn native(&self) -> usize {
        self.stream.as_ref().map_or(0, |stream| stream.raw)
    }

    /// Runs `work` on the queue's stream, and then `finish`, before another call can borrow that stream.
    /// On an immediate queue, the work has finished by then.
    fn with_stream<T>(&self, work: impl FnOnce(&VendorStream) -> Result<T>, finish: impl FnOnce(T)) -> Result<()> {
        self.gpu.in_context(|_| {
            if let Some(stream) = &self.stream {
                return Ok(work(stream).map(finish).inspect_err(|_| stream.wait_after_failure()));
            }
            let idle = self.gpu.idle_streams.lock().pop();
            let stream = idle.map_or_else(|| VendorStream::create(self.gpu, BLOCKING), Ok)?;
            let wait = |given| stream.wait().map(|()| given).map_err(|failure| self.gpu.explain(failure));
            let result = work(&stream).and_then(wait).map(finish).inspect_err(|_| stream.wait_after_failure());
            self.gpu.idle_streams.lock().push(stream);
            Ok(result)
        })?
    }

    fn submit(&self, work: impl FnOnce(&VendorStream) -> DriverResult) -> Result<()> {
        self.with_stream(|stream| work(stream).map_err(|failure| self.gpu.explain(failure)), |()| ())
    }

    /// Lets `launch` queue kernels, and gives it the address of `scratch_bytes` of device memory that only they use.
    /// Afterwards each of `results` gets its part of that memory.
    ///
    /// # Safety
    /// Each result lies inside the scratch memory, and its variable stays writable until this work has finished.
    pub(crate) unsafe fn launch(
        &self,
        scratch_bytes: usize,
        results: &[HostVariable],
        launch: impl FnOnce(&VendorStream, usize) -> Result<()>,
    ) -> Result<()> {
        let explain = |failure| self.gpu.explain(failure);
        let queue_all = |stream: &VendorStream| {
            let scratch = stream.scratch(scratch_bytes).map_err(explain)?;
            launch(stream, scratch.start)?;
            if results.is_empty() {
                return Ok(None);
            }
            // SAFETY: the caller's promise. Nothing else is queued on the scratch memory while it is locked.
            unsafe {
                match stream.download(results, scratch.start).map_err(explain)? {
                    Some(delivery) if self.stream.is_some() => {
                        stream.deliver_in_order(delivery).map(|()| None).map_err(explain)
                    }
                    after_the_wait => Ok(after_the_wait),
                }
            }
        };
        // SAFETY: the caller's promise. Only an immediate queue leaves a delivery, and it has waited.
        self.with_stream(queue_all, |delivery| delivery.iter().for_each(|delivery| unsafe { delivery.store() }))
    }

    pub(crate) fn wait(&self) -> Result<()> {
        self.stream.as_ref().map_or(Ok(()), |stream| self.gpu.in_context(|_| stream.wait()))
    }

    /// Waits, for a caller that cannot report a failure. A fault is kept for the next call to report.
    pub(crate) fn drain(&self) {
        let Some(stream) = self.stream.as_ref().filter(|_| !self.gpu.health.is_lost()) else { return };
        let wait = || self.gpu.try_in_context(|_| stream.wait());
        if let Err(failure) = wait() {
            self.gpu.warn(
                failure,
                if wait().is_ok() { "a second try worked" } else { "queued work may not have finished" },
            );
        }
    }

    pub(crate) fn is_idle(&self) -> Result<bool> {
        let Some(stream) = &self.stream else { return Ok(true) };
        // SAFETY: the stream is alive.
        let query = |calls: &driver::Calls| unsafe { call!(calls.stream_query, stream.raw) };
        Ok(self.gpu.in_context(|calls| self.gpu.none_if(driver::NOT_READY, query(calls)))?.is_some())
    }

    /// Whether the driver can make this copy on this queue, without a staging buffer of ferry's.
    pub(crate) fn can_copy(&self, transfer: &Transfer) -> Result<bool> {
        let is_ours = |gpu: Option<&Gpu>| gpu.is_some_and(|gpu| std::ptr::eq(gpu, self.gpu));
        match (transfer.dst.gpu, transfer.src.gpu) {
            (dst, src) if !is_ours(dst) && !is_ours(src) => Ok(false),
            (Some(dst), Some(src)) if !std::ptr::eq(dst, src) => {
                let peer = if is_ours(Some(dst)) { src } else { dst };
                let has_call = dst.same_vendor(src) && self.gpu.driver.has_peer_copies();
                Ok(has_call && (self.gpu.can_access(peer)? || transfer.axes.is_empty()))
            }
            _ => Ok(!self.would_pin_gaps(transfer)?),
        }
    }

    fn would_pin_gaps(&self, transfer: &Transfer) -> Result<bool> {
        if !self.gpu.details.pins_strided_copies {
            return Ok(false);
        }
        let [dst_span, src_span] = transfer.spans();
        let (host, span) = if transfer.src.gpu.is_none() { (transfer.src, src_span) } else { (transfer.dst, dst_span) };
        let sparse = host.gpu.is_none() && span / MAX_SPAN_RATIO > transfer.bytes();
        Ok(sparse && self.gpu.in_context(|_| self.gpu.is_pageable(host))?)
    }

    /// # Safety
    /// [`Self::can_copy`] holds, and both ends stay valid until the copy has finished.
    pub(crate) unsafe fn copy(&self, transfer: &Transfer) -> Result<()> {
        // A driver may read a pageable source during the call, so queued results must be stored in it first. A driver
        // that reads it later must be waited for, since the caller may change it once this returns.
        let needs_early_wait = self.stream.is_some() && results::any_undelivered();
        let needs_late_wait =
            self.stream.is_some() && self.gpu.details.pins_strided_copies && !transfer.axes.is_empty();
        self.submit(|stream| {
            let pageable = (needs_early_wait || needs_late_wait) && self.gpu.is_pageable(transfer.src)?;
            if pageable && needs_early_wait {
                stream.wait()?;
            }
            // SAFETY: the caller's promise.
            unsafe { stream.copy(transfer) }?;
            if pageable && needs_late_wait { stream.wait() } else { Ok(()) }
        })
    }

    /// # Safety
    /// The range is this device's memory until the fill has finished.
    pub(crate) unsafe fn fill(&self, address: usize, value: u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        self.submit(|stream| unsafe { call!(stream.calls().fill, address, value, bytes, stream.raw) })
    }

    /// Moves managed memory to this device, or to the host. It is a hint, so a driver may lack it.
    pub(crate) fn prefetch(&self, address: usize, bytes: usize, to_host: bool) -> Result<()> {
        let Some(prefetch) = &self.gpu.driver.calls().prefetch else { return Ok(()) };
        let place = if to_host { HOST } else { self.gpu.handle };
        // SAFETY: a prefetch changes no contents, and the driver checks the range.
        self.submit(|stream| unsafe { call!(prefetch, address, bytes, place, stream.raw) })
    }

    pub(crate) fn mark(&self) -> Result<Arc<Event>> {
        let mut event = None;
        // SAFETY: the first call stores one handle, which the second uses on a live stream.
        self.submit(|stream| unsafe {
            let mut raw = 0;
            call!(stream.calls().event_create, &mut raw, 0)?;
            event = Some(Arc::new(Event { gpu: self.gpu, raw }));
            call!(stream.calls().event_record, raw, stream.raw)
        })?;
        Ok(event.expect("the work above succeeded"))
    }

    /// Holds later work back until `event`. A stream cannot wait for another vendor's event, so the calling thread
    /// does.
    pub(crate) fn wait_for(&self, event: &Event) -> Result<()> {
        if !self.gpu.same_vendor(event.gpu) {
            return event.wait();
        }
        // SAFETY: both handles are alive and of one driver, which keeps what it needs of the event.
        self.submit(|stream| unsafe { call!(stream.calls().stream_wait_event, stream.raw, event.raw, 0) })
    }
}
