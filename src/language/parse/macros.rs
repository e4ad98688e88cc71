//! Macro expansion, with bounds on its depth and its work.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use super::lexer::{self, TOKEN_BYTES, Token};
use super::{MAX_EXPANDED_BYTES, ParseResult, Problem};

const MAX_DEPTH: usize = 100;
/// The most tokens that expansion may handle in one source.
const MAX_WORK: usize = 4 << 20;

struct Macro {
    /// Each parameter's position, or `None` for an object-like macro.
    parameters: Option<HashMap<Rc<str>, usize>>,
    /// Whether the last parameter takes all the arguments that are left.
    is_variadic: bool,
    body: Vec<Token>,
}

/// An item on the stack of input that is still to be expanded.
enum Item {
    Token(Token),
    /// The innermost macro being expanded ends here, and its name may expand again.
    EndOfMacro,
}

#[derive(Default)]
pub(super) struct Macros {
    defined: HashMap<Rc<str>, Rc<Macro>>,
    /// Definitions that are parsed on first use, since most are never used.
    pub(super) lazy_definitions: BTreeMap<&'static str, &'static str>,
    /// The macros being expanded, which do not expand inside themselves.
    active: Vec<Rc<str>>,
    /// The number of tokens that expansion has handled.
    work: usize,
    /// The bytes of the tokens that expansion has made.
    bytes: usize,
    /// The next value of `__COUNTER__`.
    counter: usize,
    /// What `__LINE__` adds to a token's line, with wrapping, to give the line in its own file.
    pub(super) line_offset: usize,
    /// While a condition is expanded, `defined` is an operator.
    pub(super) is_in_condition: bool,
    /// The undefined names that conditions tested, each with the line of its first test.
    pub(super) undefined_names: BTreeMap<Rc<str>, usize>,
    pub(super) depends_on_device: bool,
}

impl Macros {
    /// `definition` is what follows `#define`, and starts with a name.
    pub(super) fn define(&mut self, definition: &[Token]) -> ParseResult<()> {
        let [name, rest @ ..] = definition else { return Ok(()) };
        let mut defined = Macro { parameters: None, is_variadic: false, body: rest.into() };
        if rest.first().is_some_and(|open| open.is("(") && !open.is_spaced) {
            let malformed = || Problem::at(name, format!("macro {} needs a list of names in its brackets", name.text));
            let close = rest.iter().position(|token| token.is(")")).ok_or_else(malformed)?;
            let mut parameters = HashMap::new();
            for parameter in rest[1..close].split(|token| token.is(",")).filter(|_| close > 1) {
                let name = match parameter {
                    _ if defined.is_variadic => return Err(malformed()),
                    [dots] if dots.is("...") => "__VA_ARGS__".into(),
                    [name] if name.is_word() => name.text.clone(),
                    [name, dots] if name.is_word() && dots.is("...") => name.text.clone(),
                    _ => return Err(malformed()),
                };
                defined.is_variadic = parameter[parameter.len() - 1].is("...");
                if parameters.insert(name, parameters.len()).is_some() {
                    return Err(malformed());
                }
            }
            (defined.parameters, defined.body) = (Some(parameters), rest[close + 1..].into());
        }
        self.lazy_definitions.remove(&*name.text);
        self.defined.insert(name.text.clone(), Rc::new(defined));
        Ok(())
    }

    pub(super) fn undefine(&mut self, name: &str) {
        self.lazy_definitions.remove(name);
        self.defined.remove(name);
    }

    pub(super) fn is_defined(&mut self, name: &Token) -> bool {
        let is_defined = self.defined.contains_key(&name.text) || self.lazy_definitions.contains_key(&*name.text);
        if !is_defined {
            self.undefined_names.entry(name.text.clone()).or_insert(name.line);
        }
        is_defined
    }

    pub(super) fn expand(&mut self, tokens: &[Token]) -> ParseResult<Vec<Token>> {
        self.expand_nested(tokens, 0)
    }

