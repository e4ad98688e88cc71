//! A vendor's stream, and the driver calls that put work on it.

use std::ffi::c_void;
use std::ops::Range;

use once_cell::sync::OnceCell;
use parking_lot::{Mutex, MutexGuard};

use super::driver::{self, Pitched};
use super::table::{DriverResult, call};
use super::transfer::{Endpoint, Transfer};
use super::{Function, Gpu, Resource};
use crate::backend::{Axis, Properties, strides};
use crate::base::error::{Result, fail};
use crate::base::headroom;

/// A stream's scratch memory grows in steps of this size, so that it seldom has to.
const SCRATCH_STEP: usize = 1 << 20;

pub(crate) struct VendorStream {
    pub(super) gpu: &'static Gpu,
    pub(super) raw: usize,
    /// Whether ferry created it, and so destroys it.
    owned: bool,
    /// Device memory for partial results, which is empty until it is needed. Launches on one stream never overlap, so
    /// they can all use it.
    scratch: Mutex<Range<usize>>,
    /// The address of pinned memory through which results reach the host, once it has been allocated.
    pub(super) result_page: OnceCell<usize>,
}

/// The shape of one kernel launch.
#[derive(Clone, Copy)]
pub(crate) struct Grid {
    pub(crate) blocks: [u32; 3],
    /// The threads of each block.
    pub(crate) threads: [u32; 3],
    /// The dynamic shared memory of each block.
    pub(crate) shared_bytes: usize,
}

impl Grid {
    /// A 1-D grid of 1-D blocks, with no dynamic shared memory.
    pub(crate) fn linear(blocks: usize, threads: usize) -> Self {
        Self { blocks: [blocks as u32, 1, 1], threads: [threads as u32, 1, 1], shared_bytes: 0 }
    }
}

impl VendorStream {
    pub(super) fn create(gpu: &'static Gpu, flags: u32) -> DriverResult<Self> {
        let mut raw = 0;
        // SAFETY: the call stores one handle.
        unsafe { call!(gpu.driver.calls().stream_create, &mut raw, flags) }?;
        Ok(Self { gpu, raw, owned: true, scratch: Mutex::default(), result_page: OnceCell::new() })
    }

    /// # Safety
    /// `raw` is a stream of this device, and outlives the result.
    pub(super) unsafe fn wrap(gpu: &'static Gpu, raw: usize) -> Self {
        Self { gpu, raw, owned: false, scratch: Mutex::default(), result_page: OnceCell::new() }
    }

    pub(super) fn calls(&self) -> &driver::Calls {
        self.gpu.driver.calls()
    }

    pub(super) fn wait(&self) -> DriverResult {
        // SAFETY: the stream is alive.
        unsafe { call!(self.calls().stream_wait, self.raw) }.inspect(|()| self.gpu.health.finished(self.raw))
    }

    /// Waits for whatever a failed call has queued, which must not outlive the call. Only the first error is reported.
    pub(super) fn wait_after_failure(&self) {
        let _ = self.wait();
    }

