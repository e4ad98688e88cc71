//! Fills tables from a vendor's Rust crate, and checks our signatures against the crate's at compile time.

use std::marker::PhantomData;

use super::table::Call;

/// What must match, besides the size, for two types to be interchangeable in a C call.
pub(crate) trait Abi {
    /// The size of what a typed pointer points to. It is 0 for values, text and opaque handles.
    const POINTEE: usize = 0;
}

impl<T> Abi for *mut T {
    const POINTEE: usize = if size_of::<T>() > 1 { size_of::<T>() } else { 0 };
}
impl<T> Abi for *const T {
    const POINTEE: usize = <*mut T>::POINTEE;
}

impl<A, B, C> Abi for unsafe extern "C" fn(A, B, C) {}
impl<A, B, C> Abi for Option<unsafe extern "C" fn(A, B, C)> {}

macro_rules! values {
    ($($type:ty),*) => { $(impl Abi for $type {})* };
}
values!(u8, i32, u32, u64, usize);

const fn agree<Ours: Abi, Theirs: Abi>() -> bool {
    size_of::<Ours>() == size_of::<Theirs>() && Ours::POINTEE == Theirs::POINTEE
}

/// A field of a table, known by its type alone.
pub(crate) struct Slot<F>(PhantomData<F>);

/// A table's entry, optional or not.
pub(crate) trait Holds<F>: From<Call<F>> {}
impl<F> Holds<F> for Call<F> {}
impl<F> Holds<F> for Option<Call<F>> {}

pub(crate) fn slot<Table, F, Entry: Holds<F>>(_field: fn(&Table) -> &Entry) -> Slot<F> {
    Slot(PhantomData)
}

macro_rules! arities {
    ($(($($ours:ident $theirs:ident)*))*) => {$(
        impl<R: Abi, $($ours: Abi),*> Slot<unsafe extern "C" fn($($ours),*) -> R> {
            #[allow(dead_code, clippy::type_complexity, reason = "each vendor uses only some arities")]
            pub(crate) fn link<S: Abi, $($theirs: Abi),*>(
                self,
                name: &'static str,
                function: unsafe extern "C" fn($($theirs),*) -> S,
            ) -> Call<unsafe extern "C" fn($($ours),*) -> R> {
                const { assert!(agree::<R, S>() $(&& agree::<$ours, $theirs>())*, "a signature differs from the vendor crate's") };
                // SAFETY: it is a C function, and each argument and the result is an integer or pointer of the same
                // size.
                Call { name, function: unsafe { std::mem::transmute_copy(&function) } }
            }
        }
    )*};
}
arities! {
    ()
    (A A2)
    (A A2 B B2)
    (A A2 B B2 C C2)
    (A A2 B B2 C C2 D D2)
    (A A2 B B2 C C2 D D2 E E2 F F2)
    (A A2 B B2 C C2 D D2 E E2 F F2 G G2 H H2 I I2 J J2 K K2)
}

/// Fills a table from the functions of the module that is in scope as `sys`.
macro_rules! link_table {
    ($library:expr, $table:ident { $($field:ident: $symbol:ident),* $(,)? }) => {{
        let _ = $library;
        $table {
            $($field: $crate::backend::gpu::linked::slot(|table: &$table| &table.$field)
                .link(stringify!($symbol), sys::$symbol).into()),*
        }
    }};
}

pub(crate) use link_table;
