//! Generates one iteration of a kernel's loop, and the totals of its reductions. The CPU and the GPUs share this.

use super::UserKernel;
use crate::language::parse::{Class, Parameter, Reduction, Role, ScalarType, Signature};

/// A reduction of up to this many numbers has a variable for each, which can stay in a register.
const MAX_SHORT_LEN: usize = 16;

/// A variable of the loop that gathers one number of a reduction, or all the numbers of a long one.
pub(super) struct Total {
    pub(super) kind: Reduction,
    pub(super) scalar: ScalarType,
    pub(super) variable: String,
    /// What one iteration contributes. It is an array if the total is.
    pub(super) part: String,
    /// The length of the array, if it is one.
    pub(super) len: Option<usize>,
    /// The parameter's index, and the position in it.
    pub(super) parameter: usize,
    pub(super) first: usize,
}

/// The totals of a kernel, in the order of their results.
pub(super) fn totals(kernel: &Signature) -> Vec<Total> {
    let mut totals = Vec::new();
    for (parameter, Parameter { role, .. }) in kernel.parameters.iter().enumerate() {
        let Role::Reduction { kind, scalar, len, flat } = *role else { continue };
        let (variable, part) = (format!("ferry_{parameter}"), format!("ferry_part_{parameter}"));
        if flat || len > MAX_SHORT_LEN {
            totals.push(Total { kind, scalar, variable, part, len: (!flat).then_some(len), parameter, first: 0 });
            continue;
        }
        totals.extend((0..len).map(|first| {
            let (variable, part) = (format!("{variable}_{first}"), format!("{part}[{first}]"));
            Total { kind, scalar, variable, part, len: None, parameter, first }
        }));
    }
    totals
}

/// A reduction's initial value in one iteration. For a sum it is -0, because compilers can optimise away adding that.
pub(super) fn identity(kind: Reduction, scalar: ScalarType) -> String {
    let name = scalar.name;
    let highest = match scalar.class {
        Class::Float => "FERRY_INFINITY".into(),
        Class::Signed => format!("({name})(~0UL >> {})", 65 - 8 * scalar.bytes),
        _ => format!("({name})~0UL"),
    };
    match (kind, scalar.class) {
        (Reduction::Sum, Class::Float) => "-0.0f".into(),
        (Reduction::Min, _) => highest,
        (Reduction::Max, Class::Float) => format!("-{highest}"),
        (Reduction::Max, Class::Signed) => format!("-{highest} - 1"),
        _ => "0".into(),
    }
}

impl Total {
    /// Generates a statement for each of its numbers. `statement` gets the subscript that selects one, which may be
    /// empty, and its position.
    pub(super) fn each(&self, statement: impl Fn(&str, &str) -> String) -> String {
        match self.len {
            Some(len) => {
                format!(" for (int ferry_c = 0; ferry_c < {len}; ferry_c++) {{{} }}", statement("[ferry_c]", "ferry_c"))
            }
            None => statement("", "0"),
        }
    }

    pub(super) fn declare(&self, start: &str) -> String {
        let (Self { scalar, variable, .. }, length) =
            (self, self.len.map(|len| format!("[{len}]")).unwrap_or_default());
        format!("  {} {variable}{length};{}\n", scalar.name, self.each(|at, _| format!(" {variable}{at} = {start};")))
    }

    /// Generates the code that folds `part` into the total.
    pub(super) fn fold(&self, part: &str) -> String {
        self.each(|at, _| {
            let (total, part) = (format!("{}{at}", self.variable), format!("{part}{at}"));
            match self.kind {
                Reduction::Sum => format!(" {total} += {part};"),
                Reduction::Min => format!(" {total} = {part} < {total} ? {part} : {total};"),
                Reduction::Max => format!(" {total} = {part} > {total} ? {part} : {total};"),
            }
        })
    }
}

/// Generates one iteration. Each reduction gets its own variable, and `finish` generates the code that consumes it.
/// `untyped` turns an address into whatever pointer the kernel declares, and `argument` gives the other arguments.
pub(super) fn iteration(
    kernel: &UserKernel,
    function: &str,
    untyped: impl Fn(&str) -> String,
    argument: impl Fn(usize, &Parameter) -> String,
    finish: impl Fn(&Total) -> String,
) -> String {
    let signature = kernel.signature;
    let mut arguments: Vec<_> =
        ["ferry_i", "ferry_j", "ferry_k"][..signature.rank].iter().map(|index| index.to_string()).collect();
    // A long sum that the kernel only adds to needs no variable for each iteration, which would cost its whole length.
    let is_direct = |index: usize| {
        let is_long = matches!(signature.parameters[index].role, Role::Reduction { kind: Reduction::Sum, len, .. } if len > MAX_SHORT_LEN);
        is_long && kernel.is_only_added_to.get(index) == Some(&true)
    };
    let mut before = String::new();
    for (index, parameter) in signature.parameters.iter().enumerate() {
        let Role::Reduction { kind, scalar, len, flat } = parameter.role else {
            arguments.push(argument(index, parameter));
            continue;
        };
        let (name, part, start) = (scalar.name, format!("ferry_part_{index}"), identity(kind, scalar));
        if is_direct(index) {
            arguments.push(untyped(&format!("ferry_{index}")));
        } else if flat {
            before += &format!("{name} {part} = {start}; ");
            arguments.push(format!("&{part}"));
        } else {
            before += &format!(
                "{name} {part}[{len}]; for (int ferry_c = 0; ferry_c < {len}; ferry_c++) {part}[ferry_c] = {start}; "
            );
            arguments.push(untyped(&part));
        }
    }
    let after: String = totals(signature).iter().filter(|total| !is_direct(total.parameter)).map(finish).collect();
    format!("{before}{function}({});{after}", arguments.join(", "))
}

/// The C type in which the loop receives a number or an address.
pub(super) fn passed_as(role: Role) -> String {
    match role {
        Role::Value(crate::language::parse::ENUM) => "int".into(),
        Role::Value(scalar) => scalar.name.into(),
        Role::Array { element: Some(element), flat: true, writes } => {
            format!("{}{} *", if writes { "" } else { "const " }, element.name)
        }
        _ => "void *".into(),
    }
}
