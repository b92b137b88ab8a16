//! Algebra on sums. Addition wraps, and so does multiplication by a whole number, so both regroup exactly.

use super::prelude::*;
use super::unseen_bits::{FRACTION, masked};

pub(super) static COLLECT: Rewrite = Rewrite {
    name: "collect-terms",
    summary: "The constants and like terms of a sum are gathered, through brackets and whole factors.",
    example: ("x=rnd()?10+(x-1)*6+x", "x=rnd()?4+x*7"),
    role: Role::Shrinks,
    reach: Reach::InPlace,
    propose: Propose::Expr(collect),
};

pub(super) static REORDER: Rewrite = Rewrite {
    name: "reorder-terms",
    summary: "A term of a sum moves to another place in it.",
    example: ("x=rnd()?-x+t()", "x=rnd()?t()-x"),
    role: Role::Varies,
    reach: Reach::InPlace,
    propose: Propose::Expr(reorder),
};

pub(super) static FACTOR: Rewrite = Rewrite {
    name: "factor",
    summary: "A whole factor that two terms share is taken out.",
    example: ("x=rnd()y=t()?x*12-y*12", "x=rnd()y=t()?(x-y)*12"),
    role: Role::Shrinks,
    reach: Reach::InPlace,
    propose: Propose::Expr(factor),
};

pub(super) static FLOOR: Rewrite = Rewrite {
    name: "floor-one-term",
    summary: "The floor of a sum goes to its only term that is not whole.",
    example: ("?(rnd(7)-3)\\1", "?rnd(7)\\1-3"),
    role: Role::Shrinks,
    reach: Reach::InPlace,
    propose: Propose::Expr(floor),
};

#[derive(Clone, Copy)]
pub(super) struct Term {
    pub expr: ExprId,
    pub is_negative: bool,
}

fn is_sum(cx: &Cx, expr: ExprId) -> bool {
    matches!(cx[expr], Expr::Binary(BinOp::Add | BinOp::Sub, ..) | Expr::Unary(UnOp::Neg, _))
}

/// The terms of a sum, if no metamethod takes part and no error can be caught.
pub(super) fn terms(cx: &Cx, expr: ExprId) -> Option<Vec<Term>> {
    fn gather(cx: &Cx, expr: ExprId, is_negative: bool, terms: &mut Vec<Term>) -> Option<()> {
        match cx[expr] {
            Expr::Binary(op @ (BinOp::Add | BinOp::Sub), left, right) => {
                gather(cx, left, is_negative, terms)?;
                gather(cx, right, is_negative ^ (op == BinOp::Sub), terms)
            }
            Expr::Unary(UnOp::Neg, inner) => gather(cx, inner, !is_negative, terms),
            _ => require(cx.is_operand(expr)).map(|()| terms.push(Term { expr, is_negative })),
        }
    }
    let mut terms = Vec::new();
    require(is_sum(cx, expr))?;
    gather(cx, expr, false, &mut terms).map(|()| terms)
}

/// The sum of one or more terms.
pub(super) fn sum(cx: &mut Cx, terms: &[Term]) -> ExprId {
    let first = match (terms[0].is_negative, cx.numeral(terms[0].expr)) {
        (true, Some(number)) => cx.number(-number),
        (true, None) => cx.expr(Expr::Unary(UnOp::Neg, terms[0].expr)),
        (false, _) => terms[0].expr,
    };
    terms[1..]
        .iter()
        .fold(first, |sum, term| cx.binary(if term.is_negative { BinOp::Sub } else { BinOp::Add }, sum, term.expr))
}

fn is_whole_sum(cx: &Cx, expr: ExprId) -> bool {
    cx.parent(expr).is_some_and(|parent| !matches!(parent, Node::Expr(parent) if is_sum(cx, parent)))
}

/// A constant and multiples of expressions.
#[derive(Default)]
struct Linear {
    constant: Fixed,
    /// Where the first constant stood.
    constant_at: Option<usize>,
    parts: Vec<(i32, ExprId)>,
}

impl Linear {
    fn add(&mut self, cx: &Cx, expr: ExprId, times: i32, distributes: bool) -> Option<()> {
        require(times.abs() < 1 << 15)?;
        let multiple = match cx[expr] {
            Expr::Number(number) => {
                self.constant = self.constant + number * Fixed::from_int(times);
                self.constant_at.get_or_insert(self.parts.len());
                return Some(());
            }
            Expr::Binary(op @ (BinOp::Add | BinOp::Sub), left, right) if distributes || times.abs() == 1 => {
                self.add(cx, left, times, distributes)?;
                return self.add(cx, right, if op == BinOp::Sub { -times } else { times }, distributes);
            }
            Expr::Unary(UnOp::Neg, inner) => Some((inner, -1)),
            Expr::Binary(BinOp::Mul, left, right) => {
                cx.integer(right).map(|by| (left, by)).or(cx.integer(left).map(|by| (right, by)))
            }
            _ => None,
        };
        if let Some((inner, by)) = multiple {
            return self.add(cx, inner, times * by, distributes);
        }
        require(cx.is_operand(expr))?;
        let is_like = |&(_, other): &(i32, ExprId)| cx.same(expr, other) && cx.is_pure(expr);
        match self.parts.iter().position(is_like) {
            Some(at) if self.parts[at..].iter().all(|&(_, between)| cx.commute(between, expr)) => {
                self.parts[at].0 += times
            }
            _ => self.parts.push((times, expr)),
        }
        Some(())
    }
}

