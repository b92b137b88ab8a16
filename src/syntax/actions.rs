//! What the grammar's rules do. Every use of a name is left as a global, for `resolve` to bind.

use rustc_hash::{FxHashMap, FxHashSet};

use super::*;
use crate::builtins::{Builtin, CALLBACKS, RESERVED};
use crate::fixed::Fixed;

/// A name as written.
pub type Name = (Span, StrId);

type Body = (Vec<VarId>, bool, BlockId);

/// Whether the console itself looks for a variable of this name.
fn is_special(name: &[u8]) -> bool {
    name == ENV || CALLBACKS.iter().chain(&RESERVED).any(|special| special.as_bytes() == name)
}

pub struct Builder<'a> {
    pub tree: &'a mut Tree,
    code: &'a [u8],
    /// Whether nodes keep their spans.
    pub is_source: bool,
    free: FxHashMap<StrId, VarId>,
    bracketed: FxHashSet<ExprId>,
    /// The variables declared by `local function`.
    pub recursive: FxHashSet<VarId>,
}

impl<'a> Builder<'a> {
    pub fn new(tree: &'a mut Tree, code: &'a [u8], is_source: bool) -> Self {
        let is_free = |&var: &VarId| {
            matches!(tree[var].kind, VarKind::Global | VarKind::Outer | VarKind::Env)
                && tree[var].naming != Naming::Free
        };
        let free = tree.vars().filter(is_free).map(|var| (tree[var].name, var)).collect();
        Self { tree, code, is_source, free, bracketed: FxHashSet::default(), recursive: FxHashSet::default() }
    }

    fn note(&self, span: Span) -> Note {
        Note { span: if self.is_source { span } else { Span::default() }, style: 0 }
    }

    pub fn expr(&mut self, (span, expr): (Span, Expr)) -> ExprId {
        let note = self.note(span);
        self.tree.add_expr(expr, note)
    }

    pub fn stmt(&mut self, (span, stmt): (Span, Stmt)) -> StmtId {
        let note = self.note(span);
        self.tree.add_stmt(stmt, note)
    }

    pub fn name(&mut self, span: Span) -> Name {
        (span, self.tree.intern(&self.code[span.range()]))
    }

    pub fn key(&mut self, (span, name): Name) -> ExprId {
        self.expr((span, Expr::Str(name)))
    }

    pub fn local(&mut self, (_, name): Name) -> VarId {
        let naming = if is_special(&self.tree[name]) { Naming::Kept } else { Naming::Free };
        self.tree.add_var(Var { name, kind: VarKind::Local, naming })
    }

    pub fn label(&mut self, (_, name): Name) -> VarId {
        self.tree.add_var(Var { name, kind: VarKind::Label, naming: Naming::Free })
    }

    /// The variable that a name means where no local hides it.
    pub fn free(&mut self, (_, name): Name) -> VarId {
        *self.free.entry(name).or_insert_with(|| {
            let text = &self.tree[name];
            let kind = match Builtin::from_name(text) {
                Some(builtin) if builtin.is_outer() => VarKind::Outer,
                _ if text == ENV => VarKind::Env,
                _ => VarKind::Global,
            };
            let naming = if is_special(text) { Naming::Kept } else { Naming::Meant };
            self.tree.add_var(Var { name, kind, naming })
        })
    }

    pub fn number(&mut self, span: Span) -> Result<Expr, Error> {
        let text = &self.code[span.range()];
        Fixed::parse_literal(text).map(Expr::Number).ok_or_else(|| {
            let advice = if text.windows(2).any(|pair| pair == b"..") { "; put a space before `..`" } else { "" };
            Error::new(span, format!("malformed number{advice}"))
        })
    }

    pub fn string(&mut self, span: Span) -> Result<Expr, Error> {
        let text = literal::read_string(&self.code[span.range()]).map_err(|at| {
            let start = span.range().start + at;
            Error::new(Span::new(start, start + 2), "unknown escape; write a backslash itself as `\\\\`")
        })?;
        Ok(Expr::Str(self.tree.intern(&text)))
    }

    pub fn bracketed(&mut self, inner: ExprId) -> ExprId {
        self.bracketed.insert(inner);
        inner
    }

    /// Lets a call or `...` at the end of a list give all its values, unless it is in brackets.
    fn open_up(&mut self, last: ExprId) {
        if !self.bracketed.contains(&last) {
            self.tree.set_results(last, Results::All);
        }
    }

    /// A list that takes any number of values.
    pub fn spread(&mut self, values: &[ExprId]) -> List<ExprId> {
        self.values(values, usize::MAX)
    }

    /// A list that fills `places`.
    pub fn values(&mut self, values: &[ExprId], places: usize) -> List<ExprId> {
        if let Some(&last) = values.last().filter(|_| values.len() < places) {
            self.open_up(last);
        }
        self.tree.list(values)
    }

    pub fn table(&mut self, fields: &[Field]) -> Expr {
        if let Some(&Field { key: None, value }) = fields.last() {
            self.open_up(value);
        }
        Expr::Table(self.tree.list(fields))
    }

    pub fn assign(&mut self, targets: &[ExprId], values: &[ExprId]) -> Stmt {
        Stmt::Assign(self.tree.list(targets), self.values(values, targets.len()))
    }

    pub fn print(&mut self, mark: Span, args: &[ExprId]) -> Expr {
        let name = self.tree.intern(Builtin::Print.name().as_bytes());
        let print = self.free((mark, name));
        Expr::Call(self.expr((mark, Expr::Var(print))), self.spread(args), Results::First)
    }

    pub fn function(&mut self, (params, vararg, body): Body) -> Expr {
        let params = self.tree.list(&params);
        Expr::Function(self.tree.add_func(Func { params, vararg, body }))
    }

    pub fn function_statement(
        &mut self,
        span: Span,
        mut target: ExprId,
        method: Option<ExprId>,
        mut body: Body,
    ) -> Stmt {
        if let Some(key) = method {
            let (start, end) = (self.tree.expr_note(target).span.start, self.tree.expr_note(key).span.end);
            target = self.expr((Span { start, end }, Expr::Index(target, key)));
            let name = self.tree.intern(b"self");
            body.0.insert(0, self.local((span, name)));
        }
        let function = self.function(body);
        let value = self.expr((span, function));
        self.assign(&[target], &[value])
    }

    pub fn local_function(&mut self, span: Span, var: VarId, body: Body) -> Stmt {
        self.recursive.insert(var);
        let function = self.function(body);
        let value = self.expr((span, function));
        Stmt::Local(self.tree.list(&[var]), self.tree.list(&[value]))
    }
}
