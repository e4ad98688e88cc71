//! Where a launch's reductions go.

use crate::backend::MemoryKind;
use crate::language::parse::{Class, Reduction, ScalarType};

/// The result of one reduction.
#[derive(Clone)]
pub(super) struct Total {
    pub(super) address: usize,
    pub(super) place: Place,
    pub(super) scalar: ScalarType,
    /// How many numbers it has.
    pub(super) len: usize,
    pub(super) kind: Reduction,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    /// The kind is `None` unless the variable is in a GPU's pinned or managed memory.
    Host(Option<MemoryKind>),
    Device,
}

impl Total {
    pub(super) fn bytes(&self) -> usize {
        self.len * self.scalar.bytes
    }

    /// Combines partial results in order, and stores number `at` of the result: with none, the reduction's identity.
    ///
    /// # Safety
    /// The result's memory is still valid, and the CPU can write it.
    pub(super) unsafe fn store(&self, at: usize, parts: impl Iterator<Item = u64>) {
        assert!(at < self.len);
        macro_rules! fold {
            ($type:ty, $lowest:expr, $highest:expr, $add:expr, $from_bits:expr) => {{
                let parts = parts.map($from_bits);
                let result: $type = match self.kind {
                    Reduction::Sum => parts.fold(0 as $type, $add),
                    Reduction::Min => parts.fold($highest, |total, part| if part < total { part } else { total }),
                    Reduction::Max => parts.fold($lowest, |total, part| if part > total { part } else { total }),
                };
                // SAFETY: the address was checked to be writable memory for `len` numbers of this type.
                unsafe { (self.address as *mut $type).add(at).write_unaligned(result) }
            }};
            ($type:ty) => {
                fold!($type, <$type>::MIN, <$type>::MAX, <$type>::wrapping_add, |bits| bits as $type)
            };
        }
        match (self.scalar.class, self.scalar.bytes) {
            (Class::Float, 8) => fold!(f64, f64::NEG_INFINITY, f64::INFINITY, |a, b| a + b, f64::from_bits),
            (Class::Float, _) => {
                fold!(f32, f32::NEG_INFINITY, f32::INFINITY, |a, b| a + b, |bits| f32::from_bits(bits as u32))
            }
            (Class::Signed, 8) => fold!(i64),
            (Class::Signed, _) => fold!(i32),
            (_, 8) => fold!(u64),
            _ => fold!(u32),
        }
    }
}