    fn expand_nested(&mut self, tokens: &[Token], depth: usize) -> ParseResult<Vec<Token>> {
        let mut input: Vec<_> = tokens.iter().rev().cloned().map(Item::Token).collect();
        let mut output = Vec::new();
        while let Some(token) = self.next(&mut input) {
            if self.is_in_condition && token.is("defined") {
                output.push(self.evaluate_defined(&token, &mut input));
                continue;
            }
            if token.text.starts_with(|first: char| first.is_ascii_uppercase())
                && let Some(definition) = self.lazy_definitions.get(&*token.text)
            {
                self.define(&lexer::lines(definition)?.concat())?;
            }
            let Some(called) = self.defined.get(&token.text).filter(|_| !token.is_painted).cloned() else {
                if self.is_in_condition && token.is_word() {
                    self.is_defined(&token);
                }
                output.push(token);
                continue;
            };
            let arguments = match &called.parameters {
                None => Some(Vec::new()),
                Some(parameters) => self.take_arguments(&mut input, &token, parameters.len(), called.is_variadic)?,
            };
            let Some(arguments) = arguments else {
                output.push(token);
                continue;
            };
            self.count_work(1 + arguments.iter().map(|argument| 1 + argument.len()).sum::<usize>(), 0, depth, &token)?;
            self.depends_on_device |= token.is("FERRY_ON_GPU");
            self.counter += usize::from(token.is("__COUNTER__"));
            let mut replacement = match &*token.text {
                "__LINE__" => vec![token.with_text(&token.line.wrapping_add(self.line_offset).to_string())],
                "__COUNTER__" => vec![token.with_text(&(self.counter - 1).to_string())],
                _ => self.substitute(&called, &arguments, &token, depth)?,
            };
            replacement.iter_mut().take(1).for_each(|first| first.is_spaced = token.is_spaced);
            input.push(Item::EndOfMacro);
            input.extend(replacement.into_iter().rev().map(|token| Item::Token(Token { is_expanded: true, ..token })));
            self.active.push(token.text);
        }
        Ok(output)
    }

    fn next(&mut self, input: &mut Vec<Item>) -> Option<Token> {
        loop {
            match input.pop()? {
                Item::Token(token) => {
                    return Some(Token { is_painted: token.is_painted || self.active.contains(&token.text), ..token });
                }
                Item::EndOfMacro => drop(self.active.pop()),
            }
        }
    }

    /// Evaluates the `defined` operator to 1 or 0. A malformed use gives a token that is not an integer.
    fn evaluate_defined(&mut self, operator: &Token, input: &mut Vec<Item>) -> Token {
        let mut name = self.next(input);
        if name.as_ref().is_some_and(|open| open.is("(")) {
            name = self.next(input).filter(|_| self.next(input).is_some_and(|close| close.is(")")));
        }
        operator.with_text(name.map_or(";", |name| if self.is_defined(&name) { "1" } else { "0" }))
    }

    /// Takes a call's arguments, one list of tokens for each parameter. Returns `None` if no `(` comes next.
    fn take_arguments(
        &mut self,
        input: &mut Vec<Item>,
        call: &Token,
        count: usize,
        is_variadic: bool,
    ) -> ParseResult<Option<Vec<Vec<Token>>>> {
        let Some(first) = self.next(input) else { return Ok(None) };
        if !first.is("(") {
            input.push(Item::Token(first));
            return Ok(None);
        }
        let (mut arguments, mut current, mut open) = (Vec::new(), Vec::new(), 1);
        loop {
            let unclosed = || Problem::at(call, format!("the bracket after macro {} is never closed", call.text));
            let token = self.next(input).ok_or_else(unclosed)?;
            open += i32::from(token.is("(")) - i32::from(token.is(")"));
            match open {
                0 => break,
                1 if token.is(",") && !(is_variadic && arguments.len() + 1 == count) => {
                    arguments.push(std::mem::take(&mut current));
                }
                _ => current.push(token),
            }
        }
        arguments.extend((count > 0 || !arguments.is_empty() || !current.is_empty()).then_some(current));
        arguments.extend((is_variadic && arguments.len() + 1 == count).then(Vec::new));
        if arguments.len() != count {
            let text = format!("macro {} takes {count} arguments, and is given {}", call.text, arguments.len());
            return Err(Problem::at(call, text));
        }
        Ok(Some(arguments))
    }

