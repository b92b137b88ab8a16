//! Bounds on a number, and arithmetic on bounds.

use crate::fixed::Fixed;
use crate::syntax::BinOp;

const FRACTION: u32 = 0xffff;
const ONE: i64 = 1 << 16;

/// Some numbers: those from `lo` to `hi` whose raw bits are among `bits`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub lo: Fixed,
    pub hi: Fixed,
    pub bits: u32,
}

impl BinOp {
    /// The result of an arithmetic operator.
    pub fn apply(self, a: Fixed, b: Fixed) -> Option<Fixed> {
        Some(match self {
            Self::Add => a + b,
            Self::Sub => a - b,
            Self::Mul => a * b,
            Self::Div => a / b,
            Self::Mod => a % b,
            Self::FloorDiv => a.floor_div(b),
            Self::Pow => a.pow(b),
            Self::BitAnd => a & b,
            Self::BitOr => a | b,
            Self::BitXor => a ^ b,
            Self::Shl => a.shl(b),
            Self::Shr => a.shr(b),
            Self::Lshr => a.lshr(b),
            Self::Rotl => a.rotl(b),
            Self::Rotr => a.rotr(b),
            _ => return None,
        })
    }

    /// The result of a comparison.
    pub fn compare(self, a: Fixed, b: Fixed) -> Option<bool> {
        Some(match self {
            Self::Lt => a < b,
            Self::Gt => a > b,
            Self::Le => a <= b,
            Self::Ge => a >= b,
            Self::Eq => a == b,
            Self::Ne => a != b,
            _ => return None,
        })
    }
}

/// The bits from the `zeros`th up.
fn above(zeros: u32) -> u32 {
    u32::MAX.checked_shl(zeros).unwrap_or(0)
}

impl Range {
    pub const ANY: Self = Self { lo: Fixed::MIN, hi: Fixed::MAX, bits: !0 };
    pub const EMPTY: Self = Self { lo: Fixed::MAX, hi: Fixed::MIN, bits: 0 };

    pub const fn exactly(value: Fixed) -> Self {
        Self { lo: value, hi: value, bits: value.0 as u32 }
    }

    /// The whole numbers from `lo` to `hi`.
    pub fn whole(lo: i32, hi: i32) -> Self {
        Self::raw(i64::from(lo) * ONE, i64::from(hi) * ONE, !FRACTION)
    }

    /// From raw bounds. If they overflow the result may have wrapped, so only `bits` are left to go by.
    pub fn raw(lo: i64, hi: i64, mut bits: u32) -> Self {
        let (mut lo, mut hi) = match (i32::try_from(lo), i32::try_from(hi)) {
            (Ok(lo), Ok(hi)) => (lo, hi),
            _ => (i32::MIN, i32::MAX),
        };
        if let Ok(most) = i32::try_from(bits) {
            (lo, hi) = (lo.max(0), hi.min(most));
        }
        if lo >= 0 {
            bits &= u32::MAX.checked_shr(hi.leading_zeros()).unwrap_or(0);
        }
        hi &= above(bits.trailing_zeros()) as i32;
        if lo >= hi { Self::exactly(Fixed(lo)) } else { Self { lo: Fixed(lo), hi: Fixed(hi), bits } }
    }

    /// The bounds as raw values.
    pub fn bounds(self) -> (i64, i64) {
        (self.lo.0.into(), self.hi.0.into())
    }

    pub fn is_empty(self) -> bool {
        self.lo > self.hi
    }

    pub fn constant(self) -> Option<Fixed> {
        (self.lo == self.hi).then_some(self.lo)
    }

    pub fn is_whole(self) -> bool {
        self.bits & FRACTION == 0
    }

    /// How many of the lowest raw bits are always zero.
    pub fn zeros(self) -> u32 {
        self.bits.trailing_zeros()
    }

    pub fn contains(self, value: Fixed) -> bool {
        self.lo <= value && value <= self.hi && value.0 as u32 & !self.bits == 0
    }

