//! Streams whose vendor handle the program has, so that they may hold work that ferry did not queue.
//!
//! A vendor's own free waits for every stream. ferry's free waits for these streams, before the pool reuses the memory.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::{Mutex, RwLock};

use crate::backend::gpu::{Gpu, Queue};

static SHARED: Mutex<Vec<Arc<Shared>>> = Mutex::new(Vec::new());
/// The length of [`SHARED`], so that a program that shares no stream takes no lock.
static COUNT: AtomicUsize = AtomicUsize::new(0);

struct Shared {
    gpu: &'static Gpu,
    /// It is `None` once the sharing has ended. A wait holds the lock, so the stream cannot be destroyed under it.
    queue: RwLock<Option<Queue>>,
}

/// While it lives, frees wait for its stream.
pub(super) struct Sharing(Arc<Shared>);

impl Sharing {
    /// # Safety
    /// The result is dropped before `queue`.
    pub(super) unsafe fn begin(queue: &Queue) -> Self {
        // SAFETY: the caller's promise; dropping the result drops this view of the stream.
        let view = unsafe { Queue::wrap(queue.gpu(), queue.native()) };
        let entry = Arc::new(Shared { gpu: queue.gpu(), queue: RwLock::new(Some(view)) });
        let mut shared = SHARED.lock();
        shared.push(entry.clone());
        COUNT.store(shared.len(), Ordering::Relaxed);
        Self(entry)
    }

    /// Afterwards no free touches the stream.
    pub(super) fn end(&self) {
        self.0.queue.write().take();
    }
}

impl Drop for Sharing {
    fn drop(&mut self) {
        self.end();
        let mut shared = SHARED.lock();
        shared.retain(|other| !Arc::ptr_eq(other, &self.0));
        COUNT.store(shared.len(), Ordering::Relaxed);
    }
}

/// Waits for the shared streams that could use memory of the GPU `owner`. That vendor's other GPUs can use it too if it
/// is pinned or managed.
#[inline]
pub(super) fn wait_for_users_of(owner: &Gpu, is_host_memory: bool) {
    if COUNT.load(Ordering::Relaxed) > 0 {
        wait(owner, is_host_memory);
    }
}

#[cold]
fn wait(owner: &Gpu, is_host_memory: bool) {
    let has_access = |gpu: &Gpu| std::ptr::eq(gpu, owner) || (is_host_memory && gpu.same_vendor(owner));
    let streams: Vec<_> = SHARED.lock().iter().filter(|shared| has_access(shared.gpu)).cloned().collect();
    streams.iter().for_each(|shared| shared.queue.read().iter().for_each(Queue::drain));
}
