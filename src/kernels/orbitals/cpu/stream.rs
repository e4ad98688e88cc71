//! Sends finished AOs to memory past the caches, in whole lines.
//!
//! A window of each row is staged in the first-level cache and sent in one burst, which memory absorbs
//! while the next is computed. Mixing streaming stores among ordinary ones is much slower.
//! Rows start anywhere in a line, so a line that two windows, rows or points share waits for its second part.

use std::ops::Range;

use super::angular::Rows;
use crate::backend::cpu::simd::{LINE, Vector};

/// Streams consecutive points of `ROWS` rows each.
pub(super) struct Streamer<const ROWS: usize> {
    /// Each row has its first line, the line before the window, the window, and a line of padding.
    staging: Rows,
    row_len: usize,
    /// Where the first point starts. Another thread may own the rest of that line.
    first: *mut f64,
    /// Where the current point starts.
    out: *mut f64,
}

impl<const ROWS: usize> Streamer<ROWS> {
    /// The size of the staging memory for windows of up to `width` columns.
    pub(super) fn staging_len(width: usize) -> usize {
        ROWS * (width.next_multiple_of(LINE) + 3 * LINE)
    }

    /// `staging` has the length from [`Self::staging_len`]. A row, and its first window, must have a line at least.
    #[inline(always)]
    pub(super) fn new(staging: &mut [f64], row_len: usize, out: *mut f64) -> Self {
        let staging = Rows { start: staging.as_mut_ptr().wrapping_add(2 * LINE), stride: staging.len() / ROWS };
        Self { staging, row_len, first: out, out }
    }

    /// Where column 0 would be, for a window to land in the staging memory.
    #[inline(always)]
    pub(super) fn rows_for(&self, window: &Range<usize>) -> Rows {
        Rows { start: self.staging.start.wrapping_sub(window.start), ..self.staging }
    }

    /// Sends the window that was just staged. The last one of a row ends the point.
    ///
    /// # Safety
    /// The windows come in order, the staging memory is still valid, and the output has room for the point.
    #[inline(always)]
    pub(super) unsafe fn send<V: Vector>(&mut self, window: &Range<usize>) {
        let (opens, closes, width) = (window.start == 0, window.end == self.row_len, window.end - window.start);
        let Rows { start, stride } = self.staging;
        // SAFETY: the caller's promise. Only lines that lie wholly inside these points are streamed.
        unsafe {
            if opens {
                for row in 1..ROWS {
                    copy_line::<V>(start.add(row * stride), start.add(row * stride - 2 * LINE));
                }
            }
            for row in 0..ROWS {
                let (staged, out) = (start.add(row * stride), self.out.add(row * self.row_len + window.start));
                let mut from = -(offset_in_line(out) as isize);
                if opens && from < 0 && (row > 0 || out == self.first) {
                    from += LINE as isize;
                    if row == 0 {
                        out.copy_from_nonoverlapping(staged, from as usize);
                    }
                }
                let mut end = width;
                if closes && row + 1 < ROWS {
                    copy_line::<V>(staged.add(stride - 2 * LINE), staged.add(width));
                    end += LINE - 1;
                }
                while from + LINE as isize <= end as isize {
                    for at in (0..LINE).step_by(V::LANES) {
                        V::load(staged.offset(from).add(at)).stream(out.offset(from).add(at));
                    }
                    from += LINE as isize;
                }
                if !closes || row + 1 == ROWS {
                    copy_line::<V>(staged.add(width).sub(LINE), if closes { start } else { staged }.sub(LINE));
                }
            }
            if closes {
                self.out = self.out.add(ROWS * self.row_len);
            }
        }
    }

    /// Writes the last line's part with ordinary stores.
    ///
    /// # Safety
    /// A point has just ended, and the memory is still valid.
    #[inline(always)]
    pub(super) unsafe fn finish(self) {
        let left = offset_in_line(self.out);
        // SAFETY: the caller's promise; a point is longer than that part.
        unsafe { self.out.sub(left).copy_from_nonoverlapping(self.staging.start.sub(left), left) };
    }
}

/// # Safety
/// Both have a line of doubles. If they overlap, `to` is the lower.
#[inline(always)]
unsafe fn copy_line<V: Vector>(from: *const f64, to: *mut f64) {
    for at in (0..LINE).step_by(V::LANES) {
        // SAFETY: the caller's promise.
        unsafe { V::load(from.add(at)).store(to.add(at)) };
    }
}

#[inline(always)]
fn offset_in_line(address: *mut f64) -> usize {
    address as usize / size_of::<f64>() % LINE
}
