//! Vectors of doubles, with the instruction set chosen at run time.

#[cfg(target_arch = "aarch64")]
mod neon;
mod pair;
mod portable;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::ops::{Add, Mul, Sub};

pub use pair::Pair;

use crate::base::error::{Result, error};

/// The number of doubles in a cache line, which is also the widest vector.
pub const LINE: usize = 8;

/// Adding this to a double rounds it to an integer, which is then in the low bits of the sum.
const ROUNDING: f64 = 1.5 * (1u64 << 52) as f64;

/// A polynomial for 2^x from -1/2 to 1/2, fitted to double precision.
#[allow(clippy::approx_constant, reason = "the fit moves the term away from ln 2")]
pub const EXP2_DOUBLE: &[f64] = &[
    1.0,
    0.69314718055995,
    0.24022650695910158,
    0.05550410866444768,
    0.009618129107587253,
    0.0013333558230170627,
    0.00015403530463727982,
    1.5252657257186041e-5,
    1.3215432534254118e-6,
    1.020869083593037e-7,
    7.074194562613105e-9,
];
/// A polynomial for 2^x from -1/2 to 1/2, fitted to single precision.
pub const EXP2_SINGLE: &[f64] = &[
    1.0000000754953489,
    0.6931472067106199,
    0.240221073558304,
    0.05550327214209201,
    0.009676037097871371,
    0.0013400432165385696,
];

/// Doubles that are computed side by side: a [`Vector`], or a [`Pair`] of them.
pub trait Lanes: Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> {
    const LANES: usize;
    type Mask: Copy;

    fn splat(value: f64) -> Self;
    /// Returns `self * factor + addend`.
    fn mul_add(self, factor: Self, addend: Self) -> Self;
    fn less(self, other: Self) -> Self::Mask;
    /// Returns one bit for each lane, with the first lane in the lowest bit.
    fn bits(mask: Self::Mask) -> u32;
    /// Sets the lanes outside `mask` to zero.
    fn keep(self, mask: Self::Mask) -> Self;
    /// Returns `self` times 2^n, where `rounded` is `n + ROUNDING`. The result must be a normal number.
    fn scale(self, rounded: Self) -> Self;
}

/// A vector register. Only [`Level::run`] names the types that implement this, and only if the CPU supports them.
pub trait Vector: Lanes {
    const REGISTERS: usize;
    type Floats: Floats<Self>;

    /// # Safety
    /// `from` has `LANES` values to read. It need not be aligned.
    unsafe fn load(from: *const f64) -> Self;

    /// # Safety
    /// `to` has room for `LANES` values. It need not be aligned.
    unsafe fn store(self, to: *mut f64);

    /// Stores the first `count` lanes, at most `LANES`.
    ///
    /// # Safety
    /// `count` is at most `LANES`, and `to` has room for that many values.
    #[inline(always)]
    unsafe fn store_first(self, to: *mut f64, count: usize) {
        let mut lanes = [0.0; LINE];
        // SAFETY: `lanes` holds any vector, and `to` has room for `count` values.
        unsafe {
            self.store(lanes.as_mut_ptr());
            to.copy_from_nonoverlapping(lanes.as_ptr(), count);
        }
    }

    /// A streaming (non-temporal) store. [`finish_streaming`] must follow before the memory is read.
    ///
    /// # Safety
    /// `to` has room for `LANES` values, and is aligned for the vector.
    unsafe fn stream(self, to: *mut f64);

    /// Loads eight vectors that are `stride` doubles apart, and transposes them. The result holds the first lane's
    /// eight values, then the second lane's, and so on.
    ///
    /// # Safety
    /// All eight vectors are readable.
    unsafe fn load_transposed(from: *const f64, stride: usize) -> [Self; LINE];

    fn abs(self) -> Self;
    fn sqrt(self) -> Self;
    fn divide(self, by: Self) -> Self;
    /// The sum of the lanes, in an order that is fixed for each kind of vector.
    fn total(self) -> f64;

    /// The bits that make [`Self::select`] take `lane`.
    fn selector(lane: usize) -> u64;
    /// Permutes the lanes: each lane of `selectors` names the lane of `self` to take.
    fn select(self, selectors: Self) -> Self;

    /// A polynomial for 2^x that is accurate to a few ulps on the range that [`Self::reduce_exp2`] returns.
    const EXP2: &[f64] = EXP2_DOUBLE;

