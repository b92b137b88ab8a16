//! Replaces calls of builtins by operators and by shorter calls.

use super::prelude::*;

pub(super) static REWRITE: Rewrite = Rewrite {
    name: "builtin-shortcuts",
    summary: "`flr`, `peek`, `sub`, the bit functions and others become operators or shorter builtins.",
    example: ("?flr(rnd()/.3)", "?rnd()\\.3"),
    role: Role::Shrinks,
    reach: Reach::InPlace,
    propose: Propose::Expr(propose),
};

pub(super) static APPEND: Rewrite = Rewrite {
    name: "append-with-add",
    summary: "A store just past the end of a list becomes `add`.",
    example: ("q={}q[#q+1]=2?q[1]", "q={}add(q,2)?q[1]"),
    role: Role::Shrinks,
    reach: Reach::InPlace,
    propose: Propose::Stmt(append),
};

fn propose(cx: &mut Cx, at: ExprId) -> Option<()> {
    use Builtin::*;
    let (builtin, args) = cx.builtin_call(at)?;
    require(if builtin == Del { cx.stmt_call(cx.stmt_of(at)?) == Some(at) } else { cx.is_replaceable(at) })?;
    let are_numbers = args.iter().all(|&arg| cx.is_number(arg));
    let range = |at: usize| cx.value(args[at]).range;
    let new = match (builtin, &args[..]) {
        (Flr | Ceil, &[x]) if cx.is_whole(x) => x,
        (Flr, &[x]) if are_numbers => match cx[x] {
            Expr::Binary(BinOp::Div, a, b) if cx.is_plain(a) && cx.is_plain(b) => cx.binary(BinOp::FloorDiv, a, b),
            _ => {
                let (op, by) = [(BinOp::FloorDiv, 1), (BinOp::BitAnd, -1)][cx.choose(2)];
                cx.by(x, op, by)
            }
        },
        (Abs, &[x]) if are_numbers && range(0).lo >= Fixed::ZERO => x,
        (Bnot, &[x]) if are_numbers => cx.expr(Expr::Unary(UnOp::BitNot, x)),
        (Peek, &[x]) if are_numbers => cx.expr(Expr::Unary(UnOp::Peek, x)),
        (Peek2, &[x]) if are_numbers => cx.expr(Expr::Unary(UnOp::Peek2, x)),
        (Peek4, &[x]) if are_numbers => cx.expr(Expr::Unary(UnOp::Peek4, x)),
        (Time, []) => cx.call_builtin(T, &[])?,
        (Count, &[list]) if is_gapless(cx, list) => cx.expr(Expr::Unary(UnOp::Len, list)),
        (Del, &[list, item]) if is_first_item(cx, list, item) => {
            let first = cx.int(1);
            cx.call_builtin(Deli, &[list, first])?
        }
        (Tostr, &[x]) if cx.value(x).is(Kinds::STRING) || are_numbers && is_joined(cx, at) => x,
        (Sub, &[text, from, to]) if cx.same(from, to) && cx.is_pure(from) && is_inside(cx, text, from) => {
            cx.expr(Expr::Index(text, from))
        }
        (Min | Max, _) => clamp(cx, builtin, &args)?,
        (_, &[x, y]) if are_numbers => cx.binary(builtin.operator()?, x, y),
        _ => return None,
    };
    cx.replace_by(at, new)
}

fn is_gapless(cx: &Cx, list: ExprId) -> bool {
    cx.value(list).is(Kinds::TABLE)
        && cx.facts().values.tables_of(cx.value(list)).all(|table| !table.is_irregular && table.meta.is_empty())
}

fn is_first_item(cx: &Cx, list: ExprId, item: ExprId) -> bool {
    matches!(cx[item], Expr::Index(same, key) if cx.same(list, same) && cx.integer(key) == Some(1))
        && cx.is_pure(item)
        && is_gapless(cx, list)
}

fn is_joined(cx: &Cx, expr: ExprId) -> bool {
    cx.parent_expr(expr).is_some_and(
        |parent| matches!(cx[parent], Expr::Binary(BinOp::Concat, a, b) if cx.is_plain(a) && cx.is_plain(b)),
    )
}