    /// Whether every member is at least `lo` and less than `end`.
    pub fn is_within(self, lo: i32, end: i32) -> bool {
        self.lo.to_int() >= lo && self.hi.to_int() < end
    }

    pub fn join(self, other: Self) -> Self {
        Self { lo: self.lo.min(other.lo), hi: self.hi.max(other.hi), bits: self.bits | other.bits }
    }

    /// Moves the bounds that have grown since `before` out to the next of a few marks, so that growth ends.
    pub(super) fn widened(self, before: Self) -> Self {
        let (lo, hi) = self.bounds();
        let outward = |bound: i64| [0, 16 * ONE, 256 * ONE].into_iter().find(|&mark| mark >= bound).unwrap_or(1 << 31);
        let lo = if self.lo < before.lo { -outward(-lo) } else { lo };
        let hi = if self.hi > before.hi { outward(hi).min(i32::MAX.into()) } else { hi };
        let bits = if self.is_whole() { !FRACTION } else { !0 };
        Self::raw(lo, hi, bits).join(self)
    }

    pub fn negated(self) -> Self {
        Self::exactly(Fixed::ZERO).apply(BinOp::Sub, self)
    }

    pub fn inverted(self) -> Self {
        let (lo, hi) = self.bounds();
        if self.is_empty() { self } else { Self::raw(!hi, !lo, !0) }
    }

    pub fn floor(self) -> Self {
        let (lo, hi) = self.bounds();
        if self.is_empty() { self } else { Self::raw(lo & -ONE, hi & -ONE, self.bits & !FRACTION) }
    }

    pub fn ceil(self) -> Self {
        self.negated().floor().negated()
    }

    pub fn abs(self) -> Self {
        let (lo, hi) = self.bounds();
        // The least number has no opposite, and its `abs` is not whole.
        let bits = if self.lo == Fixed::MIN { !0 } else { above(self.zeros()) };
        if self.is_empty() { self } else { Self::raw(lo.max(-hi).max(0), hi.max(-lo).min(i32::MAX.into()), bits) }
    }

    pub fn least(self, other: Self) -> Self {
        self.picked(other, Ord::min)
    }

    pub fn greatest(self, other: Self) -> Self {
        self.picked(other, Ord::max)
    }

    fn picked(self, other: Self, pick: fn(Fixed, Fixed) -> Fixed) -> Self {
        if self.is_empty() || other.is_empty() {
            return Self::EMPTY;
        }
        Self::raw(pick(self.lo, other.lo).0.into(), pick(self.hi, other.hi).0.into(), self.bits | other.bits)
    }

    /// The least and the greatest exact result of an operator that is monotone in each operand.
    fn corners(self, other: Self, op: impl Fn(i64, i64) -> i64) -> (i64, i64) {
        let ((a, b), (c, d)) = (self.bounds(), other.bounds());
        let results = [op(a, c), op(a, d), op(b, c), op(b, d)];
        (results.into_iter().fold(i64::MAX, i64::min), results.into_iter().fold(i64::MIN, i64::max))
    }

    /// Whether `+`, `-` or `*` never wraps on these operands.
    pub fn never_wraps(self, op: BinOp, other: Self) -> bool {
        let (lo, hi) = match op {
            BinOp::Add => self.corners(other, |a, b| a + b),
            BinOp::Sub => self.corners(other, |a, b| a - b),
            _ => self.corners(other, |a, b| (a * b) >> 16),
        };
        lo > i32::MIN.into() && hi <= i32::MAX.into()
    }

