//! All that the shared GPU code asks of a vendor's folder.

use super::compiler::Compiler;
use super::driver::{Driver, Unusable};
use crate::base::error::Result;

/// A target is the name of what code is compiled for, such as `sm_80`, `compute_80` or `gfx90a:xnack-`.
pub(super) trait Vendor: Sync {
    /// The back end's name, as in `FERRY_BACKEND`.
    fn name(&self) -> &'static str;

    fn load_driver(&self) -> Result<Box<dyn Driver>, Unusable>;

    /// How well code for `target` suits a device of this architecture, higher being better; `None` if it cannot run there.
    fn fit(&self, target: &str, architecture: &str) -> Option<u32>;

    /// The compiler for a target, which needs no GPU; `None` if the target is not this vendor's.
    fn compiler_for_target(&self, target: &str) -> Option<Result<Compiler>>;

    /// The compiler whose code best suits a device of this architecture, under a driver of this major version.
    fn compiler_for_device(&self, architecture: &str, driver_major: u32) -> Result<Compiler>;
}
