//! The names, constants and behaviour of the HIP runtime.

use std::ffi::{c_char, c_int, c_uint};
use std::path::Path;
use std::sync::atomic::Ordering;

#[cfg(feature = "hip")]
use {crate::backend::gpu::linked::link_table as fill_table, hip_sys::hiprt as sys};

use super::rocr::Rocr;
use super::runtime::{TORN_DOWN, runtime};
use crate::backend::gpu::driver::{
    Calls, Details, Driver, INVALID_VALUE, NO_DEVICE, Pitched, SHUT_DOWN, Unusable, visibility_masks,
};
#[cfg(not(feature = "hip"))]
use crate::backend::gpu::table::load_table as fill_table;
use crate::backend::gpu::table::{DriverError, DriverResult, call, load_table, required, table};
use crate::backend::{ForeignMemory, MemoryKind, Properties};
use crate::base::library::{Library, buffer_text, c_text};

/// ROCm 5's `hipInit` returns this when there is no device.
const INVALID_DEVICE: c_int = 101;
const HOST_TO_DEVICE: c_int = 1;
const DEVICE_TO_HOST: c_int = 2;
const DEVICE_TO_DEVICE: c_int = 3;

table! {
    struct OwnCalls {
        error_name(c_int) -> *const c_char;
        last_error();
        properties(*mut [usize; 99], c_int);
        current_device(*mut c_int);
        set_device(c_int);
        pointer_attributes(*mut PointerAttributes, usize);
        address_range(*mut usize, *mut usize, usize);
    }
    optional: {
        enable_peer(c_int, c_uint);
        copy_peer(usize, c_int, usize, c_int, usize, usize);
        copy_3d(*const Copy3d, usize);
    }
}

/// Byte offsets into `hipDeviceProp_t`, which ROCm 6 laid out anew under a new symbol. ROCm 7 kept that layout.
struct PropertyOffsets {
    architecture: usize,
    max_shared_bytes: usize,
    wave_size: usize,
    compute_units: usize,
    max_pitch: usize,
    managed_memory: usize,
    concurrent_managed: usize,
    pageable_access: usize,
}

const ROCM_5: PropertyOffsets = PropertyOffsets {
    architecture: 396,
    max_shared_bytes: 264,
    wave_size: 276,
    compute_units: 336,
    max_pitch: 712,
    managed_memory: 772,
    concurrent_managed: 780,
    pageable_access: 784,
};
const ROCM_6: PropertyOffsets = PropertyOffsets {
    architecture: 1160,
    max_shared_bytes: 296,
    wave_size: 308,
    compute_units: 388,
    max_pitch: 312,
    managed_memory: 652,
    concurrent_managed: 676,
    pageable_access: 672,
};

/// Room for either layout (792 and 1472 bytes), and for fields that later releases append.
#[repr(C, align(8))]
struct RawProperties([u8; 4096]);

#[repr(C)]
#[derive(Default)]
struct PointerAttributes {
    memory_type: c_int,
    device: c_int,
    device_pointer: usize,
    host_pointer: usize,
    is_managed: c_int,
    flags: c_uint,
}

/// `hipMemcpy3DParms`.
#[repr(C)]
struct Copy3d {
    src: Copy3dEnd,
    dst: Copy3dEnd,
    extent: [usize; 3],
    direction: c_int,
}

#[repr(C)]
struct Copy3dEnd {
    array_and_origin: [usize; 4],
    address: usize,
    pitch: usize,
    width: usize,
    rows: usize,
}

table! {
    /// This is present from ROCm 6 on, which also renumbered the memory types. hip-sys does not know it.
    struct Rocm6Calls {}
    optional: {
        properties(*mut [usize; 99], c_int);
    }
}

#[cfg(feature = "hip")]
impl crate::backend::gpu::linked::Abi for sys::hipError_t {}

pub(super) struct HipDriver {
    calls: Calls,
    own: OwnCalls,
    rocm6: Rocm6Calls,
    rocr: Option<Rocr>,
}

pub(super) fn load() -> Result<HipDriver, Unusable> {
    let (library, _) = runtime().map_err(|broken| Unusable {
        card_present: card_present(),
        reason: match broken {
            Some(why) => format!("the HIP runtime does not load ({why}); reinstall ROCm"),
            None => "libamdhip64.so.5, .6 or .7 was not found; install ROCm's HIP runtime, or set ROCM_PATH".into(),
        },
    })?;
    bind(library).map_err(|symbol| Unusable {
        reason: format!("libamdhip64 lacks {symbol}; update to ROCm 5.2 or later"),
        card_present: true,
    })
}

fn card_present() -> bool {
    Path::new("/dev/kfd").exists()
}

