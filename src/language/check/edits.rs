//! Records edits to a source's tokens, and renders the text that a compiler gets.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt::Write;
use std::ops::Range;
use std::rc::Rc;

use super::{Dialect, names};
use crate::language::parse::lexer::Token;
use crate::language::parse::preprocess::{Preprocessed, file_literal};

/// The suffix of every renamed identifier. Removing it from a compiler's log restores the user's names.
pub(crate) const RENAMED: &str = "_ferry_";

#[derive(Default)]
struct Edit {
    before: String,
    instead: Option<String>,
    after: String,
}

pub(super) struct Edits<'a> {
    tokens: &'a [Token],
    edits: BTreeMap<usize, Edit>,
    /// Declarations to insert before a statement, keyed by the statement's first token.
    hoisted: BTreeMap<usize, String>,
    /// The size of all the text generated so far, including text that was later replaced.
    bytes: usize,
    declared: BTreeSet<Rc<str>>,
    /// The functions that have a body in the source. They are all renamed, since any name may be a compiler's built-in.
    defined: BTreeSet<Rc<str>>,
    /// The tokens that refer to the prelude's names. They are never renamed, even if the source reuses the name.
    provided: HashSet<usize>,
}

/// Renames a word if it is a keyword of C++.
pub(crate) fn unreserved(word: &str) -> Cow<'_, str> {
    if names::is_cpp_keyword(word) { format!("{word}{RENAMED}").into() } else { word.into() }
}

impl<'a> Edits<'a> {
    pub(super) fn new(tokens: &'a [Token], closers: &[usize]) -> Self {
        let (mut defined, mut at) = (BTreeSet::new(), 0);
        while let Some(token) = tokens.get(at) {
            let is = |at: usize, text| tokens.get(at).is_some_and(|token: &Token| token.is(text));
            if is(at + 1, "(") && is(closers[at + 1] + 1, "{") && token.is_word() && !names::is_keyword(&token.text) {
                defined.insert(token.text.clone());
            }
            at = if token.is("{") { closers[at] } else { at } + 1;
        }
        let (edits, hoisted, declared, provided) = Default::default();
        Self { tokens, edits, hoisted, bytes: 0, declared, defined, provided }
    }

    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(super) fn count(&mut self, bytes: usize) {
        self.bytes += bytes;
    }

    pub(super) fn is_defined(&self, function: &str) -> bool {
        self.defined.contains(function)
    }

    pub(super) fn note_declared(&mut self, at: usize) {
        self.declared.insert(self.tokens[at].text.clone());
    }

    pub(super) fn note_provided(&mut self, at: usize) {
        self.provided.insert(at);
    }

    pub(super) fn into_defined(self) -> BTreeSet<Rc<str>> {
        self.defined
    }

