//! A first pass over the tree, which finds what the code generator must know in advance.

use rustc_hash::FxHashMap;

use crate::builtins::Builtin;
use crate::syntax::{BlockId, Expr, ExprId, FuncId, Stmt, Tree, UnOp, VarId, VarKind};

#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub used: bool,
    pub assigned: bool,
    /// The function that declares it, for a local.
    pub owner: Option<FuncId>,
    pub captured: bool,
    /// Its declaration runs at most once, so closures can share a fixed slot in place of a cell.
    pub once: bool,
}

pub struct Survey<'a> {
    tree: &'a Tree,
    pub vars: Vec<Usage>,
    /// Every expression that is a constant.
    pub literals: Vec<ExprId>,
    /// The cart names `_ENV`, so its globals have to be a real table.
    pub has_env: bool,
    /// An operator or an index may call a metamethod.
    pub has_metatables: bool,
    /// The functions around the node being visited, from the outermost in.
    functions: Vec<FuncId>,
    /// For each function, the locals of outer functions that it or its inner functions use.
    captures: FxHashMap<FuncId, Vec<VarId>>,
    may_repeat: bool,
}

impl<'a> Survey<'a> {
    pub fn of(tree: &'a Tree) -> Self {
        let mut survey = Self {
            tree,
            vars: vec![Usage::default(); tree.var_count()],
            literals: Vec::new(),
            has_env: false,
            has_metatables: false,
            functions: vec![Tree::MAIN],
            captures: FxHashMap::default(),
            may_repeat: false,
        };
        survey.block(Tree::ROOT);
        survey
    }

    /// The builtin that a variable always holds.
    pub fn builtin(&self, var: VarId) -> Option<Builtin> {
        let kind = self.tree[var].kind;
        let fixed = kind == VarKind::Outer || kind == VarKind::Global && !self.has_env;
        (fixed && !self.vars[var.index()].assigned).then(|| Builtin::from_name(self.tree.name(var)))?
    }

    /// The variables whose cells a function needs.
    pub fn captures(&self, function: FuncId) -> Vec<VarId> {
        self.captures.get(&function).cloned().unwrap_or_default()
    }

    fn mention(&mut self, var: VarId) {
        let usage = &mut self.vars[var.index()];
        usage.used = true;
        self.has_env |= self.tree[var].kind == VarKind::Env;
        self.has_metatables |= self.has_env || self.tree.name(var) == b"setmetatable";
        let Some(owner) = usage.owner else { return };
        for &function in self.functions.iter().rev().take_while(|&&function| function != owner) {
            usage.captured = true;
            let captures = self.captures.entry(function).or_default();
            if !usage.once && !captures.contains(&var) {
                captures.push(var);
            }
        }
    }

    fn declare(&mut self, vars: &[VarId]) {
        for var in vars {
            let usage = &mut self.vars[var.index()];
            (usage.owner, usage.once) = (self.functions.last().copied(), !self.may_repeat);
        }
    }

    fn block(&mut self, block: BlockId) {
        let before = self.may_repeat;
        self.tree[block].iter().for_each(|&stmt| self.stmt(self.tree[stmt]));
        self.may_repeat = before;
    }

    fn repeated(&mut self, vars: &[VarId], body: BlockId) {
        let before = std::mem::replace(&mut self.may_repeat, true);
        self.declare(vars);
        self.block(body);
        self.may_repeat = before;
    }

    fn stmt(&mut self, stmt: Stmt) {
        let tree = self.tree;
        match stmt {
            Stmt::Local(vars, values) => {
                self.declare(&tree[vars]);
                self.exprs(&tree[values]);
            }
            Stmt::Assign(targets, values) => self.assignment(&tree[targets], &tree[values]),
            Stmt::Compound(_, target, value) => self.assignment(&[target], &[value]),
            Stmt::Call(call) => self.expr(call),
            Stmt::Do(body) => self.block(body),
            Stmt::If(condition, then, otherwise) => {
                self.expr(condition);
                self.block(then);
                self.block(otherwise);
            }
            Stmt::While(condition, body) | Stmt::Repeat(body, condition) => {
                self.repeated(&[], body);
                self.expr(condition);
            }
            Stmt::For(var, range, body) => {
                self.exprs(&tree[range]);
                self.repeated(&[var], body);
            }
            Stmt::ForIn(vars, values, body) => {
                self.exprs(&tree[values]);
                self.repeated(&tree[vars], body);
            }
            Stmt::Return(values) => self.exprs(&tree[values]),
            Stmt::Label(_) => self.may_repeat = true,
            Stmt::Break | Stmt::Goto(_) => {}
        }
    }

    fn assignment(&mut self, targets: &[ExprId], values: &[ExprId]) {
        for &target in targets {
            if let Expr::Var(var) = self.tree[target] {
                self.vars[var.index()].assigned = true;
            }
        }
        self.exprs(targets);
        self.exprs(values);
    }

    fn exprs(&mut self, exprs: &[ExprId]) {
        exprs.iter().for_each(|&expr| self.expr(expr));
    }

    fn expr(&mut self, expr: ExprId) {
        let tree = self.tree;
        match tree[expr] {
            Expr::Nil | Expr::Bool(_) | Expr::Number(_) | Expr::Str(_) | Expr::Key(_) => self.literals.push(expr),
            Expr::Unary(UnOp::Neg, operand) if matches!(tree[operand], Expr::Number(_)) => self.literals.push(expr),
            Expr::Vararg(_) => {}
            Expr::Function(function) => {
                self.functions.push(function);
                self.repeated(&tree[tree[function].params], tree[function].body);
                self.functions.pop();
            }
            Expr::Var(var) => self.mention(var),
            Expr::Index(left, right) | Expr::Binary(_, left, right) => self.exprs(&[left, right]),
            Expr::Unary(_, operand) => self.expr(operand),
            Expr::Call(callee, args, _) => {
                self.expr(callee);
                self.exprs(&tree[args]);
            }
            Expr::Method(object, key, args, _) => {
                self.exprs(&[object, key]);
                self.exprs(&tree[args]);
            }
            Expr::Table(fields) => {
                tree[fields]
                    .iter()
                    .flat_map(|field| field.key.into_iter().chain([field.value]))
                    .for_each(|e| self.expr(e));
            }
        }
    }
}
