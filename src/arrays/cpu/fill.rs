//! Fills an array with copies of an element.

use crate::arrays::jobs::FillJob;
use crate::backend::cpu::{self, threads};
use crate::base::error::Result;

/// The most bytes of a run of elements that is built once and then copied. It stays in the first-level cache.
const RUN_BYTES: usize = 8 << 10;
const RUNS_PER_TASK: usize = 64;

/// # Safety
/// The job's array is writable host memory.
pub(super) unsafe fn run(job: &FillJob) -> Result<()> {
    let element = &job.element[..job.element_bytes];
    if element.iter().all(|&byte| byte == element[0]) {
        // SAFETY: the caller's promise.
        return unsafe { cpu::fill(job.array, element[0], job.bytes) };
    }
    let run = element.repeat(RUN_BYTES.min(job.bytes) / element.len());
    let task_bytes = RUNS_PER_TASK * run.len();
    threads::share(job.bytes.div_ceil(task_bytes), &|tasks| {
        for at in tasks.flat_map(|task| (task * task_bytes..job.bytes).step_by(run.len()).take(RUNS_PER_TASK)) {
            // SAFETY: these bytes lie in the array, and no other task has them.
            unsafe {
                ((job.array + at) as *mut u8).copy_from_nonoverlapping(run.as_ptr(), run.len().min(job.bytes - at))
            };
        }
    })
}
