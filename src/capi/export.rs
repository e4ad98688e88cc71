//! Makes the table of entry points from the declarations. Each entry has a guard, and an export that calls through
//! the table of the owner: the one copy of ferry that serves this process.

use std::fmt;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::election::TableHead;
use super::last_error;
use super::results::IntoC;
use crate::base::error::{Error, Result, print_line};
use crate::base::status::{self, FERRY_ERROR_VERSION};
use crate::runtime::{float_traps, process};

/// Major, minor and patch, in 16 bits each.
pub(crate) const VERSION: u64 = {
    const fn number(text: &str) -> u64 {
        match u64::from_str_radix(text, 10) {
            Ok(number) => number,
            Err(_) => panic!("cargo gives numbers"),
        }
    }
    number(env!("CARGO_PKG_VERSION_MAJOR")) << 32
        | number(env!("CARGO_PKG_VERSION_MINOR")) << 16
        | number(env!("CARGO_PKG_VERSION_PATCH"))
};

/// Runs an implementation in the owner. Floating-point traps are off, and a panic or an error becomes a C result.
#[inline(always)]
pub(super) fn guard<R: IntoC>(describe: impl FnOnce() -> String, name: &str, body: impl FnOnce() -> Result<R>) -> R::C {
    let _traps = float_traps::hold();
    let outcome = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| Err(Error::from_panic(panic)));
    let result = match outcome {
        Ok(value) => value.into_c(),
        Err(error) => {
            record_failure(name, &error, process::is_logging().then(describe));
            return R::failure(error.status());
        }
    };
    if process::is_logging() {
        print_line(format_args!("{} = {result:?}", describe()));
    }
    result
}

#[cold]
fn record_failure(name: &str, error: &Error, call: Option<String>) {
    // Fortran users know a call by the module's name for it. The module's own messages already name the call.
    let message = match name {
        "ferry_fortran_refuse" => error.to_string(),
        _ => format!("{}: {error}", name.replace("_fortran", "")),
    };
    last_error::set(error.status(), message.as_bytes());
    if let Some(call) = call {
        print_line(format_args!("{call} = {}: {error}", status::name(error.status()).to_string_lossy()));
    }
}

/// Fails a call that the owner is too old to have. This runs in a copy that may be unloaded
/// later, so it allocates nothing.
#[cold]
pub(super) fn missing<R: IntoC>(head: &TableHead, name: &str, _body: impl FnOnce() -> Result<R>) -> R::C {
    struct Version(u64);
    impl fmt::Display for Version {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            write!(f, "{}.{}.{}", self.0 >> 32, self.0 >> 16 & 0xffff, self.0 & 0xffff)
        }
    }
    let mut message = std::io::Cursor::new([0; 400]);
    // A message that is too long is cut.
    let _ = write!(
        message,
        "{name}: this call is from ferry {}, but the copy that serves this process is ferry {}, which lacks it; \
         rebuild the program and its libraries with one version",
        Version(VERSION),
        Version(head.version)
    );
    // SAFETY: the text has the length given.
    unsafe { (head.set_error)(FERRY_ERROR_VERSION, message.get_ref().as_ptr().cast(), message.position() as usize) };
    R::failure(FERRY_ERROR_VERSION)
}

/// Makes the table, and an entry point for each declaration and for each array form.
macro_rules! entry_points {
    (unsafe extern "C" {$(
        $(#[doc = $doc:literal])*
        $(#[fortran_name $fortran_name:tt])?
        $(#[array_form($array_form:ident)])?
        pub fn $name:ident $parameters:tt -> $result:ty;
    )*}) => {
        #[repr(C)]
        pub(crate) struct Table {
            head: $crate::capi::election::TableHead,
            $($name: $name::Function, $($array_form: $array_form::Function,)?)*
        }

        pub(crate) static TABLE: Table = Table {
            head: $crate::capi::election::TableHead {
                size: size_of::<Table>(),
                version: $crate::capi::export::VERSION,
                init: $crate::runtime::process::init,
                set_error: $crate::capi::last_error::set_from_c,
            },
            $($name: $name::guarded, $($array_form: $array_form::guarded,)?)*
        };

        $crate::capi::election::anchor!(TABLE);

        $(
            entry_points!(@c_form $(#[doc = $doc])* $name $parameters -> $result);
            $(entry_points!(@array_form $array_form of $name $parameters -> $result);)?
        )*
    };

    (@c_form $(#[$doc:meta])* $name:ident($($(#[$mark:meta])* $arg:ident: $type:ty),* $(,)?) -> $result:ty) => {
        entry_points!(@entry $(#[$doc])* $name($($arg: $type),*) -> $result, entry_points!(@body $name $($arg)*));
    };

    // An array form takes every argument by descriptor, and calls the implementation of the C form.
    (@array_form $array_form:ident of $name:ident($($(#[$mark:meta])* $arg:ident: $type:ty),* $(,)?) -> $result:ty) => {
        entry_points!(
            @entry #[doc = concat!("For the Fortran module: `", stringify!($name), "`.")]
            $array_form($($arg: *const ferry_descriptor),*) -> $result,
            move || {
                use $crate::capi::array_form::{FromDescriptor, or_temporary};
                // SAFETY: the Fortran compiler passes a whole descriptor, or NULL for an absent argument.
                $(let $arg = unsafe { $crate::capi::convert::FromC::from_c($arg, stringify!($arg)) };)*
                #[allow(unused_unsafe, reason = "an implementation may be safe")]
                // SAFETY: the caller keeps the header's contract for each array.
                unsafe { $crate::capi::calls::$name($(FromDescriptor::from_descriptor(&$arg)?),*) }.map_err(or_temporary)
            }
        );
    };

    // One entry point: the guarded function that the table holds, and the export that calls the owner's.
    (@entry $(#[$doc:meta])* $name:ident($($arg:ident: $type:ty),*) -> $result:ty, $body:expr) => {
        mod $name {
            #[allow(unused_imports, reason = "some calls use only primitive types")]
            use super::*;

            pub(super) type Function = unsafe extern "C" fn($($type),*) -> $result;

            pub(super) unsafe extern "C" fn guarded($($arg: $type),*) -> $result {
                let describe = move || {
                    let arguments: &[String] = &[$(format!("{}={:?}", stringify!($arg), $arg)),*];
                    format!("{}({})", stringify!($name), arguments.join(", "))
                };
                $crate::capi::export::guard(describe, stringify!($name), $body)
            }
        }

        $(#[$doc])*
        #[allow(clippy::missing_safety_doc, reason = "the header's conventions hold for every call")]
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name($($arg: $type),*) -> $result {
            let owner = $crate::capi::election::owner();
            let end_of_entry = std::mem::offset_of!(Table, $name) + size_of::<usize>();
            // SAFETY: every version's table starts with a whole head, and the owner is never unloaded.
            let head = unsafe { &*owner };
            if head.size < end_of_entry {
                return $crate::capi::export::missing(head, stringify!($name), $body);
            }
            // SAFETY: the table is long enough to hold this entry, whose place and type never change. No reference is formed.
            unsafe { ((&raw const (*owner.cast::<Table>()).$name).read())($($arg),*) }
        }
    };

    (@body $name:ident $($arg:ident)*) => {
        move || {
            #[allow(unused_unsafe, reason = "some calls take no pointer")]
            // SAFETY: the caller keeps the header's contract for each pointer.
            unsafe { $crate::capi::calls::$name($($crate::capi::convert::FromC::from_c($arg, stringify!($arg))),*) }
        }
    };
}

pub(super) use entry_points;
