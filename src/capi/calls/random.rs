//! Random numbers on the host. They use no device, so they do not start the runtime.

use crate::base::error::Result;
use crate::capi::convert::{In, Out};
use crate::launch::random;

pub(crate) unsafe fn ferry_philox(counter: In<u32>, key: In<u32>, out: Out<u32>) -> Result<()> {
    let (counter, key) = (counter.slice(4)?, key.slice(2)?);
    let block = random::philox(std::array::from_fn(|at| counter[at]), [key[0], key[1]]);
    out.into_array().set(|| Ok(block))
}

pub(crate) fn ferry_uniform(seed: u64, item: u64, draw: u64) -> Result<f64> {
    Ok(random::uniform(seed, item, draw))
}

pub(crate) fn ferry_normal(seed: u64, item: u64, draw: u64) -> Result<f64> {
    Ok(random::normal(seed, item, draw))
}
