//! The names, constants and behaviour of NVIDIA's driver.

use std::ffi::{c_char, c_int, c_uint};
use std::path::Path;

#[cfg(feature = "cuda")]
use {crate::backend::gpu::linked::link_table as fill_table, cust::sys};

use super::target::Target;
use crate::backend::gpu::driver::{
    Calls, Details, Driver, INVALID_VALUE, NO_DEVICE, Pitched, Unusable, visibility_masks,
};
#[cfg(not(feature = "cuda"))]
use crate::backend::gpu::table::load_table as fill_table;
use crate::backend::gpu::table::{DriverError, DriverResult, call, load_table, required, table};
use crate::backend::{ForeignMemory, MemoryKind, Properties};
use crate::base::error::{Error, error};
use crate::base::library::{Library, c_text};

const STUB_LIBRARY: c_int = 34;
const DEVICE_UNAVAILABLE: c_int = 46;
const NO_PTX_COMPILER: c_int = 221;
const PTX_TOO_NEW: c_int = 222;
const PTX_DISABLED: c_int = 223;
const MPS_CONNECTION_FAILED: c_int = 805;
const MPS_SERVER_NOT_READY: c_int = 807;
const MPS_MAX_CLIENTS: c_int = 808;
const MPS_MAX_CONNECTIONS: c_int = 809;
const HOST_MEMORY: c_uint = 1;
const DEVICE_MEMORY: c_uint = 2;

mod attribute {
    pub(super) const SHARED_MEMORY_PER_BLOCK: i32 = 8;
    pub(super) const WARP_SIZE: i32 = 10;
    pub(super) const MAX_PITCH: i32 = 11;
    pub(super) const MULTIPROCESSORS: i32 = 16;
    pub(super) const CAPABILITY_MAJOR: i32 = 75;
    pub(super) const CAPABILITY_MINOR: i32 = 76;
    pub(super) const MANAGED_MEMORY: i32 = 83;
    pub(super) const PAGEABLE_ACCESS: i32 = 88;
    pub(super) const CONCURRENT_MANAGED: i32 = 89;
    pub(super) const MPS_ENABLED: i32 = 133;
}

mod pointer {
    pub(super) const MEMORY_TYPE: i32 = 2;
    pub(super) const DEVICE_POINTER: i32 = 3;
    pub(super) const IS_MANAGED: i32 = 8;
    pub(super) const DEVICE_ORDINAL: i32 = 9;
    pub(super) const RANGE_START: i32 = 11;
    pub(super) const RANGE_SIZE: i32 = 12;
}

table! {
    struct OwnCalls {
        error_name(c_int, *mut *const c_char);
        error_text(c_int, *mut *const c_char);
        attribute(*mut c_int, c_int, c_int);
        retain_primary_context(*mut usize, c_int);
        push_context(usize);
        pop_context(*mut usize);
        pointer_attribute(usize, c_int, usize);
    }
    optional: {
        enable_peer(usize, c_uint);
        copy_peer(usize, usize, usize, usize, usize, usize);
        copy_3d(*const Copy3d, usize);
    }
}

/// `CUDA_MEMCPY3D`, whose source and destination halves have the same fields.
#[repr(C)]
struct Copy3d {
    src: Copy3dEnd,
    dst: Copy3dEnd,
    extent: [usize; 3],
}

#[repr(C)]
#[derive(Default)]
struct Copy3dEnd {
    origin_and_level: [usize; 4],
    memory_type: c_uint,
    host: usize,
    device: usize,
    array: usize,
    reserved: usize,
    pitch: usize,
    rows: usize,
}

table! {
    /// A MIG instance has a UUID of its own from CUDA 11.4 on. cust does not know that call.
    struct UuidCalls {}
    optional: {
        of_card(*mut [u8; 16], c_int);
        of_instance(*mut [u8; 16], c_int);
    }
}

#[cfg(feature = "cuda")]
mod abi {
    use cust::sys;

    use crate::backend::gpu::linked::Abi;

    impl Abi for sys::CUresult {}
    impl Abi for sys::CUdevice_attribute {}
    impl Abi for sys::CUpointer_attribute {}
}

pub(super) struct CudaDriver {
    calls: Calls,
    own: OwnCalls,
    uuids: UuidCalls,
}

