//! Shorter ways to write a test.

use super::prelude::*;

pub(super) static REWRITE: Rewrite = Rewrite {
    name: "conditions",
    summary: "A `not` goes into its comparison, and a comparison uses what is known of the values that it compares.",
    example: ("for i=0,9do if(not(i>4))?i\nend", "for i=0,9do if(i<5)?i\nend"),
    role: Role::Shrinks,
    reach: Reach::InPlace,
    propose: Propose::Expr(propose),
};

fn propose(cx: &mut Cx, at: ExprId) -> Option<()> {
    let new = match cx[at] {
        Expr::Unary(UnOp::Not, inner) => {
            let is_boolean = |cx: &Cx, expr| cx.value(expr).is(Kinds::BOOL);
            match cx[inner] {
                Expr::Unary(UnOp::Not, twice) if cx.is_condition(at) || is_boolean(cx, twice) => twice,
                Expr::Binary(op, ..) if op.is_comparison() || op.is_logical() && cx.is_condition(at) => {
                    cx.negation(inner, true)
                }
                _ => return None,
            }
        }
        Expr::Binary(op, left, right) if op.is_logical() => logical(cx, at, op, left, right)?,
        Expr::Binary(op, left, right) if op.is_comparison() => match (cx.is_literal(left), cx.is_literal(right)) {
            (false, true) => against_constant(cx, at, op, left, right)?,
            (true, false) => against_constant(cx, at, op.mirrored()?, right, left)?,
            _ => return None,
        },
        _ => return None,
    };
    require(!cx.same(at, new))?;
    cx.replace_by(at, new)
}

fn logical(cx: &mut Cx, at: ExprId, op: BinOp, left: ExprId, right: ExprId) -> Option<ExprId> {
    let other = if op == BinOp::And { BinOp::Or } else { BinOp::And };
    match (cx[left], cx[right]) {
        (Expr::Unary(UnOp::Not, a), Expr::Unary(UnOp::Not, b)) => {
            let both = cx.binary(other, a, b);
            Some(cx.expr(Expr::Unary(UnOp::Not, both)))
        }
        // `c and a or b` is a choice as long as `a` is true.
        (Expr::Binary(BinOp::And, test, a), _) if op == BinOp::Or && cx.value(a).truth() == Some(true) => {
            let numbers = (cx.integer(a), cx.integer(right));
            if cx.value(test).is(Kinds::BOOL) && numbers == (Some(1), Some(0)) && cx.either() {
                return cx.call_builtin(Builtin::Tonum, &[test]);
            }
            require(cx.value(right).truth() == Some(true))?;
            if cx.either() {
                return shared_term(cx, test, a, right);
            }
            let inward = cx.either();
            let negated = cx.negation(test, inward);
            let chosen = cx.binary(BinOp::And, negated, right);
            Some(cx.binary(BinOp::Or, chosen, a))
        }
        (Expr::Binary(BinOp::And, test, a), _) if op == BinOp::Or && cx.same(test, a) && cx.is_pure(test) => {
            Some(cx.binary(op, test, right))
        }
        _ if cx.same(left, right) && cx.is_pure(left) && !cx.effects(left).allocates && cx.is_replaceable(at) => {
            Some(left)
        }
        _ => None,
    }
}

/// `c and x+a or x+b` as `x+(c and a or b)`.
fn shared_term(cx: &mut Cx, test: ExprId, a: ExprId, b: ExprId) -> Option<ExprId> {
    use super::sums::{Term, sum, terms};
    let parts = |expr| terms(cx, expr).or_else(|| cx.is_number(expr).then(|| vec![Term { expr, is_negative: false }]));
    let (mut these, mut those) = (parts(a)?, parts(b)?);
    let twin = |this: &Term| {
        those.iter().position(|that| !this.is_negative && !that.is_negative && cx.same(this.expr, that.expr))
    };
    let (here, there) = these.iter().enumerate().find_map(|(here, this)| Some((here, twin(this)?)))?;
    require(
        [test, a, b].into_iter().all(|part| cx.is_pure(part))
            && these.iter().chain(&those).all(|term| cx.is_number(term.expr)),
    )?;
    let (shared, _) = (these.remove(here), those.remove(there));
    let [a, b] = [these, those].map(|rest| if rest.is_empty() { cx.int(0) } else { sum(cx, &rest) });
    let chosen = cx.binary(BinOp::And, test, a);
    let choice = cx.binary(BinOp::Or, chosen, b);
    Some(cx.binary(BinOp::Add, shared.expr, choice))
}

