//! Finds the HDF5 library that TREXIO uses, and its functions.
//!
//! Two copies of HDF5 export the same names, so one that is loaded after a global one would call into that one. Hence
//! nothing is loaded while the process has a copy. A copy that is loaded here stays local, and is bound at once, so
//! it cannot mix with a later one either.

use std::ffi::{OsStr, c_char, c_int, c_uint, c_void};
use std::path::Path;

use crate::base::error::{Result, error, fail};
use crate::base::library::{Library, c_text, each_loaded_object};
use crate::base::settings;

/// `hid_t`, which has had 64 bits since HDF5 1.10.
pub(super) type Id = i64;
pub(super) type Pointer = *mut c_void;

const SONAMES: [&str; 3] = ["libtrexio.so", "libtrexio.so.2", "libtrexio.so.0"];

macro_rules! functions {
    ($($name:ident($($parameter:ty),*) -> $result:ty;)*) => {
        /// HDF5's functions and constants. All are looked up beforehand, so that reading never needs the loader.
        #[allow(non_snake_case, reason = "these are HDF5's own names")]
        pub(super) struct Hdf5 {
            $(pub(super) $name: unsafe extern "C" fn($($parameter),*) -> $result,)*
            /// The older interface to the error handler, which some builds leave out.
            pub(super) H5Eget_auto1: Option<unsafe extern "C" fn(*mut Pointer, *mut Pointer) -> c_int>,
            pub(super) H5Eset_auto1: Option<unsafe extern "C" fn(Pointer, Pointer) -> c_int>,
            /// These hold the ids of the types once a file has been opened.
            pub(super) double_type: *const Id,
            pub(super) int64_type: *const Id,
            pub(super) uint64_type: *const Id,
        }

        impl Hdf5 {
            fn of(library: Library) -> Result<Self> {
                // SAFETY: the signatures are those of `hdf5.h`, and each constant is a `hid_t`.
                unsafe {
                    check_version(symbol(library, "H5get_libversion")?)?;
                    Ok(Self {
                        $($name: symbol(library, stringify!($name))?,)*
                        H5Eget_auto1: library.function("H5Eget_auto1"),
                        H5Eset_auto1: library.function("H5Eset_auto1"),
                        double_type: symbol(library, "H5T_NATIVE_DOUBLE_g")?,
                        int64_type: symbol(library, "H5T_NATIVE_INT64_g")?,
                        uint64_type: symbol(library, "H5T_NATIVE_UINT64_g")?,
                    })
                }
            }
        }
    };
}

functions! {
    H5Aclose(Id) -> c_int;
    H5Aexists_by_name(Id, *const c_char, *const c_char, Id) -> c_int;
    H5Aget_space(Id) -> Id;
    H5Aget_storage_size(Id) -> u64;
    H5Aget_type(Id) -> Id;
    H5Aopen_by_name(Id, *const c_char, *const c_char, Id, Id) -> Id;
    H5Aread(Id, Id, Pointer) -> c_int;
    H5Dclose(Id) -> c_int;
    H5Dget_space(Id) -> Id;
    H5Dget_storage_size(Id) -> u64;
    H5Dget_type(Id) -> Id;
    H5Dopen2(Id, *const c_char, Id) -> Id;
    H5Dread(Id, Id, Id, Id, Id, Pointer) -> c_int;
    H5Eauto_is_v2(Id, *mut c_uint) -> c_int;
    H5Eclear2(Id) -> c_int;
    H5Eget_auto2(Id, *mut Pointer, *mut Pointer) -> c_int;
    H5Eset_auto2(Id, Pointer, Pointer) -> c_int;
    H5Fclose(Id) -> c_int;
    H5Fopen(*const c_char, c_uint, Id) -> Id;
    H5Lexists(Id, *const c_char, Id) -> c_int;
    H5Sclose(Id) -> c_int;
    H5Sget_simple_extent_dims(Id, *mut u64, *mut u64) -> c_int;
    H5Sget_simple_extent_ndims(Id) -> c_int;
    H5Sget_simple_extent_npoints(Id) -> i64;
    H5Tclose(Id) -> c_int;
    H5Tget_class(Id) -> c_int;
    H5Tget_sign(Id) -> c_int;
    H5Tget_size(Id) -> usize;
    H5Tis_variable_str(Id) -> c_int;
    H5free_memory(Pointer) -> c_int;
}

impl Hdf5 {
    /// The process's global HDF5, else that of a TREXIO which it has loaded, else any other HDF5 that it has loaded,
    /// else that of the installed TREXIO.
    pub(super) fn find() -> Result<Self> {
        // SAFETY: the symbol is not used.
        let has_hdf5 = |library: &Library| unsafe { library.function::<Pointer>("H5Fopen") }.is_some();
        let local = ["libtrexio", "libhdf5"].into_iter().flat_map(loaded_paths).filter_map(|it| Library::loaded(&it));
        Self::of(std::iter::once(Library::PROCESS).chain(local).find(has_hdf5).map_or_else(load_trexio, Ok)?)
    }
}

/// The paths of the loaded libraries whose names start with `stem`.
fn loaded_paths(stem: &str) -> Vec<String> {
    let mut paths = Vec::new();
    each_loaded_object(|object, _| {
        // SAFETY: the loader's name for an object is NUL-terminated.
        let path = unsafe { c_text(object.dlpi_name) };
        let is_match = Path::new(&path).file_name().and_then(OsStr::to_str).is_some_and(|it| it.starts_with(stem));
        paths.extend(is_match.then_some(path));
        false
    });
    paths
}

fn load_trexio() -> Result<Library> {
    if let Some(path) = &settings::get()?.trexio {
        return Library::open(path).map_err(|why| {
            error!(FERRY_ERROR_NOT_INSTALLED, "FERRY_TREXIO does not load ({why}); set it to the path of libtrexio.so")
        });
    }
    Library::open_first(SONAMES).map_err(|broken| {
        let cause = broken.map_or("was not found".into(), |why| format!("does not load ({why})"));
        error!(
            FERRY_ERROR_NOT_INSTALLED,
            "reading it needs the TREXIO library, and libtrexio.so {cause}; install Debian's libtrexio-dev, or \
             conda-forge's trexio and set FERRY_TREXIO to the path of its libtrexio.so"
        )
    })
}

/// # Safety
/// `T` is the true type of the symbol's address.
unsafe fn symbol<T: Copy>(library: Library, name: &str) -> Result<T> {
    // SAFETY: the caller's promise.
    unsafe { library.function(name) }.ok_or_else(|| {
        error!(
            FERRY_ERROR_NOT_INSTALLED,
            "the TREXIO or HDF5 in use lacks {name}; use a TREXIO that was built with a shared HDF5, 1.10 or later"
        )
    })
}

/// # Safety
/// The function is `H5get_libversion`.
unsafe fn check_version(get: unsafe extern "C" fn(*mut c_uint, *mut c_uint, *mut c_uint) -> c_int) -> Result<()> {
    let (mut major, mut minor, mut release) = (0, 0, 0);
    // SAFETY: the caller's promise.
    unsafe { get(&mut major, &mut minor, &mut release) };
    if (major, minor) < (1, 10) {
        fail!(
            FERRY_ERROR_NOT_INSTALLED,
            "the HDF5 in use is {major}.{minor}.{release}; use 1.10 or later, or TREXIO's text format"
        );
    }
    Ok(())
}
