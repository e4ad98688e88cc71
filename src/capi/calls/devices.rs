//! Errors, identity, devices and counters.

use std::ffi::{c_char, c_int};

use super::{c_array, numbered};
use crate::backend::cpu::threads;
use crate::base::error::{Result, error, fail};
use crate::base::settings::{MAX_THREADS, backend_list, backend_named};
use crate::base::types::*;
use crate::capi::convert::{self, In, Out};
use crate::capi::results::{Count, ValueOrStatus};
use crate::capi::{election, last_error};
use crate::runtime::{backends, process, profile, report, runtime};

pub(crate) fn ferry_last_error() -> Result<*const c_char> {
    Ok(last_error::message())
}

pub(crate) fn ferry_last_status() -> Result<ValueOrStatus> {
    Ok(ValueOrStatus(last_error::status()))
}

pub(crate) fn ferry_status_name(status: c_int) -> Result<*const c_char> {
    Ok(crate::base::status::name(status).as_ptr())
}

pub(crate) fn ferry_version() -> Result<*const c_char> {
    Ok(concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast())
}

pub(crate) fn ferry_runtime_id() -> Result<u64> {
    Ok(election::owner() as u64)
}

pub(crate) fn ferry_get_num_devices() -> Result<Count<c_int>> {
    Ok(Count(runtime()?.host().number))
}

pub(crate) fn ferry_get_initial_device() -> Result<ValueOrStatus> {
    Ok(ValueOrStatus(runtime()?.host().number))
}

pub(crate) fn ferry_get_default_device() -> Result<ValueOrStatus> {
    Ok(ValueOrStatus(runtime()?.default_device()?.number))
}

pub(crate) fn ferry_set_default_device(device: c_int) -> Result<()> {
    runtime()?.set_default_device(numbered(device)?);
    Ok(())
}

pub(crate) fn ferry_get_device_info(device: c_int, info: Out<ferry_device_info>) -> Result<()> {
    let device = numbered(device)?;
    let properties = device.properties();
    info.set_sized(|struct_size| {
        Ok(ferry_device_info {
            struct_size,
            name: c_array(&properties.name),
            backend: c_array(properties.backend),
            architecture: c_array(&properties.architecture),
            driver: c_array(&properties.driver),
            memory: properties.memory as u64,
            compute_units: properties.compute_units as i32,
            wave_size: properties.wave_size as i32,
            is_gpu: device.gpu.is_some().into(),
            managed_memory: properties.managed_memory.into(),
            concurrent_managed: properties.concurrent_managed.into(),
            pageable_access: properties.pageable_access.into(),
        })
    })
}

pub(crate) fn ferry_check_backend(name: In<c_char>) -> Result<()> {
    process::begin()?;
    let name = name.text()?;
    match backend_named(&name) {
        None => fail!(FERRY_ERROR_INVALID_ARGUMENT, "name is \"{name}\"; the back ends are {}", backend_list()),
        Some(name) => backends::check_usable(name),
    }
}

pub(crate) fn ferry_get_uid_from_device(device: c_int) -> Result<*const c_char> {
    Ok(numbered(device)?.uid.as_ptr())
}

pub(crate) fn ferry_get_device_from_uid(uid: In<c_char>) -> Result<ValueOrStatus> {
    let (devices, uid) = (runtime()?.all(), uid.text()?);
    let found = devices.iter().find(|device| device.properties().uid == uid).map(|device| ValueOrStatus(device.number));
    found.ok_or_else(|| error!(FERRY_ERROR_INVALID_DEVICE, "no device has the uid \"{uid}\"; `ferry info` lists them"))
}

pub(crate) fn ferry_set_num_threads(count: c_int) -> Result<()> {
    let (settings, count) = (runtime()?.settings, convert::count(count, "count")?);
    if count > MAX_THREADS {
        fail!(FERRY_ERROR_LIMIT, "count is {count}; the limit is {MAX_THREADS} threads");
    }
    threads::set_count((count > 0).then_some(count), settings);
    Ok(())
}

pub(crate) fn ferry_get_num_threads() -> Result<Count<c_int>> {
    runtime().map(|_| Count(threads::count() as c_int))
}

pub(crate) fn ferry_set_profiling(on: c_int) -> Result<()> {
    runtime().map(|_| profile::set_on(on != 0))
}

pub(crate) fn ferry_get_counters(counters: Out<ferry_counters>) -> Result<()> {
    runtime()?;
    counters.set_sized(|struct_size| Ok(ferry_counters { struct_size, ..report::counters() }))
}

pub(crate) fn ferry_get_kernel_counter(name: In<c_char>, counter: Out<ferry_counter>) -> Result<()> {
    runtime()?;
    counter.set(|| Ok(report::kernel_counter(&name.text()?)))
}
