//! Turns an `if` into an expression: a choice with `and` and `or`, or a clamp.

use super::engine::Matcher;
use super::prelude::*;

pub(super) static REWRITE: Rewrite = Rewrite {
    name: "branch-as-choice",
    summary: "Branches that differ in one value become one statement that chooses it with `and` and `or`.",
    example: ("if(btn(1))pset(1,2,3)else pset(1,2,4)", "pset(1,2,btn(1)and 3or 4)"),
    role: Role::Shrinks,
    reach: Reach::Moves,
    propose: Propose::Stmt(propose),
};

pub(super) static CLAMP: Rewrite = Rewrite {
    name: "branch-as-clamp",
    summary: "An `if` that only holds a number to a bound becomes `min`, `max` or `mid`.",
    example: ("x=rnd(9)if(x>5)x=5\n?x", "x=rnd(9)x=min(x,5)?x"),
    role: Role::Shrinks,
    reach: Reach::InPlace,
    propose: Propose::Stmt(clamp),
};

/// `test and a or b`, or a form of it that works although `a` may be false.
fn choice(cx: &mut Cx, test: ExprId, a: ExprId, b: ExprId) -> Option<ExprId> {
    let is_boolean = cx.value(test).is(Kinds::BOOL);
    match (cx[a], cx[b]) {
        (Expr::Bool(true), Expr::Bool(false)) if is_boolean => return Some(test),
        (Expr::Bool(false), Expr::Bool(true)) => return Some(cx.expr(Expr::Unary(UnOp::Not, test))),
        (Expr::Bool(true), _) if is_boolean => return Some(cx.binary(BinOp::Or, test, b)),
        (_, Expr::Bool(false)) if is_boolean => return Some(cx.binary(BinOp::And, test, a)),
        _ if cx.same(test, a) && cx.is_pure(test) => return Some(cx.binary(BinOp::Or, test, b)),
        _ => {}
    }
    let (test, a, b) = if cx.value(a).truth() == Some(true) {
        (test, a, b)
    } else {
        require(cx.value(b).truth() == Some(true))?;
        (cx.negation(test, false), b, a)
    };
    let chosen = cx.binary(BinOp::And, test, a);
    Some(cx.binary(BinOp::Or, chosen, b))
}

fn propose(cx: &mut Cx, at: StmtId) -> Option<()> {
    let Stmt::If(test, then, otherwise) = cx[at] else { return None };
    let &[first] = &cx[then] else { return None };
    match cx[otherwise] {
        [second] if matches!(cx[second], Stmt::If(..)) && cx.assignment(first).is_some() => after_default(cx, at),
        [second] => unify(cx, test, first, second).and_then(|merged| cx.splice(at, &[merged])),
        [] if matches!(cx[first], Stmt::Return(_)) => {
            unify(cx, test, first, cx.next(at)?).and_then(|merged| cx.splice_run(at, 2, &[merged]))
        }
        [] => {
            if cx.either() {
                after_default(cx, at)
            } else {
                alone(cx, at, test, first)
            }
        }
        _ => None,
    }
}

/// One statement for two that differ in one expression.
fn unify(cx: &mut Cx, test: ExprId, first: StmtId, second: StmtId) -> Option<StmtId> {
    if let (Stmt::Compound(BinOp::Add, x, a), Stmt::Compound(BinOp::Sub, y, b))
    | (Stmt::Compound(BinOp::Sub, x, a), Stmt::Compound(BinOp::Add, y, b)) = (cx[first], cx[second])
    {
        require(cx.same(x, y) && cx.is_operand(x) && cx.is_operand(b) && cx.commute(test, x))?;
        let (Stmt::Compound(op, ..), opposite) =
            (cx[first], cx.numeral(b).map_or(Expr::Unary(UnOp::Neg, b), |number| Expr::Number(-number)))
        else {
            return None;
        };
        let b = cx.expr(opposite);
        let value = choice(cx, test, a, b)?;
        return Some(cx.stmt(Stmt::Compound(op, x, value)));
    }
    let may_differ = |a, b| cx.is_replaceable(a) && cx.is_replaceable(b);
    let mut matcher = Matcher::new(cx, &may_differ, &|_| false);
    require(matcher.matches(first, second))?;
    let (mut a, mut b) = *matcher.holes.first()?;
    // Several differences make one of the least expression that holds them all.
    while !matcher.holes.iter().all(|&(hole, _)| cx.tree.any(a, |node| node == hole.into()))
        || !may_differ(a, b)
        || cx.is_spelt_as_name(a)
    {
        (a, b) = (cx.parent_expr(a)?, cx.parent_expr(b)?);
    }
    if cx.either() {
        (a, b) = (
            cx.parent_expr(a).filter(|&a| cx.is_replaceable(a))?,
            cx.parent_expr(b).filter(|&b| cx.is_replaceable(b))?,
        );
    }
    require(cx.stmt_of(a)? == first && cx.can_wait(test, &cx.path_in_stmt(a)?))?;
    let (kept, other) = (cx.lift(a), b);
    let value = choice_of_values(cx, test, (a, kept), other)?;
    cx.replace_by(a, value).map(|()| first)
}

