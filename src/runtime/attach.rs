//! Attaches and detaches pointers inside maps, by OpenACC's rules.

use super::attachments::{Attachment, POINTER_BYTES, TargetId};
use super::map_table::{INFINITE, Mapping};
use super::maps::check_flags;
use super::{Device, Pointer, Span, access};
use crate::base::error::{Result, error, fail};
use crate::base::status::FERRY_ERROR_INVALID_POINTER;
use crate::base::types::{FERRY_MAP_DELETE, FERRY_MAP_PRESENT, FERRY_MAP_RELEASE};

impl Device {
    /// Makes the device's copy of the pointer at `pointer` point to the device's copy of its target. `bytes` is the
    /// size of a pointer, or of a Fortran descriptor that starts with one, whose bounds are then copied too.
    ///
    /// # Safety
    /// If `pointer` is mapped, it has that many readable bytes.
    pub(crate) unsafe fn attach(&'static self, pointer: Pointer, bytes: usize) -> Result<()> {
        let Some(span) = self.span_to_map(pointer, bytes)? else { return Ok(()) };
        crate::base::headroom::ensure(0, "one more attached pointer")?;
        let in_no_map = || {
            error!(
                FERRY_ERROR_NOT_PRESENT,
                "{} {span} is in no map on {self}; map the structure first, and pass the address of its member",
                pointer.name
            )
        };
        loop {
            // SAFETY: the caller's promise.
            let contents = self.maps().with_mapping(pointer.name, span, |_, _| Ok(unsafe { read(span) }))?;
            let mut contents = contents.ok_or_else(in_no_map)?;
            let address = contents.first_chunk_mut().expect("a descriptor starts with a pointer");
            let host_value = usize::from_ne_bytes(*address);
            let (device_value, target) = self.translate_target(pointer.name, host_value)?;
            *address = device_value.to_ne_bytes();
            let is_attached = self.maps().with_mapping(pointer.name, span, |entry, parent| {
                parent.wait_until_unused();
                let mut attachments = self.attachments();
                if target.is_some_and(|target| attachments.has_ended(target)) {
                    return Ok(false);
                }
                let earlier =
                    attachments.get(span.start).filter(|it| (it.host_value, it.target) == (host_value, target));
                let (count, on_device) = (earlier.map_or(1, |it| it.count + 1), parent.on_device(entry, span.start));
                let attachment = Attachment { count, bytes, host_value, on_device, target };
                attachment.store(&contents, self)?;
                attachments.insert(span.start, attachment);
                parent.is_parent = true;
                Ok(true)
            })?;
            // Otherwise another thread has ended one of the two maps meanwhile.
            if is_attached == Some(true) {
                return Ok(());
            }
        }
    }

    /// The device address for a pointer's value on the host, and the map that it points into if it needs one.
    fn translate_target(&'static self, name: &str, value: usize) -> Result<(usize, Option<TargetId>)> {
        if value == 0 {
            return Ok((0, None));
        }
        let span = Span::at(value.min(isize::MAX as usize), 0);
        let in_map = |entry, mapping: &mut Mapping| {
            let target = *mapping.as_target.get_or_insert_with(|| self.attachments().new_target());
            Ok((mapping.on_device(entry, value).address, Some(target)))
        };
        if let Some(translated) = self.maps().with_mapping(name, span, in_map)? {
            return Ok(translated);
        }
        match access::check(self, name, span, false) {
            // Plain host memory is refused even where the device can access it, since a map has likely been forgotten.
            Ok(memory) if memory.kind.is_some() => Ok((memory.address, None)),
            Err(failure) if failure.status() != FERRY_ERROR_INVALID_POINTER => Err(failure),
            _ => fail!(
                FERRY_ERROR_NOT_PRESENT,
                "{name} points to {value:#x}, which is not mapped on {self}; map that array first with ferry_map_enter"
            ),
        }
    }

    /// Lowers the count of an attached pointer. At 0, the device's copy gets the host's value.
    ///
    /// # Safety
    /// If `pointer` is mapped, it is the address of a readable pointer or descriptor.
    pub(crate) unsafe fn detach(&'static self, pointer: Pointer, flags: u32) -> Result<()> {
        let allowed = FERRY_MAP_RELEASE | FERRY_MAP_DELETE | FERRY_MAP_PRESENT;
        check_flags(flags, allowed, "RELEASE or DELETE, or-ed with PRESENT")?;
        let Some(span) = self.span_to_map(pointer, POINTER_BYTES)? else { return Ok(()) };
        let was_attached = self.maps().with_mapping(pointer.name, span, |_, parent| {
            match self.attachments().get(span.start) {
                Some(attachment) if attachment.count > 1 && flags & FERRY_MAP_DELETE == 0 => {
                    attachment.count -= 1;
                    return Ok(true);
                }
                Some(attachment) if attachment.count > 0 || flags & FERRY_MAP_PRESENT == 0 => {}
                _ => return Ok(false),
            }
            parent.wait_until_unused();
            let mut attachments = self.attachments();
            if let Some(attachment) = attachments.get(span.start) {
                // SAFETY: the caller's promise, which covers what was attached.
                attachment.store(&unsafe { read(Span::at(span.start, attachment.bytes)) }, self)?;
            }
            attachments.remove(span.start);
            Ok(true)
        })?;
        if was_attached != Some(true) && flags & FERRY_MAP_PRESENT != 0 {
            fail!(
                FERRY_ERROR_NOT_PRESENT,
                "{} {span} is not attached on {self}; attach it with ferry_attach",
                pointer.name
            );
        }
        Ok(())
    }

    pub(crate) fn attach_count(&self, pointer: Pointer) -> i64 {
        if self.is_host && !pointer.is_null() {
            return INFINITE;
        }
        self.attachments().get(pointer.address()).map_or(0, |attachment| attachment.count)
    }
}

/// # Safety
/// `span` is readable host memory.
unsafe fn read(span: Span) -> Vec<u8> {
    // SAFETY: the caller's promise.
    unsafe { std::slice::from_raw_parts(span.start as *const u8, span.bytes()) }.into()
}
