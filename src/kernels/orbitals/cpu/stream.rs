//! Sends finished AOs to memory past the caches, in whole lines.
//!
//! A point is staged in the cache, and leaves in short bursts during the next point's radial pass. That pass stores
//! little, so memory absorbs each burst while it computes. Streaming stores among many ordinary ones are much slower.

use crate::backend::cpu::simd::{LINE, Vector};

/// Streams consecutive points.
pub(super) struct Streamer {
    /// Lies in its lines as the output does. What the last point left of a line comes first.
    staging: *mut f64,
    point_len: usize,
    /// Doubles in a burst, in whole lines.
    burst: usize,
    /// The output that is not yet written, and where that is staged.
    out: *mut f64,
    from: *const f64,
    /// The end of the staged doubles.
    end: *const f64,
}

impl Streamer {
    pub(super) fn staging_len(point_len: usize) -> usize {
        point_len + 2 * LINE
    }

    /// `staging` starts on a line, and has the length from [`Self::staging_len`]. A point has a line at least,
    /// and should leave in about `bursts`.
    #[inline(always)]
    pub(super) fn new(staging: &mut [f64], point_len: usize, bursts: usize, out: *mut f64) -> Self {
        let (staging, burst) = (staging.as_mut_ptr(), point_len.div_ceil(bursts).next_multiple_of(LINE));
        let from = staging.wrapping_add(offset_in_line(out));
        Self { staging, point_len, burst, out, from, end: from }
    }

    /// Sends some of what is staged.
    ///
    /// # Safety
    /// The staging memory is still valid, and the output has room for every staged point.
    #[inline(always)]
    pub(super) unsafe fn send_burst<V: Vector>(&mut self) {
        // SAFETY: the caller's promise.
        unsafe { self.send::<V>(self.burst) }
    }

    /// Sends the rest of the last point, and gives the place for the next.
    ///
    /// # Safety
    /// As for [`Self::send_burst`]. [`Self::staged`] follows, once the point is there.
    #[inline(always)]
    pub(super) unsafe fn place<V: Vector>(&mut self) -> *mut f64 {
        // SAFETY: the caller's promise, and the padding covers the last line.
        unsafe {
            self.send::<V>(usize::MAX);
            let (line, left) = (self.from.sub(offset_in_line(self.from)), offset_in_line(self.end));
            for at in (0..LINE).step_by(V::LANES) {
                V::load(line.add(at)).store(self.staging.add(at));
            }
            self.from = self.staging.add(offset_in_line(self.from));
            self.end = self.staging.add(left);
            self.staging.add(left)
        }
    }

    /// # Safety
    /// As for [`Self::send_burst`], and a point was just written at [`Self::place`].
    #[inline(always)]
    pub(super) unsafe fn staged(&mut self) {
        // SAFETY: the caller's promise.
        unsafe {
            self.end = self.end.add(self.point_len);
            // Another thread may own the start of the very first line.
            if offset_in_line(self.out) != 0 {
                self.write_plainly(LINE - offset_in_line(self.out));
            }
        }
    }

    /// # Safety
    /// As for [`Self::send_burst`].
    #[inline(always)]
    pub(super) unsafe fn finish<V: Vector>(mut self) {
        // SAFETY: the caller's promise.
        unsafe {
            self.send::<V>(usize::MAX);
            self.write_plainly(self.end.offset_from_unsigned(self.from));
        }
    }

    /// Streams whole lines, of `most` doubles at most.
    ///
    /// # Safety
    /// As for [`Self::send_burst`].
    #[inline(always)]
    unsafe fn send<V: Vector>(&mut self, most: usize) {
        // SAFETY: the caller's promise. If anything is staged, both pointers start a line.
        unsafe {
            for _ in 0..self.end.offset_from_unsigned(self.from).min(most) / LINE {
                for at in (0..LINE).step_by(V::LANES) {
                    V::load(self.from.add(at)).stream(self.out.add(at));
                }
                (self.from, self.out) = (self.from.add(LINE), self.out.add(LINE));
            }
        }
    }

    /// # Safety
    /// As for [`Self::send_burst`], and `len` doubles are staged.
    #[inline(always)]
    unsafe fn write_plainly(&mut self, len: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            self.out.copy_from_nonoverlapping(self.from, len);
            (self.from, self.out) = (self.from.add(len), self.out.add(len));
        }
    }
}

#[inline(always)]
fn offset_in_line(address: *const f64) -> usize {
    address as usize / size_of::<f64>() % LINE
}
