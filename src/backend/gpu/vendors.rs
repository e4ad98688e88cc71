//! The list of vendors, and the devices that their drivers find. No other shared GPU code names a vendor.

use std::ffi::c_int;

use once_cell::race::OnceBox;
use once_cell::sync::OnceCell;

use super::compiler::Compiler;
use super::driver::{Driver, NO_DEVICE, Unusable};
use super::table::{DriverError, DriverResult, call};
use super::vendor::Vendor;
use super::{Gpu, cuda, hip};
use crate::backend::Properties;
use crate::base::error::Result;
use crate::base::library::buffer_text;

const VENDORS: &[&dyn Vendor] = &[&cuda::Cuda, &hip::Hip];

/// Starts the driver of the back end called `name`, and returns its devices, of which there is at least one.
/// Returns `None` if no vendor has that name. The driver is never stopped.
///
/// Concurrent callers may each query the driver. None waits for another, which may be waiting for the dynamic loader.
pub(crate) fn discover(name: &str) -> Option<Result<&'static [Gpu], &'static Unusable>> {
    static FOUND: [OnceBox<Result<Vec<Gpu>, Unusable>>; VENDORS.len()] = [const { OnceBox::new() }; _];
    let (&vendor, found) = VENDORS.iter().zip(&FOUND).find(|(vendor, _)| vendor.name() == name)?;
    let start = || {
        let driver = &*Box::leak(vendor.load_driver()?);
        list_devices(vendor, driver).map_err(|failure| driver.unusable(failure))
    };
    Some(found.get_or_init(|| Box::new(start())).as_deref())
}

/// Returns `None` if no vendor has a target of that name.
pub(crate) fn compiler_for_target(target: &str) -> Option<Result<Compiler>> {
    VENDORS.iter().find_map(|vendor| vendor.compiler_for_target(target))
}

fn list_devices(vendor: &'static dyn Vendor, driver: &'static dyn Driver) -> DriverResult<Vec<Gpu>> {
    let calls = driver.calls();
    let (mut count, mut version) = (0, 0);
    // SAFETY: the last two calls each store one `int`.
    unsafe {
        call!(calls.init, 0)?;
        call!(calls.version, &mut version)?;
        call!(calls.device_count, &mut count)?;
    }
    if count <= 0 {
        return Err(DriverError { call: calls.device_count.name, code: NO_DEVICE });
    }
    let version = driver.decode_version(version as u32);
    (0..count).map(|ordinal| describe(vendor, driver, version, ordinal)).collect()
}

fn describe(
    vendor: &'static dyn Vendor,
    driver: &'static dyn Driver,
    version: (u32, u32),
    ordinal: c_int,
) -> DriverResult<Gpu> {
    let calls = driver.calls();
    let mut properties =
        Properties { backend: vendor.name(), driver: format!("{}.{}", version.0, version.1), ..Properties::default() };
    let (mut handle, mut name, mut bus_id) = (0, [0u8; 256], [0u8; 64]);
    // SAFETY: each call stores one value, or text of at most the length given.
    unsafe {
        call!(calls.device_handle, &mut handle, ordinal)?;
        call!(calls.device_name, name.as_mut_ptr().cast(), name.len() as c_int, handle)?;
        call!(calls.device_bus_id, bus_id.as_mut_ptr().cast(), bus_id.len() as c_int, handle)?;
        call!(calls.device_memory, &mut properties.memory, handle)?;
    }
    properties.name = buffer_text(&name);
    properties.uid = format!("{}-{}", vendor.name(), buffer_text(&bus_id));
    let details = driver.inspect(handle, &mut properties)?;
    properties.managed_memory &= calls.allocate_managed.is_some();
    Ok(Gpu {
        vendor,
        driver,
        driver_major: version.0,
        ordinal,
        handle,
        properties,
        details,
        context: OnceCell::new(),
        health: Default::default(),
        idle_streams: Default::default(),
        peers: Default::default(),
        unreleased: Default::default(),
    })
}