    /// The results of an arithmetic operator.
    pub fn apply(self, op: BinOp, other: Self) -> Self {
        if self.is_empty() || other.is_empty() {
            return Self::EMPTY;
        }
        if let (Some(a), Some(b)) = (self.constant(), other.constant()) {
            return op.apply(a, b).map_or(Self::ANY, Self::exactly);
        }
        let ((lo, hi), (other_lo, other_hi)) = (self.bounds(), other.bounds());
        let shared_zeros = above(self.zeros().min(other.zeros()));
        let from = |(lo, hi), bits| Self::raw(lo, hi, bits);
        let count = other.constant().map(Fixed::to_int).filter(|count| (0..32).contains(count));
        match (op, count) {
            (BinOp::Add, _) => from((lo + other_lo, hi + other_hi), shared_zeros),
            (BinOp::Sub, _) => from((lo - other_hi, hi - other_lo), shared_zeros),
            (BinOp::Mul, _) => {
                let zeros = (self.zeros() + other.zeros()).saturating_sub(16);
                from(self.corners(other, |a, b| (a * b) >> 16), above(zeros))
            }
            (BinOp::Div, _) if other_lo > 0 || other_hi < 0 => {
                let (least, most) = self.corners(other, |a, b| (a << 16) / b);
                let is_power = other_lo == other_hi && other_lo >= ONE && other_lo.count_ones() == 1;
                let zeros = if is_power { (self.zeros() + 16).saturating_sub(other.zeros()) } else { 0 };
                from((least, most), above(zeros))
            }
            (BinOp::Div, _) if lo >= 0 && other_lo >= 0 => from((0, i32::MAX.into()), !0),
            (BinOp::FloorDiv, _) => self.apply(BinOp::Div, other).floor(),
            (BinOp::Mod, _) if other.lo != Fixed::MIN => from((0, (other_hi.max(-other_lo) - 1).max(0)), shared_zeros),
            (BinOp::Pow, _) if other.constant() == Some(Fixed::from_int(2)) => self.abs().square(self.zeros()),
            (BinOp::Pow, _) if self.is_whole() && other.is_whole() && other_lo >= 0 => Self::whole(-32768, 32767),
            (BinOp::BitAnd, _) => from((i32::MIN.into(), i32::MAX.into()), self.bits & other.bits),
            (BinOp::BitOr | BinOp::BitXor, _) => from((i32::MIN.into(), i32::MAX.into()), self.bits | other.bits),
            (BinOp::Shl, Some(count)) => from((lo << count, hi << count), self.bits << count),
            (BinOp::Shr, Some(count)) => from((lo >> count, hi >> count), (self.bits as i32 >> count) as u32),
            (BinOp::Lshr, Some(count)) => from((i32::MIN.into(), i32::MAX.into()), self.bits >> count),
            (BinOp::Shr | BinOp::Lshr, None) if lo >= 0 && other_lo >= 0 => from((0, hi), !0),
            _ => Self::ANY,
        }
    }

    /// The squares of these magnitudes, whose signed values had this many low zeros.
    fn square(self, zeros: u32) -> Self {
        let (lo, hi) = self.bounds();
        Self::raw((lo * lo) >> 16, (hi * hi) >> 16, above((2 * zeros).saturating_sub(16)))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// A range, and a member of it.
    fn sample() -> impl Strategy<Value = (Range, Fixed)> {
        let number = (any::<i32>(), 0..32u32, 0..20u32).prop_map(|(raw, down, up)| Fixed(raw >> down >> up << up));
        let number = prop_oneof![number, (-9..9).prop_map(Fixed::from_int), Just(Fixed::MIN)];
        prop::collection::vec(number, 1..4).prop_map(|members| {
            (members.iter().fold(Range::EMPTY, |range, &member| range.join(Range::exactly(member))), members[0])
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 20000, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default()
        })]

        #[test]
        fn results_stay_within_their_bounds((xs, x) in sample(), (ys, y) in sample()) {
            use BinOp::*;
            for op in [Add, Sub, Mul, Div, FloorDiv, Mod, Pow, BitAnd, BitOr, BitXor, Shl, Shr, Lshr, Rotl] {
                prop_assert!(xs.apply(op, ys).contains(op.apply(x, y).unwrap()), "{op:?}");
            }
            prop_assert!(xs.abs().contains(x.abs()) && xs.floor().contains(x.floor()) && xs.ceil().contains(x.ceil()));
            prop_assert!(xs.negated().contains(-x) && xs.inverted().contains(!x));
            prop_assert!(xs.least(ys).contains(x.min(y)) && xs.greatest(ys).contains(x.max(y)));
            prop_assert!(xs.join(ys).widened(ys).contains(x));
        }
    }
}