    fn substitute(
        &mut self,
        called: &Macro,
        arguments: &[Vec<Token>],
        call: &Token,
        depth: usize,
    ) -> ParseResult<Vec<Token>> {
        let position = |token: &Token| called.parameters.as_ref()?.get(&token.text).copied();
        let has_rest = called.is_variadic && arguments.last().is_some_and(|rest| !rest.is_empty());
        let body = without_optional_parts(&called.body, has_rest);
        let mut expanded: Vec<Option<Vec<Token>>> = vec![None; arguments.len()];
        let (mut result, mut last_was_empty) = (Vec::<Token>::new(), true);
        self.count_work(called.body.len(), 0, depth, call)?;
        for (at, token) in body.iter().enumerate() {
            let before = |steps: usize, operator| at >= steps && body[at - steps].is(operator);
            let is_quoted = before(1, "#") && position(token).is_some();
            let follows_paste = before(1 + usize::from(is_quoted), "##");
            let next = body.get(at + 1);
            let mut tokens = match position(token) {
                _ if token.is("##") || (token.is("#") && next.is_some_and(|next| position(next).is_some())) => continue,
                Some(parameter) if is_quoted => vec![call.with_text(&quoted(&arguments[parameter]))],
                Some(parameter) if follows_paste || next.is_some_and(|next| next.is("##")) => {
                    arguments[parameter].clone()
                }
                Some(parameter) => match &expanded[parameter] {
                    Some(known) => known.clone(),
                    None => expanded[parameter].insert(self.expand_nested(&arguments[parameter], depth + 1)?).clone(),
                },
                None => vec![Token { line: call.line, column: call.column, ..(*token).clone() }],
            };
            self.count_work(tokens.len(), tokens.iter().map(|token| token.text.len()).sum(), depth, call)?;
            tokens.iter_mut().take(1).for_each(|first| first.is_spaced = token.is_spaced);
            let is_pasted = follows_paste && !last_was_empty;
            last_was_empty = tokens.is_empty() && !is_pasted;
            let is_rest = called.is_variadic && position(token) == Some(arguments.len() - 1);
            match (result.last_mut().filter(|_| is_pasted), tokens.first()) {
                // GNU's `, ## __VA_ARGS__` pastes nothing, and drops the comma if nothing follows.
                (Some(left), right) if is_rest && left.is(",") => drop(result.pop_if(|_| right.is_none())),
                (Some(left), Some(right)) => {
                    let text = format!("{}{}", left.text, right.text);
                    if lexer::token_len(&text) < text.len() {
                        return Err(Problem::at(call, format!("macro {} pastes {text}, which is no token", call.text)));
                    }
                    *left = left.with_text(&text);
                    self.count_work(0, text.len(), depth, call)?;
                    tokens.remove(0);
                }
                _ => {}
            }
            result.extend(tokens);
        }
        Ok(result)
    }

    /// Counts work towards the limits on expansion, and fails past them.
    fn count_work(&mut self, tokens: usize, bytes: usize, depth: usize, call: &Token) -> ParseResult<()> {
        let doubles = |before: usize, more: usize| (before + more + 256).ilog2() > (before + 256).ilog2();
        let grows = doubles(self.work, tokens) || doubles(self.bytes, bytes);
        (self.work, self.bytes) = (self.work + tokens, self.bytes + bytes);
        if self.work > MAX_WORK || self.bytes > MAX_EXPANDED_BYTES / 2 || depth.max(self.active.len()) > MAX_DEPTH {
            let text = format!(
                "macros may nest {MAX_DEPTH} deep and expand to {MAX_WORK} tokens or 8 MiB, and {} goes past that",
                call.text
            );
            return Err(Problem::past_limit(call, text));
        }
        if grows { Problem::check_memory(self.work * TOKEN_BYTES + 8 * self.bytes, call.line) } else { Ok(()) }
    }
}

/// Keeps the contents of each `__VA_OPT__(...)` if there are variadic arguments, and drops them otherwise.
fn without_optional_parts(mut body: &[Token], has_rest: bool) -> Vec<&Token> {
    let mut kept = Vec::new();
    while let Some(token) = body.split_off_first() {
        let is_optional = token.is("__VA_OPT__") && body.first().is_some_and(|open| open.is("("));
        if !is_optional {
            kept.push(token);
            continue;
        }
        let close = lexer::closing(body).unwrap_or(body.len());
        kept.extend(body[1..close].iter().filter(|_| has_rest));
        body = body.get(close + 1..).unwrap_or_default();
    }
    kept
}

fn quoted(tokens: &[Token]) -> String {
    format!("\"{}\"", lexer::join(tokens).replace('\\', "\\\\").replace('"', "\\\""))
}
