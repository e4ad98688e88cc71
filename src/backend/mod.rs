//! The operations of each kind of device. They check no arguments, since the runtime has done that.

mod copy;
pub(crate) mod cpu;
pub(crate) mod gpu;
mod properties;
mod queue;
mod strides;

pub(crate) use gpu::{Endpoint, Transfer};
pub(crate) use properties::{ForeignMemory, MemoryKind, Properties};
pub(crate) use queue::{Marker, Queue};
pub(crate) use strides::Axis;

use crate::base::error::Result;

#[derive(Clone, Copy)]
pub(crate) enum Backend {
    Cpu(&'static cpu::Cpu),
    Gpu(&'static gpu::Gpu),
}

impl Backend {
    pub(crate) fn properties(self) -> &'static Properties {
        match self {
            Self::Cpu(cpu) => cpu.properties(),
            Self::Gpu(gpu) => gpu.properties(),
        }
    }

    /// Returns `None` when memory has run out.
    pub(crate) fn allocate(self, kind: MemoryKind, bytes: usize) -> Result<Option<usize>> {
        match self {
            Self::Cpu(cpu) => Ok(cpu.allocate(bytes)),
            Self::Gpu(gpu) => gpu.allocate(kind, bytes),
        }
    }

    /// # Safety
    /// `address` came from [`Self::allocate`] with this `kind`, and nothing uses it any more.
    pub(crate) unsafe fn release(self, kind: MemoryKind, address: usize) {
        // SAFETY: the caller's promise, in each arm.
        unsafe {
            match self {
                Self::Cpu(cpu) => cpu.release(address),
                Self::Gpu(gpu) => gpu.release(kind, address),
            }
        }
    }

    pub(crate) fn free_memory(self) -> Result<usize> {
        match self {
            Self::Cpu(cpu) => Ok(cpu.free_memory()),
            Self::Gpu(gpu) => gpu.free_memory(),
        }
    }

    /// Returns a queue on which each call finishes its work before it returns.
    pub(crate) fn immediate_queue(self) -> Queue {
        match self {
            Self::Cpu(_) => Queue::Cpu(cpu::Queue::immediate()),
            Self::Gpu(gpu) => Queue::Gpu(gpu::Queue::immediate(gpu)),
        }
    }

    pub(crate) fn create_queue(self) -> Result<Queue> {
        match self {
            Self::Cpu(_) => cpu::Queue::with_thread().map(Queue::Cpu),
            Self::Gpu(gpu) => gpu::Queue::create(gpu).map(Queue::Gpu),
        }
    }

    pub(crate) fn gpu(self) -> Option<&'static gpu::Gpu> {
        if let Self::Gpu(gpu) = self { Some(gpu) } else { None }
    }
}
