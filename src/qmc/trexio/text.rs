//! TREXIO's text format: a directory with one file for each group, and one for each array of determinants.
//!
//! A group's file starts with a header, which has the shapes of the arrays and the values of the scalars. Each array
//! follows, as a line with its name and then one line for each value.
//!
//! ```text
//! rank_nucleus_charge 1
//! dims_nucleus_charge 0 2
//! nucleus_num_isSet 1
//! nucleus_num 2
//! len_nucleus_point_group 4
//! nucleus_point_group
//! C2v
//! nucleus_charge
//!   9.0000000000000000e+00
//!   1.0000000000000000e+00
//! ```

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use super::storage::{Storage, damaged};
use crate::base::error::{Error, Result, error, fail, try_filled};
use crate::base::headroom;

/// The groups that ferry reads from.
const GROUPS: [&str; 11] =
    ["metadata", "nucleus", "electron", "state", "pbc", "basis", "ecp", "ao", "mo", "determinant", "jastrow"];
/// The arrays that have files of their own, with nothing but their values.
const SEPARATE_ARRAYS: [&str; 2] = ["determinant_list", "determinant_coefficient"];
/// No group has a tenth as many fields.
const MAX_FIELDS_IN_A_GROUP: usize = 1000;
const MAX_RANK: usize = 16;

#[derive(Default)]
pub(super) struct Directory {
    files: Vec<Vec<u8>>,
    fields: BTreeMap<String, Field>,
}

struct Field {
    shape: Vec<usize>,
    /// The number of its file, and the bytes there that hold its values.
    file: usize,
    values: Range<usize>,
}

/// A line that is not blank, without the space around it.
struct Line<'a> {
    text: &'a [u8],
    bytes: Range<usize>,
}

impl Directory {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let mut directory = Self::default();
        for name in GROUPS.into_iter().chain(SEPARATE_ARRAYS) {
            let Some(contents) = read_file(path, &format!("{name}.txt"))? else { continue };
            let file = directory.files.len();
            if SEPARATE_ARRAYS.contains(&name) {
                let field = Field { shape: vec![words(&contents).count()], file, values: 0..contents.len() };
                directory.fields.insert(name.into(), field);
            } else {
                directory.fields.extend(index_group(&contents, file).map_err(|why| why.about(format!("{name}.txt")))?);
            }
            directory.files.push(contents);
        }
        if directory.files.is_empty() {
            fail!(FERRY_ERROR_FILE, "it is a folder, but not a TREXIO one: it has no nucleus.txt, basis.txt or ao.txt");
        }
        Ok(directory)
    }

    fn values_of(&self, field: &str) -> &[u8] {
        self.fields.get(field).map_or(&[], |field| &self.files[field.file][field.values.clone()])
    }

    fn parse_each<T: Clone + Default>(
        &self,
        field: &str,
        len: usize,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<Vec<T>> {
        check_count(field, words(self.values_of(field)).count(), len)?;
        let mut values = try_filled(T::default(), len, field)?;
        for (index, (value, word)) in values.iter_mut().zip(words(self.values_of(field))).enumerate() {
            *value = str::from_utf8(word).ok().and_then(&parse).ok_or_else(|| {
                damaged!("{field}[{index}] is \"{}\", which is not a number", word[..word.len().min(40)].escape_ascii())
            })?;
        }
        Ok(values)
    }
}

impl Storage for Directory {
    fn shape(&self, field: &str) -> Result<Option<Vec<usize>>> {
        Ok(self.fields.get(field).map(|field| field.shape.clone()))
    }

    fn numbers(&self, field: &str, len: usize) -> Result<Vec<f64>> {
        // TREXIO prints in the locale of the program that calls it, so it may write 1,5000000000000000e+00.
        let with_decimal_comma = |word: &str| word.contains('e').then(|| word.replacen(',', ".", 1).parse().ok())?;
        self.parse_each(field, len, |word| word.parse().ok().or_else(|| with_decimal_comma(word)))
    }

    fn bit_fields(&self, field: &str, len: usize) -> Result<Vec<u64>> {
        self.parse_each(field, len, |word| word.parse().ok().or_else(|| word.parse().ok().map(i64::cast_unsigned)))
    }

    fn strings(&self, field: &str, len: usize) -> Result<Vec<String>> {
        let values = self.values_of(field);
        check_count(field, lines(values).count(), len)?;
        headroom::ensure(3 * values.len(), field)?;
        Ok(lines(values).map(|line| String::from_utf8_lossy(line.text).into()).collect())
    }
}

