//! Tracks which of a stream's work has finished, and which objects that work uses.
//!
//! `tests/loom.rs` runs this file in every interleaving.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::sync::{Arc, Weak};

use super::sync::{AtomicBool, AtomicU64, Mutex, RwLock};

/// Numbers a stream's work, and refuses more once the stream is destroyed.
#[derive(Default)]
pub(crate) struct Gate {
    /// Every use of the queue holds this for reading. So a closed stream has no work, and gets no call.
    is_closed: RwLock<bool>,
    /// The number of the last work that was queued.
    issued: AtomicU64,
    /// The work up to this number is known to have finished, with no failure still to report.
    finished: AtomicU64,
}

/// A stream, as [`PendingWork`] sees it.
pub(crate) trait Gated {
    fn gate(&self) -> &Gate;
    /// Waits for all the queued work, and returns true unless it has a failure still to report.
    fn drain_queue(&self) -> bool;
}

impl Gate {
    /// Runs a call that uses the queue. It returns `None` if the stream is closed.
    #[inline]
    pub(crate) fn pass<T>(&self, call: impl FnOnce() -> T) -> Option<T> {
        let is_closed = self.is_closed.read();
        (!*is_closed).then(call)
    }

    /// Gives a number to work that has just been queued.
    #[inline]
    pub(crate) fn issue(&self) -> u64 {
        self.issued.fetch_add(1, AcqRel) + 1
    }

    /// Runs a wait. If `is_clean` holds for its result, the work from before it counts as finished.
    pub(crate) fn wait<T>(&self, wait: impl FnOnce() -> T, is_clean: impl FnOnce(&T) -> bool) -> Option<T> {
        let issued = self.issued.load(Acquire);
        let result = self.pass(wait);
        if result.as_ref().is_none_or(is_clean) {
            self.finished.fetch_max(issued, AcqRel);
        }
        result
    }

    /// Waits for the calls that are using the queue, and runs the stream's last wait. It returns `None` if the stream
    /// was closed already.
    pub(crate) fn close<T>(&self, last_wait: impl FnOnce() -> T) -> Option<T> {
        let mut is_closed = self.is_closed.write();
        (!std::mem::replace(&mut *is_closed, true)).then(last_wait)
    }
}

/// The queued work that uses an object. For each stream, it holds the number of the last such work.
///
/// A stream is closed before its last reference goes, so one that is gone has no work.
pub(crate) struct PendingWork<S> {
    /// It is false while `latest` is empty, so that most waits take no lock.
    any: AtomicBool,
    latest: Mutex<Vec<(Weak<S>, u64)>>,
}

impl<S> Default for PendingWork<S> {
    fn default() -> Self {
        Self { any: AtomicBool::new(false), latest: Mutex::default() }
    }
}

impl<S: Gated> PendingWork<S> {
    pub(crate) fn add(&self, stream: &Arc<S>, number: u64) {
        let mut latest = self.latest.lock();
        match latest.iter_mut().find(|(known, _)| known.as_ptr() == Arc::as_ptr(stream)) {
            Some((_, last)) => *last = number.max(*last),
            None => {
                latest.retain(|(known, _)| known.strong_count() > 0);
                latest.push((Arc::downgrade(stream), number));
            }
        }
        self.any.store(true, Release);
    }

    /// Waits for the streams that still have work on the object, and for no others. Failures stay for a later call.
    #[inline]
    pub(crate) fn wait(&self) {
        if self.any.load(Acquire) {
            self.drain();
        }
    }

    #[cold]
    fn drain(&self) {
        for stream in self.streams() {
            stream.gate().wait(|| stream.drain_queue(), |&is_clean| is_clean);
        }
        let mut latest = self.latest.lock();
        latest.retain(|entry| Self::unfinished(entry).is_some());
        self.any.store(!latest.is_empty(), Release);
    }

    /// The streams whose work on the object may not have finished, or may have failed.
    pub(crate) fn streams(&self) -> Vec<Arc<S>> {
        if self.any.load(Acquire) {
            self.latest.lock().iter().filter_map(Self::unfinished).collect()
        } else {
            Vec::new()
        }
    }

    fn unfinished((stream, number): &(Weak<S>, u64)) -> Option<Arc<S>> {
        stream.upgrade().filter(|stream| stream.gate().finished.load(Acquire) < *number)
    }
}
