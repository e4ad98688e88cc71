//! Device memory that another library allocated, and that the program has registered.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::RwLock;

use super::allocation::Allocation;
use super::device::PerDevice;
use super::{Device, Pointer};
use crate::backend::MemoryKind;
use crate::base::error::{Result, error, fail};

static REGISTRIES: PerDevice<Registry> = PerDevice::new();

#[derive(Default)]
pub(crate) struct Registry(RwLock<BTreeMap<usize, Arc<Allocation>>>);

impl Registry {
    pub(super) fn containing(&self, address: usize) -> Option<Arc<Allocation>> {
        Allocation::find(&self.0.read(), address).cloned()
    }
}

impl Device {
    pub(super) fn registry(&self) -> &'static Registry {
        REGISTRIES.of(self)
    }

    /// # Safety
    /// The range is memory of this device until it is unregistered.
    pub(crate) unsafe fn register(&'static self, ptr: Pointer, bytes: usize) -> Result<()> {
        let span = ptr.span(0, bytes)?;
        if bytes == 0 {
            fail!(FERRY_ERROR_INVALID_ARGUMENT, "bytes is 0; give the size of the memory");
        }
        if let Some(own) = Allocation::containing(span.start).or_else(|| Allocation::containing(span.end - 1)) {
            fail!(
                FERRY_ERROR_OVERLAP,
                "ptr {span} overlaps ferry's own memory on {}, which needs no registering",
                own.device
            );
        }
        crate::base::headroom::ensure(0, "one more registered range")?;
        let mut registered = self.registry().0.write();
        if let Some((_, other)) =
            registered.range(..span.end).next_back().filter(|(_, other)| other.span().overlaps(span))
        {
            fail!(
                FERRY_ERROR_OVERLAP,
                "ptr {span} overlaps {}, which is registered already; unregister that first",
                other.span()
            );
        }
        registered.insert(span.start, Arc::new(Allocation::foreign(self, MemoryKind::Device, span)));
        Ok(())
    }

    pub(crate) fn unregister(&self, ptr: Pointer) -> Result<()> {
        let address = ptr.address();
        let mut registered = self.registry().0.write();
        let unknown = || {
            error!(FERRY_ERROR_INVALID_POINTER, "ptr ({address:#x}) is not the start of memory registered on {self}")
        };
        registered.get(&address).ok_or_else(unknown)?.check_unassociated()?;
        let allocation = registered.remove(&address);
        drop(registered);
        allocation.inspect(|allocation| allocation.wait_until_unused());
        Ok(())
    }
}
