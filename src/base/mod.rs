//! What every other folder builds on: the C types, errors, settings and library loading.

// ferry.h lists these two in this order.
pub(crate) mod types;

pub(crate) mod status;

pub(crate) mod error;
pub(crate) mod headroom;
pub(crate) mod library;
pub(crate) mod per_thread;
pub(crate) mod reserve;
pub(crate) mod settings;
