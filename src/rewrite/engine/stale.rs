//! What the edits since the last analysis have touched.

use fixedbitset::FixedBitSet;

use super::footprint::differing;
use crate::analysis::{Facts, Object, Places};
use crate::rewrite::{Reach, Rewrite};
use crate::syntax::*;

pub(super) struct Stale {
    exprs: FixedBitSet,
    stmts: FixedBitSet,
    /// Those whose occurrences or lifetime may have changed.
    vars: FixedBitSet,
    /// Those that a moved call reads or writes, which has moved their lifetimes.
    carried: Places,
    /// Those that are used somewhere new, which the summaries of functions do not show.
    pub spread: Places,
    /// Those whose callers may have changed.
    funcs: FixedBitSet,
    /// The first rewrite that was kept, and whether another was.
    first: Option<&'static Rewrite>,
    is_mixed: bool,
    blocks: usize,
}

impl Stale {
    pub fn new(tree: &Tree) -> Self {
        Self {
            exprs: FixedBitSet::with_capacity(tree.expr_count()),
            stmts: FixedBitSet::with_capacity(tree.stmt_count()),
            vars: FixedBitSet::with_capacity(tree.var_count()),
            carried: Places::default(),
            spread: Places::default(),
            funcs: FixedBitSet::with_capacity(tree.func_count()),
            first: None,
            is_mixed: false,
            blocks: tree.block_count(),
        }
    }

    pub fn is_clear(&self) -> bool {
        self.first.is_none()
    }

    pub fn allows(&self, rewrite: &Rewrite) -> bool {
        self.first.is_none_or(|first| match (first.reach, rewrite.reach) {
            (Reach::Alone, _) | (_, Reach::Alone) => false,
            (Reach::Apart, _) | (_, Reach::Apart) => first.name == rewrite.name && !self.is_mixed,
            _ => true,
        })
    }

    /// Whether a node is new, or was moved, replaced or removed.
    #[inline]
    pub fn has(&self, node: Node) -> bool {
        match node {
            Node::Expr(expr) => expr.index() >= self.exprs.len() || self.exprs[expr.index()],
            Node::Stmt(stmt) => stmt.index() >= self.stmts.len() || self.stmts[stmt.index()],
            Node::Block(block) => block.index() >= self.blocks,
        }
    }

    pub fn has_occurrences_of(&self, var: VarId) -> bool {
        var.index() >= self.vars.len() || self.vars[var.index()]
    }

    pub fn has_lifetime_of(&self, var: VarId) -> bool {
        self.has_occurrences_of(var) || self.carried.has_var(var)
    }

    pub fn has_func(&self, func: FuncId) -> bool {
        func.index() >= self.funcs.len() || self.funcs[func.index()]
    }

    pub fn record(&mut self, tree: &mut Tree, facts: &Facts, mark: Mark, rewrite: &'static Rewrite) {
        let (mut old, mut new): (Vec<Node>, Vec<Node>) = (Vec::new(), Vec::new());
        for undo in tree.edits_since(mark).to_vec() {
            match undo {
                Undo::Expr(id, before, _) if before == tree[id] => {}
                Undo::Stmt(id, before, _) if before == tree[id] => {}
                // The old content gets a node of its own, so that it can be walked.
                Undo::Expr(id, before, note) => {
                    old.push(tree.add_expr(before, note).into());
                    new.push(id.into());
                }
                Undo::Stmt(id, before, note) => {
                    old.push(tree.add_stmt(before, note).into());
                    new.push(id.into());
                }
                Undo::Block(id, before) => {
                    let (before, after) = differing(&tree[before], &tree[id]);
                    old.extend(before.iter().map(|&stmt| Node::from(stmt)));
                    new.extend(after.iter().map(|&stmt| Node::from(stmt)));
                }
                Undo::Func(id, before) => {
                    self.touch_func(id);
                    tree[before.params].iter().chain(&tree[tree[id].params]).for_each(|&param| self.touch_var(param));
                }
                Undo::Var(id, _) => {
                    self.touch_var(id);
                    self.spread.add_var(id);
                }
            }
        }
        let is_restyling = old.is_empty()
            && new.is_empty()
            && tree.edits_since(mark).iter().all(|undo| !matches!(undo, Undo::Var(..) | Undo::Func(..)));
        if is_restyling {
            return;
        }
        self.is_mixed |= self.first.get_or_insert(rewrite).name != rewrite.name;
        let (mut before, mut after) = (Vec::new(), Vec::new());
        for (nodes, mentioned) in [(old, &mut before), (new, &mut after)] {
            for node in nodes {
                tree.walk(node, &mut |node| {
                    self.touch(tree, facts, node, rewrite.reach, mentioned);
                    true
                });
            }
        }
        before.sort_unstable();
        after.into_iter().filter(|var| before.binary_search(var).is_err()).for_each(|var| self.spread.add_var(var));
    }

    fn touch_var(&mut self, var: VarId) {
        if var.index() < self.vars.len() {
            self.vars.insert(var.index());
        }
    }

    fn touch_func(&mut self, func: FuncId) {
        if func.index() < self.funcs.len() {
            self.funcs.insert(func.index());
        }
    }

    fn touch(&mut self, tree: &Tree, facts: &Facts, node: Node, reach: Reach, mentioned: &mut Vec<VarId>) {
        tree.declared(node).iter().for_each(|&var| self.touch_var(var));
        match node {
            Node::Expr(expr) => match tree[expr] {
                Expr::Var(var) | Expr::Key(var) => {
                    self.touch_var(var);
                    mentioned.push(var);
                }
                Expr::Function(func) => self.touch_func(func),
                _ => {}
            },
            Node::Stmt(stmt) => {
                if let Stmt::Goto(label) = tree[stmt] {
                    self.touch_var(label);
                }
            }
            Node::Block(_) => return,
        }
        if self.has(node) {
            return;
        }
        match node {
            Node::Expr(expr) => self.exprs.insert(expr.index()),
            Node::Stmt(stmt) => self.stmts.insert(stmt.index()),
            Node::Block(_) => {}
        }
        for callee in facts.values.all_callees(node) {
            let Object::Function(func) = callee else { continue };
            self.touch_func(func);
            if reach != Reach::InPlace {
                self.carried.add(&facts.summary(func).reads);
                self.carried.add(&facts.summary(func).writes);
            }
        }
    }
}