fn bind(library: Library) -> Result<HipDriver, &'static str> {
    let calls = fill_table!(
        library,
        Calls {
            init: hipInit,
            version: hipRuntimeGetVersion,
            device_count: hipGetDeviceCount,
            device_handle: hipDeviceGet,
            device_name: hipDeviceGetName,
            device_bus_id: hipDeviceGetPCIBusId,
            device_memory: hipDeviceTotalMem,
            can_access_peer: hipDeviceCanAccessPeer,
            memory_info: hipMemGetInfo,
            allocate: hipMalloc,
            allocate_managed: hipMallocManaged,
            allocate_pinned: hipHostMalloc,
            free: hipFree,
            free_pinned: hipHostFree,
            prefetch: hipMemPrefetchAsync,
            copy_to_device: hipMemcpyHtoDAsync,
            copy_to_host: hipMemcpyDtoHAsync,
            copy_on_device: hipMemcpyDtoDAsync,
            fill: hipMemsetD8Async,
            stream_create: hipStreamCreateWithFlags,
            stream_destroy: hipStreamDestroy,
            stream_wait: hipStreamSynchronize,
            stream_query: hipStreamQuery,
            stream_wait_event: hipStreamWaitEvent,
            stream_callback: hipStreamAddCallback,
            event_create: hipEventCreateWithFlags,
            event_destroy: hipEventDestroy,
            event_record: hipEventRecord,
            event_wait: hipEventSynchronize,
            event_query: hipEventQuery,
            event_milliseconds: hipEventElapsedTime,
            module_load: hipModuleLoadData,
            module_unload: hipModuleUnload,
            module_function: hipModuleGetFunction,
            launch: hipModuleLaunchKernel,
        }
    );
    let own = fill_table!(
        library,
        OwnCalls {
            error_name: hipGetErrorName,
            last_error: hipGetLastError,
            properties: hipGetDeviceProperties,
            current_device: hipGetDevice,
            set_device: hipSetDevice,
            enable_peer: hipDeviceEnablePeerAccess,
            pointer_attributes: hipPointerGetAttributes,
            address_range: hipMemGetAddressRange,
            copy_peer: hipMemcpyPeerAsync,
            copy_3d: hipMemcpy3DAsync,
        }
    );
    let rocm6 = load_table!(library, Rocm6Calls { properties: hipGetDevicePropertiesR0600 });
    Ok(HipDriver { calls, own, rocm6, rocr: Rocr::bind(library).ok() })
}

impl HipDriver {
    /// Looks up memory that ROCr knows and HIP does not, such as OpenMP's.
    fn locate_outside_hip(&self, address: usize, ordinal: c_int) -> DriverResult<Option<ForeignMemory>> {
        let Some(rocr) = &self.rocr else { return Ok(None) };
        let mut bus_id = [0u8; 64];
        // SAFETY: the call stores text of at most the length given.
        unsafe { call!(self.calls.device_bus_id, bus_id.as_mut_ptr().cast(), bus_id.len() as c_int, ordinal) }?;
        Ok(rocr.locate(address, &buffer_text(&bus_id)))
    }
}

impl Driver for HipDriver {
    fn calls(&self) -> &Calls {
        &self.calls
    }

    fn decode_version(&self, version: u32) -> (u32, u32) {
        (version / 10_000_000, version % 10_000_000 / 100_000)
    }

    fn describe(&self, code: c_int) -> String {
        // SAFETY: the call returns a static string for any code.
        format!("{} ({code})", unsafe { c_text((self.own.error_name.function)(code)) })
    }

    fn unusable(&self, DriverError { call, code }: DriverError) -> Unusable {
        let masks = visibility_masks(&["ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"]);
        let no_device = matches!(code, NO_DEVICE | INVALID_DEVICE);
        let cause = if no_device { "the runtime sees no device; " } else { "" };
        let remedy = "run `rocminfo`, check that you may open /dev/kfd, and in a batch job ask for a GPU";
        Unusable {
            reason: format!("{call} returned {}: {cause}{remedy}{masks}", self.describe(code)),
            card_present: card_present() || !no_device,
        }
    }

    fn inspect(&self, device: c_int, properties: &mut Properties) -> DriverResult<Details> {
        let (query, at) = self.rocm6.properties.as_ref().map_or((&self.own.properties, &ROCM_5), |new| (new, &ROCM_6));
        let mut buffer = RawProperties([0; _]);
        // SAFETY: the buffer is larger than the structure, and aligned for it.
        unsafe { call!(query, (&raw mut buffer).cast(), device) }?;
        let int = |offset: usize| u32::from_ne_bytes(std::array::from_fn(|byte| buffer.0[offset + byte]));
        properties.compute_units = int(at.compute_units);
        properties.wave_size = int(at.wave_size);
        properties.managed_memory = int(at.managed_memory) != 0;
        properties.concurrent_managed = int(at.concurrent_managed) != 0;
        properties.pageable_access = int(at.pageable_access) != 0;
        let size = |offset: usize| usize::from_ne_bytes(std::array::from_fn(|byte| buffer.0[offset + byte]));
        properties.max_shared_bytes = size(at.max_shared_bytes);
        properties.architecture = buffer_text(&buffer.0[at.architecture..][..256]);
        // On RDNA, whose waves have 32 threads, the runtime counts workgroup processors.
        properties.paired_compute_units = properties.wave_size == 32;
        let max_pitch = if self.own.copy_3d.is_some() { size(at.max_pitch) } else { 0 };
        Ok(Details { max_pitch, pins_strided_copies: true, sharing_service: None, min_builtin_architecture: None })
    }

