//! Draws the same pixels with another call.

use super::prelude::*;
use super::print_codes::{is_invisible, leading_colour};
use crate::builtins::Coercion;

pub(super) static LINE: Rewrite = Rewrite {
    name: "continue-line",
    summary: "A line that starts where the last one ended gives only its end.",
    example: ("line(1,2,3,4)line(3,4,5,6)", "line(1,2,3,4)line(5,6)"),
    role: Role::Shrinks,
    reach: Reach::InPlace,
    propose: Propose::Stmt(line),
};

pub(super) static LEVEL: Rewrite = Rewrite {
    name: "level-lines",
    summary: "Lines that are all level or upright become rectangles, so that they can share a name or a \
              function with those.",
    example: ("line(1,2,9,2)line(3,1,3,7)", "rectfill(1,2,9,2)rectfill(3,1,3,7)"),
    role: Role::Gambles,
    reach: Reach::Alone,
    propose: Propose::Cart(level),
};

pub(super) static CLEAR: Rewrite = Rewrite {
    name: "fill-as-cls",
    summary: "A rectangle over the whole screen becomes `cls`, in a cart whose other state cannot tell them apart.",
    example: ("rectfill(0,0,127,127,1)", "cls(1)"),
    role: Role::Shrinks,
    reach: Reach::Apart,
    propose: Propose::Stmt(clear),
};

pub(super) static COVER: Rewrite = Rewrite {
    name: "paint-over",
    summary: "An `else` goes where one branch starts by filling a rectangle over all that the other draws.",
    example: (
        "if(btn(1))rectfill(0,0,4,4,8)else pset(2,2,1)\nflip()",
        "pset(2,2,1)if(btn(1))rectfill(0,0,4,4,8)\nflip()",
    ),
    role: Role::Shrinks,
    reach: Reach::Apart,
    propose: Propose::Stmt(cover),
};

fn line(cx: &mut Cx, at: StmtId) -> Option<()> {
    let (first, second) = (cx.call_of(cx.stmt_call(at)?, Builtin::Line)?, cx.stmt_call(cx.next(at)?)?);
    let args = cx.call_of(second, Builtin::Line).filter(|args| matches!(args.len(), 4 | 5))?;
    // A line of two points may only have stored its point, but that is then its end too.
    let end = first.get(if first.len() < 4 { 0..2 } else { 2..4 })?;
    require(
        end.iter().zip(&args).all(|(&a, &b)| cx.same(a, b) && cx.is_number(a))
            && first.iter().chain(&args).all(|&arg| cx.is_pure(arg)),
    )?;
    require(cx.effects_of_all(end).can_follow(&cx.effects(at)))?;
    cx.set_args(second, &args[2..])
}

/// The calls of some builtins, if they are all written out with exactly their arguments.
fn calls_of(cx: &Cx, is_wanted: impl Fn(Builtin) -> bool) -> Option<Vec<(ExprId, Builtin, Vec<ExprId>)>> {
    let spelt = |&(node, _): &(Node, Builtin)| {
        let Node::Expr(call) = node else { return None };
        cx.builtin_call(call).map(|(builtin, args)| (call, builtin, args.to_vec()))
    };
    cx.facts().calls.builtin_calls.iter().filter(|&&(_, builtin)| is_wanted(builtin)).map(spelt).collect()
}

fn level(cx: &mut Cx) -> Option<()> {
    // With every line gone, nothing can go on from where one ended.
    let lines = calls_of(cx, |builtin| builtin == Builtin::Line)?;
    require(!cx.facts().reads_registers() && !cx.facts().pokes(0x5f34..=0x5f34))?;
    for (_, _, args) in &lines {
        let is_near = |&at: &ExprId| cx.is_number(at) && cx.range_at(at, 9).is_within(-8000, 8000);
        let is_level = |axis: usize| {
            cx.same(args[axis], args[axis + 2]) && args[axis..axis + 3].iter().all(|&arg| cx.is_pure(arg))
        };
        require(args.len() >= 4 && args[..4].iter().all(is_near) && (is_level(0) || is_level(1)))?;
    }
    for (call, ..) in lines {
        let Expr::Call(callee, ..) = cx[call] else { return None };
        let rectfill = cx.builtin(Builtin::Rectfill)?;
        cx.replace_by(callee, rectfill)?;
    }
    Some(())
}

/// Whether everything drawn brings its own colour, and every print its own place.
fn ignores_pen(cx: &Cx) -> bool {
    let pen = |builtin: Builtin| builtin.info().params.iter().position(|param| param.coercion == Coercion::Pen);
    let reads_pen = |builtin: Builtin| pen(builtin).is_some() || builtin == Builtin::Sset || builtin == Builtin::Color;
    let brings_colour = |(_, builtin, args): &(ExprId, Builtin, Vec<ExprId>)| match (builtin, &args[..]) {
        (Builtin::Print, &[text]) => cx.tree.text(text).is_some_and(is_invisible),
        (Builtin::Print, &[text, _, _]) => leading_colour(cx, text).is_some(),
        (Builtin::Color, _) => false,
        _ => args.get(pen(*builtin).unwrap_or(2)).is_some_and(|&colour| !cx.value(colour).may_be(Kinds::NIL)),
    };
    !cx.facts().reads_registers() && calls_of(cx, reads_pen).is_some_and(|calls| calls.iter().all(brings_colour))
}

