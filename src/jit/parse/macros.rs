//! Macro expansion, with bounds on its depth and its work.

use std::collections::HashMap;
use std::rc::Rc;

use super::lexer::{Token, split_at_commas};
use super::{Parsed, Problem};

const MAX_DEPTH: usize = 100;
/// The most tokens that expansion may handle in one source.
const MAX_WORK: usize = 4 << 20;

struct Macro {
    /// `None` for an object-like macro. A last parameter of `...` is called `__VA_ARGS__`.
    parameters: Option<Vec<Rc<str>>>,
    body: Vec<Token>,
}

/// What is still to be read, the next item last.
enum Item {
    Token(Token),
    /// The innermost macro being expanded ends here, and its name may expand again.
    EndOfMacro,
}

#[derive(Default)]
pub(super) struct Macros {
    defined: HashMap<Rc<str>, Rc<Macro>>,
    /// The macros being expanded, which do not expand inside themselves.
    active: Vec<Rc<str>>,
    work: usize,
}

impl Macros {
    /// `definition` is what follows `#define`.
    pub(super) fn define(&mut self, definition: &[Token]) {
        let [name, rest @ ..] = definition else { return };
        let has_parameters = rest.first().is_some_and(|open| open.is("(") && open.place.start == name.place.end);
        let close = rest.iter().position(|token| token.is(")")).filter(|_| has_parameters);
        let parameter = |token: &Token| if token.is("...") { "__VA_ARGS__".into() } else { token.text.clone() };
        let parameters =
            close.map(|close| rest[1..close].iter().filter(|token| !token.is(",")).map(parameter).collect());
        let body = rest[close.map_or(0, |close| close + 1)..].into();
        self.defined.insert(name.text.clone(), Rc::new(Macro { parameters, body }));
    }

    pub(super) fn undefine(&mut self, name: &str) {
        self.defined.remove(name);
    }

    pub(super) fn is_defined(&self, name: &str) -> bool {
        self.defined.contains_key(name)
    }

    pub(super) fn expand(&mut self, tokens: &[Token]) -> Parsed<Vec<Token>> {
        self.expand_nested(tokens, 0)
    }

    fn expand_nested(&mut self, tokens: &[Token], depth: usize) -> Parsed<Vec<Token>> {
        let mut input: Vec<_> = tokens.iter().rev().cloned().map(Item::Token).collect();
        let mut output = Vec::new();
        while let Some(token) = self.next(&mut input) {
            let Some(called) = self.defined.get(&token.text).filter(|_| !self.active.contains(&token.text)).cloned()
            else {
                output.push(token);
                continue;
            };
            let arguments = match called.parameters {
                None => Some(Vec::new()),
                Some(_) => self.take_arguments(&mut input),
            };
            let Some(arguments) = arguments else {
                output.push(token);
                continue;
            };
            self.spend(1 + arguments.len(), depth, &token)?;
            let replacement = self.substitute(&called, &arguments, &token, depth)?;
            input.push(Item::EndOfMacro);
            input.extend(replacement.into_iter().rev().map(Item::Token));
            self.active.push(token.text);
        }
        Ok(output)
    }

    fn next(&mut self, input: &mut Vec<Item>) -> Option<Token> {
        loop {
            match input.pop()? {
                Item::Token(token) => return Some(token),
                Item::EndOfMacro => drop(self.active.pop()),
            }
        }
    }

    /// What stands between the brackets that come next; `None` if none do.
    fn take_arguments(&mut self, input: &mut Vec<Item>) -> Option<Vec<Token>> {
        let first = self.next(input)?;
        if !first.is("(") {
            input.push(Item::Token(first));
            return None;
        }
        let (mut arguments, mut open) = (Vec::new(), 1);
        while let Some(token) = self.next(input) {
            open += i32::from(token.is("(")) - i32::from(token.is(")"));
            if open == 0 {
                break;
            }
            arguments.push(token);
        }
        Some(arguments)
    }

    fn substitute(&mut self, called: &Macro, arguments: &[Token], call: &Token, depth: usize) -> Parsed<Vec<Token>> {
        let (parameters, pieces) = (called.parameters.as_deref().unwrap_or_default(), split_at_commas(arguments));
        let argument = |token: &Token| {
            let at = parameters.iter().position(|parameter| *parameter == token.text)?;
            let Some(&piece) = pieces.get(at) else { return Some(&[][..]) };
            let before: usize = pieces[..at].iter().map(|piece| piece.len() + 1).sum();
            Some(if token.is("__VA_ARGS__") { &arguments[before..] } else { piece })
        };
        let (mut result, mut last_was_empty) = (Vec::<Token>::new(), true);
        for (at, token) in called.body.iter().enumerate() {
            let follows = |operator| at > 0 && called.body[at - 1].is(operator);
            let precedes_paste = called.body.get(at + 1).is_some_and(|next| next.is("##"));
            let mut tokens = match argument(token) {
                _ if token.is("##") || token.is("#") => continue,
                // No signature depends on what a string holds.
                Some(_) if follows("#") => vec![call.with_text("\"\"")],
                Some(argument) if follows("##") || precedes_paste => argument.into(),
                Some(argument) => self.expand_nested(argument, depth + 1)?,
                None => vec![Token { text: token.text.clone(), ..call.clone() }],
            };
            self.spend(1 + parameters.len() + tokens.len(), depth, call)?;
            let pasting = follows("##") && !last_was_empty;
            last_was_empty = tokens.is_empty() && !pasting;
            if let (true, Some(left), Some(right)) = (pasting, result.last_mut(), tokens.first()) {
                *left = left.with_text(&format!("{}{}", left.text, right.text));
                self.spend(left.text.len(), depth, call)?;
                tokens.remove(0);
            }
            result.extend(tokens);
        }
        Ok(result)
    }

    fn spend(&mut self, work: usize, depth: usize, call: &Token) -> Parsed<()> {
        self.work += work;
        if self.work > MAX_WORK || depth.max(self.active.len()) > MAX_DEPTH {
            let text = format!(
                "macros may nest {MAX_DEPTH} deep and expand to {MAX_WORK} tokens, and {} goes past that",
                call.text
            );
            return Err(Problem { status: crate::status::FERRY_ERROR_LIMIT, ..Problem::at(call, text) });
        }
        Ok(())
    }
}
