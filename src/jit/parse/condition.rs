//! The value of an `#if` expression whose macros are already expanded.

use super::lexer::Token;

/// Deeper than any real condition, and shallow enough for any stack.
const MAX_DEPTH: usize = 100;

/// The binary operators, from the loosest to the tightest.
const LEVELS: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

/// `None` if the expression is malformed.
pub(super) fn evaluate(mut tokens: &[Token]) -> Option<i64> {
    conditional(&mut tokens, 0).filter(|_| tokens.is_empty())
}

fn skip(tokens: &mut &[Token], text: &str) -> Option<()> {
    tokens.first().filter(|token| token.is(text))?;
    tokens.split_off_first().map(drop)
}

fn conditional(tokens: &mut &[Token], depth: usize) -> Option<i64> {
    let condition = binary(tokens, 0, depth)?;
    if skip(tokens, "?").is_none() {
        return Some(condition);
    }
    let if_true = conditional(tokens, depth + 1)?;
    skip(tokens, ":")?;
    let if_false = conditional(tokens, depth + 1)?;
    Some(if condition != 0 { if_true } else { if_false })
}

/// Takes operators of level `loosest` or tighter.
fn binary(tokens: &mut &[Token], loosest: usize, depth: usize) -> Option<i64> {
    let mut left = unary(tokens, depth)?;
    let level_of = |token: &Token| LEVELS.iter().position(|level| level.contains(&&*token.text));
    while let Some(level) = tokens.first().and_then(level_of).filter(|&level| level >= loosest) {
        let operator = tokens.split_off_first()?;
        let right = binary(tokens, level + 1, depth + 1)?;
        left = match &*operator.text {
            "||" => (left != 0 || right != 0).into(),
            "&&" => (left != 0 && right != 0).into(),
            "|" => left | right,
            "^" => left ^ right,
            "&" => left & right,
            "==" => (left == right).into(),
            "!=" => (left != right).into(),
            "<" => (left < right).into(),
            ">" => (left > right).into(),
            "<=" => (left <= right).into(),
            ">=" => (left >= right).into(),
            "<<" => left.wrapping_shl(right as u32),
            ">>" => left.wrapping_shr(right as u32),
            "+" => left.wrapping_add(right),
            "-" => left.wrapping_sub(right),
            "*" => left.wrapping_mul(right),
            // A division by zero may sit on the side of `&&` that does not count.
            "/" => left.checked_div(right).unwrap_or(0),
            _ => left.checked_rem(right).unwrap_or(0),
        };
    }
    Some(left)
}

fn unary(tokens: &mut &[Token], depth: usize) -> Option<i64> {
    let token = tokens.split_off_first().filter(|_| depth < MAX_DEPTH)?;
    match &*token.text {
        "!" => Some((unary(tokens, depth + 1)? == 0).into()),
        "~" => Some(!unary(tokens, depth + 1)?),
        "-" => Some(unary(tokens, depth + 1)?.wrapping_neg()),
        "+" => unary(tokens, depth + 1),
        "(" => conditional(tokens, depth + 1).filter(|_| skip(tokens, ")").is_some()),
        word if token.is_word() => Some((word == "true").into()),
        number => {
            let digits = number.trim_end_matches(['u', 'U', 'l', 'L']).to_lowercase();
            let (digits, radix) = digits
                .strip_prefix("0x")
                .map_or((&*digits, if digits.starts_with('0') { 8 } else { 10 }), |hex| (hex, 16));
            u64::from_str_radix(digits, radix).ok().map(|value| value as i64)
        }
    }
}
