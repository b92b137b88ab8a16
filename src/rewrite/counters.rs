//! Replaces the tests that keep a counter within bounds by arithmetic.
//!
//! The facts cannot show such a bound, as they take no account of tests. It follows from all the stores together.

use super::bit_tests::comparison;
use super::prelude::*;

pub(super) static WRAP: Rewrite = Rewrite {
    name: "wrap-with-modulo",
    summary: "A counter that starts again whenever it steps past an end of its range is taken modulo that range.",
    example: ("a=0function _draw()a+=1if(a>2)a=0\n?a\nend", "a=0function _draw()a=(a+1)%3?a\nend"),
    role: Role::Shrinks,
    reach: Reach::Alone,
    propose: Propose::Var(wrap),
};

pub(super) static COUNTDOWN: Rewrite = Rewrite {
    name: "countdown",
    summary: "A counter that steps down only while it is above zero is held there by `max`.",
    example: ("a=9function _draw()if(a>0)a-=1\n?a\nend", "a=9function _draw()a=max(a-1)?a\nend"),
    role: Role::Shrinks,
    reach: Reach::Alone,
    propose: Propose::Var(countdown),
};

/// A statement that steps a variable by one, and its direction.
type Step = (StmtId, i32);

/// The steps of a variable, and the other statements that give it a value.
fn stores(cx: &Cx, var: VarId) -> Option<(Vec<Step>, Vec<StmtId>)> {
    let is_step =
        |&write: &ExprId| matches!(cx.parent(write), Some(Node::Stmt(stmt)) if matches!(cx[stmt], Stmt::Compound(..)));
    require(cx.usage(var)?.writes.iter().any(is_step))?;
    let (mut steps, mut others) = (Vec::new(), Vec::new());
    for stmt in cx.stores_of(var)? {
        match cx[stmt] {
            Stmt::Compound(BinOp::Add, _, by) if cx.integer(by) == Some(1) => steps.push((stmt, 1)),
            Stmt::Compound(BinOp::Sub, _, by) if cx.integer(by) == Some(1) => steps.push((stmt, -1)),
            _ => others.push(stmt),
        }
    }
    Some((steps, others))
}

/// Whether a statement stores a whole number from `lo` to `hi`, or nothing.
fn stores_within(cx: &Cx, stmt: StmtId, (lo, hi): (i32, i32)) -> bool {
    matches!(cx[stmt], Stmt::Local(_, values) if values.is_empty())
        || cx
            .definition(stmt)
            .is_some_and(|(_, value)| cx.is_whole(value) && cx.value(value).range.is_within(lo, hi + 1))
}

/// The comparison of `var` with a whole number that an `if` makes, and the one statement that it guards.
fn guard(cx: &Cx, stmt: StmtId, var: VarId) -> Option<(BinOp, i32, StmtId)> {
    let Stmt::If(test, then, otherwise) = cx[stmt] else { return None };
    let ((subject, op, bound), &[only]) = (comparison(cx, test)?, &cx[then]) else { return None };
    (cx.as_var(subject) == Some(var) && bound.is_int() && cx[otherwise].is_empty()).then_some((
        op,
        bound.to_int(),
        only,
    ))
}

/// The range that the statement after a step keeps the counter in.
fn restart(cx: &Cx, (step, direction): Step, var: VarId) -> Option<(i32, i32)> {
    let (op, bound, store) = guard(cx, cx.next(step)?, var)?;
    let start = cx.integer(cx.definition(store).filter(|&(target, _)| target == var)?.1)?;
    let end = match (op, direction) {
        (BinOp::Gt, 1) | (BinOp::Lt, -1) => bound,
        (BinOp::Ge, 1) | (BinOp::Le, -1) | (BinOp::Eq, _) => bound - direction,
        _ => return None,
    };
    Some(if direction > 0 { (start, end) } else { (end, start) })
}

fn wrap(cx: &mut Cx, var: VarId) -> Option<()> {
    let (steps, others) = stores(cx, var)?;
    let restarts = steps.iter().map(|&step| restart(cx, step, var)).collect::<Option<Vec<_>>>()?;
    let (lo, hi) = *restarts.first()?;
    require(-9999 < lo && lo < hi && hi < 9999 && restarts.iter().all(|&range| range == (lo, hi)))?;
    require(others.iter().all(|&stmt| stores_within(cx, stmt, (lo, hi))))?;
    for (step, direction) in steps {
        let plus = |cx: &mut Cx, number: ExprId, term: i32| match term {
            0 => number,
            _ => cx.by(number, if term < 0 { BinOp::Sub } else { BinOp::Add }, term.abs()),
        };
        let counter = cx.var(var);
        let stepped = plus(cx, counter, direction - lo);
        let wrapped = cx.by(stepped, BinOp::Mod, hi - lo + 1);
        let value = plus(cx, wrapped, lo);
        let store = cx.set(var, value);
        cx.splice_run(step, 2, &[store])?;
    }
    Some(())
}

fn countdown(cx: &mut Cx, var: VarId) -> Option<()> {
    let (steps, others) = stores(cx, var)?;
    let guarded = |&(step, direction): &Step| {
        let outer = cx.outer(step).filter(|_| direction < 0)?;
        matches!(guard(cx, outer, var)?, (BinOp::Gt | BinOp::Ne, 0, _) | (BinOp::Ge, 1, _)).then_some(outer)
    };
    let guards = steps.iter().map(guarded).collect::<Option<Vec<_>>>()?;
    require(others.iter().all(|&stmt| stores_within(cx, stmt, (0, i16::MAX.into()))))?;
    for guard in guards {
        let counter = cx.var(var);
        let lower = cx.by(counter, BinOp::Sub, 1);
        let held = cx.call_builtin(Builtin::Max, &[lower])?;
        let store = cx.set(var, held);
        cx.splice(guard, &[store])?;
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::{COUNTDOWN, WRAP};
    use crate::rewrite::testing::{applies, declines};

    fn game(start: &str, frame: &str) -> String {
        format!("a={start} function _draw() {frame}\n?a\nend")
    }

    #[test]
    fn a_choice_can_go_round_both_ways() {
        applies(
            &WRAP,
            &game("2", "if btn(0) then a-=1 if a<1 then a=3 end else a+=1 if a==4 then a=1 end end"),
            &game("2", "if btn(0) then a=(a-2)%3+1 else a=a%3+1 end"),
        );
    }

    #[test]
    fn every_store_must_keep_to_the_range() {
        declines(&WRAP, &game("5", "a+=1 if(a>2)a=0"));
        declines(&WRAP, &game(".5", "a+=1 if(a>2)a=0"));
        declines(&WRAP, &game("0", "a+=1 if(a>2)a=0\nif(btn(1))a+=1"));
        declines(&WRAP, &game("0", "a+=1 if(a>2)a=0\na+=1 if(a>3)a=0"));
        declines(&COUNTDOWN, &game("1.5", "if(a>0)a-=1"));
        declines(&COUNTDOWN, &game("1", "if(a>0)a-=1\nif(btn(1))a-=1"));
        declines(&COUNTDOWN, &game("1", "if(a>0)a-=1\nif(btn(1))a=btn()-9"));
    }
}
