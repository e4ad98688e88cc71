//! The arguments of a launch, as callers give them.

use std::fmt;

use smallvec::SmallVec;

use crate::base::error::{Error, Result, error, fail};
use crate::language::parse::{Class, Parameter, Role, ScalarType};
use crate::runtime::Pointer;

pub(crate) struct Arguments<'a> {
    pub(crate) list: &'a [Argument],
    /// Gives the extents of the Fortran array at a position, the fastest first.
    pub(crate) extents: &'a dyn Fn(usize) -> SmallVec<[isize; 4]>,
}

/// The type of a caller's number.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Element {
    pub(crate) is_float: bool,
    pub(crate) bytes: usize,
}

#[derive(Clone, Copy)]
pub(crate) enum Argument {
    /// Integers are sign-extended.
    Value {
        element: Element,
        bits: u64,
    },
    Array {
        pointer: Pointer,
        bytes: Option<usize>,
        element: Option<Element>,
        size: StatedSize,
    },
    /// A Fortran scalar: a value, a reduction's result or an array's first element, as the signature wants.
    Variable {
        pointer: Pointer,
        element: Element,
    },
    /// A structure or a complex number. To flang, a `type(c_ptr)` is one too.
    Structure {
        pointer: Pointer,
        bytes: usize,
        /// The type of a Fortran complex number's parts.
        part: Option<Element>,
        /// Whether it is a Fortran scalar, which is passed by value or by address as the signature wants.
        is_variable: bool,
    },
}

/// What the caller says of the size of an array's elements.
#[derive(Clone, Copy)]
pub(crate) enum StatedSize {
    Unknown,
    ByCaller(usize),
    OfFortranArray(usize),
    OfFortranScalar(usize),
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.is_float, self.bytes) {
            (true, 8) => f.write_str("double (an 8-byte real)"),
            (true, 4) => f.write_str("float (a 4-byte real)"),
            (true, bytes) => write!(f, "a {bytes}-byte real"),
            (false, bytes) => write!(f, "a {}-bit integer", 8 * bytes),
        }
    }
}

impl Element {
    pub(super) fn is(self, number: ScalarType) -> bool {
        self == Self { is_float: number.class == Class::Float, bytes: number.bytes }
    }
}

/// The bits for a parameter of type `number`, if the value fits. Between integers of one size, the sign is the caller's affair.
#[inline]
pub(super) fn value(name: &str, number: ScalarType, element: Element, bits: u64) -> Result<u64> {
    let (value, width) = (bits as i64, 8 * number.bytes as u32);
    let fits = match number.class {
        Class::Bool => return Ok((value != 0).into()),
        _ if element.bytes == number.bytes => true,
        Class::Signed => width == 64 || (-1 << (width - 1)..1 << (width - 1)).contains(&value),
        _ => value >= 0 && (width == 64 || value >> width == 0),
    };
    if !fits {
        fail!(FERRY_ERROR_INVALID_ARGUMENT, "parameter {name} is {}, which cannot hold {value}", number.name);
    }
    Ok(bits)
}

#[cold]
pub(super) fn mismatch(parameter: &Parameter, argument: &Argument) -> Error {
    let (wanted, helper) = match parameter.role {
        Role::Value(number) => (
            number.name.into(),
            format!("ferry_arg_{}{}", if number.class == Class::Float { 'f' } else { 'i' }, 8 * number.bytes.max(4)),
        ),
        Role::Array { element, .. } => {
            (format!("an array of {}", element.map_or("structures", |it| it.name)), "ferry_arg_ptr".into())
        }
        Role::Reduction { scalar, .. } => {
            (format!("a reduction into a {}", scalar.name), "ferry_arg_ptr of a variable".into())
        }
        Role::Structure | Role::Shared => (
            format!("a {}, by value", if parameter.is_complex { "complex number" } else { "structure" }),
            "ferry_arg_struct".into(),
        ),
    };
    let (given, remedy) = match argument {
        Argument::Value { element, .. } => (format!("a value, {element}"), format!("use {helper}")),
        Argument::Variable { element, .. } => {
            (element.to_string(), "change one to match; 0.1d0 is a double, and 0.1 a float".into())
        }
        Argument::Structure { is_variable: false, .. } => ("a structure, by value".into(), format!("use {helper}")),
        Argument::Structure { part: Some(part), .. } => {
            (format!("complex, each part {part}"), "change one to match".into())
        }
        Argument::Structure { .. } => {
            ("of a derived type".into(), "if it is a type(c_ptr), make it an array with c_f_pointer".into())
        }
        Argument::Array { element: None, .. } => ("a pointer".into(), format!("use {helper}")),
        Argument::Array { element: Some(element), .. } => {
            (format!("an array, each element {element}"), "change one to match".into())
        }
    };
    error!(
        FERRY_ERROR_INVALID_ARGUMENT,
        "parameter {} is {wanted}, but its argument is {given}; {remedy}", parameter.name
    )
}
