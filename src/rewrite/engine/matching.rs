//! Finds code that is the same as other code, or the same but for some expressions.

use std::cell::Cell;
use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};

use super::Cx;
use super::query::Items;
use crate::syntax::*;

/// Compares two pieces of code, and notes the pairs of expressions in which they differ.
pub struct Matcher<'a> {
    tree: &'a Tree,
    /// The count of work.
    steps: &'a Cell<u64>,
    /// The variables that the two declare, in pairs.
    declared: Vec<(VarId, VarId)>,
    pub holes: Vec<(ExprId, ExprId)>,
    /// Tells whether a pair of expressions may be a hole.
    may_differ: &'a dyn Fn(ExprId, ExprId) -> bool,
    /// Tells whether an expression of the first piece is a hole even where the two are the same.
    must_differ: &'a dyn Fn(ExprId) -> bool,
}

/// Whether two nodes are the same apart from their children and the variables that they declare.
fn alike(tree: &Tree, a: Node, b: Node) -> bool {
    match (a, b) {
        (Node::Block(_), Node::Block(_)) => true,
        (Node::Stmt(a), Node::Stmt(b)) => match (tree[a], tree[b]) {
            (Stmt::Assign(x, _), Stmt::Assign(y, _)) => x.len() == y.len(),
            (Stmt::Compound(x, ..), Stmt::Compound(y, ..)) => x == y,
            (Stmt::Goto(x), Stmt::Goto(y)) => x == y,
            (Stmt::Label(_), _) => false,
            (x, y) => std::mem::discriminant(&x) == std::mem::discriminant(&y),
        },
        (Node::Expr(a), Node::Expr(b)) => match (tree[a], tree[b]) {
            (Expr::Index(..), Expr::Index(..)) => true,
            (Expr::Call(_, _, x), Expr::Call(_, _, y)) | (Expr::Method(_, _, _, x), Expr::Method(_, _, _, y)) => {
                (x == Results::All) == (y == Results::All)
            }
            (Expr::Unary(x, _), Expr::Unary(y, _)) => x == y,
            (Expr::Binary(x, ..), Expr::Binary(y, ..)) => x == y,
            (Expr::Function(x), Expr::Function(y)) => tree[x].vararg == tree[y].vararg,
            (Expr::Table(x), Expr::Table(y)) => {
                tree[x].iter().map(|f| f.key.is_some()).eq(tree[y].iter().map(|f| f.key.is_some()))
            }
            (x, y) => x == y,
        },
        _ => false,
    }
}

impl<'a> Matcher<'a> {
    pub fn new(
        cx: &'a Cx,
        may_differ: &'a dyn Fn(ExprId, ExprId) -> bool,
        must_differ: &'a dyn Fn(ExprId) -> bool,
    ) -> Self {
        Self { tree: cx.tree, steps: &cx.steps, declared: Vec::new(), holes: Vec::new(), may_differ, must_differ }
    }

    pub fn matches(&mut self, a: impl Into<Node>, b: impl Into<Node>) -> bool {
        let (a, b) = (a.into(), b.into());
        let (Node::Expr(x), Node::Expr(y)) = (a, b) else { return self.matches_inside(a, b) };
        let before = (self.holes.len(), self.declared.len());
        if !(self.must_differ)(x) && self.matches_inside(a, b) {
            return true;
        }
        self.holes.truncate(before.0);
        self.declared.truncate(before.1);
        let is_hole = (self.may_differ)(x, y) && !self.uses_declared(x) && !self.uses_declared(y);
        self.holes.extend(is_hole.then_some((x, y)));
        is_hole
    }

    /// Forgets the holes after the first `count`.
    pub fn keep_holes(&mut self, count: usize) {
        self.holes.truncate(count);
    }

    fn uses_declared(&self, expr: ExprId) -> bool {
        let is_declared = |var| self.declared.iter().any(|&(a, b)| a == var || b == var);
        !self.declared.is_empty()
            && self.tree.any(
                expr,
                |node| matches!(node, Node::Expr(e) if matches!(self.tree[e], Expr::Var(var) if is_declared(var))),
            )
    }

