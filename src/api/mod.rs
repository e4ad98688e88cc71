//! A small safe API. It goes through the C entry points, so a Rust program shares the one runtime
//! with any C or Fortran library in its process.

mod basis;
mod buffer;
mod device;
mod kernel;
mod walkers;
mod wave_function;

use std::ffi::{CString, c_int};

pub use basis::Basis;
pub use buffer::{Buffer, Number};
pub use device::{Device, DeviceInfo};
pub use kernel::{Arg, Kernel};
pub use walkers::Walkers;
pub use wave_function::{Jastrow, WaveFunction};

use crate::base::error::{Error, Result, error};
use crate::base::library::c_text;
use crate::sys::*;

/// Turns the status of a call in [`sys`](crate::sys) into a result.
pub fn check(status: c_int) -> Result<()> {
    if status == FERRY_SUCCESS { Ok(()) } else { Err(last_error()) }
}

fn last_error() -> Error {
    // SAFETY: the calls have no preconditions, and the text is NUL-terminated.
    unsafe { Error::new(ferry_last_status(), c_text(ferry_last_error())) }
}

fn c_string(bytes: impl Into<Vec<u8>>, name: &str) -> Result<CString> {
    CString::new(bytes).map_err(|_| error!(FERRY_ERROR_INVALID_ARGUMENT, "{name} holds a NUL byte"))
}

/// Returns a C structure that `fill` has filled in. It starts as zero, except for its leading size field.
///
/// # Safety
/// `T` starts with a `usize`, zero is valid for all its fields, and `fill` writes only a `T`.
unsafe fn fill_struct<T>(fill: impl FnOnce(*mut T) -> c_int) -> Result<T> {
    // SAFETY: the caller guarantees that zero is a valid `T`, and that `T` starts with a `usize`.
    unsafe {
        let mut value: T = std::mem::zeroed();
        (&raw mut value).cast::<usize>().write(size_of::<T>());
        check(fill(&mut value)).map(|()| value)
    }
}
