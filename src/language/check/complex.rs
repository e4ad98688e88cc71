//! Complex numbers. The CPU has C's, and a GPU has the class of `prelude/complex.h`.

use super::ctype::{Kind, Type};
use super::operand::Operand;
use super::{CheckResult, Checker, Mode, Stop};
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

    /// Checks a binary operator, if it has a complex operand. A product or a quotient becomes a call on the CPU, whose
    /// compiler would otherwise call a library to rescue infinities, and so not vectorise the loop.
    pub(super) fn combine_complex(&mut self, operator: &str, left: &Operand, right: &Operand) -> Option<Operand> {
        let (part, tokens) = (common(&left.ty, &right.ty)?, left.tokens.start..self.cursor);
        self.cast_enums_to_int([left, right]);
        let function = match (operator, left.ty.complex_part(), right.ty.complex_part()) {
            ("*", Some(_), Some(_)) => Some("product"),
            ("/", _, Some(_)) => Some("quotient"),
            _ => None,
        };
        if let Some(function) = function.filter(|_| !self.is_for_gpu() && self.mode == Mode::Run) {
            self.edits.replace(left.tokens.end..right.tokens.start, ",");
            self.edits.wrap(
                &tokens,
                &format!("ferry_complex_{function}{}(", if part == FLOAT { "f" } else { "" }),
                ")",
            );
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
