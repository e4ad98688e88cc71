//! Parses as much of a C declaration as is needed to check an argument.

use std::collections::HashMap;
use std::rc::Rc;

use borsh::{BorshDeserialize, BorshSerialize, io};

use super::lexer::{Token, closing, split_at_commas};
use super::{ParseResult, Problem};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Class {
    Float,
    Signed,
    Unsigned,
    Bool,
}

/// An arithmetic type.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) struct ScalarType {
    /// The type's name in C.
    pub(crate) name: &'static str,
    pub(crate) class: Class,
    pub(crate) bytes: usize,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Type {
    /// The type behind all the pointers and arrays, or `None` for a struct or `void`.
    pub(super) scalar: Option<ScalarType>,
    pub(super) is_const: bool,
    pub(super) is_index: bool,
    /// Whether it is a pair of `scalar`.
    pub(super) is_complex: bool,
    pub(super) pointers: usize,
    pub(super) dimensions: usize,
}

pub(super) struct Typedefs(HashMap<Rc<str>, Type>);

/// Words that do not affect the type.
const IGNORED: [&str; 10] = [
    "volatile",
    "restrict",
    "__restrict",
    "__restrict__",
    "register",
    "typedef",
    "__extension__",
    "FERRY_SUM",
    "FERRY_MIN",
    "FERRY_MAX",
];
pub(crate) const BASIC: [&str; 10] =
    ["void", "char", "short", "int", "long", "float", "double", "signed", "unsigned", "_Bool"];

/// The typedefs of `prelude/common.h`.
pub(crate) const PROVIDED: [(&str, &str); 16] = [
    ("ferry_index", "long"),
    ("bool", "_Bool"),
    ("size_t", "unsigned long"),
    ("ptrdiff_t", "long"),
    ("intptr_t", "long"),
    ("intmax_t", "long"),
    ("uintmax_t", "unsigned long"),
    ("uintptr_t", "unsigned long"),
    ("int8_t", "signed char"),
    ("int16_t", "short"),
    ("int32_t", "int"),
    ("int64_t", "long"),
    ("uint8_t", "unsigned char"),
    ("uint16_t", "unsigned short"),
    ("uint32_t", "unsigned"),
    ("uint64_t", "unsigned long"),
];

/// Returns the type that these words of [`BASIC`] specify, or `None` for `void` and `long double`.
pub(crate) fn scalar_type(words: &[&str]) -> Option<ScalarType> {
    let has = |word| words.contains(&word);
    let longs = words.iter().filter(|&&word| word == "long").count();
    let (signed_name, unsigned_name, bytes) = match () {
        () if has("void") || (has("double") && longs > 0) => return None,
        () if has("double") => return Some(ScalarType { name: "double", class: Class::Float, bytes: 8 }),
        () if has("float") => return Some(ScalarType { name: "float", class: Class::Float, bytes: 4 }),
        () if has("_Bool") => return Some(ScalarType { name: "bool", class: Class::Bool, bytes: 1 }),
        () if has("char") => (if has("signed") { "signed char" } else { "char" }, "unsigned char", 1),
        () if has("short") => ("short", "unsigned short", 2),
        () if longs > 1 => ("long long", "unsigned long long", 8),
        () if longs == 1 => ("long", "unsigned long", 8),
        () => ("int", "unsigned", 4),
    };
    let (name, class) = if has("unsigned") { (unsigned_name, Class::Unsigned) } else { (signed_name, Class::Signed) };
    Some(ScalarType { name, class, bytes })
}

impl Typedefs {
    pub(super) fn provided() -> Self {
        let entry = |(name, spelling): (&str, &str)| {
            let scalar = scalar_type(&spelling.split(' ').collect::<Vec<_>>());
            (name.into(), Type { scalar, is_index: name == "ferry_index", ..Type::default() })
        };
        Self(PROVIDED.map(entry).into())
    }

    /// Records the names that a `typedef` declares. One that cannot be parsed is left to the compiler.
    pub(super) fn record(&mut self, statement: &[Token]) {
        let declarators = split_at_commas(statement);
        let Ok((base, first)) = self.specifiers(declarators[0]) else { return };
        for tokens in [first].iter().chain(&declarators[1..]) {
            if let (declared, Some(name)) = declarator(base, tokens) {
                self.0.insert(name.text.clone(), declared);
            }
        }
    }

