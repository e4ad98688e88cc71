//! A stable radix sort, from the lowest digit up. Each thread counts and moves one part of the array.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::slice;

use parking_lot::Mutex;

use crate::arrays::jobs::{Digit, Number, SortJob};
use crate::backend::cpu::caches::CACHES;
use crate::backend::cpu::{simd, threads};
use crate::base::error::Result;
use crate::base::headroom;

const MAX_DIGIT_BITS: usize = 11;
/// Fewer keys than this get digits of 8 bits, since each pass also costs time for every value of its digit.
const FEW_KEYS: usize = 1 << 13;
/// A thread is worth waking for this many keys.
const KEYS_PER_THREAD: usize = 1 << 15;
/// The keys with one digit that a large sort writes together. It divides 256.
const BATCH: usize = 16;
const HUGE_PAGE: usize = 2 << 20;

/// A key's bits.
trait Key: Copy + Send {
    /// An unsigned number in the keys' order. `flip` is [`Number::sign_flip`].
    fn ordered(self, flip: u64) -> u64;
}

#[derive(Clone, Copy)]
#[repr(transparent)]
struct Float<Bits>(Bits);

macro_rules! keys {
    ($($bits:ty, $float:ty;)*) => {$(
        impl Key for $bits {
            #[inline(always)]
            fn ordered(self, flip: u64) -> u64 {
                u64::from(self) ^ flip
            }
        }

        /// Both zeros are equal. So are all NaNs, which come last.
        impl Key for Float<$bits> {
            #[inline(always)]
            fn ordered(self, _: u64) -> u64 {
                let sign: $bits = 1 << (<$bits>::BITS - 1);
                let magnitude = self.0 & !sign;
                let number = std::hint::select_unpredictable(self.0 & sign != 0, sign - magnitude, sign | magnitude);
                u64::from(if magnitude > <$float>::INFINITY.to_bits() { <$bits>::MAX } else { number })
            }
        }
    )*};
}
keys! {
    u32, f32;
    u64, f64;
}

/// # Safety
/// The job's arrays are writable host memory.
pub(super) unsafe fn run(job: &SortJob) -> Result<()> {
    /// # Safety
    /// As above, and the keys have type `K`.
    unsafe fn with_keys<K: Key>(job: &SortJob) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            match job.value_bytes {
                0 => sort::<K, ()>(job),
                4 => sort::<K, u32>(job),
                _ => sort::<K, u64>(job),
            }
        }
    }
    // SAFETY: the caller's promise.
    unsafe {
        match job.key {
            Number::I32 | Number::U32 => with_keys::<u32>(job),
            Number::I64 | Number::U64 => with_keys::<u64>(job),
            Number::F32 => with_keys::<Float<u32>>(job),
            Number::F64 => with_keys::<Float<u64>>(job),
        }
    }
}

/// The keys and the values, as the threads share them. Each array has room for the job's count.
#[derive(Clone, Copy)]
struct Arrays<K, V> {
    keys: *mut K,
    values: *mut V,
}

// SAFETY: the elements are plain numbers, and within a step no thread writes one that another uses.
unsafe impl<K, V> Sync for Arrays<K, V> {}

impl<K, V> Arrays<K, V> {
    /// # Safety
    /// The range lies in the arrays, has been written, and is not written while the result lives.
    unsafe fn part(&self, range: Range<usize>) -> (&[K], &[V]) {
        // SAFETY: the caller's promise.
        unsafe {
            (
                slice::from_raw_parts(self.keys.add(range.start), range.len()),
                slice::from_raw_parts(self.values.add(range.start), range.len()),
            )
        }
    }
}

/// An empty vector with room for `count` elements.
fn reserved<T>(count: usize) -> Result<Vec<T>> {
    let mut vector = Vec::new();
    vector.try_reserve_exact(count).map_err(|_| headroom::no_room("a sort's second copy of its arrays"))?;
    // Page faults and misses of the TLB would otherwise take much of the time of the sort.
    let (start, bytes) = (vector.as_ptr() as usize, count * size_of::<T>());
    let (first, end) = (start.next_multiple_of(HUGE_PAGE), (start + bytes) / HUGE_PAGE * HUGE_PAGE);
    if first < end {
        // SAFETY: the advice changes no contents, and covers only the vector's memory.
        unsafe { libc::madvise(first as *mut _, end - first, libc::MADV_HUGEPAGE) };
    }
    Ok(vector)
}

