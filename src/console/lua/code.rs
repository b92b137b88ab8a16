//! The instruction set.
//!
//! Every operand is an index into one array of slots, which holds constants, globals and a fixed window of registers
//! for each function. So `x+=1` is one instruction wherever `x` lives. A function that is entered while it is already
//! running first puts its window aside.

use crate::syntax::Span;

pub type Slot = u16;

/// Slots that every program has.
pub mod slot {
    use super::Slot;

    pub const NIL: Slot = 0;
    pub const FALSE: Slot = 1;
    pub const TRUE: Slot = 2;
    pub const ZERO: Slot = 3;
    pub const ONE: Slot = 4;
    /// Takes the results that nothing wants.
    pub const DISCARD: Slot = 5;
    /// The table of globals, for a cart that names `_ENV`.
    pub const ENV: Slot = 6;
}

/// What an instruction does. Unless it says otherwise, it computes `a` from `b` and `c`.
///
/// A *list* is the `c` slots from `x` on in [`Code::lists`], and with `flag` also the last call's open results.
/// A *branch* goes to `x` when its outcome equals `flag`, and reports to probe `d`.
///
/// Each operator is an instruction of its own, and not one that holds a `BinOp`, so that it takes a single dispatch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opcode {
    /// Hands over to the console's main loop.
    Console,
    Move,
    Add,
    Sub,
    Mul,
    Div,
    FloorDiv,
    Mod,
    Pow,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr,
    Lshr,
    Rotl,
    Rotr,
    Neg,
    Not,
    Len,
    BitNot,
    Peek,
    Peek2,
    Peek4,
    /// Joins a list.
    Concat,
    /// Builtin number `x`, which takes numbers and gives one.
    Numeric,
    Get,
    /// A `Get` whose key is a constant string.
    GetNamed,
    /// `b[c] = a`.
    Set,
    SetNamed,
    /// A table with room for `x` items and `c` other numeric keys.
    NewTable,
    /// Stores a list in table `a` from offset `d` on.
    SetItems,
    NewCell,
    GetCell,
    /// Puts `a` in the cell that `b` holds.
    SetCell,
    /// Reads cell number `c` of the closure in `b`.
    GetCaptured,
    SetCaptured,
    /// A closure of function `x`, made inside the closure in `b`.
    Closure,
    /// Gives `...` as a call gives its results.
    Vararg,
    /// A branch that is always taken.
    Jump,
    /// A branch on the truth of `b`.
    Test,
    Eq,
    Lt,
    Le,
    /// A branch on whether a loop runs at all. Its counter, limit and step are the slots from `a` on.
    ForStart,
    /// Steps the counter; a branch on whether the loop goes on.
    ForNext,
    /// Calls the iterator whose three values start at `a`, for `c` variables that follow them.
    Iterate,
    /// A branch on whether `Iterate` gave a value, which then becomes the control value.
    IterateNext,
    /// Calls `b` with a list, for `d` results from `a` on.
    Call,
    TailCall,
    /// Returns `a`, or with `flag` nothing, from the function whose window is at `b`.
    ReturnOne,
    /// Returns a list.
    Return,
}

#[derive(Clone, Copy, Debug)]
pub struct Op {
    pub code: Opcode,
    pub flag: bool,
    /// The cycles that the console spends on the code that this stands for.
    pub cost: u16,
    pub a: Slot,
    pub b: Slot,
    pub c: Slot,
    pub d: u16,
    pub x: u32,
}

/// The count of results that leaves them all open.
pub const ALL_RESULTS: u16 = u16::MAX;

impl Op {
    pub const fn new(code: Opcode, a: Slot, b: Slot, c: Slot) -> Self {
        Self { code, flag: false, cost: 0, a, b, c, d: 0, x: 0 }
    }

    #[inline]
    pub fn want(&self) -> Want {
        match self.d {
            1 => Want::One(self.a),
            ALL_RESULTS => Want::All,
            count => Want::Several(self.a, count),
        }
    }

    pub fn is_branch(&self) -> bool {
        use Opcode::*;
        matches!(self.code, Jump | Test | Eq | Lt | Le | ForStart | ForNext | IterateNext)
    }
}

/// Where a call's results go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Want {
    One(Slot),
    Several(Slot, u16),
    All,
    /// They decide the comparison that made the call.
    Outcome {
        negated: bool,
    },
    /// They end a coroutine.
    Finish,
    /// They end a menu item, which ran between two frames.
    Menu,
}

/// A call in progress.
#[derive(Clone, Copy, Debug)]
pub struct Frame {
    /// The caller's next instruction.
    pub back: u32,
    /// The height of the spill stack before the call. The old window, if any, and then `...` lie above it.
    pub spill: u32,
    pub want: Want,
    pub function: u16,
    pub reentered: bool,
}

/// Where a new closure finds one of its cells.
#[derive(Clone, Copy, Debug)]
pub enum Capture {
    Local(Slot),
    Inherited(u16),
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub entry: u32,
    /// Its first slot holds the running closure, or nil. The parameters come next.
    pub window: Slot,
    pub size: u16,
    pub params: u16,
    pub vararg: bool,
    pub probe: u16,
    pub captures: Vec<Capture>,
}

impl Function {
    pub fn slots(&self) -> std::ops::Range<usize> {
        usize::from(self.window)..usize::from(self.window) + usize::from(self.size)
    }
}

/// The condition of an `if`, `while` or `until`.
#[derive(Clone, Debug)]
pub struct Decision {
    /// Its instructions. One way leads to their end.
    pub ops: std::ops::Range<u32>,
    pub other_way: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Code {
    pub ops: Vec<Op>,
    /// The source of each instruction.
    pub spans: Vec<Span>,
    pub lists: Vec<Slot>,
    pub functions: Vec<Function>,
    pub probes: usize,
    pub decisions: Vec<Decision>,
    /// The first instruction of each statement, and its source.
    pub statements: Vec<(u32, Span)>,
}

impl Code {
    #[inline]
    pub fn list(&self, op: &Op) -> &[Slot] {
        &self.lists[op.x as usize..][..op.c.into()]
    }
}
