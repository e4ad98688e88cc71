//! The calls that take Fortran arrays as they are.

use std::ffi::{c_char, c_int};

use smallvec::SmallVec;

use super::{ferry_get_map_count, ferry_get_mapped_ptr, ferry_target_is_accessible, ferry_target_is_present, numbered};
use crate::base::error::{Error, Result, error, fail};
use crate::base::types::*;
use crate::capi::array_form::{ArrayArgument, FromDescriptor, kernel_array, or_temporary};
use crate::capi::convert::In;
use crate::capi::descriptor::{Class, Descriptor, Optional};
use crate::capi::results::Count;
use crate::jit::{Argument, Arguments, Element, KERNELS, StatedSize};
use crate::qmc::orbitals::{Array, Basis, Quantity};
use crate::runtime::copy::{self, Side};
use crate::runtime::maps::Direction;
use crate::runtime::streams::{Destination, STREAMS};
use crate::runtime::{Device, Pointer, Section, runtime};

pub(super) fn device_or_default(device: &Optional) -> Result<&'static Device> {
    device.integer()?.map_or_else(|| runtime()?.default_device(), numbered)
}

/// Without a device, a stream brings its own.
#[inline]
pub(super) fn place(device: &Optional, stream: &Optional) -> Result<(&'static Device, ferry_stream)> {
    runtime()?;
    match stream.integer()?.unwrap_or(FERRY_SYNC) {
        stream if stream != FERRY_SYNC && device.get()?.is_none() => Ok((STREAMS.get(stream)?.device, stream)),
        stream => Ok((device_or_default(device)?, stream)),
    }
}

/// The elements of a variable that is to be mapped or copied.
fn section(array: &Optional, count: Option<&Optional>) -> Result<Section> {
    array.required()?.section(count.map(Optional::integer).transpose()?.flatten())
}

pub(super) fn whole(array: &Optional, count: Option<&Optional>) -> Result<(Pointer, usize)> {
    let section = section(array, count)?;
    Ok((section.lowest, section.contiguous()?))
}

fn first(array: &Optional) -> Result<Pointer> {
    array.required().map(|array| array.pointer())
}

fn map_flags(flags: &Optional) -> Result<u32> {
    flags.required()?.integer()
}

pub(crate) unsafe fn ferry_fortran_map_enter(
    array: Optional,
    flags: Optional,
    device: Optional,
    count: Optional,
) -> Result<()> {
    let (device, (host, bytes)) = (device_or_default(&device)?, whole(&array, Some(&count))?);
    device.map_enter(host, bytes, map_flags(&flags)?).map_err(or_temporary)?;
    let element = array.required()?.intrinsic_type().filter(|_| bytes > 0);
    element.map_or(Ok(()), |element| device.maps().warn_if_retyped(host, element))
}

pub(crate) unsafe fn ferry_fortran_map_exit(
    array: Optional,
    flags: Optional,
    device: Optional,
    count: Optional,
) -> Result<()> {
    let (device, (host, bytes)) = (device_or_default(&device)?, whole(&array, Some(&count))?);
    device.map_exit(host, bytes, map_flags(&flags)?).map_err(or_temporary)
}

pub(crate) fn ferry_fortran_get_map_count(array: Optional, device: Optional) -> Result<Count<i64>> {
    ferry_get_map_count(first(&array)?, device_or_default(&device)?.number)
}

unsafe fn update(direction: Direction, [array, device, stream, flags, count]: [Optional; 5]) -> Result<()> {
    let (device, stream) = place(&device, &stream)?;
    device
        .update(&section(&array, Some(&count))?, direction, flags.integer()?.unwrap_or(0), stream)
        .map_err(or_temporary)
}

pub(crate) unsafe fn ferry_fortran_update_to(
    array: Optional,
    device: Optional,
    stream: Optional,
    flags: Optional,
    count: Optional,
) -> Result<()> {
    update(Direction::To, [array, device, stream, flags, count])
}

pub(crate) unsafe fn ferry_fortran_update_from(
    array: Optional,
    device: Optional,
    stream: Optional,
    flags: Optional,
    count: Optional,
) -> Result<()> {
    update(Direction::From, [array, device, stream, flags, count])
}

pub(crate) fn ferry_fortran_target_is_present(array: Optional, device: Optional) -> Result<bool> {
    let (device, described) = (device_or_default(&device)?, array.required()?);
    if described.is_assumed_size() || described.is_unallocated() {
        return ferry_target_is_present(first(&array)?, device.number);
    }
    // An array of no elements is present everywhere, as in flang.
    let section = described.section(None)?;
    Ok(section.span_bytes == 0 || device.is_host || device.maps().holds(section.lowest.span(0, section.span_bytes)?))
}

