//! Lua's rules of scope: whether a tree obeys them, and which names they keep apart.

use crate::syntax::*;

/// How much of a statement a walk need look at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Interest {
    None,
    /// Some of the statements inside it.
    Part,
    Whole,
}

/// Receives what a walk in scope order finds.
pub(super) trait Visitor {
    /// A name is written where `scope` holds the locals declared so far, innermost last.
    fn mention(&mut self, expr: ExprId, scope: &[VarId]);

    /// Something breaks a rule other than the scope of a variable.
    fn fault(&mut self) {}

    fn interest(&self, _stmt: StmtId) -> Interest {
        Interest::Whole
    }
}

struct Walk<'a, V> {
    tree: &'a Tree,
    visitor: V,
    scope: Vec<VarId>,
    /// The open blocks of the current function, each with the statement reached and whether an `until` follows.
    blocks: Vec<(BlockId, usize, bool)>,
    in_loop: bool,
    has_vararg: bool,
    is_whole: bool,
}

pub(super) fn walk<V: Visitor>(tree: &Tree, visitor: V) -> V {
    let mut walk = Walk {
        tree,
        visitor,
        scope: Vec::new(),
        blocks: Vec::new(),
        in_loop: false,
        has_vararg: true,
        is_whole: false,
    };
    walk.block(Tree::ROOT, &[], None);
    walk.visitor
}

impl<V: Visitor> Walk<'_, V> {
    fn block(&mut self, block: BlockId, vars: &[VarId], until: Option<ExprId>) {
        let (outer, level) = (self.scope.len(), self.blocks.len());
        self.scope.extend(vars);
        self.blocks.push((block, 0, until.is_some()));
        for (at, &stmt) in self.tree[block].iter().enumerate() {
            self.blocks[level].1 = at;
            match if self.is_whole { Interest::Whole } else { self.visitor.interest(stmt) } {
                Interest::None if matches!(self.tree[stmt], Stmt::Local(..)) => {
                    self.scope.extend(self.tree.declared(stmt.into()))
                }
                Interest::None => {}
                interest => {
                    let before = std::mem::replace(&mut self.is_whole, interest == Interest::Whole);
                    self.stmt(stmt);
                    self.is_whole = before;
                }
            }
        }
        until.into_iter().for_each(|test| self.expr(test));
        self.blocks.pop();
        self.scope.truncate(outer);
    }

    fn loop_body(&mut self, body: BlockId, vars: &[VarId], until: Option<ExprId>) {
        let before = std::mem::replace(&mut self.in_loop, true);
        self.block(body, vars, until);
        self.in_loop = before;
    }

    fn stmt(&mut self, id: StmtId) {
        let tree = self.tree;
        let declared = tree.declared(id.into());
        match tree[id] {
            Stmt::Local(_, values)
                if let ([_], &[value]) = (declared, &tree[values])
                    && let Expr::Function(_) = tree[value] =>
            {
                self.scope.extend(declared);
                self.expr(tree[values][0]);
            }
            Stmt::Local(_, values) => {
                tree[values].iter().for_each(|&value| self.expr(value));
                self.scope.extend(declared);
            }
            Stmt::For(_, values, body) | Stmt::ForIn(_, values, body) => {
                tree[values].iter().for_each(|&value| self.expr(value));
                self.loop_body(body, declared, None);
            }
            Stmt::While(test, body) => {
                self.expr(test);
                self.loop_body(body, &[], None);
            }
            Stmt::Repeat(body, test) => self.loop_body(body, &[], Some(test)),
            Stmt::Break if !self.in_loop => self.visitor.fault(),
            Stmt::Goto(label) => {
                let is_reachable = |&(block, from, has_until): &(BlockId, usize, bool)| {
                    let to = tree[block].iter().position(|&stmt| tree[stmt] == Stmt::Label(label));
                    to.is_some_and(|to| !tree.jumps_into_scope(block, from, to, has_until))
                };
                if !self.blocks.iter().any(is_reachable) {
                    self.visitor.fault();
                }
            }
            _ => tree.children(id.into(), |child| match child {
                Node::Expr(expr) => self.expr(expr),
                Node::Block(block) => self.block(block, &[], None),
                Node::Stmt(_) => {}
            }),
        }
    }

    fn expr(&mut self, id: ExprId) {
        let tree = self.tree;
        match tree[id] {
            Expr::Var(_) => self.visitor.mention(id, &self.scope),
            Expr::Vararg(_) if !self.has_vararg => self.visitor.fault(),
            Expr::Function(func) => {
                let around = (std::mem::take(&mut self.blocks), self.in_loop, self.has_vararg);
                (self.in_loop, self.has_vararg) = (false, tree[func].vararg);
                self.block(tree[func].body, &tree[tree[func].params], None);
                (self.blocks, self.in_loop, self.has_vararg) = around;
            }
            _ => {
                if matches!(tree[id], Expr::Index(..)) && tree.bare_key(id).is_some() {
                    self.visitor.mention(id, &self.scope);
                }
                tree.operands(id, |operand| self.expr(operand));
            }
        }
    }
}

struct Checker<'a> {
    tree: &'a Tree,
    env: Option<StrId>,
    interest: &'a dyn Fn(StmtId) -> Interest,
    is_sound: bool,
}

impl Visitor for Checker<'_> {
    fn mention(&mut self, expr: ExprId, scope: &[VarId]) {
        let tree = self.tree;
        let Expr::Var(var) = tree[expr] else { return };
        let is_env = |&local: &VarId| Some(tree[local].name) == self.env;
        self.is_sound &= match tree[var].kind {
            VarKind::Local => {
                scope.iter().rev().find(|&local| *local == var || is_env(&var) && is_env(local)) == Some(&var)
            }
            VarKind::Global | VarKind::Env => self.env.is_none() || !scope.iter().any(is_env),
            _ => true,
        };
    }

    fn fault(&mut self) {
        self.is_sound = false;
    }

    fn interest(&self, stmt: StmtId) -> Interest {
        (self.interest)(stmt)
    }
}

/// Whether some choice of names lets `tree` be written: locals are used within their scope, globals outside any
/// local `_ENV`, `...` in a function that has it, `break` in a loop, and `goto` where Lua allows it.
pub fn is_well_formed(tree: &Tree, interest: &dyn Fn(StmtId) -> Interest) -> bool {
    walk(tree, Checker { tree, env: tree.interned(ENV), interest, is_sound: true }).is_sound
}
