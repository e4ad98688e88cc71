//! Turns a source into tokens, and finds the signatures of its kernels.

mod condition;
pub(crate) mod constant;
pub(crate) mod formula;
pub(crate) mod headers;
pub(crate) mod include;
pub(crate) mod lexer;
mod macros;
pub(crate) mod preprocess;
mod signature;
pub(crate) mod types;

use std::ffi::c_int;

use lexer::Token;
pub(crate) use signature::{ONE_NUMBER, find_kernels, take_statement};
pub(crate) use signature::{Parameter, PointerMember, Reduction, Role, Signature};
pub(crate) use types::{Class, ENUM, ScalarType};

use crate::base::error::Error;
use crate::base::status::{FERRY_ERROR_COMPILE, FERRY_ERROR_LIMIT};

pub const MAX_SOURCE_BYTES: usize = 1 << 20;
/// The limit on a source with its macros expanded.
pub(crate) const MAX_EXPANDED_BYTES: usize = 16 << 20;

/// What is wrong with a source, and where.
pub(crate) struct Problem {
    pub(crate) status: c_int,
    pub(crate) line: usize,
    pub(crate) text: String,
}

pub(crate) type ParseResult<T> = std::result::Result<T, Problem>;

impl Problem {
    pub(crate) fn at(token: &Token, text: String) -> Self {
        Self { status: FERRY_ERROR_COMPILE, line: token.line, text }
    }

    pub(crate) fn past_limit(token: &Token, text: String) -> Self {
        Self { status: FERRY_ERROR_LIMIT, ..Self::at(token, text) }
    }

    pub(crate) fn from_error(error: &Error, line: usize) -> Self {
        Self { status: error.status(), line, text: error.message().into() }
    }

    /// Fails unless `bytes` more memory is available for processing a source.
    pub(crate) fn check_memory(bytes: usize, line: usize) -> ParseResult<()> {
        crate::base::headroom::check(bytes, "a kernel's source").map_err(|error| Self::from_error(&error, line))
    }
}
