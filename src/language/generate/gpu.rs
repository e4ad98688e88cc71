//! Generates C++ for both GPU vendors.

use super::iteration::{Total, identity, iteration, passed_as, totals};
use super::{GPU_PRELUDE, UserCode, UserKernel, generated_line, optional_preludes};
use crate::language::check::signatures::structure_type;
use crate::language::parse::{ENUM, Parameter, Reduction, Role, Signature};

/// The prefix of an entry point's name, if the kernel's own name clashes with one of the vendor's functions.
pub(crate) const CLASH_PREFIX: &str = "ferry_kernel_";

pub(crate) fn second_pass_entry(kernel: &str) -> String {
    format!("ferry_total_{kernel}")
}

/// `prefix` goes before each kernel's name.
pub(crate) fn for_gpu(user: &UserCode, prefix: &str) -> String {
    let entries: String =
        user.kernels.iter().map(|kernel| first_pass(kernel, prefix) + &second_pass(kernel.signature)).collect();
    // NVRTC has an option that makes functions device code; clang has a pragma.
    let on_amd = |pragmas: &str| format!("#ifdef __clang__\n{pragmas}\n#endif\n");
    [
        &generated_line(),
        "namespace ferry_prelude {\n",
        include_str!("../prelude/common.h"),
        GPU_PRELUDE,
        &optional_preludes(user),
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

fn head(threads: &str, name: &str) -> String {
    format!("extern \"C\" __global__ void __launch_bounds__({threads}) {name}")
}

fn kind_of(total: &Total) -> String {
    format!("ferry_prelude::{}", ["ferry_sum", "ferry_min", "ferry_max"][total.kind as usize])
}

/// A total starts from +0, so that a sum of nothing is not -0.
fn start_of(total: &Total) -> String {
    if total.kind == Reduction::Sum { "0".into() } else { identity(total.kind, total.scalar) }
}

/// The loop. It takes the range, each parameter, and the address of the partial results. For a reduction it takes the
/// address of its result, and for shared memory an offset. Each number that is reduced has a row of partial results,
/// with 8 bytes for each block. A grid of one block stores the results itself.
fn first_pass(kernel: &UserKernel, prefix: &str) -> String {
    let Signature { name, rank, is_team, parameters } = kernel.signature;
    let declared = |(index, parameter): (usize, &Parameter)| match parameter.role {
        Role::Reduction { scalar, .. } => format!(", {} *ferry_result_{index}", scalar.name),
        Role::Structure => format!(", ferry_prelude::ferry_user::{} ferry_{index}", structure_type(name, index)),
        Role::Shared => format!(", unsigned ferry_{index}"),
        role => format!(", {} ferry_{index}", passed_as(role)),
    };
    let untyped = |address: &str| format!("ferry_prelude::ferry_any<void *>{{{address}}}");
    let argument = |index, parameter: &Parameter| match parameter.role {
        Role::Value(ENUM) => format!("ferry_prelude::ferry_any<int>{{ferry_{index}}}"),
        Role::Array { flat: false, .. } | Role::Array { element: None, .. } => untyped(&format!("ferry_{index}")),
        Role::Shared => untyped(&format!("(char *)ferry_shared + ferry_{index}")),
        _ => format!("ferry_{index}"),
    };
    let function = format!("ferry_prelude::ferry_user::{}", kernel.function);
    let body = iteration(kernel, &function, untyped, argument, |total| total.fold(&total.part));

    let (threads, each) =
        if *is_team { ("FERRY_TEAM_THREADS", "ferry_team_loop") } else { ("FERRY_THREADS", "ferry_loop") };
    let has_shared = parameters.iter().any(|parameter| parameter.role == Role::Shared);
    let mut before = String::from(if has_shared { "  extern __shared__ double ferry_shared[];\n" } else { "" });
    let (mut after, mut row) = (String::new(), 0);
    for total in totals(kernel.signature) {
        let Total { variable, parameter, first, .. } = &total;
        before += &total.declare(&start_of(&total));
        after += &total.each(|at, position| {
            format!(
                " ferry_prelude::ferry_first_pass<{}, {threads}>({variable}{at}, ferry_partials, {row} + {position}, ferry_result_{parameter} + {first} + {position});",
                kind_of(&total)
            )
        });
        row += total.len.unwrap_or(1);
    }
    format!(
        "{}(ferry_prelude::ferry_range ferry_whole{}, unsigned long long *ferry_partials) {{\n{before}  \
         ferry_prelude::{each}<{rank}>(ferry_whole, [&](long ferry_i, long ferry_j, long ferry_k) {{ {body} }});\n{after}\n}}\n",
        head(threads, &format!("{prefix}{name}")),
        parameters.iter().enumerate().map(declared).collect::<String>()
    )
}

/// Combines the partial results, with a block for each row. It takes their address, the length of a row, and the address
/// of each reduction's result.
fn second_pass(kernel: &Signature) -> String {
    let (mut results, mut body, mut row) = (String::new(), String::new(), 0);
    for total in totals(kernel).iter().filter(|total| total.first == 0) {
        let (index, name) = (total.parameter, total.scalar.name);
        let Role::Reduction { len, .. } = kernel.parameters[index].role else { continue };
        results += &format!(", {name} *ferry_result_{index}");
        body += &format!(
            "  if (blockIdx.x - {row}u < {len}u) ferry_prelude::ferry_second_pass<{}>(({name})({}), ferry_partials, ferry_blocks, ferry_result_{index} + (blockIdx.x - {row}u));\n",
            kind_of(total),
            start_of(total)
        );
        row += len;
    }
    if row == 0 {
        return String::new();
    }
    let head = head("FERRY_THREADS", &second_pass_entry(&kernel.name));
    format!("{head}(unsigned long long *ferry_partials, int ferry_blocks{results}) {{\n{body}}}\n")
}
