//! What running a piece of code may read and write, and so which pieces can change places.

mod summaries;
mod walker;

pub(super) use self::summaries::Summaries;
use super::Places;
use crate::builtins::State;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effects {
    pub reads: Places,
    pub writes: Places,
    pub state_reads: State,
    pub state_writes: State,
    /// It may raise an error.
    pub fails: bool,
    /// It may raise an error that a coroutine catches.
    pub fails_visibly: bool,
    /// It may never finish.
    pub hangs: bool,
    /// It has a `return`, `break` or `goto` that leaves it, or a label.
    pub jumps: bool,
    /// It makes a table or a closure, so evaluating it twice gives two.
    pub allocates: bool,
}

impl Effects {
    pub const ANY: Self = Self {
        reads: Places::ALL,
        writes: Places::ALL,
        state_reads: State::ALL,
        state_writes: State::ALL,
        fails: true,
        fails_visibly: true,
        hangs: true,
        jumps: true,
        allocates: true,
    };

    pub fn add(&mut self, other: &Self) {
        self.reads.add(&other.reads);
        self.writes.add(&other.writes);
        self.state_reads |= other.state_reads;
        self.state_writes |= other.state_writes;
        self.fails |= other.fails;
        self.fails_visibly |= other.fails_visibly;
        self.hangs |= other.hangs;
        self.jumps |= other.jumps;
        self.allocates |= other.allocates;
    }

    fn changes_anything(&self) -> bool {
        !self.writes.is_empty() || !self.state_writes.is_empty()
    }

    /// Whether it can be left out when its value is not needed.
    pub fn is_pure(&self) -> bool {
        !self.changes_anything() && !self.fails_visibly && !self.hangs && !self.jumps
    }

    /// Whether it can also be run where it was not, or twice for once.
    pub fn is_harmless(&self) -> bool {
        self.is_pure() && !self.fails && !self.allocates
    }

    /// Whether running `self` and then `later` is the same as running them the other way round.
    pub fn can_follow(&self, later: &Self) -> bool {
        let may_stop = |effects: &Self| effects.fails_visibly || effects.hangs || effects.jumps;
        // What the source shows before an error must still be shown.
        let shows = self.state_writes.meets(State::WORLD | State::FRAME);
        !(self.writes.meets(&later.reads)
            || self.writes.meets(&later.writes)
            || self.reads.meets(&later.writes)
            || self.state_writes.meets(later.state_reads | later.state_writes)
            || self.state_reads.meets(later.state_writes)
            || may_stop(self) && (later.changes_anything() || later.fails || may_stop(later))
            || may_stop(later) && (self.changes_anything() || self.fails_visibly)
            || later.fails && shows)
    }
}
