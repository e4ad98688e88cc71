//! Fortran's C descriptors, as gfortran and flang lay them out. `include/ferry_descriptor.c`
//! rewrites any other compiler's into gfortran's.

use std::ffi::c_int;

use smallvec::SmallVec;

use super::convert::{FromC, In};
use crate::base::error::{Result, error, fail};
use crate::base::types::ferry_descriptor;
use crate::runtime::{Pointer, Section};

const GFORTRAN: c_int = 1;
/// flang counts versions by date, from this one on.
const FLANG: c_int = 20180515;

#[repr(C)]
struct Header {
    address: usize,
    element_size: usize,
    version: c_int,
    rank: u8,
    /// gfortran: attribute, type, kind. flang: type, attribute, flags.
    codes: [u8; 3],
}

#[repr(C)]
struct Dimension {
    lower_bound: isize,
    extent: isize,
    stride: isize,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Class {
    Integer,
    Logical,
    Real,
    Complex,
    Character,
    CPointer,
    Other,
}

/// An argument that came by descriptor, or was left out.
pub(super) struct Optional(In<ferry_descriptor>, &'static str);

impl FromC<*const ferry_descriptor> for Optional {
    unsafe fn from_c(value: *const ferry_descriptor, name: &'static str) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { In::from_c(value, name) }, name)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Descriptor<'a> {
    header: &'a Header,
    dimensions: &'a [Dimension],
    name: &'static str,
}

impl Optional {
    #[inline]
    pub(super) fn get(&self) -> Result<Option<Descriptor<'_>>> {
        let Some((descriptor, name)) = self.0.optional() else { return Ok(None) };
        // SAFETY: the compiler passes a whole descriptor, and those that we know start alike.
        let header = unsafe { &*descriptor.cast::<Header>() };
        if header.version != GFORTRAN && header.version < FLANG {
            fail!(
                FERRY_ERROR_UNSUPPORTED,
                "{name} has a Fortran descriptor of version {}; build ferry.F90 with -DFERRY_PORTABLE_DESCRIPTORS, \
                 and ferry_descriptor.c with it",
                header.version
            );
        }
        // SAFETY: as many dimensions as the rank follow the header.
        let dimensions =
            unsafe { std::slice::from_raw_parts(descriptor.cast::<Header>().add(1).cast(), header.rank.into()) };
        let descriptor = Descriptor { header, dimensions, name };
        // gfortran passes a variable's address but an expression's value, and the descriptor does not say which.
        if descriptor.class() == Class::CPointer && descriptor.is_scalar() {
            fail!(
                FERRY_ERROR_INVALID_ARGUMENT,
                "{name} is a type(c_ptr); make it an array with c_f_pointer, or use this call's _ptr form"
            );
        }
        Ok(Some(descriptor))
    }

    pub(super) fn required(&self) -> Result<Descriptor<'_>> {
        self.get()?.ok_or_else(|| error!(FERRY_ERROR_INVALID_ARGUMENT, "{} is absent or not allocated", self.1))
    }

    /// A scalar integer of any kind.
    pub(super) fn integer<T: TryFrom<i64>>(&self) -> Result<Option<T>> {
        self.get()?.map(|descriptor| descriptor.integer()).transpose()
    }
}

impl Descriptor<'_> {
    pub(super) fn class(&self) -> Class {
        match (self.header.version, self.header.codes) {
            (GFORTRAN, [_, 1, _]) => Class::Integer,
            (GFORTRAN, [_, 2, _]) => Class::Logical,
            (GFORTRAN, [_, 3, _]) => Class::Real,
            (GFORTRAN, [_, 4, _]) => Class::Complex,
            (GFORTRAN, [_, 5, _]) => Class::Character,
            (GFORTRAN, [_, 7, _]) => Class::CPointer,
            (GFORTRAN, _) => Class::Other,
            // flang borrows the `int_least` codes for its wider logicals.
            (_, [12..=15 | 39, ..]) => Class::Logical,
            (_, [1..=24, ..]) => Class::Integer,
            (_, [25..=31, ..]) => Class::Real,
            (_, [32..=38, ..]) => Class::Complex,
            (_, [40, ..]) => Class::Character,
            (_, [41, ..]) => Class::CPointer,
            _ => Class::Other,
        }
    }

    pub(super) fn element_size(&self) -> usize {
        self.header.element_size
    }

    /// An intrinsic type and its kind. Programs often view complex numbers as reals, so those count as one.
    pub(super) fn intrinsic_type(&self) -> Option<(&'static str, usize)> {
        let bytes = self.element_size();
        match self.class() {
            Class::Integer => Some(("integer", bytes)),
            Class::Logical => Some(("logical", bytes)),
            Class::Real => Some(("real", bytes)),
            Class::Complex => Some(("real", bytes / 2)),
            _ => None,
        }
    }

    /// gfortran leaves the bounds of an array that was never allocated undefined. Its `[real ::]` has no address
    /// either, but has exactly these.
    pub(super) fn is_unallocated(&self) -> bool {
        let is_empty_list = matches!(self.dimensions, [Dimension { lower_bound: 0, extent: 0, stride }]
            if *stride as usize == self.element_size() && self.header.version == GFORTRAN);
        self.header.address == 0 && !is_empty_list
    }

    pub(super) fn is_scalar(&self) -> bool {
        self.dimensions.is_empty()
    }

    /// The last is -1 for an assumed size.
    pub(super) fn shape(&self) -> SmallVec<[isize; 4]> {
        self.dimensions.iter().map(|it| it.extent).collect()
    }

    /// The address of the first element.
    pub(super) fn pointer(&self) -> Pointer {
        Pointer::new(self.header.address, self.name)
    }

    pub(super) fn first_character(&self) -> Option<u8> {
        let is_text = self.class() == Class::Character && self.element_size() > 0 && self.header.address != 0;
        // SAFETY: the caller's variable has at least this byte.
        is_text.then(|| unsafe { (self.header.address as *const u8).read() })
    }

    /// The bits of element `index` of a scalar or a list, sign-extended; `None` if there is no such element of at most 8 bytes.
    pub(super) fn bits_of(&self, index: isize) -> Option<i64> {
        let offset = match self.dimensions {
            [] if index == 0 => 0,
            [list] if (0..list.extent).contains(&index) => index * list.stride,
            _ => return None,
        };
        let element = Pointer::new(self.header.address.wrapping_add_signed(offset), self.name);
        // SAFETY: the descriptor describes the caller's own variable, and the element is one of it.
        (self.header.address != 0).then(|| unsafe { element.read_bits(self.element_size()) })?
    }

    pub(super) fn integer<T: TryFrom<i64>>(&self) -> Result<T> {
        let name = self.name;
        let value = (self.class() == Class::Integer && self.is_scalar()).then(|| self.bits_of(0)).flatten();
        let value =
            value.ok_or_else(|| error!(FERRY_ERROR_INVALID_ARGUMENT, "{name} must be one integer, of any kind"))?;
        T::try_from(value)
            .map_err(|_| error!(FERRY_ERROR_INVALID_ARGUMENT, "{name} is {value}, which is negative or too large"))
    }

    /// One integer, or a list of up to three.
    pub(super) fn short_integer_list(&self) -> Result<SmallVec<[i64; 3]>> {
        let list = match (self.class(), self.dimensions) {
            (Class::Integer, []) => self.bits_of(0).map(|value| [value].into_iter().collect()),
            (Class::Integer, [only @ Dimension { extent: 1..=3, .. }]) => {
                (0..only.extent).map(|at| self.bits_of(at)).collect()
            }
            _ => None,
        };
        list.ok_or_else(|| {
            error!(FERRY_ERROR_INVALID_ARGUMENT, "{} must be one to three integers, as in [n, m]", self.name)
        })
    }

    /// The elements, wherever they lie. With `count`, that many in a row from the first one on.
    pub(super) fn section(&self, count: Option<usize>) -> Result<Section> {
        let (name, pointer, element_size) = (self.name, self.pointer(), self.header.element_size);
        if self.is_unallocated() {
            fail!(FERRY_ERROR_INVALID_ARGUMENT, "{name} is not allocated or not associated");
        }
        let assumed_size = self.is_assumed_size();
        if let Some(count) = count {
            if !self.is_scalar()
                && !assumed_size
                && count.saturating_mul(element_size) > self.section(None)?.contiguous()?
            {
                fail!(FERRY_ERROR_OUT_OF_RANGE, "count is {count}, but {name} has fewer elements");
            }
            return Section::new(pointer, element_size, [(count, element_size as isize)]);
        }
        if assumed_size {
            fail!(
                FERRY_ERROR_INVALID_ARGUMENT,
                "{name} is an assumed-size array, a(*), whose size is unknown; pass a(1:n), or give count"
            );
        }
        // gfortran gives empty dimensions negative extents.
        Section::new(pointer, element_size, self.dimensions.iter().map(|it| (it.extent.max(0) as usize, it.stride)))
    }

    /// A last extent of -1 means `a(*)`, unless another dimension is empty. gfortran's `z(3:1)` looks the same.
    pub(super) fn is_assumed_size(&self) -> bool {
        self.header.address != 0
            && self
                .dimensions
                .split_last()
                .is_some_and(|(last, rest)| last.extent == -1 && rest.iter().all(|it| it.extent > 0))
    }
}
