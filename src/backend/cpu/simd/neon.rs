//! NEON, which every 64-bit Arm CPU has.

use std::arch::aarch64::*;

use super::{Floats, LINE, Lanes, Vector, intrinsics, operators};

#[derive(Clone, Copy)]
pub(super) struct Neon(float64x2_t);

operators!(Neon: Add add vaddq_f64, Sub sub vsubq_f64, Mul mul vmulq_f64);

impl Lanes for Neon {
    const LANES: usize = 2;
    type Mask = uint64x2_t;

    intrinsics! {
        fn splat(value: f64) -> Self = Self(vdupq_n_f64(value));
        fn mul_add(self, factor: Self, addend: Self) -> Self = Self(vfmaq_f64(addend.0, self.0, factor.0));
        fn less(self, other: Self) -> uint64x2_t = vcltq_f64(self.0, other.0);
        fn bits(mask: uint64x2_t) -> u32 = (vgetq_lane_u64::<0>(mask) & 1 | vgetq_lane_u64::<1>(mask) & 2) as u32;
        fn keep(self, mask: uint64x2_t) -> Self = Self(vreinterpretq_f64_u64(vandq_u64(vreinterpretq_u64_f64(self.0), mask)));
        fn scale(self, rounded: Self) -> Self = Self(vreinterpretq_f64_u64(vaddq_u64(
            vreinterpretq_u64_f64(self.0),
            vshlq_n_u64::<52>(vreinterpretq_u64_f64(rounded.0)),
        )));
    }
}

impl Vector for Neon {
    const REGISTERS: usize = 32;
    type Floats = NeonFloats;

    intrinsics! {
        unsafe fn load(from: *const f64) -> Self = Self(vld1q_f64(from));
        unsafe fn store(self, to: *mut f64) = vst1q_f64(to, self.0);
        // Arm's server cores detect writes of whole cache lines, and stream them without being asked.
        unsafe fn stream(self, to: *mut f64) = vst1q_f64(to, self.0);
        fn abs(self) -> Self = Self(vabsq_f64(self.0));
        fn sqrt(self) -> Self = Self(vsqrtq_f64(self.0));
        fn divide(self, by: Self) -> Self = Self(vdivq_f64(self.0, by.0));
        fn total(self) -> f64 = vaddvq_f64(self.0);
        // The table lookup selects bytes, eight for each double.
        fn selector(lane: usize) -> u64 = 0x0706_0504_0302_0100 + lane as u64 * 0x0808_0808_0808_0808;
        fn select(self, selectors: Self) -> Self =
            Self(vreinterpretq_f64_u8(vqtbl1q_u8(vreinterpretq_u8_f64(self.0), vreinterpretq_u8_f64(selectors.0))));
    }

    #[inline(always)]
    unsafe fn load_transposed(from: *const f64, stride: usize) -> [Self; LINE] {
        let mut lines = [Self::splat(0.0); LINE];
        for part in 0..4 {
            // SAFETY: the trait requires that all eight vectors are readable.
            unsafe {
                let (even, odd) =
                    (vld1q_f64(from.add(2 * part * stride)), vld1q_f64(from.add((2 * part + 1) * stride)));
                (lines[part], lines[4 + part]) = (Self(vzip1q_f64(even, odd)), Self(vzip2q_f64(even, odd)));
            }
        }
        lines
    }
}

#[derive(Clone, Copy)]
pub(super) struct NeonFloats(float32x4_t);

impl Floats<Neon> for NeonFloats {
    intrinsics! {
        fn splat(value: f32) -> Self = Self(vdupq_n_f32(value));
        fn mul_add(self, factor: Self, addend: Self) -> Self = Self(vfmaq_f32(addend.0, self.0, factor.0));
        fn widen(self) -> [Neon; 2] = [Neon(vcvt_f64_f32(vget_low_f32(self.0))), Neon(vcvt_high_f64_f32(self.0))];
    }
}
