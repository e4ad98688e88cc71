//! The `ferry` program.

/// Like `println!`, but a failure ends the program with a message and status 1.
macro_rules! show {
    ($($line:tt)*) => { $crate::show_line(format_args!($($line)*)) };
}

mod accuracy;
mod bench;
mod compile;
mod demo;
mod info;
mod molecule;
mod orbitals;
mod output;
mod vmc;

use std::io::Write;
use std::process::ExitCode;

use clap::Parser;

/// Keep data on a GPU and run kernels on it, from C and Fortran.
#[derive(Parser)]
#[command(name = "ferry", version)]
enum Command {
    /// List the back ends and devices, and run a kernel on each device
    Info(info::Options),
    /// Evaluate the orbitals of a generated molecule, and check them
    Demo(demo::Options),
    /// Measure ferry's kernels beside the hardware's floors
    Bench(bench::Options),
    /// Describe a TREXIO file, evaluate its orbitals, or write a cube file
    Orbitals(orbitals::Options),
    /// Find the energy of a TREXIO file's wave function, by variational Monte Carlo
    Vmc(vmc::Options),
    /// Compile kernels ahead of time, for nodes that have no compiler
    Compile(compile::Options),
}

#[derive(clap::Args)]
struct DeviceChoice {
    /// The device's number, or -1 for the host [default: the default device]
    #[arg(long, allow_negative_numbers = true)]
    device: Option<i32>,
}

impl DeviceChoice {
    fn resolve(&self) -> ferry::Result<(ferry::Device, ferry::DeviceInfo)> {
        let device = self.device.map_or_else(ferry::Device::preferred, |number| Ok(ferry::Device(number)))?;
        Ok((device, device.info()?))
    }
}

fn thread_count() -> usize {
    // SAFETY: the call has no preconditions.
    unsafe { ferry::sys::ferry_get_num_threads() as usize }
}

/// Describes a device, as in "NVIDIA A100 (cuda, sm_80)". For a CPU it adds the thread count.
fn describe(info: &ferry::DeviceInfo) -> String {
    let threads = match (info.facts.is_gpu, thread_count()) {
        (0, 1) => ", 1 thread".into(),
        (0, count) => format!(", {count} threads"),
        _ => String::new(),
    };
    format!("{} ({}, {}{threads})", info.name, info.backend, info.architecture)
}

/// Formats an error with its causes. It omits the name of the C call, which this program's user did not make.
fn explain(error: impl Into<anyhow::Error>) -> String {
    let without_call = |cause: &(dyn std::error::Error + 'static)| {
        let text = cause.to_string();
        let is_call = |name: &str| name.starts_with("ferry_") && !name.contains(['.', '/', ' ', ':']);
        let rest = text.split_once(": ").filter(|(name, _)| cause.is::<ferry::Error>() && is_call(name));
        rest.map_or(text.as_str(), |(_, rest)| rest).to_owned()
    };
    error.into().chain().map(without_call).collect::<Vec<_>>().join(": ")
}

fn show_line(line: std::fmt::Arguments) {
    if let Err(why) = writeln!(std::io::stdout(), "{line}") {
        note(format_args!("ferry: the standard output cannot be written: {why}"));
        std::process::exit(1);
    }
}

fn note(line: impl std::fmt::Display) {
    // If stderr cannot be written, the exit status still reports the failure.
    let _ = writeln!(std::io::stderr(), "{line}");
}

/// Gives "1 step" or "2 steps".
fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn main() -> ExitCode {
    // SAFETY: no other thread runs yet. Output into a closed pipe should end the program quietly, as it ends `cat`.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
    let outcome = match Command::parse() {
        Command::Info(options) => info::run(&options),
        Command::Demo(options) => demo::run(&options),
        Command::Bench(options) => bench::run(&options),
        Command::Orbitals(options) => orbitals::run(&options),
        Command::Vmc(options) => vmc::run(&options),
        Command::Compile(options) => compile::run(&options),
    };
    outcome.map_or_else(
        |error| {
            note(format_args!("ferry: {}", explain(error)));
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
