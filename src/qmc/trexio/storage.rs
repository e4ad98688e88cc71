//! What TREXIO's two formats have in common: named fields, each an array of some shape.

use crate::base::error::Result;

/// An open HDF5 file or text directory. It judges no value; `fields` does that.
///
/// Each reading method takes the number of values, which is the product of the field's shape.
pub(super) trait Storage {
    /// The field's extents, which are none for a scalar. `None` if the file lacks the field.
    fn shape(&self, field: &str) -> Result<Option<Vec<usize>>>;

    fn numbers(&self, field: &str, len: usize) -> Result<Vec<f64>>;

    /// The bits of 64-bit integers, whether they are stored with a sign or without.
    fn bit_fields(&self, field: &str, len: usize) -> Result<Vec<u64>>;

    fn strings(&self, field: &str, len: usize) -> Result<Vec<String>>;
}

/// A field's name starts with that of its group, as `nucleus_coord` does.
pub(super) fn group_of(field: &str) -> &str {
    field.split('_').next().unwrap_or_default()
}

/// Builds the error for a damaged file, from a description of the damage.
macro_rules! damaged {
    ($($damage:tt)*) => {
        $crate::base::error::error!(
            FERRY_ERROR_FILE, "{}; the file is damaged, so copy or write it again", format_args!($($damage)*)
        )
    };
}
pub(super) use damaged;
