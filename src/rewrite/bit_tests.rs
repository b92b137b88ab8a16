//! Computes with a number that has only two values, instead of testing it.

use super::buttons::button;
use super::formulas::Chain;
use super::prelude::*;

pub(super) static CHOICE: Rewrite = Rewrite {
    name: "choice-as-arithmetic",
    summary: "A choice of two constants, by a button, a number that has only two values or the half of its range that \
              a number is in, is computed from that.",
    example: ("for i=0,9do?i%2==0and 3or 11\nend", "for i=0,9do?3+i%2*8\nend"),
    role: Role::Closes,
    reach: Reach::InPlace,
    propose: Propose::Expr(choice),
};

pub(super) static FLAG: Rewrite = Rewrite {
    name: "flag-as-bit",
    summary: "A variable that holds a test of a number with two values holds that number instead.",
    example: ("a=rnd(2)\\1<1?a and 8or 7\nif(a)cls()", "a=rnd(2)\\1?8-a\nif(a<1)cls()"),
    role: Role::Shrinks,
    reach: Reach::Alone,
    propose: Propose::Stmt(flag),
};

/// A comparison that tells apart the only two values of a number.
struct Bit {
    subject: ExprId,
    /// The comparison, with the subject on its left.
    op: BinOp,
    bound: Fixed,
    passing: Fixed,
    failing: Fixed,
}

/// The number, the operator and the numeral of a comparison, as if the number were on the left.
pub(super) fn comparison(cx: &Cx, test: ExprId) -> Option<(ExprId, BinOp, Fixed)> {
    let Expr::Binary(op, left, right) = cx[test] else { return None };
    op.opposite()?;
    let parts = match cx.numeral(right) {
        Some(bound) => (left, op, bound),
        None => (right, op.mirrored()?, cx.numeral(left)?),
    };
    cx.is_number(parts.0).then_some(parts)
}

impl Bit {
    fn of(cx: &Cx, test: ExprId) -> Option<Self> {
        let (subject, op, bound) = comparison(cx, test)?;
        let range = cx.value(subject).range;
        let (lo, hi) = range.bounds();
        require(hi - lo == 1 << range.zeros())?;
        let passes = |value: Fixed| op.compare(value, bound) == Some(true);
        let (passing, failing) = if passes(range.lo) { (range.lo, range.hi) } else { (range.hi, range.lo) };
        (passes(passing) && !passes(failing)).then_some(Self { subject, op, bound, passing, failing })
    }
}

/// `x\k` for a test of whether `x`, which is from 0 to under twice `k`, is below `k`. Also its value on a pass and on a failure.
fn half(cx: &mut Cx, test: ExprId) -> Option<(ExprId, (Fixed, Fixed))> {
    let (subject, op, bound) = comparison(cx, test)?;
    let range = cx.value(subject).range;
    let bound = match op {
        BinOp::Lt | BinOp::Ge => bound,
        BinOp::Le | BinOp::Gt if range.is_whole() => bound.floor() + Fixed::ONE,
        _ => return None,
    };
    require(range.lo.0 >= 0 && range.hi.0 / 2 < bound.0)?;
    let bound = cx.number(bound);
    let ends = if matches!(op, BinOp::Lt | BinOp::Le) { (Fixed::ZERO, Fixed::ONE) } else { (Fixed::ONE, Fixed::ZERO) };
    Some((cx.binary(BinOp::FloorDiv, subject, bound), ends))
}

/// The test and the two numerals of `test and yes or no`, from the two sides of its `or`.
fn parts(cx: &Cx, chosen: ExprId, no: ExprId) -> Option<(ExprId, (Fixed, Fixed))> {
    let Expr::Binary(BinOp::And, test, yes) = cx[chosen] else { return None };
    Some((test, (cx.numeral(yes)?, cx.numeral(no)?)))
}

