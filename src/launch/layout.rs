//! Keeps the constants and structures that Rust shares with a kernel's source the same on both sides.
//!
//! A constant is written once, in the kernel's header, and [`defined`] reads it from there. A structure is declared on
//! both sides, and a test has the C++ compiler compare the two layouts.

/// Returns the number in the line `#define NAME 123` of `header`. In a constant, a missing line stops the build.
pub(crate) const fn defined(header: &str, name: &str) -> usize {
    const fn after<'a>(text: &'a [u8], prefix: &[u8]) -> Option<&'a [u8]> {
        match (text, prefix) {
            (_, []) => Some(text),
            ([first, text @ ..], [wanted, prefix @ ..]) if *first == *wanted => after(text, prefix),
            _ => None,
        }
    }
    let mut rest = header.as_bytes();
    while let [first, others @ ..] = rest {
        if *first == b'#'
            && let Some(line) = after(others, b"define ")
            && let Some([b' ', value @ ..]) = after(line, name.as_bytes())
        {
            let (mut number, mut length) = (0, 0);
            while value[length].is_ascii_digit() {
                number = 10 * number + (value[length] - b'0') as usize;
                length += 1;
            }
            assert!(length > 0 && value[length] == b'\n', "the constant is not a plain number");
            return number;
        }
        rest = others;
    }
    panic!("the header does not define the constant")
}

/// Declares a `#[repr(C)]` structure that a kernel's source has too, with the same names for its fields.
/// In tests, `layout(name)` gives C++ assertions that the type `name` is laid out as this one is.
macro_rules! shared_struct {
    ($(#[$attribute:meta])* $vis:vis struct $name:ident $(<$parameter:ident: $bound:ident>)? {
        $($(#[$doc:meta])* $field_vis:vis $field:ident: $type:ty,)*
    }) => {
        $(#[$attribute])*
        #[repr(C)]
        $vis struct $name $(<$parameter: $bound>)? {
            $($(#[$doc])* $field_vis $field: $type,)*
        }

        #[cfg(test)]
        impl $(<$parameter: $bound>)? $name $(<$parameter>)? {
            pub(crate) fn layout(name: &str) -> String {
                let fields = [$((stringify!($field), std::mem::offset_of!(Self, $field), size_of::<$type>())),*];
                $crate::launch::layout::assertions(name, size_of::<Self>(), &fields)
            }
        }
    };
}

pub(crate) use shared_struct;

/// Makes a constant of each of these `#define`s of a header.
macro_rules! shared_constants {
    ($vis:vis $header:ident: $($name:ident)*) => {
        $($vis const $name: usize = $crate::launch::layout::defined($header, stringify!($name));)*
    };
}
pub(crate) use shared_constants;

/// Each field has a name, an offset and a size. A field called `padding` stands for bytes that C++ leaves unnamed.
#[cfg(test)]
pub(crate) fn assertions(name: &str, bytes: usize, fields: &[(&str, usize, usize)]) -> String {
    let check = |(field, offset, bytes): &(&str, usize, usize)| {
        format!(
            "static_assert(__builtin_offsetof({name}, {field}) == {offset} && sizeof({name}::{field}) == {bytes});\n"
        )
    };
    let checks: String = fields.iter().filter(|field| field.0 != "padding").map(check).collect();
    format!("static_assert(sizeof({name}) == {bytes});\n{checks}")
}

/// Extracts the declaration of one structure from a header that the host's compiler could not compile.
#[cfg(test)]
pub(crate) fn declaration_in<'a>(header: &'a str, name: &str) -> &'a str {
    let rest = &header[header.find(&format!("struct {name} {{")).expect("the header declares it")..];
    &rest[..rest.find("\n};").expect("the declaration ends") + 3]
}

/// Compiles `layouts` after `declarations`. The vendors' compilers lay structures out as the host's does.
#[cfg(test)]
pub(crate) fn compare(declarations: &str, layouts: &[String]) -> Result<(), String> {
    let file = tempfile::Builder::new().suffix(".cpp").tempfile().unwrap();
    std::fs::write(&file, format!("{declarations}\n{}", layouts.concat())).unwrap();
    let compiler =
        std::process::Command::new("c++").args(["-std=c++17", "-fsyntax-only"]).arg(file.path()).output().unwrap();
    if compiler.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&compiler.stderr).into()) }
}

#[test]
fn a_constant_is_found_by_its_whole_name() {
    assert_eq!(defined("#define WARPS 8\n#define WARP 32\n", "WARP"), 32);
}

#[test]
fn swapped_fields_are_found() {
    let layout = [assertions("Pair", 8, &[("first", 0, 4), ("second", 4, 4)])];
    assert_eq!(compare("struct Pair { int first, second; };", &layout), Ok(()));
    assert!(compare("struct Pair { int second, first; };", &layout).is_err());
}
