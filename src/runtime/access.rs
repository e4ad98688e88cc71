//! Decides whether a device can access a range. Copies and kernels use the same rule.
//!
//! On AMD a bad address aborts the process, so these checks are the only defence.

use std::sync::Arc;

use super::allocation::Allocation;
use super::{CheckedRange, Device, Pointer, Span, device, pageable, read_only};
use crate::backend::MemoryKind;
use crate::base::error::{Error, Result, error, fail};

/// Whether this thread has already found `span` to be plain host memory. It takes no lock.
#[inline(always)]
pub(crate) fn is_known_plain(span: Span, writes: bool) -> bool {
    Allocation::known_absent(span.anchor) && (!writes || read_only::known_writable(span))
}

/// Checks that `device` can access the range at this very address, with no map. It must be ferry's own memory on that
/// device, registered memory, or memory that the driver knows.
#[inline]
pub(crate) fn check(device: &'static Device, name: &str, span: Span, writes: bool) -> Result<CheckedRange> {
    match Allocation::containing(span.anchor) {
        Some(allocation) => in_own_allocation(device, name, span, allocation),
        None if device.is_host => plain_host(device, name, span, writes),
        None => foreign(device, name, span, writes),
    }
}

/// Whether the range starts in the memory of some device, which the host must not touch.
pub(crate) fn is_device_memory(device: &'static Device, span: Span) -> Result<bool> {
    let kind = match Allocation::containing(span.anchor).or_else(|| device.registry().containing(span.anchor)) {
        Some(allocation) => Some(allocation.kind).filter(|_| !allocation.device.is_host),
        None => device.gpu.map(|gpu| gpu.locate(span.anchor)).transpose()?.flatten().map(|found| found.kind),
    };
    Ok(kind == Some(MemoryKind::Device))
}

/// Checks an array of `len` values that ferry itself reads or writes on the CPU.
pub(crate) fn check_host_array<T>(pointer: Pointer, len: usize, writes: bool) -> Result<()> {
    if len > 0 {
        let span = pointer.span(0, len.saturating_mul(size_of::<T>()))?;
        // Until the runtime has started, there is no host device, and ferry has no memory to confuse with the caller's.
        device::all().last().map(|host| check(host, pointer.name, span, writes)).transpose()?;
    }
    Ok(())
}

#[inline]
fn in_own_allocation(
    device: &'static Device,
    name: &str,
    span: Span,
    allocation: Arc<Allocation>,
) -> Result<CheckedRange> {
    if !allocation.is_live() {
        fail!(
            FERRY_ERROR_INVALID_POINTER,
            "{name} ({:#x}) points into memory that has been freed or unmapped",
            span.anchor
        );
    }
    check_inside(name, span, allocation.span())?;
    let is_for_the_host = allocation.is_host_memory() && device.is_host;
    // One vendor's devices can all access its managed and pinned memory.
    let is_same_vendor =
        || allocation.is_host_memory() && device.gpu.zip(allocation.device.gpu).is_some_and(|(a, b)| a.same_vendor(b));
    if allocation.device.is(device) || is_for_the_host || is_same_vendor() {
        return Ok(CheckedRange::in_allocation(span.start, allocation));
    }
    if allocation.is_host_memory() {
        let checked = foreign(device, name, span, false)?;
        return Ok(CheckedRange { allocation: Some(allocation), ..checked });
    }
    fail!(
        FERRY_ERROR_INVALID_POINTER,
        "{name} ({:#x}) is memory of {}, which {device} cannot use; pass the right device, or copy it with ferry_target_memcpy",
        span.anchor,
        allocation.device
    )
}

#[inline]
fn plain_host(device: &Device, name: &str, span: Span, writes: bool) -> Result<CheckedRange> {
    if writes {
        read_only::check_writable(name, span, device.checking)?;
    }
    Ok(CheckedRange::plain(span.start))
}

/// Checks memory that ferry did not allocate.
fn foreign(device: &'static Device, name: &str, span: Span, writes: bool) -> Result<CheckedRange> {
    if let Some(allocation) = device.registry().containing(span.anchor) {
        check_inside(name, span, allocation.span())?;
        return Ok(CheckedRange::in_allocation(span.start, allocation));
    }
    match device.gpu.map(|gpu| gpu.locate(span.anchor)).transpose()?.flatten() {
        Some(found) if found.kind == MemoryKind::Device && !found.on_this_device => fail!(
            FERRY_ERROR_INVALID_POINTER,
            "{name} ({:#x}) is memory of another GPU than {device}; pass the right device, or copy it with ferry_target_memcpy",
            span.anchor
        ),
        Some(found) => {
            if let Some(extent) = found.extent.filter(|extent| extent.contains(&span.anchor)) {
                check_inside(name, span, Span::at(extent.start, extent.len()))?;
            }
            Ok(CheckedRange {
                address: found.device_address + (span.start - span.anchor),
                allocation: None,
                kind: Some(found.kind),
            })
        }
        None if device.properties().pageable_access => {
            pageable::check_readable(name, span)?;
            plain_host(device, name, span, writes)
        }
        None => Err(inaccessible(device, name, span)),
    }
}

#[cold]
fn inaccessible(device: &Device, name: &str, span: Span) -> Error {
    let remedy = if device.maps().count(span.anchor) > 0 {
        "It is mapped: use ferry_update_to or ferry_update_from, or pass what ferry_get_mapped_ptr gives"
    } else {
        "Map it with ferry_map_enter, or use ferry_target_alloc or ferry_target_alloc_managed. If it is device memory from \
         elsewhere, vouch for it with ferry_target_register"
    };
    error!(
        FERRY_ERROR_INVALID_POINTER,
        "{name} ({:#x}) is a host pointer, or other memory that {device} ({}) cannot reach. {remedy}",
        span.anchor,
        device.properties().name
    )
}

#[inline]
fn check_inside(name: &str, span: Span, allocation: Span) -> Result<()> {
    if !allocation.holds(span) {
        fail!(
            FERRY_ERROR_OUT_OF_RANGE,
            "{name} {span} runs {} bytes past the end of its allocation {allocation}; allocate more, or ask for less",
            span.end - allocation.end
        );
    }
    Ok(())
}
