//! Built-in fill, prefix sum and sort. This file checks the calls, and `cpu` and `gpu` do the work.

mod cpu;
mod gpu;
mod jobs;

use std::sync::Arc;

use once_cell::sync::OnceCell;

use self::jobs::{FillJob, SortJob, SumJob};
pub(crate) use self::jobs::{MAX_ELEMENT_BYTES, Number};
use crate::backend::cpu::simd::Level;
use crate::backend::gpu::Gpu;
use crate::base::error::{Result, fail};
use crate::launch::{Code, CpuKernel, GpuKernel, Launch};
use crate::runtime::streams::{Destination, PendingWork};
use crate::runtime::{Device, Pointer, Span};

/// A sort counts its keys in 32 bits.
const MAX_KEYS: usize = u32::MAX as usize;

/// Sets `count` elements to the bytes of `element`, of which there are from 1 to [`MAX_ELEMENT_BYTES`].
///
/// # Safety
/// An array in plain host memory has `count` elements, and stays valid until the work has finished.
pub(crate) unsafe fn fill(array: Pointer, count: usize, element: &[u8], destination: &Destination) -> Result<()> {
    if count == 0 {
        return Ok(());
    }
    let mut launch = Launch::new("ferry_fill", destination);
    launch.bytes = count.saturating_mul(element.len());
    let job = FillJob::new(launch.array::<u8>(array, launch.bytes, true)?, launch.bytes, element);
    // SAFETY: the caller's promise, and the job has only the launch's array.
    unsafe { submit(&launch, &job, gpu::fill::Kernels::of) }
}

/// Sets each of `sums` to the sum of the terms up to its own, which an exclusive sum leaves out.
///
/// # Safety
/// An array in plain host memory has `count` elements, and stays valid until the work has finished.
pub(crate) unsafe fn prefix_sum(
    [sums, terms]: [Pointer; 2],
    count: usize,
    number: Number,
    is_exclusive: bool,
    destination: &Destination,
) -> Result<()> {
    if count == 0 {
        return Ok(());
    }
    let mut launch = Launch::new("ferry_prefix_sum", destination);
    let written = check_array(&mut launch, sums, count, number.bytes(), true)?;
    let read = check_array(&mut launch, terms, count, number.bytes(), false)?;
    if written.start != read.start && written.overlaps(read) {
        fail!(FERRY_ERROR_OVERLAP, "sums {written} and terms {read} overlap; pass the same array, or separate ones");
    }
    let job = SumJob { sums: written.start, terms: read.start, count, number, is_exclusive };
    // SAFETY: the caller's promise, and the job has only the launch's arrays.
    unsafe { submit(&launch, &job, gpu::prefix_sum::Kernels::of) }
}

/// Sorts the keys, stably, and moves the values with them. `values` has an array and the size of its elements.
/// `key_bits` is 0 to compare the whole keys.
///
/// # Safety
/// An array in plain host memory has `count` elements, and stays valid until the work has finished.
pub(crate) unsafe fn sort_by_key(
    (keys, key): (Pointer, Number),
    values: Option<(Pointer, usize)>,
    count: usize,
    key_bits: usize,
    destination: &Destination,
) -> Result<()> {
    let (all_bits, value_bytes) = (8 * key.bytes(), values.map_or(0, |(_, bytes)| bytes));
    if key_bits > all_bits {
        fail!(
            FERRY_ERROR_INVALID_ARGUMENT,
            "key_bits is {key_bits}, but the keys have {all_bits} bits; 0 means all of them"
        );
    }
    if key.is_float() && ![0, all_bits].contains(&key_bits) {
        fail!(
            FERRY_ERROR_INVALID_ARGUMENT,
            "key_bits is {key_bits}, but floating-point keys are compared whole; pass 0"
        );
    }
    if values.is_some() && ![4, 8].contains(&value_bytes) {
        fail!(
            FERRY_ERROR_INVALID_ARGUMENT,
            "each value has {value_bytes} bytes, and must have 4 or 8; sort the values' indices, and gather by them in a kernel"
        );
    }
    if count > MAX_KEYS {
        fail!(FERRY_ERROR_LIMIT, "count is {count}, and a sort takes at most {MAX_KEYS} keys; sort the array in parts");
    }
    if count == 0 {
        return Ok(());
    }
    let mut launch = Launch::new("ferry_sort_by_key", destination);
    let keys = check_array(&mut launch, keys, count, key.bytes(), true)?;
    let values = values.map(|(values, bytes)| check_array(&mut launch, values, count, bytes, true)).transpose()?;
    if let Some(values) = values.filter(|values| values.overlaps(keys)) {
        fail!(FERRY_ERROR_OVERLAP, "keys {keys} and values {values} overlap; pass separate arrays, or no values");
    }
    let (values, key_bits) = (values.map_or(0, |values| values.start), if key_bits == 0 { all_bits } else { key_bits });
    let job = SortJob { keys: keys.start, values, count, key, value_bytes, key_bits };
    // SAFETY: the caller's promise, and the job has only the launch's arrays.
    unsafe { submit(&launch, &job, gpu::sort::Kernels::of) }
}

/// Checks an array whose elements have 4 or 8 bytes, and gives its range on the device.
fn check_array(launch: &mut Launch, array: Pointer, count: usize, element_bytes: usize, writes: bool) -> Result<Span> {
    let address = match element_bytes {
        4 => launch.array::<u32>(array, count, writes)?,
        _ => launch.array::<u64>(array, count, writes)?,
    };
    launch.bytes = launch.bytes.saturating_add(count * element_bytes);
    Ok(Span::at(address, count * element_bytes))
}

/// # Safety
/// The job uses no memory but the launch's arrays. Those that are plain host memory are valid until it has finished.
unsafe fn submit<Job: Clone + Send + 'static, OnGpu: GpuKernel<Job>>(
    launch: &Launch,
    job: &Job,
    load: fn(&Device, &'static Gpu) -> Result<&'static OnGpu>,
) -> Result<()>
where
    cpu::Kernels: CpuKernel<Job>,
{
    static ON_CPU: OnceCell<Arc<cpu::Kernels>> = OnceCell::new();
    let code = match launch.device().gpu {
        Some(gpu) => Code::Gpu(load(launch.device(), gpu)?),
        None => Code::Cpu(ON_CPU.get_or_try_init(|| Level::chosen().map(|level| Arc::new(cpu::Kernels(level))))?),
    };
    // SAFETY: the caller's promise. The code is never unloaded, so nothing has to wait for this work on its behalf.
    unsafe { launch.submit(code, job, &PendingWork::default()) }
}