pub(crate) fn ferry_fortran_target_is_accessible(array: Optional, device: Optional) -> Result<bool> {
    if array.required()?.is_unallocated() {
        return Ok(false);
    }
    let section = section(&array, None)?;
    ferry_target_is_accessible(section.lowest, section.span_bytes, device_or_default(&device)?.number)
}

pub(crate) fn ferry_fortran_get_mapped_ptr(array: Optional, device: Optional) -> Result<usize> {
    ferry_get_mapped_ptr(first(&array)?, device_or_default(&device)?.number)
}

pub(crate) unsafe fn ferry_fortran_target_associate_ptr(
    array: Optional,
    device_ptr: Pointer,
    device: Optional,
) -> Result<()> {
    let (device, (host, bytes)) = (device_or_default(&device)?, whole(&array, None)?);
    if bytes == 0 { Ok(()) } else { device.associate(host, device_ptr, bytes, 0) }
}

pub(crate) fn ferry_fortran_target_disassociate_ptr(array: Optional, device: Optional) -> Result<()> {
    let device = device_or_default(&device)?;
    if section(&array, None).is_ok_and(|section| section.span_bytes == 0) {
        Ok(())
    } else {
        device.disassociate(first(&array)?)
    }
}

pub(crate) fn ferry_fortran_target_prefetch(array: Optional, device: Optional, stream: Optional) -> Result<()> {
    let ((device, stream), section) = (place(&device, &stream)?, section(&array, None)?);
    copy::prefetch(section.lowest, section.span_bytes, device, stream)
}

unsafe fn copy_whole(direction: Direction, device_ptr: Pointer, [array, device, stream]: [Optional; 3]) -> Result<()> {
    let ((device, stream), (host, bytes)) = (place(&device, &stream)?, whole(&array, None)?);
    let (on_device, on_host) =
        (Side { pointer: device_ptr, device }, Side { pointer: host, device: runtime()?.host() });
    let (dst, src) = if direction == Direction::To { (on_device, on_host) } else { (on_host, on_device) };
    copy::contiguous(dst, src, bytes, [0, 0], &Destination::new(device, stream)?)
}

pub(crate) unsafe fn ferry_fortran_copy_to_device(
    device_ptr: Pointer,
    array: Optional,
    device: Optional,
    stream: Optional,
) -> Result<()> {
    copy_whole(Direction::To, device_ptr, [array, device, stream])
}

pub(crate) unsafe fn ferry_fortran_copy_from_device(
    array: Optional,
    device_ptr: Pointer,
    device: Optional,
    stream: Optional,
) -> Result<()> {
    copy_whole(Direction::From, device_ptr, [array, device, stream])
}

unsafe fn evaluate(
    quantity: Quantity,
    basis: ferry_basis,
    [transp, point_num, coord, out, stream]: [Optional; 5],
) -> Result<()> {
    runtime()?;
    let letter = c_char::from_descriptor(&transp)
        .map_err(|_| error!(FERRY_ERROR_INVALID_ARGUMENT, "transp must be the character 'N' or 'T'"))?
        as u8;
    let (points, stream) = (point_num.required()?.integer()?, ferry_stream::from_descriptor(&stream)?);
    Basis::with(basis, |in_use| {
        let (coord, out) = (ArrayArgument::<f64>::from_descriptor(&coord)?, ArrayArgument::from_descriptor(&out)?);
        if points > 0 {
            check_coord_shape(&coord.shape, letter, points)?;
            check_out_shape(&out.shape, quantity, &in_use.basis)?;
        }
        let [coord, out] = [coord, out].map(|array| Array { pointer: array.pointer, len: array.len });
        in_use.evaluate(quantity, letter, points, coord, out, stream).map_err(or_temporary)
    })
}

/// An array with a shape must lie as ferry reads it. The points may take several dimensions.
fn check_coord_shape(shape: &[isize], transp: u8, points: usize) -> Result<()> {
    let points_come_first = || {
        let before_axes = |at: usize| shape[..at].iter().fold(1isize, |product, &it| product.saturating_mul(it));
        (1..shape.len()).any(|at| before_axes(at) as usize == points && [3, -1].contains(&shape[at]))
    };
    match (transp.to_ascii_uppercase(), shape) {
        (b'N', [first, _, ..]) if *first != 3 => Err(wrong_shape("coord", shape, "(3, point_num), for transp 'N'")),
        (b'T', [_, _, ..]) if !points_come_first() => {
            Err(wrong_shape("coord", shape, &format!("({points}, 3), for transp 'T' and this point_num")))
        }
        _ => Ok(()),
    }
}

