//! NVIDIA's GPUs, through CUDA's driver API and NVRTC.

mod driver;
mod nvrtc;
mod target;

use target::Target;

use super::compiler::Compiler;
use super::driver::{Driver, Unusable};
use super::vendor::Vendor;
use crate::base::error::Result;

pub(super) struct Cuda;

impl Vendor for Cuda {
    fn name(&self) -> &'static str {
        "cuda"
    }

    fn load_driver(&self) -> Result<Box<dyn Driver>, Unusable> {
        Ok(Box::new(driver::load()?))
    }

    fn rank(&self, target: &str, architecture: &str) -> Option<u32> {
        Target::named(target)?.rank(Target::named(architecture)?.capability())
    }

    fn compiler_for_target(&self, target: &str) -> Option<Result<Compiler>> {
        Target::named(target).map(nvrtc::for_target)
    }

    fn compiler_for_device(&self, architecture: &str, driver_major: u32) -> Result<Compiler> {
        nvrtc::for_device(Target::named(architecture).map_or(0, Target::capability), driver_major)
    }
}

#[test]
fn code_runs_where_nvidia_says() {
    let runs = |target, card| Cuda.rank(target, card).is_some();
    assert!(runs("sm_80", "sm_86") && runs("compute_60", "sm_90"));
    assert!(!runs("sm_86", "sm_80") && !runs("sm_80", "sm_90") && !runs("compute_90", "sm_80"));
    assert!(!runs("gfx90a", "sm_90"));
}
