//! Which memory a call or an operator reads and writes, and what that memory holds.

use super::{Facts, Kinds, Range, Value};
use crate::builtins::{Builtin, State};
use crate::fixed::Fixed;
use crate::syntax::*;

/// The parts of the console's state that the memory from `first` to `last` holds.
pub fn region(first: i32, last: i32) -> State {
    const MAP: [(i32, State); 16] = [
        (0x0000, State::SHEET),
        (0x1000, State::SHARED),
        (0x2000, State::MAP),
        (0x3000, State::FLAGS),
        (0x3100, State::SOUND),
        (0x4300, State::USER),
        (0x5e00, State::USER.union(State::WORLD)),
        (0x5f00, State::DRAW),
        (0x5f24, State::CURSOR.union(State::PEN)),
        (0x5f28, State::DRAW),
        (0x5f35, State::DRAW.union(State::LINE)),
        (0x5f40, State::SOUND.union(State::RANDOM).union(State::FRAME)),
        (0x5f54, State::MEMORY),
        (0x5f60, State::DRAW),
        (0x5f80, State::WORLD),
        (0x6000, State::SCREEN),
    ];
    let outside = if first < 0 || last >= 0x8000 { State::USER } else { State::NONE };
    let ends = MAP.iter().skip(1).map(|&(start, _)| start).chain([0x8000]);
    let inside =
        MAP.iter().zip(ends).filter(|&(&(start, _), end)| first < end && last >= start || last >= start + 0x10000);
    inside.fold(outside, |state, (&(_, part), _)| state | part)
}

/// What `expr` reads if it is one of the operators that peek.
pub(super) fn peeked(tree: &Tree, facts: &Facts, expr: ExprId) -> State {
    let Expr::Unary(UnOp::Peek | UnOp::Peek2 | UnOp::Peek4, address) = tree[expr] else { return State::NONE };
    let Range { lo, hi, .. } = facts.values.of(address).as_operand();
    region(lo.to_int(), hi.to_int() + 3)
}

/// The values that a builtin is called with, as far as they are written out.
pub(super) struct Arguments {
    pub values: smallvec::SmallVec<[Value; 6]>,
    /// More may follow.
    pub is_open: bool,
}

impl Arguments {
    pub fn of(tree: &Tree, facts: &Facts, node: Node) -> Self {
        match node {
            Node::Expr(call) if facts.values.callees(node).indirect.is_empty() => match tree[call] {
                Expr::Call(_, args, _) => Self {
                    values: tree[args].iter().map(|&arg| facts.values.of(arg)).collect(),
                    is_open: tree.spreads(args),
                },
                _ => Self { values: Default::default(), is_open: true },
            },
            _ => Self { values: Default::default(), is_open: true },
        }
    }

    pub fn get(&self, at: usize) -> Value {
        let unknown = Value { kinds: Kinds::ALL, ..Value::NUMBER };
        self.values.get(at).copied().unwrap_or(if self.is_open { unknown } else { Value::NIL })
    }

    /// The addresses from argument `at`, for up to `length` bytes.
    fn addresses(&self, at: usize, length: i32) -> (i32, i32) {
        let start = self.get(at).as_argument();
        (start.lo.to_int(), start.hi.to_int() + length.max(1) - 1)
    }

    fn count(&self, at: usize) -> i32 {
        let count = self.get(at).as_argument();
        if count.lo < Fixed::ZERO { 0x10000 } else { count.hi.to_int() }
    }

    pub fn written(&self, builtin: Builtin) -> Option<(i32, i32)> {
        let values = if self.is_open { 0x8000 } else { self.values.len().max(2) as i32 - 1 };
        Some(match builtin {
            Builtin::Poke => self.addresses(0, values),
            Builtin::Poke2 => self.addresses(0, values * 2),
            Builtin::Poke4 => self.addresses(0, values * 4),
            Builtin::Reload if self.values.is_empty() && !self.is_open => (0, 0x42ff),
            Builtin::Reload if self.values.len() < 3 => self.addresses(0, 0x10000),
            Builtin::Memset | Builtin::Memcpy | Builtin::Reload => self.addresses(0, self.count(2)),
            Builtin::Serial => (0, 0xffff),
            _ => return None,
        })
    }

    pub fn read(&self, builtin: Builtin) -> Option<(i32, i32)> {
        Some(match builtin {
            Builtin::Peek => self.addresses(0, self.count(1)),
            Builtin::Peek2 => self.addresses(0, self.count(1).max(1) * 2),
            Builtin::Peek4 => self.addresses(0, self.count(1).max(1) * 4),
            Builtin::Memcpy => self.addresses(1, self.count(2)),
            _ => return None,
        })
    }
}
