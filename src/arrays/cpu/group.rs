//! The innermost step of a prefix sum, on groups of 32 bytes.
//!
//! A group is summed as a Sklansky network: the upper half of each pair, then of each four, then of each eight, adds
//! the last sum of its lower half. Every instruction set adds in that order, and so gives the same bits.

const GROUP_BYTES: usize = 32;

/// A number of 4 or 8 bytes, of which any bits are a value, and whose default is 0. Integers wrap around.
pub(super) trait Term: Copy + Default + Send + Sync {
    #[cfg(target_arch = "x86_64")]
    const IS_FLOAT: bool;
    fn plus(self, other: Self) -> Self;
}

macro_rules! terms {
    ($($type:ty: $is_float:literal, $plus:path;)*) => {$(
        impl Term for $type {
            #[cfg(target_arch = "x86_64")]
            const IS_FLOAT: bool = $is_float;

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                $plus(self, other)
            }
        }
    )*};
}
terms! {
    u32: false, u32::wrapping_add;
    u64: false, u64::wrapping_add;
    f32: true, std::ops::Add::add;
    f64: true, std::ops::Add::add;
}

/// Sets `sums` to the inclusive prefix sums of `terms`, starting from `carry`, and returns the last.
/// Both have the same length.
#[inline(always)]
pub(super) fn scan<T: Term>(terms: &[T], sums: &mut [T], mut carry: T) -> T {
    let len = GROUP_BYTES / size_of::<T>();
    let whole = terms.len() / len * len;
    for (terms, sums) in terms.chunks_exact(len).zip(sums.chunks_exact_mut(len)) {
        carry = scan_group(terms, sums, carry);
    }
    if whole < terms.len() { scan_group(&terms[whole..], &mut sums[whole..], carry) } else { carry }
}

#[inline(always)]
fn scan_group<T: Term>(terms: &[T], sums: &mut [T], carry: T) -> T {
    let mut group = [T::default(); 8];
    group[..terms.len()].copy_from_slice(terms);
    for half in [1, 2, 4] {
        for at in (0..8).filter(|at| at & half != 0) {
            group[at] = group[at / half * half - 1].plus(group[at]);
        }
    }
    for (sum, within) in sums.iter_mut().zip(group) {
        *sum = carry.plus(within);
    }
    sums[terms.len() - 1]
}

/// [`scan`] with a group in each vector.
///
/// # Safety
/// The CPU has AVX2.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(super) unsafe fn scan_avx2<T: Term>(terms: &[T], sums: &mut [T], carry: T) -> T {
    use std::arch::x86_64::*;

    /// # Safety
    /// The CPU has AVX2.
    #[inline(always)]
    unsafe fn add<T: Term>(a: __m256i, b: __m256i) -> __m256i {
        // SAFETY: the caller's promise.
        unsafe {
            match (T::IS_FLOAT, size_of::<T>()) {
                (false, 4) => _mm256_add_epi32(a, b),
                (false, _) => _mm256_add_epi64(a, b),
                (true, 4) => _mm256_castps_si256(_mm256_add_ps(_mm256_castsi256_ps(a), _mm256_castsi256_ps(b))),
                (true, _) => _mm256_castpd_si256(_mm256_add_pd(_mm256_castsi256_pd(a), _mm256_castsi256_pd(b))),
            }
        }
    }

    let len = GROUP_BYTES / size_of::<T>();
    let (whole, mut carries) = (terms.len() / len * len, [carry; 8]);
    // SAFETY: the caller's promise. Each load and store is of one group, or of the start of `carries`.
    unsafe {
        let mut carry = _mm256_loadu_si256(carries.as_ptr().cast());
        for (terms, sums) in terms.chunks_exact(len).zip(sums.chunks_exact_mut(len)) {
            let mut group = _mm256_loadu_si256(terms.as_ptr().cast());
            // `lasts` has the last sum of each 16 bytes in all their lanes.
            let lasts = if size_of::<T>() == 4 {
                group = add::<T>(_mm256_slli_epi64::<32>(group), group);
                group = add::<T>(_mm256_slli_si256::<8>(_mm256_shuffle_epi32::<0x55>(group)), group);
                _mm256_shuffle_epi32::<0xFF>(group)
            } else {
                group = add::<T>(_mm256_slli_si256::<8>(group), group);
                _mm256_shuffle_epi32::<0xEE>(group)
            };
            group = add::<T>(_mm256_permute2x128_si256::<0x08>(lasts, lasts), group);
            _mm256_storeu_si256(sums.as_mut_ptr().cast(), add::<T>(carry, group));
            carry = add::<T>(carry, add::<T>(_mm256_permute2x128_si256::<0x01>(lasts, lasts), lasts));
        }
        _mm256_storeu_si256(carries.as_mut_ptr().cast(), carry);
    }
    scan(&terms[whole..], &mut sums[whole..], carries[0])
}

#[cfg(target_arch = "x86_64")]
#[test]
fn every_instruction_set_gives_the_same_bits() {
    fn compare<T: Term + PartialEq + std::fmt::Debug>(terms: &[T]) {
        let (mut plain, mut vector) = (terms.to_vec(), terms.to_vec());
        // SAFETY: the test has checked for AVX2.
        assert_eq!(scan(terms, &mut plain, terms[0]), unsafe { scan_avx2(terms, &mut vector, terms[0]) });
        assert_eq!(plain, vector);
    }
    if !is_x86_feature_detected!("avx2") {
        return println!("skipped every_instruction_set_gives_the_same_bits: this processor lacks the instructions");
    }
    let mut random = fastrand::Rng::with_seed(1);
    compare(&[(); 1003].map(|()| random.f32() - 0.5));
    compare(&[(); 1003].map(|()| random.f64().ln() + 1.0));
}
