//! Arrays whose lengths are known only at run time, such as the parameter `double x[m][n]`.
//!
//! C++ has no such types. So the checker deletes those dimensions, which leaves a pointer to the elements, and turns
//! each index into an offset. Every device gets the same translation.

use std::collections::HashSet;
use std::ops::Range;
use std::rc::Rc;

use super::ctype::{Kind, Length, Parameter, Type};
use super::flow::Node;
use super::initial_value::InitialValue;
use super::names::RESTRICT;
use super::operand::Operand;
use super::{Checker, Symbol};
use crate::language::parse::constant::{Constant, precedence};
use crate::language::parse::formula::{Formula, OPERATORS, Step};
use crate::language::parse::lexer::join;

/// This bounds the recursion of reading a formula.
const MAX_FORMULA_TOKENS: usize = 100;

/// What a declarator has in one pair of square brackets.
pub(super) struct Dimension {
    pub(super) brackets: Range<usize>,
    pub(super) constant: Option<u64>,
    pub(super) is_variable: bool,
}

/// Where a declaration's lengths are evaluated. C evaluates each once, so they are kept in variables.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum LengthPlace {
    FunctionStart,
    BeforeStatement,
    /// In a cast there is no place for a variable.
    AtEachUse,
}

impl Checker<'_> {
    /// The type of an array of `element`.
    pub(super) fn array_of(&mut self, element: Type, dimension: Dimension, place: LengthPlace) -> Type {
        let Dimension { brackets, constant, is_variable } = dimension;
        let has_variable_rows = matches!(element.kind, Kind::VariableArray(..)) && constant.is_some();
        if !is_variable && !has_variable_rows {
            return Type { kind: Kind::Array(Rc::new(element.clone()), constant), ..element };
        }
        let tokens = brackets.start + 1..brackets.end - 1;
        let (name, value) = (format!("ferry_length_{}", brackets.start), self.edits.text(&tokens));
        let definition = format!("const long {name} = ({value}); ");
        let text = match (constant, place) {
            (Some(constant), _) => format!("{constant}L"),
            (None, LengthPlace::AtEachUse) => format!("(long)({value})"),
            (None, LengthPlace::FunctionStart) => {
                self.length_definitions += &definition;
                name
            }
            (None, LengthPlace::BeforeStatement) => {
                self.edits.hoist(self.statement_start, &definition);
                name
            }
        };
        self.edits.replace(brackets.clone(), "");
        self.last_translated = Some(brackets.start);
        let length = Rc::new(Length { text, tokens, constant });
        Type { kind: Kind::VariableArray(Rc::new(element.clone()), length), ..element }
    }

    /// A declaration's lengths are evaluated before it, so they cannot use the names that it declares.
    pub(super) fn refuse_lengths_from(&mut self, declared: &HashSet<&str>, mut ty: &Type) {
        while let Kind::Pointer(inner) | Kind::Array(inner, _) | Kind::VariableArray(inner, _) = &ty.kind {
            if let Kind::VariableArray(_, length) = &ty.kind
                && length.constant.is_none()
                && length.tokens.start > self.statement_start
                && let Some(at) = length.tokens.clone().find(|&at| declared.contains(self.text_at(at)))
            {
                let name = self.text_at(at);
                self.refuse(at, format!("{name} is a length in the declaration that declares it; split that in two"));
            }
            ty = inner;
        }
    }

    /// Translates `++` or `--` on a pointer to variable rows. `tokens` are those of the operator and the pointer.
    pub(super) fn step_by_row(&mut self, tokens: Range<usize>, pointer: &Operand) {
        let Some(stride) = pointer.ty.target().and_then(|row| self.stride(row)) else { return };
        let is_prefix = tokens.start < pointer.tokens.start;
        let operator = if is_prefix { tokens.start } else { tokens.end - 1 };
        let (sign, opposite) = if self.text_at(operator) == "++" { ('+', '-') } else { ('-', '+') };
        let undo = if is_prefix { String::new() } else { format!(" {opposite} {stride}") };
        self.edits.replace(operator..operator + 1, "");
        self.edits.wrap(&tokens, "((", &format!(" {sign}= {stride}){undo})"));
    }

    /// The factor that turns a number of these arrays into a number of their elements, if they are variable.
    pub(super) fn stride(&self, mut ty: &Type) -> Option<String> {
        let mut lengths = Vec::new();
        while let Kind::VariableArray(element, length) = &ty.kind {
            lengths.push(length.text.as_str());
            ty = element;
        }
        (!lengths.is_empty()).then(|| format!("({})", lengths.join(" * ")))
    }

    /// Scales an integer that is added to a pointer of type `pointer`.
    pub(super) fn scale_offset(&mut self, pointer: &Type, offset: &Operand) {
        if let Some(stride) = pointer.target().and_then(|target| self.stride(target)) {
            self.edits.wrap(&offset.tokens, &format!("({stride} * (long)("), "))");
        }
    }

    /// The dimensions of a parameter, the slowest first. Each is `None` unless it is arithmetic on constants and on the
    /// `earlier` parameters, which are given by their addresses.
    pub(super) fn shape(&self, parameter: &Parameter, earlier: &[Node]) -> Vec<Option<Formula>> {
        let first = match (&parameter.declared.kind, &parameter.first_dimension) {
            (Kind::Array(_, Some(length)), _) => Some(Formula::constant(*length)),
            (_, Some(brackets)) => self.formula(self.length_in(brackets), earlier),
            _ => None,
        };
        let (mut shape, mut ty) = (vec![first], parameter.ty.target());
        while let Some(array) = ty {
            let (element, length) = match &array.kind {
                Kind::Array(element, length) => (element, length.map(Formula::constant)),
                Kind::VariableArray(element, length) => (
                    element,
                    length.constant.map(Formula::constant).or_else(|| self.formula(length.tokens.clone(), earlier)),
                ),
                _ => break,
            };
            shape.push(length);
            ty = Some(element);
        }
        shape
    }

    /// The tokens of a parameter's first length, without the qualifiers that C allows before it.
    fn length_in(&self, brackets: &Range<usize>) -> Range<usize> {
        let is_qualifier = |word| ["static", "const", "volatile"].contains(&word) || RESTRICT.contains(&word);
        let qualifiers = (brackets.start + 1..brackets.end).take_while(|&at| is_qualifier(self.text_at(at))).count();
        brackets.start + 1 + qualifiers..brackets.end - 1
    }

    /// For bounds checks: keeps a parameter's first length in a variable, and returns that. A pointer that the `body`
    /// moves has no such bound.
    pub(super) fn keep_first_length(
        &mut self,
        parameter: &Parameter,
        first: &Formula,
        body: Range<usize>,
    ) -> Option<Rc<str>> {
        let (name, brackets) = (self.text_at(parameter.name?), parameter.first_dimension.as_ref());
        let moves = |at: usize| {
            let (before, after) = (self.text_at(at - 1), self.text_at(at + 1));
            ["++", "--"].contains(&after)
                || (before != "*" && ["=", "+=", "-="].contains(&after))
                || (["++", "--", "&"].contains(&before) && after != "[")
        };
        if body.into_iter().any(|at| self.text_at(at) == name && moves(at)) {
            return None;
        }
        if first.is_constant() {
            return first.evaluate(|_| None).map(|length| length.to_string().into());
        }
        let tokens = self.length_in(brackets?);
        let value: Vec<_> = self.tokens[tokens.clone()].iter().map(|token| self.edits.name(&token.text)).collect();
        let variable = format!("ferry_length_{}", tokens.start);
        self.length_definitions += &format!("const long {variable} = 1L * {}; ", value.join(" "));
        Some(variable.into())
    }

    fn formula(&self, mut tokens: Range<usize>, earlier: &[Node]) -> Option<Formula> {
        let (text, mut steps) =
            (join(self.tokens.get(tokens.clone())?.get(..tokens.len().min(MAX_FORMULA_TOKENS))?), Vec::new());
        (tokens.len() <= MAX_FORMULA_TOKENS).then(|| self.operations(&mut tokens, 0, earlier, &mut steps))??;
        tokens.is_empty().then_some(Formula { text, steps })
    }

    /// Reads the operators whose precedence is `loosest` or higher.
    fn operations(
        &self,
        tokens: &mut Range<usize>,
        loosest: usize,
        earlier: &[Node],
        steps: &mut Vec<Step>,
    ) -> Option<()> {
        let at = tokens.next()?;
        if self.text_at(at) == "(" {
            self.operations(tokens, 0, earlier, steps)?;
            tokens.next().filter(|&close| self.text_at(close) == ")")?;
        } else if self.text_at(at) == "-" {
            steps.push(Step::Constant(0));
            self.operations(tokens, usize::MAX, earlier, steps)?;
            steps.push(Step::Operator(b'-'));
        } else {
            steps.push(self.term(self.text_at(at), earlier)?);
        }
        loop {
            let operator = self.text_at(tokens.start);
            let level = precedence(operator).filter(|&level| level >= loosest && OPERATORS.contains(&operator));
            let Some(level) = level else { return Some(()) };
            tokens.next()?;
            self.operations(tokens, level + 1, earlier, steps)?;
            steps.push(Step::Operator(operator.as_bytes()[0]));
        }
    }

    fn term(&self, word: &str, earlier: &[Node]) -> Option<Step> {
        let constant = match self.symbol(word) {
            Some(Symbol::Enumerator(constant)) => *constant,
            Some(Symbol::Variable(variable)) => match variable.known.as_deref() {
                Some(InitialValue::Value(_, constant)) => *constant,
                _ => {
                    let position = earlier.iter().position(|&address| address == variable.address)?;
                    let is_integer = Constant::from_integer(0, variable.ty.scalar()?).integer().is_some();
                    return is_integer.then_some(Step::Parameter(position as u32));
                }
            },
            _ => Constant::literal(word),
        };
        constant?.integer()?.try_into().ok().map(Step::Constant)
    }
}
