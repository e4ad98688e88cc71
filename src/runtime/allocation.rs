//! An allocation that ferry knows, and the table of those that it made itself.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, AtomicU32, AtomicU64, AtomicUsize, Ordering::*, fence};

use parking_lot::RwLock;

use super::recent::Recent;
use super::streams::PendingWork;
use super::{Device, Span, shared_streams};
use crate::backend::MemoryKind;
use crate::base::error::{Result, fail};

/// The allocations of every device, including idle ones, keyed by first address. All devices share one address space.
static ALLOCATIONS: RwLock<BTreeMap<usize, Arc<Allocation>>> = RwLock::new(BTreeMap::new());
/// How many allocations have ever entered the table. It changes only under the table's lock.
static CREATED: AtomicU64 = AtomicU64::new(0);

thread_local! {
    /// Address ranges between ferry's allocations, where this thread has found the program's own arrays.
    static GAPS: Recent = const { Recent::new() };
}

/// Who holds an allocation.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Owner {
    /// It is idle in the pool, or on its way back to the driver.
    Nobody,
    User,
    /// A map or a basis.
    Ferry,
}

pub(crate) struct Allocation {
    pub(crate) device: &'static Device,
    pub(crate) kind: MemoryKind,
    /// The address that users see.
    pub(crate) start: usize,
    pub(super) capacity: usize,
    /// The size of the guard zone on each side of the capacity. It is 0 without `FERRY_CHECK`.
    pub(super) guard: usize,
    /// Whether dropping it gives the memory back to the driver.
    owned: bool,
    /// The size that its owner asked for.
    len: AtomicUsize,
    owner: AtomicU8,
    /// How many host ranges are associated with it.
    pub(super) associations: AtomicUsize,
    /// Counts the copies into it. Two that race may count as one.
    copies: AtomicU32,
    pub(crate) pending: PendingWork,
}

impl Allocation {
    /// Takes ownership of memory from the back end, and adds it to the table.
    ///
    /// # Safety
    /// The device's back end gave `base`, for this kind, with room for the capacity and both guard zones.
    pub(super) unsafe fn allocated(
        device: &'static Device,
        kind: MemoryKind,
        base: usize,
        capacity: usize,
        guard: usize,
    ) -> Arc<Self> {
        let mut allocation = Self::foreign(device, kind, Span::at(base + guard, capacity));
        (allocation.guard, allocation.owned, allocation.owner) = (guard, true, AtomicU8::new(Owner::Nobody as u8));
        let allocation = Arc::new(allocation);
        let mut all = ALLOCATIONS.write();
        all.insert(allocation.start, allocation.clone());
        CREATED.fetch_add(1, Relaxed);
        allocation
    }

    /// Describes memory that another library owns. It is not added to the table.
    pub(super) fn foreign(device: &'static Device, kind: MemoryKind, span: Span) -> Self {
        Self {
            device,
            kind,
            start: span.start,
            capacity: span.bytes(),
            guard: 0,
            owned: false,
            len: AtomicUsize::new(span.bytes()),
            owner: AtomicU8::new(Owner::User as u8),
            associations: AtomicUsize::new(0),
            copies: AtomicU32::new(0),
            pending: PendingWork::default(),
        }
    }

    /// Finds ferry's own allocation that holds `address`, whether it is in use or idle.
    #[inline]
    pub(crate) fn containing(address: usize) -> Option<Arc<Self>> {
        if Self::known_absent(address) {
            return None;
        }
        let all = ALLOCATIONS.read();
        let found = Self::find(&all, address).cloned();
        if found.is_none() {
            let start = all.range(..=address).next_back().map_or(0, |(start, allocation)| start + allocation.capacity);
            let end = all.range(address..).next().map_or(usize::MAX, |(&start, _)| start);
            GAPS.with(|gaps| gaps.add(CREATED.load(Relaxed), Span::at(start, end - start)));
        }
        found
    }

    /// How many allocations ferry has ever made.
    pub(super) fn created() -> u64 {
        CREATED.load(Relaxed)
    }

