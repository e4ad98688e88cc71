//! include/ferry.F90. A procedure that templates/ferry.F90 defines by hand is not generated.

mod draws;
mod interfaces;
mod layout;
mod types;
mod wrappers;

use self::layout::indented;
use crate::api::{Api, Call};
use crate::fill_template;

const TEMPLATE: &str = include_str!("../templates/ferry.F90");

/// Where a call has an array form, that form takes its name and the raw one ends in `_ptr`.
fn public_name(api: &Api, call: &Call) -> String {
    let has_array_form = |other: &Call| other.is_array_form() && other.short_name() == call.short_name();
    match call.marks.get("fortran_name") {
        Some(name) => name.into(),
        None if !call.is_array_form() && api.calls.iter().any(has_array_form) => format!("{}_ptr", call.name),
        None => format!("ferry_{}", call.short_name()),
    }
}

fn is_in_template(name: &str) -> bool {
    TEMPLATE.contains(&format!("function {name}(")) || TEMPLATE.contains(&format!("interface {name}\n"))
}

pub fn generate(api: &Api) -> String {
    let [mut public, mut array_forms, mut direct, mut wrapped, mut generics, mut procedures] = [const { vec![] }; 6];
    for call in &api.calls {
        let (name, c_name) = (public_name(api, call), format!("c_{}", call.short_name()));
        public.push(format!("public :: {name}"));
        if call.is_array_form() {
            array_forms.extend(interfaces::interface(api, call, &name));
        } else if draws::NAMES.contains(&name.as_str()) {
            let wrapper = draws::wrapper(&name, &c_name);
            generics.extend(wrapper.generic_interface);
            procedures.extend(wrapper.functions);
        } else if is_in_template(&name) {
            if TEMPLATE.contains(&format!("{c_name}(")) && !is_in_template(&c_name) {
                wrapped.extend(interfaces::interface(api, call, &c_name));
            }
        } else if let Some(wrapper) = wrappers::wrapper(api, call, &name, &c_name) {
            wrapped.extend(interfaces::interface(api, call, &c_name));
            generics.extend(wrapper.generic_interface);
            procedures.extend(wrapper.functions);
        } else {
            direct.extend(interfaces::interface(api, call, &name));
        }
    }
    let notice = "! Generated from ferry's src/capi/declarations.rs and tests/bindings/templates: edit those.\n";
    let parts = [
        ("notice", notice.into()),
        ("public names", indented(1, public)),
        ("constants", indented(1, api.constants.iter().map(types::constant))),
        ("types", indented(1, api.structs.iter().flat_map(|it| types::derived_type(api, it)))),
        ("array forms", indented(2, array_forms)),
        ("direct calls", indented(2, direct)),
        ("wrapped calls", indented(2, wrapped)),
        ("generic interfaces", indented(1, generics)),
        ("wrappers", indented(1, procedures)),
    ];
    fill_template(TEMPLATE, &parts)
}
