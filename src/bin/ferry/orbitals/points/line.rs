//! A line of text: its comment, its fields and its numbers.

use std::cell::RefCell;

use anyhow::{Context, Result, ensure};
use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

/// What spreadsheets write for a cell that failed. They start no comment.
const CELL_ERRORS: [&str; 8] = ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "###,"];
/// A line is cut at the first of these that it has. The space stands for any run of spaces and tabs.
const SEPARATORS: [u8; 4] = *b"\t;, ";

#[derive(Clone, Copy, Default)]
pub struct Line<'a> {
    pub number: usize,
    pub text: &'a str,
    /// What comes before the comment.
    pub data: &'a str,
    pub comment: &'a str,
}

impl<'a> Line<'a> {
    pub fn all(text: &'a str) -> impl Iterator<Item = Self> + Clone {
        (1..).zip(text.lines()).map(|(number, text)| {
            let start =
                find_unquoted(text, b"#!").filter(|&at| !CELL_ERRORS.iter().any(|it| text[at..].starts_with(it)));
            let (data, comment) = text.split_at(start.unwrap_or(text.len()));
            Self { number, text, data, comment: comment.trim_start_matches(['#', '!']) }
        })
    }

    /// Names it in a message.
    pub fn place(self) -> String {
        format!("line {}, {:?}", self.number, self.text.trim().chars().take(80).collect::<String>())
    }
}

fn find_unquoted(text: &str, wanted: &[u8]) -> Option<usize> {
    let mut is_quoted = false;
    text.bytes().position(|byte| {
        is_quoted ^= byte == b'"';
        !is_quoted && wanted.contains(&byte)
    })
}

pub fn separator(text: &str) -> u8 {
    let text = text.trim().replace(",\t", ",").replace(";\t", ";");
    SEPARATORS.into_iter().find(|&separator| find_unquoted(&text, &[separator]).is_some()).unwrap_or(b' ')
}

/// Empty fields keep their places, but for those at the end of the line that come after the first `width`.
/// It takes one line at a time, so that a stray quote cannot swallow the rows below it.
pub fn split(text: &str, separator: u8, width: usize) -> Result<Vec<String>> {
    thread_local! {
        static READERS: RefCell<[Reader; 4]> = SEPARATORS.map(|it| ReaderBuilder::new().delimiter(it).build()).into();
    }
    let text = if separator == b' ' { text.replace(char::is_whitespace, " ") } else { text.into() } + " \n";
    let (mut rest, mut field, mut fields) = (text.as_bytes(), vec![0; text.len()], Vec::new());
    READERS.with_borrow_mut(|readers| {
        let reader = &mut readers[SEPARATORS.iter().take_while(|&&it| it != separator).count()];
        reader.reset();
        while !rest.is_empty() {
            let (result, read, written) = reader.read_field(rest, &mut field);
            ensure!(matches!(result, ReadFieldResult::Field { .. }), "a quote is not closed; keep a row on one line");
            let field = str::from_utf8(&field[..written])?.trim().trim_matches(['"', '\'', '[', ']']).trim();
            fields.extend((separator != b' ' || !field.is_empty()).then(|| field.to_owned()));
            rest = &rest[read..];
        }
        while fields.len() > width && fields.pop_if(|last| last.is_empty()).is_some() {}
        Ok(fields)
    })
}

/// The pieces of a line whose separator is not known.
pub fn tokens(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| it.is_whitespace() || ";,\"'[]()".contains(it)).filter(|token| !token.is_empty())
}

/// In bohr.
pub fn point(fields: [&str; 3], per_bohr: f64) -> Result<[f64; 3]> {
    let [x, y, z] = fields.map(|field| {
        let advice = if field.contains(',') { "write decimals with a point" } else { "correct it, or remove the line" };
        let value = number(field).map(|value| value / per_bohr).filter(|value| value.is_finite());
        value.with_context(|| format!("\"{field:.80}\" is not a finite number; {advice}"))
    });
    Ok([x?, y?, z?])
}

/// With Fortran's exponents too: `1.0D0`, and `1.0-100`, from which it drops the letter.
pub fn number(field: &str) -> Option<f64> {
    let field = field.replace(['d', 'D'], "e").replace('−', "-");
    field.parse().ok().or_else(|| {
        let (mantissa, exponent) = field.split_at_checked(field.len().checked_sub(4)?)?;
        let is_short_form = mantissa.contains('.') && exponent.starts_with(['+', '-']);
        format!("{mantissa}e{exponent}").parse().ok().filter(|_| is_short_form)
    })
}
