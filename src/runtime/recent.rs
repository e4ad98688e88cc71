//! Lets a thread remember the last few ranges that passed a check, so that it takes no lock to check them again.

use std::cell::Cell;

use super::Span;

const KEPT: usize = 4;
const EMPTY: Span = Span { anchor: 0, start: 0, end: 0 };

/// It has no destructor, so it may be a `thread_local!`.
pub(super) struct Recent {
    spans: [Cell<Span>; KEPT],
    oldest: Cell<usize>,
    /// The ranges count only while the caller passes this same number.
    version: Cell<u64>,
}

impl Recent {
    pub(super) const fn new() -> Self {
        Self { spans: [const { Cell::new(EMPTY) }; KEPT], oldest: Cell::new(0), version: Cell::new(0) }
    }

    #[inline]
    pub(super) fn any(&self, version: u64, test: impl Fn(Span) -> bool) -> bool {
        self.version.get() == version && self.spans.iter().any(|known| test(known.get()))
    }

    pub(super) fn add(&self, version: u64, span: Span) {
        if self.version.replace(version) != version {
            self.spans.iter().for_each(|known| known.set(EMPTY));
        }
        self.spans[self.oldest.replace((self.oldest.get() + 1) % KEPT)].set(span);
    }
}
