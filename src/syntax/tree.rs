//! The syntax tree, with every name resolved.
//!
//! Nodes are small `Copy` values in arenas, so a tree clones with a few `memcpy`s and an edit can be rolled back.
//! Brackets, `elseif`, one-line forms and the sugar for function definitions are not nodes: the printer derives them.

use std::ops::Index;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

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

/// An immutable run of items in one of the tree's pools. `tree[list]` is the slice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct List<T> {
    start: u32,
    len: u32,
    item: std::marker::PhantomData<T>,
}

impl<T> List<T> {
    pub const EMPTY: Self = Self { start: 0, len: 0, item: std::marker::PhantomData };

    pub fn len(self) -> usize {
        self.len as usize
    }

    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// The items in `range`, without copying them.
    pub fn slice(self, range: std::ops::Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.len as usize);
        Self { start: self.start + range.start as u32, len: range.len() as u32, item: self.item }
    }
}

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

/// The old content of a slot that an edit overwrote.
#[derive(Clone, Copy, Debug)]
pub enum Undo {
    Expr(ExprId, Expr, Note),
    Stmt(StmtId, Stmt, Note),
    Block(BlockId, List<StmtId>),
    Func(FuncId, Func),
    Var(VarId, Var),
}

/// A state of the tree that [`Tree::roll_back`] can return to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mark([usize; 10]);

/// What a string that the compiler made up holds, for reports.
#[derive(Clone, Debug)]
pub struct Caption {
    pub text: Vec<u8>,
    pub subject: String,
    pub codec: &'static str,
}

/// A whole program. Nodes that the root does not reach mean nothing.
#[derive(Clone, Debug)]
pub struct Tree {
    /// The comments that the author asked to keep, as whole lines. They are printed first.
    pub header: Vec<u8>,
    pub captions: Arc<[Caption]>,
    exprs: Vec<(Expr, Note)>,
    stmts: Vec<(Stmt, Note)>,
    blocks: Vec<List<StmtId>>,
    funcs: Vec<Func>,
    vars: Vec<Var>,
    expr_pool: Vec<ExprId>,
    stmt_pool: Vec<StmtId>,
    var_pool: Vec<VarId>,
    field_pool: Vec<Field>,
    strings: Arc<IndexSet<Box<[u8]>, FxBuildHasher>>,
    journal: Vec<Undo>,
}

impl Default for Tree {
    /// An empty program.
    fn default() -> Self {
        Self {
            header: Vec::new(),
            captions: Arc::default(),
            exprs: Vec::new(),
            stmts: Vec::new(),
            blocks: vec![List::EMPTY],
            funcs: vec![Func { params: List::EMPTY, vararg: true, body: Self::ROOT }],
            vars: Vec::new(),
            expr_pool: Vec::new(),
            stmt_pool: Vec::new(),
            var_pool: Vec::new(),
            field_pool: Vec::new(),
            strings: Arc::default(),
            journal: Vec::new(),
        }
    }
}

impl Tree {
    /// The top level, as a function.
    pub const MAIN: FuncId = FuncId(0);
    /// The body of [`Tree::MAIN`].
    pub const ROOT: BlockId = BlockId(0);

    pub fn expr_count(&self) -> usize {
        self.exprs.len()
    }

    pub fn stmt_count(&self) -> usize {
        self.stmts.len()
    }

    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    pub fn func_count(&self) -> usize {
        self.funcs.len()
    }

    pub fn var_count(&self) -> usize {
        self.vars.len()
    }

    pub fn vars(&self) -> impl Iterator<Item = VarId> + use<> {
        (0..self.vars.len() as u32).map(VarId)
    }

    pub fn name(&self, var: VarId) -> &[u8] {
        &self[self[var].name]
    }

    pub fn expr_note(&self, id: ExprId) -> Note {
        self.exprs[id.index()].1
    }

    pub fn stmt_note(&self, id: StmtId) -> Note {
        self.stmts[id.index()].1
    }

    /// A block's statements, as a handle that does not borrow the tree.
    pub fn stmts_of(&self, id: BlockId) -> List<StmtId> {
        self.blocks[id.index()]
    }

    pub fn intern(&mut self, text: &[u8]) -> StrId {
        self.interned(text).unwrap_or_else(|| StrId(Arc::make_mut(&mut self.strings).insert_full(text.into()).0 as u32))
    }

    pub fn interned(&self, text: &[u8]) -> Option<StrId> {
        self.strings.get_index_of(text).map(|index| StrId(index as u32))
    }

    pub fn add_expr(&mut self, expr: Expr, note: Note) -> ExprId {
        self.exprs.push((expr, note));
        ExprId(self.exprs.len() as u32 - 1)
    }

    pub fn add_stmt(&mut self, stmt: Stmt, note: Note) -> StmtId {
        self.stmts.push((stmt, note));
        StmtId(self.stmts.len() as u32 - 1)
    }

    pub fn add_block(&mut self, stmts: &[StmtId]) -> BlockId {
        let list = self.list(stmts);
        self.blocks.push(list);
        BlockId(self.blocks.len() as u32 - 1)
    }

    pub fn add_func(&mut self, func: Func) -> FuncId {
        self.funcs.push(func);
        FuncId(self.funcs.len() as u32 - 1)
    }