    /// Range reduction: returns a small x and a factor such that `weight` 2^(a b) is the factor times 2^x. The product
    /// a b must be from -1020 to 0, except outside `mask`, where both results are 0.
    #[inline(always)]
    fn reduce_exp2(weight: Self, a: Self, b: Self, mask: Self::Mask) -> (Self, Self) {
        let b = b.keep(mask);
        let rounded = a.mul_add(b, Self::splat(ROUNDING));
        (a.mul_add(b, Self::splat(ROUNDING) - rounded), Self::splat(1.0).scale(rounded) * weight.keep(mask))
    }
}

/// The same register as `V`, with twice as many lanes of floats.
pub trait Floats<V>: Copy {
    fn splat(value: f32) -> Self;

    /// Returns `self * factor + addend`.
    fn mul_add(self, factor: Self, addend: Self) -> Self;
    /// Converts the lower and the upper lanes to doubles.
    fn widen(self) -> [V; 2];
}

/// Evaluates a polynomial at several vectors, interleaved to hide the latency.
#[inline(always)]
pub fn horner<V: Lanes, const N: usize>(coefficients: &[f64], x: [V; N]) -> [V; N] {
    let degree = coefficients.len() - 1;
    let mut sums = [V::splat(coefficients[degree]); N];
    for &coefficient in coefficients[..degree].iter().rev() {
        for (sum, &x) in sums.iter_mut().zip(&x) {
            *sum = sum.mul_add(x, V::splat(coefficient));
        }
    }
    sums
}

/// Returns 2^x for x from -1020 to 0. `polynomial` is [`EXP2_DOUBLE`] or [`EXP2_SINGLE`].
#[inline(always)]
pub fn exp2<V: Lanes, const N: usize>(polynomial: &[f64], x: [V; N]) -> [V; N] {
    let (rounding, mut fractions) = (V::splat(ROUNDING), x);
    for fraction in &mut fractions {
        *fraction = *fraction - ((*fraction + rounding) - rounding);
    }
    let mut powers = horner(polynomial, fractions);
    for (power, x) in powers.iter_mut().zip(x) {
        *power = power.scale(x + rounding);
    }
    powers
}

/// Code that is written once for every kind of vector. `run`, and all that it calls with vectors,
/// must be `#[inline(always)]` and use no closures, or it is compiled without the instruction set.
pub trait Vectorised {
    type Output;
    fn run<V: Vector>(self) -> Self::Output;
}

/// An instruction set that this CPU has.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Level(InstructionSet);

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
enum InstructionSet {
    #[cfg(target_arch = "x86_64")]
    Avx512,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "aarch64")]
    Neon,
    Portable,
}

impl Level {
    /// The levels that this CPU supports, the fastest first.
    pub fn available() -> Vec<Self> {
        let sets = [
            #[cfg(target_arch = "x86_64")]
            (InstructionSet::Avx512, x86::has_avx512()),
            #[cfg(target_arch = "x86_64")]
            (InstructionSet::Avx2, is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")),
            #[cfg(target_arch = "aarch64")]
            (InstructionSet::Neon, true),
            (InstructionSet::Portable, true),
        ];
        sets.into_iter().filter_map(|(set, present)| present.then_some(Self(set))).collect()
    }

    /// The level that `FERRY_SIMD` names, or else the fastest.
    pub fn chosen() -> Result<Self> {
        let available = Self::available();
        let Some(wanted) = &crate::base::settings::get()?.simd else { return Ok(available[0]) };
        available.iter().copied().find(|level| level.name() == wanted).ok_or_else(|| {
            let names: Vec<_> = available.iter().map(|level| level.name()).collect();
            error!(FERRY_ERROR_ENVIRONMENT, "FERRY_SIMD={wanted} is not accepted; on this CPU use {}", names.join(", "))
        })
    }

    pub fn name(self) -> &'static str {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx512 => "avx512",
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx2 => "avx2",
            #[cfg(target_arch = "aarch64")]
            InstructionSet::Neon => "neon",
            InstructionSet::Portable => "portable",
        }
    }

    #[inline]
    pub fn lanes(self) -> usize {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx512 => x86::Avx512::LANES,
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx2 => x86::Avx2::LANES,
            #[cfg(target_arch = "aarch64")]
            InstructionSet::Neon => neon::Neon::LANES,
            InstructionSet::Portable => portable::Portable::LANES,
        }
    }

    #[inline]
    pub fn run<W: Vectorised>(self, work: W) -> W::Output {
        match self.0 {
            // SAFETY: a `Level` exists only for a set that was detected.
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx512 => unsafe { x86::run_avx512(work) },
            // SAFETY: a `Level` exists only for a set that was detected.
            #[cfg(target_arch = "x86_64")]
            InstructionSet::Avx2 => unsafe { x86::run_avx2(work) },
            #[cfg(target_arch = "aarch64")]
            InstructionSet::Neon => work.run::<neon::Neon>(),
            InstructionSet::Portable => work.run::<portable::Portable>(),
        }
    }
}

