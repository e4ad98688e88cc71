//! Finds the functions of the loaded TREXIO library.

use crate::base::error::{Result, error};
use crate::base::library::Library;

/// A function of TREXIO's, or of the HDF5 that it loaded.
///
/// # Safety
/// `F` is the function's true signature.
pub(super) unsafe fn function<F: Copy>(library: Library, name: &str) -> Result<F> {
    // SAFETY: the caller's promise.
    unsafe { library.function(name) }.ok_or_else(|| {
        error!(
            FERRY_ERROR_NOT_INSTALLED,
            "the installed TREXIO lacks {name}; install TREXIO 2.2 or later, built with shared HDF5"
        )
    })
}
