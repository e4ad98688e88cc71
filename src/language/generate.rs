//! Generates the code around a user's source: the prelude before it, and a loop for each kernel after it.
//!
//! Precompiled files hold this code, so the entry points' names and parameters are a stored format.

use std::ops::Range;

use super::check::facts::{Footprint, Site};
use super::parse::{Class, ENUM, Parameter, Reduction, Role, ScalarType, Signature};
use crate::launch::random;

pub(crate) const GPU_PRELUDE: &str = include_str!("prelude/gpu.h");
pub(crate) const WATCH_PRELUDE: &str = include_str!("prelude/watch.h");

/// The most blocks in a GPU launch that has reductions. It is also the length of a row of partial results.
pub(crate) const MAX_REDUCING_BLOCKS: usize = 2048;
/// The prefix of a GPU entry point's name, if the kernel's own name clashes with one of the vendor's functions.
pub(crate) const CLASH_PREFIX: &str = "ferry_kernel_";
/// The file name of the generated code in compilers' messages.
pub(crate) const GENERATED: &str = "ferry-generated";

/// A kernel is vectorised only if it has at most this many tokens with every call inlined. Larger ones compile slowly.
const MAX_VECTORISED_TOKENS: u64 = 1000;
/// The number of iterations in a strip, whose contributions to the reductions are stored and then combined.
const STRIP: usize = 256;

/// A user's source, ready for a compiler.
pub(crate) struct UserCode<'a> {
    pub(crate) text: &'a str,
    pub(crate) kernels: Vec<UserKernel<'a>>,
    /// The accesses that the code checks at run time, if it checks any.
    pub(crate) sites: Option<&'a [Site]>,
}

pub(crate) struct UserKernel<'a> {
    pub(crate) signature: &'a Signature,
    /// The name of the kernel's function in [`UserCode::text`].
    pub(crate) function: String,
    pub(crate) footprint: Footprint,
}

pub(crate) fn cpu_entry(kernel: &str) -> String {
    format!("ferry_loop_{kernel}")
}

pub(crate) fn second_pass_entry(kernel: &str) -> String {
    format!("ferry_total_{kernel}")
}

/// Generates C with an entry point for each `wanted` kernel. An entry point takes `(extents, begin, end, arguments,
/// totals)`, and runs that range of the flattened loop.
pub(crate) fn for_cpu(user: &UserCode, wanted: Range<usize>) -> String {
    let entries: String = user.kernels[wanted].iter().map(|kernel| cpu_loop(kernel, user.sites.is_some())).collect();
    let watch = user.sites.map(|sites| {
        let flags: String = sites.iter().map(|site| if site.is_in_arguments { "1," } else { "0," }).collect();
        format!("{}const char ferry_is_in_arguments[] = {{{flags}0}};\n", WATCH_PRELUDE)
    });
    let (common, own) = (include_str!("prelude/common.h"), include_str!("prelude/cpu.h"));
    let random = random::header_for(user.text);
    [&generated_line(), common, own, random, &watch.unwrap_or_default(), user.text, &generated_line(), &entries]
        .concat()
}

/// Generates C++ for both GPU vendors. `prefix` goes before each kernel's name.
pub(crate) fn for_gpu(user: &UserCode, prefix: &str) -> String {
    let entries: String = user.kernels.iter().map(|kernel| gpu_loop(kernel, prefix)).collect();
    // NVRTC has an option that makes functions device code; clang has a pragma.
    let on_amd = |pragmas: &str| format!("#ifdef __clang__\n{pragmas}\n#endif\n");
    [
        &generated_line(),
        "namespace ferry_prelude {\n",
        include_str!("prelude/common.h"),
        GPU_PRELUDE,
        random::header_for(user.text),
        "namespace ferry_user {\n",
        &on_amd("#pragma clang diagnostic ignored \"-Wc++11-narrowing\"\n#pragma clang force_cuda_host_device begin"),
        user.text,
        &generated_line(),
        &on_amd("#pragma clang force_cuda_host_device end"),
        "}\n}\n",
        &entries,
    ]
    .concat()
}

fn generated_line() -> String {
    format!("\n#line 1 \"{GENERATED}\"\n")
}

/// The C type in which the loop receives a parameter.
fn passed_as(role: Role) -> String {
    match role {
        Role::Value(ENUM) => "int".into(),
        Role::Value(scalar) | Role::Reduction(_, scalar) => scalar.name.into(),
        Role::Array { element: Some(element), flat: true, writes } => {
            format!("{}{} *", if writes { "" } else { "const " }, element.name)
        }
        Role::Array { .. } => "void *".into(),
    }
}