pub(super) fn load() -> Result<CudaDriver, Unusable> {
    let library = Library::open_first(["libcuda.so.1"]).map_err(|broken| Unusable {
        card_present: card_present(),
        reason: match broken {
            Some(why) => format!("the NVIDIA driver does not load ({why}); reinstall it"),
            None => {
                "libcuda.so.1 was not found; install the NVIDIA driver, or add its folder to LD_LIBRARY_PATH".into()
            }
        },
    })?;
    bind(library).map_err(|symbol| Unusable {
        reason: format!("libcuda.so.1 lacks {symbol}; update the NVIDIA driver to one for CUDA 11 or later"),
        card_present: true,
    })
}

/// This ignores `/dev/nvidiactl`, which libcuda creates when root loads it, even without a card.
fn card_present() -> bool {
    let names = |folder| std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name());
    let is_card = |name: &str| name.strip_prefix("nvidia").is_some_and(|number| number.parse::<u32>().is_ok());
    names("/proc/driver/nvidia/gpus").next().is_some() || names("/dev").any(|name| name.to_str().is_some_and(is_card))
}

fn bind(library: Library) -> Result<CudaDriver, &'static str> {
    // The names without `_v2` exist too, but their functions take 32-bit sizes.
    let calls = fill_table!(
        library,
        Calls {
            init: cuInit,
            version: cuDriverGetVersion,
            device_count: cuDeviceGetCount,
            device_handle: cuDeviceGet,
            device_name: cuDeviceGetName,
            device_bus_id: cuDeviceGetPCIBusId,
            device_memory: cuDeviceTotalMem_v2,
            can_access_peer: cuDeviceCanAccessPeer,
            memory_info: cuMemGetInfo_v2,
            allocate: cuMemAlloc_v2,
            allocate_managed: cuMemAllocManaged,
            allocate_pinned: cuMemHostAlloc,
            free: cuMemFree_v2,
            free_pinned: cuMemFreeHost,
            prefetch: cuMemPrefetchAsync,
            copy_to_device: cuMemcpyHtoDAsync_v2,
            copy_to_host: cuMemcpyDtoHAsync_v2,
            copy_on_device: cuMemcpyDtoDAsync_v2,
            fill: cuMemsetD8Async,
            stream_create: cuStreamCreate,
            stream_destroy: cuStreamDestroy_v2,
            stream_wait: cuStreamSynchronize,
            stream_query: cuStreamQuery,
            stream_wait_event: cuStreamWaitEvent,
            stream_callback: cuStreamAddCallback,
            event_create: cuEventCreate,
            event_destroy: cuEventDestroy_v2,
            event_record: cuEventRecord,
            event_wait: cuEventSynchronize,
            event_query: cuEventQuery,
            event_milliseconds: cuEventElapsedTime,
            module_load: cuModuleLoadData,
            module_unload: cuModuleUnload,
            module_function: cuModuleGetFunction,
            launch: cuLaunchKernel,
        }
    );
    let own = fill_table!(
        library,
        OwnCalls {
            error_name: cuGetErrorName,
            error_text: cuGetErrorString,
            attribute: cuDeviceGetAttribute,
            retain_primary_context: cuDevicePrimaryCtxRetain,
            push_context: cuCtxPushCurrent_v2,
            pop_context: cuCtxPopCurrent_v2,
            enable_peer: cuCtxEnablePeerAccess,
            pointer_attribute: cuPointerGetAttribute,
            copy_peer: cuMemcpyPeerAsync,
            copy_3d: cuMemcpy3DAsync_v2,
        }
    );
    let uuids = load_table!(library, UuidCalls { of_card: cuDeviceGetUuid, of_instance: cuDeviceGetUuid_v2 });
    Ok(CudaDriver { calls, own, uuids })
}

/// Returns the versions that a PTX text declares, such as "PTX 8.8 from CUDA 12.9".
fn ptx_origin(ptx: &[u8]) -> String {
    let text = String::from_utf8_lossy(ptx);
    let after = |marker: &str| text.split_once(marker)?.1.split([',', '\n']).next().map(str::trim);
    let release = after("release ").map(|release| format!(" from CUDA {release}")).unwrap_or_default();
    format!("PTX {}{release}", after(".version ").unwrap_or("of unknown version"))
}

/// Guesses whether MPS is on, for drivers before CUDA 12.3, which do not report it.
fn mps_seems_on() -> bool {
    std::env::var_os("CUDA_MPS_PIPE_DIRECTORY").is_some() || Path::new("/tmp/nvidia-mps/control").exists()
}

