//! Enters or exits several maps in one call, all or none.

use std::collections::BTreeMap;

use super::map_table::Mapping;
use super::maps::{Direction, check_enter_flags, check_exit_flags, count_after_exit, exit_copies};
use super::{Device, Pointer, Span, access, device};
use crate::base::error::{Error, Result};
use crate::base::types::*;

/// The arguments of one `ferry_map_enter` or `ferry_map_exit`.
#[derive(Clone, Copy)]
pub(crate) struct MapRequest {
    pub(crate) host: Pointer,
    pub(crate) bytes: usize,
    pub(crate) flags: u32,
}

/// Calls `step` on each request with its position, until one fails. The message then says which.
fn each(requests: &[MapRequest], mut step: impl FnMut(usize, MapRequest) -> Result<()>) -> Result<()> {
    let about = |at: usize, error: Error| error.about(format_args!("array {} of {}", at + 1, requests.len()));
    requests.iter().enumerate().try_for_each(|(at, &request)| step(at, request).map_err(|error| about(at, error)))
}

impl Device {
    /// # Safety
    /// Each request's range is readable host memory.
    pub(crate) unsafe fn map_enter_all(&'static self, requests: &[MapRequest]) -> Result<()> {
        crate::base::headroom::ensure(requests.len(), "a list of maps")?;
        let mut are_new = Vec::with_capacity(requests.len());
        // A copy into a map that exists cannot be undone, so those come last.
        let entered = each(requests, |_, MapRequest { host, bytes, flags }| {
            check_enter_flags(flags)?;
            if let Some(span) = self.span_to_map(host, bytes)? {
                access::check(device::host(), host.name, span, false)?;
            }
            // SAFETY: the caller's promise.
            unsafe { self.map_enter(host, bytes, flags & !FERRY_MAP_ALWAYS) }.map(|is_new| are_new.push(is_new))
        });
        let copied = entered.and_then(|()| {
            each(requests, |at, MapRequest { host, bytes, flags }| {
                let copies = !are_new[at] && flags & FERRY_MAP_TO != 0 && flags & FERRY_MAP_ALWAYS != 0;
                // SAFETY: the caller's promise.
                if copies { unsafe { self.copy_when_unused(host, bytes, Direction::To) } } else { Ok(()) }
            })
        });
        copied.inspect_err(|_| {
            for request in requests[..are_new.len()].iter().rev() {
                // The first failure is the one to report.
                // SAFETY: a release does not touch the host's memory.
                let _ = unsafe { self.map_exit(request.host, request.bytes, FERRY_MAP_RELEASE) };
            }
        })
    }

    /// # Safety
    /// Each request's range is host memory that nothing else uses meanwhile.
    pub(crate) unsafe fn map_exit_all(&'static self, requests: &[MapRequest]) -> Result<()> {
        let copies = self.plan_exits(requests)?;
        // Every copy comes before any map ends, so that one that fails loses nothing.
        each(requests, |at, MapRequest { host, bytes, .. }| {
            // SAFETY: the caller's promise.
            if copies[at] { unsafe { self.copy_when_unused(host, bytes, Direction::From) } } else { Ok(()) }
        })?;
        let mut first_failure = Ok(());
        for (&MapRequest { host, bytes, flags }, has_copied) in requests.iter().zip(copies) {
            // An exit that has not copied yet still does if another thread has lowered the count meanwhile.
            let flags = if has_copied { flags & !FERRY_MAP_FROM } else { flags };
            // SAFETY: the caller's promise.
            first_failure = first_failure.and(unsafe { self.map_exit(host, bytes, flags) });
        }
        first_failure
    }

    /// Checks the exits, as if each followed the one before, and tells which of them copy.
    fn plan_exits(&'static self, requests: &[MapRequest]) -> Result<Vec<bool>> {
        // This must work when memory has run out, since it is how a program frees some.
        crate::base::headroom::release_reserve_if_low();
        let mut copies = crate::base::error::try_filled(false, requests.len(), "a list of maps")?;
        // The count that each map will have, by its first address.
        let mut counts = BTreeMap::new();
        each(requests, |at, MapRequest { host, bytes, flags }| {
            check_exit_flags(flags)?;
            let Some(span) = self.span_to_map(host, bytes)? else { return Ok(()) };
            let look = |entry: Span, mapping: &mut Mapping| Ok((entry.start, mapping.count));
            let found = self.maps().with_mapping(host.name, span, look)?;
            let Some(count) = found.map(|(start, count)| counts.entry(start).or_insert(count)).filter(|it| **it > 0)
            else {
                return self.check_present(None, host.name, span, flags);
            };
            *count = count_after_exit(*count, flags);
            copies[at] = exit_copies(*count, flags);
            if copies[at] { access::check(device::host(), host.name, span, true).map(drop) } else { Ok(()) }
        })?;
        Ok(copies)
    }
}
