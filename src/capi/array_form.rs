//! The arguments of an array form: Fortran's descriptors, checked and converted for the C call's implementation.

use std::ffi::c_char;
use std::marker::PhantomData;

use smallvec::SmallVec;

use super::convert::FromC;
use super::descriptor::{Class, Descriptor, Optional};
use crate::base::error::{Error, Result, error, fail};
use crate::base::status::{FERRY_ERROR_INVALID_POINTER, FERRY_ERROR_NOT_PRESENT};
use crate::runtime::Pointer;

/// A parameter that is marked `#[array]`. One that may be NULL or absent is an `Option` of this.
pub(super) struct ArrayArgument<T> {
    pub(super) pointer: Pointer,
    /// The number of elements. It is unknown from C, and for a scalar or an assumed-size array from Fortran.
    pub(super) len: Option<usize>,
    /// The extents in Fortran's order. The last is -1 for an assumed size. From C there are none.
    pub(super) shape: SmallVec<[isize; 4]>,
    /// Where the call's indices count from: 0 from C, and 1 with Fortran's arrays.
    pub(super) index_base: i64,
    element: PhantomData<T>,
}

/// The element type of an array that a built-in kernel uses.
pub(super) trait ArrayElement {
    const CLASS: Class;
    /// What a message calls several of them.
    const PLURAL: &str;
}

macro_rules! array_elements {
    ($($type:ty: $class:ident, $plural:literal;)*) => {$(
        impl ArrayElement for $type {
            const CLASS: Class = Class::$class;
            const PLURAL: &str = $plural;
        }
    )*};
}
array_elements! {
    f64: Real, "8-byte reals";
    i32: Integer, "4-byte integers";
    i64: Integer, "8-byte integers";
}

macro_rules! from_c_pointers {
    ($($pointer:ty),*) => {$(
        impl<T> FromC<$pointer> for ArrayArgument<T> {
            #[inline]
            unsafe fn from_c(value: $pointer, name: &'static str) -> Self {
                // SAFETY: the caller's promise.
                let pointer = unsafe { Pointer::from_c(value, name) };
                Self { pointer, len: None, shape: SmallVec::new(), index_base: 0, element: PhantomData }
            }
        }

        impl<T> FromC<$pointer> for Option<ArrayArgument<T>> {
            unsafe fn from_c(value: $pointer, name: &'static str) -> Self {
                // SAFETY: the caller's promise.
                (!value.is_null()).then(|| unsafe { ArrayArgument::from_c(value, name) })
            }
        }
    )*};
}
from_c_pointers!(*const T, *mut T);

/// A type that an implementation can take from a Fortran argument.
pub(super) trait FromDescriptor: Sized {
    fn from_descriptor(argument: &Optional) -> Result<Self>;
}

impl<T: ArrayElement> FromDescriptor for ArrayArgument<T> {
    #[inline]
    fn from_descriptor(argument: &Optional) -> Result<Self> {
        let array = argument.required()?;
        let (pointer, bytes) = kernel_array(&array)?;
        if (array.class(), array.element_size()) != (T::CLASS, size_of::<T>()) {
            fail!(
                FERRY_ERROR_INVALID_ARGUMENT,
                "{} must be an array of {}; for a type(c_ptr), use this call's _ptr form",
                pointer.name,
                T::PLURAL
            );
        }
        Ok(Self {
            pointer,
            len: bytes.map(|bytes| bytes / size_of::<T>()),
            shape: array.shape(),
            index_base: 1,
            element: PhantomData,
        })
    }
}

impl<T: ArrayElement> FromDescriptor for Option<ArrayArgument<T>> {
    fn from_descriptor(argument: &Optional) -> Result<Self> {
        argument.get()?.map(|_| ArrayArgument::from_descriptor(argument)).transpose()
    }
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        /// An absent integer is 0, so an absent stream is `FERRY_SYNC`.
        impl FromDescriptor for $type {
            #[inline]
            fn from_descriptor(argument: &Optional) -> Result<Self> {
                Ok(argument.integer()?.unwrap_or(0))
            }
        }
    )*};
}
integers!(i32, u32, i64, usize);

impl FromDescriptor for f64 {
    fn from_descriptor(argument: &Optional) -> Result<Self> {
        let Some(given) = argument.get()? else { return Ok(0.0) };
        let (pointer, is_real) = (given.pointer(), given.class() == Class::Real && given.is_scalar());
        match (is_real.then(|| given.bits_of(0)).flatten(), given.element_size()) {
            (Some(bits), 4) => Ok(f32::from_bits(bits as u32).into()),
            (Some(bits), 8) => Ok(f64::from_bits(bits as u64)),
            _ => fail!(FERRY_ERROR_INVALID_ARGUMENT, "{} must be one real, of 4 or 8 bytes", pointer.name),
        }
    }
}

impl FromDescriptor for c_char {
    #[inline]
    fn from_descriptor(argument: &Optional) -> Result<Self> {
        let given = argument.required()?;
        let letter = given.first_character().map(|letter| letter as c_char);
        letter.ok_or_else(|| error!(FERRY_ERROR_INVALID_ARGUMENT, "{} must be a character", given.pointer().name))
    }
}

/// Where an array for a kernel starts, and its size in bytes if that can be known. It must be contiguous.
#[inline]
pub(super) fn kernel_array(array: &Descriptor) -> Result<(Pointer, Option<usize>)> {
    let is_sized = !array.is_scalar() && !array.is_assumed_size();
    Ok((array.pointer(), is_sized.then(|| array.section(None)?.contiguous()).transpose()?))
}

/// Adds the cause that is particular to Fortran to a refusal of unmapped memory.
pub(super) fn or_temporary(error: Error) -> Error {
    if ![FERRY_ERROR_NOT_PRESENT, FERRY_ERROR_INVALID_POINTER].contains(&error.status()) {
        return error;
    }
    let cause = "If the array is mapped, this may be a temporary copy: the compiler makes one of an expression, and of a strided \
                 section that passes through an explicit-shape dummy";
    Error::new(error.status(), format!("{error}. {cause}"))
}
