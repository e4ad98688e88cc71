//! The fields of a TREXIO file, each checked for its shape, its type and its range. Every message names the field.

use std::ops::RangeInclusive;
use std::path::Path;

use super::storage::{Storage, damaged};
use super::{hdf5, text};
use crate::base::error::{Result, error, fail};
use crate::base::headroom;
use crate::qmc::system::basis_set::checked_size;

pub(super) const ANY_INTEGER: RangeInclusive<i32> = i32::MIN..=i32::MAX;
pub(super) const NOT_NEGATIVE: RangeInclusive<i32> = 0..=i32::MAX;

pub(super) struct Fields(Box<dyn Storage>);

/// The valid indices into an array of `len` values.
pub(super) fn indices_of(len: usize) -> RangeInclusive<i32> {
    0..=len as i32 - 1
}

impl Fields {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let metadata =
            path.metadata().map_err(|why| error!(FERRY_ERROR_FILE, "it cannot be opened ({why}); check the path"))?;
        if metadata.is_dir() {
            Ok(Self(Box::new(text::Directory::open(path)?)))
        } else if metadata.is_file() {
            Ok(Self(Box::new(hdf5::File::open(path)?)))
        } else {
            fail!(FERRY_ERROR_FILE, "it is neither a file nor a folder, so it is not a TREXIO file")
        }
    }

    pub(super) fn has(&self, field: &str) -> Result<bool> {
        Ok(self.0.shape(field)?.is_some())
    }

    /// Calls `read` with the field's name if the file has that field. Every other method refuses a file without it.
    pub(super) fn optional<T>(&self, field: &str, read: impl FnOnce(&str) -> Result<T>) -> Result<Option<T>> {
        self.has(field)?.then(|| read(field)).transpose()
    }

    /// Finite numbers.
    pub(super) fn reals(&self, field: &str, shape: &[usize]) -> Result<Vec<f64>> {
        self.reals_where(field, shape, "finite", f64::is_finite)
    }

    /// Numbers that are `valid`, which `rule` puts in words.
    pub(super) fn reals_where(
        &self,
        field: &str,
        shape: &[usize],
        rule: &str,
        valid: impl Fn(f64) -> bool,
    ) -> Result<Vec<f64>> {
        let values = self.0.numbers(field, self.checked_len(field, shape)?)?;
        match values.iter().position(|&value| !valid(value)) {
            None => Ok(values),
            Some(index) => {
                Err(damaged!("{field}{} is {:?}, but must be {rule}", subscripts(index, shape), values[index]))
            }
        }
    }

    pub(super) fn integers(&self, field: &str, len: usize, range: RangeInclusive<i32>) -> Result<Vec<i32>> {
        self.integers_of_shape(field, &[len], range)
    }

    pub(super) fn integer(&self, field: &str, range: RangeInclusive<i32>) -> Result<i32> {
        Ok(self.integers_of_shape(field, &[], range)?[0])
    }

    /// A size, from 1 to `limit`.
    pub(super) fn size(&self, field: &str, limit: usize) -> Result<usize> {
        checked_size(
            self.reals_where(field, &[], "a whole number", |size| size.fract() == 0.0)?[0] as i64,
            field,
            limit,
        )
    }

    pub(super) fn bit_fields(&self, field: &str, len: usize) -> Result<Vec<u64>> {
        self.0.bit_fields(field, self.checked_len(field, &[len])?)
    }

    pub(super) fn strings(&self, field: &str, len: usize) -> Result<Vec<String>> {
        let len = self.checked_len(field, &[len])?;
        headroom::ensure(128 * len, field)?;
        self.0.strings(field, len)
    }

    /// One line of printable text, without the space around it.
    pub(super) fn string(&self, field: &str) -> Result<String> {
        let strings = self.0.strings(field, self.checked_len(field, &[])?)?;
        Ok(strings[0].trim().chars().filter(|letter| !letter.is_control()).take(80).collect())
    }

    fn integers_of_shape(&self, field: &str, shape: &[usize], range: RangeInclusive<i32>) -> Result<Vec<i32>> {
        let rule = format!("a whole number from {} to {}", range.start(), range.end());
        let is_valid = |value: f64| f64::from(value as i32) == value && range.contains(&(value as i32));
        let values = self.reals_where(field, shape, &rule, is_valid)?;
        headroom::ensure(size_of::<i32>() * values.len(), field)?;
        Ok(values.iter().map(|&value| value as i32).collect())
    }

    /// The number of the field's values, if it has the expected shape.
    fn checked_len(&self, field: &str, expected: &[usize]) -> Result<usize> {
        let len = expected.iter().product();
        match self.0.shape(field)? {
            // A flat array has one reading too. Some writers store a scalar as an array of one value.
            Some(shape) if shape == expected || shape == [len] => Ok(len),
            Some(shape) if expected.is_empty() => {
                Err(damaged!("{field} has the shape {shape:?}, but must be one value"))
            }
            Some(shape) => Err(damaged!("{field} has the shape {shape:?}, but the file's sizes call for {expected:?}")),
            None => fail!(
                FERRY_ERROR_FILE,
                "it has no {field}, so it is not a whole TREXIO file; export the nuclei, the basis and the AOs"
            ),
        }
    }
}

/// "[2][0]" for a value of an array, and nothing for a scalar.
fn subscripts(index: usize, shape: &[usize]) -> String {
    let subscript = |axis: usize| format!("[{}]", index / shape[axis + 1..].iter().product::<usize>() % shape[axis]);
    (0..shape.len()).map(subscript).collect()
}
