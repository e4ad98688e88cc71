//! Checks a source as C, in one pass, so that it means the same to a C compiler and to the GPUs' C++ compilers.
//!
//! The checker builds no syntax tree. As it goes, it edits the tokens where the languages differ, and collects the
//! facts that loops and launches need. The compilers still decide what is an error: a declaration that the checker
//! cannot parse goes to them unchanged, with a warning.

mod call;
mod complex;
mod ctype;
mod declaration;
mod declarator;
pub(crate) mod edits;
mod expression;
pub(crate) mod facts;
mod flow;
mod initial_value;
mod initializer;
mod names;
mod operand;
mod shapes;
pub(crate) mod signatures;
mod statement;
mod tagged;
mod team_loop;
mod teams;
mod updates;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

use ctype::Type;
use edits::Edits;
use facts::{Function, KernelFacts, Site};
use flow::{Flow, Link, Node};
use initial_value::InitialValue;
pub(crate) use names::ATOMICS;
use statement::Body;
use tagged::Tagged;
use team_loop::TeamLoop;

use super::parse::constant::Constant;
use super::parse::lexer::{TOKEN_BYTES, Token, nesting};
use super::parse::preprocess::Preprocessed;
use super::parse::{MAX_EXPANDED_BYTES, ParseResult, Problem, Signature, take_statement};
use crate::backend::cpu::stack;

/// The deepest nesting of brackets, statements, operators and types.
const MAX_NESTING: usize = 1000;
/// The deepest nesting of brackets that clang accepts.
const PORTABLE_NESTING: usize = 256;
/// The deepest recursion. The checker recurses several times for one bracket.
const MAX_DEPTH: usize = 4 * MAX_NESTING;
/// At this depth of recursion, the checker switches to a stack of its own.
const OWN_STACK_DEPTH: usize = 32;
const STACK_BYTES: usize = 64 << 20;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Dialect {
    Cpu,
    /// For the CPU, with a bounds check before each access to an array.
    CheckedCpu,
    Gpu,
}

/// The optional parts of the language that a source uses.
#[derive(Clone, Copy, Default)]
pub(crate) struct Features {
    pub(crate) teams: bool,
    pub(crate) complex: bool,
}

/// A checked source, translated for one kind of compiler.
pub(crate) struct Checked {
    pub(crate) code: String,
    pub(crate) features: Features,
    /// The functions that the source defines. In `code`, their names end in [`edits::RENAMED`].
    pub(crate) functions: BTreeSet<Rc<str>>,
    /// The facts about each kernel, in the order of the signatures.
    pub(crate) facts: Vec<KernelFacts>,
    /// For [`Dialect::CheckedCpu`], the checked accesses. `code` refers to them by index.
    pub(crate) sites: Vec<Site>,
    /// The first thing that may not work on every device.
    pub(crate) warning: Option<Problem>,
    /// The first thing that is wrong on every device, although a compiler may accept it.
    pub(crate) refusal: Option<Problem>,
    /// Whether it has teams or other things that no compiler takes as they are written.
    pub(crate) needs_translation: bool,
}

/// Why the checker stopped reading a declaration.
enum Stop {
    /// The current token is not C that the checker knows.
    Unrecognized,
    PastLimit(Problem),
}

type CheckResult<T> = Result<T, Stop>;

#[derive(Clone)]
enum Symbol {
    Type(Type),
    Variable(Variable),
    Function(usize, Type),
    Enumerator(Option<Constant>),
}

#[derive(Clone)]
struct Variable {
    ty: Type,
    /// The node for its address.
    address: Node,
    /// The node for the pointer that it holds.
    contents: Node,
    /// Its initialiser, if it is a constant.
    known: Option<Rc<InitialValue>>,
    /// Whether its value is certainly unknown at compile time.
    is_runtime: bool,
    /// For a parameter with a shape: an expression for the bound of its first index, if that is known.
    length: Option<Rc<str>>,
    is_shaped: bool,
}

#[derive(Default)]
struct Scope {
    symbols: HashMap<Rc<str>, Symbol>,
    tags: HashMap<Rc<str>, usize>,
}

