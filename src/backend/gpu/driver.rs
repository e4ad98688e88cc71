//! The driver calls that all vendors share, and a trait for those where they differ.

use std::ffi::{c_char, c_int, c_uint, c_void};

use super::table::{DriverError, DriverResult, table};
use crate::backend::{ForeignMemory, Properties};
use crate::base::error::Error;

// These error codes are the same for all vendors.
pub(super) const INVALID_VALUE: c_int = 1;
pub(super) const OUT_OF_MEMORY: c_int = 2;
pub(super) const SHUT_DOWN: c_int = 4;
pub(super) const NO_DEVICE: c_int = 100;
pub(super) const NO_BINARY_FOR_GPU: c_int = 209;
pub(super) const NOT_FOUND: c_int = 500;
pub(super) const NOT_READY: c_int = 600;
pub(super) const PEER_ALREADY_ENABLED: c_int = 704;
/// After one of these codes, every call in the context fails until the process ends.
pub(super) const FAULTS: [c_int; 13] = [214, 226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810];

/// A stream's callback. Its arguments are the stream, its status and the caller's data.
pub(super) type Callback = unsafe extern "C" fn(usize, c_int, *mut c_void);

table! {
    pub(super) struct Calls {
        init(c_uint);
        version(*mut c_int);
        device_count(*mut c_int);
        device_handle(*mut c_int, c_int);
        device_name(*mut c_char, c_int, c_int);
        device_bus_id(*mut c_char, c_int, c_int);
        device_memory(*mut usize, c_int);
        memory_info(*mut usize, *mut usize);
        allocate(*mut usize, usize);
        allocate_pinned(*mut usize, usize, c_uint);
        free(usize);
        free_pinned(usize);
        copy_to_device(usize, usize, usize, usize);
        copy_to_host(usize, usize, usize, usize);
        copy_on_device(usize, usize, usize, usize);
        fill(usize, u8, usize, usize);
        stream_create(*mut usize, c_uint);
        stream_destroy(usize);
        stream_wait(usize);
        stream_query(usize);
        stream_wait_event(usize, usize, c_uint);
        event_create(*mut usize, c_uint);
        event_destroy(usize);
        event_record(usize, usize);
        event_wait(usize);
        event_query(usize);
        event_milliseconds(*mut f32, usize, usize);
        module_load(*mut usize, *const c_void);
        module_unload(usize);
        module_function(*mut usize, usize, *const c_char);
        launch(usize, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, usize, *mut *mut c_void, *mut *mut c_void);
    }
    optional: {
        allocate_managed(*mut usize, usize, c_uint);
        prefetch(usize, usize, c_int, usize);
        stream_callback(usize, Callback, *mut c_void, c_uint);
        can_access_peer(*mut c_int, c_int, c_int);
    }
}

/// One end of a three-dimensional copy.
#[derive(Clone, Copy)]
pub(super) struct Pitched {
    pub(super) address: usize,
    pub(super) is_on_gpu: bool,
    /// The bytes from one row to the next.
    pub(super) pitch: usize,
    /// The rows from one slice to the next.
    pub(super) rows: usize,
}

/// What the back end must know of a device, beyond its [`Properties`].
pub(super) struct Details {
    /// The largest pitch of a 3-D copy. It is 0 if the driver has no such copy.
    pub(super) max_pitch: usize,
    /// Whether a strided copy pins pageable memory from its first byte to its last, and reads it after the call has
    /// returned.
    pub(super) pins_strided_copies: bool,
    /// The name of the service through which other processes share the context, if any do.
    pub(super) sharing_service: Option<&'static str>,
    /// If the card is too old for the built-in kernels, this is the oldest architecture that can run them.
    pub(super) min_builtin_architecture: Option<&'static str>,
}

/// Why a back end has no devices.
#[derive(Clone, Debug)]
pub(crate) struct Unusable {
    /// The cause and the remedy.
    pub(crate) reason: String,
    /// Whether a card seems to be installed, so that the user would expect it to work.
    pub(crate) card_present: bool,
}

/// A vendor's loaded driver. A context is the number with which the driver makes a device current on a thread.
pub(super) trait Driver: Send + Sync {
    fn calls(&self) -> &Calls;

    /// Splits the driver's version number into the major and the minor version.
    fn decode_version(&self, version: u32) -> (u32, u32);

    /// Returns the driver's name and description of an error code.
    fn describe(&self, code: c_int) -> String;

    /// Explains why the driver did not start, or has no device.
    fn unusable(&self, failure: DriverError) -> Unusable;

    /// Returns the remedy for an error code that only this vendor has.
    fn remedy(&self, _code: c_int) -> Option<&'static str> {
        None
    }

    /// Explains why `image` did not load, if only this vendor has the error code. The status is `FERRY_ERROR_VERSION`
    /// if the driver cannot compile intermediate code such as PTX. Machine code may then still load.
    fn explain_load(&self, _code: c_int, _image: &[u8], _device: &Properties) -> Option<Error> {
        None
    }

    /// Fills in the architecture, the sizes and the capabilities. The name and the card's uid are already set.
    fn inspect(&self, device: c_int, properties: &mut Properties) -> DriverResult<Details>;

    fn open_context(&self, device: c_int) -> DriverResult<usize>;

    /// Makes `context` current on this thread, and returns what `leave` needs to undo that.
    ///
    /// # Safety
    /// `context` came from this driver's `open_context`.
    unsafe fn enter(&self, context: usize) -> DriverResult<usize>;

    fn leave(&self, context: usize, saved: usize) -> DriverResult;

    /// Clears the driver's last error, so that the program's own checks do not see a failure of ferry's.
    fn clear_last_error(&self) {}

    /// Whether the driver has the two calls below.
    fn has_peer_copies(&self) -> bool;

    /// Lets the current context access the memory of `peer`.
    ///
    /// # Safety
    /// `peer` came from this driver's `open_context`.
    unsafe fn enable_peer(&self, peer: usize) -> DriverResult;

    /// # Safety
    /// Each end is an address and its context, valid for `bytes` until the copy has finished.
    unsafe fn copy_peer(&self, dst: (usize, usize), src: (usize, usize), bytes: usize, stream: usize) -> DriverResult;

    /// Finds which memory an address is in, as seen from the device with this ordinal. The address is not accessed.
    fn locate(&self, address: usize, ordinal: c_int) -> DriverResult<Option<ForeignMemory>>;

    /// `extent` holds the bytes in a row, the rows and the slices. This is called only where [`Details::max_pitch`] is
    /// not 0.
    ///
    /// # Safety
    /// Both ends are valid for `extent` until the copy has finished.
    unsafe fn copy_3d(&self, dst: Pitched, src: Pitched, extent: [usize; 3], stream: usize) -> DriverResult;
}

/// Lists those of the variables `names` that are set, as text to append to a message. They can hide devices.
pub(super) fn visibility_masks(names: &[&str]) -> String {
    let set = |name: &&str| Some(format!("{name}=\"{}\"", std::env::var_os(name)?.to_string_lossy()));
    let masks: Vec<_> = names.iter().filter_map(set).collect();
    if masks.is_empty() {
        String::new()
    } else {
        format!("; masks in force, which can hide every card: {}", masks.join(", "))
    }
}