fn against_constant(cx: &mut Cx, at: ExprId, op: BinOp, subject: ExprId, constant: ExprId) -> Option<ExprId> {
    let kinds = cx.value(subject).kinds;
    // Whether the subject is true just when it equals the constant, or just when it does not.
    let truth = match cx[constant] {
        Expr::Nil if !kinds.meets(Kinds::FALSE) => Some(false),
        Expr::Bool(false) if !kinds.meets(Kinds::NIL) => Some(false),
        Expr::Bool(true) if !kinds.meets(!(Kinds::BOOL | Kinds::NIL)) => Some(true),
        _ => None,
    };
    match (truth, op) {
        (Some(truth), BinOp::Eq | BinOp::Ne) if truth != (op == BinOp::Eq) => {
            Some(cx.expr(Expr::Unary(UnOp::Not, subject)))
        }
        (Some(_), BinOp::Eq | BinOp::Ne) => (cx.is_condition(at) || !kinds.meets(!Kinds::BOOL)).then_some(subject),
        _ => {
            let bound = cx.numeral(constant)?;
            shifted(cx, op, subject, bound).or_else(|| {
                let (op, bound) = cx.tightened(op, subject, bound)?;
                let bound = cx.number(bound);
                Some(cx.binary(op, subject, bound))
            })
        }
    }
}

/// Moves a term to the other side of a comparison, where that cannot wrap or where wrapping does no harm.
fn shifted(cx: &mut Cx, op: BinOp, subject: ExprId, bound: Fixed) -> Option<ExprId> {
    use crate::analysis::Range;
    let Expr::Binary(inner @ (BinOp::Add | BinOp::Sub), a, b) = cx[subject] else { return None };
    require(cx.is_number(a) && cx.is_number(b))?;
    let is_equality = matches!(op, BinOp::Eq | BinOp::Ne);
    require(is_equality || cx.value(a).range.never_wraps(inner, cx.value(b).range))?;
    let undo = if inner == BinOp::Add { BinOp::Sub } else { BinOp::Add };
    let moved = match cx.numeral(b) {
        Some(term) if is_equality || Range::exactly(bound).never_wraps(undo, Range::exactly(term)) => {
            cx.number(undo.apply(bound, term)?)
        }
        None if inner == BinOp::Sub && bound == Fixed::ZERO => b,
        _ => return None,
    };
    Some(cx.binary(op, a, moved))
}

#[cfg(test)]
mod tests {
    use super::REWRITE;
    use crate::rewrite::testing::{applies, declines};

    #[test]
    fn uses_types_and_ranges() {
        applies(&REWRITE, "if(btn(1)==true)?1", "if(btn(1))?1");
        applies(&REWRITE, "for i=0,9 do ?i%3==0\nend", "for i=0,9 do ?i%3<1\nend");
        applies(&REWRITE, "?rnd(9)+4<8", "?rnd(9)<4");
    }

    #[test]
    fn keeps_what_the_values_can_tell_apart() {
        declines(&REWRITE, "?rnd(9)<=4");
        declines(&REWRITE, "if(rnd{1,true}==true)?1");
        declines(&REWRITE, "if(rnd{false,nil}==nil)?1");
        declines(&REWRITE, "a=rnd(-1) b=rnd(-1) ?a-b>0");
    }
}
