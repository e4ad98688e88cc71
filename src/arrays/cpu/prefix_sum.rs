//! A prefix sum in one pass over memory.
//!
//! Threads take the chunks in order. A thread sums a chunk into its cache, gets the sum before it from the thread that
//! has the previous chunk, and adds that as it writes the chunk out. It reads its next chunk meanwhile, so that loads
//! and stores overlap as they do in a copy. Chunks have one size, so the bits do not depend on the number of threads.

use std::marker::PhantomData;
use std::ops::Range;
use std::slice;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;

use super::group::{self, Term};
use crate::arrays::jobs::{Number, SumJob};
use crate::backend::cpu::caches::CACHES;
use crate::backend::cpu::simd::{self, LINE, Level, Vector, Vectorised};
use crate::base::error::Result;
use crate::launch::scratch;

const LINE_BYTES: usize = LINE * size_of::<f64>();
const CHUNK_BYTES: usize = 32 << 10;
/// How much a thread reads before it turns to writing. It is a whole number of groups and of cache lines.
const STEP_BYTES: usize = 256;
/// How far ahead of its reading a thread prefetches.
const PREFETCH_BYTES: usize = 4096;
/// A chunk's sums follow a line of zeros, which gives an exclusive sum its first value.
const BUFFER_BYTES: usize = LINE_BYTES + CHUNK_BYTES;
/// A thread is worth waking for this many chunks.
const CHUNKS_PER_THREAD: usize = 8;
/// How often a thread looks for its turn before it yields. The thread that it waits for may have lost its core.
const SPINS: usize = 2000;

/// # Safety
/// The job's arrays are host memory, and `sums` is writable.
pub(super) unsafe fn run(job: &SumJob, level: Level) -> Result<()> {
    // SAFETY: the caller's promise. Signed integers wrap around as unsigned ones do.
    unsafe {
        match job.number {
            Number::I32 | Number::U32 => run_as::<u32>(job, level),
            Number::I64 | Number::U64 => run_as::<u64>(job, level),
            Number::F32 => run_as::<f32>(job, level),
            Number::F64 => run_as::<f64>(job, level),
        }
    }
}

/// # Safety
/// The job's arrays are host memory with elements of type `T`, and `sums` is writable.
unsafe fn run_as<T: Term>(job: &SumJob, level: Level) -> Result<()> {
    let chain = Chain::<T>::default();
    let threads = (job.count * size_of::<T>()).div_ceil(CHUNKS_PER_THREAD * CHUNK_BYTES);
    scratch::share(threads, 2 * BUFFER_BYTES / size_of::<f64>(), |_, scratch| {
        // SAFETY: any bits are a term, and a term is no more aligned than a double.
        let buffers = unsafe { scratch.align_to_mut::<T>() }.1;
        level.run(Worker { job, chain: &chain, buffers });
    })
}

/// Hands out the chunks, and passes the running sum from each to the next.
#[derive(Default)]
struct Chain<T> {
    taken: AtomicUsize,
    /// The number of chunks whose totals are in `sum`.
    added: AtomicUsize,
    sum: Mutex<T>,
}

impl<T: Term> Chain<T> {
    /// Adds a chunk's total in its turn, and returns the sum before it. Every earlier chunk belongs to a running
    /// thread.
    fn add(&self, chunk: usize, total: T) -> T {
        for _ in 0..SPINS {
            if self.added.load(Ordering::Acquire) == chunk {
                break;
            }
            std::hint::spin_loop();
        }
        while self.added.load(Ordering::Acquire) != chunk {
            std::thread::yield_now();
        }
        let before = {
            let mut sum = self.sum.lock();
            let after = sum.plus(total);
            std::mem::replace(&mut *sum, after)
        };
        self.added.store(chunk + 1, Ordering::Release);
        before
    }
}

/// One thread's part. Only [`run_as`] makes one, whose caller vouches for the job's arrays.
struct Worker<'a, T> {
    job: &'a SumJob,
    chain: &'a Chain<T>,
    buffers: &'a mut [T],
}

