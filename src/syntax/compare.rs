//! Tells whether printed text means what its tree meant.

use rustc_hash::FxHashMap;

use super::*;
use crate::fixed::Fixed;

/// Whether `reparsed`, the parse of the printed `tree`, is the same program: the same shape, constants and bindings.
pub fn same_program(tree: &Tree, reparsed: &Tree) -> bool {
    Comparison { a: tree, b: reparsed, locals: FxHashMap::default() }.same(Tree::ROOT.into(), Tree::ROOT.into())
}

struct Comparison<'a> {
    a: &'a Tree,
    b: &'a Tree,
    /// For each local and label of `a`, its twin.
    locals: FxHashMap<VarId, VarId>,
}

/// The value of a numeral and its signs.
fn numeral(tree: &Tree, id: ExprId) -> Option<Fixed> {
    match tree[id] {
        Expr::Number(value) => Some(value),
        Expr::Unary(UnOp::Neg, operand) => numeral(tree, operand).map(|value| -value),
        Expr::Unary(UnOp::BitNot, operand) => numeral(tree, operand).map(|value| !value),
        _ => None,
    }
}

/// The name of a field of the first `_ENV`. It parses as a global or as an index, by whether the cart assigns `_ENV`.
fn free_name(tree: &Tree, id: ExprId) -> Option<&[u8]> {
    match tree[id] {
        Expr::Var(var) if tree[var].kind == VarKind::Global => Some(tree.name(var)),
        Expr::Index(object, _) if matches!(tree[object], Expr::Var(env) if tree[env].kind == VarKind::Env) => {
            tree.text(tree.bare_key(id)?)
        }
        _ => None,
    }
}

/// Looks through the `do` that the printer puts around a `return` in the middle of a block.
fn unwrapped(tree: &Tree, node: Node) -> Node {
    match node {
        Node::Stmt(stmt) => match tree[stmt] {
            Stmt::Do(body) if matches!(tree[body], [only] if matches!(tree[only], Stmt::Return(_))) => {
                tree[body][0].into()
            }
            _ => node,
        },
        _ => node,
    }
}

impl Comparison<'_> {
    fn same_var(&mut self, x: VarId, y: VarId) -> bool {
        let is_local = |var: Var| matches!(var.kind, VarKind::Local | VarKind::Label);
        match (is_local(self.a[x]), is_local(self.b[y])) {
            (true, true) => *self.locals.entry(x).or_insert(y) == y,
            (false, false) => self.a.name(x) == self.b.name(y),
            _ => false,
        }
    }

    fn same(&mut self, x: Node, y: Node) -> bool {
        let (a, b) = (self.a, self.b);
        let (x, y) = (unwrapped(a, x), unwrapped(b, y));
        let alike = match (x, y) {
            (Node::Block(_), Node::Block(_)) => true,
            (Node::Stmt(x), Node::Stmt(y)) => self.alike_stmts(a[x], b[y]),
            (Node::Expr(x), Node::Expr(y))
                if matches!(a[x], Expr::Index(..))
                    && free_name(a, x).is_some_and(|name| free_name(b, y) == Some(name)) =>
            {
                return true;
            }
            (Node::Expr(x), Node::Expr(y)) => match (numeral(a, x), numeral(b, y)) {
                (None, None) => self.alike_exprs(x, y),
                (x, y) => return x == y,
            },
            _ => false,
        };
        let (declared_x, declared_y) = (a.declared(x), b.declared(y));
        let (mut children_x, mut children_y) = (Vec::new(), Vec::new());
        a.children(x, |child| children_x.push(child));
        b.children(y, |child| children_y.push(child));
        alike
            && (declared_x.len(), children_x.len()) == (declared_y.len(), children_y.len())
            && declared_x.iter().zip(declared_y).all(|(&x, &y)| self.same_var(x, y))
            && children_x.into_iter().zip(children_y).all(|(x, y)| self.same(x, y))
    }

    fn alike_stmts(&mut self, x: Stmt, y: Stmt) -> bool {
        match (x, y) {
            (Stmt::Assign(x, _), Stmt::Assign(y, _)) => x.len() == y.len(),
            (Stmt::Compound(x, ..), Stmt::Compound(y, ..)) => x == y,
            (Stmt::Goto(x), Stmt::Goto(y)) => self.same_var(x, y),
            _ => std::mem::discriminant(&x) == std::mem::discriminant(&y),
        }
    }

    fn alike_exprs(&mut self, x: ExprId, y: ExprId) -> bool {
        let (a, b) = (self.a, self.b);
        if let Some(text) = a.text(x) {
            return b.text(y) == Some(text);
        }
        let same_results = a[x].results() == Some(Results::Only) || a[x].results() == b[y].results();
        same_results
            && match (a[x], b[y]) {
                (Expr::Bool(x), Expr::Bool(y)) => x == y,
                (Expr::Var(x), Expr::Var(y)) => self.same_var(x, y),
                (Expr::Unary(x, _), Expr::Unary(y, _)) => x == y,
                (Expr::Binary(x, ..), Expr::Binary(y, ..)) => x == y,
                (Expr::Function(x), Expr::Function(y)) => a[x].vararg == b[y].vararg,
                (Expr::Table(x), Expr::Table(y)) => {
                    a[x].iter().map(|field| field.key.is_some()).eq(b[y].iter().map(|field| field.key.is_some()))
                }
                (x, y) => std::mem::discriminant(&x) == std::mem::discriminant(&y),
            }
    }
}