    pub fn add_var(&mut self, var: Var) -> VarId {
        self.vars.push(var);
        VarId(self.vars.len() as u32 - 1)
    }

    pub fn list<T: Pooled>(&mut self, items: &[T]) -> List<T> {
        let pool = T::pool_mut(self);
        pool.extend_from_slice(items);
        List { start: (pool.len() - items.len()) as u32, len: items.len() as u32, item: std::marker::PhantomData }
    }

    pub fn set_expr(&mut self, id: ExprId, expr: Expr, note: Note) {
        let (old, old_note) = std::mem::replace(&mut self.exprs[id.index()], (expr, note));
        self.journal.push(Undo::Expr(id, old, old_note));
    }

    pub fn set_stmt(&mut self, id: StmtId, stmt: Stmt, note: Note) {
        let (old, old_note) = std::mem::replace(&mut self.stmts[id.index()], (stmt, note));
        self.journal.push(Undo::Stmt(id, old, old_note));
    }

    pub fn set_block(&mut self, id: BlockId, stmts: &[StmtId]) {
        let list = self.list(stmts);
        self.journal.push(Undo::Block(id, std::mem::replace(&mut self.blocks[id.index()], list)));
    }

    pub fn set_func(&mut self, id: FuncId, func: Func) {
        self.journal.push(Undo::Func(id, std::mem::replace(&mut self.funcs[id.index()], func)));
    }

    pub fn set_var(&mut self, id: VarId, var: Var) {
        self.journal.push(Undo::Var(id, std::mem::replace(&mut self.vars[id.index()], var)));
    }

    pub fn mark(&self) -> Mark {
        Mark([
            self.journal.len(),
            self.exprs.len(),
            self.stmts.len(),
            self.blocks.len(),
            self.funcs.len(),
            self.vars.len(),
            self.expr_pool.len(),
            self.stmt_pool.len(),
            self.var_pool.len(),
            self.field_pool.len(),
        ])
    }

    /// What the edits since `mark` overwrote, oldest first.
    pub fn edits_since(&self, mark: Mark) -> &[Undo] {
        &self.journal[mark.0[0]..]
    }

    /// An empty program with the same strings and header.
    pub fn emptied(&self) -> Self {
        Self {
            header: self.header.clone(),
            captions: self.captions.clone(),
            strings: self.strings.clone(),
            ..Self::default()
        }
    }

    pub fn string_count(&self) -> usize {
        self.strings.len()
    }

    /// Undoes every edit since `mark`.
    pub fn roll_back(&mut self, Mark(lengths): Mark) {
        let [journal, exprs, stmts, blocks, funcs, vars, expr_pool, stmt_pool, var_pool, field_pool] = lengths;
        for undo in self.journal.drain(journal..).rev() {
            match undo {
                Undo::Expr(id, expr, note) => self.exprs[id.index()] = (expr, note),
                Undo::Stmt(id, stmt, note) => self.stmts[id.index()] = (stmt, note),
                Undo::Block(id, list) => self.blocks[id.index()] = list,
                Undo::Func(id, func) => self.funcs[id.index()] = func,
                Undo::Var(id, var) => self.vars[id.index()] = var,
            }
        }
        self.exprs.truncate(exprs);
        self.stmts.truncate(stmts);
        self.blocks.truncate(blocks);
        self.funcs.truncate(funcs);
        self.vars.truncate(vars);
        self.expr_pool.truncate(expr_pool);
        self.stmt_pool.truncate(stmt_pool);
        self.var_pool.truncate(var_pool);
        self.field_pool.truncate(field_pool);
    }

    /// Makes the edits so far permanent. Earlier marks are no longer valid.
    pub fn commit(&mut self) {
        self.journal.clear();
    }
}

/// What a [`List`] can hold.
pub trait Pooled: Copy {
    fn pool(tree: &Tree) -> &[Self];
    fn pool_mut(tree: &mut Tree) -> &mut Vec<Self>;
}

macro_rules! pools {
    ($($item:ty => $pool:ident),*) => {$(
        impl Pooled for $item {
            fn pool(tree: &Tree) -> &[Self] {
                &tree.$pool
            }

            fn pool_mut(tree: &mut Tree) -> &mut Vec<Self> {
                &mut tree.$pool
            }
        }
    )*};
}

pools!(ExprId => expr_pool, StmtId => stmt_pool, VarId => var_pool, Field => field_pool);

impl<T: Pooled> Index<List<T>> for Tree {
    type Output = [T];

    fn index(&self, list: List<T>) -> &[T] {
        &T::pool(self)[list.start as usize..][..list.len()]
    }
}

macro_rules! lookups {
    ($($id:ty => $output:ty, |$tree:ident, $at:ident| $body:expr;)*) => {$(
        impl Index<$id> for Tree {
            type Output = $output;

            fn index(&self, id: $id) -> &$output {
                let ($tree, $at) = (self, id.index());
                &$body
            }
        }
    )*};
}

lookups! {
    ExprId => Expr, |tree, at| tree.exprs[at].0;
    StmtId => Stmt, |tree, at| tree.stmts[at].0;
    BlockId => [StmtId], |tree, at| tree[tree.blocks[at]];
    FuncId => Func, |tree, at| tree.funcs[at];
    VarId => Var, |tree, at| tree.vars[at];
    StrId => [u8], |tree, at| tree.strings[at];
}
