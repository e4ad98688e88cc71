//! The C API: thin exports that forward to the owning copy, guard and convert.

mod array_form;
mod assignment;
mod calls;
mod component;
mod convert;
pub(crate) mod declarations;
mod descriptor;
mod election;
mod export;
mod last_error;
mod results;
mod sized;
