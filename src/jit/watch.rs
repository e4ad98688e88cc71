//! Under `FERRY_CHECK`, CPU code tests each access against the launch's arrays. This is its other half.

use std::ffi::{c_int, c_void};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use macro_rules_attribute::apply;

use super::arguments::Job;
use crate::base::error::{Result, error};
use crate::base::status::{FERRY_ERROR_CORRUPTION, FERRY_ERROR_OUT_OF_RANGE};
use crate::base::types::FERRY_MAX_ARGS;
use crate::language::parse::{Problem, Role, Signature};
use crate::language::translate::Analysis;
use crate::launch::layout::shared_struct;
use crate::runtime::guards::GUARD_BYTES;

/// The arrays of one launch and its first bad access, as the prelude's `ferry_watch`.
#[apply(shared_struct!)]
pub(super) struct Watch {
    count: usize,
    /// Whether the extent of every array is known.
    is_complete: usize,
    guard: usize,
    start: [usize; FERRY_MAX_ARGS as usize],
    end: [usize; FERRY_MAX_ARGS as usize],
    /// Each thread keeps under this key the place to jump to after a failed test.
    get: unsafe extern "C" fn(libc::pthread_key_t) -> *mut c_void,
    set: unsafe extern "C" fn(libc::pthread_key_t, *const c_void) -> c_int,
    key: usize,
    site: AtomicUsize,
    value: AtomicUsize,
}

impl Watch {
    pub(super) fn new(job: &Job) -> Result<Self> {
        static KEY: LazyLock<Option<libc::pthread_key_t>> = LazyLock::new(|| {
            let mut key = 0;
            // SAFETY: the call stores one key.
            (unsafe { libc::pthread_key_create(&mut key, None) } == 0).then_some(key)
        });
        let key = KEY.ok_or_else(|| error!(FERRY_ERROR_DRIVER, "FERRY_CHECK needs a pthread key, and none is left"))?;
        let (start, end, site, value) = Default::default();
        let (get, set, key) = (libc::pthread_getspecific, libc::pthread_setspecific, key as usize);
        let mut watch = Self { count: 0, is_complete: 1, guard: GUARD_BYTES, start, end, get, set, key, site, value };
        for (_, span) in &job.watched {
            match span {
                Some(span) => {
                    (watch.start[watch.count], watch.end[watch.count]) = (span.start, span.end);
                    watch.count += 1;
                }
                None => watch.is_complete = 0,
            }
        }
        Ok(watch)
    }

    /// After the launch: the error for its first bad access, if it made one.
    pub(super) fn verdict(&self, kernel: &Signature, job: &Job, analysis: &Analysis) -> Result<()> {
        let failed = self.site.load(Ordering::Relaxed).checked_sub(1);
        let Some(site) = failed.and_then(|number| analysis.sites.as_ref()?.get(number)) else { return Ok(()) };
        let value = self.value.load(Ordering::Relaxed);
        let arrays = job.watched.iter().filter_map(|&(at, span)| Some((&kernel.parameters[at], job.values[at], span?)));
        let nearest = arrays.min_by_key(|(.., span)| value.abs_diff(value.clamp(span.start, span.end)));
        let place = match (site.length, nearest) {
            (Some(length), _) => format!("element {} of an array of {length}", value as isize),
            (None, Some((parameter, address, span))) => {
                let offset = value.wrapping_sub(address as usize) as isize;
                let (name, side) =
                    (&parameter.name, if value < span.start { "before the start" } else { "past the end" });
                let part = match parameter.role {
                    Role::Array { element: Some(number), .. } => format!("element {}", offset / number.bytes as isize),
                    _ => format!("byte {offset}"),
                };
                format!("{part} of {name}, {side} of its allocation {span}")
            }
            (None, None) => format!("at {value:#x}, in none of its arrays"),
        };
        let (status, verb) =
            if site.writes { (FERRY_ERROR_CORRUPTION, "writes") } else { (FERRY_ERROR_OUT_OF_RANGE, "reads") };
        let text =
            format!("kernel {} {verb} {place}; check its indices, which count from 0, and the extent", kernel.name);
        Err(analysis.line_map.error(Problem { status, line: site.line, text }))
    }
}

#[test]
fn the_watch_is_laid_out_as_in_the_prelude() {
    use crate::launch::layout::{compare, declaration_in};
    compare(declaration_in(crate::language::generate::WATCH_PRELUDE, "ferry_watch"), &[Watch::layout("ferry_watch")])
        .unwrap();
}
