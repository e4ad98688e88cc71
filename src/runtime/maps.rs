//! Enters, exits and updates maps, by OpenMP's rules.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::allocation::{Allocation, Owner};
use super::map_table::{INFINITE, Mapping, Memory, partly_mapped};
use super::pool::Buffer;
use super::stale::StaleCheck;
use super::streams::Destination;
use super::{CheckedRange, Device, Pointer, Section, Span, access, copy, device, gaps, guards};
use crate::backend::{Axis, MemoryKind, Transfer};
use crate::base::error::{Error, Result, error, fail, print_line, try_filled};
use crate::base::types::*;

/// A map's two addresses are equal modulo this, so every number that is aligned on the host is aligned on the device.
const ALIGNMENT: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Direction {
    To,
    From,
}

impl Mapping {
    /// Copies a section that lies inside the entry, apart from the attached pointers in it.
    ///
    /// # Safety
    /// The section is valid host memory until the copy has finished.
    unsafe fn copy(
        &mut self,
        entry: Span,
        section: &Section,
        direction: Direction,
        destination: &Destination,
    ) -> Result<()> {
        let (host, span) = (device::host(), section.lowest.span(0, section.span_bytes)?);
        let on_host = access::check(host, section.lowest.name, span, direction == Direction::From)?;
        let parts = if self.is_parent { self.without_pointers(section, span, direction)? } else { None };
        for part in parts.as_deref().unwrap_or(std::slice::from_ref(section)) {
            let offset = part.lowest.address() - span.start;
            let (on_host, on_device) = (on_host.at(offset), self.on_device(entry, span.start + offset));
            let (on_host, on_device) = ((host, &on_host), (self.allocation().device, &on_device));
            let (dst, src) = if direction == Direction::To { (on_device, on_host) } else { (on_host, on_device) };
            let axes = part.axes.iter().map(|&(count, stride)| Axis { count, dst_stride: stride, src_stride: stride });
            // SAFETY: the caller vouches for the host's side, and the device's side is a copy of the entry.
            unsafe {
                copy::run(destination, dst, src, |dst, src| Transfer::strided(dst, src, part.element_size, axes))
            }?;
        }
        match &mut self.stale_check {
            Some(stale_check) if destination.is_queued() => stale_check.forget_contents(),
            // SAFETY: the section lies inside the entry, and has just been copied.
            Some(stale_check) => unsafe { stale_check.note_copy(entry, span) },
            None => {}
        }
        Ok(())
    }

    #[cold]
    fn without_pointers(&self, section: &Section, span: Span, direction: Direction) -> Result<Option<Vec<Section>>> {
        let attachments = self.device.attachments();
        let skipped = || attachments.within(span).filter(|&(_, count)| count > 0 || direction == Direction::From);
        let mut pointers = try_filled(0..0, skipped().count(), "a copy around attached pointers")?;
        pointers.iter_mut().zip(skipped()).for_each(|(slot, (pointer, _))| *slot = pointer);
        drop(attachments);
        pointers.dedup_by(|inner, outer| inner.end <= outer.end);
        gaps::without_pointers(section, &pointers)
    }

    /// Copies a range inside the entry, after the work that may use the map, and waits.
    ///
    /// # Safety
    /// The range is valid host memory.
    unsafe fn copy_when_unused(
        &mut self,
        entry: Span,
        host: Pointer,
        bytes: usize,
        direction: Direction,
    ) -> Result<()> {
        match direction {
            Direction::To => self.wait_until_unused(),
            Direction::From => self.finish_work()?,
        }
        // SAFETY: the caller's promise, and the copy ends here.
        unsafe { self.copy(entry, &Section::bytes(host, bytes), direction, &Destination::now(self.device)) }
    }
}

impl Device {
    /// Returns whether it made a new map.
    ///
    /// # Safety
    /// `host` has `bytes` readable bytes.
    pub(crate) unsafe fn map_enter(&'static self, host: Pointer, bytes: usize, flags: u32) -> Result<bool> {
        check_enter_flags(flags)?;
        let Some(span) = self.span_to_map(host, bytes)? else { return Ok(false) };
        let (section, now) = (Section::bytes(host, bytes), Destination::now(self));
        let has = |flag| flags & flag != 0;
        loop {
            let raised = self.maps().with_mapping(host.name, span, |entry, mapping| {
                if has(FERRY_MAP_TO) && has(FERRY_MAP_ALWAYS) {
                    // SAFETY: the caller's promise.
                    unsafe { mapping.copy_when_unused(entry, host, bytes, Direction::To) }?;
                } else if let Some(stale_check) =
                    mapping.stale_check.as_mut().filter(|_| has(FERRY_MAP_TOFROM) && !has(FERRY_MAP_PRESENT))
                {
                    // SAFETY: the range lies inside the entry, and the caller vouches for it.
                    unsafe { stale_check.compare_contents(host.name, entry, span) };
                }
                mapping.count = mapping.count.saturating_add(1);
                Ok(())
            })?;
            if raised.is_some() {
                return Ok(false);
            }
            if has(FERRY_MAP_PRESENT) {
                return Err(self.not_present(host.name, span));
            }
            let made = self.maps().insert(span, || {
                if !has(FERRY_MAP_TO) {
                    access::check(device::host(), host.name, span, false)?;
                }
                let misalignment = span.start % ALIGNMENT;
                let buffer = Buffer::new(self, misalignment + bytes)?;
                let address = buffer.allocation().start + misalignment;
                let mut mapping = Mapping::new(self, 1, address, Memory::Own(buffer));
                if has(FERRY_MAP_TO) {
                    // SAFETY: the caller vouches for the range, and the copy ends here.
                    unsafe { mapping.copy(span, &section, Direction::To, &now) }?;
                    // SAFETY: the range has just been copied.
                    mapping.stale_check = self.checking.then(|| Box::new(unsafe { StaleCheck::of(span) }));
                }
                Ok(mapping)
            })?;
            if made {
                return Ok(true);
            }
        }
    }

