//! Finds the races among a team's members, which take turns from one barrier to the next.

use std::collections::HashMap;

use crate::language::check::facts::{Site, SiteKind};

/// Accesses are compared in words of this size, so that a structure meets its members. Smaller ones go byte by byte.
const WORD_BYTES: usize = 4;
/// The most words that are remembered between two barriers. Races at any more go unreported.
const MAX_WORDS: usize = 1 << 21;

/// Each number is the index of a site.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Race {
    /// One member writes at the first site what another uses at the second.
    WriteAndUse(usize, usize),
    /// Members write at these sites, and not all the same value.
    Writes(usize, usize),
}

/// The sites at which one word has been used.
#[derive(Clone, Copy, Default)]
struct Uses {
    /// A read that comes before the member's own write, and that no atomic of its own follows, as in a loop of
    /// compare-exchanges.
    read: Option<usize>,
    atomic: Option<usize>,
    write: Option<usize>,
    values: Values,
}

/// What has been written to a word.
#[derive(Clone, Copy, Default, PartialEq)]
enum Values {
    #[default]
    None,
    One(u32),
    Several,
}

#[derive(Default)]
pub(super) struct Races {
    /// What the members that have had their turn did, by address.
    earlier: HashMap<usize, Uses>,
    /// What the running member has done, and the size of the word if it has written that.
    own: HashMap<usize, (Uses, usize)>,
}

impl Races {
    /// Notes that the running member is about to make an access, at the site with this index.
    ///
    /// # Safety
    /// The memory that a site writes stays readable until the member's turn ends.
    pub(super) unsafe fn note(&mut self, start: usize, bytes: usize, index: usize, site: &Site) {
        let step = if start.is_multiple_of(WORD_BYTES) && bytes.is_multiple_of(WORD_BYTES) { WORD_BYTES } else { 1 };
        for address in (start..start + bytes).step_by(step) {
            let is_known = || self.own.contains_key(&address) || self.earlier.contains_key(&address);
            if self.own.len() + self.earlier.len() >= MAX_WORDS && !is_known() {
                continue;
            }
            let (uses, written_bytes) = self.own.entry(address).or_default();
            if site.kind == SiteKind::Atomic {
                (uses.atomic, uses.read) = (Some(index), None);
            } else if site.writes {
                // SAFETY: the caller's promise for the member's last write here, whose value is about to be lost.
                uses.values = uses.values.and(unsafe { Values::at(address, *written_bytes) });
                (uses.write, *written_bytes) = (Some(index), step);
            } else if uses.write.is_none() {
                uses.read.get_or_insert(index);
            }
        }
    }

    /// Compares the running member's turn with the earlier ones. Of several races, it gives the same one on every run.
    pub(super) fn end_turn(&mut self) -> Option<Race> {
        let races = std::mem::take(&mut self.own).into_iter().filter_map(|(address, (mut own, written_bytes))| {
            // SAFETY: the promise taken in `note`.
            own.values = own.values.and(unsafe { Values::at(address, written_bytes) });
            let earlier = self.earlier.entry(address).or_default();
            let race = own.race_with(earlier);
            *earlier = Uses {
                read: earlier.read.or(own.read),
                atomic: earlier.atomic.or(own.atomic),
                write: earlier.write.or(own.write),
                values: earlier.values.and(own.values),
            };
            race
        });
        races.min()
    }
}

impl Uses {
    /// Members may all write one word, as long as it only ever gets one value.
    fn race_with(&self, other: &Self) -> Option<Race> {
        let disturbs = |a: &Self, b: &Self| a.write.zip(b.read.or(b.atomic)).or(a.atomic.zip(b.read));
        if let Some((write, used)) = disturbs(self, other).or(disturbs(other, self)) {
            return Some(Race::WriteAndUse(write, used));
        }
        let (own, earlier) = self.write.zip(other.write)?;
        (self.values.and(other.values) == Values::Several).then_some(Race::Writes(own, earlier))
    }
}

impl Values {
    /// The value in memory, or none if `bytes` is 0.
    ///
    /// # Safety
    /// That many bytes are readable at the address.
    unsafe fn at(address: usize, bytes: usize) -> Self {
        match bytes {
            0 => Self::None,
            // SAFETY: the caller's promise.
            1 => Self::One(unsafe { *(address as *const u8) }.into()),
            // SAFETY: the caller's promise. A whole word is aligned.
            _ => Self::One(unsafe { *(address as *const u32) }),
        }
    }

    fn and(self, more: Self) -> Self {
        match (self, more) {
            (Self::None, only) | (only, Self::None) => only,
            _ if self == more => self,
            _ => Self::Several,
        }
    }
}
