//! The persistent thread pool.
//!
//! The caller works too, and never waits for a worker that has not started: a worker that is
//! asleep, or that shares its core with a spinning OpenMP thread, only loses its tasks to others.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicPtr, AtomicU64, AtomicUsize, Ordering::*};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::placement::{self, lock};
use crate::error::{Error, Result};
use crate::settings::Settings;

/// How long an idle worker stays awake: long enough to span the gap between a program's calls.
const STAY_AWAKE: Duration = Duration::from_micros(500);
/// Polls before a waiting thread starts to offer its core to others.
const SPINS: u32 = 200;

// The pool's state: the job's serial number, whether workers may still join, and how many have.
const SERIAL: u64 = 1 << 32;
const OPEN: u64 = 1 << 31;
const JOINED: u64 = OPEN - 1;

#[repr(align(128))]
struct CacheLine<T>(T);

static COUNT: AtomicUsize = AtomicUsize::new(1);
static STATE: CacheLine<AtomicU64> = CacheLine(AtomicU64::new(0));
static JOB: AtomicPtr<Job<'static>> = AtomicPtr::new(std::ptr::null_mut());
static TEAM_SIZE: AtomicUsize = AtomicUsize::new(0);
static SLEEPERS: AtomicUsize = AtomicUsize::new(0);
static BED: (Mutex<()>, Condvar) = (Mutex::new(()), Condvar::new());
/// One cursor for the caller and for each worker that exists. Holding the lock is owning the pool.
static CURSORS: parking_lot::Mutex<Vec<CacheLine<AtomicUsize>>> = parking_lot::Mutex::new(Vec::new());

type Work<'a> = &'a (dyn Fn(&mut Tasks) + Sync);

struct Job<'a> {
    work: Work<'a>,
    tasks: usize,
    cursors: &'a [CacheLine<AtomicUsize>],
    failure: Mutex<Option<Error>>,
}

/// The tasks that fall to one thread: its own contiguous share, then what others have not reached.
pub struct Tasks<'a>(Source<'a>);

enum Source<'a> {
    Alone(Range<usize>),
    Shared { job: &'a Job<'a>, shares: Range<usize> },
}

impl Iterator for Tasks<'_> {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        let (job, shares) = match &mut self.0 {
            Source::Alone(tasks) => return tasks.next(),
            Source::Shared { job, shares } => (job, shares),
        };
        while shares.start < shares.end {
            let share = shares.start % job.cursors.len();
            let (cursor, end) = (&job.cursors[share].0, job.share_start(share + 1));
            if cursor.load(Relaxed) < end {
                let task = cursor.fetch_add(1, Relaxed);
                if task < end {
                    return Some(task);
                }
            }
            shares.start += 1;
        }
        None
    }
}

impl Job<'_> {
    fn share_start(&self, share: usize) -> usize {
        share * self.tasks / self.cursors.len()
    }

    fn take_part(&self, member: usize) {
        let mut tasks = Tasks(Source::Shared { job: self, shares: member..member + self.cursors.len() });
        if let Err(panic) = catch_unwind(AssertUnwindSafe(|| (self.work)(&mut tasks))) {
            *lock(&self.failure) = Some(Error::from_panic(panic));
        }
    }
}

pub(crate) fn count() -> usize {
    COUNT.load(Relaxed)
}

/// `None` restores the count that the environment gives.
pub(crate) fn set_count(count: Option<usize>, settings: &Settings) {
    COUNT.store(count.or(settings.threads).unwrap_or_else(|| placement::fair_thread_count(settings)), Relaxed);
}

/// Runs `work` on some threads, which between them draw each of `0..tasks` once. Inside the
/// user's parallel region, or while the pool is busy, the calling thread does it all.
#[inline]
pub fn share(tasks: usize, work: Work) -> Result<()> {
    let team = count().min(tasks);
    if team > 1
        && !placement::in_parallel_region()
        && let Some(mut cursors) = CURSORS.try_lock()
    {
        return lead(&mut cursors, team, tasks, work);
    }
    work(&mut Tasks(Source::Alone(0..tasks)));
    Ok(())
}

fn lead(cursors: &mut Vec<CacheLine<AtomicUsize>>, team: usize, tasks: usize, work: Work) -> Result<()> {
    for member in cursors.len()..team {
        if member > 0 {
            placement::spawn(c"ferry-worker", move || serve(member))?;
        }
        cursors.push(CacheLine(AtomicUsize::new(0)));
    }
    let job = Job { work, tasks, cursors: &cursors[..team], failure: Mutex::new(None) };
    for (share, cursor) in job.cursors.iter().enumerate() {
        cursor.0.store(job.share_start(share), Relaxed);
    }
    JOB.store((&raw const job).cast_mut().cast(), Relaxed);
    TEAM_SIZE.store(team, Relaxed);
    STATE.0.fetch_add(SERIAL + OPEN, SeqCst);
    if SLEEPERS.load(SeqCst) > 0 {
        let _bed = lock(&BED.0);
        BED.1.notify_all();
    }

    job.take_part(0);

    STATE.0.fetch_and(!OPEN, AcqRel);
    let mut polls = 0;
    while STATE.0.load(Acquire) & JOINED != 0 {
        pause(&mut polls);
    }
    job.failure.into_inner().unwrap_or_else(PoisonError::into_inner).map_or(Ok(()), Err)
}

fn serve(member: usize) {
    let mut served = 0;
    loop {
        served = await_job_after(served);
        let join = |state: u64| {
            let wanted = state / SERIAL == served && state & OPEN != 0 && member < TEAM_SIZE.load(Relaxed);
            wanted.then_some(state + 1)
        };
        if STATE.0.fetch_update(AcqRel, Acquire, join).is_ok() {
            // SAFETY: the leader published the job before opening it, and keeps it until all who joined have left.
            unsafe { &*JOB.load(Relaxed) }.take_part(member);
            STATE.0.fetch_sub(1, Release);
        }
    }
}

/// The serial number of the first job seen that is not `served`.
fn await_job_after(served: u64) -> u64 {
    let serial = || STATE.0.load(SeqCst) / SERIAL;
    let (idle_since, mut polls) = (Instant::now(), 0);
    while serial() == served {
        pause(&mut polls);
        if polls >= SPINS && idle_since.elapsed() > STAY_AWAKE {
            let bed = lock(&BED.0);
            SLEEPERS.fetch_add(1, SeqCst);
            drop(BED.1.wait_while(bed, |_| serial() == served));
            SLEEPERS.fetch_sub(1, SeqCst);
        }
    }
    serial()
}

fn pause(polls: &mut u32) {
    if *polls < SPINS {
        *polls += 1;
        std::hint::spin_loop();
    } else {
        std::thread::yield_now();
    }
}
