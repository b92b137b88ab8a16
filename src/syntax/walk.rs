//! The children of each kind of node, and small questions about a tree's shape.

use super::*;

/// Anything that can be walked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Expr(ExprId),
    Stmt(StmtId),
    Block(BlockId),
}

impl From<ExprId> for Node {
    fn from(id: ExprId) -> Self {
        Self::Expr(id)
    }
}

impl From<StmtId> for Node {
    fn from(id: StmtId) -> Self {
        Self::Stmt(id)
    }
}

impl From<BlockId> for Node {
    fn from(id: BlockId) -> Self {
        Self::Block(id)
    }
}

impl Expr {
    /// How many values it gives, if it is a call or `...`.
    pub fn results(self) -> Option<Results> {
        match self {
            Self::Vararg(results) | Self::Call(_, _, results) | Self::Method(_, _, _, results) => Some(results),
            _ => None,
        }
    }
}

impl Tree {
    /// Visits the expressions directly inside `id`, in the order in which they are evaluated.
    #[inline]
    pub fn operands(&self, id: ExprId, mut visit: impl FnMut(ExprId)) {
        match self[id] {
            Expr::Index(a, b) | Expr::Binary(_, a, b) => {
                visit(a);
                visit(b);
            }
            Expr::Unary(_, a) => visit(a),
            Expr::Call(callee, args, _) => {
                visit(callee);
                self[args].iter().copied().for_each(visit);
            }
            Expr::Method(object, key, args, _) => {
                visit(object);
                visit(key);
                self[args].iter().copied().for_each(visit);
            }
            Expr::Table(fields) => {
                self[fields].iter().flat_map(|field| field.key.into_iter().chain([field.value])).for_each(visit);
            }
            _ => {}
        }
    }

    /// Visits the nodes directly inside `node`, in the order of the text. A function's child is its body.
    #[inline]
    pub fn children(&self, node: Node, mut visit: impl FnMut(Node)) {
        let mut all = |list: List<ExprId>| self[list].iter().for_each(|&expr| visit(expr.into()));
        match node {
            Node::Block(block) => self[block].iter().for_each(|&stmt| visit(stmt.into())),
            Node::Expr(expr) => match self[expr] {
                Expr::Function(func) => visit(self[func].body.into()),
                _ => self.operands(expr, |operand| visit(operand.into())),
            },
            Node::Stmt(stmt) => match self[stmt] {
                Stmt::Local(_, values) | Stmt::Return(values) => all(values),
                Stmt::Assign(targets, values) => {
                    all(targets);
                    all(values);
                }
                Stmt::For(_, values, body) | Stmt::ForIn(_, values, body) => {
                    all(values);
                    visit(body.into());
                }
                Stmt::Compound(_, target, value) => [target.into(), value.into()].into_iter().for_each(visit),
                Stmt::Call(call) => visit(call.into()),
                Stmt::Do(body) => visit(body.into()),
                Stmt::If(test, then, other) => [test.into(), then.into(), other.into()].into_iter().for_each(visit),
                Stmt::While(test, body) => [test.into(), body.into()].into_iter().for_each(visit),
                Stmt::Repeat(body, test) => [body.into(), test.into()].into_iter().for_each(visit),
                Stmt::Break | Stmt::Goto(_) | Stmt::Label(_) => {}
            },
        }
    }

    /// Visits `node` and all below it, parents first. Returning false skips a node's children.
    pub fn walk(&self, node: impl Into<Node>, visit: &mut impl FnMut(Node) -> bool) {
        let node = node.into();
        if visit(node) {
            self.children(node, |child| self.walk(child, visit));
        }
    }

    /// Whether `node` or anything below it passes `test`.
    pub fn any(&self, node: impl Into<Node>, mut test: impl FnMut(Node) -> bool) -> bool {
        let mut found = false;
        self.walk(node, &mut |node| {
            found = found || test(node);
            !found
        });
        found
    }

    /// The variables and labels that `node` itself declares.
    pub fn declared(&self, node: Node) -> &[VarId] {
        match node {
            Node::Stmt(stmt) => match &self[stmt] {
                Stmt::Local(vars, _) | Stmt::ForIn(vars, ..) => &self[*vars],
                Stmt::For(var, ..) | Stmt::Label(var) => std::slice::from_ref(var),
                _ => &[],
            },
            Node::Expr(expr) => match self[expr] {
                Expr::Function(func) => &self[self[func].params],
                _ => &[],
            },
            Node::Block(_) => &[],
        }
    }

    /// The text of a constant string or key.
    pub fn text(&self, id: ExprId) -> Option<&[u8]> {
        match self[id] {
            Expr::Str(text) => Some(&self[text]),
            Expr::Key(key) => Some(self.name(key)),
            _ => None,
        }
    }

    /// The key of an index of `_ENV` that is written as a free name, if that key can be a name.
    pub fn bare_key(&self, index: ExprId) -> Option<ExprId> {
        let Expr::Index(object, key) = self[index] else { return None };
        let is_bare = matches!(self[object], Expr::Var(var) if self.name(var) == ENV)
            && self.expr_note(index).style != printer::style::EXPLICIT_ENV
            && self.text(key).is_some();
        is_bare.then_some(key)
    }

    /// Whether the last of `list` gives all its values.
    pub fn spreads(&self, list: List<ExprId>) -> bool {
        self[list].last().is_some_and(|&last| self[last].results() == Some(Results::All))
    }

    /// Sets how many values a call or `...` gives. Any other expression stays as it is.
    pub fn set_results(&mut self, id: ExprId, results: Results) {
        let expr = match self[id] {
            Expr::Vararg(_) => Expr::Vararg(results),
            Expr::Call(callee, args, _) => Expr::Call(callee, args, results),
            Expr::Method(object, key, args, _) => Expr::Method(object, key, args, results),
            _ => return,
        };
        self.set_expr(id, expr, self.expr_note(id));
    }

    /// Whether a `goto` in statement `from` of `block` to the label at `to` passes a `local`, which Lua refuses.
    /// Labels at the end of a block are outside its locals' scope, unless an `until` follows.
    pub fn jumps_into_scope(&self, block: BlockId, from: usize, to: usize, has_until: bool) -> bool {
        let stmts = &self[block];
        let at_end = !has_until && stmts[to..].iter().all(|&stmt| matches!(self[stmt], Stmt::Label(_)));
        from < to && !at_end && stmts[from..to].iter().any(|&stmt| matches!(self[stmt], Stmt::Local(..)))
    }
}
