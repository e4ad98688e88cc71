//! Maps, updates and associations.

use std::ffi::c_int;

use super::numbered;
use crate::base::error::{Result, fail};
use crate::base::types::*;
use crate::capi::convert::{self, In};
use crate::capi::results::Count;
use crate::runtime::map_table::INFINITE;
use crate::runtime::maps::Direction;
use crate::runtime::{Pointer, Section, Span};

/// Checks a number of dimensions.
pub(super) fn rank(rank: c_int, least: c_int, name: &str) -> Result<usize> {
    if !(least..=FERRY_MAX_RANK).contains(&rank) {
        fail!(FERRY_ERROR_INVALID_ARGUMENT, "{name} is {rank}; it must be from {least} to {FERRY_MAX_RANK}");
    }
    Ok(rank as usize)
}

/// Makes an empty range at one address, to look up. An impossible address is clamped to one that no map can hold.
fn address(ptr: Pointer) -> Span {
    Span::at(ptr.address().min(isize::MAX as usize), 0)
}

pub(crate) fn ferry_target_is_present(ptr: Pointer, device: c_int) -> Result<bool> {
    let device = numbered(device)?;
    Ok(!ptr.is_null() && (device.is_host || device.maps().holds(address(ptr))))
}

pub(crate) fn ferry_get_mapped_ptr(ptr: Pointer, device: c_int) -> Result<usize> {
    let device = numbered(device)?;
    if device.is_host {
        return Ok(ptr.address());
    }
    Ok(device.maps().translate(ptr.name, address(ptr))?.map_or(0, |mapped| mapped.address))
}

pub(crate) fn ferry_get_map_count(host: Pointer, device: c_int) -> Result<Count<i64>> {
    let device = numbered(device)?;
    Ok(Count(if device.is_host && !host.is_null() { INFINITE } else { device.maps().count(address(host).start) }))
}

pub(crate) unsafe fn ferry_target_associate_ptr(
    host: Pointer,
    device_ptr: Pointer,
    bytes: usize,
    device_offset: usize,
    device: c_int,
) -> Result<()> {
    numbered(device)?.associate(host, device_ptr, bytes, device_offset)
}

pub(crate) fn ferry_target_disassociate_ptr(host: Pointer, device: c_int) -> Result<()> {
    numbered(device)?.disassociate(host)
}

pub(crate) unsafe fn ferry_map_enter(host: Pointer, bytes: usize, flags: u32, device: c_int) -> Result<()> {
    numbered(device)?.map_enter(host, bytes, flags).map(drop)
}

pub(crate) unsafe fn ferry_map_exit(host: Pointer, bytes: usize, flags: u32, device: c_int) -> Result<()> {
    numbered(device)?.map_exit(host, bytes, flags)
}

pub(crate) unsafe fn ferry_update_to(host: Pointer, bytes: usize, device: c_int, stream: ferry_stream) -> Result<()> {
    numbered(device)?.update(&Section::bytes(host, bytes), Direction::To, 0, stream)
}

pub(crate) unsafe fn ferry_update_from(host: Pointer, bytes: usize, device: c_int, stream: ferry_stream) -> Result<()> {
    numbered(device)?.update(&Section::bytes(host, bytes), Direction::From, 0, stream)
}

unsafe fn strided(
    host: Pointer,
    element_size: usize,
    dimensions: c_int,
    extent: In<i64>,
    stride: In<i64>,
) -> Result<Section> {
    let rank = rank(dimensions, 0, "rank")?;
    let (extent, stride) = (extent.slice(rank)?, stride.slice(rank)?);
    extent.iter().try_for_each(|&extent| convert::count(extent, "extent").map(drop))?;
    Section::new(
        host,
        element_size,
        extent.iter().zip(stride).map(|(&extent, &stride)| (extent as usize, stride as isize)),
    )
}

pub(crate) unsafe fn ferry_update_strided_to(
    host: Pointer,
    element_size: usize,
    rank: c_int,
    extent: In<i64>,
    stride: In<i64>,
    flags: u32,
    device: c_int,
    stream: ferry_stream,
) -> Result<()> {
    numbered(device)?.update(&strided(host, element_size, rank, extent, stride)?, Direction::To, flags, stream)
}

pub(crate) unsafe fn ferry_update_strided_from(
    host: Pointer,
    element_size: usize,
    rank: c_int,
    extent: In<i64>,
    stride: In<i64>,
    flags: u32,
    device: c_int,
    stream: ferry_stream,
) -> Result<()> {
    numbered(device)?.update(&strided(host, element_size, rank, extent, stride)?, Direction::From, flags, stream)
}
