//! Leaves out the arguments that a builtin would take anyway.

use super::prelude::*;
use crate::builtins::Coercion;

pub(super) static REWRITE: Rewrite = Rewrite {
    name: "default-arguments",
    summary: "Last arguments that equal a builtin's defaults go.",
    example: ("cls(0)?rnd(1)", "cls()?rnd(1)"),
    role: Role::Shrinks,
    reach: Reach::InPlace,
    propose: Propose::Expr(propose),
};

fn is_last_position(cx: &Cx, list: ExprId, position: ExprId) -> bool {
    matches!(cx[position], Expr::Unary(UnOp::Len, same) if cx.same(list, same) && cx.is_plain(list) && cx.is_pure(position))
}

fn propose(cx: &mut Cx, at: ExprId) -> Option<()> {
    let (builtin, mut args) = cx.builtin_call(at)?;
    let (params, before) = (builtin.info().params, args.len());
    if builtin == Builtin::Mid
        && let Some(zero) = args.iter().position(|&arg| cx.integer(arg) == Some(0)).filter(|_| args.len() == 3)
    {
        args[zero..].rotate_left(1);
    }

    while let Some(&last) = args.last() {
        let is_default = params.get(args.len() - 1).is_some_and(|param| match cx[last] {
            Expr::Nil | Expr::Bool(false) => param.coercion == Coercion::Flag,
            _ => param.default.is_some_and(|default| cx.integer(last) == Some(default.into())),
        }) || matches!(builtin, Builtin::Circ | Builtin::Circfill)
            && args.len() == 3
            && cx.integer(last) == Some(4)
            || builtin == Builtin::Split && args.len() == 2 && cx.tree.text(last) == Some(b",")
            || builtin == Builtin::Deli && args.len() == 2 && is_last_position(cx, args[0], last)
            || builtin == Builtin::Sub && args.len() == 3 && cx.integer(last) == Some(-1);
        if !is_default {
            break;
        }
        args.pop();
    }
    // `sspr` draws at the size of its source unless told otherwise.
    if builtin == Builtin::Sspr
        && args.len() == 8
        && (2..4).all(|at| cx.same(args[at], args[at + 4]) && cx.is_number(args[at]) && cx.is_pure(args[at]))
        && args[2..].iter().all(|&arg| cx.is_pure(arg))
    {
        args.truncate(6);
    }
    require(args.len() < before)?;
    cx.set_args(at, &args)
}

#[cfg(test)]
mod tests {
    use super::REWRITE;
    use crate::rewrite::testing::{applies, declines};

    #[test]
    fn the_last_item_is_deleted_by_default() {
        applies(&REWRITE, "q={1,2} deli(q,#q) ?#q", "q={1,2} deli(q) ?#q");
        declines(&REWRITE, "q={1,2} r={1} deli(q,#r) ?q[1]");
    }

    #[test]
    fn keeps_arguments_that_differ_from_the_default() {
        declines(&REWRITE, "pset(0,0,0) circfill(9,9,0) ?rnd(0),btn(0)");
    }
}
