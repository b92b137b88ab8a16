//! Reshapes `if` statements.

use super::prelude::*;

pub(super) static SWAP: Rewrite = Rewrite {
    name: "swap-branches",
    summary: "The branches of an `if` change places, and its test is turned round.",
    example: ("if(not btn(1))cls()else cls(1)", "if(btn(1))cls(1)else cls()"),
    role: Role::Shrinks,
    reach: Reach::InPlace,
    propose: Propose::Stmt(swap),
};

pub(super) static NEST: Rewrite = Rewrite {
    name: "merge-tests",
    summary: "Nested tests join with `and`, branches that do the same with `or`, and neighbours with one test \
              become one.",
    example: ("if btn(1)do if(btn(2))cls()end", "if(btn(1)and btn(2))cls()"),
    role: Role::Shrinks,
    reach: Reach::Moves,
    propose: Propose::Stmt(merge),
};

pub(super) static SHARE: Rewrite = Rewrite {
    name: "share-branch-ends",
    summary: "A statement that both branches start or end with moves out of the `if`.",
    example: ("if btn(1)do cls()pset()else cls(1)pset()end", "if(btn(1))cls()else cls(1)\npset()"),
    role: Role::Shrinks,
    reach: Reach::Moves,
    propose: Propose::Stmt(share),
};

pub(super) static UNCHAIN: Rewrite = Rewrite {
    name: "drop-else",
    summary: "An `else` goes where the first branch leaves, cannot make the next test pass, or overwrites all \
              that the second does.",
    example: ("x=btn()if x==1do cls()elseif x==2do cls(1)end", "x=btn()if(x==1)cls()\nif(x==2)cls(1)"),
    role: Role::Shrinks,
    reach: Reach::Moves,
    propose: Propose::Stmt(unchain),
};

pub(super) static GUARD: Rewrite = Rewrite {
    name: "early-exit-as-else",
    summary: "What follows an early `return`, or is jumped over, becomes the other branch.",
    example: ("function _draw()if(btn(1))return\ncls()end", "function _draw()if(not btn(1))cls()end"),
    role: Role::Shrinks,
    reach: Reach::Moves,
    propose: Propose::Stmt(guard),
};

fn parts(cx: &Cx, stmt: StmtId) -> Option<(ExprId, Vec<StmtId>, Vec<StmtId>)> {
    let Stmt::If(test, then, otherwise) = cx[stmt] else { return None };
    Some((test, cx[then].to_vec(), cx[otherwise].to_vec()))
}

/// `if test then … else … end`, with an empty branch last.
fn tidy_branch(cx: &mut Cx, test: ExprId, then: &[StmtId], otherwise: &[StmtId]) -> StmtId {
    if then.is_empty() && !otherwise.is_empty() {
        let negated = cx.negation(test, false);
        return cx.branch(negated, otherwise, &[]);
    }
    cx.branch(test, then, otherwise)
}

fn swap(cx: &mut Cx, at: StmtId) -> Option<()> {
    let Stmt::If(test, then, otherwise) = cx[at] else { return None };
    require(!cx[otherwise].is_empty())?;
    let inward = matches!(cx[test], Expr::Binary(op, ..) if op.is_logical()) && cx.either();
    let negated = cx.negation(test, inward);
    cx.replace_stmt(at, Stmt::If(negated, otherwise, then))
}

fn same_stmts(cx: &Cx, a: &[StmtId], b: &[StmtId]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(&a, &b)| cx.same(a, b))
}

fn merge(cx: &mut Cx, at: StmtId) -> Option<()> {
    let (test, then, otherwise) = parts(cx, at)?;
    let only = |stmts: &[StmtId]| if let &[only] = stmts { parts(cx, only) } else { None };
    if let Some((inner, body, rest)) = only(&then).filter(|(_, _, rest)| same_stmts(cx, rest, &otherwise)) {
        let both = cx.binary(BinOp::And, test, inner);
        let merged = cx.branch(both, &body, &rest);
        return cx.splice(at, &[merged]);
    }
    if let Some((inner, _, rest)) = only(&otherwise).filter(|(_, body, _)| same_stmts(cx, body, &then)) {
        let either = cx.binary(BinOp::Or, test, inner);
        let merged = cx.branch(either, &then, &rest);
        return cx.splice(at, &[merged]);
    }
    let (second, more, rest) = parts(cx, cx.next(at)?)?;
    let merged = if otherwise.is_empty() && cx.always_leaves(&then) && same_stmts(cx, &then, &more) {
        let either = cx.binary(BinOp::Or, test, second);
        cx.branch(either, &then, &rest)
    } else {
        let branches = [&then[..], &otherwise].concat();
        require(cx.same(test, second) && cx.is_pure(test) && !cx.has_labels(&branches))?;
        require(cx.effects(test).can_follow(&cx.effects_of_all(&branches)))?;
        cx.branch(test, &[then, more].concat(), &[otherwise, rest].concat())
    };
    cx.splice_run(at, 2, &[merged])
}

