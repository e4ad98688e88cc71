//! The length of an array's dimension, as integer arithmetic on a kernel's parameters. A launch evaluates it.

use borsh::{BorshDeserialize, BorshSerialize};
use smallvec::SmallVec;

#[derive(Clone, PartialEq, Debug, BorshSerialize, BorshDeserialize)]
pub(crate) struct Formula {
    /// As the source has it, for messages.
    pub(crate) text: String,
    /// In postfix order.
    pub(crate) steps: Vec<Step>,
}

#[derive(Clone, Copy, PartialEq, Debug, BorshSerialize, BorshDeserialize)]
pub(crate) enum Step {
    Constant(i64),
    /// A position among the parameters after the indices.
    Parameter(u32),
    /// The first byte of one of [`OPERATORS`].
    Operator(u8),
}

pub(crate) const OPERATORS: [&str; 7] = ["+", "-", "*", "/", "%", "<<", ">>"];

impl Formula {
    pub(crate) fn constant(value: u64) -> Self {
        Self { text: value.to_string(), steps: vec![Step::Constant(value.try_into().unwrap_or(i64::MAX))] }
    }

    pub(crate) fn is_constant(&self) -> bool {
        !self.steps.iter().any(|step| matches!(step, Step::Parameter(_)))
    }

    /// Gives `None` after an overflow or a division by 0.
    pub(crate) fn evaluate(&self, parameter: impl Fn(usize) -> Option<i64>) -> Option<i64> {
        let mut stack = SmallVec::<[i64; 8]>::new();
        for &step in &self.steps {
            let value = match step {
                Step::Constant(value) => value,
                Step::Parameter(position) => parameter(position as usize)?,
                Step::Operator(operator) => {
                    let (right, left) = (stack.pop()?, stack.pop()?);
                    let shift = || u32::try_from(right).ok().filter(|&bits| bits < 63);
                    match operator {
                        b'+' => left.checked_add(right),
                        b'-' => left.checked_sub(right),
                        b'*' => left.checked_mul(right),
                        b'/' => left.checked_div(right),
                        b'%' => left.checked_rem(right),
                        b'<' => left.checked_mul(1 << shift()?),
                        _ => Some(left >> shift()?),
                    }?
                }
            };
            stack.push(value);
        }
        stack.pop()
    }
}
