//! Completes the kernels' signatures with the sizes and shapes that only the checker knows.

use std::collections::HashSet;

use super::Checker;
use super::ctype::{Kind, Type};
use super::facts::MAX_SEARCH;
use crate::language::parse::formula::{Formula, Step};
use crate::language::parse::{Parameter, ParseResult, PointerMember, Problem, Role, Signature};

/// The most numbers in one kernel's reductions. Each thread of a GPU holds them all.
pub(crate) const MAX_REDUCED_LEN: usize = 1024;
/// With the other parameters, this fits the 4 KiB that a GPU's launch can carry.
pub(crate) const MAX_STRUCTURE_BYTES: usize = 3 << 10;
const MAX_RANK: usize = 4;

impl Checker<'_> {
    pub(super) fn complete(&self, kernels: &mut [Signature]) -> ParseResult<()> {
        let (dereferenced, mut budget) = (self.flow.dereferenced(), MAX_SEARCH);
        for kernel in kernels {
            let function = self.function_ids.get(kernel.name.as_str()).map(|&id| &self.functions[id]);
            let Some(function) = function.filter(|it| it.shapes.len() == kernel.rank + kernel.parameters.len()) else {
                let needs_layout = |it: &Parameter| {
                    matches!(it.role, Role::Structure | Role::Shared | Role::Reduction { flat: false, .. })
                };
                match &self.warning {
                    Some(Problem { status, line, text }) if kernel.parameters.iter().any(needs_layout) => {
                        return Err(Problem { status: *status, line: *line, text: text.clone() });
                    }
                    _ => continue,
                }
            };
            let name = self.token(function.name);
            for (at, parameter) in kernel.parameters.iter_mut().enumerate() {
                let (position, own_name) = (kernel.rank + at, parameter.name.clone());
                let (ty, shape) = (&function.parameter_types[position], &function.shapes[position]);
                let about =
                    |problem: Problem| Problem { text: format!("parameter {own_name} {}", problem.text), ..problem };
                self.add_layout(parameter, ty, shape, kernel.rank, function.name).map_err(about)?;
                if parameter.role == Role::Structure && self.has_pointers(ty) {
                    let reached = self.flow.reached_from(function.parameters[position]);
                    budget = budget.saturating_sub(reached.len() + self.flow.accesses.len());
                    let mut list = |used: Option<&HashSet<_>>| self.pointers_in(ty, used, &mut budget);
                    let (all, followed) = (list(None), list(Some(&self.used_members(&reached, &dereferenced))));
                    let member = |pointer: &(String, usize)| PointerMember {
                        name: format!("{own_name}{}", pointer.0),
                        offset: pointer.1,
                        is_followed: followed.contains(pointer),
                    };
                    parameter.pointers = all.iter().map(member).collect();
                    if budget == 0 {
                        return Err(Problem::past_limit(
                            name,
                            "its structures have too many pointers; split the source".into(),
                        ));
                    }
                }
            }
            let structures = kernel.parameters.iter().filter(|parameter| parameter.role == Role::Structure);
            let bytes = structures.filter_map(|parameter| parameter.element_bytes).fold(0, usize::saturating_add);
            if bytes > MAX_STRUCTURE_BYTES {
                let text = format!(
                    "kernel {} takes {bytes} bytes of structures by value, and the limit is {MAX_STRUCTURE_BYTES}; pass a pointer",
                    kernel.name
                );
                return Err(Problem::past_limit(name, text));
            }
            if kernel.reduced_len() > MAX_REDUCED_LEN {
                let text = format!(
                    "the reductions of kernel {} have {} numbers, and the limit is {MAX_REDUCED_LEN}; for more, use ferry_atomic_add on an array",
                    kernel.name,
                    kernel.reduced_len()
                );
                return Err(Problem::past_limit(name, text));
            }
        }
        Ok(())
    }

    fn add_layout(
        &self,
        parameter: &mut Parameter,
        ty: &Type,
        shape: &[Option<Formula>],
        rank: usize,
        at: usize,
    ) -> ParseResult<()> {
        let refuse = |text: &str| Err(Problem::at(self.token(at), text.into()));
        let mut element = ty.target().unwrap_or(ty);
        while let Kind::Array(inner, _) | Kind::VariableArray(inner, _) = &element.kind {
            element = inner;
        }
        let layout = self.layout(element);
        parameter.element_bytes = layout.is_exact.then_some(layout.bytes as usize);
        // A length that depends on a loop index is not known at the launch.
        let shape: Vec<_> = shape.iter().map(|length| after_indices(length.as_ref()?, rank)).collect();
        let is_shaped = shape.iter().flatten().any(|length| !length.is_constant());
        let unknown_length = "has a length that a launch cannot work out; make it of constants and earlier integer parameters, with + - * / and %";
        let unknown_size = "has a type whose size ferry cannot work out, such as a structure with bit-fields or in a source that packs or aligns any";
        match &mut parameter.role {
            Role::Value(_) => {}
            Role::Structure if !matches!(ty.kind, Kind::Record(_) | Kind::Complex(_)) => {
                return refuse("must be a double, a float, an integer, a complex number, a structure or a pointer");
            }
            Role::Structure if !layout.is_exact => return refuse(&format!("{unknown_size}; pass it by pointer")),
            Role::Structure => {}
            Role::Reduction { len, flat, .. } => {
                if shape.len() == 1 && shape[0].is_none() && (*flat || parameter.is_complex) {
                    *len = 1 + usize::from(parameter.is_complex);
                    return Ok(());
                }
                let constant = |length: &Option<Formula>| {
                    usize::try_from(length.as_ref()?.evaluate(|_| None)?).ok().filter(|&it| it > 0)
                };
                let Some(lengths) = shape.iter().map(constant).collect::<Option<Vec<_>>>() else {
                    return refuse(
                        "is a reduction, so its length must be a constant above 0; a define at creation can give one",
                    );
                };
                *len = lengths.into_iter().fold(1 + usize::from(parameter.is_complex), usize::saturating_mul);
                parameter.shape = shape;
            }
            Role::Shared if !layout.is_exact => return refuse(&format!("{unknown_size}; use a plainer type")),
            Role::Shared if shape.contains(&None) => return refuse(unknown_length),
            Role::Shared => parameter.shape = shape,
            Role::Array { .. } if shape[1..].contains(&None) && ty.has_variable_rows() => {
                return refuse(unknown_length);
            }
            Role::Array { .. } if shape.len() > MAX_RANK && ty.has_variable_rows() => {
                let text = format!("has {} dimensions, and the limit is {MAX_RANK}; join two of them", shape.len());
                return Err(Problem::past_limit(self.token(at), text));
            }
            Role::Array { .. } if is_shaped && !shape[1..].contains(&None) => parameter.shape = shape,
            Role::Array { .. } => {}
        }
        Ok(())
    }

    /// Declares a name for the type of each structure that a kernel takes by value, for the generated loop.
    pub(super) fn structure_types(&mut self, kernels: &[Signature]) -> String {
        let mut typedefs = String::new();
        for kernel in kernels {
            let Some(&id) = self.function_ids.get(kernel.name.as_str()) else { continue };
            let types = self.functions[id].parameter_types.clone();
            for (at, (parameter, ty)) in kernel.parameters.iter().zip(types.iter().skip(kernel.rank)).enumerate() {
                if parameter.role == Role::Structure
                    && let (Some(spelling), Some(bytes)) = (self.spell(&ty.unqualified()), parameter.element_bytes)
                {
                    let name = structure_type(&kernel.name, at);
                    typedefs += &format!("typedef {spelling} {name};\n");
                    typedefs += &format!(
                        "_Static_assert(sizeof({name}) == {bytes}UL, \"a structure has another size on this device\");\n"
                    );
                    self.last_translated = Some(0);
                }
            }
        }
        typedefs
    }
}

/// The name in the checked code of the type of a kernel's parameter, if that is a structure by value.
pub(crate) fn structure_type(kernel: &str, parameter: usize) -> String {
    format!("ferry_structure_{parameter}_{kernel}")
}

/// Renumbers a formula's parameters from the first after the loop's indices.
fn after_indices(formula: &Formula, rank: usize) -> Option<Formula> {
    let renumber = |&step: &Step| match step {
        Step::Parameter(position) => position.checked_sub(rank as u32).map(Step::Parameter),
        other => Some(other),
    };
    Some(Formula { text: formula.text.clone(), steps: formula.steps.iter().map(renumber).collect::<Option<_>>()? })
}
