//! Splits C source into lines of tokens. Comments count as white space, and a `\` at a line's end joins two lines.

use std::rc::Rc;

use super::{MAX_SOURCE_BYTES, ParseResult, Problem};
use crate::base::error::{Result, fail};
use crate::base::status::FERRY_ERROR_COMPILE;

/// An upper bound on the memory that a token takes, with all its copies and the checker's data about it.
pub(crate) const TOKEN_BYTES: usize = 400;

/// The punctuators of several characters, the longest first.
const PUNCTUATORS: [&str; 24] = [
    "...", "<<=", ">>=", "##", "&&", "||", "<<", ">>", "==", "!=", "<=", ">=", "->", "++", "--", "+=", "-=", "*=",
    "/=", "%=", "&=", "|=", "^=", "::",
];
const DIGRAPHS: [(&str, &str); 6] = [("%:%:", "##"), ("%:", "#"), ("<:", "["), (":>", "]"), ("<%", "{"), ("%>", "}")];

#[derive(Clone, Debug)]
pub(crate) struct Token {
    pub(crate) text: Rc<str>,
    /// The line number, from 1.
    pub(crate) line: usize,
    /// The column in bytes, from 0.
    pub(crate) column: u32,
    /// Whether white space comes before it.
    pub(crate) is_spaced: bool,
    /// Whether it came from a macro's expansion.
    pub(crate) is_expanded: bool,
    /// Whether it names a macro and came from that macro's own expansion. Such a token never expands.
    pub(super) is_painted: bool,
}

impl Token {
    pub(crate) fn is(&self, text: &str) -> bool {
        &*self.text == text
    }

    pub(crate) fn is_word(&self) -> bool {
        self.text.bytes().next().is_some_and(|first| is_word_byte(first) && !first.is_ascii_digit())
            && !self.is_quoted()
    }

    /// Whether it is a string or character literal.
    pub(crate) fn is_quoted(&self) -> bool {
        self.text.ends_with(['"', '\'']) && self.text.len() > 1
    }

    pub(crate) fn is_string(&self) -> bool {
        self.is_quoted() && self.text.ends_with('"')
    }

    pub(crate) fn with_text(&self, text: &str) -> Self {
        Self { text: text.into(), is_expanded: true, is_painted: false, ..*self }
    }
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || !byte.is_ascii()
}

/// The text of a source or a header, which messages call `origin`.
pub(crate) fn decode(bytes: &[u8], origin: &str) -> Result<String> {
    if bytes.len() > MAX_SOURCE_BYTES {
        fail!(
            FERRY_ERROR_LIMIT,
            "{origin} is longer than the limit of {MAX_SOURCE_BYTES} bytes (1 MiB); split it, and pass tables as arrays"
        );
    }
    if bytes.contains(&0) {
        fail!(
            FERRY_ERROR_FILE,
            "{origin} holds NUL bytes, so it is not C source in UTF-8; if it is UTF-16, save it as UTF-8"
        );
    }
    crate::base::headroom::check(32 * bytes.len(), "a kernel's source")?;
    Ok(normalize_spacing(&String::from_utf8_lossy(bytes)))
}

/// Normalises what an editor does not show: line ends, the unusual spaces of pasted text, and blanks after a `\`, on
/// which compilers disagree. Line numbers do not change.
fn normalize_spacing(text: &str) -> String {
    let text = text
        .replace("\r\n", "\n")
        .replace('\r', "\n")
        .replace(['\u{feff}', '\u{200b}'], "")
        .replace(|it: char| it.is_whitespace() && !it.is_ascii(), " ");
    text.split('\n').map(str::trim_end).collect::<Vec<_>>().join("\n")
}

