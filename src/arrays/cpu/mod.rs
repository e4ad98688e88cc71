//! Fill, prefix sum and sort on the CPU.

mod fill;
mod group;
mod prefix_sum;
mod sort;

use super::jobs::{FillJob, SortJob, SumJob};
use crate::backend::cpu::simd::Level;
use crate::base::error::Result;
use crate::launch::CpuKernel;

pub(super) struct Kernels(pub(super) Level);

impl CpuKernel<FillJob> for Kernels {
    unsafe fn run(&self, job: &FillJob) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { fill::run(job, self.0) }
    }
}

impl CpuKernel<SumJob> for Kernels {
    unsafe fn run(&self, job: &SumJob) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { prefix_sum::run(job, self.0) }
    }
}

impl CpuKernel<SortJob> for Kernels {
    unsafe fn run(&self, job: &SortJob) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { sort::run(job) }
    }
}
