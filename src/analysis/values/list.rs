//! Lists of values whose length may vary: arguments and results.

use smallvec::SmallVec;

use super::{CellId, Kinds, Solver, Value};

/// Values past this many are lumped together when a list is kept.
const KEPT: usize = 8;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Many {
    pub first: SmallVec<[Value; 4]>,
    /// All that may follow `first`.
    pub rest: Value,
    /// The list is at least this long.
    pub least: usize,
}

impl Many {
    pub fn none() -> Self {
        Self::of(&[])
    }

    /// The results of a call that is not known to return.
    pub fn never() -> Self {
        Self { least: usize::MAX / 2, ..Self::none() }
    }

    pub fn of(values: &[Value]) -> Self {
        Self { first: values.into(), rest: Value::NEVER, least: values.len() }
    }

    /// Any number of `value`s.
    pub fn any_of(value: Value) -> Self {
        Self { rest: value, ..Self::none() }
    }

    /// The value at `at`, where there is one.
    pub fn present(&self, at: usize) -> Value {
        self.first.get(at).copied().unwrap_or(self.rest)
    }

    pub fn get(&self, at: usize) -> Value {
        self.present(at).or(if at < self.least { Kinds::NONE } else { Kinds::NIL })
    }

    pub fn may_have(&self, at: usize) -> bool {
        at < self.first.len() || self.rest != Value::NEVER
    }

    pub fn all(&self) -> impl Iterator<Item = Value> {
        self.first.iter().copied().chain([self.rest])
    }

    pub fn counts(&self) -> Option<(usize, usize)> {
        (self.rest == Value::NEVER && self.least <= self.first.len()).then_some((self.least, self.first.len()))
    }

    pub fn skip(&self, count: usize) -> Self {
        let first = self.first.iter().skip(count).copied().collect();
        Self { first, rest: self.rest, least: self.least.saturating_sub(count) }
    }

    pub fn after(&self, head: &[Value]) -> Self {
        let first = head.iter().chain(&self.first).copied().collect();
        Self { first, rest: self.rest, least: (self.least + head.len()).min(usize::MAX / 2) }
    }
}

impl Solver<'_> {
    pub(super) fn join_lists(&mut self, a: &Many, b: &Many) -> Many {
        if *a == Many::never() {
            return b.clone();
        }
        let first = (0..a.first.len().max(b.first.len())).map(|at| self.join(a.present(at), b.present(at))).collect();
        Many { first, rest: self.join(a.rest, b.rest), least: a.least.min(b.least) }
    }

    /// Everything in a list, as one value.
    pub(super) fn lump(&mut self, list: &Many) -> Value {
        list.all().fold(Value::NEVER, |lump, value| self.join(lump, value))
    }

    /// `kept` grown by `more`. If that is a change, those who read `cell` run again.
    pub(super) fn grow_list(&mut self, kept: Option<Many>, more: &Many, cell: CellId) -> Option<Many> {
        let before = kept.unwrap_or(Many::never());
        let mut joined = self.join_lists(&before, more);
        if joined.first.len() > KEPT {
            joined.rest = self.lump(&joined.skip(KEPT));
            joined.first.truncate(KEPT);
        }
        if joined != before {
            let state = &mut self.out.cells[cell as usize];
            state.growths = state.growths.saturating_add(u8::from(state.last_pass != self.pass));
            (state.last_pass, state.changed) = (self.pass, self.clock);
            if state.growths > 3 {
                let values = joined.first.iter_mut().enumerate().chain([(KEPT, &mut joined.rest)]);
                for (at, value) in values.filter(|(at, value)| value.range != before.present(*at).range) {
                    value.range = value.range.widened(before.present(at).range);
                }
            }
        }
        Some(joined)
    }
}
