//! Other ways to multiply, divide, floor and mask that give the same bits.

use super::prelude::*;

pub(super) static REWRITE: Rewrite = Rewrite {
    name: "arithmetic",
    summary: "An operation with a constant becomes an equal one, or goes where the operand's range makes it needless.",
    example: ("x=rnd()?x*.25", "x=rnd()?x/4"),
    role: Role::Shrinks,
    reach: Reach::InPlace,
    propose: Propose::Expr(propose),
};

pub(super) static REGROUP: Rewrite = Rewrite {
    name: "regroup-products",
    summary: "A chain of products, quotients or bit operations is grouped in another way, where nothing rounds or wraps.",
    example: ("x=rnd()?x*2*3", "x=rnd()?x*6"),
    role: Role::Shrinks,
    reach: Reach::InPlace,
    propose: Propose::Expr(regroup),
};

pub(super) static SPELL: Rewrite = Rewrite {
    name: "number-as-formula",
    summary: "A long constant becomes a short formula with the same 32 bits.",
    example: ("?.33333", "?1/3"),
    role: Role::Closes,
    reach: Reach::InPlace,
    propose: Propose::Expr(spell),
};

/// `n` for the number 2^n.
fn exponent(number: Fixed) -> Option<i32> {
    (number.0 > 0 && number.0.count_ones() == 1).then(|| number.0.trailing_zeros() as i32 - 16)
}

fn power(exponent: i32) -> Option<Fixed> {
    (-16..15).contains(&exponent).then(|| Fixed(1 << (exponent + 16)))
}

/// An operand, an operator and a constant; or the operand alone.
type Form = Option<(BinOp, Fixed)>;

/// The ways to multiply `subject` by 2^`by`, rounding down.
fn scalings(cx: &Cx, subject: ExprId, by: i32) -> Vec<Form> {
    let range = cx.value(subject).as_operand();
    let mut forms = vec![Some((if by < 0 { BinOp::Shr } else { BinOp::Shl }, Fixed::from_int(by.abs())))];
    forms.extend(power(by).map(|factor| Some((BinOp::Mul, factor))));
    forms.extend(
        power(-by).filter(|_| by < 0 && divides_like_a_shift(range, -by)).map(|divisor| Some((BinOp::Div, divisor))),
    );
    forms
}

/// Division rounds toward zero and a shift down, which is the same without a sign or without a remainder.
fn divides_like_a_shift(range: crate::analysis::Range, count: i32) -> bool {
    count > 0 && (range.lo >= Fixed::ZERO || range.zeros() >= count as u32)
}

fn forms(cx: &Cx, op: BinOp, subject: ExprId, constant: Fixed) -> Vec<Form> {
    let (value, one) = (cx.value(subject), Fixed::ONE);
    let range = value.as_operand();
    let is_below = range.lo >= Fixed::ZERO && range.hi < constant;
    let is_identity = match op {
        BinOp::Mul | BinOp::Div | BinOp::Pow => constant == one,
        BinOp::FloorDiv => constant == one && range.is_whole(),
        BinOp::Mod => is_below,
        BinOp::BitAnd => range.bits & !(constant.0 as u32) == 0,
        BinOp::BitOr | BinOp::BitXor | BinOp::Shl | BinOp::Shr => constant == Fixed::ZERO,
        _ => false,
    };
    if is_identity && !value.may_be(Kinds::STRING) {
        return vec![None];
    }
    let count = constant.is_int().then_some(constant.to_int()).filter(|count| (1..16).contains(count));
    match (op, exponent(constant), count) {
        (BinOp::Mul, Some(by), _) => scalings(cx, subject, by),
        (BinOp::Shl, _, Some(count)) => scalings(cx, subject, count),
        (BinOp::Shr, _, Some(count)) => scalings(cx, subject, -count),
        (BinOp::Div, Some(by), _) if divides_like_a_shift(range, by) => scalings(cx, subject, -by),
        (BinOp::Div, Some(by @ ..0), _)
            if power(-by)
                .is_some_and(|factor| range.never_wraps(BinOp::Mul, crate::analysis::Range::exactly(factor))) =>
        {
            scalings(cx, subject, -by)
        }
        (BinOp::Mod, Some(1..), _) if range.is_whole() => vec![Some((BinOp::BitAnd, constant - one))],
        (BinOp::BitAnd, ..) if constant == -one => vec![Some((BinOp::FloorDiv, one))],
        (BinOp::BitAnd, ..) if range.is_whole() && constant.is_int() && exponent(constant + one).is_some() => {
            vec![Some((BinOp::Mod, constant + one))]
        }
        (BinOp::FloorDiv, Some(by), _) if by > 0 && range.zeros() as i32 >= 16 + by => {
            vec![Some((BinOp::Div, constant))]
        }
        _ => Vec::new(),
    }
}

