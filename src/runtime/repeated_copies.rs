//! Finds host arrays that are copied to a device again although they have not changed, for the profile.

use std::collections::BTreeMap;

use parking_lot::Mutex;
use xxhash_rust::xxh3::xxh3_64;

use super::Device;
use super::allocation::Allocation;
use super::streams::STREAMS;

/// Smaller copies cost little more than their call, so repeating them is not worth advice.
const MIN_BYTES: usize = 64 << 10;
/// The most ranges whose contents are remembered.
const MAX_RANGES: usize = 4096;

static SENT: Mutex<BTreeMap<Source, Sent>> = Mutex::new(BTreeMap::new());

/// A host range, and the device that it went to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Source {
    pub(super) device: i32,
    pub(super) address: usize,
    pub(super) bytes: usize,
}

struct Sent {
    /// The hash of the last copy's contents, or `None` if queued work may have been changing them.
    digest: Option<u64>,
    /// How many copies had the contents of the one before.
    repeats: usize,
}

/// Records a copy from the host to `device`.
///
/// # Safety
/// The range is readable host memory.
#[cold]
pub(super) unsafe fn record(device: &Device, address: usize, bytes: usize) {
    if bytes < MIN_BYTES {
        return;
    }
    let is_ferrys = Allocation::containing(address).is_some();
    let is_stable = !STREAMS.all().iter().any(|stream| stream.timeline.may_write_host(stream.device, is_ferrys));
    // SAFETY: the caller's promise, and no queued work writes the range.
    let digest = is_stable.then(|| xxh3_64(unsafe { std::slice::from_raw_parts(address as *const u8, bytes) }));
    let (key, mut sent) = (Source { device: device.number, address, bytes }, SENT.lock());
    if let Some(before) = sent.get_mut(&key) {
        before.repeats += usize::from(digest.is_some() && before.digest == digest);
        before.digest = digest;
        return;
    }
    if sent.len() == MAX_RANGES {
        sent.retain(|_, sent| sent.repeats > 0);
    }
    if sent.len() < MAX_RANGES {
        sent.insert(key, Sent { digest, repeats: 0 });
    }
}

/// Each range that was copied, with its number of repeats.
pub(super) fn all() -> Vec<(Source, usize)> {
    SENT.lock().iter().map(|(&source, sent)| (source, sent.repeats)).collect()
}
