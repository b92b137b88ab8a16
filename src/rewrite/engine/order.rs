//! What happens on the way to an expression, which decides whether something can move there or away from there.

use super::{Cx, require};
use crate::analysis::{Effects, Range};
use crate::syntax::*;

#[derive(Clone, Copy, Default)]
pub struct Path {
    /// All that may run first.
    pub effects: Effects,
    /// The expression may not be reached.
    pub is_optional: bool,
    /// It may be reached many times.
    pub repeats: bool,
}

impl Cx<'_> {
    /// The way from the start of `from` to `to`, which is in it or in a later statement of its block.
    /// There is none into a function, or past a label.
    pub fn path(&self, from: StmtId, to: ExprId) -> Option<Path> {
        let (mut path, mut stmt) = (self.path_in_stmt(to)?, self.stmt_of(to)?);
        let (start_block, start) = self.place(from)?;
        loop {
            let (block, at) = self.place(stmt)?;
            let before = self[block].get(if block == start_block { start } else { 0 }..at)?;
            if self.has_labels(before) {
                return None;
            }
            let effects = self.effects_of_all(before);
            path.is_optional |= effects.jumps;
            path.effects.add(&effects);
            if block == start_block {
                return Some(path);
            }
            stmt = self.outer(stmt)?;
            match self[stmt] {
                Stmt::Do(_) => continue,
                Stmt::If(test, ..) => path.effects.add(&self.effects(test)),
                _ => {
                    path.effects.add(&self.effects(stmt));
                    path.repeats = true;
                }
            }
            path.is_optional = true;
        }
    }

    /// The way from the start of `root` to `to`, which is inside it, and not in a function there.
    pub fn path_in_expr(&self, root: ExprId, to: ExprId) -> Option<Path> {
        let (mut path, mut at) = (Path::default(), to);
        while at != root {
            let parent = self.parent_expr(at)?;
            let mut is_before = true;
            self.tree.operands(parent, |operand| {
                is_before &= operand != at;
                if is_before {
                    path.effects.add(&self.effects(operand));
                }
            });
            match self[parent] {
                Expr::Binary(op, _, right) => path.is_optional |= op.is_logical() && at == right,
                // The method is looked up before the arguments are evaluated.
                Expr::Method(object, ..) if at != object && self.is_plain(object) => {
                    path.effects.reads.add_all_tables()
                }
                Expr::Method(object, ..) if at != object => path.effects.add(&self.own_effects(parent)),
                _ => {}
            }
            at = parent;
        }
        Some(path)
    }

    /// The way from the start of the statement around `to`.
    pub fn path_in_stmt(&self, to: ExprId) -> Option<Path> {
        let stmt = self.stmt_of(to)?;
        let root = std::iter::successors(Some(to), |&expr| self.parent_expr(expr)).last()?;
        let mut path = self.path_in_expr(root, to)?;
        if matches!(self[stmt], Stmt::While(..) | Stmt::Repeat(..)) {
            path.effects.add(&self.effects(stmt));
            path.repeats = true;
            path.is_optional |= matches!(self[stmt], Stmt::Repeat(..));
            return Some(path);
        }
        let (mut is_before, is_assignment) = (true, matches!(self[stmt], Stmt::Assign(..)));
        self.tree.children(stmt.into(), |child| {
            is_before &= child != root.into();
            match child {
                Node::Expr(target) if is_before && is_assignment && self.is_target(target) => {
                    self.tree.operands(target, |operand| path.effects.add(&self.effects(operand)));
                }
                _ if is_before => path.effects.add(&self.effects(child)),
                _ => {}
            }
        });
        Some(path)
    }

    /// The range of a number, using the assignment that each variable in it last had on the way there.
    pub fn range_at(&self, expr: ExprId, depth: usize) -> Range {
        let last_value = |var: VarId| {
            let writes = self.usage(var).filter(|usage| self.is_ordinary(var) && usage.writes.len() < 8)?.writes.iter();
            writes.filter_map(|&write| self.stmt_of(write)).find_map(|stmt| {
                let (value, path) = (self.definition(stmt)?.1, self.path(self.next(stmt)?, expr)?);
                (!path.effects.writes.has_var(var) && !self.is_read_late(var, expr)).then_some(value)
            })
        };
        match self[expr] {
            _ if depth == 0 || !self.is_number(expr) => None,
            Expr::Binary(op, left, right) if op.is_arithmetic() && self.is_number(left) && self.is_number(right) => {
                Some(self.range_at(left, depth - 1).apply(op, self.range_at(right, depth - 1)))
            }
            Expr::Unary(UnOp::Neg, operand) if self.is_number(operand) => {
                Some(self.range_at(operand, depth - 1).negated())
            }
            Expr::Var(var) => last_value(var).map(|value| self.range_at(value, depth - 1)),
            _ => None,
        }
        .unwrap_or(self.value(expr).range)
    }

    /// Whether `expr`, evaluated just before `path`, can be evaluated at its end instead.
    pub fn can_wait(&self, expr: ExprId, path: &Path) -> bool {
        let effects = self.effects(expr);
        effects.can_follow(&path.effects)
            && (effects.is_pure() || !path.is_optional && !path.repeats)
            && !(effects.allocates && path.repeats)
    }

    /// Whether `expr`, at the end of `path`, can be evaluated at its start instead.
    pub fn can_hurry(&self, expr: ExprId, path: &Path) -> bool {
        let effects = self.effects(expr);
        path.effects.can_follow(&effects) && (effects.is_harmless() || !path.is_optional && !path.repeats)
    }

    /// The value that `store` assigns, if that is what `place` holds after `between`, which does not look at it.
    pub fn value_stored(&self, store: StmtId, place: ExprId, between: &Effects) -> Option<ExprId> {
        if let Some((var, value)) = self.definition(store) {
            let is_apart = !between.reads.has_var(var) && !between.writes.has_var(var);
            return (self.as_var(place) == Some(var) && self.is_ordinary(var) && is_apart).then_some(value);
        }
        let (target, value) = self.assignment(store).filter(|&(target, _)| self.same(target, place))?;
        let Expr::Index(object, key) = self[target] else { return None };
        let (path, mut changes) = (self.effects_of_all(&[object, key]), self.store_effects(target));
        require(path.is_pure() && !path.allocates && self.is_plain(object) && changes.can_follow(between))?;
        changes.add(between);
        changes.add(&self.effects(value));
        (!changes.writes.meets(&path.reads) && !changes.state_writes.meets(path.state_reads)).then_some(value)
    }

    /// Whether a local is written by a call in the statement around `place`. Lua reads a local operand as late as it
    /// can and a global at once, so there a variable cannot simply be put in or taken out.
    pub fn is_read_late(&self, var: VarId, place: ExprId) -> bool {
        let is_captured = self[var].kind == VarKind::Local
            && self.usage(var).is_none_or(|usage| usage.captured && !usage.writes.is_empty());
        is_captured && self.stmt_of(place).is_none_or(|stmt| self.is_written_by_operands(var, stmt))
    }

    /// Whether evaluating a statement's own expressions may write `var`.
    pub fn is_written_by_operands(&self, var: VarId, stmt: StmtId) -> bool {
        let mut is_written = false;
        self.tree.children(stmt.into(), |child| {
            is_written |= matches!(child, Node::Expr(_)) && self.effects(child).writes.has_var(var)
        });
        is_written
    }
}
