//! The implementations of declarations.txt. They take every array to be on the host.

use crate::base::error::{Result, fail};
use crate::base::types::ferry_stream;
use crate::capi::array_form::ArrayArgument;
use crate::capi::convert::{self, Out};

pub(crate) fn ferry_added_later() -> Result<()> {
    Ok(())
}

fn start<T>(array: &ArrayArgument<T>, count: usize) -> Result<*mut T> {
    if let Some(len) = array.len.filter(|&len| len < count) {
        fail!(FERRY_ERROR_OUT_OF_RANGE, "{} has {len} elements", array.pointer.name);
    }
    Ok(array.pointer.address() as *mut T)
}

pub(crate) fn ferry_sample_scale(
    count: i64,
    factor: f64,
    values: ArrayArgument<f64>,
    out: ArrayArgument<f64>,
    mask: Option<ArrayArgument<i32>>,
    stream: ferry_stream,
) -> Result<()> {
    if stream != 0 {
        fail!(FERRY_ERROR_INVALID_HANDLE, "stream is {stream}");
    }
    let count = convert::count(count, "count")?;
    let (values, out) = (start(&values, count)?, start(&out, count)?);
    let mask = mask.map(|mask| start(&mask, count)).transpose()?;
    for i in 0..count {
        // SAFETY: the test programs pass host arrays of at least `count` elements.
        unsafe {
            if mask.is_none_or(|mask| *mask.add(i) != 0) {
                *out.add(i) = factor * *values.add(i);
            }
        }
    }
    Ok(())
}

pub(crate) unsafe fn ferry_sample_get_spins(mut spin: Out<i32>, len: i64) -> Result<()> {
    // SAFETY: the caller's array has `len` elements.
    unsafe { spin.host_slice(3, convert::count(len, "len")?) }.map(|spin| spin.copy_from_slice(&[1, -1, 1]))
}

pub(crate) fn ferry_sample_top_bit(seed: u64) -> Result<f64> {
    Ok((seed >> 63) as f64)
}