    /// Matches two nodes without letting them be a hole themselves.
    pub fn matches_inside(&mut self, a: Node, b: Node) -> bool {
        let tree = self.tree;
        self.steps.update(|steps| steps + 2);
        if let (Node::Expr(x), Node::Expr(y)) = (a, b)
            && let (Expr::Var(x), Expr::Var(y)) = (tree[x], tree[y])
        {
            return x == y || self.declared.contains(&(x, y));
        }
        let (declared_a, declared_b) = (tree.declared(a), tree.declared(b));
        let is_kept = |&var: &VarId| tree[var].naming != Naming::Free;
        if !alike(tree, a, b)
            || declared_a.len() != declared_b.len()
            || declared_a.iter().chain(declared_b).any(is_kept)
        {
            return false;
        }
        self.declared.extend(declared_a.iter().copied().zip(declared_b.iter().copied()));
        let (mut xs, mut ys) = (Items::new(), Items::new());
        tree.children(a, |child| xs.push(child));
        tree.children(b, |child| ys.push(child));
        xs.len() == ys.len() && xs.into_iter().zip(ys).all(|(x, y)| self.matches(x, y))
    }
}

/// Hashes what a node is apart from its children. Variables go by name unless `by_id`.
fn hash_head(tree: &Tree, node: Node, by_id: bool, hasher: &mut FxHasher) {
    match node {
        Node::Expr(expr) => {
            std::mem::discriminant(&tree[expr]).hash(hasher);
            match tree[expr] {
                Expr::Var(var) | Expr::Key(var) => hasher.write_u32(if by_id { var.0 } else { tree[var].name.0 }),
                Expr::Unary(op, _) => op.hash(hasher),
                Expr::Binary(op, ..) => op.hash(hasher),
                Expr::Call(_, args, _) | Expr::Method(_, _, args, _) => hasher.write_u32(args.len() as u32),
                Expr::Table(fields) => hasher.write_u32(fields.len() as u32),
                Expr::Bool(_) | Expr::Number(_) | Expr::Str(_) => tree[expr].hash(hasher),
                _ => {}
            }
        }
        Node::Stmt(stmt) => {
            std::mem::discriminant(&tree[stmt]).hash(hasher);
            if let Stmt::Compound(op, ..) = tree[stmt] {
                op.hash(hasher);
            }
        }
        Node::Block(_) => {}
    }
}

pub(super) fn fingerprint(tree: &Tree, rewrite: &str, edits: &[Undo]) -> u64 {
    let mut hasher = FxHasher::default();
    rewrite.hash(&mut hasher);
    let add = |node: Node, hasher: &mut FxHasher| {
        tree.walk(node, &mut |inner| {
            hash_head(tree, inner, false, hasher);
            match inner {
                Node::Expr(expr) => tree.expr_note(expr).hash(hasher),
                Node::Stmt(stmt) => tree.stmt_note(stmt).hash(hasher),
                Node::Block(_) => {}
            }
            true
        });
    };
    for &undo in edits {
        match undo {
            Undo::Expr(id, ..) => add(id.into(), &mut hasher),
            Undo::Stmt(id, ..) => add(id.into(), &mut hasher),
            Undo::Block(id, before) => {
                let (before, after) = super::footprint::differing(&tree[before], &tree[id]);
                before.iter().for_each(|&stmt| tree.stmt_note(stmt).hash(&mut hasher));
                after.iter().for_each(|&stmt| add(stmt.into(), &mut hasher));
            }
            Undo::Func(id, _) => tree[tree[id].params].iter().for_each(|&param| tree[param].name.hash(&mut hasher)),
            Undo::Var(id, _) => (tree[id].name, tree[id].kind).hash(&mut hasher),
        }
    }
    hasher.finish()
}

/// The tree's nodes in groups that may be the same, and in groups that may be similar.
pub(super) struct Twins {
    exact: Vec<u64>,
    same: FxHashMap<u64, Vec<ExprId>>,
    similar: FxHashMap<u64, Vec<Node>>,
}

