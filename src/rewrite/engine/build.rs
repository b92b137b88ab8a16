//! Makes nodes and puts them into the tree.

use rustc_hash::FxHashMap;

use super::Cx;
use super::query::Items;
use crate::builtins::Builtin;
use crate::fixed::Fixed;
use crate::syntax::*;

/// Copies code within a tree, with fresh variables for those that it declares.
struct Duplicate<'a> {
    tree: &'a mut Tree,
    vars: FxHashMap<VarId, VarId>,
    /// The variables to read other expressions for, and the expressions to replace.
    bound: &'a [(VarId, ExprId)],
    replaced: &'a [(ExprId, ExprId)],
}

impl Copier for Duplicate<'_> {
    fn from(&self) -> &Tree {
        self.tree
    }

    fn to(&mut self) -> &mut Tree {
        self.tree
    }

    fn var(&mut self, var: VarId) -> VarId {
        self.vars.get(&var).copied().unwrap_or(var)
    }

    fn substitute(&mut self, id: ExprId) -> Option<ExprId> {
        if let Some(&(_, replacement)) = self.replaced.iter().find(|&&(old, _)| old == id) {
            return Some(replacement);
        }
        let &(_, value) = self.bound.iter().find(|&&(var, _)| self.tree[id] == Expr::Var(var))?;
        Some(Duplicate::of(self.tree, &[value.into()], &[], &[]).expr(value))
    }
}

impl<'a> Duplicate<'a> {
    fn of(tree: &'a mut Tree, nodes: &[Node], bound: &'a [(VarId, ExprId)], replaced: &'a [(ExprId, ExprId)]) -> Self {
        let mut declared = Vec::new();
        for &node in nodes {
            tree.walk(node, &mut |inner| {
                declared.extend(tree.declared(inner));
                true
            });
        }
        let vars = declared.into_iter().map(|var| (var, tree.add_var(tree[var]))).collect();
        Self { tree, vars, bound, replaced }
    }
}

/// The letters that new variables are called by until names are chosen, those commonest in code first.
const LETTERS: &[u8] = b"neiorfdlctaspumhbgxykvwqjz";

