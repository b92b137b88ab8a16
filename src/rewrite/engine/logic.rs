//! Conditions: where only the truth of a value is seen, and how to turn one round.

use super::Cx;
use crate::analysis::{Kinds, Object};
use crate::builtins::Coercion;
use crate::syntax::*;

impl BinOp {
    /// The comparison that holds when this one does not, between values without metamethods.
    pub fn opposite(self) -> Option<Self> {
        Some(match self {
            Self::Lt => Self::Ge,
            Self::Ge => Self::Lt,
            Self::Gt => Self::Le,
            Self::Le => Self::Gt,
            Self::Eq => Self::Ne,
            Self::Ne => Self::Eq,
            _ => return None,
        })
    }

    /// The operator that gives the same with its operands swapped.
    pub fn mirrored(self) -> Option<Self> {
        Some(match self {
            Self::Lt => Self::Gt,
            Self::Gt => Self::Lt,
            Self::Le => Self::Ge,
            Self::Ge => Self::Le,
            Self::Eq | Self::Ne | Self::Add | Self::Mul | Self::BitAnd | Self::BitOr | Self::BitXor => self,
            _ => return None,
        })
    }
}

impl Cx<'_> {
    /// Whether what surrounds `expr` looks only at whether it is true.
    pub fn is_condition(&self, expr: ExprId) -> bool {
        match self.parent(expr) {
            Some(Node::Stmt(stmt)) => matches!(self[stmt], Stmt::If(..) | Stmt::While(..) | Stmt::Repeat(..)),
            Some(Node::Expr(parent)) => match self[parent] {
                Expr::Unary(UnOp::Not, _) => true,
                // `a and b or c` never gives a false `a`, and a true one is passed over.
                Expr::Binary(BinOp::And, left, _) if left == expr && self.loses_false_values(parent) => true,
                Expr::Binary(op, ..) => op.is_logical() && self.is_condition(parent),
                _ => false,
            },
            _ => false,
        }
    }

    /// Whether nil and false are alike for `expr`, because an `or` passes over either.
    fn loses_false_values(&self, expr: ExprId) -> bool {
        self.parent_expr(expr).is_some_and(|parent| match self[parent] {
            Expr::Binary(BinOp::Or, left, _) if left == expr => true,
            Expr::Binary(op, ..) => op.is_logical() && self.loses_false_values(parent),
            _ => false,
        })
    }

    /// Whether only the truth of `expr` is ever seen, wherever it is stored, passed or returned.
    /// With `when_false`, the question is only whether nil would do for false.
    pub fn is_only_tested(&self, expr: ExprId, when_false: bool) -> bool {
        self.flows_only_to(&[expr], |expr| {
            self.is_condition(expr)
                || when_false && (self.loses_false_values(expr) || self.coercion(expr) == Some(Coercion::Flag))
        })
    }

    /// Whether these values, wherever they are stored, passed or returned, are used only where `is_end` says that they may be.
    pub fn flows_only_to(&self, values: &[ExprId], mut is_end: impl FnMut(ExprId) -> bool) -> bool {
        let (mut seen, mut pending) = (values.to_vec(), values.to_vec());
        while let Some(expr) = pending.pop() {
            if is_end(expr) {
                continue;
            }
            let Some(readers) = self.readers(expr).filter(|_| seen.len() < 200) else { return false };
            for reader in readers {
                if !seen.contains(&reader) {
                    seen.push(reader);
                    pending.push(reader);
                }
            }
        }
        true
    }

    /// The expressions that may next have the value of `expr`, if it is only passed on.
    pub fn readers(&self, expr: ExprId) -> Option<Vec<ExprId>> {
        let position = |list: List<ExprId>| self[list].iter().position(|&value| value == expr);
        if self[expr].results() == Some(Results::All) || self.is_target(expr) {
            return None;
        }
        match self.parent(expr)? {
            Node::Stmt(stmt) => match self[stmt] {
                Stmt::Call(_) => Some(Vec::new()),
                Stmt::Local(vars, values) => self.reads_of(*self[vars].get(position(values)?)?),
                Stmt::Assign(targets, values) => self.readers_of_target(*self[targets].get(position(values)?)?),
                Stmt::Return(values) if values.len() == 1 => Some(self.sole_callers(self.func_of(stmt)?)?.to_vec()),
                _ => None,
            },
            Node::Expr(parent) => match self[parent] {
                Expr::Binary(op, ..) if op.is_logical() => Some(vec![parent]),
                Expr::Table(fields) => self.field_readers(self[fields].iter().find(|field| field.value == expr)?.key?),
                Expr::Call(_, args, _) | Expr::Method(_, _, args, _) => {
                    let skipped = usize::from(matches!(self[parent], Expr::Method(..)));
                    self.reads_of(*self[self[self.callee(parent)?].params].get(position(args)? + skipped)?)
                }
                _ => None,
            },
            Node::Block(_) => None,
        }
    }

    fn reads_of(&self, var: VarId) -> Option<Vec<ExprId>> {
        self.usage(var).filter(|_| self.is_ordinary(var)).map(|usage| usage.reads.to_vec())
    }

    /// The expressions that may next have what is stored in `target`.
    pub fn readers_of_target(&self, target: ExprId) -> Option<Vec<ExprId>> {
        match self[target] {
            Expr::Var(var) => self.reads_of(var),
            Expr::Index(_, key) => self.field_readers(key),
            _ => None,
        }
    }

    /// The reads of a field, if they are all written out and nothing else can tell nil from false in it.
    fn field_readers(&self, key: ExprId) -> Option<Vec<ExprId>> {
        let Expr::Key(var) = self[key] else { return None };
        let mut holders = self.facts().values.tables().iter().filter(|table| table.has_field(Object::Key(var)));
        super::require(holders.all(|table| table.hides_its_keys() && table.meta.is_empty()))?;
        let mut reads = Vec::new();
        for &key in &self.usage(var)?.keys {
            super::require(self.is_spelt_as_name(key))?;
            let access = self.parent_expr(key)?;
            let is_stored = matches!(self.parent(access)?, Node::Stmt(stmt) if matches!(self[stmt], Stmt::Assign(..)))
                && self.is_target(access);
            match self[access] {
                Expr::Index(..) if !is_stored => reads.push(access),
                Expr::Method(..) => return None,
                _ => {}
            }
        }
        Some(reads)
    }

    /// A condition that is true just when `test` is not. `test` is used up.
    /// With `inward`, the negation goes through `and` and `or`.
    pub fn negation(&mut self, test: ExprId, inward: bool) -> ExprId {
        match self[test] {
            Expr::Unary(UnOp::Not, inner) => inner,
            Expr::Binary(op, left, right) if op.is_logical() && inward => {
                let (left, right) = (self.negation(left, true), self.negation(right, true));
                self.binary(if op == BinOp::And { BinOp::Or } else { BinOp::And }, left, right)
            }
            Expr::Binary(op, left, right)
                if matches!(op, BinOp::Eq | BinOp::Ne)
                    || op.is_comparison() && self.is_plain(left) && self.is_plain(right) =>
            {
                let opposite = op.opposite().expect("every comparison has one");
                self.comparison(opposite, left, right)
            }
            _ => self.expr(Expr::Unary(UnOp::Not, test)),
        }
    }

    /// `left op right`, with a one-character operator where the range of one side allows it against a numeral.
    pub fn comparison(&mut self, op: BinOp, left: ExprId, right: ExprId) -> ExprId {
        let tightened = match (self.numeral(left), self.numeral(right), op.mirrored()) {
            (None, Some(bound), _) => self.tightened(op, left, bound).map(|(op, bound)| (op, left, self.number(bound))),
            (Some(bound), None, Some(mirrored)) => {
                self.tightened(mirrored, right, bound).map(|(op, bound)| (op, right, self.number(bound)))
            }
            _ => None,
        };
        let (op, left, right) = tightened.unwrap_or((op, left, right));
        self.binary(op, left, right)
    }

    /// A `<` or `>` and a bound no longer than the given one's, that test `subject` in the same way.
    pub fn tightened(
        &self,
        op: BinOp,
        subject: ExprId,
        bound: crate::fixed::Fixed,
    ) -> Option<(BinOp, crate::fixed::Fixed)> {
        use crate::fixed::Fixed;
        let value = self.value(subject);
        // Ordering nil or a boolean is an error, whatever the bound.
        let others = if matches!(op, BinOp::Le | BinOp::Ge) { Kinds::NIL | Kinds::BOOL } else { Kinds::NONE };
        let range = value.is(Kinds::NUMBER | others).then_some(value.range).filter(|range| !range.is_empty())?;
        let step = 1i32 << range.zeros().min(16);
        let moved = |by: i32| bound.0.checked_add(by).filter(|_| bound.0 % step == 0).map(Fixed);
        let (op, moved) = match op {
            BinOp::Le => (BinOp::Lt, moved(step)?),
            BinOp::Ge => (BinOp::Gt, moved(-step)?),
            BinOp::Eq if range.lo == bound => (BinOp::Lt, moved(step)?),
            BinOp::Eq if range.hi == bound => (BinOp::Gt, moved(-step)?),
            BinOp::Ne if range.lo == bound => (BinOp::Gt, bound),
            BinOp::Ne if range.hi == bound => (BinOp::Lt, bound),
            _ => return None,
        };
        (literal::number_length(moved) <= literal::number_length(bound) + 1).then_some((op, moved))
    }
}