fn propose(cx: &mut Cx, at: ExprId) -> Option<()> {
    let Expr::Binary(op, left, right) = cx[at] else { return None };
    require(op.is_arithmetic() && !matches!(op, BinOp::Add | BinOp::Sub))?;
    let (subject, constant) = match (cx.numeral(left), cx.numeral(right)) {
        (None, Some(constant)) => (left, constant),
        (Some(constant), None) if op.mirrored().is_some() => (right, constant),
        (None, None) if op == BinOp::Mul && cx.same(left, right) && cx.is_operand(left) && cx.is_pure(left) => {
            let square = cx.by(left, BinOp::Pow, 2);
            return cx.replace_by(at, square);
        }
        _ => return None,
    };
    require(cx.is_operand(subject))?;
    match (op, cx[subject]) {
        (BinOp::FloorDiv, Expr::Binary(BinOp::Div, a, b))
            if constant == Fixed::ONE && cx.is_plain(a) && cx.is_plain(b) =>
        {
            return cx.replace(at, Expr::Binary(BinOp::FloorDiv, a, b));
        }
        (BinOp::Pow, Expr::Var(_)) if constant == Fixed::from_int(2) => {
            let again = cx.copy(subject);
            return cx.replace(at, Expr::Binary(BinOp::Mul, subject, again));
        }
        _ => {}
    }
    let mut forms = forms(cx, op, subject, constant);
    forms.retain(|&form| form != Some((op, constant)));
    match cx.pick(&forms)? {
        Some((op, constant)) => {
            let constant = cx.number(constant);
            cx.replace(at, Expr::Binary(op, subject, constant))
        }
        None => cx.replace_by(at, subject),
    }
}

/// Whether `(a*b)*c` is `a*(b*c)`. A product with a whole number is exact, but wraps.
fn products_regroup(cx: &Cx, parts: [ExprId; 3]) -> bool {
    let [a, b, c] = parts.map(|part| cx.value(part).as_operand());
    let (first_fits, second_fits) = (a.never_wraps(BinOp::Mul, b), b.never_wraps(BinOp::Mul, c));
    let is_exact = |x: crate::analysis::Range, y: crate::analysis::Range| x.zeros() + y.zeros() >= 16;
    is_exact(a, b) && is_exact(b, c) && (first_fits || c.is_whole()) && (second_fits || a.is_whole())
}

