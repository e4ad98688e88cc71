//! Records a device's fault, names the kernels that may have caused it, and reports it in full once.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use once_cell::sync::OnceCell;
use parking_lot::Mutex;

use crate::backend::Properties;
use crate::base::error::{Error, Result, error};

/// The most launches that are remembered. A program that waits only through the vendor's API never clears them.
const MAX_UNCONFIRMED: usize = 16;

#[derive(Default)]
pub(super) struct Health {
    /// The kernels that are not yet known to have finished, each with its stream.
    unconfirmed: Mutex<Vec<(usize, Arc<str>)>>,
    fault: OnceCell<String>,
    reported: AtomicBool,
}

impl Health {
    pub(super) fn launched(&self, stream: usize, kernel: &Arc<str>) {
        let mut unconfirmed = self.unconfirmed.lock();
        if !unconfirmed.iter().any(|(on, name)| *on == stream && name == kernel) {
            if unconfirmed.len() == MAX_UNCONFIRMED {
                unconfirmed.remove(0);
            }
            unconfirmed.push((stream, kernel.clone()));
        }
    }

    pub(super) fn finished(&self, stream: usize) {
        self.unconfirmed.lock().retain(|(on, _)| *on != stream);
    }

    pub(super) fn record_fault(&self, cause: String) {
        self.fault.get_or_init(|| {
            let suspects: Vec<_> = self.unconfirmed.lock().iter().map(|(_, name)| format!("`{name}`")).collect();
            match suspects.as_slice() {
                [] => format!("outside ferry's kernels, in a copy or in another library's work: {cause}"),
                [only] => format!("in kernel {only}: {cause}"),
                _ => format!("in one of the kernels {} (FERRY_CHECK=1 tells which): {cause}", suspects.join(", ")),
            }
        });
    }

    pub(super) fn is_lost(&self) -> bool {
        self.fault.get().is_some()
    }

    #[inline]
    pub(super) fn check(&self, properties: &Properties) -> Result<()> {
        if self.is_lost() { Err(self.report(properties)) } else { Ok(()) }
    }

    /// Returns the full message the first time, and a short one after that.
    #[cold]
    pub(super) fn report(&self, properties: &Properties) -> Error {
        match self.fault.get() {
            Some(fault) if !self.reported.swap(true, Ordering::Relaxed) => error!(
                FERRY_ERROR_DEVICE_FAULT,
                "{} faulted {fault}. Check the kernel's indices against its arrays. The device is lost until the process ends",
                properties.name
            ),
            _ => error!(FERRY_ERROR_DEVICE_FAULT, "the device was lost in an earlier fault"),
        }
    }
}
