//! Uses P8SCII control codes for what calls would do: colours, positions, pokes, and the end of a frame.

use super::prelude::*;
use crate::analysis::Effects;

pub(super) static JOIN: Rewrite = Rewrite {
    name: "join-prints",
    summary: "Two prints at constant places become one, with codes that move the cursor and set the colour.",
    example: ("?'a',9,9,7\n?'b',9,15,8\nflip()", "?'a\\n\\f8b',9,9,7\nflip()"),
    role: Role::Shrinks,
    reach: Reach::Apart,
    propose: Propose::Stmt(join),
};

pub(super) static COLOUR: Rewrite = Rewrite {
    name: "colour-as-code",
    summary: "The colour of a print goes into its text.",
    example: ("?'a',9,9,12", "?'\\fca',9,9"),
    role: Role::Closes,
    reach: Reach::Apart,
    propose: Propose::Stmt(colour),
};

pub(super) static POKE: Rewrite = Rewrite {
    name: "poke-as-code",
    summary: "Constant pokes, and constant palettes for the display, become a print that pokes.",
    example: ("poke(0x5f2c,3)flip()", "?'\\^!5f2c\\3'\nflip()"),
    role: Role::Closes,
    reach: Reach::Alone,
    propose: Propose::Stmt(poke),
};

pub(super) static FRAME: Rewrite = Rewrite {
    name: "flip-and-clear-as-code",
    summary: "A `flip` and the `cls` that starts the next frame become one print.",
    example: ("::_::cls()pset(rnd(9),1)flip()goto _", "::_::pset(rnd(9),1)?'\\^1\\^c'\ngoto _"),
    role: Role::Closes,
    reach: Reach::Alone,
    propose: Propose::Stmt(frame),
};

/// The character for a parameter from 0 to 35.
fn digit(value: i32) -> Option<u8> {
    char::from_digit(u32::try_from(value).ok()?, 36).map(|digit| digit as u8)
}

/// Whether no print depends on where an earlier one left the cursor, and text has its usual size.
fn has_plain_printing(cx: &Cx) -> bool {
    let facts = cx.facts();
    let has_place = |call: ExprId| match cx[call] {
        Expr::Call(_, args, _) if facts.values.callees(call.into()).indirect.is_empty() => {
            args.len() > 2 && cx[args][1..3].iter().all(|&at| cx.is_number(at))
                || cx[args]
                    .first()
                    .and_then(|&text| cx.tree.text(text))
                    .is_some_and(|text| matches!(text, [6, b'!', ..] | [6, b'1', 6, b'c'] | [6, b'1', 6, b'c', _]))
        }
        _ => false,
    };
    let is_placed = |&(node, builtin): &(Node, Builtin)| {
        builtin != Builtin::Print
            || matches!(node, Node::Expr(call) if has_place(call) || cx.tree.expr_note(call).span.is_empty())
    };
    facts.calls.builtin_calls.iter().all(is_placed)
        && !facts.calls.uses(Builtin::Cursor)
        && !facts.reads_registers()
        && ![0x5f24..=0x5f27, 0x5f34..=0x5f34, 0x5f36..=0x5f36, 0x5f58..=0x5f5b]
            .into_iter()
            .any(|registers| facts.pokes(registers))
}

/// Where some text leaves the cursor, from where it began, and the last colour that it sets.
#[derive(Clone, Copy)]
struct Cursor {
    /// Unknown after text of unknown length.
    x: Option<i32>,
    y: i32,
    pen: Option<i32>,
    /// What a jump does to the margin is not known, so no new line may follow one.
    has_jumped: bool,
}

impl Cursor {
    const START: Self = Self { x: Some(0), y: 0, pen: None, has_jumped: false };

    /// Follows the codes that are written here. A jump can be followed only from a known `origin`.
    fn past(mut self, text: &[u8], origin: Option<(i32, i32)>) -> Option<Self> {
        let mut bytes = text.iter().copied();
        while let Some(byte) = bytes.next() {
            require(byte != 6 || bytes.next() == Some(b'j'))?;
            let mut parameter = || {
                char::from(bytes.next().filter(|byte| !byte.is_ascii_uppercase())?)
                    .to_digit(36)
                    .map(|value| value as i32)
            };
            let (dx, dy) = match byte {
                3 => (parameter()? - 16, 0),
                4 => (0, parameter()? - 16),
                5 => (parameter()? - 16, parameter()? - 16),
                6 => {
                    (self.x, self.y) = (Some(4 * parameter()? - origin?.0), 4 * parameter()? - origin?.1);
                    self.has_jumped = true;
                    continue;
                }
                b'\n' if !self.has_jumped => {
                    self.x = Some(0);
                    (0, 6)
                }
                12 => {
                    self.pen = Some(parameter()?);
                    continue;
                }
                ..16 => return None,
                _ => (if byte < 128 { 4 } else { 8 }, 0),
            };
            (self.x, self.y) = (self.x.map(|x| x + dx), self.y + dy);
        }
        Some(self)
    }