impl CudaDriver {
    /// Returns a MIG instance's name, as `nvidia-smi -L` prints it, or `None` for a whole card.
    fn mig_instance(&self, device: c_int, name: &str) -> DriverResult<Option<String>> {
        let UuidCalls { of_card: Some(of_card), of_instance: Some(of_instance) } = &self.uuids else { return Ok(None) };
        let (mut card, mut instance) = ([0; 16], [0; 16]);
        // SAFETY: each call stores 16 bytes.
        unsafe {
            call!(of_card, &mut card, device)?;
            call!(of_instance, &mut instance, device)?;
        }
        let hex = format!("{:032x}", u128::from_be_bytes(instance));
        let groups = [0..8, 8..12, 12..16, 16..20, 20..32].map(|digits| &hex[digits]);
        Ok((card != instance || name.contains(" MIG ")).then(|| format!("MIG-{}", groups.join("-"))))
    }
}

impl Driver for CudaDriver {
    fn calls(&self) -> &Calls {
        &self.calls
    }

    fn decode_version(&self, version: u32) -> (u32, u32) {
        (version / 1000, version % 1000 / 10)
    }

    fn describe(&self, code: c_int) -> String {
        let (mut name, mut text) = (std::ptr::null(), std::ptr::null());
        // SAFETY: each call stores a static string, or fails and leaves NULL.
        unsafe {
            match call!(self.own.error_name, code, &mut name).and(call!(self.own.error_text, code, &mut text)) {
                Ok(()) => format!("{} ({code}, {})", c_text(name), c_text(text)),
                Err(_) => format!("error {code}"),
            }
        }
    }

    fn unusable(&self, DriverError { call, code }: DriverError) -> Unusable {
        let masks = visibility_masks(&["CUDA_VISIBLE_DEVICES"]);
        let advice = match code {
            NO_DEVICE => {
                format!("the driver sees no device; run `nvidia-smi`, and in a batch job ask for a GPU{masks}")
            }
            STUB_LIBRARY => "this libcuda is the toolkit's stub; take its `stubs` folder off LD_LIBRARY_PATH".into(),
            _ => format!("{}{masks}", self.remedy(code).unwrap_or("run `nvidia-smi` to check the driver")),
        };
        Unusable {
            reason: format!("{call} returned {}: {advice}", self.describe(code)),
            card_present: card_present() || !matches!(code, NO_DEVICE | STUB_LIBRARY),
        }
    }