/// How the current expression is evaluated.
#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Run,
    /// C needs a constant here, and accepts fewer expressions as constants than C++ does.
    Constant,
    /// Only its type is used.
    Unevaluated,
}

struct Checker<'a> {
    tokens: &'a [Token],
    /// The index of the current token.
    cursor: usize,
    /// For each opening bracket, the index of its closing bracket, or the number of tokens if it has none.
    closers: Vec<usize>,
    depth: usize,
    dialect: Dialect,
    mode: Mode,
    edits: Edits<'a>,
    scopes: Vec<Scope>,
    tagged: Vec<Tagged>,
    functions: Vec<Function>,
    function_ids: HashMap<Rc<str>, usize>,
    body: Body,
    /// The first token of the current declaration or statement.
    statement_start: usize,
    flow: Flow,
    /// The static variables that are not `const`, which all iterations would share: each one's address and name token.
    statics: Vec<(Node, usize)>,
    /// The addresses of the `FERRY_SHARED` variables.
    shared: HashSet<Node>,
    /// The addresses of all variables.
    variables: Vec<Node>,
    has_team_kernel: bool,
    team_loops: Vec<TeamLoop>,
    features: Features,
    /// The variables that keep the lengths of the current function's parameters.
    length_definitions: String,
    /// The last token that no compiler takes as it is written.
    last_translated: Option<usize>,
    /// Counts the uses of values that no compiler can know.
    runtime_reads: usize,
    /// Whether the source sets the layout of some structure itself.
    has_own_layouts: bool,
    sites: Vec<Site>,
    warning: Option<Problem>,
    refusal: Option<Problem>,
    /// Whether the checker could parse every declaration.
    is_fully_parsed: bool,
}

pub(crate) fn check(source: &Preprocessed, kernels: &[Signature], dialect: Dialect) -> ParseResult<Checked> {
    let mut checker = read(source, dialect)?;
    checker.check_pragmas(source);
    checker.refuse_shared_variables();
    checker.refuse_missing_results();
    let (facts, assertions) = checker.facts(kernels);
    let typedefs = checker.structure_types(kernels);
    let code = checker.edits.render(source, dialect) + &assertions + &typedefs;
    let Checker { edits, sites, warning, refusal, last_translated, features, .. } = checker;
    let needs_translation = last_translated.is_some() || source.needs_translation;
    Ok(Checked { code, features, functions: edits.into_defined(), facts, sites, warning, refusal, needs_translation })
}

/// Fills in the sizes and shapes of the kernels' parameters.
pub(crate) fn complete_signatures(source: &Preprocessed, kernels: &mut [Signature]) -> ParseResult<()> {
    Problem::check_memory(source.tokens.len() * TOKEN_BYTES, 1)?;
    read(source, Dialect::Cpu)?.complete(kernels)
}

fn read(source: &Preprocessed, dialect: Dialect) -> ParseResult<Checker<'_>> {
    let tokens = source.tokens.as_slice();
    let (closers, warning) = match_brackets(tokens)?;
    let mut checker = Checker {
        tokens,
        cursor: 0,
        edits: Edits::new(tokens, &closers),
        closers,
        depth: 0,
        dialect,
        mode: Mode::Run,
        scopes: vec![Scope::default()],
        tagged: Vec::new(),
        functions: Vec::new(),
        function_ids: HashMap::new(),
        body: Body::default(),
        statement_start: 0,
        flow: Flow::new(),
        statics: Vec::new(),
        shared: HashSet::new(),
        variables: Vec::new(),
        has_team_kernel: tokens.iter().any(|token| token.is("FERRY_TEAM_KERNEL")),
        team_loops: Vec::new(),
        features: Features::default(),
        length_definitions: String::new(),
        last_translated: None,
        runtime_reads: 0,
        has_own_layouts: source.pragmas.values().flatten().any(|words| words[0].is("pack")),
        sites: Vec::new(),
        warning,
        refusal: None,
        is_fully_parsed: true,
    };
    checker.read_file()?;
    checker.link_indirect_calls();
    Ok(checker)
}

fn too_deep(token: &Token) -> Problem {
    let text = format!(
        "brackets and statements may nest {MAX_NESTING} deep, and structures {}; give some parts names of their own",
        tagged::MAX_RECORD_DEPTH
    );
    Problem::past_limit(token, text)
}

