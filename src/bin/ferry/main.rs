//! The `ferry` program.

mod compile;
mod output;

use std::process::ExitCode;

use clap::Parser;

/// Keep data on a GPU and run kernels on it, from C and Fortran.
#[derive(Parser)]
#[command(name = "ferry", version)]
enum Command {
    /// Compile kernels ahead of time, for nodes that have no compiler
    Compile(compile::Options),
}

fn main() -> ExitCode {
    // SAFETY: no other thread runs yet. Output into a closed pipe should end the program quietly, as it ends `cat`.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
    let outcome = match Command::parse() {
        Command::Compile(options) => compile::run(&options),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("ferry: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
