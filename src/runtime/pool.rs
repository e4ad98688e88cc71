//! Allocates and frees memory, through a pool of freed allocations.
//!
//! Each allocation is a whole one of the vendor's, never a part of one, so that GPU-aware MPI can take an IPC handle of
//! it. Freed allocations are kept by size, and the oldest is reused first.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::allocation::{Allocation, Owner};
use super::device::PerDevice;
use super::{Device, Pointer, guards};
use crate::backend::{Endpoint, MemoryKind, Transfer};
use crate::base::error::{Bytes, Error, Result, error, fail};
use crate::base::headroom;
use crate::base::settings;

const SMALLEST_ALLOCATION: usize = 64;
/// Drivers hand out large allocations in pages of this size, so rounding to it wastes nothing.
const LARGE_PAGE: usize = 2 << 20;

static POOLS: PerDevice<Pool> = PerDevice::new();

#[derive(Default)]
pub(crate) struct Pool {
    /// The most idle bytes to keep. It is computed at the first free.
    limit: OnceLock<usize>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    idle: BTreeMap<(usize, MemoryKind), VecDeque<Arc<Allocation>>>,
    usage: Usage,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Usage {
    pub(crate) in_use: usize,
    pub(crate) idle: usize,
    pub(crate) peak: usize,
    pub(crate) allocations: usize,
}

/// Memory that ferry holds for its own use. Dropping it waits for queued work, and frees it.
pub(crate) struct Buffer(Arc<Allocation>);

impl Pool {
    pub(crate) fn usage(&self) -> Usage {
        self.state.lock().usage
    }
}

impl Usage {
    fn add(&mut self, bytes: usize) {
        self.in_use += bytes;
        self.peak = self.peak.max(self.in_use);
        self.allocations += 1;
    }
}

/// Rounds a size up. There are eight capacities between powers of two, so at most an eighth is wasted.
fn capacity_for(bytes: usize) -> usize {
    let step = (bytes.next_power_of_two() / 16).clamp(SMALLEST_ALLOCATION, LARGE_PAGE);
    (bytes + step - 1) & !(step - 1)
}

impl Device {
    #[inline]
    pub(crate) fn pool(&self) -> &'static Pool {
        POOLS.of(self)
    }

    #[inline]
    fn pool_limit(&self) -> usize {
        *self.pool().limit.get_or_init(|| {
            // Many ranks share the host's memory, and its allocator is quick anyway.
            let default = if self.gpu.is_some() { (self.properties().memory / 8).min(2 << 30) } else { 256 << 20 };
            settings::get().ok().and_then(|settings| settings.pool_limit).unwrap_or(default)
        })
    }

    /// `bytes` must not be 0.
    #[inline]
    pub(crate) fn allocate(&'static self, kind: MemoryKind, bytes: usize, owner: Owner) -> Result<Arc<Allocation>> {
        if bytes > isize::MAX as usize / 2 {
            fail!(
                FERRY_ERROR_INVALID_ARGUMENT,
                "bytes is {} as a signed number; the size is negative or has overflowed",
                bytes as isize
            );
        }
        self.gpu.map_or(Ok(()), |gpu| gpu.check_health())?;
        let capacity = capacity_for(bytes);
        // Under FERRY_CHECK nothing is reused, so that stale pointers stay recognisable.
        if !self.checking {
            let State { idle, usage } = &mut *self.pool().state.lock();
            if let Some(allocation) = idle.get_mut(&(capacity, kind)).and_then(VecDeque::pop_front) {
                usage.idle -= capacity;
                usage.add(bytes);
                allocation.hand_to(owner, bytes);
                return Ok(allocation);
            }
        }
        self.allocate_from_driver(kind, bytes, capacity, owner)
    }