    /// # Safety
    /// `host` has `bytes` bytes, which nothing else uses meanwhile.
    pub(crate) unsafe fn map_exit(&'static self, host: Pointer, bytes: usize, flags: u32) -> Result<()> {
        check_exit_flags(flags)?;
        let Some(span) = self.span_to_map(host, bytes)? else { return Ok(()) };
        let lowered = self.maps().with_entry(span, |entry, state| {
            let Some(mapping) = state.as_mut().filter(|_| entry.holds(span)) else {
                return Err(partly_mapped(host.name, span, entry));
            };
            let count = count_after_exit(mapping.count, flags);
            if exit_copies(count, flags) {
                // SAFETY: the caller's promise.
                unsafe { mapping.copy_when_unused(entry, host, bytes, Direction::From) }?;
            } else if count == 0 {
                mapping.wait_until_unused();
            }
            if count == 0 {
                mapping.end_attachments(entry)?;
            }
            mapping.count = count;
            match state.take_if(|_| count == 0) {
                Some(ended) if self.checking => guards::check(ended.allocation()),
                _ => Ok(()),
            }
        })?;
        self.check_present(lowered, host.name, span, flags)
    }

    /// Copies a range if it is mapped, after the work that may use its map, and waits.
    ///
    /// # Safety
    /// The range is valid host memory.
    pub(super) unsafe fn copy_when_unused(&self, host: Pointer, bytes: usize, direction: Direction) -> Result<()> {
        let Some(span) = self.span_to_map(host, bytes)? else { return Ok(()) };
        // SAFETY: the caller's promise.
        let copy = |entry, mapping: &mut Mapping| unsafe { mapping.copy_when_unused(entry, host, bytes, direction) };
        self.maps().with_mapping(host.name, span, copy).map(drop)
    }

    /// # Safety
    /// The section is valid host memory until the copy has finished.
    pub(crate) unsafe fn update(
        &'static self,
        section: &Section,
        direction: Direction,
        flags: u32,
        stream: ferry_stream,
    ) -> Result<()> {
        check_flags(flags, FERRY_MAP_PRESENT, "PRESENT, or 0")?;
        let destination = Destination::new(self, stream)?;
        let Some(span) = self.span_to_map(section.lowest, section.span_bytes)? else { return Ok(()) };
        let name = section.lowest.name;
        // SAFETY: the caller's promise.
        let copy = |entry, mapping: &mut Mapping| unsafe { mapping.copy(entry, section, direction, &destination) };
        let updated = self.maps().with_mapping(name, span, copy)?;
        if updated.is_none() && self.checking && flags == 0 {
            print_line(format_args!("warning: an update did nothing: {}", self.not_present(name, span)));
        }
        self.check_present(updated, name, span, flags)
    }

    /// # Safety
    /// The range at `device_ptr` is valid until the association ends.
    pub(crate) unsafe fn associate(
        &'static self,
        host: Pointer,
        device_ptr: Pointer,
        bytes: usize,
        offset: usize,
    ) -> Result<()> {
        self.check_has_maps()?;
        let (span, target) = (host.span(0, bytes)?, device_ptr.span(offset, bytes)?);
        if bytes == 0 {
            fail!(FERRY_ERROR_INVALID_ARGUMENT, "bytes is 0; give the size of the range");
        }
        access::check(device::host(), host.name, span, false)?;
        let CheckedRange { address, allocation, kind } = access::check(self, device_ptr.name, target, false)?;
        if allocation.as_ref().is_some_and(|allocation| allocation.is_owned_by(Owner::Ferry)) {
            fail!(
                FERRY_ERROR_INVALID_POINTER,
                "device_ptr belongs to a map, which may end first; use memory from ferry_target_alloc"
            );
        }
        crate::base::headroom::ensure(0, "one more map")?;
        let allocation = allocation
            .unwrap_or_else(|| Arc::new(Allocation::foreign(self, kind.unwrap_or(MemoryKind::Pinned), target)));
        let fill = || {
            allocation.associations.fetch_add(1, Ordering::AcqRel);
            Ok(Mapping::new(self, INFINITE, address, Memory::Associated(allocation.clone())))
        };
        let is_repeat = |entry: Span, mapping: &mut Mapping| {
            if mapping.count == INFINITE && mapping.on_device(entry, span.start).address == address {
                return Ok(());
            }
            fail!(
                FERRY_ERROR_OVERLAP,
                "{} {span} is mapped already, to other device memory; end that map or association first",
                host.name
            )
        };
        while !self.maps().insert(span, fill)? && self.maps().with_mapping(host.name, span, is_repeat)?.is_none() {}
        Ok(())
    }

