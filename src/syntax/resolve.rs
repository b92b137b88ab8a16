//! Binds every name to its variable and every `goto` to its label, and refuses what Lua refuses about them.

use rustc_hash::FxHashMap;

use super::actions::Builder;
use super::printer::style;
use super::*;

/// How deep a tree may be. Each operator of a chain and each `elseif` is a level.
pub const MAX_DEPTH: usize = 1000;

pub(super) fn resolve(builder: &mut Builder, block: BlockId) -> Result<(), Error> {
    let mut resolver = Resolver::new(builder, None);
    resolver.block(block, None)?;
    let assigned_env = resolver.assigned_env;
    match assigned_env {
        // The first pass bound all that locals hide. What is still free goes through `_ENV`.
        Some(env) if builder.is_source => Resolver::new(builder, Some(env)).block(block, None),
        _ => Ok(()),
    }
}

/// An open block of the current function.
struct Scope {
    block: BlockId,
    /// The statement that is being resolved.
    at: usize,
    labels: FxHashMap<StrId, (VarId, usize)>,
    /// An `until` follows, which can see the block's locals.
    has_until: bool,
}

struct Resolver<'a, 'b> {
    builder: &'a mut Builder<'b>,
    /// For each name, the locals that have it, innermost last.
    visible: FxHashMap<StrId, Vec<VarId>>,
    declared: Vec<VarId>,
    scopes: Vec<Scope>,
    in_loop: bool,
    has_vararg: bool,
    depth: usize,
    root_env: Option<VarId>,
    assigned_env: Option<VarId>,
}

impl<'a, 'b> Resolver<'a, 'b> {
    fn new(builder: &'a mut Builder<'b>, root_env: Option<VarId>) -> Self {
        Self {
            builder,
            visible: FxHashMap::default(),
            declared: Vec::new(),
            scopes: Vec::new(),
            in_loop: false,
            has_vararg: true,
            depth: 0,
            root_env,
            assigned_env: None,
        }
    }

    fn tree(&self) -> &Tree {
        self.builder.tree
    }

    fn declare(&mut self, vars: &[VarId]) {
        for &var in vars {
            self.visible.entry(self.builder.tree[var].name).or_default().push(var);
            self.declared.push(var);
        }
    }

    fn forget(&mut self, keep: usize) {
        for var in self.declared.drain(keep..) {
            self.visible.entry(self.builder.tree[var].name).or_default().pop();
        }
    }

    fn lookup(&self, name: StrId) -> Option<VarId> {
        self.visible.get(&name)?.last().copied()
    }

    fn deeper(&mut self, span: Span, inside: impl FnOnce(&mut Self) -> Result<(), Error>) -> Result<(), Error> {
        if self.depth == MAX_DEPTH {
            return Err(Error::new(span, format!("this is nested more than {MAX_DEPTH} levels deep")));
        }
        self.depth += 1;
        inside(self)?;
        self.depth -= 1;
        Ok(())
    }

    fn block(&mut self, block: BlockId, until: Option<ExprId>) -> Result<(), Error> {
        let (stmts, outer) = (self.tree()[block].to_vec(), self.declared.len());
        let mut labels = FxHashMap::default();
        for (at, &stmt) in stmts.iter().enumerate() {
            if let Stmt::Label(label) = self.tree()[stmt]
                && labels.insert(self.tree()[label].name, (label, at)).is_some()
            {
                return Err(Error::new(
                    self.tree().stmt_note(stmt).span,
                    "this block already has a label of this name",
                ));
            }
        }
        let level = self.scopes.len();
        self.scopes.push(Scope { block, at: 0, labels, has_until: until.is_some() });
        for (at, &stmt) in stmts.iter().enumerate() {
            self.scopes[level].at = at;
            self.deeper(self.tree().stmt_note(stmt).span, |this| this.stmt(stmt))?;
        }
        until.map(|condition| self.expr(condition)).transpose()?;
        self.scopes.pop();
        self.forget(outer);
        Ok(())
    }

    fn loop_body(&mut self, vars: &[VarId], body: BlockId, until: Option<ExprId>) -> Result<(), Error> {
        let (outer, in_loop) = (self.declared.len(), std::mem::replace(&mut self.in_loop, true));
        self.declare(vars);
        self.block(body, until)?;
        self.forget(outer);
        self.in_loop = in_loop;
        Ok(())
    }

