//! Copies, memsets and prefetches, on addresses that are not translated through maps.

use smallvec::SmallVec;

use super::allocation::Allocation;
use super::profile::{self, Activity};
use super::streams::Destination;
use super::{CheckedRange, Device, Pointer, Span, access, device, overlap, repeated_copies};
use crate::backend::{Axis, Endpoint, MemoryKind, Queue, Transfer, cpu};
use crate::base::error::{Result, error, fail, try_filled};
use crate::base::types::ferry_stream;

/// One side of a copy, as the caller names it.
#[derive(Clone, Copy)]
pub(crate) struct Side {
    pub(crate) pointer: Pointer,
    pub(crate) device: &'static Device,
}

/// Where a rectangle lies in an array, in elements and in C order.
pub(crate) struct Placement<'a> {
    pub(crate) offsets: &'a [usize],
    pub(crate) dimensions: &'a [usize],
}

/// Chooses the destination of a copy. Without a stream it is the device that is not the host. A stream may be of
/// either.
#[inline]
pub(crate) fn destination(dst: &'static Device, src: &'static Device, stream: ferry_stream) -> Result<Destination> {
    if dst.is_host { Destination::between(src, dst, stream) } else { Destination::between(dst, src, stream) }
}

/// # Safety
/// Plain host memory, whose size ferry cannot check, covers what is asked for until the work has finished.
#[inline]
pub(crate) unsafe fn contiguous(
    dst: Side,
    src: Side,
    bytes: usize,
    offsets: [usize; 2],
    destination: &Destination,
) -> Result<()> {
    if bytes == 0 {
        return Ok(());
    }
    let (to, from) = (dst.pointer.span(offsets[0], bytes)?, src.pointer.span(offsets[1], bytes)?);
    let (dst_memory, src_memory) = (dst.check(to, true)?, src.check(from, false)?);
    if to.start == from.start {
        return Ok(());
    }
    if to.overlaps(from) {
        fail!(
            FERRY_ERROR_OVERLAP,
            "dst {to} overlaps src {from}, which a GPU cannot copy safely; copy through a second buffer"
        );
    }
    // SAFETY: the caller's promise, and the copy covers no more than the ranges that were checked.
    unsafe {
        run(destination, (dst.device, &dst_memory), (src.device, &src_memory), |dst, src| {
            Transfer::contiguous(dst, src, bytes)
        })
    }
}

/// # Safety
/// Plain host memory, whose size ferry cannot check, covers what is asked for until the work has finished.
pub(crate) unsafe fn rectangular(
    (dst, dst_place): (Side, Placement),
    (src, src_place): (Side, Placement),
    element_size: usize,
    volume: &[usize],
    destination: &Destination,
) -> Result<()> {
    if volume.contains(&0) {
        return Ok(());
    }
    let (to, dst_strides) = dst_place.locate(dst.pointer, element_size, volume)?;
    let (from, src_strides) = src_place.locate(src.pointer, element_size, volume)?;
    let (dst_memory, src_memory) = (dst.check(to, true)?, src.check(from, false)?);
    let axes = volume.iter().rev().zip(dst_strides.into_iter().zip(src_strides));
    let axes = axes.map(|(&count, (dst_stride, src_stride))| Axis { count, dst_stride, src_stride });
    let transfer =
        Transfer::strided(dst_memory.endpoint(dst.device), src_memory.endpoint(src.device), element_size, axes);
    if to.start == from.start && transfer.axes.iter().all(|axis| axis.dst_stride == axis.src_stride) {
        return Ok(());
    }
    // Rectangles of one array may interleave without touching, as in a halo exchange.
    if to.overlaps(from) && overlap::sides_overlap(&transfer) {
        fail!(
            FERRY_ERROR_OVERLAP,
            "the dst and src blocks overlap, which a GPU cannot copy safely; copy through a second buffer"
        );
    }
    // SAFETY: the caller's promise, and the copy covers no more than the ranges that were checked.
    unsafe { run(destination, (dst.device, &dst_memory), (src.device, &src_memory), |_, _| transfer) }
}

impl Side {
    #[inline]
    fn check(self, span: Span, writes: bool) -> Result<CheckedRange> {
        access::check(self.device, self.pointer.name, span, writes)
    }
}

impl Placement<'_> {
    /// Returns the range from the rectangle's first element to its last, and the strides in bytes, the fastest first.
    fn locate(&self, pointer: Pointer, element_size: usize, volume: &[usize]) -> Result<(Span, SmallVec<[usize; 4]>)> {
        let name = pointer.name;
        let (mut strides, mut stride, mut first, mut span_bytes) = (SmallVec::new(), element_size, 0, element_size);
        for at in (0..volume.len()).rev() {
            let (offset, count, dimension) = (self.offsets[at], volume[at], self.dimensions[at]);
            if offset.checked_add(count).is_none_or(|end| end > dimension) {
                fail!(
                    FERRY_ERROR_OUT_OF_RANGE,
                    "{name}_offsets[{at}] + volume[{at}] is {offset} + {count}, past {name}_dimensions[{at}], which is {dimension}; \
                     the lists are in C order"
                );
            }
            let overflow = || {
                error!(FERRY_ERROR_INVALID_ARGUMENT, "{name}_dimensions overflow the address space; is one negative?")
            };
            let outer_stride = stride.checked_mul(dimension).ok_or_else(overflow)?;
            strides.push(stride);
            (first, span_bytes, stride) = (first + offset * stride, span_bytes + (count - 1) * stride, outer_stride);
        }
        Ok((pointer.span(first, span_bytes)?, strides))
    }
}

