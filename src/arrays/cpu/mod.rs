//! Fill, prefix sum and sort on the CPU.

mod fill;
mod group;
mod prefix_sum;
mod sort;

use super::jobs::{FillJob, SortJob, SumJob};
use crate::base::error::Result;
use crate::launch::CpuKernel;

pub(super) struct Kernels;

impl CpuKernel<FillJob> for Kernels {
    unsafe fn run(&self, job: &FillJob) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { fill::run(job) }
    }
}

impl CpuKernel<SumJob> for Kernels {
    unsafe fn run(&self, job: &SumJob) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { prefix_sum::run(job) }
    }
}

impl CpuKernel<SortJob> for Kernels {
    unsafe fn run(&self, job: &SortJob) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { sort::run(job) }
    }
}
