//! Tables of a vendor's functions, filled at run time. `linked.rs` fills them at link time instead.

use std::ffi::c_int;

use crate::base::library::Library;

/// A vendor function, with its name for messages.
pub(crate) struct Call<F> {
    pub(crate) name: &'static str,
    pub(crate) function: F,
}

/// A call that returned a code other than 0.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DriverError {
    pub(crate) call: &'static str,
    pub(crate) code: c_int,
}

pub(crate) type DriverResult<T = ()> = Result<T, DriverError>;

/// A table's entry, which is looked up by name. An optional one may be missing.
pub(crate) trait Entry: Sized {
    /// The error is the name of the missing symbol.
    ///
    /// # Safety
    /// The entry has the symbol's true signature.
    unsafe fn load(library: Library, name: &'static str) -> Result<Self, &'static str>;
}

impl<F: Copy> Entry for Call<F> {
    unsafe fn load(library: Library, name: &'static str) -> Result<Self, &'static str> {
        // SAFETY: the caller vouches for the signature.
        unsafe { library.function(name) }.map(|function| Self { name, function }).ok_or(name)
    }
}

impl<F: Copy> Entry for Option<Call<F>> {
    unsafe fn load(library: Library, name: &'static str) -> Result<Self, &'static str> {
        // SAFETY: the caller vouches for the signature.
        Ok(unsafe { Call::load(library, name) }.ok())
    }
}

/// Declares a table. The entries after `optional:` are `Option`s, so a library that lacks one can still be used.
///
/// Functions return a code unless they say otherwise. Codes are plain integers, since newer drivers return values that
/// an enum here would lack. Handles and addresses are `usize`.
macro_rules! table {
    ($(#[$doc:meta])* $vis:vis struct $name:ident {
        $($field:ident($($arg:ty),*) $(-> $result:ty)?;)*
    } $(optional: { $($optional:ident($($optional_arg:ty),*);)* })?) => {
        $(#[$doc])*
        #[allow(clippy::type_complexity, reason = "the vendors' signatures")]
        $vis struct $name {
            $($vis $field: $crate::backend::gpu::table::table!(@call ($($arg),*) $($result)?),)*
            $($($vis $optional: Option<$crate::backend::gpu::table::table!(@call ($($optional_arg),*))>,)*)?
        }
    };
    (@call ($($arg:ty),*)) => { $crate::backend::gpu::table::table!(@call ($($arg),*) std::ffi::c_int) };
    (@call ($($arg:ty),*) $result:ty) => { $crate::backend::gpu::table::Call<unsafe extern "C" fn($($arg),*) -> $result> };
}

/// Fills a table from an open library. It returns early with the name of a missing symbol that is not optional.
macro_rules! load_table {
    ($library:expr, $table:ident { $($field:ident: $symbol:ident),* $(,)? $(; ..$rest:expr)? }) => {
        // SAFETY: the signatures are the vendor's. The stand-in drivers and the direct-link features check them.
        unsafe { $table { $($field: $crate::backend::gpu::table::Entry::load($library, stringify!($symbol))?,)* $(..$rest)? } }
    };
}

/// Calls a function of a table, and turns its code into a [`DriverResult`].
macro_rules! call {
    ($call:expr, $($arg:expr),*) => {
        match ($call.function)($($arg),*) {
            0 => Ok(()),
            code => Err($crate::backend::gpu::table::DriverError { call: $call.name, code }),
        }
    };
}

pub(crate) use {call, load_table, table};

/// Returns an optional entry that the caller expects to exist. If it is missing, the error is a driver's "not
/// supported".
pub(crate) fn required<F>(entry: &Option<Call<F>>) -> DriverResult<&Call<F>> {
    const NOT_SUPPORTED: c_int = 801;
    entry.as_ref().ok_or(DriverError { call: "a call that this driver lacks", code: NOT_SUPPORTED })
}