    /// The name in the generated code of something that the source declares.
    pub(super) fn name<'b>(&self, word: &'b str) -> Cow<'b, str> {
        let is_renamed = self.defined.contains(word) || (self.declared.contains(word) && names::is_taken(word));
        if is_renamed { format!("{word}{RENAMED}").into() } else { unreserved(word) }
    }

    /// Puts text around these tokens, outside any earlier edits to them.
    pub(super) fn wrap(&mut self, tokens: &Range<usize>, before: &str, after: &str) {
        self.bytes += before.len() + after.len();
        self.edits.entry(tokens.start).or_default().before.insert_str(0, before);
        self.edits.entry(tokens.end - 1).or_default().after.push_str(after);
    }

    pub(super) fn replace(&mut self, tokens: Range<usize>, text: impl Into<String>) {
        let mut text = text.into();
        self.bytes += text.len() + tokens.len();
        for at in tokens.clone() {
            self.edits.insert(at, Edit { instead: Some(std::mem::take(&mut text)), ..Edit::default() });
            if at > tokens.start {
                self.hoisted.remove(&at);
            }
        }
    }

    /// Replaces these tokens, and keeps what has been put before the first and after the last.
    pub(super) fn substitute(&mut self, tokens: Range<usize>, text: &str) {
        let before = self.edits.get(&tokens.start).map(|edit| edit.before.clone()).unwrap_or_default();
        let after = self.edits.get(&(tokens.end - 1)).map(|edit| edit.after.clone()).unwrap_or_default();
        self.replace(tokens.clone(), text);
        self.wrap(&tokens, &before, &after);
    }

    /// These tokens with no edits but the renaming.
    pub(super) fn plain_text(&self, tokens: &Range<usize>) -> String {
        self.tokens[tokens.clone()].iter().map(|token| format!("{} ", self.name(&token.text))).collect()
    }

    pub(super) fn hoist(&mut self, statement_start: usize, declaration: &str) {
        self.bytes += declaration.len();
        self.hoisted.entry(statement_start).or_default().push_str(declaration);
    }

    /// If anything was hoisted to the token `from` inside a statement, puts it before that statement, in a block with it.
    pub(super) fn hoist_further(&mut self, from: usize, statement: Range<usize>) {
        if let Some(declarations) = self.hoisted.remove(&from) {
            self.hoist(statement.start, &format!("{{ {declarations}"));
            self.wrap(&statement, "", "}");
        }
    }

    /// Discards the edits from the first of these tokens on.
    pub(super) fn forget(&mut self, tokens: Range<usize>) {
        self.edits.split_off(&tokens.start);
        self.hoisted.split_off(&tokens.start);
    }

    fn piece(&self, at: usize) -> Cow<'_, str> {
        let token = &self.tokens[at];
        let own = || match token.is_word() && !self.provided.contains(&at) {
            true => self.name(&token.text),
            false => Cow::from(&*token.text),
        };
        let Some(Edit { before, instead, after }) = self.edits.get(&at) else { return own() };
        format!("{before}{}{after}", instead.as_deref().map_or_else(own, Cow::from)).into()
    }

    /// The edited text of these tokens, on one line.
    pub(super) fn text(&self, tokens: &Range<usize>) -> String {
        let hoisted = |at: usize| self.hoisted.get(&at).filter(|_| at > tokens.start).map_or("", String::as_str);
        tokens.clone().map(|at| format!("{}{} ", hoisted(at), self.piece(at))).collect()
    }

    /// Renders the edited source. Each token keeps its line, and its column where possible.
    pub(super) fn render(&self, source: &Preprocessed, dialect: Dialect) -> String {
        let mut code = String::new();
        // The compilers and their headers have macros with ordinary names, such as `linux`.
        for name in self.declared.iter().filter(|name| !name.starts_with("__") && self.name(name) == ***name) {
            let _ = writeln!(code, "#undef {name}");
        }
        let (mut location, mut line_start, mut source_line, mut joins_at) = (None, 0, 0, None);
        for (at, token) in self.tokens.iter().enumerate() {
            // A pragma for a team's loop would no longer stand before a `for`.
            let is_team_loop = token.is("FERRY_TEAM_FOR") && self.edits.contains_key(&at);
            let pragmas = source.pragmas.get(&at).filter(|_| !is_team_loop).into_iter().flatten();
            let mut pragmas = pragmas.filter(|words| dialect != Dialect::Gpu || !words[0].is("omp")).peekable();
            if pragmas.peek().is_some() {
                code += self.hoisted.get(&at).map_or("", String::as_str);
                pragmas.for_each(|words| code += &self.pragma(words, source));
                location = None;
            } else if let Some(hoisted) = self.hoisted.get(&at) {
                code.extend([" ", hoisted]);
            }
            // A macro's arguments may come out of order.
            source_line = source_line.max(token.line);
            let (file, line) = source.line_map.locate(source_line);
            let _ = match location {
                Some((old_file, old)) if old_file == file && (old..old + 8).contains(&line) => {
                    code.write_str(&"\n".repeat(line - old))
                }
                Some((old_file, _)) if old_file == file => write!(code, "\n#line {line}\n"),
                _ => write!(code, "\n#line {line} {}\n", file_literal(file)),
            };
            if location != Some((file, line)) {
                (location, line_start) = (Some((file, line)), code.len());
            }
            let is_as_written = !token.is_expanded && !self.edits.contains_key(&at) && !self.hoisted.contains_key(&at);
            let is_joined = is_as_written && joins_at == Some((token.line, token.column as usize));
            let gap = (token.column as usize).saturating_sub(code.len() - line_start);
            code.extend(std::iter::repeat_n(
                ' ',
                if is_joined { 0 } else { gap.max(usize::from(code.len() > line_start)) },
            ));
            code += &self.piece(at);
            joins_at = is_as_written.then_some((token.line, token.column as usize + token.text.len()));
        }
        let last = source.pragmas.get(&self.tokens.len()).into_iter().flatten().filter(|words| !words[0].is("omp"));
        code.extend(last.map(|words| self.pragma(words, source)));
        code + "\n"
    }

    /// Renders a pragma. Only the words inside its brackets can be the source's names, so only they are renamed.
    fn pragma(&self, words: &[Token], source: &Preprocessed) -> String {
        let (file, line) = source.line_map.locate(words[0].line);
        let mut text = format!("\n#line {line} {}\n#pragma", file_literal(file));
        let mut depth = 0;
        for word in words.iter().filter(|word| !word.is("\\")) {
            depth += crate::language::parse::lexer::nesting(word);
            let is_name = depth > 0 && word.is_word() && self.declared.contains(&word.text);
            let is_operator = text.ends_with("reduction (");
            text.extend([" ", &if is_name && !is_operator { self.name(&word.text) } else { Cow::from(&*word.text) }]);
        }
        text
    }
}
