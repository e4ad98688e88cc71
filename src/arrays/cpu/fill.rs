//! Fills an array with copies of an element.

use std::ops::Range;

use crate::arrays::jobs::{FillJob, MAX_ELEMENT_BYTES};
use crate::backend::cpu::caches::CACHES;
use crate::backend::cpu::simd::{self, LINE, Level, Vector, Vectorised};
use crate::backend::cpu::{self, threads};
use crate::base::error::Result;

const LINE_BYTES: usize = LINE * size_of::<f64>();
const TASK_BYTES: usize = 1 << 20;

/// # Safety
/// The job's array is writable host memory.
pub(super) unsafe fn run(job: &FillJob, level: Level) -> Result<()> {
    let element = &job.element[..job.element_bytes];
    if element.iter().all(|&byte| byte == element[0]) {
        // SAFETY: the caller's promise.
        return unsafe { cpu::fill(job.array, element[0], job.bytes) };
    }
    let mut pattern = [0; _];
    pattern.iter_mut().zip(element.iter().cycle()).take(element.len() + LINE_BYTES).for_each(|(to, &byte)| *to = byte);
    threads::share(job.bytes.div_ceil(TASK_BYTES), &|tasks| {
        for start in tasks.map(|task| task * TASK_BYTES) {
            level.run(Task { job, pattern: &pattern, range: start..job.bytes.min(start + TASK_BYTES) });
        }
    })
}

/// Some bytes of the array, which no other task has. Only [`run`] makes one, whose caller vouches for the array.
struct Task<'a> {
    job: &'a FillJob,
    /// The element, repeated far enough that a cache line can start at any of its bytes.
    pattern: &'a [u8; MAX_ELEMENT_BYTES + LINE_BYTES],
    range: Range<usize>,
}

impl Vectorised for Task<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector>(self) {
        let Self { job, pattern, range } = self;
        // SAFETY: the range lies in the array.
        let bytes = unsafe { std::slice::from_raw_parts_mut((job.array + range.start) as *mut u8, range.len()) };
        let (size, streams) = (job.element_bytes, job.bytes > CACHES.last);
        let (head, rest) = bytes.split_at_mut(bytes.as_ptr().align_offset(LINE_BYTES).min(bytes.len()));
        head.copy_from_slice(&pattern[range.start % size..][..head.len()]);
        let ((lines, tail), step) = (rest.as_chunks_mut::<LINE_BYTES>(), LINE_BYTES % size);
        let mut from = (range.start + head.len()) % size;
        for line in lines {
            let source = &pattern[from..][..LINE_BYTES];
            for at in (0..LINE_BYTES).step_by(size_of::<V>()) {
                // SAFETY: both have a whole vector here, and the line is aligned.
                unsafe {
                    let (vector, to) =
                        (source.as_ptr().add(at).cast::<V>().read_unaligned(), line.as_mut_ptr().add(at).cast());
                    if streams { vector.stream(to) } else { vector.store(to) }
                }
            }
            from = if from + step < size { from + step } else { from + step - size };
        }
        tail.copy_from_slice(&pattern[from..][..tail.len()]);
        if streams {
            simd::finish_streaming();
        }
    }
}
