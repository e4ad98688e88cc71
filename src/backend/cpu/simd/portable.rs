//! Two doubles in plain Rust, for any CPU.

use super::{Floats, LINE, Lanes, Vector, intrinsics, operators};

type Pair = [f64; 2];

#[derive(Clone, Copy)]
pub(super) struct Portable(Pair);

#[inline(always)]
fn add(a: Pair, b: Pair) -> Pair {
    [a[0] + b[0], a[1] + b[1]]
}

#[inline(always)]
fn sub(a: Pair, b: Pair) -> Pair {
    [a[0] - b[0], a[1] - b[1]]
}

#[inline(always)]
fn mul(a: Pair, b: Pair) -> Pair {
    [a[0] * b[0], a[1] * b[1]]
}

#[inline(always)]
fn scale(value: f64, rounded: f64) -> f64 {
    f64::from_bits(value.to_bits().wrapping_add(rounded.to_bits() << 52))
}

operators!(Portable: Add add add, Sub sub sub, Mul mul mul);

impl Lanes for Portable {
    const LANES: usize = 2;
    type Mask = [bool; 2];

    intrinsics! {
        fn splat(value: f64) -> Self = Self([value; 2]);
        // Not fused: on a CPU without FMA, that would be a library call.
        fn mul_add(self, factor: Self, addend: Self) -> Self = self * factor + addend;
        fn less(self, other: Self) -> [bool; 2] = [self.0[0] < other.0[0], self.0[1] < other.0[1]];
        fn bits(mask: [bool; 2]) -> u32 = u32::from(mask[0]) | u32::from(mask[1]) << 1;
        fn keep(self, mask: [bool; 2]) -> Self = Self([0, 1].map(|lane| if mask[lane] { self.0[lane] } else { 0.0 }));
        fn scale(self, rounded: Self) -> Self = Self([scale(self.0[0], rounded.0[0]), scale(self.0[1], rounded.0[1])]);
    }
}

impl Vector for Portable {
    const REGISTERS: usize = 16;
    type Floats = PortableFloats;

    intrinsics! {
        unsafe fn load(from: *const f64) -> Self = Self(from.cast::<Pair>().read());
        unsafe fn store(self, to: *mut f64) = to.cast::<Pair>().write(self.0);
        unsafe fn stream(self, to: *mut f64) = self.store(to);
        fn abs(self) -> Self = Self(self.0.map(f64::abs));
        fn sqrt(self) -> Self = Self(self.0.map(f64::sqrt));
        fn divide(self, by: Self) -> Self = Self([self.0[0] / by.0[0], self.0[1] / by.0[1]]);
        fn total(self) -> f64 = self.0[0] + self.0[1];
        fn selector(lane: usize) -> u64 = lane as u64;
        fn select(self, selectors: Self) -> Self = Self(selectors.0.map(|lane| self.0[lane.to_bits() as usize & 1]));
        unsafe fn load_transposed(from: *const f64, stride: usize) -> [Self; LINE] = std::array::from_fn(|index| {
            let first = from.add(index % 4 * 2 * stride + index / 4);
            Self([first.read(), first.add(stride).read()])
        });
    }
}

#[derive(Clone, Copy)]
pub(super) struct PortableFloats([f32; 4]);

impl Floats<Portable> for PortableFloats {
    intrinsics! {
        fn splat(value: f32) -> Self = Self([value; 4]);
        fn mul_add(self, factor: Self, addend: Self) -> Self =
            Self(std::array::from_fn(|lane| self.0[lane] * factor.0[lane] + addend.0[lane]));
        fn widen(self) -> [Portable; 2] = [0, 2].map(|lane| Portable([self.0[lane].into(), self.0[lane + 1].into()]));
    }
}