impl<T: Term> Vectorised for Worker<'_, T> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector>(self) {
        let Self { job, chain, buffers } = self;
        let [line, step, chunk_len] = [LINE_BYTES, STEP_BYTES, CHUNK_BYTES].map(|bytes| bytes / size_of::<T>());
        let (mut filling, mut draining) = buffers.split_at_mut(buffers.len() / 2);
        // In place, the lines are in the cache already.
        let streams = job.sums != job.terms && job.count * size_of::<T>() > CACHES.last;
        let (mut unwritten, mut offset): (Range<usize>, T) = (0..0, T::default());
        loop {
            let chunk = chain.taken.fetch_add(1, Ordering::Relaxed);
            let range = (chunk * chunk_len).min(job.count)..((chunk + 1) * chunk_len).min(job.count);
            // SAFETY: the ranges lie in the arrays. They are different chunks, and no other thread has either.
            let (terms, sums) = unsafe {
                (
                    slice::from_raw_parts((job.terms as *const T).add(range.start), range.len()),
                    slice::from_raw_parts_mut((job.sums as *mut T).add(unwritten.start), unwritten.len()),
                )
            };
            let mut output = Output::<T, V>::new(sums, &draining[line - usize::from(job.is_exclusive)..], offset);
            let mut total = T::default();
            filling[line - 1] = total;
            for (terms, within) in terms.chunks(step).zip(filling[line..].chunks_mut(step)) {
                for at in (0..STEP_BYTES).step_by(LINE_BYTES) {
                    simd::prefetch(terms.as_ptr().wrapping_byte_add(PREFETCH_BYTES + at));
                }
                total = scan::<T, V>(terms, &mut within[..terms.len()], total);
                output.write(step, streams);
            }
            output.write(chunk_len, streams);
            if range.is_empty() {
                return simd::finish_streaming();
            }
            (unwritten, offset) = (range, chain.add(chunk, total));
            (filling, draining) = (draining, filling);
        }
    }
}

#[inline(always)]
fn scan<T: Term, V: Vector>(terms: &[T], sums: &mut [T], carry: T) -> T {
    #[cfg(target_arch = "x86_64")]
    if V::LANES >= 4 {
        // SAFETY: only the levels with AVX2 have such vectors.
        return unsafe { group::scan_avx2(terms, sums, carry) };
    }
    group::scan(terms, sums, carry)
}

/// What is left to write of a chunk: each sum is `offset` plus its sum within the chunk.
struct Output<'a, T, V> {
    /// It is empty, or starts on a cache line.
    sums: &'a mut [T],
    within: &'a [T],
    offset: T,
    vector: PhantomData<V>,
}

impl<'a, T: Term, V: Vector> Output<'a, T, V> {
    #[inline(always)]
    fn new(sums: &'a mut [T], within: &'a [T], offset: T) -> Self {
        let head = sums.as_ptr().align_offset(LINE_BYTES);
        let mut output = Self { sums, within, offset, vector: PhantomData };
        output.write(head, false);
        output
    }

    /// Writes up to `count` more sums. Unless they are the last, they must end on a cache line.
    #[inline(always)]
    fn write(&mut self, count: usize, streams: bool) {
        let (count, len) = (count.min(self.sums.len()), V::LANES * size_of::<f64>() / size_of::<T>());
        let (sums, within);
        (sums, self.sums) = std::mem::take(&mut self.sums).split_at_mut(count);
        (within, self.within) = self.within.split_at(count);
        let streamed = if streams { count / len * len } else { 0 };
        for (sums, within) in sums[..streamed].chunks_exact_mut(len).zip(within.chunks_exact(len)) {
            let mut vector = [self.offset; LINE_BYTES / 4];
            for (sum, &within) in vector.iter_mut().zip(within) {
                *sum = sum.plus(within);
            }
            // SAFETY: `vector` is at least as long as any vector, and `sums` is one aligned vector.
            unsafe { vector.as_ptr().cast::<V>().read_unaligned().stream(sums.as_mut_ptr().cast()) };
        }
        for (sum, &within) in sums[streamed..].iter_mut().zip(&within[streamed..]) {
            *sum = self.offset.plus(within);
        }
    }
}