/// `None` if the directory has no such file.
fn read_file(directory: &Path, name: &str) -> Result<Option<Vec<u8>>> {
    let path = directory.join(name);
    let unreadable = |why: std::io::Error| match why.kind() {
        std::io::ErrorKind::OutOfMemory => headroom::no_room(name),
        _ => error!(FERRY_ERROR_FILE, "{name} cannot be read ({why}); check its permissions"),
    };
    if !path.try_exists().map_err(unreadable)? {
        return Ok(None);
    }
    if !path.is_file() {
        return Err(damaged!("{name} is not an ordinary file"));
    }
    let mut contents = std::fs::read(path).map_err(unreadable)?;
    if contents.starts_with("\u{feff}".as_bytes()) {
        contents.drain(..'\u{feff}'.len_utf8());
    }
    // TREXIO may leave determinant.txt empty. In any other file, a cut could have shortened the last number.
    if !contents.ends_with(b"\n") && (name != "determinant.txt" || !contents.is_empty()) {
        fail!(
            FERRY_ERROR_FILE,
            "{name} does not end in a newline, so it is truncated or is not plain text; copy or write it again"
        );
    }
    headroom::ensure(0, name).map(|()| Some(contents))
}

/// Finds the fields in one group's file.
fn index_group(contents: &[u8], file: usize) -> Result<Vec<(String, Field)>> {
    let (mut fields, mut lines) = (Vec::new(), lines(contents).peekable());
    // The arrays that the header announces, and whose values have not come yet.
    let mut announced = BTreeMap::<&[u8], Vec<usize>>::new();
    let mut add =
        |name: &[u8], shape, values| fields.push((name.escape_ascii().to_string(), Field { shape, file, values }));
    // Only the text of a string can go on over several lines.
    let (mut follows_text, mut entries) = (false, 0);

    while let Some(line) = lines.next_if(|line| !announced.contains_key(line.text)) {
        let (key, count) = (line.first_word(), line.last_number());
        let mut next_line = |name: &[u8], key: &[u8]| {
            lines.next().filter(|line| key.is_empty() || line.first_word() == key).ok_or_else(|| incomplete(name))
        };
        if let (Some(name), Some(rank @ ..=MAX_RANK)) = (key.strip_prefix(b"rank_"), count) {
            let extent = |_| next_line(name, &[b"dims_", name].concat())?.last_number().ok_or_else(|| incomplete(name));
            announced.insert(name, (0..rank).map(extent).collect::<Result<_>>()?);
        } else if let (Some(name), Some(is_set)) = (key.strip_suffix(b"_isSet"), count) {
            if is_set != 0 {
                let bytes = next_line(name, name)?.bytes;
                add(name, Vec::new(), bytes.start + name.len()..bytes.end);
            }
        } else if let (Some(name), Some(len)) = (key.strip_prefix(b"len_"), count) {
            next_line(name, name)?;
            // The length counts a closing NUL.
            if len > 1 {
                add(name, Vec::new(), next_line(name, b"")?.bytes);
            }
        } else if follows_text {
            continue;
        } else {
            return Err(damaged!(
                "the line \"{}\" is out of place",
                line.text[..line.text.len().min(60)].escape_ascii()
            ));
        }
        (follows_text, entries) = (key.starts_with(b"len_"), entries + 1);
        if entries > MAX_FIELDS_IN_A_GROUP {
            return Err(damaged!("it has more than {MAX_FIELDS_IN_A_GROUP} fields"));
        }
    }

    while let Some(title) = lines.next() {
        let shape = announced.remove(title.text).unwrap_or_default();
        let last = std::iter::from_fn(|| lines.next_if(|line| !announced.contains_key(line.text))).last();
        // An array of rank 0 was never written.
        match last {
            _ if !shape.is_empty() => {
                add(title.text, shape, title.bytes.end..last.as_ref().unwrap_or(&title).bytes.end)
            }
            Some(_) => return Err(damaged!("{} has values, but no shape", title.text.escape_ascii())),
            None => {}
        }
    }
    announced.keys().next().map_or(Ok(fields), |name| Err(incomplete(name)))
}

impl<'a> Line<'a> {
    fn first_word(&self) -> &'a [u8] {
        words(self.text).next().unwrap_or_default()
    }

    fn last_number(&self) -> Option<usize> {
        str::from_utf8(words(self.text).last()?).ok()?.parse().ok()
    }
}

fn lines(contents: &[u8]) -> impl Iterator<Item = Line<'_>> {
    let texts = contents.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).filter(|text| !text.is_empty());
    texts.map(|text| {
        let start = text.as_ptr().addr() - contents.as_ptr().addr();
        Line { text, bytes: start..start + text.len() }
    })
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

fn check_count(field: &str, found: usize, expected: usize) -> Result<()> {
    if found == expected {
        Ok(())
    } else {
        Err(damaged!("{field} has {found} values, but its shape calls for {expected}"))
    }
}

fn incomplete(field: &[u8]) -> Error {
    damaged!("{} is truncated or has lost a line", field.escape_ascii())
}
