//! The interface that each vendor's folder implements.

use super::compiler::Compiler;
use super::driver::{Driver, Unusable};
use crate::base::error::Result;

/// A target is the name of what code is compiled for, such as `sm_80`, `compute_80` or `gfx90a:xnack-`.
pub(super) trait Vendor: Sync {
    /// The back end's name, as in `FERRY_BACKEND`.
    fn name(&self) -> &'static str;

    fn load_driver(&self) -> Result<Box<dyn Driver>, Unusable>;

    /// Ranks code for `target` on a device of this architecture. Higher is better, and `None` means that it cannot run.
    fn rank(&self, target: &str, architecture: &str) -> Option<u32>;

    /// Returns the compiler for a target, or `None` if the target is not this vendor's. It needs no GPU.
    fn compiler_for_target(&self, target: &str) -> Option<Result<Compiler>>;

    /// Returns the best compiler for a device of this architecture, with a driver of this major version.
    fn compiler_for_device(&self, architecture: &str, driver_major: u32) -> Result<Compiler>;
}
