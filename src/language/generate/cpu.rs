//! Generates C for the CPU.

use std::ops::Range;

use super::iteration::{Total, identity, iteration, passed_as, totals};
use super::{UserCode, UserKernel, WATCH_PRELUDE, generated_line, optional_preludes};
use crate::language::check::facts::MAX_VECTORISED_TOKENS;
use crate::language::check::signatures::structure_type;
use crate::language::parse::{Role, Signature};

/// The number of iterations in a strip, whose contributions to the reductions are stored and then combined.
const STRIP: usize = 256;
/// The most totals whose strips go on the stack.
const MAX_STRIPS: usize = 32;
/// Helpers are put inline in a team's kernel of up to this many tokens, so that its loops can be vectorised.
const MAX_FLATTENED_TOKENS: u64 = 8 * MAX_VECTORISED_TOKENS;

pub(crate) fn cpu_entry(kernel: &str) -> String {
    format!("ferry_loop_{kernel}")
}

/// Generates an entry point for each `wanted` kernel. It takes `(extents, begin, end, arguments, totals)`, and runs that
/// range of the flattened loop.
///
/// `arguments` has a word for each parameter, and then one for the watch. A structure's word is the index of its
/// contents, which follow. `totals` gets a word for each number that is reduced.
pub(crate) fn for_cpu(user: &UserCode, wanted: Range<usize>) -> String {
    let entries: String = user.kernels[wanted].iter().map(|kernel| entry(kernel, user.sites.is_some())).collect();
    let watch = user.sites.map(|sites| {
        let flags: String = sites.iter().map(|site| if site.is_in_arguments { "1," } else { "0," }).collect();
        format!("{WATCH_PRELUDE}const char ferry_is_in_arguments[] = {{{flags}0}};\n")
    });
    let (common, own) = (include_str!("../prelude/common.h"), include_str!("../prelude/cpu.h"));
    let preludes = [common, own, &watch.unwrap_or_default(), &optional_preludes(user)].concat();
    [&generated_line(), &preludes, user.text, &generated_line(), &entries].concat()
}

/// The directive for a loop whose iterations share nothing but the totals.
fn simd_pragma(kernel: &Signature) -> String {
    let clause = |total: &Total| total.kind.simd_clause(total.scalar, &total.variable);
    format!("#pragma omp simd{}", totals(kernel).iter().map(clause).collect::<String>())
}

fn cpu_iteration(kernel: &UserKernel, finish: impl Fn(&Total) -> String) -> String {
    iteration(
        kernel,
        &kernel.function,
        |address| format!("(void *){address}"),
        |index, _| format!("ferry_{index}"),
        finish,
    )
}

fn folded_iteration(kernel: &UserKernel) -> String {
    cpu_iteration(kernel, |total| total.fold(&total.part))
}

/// Generates a vectorised inner loop. All the kernel's locals must be in registers, because under `omp simd` the lanes
/// would share any local that is in memory.
///
/// Before AVX-512, an index that is converted to double vectorises only as an `int`. But gcc splits a loop at a test of
/// the index, as in a triangular loop, only if the index is a `long`. So the `long` loop first runs with no iterations,
/// which tells whether it was vectorised. If it was not, rows that fit use the `int` loop.
fn vector_row(kernel: &UserKernel) -> String {
    let (pragma, body) = (simd_pragma(kernel.signature), folded_iteration(kernel));
    format!(
        "    if (ferry_narrow && ferry_to <= 2147483647) {{
{pragma}
      for (int ferry_i = ferry_from; ferry_i < (int)ferry_to; ferry_i++) {{ {body} }}
    }} else {{
      const long ferry_stop = ferry_asking ? ferry_from : ferry_to;
      long ferry_lanes = 0;
{pragma} FERRY_COUNT_LANES
      for (long ferry_i = ferry_from; ferry_i < ferry_stop; ferry_i++) {{ {body} }}
      if (ferry_asking) {{
        ferry_asking = 0, ferry_narrow = ferry_lanes < 2;
        continue;
      }}
    }}"
    )
}

