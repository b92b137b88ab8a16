//! Each function as a flat list of what it does to variables, in order, with jumps.

use std::ops::Range;

use smallvec::SmallVec;

use super::calls::functions_run;
use super::{CallGraph, Kinds, Object, Shape, Values};
use crate::builtins::{Builtin, CALLBACKS};
use crate::syntax::*;

#[derive(Clone, Copy, Debug)]
pub enum Op {
    /// The expression, if there is one, is the variable's occurrence.
    Use(VarId, Option<ExprId>),
    Def(VarId, Option<ExprId>),
    /// By its index in [`Flow::sites`].
    Call(u32),
    Jump(u32),
    /// Goes on, or to this op.
    Branch(u32),
    Return,
}

#[derive(Clone, Debug)]
pub struct Site {
    pub functions: SmallVec<[FuncId; 2]>,
    /// Exactly one of the functions runs, once.
    pub is_certain: bool,
    pub resumes: bool,
    pub yields: bool,
}

/// A run of ops that is entered only at its start and left only at its end.
#[derive(Clone, Debug)]
pub struct Run {
    pub ops: Range<u32>,
    pub func: FuncId,
    pub next: SmallVec<[u32; 2]>,
    pub returns: bool,
}

#[derive(Default)]
pub struct Flow {
    pub ops: Vec<Op>,
    pub sites: Vec<Site>,
    pub runs: Vec<Run>,
    /// For each op, its run.
    pub run_of: Vec<u32>,
    /// For each function that can run, its runs. The first is its entry.
    pub functions: Vec<Range<u32>>,
    /// For each statement that can run, its first op and the one after its last.
    pub stmts: Vec<Option<(u32, u32)>>,
}

struct Lowering<'a> {
    tree: &'a Tree,
    shape: &'a Shape,
    values: &'a Values,
    flow: Flow,
    labels: Vec<(VarId, u32)>,
    gotos: Vec<(VarId, u32)>,
    breaks: Vec<u32>,
    /// The right side of `and` or `or` may not be evaluated.
    is_optional: bool,
}

impl Flow {
    pub(super) fn of(tree: &Tree, shape: &Shape, values: &Values, calls: &CallGraph) -> Self {
        let flow =
            Self { functions: vec![0..0; tree.func_count()], stmts: vec![None; tree.stmt_count()], ..Self::default() };
        let mut lowering = Lowering {
            tree,
            shape,
            values,
            flow,
            labels: Vec::new(),
            gotos: Vec::new(),
            breaks: Vec::new(),
            is_optional: false,
        };
        for &func in &calls.order {
            let first = lowering.here();
            lowering.function(func);
            lowering.flow.cut_into_runs(func, first as usize);
        }
        lowering.flow
    }

    fn cut_into_runs(&mut self, func: FuncId, first: usize) {
        let (end, first_run) = (self.ops.len(), self.runs.len());
        let mut starts = vec![false; end - first + 1];
        for at in first..end {
            if let Op::Jump(to) | Op::Branch(to) = self.ops[at] {
                starts[to as usize - first] = true;
            }
            starts[at + 1 - first] |= matches!(self.ops[at], Op::Jump(_) | Op::Branch(_) | Op::Return);
        }
        for at in first..end {
            if at == first || starts[at - first] {
                self.runs.push(Run { ops: at as u32..at as u32, func, next: SmallVec::new(), returns: false });
            }
            let run = self.runs.len() - 1;
            self.runs[run].ops.end += 1;
            self.run_of.push(run as u32);
        }
        for (at, run) in self.runs.iter_mut().enumerate().skip(first_run) {
            match self.ops[run.ops.end as usize - 1] {
                Op::Return => run.returns = true,
                Op::Jump(to) => run.next.push(self.run_of[to as usize]),
                Op::Branch(to) => run.next.extend([at as u32 + 1, self.run_of[to as usize]]),
                _ => run.next.push(at as u32 + 1),
            }
        }
        self.functions[func.index()] = first_run as u32..self.runs.len() as u32;
    }
}

