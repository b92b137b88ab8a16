//! The questions that a rewrite can ask about calls: what one calls, and who calls a function.

use super::Cx;
use super::query::Items;
use crate::analysis::{Kinds, Object};
use crate::builtins::{Builtin, Coercion};
use crate::syntax::*;

impl<'a> Cx<'a> {
    /// The builtin that a call always calls by a plain name, and its arguments, of which the last may spread.
    pub fn open_builtin_call(&self, call: ExprId) -> Option<(Builtin, List<ExprId>)> {
        let Expr::Call(callee, args, _) = self[call] else { return None };
        let is_name = matches!(self[callee], Expr::Var(_)) && !self.facts().values.globals_are_open();
        let value = self.value(callee);
        match value.objects.only() {
            Some(Object::Builtin(builtin)) if is_name && value.is(Kinds::FUNCTION) => Some((builtin, args)),
            _ => None,
        }
    }

    /// The builtin that a call always calls, and exactly its arguments.
    pub fn builtin_call(&self, call: ExprId) -> Option<(Builtin, Items<ExprId>)> {
        let (builtin, args) = self.open_builtin_call(call)?;
        (!self.tree.spreads(args)).then(|| (builtin, self.items(args)))
    }

    pub fn call_of(&self, call: ExprId, wanted: Builtin) -> Option<Items<ExprId>> {
        self.builtin_call(call).filter(|&(builtin, _)| builtin == wanted).map(|(_, args)| args)
    }

    /// The call that a statement consists of.
    pub fn stmt_call(&self, stmt: StmtId) -> Option<ExprId> {
        if let Stmt::Call(call) = self[stmt] { Some(call) } else { None }
    }

    /// The one function of the cart that a call can call.
    pub fn callee(&self, call: ExprId) -> Option<FuncId> {
        let callees = self.fresh(call).map(|()| self.facts().values.callees(call.into()))?;
        match callees.direct.only() {
            Some(Object::Function(func)) if callees.indirect.is_empty() => Some(func),
            _ => None,
        }
    }

    /// The expression that makes a function, if the function and its callers are as analysed.
    pub fn literal(&self, func: FuncId) -> Option<ExprId> {
        self.unless(self.known.stale.has_func(func))?;
        self.facts().shape.literal(func)
    }

    /// All the calls of a function, if they are written out and can call nothing else.
    pub fn sole_callers(&self, func: FuncId) -> Option<&'a [ExprId]> {
        self.literal(func)?;
        let calls = &self.facts().calls;
        let callers = calls.callers(func);
        // An edit that copied a call has also copied the name or the key by which it finds its callee.
        let is_alone = |&call: &ExprId| {
            let named = match self[call] {
                Expr::Call(callee, ..) => {
                    if let Expr::Index(_, key) = self[callee] {
                        key
                    } else {
                        callee
                    }
                }
                Expr::Method(_, key, ..) => key,
                _ => return false,
            };
            let is_as_analysed = match self[named] {
                Expr::Var(var) | Expr::Key(var) => self.usage(var).is_some(),
                _ => self.unedited().is_some(),
            };
            is_as_analysed && self.callee(call) == Some(func)
        };
        (!calls.has_hidden_callers(func) && !callers.is_empty() && callers.iter().all(is_alone)).then_some(callers)
    }

    /// How the builtin that is given `expr` as an argument reads it.
    pub fn coercion(&self, expr: ExprId) -> Option<Coercion> {
        let (builtin, args) = self.open_builtin_call(self.parent_expr(expr)?)?;
        let at = self[args].iter().position(|&arg| arg == expr)?;
        match (builtin, args.len()) {
            _ if self.tree.spreads(args) && matches!(builtin, Builtin::Print | Builtin::Line) => None,
            // These take a colour sooner when they take fewer coordinates.
            (Builtin::Print, 2) | (Builtin::Line, 1 | 3) if at + 1 == args.len() => Some(Coercion::Pen),
            _ => builtin.info().params.get(at).map(|param| param.coercion),
        }
    }
}