/// Queues a copy between two checked ranges.
///
/// # Safety
/// The copy that `shape` describes stays inside both ranges. If either is plain host memory, it is valid until the copy
/// has finished.
#[inline]
pub(super) unsafe fn run(
    destination: &Destination,
    (dst_device, dst): (&Device, &CheckedRange),
    (src_device, src): (&Device, &CheckedRange),
    shape: impl FnOnce(Endpoint, Endpoint) -> Transfer,
) -> Result<()> {
    let transfer = shape(dst.endpoint(dst_device), src.endpoint(src_device));
    let bytes = transfer.bytes();
    dst.allocation.as_ref().inspect(|allocation| allocation.count_copy());
    let activity = || Activity::Copy { dst: dst_device, src: src_device, bytes };
    let pending = dst.pending().into_iter().chain(src.pending());
    // SAFETY: the caller's promise. Ferry's own allocations wait for this work before they are freed.
    destination.submit(activity, pending, |queue| unsafe { queue.copy(&transfer) })?;
    if profile::is_on() && src_device.is_host && !dst_device.is_host && transfer.axes.is_empty() {
        // SAFETY: the source is contiguous host memory, for which the caller vouches.
        unsafe { repeated_copies::record(dst_device, src.address, bytes) };
    }
    Ok(())
}

/// Copies the first bytes of a checked array to the host, after its pending work.
///
/// # Safety
/// The array has at least `bytes` bytes.
pub(crate) unsafe fn download(device: &Device, array: &CheckedRange, bytes: usize) -> Result<Vec<u8>> {
    let mut contents = try_filled(0, bytes, "a look into an array")?;
    array.pending().inspect(|pending| pending.wait());
    let dst = Endpoint { address: contents.as_mut_ptr() as usize, gpu: None };
    // SAFETY: the caller's promise, and the copy ends before this returns.
    unsafe { if bytes > 0 { Transfer::contiguous(dst, array.endpoint(device), bytes).run_now() } else { Ok(()) } }
        .map(|()| contents)
}

/// # Safety
/// Plain host memory, whose size ferry cannot check, covers what is asked for until the work has finished.
pub(crate) unsafe fn fill(ptr: Pointer, value: u8, bytes: usize, destination: &Destination) -> Result<()> {
    if bytes == 0 {
        return Ok(());
    }
    let memory = access::check(destination.device, ptr.name, ptr.span(0, bytes)?, true)?;
    // SAFETY: the caller's promise. Ferry's own allocations wait for this work before they are freed.
    destination.submit(
        || Activity::Fill { bytes },
        memory.pending(),
        |queue| unsafe {
            match queue {
                // A GPU that can access plain host memory still cannot be asked to fill it.
                Queue::Gpu(_) if memory.kind.is_none() => {
                    queue.wait().and_then(|()| cpu::fill(memory.address, value, bytes))
                }
                _ => queue.fill(memory.address, value, bytes),
            }
        },
    )
}

pub(crate) fn prefetch(ptr: Pointer, bytes: usize, to: &'static Device, stream: ferry_stream) -> Result<()> {
    // A prefetch to the host is queued on the GPU that owns the memory.
    let owner = || {
        let knows = |device: &&Device| device.gpu.is_some_and(|gpu| matches!(gpu.locate(ptr.address()), Ok(Some(_))));
        Allocation::containing(ptr.address())
            .map(|allocation| allocation.device)
            .or_else(|| device::all().iter().find(knows))
    };
    let device = if to.is_host { owner().unwrap_or(to) } else { to };
    let destination = Destination::new(device, stream)?;
    if bytes == 0 {
        return Ok(());
    }
    let memory = access::check(device, ptr.name, ptr.span(0, bytes)?, false)?;
    if memory.kind != Some(MemoryKind::Managed) {
        fail!(
            FERRY_ERROR_INVALID_POINTER,
            "{} is not managed memory; allocate it with ferry_target_alloc_managed",
            ptr.name
        );
    }
    destination.submit(
        || Activity::Prefetch { bytes },
        memory.pending(),
        |queue| match queue {
            Queue::Gpu(queue) if device.properties().concurrent_managed => {
                queue.prefetch(memory.address, bytes, to.is_host)
            }
            _ => Ok(()),
        },
    )
}