fn share(cx: &mut Cx, at: StmtId) -> Option<()> {
    let (test, mut then, mut otherwise) = parts(cx, at)?;
    // Any statement that can move to the end of its branch will do, and likewise at the start.
    let can_end = |stmts: &[StmtId], at: usize| {
        cx.effects(stmts[at]).can_follow(&cx.effects_of_all(&stmts[at + 1..])) || at + 1 == stmts.len()
    };
    let can_start = |stmts: &[StmtId], at: usize| {
        let mut before = cx.effects_of_all(&stmts[..at]);
        before.add(&cx.effects(test));
        before.can_follow(&cx.effects(stmts[at]))
    };
    let pairs = (0..then.len()).rev().flat_map(|a| (0..otherwise.len()).rev().map(move |b| (a, b))).take(100);
    let (a, b, is_last) = pairs
        .filter(|&(a, b)| !matches!(cx[then[a]], Stmt::Local(..)) && cx.same(then[a], otherwise[b]))
        .find_map(|(a, b)| {
            let is_last = can_end(&then, a) && can_end(&otherwise, b);
            (is_last || can_start(&then, a) && can_start(&otherwise, b)).then_some((a, b, is_last))
        })?;
    let shared = then.remove(a);
    otherwise.remove(b);
    let rest = tidy_branch(cx, test, &then, &otherwise);
    cx.splice(at, &if is_last { [rest, shared] } else { [shared, rest] })
}

/// Whether two tests can never both pass: they hold one thing to different constants, or to bounds that do not meet.
fn exclude_each_other(cx: &Cx, a: ExprId, b: ExprId) -> bool {
    match (cx[a], cx[b]) {
        (Expr::Binary(BinOp::And, x, y), _) => exclude_each_other(cx, x, b) || exclude_each_other(cx, y, b),
        (_, Expr::Binary(BinOp::And, x, y)) => exclude_each_other(cx, a, x) || exclude_each_other(cx, a, y),
        (Expr::Binary(BinOp::Or, x, y), _) => exclude_each_other(cx, x, b) && exclude_each_other(cx, y, b),
        (_, Expr::Binary(BinOp::Or, x, y)) => exclude_each_other(cx, a, x) && exclude_each_other(cx, a, y),
        (Expr::Binary(first, x, p), Expr::Binary(second, y, q))
            if cx.is_literal(p) && cx.is_literal(q) && cx.same(x, y) && cx.is_plain(x) =>
        {
            let span = |op, bound: Fixed| match op {
                BinOp::Eq => Some((i64::from(bound.0), i64::from(bound.0))),
                BinOp::Lt | BinOp::Le => Some((i64::MIN, i64::from(bound.0) - i64::from(op == BinOp::Lt))),
                BinOp::Gt | BinOp::Ge => Some((i64::from(bound.0) + i64::from(op == BinOp::Gt), i64::MAX)),
                _ => None,
            };
            match cx.numeral(p).zip(cx.numeral(q)) {
                Some((p, q)) => span(first, p).zip(span(second, q)).is_some_and(|(a, b)| a.1 < b.0 || b.1 < a.0),
                None => first == BinOp::Eq && second == BinOp::Eq && !cx.same(p, q),
            }
        }
        _ => false,
    }
}

/// Whether nothing in `otherwise` would run after `then` has, were it to follow the `if`.
fn is_shut_out(cx: &Cx, test: ExprId, then: &[StmtId], otherwise: &[StmtId]) -> bool {
    otherwise.iter().all(|&stmt| {
        parts(cx, stmt).is_some_and(|(second, _, rest)| {
            let effects = cx.effects(second);
            exclude_each_other(cx, test, second)
                && cx.is_pure(test)
                && effects.is_pure()
                && (!effects.fails
                    || !matches!(cx[second], Expr::Binary(BinOp::And | BinOp::Or, ..))
                        && matches!(cx[second], Expr::Binary(BinOp::Eq, ..)))
                && effects.can_follow(&cx.effects_of_all(then))
                && is_shut_out(cx, test, then, &rest)
        })
    })
}

