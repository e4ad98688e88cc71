//! Finds whether the two sides of a strided copy share a byte.

use crate::backend::{Axis, Transfer};

/// The rows of one side, in the order of their addresses.
fn row_starts(first: usize, axes: &[Axis], stride: fn(&Axis) -> usize) -> impl Iterator<Item = usize> {
    let rows: usize = axes.iter().map(|axis| axis.count).product();
    (0..rows).map(move |row| {
        let step =
            |(start, rest): (usize, usize), axis: &Axis| (start + rest % axis.count * stride(axis), rest / axis.count);
        axes.iter().fold((first, row), step).0
    })
}

/// Each side's rows must be in the order of their addresses, as a rectangle's are. It takes no more steps than the copy
/// has rows.
pub(super) fn sides_overlap(transfer: &Transfer) -> bool {
    let Transfer { dst, src, width, axes } = transfer;
    let mut written = row_starts(dst.address, axes, |axis| axis.dst_stride).peekable();
    row_starts(src.address, axes, |axis| axis.src_stride).any(|read| {
        while written.next_if(|start| start + width <= read).is_some() {}
        written.peek().is_some_and(|&start| start < read + width)
    })
}
