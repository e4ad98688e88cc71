//! The `ferry` program, run as its users run it.

mod compile;
mod cube;
mod data;
mod harness;
mod info;
mod measure;
mod orbitals;
mod output;
mod points;
mod state;
mod vmc;
