//! The limits of the console's Lua compiler, which refuses a cart that breaks one.

use thiserror::Error;

use crate::builtins::Builtin;
use crate::syntax::{BinOp, BlockId, Expr, ExprId, FuncId, Span, Stmt, StmtId, Tree, VarId, VarKind};

const LOCALS: usize = 200;
const UPVALUES: usize = 255;
const REGISTERS: usize = 249;
const NESTING: usize = 200;
/// A constructor keeps this many items in registers before it stores them.
const ITEMS_IN_REGISTERS: usize = 50;

/// Why the console would refuse to compile a cart.
#[derive(Clone, Debug, Error, PartialEq, Eq)]
#[error("{message}")]
pub struct LimitError {
    pub message: &'static str,
    pub span: Span,
}

impl LimitError {
    pub(super) fn new(message: &'static str, span: Span) -> Self {
        Self { message, span }
    }
}

/// Whether the console is sure to accept a program's counts of locals, upvalues, registers and nested levels.
///
/// It is not known whether the locals that the console declares around a cart take up the top level's room. This
/// assumes that they do, so it suits code that is being written. [`Program::new`](super::Program::new) assumes that
/// they do not.
pub fn check_limits(tree: &Tree) -> Result<(), LimitError> {
    check(tree, Builtin::ALL.iter().filter(|builtin| builtin.is_outer()).count())
}

pub(super) fn check(tree: &Tree, outer_locals: usize) -> Result<(), LimitError> {
    let mut walker = Walker {
        tree,
        levels: vec![0; tree.var_count()],
        upvalues: vec![Vec::new()],
        locals: outer_locals,
        nesting: 1,
        span: Span::default(),
    };
    walker.block(Tree::ROOT)
}

type Checked = Result<(), LimitError>;

struct Walker<'a> {
    tree: &'a Tree,
    /// For each local, how many functions lie around its declaration, counting the top level.
    levels: Vec<u8>,
    /// The upvalues of each of the functions around the current node.
    upvalues: Vec<Vec<VarId>>,
    locals: usize,
    nesting: usize,
    span: Span,
}