/// Generates a strip-mined inner loop, which the compiler vectorises if it can prove that safe. It may not reorder a
/// sum by itself, so the contributions are stored in arrays, and a second loop with `omp simd` combines them.
fn strip_mined_row(kernel: &UserKernel) -> String {
    let (all, pragma) = (totals(kernel.signature), simd_pragma(kernel.signature));
    let arrays: String =
        all.iter().map(|total| format!("{} {}_strip[{STRIP}]; ", total.scalar.name, total.variable)).collect();
    let body =
        cpu_iteration(kernel, |total| format!(" {}_strip[ferry_i - ferry_first] = {};", total.variable, total.part));
    let folds: String = all.iter().map(|total| total.fold(&format!("{}_strip[ferry_n]", total.variable))).collect();
    format!(
        "    for (long ferry_first = ferry_from; ferry_first < ferry_to; ferry_first += {STRIP}) {{
      const long ferry_stop = ferry_to - ferry_first < {STRIP} ? ferry_to : ferry_first + {STRIP};
      {arrays}
      for (long ferry_i = ferry_first; ferry_i < ferry_stop; ferry_i++) {{ {body} }}
{pragma}
      for (long ferry_n = 0; ferry_n < ferry_stop - ferry_first; ferry_n++) {{{folds} }}
    }}"
    )
}

fn plain_row(kernel: &UserKernel, is_watched: bool) -> String {
    let end = if is_watched && kernel.signature.is_team { " ferry_wait_for_team(0);" } else { "" };
    format!(
        "    for (long ferry_i = ferry_from; ferry_i < ferry_to; ferry_i++) {{ {}{end} }}",
        folded_iteration(kernel)
    )
}

fn entry(kernel: &UserKernel, is_watched: bool) -> String {
    let (mut declarations, mut results) = (String::new(), String::new());
    let Signature { name, parameters, is_team, .. } = kernel.signature;
    if is_watched {
        declarations += &format!("  FERRY_WATCH(ferry_arguments[{}]);\n", parameters.len());
    }
    for (index, parameter) in parameters.iter().enumerate() {
        let (declared, word) = match parameter.role {
            Role::Reduction { .. } => continue,
            Role::Structure => (structure_type(name, index), format!("ferry_arguments[{index}]")),
            role => (passed_as(role), index.to_string()),
        };
        declarations += &format!("  FERRY_UNPACK({declared}, ferry_{index}, ferry_arguments[{word}]);\n");
    }
    let all = totals(kernel.signature);
    for total @ Total { variable, .. } in &all {
        declarations += &total.declare(&identity(total.kind, total.scalar));
        results +=
            &total.each(|at, _| format!(" __builtin_memcpy(ferry_totals++, &{variable}{at}, sizeof {variable}{at});"));
    }
    let most_tokens = if *is_team { MAX_FLATTENED_TOKENS } else { MAX_VECTORISED_TOKENS };
    let is_small = !is_watched && kernel.footprint.inlined_tokens <= most_tokens;
    let has_arrays = parameters.iter().any(|parameter| matches!(parameter.role, Role::Reduction { flat: false, .. }));
    let fits_strips = (1..=MAX_STRIPS).contains(&all.len()) && all.iter().all(|total| total.len.is_none());
    let row = match is_small && !is_team {
        true if !kernel.footprint.has_locals_in_memory && !has_arrays => vector_row(kernel),
        true if fits_strips => strip_mined_row(kernel),
        _ => plain_row(kernel, is_watched),
    };
    let (entry, flatten) = (cpu_entry(name), if is_small { "flatten, " } else { "" });
    format!(
        r#"__attribute__(({flatten}visibility("default")))
void {entry}(const long *ferry_extent, long ferry_begin, long ferry_end, const unsigned long *ferry_arguments, unsigned long *ferry_totals) {{
{declarations}  long ferry_row = ferry_begin / ferry_extent[0], ferry_from = ferry_begin % ferry_extent[0];
  long ferry_j = ferry_row % ferry_extent[1], ferry_k = ferry_row / ferry_extent[1];
  int ferry_asking = FERRY_NARROW_INDICES, ferry_narrow = 0;
  for (long ferry_left = ferry_end - ferry_begin; ferry_left > 0;) {{
    const long ferry_to = ferry_left < ferry_extent[0] - ferry_from ? ferry_from + ferry_left : ferry_extent[0];
{row}
    ferry_left -= ferry_to - ferry_from, ferry_from = 0;
    if (++ferry_j == ferry_extent[1]) ferry_j = 0, ferry_k++;
  }}
{results}
}}
"#
    )
}
