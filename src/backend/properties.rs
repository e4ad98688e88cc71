//! What a driver reports about a device and its memory.

use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(crate) enum MemoryKind {
    Device,
    /// Memory that migrates between host and device on demand.
    Managed,
    /// Page-locked host memory.
    Pinned,
}

/// A device's name, sizes and capabilities.
#[derive(Clone, Debug, Default)]
pub(crate) struct Properties {
    pub(crate) backend: &'static str,
    pub(crate) name: String,
    /// What its code is compiled for, such as `sm_80`, `gfx1030` or `avx512`.
    pub(crate) architecture: String,
    pub(crate) uid: String,
    /// The CUDA or ROCm version of the driver. It is empty on the CPU.
    pub(crate) driver: String,
    pub(crate) memory: usize,
    pub(crate) compute_units: u32,
    /// Whether `compute_units` counts pairs of units, each pair with common registers and shared memory.
    pub(crate) paired_compute_units: bool,
    pub(crate) wave_size: u32,
    /// The most shared memory that one block of threads can have. It is 0 on the CPU.
    pub(crate) max_shared_bytes: usize,
    pub(crate) managed_memory: bool,
    /// Whether host and device may access managed memory at the same time. Only then can it be prefetched.
    pub(crate) concurrent_managed: bool,
    /// Whether kernels can access plain `malloc` and stack memory.
    pub(crate) pageable_access: bool,
}

/// Memory that the driver knows, although ferry did not allocate it.
pub(crate) struct ForeignMemory {
    pub(crate) kind: MemoryKind,
    pub(crate) on_this_device: bool,
    /// The whole allocation, if the driver reports it.
    pub(crate) extent: Option<Range<usize>>,
    /// The address at which a kernel accesses the byte that was looked up.
    pub(crate) device_address: usize,
}