    fn stmt(&mut self, id: StmtId) -> Result<(), Error> {
        let (stmt, note) = (self.tree()[id], self.tree().stmt_note(id));
        match stmt {
            Stmt::Local(vars, values) => {
                let vars = self.tree()[vars].to_vec();
                if self.builder.recursive.contains(&vars[0]) {
                    self.declare(&vars);
                    return self.exprs(values);
                }
                self.exprs(values)?;
                self.declare(&vars);
            }
            Stmt::Assign(targets, values) => {
                self.exprs(targets)?;
                self.exprs(values)?;
                for &target in &self.builder.tree[targets] {
                    if let Expr::Var(var) = self.builder.tree[target]
                        && self.builder.tree[var].kind == VarKind::Env
                    {
                        self.assigned_env = Some(var);
                    }
                }
            }
            Stmt::Compound(_, target, value) => self.expr(target).and_then(|()| self.expr(value))?,
            Stmt::Call(call) => self.expr(call)?,
            Stmt::Do(body) => self.block(body, None)?,
            Stmt::If(condition, then, otherwise) => {
                self.expr(condition)?;
                self.block(then, None)?;
                self.block(otherwise, None)?;
            }
            Stmt::While(condition, body) => self.expr(condition).and_then(|()| self.loop_body(&[], body, None))?,
            Stmt::Repeat(body, condition) => self.loop_body(&[], body, Some(condition))?,
            Stmt::For(var, bounds, body) => self.exprs(bounds).and_then(|()| self.loop_body(&[var], body, None))?,
            Stmt::ForIn(vars, values, body) => {
                self.exprs(values)?;
                let vars = self.tree()[vars].to_vec();
                self.loop_body(&vars, body, None)?;
            }
            Stmt::Return(values) => self.exprs(values)?,
            Stmt::Break if !self.in_loop => return Err(Error::new(note.span, "`break` is not inside a loop")),
            Stmt::Goto(label) => {
                let label = self.label(self.tree()[label].name).map_err(|why| Error::new(note.span, why))?;
                self.builder.tree.set_stmt(id, Stmt::Goto(label), note);
            }
            Stmt::Break | Stmt::Label(_) => {}
        }
        Ok(())
    }

    fn label(&self, name: StrId) -> Result<VarId, &'static str> {
        let found = self.scopes.iter().rev().find_map(|scope| Some((scope, scope.labels.get(&name)?)));
        let (scope, &(label, at)) = found.ok_or("no label of this name is visible from here")?;
        if self.tree().jumps_into_scope(scope.block, scope.at, at, scope.has_until) {
            return Err("this `goto` jumps into the scope of a local");
        }
        Ok(label)
    }

    fn exprs(&mut self, list: List<ExprId>) -> Result<(), Error> {
        (0..list.len()).try_for_each(|at| self.expr(self.tree()[list][at]))
    }

    fn expr(&mut self, id: ExprId) -> Result<(), Error> {
        let (expr, note) = (self.tree()[id], self.tree().expr_note(id));
        match expr {
            Expr::Var(var) => self.name(id, var, note),
            Expr::Vararg(_) if !self.has_vararg => {
                return Err(Error::new(note.span, "`...` is used in a function that does not take `...`"));
            }
            Expr::Function(func) => self.deeper(note.span, |this| this.function(func))?,
            _ => {
                let written_out =
                    |object| matches!(self.tree()[object], Expr::Var(var) if self.tree().name(var) == ENV);
                if matches!(expr, Expr::Index(object, _) if written_out(object)) && self.root_env.is_none() {
                    self.builder.tree.set_expr(id, expr, Note { style: style::EXPLICIT_ENV, ..note });
                }
                let mut operands = smallvec::SmallVec::<[ExprId; 4]>::new();
                self.tree().operands(id, |operand| operands.push(operand));
                self.deeper(note.span, |this| operands.into_iter().try_for_each(|operand| this.expr(operand)))?;
            }
        }
        Ok(())
    }

    fn name(&mut self, id: ExprId, var: VarId, note: Note) {
        let Var { name, kind, .. } = self.tree()[var];
        let env = self.tree().interned(ENV).and_then(|env| self.lookup(env)).or(self.root_env);
        let meaning = match (self.lookup(name), env) {
            (Some(local), _) => Expr::Var(local),
            (None, Some(env)) if kind == VarKind::Global => {
                let tree = &mut *self.builder.tree;
                Expr::Index(tree.add_expr(Expr::Var(env), note), tree.add_expr(Expr::Str(name), note))
            }
            _ => return,
        };
        self.builder.tree.set_expr(id, meaning, note);
    }

    fn function(&mut self, func: FuncId) -> Result<(), Error> {
        let (Func { params, vararg, body }, outer) = (self.tree()[func], self.declared.len());
        let around = (std::mem::take(&mut self.scopes), self.in_loop, self.has_vararg);
        (self.in_loop, self.has_vararg) = (false, vararg);
        let params = self.tree()[params].to_vec();
        self.declare(&params);
        self.block(body, None)?;
        self.forget(outer);
        (self.scopes, self.in_loop, self.has_vararg) = around;
        Ok(())
    }
}
