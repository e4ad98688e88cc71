//! Finds the writes that only accumulate into a variable, as `sum += x` and `low = fmin(low, x)` do.
//! Their order does not matter, so loops can reorder them.

use std::ops::Range;

use super::Checker;
use super::flow::Node;
use super::operand::Operand;
use crate::language::parse::{Class, Reduction, ScalarType};

/// One assignment in a function's body.
pub(super) struct Write {
    /// The node of the variable's address, or of the pointer that it goes through.
    pub(super) address: Node,
    pub(super) is_indirect: bool,
    pub(super) accumulation: Option<Accumulation>,
}

#[derive(Clone)]
pub(super) struct Accumulation {
    pub(super) kind: Reduction,
    pub(super) scalar: ScalarType,
    /// The tokens of the target, once for each time that the statement names it.
    pub(super) mentions: Vec<Range<usize>>,
    /// The token of `fmin` or the like.
    pub(super) function: Option<usize>,
}

/// One mention of a variable.
pub(super) struct Use {
    pub(super) token: usize,
    /// Its address, or for a reduction the pointer that it holds.
    pub(super) node: Node,
}

impl Checker<'_> {
    /// Notes a write that starts at the token `start`. `value` is `None` for `++` and `--`.
    pub(super) fn note_write(&mut self, start: usize, target: &Operand, operator: &str, value: Option<&Operand>) {
        let Some(lvalue) = &target.lvalue else { return };
        let is_statement = self.body.expression_start == Some(start) && self.peek() == ";";
        let is_plain = is_statement && lvalue.width.is_none() && !target.ty.is_volatile;
        let accumulation = is_plain.then(|| self.accumulation(target, operator, value)).flatten();
        self.body.writes.push(Write { address: lvalue.address, is_indirect: lvalue.is_indirect, accumulation });
    }

    fn accumulation(&self, target: &Operand, operator: &str, value: Option<&Operand>) -> Option<Accumulation> {
        let scalar = target.ty.scalar().filter(|&scalar| scalar.bytes >= 4 && target.ty.is_like(&scalar.into()))?;
        let given = value.map_or(Some(scalar), |value| value.ty.scalar())?;
        let mut mentions = vec![target.tokens.clone()];
        if ["+=", "-=", "++", "--"].contains(&operator) {
            let truncates = given.class == Class::Float && scalar.class != Class::Float;
            return (!truncates).then_some(Accumulation { kind: Reduction::Sum, scalar, mentions, function: None });
        }
        let call = &value.filter(|_| operator == "=" && given == scalar)?.tokens;
        let kind = match self.text_at(call.start) {
            name if self.symbol(name).is_some() || self.closers.get(call.start + 1) != Some(&(call.end - 1)) => {
                return None;
            }
            "min" | "fmin" | "fminf" => Reduction::Min,
            "max" | "fmax" | "fmaxf" => Reduction::Max,
            _ => return None,
        };
        let len = target.tokens.len();
        let is_target = |&first: &usize| {
            let is_whole_argument =
                ["(", ","].contains(&self.text_at(first - 1)) && [",", ")"].contains(&self.text_at(first + len));
            is_whole_argument && (0..len).all(|at| self.text_at(first + at) == self.text_at(target.tokens.start + at))
        };
        let first = [call.start + 2, (call.end - 1).saturating_sub(len).max(1)].into_iter().find(is_target)?;
        mentions.push(first..first + len);
        Some(Accumulation { kind, scalar, mentions, function: Some(call.start) })
    }
}

/// If `uses` mention the variable `node` only to accumulate into it, all in one way: those accumulations.
pub(super) fn only_accumulations<'a>(node: Node, writes: &'a [Write], uses: &[Use]) -> Option<Vec<&'a Accumulation>> {
    let own = writes.iter().filter(|write| write.address == node);
    let all: Vec<_> = own.map(|write| write.accumulation.as_ref()).collect::<Option<_>>()?;
    let mentions: usize = all.iter().map(|it| it.mentions.len()).sum();
    let is_alike = all.iter().all(|it| it.kind == all[0].kind);
    (is_alike && uses.iter().filter(|it| it.node == node).count() == mentions).then_some(all)
}