fn collect(cx: &mut Cx, at: ExprId) -> Option<()> {
    require((is_sum(cx, at) || matches!(cx[at], Expr::Binary(BinOp::Mul, ..))) && is_whole_sum(cx, at))?;
    let mut linear = Linear::default();
    let distributes = cx.either();
    linear.add(cx, at, 1, distributes)?;
    linear.parts.retain(|&(times, expr)| times != 0 || !cx.is_pure(expr));
    require(linear.parts.iter().all(|(times, _)| times.abs() < 1 << 15))?;
    // A lone string would no longer be turned into a number.
    require(
        !matches!(linear.parts[..], [(1, only)] if linear.constant == Fixed::ZERO && cx.value(only).may_be(Kinds::STRING)),
    )?;
    let leader = linear.parts.iter().position(|&(times, _)| times > 0).filter(|&leader| {
        leader > 0
            && linear.constant <= Fixed::ZERO
            && linear.parts[..leader].iter().all(|&(_, earlier)| cx.commute(earlier, linear.parts[leader].1))
    });
    if let Some(leader) = leader {
        linear.parts[..=leader].rotate_right(1);
    }
    let mut terms = Vec::new();
    for (times, expr) in linear.parts {
        let times = if terms.is_empty() && times < -1 && linear.constant <= Fixed::ZERO {
            (times, false)
        } else {
            (times.abs(), times < 0)
        };
        terms.push(Term {
            expr: if times.0 == 1 { expr } else { cx.by(expr, BinOp::Mul, times.0) },
            is_negative: times.1,
        });
    }
    if linear.constant != Fixed::ZERO || terms.is_empty() {
        let is_negative = literal::number_length(-linear.constant) < literal::number_length(linear.constant);
        let constant =
            Term { expr: cx.number(if is_negative { -linear.constant } else { linear.constant }), is_negative };
        let leads =
            !is_negative && (terms.first().is_some_and(|first| first.is_negative) || linear.constant_at == Some(0));
        terms.insert(if leads { 0 } else { terms.len() }, constant);
    }
    let new = sum(cx, &terms);
    require(!cx.same(at, new))?;
    cx.replace_by(at, new)
}

fn reorder(cx: &mut Cx, at: ExprId) -> Option<()> {
    require(is_sum(cx, at) && is_whole_sum(cx, at))?;
    let mut terms = terms(cx, at).filter(|terms| terms.len() > 1)?;
    let from = 1 + cx.choose(terms.len() - 1);
    let to = cx.choose(from);
    require(terms[to..from].iter().all(|earlier| cx.commute(earlier.expr, terms[from].expr)))?;
    terms[to..=from].rotate_right(1);
    let new = sum(cx, &terms);
    cx.replace_by(at, new)
}

fn factor(cx: &mut Cx, at: ExprId) -> Option<()> {
    require(is_sum(cx, at) && is_whole_sum(cx, at))?;
    let mut terms = terms(cx, at)?;
    let sides = |term: Term| match cx[term.expr] {
        Expr::Binary(BinOp::Mul, left, right) if cx.is_operand(left) && cx.is_operand(right) => {
            vec![(Some(left), right), (Some(right), left)]
        }
        _ => vec![(None, term.expr)],
    };
    let mut offers = Vec::new();
    for (first, second) in
        (0..terms.len()).flat_map(|first| (first + 1..terms.len()).map(move |second| (first, second)))
    {
        for ((a, x), (b, y)) in sides(terms[first])
            .into_iter()
            .flat_map(|one| sides(terms[second]).into_iter().map(move |other| (one, other)))
        {
            offers.extend(
                ((a.is_some() || b.is_some()) && cx.same(x, y) && cx.is_whole(x)).then_some((first, second, a, b, x)),
            );
        }
    }
    let (first, second, a, b, shared) = cx.pick(&offers)?;
    require(terms[first..=second].iter().all(|term| cx.is_pure(term.expr)))?;
    let [a, b] = [a, b].map(|other| other.unwrap_or_else(|| cx.int(1)));
    let op = if terms[first].is_negative == terms.remove(second).is_negative { BinOp::Add } else { BinOp::Sub };
    let inner = cx.binary(op, a, b);
    terms[first].expr = cx.binary(BinOp::Mul, inner, shared);
    let new = sum(cx, &terms);
    cx.replace_by(at, new)
}

fn floor(cx: &mut Cx, at: ExprId) -> Option<()> {
    let (floored, _) = masked(cx, at).filter(|&(_, kept)| kept == !FRACTION)?;
    let mut terms = terms(cx, floored)?;
    let fractions: Vec<usize> = (0..terms.len()).filter(|&term| !cx.is_whole(terms[term].expr)).collect();
    let &[only] = &fractions[..] else { return None };
    require(!terms[only].is_negative)?;
    terms[only].expr = cx.by(terms[only].expr, BinOp::FloorDiv, 1);
    let new = sum(cx, &terms);
    cx.replace_by(at, new)
}

#[cfg(test)]
mod tests {
    use super::{COLLECT, FACTOR, FLOOR, REORDER};
    use crate::rewrite::testing::{applies, declines};

    #[test]
    fn cancels_and_leads_with_a_positive_term() {
        applies(&COLLECT, "x=rnd()y=rnd()?-x+y+2-2", "x=rnd()y=rnd()?y-x");
    }

    #[test]
    fn fractions_round_so_they_do_not_regroup() {
        declines(&COLLECT, "x=rnd()?(x+1)*.3");
        declines(&FACTOR, "x=rnd()y=rnd()?x*.3+y*.3");
        declines(&FLOOR, "?flr(rnd()+.5)");
        declines(&FLOOR, "?flr(3-rnd())");
    }

    #[test]
    fn keeps_effects_in_order() {
        declines(&REORDER, "?rnd(1)+rnd(2)");
        declines(&COLLECT, "?rnd()+rnd()");
        declines(&REORDER, "v=setmetatable({},{__add=function(a,b) return type(a) end})?v+1");
    }
}
