//! The Fortran function that converts its arguments and makes a C call. The conversions are in the template.

use super::interfaces::declarations;
use super::layout::block;
use super::types::{fortran_type, integer_kind, is_sequence};
use crate::api::{Api, Call, Variable};

pub struct Wrapper {
    /// Empty where one function serves.
    pub generic_interface: Vec<String>,
    pub functions: Vec<String>,
}

/// How one C parameter appears in the wrapper.
#[derive(Default)]
struct Argument {
    /// The type and attributes of the dummy argument, if it has one.
    dummy: Option<String>,
    dimensions: &'static str,
    /// The expression that C is given.
    passed: String,
    locals: Vec<String>,
    before_call: Vec<String>,
    after_call: Vec<String>,
}

fn simple(dummy: &str, passed: String) -> Argument {
    Argument { dummy: Some(dummy.into()), passed, ..Argument::default() }
}

/// Whether the caller may give this array either kind of integer. A 64-bit output might not fit in 32 bits.
fn takes_either_kind(parameter: &Variable) -> bool {
    parameter.marks.has("host_array") && ["*const i32", "*const i64", "*mut i32"].contains(&&*parameter.rust_type)
}

/// An array on the host. Integers of another kind than C's go through a copy.
fn host_array(api: &Api, call: &Call, parameter: &Variable, element: &str, callers_kind: &str) -> Argument {
    let (name, c_type) = (&parameter.name, fortran_type(api, element));
    let has_len = call.parameters.iter().any(|other| other.marks.get("len_of") == Some(name));
    assert!(has_len, "{}: mark the length of {name} with #[len_of], or write the wrapper in the template", call.name);
    let intent = if parameter.is_output() { "intent(inout)" } else { "intent(in)" };
    if !takes_either_kind(parameter) || integer_kind(element) == Some(callers_kind) {
        return Argument { dimensions: "(:)", ..simple(&format!("{c_type}, {intent}"), name.clone()) };
    }
    let copy = format!("{name}_copy");
    let refuse = [format!("answer = refuse_for_memory('{}')", call.name), "return".into()];
    let mut before_call = vec![format!("allocate ({copy}(size({name}, kind=i8)), stat=answer)")];
    before_call.extend(block("if (answer /= 0) then".into(), refuse, "end if"));
    before_call.push(match parameter.rust_type.as_str() {
        "*mut i32" => format!("{copy}(:) = not_written"),
        "*const i32" => format!("{copy}(:) = to_c_int({name})"),
        _ => format!("{copy}(:) = {name}"),
    });
    let copy_back = parameter.is_output().then(|| format!("where ({copy} /= not_written) {name} = {copy}"));
    Argument {
        dimensions: "(:)",
        locals: vec![format!("{c_type}, allocatable :: {copy}(:)")],
        before_call,
        after_call: copy_back.into_iter().collect(),
        ..simple(&format!("integer({callers_kind}), {intent}"), copy)
    }
}

/// One variable that the call writes.
fn output(api: &Api, parameter: &Variable, pointee: &str) -> Argument {
    let name = &parameter.name;
    if parameter.marks.has("logical") {
        return Argument {
            locals: vec![format!("integer(c_int) :: {name}_flag")],
            after_call: vec![format!("if (answer == FERRY_SUCCESS) answer = store_logical({name}_flag, {name})")],
            ..simple("class(*), intent(inout)", format!("{name}_flag"))
        };
    }
    let structure = api.find_struct(pointee);
    let intent = if structure.is_some_and(is_sequence) { "intent(out)" } else { "intent(inout)" };
    let mut argument = simple(&format!("{}, {intent}", fortran_type(api, pointee)), name.clone());
    for field in structure.iter().flat_map(|it| &it.fields) {
        if field.name == "struct_size" {
            argument.before_call.push(format!("{name}%struct_size = storage_size({name})/8"));
        } else if field.text_len().is_some() {
            argument.after_call.push(format!("call pad_with_blanks({name}%{})", field.name));
        }
    }
    argument
}

/// An integer of any kind.
fn integer(call: &Call, parameter: &Variable) -> Argument {
    let name = &parameter.name;
    let default = parameter.marks.get("optional").filter(|it| !it.is_empty());
    let with_default = default.map_or(name.clone(), |default| format!("{name}, {default}"));
    let has_stream = call.parameters.iter().any(|it| call.is_queue_stream(it));
    let passed = match parameter.rust_type.as_str() {
        _ if parameter.is_device() && has_stream => format!("device_or_default({name}, stream)"),
        _ if parameter.is_device() => format!("device_or_default({name})"),
        _ if parameter.marks.has("logical") => format!("to_c_flag({name})"),
        "c_int" | "i32" | "u32" => format!("to_c_int({with_default})"),
        _ => format!("to_int64({with_default})"),
    };
    let mut argument = simple("class(*), intent(in)", passed);
    // Every bit pattern is a valid `uint64_t`, so C cannot tell that the caller gave no integer.
    if parameter.rust_type == "u64" {
        let message = format!("{}: {name} must be an integer", call.name);
        let refuse = format!("answer = ferry_refuse(FERRY_ERROR_INVALID_ARGUMENT, '{message}')");
        // A real result is NaN on failure, as in C.
        let nan = (call.result == "f64").then(|| "answer = transfer(-1_i8, answer)".into());
        let condition = format!("if (to_int64({name}) == not_integer) then");
        argument.before_call = block(condition, [refuse].into_iter().chain(nan).chain(["return".into()]), "end if");
    }
    argument
}

