//! The kernel language: from a user's C source to the text that a compiler gets. Nothing here knows a device.

pub(crate) mod check;
pub(crate) mod generate;
pub(crate) mod parse;
pub(crate) mod source;
#[cfg(test)]
mod tests;
pub(crate) mod translate;