/// A reduction's initial value in one iteration. For a sum it is -0, because compilers can optimise away adding that.
fn identity(reduction: Reduction, scalar: ScalarType) -> String {
    let name = scalar.name;
    let highest = match scalar.class {
        Class::Float => "FERRY_INFINITY".into(),
        Class::Signed => format!("({name})(~0UL >> {})", 65 - 8 * scalar.bytes),
        _ => format!("({name})~0UL"),
    };
    match (reduction, scalar.class) {
        (Reduction::Sum, Class::Float) => "-0.0f".into(),
        (Reduction::Min, _) => highest,
        (Reduction::Max, Class::Float) => format!("-{highest}"),
        (Reduction::Max, Class::Signed) => format!("-{highest} - 1"),
        _ => "0".into(),
    }
}

/// Generates one iteration. Each reduction gets its own variable, and `finish` generates the code that consumes it.
fn iteration(
    kernel: &Signature,
    function: &str,
    convert: impl Fn(usize, &Parameter) -> String,
    finish: impl Fn(usize, Reduction, &str) -> String,
) -> String {
    let (mut before, mut after) = (String::new(), String::new());
    let mut arguments: Vec<_> =
        ["ferry_i", "ferry_j", "ferry_k"][..kernel.rank].iter().map(|index| index.to_string()).collect();
    for (index, parameter) in kernel.parameters.iter().enumerate() {
        let Role::Reduction(reduction, scalar) = parameter.role else {
            arguments.push(convert(index, parameter));
            continue;
        };
        let part = format!("ferry_part_{index}");
        before += &format!("{} {part} = {}; ", scalar.name, identity(reduction, scalar));
        arguments.push(format!("&{part}"));
        after += &finish(index, reduction, &part);
    }
    format!("{before}{function}({});{after}", arguments.join(", "))
}

/// Generates the statement that folds `part` into the total of parameter `at`.
fn fold(index: usize, reduction: Reduction, part: &str) -> String {
    let total = format!("ferry_{index}");
    match reduction {
        Reduction::Sum => format!(" {total} += {part};"),
        Reduction::Min => format!(" {total} = {part} < {total} ? {part} : {total};"),
        Reduction::Max => format!(" {total} = {part} > {total} ? {part} : {total};"),
    }
}

fn reductions(kernel: &Signature) -> impl Iterator<Item = (usize, Reduction, ScalarType)> {
    kernel.parameters.iter().enumerate().filter_map(|(index, parameter)| match parameter.role {
        Role::Reduction(reduction, scalar) => Some((index, reduction, scalar)),
        _ => None,
    })
}

/// The directive for a loop whose iterations share nothing but the totals.
fn simd_pragma(kernel: &Signature) -> String {
    let clause =
        |(index, reduction, _)| format!(" reduction({}:ferry_{index})", ["+", "min", "max"][reduction as usize]);
    format!("#pragma omp simd{}", reductions(kernel).map(clause).collect::<String>())
}

fn cpu_iteration(kernel: &UserKernel, finish: impl Fn(usize, Reduction, &str) -> String) -> String {
    iteration(kernel.signature, &kernel.function, |index, _| format!("ferry_{index}"), finish)
}

