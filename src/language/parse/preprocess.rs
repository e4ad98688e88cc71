//! The C preprocessor. Every compiler gets its output, so every device sees the same source.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use super::constant::unescape;
use super::headers::{Header, Headers};
use super::lexer::{self, Token};
use super::macros::Macros;
use super::types::BASIC;
use super::{ParseResult, Problem, condition};
use crate::base::error::{Error, Result};

pub(crate) const MARKERS: [&str; 5] = ["FERRY_KERNEL", "FERRY_FUNCTION", "FERRY_SUM", "FERRY_MIN", "FERRY_MAX"];
const STANDARD_MACROS: &str = include_str!("../prelude/constants.h");
/// The predefined macros that each compiler also defines, in its own way.
const LANGUAGE_MACROS: &str = "bool _Bool\ntrue 1\nfalse 0\nferry_on_gpu() FERRY_ON_GPU\n__STDC__ 1\n\
    __STDC_VERSION__ 201112L\n__LINE__\n__COUNTER__\noffsetof(type, member) __builtin_offsetof(type, member)\n";
/// Prefixes of names that no device defines, since a source is always C on Linux.
const NEVER_DEFINED: [&str; 4] = ["__cplusplus", "__APPLE__", "__INTEL_", "__OPENCL"];
const DEFINED_ON_GPUS: [&str; 5] = ["__CUDA", "__NV", "__HIP", "__AMDGCN", "__gfx"];

/// What the tokens are preprocessed for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Consumer {
    Cpu,
    Gpu,
    /// A precompiled file. Its signatures were read without the standard macros, and its compilers have accepted it.
    Stored,
}

#[derive(Default)]
pub(crate) struct Preprocessed {
    pub(crate) tokens: Vec<Token>,
    /// The words of each `#pragma`, keyed by the index of the token that follows it.
    pub(crate) pragmas: BTreeMap<usize, Vec<Vec<Token>>>,
    pub(crate) line_map: LineMap,
    /// A condition that only the compiler can evaluate. If there is one, the tokens are a guess.
    pub(crate) undecided: Option<Problem>,
    /// Whether it has headers or defines, so that its text as written would not do for a compiler.
    pub(crate) needs_translation: bool,
    pub(crate) depends_on_device: bool,
}

/// Maps a line of the source to the file name and line number that its includes and `#line` directives give it.
#[derive(Default)]
pub(crate) struct LineMap(pub(super) BTreeMap<usize, (Arc<str>, usize)>);

/// The state of one `#if`.
#[derive(Clone, Copy, PartialEq)]
enum Branch {
    Taken,
    /// No branch has been taken so far.
    NoneYet,
    /// An earlier branch was taken, or the whole `#if` is skipped.
    Finished,
    /// The `#else` branch.
    Last {
        is_taken: bool,
    },
}

pub(super) struct Preprocessor<'a> {
    pub(super) result: Preprocessed,
    pub(super) headers: &'a Headers,
    pub(super) macros: Macros,
    /// The open `#if`s, each with its directive.
    branches: Vec<(Branch, Token)>,
    /// The tokens that are not yet expanded. They wait because a macro's arguments may have an `#if` among them.
    pending: Vec<Token>,
    /// The first error in a directive. It is ignored if a condition was guessed.
    first_error: Option<Problem>,
    /// The names that have a `#define`, even in a branch that is skipped.
    own_macros: BTreeSet<Rc<str>>,
    /// The headers that are being read, the outermost first.
    pub(super) open_headers: Vec<Arc<Header>>,
    /// The identities of the headers that have `#pragma once`.
    pub(super) included_once: BTreeSet<PathBuf>,
    pub(super) inclusions: usize,
    pub(super) included_bytes: usize,
    pub(super) has_complex: bool,
}

impl LineMap {
    pub(crate) fn locate(&self, line: usize) -> (&str, usize) {
        let since = self.0.range(..=line).next_back();
        since.map_or(("", line), |(first, (file, line_number))| (file, line_number + (line - first)))
    }

    pub(crate) fn error(&self, Problem { status, line, text }: Problem) -> Error {
        let (file, line) = self.locate(line);
        Error::new(status, format!("{file}:{line}: {text}"))
    }
}

