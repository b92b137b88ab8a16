//! What is known of a builtin's arguments.

use crate::analysis::{Kinds, Range, Value, Values};
use crate::syntax::{Expr, ExprId, Tree};

/// Whole numbers from `lo` to `hi` that have no bits but those of `bits`.
#[derive(Clone, Copy, Debug)]
pub struct Ints {
    pub lo: i32,
    pub hi: i32,
    bits: i32,
}

impl Ints {
    pub const ANY: Self = Self { lo: -32768, hi: 32767, bits: !0 };

    pub fn exactly(number: i32) -> Self {
        Self { lo: number, hi: number, bits: number }
    }

    pub fn join(self, other: Self) -> Self {
        Self { lo: self.lo.min(other.lo), hi: self.hi.max(other.hi), bits: self.bits | other.bits }
    }

    /// The members from 0 up to `end`.
    pub fn below(self, end: usize) -> impl Iterator<Item = usize> + Clone {
        (self.lo.max(0)..=self.hi.min(end as i32 - 1))
            .filter(move |number| number & !self.bits == 0)
            .map(|number| number as usize)
    }

    /// The remainders that the members can leave modulo `modulus`, which is a power of two.
    pub fn modulo(self, modulus: usize) -> impl Iterator<Item = usize> + Clone {
        let remainders = (self.lo..=self.hi).take(modulus).map(move |number| number & (modulus as i32 - 1));
        remainders.filter(move |remainder| remainder & !self.bits == 0).map(|remainder| remainder as usize)
    }
}

impl From<Range> for Ints {
    /// The floors of the numbers.
    fn from(range: Range) -> Self {
        Self { lo: range.lo.to_int(), hi: range.hi.to_int(), bits: range.bits as i32 >> 16 }
    }
}

pub struct Args {
    /// Those that are surely passed.
    known: Vec<Value>,
    /// Any others may follow.
    is_open: bool,
}

impl Args {
    pub fn unknown() -> Self {
        Self { known: Vec::new(), is_open: true }
    }

    /// The arguments of `expr`, if it is a plain call.
    pub fn of(tree: &Tree, values: &Values, expr: ExprId) -> Self {
        let Expr::Call(_, args, _) = tree[expr] else { return Self::unknown() };
        let is_single = |&last: &ExprId| gives_one_value(tree, values, last);
        let is_open = tree.spreads(args) && !tree[args].last().is_some_and(is_single);
        Self {
            known: tree[args][..args.len() - usize::from(is_open)].iter().map(|&arg| values.of(arg)).collect(),
            is_open,
        }
    }

    /// The most that there can be.
    pub fn most(&self) -> i32 {
        if self.is_open { 1 << 16 } else { self.known.len() as i32 }
    }

    /// An argument, which is nil if it is left out, or nothing if it can be anything.
    pub fn value(&self, index: usize) -> Option<Value> {
        self.known.get(index).copied().or((!self.is_open).then_some(Value::NIL))
    }

    pub fn may_lack(&self, index: usize) -> bool {
        self.value(index).is_none_or(|value| value.may_be(Kinds::FALSY))
    }

    pub fn is_whole(&self, index: usize) -> bool {
        self.value(index).is_some_and(Value::is_whole)
    }

    /// The numbers that an argument can be read as, where `default` stands for a missing one and perhaps for nil.
    pub fn numbers_or(&self, index: usize, default: i32) -> Range {
        let default = Range::whole(default, default);
        match self.value(index) {
            None => Range::ANY,
            Some(_) if index >= self.known.len() => default,
            Some(value) if value.is_number() => value.range,
            Some(value) => value.as_argument().join(default),
        }
    }

    pub fn ints_or(&self, index: usize, default: i32) -> Ints {
        self.numbers_or(index, default).into()
    }

    pub fn ints(&self, index: usize) -> Ints {
        self.ints_or(index, 0)
    }
}

/// Whether a call always gives exactly one value.
fn gives_one_value(tree: &Tree, values: &Values, call: ExprId) -> bool {
    use crate::analysis::Object;
    use crate::builtins::Returns;
    let gives_one = |callee| match callee {
        Object::Builtin(builtin) => !matches!(builtin.info().returns, Returns::Nothing | Returns::Varies),
        Object::Function(func) => values.result_counts(func) == Some((1, 1)),
        _ => false,
    };
    let callees = values.callees(call.into()).direct;
    !matches!(tree[call], Expr::Vararg(_)) && !callees.is_empty() && values.members(callees).all(gives_one)
}
