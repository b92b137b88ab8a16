//! Deep copies of code: within a tree, and into a fresh one.

use smallvec::SmallVec;

use super::*;

/// Copies nodes into a tree, asking what becomes of each variable.
pub trait Copier {
    /// The tree that is read.
    fn from(&self) -> &Tree;
    /// The tree that is written, which may be the same one.
    fn to(&mut self) -> &mut Tree;
    fn var(&mut self, var: VarId) -> VarId;

    /// A finished node to put in the place of `id`, if it is not to be copied.
    fn substitute(&mut self, _id: ExprId) -> Option<ExprId> {
        None
    }

    fn vars(&mut self, list: List<VarId>) -> List<VarId> {
        let vars: SmallVec<[_; 8]> = (0..list.len()).map(|at| self.var(self.from()[list][at])).collect();
        self.to().list(&vars)
    }

    fn exprs(&mut self, list: List<ExprId>) -> List<ExprId> {
        let exprs: SmallVec<[_; 8]> = (0..list.len()).map(|at| self.expr(self.from()[list][at])).collect();
        self.to().list(&exprs)
    }

    fn stmts(&mut self, block: BlockId) -> SmallVec<[StmtId; 8]> {
        let list = self.from().stmts_of(block);
        (0..list.len()).map(|at| self.stmt(self.from()[list][at])).collect()
    }

    fn block(&mut self, block: BlockId) -> BlockId {
        let stmts = self.stmts(block);
        self.to().add_block(&stmts)
    }

    fn expr(&mut self, id: ExprId) -> ExprId {
        if let Some(substitute) = self.substitute(id) {
            return substitute;
        }
        let note = self.from().expr_note(id);
        let copy = match self.from()[id] {
            Expr::Key(var) => Expr::Key(self.var(var)),
            Expr::Var(var) => Expr::Var(self.var(var)),
            Expr::Function(func) => {
                let Func { params, vararg, body } = self.from()[func];
                let copy = Func { params: self.vars(params), vararg, body: self.block(body) };
                Expr::Function(self.to().add_func(copy))
            }
            Expr::Index(object, key) => Expr::Index(self.expr(object), self.expr(key)),
            Expr::Call(callee, args, results) => Expr::Call(self.expr(callee), self.exprs(args), results),
            Expr::Method(object, key, args, results) => {
                Expr::Method(self.expr(object), self.expr(key), self.exprs(args), results)
            }
            Expr::Unary(op, operand) => Expr::Unary(op, self.expr(operand)),
            Expr::Binary(op, left, right) => Expr::Binary(op, self.expr(left), self.expr(right)),
            Expr::Table(fields) => {
                let copy = |at: usize| {
                    let Field { key, value } = self.from()[fields][at];
                    Field { key: key.map(|key| self.expr(key)), value: self.expr(value) }
                };
                let fields: SmallVec<[_; 8]> = (0..fields.len()).map(copy).collect();
                Expr::Table(self.to().list(&fields))
            }
            leaf => leaf,
        };
        self.to().add_expr(copy, note)
    }

    fn stmt(&mut self, id: StmtId) -> StmtId {
        let note = self.from().stmt_note(id);
        let copy = match self.from()[id] {
            Stmt::Local(vars, values) => Stmt::Local(self.vars(vars), self.exprs(values)),
            Stmt::Assign(targets, values) => Stmt::Assign(self.exprs(targets), self.exprs(values)),
            Stmt::Compound(op, target, value) => Stmt::Compound(op, self.expr(target), self.expr(value)),
            Stmt::Call(call) => Stmt::Call(self.expr(call)),
            Stmt::Do(body) => Stmt::Do(self.block(body)),
            Stmt::If(test, then, otherwise) => Stmt::If(self.expr(test), self.block(then), self.block(otherwise)),
            Stmt::While(test, body) => Stmt::While(self.expr(test), self.block(body)),
            Stmt::Repeat(body, test) => Stmt::Repeat(self.block(body), self.expr(test)),
            Stmt::For(var, bounds, body) => Stmt::For(self.var(var), self.exprs(bounds), self.block(body)),
            Stmt::ForIn(vars, values, body) => Stmt::ForIn(self.vars(vars), self.exprs(values), self.block(body)),
            Stmt::Return(values) => Stmt::Return(self.exprs(values)),
            Stmt::Break => Stmt::Break,
            Stmt::Goto(label) => Stmt::Goto(self.var(label)),
            Stmt::Label(label) => Stmt::Label(self.var(label)),
        };
        self.to().add_stmt(copy, note)
    }
}

struct Compactor<'a> {
    from: &'a Tree,
    to: Tree,
    vars: Vec<Option<VarId>>,
}

impl Copier for Compactor<'_> {
    fn from(&self) -> &Tree {
        self.from
    }

    fn to(&mut self) -> &mut Tree {
        &mut self.to
    }

    fn var(&mut self, var: VarId) -> VarId {
        *self.vars[var.index()].get_or_insert_with(|| self.to.add_var(self.from[var]))
    }
}

impl Tree {
    /// The same program without the nodes and variables that its root does not reach.
    pub fn compacted(&self) -> Self {
        let mut compactor = Compactor { from: self, to: self.emptied(), vars: vec![None; self.var_count()] };
        let stmts = compactor.stmts(Self::ROOT);
        // These stand for the fields whose names the author keeps.
        for var in self.vars().filter(|&var| self[var].kind == VarKind::Key && self[var].naming == Naming::Kept) {
            compactor.var(var);
        }
        compactor.to.set_block(Self::ROOT, &stmts);
        compactor.to.commit();
        compactor.to
    }
}
