//! Complex numbers. The CPU has C's, and a GPU has the class of `prelude/complex.h`.

use super::ctype::{Kind, Type};
use super::operand::Operand;
use super::{CheckResult, Checker, Dialect, Mode, Stop};
use crate::language::parse::ScalarType;
use crate::language::parse::constant::{DOUBLE, FLOAT, INT};

/// The complex type of an operation on these two, if either is complex.
fn common(a: &Type, b: &Type) -> Option<ScalarType> {
    let part = |ty: &Type| ty.complex_part().or(ty.scalar());
    a.complex_part().or(b.complex_part()).and(part(a).zip(part(b))).map(|(a, b)| a.common(b))
}

impl Checker<'_> {
    pub(super) fn spell_complex(&self, part: ScalarType) -> String {
        if self.is_for_gpu() { format!("ferry_complex<{}>", part.name) } else { format!("{} _Complex", part.name) }
    }

    /// The type that `_Complex` makes of `part`. `words` are the tokens of both.
    pub(super) fn complex_type(&mut self, part: &Type, words: &[usize]) -> CheckResult<Type> {
        let part = part
            .scalar()
            .filter(|part| [FLOAT, DOUBLE].contains(part) && words.len() == 2)
            .ok_or(Stop::Unrecognized)?;
        self.features.complex = true;
        if self.is_for_gpu() {
            self.edits.replace(words[0]..words[0] + 1, self.spell_complex(part));
            self.edits.replace(words[1]..words[1] + 1, "");
        }
        Ok(Kind::Complex(part).into())
    }

    /// The prelude's function for a product or a quotient on the CPU, whose compiler would otherwise call a library to
    /// rescue infinities, and so not vectorise the loop.
    fn complex_function(&self, operator: &str, left: &Type, right: &Type) -> Option<String> {
        let operation = match (operator, left.complex_part(), right.complex_part()) {
            _ if self.is_for_gpu() || self.mode != Mode::Run => return None,
            ("*", Some(_), Some(_)) => "product",
            ("/", _, Some(_)) => "quotient",
            _ => return None,
        };
        Some(format!("ferry_complex_{operation}{}", if common(left, right)? == FLOAT { "f" } else { "" }))
    }

    /// Gives `*=` and `/=` that function too, if the target has no side effects and so can be written twice.
    pub(super) fn update_complex(&mut self, operator: &str, target: &Operand, value: &Operand) {
        let Some(function) = self.complex_function(operator.trim_end_matches('='), &target.ty, &value.ty) else {
            return;
        };
        let may_have_effect = |word: &str| ["(", "++", "--"].contains(&word) || word.ends_with('=');
        if self.dialect == Dialect::Cpu && !target.tokens.clone().any(|at| may_have_effect(self.text_at(at))) {
            let call = format!("= {function}({}, ", self.edits.text(&target.tokens));
            self.edits.replace(target.tokens.end..value.tokens.start, call);
            self.edits.wrap(&value.tokens, "", ")");
        }
    }

    /// Checks a binary operator, if it has a complex operand.
    pub(super) fn combine_complex(&mut self, operator: &str, left: &Operand, right: &Operand) -> Option<Operand> {
        let (part, tokens) = (common(&left.ty, &right.ty)?, left.tokens.start..self.cursor);
        self.cast_enums_to_int([left, right]);
        if let Some(function) = self.complex_function(operator, &left.ty, &right.ty) {
            self.edits.replace(left.tokens.end..right.tokens.start, ",");
            self.edits.wrap(&tokens, &format!("{function}("), ")");
        }
        let is_arithmetic = ["+", "-", "*", "/"].contains(&operator);
        Some(Operand::new(if is_arithmetic { Kind::Complex(part) } else { Kind::Scalar(INT) }, tokens))
    }

    /// The type of `?:`, if either side is complex. C++ needs both sides converted to it.
    pub(super) fn choose_complex(&mut self, sides: [&Operand; 2]) -> Option<Type> {
        let part = common(&sides[0].ty, &sides[1].ty)?;
        if self.is_for_gpu() {
            let cast = format!("({})(", self.spell_complex(part));
            sides.iter().for_each(|side| self.edits.wrap(&side.tokens, &cast, ")"));
        }
        Some(Kind::Complex(part).into())
    }
}