    /// Past constants and numbers that are joined.
    fn past_parts(self, cx: &Cx, parts: &[ExprId], origin: Option<(i32, i32)>) -> Option<Self> {
        parts.iter().try_fold(self, |cursor, &part| match cx[part] {
            Expr::Str(text) => cursor.past(&cx[text], origin),
            _ => cx.is_number(part).then_some(Self { x: None, ..cursor }),
        })
    }

    /// The shortest codes that go on to this place, from where the text began.
    fn way_to(self, (dx, dy): (i32, i32), origin: Option<(i32, i32)>) -> Option<Vec<u8>> {
        let by_lines = (1..if self.has_jumped { 1 } else { 6 })
            .filter_map(|lines| Some([vec![b'\n'; lines as usize], movement(dx, dy - self.y - 6 * lines)?].concat()));
        let by_jump = origin.and_then(|(left, top)| {
            let (x, y) = (left + dx, top + dy);
            Some([vec![6, b'j', digit(x.div_euclid(4))?, digit(y.div_euclid(4))?], movement(x % 4, y % 4)?].concat())
        });
        let ways = by_lines.chain(self.x.and_then(|x| movement(dx - x, dy - self.y))).chain(by_jump);
        ways.min_by_key(|codes| codes.len() + codes.iter().filter(|&&code| code == b'\n').count())
    }
}

/// The codes that move the cursor by this much.
fn movement(mut dx: i32, mut dy: i32) -> Option<Vec<u8>> {
    let mut codes = Vec::new();
    while (dx, dy) != (0, 0) {
        let (x, y) = (dx.clamp(-16, 19), dy.clamp(-16, 19));
        match (x, y) {
            (4, 0) => codes.push(b' '),
            (_, 0) => codes.extend([3, digit(x + 16)?]),
            (0, _) => codes.extend([4, digit(y + 16)?]),
            _ => codes.extend([5, digit(x + 16)?, digit(y + 16)?]),
        }
        (dx, dy) = (dx - x, dy - y);
        require(codes.len() < 40)?;
    }
    Some(codes)
}

/// A coordinate as something plus a whole number.
fn offset(cx: &Cx, coordinate: ExprId) -> (Option<ExprId>, i32) {
    let parts = match cx[coordinate] {
        Expr::Binary(BinOp::Add, base, by) => cx.integer(by).map(|by| (Some(base), by)),
        Expr::Binary(BinOp::Sub, base, by) => cx.integer(by).map(|by| (Some(base), -by)),
        _ => cx.integer(coordinate).map(|at| (None, at)),
    };
    parts.unwrap_or((Some(coordinate), 0))
}

/// How far the second coordinate is from the first, if that is constant and both stay near the screen.
fn distance(cx: &Cx, first: ExprId, second: ExprId) -> Option<i32> {
    let ((a, from), (b, to)) = (offset(cx, first), offset(cx, second));
    let is_same_base = a.zip(b).map_or(a == b, |(a, b)| cx.same(a, b) && cx.is_pure(a));
    // The margin is one byte.
    (is_same_base && cx.is_number(first) && cx.value(first).range.is_within(0, 128)).then_some(to - from)
}

/// The constant text that an expression starts with, and what is joined on to it.
fn leading_text(cx: &Cx, text: ExprId) -> Option<(Vec<u8>, Option<ExprId>)> {
    match cx[text] {
        Expr::Str(constant) => Some((cx[constant].to_vec(), None)),
        Expr::Binary(BinOp::Concat, head, rest) if matches!(cx[head], Expr::Str(_)) && cx.is_plain(rest) => {
            Some((cx.tree.text(head)?.to_vec(), Some(rest)))
        }
        _ => cx.value(text).is(Kinds::NUMBER | Kinds::STRING).then_some((Vec::new(), Some(text))),
    }
}

/// What is joined to make some text.
fn parts_of(cx: &Cx, text: ExprId) -> Vec<ExprId> {
    match cx[text] {
        Expr::Binary(BinOp::Concat, head, rest) => [parts_of(cx, head), parts_of(cx, rest)].concat(),
        _ => vec![text],
    }
}

