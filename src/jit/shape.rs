//! The shape of a parameter at one launch.

use std::fmt;

use smallvec::SmallVec;

use crate::base::error::{Result, error, fail};
use crate::language::parse::Parameter;

pub(super) struct Shape<'a> {
    parameter: &'a Parameter,
    /// The slowest first. Only that one may be unknown.
    lengths: SmallVec<[Option<usize>; 4]>,
}

impl<'a> Shape<'a> {
    /// `earlier` has the values of the parameters before this one, sign-extended.
    pub(super) fn new(parameter: &'a Parameter, earlier: &[u64]) -> Result<Self> {
        let mut lengths = SmallVec::new();
        for formula in &parameter.shape {
            let Some(formula) = formula else {
                lengths.push(None);
                continue;
            };
            let (name, text) = (&parameter.name, &formula.text);
            let length =
                formula.evaluate(|position| earlier.get(position).map(|&bits| bits as i64)).ok_or_else(|| {
                    error!(
                        FERRY_ERROR_INVALID_ARGUMENT,
                        "parameter {name} has the dimension [{text}], which overflows or divides by 0"
                    )
                })?;
            let negative = |_| {
                error!(
                    FERRY_ERROR_INVALID_ARGUMENT,
                    "parameter {name} has the dimension [{text}], which is {length}; it must not be negative"
                )
            };
            lengths.push(Some(usize::try_from(length).map_err(negative)?));
        }
        Ok(Self { parameter, lengths })
    }

    /// The size of the whole array, if that is known. It saturates.
    pub(super) fn bytes(&self) -> Option<usize> {
        let element = self.parameter.element_bytes.filter(|_| !self.lengths.is_empty());
        self.lengths.iter().try_fold(element?, |bytes, &length| Some(bytes.saturating_mul(length?)))
    }

    /// Checks that a Fortran array with these extents, the fastest first, has its elements where the kernel looks for
    /// them. It may be longer, and may join neighbouring dimensions.
    pub(super) fn compare(&self, extents: &[isize]) -> Result<()> {
        let strides = |lengths: &mut dyn Iterator<Item = usize>| -> SmallVec<[usize; 4]> {
            lengths
                .scan(1usize, |stride, length| {
                    Some(std::mem::replace(stride, stride.saturating_mul(length)).saturating_mul(length))
                })
                .collect()
        };
        let (Some((_, faster)), Some((_, inner))) = (extents.split_last(), self.lengths.split_first()) else {
            return Ok(());
        };
        let given = strides(&mut faster.iter().map(|&extent| extent.max(0) as usize));
        let wanted = strides(&mut inner.iter().rev().flatten().copied());
        let agrees = if given.len() >= wanted.len() {
            given.starts_with(&wanted)
        } else {
            given.iter().all(|it| wanted.contains(it))
        };
        if !agrees && self.bytes() != Some(0) {
            let list = |extents: &mut dyn Iterator<Item = Option<usize>>| {
                extents.map(|extent| extent.map_or("*".into(), |it| it.to_string())).collect::<Vec<String>>().join(", ")
            };
            fail!(
                FERRY_ERROR_INVALID_ARGUMENT,
                "{self}, which in Fortran's order is ({}), but its argument has shape ({}); change one to match",
                list(&mut self.lengths.iter().rev().copied()),
                list(&mut extents.iter().map(|&extent| extent.try_into().ok()))
            );
        }
        Ok(())
    }
}

/// As in "parameter x[m][n] has shape [2][3]".
impl fmt::Display for Shape<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "parameter {}", self.parameter.name)?;
        for formula in &self.parameter.shape {
            write!(f, "[{}]", formula.as_ref().map_or("", |formula| &formula.text))?;
        }
        f.write_str(" has shape ")?;
        self.lengths
            .iter()
            .try_for_each(|length| write!(f, "[{}]", length.map(|it| it.to_string()).unwrap_or_default()))
    }
}