/// Returns each bracket's closing bracket, and a warning if brackets nest too deep for clang.
fn match_brackets(tokens: &[Token]) -> ParseResult<(Vec<usize>, Option<Problem>)> {
    let (mut closers, mut open, mut deep) = (vec![tokens.len(); tokens.len()], Vec::new(), None);
    for (at, token) in tokens.iter().enumerate() {
        match nesting(token) {
            1 if open.len() == MAX_NESTING => return Err(too_deep(token)),
            1 => open.push(at),
            -1 => open.pop().into_iter().for_each(|opener| closers[opener] = at),
            _ => {}
        }
        deep = deep.or((open.len() > PORTABLE_NESTING).then_some(token));
    }
    Ok((closers, deep.map(|token| Problem::at(token, format!("clang takes brackets only {PORTABLE_NESTING} deep")))))
}

impl<'a> Checker<'a> {
    fn read_file(&mut self) -> ParseResult<()> {
        while self.cursor < self.tokens.len() {
            let start = self.cursor;
            (self.statement_start, self.length_definitions) = (start, String::new());
            match if self.eat(";") { Ok(()) } else { self.declaration() } {
                Ok(()) => {}
                Err(Stop::PastLimit(problem)) => return Err(problem),
                Err(Stop::Unrecognized) => {
                    let word = self.token(self.cursor).text.clone();
                    let text = format!("what stands at `{word}` is not C that ferry can read");
                    let end = start + take_statement(&mut &self.tokens[start..]).len();
                    let has_team = (start..end).any(|at| self.is_team_marker(at) || self.is_team_loop(at));
                    if has_team || self.last_translated.is_some_and(|at| at >= start) {
                        // A compiler would complain of what ferry has not translated, and hide the real mistake.
                        self.refuse(
                            self.cursor,
                            format!("{text}; is a `;` or a bracket missing, or a type's name misspelt?"),
                        );
                    }
                    self.warn(self.cursor, text);
                    self.cursor = end.max(self.cursor.min(self.tokens.len()));
                    self.edits.forget(start..self.cursor);
                    self.scopes.truncate(1);
                    (self.depth, self.mode, self.body, self.is_fully_parsed) = (0, Mode::Run, Body::default(), false);
                }
            }
        }
        Ok(())
    }

    fn check_pragmas(&mut self, source: &Preprocessed) {
        for words in source.pragmas.values().flatten() {
            if let [omp, kind, ..] = words.as_slice()
                && omp.is("omp")
                && (kind.is("atomic") || kind.is("critical"))
            {
                let text = format!("#pragma omp {} does nothing in a kernel; use ferry_atomic_add", kind.text);
                self.warning = Some(Problem::at(omp, text));
            }
        }
    }

    /// A call through a pointer may reach any function whose address is taken.
    fn link_indirect_calls(&mut self) {
        for function in self.functions.iter().filter(|function| function.is_pointed_to) {
            for (position, &parameter) in function.parameters.iter().enumerate() {
                let given = self.flow.indirect_parameter(position);
                self.flow.link(given, parameter, Link::Writable);
            }
        }
    }

    fn refuse_shared_variables(&mut self) {
        let find =
            |written: HashSet<Node>| self.statics.iter().find(|(address, _)| written.contains(address)).map(|it| it.1);
        let (definitely, perhaps) = (find(self.flow.written(true)), find(self.flow.written(false)));
        let remedy = "so iterations would race for it; remove `static` to give each its own, or pass an array";
        if let Some(name) = definitely {
            self.refuse(name, format!("{} is static and is written, {remedy}", self.text_at(name)));
        } else if let Some(name) = perhaps {
            self.warning = None;
            self.warn(
                name,
                format!(
                    "{} is static and may be written, {remedy}. If it is not, declare it const",
                    self.text_at(name)
                ),
            );
        }
    }

    fn refuse_missing_results(&mut self) {
        let mut used = self.functions.iter().filter(|function| function.is_result_used);
        if let Some((name, end)) = used.find_map(|function| Some((function.name, function.end_without_return?))) {
            self.refuse(end, format!("{} returns no value, but one is used; add a return", self.text_at(name)));
        }
    }

