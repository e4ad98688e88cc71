//! Finds read-only host memory before a write to it ends the process.
//!
//! Constants live in the read-only segments of loaded objects, which are cheap to know. Other
//! mappings take a system call, and are looked at only under `FERRY_CHECK`.

use parking_lot::RwLock;

use super::Span;
use super::recent::Recent;
use crate::base::error::{Result, fail};
use crate::base::library::each_loaded_object;

/// The loader's counts of loads and unloads, and the read-only ranges at that time, in order.
static SEGMENTS: RwLock<((u64, u64), Vec<Span>)> = RwLock::new(((0, 0), Vec::new()));

thread_local! {
    /// Asking the loader takes a lock that all threads share, so an array that is written again and again is checked
    /// once. Only the very same range counts, since a library may be loaded where a freed array was.
    static WRITABLE: Recent = const { Recent::new() };
}

#[inline]
pub(super) fn known_writable(Span { start, end, .. }: Span) -> bool {
    WRITABLE.with(|known| known.any(0, |it| it.start == start && it.end == end))
}

#[inline]
pub(super) fn check_writable(name: &str, span: Span, is_thorough: bool) -> Result<()> {
    if !is_thorough && known_writable(span) {
        return Ok(());
    }
    if in_constant_segment(span) || (is_thorough && in_protected_mapping(span)) {
        fail!(
            FERRY_ERROR_READ_ONLY,
            "{name} {span} is read-only memory, such as a constant or a literal argument, and this call would write to it; \
             pass a variable, or map it FERRY_MAP_TO and do not copy it back"
        );
    }
    WRITABLE.with(|known| known.add(0, span));
    Ok(())
}

fn in_constant_segment(span: Span) -> bool {
    let mut generation = (0, 0);
    each_loaded_object(|object, _| {
        generation = (object.dlpi_adds, object.dlpi_subs);
        true
    });
    let hits = |segments: &[Span]| {
        segments.get(segments.partition_point(|it| it.end <= span.start)).is_some_and(|it| it.overlaps(span))
    };
    match &*SEGMENTS.read() {
        (known, segments) if *known == generation => return hits(segments),
        _ => {}
    }
    let segments = constant_segments();
    let hit = hits(&segments);
    *SEGMENTS.write() = (generation, segments);
    hit
}

#[cold]
fn constant_segments() -> Vec<Span> {
    // SAFETY: `sysconf` has no preconditions.
    let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    let mut found = Vec::new();
    each_loaded_object(|object, segments| {
        for segment in segments {
            let mut span = Span::at(object.dlpi_addr.wrapping_add(segment.p_vaddr) as usize, segment.p_memsz as usize);
            match segment.p_type {
                libc::PT_LOAD if segment.p_flags & libc::PF_W == 0 => found.push(span),
                // These are constants that hold addresses. The loader protects only their whole pages.
                libc::PT_GNU_RELRO => {
                    span.end = span.end / page * page;
                    found.extend((span.start < span.end).then_some(span));
                }
                _ => {}
            }
        }
        false
    });
    found.sort_unstable_by_key(|span| span.start);
    found
}

fn in_protected_mapping(span: Span) -> bool {
    let protected = |line: &str| {
        let (range, permissions) = line.split_once(' ')?;
        let (start, end) = range.split_once('-')?;
        let (start, end) = (usize::from_str_radix(start, 16).ok()?, usize::from_str_radix(end, 16).ok()?);
        Some(permissions.starts_with("r-") && span.overlaps(Span::at(start, end - start)))
    };
    let maps = std::fs::read("/proc/self/maps").unwrap_or_default();
    String::from_utf8_lossy(&maps).lines().any(|line| protected(line) == Some(true))
}
