//! The entry points' implementations, under their C names. They convert arguments, and the folders below have the rules.
//!
//! Those that use a caller's memory for a size that the caller states are `unsafe`. The contract of each is the one
//! that `ferry.h` gives it, and all that it does is to pass that contract on, so its body has no `unsafe` blocks.
#![allow(unsafe_op_in_unsafe_fn, reason = "see above")]
#![allow(clippy::too_many_arguments, reason = "the signatures are OpenMP's")]

mod arrays;
mod devices;
mod fortran;
mod kernels;
mod maps;
mod memory;
mod orbitals;
mod random;
mod streams;
mod structures;
mod system;
mod walkers;
mod wave_functions;

use std::ffi::{c_char, c_int};

pub(super) use self::{
    arrays::*, devices::*, fortran::*, kernels::*, maps::*, memory::*, orbitals::*, random::*, streams::*,
    structures::*, system::*, walkers::*, wave_functions::*,
};
use crate::base::error::Result;
use crate::runtime::{Device, runtime};

#[inline]
fn numbered(device: c_int) -> Result<&'static Device> {
    runtime()?.device(device, "device")
}

/// Text for a field of a structure, cut short if it must be to end in a NUL.
fn c_array<const N: usize>(text: &str) -> [c_char; N] {
    std::array::from_fn(|index| text.as_bytes().get(index).filter(|_| index + 1 < N).map_or(0, |&byte| byte as c_char))
}