/// Orders this thread's streaming stores before whatever it does next.
#[inline]
pub fn finish_streaming() {
    // SAFETY: every x86-64 CPU has this instruction. Arm needs no fence, since `stream` is an ordinary store there.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_sfence();
    }
}

/// Hints that this cache line will be needed. The address need not be valid.
#[inline(always)]
pub fn prefetch<T>(_address: *const T) {
    // SAFETY: a prefetch cannot fault.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch(_address.cast(), std::arch::x86_64::_MM_HINT_T0);
    }
}

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Line([f64; LINE]);

/// An array of doubles that starts on a cache line, and is padded to whole lines.
#[derive(Default)]
pub(crate) struct Aligned(Vec<Line>);

impl Aligned {
    pub(crate) fn zeroed(len: usize, purpose: &str) -> Result<Self> {
        crate::base::error::try_filled(Line([0.0; LINE]), len.div_ceil(LINE), purpose).map(Self)
    }

    pub(crate) fn copy_of(values: &[f64], purpose: &str) -> Result<Self> {
        let mut aligned = Self::zeroed(values.len(), purpose)?;
        aligned[..values.len()].copy_from_slice(values);
        Ok(aligned)
    }
}

impl std::ops::Deref for Aligned {
    type Target = [f64];

    #[inline]
    fn deref(&self) -> &[f64] {
        // SAFETY: a line is exactly `LINE` doubles.
        unsafe { std::slice::from_raw_parts(self.0.as_ptr().cast(), self.0.len() * LINE) }
    }
}

impl std::ops::DerefMut for Aligned {
    #[inline]
    fn deref_mut(&mut self) -> &mut [f64] {
        // SAFETY: a line is exactly `LINE` doubles.
        unsafe { std::slice::from_raw_parts_mut(self.0.as_mut_ptr().cast(), self.0.len() * LINE) }
    }
}

/// Writes methods that are one expression of intrinsics each.
macro_rules! intrinsics {
    ($($($keyword:ident)+($($arguments:tt)*) $(-> $result:ty)? = $body:expr;)*) => {$(
        #[inline(always)]
        #[allow(unused_unsafe, reason = "which intrinsics are safe depends on the target")]
        $($keyword)+($($arguments)*) $(-> $result)? {
            // SAFETY: the type is used only if the CPU has its instructions. A method with a pointer is `unsafe`, and
            // has the trait's contract.
            unsafe { $body }
        }
    )*};
}

/// Implements arithmetic operators with one intrinsic each.
macro_rules! operators {
    ($type:ty: $($trait:ident $method:ident $intrinsic:ident),*) => {$(
        impl std::ops::$trait for $type {
            type Output = Self;
            $crate::backend::cpu::simd::intrinsics! { fn $method(self, other: Self) -> Self = Self($intrinsic(self.0, other.0)); }
        }
    )*};
}

use {intrinsics, operators};

#[cfg(test)]
mod tests {
    use super::*;

    /// Finds the largest relative errors of `reduce_exp2`, of the double polynomial and of the single one.
    struct WorstExpErrors;

    impl Vectorised for WorstExpErrors {
        type Output = [f64; 3];

        #[inline(always)]
        fn run<V: Vector>(self) -> [f64; 3] {
            let (mut random, mut worst) = (fastrand::Rng::with_seed(1), [0f64; 3]);
            for trial in 0..20_000 {
                let x = -random.f64() * if trial % 2 == 0 { 1020.0 } else { 2.0 };
                let (one, argument) = (V::splat(1.0), V::splat(x));
                let (fraction, factor) = V::reduce_exp2(one, argument, one, V::splat(0.0).less(one));
                let reduced = horner(V::EXP2, [fraction])[0] * factor;
                let results = [reduced, exp2(EXP2_DOUBLE, [argument])[0], exp2(EXP2_SINGLE, [argument])[0]];
                for (worst, result) in worst.iter_mut().zip(results) {
                    let mut lanes = [0.0; LINE];
                    // SAFETY: a line holds any vector.
                    unsafe { result.store(lanes.as_mut_ptr()) };
                    *worst = worst.max((lanes[V::LANES - 1] / x.exp2() - 1.0).abs());
                }
            }
            worst
        }
    }

    #[test]
    fn exp_agrees_with_libm_at_every_level() {
        for level in Level::available() {
            let [reduced, double, single] = level.run(WorstExpErrors);
            assert!(
                reduced.max(double) < 1e-15 && single < 1.2e-7,
                "{}: {reduced:e} {double:e} {single:e}",
                level.name()
            );
        }
    }
}
