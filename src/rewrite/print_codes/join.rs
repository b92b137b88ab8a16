//! Joins two prints into one.

use super::cursor::{Cursor, digit};
use super::{has_plain_printing, leading_colour};
use crate::analysis::Range;
use crate::rewrite::prelude::*;

pub(in crate::rewrite) static JOIN: Rewrite = Rewrite {
    name: "join-prints",
    summary: "Two prints at constant places become one, with codes that move the cursor and set the colour. \
              The first may move past drawing that is elsewhere on the screen.",
    example: ("?'a',9,9,7\n?'b',9,15,8\nflip()", "?'a\\n\\f8b',9,9,7\nflip()"),
    role: Role::Shrinks,
    reach: Reach::Apart,
    propose: Propose::Stmt(join),
};

/// At most this many statements may stand between the two.
const MOST_BETWEEN: usize = 4;

/// How far the second coordinate is from the first, if that is constant and both stay near the screen.
fn distance(cx: &Cx, first: ExprId, second: ExprId) -> Option<i32> {
    // The margin is one byte.
    require(cx.value(first).range.is_within(0, 128))?;
    cx.distance(first, second)
}

/// What is joined to make some text.
fn parts_of(cx: &Cx, text: ExprId) -> Vec<ExprId> {
    match cx[text] {
        Expr::Binary(BinOp::Concat, head, rest) => [parts_of(cx, head), parts_of(cx, rest)].concat(),
        _ => vec![text],
    }
}

/// Whether the camera is at rest at `stmt`. Only then is it known where a jump lands.
fn has_no_camera(cx: &Cx, stmt: StmtId) -> bool {
    let is_reset = |(block, at): (BlockId, usize)| {
        let may_move = |&&stmt: &&StmtId| cx.effects(stmt).state_writes.meets(State::DRAW) || cx.has_labels(&[stmt]);
        let last = cx[block][..at].iter().rev().take(20).find(may_move);
        last.and_then(|&last| cx.call_of(cx.stmt_call(last)?, Builtin::Camera)).is_some_and(|args| args.is_empty())
    };
    !cx.facts().calls.uses(Builtin::Camera) && !cx.facts().pokes(0x5f28..=0x5f2b)
        || cx.place(stmt).is_some_and(is_reset)
}

/// Whether a print with these arguments, whose text has this extent, can wait until after some other statements.
fn can_wait(cx: &Cx, args: &[ExprId], extent: [(i32, i32); 2], between: &[StmtId]) -> bool {
    let side = |axis: usize| {
        cx.value(args[axis + 1]).range.floor().apply(BinOp::Add, Range::whole(extent[axis].0, extent[axis].1))
    };
    let effects = cx.effects_of_all(between);
    !(effects.jumps || effects.hangs || effects.fails_visibly)
        && extent.iter().all(|&(from, to)| to - from < 30000)
        && cx.effects_of_all(args).can_follow(&effects)
        && cx.draws_outside(between, [side(0), side(1)])
}

