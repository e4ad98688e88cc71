//! Under `FERRY_CHECK`, a team on the CPU has several members, so that it fails here where it would fail on a GPU.
//!
//! The members take turns on one thread, each running from one barrier to the next, in an order that keeps changing.
//! The first member to reach another barrier than the rest, or to race with another, ends the launch.

use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicUsize, Ordering};

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult, Yielder};

use super::races::{Race, Races};
use crate::base::error::{Bytes, Result};
use crate::base::headroom;
use crate::language::check::facts::Site;
use crate::language::generate::WATCH_PRELUDE;
use crate::launch::layout::defined;

/// A prime, so that few loops divide evenly among them.
pub(super) const MEMBERS: usize = defined(WATCH_PRELUDE, "FERRY_WATCHED_MEMBERS");

/// What went wrong in a team. A barrier is given by the index of its site.
#[derive(Clone, Copy)]
pub(super) enum Fault {
    /// Some members wait here, and others at another barrier or at the kernel's end.
    Barrier(usize, Option<usize>),
    Race(Race),
}

/// The yielder takes whether to leave, and gives a barrier's site, or `None` at the end of an iteration.
type Turn = Yielder<bool, Option<usize>>;

pub(super) struct Team<'a> {
    sites: &'a [Site],
    member: Cell<usize>,
    turns: [Cell<*const Turn>; MEMBERS],
    races: RefCell<Races>,
    pub(super) fault: Cell<Option<Fault>>,
}

impl<'a> Team<'a> {
    pub(super) fn new(sites: &'a [Site]) -> Self {
        let (member, races, fault) = Default::default();
        Self { sites, member, turns: [const { Cell::new(std::ptr::null()) }; MEMBERS], races, fault }
    }

    /// Runs `member` for each member, to its end. `switch` is told who runs next, and the number of that member's team.
    /// `has_failed` tells whether a member has left after a bad access.
    pub(super) fn run(
        &self,
        stack_bytes: usize,
        member: &dyn Fn(usize),
        switch: impl Fn(usize, usize),
        has_failed: impl Fn() -> bool,
    ) -> Result<()> {
        let no_room = |_| headroom::no_room(format_args!("{MEMBERS} stacks of {}", Bytes(stack_bytes)));
        // A member's writes to its own stack are read after it has ended, so the stacks outlive the coroutines.
        let mut stacks =
            (0..MEMBERS).map(|_| DefaultStack::new(stack_bytes).map_err(no_room)).collect::<Result<Vec<_>>>()?;
        let mut members = Vec::new();
        for (number, stack) in stacks.iter_mut().enumerate() {
            let work = move |turn: &Turn, _| {
                self.turns[number].set(turn);
                member(number);
            };
            // SAFETY: the coroutines are dropped in this function, so what they borrow outlives them.
            members.push(Some(unsafe { Coroutine::with_stack_unchecked(stack, work) }));
        }

        static TEAMS: AtomicUsize = AtomicUsize::new(1);
        let mut team = TEAMS.fetch_add(1, Ordering::Relaxed);
        for phase in 0usize.. {
            let mut stops = Vec::new();
            for number in order(phase) {
                let Some(coroutine) = &mut members[number] else { continue };
                self.member.set(number);
                switch(number, team);
                match coroutine.resume(self.fault.get().is_some() || has_failed()) {
                    CoroutineResult::Yield(barrier) => stops.push(barrier),
                    CoroutineResult::Return(()) => members[number] = None,
                }
                self.races.borrow_mut().end_turn().inspect(|&race| self.report(Fault::Race(race)));
            }
            let Some(&last) = stops.iter().max() else { break };
            match last {
                _ if has_failed() => {}
                Some(site) => {
                    stops.iter().filter(|&&stop| stop != last).for_each(|&stop| self.report(Fault::Barrier(site, stop)))
                }
                None => team = TEAMS.fetch_add(1, Ordering::Relaxed),
            }
            self.races.take();
        }
        Ok(())
    }

    /// Ends the running member's turn, until the others have had theirs. Returns whether it must leave the kernel.
    ///
    /// # Safety
    /// This is called on a member's stack, within [`Self::run`].
    pub(super) unsafe fn wait(&self, barrier: Option<usize>) -> bool {
        // SAFETY: the member stored its yielder when it started, and has not ended.
        unsafe { &*self.turns[self.member.get()].get() }.suspend(barrier)
    }

    /// Notes that the running member is about to read or write.
    ///
    /// # Safety
    /// The memory that a site writes stays readable until the member's turn ends.
    pub(super) unsafe fn access(&self, address: usize, bytes: usize, site: usize) {
        // SAFETY: the caller's promise.
        unsafe { self.races.borrow_mut().note(address, bytes, site, &self.sites[site]) }
    }

    fn report(&self, fault: Fault) {
        self.fault.set(self.fault.get().or(Some(fault)));
    }
}

/// The order of the members between two barriers. The first is backwards, which runs the leader last.
fn order(phase: usize) -> impl Iterator<Item = usize> {
    // The number of members is a prime, so every stride visits them all.
    let stride = MEMBERS - 1 - phase % (MEMBERS - 1);
    (1..=MEMBERS).map(move |turn| (phase + turn * stride) % MEMBERS)
}
