//! Fill, prefix sum and sort, from C and on Fortran's arrays.

use std::ffi::{c_int, c_void};

use super::fortran::place;
use super::numbered;
use crate::arrays::{self, MAX_ELEMENT_BYTES, Number};
use crate::base::error::{Result, fail};
use crate::base::types::*;
use crate::capi::array_form::or_temporary;
use crate::capi::assignment;
use crate::capi::convert::{self, In};
use crate::capi::descriptor::{Class, Descriptor, Optional};
use crate::runtime::Pointer;
use crate::runtime::streams::Destination;

fn check_element_size(bytes: usize) -> Result<()> {
    match bytes {
        0 => fail!(FERRY_ERROR_INVALID_ARGUMENT, "an element has 0 bytes; pass the size of the value"),
        1..=MAX_ELEMENT_BYTES => Ok(()),
        _ => fail!(
            FERRY_ERROR_LIMIT,
            "an element has {bytes} bytes, and a fill takes at most {MAX_ELEMENT_BYTES}; fill the array in a kernel"
        ),
    }
}

fn number_of_code(code: i32, name: &str) -> Result<Number> {
    Ok(match code {
        FERRY_TYPE_I32 => Number::I32,
        FERRY_TYPE_U32 => Number::U32,
        FERRY_TYPE_I64 => Number::I64,
        FERRY_TYPE_U64 => Number::U64,
        FERRY_TYPE_F32 => Number::F32,
        FERRY_TYPE_F64 => Number::F64,
        _ => {
            fail!(FERRY_ERROR_INVALID_ARGUMENT, "{name} is {code}; pass FERRY_TYPE_I32, _U32, _I64, _U64, _F32 or _F64")
        }
    })
}

fn is_exclusive(mode: c_int) -> Result<bool> {
    if ![FERRY_INCLUSIVE, FERRY_EXCLUSIVE].contains(&mode) {
        fail!(FERRY_ERROR_INVALID_ARGUMENT, "mode is {mode}; pass FERRY_INCLUSIVE or FERRY_EXCLUSIVE");
    }
    Ok(mode == FERRY_EXCLUSIVE)
}

pub(crate) unsafe fn ferry_fill(
    array: Pointer,
    count: i64,
    value: In<c_void>,
    element_size: usize,
    device: c_int,
    stream: ferry_stream,
) -> Result<()> {
    let (destination, count) = (Destination::new(numbered(device)?, stream)?, convert::count(count, "count")?);
    check_element_size(element_size)?;
    arrays::fill(array, count, value.into_bytes().host_slice(element_size)?, &destination)
}

pub(crate) unsafe fn ferry_prefix_sum(
    sums: Pointer,
    terms: Pointer,
    count: i64,
    element_type: i32,
    mode: c_int,
    device: c_int,
    stream: ferry_stream,
) -> Result<()> {
    let (destination, count) = (Destination::new(numbered(device)?, stream)?, convert::count(count, "count")?);
    arrays::prefix_sum(
        [sums, terms],
        count,
        number_of_code(element_type, "element_type")?,
        is_exclusive(mode)?,
        &destination,
    )
}

pub(crate) unsafe fn ferry_sort_by_key(
    keys: Pointer,
    values: Pointer,
    count: i64,
    key_type: i32,
    value_size: usize,
    key_bits: c_int,
    device: c_int,
    stream: ferry_stream,
) -> Result<()> {
    let (destination, count) = (Destination::new(numbered(device)?, stream)?, convert::count(count, "count")?);
    let values = (!values.is_null() || value_size != 0).then_some((values, value_size));
    let keys = (keys, number_of_code(key_type, "key_type")?);
    arrays::sort_by_key(keys, values, count, convert::count(key_bits, "key_bits")?, &destination)
}

fn destination(device: &Optional, stream: &Optional) -> Result<Destination> {
    place(device, stream).and_then(|(device, stream)| Destination::new(device, stream))
}

/// The number of elements that a call uses of a contiguous array: `count`, or else all of them.
fn length(array: &Descriptor, count: &Optional) -> Result<usize> {
    Ok(array.section(count.integer()?)?.contiguous()?.checked_div(array.element_size()).unwrap_or(0))
}

/// The length of two arrays, which must agree unless `count` is given.
fn common_length(first: &Descriptor, second: &Descriptor, count: &Optional) -> Result<usize> {
    let lengths = [length(first, count)?, length(second, count)?];
    if lengths[0] != lengths[1] {
        let ([first, second], [len, other_len]) = ([first, second].map(|array| array.pointer().name), lengths);
        fail!(
            FERRY_ERROR_INVALID_ARGUMENT,
            "{first} has {len} elements, but {second} has {other_len}; pass sections of one size, or give count"
        );
    }
    Ok(lengths[0])
}

fn number_of_array(array: &Descriptor) -> Result<Number> {
    Ok(match (array.class(), array.element_size()) {
        (Class::Integer, 4) => Number::I32,
        (Class::Integer, 8) => Number::I64,
        (Class::Real, 4) => Number::F32,
        (Class::Real, 8) => Number::F64,
        _ => fail!(FERRY_ERROR_INVALID_ARGUMENT, "{} must be integers or reals, of 4 or 8 bytes", array.pointer().name),
    })
}

pub(crate) unsafe fn ferry_fortran_fill(
    array: Optional,
    value: Optional,
    device: Optional,
    stream: Optional,
    count: Optional,
) -> Result<()> {
    let (destination, array) = (destination(&device, &stream)?, array.required()?);
    let count = length(&array, &count)?;
    check_element_size(array.element_size())?;
    let element = assignment::converted(&value.required()?, &array)?;
    arrays::fill(array.pointer(), count, &element, &destination).map_err(or_temporary)
}

pub(crate) unsafe fn ferry_fortran_prefix_sum(
    sums: Optional,
    terms: Optional,
    mode: Optional,
    device: Optional,
    stream: Optional,
    count: Optional,
) -> Result<()> {
    let (destination, sums, terms) = (destination(&device, &stream)?, sums.required()?, terms.required()?);
    let (count, number) = (common_length(&sums, &terms, &count)?, number_of_array(&terms)?);
    if number_of_array(&sums)? != number {
        fail!(FERRY_ERROR_INVALID_ARGUMENT, "sums and terms differ in type or kind; declare them alike");
    }
    let is_exclusive = is_exclusive(mode.required()?.integer()?)?;
    arrays::prefix_sum([sums.pointer(), terms.pointer()], count, number, is_exclusive, &destination)
        .map_err(or_temporary)
}

pub(crate) unsafe fn ferry_fortran_sort_by_key(
    keys: Optional,
    values: Optional,
    key_bits: Optional,
    device: Optional,
    stream: Optional,
    count: Optional,
) -> Result<()> {
    let (destination, keys, values) = (destination(&device, &stream)?, keys.required()?, values.get()?);
    let count = common_length(&keys, &values.unwrap_or(keys), &count)?;
    let (keys, key_bits) = ((keys.pointer(), number_of_array(&keys)?), key_bits.integer()?.unwrap_or(0));
    let values = values.map(|values| (values.pointer(), values.element_size()));
    arrays::sort_by_key(keys, values, count, key_bits, &destination).map_err(or_temporary)
}
