//! The calls for structures with pointers: attach and detach, and maps of several arrays at once.

use std::ffi::c_int;

use smallvec::SmallVec;

use super::fortran::{device_or_default, whole};
use super::numbered;
use crate::base::error::{Result, error};
use crate::base::headroom;
use crate::base::types::*;
use crate::capi::array_form::or_temporary;
use crate::capi::component::pointers_to;
use crate::capi::convert::{self, In};
use crate::capi::descriptor::{Class, Optional};
use crate::capi::results::Count;
use crate::runtime::attachments::POINTER_BYTES;
use crate::runtime::map_lists::MapRequest;
use crate::runtime::{Device, Pointer};

pub(crate) unsafe fn ferry_attach(pointer: Pointer, device: c_int) -> Result<()> {
    numbered(device)?.attach(pointer, POINTER_BYTES)
}

pub(crate) unsafe fn ferry_detach(pointer: Pointer, flags: u32, device: c_int) -> Result<()> {
    numbered(device)?.detach(pointer, flags)
}

pub(crate) fn ferry_get_attach_count(pointer: Pointer, device: c_int) -> Result<Count<i64>> {
    Ok(Count(numbered(device)?.attach_count(pointer)))
}

unsafe fn requests(count: i64, items: In<ferry_map_item>) -> Result<Vec<MapRequest>> {
    let count = convert::count(count, "count")?;
    let request = |item: &ferry_map_item| MapRequest {
        host: Pointer::new(item.host as usize, "host"),
        bytes: item.bytes,
        flags: item.flags,
    };
    let mut requests = Vec::new();
    requests.try_reserve_exact(count).map_err(|_| headroom::no_room(format_args!("a list of {count} maps")))?;
    requests.extend(items.host_slice(count)?.iter().map(request));
    Ok(requests)
}

pub(crate) unsafe fn ferry_map_enter_all(count: i64, items: In<ferry_map_item>, device: c_int) -> Result<()> {
    numbered(device)?.map_enter_all(&requests(count, items)?)
}

pub(crate) unsafe fn ferry_map_exit_all(count: i64, items: In<ferry_map_item>, device: c_int) -> Result<()> {
    numbered(device)?.map_exit_all(&requests(count, items)?)
}

pub(crate) unsafe fn ferry_fortran_attach(parent: Optional, component: Optional, device: Optional) -> Result<()> {
    let (device, component) = (device_or_default(&device)?, component.required()?);
    let pointers = pointers_to(&component, &parent.required()?)?;
    if !pointers.is_empty() && !device.is_host {
        // Unlike C, Fortran tells how much of the target must be mapped.
        let target = component.section(None)?;
        device.maps().translate(target.lowest.name, target.lowest.span(0, target.span_bytes)?)?;
    }
    for (at, &(pointer, bytes)) in pointers.iter().enumerate() {
        // The first failure is the one to report.
        let undo =
            |_: &_| pointers[..at].iter().for_each(|&(earlier, _)| drop(device.detach(earlier, FERRY_MAP_RELEASE)));
        device.attach(pointer, bytes).inspect_err(undo)?;
    }
    Ok(())
}

pub(crate) unsafe fn ferry_fortran_detach(
    parent: Optional,
    component: Optional,
    flags: Optional,
    device: Optional,
) -> Result<()> {
    let (device, flags) = (device_or_default(&device)?, flags.integer()?.unwrap_or(FERRY_MAP_RELEASE));
    pointers_to(&component.required()?, &parent.required()?)?
        .into_iter()
        .try_for_each(|(pointer, _)| device.detach(pointer, flags))
}

pub(crate) fn ferry_fortran_get_attach_count(
    parent: Optional,
    component: Optional,
    device: Optional,
) -> Result<Count<i64>> {
    let (device, pointers) = (device_or_default(&device)?, pointers_to(&component.required()?, &parent.required()?)?);
    Ok(Count(pointers.first().map_or(0, |&(pointer, _)| device.attach_count(pointer))))
}

/// Calls `step` with a request for each array that is given. `flags` is one number for all, or a list.
fn with_requests(
    flags: &Optional,
    slots: &[&Optional],
    device: &Optional,
    step: impl FnOnce(&'static Device, &[MapRequest]) -> Result<()>,
) -> Result<()> {
    let (device, flags) = (device_or_default(device)?, flags.required()?);
    // Every slot up to the last that is given must be: gfortran passes an unallocated array as an absent one.
    let count = slots.iter().rposition(|slot| !matches!(slot.get(), Ok(None))).map_or(0, |last| last + 1);
    let wrong_flags = || {
        error!(
            FERRY_ERROR_INVALID_ARGUMENT,
            "flags must be one integer, or a list of one for each of the {count} arrays that are allocated"
        )
    };
    if flags.class() != Class::Integer || !(flags.is_scalar() || flags.shape()[..] == [count as isize]) {
        return Err(wrong_flags());
    }
    let request = |(at, slot): (usize, &&Optional)| {
        let own = flags.bits_of(if flags.is_scalar() { 0 } else { at as isize }).and_then(|bits| bits.try_into().ok());
        let (host, bytes) = whole(slot, None)?;
        Ok(MapRequest { host, bytes, flags: own.ok_or_else(wrong_flags)? })
    };
    let requests: SmallVec<[_; 16]> = slots[..count].iter().enumerate().map(request).collect::<Result<_>>()?;
    step(device, &requests).map_err(or_temporary)
}

macro_rules! map_lists {
    ($($slot:ident)*) => {
        pub(crate) unsafe fn ferry_fortran_map_enter_all(flags: Optional, $($slot: Optional,)* device: Optional) -> Result<()> {
            let slots = [$(&$slot),*];
            with_requests(&flags, &slots, &device, |device, requests| {
                device.map_enter_all(requests)?;
                for (request, slot) in requests.iter().zip(slots).filter(|(request, _)| request.bytes > 0) {
                    if let Some(element) = slot.required()?.intrinsic_type() {
                        device.maps().warn_if_retyped(request.host, element)?;
                    }
                }
                Ok(())
            })
        }

        pub(crate) unsafe fn ferry_fortran_map_exit_all(flags: Optional, $($slot: Optional,)* device: Optional) -> Result<()> {
            with_requests(&flags, &[$(&$slot),*], &device, |device, requests| device.map_exit_all(requests))
        }
    };
}
map_lists!(a1 a2 a3 a4 a5 a6 a7 a8 a9 a10 a11 a12 a13 a14 a15 a16);
