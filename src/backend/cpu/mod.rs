//! The CPU, as a device and as the host.

pub(crate) mod caches;
mod placement;
mod queue;
pub mod simd;
pub(crate) mod stack;
mod sync;
pub(crate) mod threads;
mod workers;

use std::ptr;

pub(crate) use placement::{lock, look_up_openmp};
pub(crate) use queue::{Marker, Queue};

use super::{Axis, Properties, strides};
use crate::base::error::Result;

const HUGE_PAGE: usize = 2 << 20;
/// What one thread copies or fills at a time.
const PIECE: usize = 1 << 20;

pub(crate) struct Cpu(Properties);

impl Cpu {
    /// The host works on ordinary memory. The `cpu` device has memory of its own, as a GPU has.
    pub(crate) fn new(is_host: bool) -> Result<Self> {
        let backend = if is_host { "host" } else { "cpu" };
        Ok(Self(Properties {
            backend,
            name: model_name(),
            architecture: simd::Level::chosen()?.name().into(),
            uid: backend.into(),
            memory: pages_in_bytes(libc::_SC_PHYS_PAGES),
            compute_units: placement::cpus().len() as u32,
            wave_size: 1,
            managed_memory: true,
            concurrent_managed: true,
            pageable_access: is_host,
            ..Properties::default()
        }))
    }

    pub(super) fn properties(&self) -> &Properties {
        &self.0
    }

    /// `None` when memory has run out.
    pub(super) fn allocate(&self, bytes: usize) -> Option<usize> {
        let large = bytes >= 2 * HUGE_PAGE;
        let mut memory = ptr::null_mut();
        // SAFETY: the alignments are powers of two, and the advice covers only the new allocation.
        unsafe {
            // Past the machine's memory, an overcommitting kernel would say yes and kill the process later.
            if bytes > self.0.memory
                || libc::posix_memalign(&mut memory, if large { HUGE_PAGE } else { 64 }, bytes) != 0
            {
                return None;
            }
            if large {
                libc::madvise(memory, bytes, libc::MADV_HUGEPAGE);
            }
        }
        Some(memory as usize)
    }

    /// # Safety
    /// `address` came from [`Self::allocate`], and nothing uses it any more.
    pub(super) unsafe fn release(&self, address: usize) {
        // SAFETY: the caller's promise that this came from `posix_memalign` above.
        unsafe { libc::free(address as *mut _) }
    }

    pub(super) fn free_memory(&self) -> usize {
        let available = proc_field("/proc/meminfo", "MemAvailable");
        let kilobytes = available.and_then(|text| text.trim_end_matches(" kB").parse::<usize>().ok());
        kilobytes.map_or_else(|| pages_in_bytes(libc::_SC_AVPHYS_PAGES), |kilobytes| kilobytes << 10)
    }
}

/// Copies rows of `width` bytes, repeated along `axes`.
///
/// # Safety
/// Both ends are valid host memory and do not overlap, and the destination is writable.
#[inline]
pub(super) unsafe fn copy(dst: usize, src: usize, width: usize, axes: &[Axis]) -> Result<()> {
    strides::walk(axes, dst, src, &mut |dst, src| {
        // SAFETY: the caller's promise covers each row, and a piece lies inside its row.
        in_pieces(width, move |at, bytes| unsafe { ptr::copy((src + at) as *const u8, (dst + at) as *mut u8, bytes) })
    })
}

/// # Safety
/// The range is writable host memory.
pub(crate) unsafe fn fill(address: usize, value: u8, bytes: usize) -> Result<()> {
    // SAFETY: the caller's promise; a piece lies inside the range.
    in_pieces(bytes, move |at, bytes| unsafe { ptr::write_bytes((address + at) as *mut u8, value, bytes) })
}

/// Calls `work(offset, length)` on parts of `bytes`, one for each thread if it is long enough.
/// Parts are as long as can be, so that libc still picks its streaming stores.
#[inline]
fn in_pieces(bytes: usize, work: impl Fn(usize, usize) + Sync) -> Result<()> {
    if bytes < 4 * PIECE {
        work(0, bytes);
        return Ok(());
    }
    let part = bytes.div_ceil(threads::count()).next_multiple_of(PIECE);
    threads::share(bytes.div_ceil(part), &|parts| parts.for_each(|at| work(at * part, part.min(bytes - at * part))))
}

fn pages_in_bytes(which: libc::c_int) -> usize {
    // SAFETY: `sysconf` has no preconditions.
    unsafe { libc::sysconf(which).max(0) as usize * libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

fn model_name() -> String {
    proc_field("/proc/cpuinfo", "model name").unwrap_or_else(|| format!("{} CPU", std::env::consts::ARCH))
}

/// The first value of `field` in a file of `name: value` lines.
pub(crate) fn proc_field(file: &str, field: &str) -> Option<String> {
    use std::io::BufRead;
    std::io::BufReader::new(std::fs::File::open(file).ok()?).lines().map_while(Result::ok).find_map(|line| {
        let (name, value) = line.split_once(':')?;
        (name.trim() == field).then(|| value.trim().to_owned())
    })
}
