//! The GPU back end. Its logic is written once, and each vendor's folder holds only what differs.

mod compiler;
mod cuda;
mod driver;
mod event;
mod health;
mod hip;
#[cfg(any(feature = "cuda", feature = "hip"))]
mod linked;
mod module;
mod queue;
mod results;
mod stream;
mod table;
mod transfer;
mod vendor;
mod vendors;

use std::collections::BTreeMap;
use std::ffi::c_int;

pub(crate) use compiler::Compiler;
use driver::{Calls, Details, Driver};
pub(crate) use event::Event;
pub(crate) use module::{Function, Module};
use once_cell::sync::OnceCell;
use parking_lot::Mutex;
pub(crate) use queue::Queue;
pub(crate) use results::HostVariable;
pub(crate) use stream::{Grid, VendorStream};
use table::{DriverError, DriverResult, call, required};
pub(crate) use transfer::{Endpoint, Transfer};
use vendor::Vendor;
pub(crate) use vendors::{compiler_for_target, discover};

use super::{ForeignMemory, MemoryKind, Properties};
use crate::base::error::{Error, Result, error, print_line};

const ATTACH_GLOBAL: u32 = 1;
const PINNED_PORTABLE_AND_MAPPED: u32 = 3;

pub(crate) struct Gpu {
    vendor: &'static dyn Vendor,
    driver: &'static dyn Driver,
    driver_major: u32,
    ordinal: c_int,
    handle: c_int,
    properties: Properties,
    details: Details,
    /// The context is opened at first use, so that an MPI rank opens one only on its own card.
    context: OnceCell<usize>,
    health: health::Health,
    /// Streams for synchronous calls. Each call takes its own, so a long copy delays no other thread.
    idle_streams: Mutex<Vec<VendorStream>>,
    /// For each other device's ordinal, whether this device can access its memory.
    peers: Mutex<BTreeMap<c_int, bool>>,
    /// The resources that the driver failed to release. [`Gpu::trim`] tries again.
    unreleased: Mutex<Vec<Resource>>,
}

#[derive(Clone, Copy)]
enum Resource {
    Memory(usize),
    Pinned(usize),
    Stream(usize),
    Event(usize),
    Module(usize),
}

impl Gpu {
    /// Ranks code for `target` on this device. Higher is better, and `None` means that it cannot run here.
    pub(crate) fn rank(&self, target: &str) -> Option<u32> {
        self.vendor.rank(target, &self.properties.architecture)
    }

    /// Returns the best compiler for this device and its driver.
    pub(crate) fn compiler(&self) -> Result<Compiler> {
        // At exit the compiler's destructors may have run. Then so have the driver's, and this fails.
        self.in_context(|_| Ok(()))?;
        self.vendor.compiler_for_device(&self.properties.architecture, self.driver_major)
    }

