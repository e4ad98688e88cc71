//! Counts where time and bytes go. When it is off, a call pays for one load.

mod timeline;
mod trace;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use parking_lot::Mutex;
pub(super) use timeline::Timeline;

use super::Device;
use crate::backend::Queue;
use crate::base::error::Result;
use crate::base::settings::Settings;
use crate::base::types::ferry_counter;

static ON: AtomicBool = AtomicBool::new(false);
static TOTALS: Mutex<Totals> = Mutex::new(Totals { work: BTreeMap::new(), trace: None });

/// What a piece of work does.
pub(crate) enum Activity<'a> {
    Copy { dst: &'a Device, src: &'a Device, bytes: usize },
    Fill { bytes: usize },
    Prefetch { bytes: usize },
    Kernel { name: &'a str, bytes: usize },
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Kernel(String),
    ToDevice,
    FromDevice,
    BetweenDevices,
    OnHost,
    Fill,
    Prefetch,
}

struct Totals {
    work: BTreeMap<Kind, ferry_counter>,
    trace: Option<trace::Trace>,
}

/// One finished piece of work.
struct Sample {
    kind: Kind,
    bytes: usize,
    device: i32,
    /// The stream that it ran on, or else the thread that waited for it.
    track: trace::Track,
    start: Instant,
    seconds: f64,
}

#[inline]
pub(crate) fn is_on() -> bool {
    ON.load(Ordering::Relaxed)
}

pub(crate) fn set_on(on: bool) {
    ON.store(on, Ordering::Relaxed);
}

pub(super) fn start(settings: &Settings) -> Result<()> {
    TOTALS.lock().trace =
        settings.trace.as_ref().map(|path| trace::Trace::create(path, settings.world_rank)).transpose()?;
    set_on(settings.report || settings.trace.is_some());
    Ok(())
}

pub(super) fn close_trace() {
    if let Some(trace) = TOTALS.lock().trace.take() {
        trace.close();
    }
}

/// A piece of work that is being timed.
pub(super) struct Timer<'a> {
    device: &'static Device,
    activity: Activity<'a>,
    start: Start<'a>,
}

enum Start<'a> {
    Now(Instant),
    Queued(&'a Timeline, &'a Queue, timeline::Begun),
}

/// Starts to time work on `queue`, which has a `timeline` if it is a stream's. The box keeps the callers' frames small.
#[cold]
pub(super) fn begin<'a>(
    device: &'static Device,
    queue: &'a Queue,
    timeline: Option<&'a Timeline>,
    activity: Activity<'a>,
) -> Result<Box<Timer<'a>>> {
    crate::base::headroom::check(0, "the profile")?;
    let start = match timeline {
        Some(timeline) => Start::Queued(timeline, queue, timeline.begin(device, queue)?),
        None => Start::Now(Instant::now()),
    };
    Ok(Box::new(Timer { device, activity, start }))
}

/// Counts work that has finished. Queued work is counted later, by its timeline.
#[cold]
pub(super) fn end(Timer { device, activity, start }: Timer) {
    let (kind, bytes) = match activity {
        Activity::Copy { dst, src, bytes } => match (src.is_host, dst.is_host) {
            (true, false) => (Kind::ToDevice, bytes),
            (false, true) => (Kind::FromDevice, bytes),
            (false, false) => (Kind::BetweenDevices, bytes),
            (true, true) => (Kind::OnHost, bytes),
        },
        Activity::Fill { bytes } => (Kind::Fill, bytes),
        Activity::Prefetch { bytes } => (Kind::Prefetch, bytes),
        Activity::Kernel { name, bytes } => (Kind::Kernel(name.into()), bytes),
    };
    match start {
        Start::Queued(timeline, queue, begun) => timeline.end(queue, begun, kind, bytes),
        Start::Now(start) => {
            let seconds = start.elapsed().as_secs_f64();
            record(Sample { kind, bytes, device: device.number, track: trace::Track::this_thread(), start, seconds });
        }
    }
}

fn record(sample: Sample) {
    let mut totals = TOTALS.lock();
    if let Some(trace) = &mut totals.trace {
        trace.write(&sample);
    }
    add(
        totals.work.entry(sample.kind).or_default(),
        &ferry_counter { calls: 1, bytes: sample.bytes as u64, seconds: sample.seconds },
    );
}

pub(super) fn add(total: &mut ferry_counter, more: &ferry_counter) {
    total.calls += more.calls;
    total.bytes += more.bytes;
    total.seconds += more.seconds;
}

/// The totals so far, without the work that streams have not yet collected.
pub(super) fn totals() -> BTreeMap<Kind, ferry_counter> {
    TOTALS.lock().work.clone()
}

impl Kind {
    pub(super) fn label(&self) -> &str {
        match self {
            Self::Kernel(name) => name,
            Self::ToDevice => "host to device",
            Self::FromDevice => "device to host",
            Self::BetweenDevices => "device to device",
            Self::OnHost => "host to host",
            Self::Fill => "memset",
            Self::Prefetch => "prefetch",
        }
    }
}
