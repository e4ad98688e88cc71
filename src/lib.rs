//! ferry keeps data on a GPU and runs kernels on it, for C, Fortran and Rust programs that are
//! built with an ordinary compiler. One library serves CUDA, HIP and the CPU.
//!
//! Rust programs use [`Device`], [`Buffer`], [`Kernel`], [`Basis`], [`WaveFunction`] and [`Walkers`].
//! [`sys`] has the whole C API.

mod api;
mod arrays;
mod backend;
mod base;
mod capi;
mod jit;
mod language;
mod launch;
mod qmc;
mod runtime;

pub use api::*;
pub use base::error::{Error, Result};
pub use qmc::orbitals::Quantity;
pub use qmc::orbitals::accuracy::Precision;
pub use qmc::system::basis_set::Description;

/// The C API, as `ferry.h` declares it.
pub mod sys {
    pub use crate::base::status::*;
    pub use crate::base::types::*;
    pub use crate::capi::declarations::*;
}

/// What the `ferry` program needs beyond the API. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::backend::cpu::simd;
    pub use crate::backend::cpu::threads::share;
    pub use crate::base::settings::{BACKENDS, VARIABLES};
    pub use crate::jit::precompiled::compile;
    pub use crate::language::parse::MAX_SOURCE_BYTES;
    pub use crate::language::parse::headers::Options as CompileOptions;
    pub use crate::qmc::system::diagnosis::TOLERANCE as ORTHONORMALITY_TOLERANCE;
}