pub(crate) fn preprocess(source: &str, origin: &str, headers: &Headers, consumer: Consumer) -> Result<Preprocessed> {
    let line_map = LineMap([(0, (origin.into(), 0))].into());
    let mut preprocessor = Preprocessor {
        result: Preprocessed { line_map, ..Preprocessed::default() },
        headers,
        macros: Macros::default(),
        branches: Vec::new(),
        pending: Vec::new(),
        first_error: None,
        own_macros: BTreeSet::new(),
        open_headers: Vec::new(),
        included_once: BTreeSet::new(),
        inclusions: 0,
        included_bytes: 0,
        has_complex: false,
    };
    match preprocessor.read(source, origin, consumer) {
        Ok(()) => Ok(preprocessor.result),
        Err(problem) => Err(preprocessor.result.line_map.error(problem)),
    }
}

/// Returns each standard macro's name and definition, except for names that the source declares itself.
pub(crate) fn standard_macros(source: &[Vec<Token>]) -> BTreeMap<&'static str, &'static str> {
    let own = declared_names(source);
    let definitions = STANDARD_MACROS.lines().filter_map(|line| line.strip_prefix("#define "));
    let named = definitions.filter_map(|definition| Some((definition.split([' ', '(']).next()?, definition)));
    named.filter(|(name, _)| !own.contains(name)).collect()
}

fn declared_names(source: &[Vec<Token>]) -> BTreeSet<&str> {
    let pairs = source.iter().filter(|line| !line[0].is("#")).flat_map(|line| line.windows(2));
    let declared = pairs.filter_map(|pair| match pair {
        [name, equals] if equals.is("=") => Some(name),
        [kind, name] if BASIC.contains(&&*kind.text) && name.is_word() && !name.is("bool") => Some(name),
        _ => None,
    });
    declared.map(|name| &*name.text).collect()
}

/// Writes a file name as a string literal. Characters that could end the string or the line are replaced.
pub(crate) fn file_literal(file: &str) -> String {
    let plain = |character: char| if character.is_control() || "\"\\?".contains(character) { '_' } else { character };
    format!("\"{}\"", file.chars().map(plain).collect::<String>())
}

