//! Checks the pointers that a kernel finds inside its arrays, such as a structure's members.
//!
//! A map copies them as they are. The CPU device would follow one into host memory, where a GPU faults.

use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use super::job::Job;
use crate::base::error::{Error, Result, print_line};
use crate::base::status::FERRY_ERROR_INVALID_POINTER;
use crate::language::check::facts::InnerPointers;
use crate::language::parse::Signature;
use crate::launch::Launch;
use crate::runtime::{CheckedRange, Device, Span, access, copy};

/// Without `FERRY_CHECK`, a kernel inspects only this many arrays, and this much of each, since it must wait for each.
const MAX_INSPECTED: usize = 16;
const MAX_BYTES: usize = 64 << 10;
const MAX_CHECKED_BYTES: usize = 16 << 20;

/// What one kernel has inspected so far.
#[derive(Default)]
pub(super) struct InnerPointerCheck {
    is_over: AtomicBool,
    /// Each array's address, and how many copies had gone into its allocation.
    seen: Mutex<Vec<(usize, u32)>>,
}

impl InnerPointerCheck {
    /// # Safety
    /// The arrays have the sizes that `job` states, and the kernel reads at least their first elements.
    #[inline]
    pub(super) unsafe fn check(
        &self,
        all: &[InnerPointers],
        kernel: &Signature,
        job: &Job,
        launch: &Launch,
    ) -> Result<()> {
        if all.is_empty() || self.is_over.load(Ordering::Relaxed) {
            return Ok(());
        }
        // SAFETY: the caller's promise.
        unsafe { self.inspect(all, kernel, job, launch) }
    }

    /// # Safety
    /// As for [`Self::check`].
    #[cold]
    unsafe fn inspect(&self, all: &[InnerPointers], kernel: &Signature, job: &Job, launch: &Launch) -> Result<()> {
        let device = launch.device();
        for pointers in all {
            let name = &kernel.parameters[pointers.parameter].name;
            let Some(array) = launch.array_named(name).filter(|array| device.checking || self.is_new(array)) else {
                continue;
            };
            let stated =
                job.sizes.iter().find(|(parameter, _)| *parameter == pointers.parameter).map(|&(_, bytes)| bytes);
            // SAFETY: the caller's promise.
            let found = unsafe { unreachable_member(pointers, array, stated, device) }?;
            let Some((member, address)) = found else { continue };
            let text = format!(
                "kernel {}: {name}{member} holds {address:#x}, which {device} cannot reach: a map copies a pointer, and not \
                 what it points to. Map that array and call ferry_attach on the pointer, or pass the array as a parameter of its \
                 own",
                kernel.name
            );
            if device.checking {
                return Err(Error::new(FERRY_ERROR_INVALID_POINTER, text));
            }
            if !self.is_over.swap(true, Ordering::Relaxed) {
                print_line(format_args!("warning: {text}. A GPU faults here; FERRY_CHECK=1 refuses the launch"));
            }
        }
        Ok(())
    }

    fn is_new(&self, array: &CheckedRange) -> bool {
        let (key, mut seen) =
            ((array.address, array.allocation.as_ref().map_or(0, |block| block.copies())), self.seen.lock());
        let is_new = !seen.contains(&key);
        if is_new && seen.len() == MAX_INSPECTED {
            self.is_over.store(true, Ordering::Relaxed);
            return false;
        }
        seen.extend(is_new.then_some(key));
        is_new
    }
}

/// The first pointer in `array` that the device cannot follow: the text that follows the array's name, and its value.
///
/// # Safety
/// The array has its stated size, and at least one element.
unsafe fn unreachable_member(
    InnerPointers { element_bytes, is_indexed, members, .. }: &InnerPointers,
    array: &CheckedRange,
    stated_bytes: Option<usize>,
    device: &'static Device,
) -> Result<Option<(String, usize)>> {
    let room = array.allocation.as_ref().map(|block| block.span().end.saturating_sub(array.address));
    // What follows an array in its allocation may be anything, unless the sizes agree.
    let whole = stated_bytes.or(room.filter(|room| room.is_multiple_of(*element_bytes))).filter(|_| *is_indexed);
    let most = if device.checking { MAX_CHECKED_BYTES } else { MAX_BYTES };
    let bytes = whole.unwrap_or(*element_bytes).min(stated_bytes.or(room).unwrap_or(usize::MAX)).min(most);
    // SAFETY: the caller vouches for the first element and the stated size, and the rest is inside the allocation.
    let contents = unsafe { copy::download(device, array, bytes) }?;

    // A pointer may stand just past an array, or one element before it.
    let reaches = |address: usize| {
        let near = [address, address.wrapping_sub(1), address.wrapping_add(8)]
            .into_iter()
            .filter(|&it| it < isize::MAX as usize);
        near.map(|address| Span::at(address, 1)).any(|span| access::check(device, "it", span, false).is_ok())
    };
    for (index, element) in contents.chunks(*element_bytes).enumerate() {
        for (name, offset) in members {
            let address =
                element.get(*offset..).and_then(<[u8]>::first_chunk).map_or(0, |bytes| usize::from_ne_bytes(*bytes));
            // `FERRY_CHECK` fills new memory with ones.
            if address != 0 && address != usize::MAX && !reaches(address) {
                let member = match name.strip_prefix('.') {
                    Some(member) if !is_indexed => format!("->{member}"),
                    _ => format!("[{index}]{name}"),
                };
                return Ok(Some((member, address)));
            }
        }
    }
    Ok(None)
}
