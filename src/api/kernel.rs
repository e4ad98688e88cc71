//! Users' kernels and their arguments.

use std::ffi::c_int;
use std::marker::PhantomData;

use super::buffer::{Buffer, Number};
use super::device::Device;
use super::{c_string, check};
use crate::base::error::Result;
use crate::sys::*;

/// One argument of a kernel. It borrows what it points to.
#[repr(transparent)]
pub struct Arg<'a>(ferry_arg, PhantomData<&'a mut ()>);

impl<'a> Arg<'a> {
    /// A number that is passed by value.
    pub fn value<T: Number>(value: T) -> Self {
        Self(ferry_arg { kind: FERRY_KIND_VALUE, r#type: T::TYPE, bytes: 0, bits: value.bits() }, PhantomData)
    }

    /// An array, which the kernel may write unless its parameter is `const`.
    pub fn buffer<T: Number>(buffer: &'a Buffer<T>) -> Self {
        Self::pointer(buffer.as_ptr(), buffer.len())
    }

    /// The variable that receives a reduction's result.
    pub fn result<T: Number>(variable: &'a mut T) -> Self {
        Self::pointer(variable, 1)
    }

    /// The array that receives the results of a reduction of several numbers.
    pub fn results<T: Number>(array: &'a mut [T]) -> Self {
        Self::pointer(array.as_mut_ptr(), array.len())
    }

    /// A structure or a complex number that is passed by value. `T` must be `#[repr(C)]`, with the kernel's members.
    pub fn structure<T: Copy>(value: &'a T) -> Self {
        // SAFETY: the call only stores the address and the size.
        Self(unsafe { ferry_arg_struct(std::ptr::from_ref(value).cast(), size_of::<T>()) }, PhantomData)
    }

    fn pointer<T: Number>(address: *mut T, len: usize) -> Self {
        let bytes = (len * size_of::<T>()) as u64;
        Self(ferry_arg { kind: FERRY_KIND_POINTER, r#type: T::TYPE, bytes, bits: address as u64 }, PhantomData)
    }
}

/// A kernel: the body of a parallel loop, written in C.
pub struct Kernel(ferry_kernel);

impl Kernel {
    /// Compiles the `FERRY_KERNEL` function `name` of `source`.
    ///
    /// The source is trusted, as a program given to [`std::process::Command`] is: on the CPU, a C constructor
    /// in it would run here.
    pub fn new(source: &str, name: &str) -> Result<Self> {
        let (source, name, mut handle) = (c_string(source, "source")?, c_string(name, "name")?, 0);
        // SAFETY: both texts are NUL-terminated.
        check(unsafe { ferry_kernel_create(source.as_ptr(), name.as_ptr(), &mut handle) }).map(|()| Self(handle))
    }

    /// The same, with `-I FOLDER` and `-D NAME=VALUE` options, which are split and quoted as in a shell.
    pub fn with_options(source: &str, name: &str, options: &str) -> Result<Self> {
        let (source, name, options) =
            (c_string(source, "source")?, c_string(name, "name")?, c_string(options, "options")?);
        let mut handle = 0;
        // SAFETY: the three texts are NUL-terminated.
        check(unsafe {
            ferry_kernel_create_with_options(source.as_ptr(), name.as_ptr(), options.as_ptr(), &mut handle)
        })?;
        Ok(Self(handle))
    }

    /// Runs the kernel for every index below `extent`, and waits.
    ///
    /// # Safety
    /// ferry checks the arguments, but cannot check the C: it must stay inside its arrays, its
    /// iterations must not race, and no other thread may be using the arrays that it writes.
    pub unsafe fn run(&self, device: Device, extent: &[i64], arguments: &[Arg]) -> Result<()> {
        let [rank, argc] = [extent.len(), arguments.len()].map(|len| c_int::try_from(len).unwrap_or(c_int::MAX));
        // SAFETY: the caller guarantees that the kernel is sound, and an `Arg` has the layout of a `ferry_arg`.
        check(unsafe {
            ferry_parallel_for(self.0, rank, extent.as_ptr(), argc, arguments.as_ptr().cast(), device.0, FERRY_SYNC)
        })
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        // SAFETY: the call takes no pointer.
        unsafe { ferry_kernel_destroy(self.0) };
    }
}