/// Returns the lines that have tokens. `source` must have `\n` line ends.
pub(crate) fn lines(source: &str) -> ParseResult<Vec<Vec<Token>>> {
    Problem::check_memory(18 * source.len(), 1)?;
    // `starts` holds the offset in `spliced` of each of the source's lines.
    let (mut spliced, mut starts) = (String::with_capacity(source.len()), Vec::new());
    for line in source.split_inclusive('\n') {
        starts.push(spliced.len());
        spliced += line.strip_suffix("\\\n").unwrap_or(line);
    }
    let (mut lines, mut current, mut at, mut line, mut is_spaced) = (Vec::new(), Vec::new(), 0, 0, true);
    let mut count = 0usize;
    while at < spliced.len() {
        line += starts[line..].iter().take_while(|&&start| start <= at).count();
        let rest = &spliced[at..];
        let blank = match rest.as_bytes() {
            [b'\n', ..] => {
                lines.extend((!current.is_empty()).then(|| std::mem::take(&mut current)));
                1
            }
            [b'/', b'*', ..] => {
                let open = || Problem { status: FERRY_ERROR_COMPILE, line, text: "this comment has no end".into() };
                rest[2..].find("*/").ok_or_else(open)? + 4
            }
            [b'/', b'/', ..] => rest.find('\n').unwrap_or(rest.len()),
            [space, ..] => usize::from(space.is_ascii_whitespace() || *space == 0x0b),
            [] => 0,
        };
        if blank > 0 {
            (at, is_spaced) = (at + blank, true);
            continue;
        }
        count += 1;
        if count >= 64 && count.is_power_of_two() {
            Problem::check_memory(count * TOKEN_BYTES, line)?;
        }
        let digraph = DIGRAPHS.iter().find(|(digraph, _)| rest.starts_with(digraph));
        let len = digraph.map_or_else(|| token_len(rest), |(digraph, _)| digraph.len());
        let (text, column) = (digraph.map_or(&rest[..len], |(_, plain)| plain).into(), (at - starts[line - 1]) as u32);
        current.push(Token { text, line, column, is_spaced, is_expanded: false, is_painted: false });
        (at, is_spaced) = (at + len, false);
    }
    lines.extend((!current.is_empty()).then_some(current));
    Problem::check_memory(count * TOKEN_BYTES, line).map(|()| lines)
}

/// The length of the token that `text` starts with. A quote that is never closed is a token by itself.
pub(super) fn token_len(text: &str) -> usize {
    let bytes = text.as_bytes();
    match bytes {
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
            let continues = |at: usize| match bytes[at] {
                b'+' | b'-' => b"eEpP".contains(&bytes[at - 1]),
                b'\'' => bytes.get(at + 1).is_some_and(u8::is_ascii_alphanumeric),
                byte => byte == b'.' || is_word_byte(byte),
            };
            (1..bytes.len()).find(|&at| !continues(at)).unwrap_or(bytes.len())
        }
        [b'"' | b'\'', ..] => literal_len(bytes).unwrap_or(1),
        [first, ..] if is_word_byte(*first) => {
            let len = bytes.iter().take_while(|&&byte| is_word_byte(byte)).count();
            let is_prefix = ["L", "u", "U", "u8"].contains(&&text[..len]);
            len + is_prefix.then(|| literal_len(&bytes[len..])).flatten().unwrap_or(0)
        }
        _ => PUNCTUATORS.iter().find(|it| text.starts_with(**it)).map_or(1, |it| it.len()),
    }
}

fn literal_len(rest: &[u8]) -> Option<usize> {
    let (quote, mut len) = (*rest.first().filter(|first| b"\"'".contains(first))?, 1);
    loop {
        match *rest.get(len)? {
            b'\n' => return None,
            b'\\' if rest.get(len + 1) != Some(&b'\n') => len += 2,
            byte if byte == quote => return Some(len + 1),
            _ => len += 1,
        }
    }
}

/// Joins tokens on one line, with a space wherever the source had white space.
pub(crate) fn join(tokens: &[Token]) -> String {
    let spaced = tokens.iter().flat_map(|token| [if token.is_spaced { " " } else { "" }, &token.text]);
    spaced.skip(1).collect()
}

/// Splits at the commas that are outside all brackets.
pub(crate) fn split_at_commas(tokens: &[Token]) -> Vec<&[Token]> {
    let mut depth = 0;
    let is_separator = |token: &Token| {
        depth += nesting(token);
        depth == 0 && token.is(",")
    };
    tokens.split(is_separator).collect()
}

/// The index of the bracket that closes the one that `tokens` starts with.
pub(crate) fn closing(tokens: &[Token]) -> Option<usize> {
    let mut depth = 0;
    tokens.iter().position(|token| {
        depth += nesting(token);
        depth <= 0
    })
}

pub(crate) fn nesting(token: &Token) -> isize {
    match &*token.text {
        "(" | "[" | "{" => 1,
        ")" | "]" | "}" => -1,
        _ => 0,
    }
}
