//! Under `FERRY_CHECK=1`, fills each allocation with poison, and puts a guard zone on each side of it.

use super::allocation::Allocation;
use crate::backend::{Endpoint, Transfer, cpu};
use crate::base::error::{Result, fail};

/// This is a multiple of every vendor's alignment.
pub(crate) const GUARD_BYTES: usize = 512;
/// This byte makes NaN as a `double` or a `float`, and -1 as an integer.
const POISON: u8 = 0xff;
/// This is another NaN, as a `double` and as two `float`s, so that a read outside an array spoils its result. It
/// differs from the poison, so that poison copied past an end is seen too.
const GUARD: [u8; 4] = 0x7ff5_a5a5_u32.to_le_bytes();

/// One side of a copy, at `address`. The range must lie in the allocation or in its guard zones.
fn endpoint(allocation: &Allocation, address: usize, bytes: usize) -> Endpoint {
    let Allocation { start, capacity, guard, .. } = *allocation;
    assert!(guard > 0 && start - guard <= address && address.saturating_add(bytes) <= start + capacity + guard);
    Endpoint { address, gpu: allocation.device.gpu.filter(|_| !allocation.is_host_memory()) }
}

fn fill_with_poison(allocation: &Allocation, bytes: usize) -> Result<()> {
    let Endpoint { address, gpu } = endpoint(allocation, allocation.start, bytes);
    // SAFETY: `endpoint` has checked the range, and the immediate queue finishes before it returns.
    unsafe {
        match gpu {
            Some(_) => allocation.device.immediate.fill(address, POISON, bytes),
            None => cpu::fill(address, POISON, bytes),
        }
    }
}

fn guard_at(address: usize) -> [u8; GUARD_BYTES] {
    std::array::from_fn(|at| GUARD[(address + at) % GUARD.len()])
}

fn write_guard(allocation: &Allocation, address: usize) -> Result<()> {
    let zone = guard_at(address);
    let src = Endpoint::host(zone.as_ptr() as usize);
    // SAFETY: `endpoint` checks the range, and the copy ends before this returns.
    unsafe { Transfer::contiguous(endpoint(allocation, address, GUARD_BYTES), src, GUARD_BYTES).run_now() }
}

/// Prepares a new allocation whose first `len` bytes are to be used.
pub(super) fn poison(allocation: &Allocation, len: usize) -> Result<()> {
    write_guard(allocation, allocation.start - GUARD_BYTES)?;
    fill_with_poison(allocation, len)?;
    write_guard(allocation, allocation.start + len)
}

/// Returns whether the allocation could be poisoned, which it cannot on a lost device.
pub(super) fn poison_freed(allocation: &Allocation) -> bool {
    !allocation.device.is_lost() && fill_with_poison(allocation, allocation.span().bytes()).is_ok()
}

/// Reports a damaged guard zone, and repairs it so that it is reported once.
pub(super) fn check(allocation: &Allocation) -> Result<()> {
    if allocation.guard == 0 || allocation.device.is_lost() {
        return Ok(());
    }
    let span = allocation.span();
    for (address, side) in [(span.end, "past the end"), (span.start - GUARD_BYTES, "before the start")] {
        let mut zone = [0; GUARD_BYTES];
        let (dst, src) = (Endpoint::host(zone.as_mut_ptr() as usize), endpoint(allocation, address, GUARD_BYTES));
        // SAFETY: `endpoint` has checked the range, and `zone` has its size.
        unsafe { Transfer::contiguous(dst, src, GUARD_BYTES).run_now() }?;
        if let Some(at) = zone.iter().zip(guard_at(address)).position(|(&byte, guard)| byte != guard) {
            write_guard(allocation, address)?;
            fail!(
                FERRY_ERROR_CORRUPTION,
                "something wrote {side} of the allocation {span} on {}, at offset {}; check the indices of the code that uses it",
                allocation.device,
                (address + at).wrapping_sub(span.start) as isize
            );
        }
    }
    Ok(())
}
