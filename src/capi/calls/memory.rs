//! Allocation, copies and the other calls on device memory.

use std::ffi::c_int;

use super::numbered;
use crate::backend::MemoryKind;
use crate::base::error::{Result, fail};
use crate::base::status::{
    FERRY_ERROR_INVALID_ARGUMENT, FERRY_ERROR_INVALID_POINTER, FERRY_ERROR_OUT_OF_RANGE, FERRY_SUCCESS,
};
use crate::base::types::*;
use crate::capi::convert::{In, Out};
use crate::capi::results::ValueOrStatus;
use crate::runtime::allocation::Owner;
use crate::runtime::copy::{self, Placement, Side};
use crate::runtime::streams::Destination;
use crate::runtime::{Pointer, access, runtime};

#[inline]
fn allocate(kind: MemoryKind, bytes: usize, device: c_int) -> Result<usize> {
    let device = numbered(device)?;
    if bytes == 0 { Ok(0) } else { Ok(device.allocate(kind, bytes, Owner::User)?.start) }
}

pub(crate) fn ferry_target_alloc(bytes: usize, device: c_int) -> Result<usize> {
    allocate(MemoryKind::Device, bytes, device)
}

pub(crate) fn ferry_target_alloc_managed(bytes: usize, device: c_int) -> Result<usize> {
    allocate(MemoryKind::Managed, bytes, device)
}

pub(crate) fn ferry_target_alloc_pinned(bytes: usize, device: c_int) -> Result<usize> {
    allocate(MemoryKind::Pinned, bytes, device)
}

pub(crate) fn ferry_target_free(ptr: Pointer, device: c_int) -> Result<()> {
    let device = numbered(device)?;
    if ptr.is_null() { Ok(()) } else { device.free(ptr) }
}

pub(crate) fn ferry_target_is_accessible(ptr: Pointer, bytes: usize, device: c_int) -> Result<bool> {
    let device = numbered(device)?;
    match ptr.span(0, bytes).and_then(|span| access::check(device, ptr.name, span, false)) {
        Ok(_) => Ok(bytes > 0),
        Err(refusal)
            if [FERRY_ERROR_INVALID_ARGUMENT, FERRY_ERROR_INVALID_POINTER, FERRY_ERROR_OUT_OF_RANGE]
                .contains(&refusal.status()) =>
        {
            Ok(false)
        }
        Err(failure) => Err(failure),
    }
}

/// Checks the devices and the stream of a copy.
#[inline(always)]
fn sides(dst: Pointer, src: Pointer, devices: [c_int; 2], stream: ferry_stream) -> Result<(Side, Side, Destination)> {
    let runtime = runtime()?;
    let dst = Side { pointer: dst, device: runtime.device(devices[0], "dst_device")? };
    let src = Side { pointer: src, device: runtime.device(devices[1], "src_device")? };
    Ok((dst, src, copy::destination(dst.device, src.device, stream)?))
}

pub(crate) unsafe fn ferry_target_memcpy(
    dst: Pointer,
    src: Pointer,
    bytes: usize,
    dst_offset: usize,
    src_offset: usize,
    dst_device: c_int,
    src_device: c_int,
) -> Result<()> {
    ferry_target_memcpy_async(dst, src, bytes, dst_offset, src_offset, dst_device, src_device, FERRY_SYNC)
}

#[inline]
pub(crate) unsafe fn ferry_target_memcpy_async(
    dst: Pointer,
    src: Pointer,
    bytes: usize,
    dst_offset: usize,
    src_offset: usize,
    dst_device: c_int,
    src_device: c_int,
    stream: ferry_stream,
) -> Result<()> {
    let (dst, src, destination) = sides(dst, src, [dst_device, src_device], stream)?;
    copy::contiguous(dst, src, bytes, [dst_offset, src_offset], &destination)
}

