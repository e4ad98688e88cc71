//! Streams finished results to memory while the next ones are computed.
//!
//! Streaming a row after computing it would add the two times. Here the kernels' inner loops each
//! send a few lines of the row before, so memory stays busy throughout and the longer time hides the other.

use crate::backend::cpu::simd::{LINE, Vector};

/// Work that a kernel's loops advance as they go.
pub(super) trait Background {
    /// # Safety
    /// The memory that it works on is still valid.
    unsafe fn step<V: Vector>(&mut self);
}

/// For output that is written in place.
pub(super) struct Idle;

impl Background for Idle {
    #[inline(always)]
    unsafe fn step<V: Vector>(&mut self) {}
}

/// Whole cache lines on their way from a staging buffer to the output.
pub(super) struct Trickle {
    from: *const f64,
    end: *const f64,
    to: *mut f64,
    /// Doubles to send at each step, in whole lines.
    pace: usize,
}

impl Background for Trickle {
    #[inline(always)]
    unsafe fn step<V: Vector>(&mut self) {
        // SAFETY: the caller's promise.
        unsafe { self.send_until::<V>(self.from.wrapping_add(self.pace).min(self.end)) }
    }
}

impl Trickle {
    /// # Safety
    /// `stop` is within what is staged, and both buffers are valid.
    #[inline(always)]
    unsafe fn send_until<V: Vector>(&mut self, stop: *const f64) {
        while self.from < stop {
            // SAFETY: the caller's promise; both pointers are on a line's boundary.
            unsafe {
                for at in (0..LINE).step_by(V::LANES) {
                    V::load(self.from.add(at)).stream(self.to.add(at));
                }
                (self.from, self.to) = (self.from.add(LINE), self.to.add(LINE));
            }
        }
    }
}

/// Two staging buffers: one fills while the other drains. A batch is staged at the same offset into a
/// line as it has in the output, and a partial last line is carried over to the batch that follows it.
pub(super) struct Streamer {
    filling: *mut f64,
    draining: *mut f64,
    pub(super) trickle: Trickle,
    /// The output that is staged at the start of `filling` but not sent, all within one line.
    carried: std::ops::Range<*mut f64>,
}

impl Streamer {
    /// The size of the staging memory for batches of up to `batch` doubles.
    pub(super) fn staging_len(batch: usize) -> usize {
        2 * (batch.next_multiple_of(LINE) + 2 * LINE)
    }

    /// `staging` starts on a line, and has the length from [`Self::staging_len`]. The trickle is done
    /// with a batch after `steps` steps.
    #[inline(always)]
    pub(super) fn new(staging: &mut [f64], steps: usize) -> Self {
        let (half, none) = (staging.len() / 2, std::ptr::null_mut());
        let filling = staging.as_mut_ptr();
        let trickle = Trickle { from: none, end: none, to: none, pace: (half / LINE).div_ceil(steps) * LINE };
        Self { filling, draining: filling.wrapping_add(half), trickle, carried: none..none }
    }

    /// Where to stage the batch that belongs at `out`.
    ///
    /// # Safety
    /// The staging memory and the output of earlier batches are still valid.
    #[inline(always)]
    pub(super) unsafe fn begin(&mut self, out: *mut f64) -> *mut f64 {
        if self.carried.end != out {
            // SAFETY: the caller's promise.
            unsafe { self.write_carried(self.carried.end) };
            self.carried = out..out;
        }
        self.filling.wrapping_add(offset_in_line(out))
    }

    /// Starts sending the batch of `len` doubles that was just staged.
    ///
    /// # Safety
    /// As for [`Self::begin`], and the output has room for the batch.
    #[inline(always)]
    pub(super) unsafe fn end<V: Vector>(&mut self, len: usize) {
        // SAFETY: the caller's promise. Only lines that lie wholly inside this thread's output are streamed.
        unsafe {
            let base = self.carried.start.wrapping_sub(offset_in_line(self.carried.start));
            let end = self.carried.end.add(len);
            let whole = (end as usize - base as usize) / size_of::<f64>() / LINE * LINE;
            self.carried.end = end;
            if whole == 0 {
                return;
            }
            let skipped = if self.carried.start == base { 0 } else { LINE };
            self.write_carried(base.wrapping_add(skipped));

            self.trickle.send_until::<V>(self.trickle.end);
            (self.trickle.from, self.trickle.end) = (self.filling.add(skipped), self.filling.add(whole));
            self.trickle.to = base.wrapping_add(skipped);
            self.draining.copy_from_nonoverlapping(self.filling.add(whole), LINE);
            (self.filling, self.draining) = (self.draining, self.filling);
            self.carried.start = base.wrapping_add(whole);
        }
    }

    /// # Safety
    /// As for [`Self::begin`].
    #[inline(always)]
    pub(super) unsafe fn finish<V: Vector>(mut self) {
        // SAFETY: the caller's promise.
        unsafe {
            self.trickle.send_until::<V>(self.trickle.end);
            self.write_carried(self.carried.end);
        }
        crate::backend::cpu::simd::finish_streaming();
    }

    /// Writes the carried output up to `end` with ordinary stores: another thread may own the rest of its line.
    ///
    /// # Safety
    /// As for [`Self::begin`], and that much is staged.
    #[inline(always)]
    unsafe fn write_carried(&self, end: *mut f64) {
        let start = self.carried.start;
        if start < end {
            // SAFETY: the caller's promise.
            unsafe {
                start.copy_from_nonoverlapping(self.filling.add(offset_in_line(start)), end.offset_from_unsigned(start))
            };
        }
    }
}

#[inline(always)]
fn offset_in_line(address: *mut f64) -> usize {
    address as usize / size_of::<f64>() % LINE
}
