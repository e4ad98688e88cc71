//! Copies the results of a launch's reductions to the host's variables.
//!
//! A copy into pageable memory blocks the caller until the stream's earlier work has finished. So the results go to
//! pinned memory, all in one copy, and the host then stores them in the variables. It does so after waiting for the
//! stream, or in a callback that runs in stream order.

use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicUsize, Ordering};

use smallvec::SmallVec;

use super::table::{DriverResult, call};
use super::{PINNED_PORTABLE_AND_MAPPED, VendorStream};
use crate::backend::{Endpoint, MemoryKind, Transfer};

/// The pinned memory of a stream. It holds all the results that a kernel can have.
const PAGE_BYTES: usize = 8 << 10;

/// The number of queued callbacks, on all devices.
static UNDELIVERED: AtomicUsize = AtomicUsize::new(0);

/// The variable that gets a result.
#[derive(Clone, Copy)]
pub(crate) struct HostVariable {
    pub(crate) address: usize,
    pub(crate) bytes: usize,
    /// Where the kernel leaves it in the scratch memory.
    pub(crate) offset: usize,
    /// `None` for pageable memory.
    pub(crate) kind: Option<MemoryKind>,
}

/// Results that are on their way to the pinned page, and the variables that then get them.
pub(super) struct Delivery {
    page: usize,
    /// Their offsets are those in the page.
    variables: SmallVec<[HostVariable; 2]>,
}

/// Whether some host variable still waits for its result.
pub(super) fn any_undelivered() -> bool {
    UNDELIVERED.load(Ordering::Acquire) > 0
}

impl VendorStream {
    /// Queues the copy of the results. Returns `None` if they go straight to their variables.
    ///
    /// # Safety
    /// The variables stay writable until this work has finished. The device memory at `scratch` holds their
    /// results, in order.
    pub(super) unsafe fn download(&self, variables: &[HostVariable], scratch: usize) -> DriverResult<Option<Delivery>> {
        let (host, device) =
            (|address| Endpoint { address, gpu: None }, |address| Endpoint { address, gpu: Some(self.gpu) });
        // On some cards the host must not touch managed memory while any kernel runs.
        let has = |kind| variables.iter().any(|variable| variable.kind == Some(kind));
        if has(MemoryKind::Managed) || (variables.len() == 1 && has(MemoryKind::Pinned)) {
            for variable in variables {
                let transfer =
                    Transfer::contiguous(host(variable.address), device(scratch + variable.offset), variable.bytes);
                // SAFETY: the caller's promise.
                unsafe { self.copy(&transfer) }?;
            }
            return Ok(None);
        }
        let page = *self.result_page.get_or_try_init(|| {
            let mut address = 0;
            // SAFETY: the call stores one address.
            unsafe { call!(self.calls().allocate_pinned, &mut address, PAGE_BYTES, PINNED_PORTABLE_AND_MAPPED) }
                .map(|()| address)
        })?;
        let (mut variables, mut end) = (SmallVec::<[HostVariable; 2]>::from(variables), 0);
        let span = variables.iter().map(|variable| variable.offset + variable.bytes).max().unwrap_or(0);
        let mut fetch = |offset: usize, bytes: usize| {
            assert!(end + bytes <= PAGE_BYTES);
            // SAFETY: the caller's promise; the page has room, and lives as long as the stream.
            unsafe { self.copy(&Transfer::contiguous(host(page + end), device(scratch + offset), bytes)) }?;
            end += bytes;
            DriverResult::Ok(end - bytes)
        };
        if span <= PAGE_BYTES {
            fetch(0, span)?;
        } else {
            for variable in &mut variables {
                variable.offset = fetch(variable.offset, variable.bytes)?;
            }
        }
        Ok(Some(Delivery { page, variables }))
    }

    /// Stores the results in stream order. Drivers hold back a stream's later work, and every wait for it, until a
    /// callback has returned.
    ///
    /// # Safety
    /// The variables stay writable until this work has finished.
    pub(super) unsafe fn deliver_in_order(&self, delivery: Delivery) -> DriverResult {
        unsafe extern "C" fn deliver(_stream: usize, status: c_int, delivery: *mut c_void) {
            // SAFETY: the driver calls this once, with the box from below, when the copy into the page has finished.
            unsafe {
                let delivery = Box::from_raw(delivery.cast::<Delivery>());
                if status == 0 {
                    delivery.store();
                }
            }
            UNDELIVERED.fetch_sub(1, Ordering::Release);
        }
        let mut delivery = Box::new(delivery);
        if let Some(add_callback) = &self.calls().stream_callback {
            let lent = Box::into_raw(delivery);
            UNDELIVERED.fetch_add(1, Ordering::Relaxed);
            // SAFETY: the caller's promise; the stream is alive, and the callback calls no driver.
            if unsafe { call!(add_callback, self.raw, deliver, lent.cast(), 0) }.is_ok() {
                return Ok(());
            }
            UNDELIVERED.fetch_sub(1, Ordering::Relaxed);
            // SAFETY: the driver refused the box, so it is still ours.
            delivery = unsafe { Box::from_raw(lent) };
            self.gpu.driver.clear_last_error();
        }
        // A driver may lack callbacks, or refuse them with an undocumented code. Waiting gives the same results.
        // SAFETY: the caller's promise, and after the wait the page holds the results.
        self.wait().map(|()| unsafe { delivery.store() })
    }
}

impl Delivery {
    /// # Safety
    /// The page holds this launch's results, and the variables are writable.
    pub(super) unsafe fn store(&self) {
        for variable in &self.variables {
            let result = (self.page + variable.offset) as *const u8;
            // SAFETY: the caller's promise.
            unsafe { std::ptr::copy_nonoverlapping(result, variable.address as *mut u8, variable.bytes) };
        }
    }
}
