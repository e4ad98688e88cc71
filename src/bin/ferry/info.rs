//! `ferry info`: lists this machine's devices, and runs kernels on each to show that it works.

use std::collections::BTreeMap;
use std::ffi::CString;

use anyhow::{Result, ensure};
use ferry::internal::{BACKENDS, VARIABLES};
use ferry::{Arg, Device, Kernel, sys};
use serde_json::{Value, json};

use crate::explain;
use crate::molecule::Molecule;

const WHERE_AM_I: &str =
    "FERRY_KERNEL void where_am_i(ferry_index i, FERRY_MAX int *on_gpu) { *on_gpu = FERRY_ON_GPU; }";

#[derive(clap::Args)]
pub struct Options {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let report = build_report();
    if options.json {
        show!("{report:#}");
    } else {
        print(&report);
    }
    ensure!(report["error"].is_null(), "no device can be used: {}", text(&report["error"]));
    let works = |device: &Value| device["builtin_kernel"]["error"].is_null();
    ensure!(list(&report["devices"]).iter().all(works), "a kernel failed on a device that is listed");
    Ok(())
}

fn build_report() -> Value {
    let backend = |name: &str| {
        let c_name = CString::new(name).unwrap_or_default();
        // SAFETY: the name is NUL-terminated.
        let reason = ferry::check(unsafe { sys::ferry_check_backend(c_name.as_ptr()) }).err().map(explain);
        json!({"name": name, "available": reason.is_none(), "reason": reason})
    };
    let found = || {
        let (default, mut devices) = (Device::preferred()?, Device::all()?);
        devices.push(Device(devices.len() as i32));
        let molecule = Molecule::generate();
        Ok::<_, ferry::Error>((
            default.0,
            devices.into_iter().map(|device| try_device(device, &molecule)).collect::<Result<Vec<_>, _>>()?,
        ))
    };
    let (default, devices, error) = match found() {
        Ok((default, devices)) => (Some(default), devices, None),
        Err(error) => (None, Vec::new(), Some(explain(error))),
    };
    let (mut variables, mut unknown) = (BTreeMap::new(), Vec::new());
    for (name, value) in std::env::vars_os() {
        let (name, value) = (name.to_string_lossy().into_owned(), value.to_string_lossy().into_owned());
        if VARIABLES.iter().flat_map(|group| group.iter()).any(|known| *known == name) {
            variables.insert(name, value);
        } else if name.starts_with("FERRY_") {
            unknown.push(name);
        }
    }
    json!({
        "version": env!("CARGO_PKG_VERSION"),
        "backends": BACKENDS.iter().copied().map(backend).collect::<Vec<_>>(),
        "devices": devices,
        "default_device": default,
        "error": error,
        "variables": variables,
        "unknown_variables": unknown,
    })
}

fn try_device(device: Device, molecule: &Molecule) -> ferry::Result<Value> {
    let info = device.info()?;
    let processor = if info.facts.is_gpu != 0 { "GPU" } else { "CPU" };
    let builtin = match crate::demo::evaluate(molecule, device, 4, 0.0) {
        Ok(outcome) => json!({"ran_on": processor, "worst_error": outcome.error}),
        Err(error) => json!({"error": explain(error)}),
    };
    let run_user_kernel = || {
        let mut on_gpu = -1;
        // SAFETY: the first call takes no pointer, and the kernel writes only its reduction.
        unsafe {
            ferry::check(sys::ferry_set_default_device(device.0))?;
            Kernel::new(WHERE_AM_I, "where_am_i")?.run(device, &[1], &[Arg::result(&mut on_gpu)])?;
        }
        anyhow::Ok(if on_gpu == 1 { "GPU" } else { "CPU" })
    };
    Ok(json!({
        "number": device.0,
        "summary": crate::describe(&info),
        "name": info.name,
        "backend": info.backend,
        "architecture": info.architecture,
        "driver": info.driver,
        "uid": info.uid,
        "memory": info.facts.memory,
        "compute_units": info.facts.compute_units,
        "wave_size": info.facts.wave_size,
        "managed_memory": info.facts.managed_memory != 0,
        "pageable_access": info.facts.pageable_access != 0,
        "builtin_kernel": builtin,
        "user_kernel": run_user_kernel().map_or_else(|error| json!({"error": explain(error)}), |processor| json!({"ran_on": processor})),
    }))
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn print(report: &Value) {
    show!("ferry {}", text(&report["version"]));
    let devices = list(&report["devices"]);
    for backend in list(&report["backends"]) {
        let name = text(&backend["name"]);
        let own: Vec<_> = devices.iter().filter(|device| device["backend"] == name).collect();
        match (backend["reason"].as_str(), own.is_empty()) {
            (Some(reason), _) => show!("\n{reason}"),
            (None, true) if !report["error"].is_null() => show!("\n{name} is available"),
            (None, true) => show!("\n{name} is available but not in use; FERRY_BACKEND={name} selects it"),
            (None, false) => show!("\n{name}"),
        }
        own.into_iter().for_each(|device| print_device(device, report));
    }
    for host in devices.iter().filter(|device| device["backend"] == "host") {
        show!("\nhost");
        print_device(host, report);
    }
    let variables =
        report["variables"].as_object().into_iter().flatten().map(|(name, value)| format!("{name}={}", text(value)));
    let unknown = list(&report["unknown_variables"])
        .iter()
        .map(|name| format!("{} is set, but ferry reads no such variable", text(name)));
    let lines: Vec<_> = variables.chain(unknown).collect();
    show!("\nvariables in force\n  {}", if lines.is_empty() { "none".into() } else { lines.join("\n  ") });
}

fn print_device(device: &Value, report: &Value) {
    let is_default = report["default_device"] == device["number"];
    show!(
        "  device {}: {}{}",
        device["number"],
        text(&device["summary"]),
        if is_default { ", the default" } else { "" }
    );
    let yes = |ability: &str| if device[ability] == true { "yes" } else { "no" };
    let driver = Some(text(&device["driver"]))
        .filter(|it| !it.is_empty())
        .map(|it| format!(", driver {it}, uid {}", text(&device["uid"])));
    show!("    {:.1} GB{}", device["memory"].as_f64().unwrap_or_default() / 1e9, driver.unwrap_or_default());
    show!("    managed memory: {}; access to plain host memory: {}", yes("managed_memory"), yes("pageable_access"));
    for (label, outcome) in [("built-in kernel", &device["builtin_kernel"]), ("user's kernel", &device["user_kernel"])]
    {
        let checked =
            outcome["worst_error"].as_f64().map(|error| format!(", right to {error:.0e}")).unwrap_or_default();
        match outcome["ran_on"].as_str() {
            Some(processor) => show!("    {label}: ran on the {processor}{checked}"),
            None => show!("    {label}: {}", text(&outcome["error"])),
        }
    }
}