    fn open_context(&self, device: c_int) -> DriverResult<usize> {
        Ok(device as usize)
    }

    unsafe fn enter(&self, context: usize) -> DriverResult<usize> {
        if TORN_DOWN.load(Ordering::Relaxed) {
            return Err(DriverError { call: self.own.current_device.name, code: SHUT_DOWN });
        }
        let mut saved = 0;
        // SAFETY: the first call stores one `int`, and the second takes a number.
        unsafe {
            call!(self.own.current_device, &mut saved)?;
            if saved as usize != context {
                call!(self.own.set_device, context as c_int)?;
            }
        }
        Ok(saved as usize)
    }

    fn leave(&self, context: usize, saved: usize) -> DriverResult {
        // SAFETY: the call takes a number.
        if saved == context { Ok(()) } else { unsafe { call!(self.own.set_device, saved as c_int) } }
    }

    fn clear_last_error(&self) {
        // SAFETY: the call takes nothing.
        unsafe { (self.own.last_error.function)() };
    }

    fn has_peer_copies(&self) -> bool {
        self.own.enable_peer.is_some() && self.own.copy_peer.is_some()
    }

    unsafe fn enable_peer(&self, peer: usize) -> DriverResult {
        // SAFETY: the call takes numbers.
        unsafe { call!(required(&self.own.enable_peer)?, peer as c_int, 0) }
    }

    fn locate(&self, address: usize, ordinal: c_int) -> DriverResult<Option<ForeignMemory>> {
        let mut found = PointerAttributes::default();
        // SAFETY: the call fills the structure, and does not follow the address.
        match unsafe { call!(self.own.pointer_attributes, &mut found, address) } {
            Err(DriverError { code: INVALID_VALUE, .. }) => {
                self.clear_last_error();
                return Ok(None);
            }
            result => result?,
        }
        let kind = match (self.rocm6.properties.is_some(), found.memory_type) {
            _ if found.is_managed != 0 => MemoryKind::Managed,
            (false, 4) | (true, 3) => MemoryKind::Managed,
            (false, 0) | (true, 1) => MemoryKind::Pinned,
            (false, 1) | (true, 2) => MemoryKind::Device,
            _ => return Ok(None),
        };
        let (mut start, mut size) = (0, 0);
        // SAFETY: the call stores one address and one size.
        let range = unsafe { call!(self.own.address_range, &mut start, &mut size, address) };
        // HIP reports all memory that it did not allocate as one allocation of unlimited size on device 0.
        if size == usize::MAX {
            return self.locate_outside_hip(address, ordinal);
        }
        Ok(Some(ForeignMemory {
            kind,
            on_this_device: found.device == ordinal,
            extent: range.inspect_err(|_| self.clear_last_error()).ok().map(|()| start..start + size),
            device_address: if kind == MemoryKind::Pinned && found.device_pointer != 0 {
                found.device_pointer
            } else {
                address
            },
        }))
    }

    unsafe fn copy_peer(&self, dst: (usize, usize), src: (usize, usize), bytes: usize, stream: usize) -> DriverResult {
        // SAFETY: the caller's promise.
        unsafe { call!(required(&self.own.copy_peer)?, dst.0, dst.1 as c_int, src.0, src.1 as c_int, bytes, stream) }
    }

    unsafe fn copy_3d(&self, dst: Pitched, src: Pitched, extent: [usize; 3], stream: usize) -> DriverResult {
        let direction = match (dst.is_on_gpu, src.is_on_gpu) {
            (_, false) => HOST_TO_DEVICE,
            (false, _) => DEVICE_TO_HOST,
            _ => DEVICE_TO_DEVICE,
        };
        let describe = |Pitched { address, pitch, rows, .. }| Copy3dEnd {
            array_and_origin: [0; 4],
            address,
            pitch,
            // HIP uses the width only in a check, which from ROCm 5.7 on refuses memory that ends inside the last
            // slice. A width of 0 turns that check off.
            width: 0,
            rows,
        };
        // SAFETY: the caller's promise; the runtime reads the description during the call.
        unsafe {
            call!(
                required(&self.own.copy_3d)?,
                &Copy3d { src: describe(src), dst: describe(dst), extent, direction },
                stream
            )
        }
    }
}
