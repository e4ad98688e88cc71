//! Under `FERRY_CHECK`, a team on the CPU has several members, so that it fails here where it would fail on a GPU.
//!
//! The members take turns on one thread, each running from one barrier to the next, in an order that keeps changing.
//! The first member to reach another barrier than the rest, or to race with another, ends the launch.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult, Yielder};

use crate::base::error::{Bytes, Result};
use crate::base::headroom;
use crate::language::check::facts::{Site, SiteKind};
use crate::language::generate::WATCH_PRELUDE;
use crate::launch::layout::defined;

/// A prime, so that few loops divide evenly among them.
pub(super) const MEMBERS: usize = defined(WATCH_PRELUDE, "FERRY_WATCHED_MEMBERS");
/// The most addresses that are remembered between two barriers. Races at any more go unreported.
const MAX_ADDRESSES: usize = 1 << 20;

/// What went wrong in a team. Each number is the index of a site.
#[derive(Clone, Copy)]
pub(super) enum Fault {
    /// Some members wait here, and others at another barrier or at the kernel's end.
    Barrier(usize, Option<usize>),
    /// The first site writes what another member reads or writes at the second.
    Race(usize, usize),
}

/// What has happened at one address since the last barrier.
#[derive(Default)]
struct History {
    /// The last member to write it, and its site.
    writer: Option<(usize, usize)>,
    /// A hash of what the first writer left there.
    value: Option<(u64, usize)>,
    /// A member that has read it without first writing it, and its site. With several, the first.
    reader: Option<(usize, usize)>,
    /// The first member to use an atomic on it, and its site.
    atomic: Option<(usize, usize)>,
}

/// The yielder takes whether to leave, and gives a barrier's site, or `None` at the end of an iteration.
type Turn = Yielder<bool, Option<usize>>;

pub(super) struct Team<'a> {
    sites: &'a [Site],
    member: Cell<usize>,
    turns: [Cell<*const Turn>; MEMBERS],
    histories: RefCell<HashMap<usize, History>>,
    /// The addresses that the running member has written in this turn, with their sizes.
    written: RefCell<Vec<(usize, usize)>>,
    pub(super) fault: Cell<Option<Fault>>,
}

impl<'a> Team<'a> {
    pub(super) fn new(sites: &'a [Site]) -> Self {
        let (member, histories, written, fault) = Default::default();
        Self { sites, member, turns: [const { Cell::new(std::ptr::null()) }; MEMBERS], histories, written, fault }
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
            // The first order is backwards, which runs the leader last. Every stride visits all members.
            for number in (1..=MEMBERS).map(|turn| (phase + turn * (MEMBERS - 1 - phase % (MEMBERS - 1))) % MEMBERS) {
                let Some(coroutine) = &mut members[number] else { continue };
                self.member.set(number);
                switch(number, team);
                match coroutine.resume(self.fault.get().is_some() || has_failed()) {
                    CoroutineResult::Yield(barrier) => stops.push(barrier),
                    CoroutineResult::Return(()) => members[number] = None,
                }
                self.end_turn();
            }
            let Some(&last) = stops.iter().max() else { break };
            match last {
                _ if has_failed() => {}
                Some(site) => {
                    stops.iter().filter(|&&stop| stop != last).for_each(|&stop| self.report(Fault::Barrier(site, stop)))
                }
                None => team = TEAMS.fetch_add(1, Ordering::Relaxed),
            }
            // Clearing would cost the map's whole capacity at every later barrier.
            self.histories.take();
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
        let (mut histories, own) = (self.histories.borrow_mut(), (self.member.get(), site));
        if histories.len() >= MAX_ADDRESSES && !histories.contains_key(&address) {
            return;
        }
        let history = histories.entry(address).or_default();
        let by_another =
            |access: Option<(usize, usize)>| access.filter(|&(member, _)| member != own.0).map(|(_, site)| site);
        let has_written = history.writer.is_some_and(|(member, _)| member == own.0);
        let race = match (self.sites[site].kind, self.sites[site].writes) {
            (SiteKind::Atomic, _) => {
                history.atomic.get_or_insert(own);
                by_another(history.writer).map(|writer| Fault::Race(writer, site))
            }
            (_, true) => {
                history.writer = Some(own);
                self.written.borrow_mut().extend((!has_written).then_some((address, bytes)));
                by_another(history.reader).or(by_another(history.atomic)).map(|other| Fault::Race(site, other))
            }
            _ if has_written => None,
            _ => {
                history.reader.get_or_insert(own);
                by_another(history.writer).map(|writer| Fault::Race(writer, site))
            }
        };
        race.inspect(|&race| self.report(race));
    }

    /// Members may all write one address, as long as they leave the same value there.
    fn end_turn(&self) {
        let mut histories = self.histories.borrow_mut();
        for (address, bytes) in self.written.take() {
            let Some(History { writer: Some((_, site)), value, .. }) = histories.get_mut(&address) else { continue };
            // SAFETY: the promise taken in `access`.
            let hash = xxhash_rust::xxh3::xxh3_64(unsafe { std::slice::from_raw_parts(address as *const u8, bytes) });
            let (first_hash, first_site) = *value.get_or_insert((hash, *site));
            if first_hash != hash {
                self.report(Fault::Race(*site, first_site));
            }
        }
    }

    fn report(&self, fault: Fault) {
        self.fault.set(self.fault.get().or(Some(fault)));
    }
}