    fn remedy(&self, code: c_int) -> Option<&'static str> {
        Some(match code {
            DEVICE_UNAVAILABLE => {
                "the card may be in exclusive mode and held by another process; give each rank its own, or start MPS"
            }
            MPS_CONNECTION_FAILED..=MPS_SERVER_NOT_READY => {
                "the MPS server does not answer; check nvidia-cuda-mps-control and CUDA_MPS_PIPE_DIRECTORY. After a \
                 client's fault, it takes no new clients until the others have ended"
            }
            MPS_MAX_CLIENTS | MPS_MAX_CONNECTIONS => "the MPS server is full; run fewer ranks on each card",
            _ => return None,
        })
    }

    fn explain_load(&self, code: c_int, image: &[u8], device: &Properties) -> Option<Error> {
        let Properties { driver, architecture, .. } = device;
        Some(match code {
            PTX_TOO_NEW => error!(
                FERRY_ERROR_VERSION,
                "the driver, for CUDA {driver}, is too old for this code, which is {}; update the driver, or use an NVRTC \
                 that is no newer than it",
                ptx_origin(image)
            ),
            NO_PTX_COMPILER => error!(
                FERRY_ERROR_VERSION,
                "this code is PTX, and the driver lacks its compiler for that; install the driver's libnvidia-ptxjitcompiler, \
                 or an NVRTC that knows {architecture}"
            ),
            PTX_DISABLED => error!(
                FERRY_ERROR_VERSION,
                "this code is PTX, which the driver has been told not to compile; unset CUDA_DISABLE_PTX_JIT, or install an \
                 NVRTC that knows {architecture}"
            ),
            _ => return None,
        })
    }

    fn inspect(&self, device: c_int, properties: &mut Properties) -> DriverResult<Details> {
        let read = |attribute| {
            let mut value = 0;
            // SAFETY: the call stores one `int`.
            unsafe { call!(self.own.attribute, &mut value, attribute, device) }.map(|()| value as u32)
        };
        properties.compute_units = read(attribute::MULTIPROCESSORS)?;
        properties.wave_size = read(attribute::WARP_SIZE)?;
        properties.managed_memory = read(attribute::MANAGED_MEMORY)? != 0;
        properties.concurrent_managed = read(attribute::CONCURRENT_MANAGED)? != 0;
        properties.pageable_access = read(attribute::PAGEABLE_ACCESS)? != 0;
        let capability = 10 * read(attribute::CAPABILITY_MAJOR)? + read(attribute::CAPABILITY_MINOR)?;
        properties.architecture = Target::Cubin(capability).to_string();
        properties.max_shared_bytes = read(attribute::SHARED_MEMORY_PER_BLOCK)? as usize;
        // A card's MIG instances share its PCI address.
        if let Some(instance) = self.mig_instance(device, &properties.name)? {
            properties.uid = format!("{}-{instance}", properties.uid);
        }
        let under_mps = match read(attribute::MPS_ENABLED) {
            Err(DriverError { code: INVALID_VALUE, .. }) => mps_seems_on(),
            enabled => enabled? != 0,
        };
        Ok(Details {
            max_pitch: if self.own.copy_3d.is_some() { read(attribute::MAX_PITCH)? as usize } else { 0 },
            pins_strided_copies: false,
            sharing_service: under_mps.then_some("MPS"),
            min_builtin_architecture: (capability < 60).then_some("sm_60"),
        })
    }

    /// Retains the primary context, which the CUDA runtime and its libraries use too. It is never released.
    fn open_context(&self, device: c_int) -> DriverResult<usize> {
        let mut context = 0;
        // SAFETY: the call stores one handle.
        unsafe { call!(self.own.retain_primary_context, &mut context, device) }.map(|()| context)
    }

    unsafe fn enter(&self, context: usize) -> DriverResult<usize> {
        // SAFETY: the caller's promise; a context is never released.
        unsafe { call!(self.own.push_context, context) }.map(|()| 0)
    }

    fn leave(&self, _: usize, _: usize) -> DriverResult {
        // SAFETY: the call stores one handle.
        unsafe { call!(self.own.pop_context, &mut 0) }
    }

    fn has_peer_copies(&self) -> bool {
        self.own.enable_peer.is_some() && self.own.copy_peer.is_some()
    }

    unsafe fn enable_peer(&self, peer: usize) -> DriverResult {
        // SAFETY: the caller's promise; a context is never released.
        unsafe { call!(required(&self.own.enable_peer)?, peer, 0) }
    }

    fn locate(&self, address: usize, ordinal: c_int) -> DriverResult<Option<ForeignMemory>> {
        let read = |attribute| {
            let mut value = 0usize;
            // SAFETY: no attribute asked for here is wider than `value`. Narrower ones fill its low bytes.
            match unsafe { call!(self.own.pointer_attribute, &raw mut value as usize, attribute, address) } {
                Err(DriverError { code: INVALID_VALUE, .. }) => Ok(None),
                result => result.map(|()| Some(value)),
            }
        };
        let kind = match read(pointer::MEMORY_TYPE)? {
            None | Some(0) => return Ok(None),
            _ if read(pointer::IS_MANAGED)?.is_some_and(|managed| managed != 0) => MemoryKind::Managed,
            Some(memory_type) if memory_type == HOST_MEMORY as usize => MemoryKind::Pinned,
            Some(_) => MemoryKind::Device,
        };
        let range = read(pointer::RANGE_START)?.zip(read(pointer::RANGE_SIZE)?);
        Ok(Some(ForeignMemory {
            kind,
            on_this_device: read(pointer::DEVICE_ORDINAL)? == Some(ordinal as usize),
            extent: range.map(|(start, size)| start..start + size),
            device_address: read(pointer::DEVICE_POINTER)?.unwrap_or(address),
        }))
    }

    unsafe fn copy_peer(&self, dst: (usize, usize), src: (usize, usize), bytes: usize, stream: usize) -> DriverResult {
        // SAFETY: the caller's promise.
        unsafe { call!(required(&self.own.copy_peer)?, dst.0, dst.1, src.0, src.1, bytes, stream) }
    }

    unsafe fn copy_3d(&self, dst: Pitched, src: Pitched, extent: [usize; 3], stream: usize) -> DriverResult {
        let describe = |Pitched { address, is_on_gpu, pitch, rows }| match is_on_gpu {
            true => Copy3dEnd { memory_type: DEVICE_MEMORY, device: address, pitch, rows, ..Default::default() },
            false => Copy3dEnd { memory_type: HOST_MEMORY, host: address, pitch, rows, ..Default::default() },
        };
        // SAFETY: the caller's promise; the driver reads the description during the call.
        unsafe {
            call!(required(&self.own.copy_3d)?, &Copy3d { src: describe(src), dst: describe(dst), extent }, stream)
        }
    }
}