/// Whether `position` is that of a character in every string that `text` can be.
fn is_inside(cx: &Cx, text: ExprId, position: ExprId) -> bool {
    let (values, value) = (&cx.facts().values, cx.value(text));
    let fits = |object| match object {
        Object::Text(id) => cx.value(position).range.is_within(1, values.text(cx.tree, id).len() as i32 + 1),
        _ => false,
    };
    value.is(Kinds::LITERAL) && cx.is_whole(position) && values.members(value.objects).all(fits)
}

/// `min` and `max` that cannot change their argument, or that nest to make a `mid`.
fn clamp(cx: &mut Cx, outer: Builtin, args: &[ExprId]) -> Option<ExprId> {
    let pair = |cx: &mut Cx, args: &[ExprId]| match *args {
        [x] => Some([x, cx.int(0)]),
        [x, y] => Some([x, y]),
        _ => None,
    };
    let [x, y] = pair(cx, args)?;
    let is_below = |cx: &Cx, a: ExprId, b: ExprId| {
        cx.is_number(a) && cx.is_number(b) && cx.value(a).range.hi <= cx.value(b).range.lo
    };
    let is_within = |cx: &Cx, a, b| if outer == Builtin::Min { is_below(cx, a, b) } else { is_below(cx, b, a) };
    for (subject, bound) in [(x, y), (y, x)] {
        if is_within(cx, subject, bound) && cx.is_pure(bound) {
            return Some(subject);
        }
        let opposite = if outer == Builtin::Min { Builtin::Max } else { Builtin::Min };
        let Some([a, b]) = cx.call_of(subject, opposite).and_then(|args| pair(cx, &args)) else { continue };
        for (inner, other) in [(a, b), (b, a)] {
            if is_within(cx, other, bound)
                && [other, bound].iter().all(|&limit| {
                    cx.is_literal(limit) || cx.is_pure(limit) && cx.commute(limit, inner) && cx.commute(inner, limit)
                })
            {
                let mut args = vec![inner, other, bound];
                args.sort_by_key(|&arg| cx.integer(arg) == Some(0));
                return cx.call_builtin(Builtin::Mid, &args);
            }
        }
    }
    None
}

fn append(cx: &mut Cx, at: StmtId) -> Option<()> {
    let (target, value) = cx.assignment(at)?;
    let Expr::Index(list, position) = cx[target] else { return None };
    let Expr::Binary(BinOp::Add, length, one) = cx[position] else { return None };
    require(cx.integer(one) == Some(1) && matches!(cx[length], Expr::Unary(UnOp::Len, same) if cx.same(list, same)))?;
    require(
        cx.is_plain(list)
            && cx.is_pure(position)
            && !cx.effects(at).fails_visibly
            && !cx.value(value).may_be(Kinds::NIL),
    )?;
    require(!cx.effects(position).reads.meets(&cx.effects(value).writes))?;
    let call = cx.builtin_stmt(Builtin::Add, &[list, value])?;
    cx.splice(at, &[call])
}

#[cfg(test)]
mod tests {
    use super::REWRITE;
    use crate::rewrite::testing::{applies, declines};

    #[test]
    fn keeps_grouping() {
        applies(&REWRITE, "?3*flr(rnd()/.4)", r"?3*(rnd()\.4)");
        applies(&REWRITE, "?min(max(rnd(-1),0),9)", "?mid(rnd(-1),9,0)");
    }

    #[test]
    fn the_first_item_needs_no_search() {
        applies(&REWRITE, "q={1,2} del(q,q[1]) ?q[1]", "q={1,2} deli(q,1) ?q[1]");
    }

    #[test]
    fn needs_the_builtin_and_numbers() {
        declines(&REWRITE, "q={1,2,1} del(q,q[3]) ?q[1]");
        declines(&REWRITE, "flr=sgn ?flr(rnd()/4)");
        declines(&REWRITE, "?flr(rnd{1.5,false})");
        declines(&REWRITE, "?max(rnd(9),min(rnd(9),rnd(9)))");
        declines(&REWRITE, "for i=0,3 do ?sub('abc',i,i)\nend");
    }
}
