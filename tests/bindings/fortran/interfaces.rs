//! The `bind(C)` interface of an entry point.

use super::layout::block;
use super::types::{fortran_type, is_sequence};
use crate::api::{Api, Call, DESCRIPTOR, Variable};

/// The type and attributes of a dummy argument, and its dimensions.
fn dummy(api: &Api, call: &Call, parameter: &Variable) -> (String, &'static str) {
    let marks = &parameter.marks;
    let intent = if parameter.is_output() { "intent(inout)" } else { "intent(in)" };
    let optional = if call.is_optional(parameter) { ", optional" } else { "" };
    match parameter.pointee() {
        Some(_) if parameter.rust_type == DESCRIPTOR => {
            (format!("type(*), {}{optional}", if marks.has("array") { "target" } else { intent }), "(..)")
        }
        Some("c_char") => (format!("character(kind=c_char), {intent}"), "(*)"),
        Some("c_void") if marks.has("host_array") => (format!("character(kind=c_char), {intent}"), "(*)"),
        // With a declared type, gfortran -flto warns that a section of an output may be used uninitialized.
        Some(_) if marks.has("host_array") && parameter.is_output() && optional.is_empty() => ("type(*)".into(), "(*)"),
        Some(element) if marks.has("host_array") => {
            (format!("{}, {intent}{optional}", fortran_type(api, element)), "(*)")
        }
        Some(name) if api.find_struct(name).is_some_and(is_sequence) => ("type(*)".into(), ""),
        Some(name) if api.find_struct(name).is_some() && !marks.has("array") => {
            (format!("{}, {intent}{optional}", fortran_type(api, name)), "")
        }
        Some(pointee) if pointee != "c_void" && !marks.has("array") => {
            (format!("{}, {intent}", fortran_type(api, pointee)), "")
        }
        _ => (format!("{}, value", fortran_type(api, &parameter.rust_type)), ""),
    }
}

/// Declares dummy arguments. Neighbours with the same type and attributes share a statement.
pub fn declarations(dummies: &[(String, String)]) -> impl Iterator<Item = String> {
    dummies.chunk_by(|a, b| a.0 == b.0).map(|alike| {
        let names: Vec<_> = alike.iter().map(|it| it.1.as_str()).collect();
        format!("{} :: {}", alike[0].0, names.join(", "))
    })
}

/// `name` is what the module calls it.
pub fn interface(api: &Api, call: &Call, name: &str) -> Vec<String> {
    let binding = match call.is_array_form() {
        true => format!("ARRAY_FORM('{}')", call.short_name()),
        false => format!("bind(C, name='{}')", call.name),
    };
    let names: Vec<_> = call.parameters.iter().map(|it| it.name.as_str()).collect();
    let declare = |parameter: &Variable| {
        let (attributes, dimensions) = dummy(api, call, parameter);
        (attributes, format!("{}{dimensions}", parameter.name))
    };
    let dummies: Vec<_> = call.parameters.iter().map(declare).collect();
    let first = format!("{} function {name}({}) {binding}", fortran_type(api, &call.result), names.join(", "));
    block(first, ["import".into()].into_iter().chain(declarations(&dummies)), "end function")
}
