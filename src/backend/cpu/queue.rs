//! Streams on the CPU. Each has a thread, so that it is as asynchronous as a GPU's.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, OnceLock, PoisonError};
use std::time::Instant;

use super::placement::{self, lock};
use crate::base::error::{Error, Result};
use crate::base::headroom;

type Work = Box<dyn FnOnce() -> Result<()> + Send>;

/// A stream's queue. If it has no thread, work runs at once on the calling thread.
pub(crate) struct Queue(Option<Worker>);

/// A queue's thread, which ends when this is dropped and its work is done.
struct Worker {
    progress: Arc<Progress>,
}

#[derive(Default)]
struct Progress {
    /// The work that has not started. `None` tells the thread to end.
    waiting: Mutex<VecDeque<Option<Work>>>,
    arrived: Condvar,
    unfinished: AtomicUsize,
    /// The first failure since the last wait.
    failure: Mutex<Option<Error>>,
}

/// A point in a queue. When it is reached, it records the time and any failure that the queue has not yet reported.
#[derive(Default)]
pub(crate) struct Marker(OnceLock<(Instant, Option<Error>)>);

impl Queue {
    pub(crate) fn immediate() -> Self {
        Self(None)
    }

    pub(crate) fn with_thread() -> Result<Self> {
        let progress = Arc::new(Progress::default());
        let shared = progress.clone();
        placement::spawn(c"ferry-stream", move || {
            while let Some(work) = shared.next() {
                if let Err(error) = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|p| Err(Error::from_panic(p))) {
                    lock(&shared.failure).get_or_insert(error);
                }
            }
        })?;
        Ok(Self(Some(Worker { progress })))
    }

    pub(crate) fn is_immediate(&self) -> bool {
        self.0.is_none()
    }

    #[inline]
    pub(crate) fn run(&self, work: impl FnOnce() -> Result<()> + Send + 'static) -> Result<()> {
        let Some(worker) = &self.0 else { return work() };
        worker.check_room()?;
        let unfinished = Unfinished::new(&worker.progress);
        worker.send(Some(Box::new(move || {
            let _unfinished = unfinished;
            work()
        })));
        Ok(())
    }

    pub(crate) fn mark(&self) -> Result<Arc<Marker>> {
        self.0.as_ref().map_or(Ok(()), Worker::check_room).map(|()| self.add_marker())
    }

    fn add_marker(&self) -> Arc<Marker> {
        let Some(worker) = &self.0 else { return Arc::new(Marker((Instant::now(), None).into())) };
        let marker = Arc::new(Marker::default());
        let (shared, progress) = (marker.clone(), worker.progress.clone());
        worker.send(Some(Box::new(move || {
            shared.0.get_or_init(|| (Instant::now(), lock(&progress.failure).clone()));
            Ok(())
        })));
        marker
    }

    pub(crate) fn wait(&self) -> Result<()> {
        self.drain();
        self.take_failure()
    }

    /// Reports a failure once, without waiting.
    pub(crate) fn take_failure(&self) -> Result<()> {
        self.0.as_ref().and_then(|worker| lock(&worker.progress.failure).take()).map_or(Ok(()), Err)
    }

    /// Waits for all queued work. Returns true if there is no failure to report.
    pub(crate) fn drain(&self) -> bool {
        self.0.is_none() || {
            headroom::release_reserve_if_low();
            self.add_marker().wait().is_ok()
        }
    }

    pub(crate) fn is_idle(&self) -> Result<bool> {
        let idle = self.0.as_ref().is_none_or(|worker| worker.progress.unfinished.load(Ordering::Acquire) == 0);
        // Wait anyway: markers may still be queued, and the last piece of work may have failed.
        if idle { self.wait().map(|()| true) } else { Ok(false) }
    }
}

impl Worker {
    /// Fails if memory is low. It also reserves room for the markers of later waits, which cannot be refused.
    fn check_room(&self) -> Result<()> {
        const PURPOSE: &str = "more queued work";
        lock(&self.progress.waiting).try_reserve(64).map_err(|_| headroom::no_room(PURPOSE))?;
        headroom::check(0, PURPOSE)
    }

    fn send(&self, work: Option<Work>) {
        let mut waiting = lock(&self.progress.waiting);
        waiting.push_back(work);
        let may_be_asleep = waiting.len() == 1;
        drop(waiting);
        if may_be_asleep {
            self.progress.arrived.notify_one();
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.send(None);
    }
}

impl Progress {
    fn next(&self) -> Option<Work> {
        let waiting = self.arrived.wait_while(lock(&self.waiting), |waiting| waiting.is_empty());
        waiting.unwrap_or_else(PoisonError::into_inner).pop_front()?
    }
}

/// A guard that counts one piece of work as unfinished until it is dropped.
struct Unfinished(Arc<Progress>);

impl Unfinished {
    fn new(progress: &Arc<Progress>) -> Self {
        progress.unfinished.fetch_add(1, Ordering::Relaxed);
        Self(progress.clone())
    }
}

impl Drop for Unfinished {
    fn drop(&mut self) {
        self.0.unfinished.fetch_sub(1, Ordering::Release);
    }
}

impl Marker {
    pub(crate) fn wait(&self) -> Result<()> {
        self.0.wait().1.clone().map_or(Ok(()), Err)
    }

    pub(crate) fn time(&self) -> Option<Instant> {
        self.0.get().map(|&(time, _)| time)
    }
}
