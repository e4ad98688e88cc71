//! Scratch memory for kernels on the CPU. On a GPU it belongs to the stream: see [`GpuKernel`](super::GpuKernel).

use once_cell::sync::OnceCell;

use crate::backend::cpu::simd::Aligned;
use crate::backend::cpu::threads::{self, Tasks};
use crate::base::error::Result;
use crate::base::per_thread::PerThread;

/// Shares tasks among threads, each with `scratch_len` doubles of its own that start on a cache line.
/// A thread keeps that memory for its next launch.
#[inline]
pub(crate) fn share(tasks: usize, scratch_len: usize, work: impl Fn(&mut Tasks, &mut [f64]) + Sync) -> Result<()> {
    static SCRATCH: PerThread<Aligned> = PerThread::new();
    share_from(&SCRATCH, tasks, scratch_len, work)
}

/// [`share`] for a kernel that runs another inside it, and so keeps its memory in a `store` of its own.
#[inline]
pub(crate) fn share_from(
    store: &'static PerThread<Aligned>,
    tasks: usize,
    scratch_len: usize,
    work: impl Fn(&mut Tasks, &mut [f64]) + Sync,
) -> Result<()> {
    let failure = OnceCell::new();
    threads::share(tasks, &|tasks| {
        store.with(|scratch| {
            if scratch.len() < scratch_len {
                match Aligned::zeroed(scratch_len, "a thread's scratch") {
                    Ok(larger) => *scratch = larger,
                    Err(error) => return drop(failure.set(error)),
                }
            }
            work(tasks, &mut scratch[..scratch_len]);
        });
    })?;
    failure.into_inner().map_or(Ok(()), Err)
}
