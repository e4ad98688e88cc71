//! Launches the kernels of `device/`. Each operation is a module of its own, so the driver compiles only what is used.

pub(super) mod fill;
pub(super) mod prefix_sum;
pub(super) mod sort;
mod source;