impl Cx<'_> {
    fn note(&self) -> Note {
        Note { span: self.span, style: 0 }
    }

    pub fn expr(&mut self, expr: Expr) -> ExprId {
        let note = self.note();
        self.tree.add_expr(expr, note)
    }

    pub fn stmt(&mut self, stmt: Stmt) -> StmtId {
        let note = self.note();
        self.tree.add_stmt(stmt, note)
    }

    pub fn block(&mut self, stmts: &[StmtId]) -> BlockId {
        self.tree.add_block(stmts)
    }

    pub fn list<T: Pooled>(&mut self, items: &[T]) -> List<T> {
        self.tree.list(items)
    }

    pub fn number(&mut self, value: Fixed) -> ExprId {
        self.expr(Expr::Number(value))
    }

    pub fn int(&mut self, value: i32) -> ExprId {
        self.number(Fixed::from_int(value))
    }

    pub fn string(&mut self, text: &[u8]) -> ExprId {
        let text = self.tree.intern(text);
        self.expr(Expr::Str(text))
    }

    pub fn var(&mut self, var: VarId) -> ExprId {
        self.expr(Expr::Var(var))
    }

    pub fn binary(&mut self, op: BinOp, left: ExprId, right: ExprId) -> ExprId {
        self.expr(Expr::Binary(op, left, right))
    }

    /// `left op right` for a whole number on the right.
    pub fn by(&mut self, left: ExprId, op: BinOp, right: i32) -> ExprId {
        let right = self.int(right);
        self.binary(op, left, right)
    }

    /// `base+subject*factor`, without what adds nothing.
    pub fn linear(&mut self, subject: ExprId, (base, factor): (Fixed, Fixed)) -> ExprId {
        let (mut scaled, size) = (subject, factor.abs());
        if size != Fixed::ONE {
            let size = self.number(size);
            scaled = self.binary(BinOp::Mul, scaled, size);
        }
        if base == Fixed::ZERO && factor.0 >= 0 {
            return scaled;
        }
        let base = self.number(base);
        self.binary(if factor.0 < 0 { BinOp::Sub } else { BinOp::Add }, base, scaled)
    }

    pub fn call(&mut self, callee: ExprId, args: &[ExprId], results: Results) -> ExprId {
        let args = self.list(args);
        self.expr(Expr::Call(callee, args, results))
    }

    pub fn function(&mut self, params: &[VarId], body: &[StmtId]) -> ExprId {
        let func = Func { params: self.list(params), vararg: false, body: self.block(body) };
        let func = self.tree.add_func(func);
        self.expr(Expr::Function(func))
    }

    pub fn assign(&mut self, targets: &[ExprId], values: &[ExprId]) -> StmtId {
        let stmt = Stmt::Assign(self.list(targets), self.list(values));
        self.stmt(stmt)
    }

    /// `var=value`.
    pub fn set(&mut self, var: VarId, value: ExprId) -> StmtId {
        let target = self.var(var);
        self.assign(&[target], &[value])
    }

    pub fn local(&mut self, vars: &[VarId], values: &[ExprId]) -> StmtId {
        let stmt = Stmt::Local(self.list(vars), self.list(values));
        self.stmt(stmt)
    }

    pub fn branch(&mut self, test: ExprId, then: &[StmtId], otherwise: &[StmtId]) -> StmtId {
        let stmt = Stmt::If(test, self.block(then), self.block(otherwise));
        self.stmt(stmt)
    }

    pub fn new_var(&mut self, kind: VarKind) -> VarId {
        let mut taken = [false; 256];
        for var in self.tree.vars().filter(|&var| (self[var].kind == VarKind::Label) == (kind == VarKind::Label)) {
            if let &[letter] = self.tree.name(var) {
                taken[usize::from(letter)] = true;
            }
        }
        let letter = LETTERS.iter().find(|&&letter| !taken[usize::from(letter)]).unwrap_or(&b'_');
        let name = self.tree.intern(&[*letter]);
        self.tree.add_var(Var { name, kind, naming: Naming::Free })
    }

    /// The variable that holds a builtin, if the cart never replaces it.
    pub fn builtin(&mut self, builtin: Builtin) -> Option<ExprId> {
        let is_visible = builtin.is_outer() || !self.facts().shape.assigns_env;
        super::require(is_visible && !self.facts().values.globals_are_open())?;
        let name = self.tree.intern(builtin.name().as_bytes());
        let kind = if builtin.is_outer() { VarKind::Outer } else { VarKind::Global };
        let wanted = Var { name, kind, naming: Naming::Meant };
        let is_it = |&var: &VarId| self[var].name == name && self[var].naming != Naming::Free && self[var].kind == kind;
        let var = match self.tree.vars().find(is_it) {
            // No rewrite gives a builtin's variable a write, so one made since the analysis has none.
            Some(var) if var.index() >= self.facts().shape.var_count() => var,
            Some(var) => {
                super::require(
                    self.facts().shape.usage(var).writes.is_empty() && !self.facts().values.is_exposed(var),
                )?;
                var
            }
            None => {
                super::require(!self.facts().values.globals().has_field(crate::analysis::Object::Name(name)))?;
                self.tree.add_var(wanted)
            }
        };
        Some(self.var(var))
    }

    /// A call of a builtin that gives one value.
    pub fn call_builtin(&mut self, builtin: Builtin, args: &[ExprId]) -> Option<ExprId> {
        let callee = self.builtin(builtin)?;
        Some(self.call(callee, args, Results::Only))
    }

    /// A call of a builtin that gives all its values.
    pub fn spread_builtin(&mut self, builtin: Builtin, args: &[ExprId]) -> Option<ExprId> {
        let callee = self.builtin(builtin)?;
        Some(self.call(callee, args, Results::All))
    }

    pub fn builtin_stmt(&mut self, builtin: Builtin, args: &[ExprId]) -> Option<StmtId> {
        let callee = self.builtin(builtin)?;
        let call = self.call(callee, args, Results::First);
        Some(self.stmt(Stmt::Call(call)))
    }

    pub fn copy(&mut self, expr: ExprId) -> ExprId {
        self.copy_with(expr, &[], &[])
    }

    /// A copy in which each `bound` variable is read as a copy of its expression, and each `replaced` node is swapped.
    pub fn copy_with(&mut self, expr: ExprId, bound: &[(VarId, ExprId)], replaced: &[(ExprId, ExprId)]) -> ExprId {
        Duplicate::of(self.tree, &[expr.into()], bound, replaced).expr(expr)
    }

    /// Copies statements as [`Self::copy_with`] does an expression, also changing the `renamed` variables.
    pub fn copy_stmts(
        &mut self,
        stmts: &[StmtId],
        bound: &[(VarId, ExprId)],
        replaced: &[(ExprId, ExprId)],
        renamed: &[(VarId, VarId)],
    ) -> Vec<StmtId> {
        let nodes: Items<Node> = stmts.iter().map(|&stmt| stmt.into()).collect();
        let mut duplicate = Duplicate::of(self.tree, &nodes, bound, replaced);
        duplicate.vars.extend(renamed.iter().copied());
        stmts.iter().map(|&stmt| duplicate.stmt(stmt)).collect()
    }

    pub fn replace(&mut self, at: ExprId, expr: Expr) -> Option<()> {
        self.tree.set_expr(at, expr, Note { style: 0, ..self.tree.expr_note(at) });
        Some(())
    }

    /// Moves the expression `from` to the place of `at`.
    pub fn replace_by(&mut self, at: ExprId, from: ExprId) -> Option<()> {
        let note = self.tree.expr_note(from);
        let span = if note.span.is_empty() { self.tree.expr_note(at).span } else { note.span };
        self.tree.set_expr(at, self[from], Note { span, ..note });
        Some(())
    }

    /// A new node with the content of `at`, so that `at` can be made into something around it.
    pub fn lift(&mut self, at: ExprId) -> ExprId {
        self.tree.add_expr(self[at], self.tree.expr_note(at))
    }

    pub fn replace_stmt(&mut self, at: StmtId, stmt: Stmt) -> Option<()> {
        self.tree.set_stmt(at, stmt, self.tree.stmt_note(at));
        Some(())
    }

    /// Gives a call other arguments.
    pub fn set_args(&mut self, call: ExprId, args: &[ExprId]) -> Option<()> {
        let args = self.list(args);
        let expr = match self[call] {
            Expr::Call(callee, _, results) => Expr::Call(callee, args, results),
            Expr::Method(object, key, _, results) => Expr::Method(object, key, args, results),
            _ => return None,
        };
        self.tree.set_expr(call, expr, self.tree.expr_note(call));
        Some(())
    }

    /// Puts `new` in the place of `count` statements from `first` on.
    pub fn splice_run(&mut self, first: StmtId, count: usize, new: &[StmtId]) -> Option<()> {
        let (block, at) = self.place(first)?;
        let stmts = [&self[block][..at], new, self[block].get(at + count..)?].concat();
        self.tree.set_block(block, &stmts);
        Some(())
    }

    pub fn splice(&mut self, stmt: StmtId, new: &[StmtId]) -> Option<()> {
        self.splice_run(stmt, 1, new)
    }

    pub fn insert_before(&mut self, stmt: StmtId, new: &[StmtId]) -> Option<()> {
        self.splice_run(stmt, 0, new)
    }

    /// Puts statements at the start of the cart.
    pub fn prepend(&mut self, new: &[StmtId]) -> Option<()> {
        let stmts = [new, &self[Tree::ROOT]].concat();
        self.tree.set_block(Tree::ROOT, &stmts);
        Some(())
    }

    /// Puts `values` in the place of the call at the end of a list.
    pub fn spread_out(&mut self, at: ExprId, values: &[ExprId]) -> Option<()> {
        let with_values = |cx: &Self, list: List<ExprId>| [&cx[list][..list.len() - 1], values].concat();
        match self.parent(at)? {
            Node::Expr(parent) => match self[parent] {
                Expr::Call(_, args, _) | Expr::Method(_, _, args, _) => self.set_args(parent, &with_values(self, args)),
                Expr::Table(fields) => {
                    let mut fields = self[fields][..fields.len() - 1].to_vec();
                    fields.extend(values.iter().map(|&value| Field { key: None, value }));
                    let fields = self.list(&fields);
                    self.replace(parent, Expr::Table(fields))
                }
                _ => None,
            },
            Node::Stmt(stmt) => {
                let (Stmt::Local(_, old) | Stmt::Assign(_, old) | Stmt::ForIn(_, old, _) | Stmt::Return(old)) =
                    self[stmt]
                else {
                    return None;
                };
                let new = with_values(self, old);
                let new = self.list(&new);
                let changed = match self[stmt] {
                    Stmt::Local(vars, _) => Stmt::Local(vars, new),
                    Stmt::Assign(targets, _) if !new.is_empty() => Stmt::Assign(targets, new),
                    Stmt::ForIn(vars, _, body) if !new.is_empty() => Stmt::ForIn(vars, new, body),
                    Stmt::Return(_) => Stmt::Return(new),
                    _ => return None,
                };
                self.replace_stmt(stmt, changed)
            }
            Node::Block(_) => None,
        }
    }

    /// Statements that do what evaluating `expr` does, for where its value is not needed.
    pub fn residue(&mut self, expr: ExprId) -> Option<Vec<StmtId>> {
        if self.is_pure(expr) {
            return Some(Vec::new());
        }
        match self[expr] {
            Expr::Call(..) | Expr::Method(..) if !self.own_effects(expr).is_pure() => {
                let call = self.lift(expr);
                self.tree.set_results(call, Results::First);
                Some(vec![self.stmt(Stmt::Call(call))])
            }
            Expr::Binary(op, _, right) if op.is_logical() && !self.is_pure(right) => None,
            _ => {
                super::require(self.own_effects(expr).is_pure())?;
                let mut operands = Items::new();
                self.tree.operands(expr, |operand| operands.push(operand));
                self.residues(&operands)
            }
        }
    }

    pub fn residues(&mut self, exprs: &[ExprId]) -> Option<Vec<StmtId>> {
        Some(exprs.iter().map(|&expr| self.residue(expr)).collect::<Option<Vec<_>>>()?.concat())
    }
}
