//! Turns pairs of button tests into arithmetic on all the buttons.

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
    let (builtin @ (Builtin::Btn | Builtin::Btnp), args) = cx.builtin_call(test)? else { return None };
    let &[button] = &args[..] else { return None };
    let is_safe = |expr| cx.is_number(expr) && cx.effects(expr).is_harmless();
    require(
        is_safe(target)
            && is_safe(by)
            && cx.is_plain_target(target)
            && !cx.effects(by).reads.meets(&cx.effects(only).writes),
    )?;
    Some(Step { builtin, button: cx.integer(button).filter(|button| (0..6).contains(button))?, op, target, by })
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
    use super::REWRITE;
    use crate::rewrite::testing::declines;

    #[test]
    fn needs_a_number_and_a_step_that_stands_still() {
        declines(&REWRITE, "x=1 function _draw() if(btn(0))x-=x\nif(btn(1))x+=x\n?x\nend");
        declines(&REWRITE, "x='1' function _draw() if(btn(0))x-=1\nif(btn(1))x+=1\n?type(x)\nend");
    }
}
