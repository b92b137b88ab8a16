//! Drops or shortens a modulo, a mask or a floor, where nothing ever looks at the bits in which the result differs.

use super::prelude::*;
use crate::builtins::Coercion;

pub(super) static REWRITE: Rewrite = Rewrite {
    name: "unseen-bits",
    summary: "A modulo, a mask or a floor goes, or takes a shorter form, where the bits that it changes are never seen.",
    example: ("a=0function _draw()a=(a+.1)%1?sin(a)\nend", "a=0function _draw()a=a+.1?sin(a)\nend"),
    role: Role::Shrinks,
    reach: Reach::Alone,
    propose: Propose::Expr(propose),
};

pub(super) static FLOOR: Rewrite = Rewrite {
    name: "needless-floor",
    summary: "A number is not floored, and a numeral has no fraction, on its way within one expression to something \
              that floors it.",
    example: ("pset(rnd(9)\\1+2,1)", "pset(rnd(9)+2,1)"),
    role: Role::Shrinks,
    reach: Reach::InPlace,
    propose: Propose::Expr(floor),
};

pub(super) const FRACTION: u32 = 0xffff;
/// A difference is followed to at most this many expressions.
const MOST_FOLLOWED: usize = 60;

/// The bits that `% modulus` keeps, if it is a power of two.
fn kept_by(modulus: Fixed) -> Option<u32> {
    (modulus.0 > 0 && modulus.0.count_ones() == 1).then(|| modulus.0 as u32 - 1)
}

/// These bits, and all that a carry from them can reach.
fn with_carries(bits: u32) -> u32 {
    bits | bits.wrapping_neg()
}

/// Whether a builtin floors this argument. A colour's fraction is a fill pattern once a register says so.
fn is_floored(cx: &Cx, argument: ExprId) -> bool {
    match cx.coercion(argument) {
        Some(Coercion::Pen) => !cx.facts().pokes(0x5f34..=0x5f34),
        coercion => coercion == Some(Coercion::Int),
    }
}

/// Follows a difference in some bits of a number to everywhere that the number goes.
struct Trail<'a, 'b> {
    cx: &'a Cx<'b>,
    /// The expressions reached, with the bits in which they may differ.
    reached: Vec<(ExprId, u32)>,
    /// The operands that were taken to be whole, which holds only if their fractions turn out not to differ.
    whole: Vec<ExprId>,
    /// Whether the difference may be stored, passed or returned.
    may_travel: bool,
}

impl<'a, 'b> Trail<'a, 'b> {
    fn new(cx: &'a Cx<'b>, may_travel: bool) -> Self {
        Self { cx, reached: Vec::new(), whole: Vec::new(), may_travel }
    }
    fn is_whole(&mut self, operand: ExprId) -> bool {
        self.whole.extend(self.cx.is_whole(operand).then_some(operand));
        self.cx.is_whole(operand)
    }

    /// The bits that differ in the result of an operator, when these do in one operand.
    fn through(&mut self, op: BinOp, [left, right]: [ExprId; 2], operand: ExprId, bits: u32) -> Option<u32> {
        use BinOp::*;
        let (is_left, other) = if operand == left { (true, right) } else { (false, left) };
        let (constant, whole) = (self.cx.numeral(other), self.cx.integer(other));
        let count = whole.filter(|count| is_left && (0..32).contains(count));
        require(self.cx.is_plain(other))?;
        match op {
            Add | Sub if bits <= FRACTION && (is_left || op == Add) && self.is_whole(other) => Some(bits),
            Add | Sub => Some(with_carries(bits)),
            Mul if self.is_whole(other) => Some(with_carries(bits)),
            BitAnd if constant.is_none() && self.is_whole(other) => Some(bits & !FRACTION),
            BitAnd => Some(bits & constant.map_or(!0, |mask| mask.0 as u32)),
            BitOr | BitXor => Some(bits),
            Shl => Some(bits << count?),
            Shr => Some((bits as i32 >> count?) as u32),
            Mod if is_left => constant
                .and_then(kept_by)
                .map(|kept| bits & kept)
                .or_else(|| (bits <= FRACTION && self.is_whole(other)).then_some(bits)),
            FloorDiv if is_left && whole == Some(1) => Some(bits & !FRACTION),
            FloorDiv if is_left && bits <= FRACTION && whole? > 0 && self.cx.value(left).range.lo.0 >= 0 => Some(0),
            Lt | Ge | Gt | Le if is_left == matches!(op, Lt | Ge) && bits <= FRACTION && self.is_whole(other) => {
                Some(0)
            }
            _ => None,
        }
    }

