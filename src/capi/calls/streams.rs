//! Streams and events.

use std::ffi::{c_int, c_void};
use std::sync::Arc;

use super::numbered;
use crate::backend::Queue;
use crate::base::error::Result;
use crate::base::types::*;
use crate::capi::convert::Out;
use crate::capi::results::ValueOrStatus;
use crate::runtime::events::{EVENTS, Event};
use crate::runtime::streams::{Destination, STREAMS, Stream};
use crate::runtime::{Pointer, runtime};

/// The destination that a stream names. For `FERRY_SYNC` it is the host's immediate queue, which is always idle.
fn destination(stream: ferry_stream) -> Result<Destination> {
    let host = runtime()?.host();
    if stream == FERRY_SYNC {
        Ok(Destination::now(host))
    } else {
        Destination::new(STREAMS.get(stream)?.device, stream)
    }
}

fn event(event: ferry_event) -> Result<Arc<Event>> {
    runtime().and_then(|_| EVENTS.get(event))
}

pub(crate) fn ferry_stream_create(device: c_int, stream: Out<ferry_stream>) -> Result<()> {
    let device = numbered(device)?;
    stream.set(|| Stream::create(device))
}

pub(crate) unsafe fn ferry_stream_from_native(native: Pointer, device: c_int, stream: Out<ferry_stream>) -> Result<()> {
    let device = numbered(device)?;
    stream.set(|| Stream::wrap(device, native.address()))
}

pub(crate) fn ferry_stream_get_native(stream: ferry_stream, native: Out<*mut c_void>) -> Result<()> {
    runtime()?;
    native.set(|| Ok(STREAMS.get(stream)?.native()? as *mut c_void))
}

pub(crate) fn ferry_stream_get_device(stream: ferry_stream) -> Result<ValueOrStatus> {
    let runtime = runtime()?;
    Ok(ValueOrStatus(if stream == FERRY_SYNC { runtime.default_device()? } else { STREAMS.get(stream)?.device }.number))
}

pub(crate) fn ferry_stream_destroy(stream: ferry_stream) -> Result<()> {
    runtime().and_then(|_| Stream::destroy(stream))
}

pub(crate) fn ferry_stream_wait(stream: ferry_stream) -> Result<()> {
    destination(stream)?.wait()
}

pub(crate) fn ferry_stream_query(stream: ferry_stream, done: Out<c_int>) -> Result<()> {
    let destination = destination(stream)?;
    done.set(|| destination.with_queue(Queue::is_idle).map(c_int::from))
}

pub(crate) fn ferry_stream_wait_event(stream: ferry_stream, awaited: ferry_event) -> Result<()> {
    let destination = destination(stream)?;
    event(awaited)?.marker().map_or(Ok(()), |marker| destination.with_queue(|queue| queue.wait_for(marker)))
}

pub(crate) fn ferry_device_wait(device: c_int) -> Result<()> {
    let device = numbered(device)?;
    STREAMS.of_device(device).try_for_each(|stream| stream.wait())?;
    device.gpu.map_or(Ok(()), |gpu| gpu.check_health())
}

pub(crate) fn ferry_event_create(event: Out<ferry_event>) -> Result<()> {
    runtime().and_then(|_| crate::base::headroom::ensure(0, "an event"))?;
    event.set(|| Ok(EVENTS.insert(Arc::default())))
}

pub(crate) fn ferry_event_destroy(event: ferry_event) -> Result<()> {
    runtime().and_then(|_| EVENTS.remove(event)).map(drop)
}

pub(crate) fn ferry_event_record(recorded: ferry_event, stream: ferry_stream) -> Result<()> {
    let event = event(recorded)?;
    destination(stream)?.with_queue(|queue| event.record(queue))
}

pub(crate) fn ferry_event_wait(awaited: ferry_event) -> Result<()> {
    ferry_stream_wait_event(FERRY_SYNC, awaited)
}

pub(crate) fn ferry_event_query(asked: ferry_event, done: Out<c_int>) -> Result<()> {
    let marker = event(asked)?.marker();
    done.set(|| marker.map_or(Ok(true), |marker| marker.is_passed()).map(c_int::from))
}

pub(crate) fn ferry_event_elapsed(start: ferry_event, end: ferry_event, seconds: Out<f64>) -> Result<()> {
    let (start, end) = (event(start)?, event(end)?);
    seconds.set(|| end.seconds_since(&start))
}