impl Walker<'_> {
    fn require(&self, holds: bool, message: &'static str) -> Checked {
        if holds { Ok(()) } else { Err(LimitError::new(message, self.span)) }
    }

    fn nested(&mut self, body: impl FnOnce(&mut Self) -> Checked) -> Checked {
        self.nesting += 1;
        self.require(self.nesting <= NESTING, "code is nested more than 200 levels deep")?;
        body(self)?;
        self.nesting -= 1;
        Ok(())
    }

    fn declare(&mut self, vars: &[VarId], hidden: usize) -> Checked {
        vars.iter().for_each(|var| self.levels[var.index()] = self.upvalues.len() as u8);
        self.locals += vars.len() + hidden;
        self.require(self.locals <= LOCALS, "a function has more than 200 local variables")
    }

    fn statements(&mut self, block: BlockId) -> Checked {
        self.tree[block].iter().try_for_each(|&stmt| self.nested(|this| this.stmt(stmt)))
    }

    fn block(&mut self, block: BlockId) -> Checked {
        let locals = self.locals;
        self.statements(block)?;
        self.locals = locals;
        Ok(())
    }

    fn stmt(&mut self, stmt: StmtId) -> Checked {
        let (tree, used) = (self.tree, self.locals);
        self.span = tree.stmt_note(stmt).span;
        match tree[stmt] {
            Stmt::Local(vars, values) => {
                self.declare(&tree[vars], 0)?;
                return self.list(&tree[values], used);
            }
            Stmt::Assign(targets, values) => {
                self.require(self.nesting + targets.len() <= NESTING + 1, "an assignment has too many targets")?;
                let used = tree[targets].iter().try_fold(used, |used, &target| self.target(target, used))?;
                self.room(used + targets.len())?;
                self.list(&tree[values], used)?;
            }
            Stmt::Compound(_, target, value) => {
                let used = self.target(target, used)?;
                self.list(&[value], used + 1)?;
            }
            Stmt::Call(call) => self.expr(call, used)?,
            Stmt::Do(body) => self.block(body)?,
            Stmt::If(..) => self.choice(stmt)?,
            Stmt::While(condition, body) | Stmt::Repeat(body, condition) => {
                self.statements(body)?;
                self.list(&[condition], self.locals)?;
            }
            Stmt::For(var, values, body) => self.for_loop(&[var], &tree[values], body)?,
            Stmt::ForIn(vars, values, body) => self.for_loop(&tree[vars], &tree[values], body)?,
            Stmt::Return(values) => self.list(&tree[values], used)?,
            Stmt::Break | Stmt::Goto(_) | Stmt::Label(_) => {}
        }
        self.locals = used;
        Ok(())
    }

    /// A chain of `elseif`s is all on one level.
    fn choice(&mut self, mut stmt: StmtId) -> Checked {
        while let Stmt::If(condition, then, otherwise) = self.tree[stmt] {
            self.list(&[condition], self.locals)?;
            self.block(then)?;
            match self.tree[otherwise] {
                [next] if matches!(self.tree[next], Stmt::If(..)) => stmt = next,
                _ => return self.block(otherwise),
            }
        }
        Ok(())
    }

    fn for_loop(&mut self, vars: &[VarId], values: &[ExprId], body: BlockId) -> Checked {
        self.list(values, self.locals)?;
        self.declare(vars, 3)?;
        self.block(body)
    }

    /// Returns the registers in use once the target's object and key are ready.
    fn target(&mut self, target: ExprId, used: usize) -> Result<usize, LimitError> {
        self.expr(target, used)?;
        let Expr::Index(object, key) = self.tree[target] else { return Ok(used) };
        Ok(used + self.registers_for(object) + self.registers_for(key))
    }

    /// An operator takes a constant, or a local of its own function, from where it is.
    fn registers_for(&self, operand: ExprId) -> usize {
        match self.tree[operand] {
            Expr::Var(var) => usize::from(usize::from(self.levels[var.index()]) != self.upvalues.len()),
            Expr::Number(_) | Expr::Str(_) | Expr::Key(_) => 0,
            _ => 1,
        }
    }

    fn room(&self, registers: usize) -> Checked {
        self.require(registers <= REGISTERS, "a statement needs more than 249 registers; split its list of values")
    }

    fn list(&mut self, exprs: &[ExprId], used: usize) -> Checked {
        exprs.iter().zip(used..).try_for_each(|(&expr, used)| self.nested(|this| this.expr(expr, used)))
    }

    fn expr(&mut self, expr: ExprId, used: usize) -> Checked {
        let tree = self.tree;
        self.room(used + 1)?;
        match tree[expr] {
            Expr::Nil | Expr::Bool(_) | Expr::Number(_) | Expr::Str(_) | Expr::Key(_) | Expr::Vararg(_) => Ok(()),
            Expr::Var(var) => self.mention(var),
            Expr::Function(function) => self.function(function),
            Expr::Unary(_, operand) => self.list(&[operand], used),
            Expr::Index(left, right) | Expr::Binary(_, left, right) => {
                let held = match tree[expr] {
                    Expr::Binary(BinOp::And | BinOp::Or, ..) => 0,
                    Expr::Binary(BinOp::Concat, ..) => 1,
                    _ => self.registers_for(left),
                };
                self.expr(left, used)?;
                self.list(&[right], used + held)
            }
            Expr::Call(callee, args, _) => self.expr(callee, used).and_then(|()| self.list(&tree[args], used + 1)),
            Expr::Method(object, _, args, _) => self.expr(object, used).and_then(|()| self.list(&tree[args], used + 2)),
            Expr::Table(fields) => {
                let mut items = 0;
                tree[fields].iter().try_for_each(|field| {
                    let used = used + 1 + items % ITEMS_IN_REGISTERS;
                    items += usize::from(field.key.is_none());
                    match field.key {
                        Some(key) => self.list(&[key, field.value], used),
                        None => self.list(&[field.value], used),
                    }
                })
            }
        }
    }

    fn function(&mut self, function: FuncId) -> Checked {
        let (function, locals, span) = (self.tree[function], std::mem::take(&mut self.locals), self.span);
        self.upvalues.push(Vec::new());
        self.declare(&self.tree[function.params], 0)?;
        self.block(function.body)?;
        self.upvalues.pop();
        (self.locals, self.span) = (locals, span);
        Ok(())
    }

    fn mention(&mut self, var: VarId) -> Checked {
        let level = match self.tree[var].kind {
            VarKind::Local => usize::from(self.levels[var.index()]),
            VarKind::Outer => 1,
            _ => return Ok(()),
        };
        for level in level..self.upvalues.len() {
            if !self.upvalues[level].contains(&var) {
                self.upvalues[level].push(var);
                // One more is `_ENV`.
                self.require(self.upvalues[level].len() < UPVALUES, "a function uses more than 255 outer variables")?;
            }
        }
        Ok(())
    }
}