fn join(cx: &mut Cx, at: StmtId) -> Option<()> {
    let print = |stmt| cx.call_of(cx.stmt_call(stmt)?, Builtin::Print).filter(|args| matches!(args.len(), 3 | 4));
    let (mut first, (block, position)) = (print(at)?, cx.place(at)?);
    let later = cx[block][position + 1..].iter().take(MOST_BETWEEN + 1).copied().collect::<Vec<_>>();
    let (gap, second) = later.iter().enumerate().find_map(|(gap, &stmt)| Some((gap, print(stmt)?)))?;
    // Without frames, each change to the screen is seen by itself.
    require(cx.facts().calls.has_frames)?;
    let (mut head, mut tail) = (parts_of(cx, first[0]), parts_of(cx, second[0]));
    let origin = |args: &[ExprId]| cx.integer(args[1]).zip(cx.integer(args[2])).filter(|_| has_no_camera(cx, at));
    let cursor = Cursor::START.past_parts(cx, &head, origin(&first))?;
    let (dx, dy) = (distance(cx, first[1], second[1])?, distance(cx, first[2], second[2])?);
    Cursor::START.past_parts(cx, &tail, origin(&second))?;
    // A new line goes back to the first print's margin, which is only right if the second's is the same.
    let has_lines = tail.iter().any(|&part| cx.tree.text(part).is_some_and(|text| text.contains(&b'\n')));
    require(!has_lines || dx == 0 && !cursor.has_jumped)?;
    let (call, settings) = (cx.stmt_call(at)?, cx.effects_of_all(&[&first[1..], &second[1..]].concat()));
    require(
        settings.is_pure()
            && settings.can_follow(&cx.effects_of_all(&[first[0], second[0]]))
            && cx.own_effects(call).can_follow(&cx.effects_of_all(&second))
            && has_plain_printing(cx),
    )?;
    let has_colour = |args: &[ExprId]| {
        args.get(3).is_some_and(|&colour| cx.is_number(colour)) || leading_colour(cx, args[0]).is_some()
    };
    require(
        gap == 0 || has_colour(&first) && has_colour(&second) && can_wait(cx, &first, cursor.extent, &later[..gap]),
    )?;
    let mut codes = cursor.way_to((dx, dy), origin(&first).filter(|_| !has_lines))?;
    let (pen, leading) =
        (cursor.pen.or(first.get(3).and_then(|&colour| cx.integer(colour))), leading_colour(cx, second[0]));
    if let Some(&colour) = second.get(3) {
        let is_kept = cursor.pen.is_none() && first.get(3).is_some_and(|&old| cx.same(old, colour));
        if !is_kept && (pen.is_none() || pen != cx.integer(colour)) {
            codes.extend([12, digit(cx.integer(colour).filter(|colour| (0..16).contains(colour))?)?]);
        }
    }
    let repeated = if second.len() == 3 && leading.is_some() && leading == pen { 2 } else { 0 };
    let is_constant = |part: &mut ExprId| matches!(cx[*part], Expr::Str(_));
    tail.reverse();
    let [before, after] = [head.pop_if(is_constant), tail.pop_if(is_constant)];
    let [before, after] = [before, after].map(|part| part.and_then(|part| cx.tree.text(part)).unwrap_or_default());
    let middle = [before, &codes, &after[repeated..]].concat();
    tail.push(cx.string(&middle));
    first[0] =
        tail.into_iter().chain(head.into_iter().rev()).reduce(|rest, part| cx.binary(BinOp::Concat, part, rest))?;
    cx.splice_run(at, gap + 2, &[&later[..gap], &[at]].concat())?;
    cx.set_args(call, &first)
}

#[cfg(test)]
mod tests {
    use super::JOIN;
    use crate::rewrite::testing::{applies, declines};

    #[test]
    fn moves_sideways_and_joins_numbers() {
        applies(&JOIN, "?'ab',9,9\n?@0,20,8\nflip()", "?'ab\\+jf'..@0,9,9\nflip()");
        applies(&JOIN, "?@0,2,2\n?'b',88,4\nflip()", "?@0 ..'\\^jm1b',2,2\nflip()");
    }

    #[test]
    fn the_second_text_is_made_before_the_first_is_shown() {
        applies(&JOIN, "?stat(1),2,2\n?rnd(),2,8\nflip()", "?stat(1)..'\\n'..rnd(),2,2\nflip()");
        declines(&JOIN, "?1,2,2\n?pget(2,2),2,8\nflip()");
        declines(&JOIN, "c=7 function f() c=8 return 1 end ?1,2,2,c\n?f(),2,8,c\nflip()");
    }

    #[test]
    fn the_cursor_must_not_show() {
        declines(&JOIN, "?'a',9,9\n?'b',20,9\n?'c'\nflip()");
    }

    #[test]
    fn the_first_moves_past_what_is_drawn_elsewhere() {
        let cart = |code: &str| format!("function f(y) n=y*2 rectfill(0,n,99,n+3,8) end f(rnd(64)) {code} flip()");
        applies(&JOIN, &cart("?'a',9,9,7\nf(8) ?'\\f7b',13,9\n"), &cart("f(8) ?'ab',9,9,7\n"));
        declines(&JOIN, &cart("?'a',9,9,7\nf(3) ?'b',13,9,7\n"));
        declines(&JOIN, &cart("?'a\\nc',9,9,7\nf(8) ?'b',13,9,7\n"));
        declines(&JOIN, &cart("?'a',9,9,7\nf(8) ?'b',13,9\n"));
        declines(&JOIN, &cart("?'a',9,9,7\npset(0,0) ?'b',13,9,7\n"));
        declines(&JOIN, &cart("?'a',9,9,7\npal(7,1) ?'b',13,9,7\n"));
        declines(&JOIN, &cart("?'a',9,9,7\nk=20 for i=1,2 do f(k) k=4 end ?'b',13,9,7\n"));
        declines(&JOIN, &cart("k=rnd() ?k,9,9,7\nk+=1 ?k,2,30,7\n"));
    }
}