/// As [`choice`], where the first value has been lifted out of the node that the facts know.
fn choice_of_values(cx: &mut Cx, test: ExprId, (known, lifted): (ExprId, ExprId), other: ExprId) -> Option<ExprId> {
    let chosen = choice(cx, test, known, other)?;
    Some(cx.copy_with(chosen, &[], &[(known, lifted)]))
}

/// The test and the value of each branch of an `if` with no last `else`, if each only assigns `var`.
fn arms(cx: &Cx, at: StmtId, var: VarId) -> Option<Vec<(ExprId, ExprId)>> {
    let Stmt::If(test, then, otherwise) = cx[at] else { return None };
    let &[only] = &cx[then] else { return None };
    let (_, value) = cx.assignment(only).filter(|&(target, _)| cx.as_var(target) == Some(var))?;
    match cx[otherwise] {
        [] => Some(vec![(test, value)]),
        [next] => Some([vec![(test, value)], arms(cx, next, var)?].concat()),
        _ => None,
    }
}

/// `x=b if(c)x=a`, with any number of `elseif`s.
fn after_default(cx: &mut Cx, at: StmtId) -> Option<()> {
    let (block, position) = cx.place(at)?;
    let default = cx[block][position.checked_sub(1)?];
    let (var, b) = cx.definition(default).filter(|&(var, _)| cx.is_ordinary(var))?;
    let arms = arms(cx, at, var)?;
    let can_move = |&(test, a): &(ExprId, ExprId)| {
        let effects = cx.effects(a);
        cx.commute(default, test) && !effects.reads.has_var(var) && !effects.fails_visibly
    };
    require(cx.is_pure(b) && arms.iter().all(can_move))?;
    let value = if let [(test, a)] = arms[..] {
        let is_flag = cx.is_pure(a) && [a, b].iter().all(|&value| cx.is_only_tested(value, false));
        match (cx.value(a).truth(), cx.value(b).truth()) {
            (Some(true), Some(false)) if is_flag => test,
            (Some(false), Some(true)) if is_flag => cx.negation(test, false),
            _ => choice(cx, test, a, b)?,
        }
    } else {
        require(arms.iter().all(|&(_, a)| cx.value(a).truth() == Some(true)))?;
        let chosen: Vec<ExprId> = arms.into_iter().map(|(test, a)| cx.binary(BinOp::And, test, a)).collect();
        chosen.into_iter().chain([b]).reduce(|earlier, next| cx.binary(BinOp::Or, earlier, next))?
    };
    let merged = if matches!(cx[default], Stmt::Local(..)) { cx.local(&[var], &[value]) } else { cx.set(var, value) };
    cx.splice_run(default, 2, &[merged])
}

/// `if(c)x=a` and `if(c)x+=a`, where nothing happens otherwise.
fn alone(cx: &mut Cx, at: StmtId, test: ExprId, only: StmtId) -> Option<()> {
    let (target, merged) = match cx[only] {
        Stmt::Compound(op @ (BinOp::Add | BinOp::Sub), target, a) if cx.is_number(target) && cx.is_number(a) => {
            let zero = cx.int(0);
            let is_count = cx.integer(a) == Some(1) && cx.value(test).is(Kinds::BOOL);
            (
                target,
                Stmt::Compound(
                    op,
                    target,
                    if is_count { cx.call_builtin(Builtin::Tonum, &[test]) } else { choice(cx, test, a, zero) }?,
                ),
            )
        }
        _ => {
            let (target, a) = cx.assignment(only)?;
            let var = cx.as_var(target).filter(|&var| cx.is_ordinary(var) && cx.is_live_before(at, var))?;
            let old = cx.var(var);
            let value = match cx[test] {
                Expr::Unary(UnOp::Not, tested) if cx.as_var(tested) == Some(var) => cx.binary(BinOp::Or, old, a),
                _ => require(cx.value(a).truth() == Some(true)).and_then(|()| choice(cx, test, a, old))?,
            };
            (target, Stmt::Assign(cx.list(&[target]), cx.list(&[value])))
        }
    };
    require(cx.effects(target).is_harmless() && cx.commute(test, target) && cx.is_plain_target(target))?;
    cx.replace_stmt(at, merged)
}