    #[cold]
    fn allocate_from_driver(
        &'static self,
        kind: MemoryKind,
        bytes: usize,
        capacity: usize,
        owner: Owner,
    ) -> Result<Arc<Allocation>> {
        if kind == MemoryKind::Managed && !self.properties().managed_memory {
            fail!(
                FERRY_ERROR_UNSUPPORTED,
                "{self} ({}) has no managed memory; use ferry_target_alloc or a map, or ferry_target_alloc_pinned for memory that host and kernels share",
                self.properties().name
            );
        }
        let guard = if self.checking { guards::GUARD_BYTES } else { 0 };
        let try_allocate = |capacity| {
            let base = self.backend.allocate(kind, capacity + 2 * guard)?;
            // The allocation itself may have taken the room that its records need.
            if let Some(base) = base.filter(|_| !headroom::has_room(0)) {
                // SAFETY: the back end has just given it.
                unsafe { self.backend.release(kind, base) };
                return Ok(None);
            }
            Ok::<_, Error>(base.map(|base| (base, capacity)))
        };
        let (base, capacity) = match try_allocate(capacity)? {
            Some(granted) => granted,
            None => {
                // Pinned, managed and CPU memory all come from the host, so every pool may help.
                headroom::release_reserve_if_low();
                headroom::reclaim();
                try_allocate(bytes)?.ok_or_else(|| self.out_of_memory(bytes))?
            }
        };
        // SAFETY: the back end has just given the memory, with room for the guard zones.
        let allocation = unsafe { Allocation::allocated(self, kind, base, capacity, guard) };
        if self.checking {
            guards::poison(&allocation, bytes).inspect_err(|_| allocation.clone().retire())?;
        }
        allocation.hand_to(owner, bytes);
        self.pool().state.lock().usage.add(bytes);
        Ok(allocation)
    }

    fn out_of_memory(&self, bytes: usize) -> Error {
        headroom::release_reserve_if_low();
        let usage = self.pool().usage();
        let free = self.backend.free_memory().map_or("an unknown amount".into(), |free| Bytes(free).to_string());
        error!(
            FERRY_ERROR_OUT_OF_MEMORY,
            "{self} is out of memory: {} ({bytes} bytes) asked for, {free} free of {}, and {} held by ferry \
             (allocations and maps: {}); free or unmap some, or work in smaller batches",
            Bytes(bytes),
            Bytes(self.properties().memory),
            Bytes(usage.in_use),
            usage.allocations
        )
    }

    /// Frees an allocation that the program made.
    #[inline]
    pub(crate) fn free(&'static self, ptr: Pointer) -> Result<()> {
        let address = ptr.address();
        let Some(allocation) = Allocation::containing(address) else {
            if self.registry().containing(address).is_some() {
                fail!(
                    FERRY_ERROR_INVALID_POINTER,
                    "ptr ({address:#x}) is registered memory; call ferry_target_unregister, and free it where it came from"
                );
            }
            fail!(
                FERRY_ERROR_INVALID_POINTER,
                "ptr ({address:#x}) is not a live allocation of ferry's: it is a host pointer, came from another allocator, \
                 or was freed already"
            );
        };
        let problem = match () {
            () if allocation.is_owned_by(Owner::Ferry) => {
                "belongs to a map or a basis; end that with ferry_map_exit or ferry_basis_destroy".into()
            }
            () if allocation.is_owned_by(Owner::Nobody) => "was freed already (a double free)".into(),
            () if allocation.start != address => {
                format!(
                    "is {} bytes into an allocation; free its start, {:#x}",
                    address - allocation.start,
                    allocation.start
                )
            }
            () if !allocation.device.is(self) => {
                format!("was allocated on {}, not {self}; pass that device's number", allocation.device)
            }
            () => {
                allocation.check_unassociated()?;
                if allocation.take_back(Owner::User) {
                    let is_used_by_a_call = allocation.is_used_by_a_call(1);
                    allocation.wait_until_unused();
                    // The memory is freed even if a guard zone is damaged, since the program cannot free it otherwise.
                    let intact = if self.checking { guards::check(&allocation) } else { Ok(()) };
                    self.recycle(allocation, is_used_by_a_call);
                    return intact;
                }
                "was freed already (a double free)".to_owned()
            }
        };
        fail!(FERRY_ERROR_INVALID_POINTER, "ptr ({address:#x}) {problem}")
    }