    /// Returns at least `bytes` of device memory, for the work that is queued while the guard lives. To grow that
    /// memory, it waits for the stream. If the device is full, it empties the pools and tries again.
    pub(super) fn scratch(&self, bytes: usize) -> DriverResult<MutexGuard<'_, Range<usize>>> {
        let mut scratch = self.scratch.lock();
        if scratch.len() < bytes {
            if !scratch.is_empty() {
                self.wait()?;
                // SAFETY: the memory is this stream's, whose work has ended.
                unsafe { self.gpu.release_resource(Resource::Memory(std::mem::take(&mut *scratch).start)) };
            }
            let (mut address, capacity) = (0, bytes.checked_next_multiple_of(SCRATCH_STEP).unwrap_or(bytes));
            // SAFETY: the call stores one address.
            let mut allocate = || unsafe { call!(self.calls().allocate, &mut address, capacity) };
            if self.gpu.none_if(driver::OUT_OF_MEMORY, allocate())?.is_none() {
                headroom::reclaim();
                allocate()?;
            }
            *scratch = address..address + capacity;
        }
        Ok(scratch)
    }

    /// Queues a kernel. `parameters` holds the address of each parameter's value.
    ///
    /// # Safety
    /// The parameters are those that the kernel declares, and it can access all the memory that it uses.
    pub(crate) unsafe fn launch(&self, function: &Function, grid: Grid, parameters: &[*const c_void]) -> Result<()> {
        let Grid { blocks: [bx, by, bz], threads: [tx, ty, tz], shared_bytes } = grid;
        let Properties { name, max_shared_bytes, .. } = &self.gpu.properties;
        if shared_bytes > *max_shared_bytes {
            fail!(
                FERRY_ERROR_LIMIT,
                "kernel {} needs {shared_bytes} bytes of shared memory for each block, and {name} has {max_shared_bytes}; ask for less",
                function.name
            );
        }
        let (shared, parameters, no_extra) =
            (shared_bytes as u32, parameters.as_ptr() as *mut *mut c_void, std::ptr::null_mut());
        // SAFETY: the caller's promise; the driver copies the parameters during the call.
        unsafe {
            call!(self.calls().launch, function.raw, bx, by, bz, tx, ty, tz, shared, self.raw, parameters, no_extra)
        }
        .map_err(|failure| self.gpu.explain(failure))?;
        self.gpu.health.launched(self.raw, &function.name);
        Ok(())
    }

    /// # Safety
    /// Both ranges are this device's memory until this work has finished.
    pub(crate) unsafe fn copy_on_device(&self, dst: usize, src: usize, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { call!(self.calls().copy_on_device, dst, src, bytes, self.raw) }
            .map_err(|failure| self.gpu.explain(failure))
    }

    /// # Safety
    /// The driver can make this copy, and both ends stay valid until this work has finished.
    pub(super) unsafe fn copy(&self, transfer: &Transfer) -> DriverResult {
        let mut outer = transfer.axes.clone();
        let max_pitch = self.gpu.details.max_pitch;
        let pitchable =
            |axis: &Axis| [axis.dst_stride, axis.src_stride].iter().all(|s| (transfer.width..=max_pitch).contains(s));
        // One 3-D copy covers two axes: its rows, and its slices, which must be a whole number of rows apart.
        // The other axes are looped over.
        let follows = |rows: &Axis, slices: &Axis| {
            let whole = |slice: usize, row: usize| slice.is_multiple_of(row) && slice / row >= rows.count;
            whole(slices.dst_stride, rows.dst_stride) && whole(slices.src_stride, rows.src_stride)
        };
        let slices_of = |rows: usize| (rows + 1..outer.len()).find(|&slices| follows(&outer[rows], &outer[slices]));
        let rows_covered = |&rows: &usize| outer[rows].count * slices_of(rows).map_or(1, |slices| outer[slices].count);
        let best = (0..outer.len())
            .filter(|&rows| pitchable(&outer[rows]))
            .max_by_key(rows_covered)
            .map(|rows| (rows, slices_of(rows)));
        let pitched_axes = best.map(|(rows, slices)| (slices.map(|at| outer.remove(at)), outer.remove(rows)));

        strides::walk(&outer, transfer.dst.address, transfer.src.address, &mut |dst, src| {
            let (dst, src) = (Endpoint { address: dst, ..transfer.dst }, Endpoint { address: src, ..transfer.src });
            let Some((slices, rows)) = pitched_axes else {
                // SAFETY: the caller's promise covers each row.
                return unsafe { self.copy_row(dst, src, transfer.width) };
            };
            let pitched = |end: Endpoint, stride: fn(&Axis) -> usize| Pitched {
                address: end.address,
                is_on_gpu: end.gpu.is_some(),
                pitch: stride(&rows),
                rows: slices.map_or(rows.count, |slices| stride(&slices) / stride(&rows)),
            };
            let (dst, src) = (pitched(dst, |axis| axis.dst_stride), pitched(src, |axis| axis.src_stride));
            let extent = [transfer.width, rows.count, slices.map_or(1, |slices| slices.count)];
            // SAFETY: the caller's promise covers each 3-D copy.
            unsafe { self.gpu.driver.copy_3d(dst, src, extent, self.raw) }
        })
    }

    /// # Safety
    /// The driver can make this copy, and both ends stay valid until it has finished.
    unsafe fn copy_row(&self, dst: Endpoint, src: Endpoint, bytes: usize) -> DriverResult {
        let copy = match (dst.gpu, src.gpu) {
            (Some(to), Some(from)) if !std::ptr::eq(to, from) => {
                let (dst, src) = ((dst.address, to.context()?), (src.address, from.context()?));
                // SAFETY: the caller's promise.
                return unsafe { self.gpu.driver.copy_peer(dst, src, bytes, self.raw) };
            }
            (_, None) => &self.calls().copy_to_device,
            (None, _) => &self.calls().copy_to_host,
            _ => &self.calls().copy_on_device,
        };
        // SAFETY: the caller's promise.
        unsafe { call!(copy, dst.address, src.address, bytes, self.raw) }
    }
}

impl Drop for VendorStream {
    fn drop(&mut self) {
        let scratch = Some(self.scratch.get_mut())
            .filter(|range| range.start != range.end)
            .map(|range| Resource::Memory(range.start));
        let (page, stream) =
            (self.result_page.take().map(Resource::Pinned), self.owned.then_some(Resource::Stream(self.raw)));
        for resource in [scratch, page, stream].into_iter().flatten() {
            // SAFETY: each is this stream's own, and a stream is waited for before it is dropped.
            unsafe { self.gpu.release_resource(resource) };
        }
    }
}
