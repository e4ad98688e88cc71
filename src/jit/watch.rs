//! Under `FERRY_CHECK`, CPU code tests each access against the launch's arrays. This is its other half.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use macro_rules_attribute::apply;

use super::job::Job;
use super::races::Race;
use super::team::{Fault, Team};
use crate::base::error::{Result, error};
use crate::base::status::{FERRY_ERROR_CORRUPTION, FERRY_ERROR_OUT_OF_RANGE};
use crate::base::types::FERRY_MAX_ARGS;
use crate::language::check::facts::{Site, SiteKind};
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
    length: AtomicUsize,
    team: AtomicUsize,
    member: AtomicUsize,
    wait: Option<unsafe extern "C" fn(*const TeamWatch, usize) -> c_int>,
    access: Option<unsafe extern "C" fn(*const TeamWatch, usize, usize, usize)>,
}

/// The kernel's code hands the address of its watch back to ferry, which finds the team after it.
#[repr(C)]
pub(super) struct TeamWatch<'a> {
    watch: Watch,
    team: Team<'a>,
}

impl<'a> TeamWatch<'a> {
    pub(super) fn new(job: &Job, sites: &'a [Site]) -> Result<Self> {
        unsafe extern "C" fn wait(own: *const TeamWatch, site_plus_one: usize) -> c_int {
            // SAFETY: a member calls this during `run`, with the address that it was given.
            unsafe { (*own).team.wait(site_plus_one.checked_sub(1)) }.into()
        }
        unsafe extern "C" fn access(own: *const TeamWatch, address: usize, bytes: usize, site: usize) {
            // SAFETY: a member calls this during `run`, with the address that it was given, and then makes the access.
            unsafe { (*own).team.access(address, bytes, site) }
        }
        Ok(Self { watch: Watch { wait: Some(wait), access: Some(access), ..Watch::new(job)? }, team: Team::new(sites) })
    }

    /// Runs `member` for each member of the team. It must give the kernel the address of `self` as its watch.
    /// Each team finds `shared` full of NaNs and of -1.
    pub(super) fn run(&self, stack_bytes: usize, shared: &[Cell<u64>], member: &dyn Fn(usize)) -> Result<()> {
        let switch = |member, team| {
            self.watch.member.store(member, Ordering::Relaxed);
            if self.watch.team.swap(team, Ordering::Relaxed) != team {
                shared.iter().for_each(|word| word.set(u64::MAX));
            }
        };
        self.team.run(stack_bytes, member, switch, || self.watch.site.load(Ordering::Relaxed) != 0)
    }

    /// After the launch: the error for the team's first fault, or else for its first bad access.
    pub(super) fn verdict(&self, kernel: &Signature, job: &Job, analysis: &Analysis) -> Result<()> {
        let (Some(fault), Some(sites)) = (self.team.fault.get(), &analysis.sites) else {
            return self.watch.verdict(kernel, job, analysis);
        };
        let place = |site: usize| {
            let (file, line) = analysis.line_map.locate(sites[site].line);
            format!("{file}:{line}")
        };
        let (site, text) = match fault {
            Fault::Barrier(site, other) => {
                let others = other.map_or("have left the kernel".into(), |other| format!("wait at {}", place(other)));
                (
                    site,
                    format!(
                        "only some members of a team reach this barrier or team call, and the others {others}. A GPU would hang or give \
                     wrong results; make every member reach it, by moving it out of the condition"
                    ),
                )
            }
            Fault::Race(Race::Writes(site, other)) => (
                site,
                format!(
                    "several members of a team write different values to one place, here and at {}; guard the write with \
                 ferry_team_leader(), use an atomic, or put ferry_team_barrier() between the two",
                    place(other)
                ),
            ),
            Fault::Race(Race::WriteAndUse(site, other)) => (
                site,
                format!(
                    "one member of a team writes here what another uses at {}; put ferry_team_barrier() between the two, or guard \
                 the write with ferry_team_leader()",
                    place(other)
                ),
            ),
        };
        let text = format!("kernel {}: {text}", kernel.name);
        Err(analysis.line_map.error(Problem { status: FERRY_ERROR_CORRUPTION, line: sites[site].line, text }))
    }
}

impl Watch {
    pub(super) fn new(job: &Job) -> Result<Self> {
        static KEY: LazyLock<Option<libc::pthread_key_t>> = LazyLock::new(|| {
            let mut key = 0;
            // SAFETY: the call stores one key.
            (unsafe { libc::pthread_key_create(&mut key, None) } == 0).then_some(key)
        });
        let key = KEY.ok_or_else(|| error!(FERRY_ERROR_DRIVER, "FERRY_CHECK needs a pthread key, and none is left"))?;
        let (start, end, site, value, length, team, member, wait, access) = Default::default();
        let (get, set, key) = (libc::pthread_getspecific, libc::pthread_setspecific, key as usize);
        let mut watch = Self {
            count: 0,
            is_complete: 1,
            guard: GUARD_BYTES,
            start,
            end,
            get,
            set,
            key,
            site,
            value,
            length,
            team,
            member,
            wait,
            access,
        };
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
        let place = match (site.kind, nearest) {
            (SiteKind::Index, _) => {
                format!("element {} of an array of {}", value as isize, self.length.load(Ordering::Relaxed) as isize)
            }
            (_, Some((parameter, address, span))) => {
                let offset = value.wrapping_sub(address as usize) as isize;
                let (name, side) =
                    (&parameter.name, if value < span.start { "before the start" } else { "past the end" });
                let part = match parameter.role {
                    Role::Array { element: Some(number), .. } => format!("element {}", offset / number.bytes as isize),
                    _ => format!("byte {offset}"),
                };
                format!("{part} of {name}, {side} of its allocation {span}")
            }
            (_, None) => format!("at {value:#x}, in none of its arrays"),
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
