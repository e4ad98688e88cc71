//! AVX-512 and AVX2.

use std::arch::x86_64::*;

use super::{Floats, LINE, Lanes, ROUNDING, Vector, Vectorised, intrinsics, operators};

/// Whether the CPU has the four subsets of AVX-512 that all server CPUs with it have.
pub(super) fn has_avx512() -> bool {
    is_x86_feature_detected!("avx512f")
        && is_x86_feature_detected!("avx512dq")
        && is_x86_feature_detected!("avx512vl")
        && is_x86_feature_detected!("avx512bw")
}

#[inline(never)]
#[target_feature(enable = "avx512f,avx512dq,avx512vl,avx2,fma")]
pub(super) fn run_avx512<W: Vectorised>(work: W) -> W::Output {
    work.run::<Avx512>()
}

#[inline(never)]
#[target_feature(enable = "avx2,fma")]
pub(super) fn run_avx2<W: Vectorised>(work: W) -> W::Output {
    work.run::<Avx2>()
}

/// 2^(k/16) for k from 0 to 15.
static SIXTEENTHS: [f64; 16] = [
    1.0,
    1.0442737824274138,
    1.0905077326652577,
    1.1387886347566916,
    1.189207115002721,
    1.241857812073484,
    1.2968395546510096,
    1.3542555469368927,
    std::f64::consts::SQRT_2,
    1.4768261459394993,
    1.5422108254079407,
    1.6104903319492543,
    1.681792830507429,
    1.7562521603732995,
    1.8340080864093424,
    1.9152065613971474,
];

#[derive(Clone, Copy)]
pub(super) struct Avx512(__m512d);

operators!(Avx512: Add add _mm512_add_pd, Sub sub _mm512_sub_pd, Mul mul _mm512_mul_pd);

impl Lanes for Avx512 {
    const LANES: usize = 8;
    type Mask = __mmask8;

    intrinsics! {
        fn splat(value: f64) -> Self = Self(_mm512_set1_pd(value));
        fn mul_add(self, factor: Self, addend: Self) -> Self = Self(_mm512_fmadd_pd(self.0, factor.0, addend.0));
        fn less(self, other: Self) -> __mmask8 = _mm512_cmp_pd_mask::<_CMP_LT_OQ>(self.0, other.0);
        fn bits(mask: __mmask8) -> u32 = mask.into();
        fn keep(self, mask: __mmask8) -> Self = Self(_mm512_maskz_mov_pd(mask, self.0));
        fn scale(self, rounded: Self) -> Self = Self(_mm512_scalef_pd(self.0, (rounded - Self::splat(ROUNDING)).0));
    }
}

impl Vector for Avx512 {
    const REGISTERS: usize = 32;
    type Floats = Avx512Floats;

    intrinsics! {
        unsafe fn load(from: *const f64) -> Self = Self(_mm512_loadu_pd(from));
        unsafe fn store(self, to: *mut f64) = _mm512_storeu_pd(to, self.0);
        unsafe fn store_first(self, to: *mut f64, count: usize) = _mm512_mask_storeu_pd(to, ((1u32 << count) - 1) as u8, self.0);
        unsafe fn stream(self, to: *mut f64) = _mm512_stream_pd(to, self.0);
        fn abs(self) -> Self = Self(_mm512_abs_pd(self.0));
        fn sqrt(self) -> Self = Self(_mm512_sqrt_pd(self.0));
        fn divide(self, by: Self) -> Self = Self(_mm512_div_pd(self.0, by.0));
        fn total(self) -> f64 = _mm512_reduce_add_pd(self.0);
        fn selector(lane: usize) -> u64 = lane as u64;
        fn select(self, selectors: Self) -> Self = Self(_mm512_permutexvar_pd(_mm512_castpd_si512(selectors.0), self.0));
    }

    #[inline(always)]
    unsafe fn load_transposed(from: *const f64, stride: usize) -> [Self; LINE] {
        let mut lines = [Self::splat(0.0); LINE];
        // SAFETY: the CPU has AVX-512, and the trait requires that all eight vectors are readable.
        unsafe {
            for half in [0, 4] {
                // Join four lanes of vector n with the same four lanes of vector n + 2.
                let mut joined = [_mm512_setzero_pd(); 4];
                for (joined, vector) in joined.iter_mut().zip([0, 1, 4, 5]) {
                    let low = _mm512_castpd256_pd512(_mm256_loadu_pd(from.add(vector * stride + half)));
                    *joined = _mm512_insertf64x4::<1>(low, _mm256_loadu_pd(from.add((vector + 2) * stride + half)));
                }
                let [a, b, c, d] = joined;
                let even = (_mm512_unpacklo_pd(a, b), _mm512_unpacklo_pd(c, d));
                let odd = (_mm512_unpackhi_pd(a, b), _mm512_unpackhi_pd(c, d));
                for (lane, (first, second)) in [(half, even), (half + 1, odd)] {
                    lines[lane] = Self(_mm512_shuffle_f64x2::<0b10_00_10_00>(first, second));
                    lines[lane + 2] = Self(_mm512_shuffle_f64x2::<0b11_01_11_01>(first, second));
                }
            }
        }
        lines
    }

    /// The Taylor series, which is enough for a range of 1/16.
    const EXP2: &[f64] = &{
        let (mut terms, mut power) = ([1.0; 7], 1);
        while power < terms.len() {
            terms[power] = terms[power - 1] * std::f64::consts::LN_2 / power as f64;
            power += 1;
        }
        terms
    };

