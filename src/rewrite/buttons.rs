//! Turns several button tests into arithmetic on all the buttons.

use super::prelude::*;

pub(super) static REWRITE: Rewrite = Rewrite {
    name: "button-arithmetic",
    summary: "Two buttons that step a number in opposite ways become one sum of bits.",
    example: (
        "x=0function _draw()if(btn(0))x-=1\nif(btn(1))x+=1\n?x\nend",
        "x=0function _draw()x+=btn()\\2%2-btn()%2?x\nend",
    ),
    role: Role::Shrinks,
    reach: Reach::InPlace,
    propose: Propose::Stmt(propose),
};

pub(super) static MASK: Rewrite = Rewrite {
    name: "button-mask",
    summary: "Buttons that are tested together are tested with one mask.",
    example: ("?btn(4)or btn(5)\nflip()", "?btn()&48>0\nflip()"),
    role: Role::Shrinks,
    reach: Reach::InPlace,
    propose: Propose::Expr(mask),
};

/// The builtin and the button of `btn(n)` or `btnp(n)`.
pub(super) fn button(cx: &Cx, test: ExprId) -> Option<(Builtin, i32)> {
    let (builtin @ (Builtin::Btn | Builtin::Btnp), args) = cx.builtin_call(test)? else { return None };
    let &[button] = &args[..] else { return None };
    Some((builtin, cx.integer(button).filter(|button| (0..6).contains(button))?))
}

fn mask(cx: &mut Cx, at: ExprId) -> Option<()> {
    let Expr::Binary(op @ (BinOp::And | BinOp::Or), left, right) = cx[at] else { return None };
    let (builtin, last) = button(cx, right).filter(|_| cx.facts().calls.has_frames)?;
    let bit = |test| button(cx, test).filter(|&(other, _)| other == builtin).map(|(_, button)| 1 << button);
    // The tests at the end of a chain, and what comes before them.
    let (mut bits, mut earlier) = (1 << last, Some(left));
    while let Some(chain) = earlier {
        let (rest, test) = match cx[chain] {
            Expr::Binary(inner, rest, test) if inner == op => (Some(rest), test),
            _ => (None, chain),
        };
        let Some(bit) = bit(test) else { break };
        (bits, earlier) = (bits | bit, rest);
    }
    require(earlier != Some(left))?;
    let all = cx.call_builtin(builtin, &[])?;
    let masked = cx.by(all, BinOp::BitAnd, bits);
    let test = cx.by(masked, BinOp::Gt, if op == BinOp::Or { 0 } else { bits - 1 });
    let new = earlier.map_or(test, |earlier| cx.binary(op, earlier, test));
    cx.replace_by(at, new)
}

struct Step {
    builtin: Builtin,
    button: i32,
    op: BinOp,
    target: ExprId,
    by: ExprId,
}

/// `if(btn(n))x+=k`, or the same with `btnp` or `-=`.
fn step(cx: &Cx, stmt: StmtId) -> Option<Step> {
    let Stmt::If(test, then, otherwise) = cx[stmt] else { return None };
    let (&[only], []) = (&cx[then], &cx[otherwise]) else { return None };
    let Stmt::Compound(op @ (BinOp::Add | BinOp::Sub), target, by) = cx[only] else { return None };
    let (builtin, button) = button(cx, test)?;
    let is_safe = |expr| cx.is_number(expr) && cx.effects(expr).is_harmless();
    require(
        is_safe(target)
            && is_safe(by)
            && cx.is_plain_target(target)
            && !cx.effects(by).reads.meets(&cx.effects(only).writes),
    )?;
    Some(Step { builtin, button, op, target, by })
}

/// 1 if the button is down, else 0.
fn bit(cx: &mut Cx, step: &Step) -> Option<ExprId> {
    let all = cx.call_builtin(step.builtin, &[])?;
    let shifted = if step.button == 0 { all } else { cx.by(all, BinOp::FloorDiv, 1 << step.button) };
    Some(cx.by(shifted, BinOp::Mod, 2))
}

fn propose(cx: &mut Cx, at: StmtId) -> Option<()> {
    let (first, second) = (step(cx, at)?, step(cx, cx.next(at)?)?);
    require(
        cx.facts().calls.has_frames
            && first.op != second.op
            && cx.same(first.target, second.target)
            && cx.same(first.by, second.by),
    )?;
    let (up, down) = if first.op == BinOp::Add { (&first, &second) } else { (&second, &first) };
    let (up, down) = (bit(cx, up)?, bit(cx, down)?);
    let mut change = cx.binary(BinOp::Sub, up, down);
    if cx.integer(first.by) != Some(1) {
        change = cx.binary(BinOp::Mul, change, first.by);
    }
    let sum = cx.stmt(Stmt::Compound(BinOp::Add, first.target, change));
    cx.splice_run(at, 2, &[sum])
}

#[cfg(test)]
mod tests {
    use super::{MASK, REWRITE};
    use crate::rewrite::testing::{applies, declines};

    #[test]
    fn a_mask_is_for_neighbours_of_one_kind() {
        applies(&MASK, "?@0>0 and btnp(0) and btnp(1) and btnp(3)\nflip()", "?@0>0 and btnp()&11>10\nflip()");
        declines(&MASK, "?btn(0) or btnp(1)\nflip()");
        declines(&MASK, "?btn(0) and rnd() or btn(1)\nflip()");
        declines(&MASK, "?btn(0,1) or btn(1)\nflip()");
    }

    #[test]
    fn needs_a_number_and_a_step_that_stands_still() {
        declines(&REWRITE, "x=1 function _draw() if(btn(0))x-=x\nif(btn(1))x+=x\n?x\nend");
        declines(&REWRITE, "x='1' function _draw() if(btn(0))x-=1\nif(btn(1))x+=1\n?type(x)\nend");
    }
}