/// Generates a vectorised inner loop. All the kernel's locals must be in registers, because under `omp simd` the lanes
/// would share any local that is in memory.
///
/// Before AVX-512, an index that is converted to double vectorises only as an `int`. But gcc splits a loop at a test of
/// the index, as in a triangular loop, only if the index is a `long`. So the `long` loop first runs with no iterations,
/// which tells whether it was vectorised. If it was not, rows that fit use the `int` loop.
fn vector_row(kernel: &UserKernel) -> String {
    let (pragma, body) = (simd_pragma(kernel.signature), cpu_iteration(kernel, fold));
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
    let signature = kernel.signature;
    let declared =
        |(index, _, scalar): (usize, _, ScalarType)| format!("{} ferry_parts_{index}[{STRIP}]; ", scalar.name);
    let arrays: String = reductions(signature).map(declared).collect();
    let body = cpu_iteration(kernel, |index, _, part| format!(" ferry_parts_{index}[ferry_i - ferry_first] = {part};"));
    let folded = |(index, reduction, _)| fold(index, reduction, &format!("ferry_parts_{index}[ferry_n]"));
    let (pragma, folds) = (simd_pragma(signature), reductions(signature).map(folded).collect::<String>());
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

fn plain_row(kernel: &UserKernel) -> String {
    format!("    for (long ferry_i = ferry_from; ferry_i < ferry_to; ferry_i++) {{ {} }}", cpu_iteration(kernel, fold))
}

fn cpu_loop(kernel: &UserKernel, is_watched: bool) -> String {
    let (mut declarations, mut results) = (String::new(), String::new());
    let Signature { name, parameters, .. } = kernel.signature;
    if is_watched {
        declarations += &format!("  FERRY_WATCH(ferry_arguments[{}]);\n", parameters.len());
    }
    for (index, parameter) in parameters.iter().enumerate() {
        let declared = passed_as(parameter.role);
        let Role::Reduction(reduction, scalar) = parameter.role else {
            declarations += &format!("  FERRY_UNPACK({declared}, ferry_{index}, ferry_arguments[{index}]);\n");
            continue;
        };
        declarations += &format!("  {declared} ferry_{index} = {};\n", identity(reduction, scalar));
        results += &format!("  __builtin_memcpy(ferry_totals++, &ferry_{index}, sizeof ferry_{index});\n");
    }
    let is_small = !is_watched && kernel.footprint.inlined_tokens <= MAX_VECTORISED_TOKENS;
    let row = match is_small {
        true if !kernel.footprint.has_locals_in_memory => vector_row(kernel),
        true if !results.is_empty() => strip_mined_row(kernel),
        _ => plain_row(kernel),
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
{results}}}
"#
    )
}

/// Generates a kernel's GPU entry points. The first takes the range, each parameter that is not a reduction, and the
/// rows of partial results. The second, if there are reductions, combines those rows.
fn gpu_loop(UserKernel { signature: kernel, function, .. }: &UserKernel, prefix: &str) -> String {
    let (mut parameters, mut totals, mut first_pass, mut second_pass) =
        (String::new(), String::new(), String::new(), String::new());
    let mut rows = (0..).map(|row| format!("ferry_partials + {}", row * MAX_REDUCING_BLOCKS));
    for (index, parameter) in kernel.parameters.iter().enumerate() {
        let declared = passed_as(parameter.role);
        let Role::Reduction(reduction, scalar) = parameter.role else {
            parameters += &format!(", {declared} ferry_{index}");
            continue;
        };
        let (kind, row) =
            (["ferry_sum", "ferry_min", "ferry_max"][reduction as usize], rows.next().unwrap_or_default());
        // A total starts from +0, so that a sum of nothing is not -0.
        let start = if reduction == Reduction::Sum { "0".into() } else { identity(reduction, scalar) };
        totals += &format!("  {declared} ferry_{index} = {start};\n");
        first_pass += &format!("  ferry_prelude::ferry_first_pass<ferry_prelude::{kind}>(ferry_{index}, {row});\n");
        second_pass += &format!(
            "  ferry_prelude::ferry_second_pass<ferry_prelude::{kind}>(ferry_{index}, {row}, ferry_blocks);\n"
        );
    }
    let convert = |index, parameter: &Parameter| match parameter.role {
        Role::Value(ENUM) | Role::Array { flat: false, .. } | Role::Array { element: None, .. } => {
            format!("ferry_prelude::ferry_any<{}>{{ferry_{index}}}", passed_as(parameter.role))
        }
        _ => format!("ferry_{index}"),
    };
    let Signature { name, rank, .. } = kernel;
    let body = iteration(kernel, &format!("ferry_prelude::ferry_user::{function}"), convert, fold);
    let entry = "extern \"C\" __global__ void __launch_bounds__(FERRY_THREADS)";
    let mut text = format!(
        "{entry} {prefix}{name}(ferry_prelude::ferry_range ferry_whole{parameters}, unsigned long long *ferry_partials) {{\n{totals}  \
         ferry_prelude::ferry_loop<{rank}>(ferry_whole, [&](long ferry_i, long ferry_j, long ferry_k) {{ {body} }});\n{first_pass}}}\n"
    );
    if !second_pass.is_empty() {
        let name = second_pass_entry(name);
        text += &format!(
            "{entry} {name}(unsigned long long *ferry_partials, int ferry_blocks) {{\n{totals}{second_pass}}}\n"
        );
    }
    text
}
