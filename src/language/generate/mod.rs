//! Generates the code around a user's source: the prelude before it, and a loop for each kernel after it.
//!
//! Precompiled files hold this code, so the entry points' names and parameters are a stored format.

mod cpu;
mod gpu;
mod iteration;

pub(crate) use cpu::{cpu_entry, for_cpu};
pub(crate) use gpu::{CLASH_PREFIX, for_gpu, second_pass_entry};

use super::check::facts::{Footprint, Site};
use super::check::{ATOMICS, Features};
use super::parse::Signature;
use crate::launch::random;

pub(crate) const GPU_PRELUDE: &str = include_str!("../prelude/gpu.h");
pub(crate) const WATCH_PRELUDE: &str = include_str!("../prelude/watch.h");

/// The file name of the generated code in compilers' messages.
pub(crate) const GENERATED: &str = "ferry-generated";

/// A user's source, ready for a compiler.
pub(crate) struct UserCode<'a> {
    pub(crate) text: &'a str,
    pub(crate) features: Features,
    pub(crate) kernels: Vec<UserKernel<'a>>,
    /// The accesses that the code checks at run time, if it checks any.
    pub(crate) sites: Option<&'a [Site]>,
}

pub(crate) struct UserKernel<'a> {
    pub(crate) signature: &'a Signature,
    /// The name of the kernel's function in [`UserCode::text`].
    pub(crate) function: String,
    pub(crate) footprint: Footprint,
    /// For each parameter, whether it is known to be a reduction that the kernel only adds to.
    pub(crate) is_only_added_to: Vec<bool>,
}

fn generated_line() -> String {
    format!("\n#line 1 \"{GENERATED}\"\n")
}

/// The parts of the prelude that are there only if the source uses them, since they take time to compile.
fn optional_preludes(user: &UserCode) -> String {
    let parts = [
        (ATOMICS[1..].iter().any(|name| user.text.contains(name)), include_str!("../prelude/atomics.h")),
        (user.features.complex, include_str!("../prelude/complex.h")),
        (user.features.teams, include_str!("../prelude/teams.h")),
        (true, random::header_for(user.text)),
    ];
    parts.iter().filter(|(is_used, _)| *is_used).map(|(_, text)| *text).collect()
}