/// # Safety
/// The job's arrays are writable host memory, with elements of types `K` and `V`.
unsafe fn sort<K: Key, V: Copy + Send>(job: &SortJob) -> Result<()> {
    let (count, flip) = (job.count, job.key.sign_flip());
    let parts = (count / KEYS_PER_THREAD).clamp(1, threads::count());
    let range = |part: usize| part * count / parts..(part + 1) * count / parts;
    let digit_bits = if count < FEW_KEYS { 8 } else { MAX_DIGIT_BITS };

    let (mut spare_keys, mut spare_values) = (reserved::<K>(count)?, reserved::<V>(count)?);
    let is_large = count / parts * (size_of::<K>() + size_of::<V>()) > CACHES.second;
    let batch_count = if is_large { 1 << digit_bits } else { 0 };
    headroom::check(
        parts * ((size_of::<u32>() << digit_bits) + batch_count * size_of::<Batch<K, V>>()),
        "a sort's tables",
    )?;
    let empty = Batch { keys: [MaybeUninit::uninit(); _], values: [MaybeUninit::uninit(); _] };
    let batches: Vec<_> = (0..parts).map(|_| Mutex::new(vec![empty; batch_count])).collect();
    // Each part's count of each digit, and then the place of its next key with that digit.
    let mut tables: Vec<_> = (0..parts).map(|_| Mutex::new(vec![0u32; 1 << digit_bits])).collect();

    let values = if size_of::<V>() == 0 { std::ptr::dangling_mut() } else { job.values as *mut V };
    let given = Arrays { keys: job.keys as *mut K, values };
    let (mut from, mut to) = (given, Arrays { keys: spare_keys.as_mut_ptr(), values: spare_values.as_mut_ptr() });
    for digit in job.digits(digit_bits) {
        threads::share(parts, &|parts| {
            parts.for_each(|part| {
                // SAFETY: the part lies in the array, which nothing writes in this step.
                count_digits(unsafe { from.part(range(part)) }.0, digit, flip, &mut tables[part].lock())
            });
        })?;
        if counts_to_places(&mut tables, digit) == 1 {
            continue;
        }
        threads::share(parts, &|parts| {
            for part in parts {
                let (places, batches) = (&mut tables[part].lock(), &mut batches[part].lock());
                // SAFETY: the places come from the counts of these keys, so they cover `to` once. Nothing writes
                // `from`.
                unsafe {
                    match from.part(range(part)) {
                        given if batches.is_empty() => scatter(given, &to, digit, flip, places),
                        given => scatter_in_batches(given, &to, digit, flip, (places, batches)),
                    }
                }
            }
        })?;
        (from, to) = (to, from);
    }
    if from.keys == given.keys {
        return Ok(());
    }
    threads::share(parts, &|parts| {
        for range in parts.map(range) {
            let given = &given;
            // SAFETY: the part lies in both pairs of arrays, and no other thread has it.
            unsafe {
                let (keys, values) = from.part(range.clone());
                given.keys.add(range.start).copy_from_nonoverlapping(keys.as_ptr(), keys.len());
                given.values.add(range.start).copy_from_nonoverlapping(values.as_ptr(), values.len());
            }
        }
    })
}

#[inline(always)]
fn digit_of(key: impl Key, digit: Digit, flip: u64) -> usize {
    (key.ordered(flip) >> digit.shift) as usize & digit.mask as usize
}

fn count_digits<K: Key>(keys: &[K], digit: Digit, flip: u64, counts: &mut [u32]) {
    let counts = &mut counts[..=digit.mask as usize];
    counts.fill(0);
    keys.iter().for_each(|&key| counts[digit_of(key, digit, flip)] += 1);
}

/// Replaces each count with the place where those keys start, and returns how many different digits there are.
fn counts_to_places(tables: &mut [Mutex<Vec<u32>>], digit: Digit) -> usize {
    let (mut place, mut different) = (0, 0);
    for digit in 0..=digit.mask as usize {
        let start = place;
        for table in &mut *tables {
            place += std::mem::replace(&mut table.get_mut()[digit], place);
        }
        different += usize::from(place > start);
    }
    different
}

/// Moves each key and value straight to its place.
///
/// # Safety
/// For each digit, `to` has room at its place for the keys with that digit, which no other thread uses.
unsafe fn scatter<K: Key, V: Copy>(
    (keys, values): (&[K], &[V]),
    to: &Arrays<K, V>,
    digit: Digit,
    flip: u64,
    places: &mut [u32],
) {
    let (places, Arrays { keys: to_keys, values: to_values }) = (&mut places[..=digit.mask as usize], *to);
    for (&key, &value) in keys.iter().zip(values) {
        let place = &mut places[digit_of(key, digit, flip)];
        let at = *place as usize;
        *place += 1;
        // SAFETY: the caller's promise.
        unsafe { (to_keys.add(at).write(key), to_values.add(at).write(value)) };
    }
}

/// The keys with one digit, and their values, that have not been written yet.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Batch<K: Copy, V: Copy> {
    keys: [MaybeUninit<K>; BATCH],
    values: [MaybeUninit<V>; BATCH],
}

/// Like [`scatter`], for arrays that are larger than the cache. It writes a batch of each digit at a time, since
/// the cache cannot keep a line for every digit: least of all when their places are a power of two apart.
///
/// # Safety
/// As for [`scatter`].
unsafe fn scatter_in_batches<K: Key, V: Copy>(
    (keys, values): (&[K], &[V]),
    to: &Arrays<K, V>,
    digit: Digit,
    flip: u64,
    (places, batches): (&mut [u32], &mut [Batch<K, V>]),
) {
    let digits = digit.mask as usize + 1;
    let (places, batches, mut lengths) = (&mut places[..digits], &mut batches[..digits], [0u8; 1 << MAX_DIGIT_BITS]);
    let lengths = &mut lengths[..digits];
    let write = |batch: &Batch<K, V>, at: usize, len: usize| {
        // SAFETY: the caller's promise, and the batch holds this many.
        unsafe {
            to.keys.add(at).copy_from_nonoverlapping(batch.keys.as_ptr().cast(), len);
            to.values.add(at).copy_from_nonoverlapping(batch.values.as_ptr().cast(), len);
        }
    };
    for (&key, &value) in keys.iter().zip(values) {
        let digit = digit_of(key, digit, flip);
        let (batch, len) = (&mut batches[digit], usize::from(lengths[digit]) % BATCH);
        (batch.keys[len], batch.values[len]) = (MaybeUninit::new(key), MaybeUninit::new(value));
        lengths[digit] = lengths[digit].wrapping_add(1);
        if len == BATCH - 1 {
            let at = places[digit] as usize;
            write(batch, at, BATCH);
            places[digit] += BATCH as u32;
            simd::prefetch(to.keys.wrapping_add(at + 2 * BATCH - 1));
            simd::prefetch(to.values.wrapping_add(at + 2 * BATCH - 1));
        }
    }
    for ((batch, &place), &len) in batches.iter().zip(&*places).zip(&*lengths) {
        write(batch, place as usize, usize::from(len) % BATCH);
    }
}
