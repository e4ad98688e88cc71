//! C source as lines of tokens. Comments and spliced line ends are white space.

use std::ops::Range;
use std::rc::Rc;

#[derive(Clone, Debug)]
pub(super) struct Token {
    pub(super) text: Rc<str>,
    /// From 1.
    pub(super) line: usize,
    /// Where it is in the source, in bytes.
    pub(super) place: Range<usize>,
}

impl Token {
    pub(super) fn is(&self, text: &str) -> bool {
        &*self.text == text
    }

    pub(super) fn is_word(&self) -> bool {
        self.text.bytes().next().is_some_and(|first| is_word_byte(first) && !first.is_ascii_digit())
    }

    pub(super) fn with_text(&self, text: &str) -> Self {
        Self { text: text.into(), ..self.clone() }
    }
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || !byte.is_ascii()
}

/// The lines that hold tokens. `source` ends its lines with `\n`.
pub(super) fn lines(source: &str) -> Vec<Vec<Token>> {
    let (mut lines, mut current, mut at, mut line) = (Vec::new(), Vec::new(), 0, 1);
    while at < source.len() {
        let rest = &source.as_bytes()[at..];
        let (len, is_token) = match rest {
            [b'\n', ..] => {
                lines.extend((!current.is_empty()).then(|| std::mem::take(&mut current)));
                (1, false)
            }
            [b'\\', b'\n', ..] => (2, false),
            [b'/', b'*', ..] => (source[at + 2..].find("*/").map_or(rest.len(), |end| end + 4), false),
            [b'/', b'/', ..] => {
                ((2..rest.len()).find(|&end| rest[end] == b'\n' && rest[end - 1] != b'\\').unwrap_or(rest.len()), false)
            }
            [space, ..] if space.is_ascii_whitespace() || *space == 0x0b => (1, false),
            [quote @ (b'"' | b'\''), ..] => (literal_len(rest, *quote), true),
            [first, ..] if is_word_byte(*first) => (rest.iter().take_while(|&&byte| is_word_byte(byte)).count(), true),
            [b'.', b'.', b'.', ..] => (3, true),
            [b'#', b'#', ..] | [b'&', b'&', ..] | [b'|', b'|', ..] | [b'<', b'<', ..] | [b'>', b'>', ..] => (2, true),
            [b'=' | b'!' | b'<' | b'>', b'=', ..] => (2, true),
            _ => (1, true),
        };
        if is_token {
            current.push(Token { text: source[at..at + len].into(), line, place: at..at + len });
        }
        line += rest[..len].iter().filter(|&&byte| byte == b'\n').count();
        at += len;
    }
    lines.extend((!current.is_empty()).then_some(current));
    lines
}

/// A literal that is never closed ends with its line; the compiler will object.
fn literal_len(rest: &[u8], quote: u8) -> usize {
    let mut len = 1;
    while len < rest.len() && rest[len] != b'\n' {
        match rest[len] {
            b'\\' => len += 2,
            byte if byte == quote => return len + 1,
            _ => len += 1,
        }
    }
    len.min(rest.len())
}

/// Splits at the commas that are outside all brackets.
pub(super) fn split_at_commas(tokens: &[Token]) -> Vec<&[Token]> {
    let mut depth = 0;
    let is_separator = |token: &Token| {
        depth += nesting(token);
        depth == 0 && token.is(",")
    };
    tokens.split(is_separator).collect()
}

/// The index of the bracket that closes the one that `tokens` starts with.
pub(super) fn closing(tokens: &[Token]) -> Option<usize> {
    let mut depth = 0;
    tokens.iter().position(|token| {
        depth += nesting(token);
        depth <= 0
    })
}

pub(super) fn nesting(token: &Token) -> isize {
    match &*token.text {
        "(" | "[" | "{" => 1,
        ")" | "]" | "}" => -1,
        _ => 0,
    }
}
