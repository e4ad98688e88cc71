//! Turns an implementation's result into what the C function returns.

use std::ffi::{c_char, c_int, c_void};
use std::fmt;

use crate::base::status::FERRY_SUCCESS;
use crate::base::types::ferry_arg;

/// An implementation's result. Its type decides what the C function returns, on success and on failure.
pub(super) trait IntoC {
    type C: fmt::Debug;
    fn into_c(self) -> Self::C;
    fn failure(status: c_int) -> Self::C;
}

/// A device number or a rank, where a negative result is a status.
pub(super) struct ValueOrStatus(pub(super) c_int);

/// A count, where 0 also means failure.
pub(super) struct Count<T>(pub(super) T);

macro_rules! into_c_results {
    ($($rust:ty => $c:ty: |$value:pat_param| $success:expr, |$status:pat_param| $failure:expr;)*) => {$(
        impl IntoC for $rust {
            type C = $c;
            fn into_c(self) -> $c {
                let $value = self;
                $success
            }
            fn failure($status: c_int) -> $c {
                $failure
            }
        }
    )*};
}
into_c_results! {
    () => c_int: |()| FERRY_SUCCESS, |status| status;
    ValueOrStatus => c_int: |ValueOrStatus(number)| number, |status| status;
    bool => c_int: |flag| flag.into(), |_| 0;
    Count<c_int> => c_int: |Count(count)| count, |_| 0;
    Count<i64> => i64: |Count(count)| count, |_| 0;
    u64 => u64: |number| number, |_| 0;
    f64 => f64: |number| number, |_| f64::NAN;
    usize => *mut c_void: |address| address as *mut c_void, |_| std::ptr::null_mut();
    *const c_char => *const c_char: |text| text, |_| std::ptr::null();
    ferry_arg => ferry_arg: |argument| argument, |_| ferry_arg::default();
}
