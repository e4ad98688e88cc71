//! The names that a source does not declare: keywords, and what `prelude/common.h` provides.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::LazyLock;

use super::ctype::{Kind, Prototype, Type};
use crate::language::parse::constant::{DOUBLE, FLOAT, INT, LONG, SIZE};
use crate::language::parse::include::{COMPLEX_TO_COMPLEX, COMPLEX_TO_REAL};
use crate::language::parse::preprocess::MARKERS;
use crate::language::parse::types::{self, BASIC, PROVIDED};

/// Specifiers that are removed, since no compiler needs them and some do not know them.
pub(super) const DROPPED: [&str; 9] = [
    "register",
    "auto",
    "_Noreturn",
    "__extension__",
    "__device__",
    "__host__",
    "__constant__",
    "__forceinline__",
    "__noinline__",
];
pub(super) const RESTRICT: [&str; 3] = ["restrict", "__restrict", "__restrict__"];
pub(super) const TYPEOF: [&str; 3] = ["typeof", "__typeof", "__typeof__"];
const OTHER_SPECIFIERS: &str = "typedef static extern const volatile inline __inline __inline__ struct union enum \
    __attribute__ _Alignas __auto_type __int128 _Complex _Static_assert static_assert";
const OTHER_KEYWORDS: &str = "if else for while do switch case default break continue return goto sizeof _Alignof \
    __alignof__ _Generic _Atomic _Thread_local __thread asm __asm__ __builtin_offsetof";

/// Words that are identifiers in C, but not in C++ or to a preprocessor. They are renamed on every device alike.
const CPP_KEYWORDS: &str = "alignas alignof and and_eq bitand bitor catch char16_t char32_t char8_t class compl concept const_cast \
    consteval constexpr constinit decltype delete dynamic_cast explicit export friend mutable namespace new noexcept not not_eq \
    nullptr operator or or_eq private protected public reinterpret_cast requires static_cast template this thread_local throw try \
    typeid typename using virtual wchar_t xor xor_eq co_await co_return co_yield";

/// The provided functions, grouped by signature. A signature has a letter for the result and one for each parameter:
/// see [`letter_type`]. A function with `T` in its signature also has a `float` form, whose name ends in `f`.
const FUNCTIONS: [(&str, &str); 16] = [
    (
        "TT",
        "exp log sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh exp2 exp10 expm1 log2 log10 log1p logb cbrt \
         erf erfc sqrt rsqrt fabs floor ceil trunc round rint nearbyint tgamma lgamma j0 j1 y0 y1",
    ),
    ("TTT", "pow atan2 hypot fmin fmax fmod fdim remainder copysign nextafter"),
    ("TTTT", "fma"),
    ("TTi", "ldexp scalbn"),
    ("TTI", "frexp"),
    ("TTP", "modf"),
    ("vTPP", "sincos"),
    ("iT", "ilogb"),
    ("lT", "lround lrint"),
    ("LT", "llround llrint"),
    ("lll", "__builtin_expect"),
    ("wwrz", "memcpy"),
    ("wwiz", "memset"),
    ("is.", "printf"),
    ("vuuU", "ferry_philox"),
    ("dzzz", "ferry_uniform ferry_normal"),
];
const MORE_FUNCTIONS: [(&str, &str); 4] =
    [("ll", "labs"), ("LL", "llabs"), ("id", "isnan isinf isfinite signbit"), ("ii", "abs")];
/// The functions whose types depend on their arguments' types.
pub(super) fn is_generic(name: &str) -> bool {
    ["abs", "min", "max"].contains(&name) || ATOMICS.contains(&name) || TEAM_FUNCTIONS.contains(&name)
}

pub(crate) const ATOMICS: [&str; 5] = [
    "ferry_atomic_add",
    "ferry_atomic_min",
    "ferry_atomic_max",
    "ferry_atomic_exchange",
    "ferry_atomic_compare_exchange",
];
pub(super) const TEAM_FUNCTIONS: [&str; 6] = [
    "ferry_team_leader",
    "ferry_team_barrier",
    "ferry_team_sum",
    "ferry_team_min",
    "ferry_team_max",
    "ferry_team_broadcast",
];

fn words(list: &'static str) -> HashSet<&'static str> {
    list.split_whitespace().collect()
}

/// Whether a declaration can start with this word.
pub(super) fn is_specifier(word: &str) -> bool {
    static SPECIFIERS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
        let listed = [&DROPPED[..], &RESTRICT, &TYPEOF, &BASIC, &MARKERS].concat();
        words(OTHER_SPECIFIERS).into_iter().chain(listed).collect()
    });
    SPECIFIERS.contains(word)
}

pub(super) fn is_keyword(word: &str) -> bool {
    static KEYWORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| words(OTHER_KEYWORDS));
    is_specifier(word) || KEYWORDS.contains(word)
}

pub(super) fn is_cpp_keyword(word: &str) -> bool {
    static KEYWORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| words(CPP_KEYWORDS));
    KEYWORDS.contains(word)
}

