//! The preprocessor's `#include`, and the macros that come from outside a source.

use std::path::Path;

use super::lexer::{self, Token};
use super::preprocess::{Preprocessor, file_literal};
use super::{MAX_EXPANDED_BYTES, ParseResult, Problem};

/// The prelude provides what these headers declare, so including them changes nothing. GPU compilers have no headers.
const PROVIDED_HEADERS: [&str; 6] = ["math.h", "stdint.h", "stddef.h", "stdbool.h", "float.h", "limits.h"];
/// It provides a part of these, which a header that is shared with the host often includes.
const PARTLY_PROVIDED: [&str; 6] =
    ["<stdio.h>", "<stdlib.h>", "<string.h>", "<ferry.h>", "\"ferry.h\"", "<inttypes.h>"];
/// The functions of `complex.h` that are provided, by their result. Each also has a form that ends in `f`.
pub(crate) const COMPLEX_TO_REAL: [&str; 4] = ["creal", "cimag", "cabs", "carg"];
pub(crate) const COMPLEX_TO_COMPLEX: [&str; 10] =
    ["conj", "cexp", "clog", "csqrt", "csin", "ccos", "ctan", "csinh", "ccosh", "ctanh"];
const COMPLEX_MACROS: &str =
    "complex _Complex\nI FERRY_I\n_Complex_I FERRY_I\nCMPLX ferry_cmplx\nCMPLXF ferry_cmplxf\n";

const MAX_DEPTH: usize = 50;
const MAX_INCLUSIONS: usize = 10_000;
/// A header with an include guard is entered at most twice at a time.
const MAX_ENTRIES: usize = 3;

/// Whether a line includes a header that is provided, and that defines no macro.
pub(crate) fn includes_provided(line: &[Token]) -> bool {
    matches!(line, [hash, directive, header @ ..] if hash.is("#") && directive.is("include") && is_provided(&lexer::join(header)))
}

fn is_provided(spelling: &str) -> bool {
    PROVIDED_HEADERS.contains(&spelling.trim_matches(['<', '>', '"', ' '])) || PARTLY_PROVIDED.contains(&spelling)
}

impl Preprocessor<'_> {
    /// Defines the macros of the options. Each is read by itself, so none can affect what follows it.
    pub(super) fn define_options(&mut self) -> ParseResult<()> {
        for define in &self.headers.options.defines {
            let (name, value) = define.split_once('=').unwrap_or((define, "1"));
            let malformed = || Problem {
                status: crate::base::status::FERRY_ERROR_INVALID_ARGUMENT,
                line: 1,
                text: format!("the define {define:?} is not NAME or NAME=VALUE, on one line"),
            };
            let read = |text: &str| lexer::lines(text).map(|lines| lines.concat()).map_err(|_| malformed());
            let is_name = match &read(name)?[..] {
                [word] => word.is_word(),
                [word, open, .., close] => word.is_word() && open.is("(") && !open.is_spaced && close.is(")"),
                _ => false,
            };
            if !is_name || define.contains(['\n', '\r']) {
                return Err(malformed());
            }
            self.macros.define(&[read(name)?, read(value)?].concat())?;
            self.result.needs_translation = true;
        }
        Ok(())
    }

    /// Runs the `#include` in `line`, of a file in `folder`. Returns the number of lines that it adds.
    pub(super) fn include(&mut self, line: &[Token], folder: &Path) -> ParseResult<usize> {
        let (directive, last_line) = (&line[1], line[line.len() - 1].line);
        self.flush()?;
        let is_macro = line.get(2).is_some_and(Token::is_word);
        let spelling = lexer::join(&if is_macro { self.macros.expand(&line[2..])? } else { line[2..].into() });
        if is_provided(&spelling) {
            return Ok(0);
        }
        self.result.needs_translation = true;
        let (name, beside) = match spelling.as_bytes() {
            b"<complex.h>" | b"\"complex.h\"" => return self.define_complex().map(|()| 0),
            [b'"', _, .., b'"'] => (&spelling[1..spelling.len() - 1], Some(folder)),
            [b'<', _, .., b'>'] => (&spelling[1..spelling.len() - 1], None),
            _ => return Err(Problem::at(directive, "#include needs a file's name, in quotes or in <>".into())),
        };
        let header = self.headers.find(name, beside).map_err(|error| {
            let mut problem = Problem::from_error(&error, directive.line);
            if beside.is_none() && problem.status == crate::base::status::FERRY_ERROR_COMPILE {
                let provided = PROVIDED_HEADERS.join(", ");
                problem.text += &format!(". GPU compilers have no headers; ferry provides {provided} and complex.h");
            }
            problem
        })?;
        if self.included_once.contains(&header.identity) {
            return Ok(0);
        }
        let is_same = |open: &&std::sync::Arc<super::headers::Header>| open.identity == header.identity;
        if self.open_headers.iter().filter(is_same).count() == MAX_ENTRIES {
            let circle = self.open_headers.iter().rposition(|open| is_same(&open)).unwrap_or(0);
            let paths = self.open_headers[circle..].iter().chain([&header]).map(|it| it.path.display().to_string());
            let chain = paths.collect::<Vec<_>>().join(" includes ");
            return Err(Problem::at(
                directive,
                format!("this #include is circular: {chain}; add #pragma once or a guard"),
            ));
        }
        (self.inclusions, self.included_bytes) = (self.inclusions + 1, self.included_bytes + header.text.len());
        if self.open_headers.len() == MAX_DEPTH
            || self.inclusions > MAX_INCLUSIONS
            || self.included_bytes > MAX_EXPANDED_BYTES / 4
        {
            let text = format!(
                "includes may nest {MAX_DEPTH} deep, and add up to {MAX_INCLUSIONS} files or 4 MiB, and {name} goes past that; \
                 add #pragma once to headers, and pass tables as arrays"
            );
            return Err(Problem::past_limit(directive, text));
        }

        // The header's lines are numbered on from the directive's, so that every token has a line of its own.
        let (file, next) = self.result.line_map.locate(last_line + 1);
        let (file, path) = (file.to_owned(), header.path.display().to_string());
        self.enter_file(last_line + 1, &path, 1)?;
        self.open_headers.push(header.clone());
        let lines =
            lexer::lines(&header.text).map_err(|problem| Problem { line: problem.line + last_line, ..problem })?;
        self.keep_own_names(&lines);
        let nested = self.read_lines(lines, last_line, header.path.parent().unwrap_or(folder))?;
        self.open_headers.pop();
        let added = nested + header.text.matches('\n').count() + 1;
        self.enter_file(last_line + added + 1, &file, next).map(|()| added)
    }

    /// From `line` on, the tokens come from `file`, starting at its line `first`.
    fn enter_file(&mut self, line: usize, file: &str, first: usize) -> ParseResult<()> {
        self.result.line_map.0.insert(line, (file.into(), first));
        self.macros.line_offset = first.wrapping_sub(line);
        self.macros.define(&lexer::lines(&format!("__FILE__ {}", file_literal(file)))?.concat())
    }

    /// The names of `complex.h` exist only after it is included. They stand for the prelude's.
    fn define_complex(&mut self) -> ParseResult<()> {
        if std::mem::replace(&mut self.has_complex, true) {
            return Ok(());
        }
        let functions = COMPLEX_TO_REAL.iter().chain(&COMPLEX_TO_COMPLEX).chain(&["cpow"]);
        let renames: String = functions.map(|name| format!("{name} ferry_{name}\n{name}f ferry_{name}f\n")).collect();
        lexer::lines(&(renames + COMPLEX_MACROS))?.iter().try_for_each(|definition| self.macros.define(definition))
    }
}