pub(crate) unsafe fn ferry_target_memcpy_rect(
    dst: Pointer,
    src: Pointer,
    element_size: usize,
    num_dims: c_int,
    volume: In<usize>,
    dst_offsets: In<usize>,
    src_offsets: In<usize>,
    dst_dimensions: In<usize>,
    src_dimensions: In<usize>,
    dst_device: c_int,
    src_device: c_int,
) -> Result<ValueOrStatus> {
    ferry_target_memcpy_rect_async(
        dst,
        src,
        element_size,
        num_dims,
        volume,
        dst_offsets,
        src_offsets,
        dst_dimensions,
        src_dimensions,
        dst_device,
        src_device,
        FERRY_SYNC,
    )
}

pub(crate) unsafe fn ferry_target_memcpy_rect_async(
    dst: Pointer,
    src: Pointer,
    element_size: usize,
    num_dims: c_int,
    volume: In<usize>,
    dst_offsets: In<usize>,
    src_offsets: In<usize>,
    dst_dimensions: In<usize>,
    src_dimensions: In<usize>,
    dst_device: c_int,
    src_device: c_int,
    stream: ferry_stream,
) -> Result<ValueOrStatus> {
    if dst.is_null() && src.is_null() {
        return sides(dst, src, [dst_device, src_device], FERRY_SYNC).map(|_| ValueOrStatus(FERRY_MAX_RANK));
    }
    let (dst, src, destination) = sides(dst, src, [dst_device, src_device], stream)?;
    dst.pointer.span(0, 0).and(src.pointer.span(0, 0))?;
    if element_size == 0 {
        fail!(FERRY_ERROR_INVALID_ARGUMENT, "element_size is 0; give the size of an element in bytes");
    }
    let rank = super::maps::rank(num_dims, 1, "num_dims")?;
    let dst_place = Placement { offsets: dst_offsets.slice(rank)?, dimensions: dst_dimensions.slice(rank)? };
    let src_place = Placement { offsets: src_offsets.slice(rank)?, dimensions: src_dimensions.slice(rank)? };
    copy::rectangular((dst, dst_place), (src, src_place), element_size, volume.slice(rank)?, &destination)?;
    Ok(ValueOrStatus(FERRY_SUCCESS))
}

pub(crate) unsafe fn ferry_target_memset(ptr: Pointer, value: c_int, count: usize, device: c_int) -> Result<usize> {
    ferry_target_memset_async(ptr, value, count, device, FERRY_SYNC)
}

pub(crate) unsafe fn ferry_target_memset_async(
    ptr: Pointer,
    value: c_int,
    count: usize,
    device: c_int,
    stream: ferry_stream,
) -> Result<usize> {
    copy::fill(ptr, value as u8, count, &Destination::new(numbered(device)?, stream)?).map(|()| ptr.address())
}

pub(crate) unsafe fn ferry_target_register(ptr: Pointer, bytes: usize, device: c_int) -> Result<()> {
    numbered(device)?.register(ptr, bytes)
}

pub(crate) fn ferry_target_unregister(ptr: Pointer, device: c_int) -> Result<()> {
    numbered(device)?.unregister(ptr)
}

pub(crate) fn ferry_target_prefetch(ptr: Pointer, bytes: usize, device: c_int, stream: ferry_stream) -> Result<()> {
    copy::prefetch(ptr, bytes, numbered(device)?, stream)
}

pub(crate) fn ferry_get_memory_info(device: c_int, info: Out<ferry_memory_info>) -> Result<()> {
    let device = numbered(device)?;
    let usage = device.pool().usage();
    info.set_sized(|struct_size| {
        Ok(ferry_memory_info {
            struct_size,
            total: device.properties().memory as u64,
            free: device.backend.free_memory()? as u64,
            in_use: usage.in_use as u64,
            pooled: usage.idle as u64,
            peak: usage.peak as u64,
            allocation_num: usage.allocations as u64,
            map_num: device.maps().len() as u64,
        })
    })
}

pub(crate) fn ferry_pool_trim(device: c_int) -> Result<()> {
    numbered(device).map(|device| device.trim())
}