    /// If this card is too old for the built-in kernels, returns the oldest architecture that can run them.
    pub(crate) fn min_builtin_architecture(&self) -> Option<&'static str> {
        self.details.min_builtin_architecture
    }

    pub(crate) fn same_vendor(&self, other: &Self) -> bool {
        self.vendor.name() == other.vendor.name()
    }

    /// Whether other processes share the context, and could fail if this one exited with work queued.
    pub(crate) fn has_shared_context(&self) -> bool {
        self.details.sharing_service.is_some()
    }

    pub(crate) fn is_lost(&self) -> bool {
        self.health.is_lost()
    }

    /// Fails if a fault has made the device unusable.
    #[inline]
    pub(crate) fn check_health(&self) -> Result<()> {
        self.health.check(&self.properties)
    }

    /// Asks the driver which memory an address is in. The address is not accessed.
    pub(crate) fn locate(&self, address: usize) -> Result<Option<ForeignMemory>> {
        self.in_context(|_| self.driver.locate(address, self.ordinal))
    }

    /// Whether an end of a copy is host memory that the driver has not pinned.
    fn is_pageable(&self, end: Endpoint) -> DriverResult<bool> {
        Ok(end.gpu.is_none() && self.driver.locate(end.address, self.ordinal)?.is_none())
    }

    /// Releases everything that is cached for speed.
    pub(crate) fn trim(&self) {
        drop(std::mem::take(&mut *self.idle_streams.lock()));
        let unreleased = std::mem::take(&mut *self.unreleased.lock());
        for resource in unreleased {
            // SAFETY: its owner has dropped it, and the driver has not released it yet.
            unsafe { self.release_resource(resource) };
        }
    }

    /// Runs driver calls with this device current, and then restores the thread's current device.
    fn in_context<T>(&self, work: impl FnOnce(&Calls) -> DriverResult<T>) -> Result<T> {
        self.check_health()?;
        self.try_in_context(work).map_err(|failure| self.explain(failure))
    }

    fn try_in_context<T>(&self, work: impl FnOnce(&Calls) -> DriverResult<T>) -> DriverResult<T> {
        let context = self.context()?;
        // SAFETY: this driver opened the context.
        let saved = unsafe { self.driver.enter(context) }?;
        let result = work(self.driver.calls());
        // The work is done and its result must not be lost, so a failure here is only a warning.
        if let Err(failure) = self.driver.leave(context, saved) {
            let restored = self.driver.leave(context, saved).is_ok();
            self.warn(
                failure,
                if restored { "a second try worked" } else { "this thread's current device has changed" },
            );
        }
        result
    }

    fn context(&self) -> DriverResult<usize> {
        self.context.get_or_try_init(|| self.driver.open_context(self.handle)).copied()
    }

    /// Turns one expected code into `None`.
    fn none_if<T>(&self, code: c_int, result: DriverResult<T>) -> DriverResult<Option<T>> {
        match result {
            Err(failure) if failure.code == code => {
                self.driver.clear_last_error();
                Ok(None)
            }
            result => result.map(Some),
        }
    }

    #[cold]
    fn explain(&self, DriverError { call, code }: DriverError) -> Error {
        let name = &self.properties.name;
        if code == driver::SHUT_DOWN {
            return error!(
                FERRY_ERROR_DRIVER,
                "{name}: the process is exiting, and the driver has shut down; do this before main returns, or in an exit \
                 handler that is registered after ferry's first use"
            );
        }
        let cause = format!("{call} returned {}", self.driver.describe(code));
        self.driver.clear_last_error();
        match code {
            _ if driver::FAULTS.contains(&code) => {
                self.record_fault(DriverError { call, code });
                self.health.report(&self.properties)
            }
            driver::OUT_OF_MEMORY => {
                error!(FERRY_ERROR_OUT_OF_MEMORY, "{name}: {cause}; free device memory, or call ferry_pool_trim")
            }
            _ => {
                let remedy = self.driver.remedy(code).unwrap_or("run `ferry info` to check the device and its driver");
                error!(FERRY_ERROR_DRIVER, "{name}: {cause}; {remedy}")
            }
        }
    }

    fn record_fault(&self, DriverError { call, code }: DriverError) {
        let mention_others = |service| format!(". Under {service}, the fault may be another client's");
        let others = self.details.sharing_service.map(mention_others).unwrap_or_default();
        self.health.record_fault(format!("{call} returned {}{others}", self.driver.describe(code)));
    }

    /// Prints a warning for a failure that no call can return, unless the device is lost or the driver has shut down.
    /// Returns whether it printed one.
    #[cold]
    fn warn(&self, failure: DriverError, consequence: &str) -> bool {
        if driver::FAULTS.contains(&failure.code) {
            self.record_fault(failure);
        }
        let should_warn = failure.code != driver::SHUT_DOWN && !self.health.is_lost();
        if should_warn {
            print_line(format_args!("warning: {}; {consequence}", self.explain(failure)));
        }
        should_warn
    }

    /// Releases a resource, and returns whether that succeeded.
    ///
    /// # Safety
    /// The caller owns the resource, and nothing uses it any more.
    unsafe fn release_resource(&self, resource: Resource) -> bool {
        // SAFETY: the caller's promise.
        let result = self.try_in_context(|calls| unsafe {
            match resource {
                Resource::Memory(address) => call!(calls.free, address),
                Resource::Pinned(address) => call!(calls.free_pinned, address),
                Resource::Stream(stream) => call!(calls.stream_destroy, stream),
                Resource::Event(event) => call!(calls.event_destroy, event),
                Resource::Module(module) => call!(calls.module_unload, module),
            }
        });
        if result.is_err_and(|failure| self.warn(failure, "ferry_pool_trim will try the release again")) {
            self.unreleased.lock().push(resource);
        }
        result.is_ok()
    }

    /// Whether this device can access the memory of `peer`, a device of the same vendor. The first call enables that.
    fn can_access(&self, peer: &Self) -> Result<bool> {
        let Some(query) = self.driver.calls().can_access_peer.as_ref() else { return Ok(false) };
        assert!(self.same_vendor(peer));
        let mut peers = self.peers.lock();
        if let Some(&known) = peers.get(&peer.ordinal) {
            return Ok(known);
        }
        let has_access = self.in_context(|_| {
            let mut can = 0;
            // SAFETY: the call stores one `int`.
            unsafe { call!(query, &mut can, self.handle, peer.handle) }?;
            if can != 0 {
                // SAFETY: the devices have one driver, which opened the context.
                self.none_if(driver::PEER_ALREADY_ENABLED, unsafe { self.driver.enable_peer(peer.context()?) })?;
            }
            Ok(can != 0)
        })?;
        peers.insert(peer.ordinal, has_access);
        Ok(has_access)
    }

    pub(crate) fn properties(&self) -> &Properties {
        &self.properties
    }

    /// Returns `None` when memory has run out.
    pub(super) fn allocate(&self, kind: MemoryKind, bytes: usize) -> Result<Option<usize>> {
        self.in_context(|calls| {
            let mut address = 0;
            // SAFETY: each call stores one address.
            let result = unsafe {
                match kind {
                    MemoryKind::Device => call!(calls.allocate, &mut address, bytes),
                    MemoryKind::Managed => {
                        call!(required(&calls.allocate_managed)?, &mut address, bytes, ATTACH_GLOBAL)
                    }
                    MemoryKind::Pinned => call!(calls.allocate_pinned, &mut address, bytes, PINNED_PORTABLE_AND_MAPPED),
                }
            };
            self.none_if(driver::OUT_OF_MEMORY, result.map(|()| address))
        })
    }

    /// # Safety
    /// `address` came from [`Self::allocate`] with this `kind`, and nothing uses it any more.
    pub(super) unsafe fn release(&self, kind: MemoryKind, address: usize) {
        let resource = if kind == MemoryKind::Pinned { Resource::Pinned(address) } else { Resource::Memory(address) };
        // SAFETY: the caller's promise.
        unsafe { self.release_resource(resource) };
    }

    pub(super) fn free_memory(&self) -> Result<usize> {
        let mut free = 0;
        // SAFETY: the call stores two sizes.
        self.in_context(|calls| unsafe { call!(calls.memory_info, &mut free, &mut 0) }).map(|()| free)
    }
}
