//! The syntax tree, with every name resolved.
//!
//! Nodes are small `Copy` values in arenas, so a tree clones with a few `memcpy`s and an edit can be rolled back.

use std::ops::Index;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::nodes::*;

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
pub struct Mark([u32; 10]);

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
        Mark(
            [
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
            ]
            .map(|length| length as u32),
        )
    }

    /// What the edits since `mark` overwrote, oldest first.
    pub fn edits_since(&self, mark: Mark) -> &[Undo] {
        &self.journal[mark.0[0] as usize..]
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
        let [journal, exprs, stmts, blocks, funcs, vars, expr_pool, stmt_pool, var_pool, field_pool] =
            lengths.map(|length| length as usize);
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