fn cover(cx: &mut Cx, at: StmtId) -> Option<()> {
    let Stmt::If(test, then, otherwise) = cx[at] else { return None };
    let is_swapped = cx.either();
    let (over, under) = if is_swapped { (otherwise, then) } else { (then, otherwise) };
    let (over, under) = (cx[over].to_vec(), cx[under].to_vec());
    let fill = cx.call_of(cx.stmt_call(*over.first()?)?, Builtin::Rectfill).filter(|args| args.len() == 5)?;
    // A coordinate that wraps is off the screen, unless it makes the rectangle span the screen.
    let is_inside = |at: ExprId, axis: usize| {
        let sides = cx.distance(fill[axis], at).zip(cx.distance(at, fill[axis + 2]));
        sides.is_some_and(|(before, after)| before.signum() * after.signum() >= 0 && (before + after).abs() < 1000)
    };
    let is_covered = |&stmt: &StmtId| {
        let (builtin, args) = cx.builtin_call(cx.stmt_call(stmt)?)?;
        require(matches!((builtin, args.len()), (Builtin::Pset, 3) | (Builtin::Rect | Builtin::Rectfill, 5)))?;
        require(args[..args.len() - 1].iter().enumerate().all(|(index, &at)| is_inside(at, index % 2)))?;
        require(cx.effects_of_all(&args).is_harmless())
    };
    require(!under.is_empty() && under.iter().all(|stmt| is_covered(stmt).is_some()))?;
    let mut before = cx.effects_of_all(&fill);
    before.add(&cx.effects(test));
    require(before.is_pure() && before.can_follow(&cx.effects_of_all(&under)))?;
    let facts = cx.facts();
    require(
        facts.calls.has_frames
            && ![Builtin::Camera, Builtin::Fillp].into_iter().any(|builtin| facts.calls.uses(builtin))
            && !facts.pokes(0x5f28..=0x5f7f)
            && ignores_pen(cx),
    )?;
    let test = if is_swapped { cx.negation(test, false) } else { test };
    let rest = cx.branch(test, &over, &[]);
    cx.splice(at, &[&under[..], &[rest]].concat())
}

fn clear(cx: &mut Cx, at: StmtId) -> Option<()> {
    let &[left, top, right, bottom, colour] = &cx.call_of(cx.stmt_call(at)?, Builtin::Rectfill)?[..] else {
        return None;
    };
    let within =
        |edge: ExprId, range: std::ops::RangeInclusive<i32>| cx.integer(edge).is_some_and(|edge| range.contains(&edge));
    require(
        [left, top].iter().all(|&edge| within(edge, -999..=0))
            && [right, bottom].iter().all(|&edge| within(edge, 127..=999)),
    )?;
    let facts = cx.facts();
    let moves_or_recolours = [Builtin::Camera, Builtin::Clip, Builtin::Pal, Builtin::Fillp, Builtin::Cursor];
    require(!moves_or_recolours.into_iter().any(|builtin| facts.calls.uses(builtin)) && !facts.pokes(0x5f00..=0x5f7f))?;
    // `cls` leaves the pen alone and homes the cursor.
    require(ignores_pen(cx) && cx.is_number(colour))?;
    let clearing = cx.builtin_stmt(Builtin::Cls, &[colour])?;
    cx.splice(at, &[clearing])
}

#[cfg(test)]
mod tests {
    use super::{CLEAR, COVER, LEVEL, LINE};
    use crate::rewrite::testing::{applies, declines};

    #[test]
    fn only_what_is_surely_painted_over_is_drawn_in_any_case() {
        let cart = |code: &str| format!("x=rnd(99) {code}\nflip()");
        let (fill, dot) = ("rectfill(x,0,x+4,4,8)", "pset(2+x,2,1)");
        applies(&COVER, &cart(&format!("if(x<9){dot} else {fill}")), &cart(&format!("{dot} if(x>=9){fill}")));
        declines(&COVER, &cart(&format!("if(x<9)pset(x+5,2,1) else {fill}")));
        declines(&COVER, &cart(&format!("if(x<9)pset(x,2,rnd(9)) else {fill}")));
        declines(&COVER, &cart(&format!("if(pget(9,2)<1){dot} else {fill}")));
        declines(&COVER, &cart(&format!("fillp(░) if(x<9){dot} else {fill}")));
        declines(&COVER, &cart(&format!("if(x<9){dot} else {fill}\npset(0,9)")));
    }

    #[test]
    fn a_line_can_depend_on_a_value_from_before_another() {
        let cart = |name: &str| format!("y=rnd(9) {name}(1,2,9,2) {name}(3,y,9,y)");
        applies(&LEVEL, &cart("line"), &cart("rectfill"));
    }

    #[test]
    fn state_that_the_other_call_leaves_must_not_be_needed() {
        declines(&LINE, "x=1 line(0,0,x,4) x=2 line(x,4,5,6)");
        declines(&LEVEL, "line(1,2,9,2) line(5,5)");
        declines(&CLEAR, "rectfill(0,0,127,127,1) pset(1,1)");
        declines(&CLEAR, "camera(9) rectfill(0,0,127,127,1)");
    }
}