impl Lowering<'_> {
    fn here(&self) -> u32 {
        self.flow.ops.len() as u32
    }

    fn emit(&mut self, op: Op) -> u32 {
        self.flow.ops.push(op);
        self.here() - 1
    }

    /// Points the jump or branch at `from` to the op at `to`.
    fn patch(&mut self, from: u32, to: u32) {
        if let Op::Jump(target) | Op::Branch(target) = &mut self.flow.ops[from as usize] {
            *target = to;
        }
    }

    fn function(&mut self, func: FuncId) {
        let Func { params, body, .. } = self.tree[func];
        self.declare(&self.tree[params]);
        self.block(body);
        if func == Tree::MAIN {
            self.main_loop();
        }
        self.emit(Op::Return);
        for (label, from) in std::mem::take(&mut self.gotos) {
            let to = self.labels.iter().find(|&&(known, _)| known == label).expect("a `goto` has its label").1;
            self.patch(from, to);
        }
        self.labels.clear();
    }

    /// What the console does after the top level. It may update twice for one drawing.
    fn main_loop(&mut self) {
        // Whether a `return` at the top level skips this is not known.
        for at in self.flow.run_of.len() as u32..self.here() {
            if matches!(self.flow.ops[at as usize], Op::Return) {
                self.flow.ops[at as usize] = Op::Jump(self.here());
            }
        }
        self.callback(0, true);
        let top = self.here();
        self.callback(1, self.values.callbacks[2].objects.is_empty());
        self.callback(2, true);
        self.emit(Op::Branch(top));
        self.callback(3, true);
        let functions = self.values.members(self.values.menu).filter_map(|callee| match callee {
            Object::Function(func) => Some(func),
            _ => None,
        });
        self.site(Site { functions: functions.collect(), is_certain: false, resumes: false, yields: false });
        self.emit(Op::Jump(top));
    }

    fn callback(&mut self, which: usize, is_due: bool) {
        let (tree, value) = (self.tree, self.values.callbacks[which]);
        let Some(name) = tree.interned(CALLBACKS[which].as_bytes()) else { return };
        for var in tree.vars().filter(|&var| tree[var].name == name && tree[var].kind == VarKind::Global) {
            self.emit(Op::Use(var, None));
        }
        let functions: SmallVec<_> = self
            .values
            .members(value.objects)
            .filter_map(|callee| if let Object::Function(func) = callee { Some(func) } else { None })
            .collect();
        let is_certain =
            is_due && value.is(Kinds::FUNCTION) && functions.len() == self.values.members(value.objects).count();
        self.site(Site { functions, is_certain, resumes: false, yields: false });
    }

    fn site(&mut self, site: Site) {
        if !site.functions.is_empty() || site.yields {
            self.flow.sites.push(site);
            self.emit(Op::Call(self.flow.sites.len() as u32 - 1));
        }
    }

    /// Emits the calls that `node` itself makes.
    fn calls(&mut self, node: Node) {
        let (values, callees) = (self.values, self.values.callees(node));
        if callees == Default::default() {
            return;
        }
        let calls = |builtin| values.all_callees(node).any(|callee| callee == Object::Builtin(builtin));
        let only_functions = values.members(callees.direct).all(|callee| matches!(callee, Object::Function(_)));
        self.site(Site {
            functions: functions_run(self.tree, values, node),
            is_certain: only_functions && callees.indirect.is_empty() && !self.is_optional,
            resumes: calls(Builtin::Coresume),
            yields: calls(Builtin::Yield),
        });
    }

    fn declare(&mut self, vars: &[VarId]) {
        self.flow.ops.extend(vars.iter().map(|&var| Op::Def(var, None)));
    }

    fn block(&mut self, block: BlockId) {
        for &stmt in &self.tree[block] {
            let first = self.here();
            self.stmt(stmt);
            self.flow.stmts[stmt.index()] = Some((first, self.here()));
        }
    }

    /// Lowers a loop whose `inside` ends by jumping back, and lets its `break`s leave it.
    fn breakable(&mut self, inside: impl FnOnce(&mut Self)) {
        let outer = std::mem::take(&mut self.breaks);
        inside(self);
        for from in std::mem::replace(&mut self.breaks, outer) {
            self.patch(from, self.here());
        }
    }

    fn leave_maybe(&mut self) {
        let branch = self.emit(Op::Branch(0));
        self.breaks.push(branch);
    }

    fn stmt(&mut self, id: StmtId) {
        let tree = self.tree;
        match tree[id] {
            Stmt::Local(vars, values) => {
                self.exprs(values);
                self.declare(&tree[vars]);
            }
            Stmt::Assign(targets, values) => {
                tree[targets].iter().for_each(|&target| tree.operands(target, |operand| self.expr(operand)));
                self.exprs(values);
                for &target in &tree[targets] {
                    tree.operands(target, |operand| self.read_again(operand));
                    self.calls(target.into());
                }
                // Lua stores from the last target to the first.
                tree[targets].iter().rev().for_each(|&target| self.define(target));
            }
            Stmt::Compound(_, target, value) => {
                self.expr(target);
                self.expr(value);
                // When the target is read, before or after the value, is not known.
                if let Expr::Var(var) = tree[target] {
                    self.emit(Op::Use(var, Some(target)));
                }
                tree.operands(target, |operand| self.read_again(operand));
                self.calls(id.into());
                self.calls(target.into());
                self.define(target);
            }
            Stmt::Call(call) => self.expr(call),
            Stmt::Do(body) => self.block(body),
            Stmt::If(test, then, otherwise) => {
                self.expr(test);
                let branch = self.emit(Op::Branch(0));
                self.block(then);
                let skip = (!tree[otherwise].is_empty()).then(|| self.emit(Op::Jump(0)));
                self.patch(branch, self.here());
                self.block(otherwise);
                skip.into_iter().for_each(|skip| self.patch(skip, self.here()));
            }
            Stmt::While(test, body) => self.breakable(|this| {
                let top = this.here();
                this.expr(test);
                if !matches!(tree[test], Expr::Bool(true) | Expr::Number(_)) {
                    this.leave_maybe();
                }
                this.block(body);
                this.emit(Op::Jump(top));
            }),
            Stmt::Repeat(body, test) => self.breakable(|this| {
                let top = this.here();
                this.block(body);
                this.expr(test);
                this.emit(Op::Branch(top));
            }),
            Stmt::For(var, bounds, body) => self.breakable(|this| {
                this.exprs(bounds);
                if !this.surely_runs(bounds) {
                    this.leave_maybe();
                }
                let top = this.emit(Op::Def(var, None));
                this.block(body);
                this.emit(Op::Branch(top));
            }),
            Stmt::ForIn(vars, values, body) => self.breakable(|this| {
                this.exprs(values);
                let top = this.here();
                this.calls(id.into());
                this.leave_maybe();
                this.declare(&tree[vars]);
                this.block(body);
                this.emit(Op::Jump(top));
            }),
            Stmt::Return(values) => {
                self.exprs(values);
                self.emit(Op::Return);
            }
            Stmt::Break => {
                let jump = self.emit(Op::Jump(0));
                self.breaks.push(jump);
            }
            Stmt::Goto(label) => {
                let jump = self.emit(Op::Jump(0));
                self.gotos.push((label, jump));
            }
            Stmt::Label(label) => self.labels.push((label, self.here())),
        }
    }

    /// Whether a `for` runs at least once, by its numerals alone.
    fn surely_runs(&self, bounds: List<ExprId>) -> bool {
        let numeral = |&bound: &ExprId| if let Expr::Number(value) = self.tree[bound] { Some(value.0) } else { None };
        match *self.tree[bounds].iter().map(numeral).collect::<SmallVec<[_; 3]>>() {
            [Some(start), Some(limit)] | [Some(start), Some(limit), Some(1..)] => start <= limit,
            [Some(start), Some(limit), Some(step)] => step < 0 && start >= limit,
            _ => false,
        }
    }

    fn define(&mut self, target: ExprId) {
        if let Expr::Var(var) = self.tree[target] {
            self.emit(Op::Def(var, Some(target)));
        }
    }

    /// Lua leaves a local operand in its register until the operation, so a call in between can change it.
    fn read_again(&mut self, operand: ExprId) {
        if let Expr::Var(var) = self.tree[operand]
            && self.shape.usage(var).captured
        {
            self.emit(Op::Use(var, Some(operand)));
        }
    }

    fn exprs(&mut self, list: List<ExprId>) {
        self.tree[list].iter().for_each(|&expr| self.expr(expr));
    }

    fn expr(&mut self, id: ExprId) {
        match self.tree[id] {
            Expr::Var(var) => _ = self.emit(Op::Use(var, Some(id))),
            Expr::Binary(op, left, right) if op.is_logical() => {
                self.expr(left);
                let before = std::mem::replace(&mut self.is_optional, true);
                self.expr(right);
                self.is_optional = before;
            }
            Expr::Binary(_, left, right) | Expr::Index(left, right) => {
                self.expr(left);
                self.expr(right);
                self.read_again(left);
            }
            Expr::Method(object, _, args, _) if !self.values.callees(id.into()).indirect.is_empty() => {
                // `__index` runs before the arguments.
                self.expr(object);
                self.calls(id.into());
                self.exprs(args);
            }
            _ => self.tree.operands(id, |operand| self.expr(operand)),
        }
        self.calls(id.into());
    }
}
