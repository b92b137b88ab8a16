//! Shorter values for `true`, `false` and `nil`, where only their truth is seen.

use super::prelude::*;
use crate::builtins::Coercion;

pub(super) static FALSE: Rewrite = Rewrite {
    name: "false-as-nil",
    summary: "A `false` that is only ever tested becomes nil, which often need not be stored at all.",
    example: ("a=false function _draw()if(a)?1\na=btn(1)end", "a=nil function _draw()if(a)?1\na=btn(1)end"),
    role: Role::Shrinks,
    reach: Reach::Apart,
    propose: Propose::Expr(|cx, at| {
        require(cx[at] == Expr::Bool(false) && cx.is_only_tested(at, true))?;
        cx.replace(at, Expr::Nil)
    }),
};

pub(super) static TRUE: Rewrite = Rewrite {
    name: "true-as-number",
    summary: "A `true` that is only ever tested becomes a digit.",
    example: ("function _draw()if(a)?1\na=true end", "function _draw()if(a)?1\na=1end"),
    role: Role::Closes,
    reach: Reach::Apart,
    propose: Propose::Expr(|cx, at| {
        require(cx[at] == Expr::Bool(true))?;
        let digit = [1, 0, 2][cx.choose(3)];
        // Whether every builtin takes 0 for true is not known.
        let is_tested = |expr| cx.is_condition(expr) || digit == 1 && cx.coercion(expr) == Some(Coercion::Flag);
        require(cx.flows_only_to(&[at], is_tested))?;
        cx.replace(at, Expr::Number(Fixed::from_int(digit)))
    }),
};

pub(super) static NIL: Rewrite = Rewrite {
    name: "nil-as-variable",
    summary: "`nil` is read from a global that is never set.",
    example: ("?tostr(nil)", "?tostr(n)"),
    role: Role::Closes,
    reach: Reach::Apart,
    propose: Propose::Expr(unset),
};

fn unset(cx: &mut Cx, at: ExprId) -> Option<()> {
    require(cx[at] == Expr::Nil && cx.allows_globals(cx.stmt_of(at)?))?;
    let shape = &cx.facts().shape;
    let is_unset = |&var: &VarId| {
        cx[var].kind == VarKind::Global
            && cx.is_ordinary(var)
            && (var.index() >= shape.var_count() || shape.usage(var).writes.is_empty())
    };
    let var = cx.tree.vars().find(is_unset).unwrap_or_else(|| cx.new_var(VarKind::Global));
    cx.replace(at, Expr::Var(var))
}

#[cfg(test)]
mod tests {
    use super::{FALSE, TRUE};
    use crate::rewrite::testing::{applies, declines};

    #[test]
    fn follows_fields_arguments_and_results() {
        applies(&TRUE, "function f(p) return p.on end if(f{on=true})?1", "function f(p) return p.on end if(f{on=1})?1");
        applies(&TRUE, "spr(0,0,0,1,1,true)", "spr(0,0,0,1,1,1)");
    }

    #[test]
    fn keeps_values_that_are_seen() {
        declines(&TRUE, "a=true ?a");
        declines(&TRUE, "a=true if(a==btn(1))?1");
        declines(&FALSE, "p=setmetatable({on=false},{__index={on=1}}) if(p.on)?1");
        declines(&FALSE, "?#{false}");
    }
}
