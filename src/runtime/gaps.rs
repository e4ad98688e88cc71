//! Cuts attached pointers out of a section, so that a copy leaves them alone.

use std::ops::Range;

use super::{Pointer, Section};
use crate::base::error::Result;
use crate::base::headroom;

/// The most pieces in one element of an array of structures for which the array still takes one copy for each piece.
const MAX_PERIOD: usize = 64;

/// The parts of `section` that are left without these pointers, whose starts and ends are in rising order.
/// The result is `None` if none of them touches the section.
pub(super) fn without_pointers(section: &Section, pointers: &[Range<usize>]) -> Result<Option<Vec<Section>>> {
    let touching = |row: Range<usize>| {
        let first = pointers.partition_point(|pointer| pointer.end <= row.start);
        pointers[first..].iter().take_while(move |pointer| pointer.start < row.end)
    };
    if pointers.is_empty() || !rows(section).any(|row| touching(row).next().is_some()) {
        return Ok(None);
    }
    let most = rows(section).len() + pointers.len();
    headroom::check(most * (size_of::<Range<usize>>() + 2 * size_of::<Section>()), "a copy around attached pointers")?;
    let mut pieces = Vec::with_capacity(most);
    for row in rows(section) {
        let mut start = row.start;
        for (end, next) in touching(row.clone()).map(|it| (it.start, it.end)).chain([(row.end, 0)]) {
            pieces.extend((start < end).then_some(start..end));
            start = next;
        }
    }
    as_sections(&pieces, section.lowest.name).map(Some)
}

/// The section's contiguous ranges.
fn rows(section: &Section) -> impl ExactSizeIterator<Item = Range<usize>> {
    let (mut width, mut axes) = (section.element_size, &section.axes[..]);
    while let [(count, stride), outer @ ..] = axes
        && *stride == width
    {
        (width, axes) = (count * stride, outer);
    }
    (0..axes.iter().map(|&(count, _)| count).product()).map(move |row: usize| {
        let step = |(start, rest), &(count, stride): &(usize, usize)| (start + rest % count * stride, rest / count);
        let (start, _) = axes.iter().fold((section.lowest.address(), row), step);
        start..start + width
    })
}

/// Joins pieces that repeat at a regular stride, as those of an array of structures do, into strided sections.
fn as_sections(mut pieces: &[Range<usize>], name: &'static str) -> Result<Vec<Section>> {
    let mut sections = Vec::new();
    while !pieces.is_empty() {
        let mut best = (1, 1);
        for period in 1..=MAX_PERIOD.min(pieces.len() / 2) {
            let count = repeats(pieces, period);
            best = if count > best.1 { (period, count) } else { best };
            if best.0 * best.1 > 2 * MAX_PERIOD && best.1 > MAX_PERIOD {
                break;
            }
        }
        let (period, count) = best;
        let stride = if count > 1 { pieces[period].start.wrapping_sub(pieces[0].start) as isize } else { 0 };
        for piece in &pieces[..period] {
            sections.push(Section::new(Pointer::new(piece.start, name), piece.len(), [(count, stride)])?);
        }
        pieces = &pieces[period * count..];
    }
    Ok(sections)
}

/// How many times in a row the first `period` pieces occur, each time moved by the same distance.
fn repeats(pieces: &[Range<usize>], period: usize) -> usize {
    let stride = pieces[period].start.wrapping_sub(pieces[0].start);
    let is_repeat = |(piece, later): &(&Range<usize>, &Range<usize>)| {
        later.start.wrapping_sub(piece.start) == stride && later.len() == piece.len()
    };
    1 + pieces.iter().zip(&pieces[period..]).take_while(is_repeat).count() / period
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bytes_of(section: &Section) -> Vec<usize> {
        rows(section).flatten().collect()
    }

    #[test]
    fn exactly_the_other_bytes_are_left() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let (size, count, planes) = (random.usize(1..40), random.usize(1..20), random.usize(1..4));
            let stride = size + random.usize(0..3) * 5;
            let plane = stride * count + random.usize(0..2) * 7;
            let dimensions = [(count, stride as isize), (planes, plane as isize)];
            let section = Section::new(Pointer::new(1000, "a"), size, dimensions).unwrap();
            let (step, is_regular) = (random.usize(8..50), random.bool());
            let pointers: Vec<_> =
                (995..3000).step_by(step).filter(|_| is_regular || random.bool()).map(|at| at..at + 8).collect();

            let elements = (0..planes).flat_map(|k| (0..count).map(move |i| 1000 + k * plane + i * stride));
            let is_kept = |byte: &usize| !pointers.iter().any(|pointer| pointer.contains(byte));
            let expected: Vec<_> = elements.flat_map(|start| start..start + size).filter(is_kept).collect();
            let parts = without_pointers(&section, &pointers).unwrap().unwrap_or(vec![section]);
            let mut left: Vec<_> = parts.iter().flat_map(bytes_of).collect();
            left.sort_unstable();
            assert_eq!(left, expected);
        }
    }

    #[test]
    fn an_array_of_structures_takes_a_few_copies() {
        let pointers: Vec<_> = (0..10_000)
            .flat_map(|at| [8, 24, 40, 64].map(|member| 4096 + 96 * at + member))
            .map(|at| at..at + 8)
            .collect();
        let parts = without_pointers(&Section::bytes(Pointer::new(4096, "a"), 960_000), &pointers).unwrap().unwrap();
        assert!(parts.len() <= 10, "{}", parts.len());
    }
}