/// A hash of the top of a node: its operator, and its callee or the kinds of its operands.
fn skeleton(tree: &Tree, node: Node) -> u64 {
    let mut hasher = FxHasher::default();
    hash_head(tree, node, true, &mut hasher);
    match node {
        Node::Stmt(stmt) => match tree[stmt] {
            Stmt::Call(call) => hasher.write_u64(skeleton(tree, call.into())),
            Stmt::Assign(targets, _) => hash_head(tree, tree[targets][0].into(), true, &mut hasher),
            Stmt::Compound(_, target, _) => hash_head(tree, target.into(), true, &mut hasher),
            Stmt::If(test, then, otherwise) => {
                hash_head(tree, test.into(), true, &mut hasher);
                [then, otherwise].map(|block| tree[block].len() as u32).hash(&mut hasher);
            }
            _ => {}
        },
        Node::Expr(expr) => match tree[expr] {
            Expr::Call(callee, ..) | Expr::Method(_, callee, ..) => hash_head(tree, callee.into(), true, &mut hasher),
            Expr::Table(_) => {}
            _ => tree.operands(expr, |operand| {
                if matches!(tree[operand], Expr::Binary(..) | Expr::Call(..)) {
                    hash_head(tree, operand.into(), true, &mut hasher);
                }
            }),
        },
        Node::Block(_) => {}
    }
    hasher.finish()
}

impl Twins {
    fn of(tree: &Tree, nodes: &[Node]) -> Self {
        let mut twins =
            Self { exact: vec![0; tree.expr_count()], same: FxHashMap::default(), similar: FxHashMap::default() };
        for &node in nodes.iter().rev() {
            let Node::Expr(expr) = node else { continue };
            let mut hasher = FxHasher::default();
            hash_head(tree, node, true, &mut hasher);
            tree.operands(expr, |operand| hasher.write_u64(twins.exact[operand.index()]));
            twins.exact[expr.index()] = hasher.finish();
        }
        for &node in nodes {
            match node {
                Node::Expr(expr) if matches!(tree[expr], Expr::Var(_) | Expr::Key(_) | Expr::Function(_)) => continue,
                Node::Expr(expr) => twins.same.entry(twins.exact[expr.index()]).or_default().push(expr),
                Node::Block(_) => continue,
                Node::Stmt(_) => {}
            }
            if !matches!(node, Node::Expr(expr) if !matches!(tree[expr], Expr::Binary(..) | Expr::Call(..) | Expr::Table(_)))
            {
                twins.similar.entry(skeleton(tree, node)).or_default().push(node);
            }
        }
        twins
    }
}

impl<'a> Cx<'a> {
    pub fn same(&self, a: impl Into<Node>, b: impl Into<Node>) -> bool {
        Matcher::new(self, &|_, _| false, &|_| false).matches(a, b)
    }

    fn twins(&self) -> &'a Twins {
        self.known.twins.get_or_init(|| Twins::of(self.tree, &self.known.facts.shape.nodes))
    }

    /// The expressions that are the same as `expr`, itself among them, in the order of the text.
    pub fn repeats_of(&self, expr: ExprId) -> Vec<ExprId> {
        let twins = self.twins();
        let group = twins.exact.get(expr.index()).and_then(|hash| twins.same.get(hash)).map_or(&[][..], Vec::as_slice);
        let is_same = |&other: &ExprId| !self.known.stale.has(other.into()) && self.same(expr, other);
        if group.len() < 2 { Vec::new() } else { group.iter().copied().filter(is_same).collect() }
    }

    /// Whether `expr` is the first of several that may be the same.
    pub fn is_first_of_many(&self, expr: ExprId) -> bool {
        let twins = self.twins();
        let group = twins.exact.get(expr.index()).and_then(|hash| twins.same.get(hash));
        group.is_some_and(|group| group.len() > 1 && group[0] == expr)
    }

    /// The unchanged nodes whose top looks like that of `node`, itself among them, in the order of the text.
    pub fn lookalikes(&self, node: Node) -> Vec<Node> {
        let group = self.twins().similar.get(&skeleton(self.tree, node));
        self.scan(group.map_or(0, Vec::len));
        group
            .filter(|group| group.len() > 1)
            .map_or_else(Vec::new, |group| group.iter().copied().filter(|&other| self.is_unchanged(other)).collect())
    }
}
