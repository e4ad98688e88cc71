//! Checks the memory that a launch gives its kernel.

use std::sync::Once;

use super::Launch;
use crate::base::error::{Result, fail, print_line};
use crate::runtime::{CheckedRange, Device, Pointer, Span, access, device};

impl<'a> Launch<'a> {
    /// Checks an array of `len` values for a built-in kernel, and returns its address on the device.
    #[inline(always)]
    pub(crate) fn array<T>(&mut self, pointer: Pointer, len: usize, writes: bool) -> Result<usize> {
        let span = pointer.span(0, len.saturating_mul(size_of::<T>()))?;
        let array = check(self.device(), pointer.name, span, align_of::<T>(), writes, &String::new)?;
        Ok(self.keep(pointer.name, array).address)
    }

    /// Checks the argument for the parameter `name` of a user's kernel. `align` is a power of two.
    #[inline(always)]
    pub(crate) fn argument(&mut self, name: &'a str, span: Span, align: usize, writes: bool) -> Result<&CheckedRange> {
        let prefix = || format!("kernel {}: parameter {name}: ", self.name);
        let array = check(self.device(), "its array", span, align, writes, &prefix)?;
        Ok(self.keep(name, array))
    }

    /// Checks the host's variable for the result `name`.
    #[inline]
    pub(crate) fn host_variable(&mut self, name: &'a str, span: Span) -> Result<&CheckedRange> {
        let variable = access::check(device::host(), "its argument", span, true)?;
        Ok(self.keep(name, variable))
    }

    /// Checks where the result `name` goes, and tells whether that is the device's memory. A mapped variable's is.
    #[inline]
    pub(crate) fn result(&mut self, name: &'a str, span: Span, align: usize) -> Result<(&CheckedRange, bool)> {
        let device = self.device();
        if device.is_host || !(device.maps().count(span.start) > 0 || access::is_device_memory(device, span)?) {
            return self.host_variable(name, span).map(|variable| (variable, false));
        }
        let target = look_up(device, "its argument", span, align, true)?;
        Ok((self.keep(name, target), true))
    }

    /// The array that was checked under `name`.
    pub(crate) fn array_named(&self, name: &str) -> Option<&CheckedRange> {
        self.arrays.iter().find(|(known, _)| *known == name).map(|(_, array)| array)
    }

    #[inline(always)]
    fn keep(&mut self, name: &'a str, array: CheckedRange) -> &CheckedRange {
        self.arrays.push((name, array));
        &self.arrays[self.arrays.len() - 1].1
    }
}

/// An array is a mapped host address, which is translated, or memory that the device can access as it is.
/// `prefix` returns the text that goes before `name` in a warning.
#[inline(always)]
fn check(
    device: &'static Device,
    name: &str,
    span: Span,
    align: usize,
    writes: bool,
    prefix: &impl Fn() -> String,
) -> Result<CheckedRange> {
    if device.is_host && !device.checking && span.start & (align - 1) == 0 && access::is_known_plain(span, writes) {
        return Ok(CheckedRange::plain(span.start));
    }
    let array = look_up(device, name, span, align, writes)?;
    if device.gpu.is_some() && array.kind.is_none() {
        warn_of_unmapped(prefix, device, name, span);
    }
    Ok(array)
}

fn look_up(device: &'static Device, name: &str, span: Span, align: usize, writes: bool) -> Result<CheckedRange> {
    let mapped = if device.is_host { None } else { device.maps().translate(name, span)? };
    let array = mapped.map_or_else(|| access::check(device, name, span, writes), Ok)?;
    if array.address & (align - 1) != 0 {
        fail!(
            FERRY_ERROR_INVALID_POINTER,
            "{name} ({:#x}) is not aligned to its {align}-byte elements; is an offset in bytes?",
            span.start
        );
    }
    Ok(array)
}

/// Other GPUs refuse such an array. This one gives the right answer, so the mistake would otherwise show only as
/// slowness.
#[cold]
fn warn_of_unmapped(prefix: &dyn Fn() -> String, device: &Device, name: &str, span: Span) {
    static WARNED: Once = Once::new();
    WARNED.call_once(|| {
        print_line(format_args!(
            "warning: {}{name} ({:#x}) is host memory that is not mapped. {device} ({}) reaches it, but a page fault at a \
             time, which can be many times slower. Map it with ferry_map_enter, or use ferry_target_alloc. This is said once",
            prefix(),
            span.anchor,
            device.properties().name
        ));
    });
}
