//! Moves colours between the pen and the calls that draw.

use super::prelude::*;
use crate::analysis::Effects;
use crate::builtins::Coercion;

pub(super) static SAME: Rewrite = Rewrite {
    name: "same-colour",
    summary: "A colour is left out where the pen is known to have it already.",
    example: ("pset(1,1,7)pset(2,2,7)", "pset(1,1,7)pset(2,2)"),
    role: Role::Shrinks,
    reach: Reach::Apart,
    propose: Propose::Stmt(pen),
};

pub(super) static ARGUMENT: Rewrite = Rewrite {
    name: "colour-as-argument",
    summary: "A call of `color` becomes an argument of the drawing that follows it.",
    example: ("color(7)pset(1,1)pset(2,2)", "pset(1,1,7)pset(2,2)"),
    role: Role::Shrinks,
    reach: Reach::Apart,
    propose: Propose::Stmt(pass_colour),
};

/// The colour that a call is given, with the arguments before it.
fn colour(cx: &Cx, call: ExprId) -> Option<(Builtin, Vec<ExprId>, ExprId)> {
    let (builtin, args) = cx.builtin_call(call)?;
    let (&last, rest) = args.split_last()?;
    let is_colour = cx.coercion(last) == Some(Coercion::Pen) || builtin == Builtin::Color && rest.is_empty();
    require(is_colour && !(builtin == Builtin::Line && rest.is_empty()) && cx.is_number(last))?;
    Some((builtin, rest.to_vec(), last))
}

/// Whether the pen has a call's colour after it. Whether a shape that is wholly off the screen sets it is not known.
fn surely_sets_pen(cx: &Cx, builtin: Builtin, args: &[ExprId]) -> bool {
    let facts = cx.facts();
    let keeps_pen = |object| !matches!(object, Object::Text(text) if facts.values.text(cx.tree, text).contains(&12));
    let is_on_screen =
        |point: &[ExprId]| point.iter().all(|&at| cx.is_number(at) && cx.value(at).range.is_within(0, 128));
    match builtin {
        Builtin::Color | Builtin::Cursor => true,
        Builtin::Print => {
            let text = cx.value(args[0]);
            let is_plain = |expr: ExprId| cx.tree.text(expr).is_none_or(|text| !text.contains(&12));
            let is_spelt_out = cx.exprs_in(args[0]).into_iter().all(|part| {
                is_plain(part)
                    && (matches!(cx[part], Expr::Binary(BinOp::Concat, ..)) || !cx.value(part).may_be(Kinds::BUILT))
            });
            facts.values.prints_harmlessly(cx.tree, text)
                && is_spelt_out
                && cx
                    .exprs_in(args[0])
                    .into_iter()
                    .all(|part| facts.values.members(cx.value(part).objects).all(keeps_pen))
        }
        _ => {
            let corners = if matches!(builtin, Builtin::Line | Builtin::Rect | Builtin::Rectfill) { 2 } else { 1 };
            !facts.calls.uses(Builtin::Camera)
                && !facts.pokes(0x5f28..=0x5f2b)
                && args.chunks_exact(2).take(corners).any(is_on_screen)
        }
    }
}

/// Whether all that may set the pen in `node` sets it to `wanted`.
fn keeps_colour(cx: &Cx, node: Node, wanted: ExprId) -> bool {
    !cx.tree.any(node, |inner| match inner {
        Node::Expr(expr) if cx.own_effects(expr).state_writes.meets(State::PEN) => {
            let is_harmless_print = cx
                .call_of(expr, Builtin::Print)
                .is_some_and(|args| matches!(args.len(), 1 | 3) && surely_sets_pen(cx, Builtin::Print, &args));
            !is_harmless_print
                && !colour(cx, expr).is_some_and(|(builtin, args, colour)| {
                    cx.same(colour, wanted) && (builtin != Builtin::Print || surely_sets_pen(cx, builtin, &args))
                })
        }
        Node::Stmt(stmt) => {
            matches!(cx[stmt], Stmt::Label(_))
                || cx.fresh(stmt).is_none()
                || cx.facts().values.callees(inner) != Default::default()
                    && cx.effects(stmt).state_writes.meets(State::PEN)
                    && !matches!(cx[stmt], Stmt::ForIn(..))
        }
        _ => false,
    })
}