    pub(crate) fn disassociate(&self, host: Pointer) -> Result<()> {
        self.check_has_maps()?;
        let (span, name) = (host.span(0, 0)?, host.name);
        let ended = self.maps().with_entry(span, |entry, state| {
            if entry.start != span.start {
                fail!(
                    FERRY_ERROR_INVALID_ARGUMENT,
                    "{name} is inside the map {entry}; pass the address at which it starts"
                );
            }
            let Some(mapping) = state.as_mut().filter(|mapping| mapping.count == INFINITE) else {
                fail!(
                    FERRY_ERROR_INVALID_ARGUMENT,
                    "{name} {entry} was mapped, not associated; end it with ferry_map_exit"
                );
            };
            mapping.wait_until_unused();
            mapping.end_attachments(entry)?;
            mapping.allocation().associations.fetch_sub(1, Ordering::AcqRel);
            *state = None;
            Ok(())
        })?;
        ended.ok_or_else(|| error!(FERRY_ERROR_NOT_PRESENT, "{name} ({:#x}) is not associated on {self}", span.start))
    }

    fn check_has_maps(&self) -> Result<()> {
        if self.is_host {
            fail!(
                FERRY_ERROR_INVALID_DEVICE,
                "device is the host, which works on host memory as it is and has no associations"
            );
        }
        Ok(())
    }

    /// Returns the range, or `None` where there is nothing to do: on the host, and for 0 bytes.
    #[inline]
    pub(super) fn span_to_map(&self, host: Pointer, bytes: usize) -> Result<Option<Span>> {
        if bytes == 0 { Ok(None) } else { host.span(0, bytes).map(|span| (!self.is_host).then_some(span)) }
    }

    /// Fails if a step found no map and the flags have `FERRY_MAP_PRESENT`.
    pub(super) fn check_present(&self, step: Option<()>, name: &str, span: Span, flags: u32) -> Result<()> {
        if step.is_none() && flags & FERRY_MAP_PRESENT != 0 { Err(self.not_present(name, span)) } else { Ok(()) }
    }

    #[cold]
    fn not_present(&self, name: &str, span: Span) -> Error {
        error!(FERRY_ERROR_NOT_PRESENT, "{name} {span} is not mapped on {self}; map it first with ferry_map_enter")
    }
}

#[inline]
pub(super) fn check_flags(flags: u32, allowed: u32, accepted: &str) -> Result<()> {
    if flags & !allowed != 0 {
        fail!(FERRY_ERROR_INVALID_ARGUMENT, "flags is {flags:#x}; this call takes FERRY_MAP_{accepted}");
    }
    Ok(())
}

#[inline]
pub(super) fn check_enter_flags(flags: u32) -> Result<()> {
    let allowed = FERRY_MAP_TOFROM | FERRY_MAP_ALWAYS | FERRY_MAP_PRESENT;
    check_flags(flags, allowed, "ALLOC, TO, FROM or TOFROM, or-ed with ALWAYS and PRESENT")
}

#[inline]
pub(super) fn check_exit_flags(flags: u32) -> Result<()> {
    let every_flag = 2 * FERRY_MAP_PRESENT - 1;
    let allowed = if flags & FERRY_MAP_RELEASE != 0 { every_flag & !FERRY_MAP_FROM } else { every_flag };
    check_flags(flags, allowed, "ALLOC, TO, FROM, TOFROM, RELEASE or DELETE, or-ed with ALWAYS and PRESENT")
}

#[inline]
pub(super) fn count_after_exit(count: i64, flags: u32) -> i64 {
    match count {
        INFINITE => INFINITE,
        _ if flags & FERRY_MAP_DELETE != 0 => 0,
        _ => count - 1,
    }
}

/// Whether an exit that leaves this count copies to the host.
#[inline]
pub(super) fn exit_copies(count: i64, flags: u32) -> bool {
    flags & FERRY_MAP_FROM != 0 && (count == 0 || flags & FERRY_MAP_ALWAYS != 0)
}
