//! AMD's GPUs, through HIP's module API and hipRTC, for ROCm 5, 6 and 7.

mod driver;
mod hiprtc;
mod rocr;
mod runtime;

use super::compiler::Compiler;
use super::driver::{Driver, Unusable};
use super::vendor::Vendor;
use crate::base::error::Result;

pub(super) struct Hip;

/// A target is a processor, perhaps with features: `gfx90a:xnack-`.
impl Vendor for Hip {
    fn name(&self) -> &'static str {
        "hip"
    }

    fn load_driver(&self) -> Result<Box<dyn Driver>, Unusable> {
        Ok(Box::new(driver::load()?))
    }

    /// The card must have every feature that the target names. A target that names more ranks higher.
    fn rank(&self, target: &str, architecture: &str) -> Option<u32> {
        let (mut code, mut card) = (target.split(':'), architecture.split(':'));
        let same_processor = code.next() == card.next();
        let features = code.clone().count() as u32;
        (same_processor && code.all(|stated| card.clone().any(|has| has == stated))).then_some(features)
    }

    fn compiler_for_target(&self, target: &str) -> Option<Result<Compiler>> {
        let rest = target.strip_prefix("gfx").filter(|rest| !rest.is_empty())?;
        rest.bytes().all(|byte| byte.is_ascii_alphanumeric() || b":+-".contains(&byte)).then(|| hiprtc::open(target))
    }

    fn compiler_for_device(&self, architecture: &str, _: u32) -> Result<Compiler> {
        hiprtc::open(architecture)
    }
}

#[test]
fn code_runs_where_amd_says() {
    let runs = |target, card| Hip.rank(target, card).is_some();
    assert!(runs("gfx90a", "gfx90a:sramecc+:xnack-") && runs("gfx90a:xnack-", "gfx90a:sramecc+:xnack-"));
    assert!(!runs("gfx90a:xnack+", "gfx90a:sramecc+:xnack-") && !runs("gfx90a", "gfx906"));
    assert!(!runs("compute_60", "gfx90a"));
}
