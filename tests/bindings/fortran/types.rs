//! Fortran's names for C's types, and the module's constants and derived types.

use super::layout::block;
use crate::api::{Api, Constant, Struct, Variable};

/// The kind of the Fortran integer with the size of a C integer.
pub fn integer_kind(rust_type: &str) -> Option<&'static str> {
    match rust_type {
        "c_char" => Some("c_signed_char"),
        "c_int" => Some("c_int"),
        "i32" | "u32" => Some("i4"),
        "i64" | "u64" => Some("i8"),
        "usize" => Some("c_size_t"),
        _ => None,
    }
}

/// The Fortran type with the layout of a C type.
pub fn fortran_type(api: &Api, rust_type: &str) -> String {
    match (rust_type, integer_kind(rust_type)) {
        (_, Some(kind)) => format!("integer({kind})"),
        ("f32", _) => "real(c_float)".into(),
        ("f64", _) => "real(c_double)".into(),
        _ if rust_type.starts_with('*') => "type(c_ptr)".into(),
        _ if api.is_handle(rust_type) => "integer(ferry_handle)".into(),
        _ if api.find_struct(rust_type).is_some() => format!("type({rust_type})"),
        _ => panic!("there is no Fortran type for {rust_type}"),
    }
}

pub fn constant(Constant { name, rust_type, value }: &Constant) -> String {
    match rust_type.as_str() {
        "i64" | "u64" => format!("integer(i8), parameter, public :: {name} = {value}_i8"),
        _ => format!("integer, parameter, public :: {name} = {value}"),
    }
}

/// A `bind(C)` type cannot hold strings or 4-byte logicals. A `sequence` type can, and has C's layout too.
pub fn is_sequence(structure: &Struct) -> bool {
    structure.fields.iter().any(|field| field.text_len().is_some() || field.marks.has("logical"))
}

pub fn derived_type(api: &Api, structure: &Struct) -> Vec<String> {
    let is_sequence = is_sequence(structure);
    let component = |field: &Variable| {
        let (declared, zero) = match field.text_len() {
            Some(len) => (format!("character({len})"), "''"),
            None if field.marks.has("logical") => ("logical(4)".into(), ".false."),
            None => (fortran_type(api, &field.rust_type), "0"),
        };
        let initial = field.marks.get("initial").or(is_sequence.then_some(zero));
        format!("{declared} :: {}{}", field.name, initial.map(|value| format!(" = {value}")).unwrap_or_default())
    };
    // Users never see a struct of typed pointers: a wrapper in the template fills it from their arrays.
    let is_typed_pointer = |field: &Variable| field.pointee().is_some_and(|pointee| pointee != "c_void");
    let access = if structure.fields.iter().any(is_typed_pointer) { "private" } else { "public" };
    let first = format!("type, {}{access} :: {}", if is_sequence { "" } else { "bind(C), " }, structure.name);
    let body = is_sequence.then(|| "sequence".into()).into_iter().chain(structure.fields.iter().map(component));
    [vec![String::new()], block(first, body, "end type")].concat()
}