fn choice(cx: &mut Cx, at: ExprId) -> Option<()> {
    // In `a or test and yes or no`, the first `or` binds first.
    let Expr::Binary(BinOp::Or, chosen, no) = cx[at] else { return None };
    let (earlier, chosen) =
        if let Expr::Binary(BinOp::Or, earlier, last) = cx[chosen] { (Some(earlier), last) } else { (None, chosen) };
    let (test, values) = parts(cx, chosen, no)?;
    let (number, ends) = match button(cx, test) {
        Some((builtin, button)) => {
            let (buttons, mask) = (cx.call_builtin(builtin, &[])?, 1 << button);
            (cx.by(buttons, BinOp::BitAnd, mask), (Fixed::from_int(mask), Fixed::ZERO))
        }
        _ => Bit::of(cx, test).map(|bit| (bit.subject, (bit.passing, bit.failing))).or_else(|| half(cx, test))?,
    };
    let computed = Chain::through(ends, values)?.of(cx, number);
    let computed = earlier.map_or(computed, |earlier| cx.binary(BinOp::Or, earlier, computed));
    cx.replace_by(at, computed)
}

fn flag(cx: &mut Cx, at: StmtId) -> Option<()> {
    let (var, test) = cx.definition(at)?;
    let (bit, usage) = (Bit::of(cx, test)?, cx.usage(var)?);
    let is_only_store = usage.writes.len() + usize::from(usage.declaration.is_some()) == 1;
    // A nil at the start would no longer pass for false.
    require(cx.is_ordinary(var) && is_only_store && cx.facts().values.of_var(var).is(Kinds::BOOL))?;
    let chosen_by = |read: ExprId| {
        let choice = cx.parent_expr(cx.parent_expr(read)?)?;
        let Expr::Binary(BinOp::Or, chosen, no) = cx[choice] else { return None };
        Some((
            choice,
            Chain::through((bit.passing, bit.failing), parts(cx, chosen, no).filter(|&(test, _)| test == read)?.1)?,
        ))
    };
    let choices: Vec<_> = usage.reads.iter().map(|&read| chosen_by(read)).collect();
    require(choices.iter().any(Option::is_some))?;
    for (&read, choice) in usage.reads.iter().zip(choices) {
        let number = cx.var(var);
        let (place, new) = match choice {
            Some((choice, line)) => (choice, line.of(cx, number)),
            None => {
                let bound = cx.number(bit.bound);
                (read, cx.binary(bit.op, number, bound))
            }
        };
        cx.replace_by(place, new)?;
    }
    cx.replace_by(test, bit.subject)
}

#[cfg(test)]
mod tests {
    use super::{CHOICE, FLAG};
    use crate::rewrite::testing::{applies, declines};

    #[test]
    fn a_button_is_a_bit() {
        applies(&CHOICE, "?btn(1) and 2 or 0", "?btn()&2");
        applies(&CHOICE, "?btn(5) and .003 or .015", "?.015-(btn()&32)/2664");
    }

    #[test]
    fn a_range_has_two_halves() {
        applies(&CHOICE, "?btn(1) and 9 or @0<128 and 3 or 4", "?btn(1) and 9 or 3+@0\\128");
        applies(&CHOICE, "?t()%1<.5 and 7 or 8", "?7+t()%1\\.5");
        applies(&CHOICE, "for i=0,9 do ?i>4 and 1 or 3\nend", "for i=0,9 do ?3-i\\5*2\nend");
    }

    #[test]
    fn a_third_value_rules_it_out() {
        declines(&FLAG, "local a=true if(btn(1))a=rnd(2)\\1<1\n?a and 8 or 7");
        declines(&CHOICE, "for i=0,9 do ?i%3==0 and 3 or 11\nend");
        declines(&CHOICE, "?rnd(3)<1 and 3 or 11");
        declines(&CHOICE, "?rnd(2)>1 and 3 or 11");
        declines(&CHOICE, "?rnd(2)-1<.5 and 3 or 11");
        declines(&FLAG, "function _draw() ?a and 8 or 7\na=rnd(2)\\1<1 end");
        declines(&FLAG, "a=rnd(2)\\1<1 if(btn(1))a=true\n?a and 8 or 7");
    }
}
