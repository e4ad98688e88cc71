//! What a driver tells of a device and of its memory.

use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(crate) enum MemoryKind {
    Device,
    /// Migrates between host and device on demand.
    Managed,
    /// Page-locked host memory.
    Pinned,
}

/// A device's name, sizes and abilities.
#[derive(Clone, Debug, Default)]
pub(crate) struct Properties {
    pub(crate) backend: &'static str,
    pub(crate) name: String,
    /// What its code is compiled for: `sm_80`, `gfx1030`, `avx512`.
    pub(crate) architecture: String,
    pub(crate) uid: String,
    /// The CUDA or ROCm version of the driver; empty on the CPU.
    pub(crate) driver: String,
    pub(crate) memory: usize,
    pub(crate) compute_units: u32,
    /// Each of `compute_units` is a pair that shares its registers and shared memory.
    pub(crate) paired_compute_units: bool,
    pub(crate) wave_size: u32,
    /// The most shared memory that one block of threads can have; 0 on the CPU.
    pub(crate) max_shared_bytes: usize,
    pub(crate) managed_memory: bool,
    /// Host and device may touch managed memory at once, and it can be prefetched.
    pub(crate) concurrent_managed: bool,
    /// Kernels can use plain `malloc` and stack memory.
    pub(crate) pageable_access: bool,
}

/// Memory that the driver knows, although ferry did not allocate it.
pub(crate) struct ForeignMemory {
    pub(crate) kind: MemoryKind,
    pub(crate) on_this_device: bool,
    /// The whole allocation, where the driver tells.
    pub(crate) extent: Option<Range<usize>>,
    /// What a kernel uses for the address that was asked about.
    pub(crate) device_address: usize,
}