fn pen(cx: &mut Cx, at: StmtId) -> Option<()> {
    let call = cx.stmt_call(at)?;
    let (builtin, args, wanted) = colour(cx, call)?;
    require(builtin != Builtin::Cursor && !cx.facts().pokes(0x5f34..=0x5f34) && cx.is_pure(wanted))?;
    let (reads, mut between) = (cx.effects(wanted), cx.effects_of_all(&args));
    require(!between.state_writes.meets(State::PEN))?;
    let mut stmt = at;
    loop {
        let (block, position) = cx.place(stmt)?;
        for &earlier in cx[block][..position].iter().rev() {
            let setter = cx.stmt_call(earlier).and_then(|call| colour(cx, call));
            if let Some((builtin, _, _)) =
                setter.filter(|(builtin, args, colour)| cx.same(*colour, wanted) && surely_sets_pen(cx, *builtin, args))
            {
                between.add(&Effects { state_writes: builtin.info().writes, ..Effects::default() });
                require(reads.can_follow(&between))?;
                return if cx.call_of(call, Builtin::Color).is_some() {
                    cx.splice(at, &[])
                } else {
                    cx.set_args(call, &args)
                };
            }
            require(keeps_colour(cx, earlier.into(), wanted))?;
            between.add(&cx.effects(earlier));
        }
        stmt = cx.outer(stmt)?;
        let around = if let Stmt::If(test, ..) = cx[stmt] { test.into() } else { Node::from(stmt) };
        require(
            keeps_colour(cx, around, wanted)
                && cx.tree.declared(stmt.into()).iter().all(|&var| !cx.mentions(wanted, var)),
        )?;
        between.add(&cx.effects(around));
    }
}

fn pass_colour(cx: &mut Cx, at: StmtId) -> Option<()> {
    let &[colour] = &cx.call_of(cx.stmt_call(at)?, Builtin::Color)?[..] else { return None };
    let call = cx.stmt_call(cx.next(at)?)?;
    let (builtin, mut args) = cx.builtin_call(call)?;
    require(builtin.info().params.get(args.len())?.coercion == Coercion::Pen && builtin != Builtin::Cursor)?;
    require(builtin == Builtin::Print || surely_sets_pen(cx, builtin, &args))?;
    require(cx.is_number(colour) && !cx.facts().pokes(0x5f34..=0x5f34))?;
    require(cx.effects(at).can_follow(&cx.effects_of_all(&args)))?;
    args.push(colour);
    cx.splice(at, &[])?;
    cx.set_args(call, &args)
}

#[cfg(test)]
mod tests {
    use super::{ARGUMENT, SAME};
    use crate::rewrite::testing::{applies, declines};

    #[test]
    fn the_pen_lasts_through_branches_and_loops() {
        applies(&SAME, "?1,0,0,7\nfor i=1,2 do pset(i,9,7) end", "?1,0,0,7\nfor i=1,2 do pset(i,9) end");
    }

    #[test]
    fn the_pen_must_surely_have_the_colour() {
        declines(&SAME, "function f() pset(9,9,10) end pset(0,0,8) f() pset(1,0,8)");
        declines(&SAME, "color(7) for i=1,2 do pset(i,1,7) pset(i,2,8) end");
        declines(&SAME, "?'\\f8a',0,0,7\npset(1,1,7)");
        declines(&SAME, "pset(-5,-5,7) pset(1,1,7)");
        declines(&ARGUMENT, "color(7) pset(-5,-5) pset(1,1)");
        declines(&ARGUMENT, "color(7) ?color(),1,1");
        declines(&ARGUMENT, "color(7) circ(1,1)");
    }
}