fn argument(api: &Api, call: &Call, parameter: &Variable, callers_kind: &str) -> Argument {
    let Variable { name, rust_type, marks } = parameter;
    if let Some(array) = marks.get("len_of") {
        let kind = integer_kind(rust_type).expect("a length is an integer");
        return Argument { passed: format!("size({array}, kind={kind})"), ..Argument::default() };
    }
    match parameter.pointee() {
        Some(element) if marks.has("host_array") => host_array(api, call, parameter, element, callers_kind),
        Some(pointee) if pointee == "c_void" || marks.has("array") => simple("type(c_ptr), value", name.clone()),
        Some(pointee) if parameter.is_output() => output(api, parameter, pointee),
        Some("c_char") => simple("character(*), intent(in)", format!("to_c_string({name})")),
        Some(pointee) if api.find_struct(pointee).is_some() => {
            simple(&format!("{}, intent(in)", fortran_type(api, pointee)), name.clone())
        }
        Some(_) => panic!("{}: mark {name} as an array, or write the wrapper in the template", call.name),
        None if call.is_queue_stream(parameter) => {
            simple("integer(ferry_handle), intent(in)", format!("stream_or_sync({name})"))
        }
        None if rust_type == "c_char" => simple("character, intent(in)", format!("ichar({name}, c_signed_char)")),
        None if integer_kind(rust_type).is_some() => integer(call, parameter),
        None => simple(&format!("{}, intent(in)", fortran_type(api, rust_type)), name.clone()),
    }
}

/// The function that takes integer arrays of `callers_kind`. It is `None` if it would only pass its arguments on.
fn function(api: &Api, call: &Call, name: &str, c_name: &str, callers_kind: &str) -> Option<Vec<String>> {
    let arguments: Vec<_> = call.parameters.iter().map(|it| (it, argument(api, call, it, callers_kind))).collect();
    let gives_text = call.result == "*const c_char";
    let is_unchanged = |(parameter, it): &(&Variable, Argument)| {
        it.passed == parameter.name && it.before_call.is_empty() && it.after_call.is_empty()
    };
    if !gives_text && name == call.name && arguments.iter().all(is_unchanged) {
        return None;
    }

    // Optional arguments go last. A `type(c_ptr)` is never optional, since it can be `c_null_ptr`.
    let is_optional = |parameter: &Variable| call.is_optional(parameter) && !parameter.marks.has("array");
    let mut visible: Vec<_> = arguments.iter().filter_map(|(it, how)| Some((*it, how.dummy.as_ref()?, how))).collect();
    visible.sort_by_key(|it| is_optional(it.0));
    let declare = |&(parameter, dummy, how): &(&Variable, &String, &Argument)| {
        let optional = if is_optional(parameter) { ", optional" } else { "" };
        assert!(
            optional.is_empty() || how.passed.ends_with(')') && parameter.pointee().is_none(),
            "{}: only an integer can be left out of a generated wrapper; write this one in the template",
            call.name
        );
        (format!("{dummy}{optional}"), format!("{}{}", parameter.name, how.dimensions))
    };
    let dummies: Vec<_> = visible.iter().map(declare).collect();
    let names: Vec<_> = visible.iter().map(|it| it.0.name.as_str()).collect();

    let passed: Vec<_> = arguments.iter().map(|it| it.1.passed.as_str()).collect();
    let c_call = format!("{c_name}({})", passed.join(", "));
    let (result, statement) = match gives_text {
        true => ("character(:), allocatable".into(), format!("call from_c_string({c_call}, answer)")),
        false => (fortran_type(api, &call.result), format!("answer = {c_call}")),
    };
    let mut body: Vec<_> = declarations(&dummies).chain([format!("{result} :: answer")]).collect();
    body.extend(arguments.iter().flat_map(|it| it.1.locals.clone()));
    body.extend(arguments.iter().flat_map(|it| it.1.before_call.clone()));
    body.push(statement);
    body.extend(arguments.iter().flat_map(|it| it.1.after_call.clone()));
    let first = format!("function {name}({}) result(answer)", names.join(", "));
    Some([vec![String::new()], block(first, body, "end function")].concat())
}

/// It is `None` if Fortran can make the C call directly. `c_name` is the module's name for the C call.
pub fn wrapper(api: &Api, call: &Call, name: &str, c_name: &str) -> Option<Wrapper> {
    if !call.parameters.iter().any(takes_either_kind) {
        return Some(Wrapper { generic_interface: vec![], functions: function(api, call, name, c_name, "")? });
    }
    // Each kind has a function, because gfortran misreads a section such as `shells%nucleus` through class(*).
    let [i4, i8] = ["i4", "i8"].map(|kind| format!("{}_{kind}", call.short_name()));
    let procedures = format!("module procedure {i4}, {i8}");
    Some(Wrapper {
        generic_interface: block(format!("interface {name}"), [procedures], "end interface"),
        functions: [function(api, call, &i4, c_name, "i4")?, function(api, call, &i8, c_name, "i8")?].concat(),
    })
}