    /// The expressions that next have the difference, unless something may see it here.
    fn step(&mut self, expr: ExprId, bits: u32) -> Option<Vec<(ExprId, u32)>> {
        let cx = self.cx;
        let all = |exprs: Vec<ExprId>, bits: u32| exprs.into_iter().map(|expr| (expr, bits)).collect();
        let unseen_if = |is_unseen: bool| is_unseen.then(Vec::new);
        match cx.parent(expr)? {
            Node::Stmt(stmt) => {
                if let Stmt::Compound(op, target, value) = cx[stmt]
                    && self.may_travel
                {
                    let bits = self.through(op, [target, value], expr, bits)?;
                    return Some(if bits == 0 { Vec::new() } else { all(cx.readers_of_target(target)?, bits) });
                }
            }
            Node::Expr(parent) => match cx[parent] {
                Expr::Binary(op, left, right) if !op.is_logical() => {
                    let bits = self.through(op, [left, right], expr, bits)?;
                    return Some(vec![(parent, bits)]);
                }
                Expr::Unary(UnOp::Peek | UnOp::Peek2 | UnOp::Peek4, _) => return unseen_if(bits <= FRACTION),
                Expr::Unary(UnOp::Neg, _) => return Some(vec![(parent, with_carries(bits))]),
                _ => match cx.open_builtin_call(parent) {
                    Some((Builtin::Sin | Builtin::Cos, _)) => return unseen_if(bits & FRACTION == 0),
                    Some((Builtin::Flr, _)) => return Some(vec![(parent, bits & !FRACTION)]),
                    Some(_) => return unseen_if(is_floored(cx, expr) && bits <= FRACTION),
                    None => {}
                },
            },
            Node::Block(_) => return None,
        }
        if cx.is_condition(expr) {
            return Some(Vec::new());
        }
        require(self.may_travel)?;
        Some(all(cx.readers(expr)?, bits))
    }

    /// The last expression that the difference reaches, if nothing sees it.
    fn follow(mut self, start: ExprId, bits: u32) -> Option<ExprId> {
        let mut pending = vec![(start, bits)];
        while let Some((expr, bits)) = pending.pop() {
            let at = self.reached.iter().position(|&(known, _)| known == expr).unwrap_or_else(|| {
                self.reached.push((expr, 0));
                self.reached.len() - 1
            });
            let known = self.reached[at].1;
            if bits & !known != 0 {
                self.reached[at].1 |= bits;
                require(self.reached.len() < MOST_FOLLOWED)?;
                pending.extend(self.step(expr, known | bits)?);
            }
        }
        require(self.reached.iter().all(|(expr, bits)| bits & FRACTION == 0 || !self.whole.contains(expr)))?;
        self.reached.last().map(|&(expr, _)| expr)
    }
}

