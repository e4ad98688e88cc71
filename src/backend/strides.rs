//! The shape of a strided copy.

/// One dimension of a copy. Strides are in bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Axis {
    pub(crate) count: usize,
    pub(crate) dst_stride: usize,
    pub(crate) src_stride: usize,
}

/// Calls `visit(dst, src)` at each point of the grid that `axes` span.
pub(super) fn walk<E>(
    axes: &[Axis],
    dst: usize,
    src: usize,
    visit: &mut impl FnMut(usize, usize) -> Result<(), E>,
) -> Result<(), E> {
    match axes {
        [] => visit(dst, src),
        [inner @ .., outer] => (0..outer.count).try_for_each(|step| {
            let (dst, src) = (dst + step * outer.dst_stride, src + step * outer.src_stride);
            if inner.is_empty() { visit(dst, src) } else { walk(inner, dst, src, visit) }
        }),
    }
}
