//! ROCr, the layer under HIP, which knows the owner of memory that HIP did not allocate.

use std::ffi::{c_int, c_uint};

use crate::backend::gpu::table::{call, load_table, table};
use crate::backend::{ForeignMemory, MemoryKind};
use crate::base::library::Library;

const UNKNOWN_POINTER: c_int = 0;
const CPU: u32 = 0;

mod attribute {
    pub(super) const DEVICE_TYPE: i32 = 17;
    pub(super) const BUS_DEVICE_FUNCTION: i32 = 0xA006;
    pub(super) const DOMAIN: i32 = 0xA00F;
}

table! {
    pub(super) struct Rocr {
        pointer_info(usize, *mut PointerInfo, usize, usize, usize);
        agent_info(u64, c_int, *mut u32);
    }
}

/// `hsa_amd_pointer_info_t`. ROCr writes no more than `size` bytes.
#[repr(C)]
#[derive(Default)]
pub(super) struct PointerInfo {
    size: c_uint,
    kind: c_int,
    device_start: usize,
    host_start: usize,
    bytes: usize,
    user_data: usize,
    owner: u64,
    flags: c_uint,
}

impl Rocr {
    /// The HIP runtime depends on ROCr's library, so a look-up in HIP's finds ROCr's functions.
    pub(super) fn bind(hip: Library) -> Result<Self, &'static str> {
        Ok(load_table!(hip, Rocr { pointer_info: hsa_amd_pointer_info, agent_info: hsa_agent_get_info }))
    }

    /// Looks an address up, as seen from the GPU whose PCI address is `bus_id`. Returns `None` if ROCr does not know
    /// it.
    pub(super) fn locate(&self, address: usize, bus_id: &str) -> Option<ForeignMemory> {
        let mut found = PointerInfo { size: size_of::<PointerInfo>() as c_uint, ..Default::default() };
        // SAFETY: the call fills the structure, does not follow the address, and takes NULL for the rest.
        unsafe { call!(self.pointer_info, address, &mut found, 0, 0, 0) }
            .ok()
            .filter(|()| found.kind != UNKNOWN_POINTER)?;
        let on_host = self.read(found.owner, attribute::DEVICE_TYPE)? == CPU;
        Some(ForeignMemory {
            kind: if on_host { MemoryKind::Pinned } else { MemoryKind::Device },
            on_this_device: !on_host && self.bus_id(found.owner)?.eq_ignore_ascii_case(bus_id),
            extent: Some(found.device_start..found.device_start + found.bytes),
            device_address: address,
        })
    }

    /// Returns an agent's PCI address, in HIP's format.
    fn bus_id(&self, agent: u64) -> Option<String> {
        let (domain, place) = (self.read(agent, attribute::DOMAIN)?, self.read(agent, attribute::BUS_DEVICE_FUNCTION)?);
        Some(format!("{domain:04x}:{:02x}:{:02x}.{:x}", place >> 8 & 0xff, place >> 3 & 0x1f, place & 7))
    }

    fn read(&self, agent: u64, attribute: c_int) -> Option<u32> {
        let mut value = 0;
        // SAFETY: the agent came from ROCr, and each attribute asked for here has 32 bits.
        unsafe { call!(self.agent_info, agent, attribute, &mut value) }.ok().map(|()| value)
    }
}