/// Whether the prelude, the generated code or the preprocessor may use the name.
pub(super) fn is_taken(name: &str) -> bool {
    let is_ours = name.starts_with("ferry_") || name.starts_with("FERRY_");
    is_ours || name == "defined" || is_generic(name) || signature(name).is_some() || provided_type(name).is_some()
}

pub(super) fn provided_type(name: &str) -> Option<Type> {
    let (_, spelling) = PROVIDED.iter().find(|(provided, _)| *provided == name)?;
    types::scalar_type(&spelling.split(' ').collect::<Vec<_>>()).map(Type::from)
}

/// Returns a provided function's signature, and whether `T` is `float` in it.
fn signature(name: &str) -> Option<(&'static str, bool)> {
    static SIGNATURES: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
        let groups = FUNCTIONS.iter().chain(&MORE_FUNCTIONS);
        groups.flat_map(|&(letters, names)| names.split_whitespace().map(move |name| (name, letters))).collect()
    });
    let in_floats = || SIGNATURES.get(name.strip_suffix('f')?).filter(|letters| letters.contains('T'));
    let found =
        SIGNATURES.get(name).map(|&letters| (letters, false)).or_else(|| in_floats().map(|&letters| (letters, true)));
    found.or_else(|| complex_signature(name.strip_prefix("ferry_")?))
}

pub(super) fn is_complex(name: &str) -> bool {
    name == "FERRY_I" || name.strip_prefix("ferry_").and_then(complex_signature).is_some()
}

/// The functions of `complex.h` have a prefix in the prelude, since a source may not have included it.
fn complex_signature(name: &str) -> Option<(&'static str, bool)> {
    let (name, in_floats) = name.strip_suffix('f').map_or((name, false), |name| (name, true));
    let letters = match name {
        "cpow" => "ZZZ",
        "cmplx" => "ZTT",
        _ if COMPLEX_TO_REAL.contains(&name) => "TZ",
        _ if COMPLEX_TO_COMPLEX.contains(&name) => "ZZ",
        _ => return None,
    };
    Some((letters, in_floats))
}

pub(super) fn provided_function(name: &str) -> Option<Type> {
    let (letters, in_floats) = signature(name)?;
    let mut types = letters.trim_end_matches('.').chars().map(|letter| letter_type(letter, in_floats));
    let prototype =
        Prototype { result: types.next()?, parameters: types.collect(), is_variadic: letters.ends_with('.') };
    Some(Kind::Function(Rc::new(prototype)).into())
}

fn letter_type(letter: char, in_floats: bool) -> Type {
    let basic = |words: &[&str]| types::scalar_type(words).map_or(Kind::Void.into(), Type::from);
    match letter {
        'T' if in_floats => FLOAT.into(),
        'T' | 'd' => DOUBLE.into(),
        'Z' => Kind::Complex(if in_floats { FLOAT } else { DOUBLE }).into(),
        'i' => INT.into(),
        'l' => LONG.into(),
        'L' => basic(&["long", "long"]),
        'z' => SIZE.into(),
        'P' => letter_type('T', in_floats).pointer(),
        'I' => Type::from(INT).pointer(),
        'u' | 'U' => basic(&["unsigned"]).qualified(letter == 'u', false).pointer(),
        's' => basic(&["char"]).qualified(true, false).pointer(),
        'w' | 'r' => Type::from(Kind::Void).qualified(letter == 'r', false).pointer(),
        _ => Kind::Void.into(),
    }
}

/// Evaluates a provided function at compile time, if it is one that constants commonly use.
pub(super) fn fold(name: &str, arguments: &[f64]) -> Option<f64> {
    let name = if signature(name)?.1 { name.strip_suffix('f')? } else { name };
    Some(match (name, arguments) {
        ("sqrt", [x]) => x.sqrt(),
        ("rsqrt", [x]) => 1.0 / x.sqrt(),
        ("cbrt", [x]) => x.cbrt(),
        ("exp", [x]) => x.exp(),
        ("exp2", [x]) => x.exp2(),
        ("log", [x]) => x.ln(),
        ("log2", [x]) => x.log2(),
        ("log10", [x]) => x.log10(),
        ("sin", [x]) => x.sin(),
        ("cos", [x]) => x.cos(),
        ("tan", [x]) => x.tan(),
        ("asin", [x]) => x.asin(),
        ("acos", [x]) => x.acos(),
        ("atan", [x]) => x.atan(),
        ("sinh", [x]) => x.sinh(),
        ("cosh", [x]) => x.cosh(),
        ("tanh", [x]) => x.tanh(),
        ("fabs", [x]) => x.abs(),
        ("floor", [x]) => x.floor(),
        ("ceil", [x]) => x.ceil(),
        ("pow", [x, y]) => x.powf(*y),
        ("atan2", [y, x]) => y.atan2(*x),
        ("hypot", [x, y]) => x.hypot(*y),
        ("fmin", [x, y]) => x.min(*y),
        ("fmax", [x, y]) => x.max(*y),
        _ => return None,
    })
}
