//! The one error type: a status and a message that gives the cause and the remedy.

use std::any::Any;
use std::ffi::c_int;
use std::fmt;
use std::io::Write;

/// A failure, as C sees it through `ferry_last_status` and `ferry_last_error`.
#[derive(Clone, Debug)]
pub struct Error(Box<(c_int, String)>);

/// The result of anything that can fail in ferry.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    #[cold]
    pub(crate) fn new(status: c_int, message: String) -> Self {
        Self(Box::new((status, message)))
    }

    /// One of the `FERRY_ERROR_*` numbers.
    pub fn status(&self) -> c_int {
        self.0.0
    }

    /// The cause, and the remedy where there is one.
    pub fn message(&self) -> &str {
        &self.0.1
    }

    /// Returns the same failure, with `subject` in front of the message.
    pub(crate) fn about(self, subject: impl fmt::Display) -> Self {
        Self::new(self.status(), format!("{subject}: {}", self.message()))
    }

    pub(crate) fn from_panic(payload: Box<dyn Any + Send>) -> Self {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no detail");
        error!(FERRY_ERROR_INTERNAL, "a bug in ferry ({text}); please report it")
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl std::error::Error for Error {}

/// Builds an [`Error`] from the name of a status and a format string.
macro_rules! error {
    ($status:ident, $($message:tt)*) => {{
        $crate::base::reserve::release_reserve_if_low();
        $crate::base::error::Error::new($crate::base::status::$status, format!($($message)*))
    }};
}

/// Returns early with an [`Error`].
macro_rules! fail {
    ($($error:tt)*) => { return Err($crate::base::error::error!($($error)*)) };
}

pub(crate) use {error, fail};

/// Prints a line on stderr in one write, so that threads and ranks do not interleave.
pub(crate) fn print_line(line: impl fmt::Display) {
    // A closed stderr must not fail the call.
    let _ = std::io::stderr().write_all(format!("ferry: {line}\n").as_bytes());
}

/// Displays a number of bytes in a readable unit, such as "800 MB".
pub(crate) struct Bytes(pub(crate) usize);

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let units = [(1e12, "TB"), (1e9, "GB"), (1e6, "MB"), (1e3, "kB")];
        match units.into_iter().find(|(size, _)| self.0 as f64 >= *size) {
            Some((size, unit)) => write!(f, "{} {unit}", (self.0 as f64 / size * 10.0).round() / 10.0),
            None => write!(f, "{} bytes", self.0),
        }
    }
}

/// A vector of `len` copies of `value`, or an error where `vec!` would abort the process.
pub(crate) fn try_filled<T: Clone>(value: T, len: usize, purpose: &str) -> Result<Vec<T>> {
    let mut vector = Vec::new();
    if vector.try_reserve_exact(len).is_err() || !crate::base::reserve::has_room(0) {
        drop(vector);
        let bytes = Bytes(len.saturating_mul(size_of::<T>()));
        fail!(FERRY_ERROR_OUT_OF_MEMORY, "the host has no room for {purpose} ({bytes}); free memory or ask for less");
    }
    vector.resize(len, value);
    Ok(vector)
}