    /// Keeps an allocation that has no owner for reuse, within the pool's limit. If another thread's call is still
    /// using it, it goes back to the driver instead, once that call's work has finished.
    #[inline]
    fn recycle(&self, allocation: Arc<Allocation>, is_used_by_a_call: bool) {
        let limit = self.pool_limit();
        let keep =
            !is_used_by_a_call && allocation.capacity <= limit && (!self.checking || guards::poison_freed(&allocation));
        let mut state = self.pool().state.lock();
        state.usage.in_use -= allocation.span().bytes();
        state.usage.allocations -= 1;
        let evicted = (keep && state.usage.idle + allocation.capacity > limit).then(|| state.take_idle());
        let rejected = if keep { state.keep(allocation) } else { Some(allocation) };
        drop(state);
        if let Some(evicted) = evicted {
            evicted.for_each(Allocation::retire);
        }
        rejected.into_iter().for_each(Allocation::retire);
    }

    /// Gives all idle memory back to the driver.
    pub(crate) fn trim(&self) {
        let idle = self.pool().state.lock().take_idle();
        idle.for_each(Allocation::retire);
        if let Some(gpu) = self.gpu {
            gpu.trim();
        }
    }
}

impl State {
    /// Adds an allocation to the idle ones. It is returned if the host has no room for the record.
    #[inline]
    fn keep(&mut self, allocation: Arc<Allocation>) -> Option<Arc<Allocation>> {
        let key = (allocation.capacity, allocation.kind);
        let list = match self.idle.get_mut(&key) {
            Some(list) => list,
            None if headroom::has_room(0) => self.idle.entry(key).or_default(),
            None => return Some(allocation),
        };
        if list.try_reserve(1).is_err() {
            return Some(allocation);
        }
        self.usage.idle += allocation.capacity;
        list.push_back(allocation);
        None
    }

    fn take_idle(&mut self) -> impl Iterator<Item = Arc<Allocation>> + use<> {
        self.usage.idle = 0;
        std::mem::take(&mut self.idle).into_values().flatten()
    }
}

impl Buffer {
    #[inline]
    pub(crate) fn new(device: &'static Device, bytes: usize) -> Result<Self> {
        device.allocate(MemoryKind::Device, bytes.max(1), Owner::Ferry).map(Self)
    }

    /// Copies `values` into a new buffer on the device.
    pub(crate) fn from_slice<T: Copy>(device: &'static Device, values: &[T]) -> Result<Self> {
        let buffer = Self::new(device, size_of_val(values))?;
        if !values.is_empty() {
            // SAFETY: both ends have this size, and the copy ends before it returns.
            unsafe {
                Transfer::contiguous(buffer.endpoint(), Endpoint::host(values.as_ptr() as usize), size_of_val(values))
                    .run_now()
            }?;
        }
        Ok(buffer)
    }

    /// Fills `values` from the start of the buffer, which must be at least as long.
    pub(crate) fn read(&self, values: &mut [f64]) -> Result<()> {
        assert!(size_of_val(values) <= self.0.span().bytes());
        self.0.pending.wait();
        // SAFETY: both ends have this size, any bits make a double, and the copy ends before it returns.
        unsafe {
            Transfer::contiguous(Endpoint::host(values.as_mut_ptr() as usize), self.endpoint(), size_of_val(values))
                .run_now()
        }
    }

    /// The address on the device.
    pub(crate) fn address(&self) -> usize {
        self.0.start
    }

    fn endpoint(&self) -> Endpoint {
        Endpoint { address: self.address(), gpu: self.0.device.gpu }
    }

    pub(crate) fn allocation(&self) -> &Arc<Allocation> {
        &self.0
    }
}

impl Drop for Buffer {
    #[inline]
    fn drop(&mut self) {
        self.0.take_back(Owner::Ferry);
        let is_used_by_a_call = self.0.is_used_by_a_call(1);
        self.0.pending.wait();
        self.0.device.recycle(self.0.clone(), is_used_by_a_call);
    }
}
