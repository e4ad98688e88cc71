//! Streams on the CPU: a thread each, so that they are as asynchronous as a GPU's.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Instant;

use once_cell::sync::OnceCell;
use parking_lot::Mutex;

use super::placement;
use crate::error::{Error, Result, error};

type Work = Box<dyn FnOnce() -> Result<()> + Send>;

/// Without a thread, work runs at once on the caller's.
pub(crate) struct Queue(Option<Worker>);

/// The thread ends when the sender is dropped and its work is done.
struct Worker {
    sender: mpsc::Sender<Work>,
    progress: Arc<Progress>,
}

#[derive(Default)]
struct Progress {
    unfinished: AtomicUsize,
    /// The first failure since the last wait.
    failure: Mutex<Option<Error>>,
}

#[derive(Default)]
pub(crate) struct Marker(OnceCell<Instant>);

impl Queue {
    pub(crate) fn immediate() -> Self {
        Self(None)
    }

    pub(super) fn with_thread() -> Result<Self> {
        let (sender, receiver) = mpsc::channel::<Work>();
        let progress = Arc::new(Progress::default());
        let shared = progress.clone();
        placement::spawn("ferry-stream", move || {
            for work in receiver {
                if let Err(error) = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|p| Err(Error::from_panic(p))) {
                    shared.failure.lock().get_or_insert(error);
                }
            }
        })?;
        Ok(Self(Some(Worker { sender, progress })))
    }

    pub(crate) fn is_immediate(&self) -> bool {
        self.0.is_none()
    }

    #[inline]
    pub(crate) fn run(&self, work: impl FnOnce() -> Result<()> + Send + 'static) -> Result<()> {
        let Some(worker) = &self.0 else { return work() };
        let unfinished = Unfinished::new(&worker.progress);
        worker.send(Box::new(move || {
            let _unfinished = unfinished;
            work()
        }))
    }

    pub(crate) fn mark(&self) -> Result<Arc<Marker>> {
        let marker = Arc::new(Marker::default());
        let shared = marker.clone();
        let pass = move || {
            shared.0.get_or_init(Instant::now);
            Ok(())
        };
        match &self.0 {
            Some(worker) => worker.send(Box::new(pass))?,
            None => pass()?,
        }
        Ok(marker)
    }

    pub(crate) fn wait(&self) -> Result<()> {
        self.drain();
        self.0.as_ref().and_then(|worker| worker.progress.failure.lock().take()).map_or(Ok(()), Err)
    }

    pub(crate) fn drain(&self) {
        if let Ok(marker) = self.mark() {
            marker.wait();
        }
    }

    pub(crate) fn is_idle(&self) -> Result<bool> {
        let idle = self.0.as_ref().is_none_or(|worker| worker.progress.unfinished.load(Ordering::Acquire) == 0);
        // Markers may still be on their way, and the last piece of work may have failed.
        if idle { self.wait().map(|()| true) } else { Ok(false) }
    }
}

impl Worker {
    fn send(&self, work: Work) -> Result<()> {
        self.sender.send(work).map_err(|_| error!(FERRY_ERROR_INTERNAL, "the stream's thread has ended"))
    }
}

/// Counts one piece of work for as long as it lives.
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
    pub(crate) fn wait(&self) {
        self.0.wait();
    }

    pub(crate) fn time(&self) -> Option<Instant> {
        self.0.get().copied()
    }
}