    /// Past the end, this returns the last token. There is one, since every source has a kernel.
    fn token(&self, at: usize) -> &'a Token {
        &self.tokens[at.min(self.tokens.len() - 1)]
    }

    /// A token's text, or the empty string past the end.
    fn text_at(&self, at: usize) -> &'a str {
        self.tokens.get(at).map_or("", |token| &token.text)
    }

    fn peek(&self) -> &'a str {
        self.text_at(self.cursor)
    }

    fn eat(&mut self, text: &str) -> bool {
        let is_there = self.peek() == text;
        self.cursor += usize::from(is_there);
        is_there
    }

    fn expect(&mut self, text: &str) -> CheckResult<()> {
        if self.eat(text) { Ok(()) } else { Err(Stop::Unrecognized) }
    }

    fn is_name_at(&self, at: usize) -> bool {
        self.tokens.get(at).is_some_and(|token| token.is_word() && !names::is_keyword(&token.text))
    }

    /// Reads an identifier, and returns its token's index.
    fn name(&mut self) -> CheckResult<usize> {
        if !self.is_name_at(self.cursor) {
            return Err(Stop::Unrecognized);
        }
        self.cursor += 1;
        Ok(self.cursor - 1)
    }

    /// Skips the current bracket and its contents, and returns their range.
    fn skip_brackets(&mut self) -> CheckResult<Range<usize>> {
        let (start, close) = (self.cursor, self.closers.get(self.cursor).copied().unwrap_or(self.tokens.len()));
        if close == self.tokens.len() {
            return Err(Stop::Unrecognized);
        }
        self.cursor = close + 1;
        Ok(start..self.cursor)
    }

    /// Runs `read` one level deeper. All of the checker's recursion passes through here, which bounds its stack.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> CheckResult<T>) -> CheckResult<T> {
        if self.depth > MAX_DEPTH {
            return Err(Stop::PastLimit(too_deep(self.token(self.cursor))));
        }
        self.check_growth()?;
        self.depth += 1;
        let result = match self.depth {
            OWN_STACK_DEPTH => stack::run_on_own(STACK_BYTES, || read(self))
                .map_err(|error| Stop::PastLimit(Problem::from_error(&error, self.token(self.cursor).line)))?,
            _ => read(self),
        }?;
        self.depth -= 1;
        Ok(result)
    }

    fn check_growth(&self) -> CheckResult<()> {
        if self.edits.bytes() > 2 * MAX_EXPANDED_BYTES {
            let text = "the source grows past 32 MiB on its way to the compiler; split it".into();
            return Err(Stop::PastLimit(Problem::past_limit(self.token(self.cursor), text)));
        }
        Ok(())
    }

    fn in_mode<T>(&mut self, mode: Mode, read: impl FnOnce(&mut Self) -> CheckResult<T>) -> CheckResult<T> {
        let outer = std::mem::replace(&mut self.mode, mode);
        let result = read(self);
        self.mode = outer;
        result
    }

    fn scoped<T>(&mut self, read: impl FnOnce(&mut Self) -> CheckResult<T>) -> CheckResult<T> {
        let live_bytes = self.body.live_bytes;
        self.scopes.push(Scope::default());
        let result = read(self)?;
        self.scopes.pop();
        self.body.live_bytes = live_bytes;
        Ok(result)
    }

    fn symbol(&self, name: &str) -> Option<&Symbol> {
        self.scopes.iter().rev().find_map(|scope| scope.symbols.get(name))
    }

    fn declare(&mut self, name: usize, symbol: Symbol) {
        self.edits.note_declared(name);
        if let Some(scope) = self.scopes.last_mut() {
            scope.symbols.insert(self.tokens[name].text.clone(), symbol);
        }
    }

    fn is_for_gpu(&self) -> bool {
        self.dialect == Dialect::Gpu
    }

    fn warn(&mut self, at: usize, text: impl Into<String>) {
        if self.warning.is_none() {
            self.warning = Some(Problem::at(self.token(at), text.into()));
        }
    }

    fn refuse(&mut self, at: usize, text: String) {
        if self.refusal.is_none() {
            self.refusal = Some(Problem::at(self.token(at), text));
        }
    }
}
