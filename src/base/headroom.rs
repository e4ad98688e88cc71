//! Keeps some host memory free. Rust aborts the process when a small allocation fails. So each call that makes ferry
//! hold more memory checks here first, and is refused while there is still room for a message.

use std::sync::OnceLock;

use super::reserve::MARGIN;
pub(crate) use super::reserve::{has_room, release_reserve_if_low};
use crate::base::error::{Bytes, Error, Result, error};

/// A callback that frees the memory that is cached only for speed.
static RECLAIMER: OnceLock<fn()> = OnceLock::new();

pub(crate) fn check(bytes: usize, purpose: &str) -> Result<()> {
    match bytes {
        _ if has_room(bytes) => Ok(()),
        ..MARGIN => Err(no_room(purpose)),
        _ => Err(no_room(format_args!("{purpose} (up to {})", Bytes(bytes)))),
    }
}

pub(crate) fn set_reclaimer(reclaimer: fn()) {
    RECLAIMER.get_or_init(|| reclaimer);
}

/// Empties every pool, on the devices too. The caller must hold none of their locks.
pub(crate) fn reclaim() {
    RECLAIMER.get().inspect(|reclaimer| reclaimer());
}

/// Like [`check`], but it empties the pools before it refuses. The caller must hold none of their locks.
#[inline]
pub(crate) fn ensure(bytes: usize, purpose: &str) -> Result<()> {
    if has_room(bytes) {
        return Ok(());
    }
    release_reserve_if_low();
    reclaim();
    check(bytes, purpose)
}

#[cold]
pub(crate) fn no_room(purpose: impl std::fmt::Display) -> Error {
    error!(FERRY_ERROR_OUT_OF_MEMORY, "the host has no room for {purpose}; free memory or ask for less")
}