/// What the first branch of an `if` holds to a bound.
struct Bound {
    target: ExprId,
    subject: ExprId,
    /// `min` or `max`.
    builtin: Builtin,
    value: ExprId,
    otherwise: BlockId,
}

fn bound(cx: &Cx, at: StmtId) -> Option<Bound> {
    let Stmt::If(test, then, otherwise) = cx[at] else { return None };
    let (&[only], Expr::Binary(op, left, right)) = (&cx[then], cx[test]) else { return None };
    let (target, value) = cx.assignment(only)?;
    let (op, subject, bound) = if cx.same(target, left) { (op, left, right) } else { (op.mirrored()?, right, left) };
    require(
        cx.same(target, subject)
            && cx.is_operand(subject)
            && !cx.value(subject).may_be(Kinds::STRING)
            && cx.is_pure(test),
    )?;
    require(cx.is_plain_target(target) && cx.is_operand(bound) && !cx.value(bound).may_be(Kinds::STRING))?;
    let (builtin, step) = match op {
        BinOp::Lt | BinOp::Le => (Builtin::Max, -1),
        BinOp::Gt | BinOp::Ge => (Builtin::Min, 1),
        _ => return None,
    };
    // A whole number that has passed 9 is at least 10, so it can be held to that too.
    let is_next = matches!(op, BinOp::Lt | BinOp::Gt)
        && cx.is_whole(subject)
        && cx.integer(bound).is_some_and(|bound| cx.integer(value) == Some(bound + step));
    (cx.same(value, bound) || is_next).then_some(Bound { target, subject, builtin, value, otherwise })
}

fn clamp(cx: &mut Cx, at: StmtId) -> Option<()> {
    let Bound { target, subject, builtin, value, otherwise } = bound(cx, at)?;
    let clamped = match cx[otherwise] {
        [] => cx.call_builtin(builtin, &[subject, value])?,
        [second] => {
            let other =
                bound(cx, second).filter(|other| cx.same(target, other.target) && cx[other.otherwise].is_empty())?;
            let (first, last) = (cx.numeral(value)?, cx.numeral(other.value)?);
            require(builtin != other.builtin && (first < last) == (builtin == Builtin::Max))?;
            cx.call_builtin(Builtin::Mid, &[subject, value, other.value])?
        }
        _ => return None,
    };
    let assignment = Stmt::Assign(cx.list(&[target]), cx.list(&[clamped]));
    cx.replace_stmt(at, assignment)
}

#[cfg(test)]
mod tests {
    use super::{CLAMP, REWRITE};
    use crate::rewrite::testing::{applies, declines};

    #[test]
    fn chooses_callees_results_and_booleans() {
        applies(&REWRITE, "if(btn(1))circ(1,2)else circfill(1,2)", "(btn(1)and circ or circfill)(1,2)");
        applies(
            &REWRITE,
            "function f() if(btn(1))return true\nreturn false end ?f()",
            "function f() return btn(1) end ?f()",
        );
        applies(&REWRITE, "x=2 if(btn(1))x=3 else if(btn(2))x=4\n?x", "x=btn(1)and 3or btn(2)and 4or 2?x");
        applies(&REWRITE, "x=2 if(btn(1))x=3\n?x", "x=btn(1)and 3or 2?x");
    }

    #[test]
    fn two_bounds_make_a_mid_unless_they_cross() {
        applies(&CLAMP, "x=rnd(9) if x<2 then x=2 elseif x>7 then x=7 end ?x", "x=rnd(9) x=mid(x,2,7) ?x");
        let crossed = "x=rnd(9) if x<7 then x=7 elseif x>2 then x=2 end ?x";
        applies(&CLAMP, crossed, "x=rnd(9) if x<7 then x=7 else x=min(x,2) end ?x");
    }

    #[test]
    fn a_false_value_cannot_be_chosen() {
        declines(&REWRITE, "if(btn(1))x=btn(2)else x=btnp(3)\n?x");
        declines(&REWRITE, "if(rnd()<.5)pset(rnd(9),1)else pset(rnd(9),2)");
        declines(&CLAMP, "x=rnd(9)if(x>5)x=6\n?x");
    }
}
