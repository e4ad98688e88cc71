//! Synchronous copies, made directly or through a staging buffer on the host.

use super::{Axis, Endpoint, Transfer, cpu, gpu};
use crate::base::error::{Result, try_filled};

/// The largest size of the staging buffer.
const STAGING_BYTES: usize = 16 << 20;

impl Transfer {
    /// Finishes the copy before it returns. What no driver can copy well is packed into a buffer on the host.
    ///
    /// # Safety
    /// Both ends are valid, and the destination is writable.
    #[inline]
    pub(crate) unsafe fn run_now(&self) -> Result<()> {
        // SAFETY: the caller's promise, on each route.
        unsafe {
            let Some(gpu) = self.dst.gpu.or(self.src.gpu) else {
                return cpu::copy(self.dst.address, self.src.address, self.width, &self.axes);
            };
            let queue = gpu::Queue::immediate(gpu);
            if queue.can_copy(self)? {
                return queue.copy(self);
            }
            self.run_staged(&mut try_filled(0, self.bytes().min(STAGING_BYTES), "the staging of a copy")?)
        }
    }

    /// # Safety
    /// As for [`Self::run_now`].
    unsafe fn run_staged(&self, staging: &mut [u8]) -> Result<()> {
        if self.bytes() > staging.len() {
            // SAFETY: the halves cover the same memory as the whole.
            return self.halves().iter().try_for_each(|half| unsafe { half.run_staged(staging) });
        }
        let host = Endpoint { address: staging.as_mut_ptr() as usize, gpu: None };
        let (mut down, mut up) = (Self { dst: host, ..self.clone() }, Self { src: host, ..self.clone() });
        let mut packed_stride = self.width;
        for (down, up) in down.axes.iter_mut().zip(&mut up.axes) {
            (down.dst_stride, up.src_stride) = (packed_stride, packed_stride);
            packed_stride *= down.count;
        }
        // SAFETY: the packed rows fit in `staging`, and the caller vouches for the source and the destination.
        unsafe { down.run_now().and_then(|()| up.run_now()) }
    }

    /// Splits the copy in two along its outermost dimension.
    fn halves(&self) -> [Self; 2] {
        let mut inner = self.axes.clone();
        let outer = inner.pop();
        let along = outer.unwrap_or(Axis { count: self.width, dst_stride: 1, src_stride: 1 });
        let middle = along.count / 2;
        [(0, middle), (middle, along.count - middle)].map(|(first, count)| {
            let dst = Endpoint { address: self.dst.address + first * along.dst_stride, ..self.dst };
            let src = Endpoint { address: self.src.address + first * along.src_stride, ..self.src };
            match outer {
                Some(_) => Self::strided(dst, src, self.width, inner.iter().copied().chain([Axis { count, ..along }])),
                None => Self::contiguous(dst, src, count),
            }
        })
    }
}
