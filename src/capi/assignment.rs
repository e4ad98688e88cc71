//! Converts a Fortran scalar to the element type of an array, as an assignment would.

use super::descriptor::{Class, Descriptor};
use crate::base::error::{Result, fail};
use crate::runtime::access::check_host_array;

/// The bytes of `value` as an element of `array`. Unlike an assignment, it refuses to drop a fraction, an imaginary
/// part, or an integer's high bits.
pub(super) fn converted(value: &Descriptor, array: &Descriptor) -> Result<Vec<u8>> {
    let (pointer, size) = (value.pointer(), array.element_size());
    if !value.is_scalar() || pointer.is_null() {
        fail!(FERRY_ERROR_INVALID_ARGUMENT, "{} must be a scalar", pointer.name);
    }
    check_host_array::<u8>(pointer, value.element_size(), false)?;
    // SAFETY: the descriptor describes the caller's own variable, which is host memory.
    let given = unsafe { std::slice::from_raw_parts(pointer.address() as *const u8, value.element_size()) };
    let integer = value.bits_of(0);
    let (real_part, imaginary_part) = given.split_at(given.len() / 2);
    let element = match (value.class(), array.class()) {
        (from, to) if from == to && given.len() == size => Some(given.into()),
        (Class::Integer, Class::Integer) | (Class::Logical, Class::Logical) => {
            integer.and_then(|it| from_integer(it, size))
        }
        (Class::Integer, Class::Real) => integer.and_then(|it| from_real(it as f64, size)),
        (Class::Integer, Class::Complex) => integer.and_then(|it| from_complex(it as f64, 0.0, size)),
        (Class::Real, Class::Real) => to_real(given).and_then(|it| from_real(it, size)),
        (Class::Real, Class::Complex) => to_real(given).and_then(|it| from_complex(it, 0.0, size)),
        (Class::Complex, Class::Complex) => {
            to_real(real_part).zip(to_real(imaginary_part)).and_then(|(re, im)| from_complex(re, im, size))
        }
        _ => None,
    };
    let Some(element) = element else {
        fail!(
            FERRY_ERROR_INVALID_ARGUMENT,
            "{} does not fit in an element of {}; give it the array's type and kind",
            pointer.name,
            array.pointer().name
        );
    };
    Ok(element)
}

fn from_integer(number: i64, size: usize) -> Option<Vec<u8>> {
    let fits = size >= 8 || [0, -1].contains(&(number >> (8 * size - 1)));
    i128::from(number).to_le_bytes().get(..size).filter(|_| fits).map(Vec::from)
}

fn to_real(bytes: &[u8]) -> Option<f64> {
    let single = || bytes.try_into().ok().map(|bytes| f32::from_ne_bytes(bytes).into());
    bytes.try_into().ok().map(f64::from_ne_bytes).or_else(single)
}

fn from_real(number: f64, size: usize) -> Option<Vec<u8>> {
    match size {
        4 if (number as f32).is_finite() == number.is_finite() => Some((number as f32).to_ne_bytes().into()),
        8 => Some(number.to_ne_bytes().into()),
        _ => None,
    }
}

fn from_complex(real: f64, imaginary: f64, size: usize) -> Option<Vec<u8>> {
    Some([from_real(real, size / 2)?, from_real(imaginary, size / 2)?].concat())
}