    /// Whether this thread knows, with no lock, that [`Self::containing`] would find nothing.
    #[inline]
    pub(crate) fn known_absent(address: usize) -> bool {
        // Whoever was given an allocation's address has also seen it counted.
        GAPS.with(|gaps| gaps.any(CREATED.load(Relaxed), |gap| (gap.start..gap.end).contains(&address)))
    }

    #[inline]
    pub(super) fn find(allocations: &BTreeMap<usize, Arc<Self>>, address: usize) -> Option<&Arc<Self>> {
        allocations
            .range(..=address)
            .next_back()
            .map(|(_, allocation)| allocation)
            .filter(|allocation| address < allocation.start + allocation.capacity)
    }

    pub(super) fn all() -> Vec<Arc<Self>> {
        ALLOCATIONS.read().values().cloned().collect()
    }

    /// Removes the allocation from the table. The memory goes back once no call is using it.
    pub(super) fn retire(self: Arc<Self>) {
        ALLOCATIONS.write().remove(&self.start);
    }

    /// The range that its owner asked for, which may be less than the capacity.
    #[inline]
    pub(crate) fn span(&self) -> Span {
        Span::at(self.start, self.len.load(Relaxed))
    }

    pub(crate) fn copies(&self) -> u32 {
        self.copies.load(Relaxed)
    }

    #[inline]
    pub(super) fn count_copy(&self) {
        self.copies.store(self.copies().wrapping_add(1), Relaxed);
    }

    #[inline]
    pub(super) fn is_owned_by(&self, owner: Owner) -> bool {
        self.owner.load(Acquire) == owner as u8
    }

    #[inline]
    pub(super) fn hand_to(&self, owner: Owner, len: usize) {
        self.len.store(len, Relaxed);
        self.owner.store(owner as u8, Release);
    }

    /// Takes the allocation from `owner`. If several threads try at once, only one succeeds.
    #[inline]
    pub(super) fn take_back(&self, owner: Owner) -> bool {
        self.owner.compare_exchange(owner as u8, Owner::Nobody as u8, AcqRel, Acquire).is_ok()
    }

    /// Call this after [`Self::take_back`]. It tells whether a call on another thread got a reference first, and may
    /// still queue work on the allocation. If not, all its work is in `pending`. `own` is the number of the caller's
    /// references.
    #[inline]
    pub(super) fn is_used_by_a_call(self: &Arc<Self>, own: usize) -> bool {
        // This pairs with the fence in `is_live`: either that call sees no owner, or this one sees its reference.
        fence(SeqCst);
        let is_shared = Arc::strong_count(self) > own + 1;
        fence(Acquire);
        is_shared
    }

    /// Whether it has an owner. A caller that wants to use the memory takes a reference first, and then asks.
    #[inline]
    pub(super) fn is_live(&self) -> bool {
        fence(SeqCst);
        !self.is_owned_by(Owner::Nobody)
    }

    /// Whether host code may access it. The `cpu` device's own memory does not count, just as a GPU's does not.
    #[inline]
    pub(super) fn is_host_memory(&self) -> bool {
        self.device.is_host || self.kind != MemoryKind::Device
    }

    /// Waits for ferry's pending work on it, and for what other libraries may have queued on shared streams.
    #[inline]
    pub(super) fn wait_until_unused(&self) {
        self.pending.wait();
        if let Some(gpu) = self.device.gpu {
            shared_streams::wait_for_users_of(gpu, self.is_host_memory());
        }
    }

    /// Like [`Self::wait_until_unused`], but it reports a failure of that work.
    pub(super) fn finish_work(&self) -> Result<()> {
        self.wait_until_unused();
        self.pending.streams().iter().try_for_each(|stream| stream.queue.take_failure())
    }

    #[inline]
    pub(super) fn check_unassociated(&self) -> Result<()> {
        if self.associations.load(Acquire) > 0 {
            fail!(
                FERRY_ERROR_INVALID_ARGUMENT,
                "ptr is still associated with host memory; call ferry_target_disassociate_ptr first"
            );
        }
        Ok(())
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if self.owned {
            self.pending.wait();
            // SAFETY: the back end allocated it, no call holds it, and its queued work is done.
            unsafe { self.device.backend.release(self.kind, self.start - self.guard) };
        }
    }
}