fn regroup(cx: &mut Cx, at: ExprId) -> Option<()> {
    use BinOp::*;
    let Expr::Binary(op, left, right) = cx[at] else { return None };
    let (parts, inner, is_left) = match (cx[left], cx[right]) {
        (_, Expr::Binary(inner, b, c)) if inner == op => ([left, b, c], inner, false),
        (Expr::Binary(inner, a, b), _) => ([a, b, right], inner, true),
        _ => return None,
    };
    let [a, b, c] = parts;
    if op == Concat || op.is_logical() {
        require(
            inner == op && (op == Concat) == is_left && (op != Concat || parts.iter().all(|&part| cx.is_plain(part))),
        )?;
    } else {
        require(matches!(op, Mul | Div | BitAnd | BitOr | BitXor) && parts.iter().all(|&part| cx.is_operand(part)))?;
    }
    if let (true, Some(y)) = (is_left && op.is_arithmetic(), cx.numeral(c)) {
        let (subject, x) = cx.numeral(b).map(|x| (a, x)).or(cx.numeral(a).filter(|_| inner != Div).map(|x| (b, x)))?;
        let constant = if cx.numeral(b).is_some() { b } else { a };
        let range = cx.value(subject).as_operand();
        let is_exact = |x: Fixed| {
            range.never_wraps(Mul, crate::analysis::Range::exactly(x)) && range.zeros() + x.0.trailing_zeros() >= 16
        };
        let are_counts = x.is_int() && y.is_int() && x.0 > 0 && y.0 > 0;
        let (op, joined) = match (inner, op) {
            (Mul, Mul) if products_regroup(cx, [subject, constant, c]) => (Mul, x * y),
            (Div, Div) if are_counts && x.to_int() * y.to_int() < 1 << 15 => (Div, x * y),
            (Mul, Div) if are_counts && is_exact(x) && (x % y).0 == 0 => (Mul, x / y),
            (Mul, Div) if are_counts && is_exact(x) && (y % x).0 == 0 => (Div, y / x),
            (BitAnd | BitOr | BitXor, _) if inner == op => (op, op.apply(x, y)?),
            _ => return None,
        };
        let joined = cx.number(joined);
        return cx.replace(at, Expr::Binary(op, subject, joined));
    }
    require(inner == op && op != Div && (op != Mul || products_regroup(cx, parts)))?;
    let regrouped =
        if is_left { Expr::Binary(op, a, cx.binary(op, b, c)) } else { Expr::Binary(op, cx.binary(op, a, b), c) };
    cx.replace(at, regrouped)
}

fn spell(cx: &mut Cx, at: ExprId) -> Option<()> {
    require(matches!(cx[at], Expr::Number(_) | Expr::Binary(..)) && cx.measure != Measure::Tokens)?;
    let (value, length, mut formulas) = (cx.value(at).number()?, cx.length(at), Vec::new());
    require(length > 3 && cx.is_pure(at))?;
    let mut offer = |op: BinOp, a: i32, b: i32| {
        let [x, y] = [a, b].map(Fixed::from_int);
        if op.apply(x, y) == Some(value)
            && literal::number_length(x) + op.symbol().len() + literal::number_length(y) < length
        {
            formulas.push((op, a, b));
        }
    };
    for b in 2..if value.is_int() { 16 } else { 100 } {
        let near = ((i64::from(value.0) * i64::from(b) + (1 << 15)) >> 16) as i32;
        offer(BinOp::Div, near, b);
        for a in (1..10).filter(|_| b < 17) {
            [BinOp::Pow, BinOp::Shl, BinOp::Shr].into_iter().for_each(|op| offer(op, a, b));
        }
    }
    let (op, a, b) = cx.pick(&formulas)?;
    let formula = Expr::Binary(op, cx.int(a), cx.int(b));
    cx.replace(at, formula)
}

#[cfg(test)]
mod tests {
    use super::{REGROUP, REWRITE};
    use crate::rewrite::testing::{applies, declines};

    #[test]
    fn uses_ranges() {
        applies(&REWRITE, "for i=0,9 do ?i%16\nend", "for i=0,9 do ?i\nend");
        applies(&REWRITE, "for i=0,99 do ?i%8\nend", "for i=0,99 do ?i&7\nend");
        applies(&REWRITE, "?(rnd()/.3)\\1", "?rnd()\\.3");
    }

    #[test]
    fn rounding_and_wrapping_are_kept() {
        declines(&REWRITE, "?(rnd()-1)/2");
        declines(&REWRITE, "?rnd(99)%8");
        declines(&REGROUP, "?rnd()*.1*10");
        declines(&REGROUP, "?rnd()/4*4");
        declines(&REGROUP, "?rnd(999)*192/64");
    }
}
