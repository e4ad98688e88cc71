//! What the three operations' kernels have in common.

use std::sync::Arc;

use crate::arrays::jobs::HEADER;
use crate::backend::gpu::Module;
use crate::base::error::Result;
use crate::launch::Function;
use crate::launch::gpu_code::function;
use crate::launch::layout::defined;

pub(super) const HEADERS: &[(&str, &str)] =
    &[("jobs.h", HEADER), ("block_scan.h", include_str!("device/block_scan.h"))];
pub(super) const THREADS: usize = defined(HEADER, "THREADS");

/// One thing for elements of 4 bytes, and one for those of 8.
pub(super) struct BySize<T>(pub(super) T, pub(super) T);

impl<T> BySize<T> {
    pub(super) fn get(&self, bytes: usize) -> &T {
        if bytes == 8 { &self.1 } else { &self.0 }
    }
}

impl BySize<Function> {
    /// The entries that are named `prefix` with 32 and 64. `name` is what messages call them.
    pub(super) fn find(module: &Arc<Module>, prefix: &str, name: &str) -> Result<Self> {
        Ok(Self(function(module, &format!("{prefix}32"), name)?, function(module, &format!("{prefix}64"), name)?))
    }
}