fn check_out_shape(shape: &[isize], quantity: Quantity, basis: &Basis) -> Result<()> {
    let [first, second, rest @ ..] = shape else { return Ok(()) };
    let orbitals =
        if quantity.is_molecular() { basis.with_mo_properties(|mo_num, _| mo_num) } else { basis.set.ao_num() };
    let five_rows = !quantity.has_derivatives() || rest.is_empty() || *second == 5;
    // A basis without MOs has a refusal of its own.
    if orbitals == 0 || (*first as usize == orbitals && five_rows) {
        return Ok(());
    }
    let rows = if quantity.has_derivatives() { " 5," } else { "" };
    Err(wrong_shape("out", shape, &format!("({orbitals},{rows} point_num), for the {orbitals} orbitals of this basis")))
}

#[cold]
fn wrong_shape(name: &str, shape: &[isize], wanted: &str) -> Error {
    let extents: Vec<_> = shape.iter().map(|&it| if it < 0 { "*".into() } else { it.to_string() }).collect();
    error!(
        FERRY_ERROR_INVALID_ARGUMENT,
        "{name} has shape ({}), not {wanted}; give it that shape, or pass a work array of rank 1",
        extents.join(", ")
    )
}

macro_rules! evaluations {
    ($($name:ident: $quantity:ident),*) => {$(
        pub(crate) unsafe fn $name(basis: ferry_basis, transp: Optional, point_num: Optional, coord: Optional, out: Optional, stream: Optional) -> Result<()> {
            evaluate(Quantity::$quantity, basis, [transp, point_num, coord, out, stream])
        }
    )*};
}
evaluations!(ferry_fortran_ao_value: AoValue, ferry_fortran_ao_vgl: AoVgl, ferry_fortran_mo_value: MoValue, ferry_fortran_mo_vgl: MoVgl);

#[inline]
fn argument(given: &Descriptor) -> Result<Argument> {
    let bytes = given.element_size();
    let (element, is_plain) = match given.class() {
        Class::Integer | Class::Logical => (Some(Element { is_float: false, bytes }), true),
        Class::Real => (Some(Element { is_float: true, bytes }), true),
        Class::Complex => (Some(Element { is_float: true, bytes: bytes / 2 }), false),
        Class::Character => (Some(Element { is_float: false, bytes: 1 }), bytes == 1),
        Class::CPointer | Class::Other => (None, false),
    };
    match element.filter(|_| is_plain && given.is_scalar() && bytes <= 8) {
        Some(element) => Ok(Argument::Variable { pointer: given.pointer(), element }),
        None if [Class::Other, Class::Complex].contains(&given.class()) && given.is_scalar() => {
            Ok(Argument::Structure { pointer: given.pointer(), bytes, part: element, is_variable: true })
        }
        None => {
            let size = StatedSize::OfFortranArray(bytes);
            kernel_array(given).map(|(pointer, bytes)| Argument::Array { pointer, bytes, element, size })
        }
    }
}

macro_rules! parallel_for {
    ($($slot:ident)*) => {
        pub(crate) unsafe fn ferry_fortran_parallel_for(kernel: ferry_kernel, extent: Optional, $($slot: Optional,)* device: Optional, stream: Optional) -> Result<()> {
            let (device, stream) = place(&device, &stream)?;
            let (kernel, destination) = (KERNELS.get(kernel)?, Destination::new(device, stream)?);
            let mut arguments = SmallVec::<[_; 12]>::new();
            let slots = [$(&$slot),*];
            for (at, slot) in slots.into_iter().enumerate() {
                match slot.get()? {
                    Some(_) if at > arguments.len() => fail!(FERRY_ERROR_INVALID_ARGUMENT, "a{} is absent or not allocated", arguments.len() + 1),
                    Some(given) => arguments.push(argument(&given)?),
                    None => {}
                }
            }
            let extents = &|at: usize| slots[at].get().ok().flatten().map(|given| given.shape()).unwrap_or_default();
            let arguments = Arguments { list: &arguments, extents };
            kernel.launch(&extent.required()?.short_integer_list()?, &arguments, &destination).map_err(or_temporary)
        }
    };
}
parallel_for!(a1 a2 a3 a4 a5 a6 a7 a8 a9 a10 a11 a12 a13 a14 a15 a16 a17 a18 a19 a20 a21 a22 a23 a24 a25 a26 a27 a28 a29 a30 a31 a32);

pub(crate) fn ferry_fortran_refuse(status: c_int, message: In<c_char>) -> Result<()> {
    Err(Error::new(status, message.text()?.into()))
}