/// The number that a modulo, a mask or a floor is taken of, and the bits of it that are kept.
pub(super) fn masked(cx: &Cx, at: ExprId) -> Option<(ExprId, u32)> {
    let (subject, kept) = match cx[at] {
        Expr::Binary(BinOp::Mod, subject, modulus) => (subject, kept_by(cx.numeral(modulus)?)?),
        Expr::Binary(BinOp::BitAnd, subject, mask) => (subject, cx.numeral(mask)?.0 as u32),
        Expr::Binary(BinOp::FloorDiv, subject, by) if cx.integer(by) == Some(1) => (subject, !FRACTION),
        Expr::Call(_, args, _) if args.len() == 1 => (*cx.call_of(at, Builtin::Flr)?.first()?, !FRACTION),
        _ => return None,
    };
    (cx.is_number(subject) && cx.is_replaceable(at)).then_some((subject, kept))
}

fn floor(cx: &mut Cx, at: ExprId) -> Option<()> {
    let unfloored = match (masked(cx, at), cx[at]) {
        (Some((subject, kept)), _) if kept == !FRACTION => cx[subject],
        (_, Expr::Number(number)) if !number.is_int() => Expr::Number(number.floor()),
        (_, Expr::Binary(BinOp::FloorDiv, a, b))
            if cx.measure == Measure::Compressed && cx.is_plain(a) && cx.is_plain(b) =>
        {
            Expr::Binary(BinOp::Div, a, b)
        }
        _ => return None,
    };
    let top = Trail::new(cx, false).follow(at, FRACTION)?;
    // The values on the way have other fractions, so they count as changed too.
    cx.replace(at, unfloored)?;
    let copy = cx.copy(top);
    cx.replace_by(top, copy)
}

fn propose(cx: &mut Cx, at: ExprId) -> Option<()> {
    let ((subject, kept), is_modulo) = (masked(cx, at)?, matches!(cx[at], Expr::Binary(BinOp::Mod, ..)));
    let is_unseen = |bits| Trail::new(cx, true).follow(at, bits).is_some();
    if is_unseen(!kept) {
        return cx.replace_by(at, subject);
    }
    // A mask binds less tightly than a modulo, which spares brackets.
    require(is_modulo && kept > FRACTION && !cx.is_whole(subject) && is_unseen(FRACTION))?;
    let mask = cx.number(Fixed((kept & !FRACTION) as i32));
    cx.replace(at, Expr::Binary(BinOp::BitAnd, subject, mask))
}

#[cfg(test)]
mod tests {
    use super::{FLOOR, REWRITE};
    use crate::rewrite::testing::{applies, declines};

    #[test]
    fn follows_variables_shifts_and_comparisons() {
        applies(&REWRITE, "a=rnd(999)%256 b=a+1>>7 ?sin(b*5),(9-a)%256", "a=rnd(999) b=a+1>>7 ?sin(b*5),(9-a)%256");
        applies(&REWRITE, "x=flr(rnd(9)) x+=2 pset(x,x)", "x=rnd(9) x+=2 pset(x,x)");
        applies(&FLOOR, "pset(@0+51.2,1)", "pset(@0+51,1)");
        applies(&REWRITE, "?(rnd(9)+1)%2<1", "?rnd(9)+1&1<1");
    }

    #[test]
    fn bits_that_can_show_stay() {
        declines(&REWRITE, "a=rnd(9)%1 ?sin(a/2)");
        declines(&REWRITE, "a=rnd(9)%1 ?sin(a*1.5)");
        declines(&REWRITE, "a=rnd(999)%64 ?sin(a>>7)*2,a");
        declines(&REWRITE, "x=flr(rnd(9)) pset(x+x,1)");
        declines(&REWRITE, "x=flr(rnd(9)) pset(9-x,1)");
        declines(&REWRITE, "?rnd(9)%2>1");
        declines(&FLOOR, "pset(rnd(9)\\1*2,1)");
        declines(&FLOOR, "q={1,2} ?q[rnd(2)\\1+1]");
        declines(&FLOOR, "pset(rnd(9)+.5,1)");
        declines(&FLOOR, "x=flr(rnd(9)) pset(x,1)");
        declines(&FLOOR, "poke(0x5f34,1) pset(1,1,flr(rnd(9)))");
    }
}
