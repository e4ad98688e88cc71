//! Lets a run finish its step and report after Ctrl-C, or after the SIGTERM of a batch system's time limit.

use std::ffi::c_int;
use std::sync::atomic::{AtomicI32, Ordering};

static SIGNAL: AtomicI32 = AtomicI32::new(0);

pub fn catch() {
    extern "C" fn remember(signal: c_int) {
        SIGNAL.store(signal, Ordering::Relaxed);
    }
    for signal in [libc::SIGINT, libc::SIGTERM] {
        // SAFETY: the handler has the type that `signal` expects, and only stores to an atomic.
        unsafe { libc::signal(signal, remember as *const () as libc::sighandler_t) };
    }
}

pub fn has_come() -> bool {
    SIGNAL.load(Ordering::Relaxed) != 0
}

/// Ends the program by the signal that was caught, if any, so that a script does not take the run for a whole one.
pub fn pass_on() {
    let signal = SIGNAL.load(Ordering::Relaxed);
    if signal != 0 {
        // SAFETY: the calls take no pointer.
        unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
}