impl Preprocessor<'_> {
    fn read(&mut self, source: &str, origin: &str, consumer: Consumer) -> ParseResult<()> {
        let lines = lexer::lines(source)?;
        let mut predefined = MARKERS.map(|marker| format!("{marker} {marker}\n")).concat();
        predefined += &format!("FERRY_ON_GPU {}\n", u8::from(consumer == Consumer::Gpu));
        let mut definitions = lexer::lines(&predefined)?;
        if consumer != Consumer::Stored {
            let own = declared_names(&lines);
            let language = lexer::lines(&format!("{LANGUAGE_MACROS}__FILE__ {}", file_literal(origin)))?;
            definitions.extend(language.into_iter().filter(|definition| !own.contains(&*definition[0].text)));
            self.macros.lazy_definitions = standard_macros(&lines);
        }
        definitions.iter().try_for_each(|definition| self.macros.define(definition))?;

        self.define_options()?;
        self.read_lines(lines, 0, &self.headers.folder)?;
        self.drop_linkage();
        self.result.depends_on_device = self.macros.depends_on_device;
        self.note_compilers_macros(consumer);
        let is_guessed = self.result.undecided.is_some() && !self.result.needs_translation;
        self.first_error.take().filter(|_| !is_guessed && consumer != Consumer::Stored).map_or(Ok(()), Err)
    }

    /// Reads a file in `folder`, whose lines are numbered on from `start`. Returns the number of lines that its
    /// includes add.
    pub(super) fn read_lines(&mut self, lines: Vec<Vec<Token>>, start: usize, folder: &Path) -> ParseResult<usize> {
        let (mut added, outer_branches) = (0, std::mem::take(&mut self.branches));
        for mut line in lines {
            line.iter_mut().for_each(|token| token.line += start + added);
            match line.as_slice() {
                [hash, directive, ..] if hash.is("#") && directive.is("include") => {
                    added += if self.is_active() { self.include(&line, folder)? } else { 0 };
                }
                [hash, directive, rest @ ..] if hash.is("#") => self.run_directive(directive, rest, &line)?,
                [hash] if hash.is("#") => {}
                _ if self.is_active() => self.pending.append(&mut line),
                _ => {}
            }
        }
        self.flush()?;
        match std::mem::replace(&mut self.branches, outer_branches).last() {
            Some((_, opening)) => Err(Problem::at(opening, format!("this #{} has no #endif", opening.text))),
            None => Ok(added),
        }
    }

    /// A header, like the source, may declare the name of a standard macro for itself.
    pub(super) fn keep_own_names(&mut self, header: &[Vec<Token>]) {
        for name in declared_names(header) {
            self.macros.lazy_definitions.remove(name);
        }
    }

    /// Whether lines are being kept. An `#if` inside a skipped branch starts as `Finished`, so the innermost one
    /// decides.
    fn is_active(&self) -> bool {
        self.branches.last().is_none_or(|(branch, _)| matches!(branch, Branch::Taken | Branch::Last { is_taken: true }))
    }

    fn record_error(&mut self, token: &Token, text: String) {
        self.first_error.get_or_insert_with(|| Problem::at(token, text));
    }

    fn run_directive(&mut self, directive: &Token, rest: &[Token], line: &[Token]) -> ParseResult<()> {
        let misplaced = || Problem::at(directive, format!("this #{} belongs to no #if", directive.text));
        let name = rest.first().filter(|name| name.is_word());
        self.own_macros.extend(name.filter(|_| directive.is("define")).map(|name| name.text.clone()));
        match &*directive.text {
            "if" | "ifdef" | "ifndef" => {
                let branch =
                    if self.is_active() { self.evaluate_condition(directive, rest)? } else { Branch::Finished };
                self.branches.push((branch, directive.clone()));
            }
            "elif" | "elifdef" | "elifndef" | "else" => {
                let (branch, opening) = self.branches.pop().ok_or_else(misplaced)?;
                let branch = match branch {
                    Branch::Last { .. } => return Err(misplaced()),
                    _ if directive.is("else") => Branch::Last { is_taken: branch == Branch::NoneYet },
                    Branch::NoneYet => self.evaluate_condition(directive, rest)?,
                    _ => Branch::Finished,
                };
                self.branches.push((branch, opening));
            }
            "endif" => drop(self.branches.pop().ok_or_else(misplaced)?),
            _ if !self.is_active() => {}
            "pragma" if name.is_some_and(|name| name.is("once")) => {
                self.included_once.extend(self.open_headers.last().map(|header| header.identity.clone()));
            }
            "define" if name.is_some() => self.flush().and_then(|()| self.macros.define(rest))?,
            "undef" if name.is_some() => self.flush().map(|()| self.macros.undefine(&rest[0].text))?,
            "pragma" => self.flush().and_then(|()| self.add_pragma(rest))?,
            "error" => self.record_error(directive, format!("#error {}", lexer::join(rest))),
            "warning" | "ident" => {}
            "line" => self.renumber(directive, rest)?,
            line_number if line_number.starts_with(|first: char| first.is_ascii_digit()) => {
                self.renumber(directive, &line[1..])?
            }
            _ => self.record_error(directive, format!("{} is no directive of C", lexer::join(line))),
        }
        Ok(())
    }

    fn evaluate_condition(&mut self, directive: &Token, rest: &[Token]) -> ParseResult<Branch> {
        let holds = match (&*directive.text, rest) {
            ("ifdef" | "elifdef", [name, ..]) => self.macros.is_defined(name),
            ("ifndef" | "elifndef", [name, ..]) => !self.macros.is_defined(name),
            _ => {
                self.macros.is_in_condition = true;
                let expanded = self.macros.expand(rest)?;
                self.macros.is_in_condition = false;
                condition::holds(&expanded).unwrap_or_else(|| {
                    self.record_error(directive, "this condition is not an integer expression".into());
                    false
                })
            }
        };
        Ok(if holds { Branch::Taken } else { Branch::NoneYet })
    }

    fn renumber(&mut self, directive: &Token, rest: &[Token]) -> ParseResult<()> {
        let words = self.macros.expand(rest)?;
        let Some(line_number) = words.first().and_then(|line_number| line_number.text.parse::<i32>().ok()) else {
            return Err(Problem::at(directive, "#line needs a line number".into()));
        };
        let named =
            words.get(1).and_then(|file| unescape(&file.text)).map(|file| String::from_utf8_lossy(&file).into());
        let line_map = &mut self.result.line_map.0;
        let file = named.or_else(|| line_map.last_key_value().map(|(_, (file, _))| file.clone())).unwrap_or_default();
        // The name is repeated in every `#line` of the generated code, so its length is limited.
        if file.len() <= libc::PATH_MAX as usize / 8 {
            line_map.insert(directive.line + 1, (file, line_number as usize));
        }
        Ok(())
    }

    fn add_pragma(&mut self, words: &[Token]) -> ParseResult<()> {
        let [kind, rest @ ..] = words else { return Ok(()) };
        if kind.is("push_macro") {
            self.result.undecided.get_or_insert_with(|| Problem::at(kind, "it uses #pragma push_macro".into()));
        }
        let words = [vec![kind.clone()], self.macros.expand(rest)?].concat();
        self.result.pragmas.entry(self.result.tokens.len()).or_default().push(words);
        Ok(())
    }

    /// Expands the pending tokens, and removes those that only the preprocessor understands.
    pub(super) fn flush(&mut self) -> ParseResult<()> {
        let expanded = self.macros.expand(&std::mem::take(&mut self.pending))?;
        let mut rest = expanded.as_slice();
        while let [token, after @ ..] = rest {
            rest = match after {
                [open, words, close, after @ ..] if token.is("_Pragma") && open.is("(") && close.is(")") => {
                    let text = String::from_utf8_lossy(&unescape(&words.text).unwrap_or_default()).into_owned();
                    let words =
                        lexer::lines(&text)?.into_iter().flatten().map(|word| Token { line: token.line, ..word });
                    self.add_pragma(&words.collect::<Vec<_>>())?;
                    after
                }
                _ if ["#", "##", "\\", "\"", "'"].contains(&&*token.text) => {
                    self.record_error(token, format!("there is a stray {} here", token.text));
                    after
                }
                _ => {
                    self.result.tokens.push(token.clone());
                    after
                }
            };
        }
        Ok(())
    }

    /// Removes C++'s `extern "C"`, with its braces if it has any.
    fn drop_linkage(&mut self) {
        let Preprocessed { tokens, pragmas, .. } = &mut self.result;
        let (mut dropped, mut braces) = (BTreeSet::new(), Vec::new());
        for (at, token) in tokens.iter().enumerate() {
            if token.is("\"C\"") && at > 0 && tokens[at - 1].is("extern") {
                dropped.extend([at - 1, at]);
            } else if token.is("{") {
                braces.push(at > 0 && dropped.contains(&(at - 1)) && tokens[at - 1].is_string() && dropped.insert(at));
            } else if token.is("}") && braces.pop() == Some(true) {
                dropped.insert(at);
            }
        }
        let dropped: Vec<_> = dropped.into_iter().collect();
        for (at, words) in std::mem::take(pragmas) {
            pragmas.entry(at - dropped.partition_point(|&it| it < at)).or_default().extend(words);
        }
        let mut indices = 0..;
        tokens.retain(|_| indices.next().is_some_and(|at| dropped.binary_search(&at).is_err()));
    }

    /// Notes a condition on a name that starts with `__` and that the source never defines: the compiler may define it.
    fn note_compilers_macros(&mut self, consumer: Consumer) {
        let own = &self.own_macros;
        let absent = NEVER_DEFINED.iter().chain(DEFINED_ON_GPUS.iter().filter(|_| consumer != Consumer::Gpu));
        let is_the_compilers = |name: &Rc<str>| {
            name.starts_with("__") && !own.contains(name) && !absent.clone().any(|start| name.starts_with(start))
        };
        if let Some((name, &line)) = self.macros.undefined_names.iter().find(|(name, _)| is_the_compilers(name)) {
            let text = format!("it tests {name}, which differs among compilers; test FERRY_ON_GPU instead");
            self.result.undecided.get_or_insert(Problem {
                status: crate::base::status::FERRY_ERROR_COMPILE,
                line,
                text,
            });
        }
    }
}
