//! Enough of C's preprocessor to see the kernels' signatures as the compiler will.

use std::collections::BTreeSet;
use std::ops::Range;

use super::lexer::{self, Token};
use super::macros::Macros;
use super::{Parsed, Problem, condition};

/// What these declare is always there, so including them changes nothing. GPU compilers have no headers.
const PROVIDED_HEADERS: [&str; 6] = ["math.h", "stdint.h", "stddef.h", "stdbool.h", "float.h", "limits.h"];
const MARKERS: [&str; 5] = ["FERRY_KERNEL", "FERRY_FUNCTION", "FERRY_SUM", "FERRY_MIN", "FERRY_MAX"];

#[derive(Default)]
pub(super) struct Preprocessed {
    pub(super) tokens: Vec<Token>,
    /// The `#include` lines to take out.
    pub(super) includes: Vec<Range<usize>>,
    pub(super) macro_names: BTreeSet<String>,
}

/// The state of one `#if`.
#[derive(Clone, Copy, PartialEq)]
enum Branch {
    Taken,
    NoneYet,
    Finished,
}

pub(super) fn preprocess(source: &str, on_gpu: bool) -> Parsed<Preprocessed> {
    let mut macros = Macros::default();
    let predefined =
        MARKERS.map(|marker| format!("{marker} {marker}\n")).concat() + &format!("FERRY_ON_GPU {}", u8::from(on_gpu));
    lexer::lines(&predefined).iter().for_each(|definition| macros.define(definition));

    let (mut result, mut branches, mut text) = (Preprocessed::default(), Vec::new(), Vec::new());
    for line in lexer::lines(source) {
        // An `#if` inside a branch that is not taken is `Finished` from the start, so the last one decides.
        let active = branches.last().is_none_or(|&branch| branch == Branch::Taken);
        let (directive, rest) = match line.as_slice() {
            [hash, directive, rest @ ..] if hash.is("#") => (directive, rest),
            [hash] if hash.is("#") => continue,
            _ => {
                text.extend(line.into_iter().filter(|_| active));
                continue;
            }
        };
        result.tokens.extend(macros.expand(&std::mem::take(&mut text))?);
        let name = rest.first().map_or("", |name| &name.text);
        match &*directive.text {
            "if" | "ifdef" | "ifndef" if active => branches.push(decide(&mut macros, directive, rest)?),
            "if" | "ifdef" | "ifndef" => branches.push(Branch::Finished),
            "elif" | "else" => {
                if let Some(branch) = branches.last_mut() {
                    *branch = if *branch == Branch::NoneYet {
                        decide(&mut macros, directive, rest)?
                    } else {
                        Branch::Finished
                    };
                }
            }
            "endif" => drop(branches.pop()),
            "define" if rest.first().is_some_and(Token::is_word) => {
                result.macro_names.insert(name.into());
                if active {
                    macros.define(rest);
                }
            }
            "undef" if active => macros.undefine(name),
            "include" => {
                let header: String = rest.iter().map(|token| &*token.text).collect();
                if PROVIDED_HEADERS.contains(&header.trim_matches(['<', '>', '"'])) {
                    result.includes.push(line[0].place.start..line[line.len() - 1].place.end);
                } else if active {
                    let provided = PROVIDED_HEADERS.join(", ");
                    let text = format!(
                        "a kernel cannot include {header}, since GPU compilers have no headers; paste what it needs into the source. Only {provided} are provided"
                    );
                    return Err(Problem::at(directive, text));
                }
            }
            _ => {}
        }
    }
    result.tokens.extend(macros.expand(&text)?);
    Ok(result)
}

fn decide(macros: &mut Macros, directive: &Token, mut rest: &[Token]) -> Parsed<Branch> {
    let is_defined = |name: Option<&Token>| name.is_some_and(|name| macros.is_defined(&name.text));
    let holds = match &*directive.text {
        "else" => true,
        "ifdef" => is_defined(rest.first()),
        "ifndef" => !is_defined(rest.first()),
        _ => {
            let mut resolved = Vec::new();
            while let Some(token) = rest.split_off_first() {
                if !token.is("defined") {
                    resolved.push(token.clone());
                    continue;
                }
                let bracketed = usize::from(rest.first().is_some_and(|next| next.is("(")));
                resolved.push(token.with_text(if is_defined(rest.get(bracketed)) { "1" } else { "0" }));
                rest = rest.get(1 + 2 * bracketed..).unwrap_or_default();
            }
            let value = condition::evaluate(&macros.expand(&resolved)?);
            value.ok_or_else(|| Problem::at(directive, "this condition is not an integer expression".into()))? != 0
        }
    };
    Ok(if holds { Branch::Taken } else { Branch::NoneYet })
}
