//! Uses P8SCII control codes for what calls would do: colours, positions, pokes, and the end of a frame.

mod cursor;
mod join;

use self::cursor::digit;
pub(super) use self::join::JOIN;
use super::prelude::*;
use crate::analysis::Effects;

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

/// Whether a text only pokes, or only ends the frame.
pub(super) fn is_invisible(text: &[u8]) -> bool {
    matches!(text, [6, b'!', ..] | [6, b'1', 6, b'c'] | [6, b'1', 6, b'c', _])
}

/// The colour that a text sets before anything else.
pub(super) fn leading_colour(cx: &Cx, text: ExprId) -> Option<i32> {
    let [12, colour, ..] = leading_text(cx, text)?.0[..] else { return None };
    (0..16).find(|&known| digit(known) == Some(colour))
}

/// Whether no print depends on where an earlier one left the cursor, and text has its usual size.
fn has_plain_printing(cx: &Cx) -> bool {
    let facts = cx.facts();
    let has_place = |call: ExprId| match cx[call] {
        Expr::Call(_, args, _) if facts.values.callees(call.into()).indirect.is_empty() => {
            args.len() > 2 && cx[args][1..3].iter().all(|&at| cx.is_number(at))
                || cx[args].first().and_then(|&text| cx.tree.text(text)).is_some_and(is_invisible)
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

fn with_text(cx: &mut Cx, constant: &[u8], rest: Option<ExprId>) -> ExprId {
    let constant = cx.string(constant);
    rest.map_or(constant, |rest| cx.binary(BinOp::Concat, constant, rest))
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
    use super::FRAME;
    use crate::rewrite::testing::declines;

    #[test]
    fn the_cursor_and_the_clip_must_not_show() {
        declines(&FRAME, "::_:: cls() clip(0,0,9,9) pset(1,1) flip() goto _");
        declines(&FRAME, "pset(1,1) ::_:: cls() flip() goto _");
        declines(&FRAME, "::_:: x=pget(1,1) cls() pset(1,1,x+1) flip() goto _");
    }
}