fn with_text(cx: &mut Cx, constant: &[u8], rest: Option<ExprId>) -> ExprId {
    let constant = cx.string(constant);
    rest.map_or(constant, |rest| cx.binary(BinOp::Concat, constant, rest))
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

fn join(cx: &mut Cx, at: StmtId) -> Option<()> {
    let (call, next) = (cx.stmt_call(at)?, cx.next(at)?);
    let (mut first, second) = (cx.call_of(call, Builtin::Print)?, cx.call_of(cx.stmt_call(next)?, Builtin::Print)?);
    require(matches!((first.len(), second.len()), (3 | 4, 3 | 4)))?;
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
    require(
        first.iter().chain(&second).all(|&arg| cx.is_pure(arg))
            && cx.effects_of_all(&second).can_follow(&cx.own_effects(call))
            && has_plain_printing(cx),
    )?;
    let mut codes = cursor.way_to((dx, dy), origin(&first).filter(|_| !has_lines))?;
    if let Some(&colour) = second.get(3) {
        let is_set = cursor.pen.map_or_else(
            || first.get(3).is_some_and(|&old| cx.same(old, colour)),
            |pen| cx.integer(colour) == Some(pen),
        );
        if !is_set {
            codes.extend([12, digit(cx.integer(colour).filter(|colour| (0..16).contains(colour))?)?]);
        }
    }
    let is_constant = |part: &mut ExprId| matches!(cx[*part], Expr::Str(_));
    tail.reverse();
    let [before, after] = [head.pop_if(is_constant), tail.pop_if(is_constant)];
    let [before, after] = [before, after].map(|part| part.and_then(|part| cx.tree.text(part)).unwrap_or_default());
    let middle = [before, &codes, after].concat();
    tail.push(cx.string(&middle));
    first[0] =
        tail.into_iter().chain(head.into_iter().rev()).reduce(|rest, part| cx.binary(BinOp::Concat, part, rest))?;
    cx.splice(next, &[])?;
    cx.set_args(call, &first)
}

fn colour(cx: &mut Cx, at: StmtId) -> Option<()> {
    let call = cx.stmt_call(at)?;
    let mut args = cx.call_of(call, Builtin::Print).filter(|args| matches!(args.len(), 2 | 4))?;
    let colour = digit(cx.integer(args.pop()?).filter(|colour| (0..16).contains(colour))?)?;
    let (text, rest) =
        leading_text(cx, args[0]).filter(|(text, _)| !text.is_empty() && !cx.facts().pokes(0x5f34..=0x5f34))?;
    args[0] = with_text(cx, &[&[12, colour], &text[..]].concat(), rest);
    cx.set_args(call, &args)
}

/// The address and the bytes that a statement pokes, if they are constant.
fn poked(cx: &Cx, stmt: StmtId) -> Option<(i32, Vec<u8>)> {
    let (builtin, args) = cx.builtin_call(cx.stmt_call(stmt)?)?;
    let byte = |expr| cx.numeral(expr).map(|value| value.to_int() as u8);
    match (builtin, &args[..]) {
        (Builtin::Poke | Builtin::Poke2 | Builtin::Poke4, [address, values @ ..]) if !values.is_empty() => {
            let width = [Builtin::Poke, Builtin::Poke2]
                .iter()
                .position(|&narrow| narrow == builtin)
                .map_or(0..4, |at| 2..3 + at);
            let raws = values.iter().map(|&value| cx.numeral(value)).collect::<Option<Vec<_>>>()?;
            Some((
                cx.integer(*address)? & 0xffff,
                raws.into_iter().flat_map(|raw| raw.0.to_le_bytes()[width.clone()].to_vec()).collect(),
            ))
        }
        (Builtin::Pal, &[colour, shown, one]) if cx.integer(one) == Some(1) => {
            Some((0x5f10 + cx.integer(colour).filter(|colour| (0..16).contains(colour))?, vec![byte(shown)? & 0x8f]))
        }
        (Builtin::Pal, &[table, one]) if cx.integer(one) == Some(1) => {
            let Expr::Table(fields) = cx[table] else { return None };
            let mut colours = cx[fields]
                .iter()
                .map(|field| byte(field.value).filter(|_| field.key.is_none()).map(|colour| colour & 0x8f))
                .collect::<Option<Vec<u8>>>()?;
            require(colours.len() <= 16)?;
            // The sixteenth goes round to colour 0.
            let is_whole = colours.len() == 16;
            colours.rotate_right(usize::from(is_whole));
            Some((0x5f11 - i32::from(is_whole), colours))
        }
        _ => None,
    }
}

fn poke(cx: &mut Cx, at: StmtId) -> Option<()> {
    let (address, mut bytes) = poked(cx, at)?;
    let (mut count, mut last) = (1, at);
    while let Some((next, (_, more))) = cx
        .next(last)
        .and_then(|next| Some((next, poked(cx, next)?)))
        .filter(|(_, (start, _))| *start == address + bytes.len() as i32)
    {
        bytes.extend(more);
        (count, last) = (count + 1, next);
    }
    // A print stores its cursor and its pen when it ends, and reads its modes as it goes.
    let end = address + bytes.len() as i32;
    require(
        cx.facts().calls.has_frames
            && [(0x5f24, 0x5f28), (0x5f54, 0x5f5c), (0xffff, 0x20000)]
                .iter()
                .all(|&(from, to)| end <= from || address >= to),
    )?;
    let text = cx.string(&[format!("\x06!{address:04x}").as_bytes(), &bytes].concat());
    let print = cx.builtin_stmt(Builtin::Print, &[text])?;
    cx.splice_run(at, count, &[print])
}

/// Whether a statement only unpacks data, which leaves the screen as it is. Such code has no place in the source.
fn is_decoder(cx: &Cx, stmt: StmtId) -> bool {
    cx.exprs_in(stmt)
        .into_iter()
        .all(|expr| !matches!(cx[expr], Expr::Call(..)) || cx.tree.expr_note(expr).span.is_empty())
        && !cx.calls_functions(stmt)
}

fn frame(cx: &mut Cx, at: StmtId) -> Option<()> {
    require(cx.call_of(cx.stmt_call(at)?, Builtin::Flip)?.is_empty())?;
    let (block, position) = cx.place(at)?;
    let stmts = cx[block].to_vec();
    let clears = |stmt: StmtId| match *cx.call_of(cx.stmt_call(stmt)?, Builtin::Cls)? {
        [] => Some(0),
        [colour] => cx.integer(colour).filter(|colour| (0..16).contains(colour)),
        _ => None,
    };
    // What runs from the flip to the clearing, which may be round the loop.
    let (mut between, mut next, mut before_loop) = (Effects::default(), position + 1, None);
    let (clearing, colour) = loop {
        let &stmt = stmts.get(next)?;
        next += 1;
        match cx[stmt] {
            Stmt::Goto(label) if before_loop.is_none() && cx.usage(label)?.gotos.len() == 1 && block == Tree::ROOT => {
                next = stmts[..position].iter().position(|&top| cx[top] == Stmt::Label(label))? + 1;
                before_loop = Some(&stmts[..next - 1]);
            }
            _ => match clears(stmt) {
                Some(colour) => break (stmt, colour),
                None => between.add(&cx.effects(stmt)),
            },
        }
    };
    let pictures = State::SCREEN | State::CURSOR;
    require(!between.jumps && !(between.state_reads | between.state_writes).meets(pictures | State::WORLD))?;
    // The first pass is no longer cleared, so the screen must still be black.
    require(before_loop.is_none_or(|start| {
        colour == 0
            && !cx.has_labels(start)
            && start.iter().all(|&stmt| is_decoder(cx, stmt) || !cx.effects(stmt).state_writes.meets(State::SCREEN))
    }))?;
    // The code clears only inside the clip, and leaves that and the margin as they are.
    let facts = cx.facts();
    require(
        !facts.calls.uses(Builtin::Clip)
            && !facts.pokes(0x5f20..=0x5f23)
            && !facts.pokes(0x5f5e..=0x5f5e)
            && has_plain_printing(cx),
    )?;
    let text = cx.string(&[&b"\x061\x06c"[..], &Vec::from_iter(digit(colour).filter(|_| colour > 0))].concat());
    let print = cx.builtin_stmt(Builtin::Print, &[text])?;
    cx.splice(clearing, &[])?;
    cx.splice(at, &[print])
}

#[cfg(test)]
mod tests {
    use super::{FRAME, JOIN};
    use crate::rewrite::testing::{applies, declines};

    #[test]
    fn moves_sideways_and_joins_numbers() {
        applies(&JOIN, "?'ab',9,9\n?@0,20,8\nflip()", "?'ab\\+jf'..@0,9,9\nflip()");
        applies(&JOIN, "?@0,2,2\n?'b',88,4\nflip()", "?@0 ..'\\^jm1b',2,2\nflip()");
    }

    #[test]
    fn the_cursor_and_the_clip_must_not_show() {
        declines(&JOIN, "?'a',9,9\n?'b',20,9\n?'c'\nflip()");
        declines(&FRAME, "::_:: cls() clip(0,0,9,9) pset(1,1) flip() goto _");
        declines(&FRAME, "pset(1,1) ::_:: cls() flip() goto _");
        declines(&FRAME, "::_:: x=pget(1,1) cls() pset(1,1,x+1) flip() goto _");
    }
}
