//! The rules for devices, memory, maps and streams. They are written once, for every back end.

pub(crate) mod access;
pub(crate) mod allocation;
mod attach;
pub(crate) mod attachments;
pub(crate) mod backends;
pub(crate) mod checked_range;
pub(crate) mod copy;
pub(crate) mod device;
pub(crate) mod events;
pub(crate) mod float_traps;
mod gaps;
pub(crate) mod guards;
pub(crate) mod handles;
mod lifetime;
pub(crate) mod map_lists;
pub(crate) mod map_table;
pub(crate) mod maps;
mod overlap;
mod pageable;
pub(crate) mod pool;
pub(crate) mod process;
pub(crate) mod profile;
mod read_only;
mod recent;
pub(crate) mod registry;
mod repeated_copies;
pub(crate) mod report;
mod section;
mod shared_streams;
mod stale;
pub(crate) mod streams;

/// The locks and atomics of `lifetime.rs`. `tests/loom.rs` gives it models of these instead.
mod sync {
    pub(super) use std::sync::atomic::{AtomicBool, AtomicU64};

    pub(super) use parking_lot::{Mutex, RwLock};
}

pub(crate) use checked_range::CheckedRange;
pub(crate) use device::Device;
pub(crate) use process::runtime;
pub(crate) use section::{Pointer, Section, Span};