    /// Rounds to sixteenths and looks those up in two registers, which halves the polynomial's length.
    #[inline(always)]
    fn reduce_exp2(weight: Self, a: Self, b: Self, mask: __mmask8) -> (Self, Self) {
        let rounding = Self::splat(ROUNDING / 16.0);
        let rounded = a.mul_add(b, rounding);
        let sixteenths = rounded - rounding;
        // SAFETY: the CPU has AVX-512, and the table has 16 entries.
        unsafe {
            let (low, high) = (Self::load(SIXTEENTHS.as_ptr()), Self::load(SIXTEENTHS.as_ptr().add(8)));
            let base = Self(_mm512_permutex2var_pd(low.0, _mm512_castpd_si512(rounded.0), high.0));
            let x = _mm512_maskz_fmsub_pd(mask, a.0, b.0, sixteenths.0);
            (Self(x), Self(_mm512_maskz_scalef_pd(mask, (base * weight).0, sixteenths.0)))
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Avx512Floats(__m512);

impl Floats<Avx512> for Avx512Floats {
    intrinsics! {
        fn splat(value: f32) -> Self = Self(_mm512_set1_ps(value));
        fn mul_add(self, factor: Self, addend: Self) -> Self = Self(_mm512_fmadd_ps(self.0, factor.0, addend.0));
        fn widen(self) -> [Avx512; 2] = [
            Avx512(_mm512_cvtps_pd(_mm512_castps512_ps256(self.0))),
            Avx512(_mm512_cvtps_pd(_mm512_extractf32x8_ps::<1>(self.0))),
        ];
    }
}

#[derive(Clone, Copy)]
pub(super) struct Avx2(__m256d);

operators!(Avx2: Add add _mm256_add_pd, Sub sub _mm256_sub_pd, Mul mul _mm256_mul_pd);

impl Lanes for Avx2 {
    const LANES: usize = 4;
    type Mask = __m256d;

    intrinsics! {
        fn splat(value: f64) -> Self = Self(_mm256_set1_pd(value));
        fn mul_add(self, factor: Self, addend: Self) -> Self = Self(_mm256_fmadd_pd(self.0, factor.0, addend.0));
        fn less(self, other: Self) -> __m256d = _mm256_cmp_pd::<_CMP_LT_OQ>(self.0, other.0);
        fn bits(mask: __m256d) -> u32 = _mm256_movemask_pd(mask) as u32;
        fn keep(self, mask: __m256d) -> Self = Self(_mm256_and_pd(self.0, mask));
        fn scale(self, rounded: Self) -> Self = Self(_mm256_castsi256_pd(_mm256_add_epi64(
            _mm256_castpd_si256(self.0),
            _mm256_slli_epi64::<52>(_mm256_castpd_si256(rounded.0)),
        )));
    }
}

impl Vector for Avx2 {
    const REGISTERS: usize = 16;
    type Floats = Avx2Floats;

    intrinsics! {
        unsafe fn load(from: *const f64) -> Self = Self(_mm256_loadu_pd(from));
        unsafe fn store(self, to: *mut f64) = _mm256_storeu_pd(to, self.0);
        unsafe fn stream(self, to: *mut f64) = _mm256_stream_pd(to, self.0);
        fn abs(self) -> Self = Self(_mm256_andnot_pd(_mm256_set1_pd(-0.0), self.0));
        fn sqrt(self) -> Self = Self(_mm256_sqrt_pd(self.0));
        fn divide(self, by: Self) -> Self = Self(_mm256_div_pd(self.0, by.0));
        fn total(self) -> f64 = {
            let pair = _mm_add_pd(_mm256_castpd256_pd128(self.0), _mm256_extractf128_pd::<1>(self.0));
            _mm_cvtsd_f64(_mm_add_sd(pair, _mm_unpackhi_pd(pair, pair)))
        };
        // The permute selects 32-bit lanes, two for each double.
        fn selector(lane: usize) -> u64 = (2 * lane as u64) | (2 * lane as u64 + 1) << 32;
        fn select(self, selectors: Self) -> Self =
            Self(_mm256_castps_pd(_mm256_permutevar8x32_ps(_mm256_castpd_ps(self.0), _mm256_castpd_si256(selectors.0))));
    }

    #[inline(always)]
    unsafe fn load_transposed(from: *const f64, stride: usize) -> [Self; LINE] {
        let mut lines = [Self::splat(0.0); LINE];
        for lane in [0, 2] {
            for part in 0..2 {
                // SAFETY: the CPU has AVX2, and the trait requires that all eight vectors are readable.
                unsafe {
                    let from = from.add(4 * part * stride + lane);
                    let even = _mm256_loadu2_m128d(from.add(2 * stride), from);
                    let odd = _mm256_loadu2_m128d(from.add(3 * stride), from.add(stride));
                    lines[2 * lane + part] = Self(_mm256_unpacklo_pd(even, odd));
                    lines[2 * lane + 2 + part] = Self(_mm256_unpackhi_pd(even, odd));
                }
            }
        }
        lines
    }
}

#[derive(Clone, Copy)]
pub(super) struct Avx2Floats(__m256);

impl Floats<Avx2> for Avx2Floats {
    intrinsics! {
        fn splat(value: f32) -> Self = Self(_mm256_set1_ps(value));
        fn mul_add(self, factor: Self, addend: Self) -> Self = Self(_mm256_fmadd_ps(self.0, factor.0, addend.0));
        fn widen(self) -> [Avx2; 2] = [
            Avx2(_mm256_cvtps_pd(_mm256_castps256_ps128(self.0))),
            Avx2(_mm256_cvtps_pd(_mm256_extractf128_ps::<1>(self.0))),
        ];
    }
}
