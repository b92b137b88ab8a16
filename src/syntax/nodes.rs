//! The kinds of node in a syntax tree.
//!
//! Brackets, `elseif`, one-line forms and the sugar for function definitions are not nodes: the printer derives them.

use super::List;
use crate::fixed::Fixed;

/// A range of bytes in the cart's code. It is empty for code that the compiler made up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident),*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids!(
    ExprId,
    StmtId,
    BlockId,
    FuncId,
    /// A variable, a label or a renamable key: anything that the output has to name.
    VarId,
    /// An interned byte string.
    StrId
);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnOp {
    Neg,
    Not,
    Len,
    BitNot,
    Peek,
    Peek2,
    Peek4,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinOp {
    Or,
    And,
    Lt,
    Gt,
    Le,
    Ge,
    Eq,
    Ne,
    BitOr,
    BitXor,
    BitAnd,
    Shl,
    Shr,
    Lshr,
    Rotl,
    Rotr,
    Concat,
    Add,
    Sub,
    Mul,
    Div,
    FloorDiv,
    Mod,
    Pow,
}

/// How many values a call or `...` contributes. Only `All` spreads, so any other expression can move freely.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Results {
    /// All of them. Found only at the end of a list that has room for more than one.
    All,
    /// The first, or nil. At the end of a list it needs brackets.
    First,
    /// The first, where brackets are known to make no difference.
    Only,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Expr {
    Nil,
    Bool(bool),
    Number(Fixed),
    Str(StrId),
    /// A string that is only used as a key, so its text is free to choose. For now it is the variable's name.
    Key(VarId),
    Vararg(Results),
    Function(FuncId),
    Var(VarId),
    /// `object[key]` or `object.key`. A free name under a local `_ENV` is this too.
    Index(ExprId, ExprId),
    /// Callee and arguments. `?` is a call of `print`.
    Call(ExprId, List<ExprId>, Results),
    /// Object, key (`Str` or `Key`) and arguments.
    Method(ExprId, ExprId, List<ExprId>, Results),
    Unary(UnOp, ExprId),
    Binary(BinOp, ExprId, ExprId),
    Table(List<Field>),
}

/// An entry of a table constructor. One without a key takes the next position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    pub key: Option<ExprId>,
    pub value: ExprId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stmt {
    /// The variables are in scope in the values, which is how `local function` sees itself.
    Local(List<VarId>, List<ExprId>),
    /// Targets (`Var` or `Index`) and values. `function a.b:c()` is this too, with a `self` parameter.
    Assign(List<ExprId>, List<ExprId>),
    Compound(BinOp, ExprId, ExprId),
    /// A `Call` or a `Method`.
    Call(ExprId),
    Do(BlockId),
    /// Condition, then, else. An `elseif` is an else block that holds one `If`.
    If(ExprId, BlockId, BlockId),
    While(ExprId, BlockId),
    Repeat(BlockId, ExprId),
    /// The variable; start, limit and perhaps step; the body.
    For(VarId, List<ExprId>, BlockId),
    ForIn(List<VarId>, List<ExprId>, BlockId),
    Return(List<ExprId>),
    Break,
    Goto(VarId),
    Label(VarId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Func {
    pub params: List<VarId>,
    pub vararg: bool,
    pub body: BlockId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VarKind {
    /// A field of the cart's first `_ENV`. There is one such variable for each name.
    Global,
    /// One of the builtins that the console declares as locals around the cart. It starts as that builtin.
    Outer,
    /// The cart's first `_ENV`, the table of globals. If the cart assigns it, every free name is an `Index` of it.
    Env,
    Local,
    Label,
    Key,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Var {
    pub name: StrId,
    pub kind: VarKind,
    pub naming: Naming,
}

/// Whether a variable's name can change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Naming {
    /// The name means nothing: it is only the one in use for now. A global of this kind starts as nil.
    Free,
    /// The name may be that of a builtin, a preset or a field of `_ENV`. Every global is parsed as this.
    Meant,
    /// The name stays, because the console or the author needs it.
    Kept,
}

/// What a node carries besides its meaning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Note {
    /// Where it came from in the source.
    pub span: Span,
    /// Which of its equivalent spellings the printer uses; 0 is the usual shortest.
    pub style: u8,
}
