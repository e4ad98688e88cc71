//! Vector loads and stores on slices, and functions that run with the chosen instruction set.

use crate::backend::cpu::simd::Vector;

/// Compiles a function once for each kind of vector `V`. Its first parameter, `level`, chooses among them.
macro_rules! vectorised {
    (
        $(#[$attribute:meta])*
        $vis:vis fn $name:ident<$lifetime:lifetime, $vector:ident $(, const $constant:ident: usize)?>(
            level: Level, $($argument:ident: $type:ty),* $(,)?
        ) $(-> $output:ty)? $body:block
    ) => {
        $(#[$attribute])*
        #[inline]
        $vis fn $name<$lifetime $(, const $constant: usize)?>(level: Level, $($argument: $type),*) $(-> $output)? {
            struct Work<$lifetime $(, const $constant: usize)?> {
                $($argument: $type),*
            }
            impl<$lifetime $(, const $constant: usize)?> $crate::backend::cpu::simd::Vectorised for Work<$lifetime $(, $constant)?> {
                #[allow(unused_parens, reason = "without an output they are the unit type")]
                type Output = ($($output)?);

                #[inline(always)]
                fn run<$vector: $crate::backend::cpu::simd::Vector>(self) -> Self::Output {
                    let Self { $($argument),* } = self;
                    $body
                }
            }
            level.run(Work::<$($constant)?> { $($argument),* })
        }
    };
}
pub(super) use vectorised;

#[inline(always)]
pub(super) fn get<V: Vector>(values: &[f64], at: usize) -> V {
    // SAFETY: the slice has a whole vector.
    unsafe { V::load(values[at..at + V::LANES].as_ptr()) }
}

#[inline(always)]
pub(super) fn put<V: Vector>(values: &mut [f64], at: usize, vector: V) {
    // SAFETY: the slice has room for a whole vector.
    unsafe { vector.store(values[at..at + V::LANES].as_mut_ptr()) }
}
