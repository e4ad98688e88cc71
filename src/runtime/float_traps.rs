//! Masks floating-point traps during a call. Arithmetic in ferry, or in a driver's compiler, would otherwise end a
//! program that was built with `-ffpe-trap`.

use std::ffi::c_int;

/// Room for any platform's `fenv_t`.
type Environment = [u64; 8];

#[link(name = "m")]
unsafe extern "C" {
    fn feholdexcept(saved: *mut Environment) -> c_int;
    fn fesetenv(saved: *const Environment) -> c_int;
}

/// Restores the thread's traps when dropped.
pub(crate) struct Held(Option<Box<Environment>>);

/// Masks floating-point traps, if the thread has enabled any.
#[inline]
pub(crate) fn hold() -> Held {
    Held(any_enabled().then(|| {
        let mut saved = Box::new([0; 8]);
        // SAFETY: `saved` is larger than `fenv_t`.
        unsafe { feholdexcept(&mut *saved) };
        saved
    }))
}

impl Drop for Held {
    #[inline]
    fn drop(&mut self) {
        if let Some(saved) = &self.0 {
            // SAFETY: `feholdexcept` filled it.
            unsafe { fesetenv(&**saved) };
        }
    }
}

#[inline]
fn any_enabled() -> bool {
    unsafe extern "C" {
        safe fn fegetexcept() -> c_int;
    }
    fegetexcept() > 0
}