    /// Parses a parameter's type and name.
    pub(super) fn declaration<'a>(&self, tokens: &'a [Token]) -> ParseResult<(Type, Option<&'a Token>)> {
        self.specifiers(tokens).map(|(base, rest)| declarator(base, rest))
    }

    /// Returns the type that a declaration starts with, and the tokens after it.
    fn specifiers<'a>(&self, mut tokens: &'a [Token]) -> ParseResult<(Type, &'a [Token])> {
        let (mut named, mut words, mut is_const, mut is_complex) = (None, Vec::new(), false, false);
        while let [token, rest @ ..] = skip_attributes(tokens) {
            let mut rest = rest;
            match &*token.text {
                "const" => is_const = true,
                "_Complex" => is_complex = true,
                "FERRY_SHARED" if is_shared_marker(token, rest) && !self.0.contains_key("FERRY_SHARED") => {}
                word if IGNORED.contains(&word) => {}
                word if BASIC.contains(&word) => words.push(word),
                tag @ ("struct" | "union" | "enum") => {
                    rest = skip_attributes(rest);
                    rest = &rest[usize::from(rest.first().is_some_and(Token::is_word))..];
                    if rest.first().is_some_and(|brace| brace.is("{")) {
                        rest = skip_group(rest);
                    }
                    named = Some(Type { scalar: (tag == "enum").then_some(ENUM), ..Type::default() });
                }
                name if token.is_word() && named.is_none() && words.is_empty() => {
                    let unknown = || {
                        Problem::at(
                            token,
                            format!("the type {name} is not known; define it in the source, before this line"),
                        )
                    };
                    named = Some(*self.0.get(name).ok_or_else(unknown)?);
                }
                _ => break,
            }
            tokens = rest;
        }
        let base = named.unwrap_or(Type { scalar: scalar_type(&words), ..Type::default() });
        // `const` on a typedef of a pointer qualifies the pointer, not what it points to.
        Ok((
            Type {
                is_const: base.is_const || (is_const && base.pointers == 0),
                is_complex: is_complex || base.is_complex,
                ..base
            },
            tokens,
        ))
    }
}

/// A source may have its own variable of this name, but no name follows a variable's.
pub(super) fn is_shared_marker(token: &Token, rest: &[Token]) -> bool {
    token.is("FERRY_SHARED") && rest.first().is_some_and(Token::is_word)
}

/// A precompiled file stores the type's name.
impl BorshSerialize for ScalarType {
    fn serialize<W: io::Write>(&self, writer: &mut W) -> io::Result<()> {
        self.name.serialize(writer)
    }
}

impl BorshDeserialize for ScalarType {
    fn deserialize_reader<R: io::Read>(reader: &mut R) -> io::Result<Self> {
        let name = String::deserialize_reader(reader)?;
        let words: Vec<_> = name.split(' ').map(|word| if word == "bool" { "_Bool" } else { word }).collect();
        let mut known = scalar_type(&words).into_iter().chain([ENUM]);
        known.find(|scalar| scalar.name == name).ok_or_else(|| io::ErrorKind::InvalidData.into())
    }
}

/// Any enumeration. The generated C++ cannot name its type, so it leaves the conversion to the compiler.
pub(crate) const ENUM: ScalarType = ScalarType { name: "enum", class: Class::Signed, bytes: 4 };

fn declarator(mut declared: Type, mut tokens: &[Token]) -> (Type, Option<&Token>) {
    let mut name = None;
    while let [token, rest @ ..] = skip_attributes(tokens) {
        tokens = match &*token.text {
            "*" => {
                declared.pointers += 1;
                rest
            }
            "[" => {
                declared.dimensions += 1;
                skip_group(skip_attributes(tokens))
            }
            word => {
                if token.is_word() && word != "const" && !IGNORED.contains(&word) {
                    name = name.or(Some(token));
                }
                rest
            }
        };
    }
    (declared, name)
}

pub(super) fn skip_attributes(mut tokens: &[Token]) -> &[Token] {
    while tokens.first().is_some_and(|token| token.is("__attribute__")) {
        tokens = skip_group(&tokens[1..]);
    }
    tokens
}

fn skip_group(tokens: &[Token]) -> &[Token] {
    closing(tokens).map_or(&[], |close| &tokens[close + 1..])
}
