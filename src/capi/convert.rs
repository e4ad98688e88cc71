//! Turns the arguments of a C call into checked Rust values.

use std::ffi::{CStr, OsStr, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::sized::{self, Growable};
use crate::base::error::{Error, Result, error, fail};
use crate::runtime::Pointer;
use crate::runtime::access::check_host_array;

pub(super) trait FromC<C> {
    /// # Safety
    /// A pointer is NULL, or valid for all that the header says of it, for as long as it says.
    unsafe fn from_c(value: C, name: &'static str) -> Self;
}

macro_rules! numbers {
    ($($type:ty),*) => {$(
        impl FromC<$type> for $type {
            unsafe fn from_c(value: $type, _: &'static str) -> Self {
                value
            }
        }
    )*};
}
numbers!(c_char, i32, u32, i64, u64, usize, f32, f64);

impl<T> FromC<*const T> for Pointer {
    unsafe fn from_c(value: *const T, name: &'static str) -> Self {
        Pointer::new(value as usize, name)
    }
}

impl<T> FromC<*mut T> for Pointer {
    unsafe fn from_c(value: *mut T, name: &'static str) -> Self {
        Pointer::new(value as usize, name)
    }
}

/// Host memory that the call reads.
pub(super) struct In<T>(*const T, &'static str);

/// Host memory that the call writes, on success only.
pub(super) struct Out<T>(*mut T, &'static str);

impl<T> FromC<*const T> for In<T> {
    unsafe fn from_c(value: *const T, name: &'static str) -> Self {
        Self(value, name)
    }
}

impl<T> FromC<*mut T> for Out<T> {
    unsafe fn from_c(value: *mut T, name: &'static str) -> Self {
        Self(value, name)
    }
}

#[cold]
fn null(name: &str) -> Error {
    error!(FERRY_ERROR_INVALID_ARGUMENT, "{name} is NULL; pass a valid pointer")
}

/// A count that must not be negative.
#[inline]
pub(super) fn count(value: impl Into<i64>, name: &str) -> Result<usize> {
    let value = value.into();
    usize::try_from(value)
        .map_err(|_| error!(FERRY_ERROR_INVALID_ARGUMENT, "{name} is {value}; it must not be negative"))
}

/// The `len` values at `pointer`, which borrows them. An empty array needs no pointer.
///
/// # Safety
/// The pointer is NULL, or has `len` readable values.
#[inline]
unsafe fn slice<'a, T>(pointer: &'a *const T, name: &str, len: usize) -> Result<&'a [T]> {
    match len {
        0 => Ok(&[]),
        _ if pointer.is_null() => Err(null(name)),
        // SAFETY: the caller's promise.
        _ => Ok(unsafe { std::slice::from_raw_parts(*pointer, len) }),
    }
}

/// Like [`slice`], for an array that users might have put on a device by mistake.
///
/// # Safety
/// If the pointer is plain host memory, it has `len` readable values.
pub(super) unsafe fn host_slice<'a, T>(pointer: &'a *const T, name: &'static str, len: usize) -> Result<&'a [T]> {
    check_host_array::<T>(Pointer::new(*pointer as usize, name), len, false)?;
    // SAFETY: the caller's promise, and ferry's own memory has just been checked.
    unsafe { slice(pointer, name, len) }
}

impl<T> In<T> {
    /// # Safety
    /// The header gives the argument `len` values.
    #[inline]
    pub(super) unsafe fn slice(&self, len: usize) -> Result<&[T]> {
        // SAFETY: the caller's promise, and the one taken in `from_c`.
        unsafe { slice(&self.0, self.1, len) }
    }

    /// # Safety
    /// The header gives the argument `len` values.
    pub(super) unsafe fn host_slice(&self, len: usize) -> Result<&[T]> {
        // SAFETY: the caller's promise, and the one taken in `from_c`.
        unsafe { host_slice(&self.0, self.1, len) }
    }

    /// A structure that starts with its size.
    pub(super) fn sized(&self) -> Result<T>
    where
        T: Growable,
    {
        // SAFETY: the promise taken in `from_c`.
        if self.0.is_null() { Err(null(self.1)) } else { unsafe { sized::read(self.0, self.1) } }
    }

    pub(super) fn optional(&self) -> Option<(*const T, &'static str)> {
        (!self.0.is_null()).then_some((self.0, self.1))
    }
}

impl In<c_void> {
    pub(super) fn into_bytes(self) -> In<u8> {
        In(self.0.cast(), self.1)
    }
}

impl In<c_char> {
    pub(super) fn bytes(&self) -> Result<&[u8]> {
        // SAFETY: the promise taken in `from_c`: the text is NUL-terminated.
        if self.0.is_null() { Err(null(self.1)) } else { Ok(unsafe { CStr::from_ptr(self.0) }.to_bytes()) }
    }

    pub(super) fn text(&self) -> Result<std::borrow::Cow<'_, str>> {
        self.bytes().map(String::from_utf8_lossy)
    }

    pub(super) fn path(&self) -> Result<&Path> {
        self.bytes().map(|bytes| OsStr::from_bytes(bytes).as_ref())
    }
}

impl<T: Copy> Out<T> {
    /// Checks the pointer first, so that nothing is created for a result that has nowhere to go.
    pub(super) fn set(self, make: impl FnOnce() -> Result<T>) -> Result<()> {
        if self.0.is_null() {
            return Err(null(self.1));
        }
        let value = make()?;
        // SAFETY: the promise taken in `from_c`.
        unsafe { self.0.write(value) };
        Ok(())
    }

    /// Fills a structure that starts with its size. The size comes back as that of the part filled.
    pub(super) fn set_sized(self, make: impl FnOnce(usize) -> Result<T>) -> Result<()>
    where
        T: Growable,
    {
        // SAFETY: the promise taken in `from_c`.
        if self.0.is_null() { Err(null(self.1)) } else { unsafe { sized::write(self.0, self.1, make) } }
    }

    /// Checks an array that has room for `room` elements, and gives the first `len` to fill.
    ///
    /// # Safety
    /// The header gives the argument `room` values.
    pub(super) unsafe fn host_slice(&mut self, len: usize, room: usize) -> Result<&mut [T]> {
        if room < len {
            fail!(FERRY_ERROR_OUT_OF_RANGE, "{} has room for {room} values, but {len} are needed", self.1);
        }
        check_host_array::<T>(Pointer::new(self.0 as usize, self.1), len, true)?;
        // SAFETY: the caller's promise, and the one taken in `from_c`. The check has refused NULL.
        Ok(if len == 0 { &mut [] } else { unsafe { std::slice::from_raw_parts_mut(self.0, len) } })
    }

    /// # Safety
    /// The header gives the argument `N` values.
    pub(super) unsafe fn into_array<const N: usize>(self) -> Out<[T; N]> {
        Out(self.0.cast(), self.1)
    }

    pub(super) fn is_null(&self) -> bool {
        self.0.is_null()
    }
}