/// Whether `early`, a branch of harmless assignments, can run first in any case because `late` assigns the same.
fn is_overwritten(cx: &Cx, test: ExprId, early: &[StmtId], late: &[StmtId]) -> bool {
    let Some(&first) = late.first() else { return false };
    early.iter().all(|&stmt| {
        let update = match cx[stmt] {
            Stmt::Compound(op, target, value) if op.is_arithmetic() && cx.is_number(target) && cx.is_number(value) => {
                Some((target, value)).filter(|_| cx.as_var(target).is_some())
            }
            _ => None,
        };
        cx.assignment(stmt).or(update).is_some_and(|(target, value)| {
            let is_dead = cx.as_var(target).is_some_and(|var| cx.is_ordinary(var) && !cx.is_live_before(first, var));
            let is_same_field = early.len() == 1
                && cx.is_pure(target)
                && cx.assignment(first).is_some_and(|(other, new)| {
                    cx.same(target, other)
                        && cx.store_effects(target).can_follow(&cx.effects(new))
                        && cx.is_plain_target(target)
                });
            (is_dead || is_same_field) && cx.effects(value).is_harmless() && cx.commute(test, stmt)
        })
    })
}

/// Whether `stmt` raises a record to a score that `branch` has just set too low to count.
fn is_idle_after(cx: &Cx, branch: &[StmtId], stmt: StmtId) -> Option<()> {
    let (record, value) = cx.definition(stmt).filter(|_| matches!(cx[stmt], Stmt::Assign(..)))?;
    let &[a, b] = &cx.call_of(value, Builtin::Max)?[..] else { return None };
    let (old, score) = if cx.as_var(a) == Some(record) { (a, cx.as_var(b)?) } else { (b, cx.as_var(a)?) };
    let last = branch.iter().rfind(|&&inner| cx.effects(inner).writes.has_var(score))?;
    let (_, low) = cx.definition(*last).filter(|&(var, _)| var == score)?;
    require(cx.as_var(old) == Some(record) && cx.is_ordinary(record) && cx.is_ordinary(score))?;
    require(!cx.effects_of_all(branch).jumps && cx.is_number(old) && cx.numeral(low)? <= cx.value(old).range.lo)
}

fn unchain(cx: &mut Cx, at: StmtId) -> Option<()> {
    let (test, then, otherwise) =
        parts(cx, at).filter(|(_, then, otherwise)| !then.is_empty() && !otherwise.is_empty())?;
    let (kept, mut moved, is_swapped) = if cx.either() { (otherwise, then, true) } else { (then, otherwise, false) };
    let goes_after = cx.always_leaves(&kept) || !is_swapped && is_shut_out(cx, test, &kept, &moved);
    let idle = moved.pop_if(|&mut last| !goes_after && is_idle_after(cx, &kept, last).is_some());
    require(goes_after || is_overwritten(cx, test, &moved, &kept))?;
    let test = if is_swapped { cx.negation(test, false) } else { test };
    let rest = [cx.branch(test, &kept, &[])];
    cx.splice(at, &if goes_after { [&rest[..], &moved, &[]] } else { [&moved[..], &rest, idle.as_slice()] }.concat())
}

fn guard(cx: &mut Cx, at: StmtId) -> Option<()> {
    let (test, mut then, otherwise) = parts(cx, at)?;
    let (block, position) = cx.place(at)?;
    let rest = &cx[block][position + 1..];
    let skipped = match cx[then.pop()?] {
        Stmt::Return(values) if values.is_empty() && cx.is_last_in_function(*rest.last()?) => rest.len(),
        Stmt::Goto(label) => rest.iter().position(|&stmt| cx[stmt] == Stmt::Label(label))?,
        _ => return None,
    };
    let otherwise = [&otherwise, &rest[..skipped]].concat();
    let merged = tidy_branch(cx, test, &then, &otherwise);
    cx.splice_run(at, skipped + 1, &[merged])
}

#[cfg(test)]
mod tests {
    use super::{NEST, SHARE, UNCHAIN};
    use crate::rewrite::testing::{applies, declines};

    #[test]
    fn a_default_can_come_first() {
        applies(&UNCHAIN, "if(btn(1))x=1 else x=2\n?x", "x=2 if(btn(1))x=1\n?x");
    }

    #[test]
    fn a_score_can_be_kept_around_the_branch_that_resets_it() {
        let game = |body: &str| format!("s=0 b=0 function _draw() {body} ?b\nend");
        applies(&UNCHAIN, &game("if(btn(1))s=0 else s+=1 b=max(b,s)\n"), &game("s+=1 if(btn(1))s=0\nb=max(b,s)"));
        declines(&UNCHAIN, &game("if(btn(1))s=1 else s+=1 b=max(b,s)\n"));
    }

    #[test]
    fn a_branch_may_change_the_next_test() {
        declines(&UNCHAIN, "m=btn() if m==1 then m=2 cls() elseif m==2 then cls(1) end ?m");
        declines(&UNCHAIN, "if btn(1) then cls() elseif btn(2) then cls(1) end");
        declines(&NEST, "m=btn(1) if(m)m=nil\nif(m)cls()");
        declines(&SHARE, "x=rnd() if x<.5 then x=1 ?x\nelse x=1 ?-x\nend");
    }
}
