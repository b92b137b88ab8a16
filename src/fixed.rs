//! The console's 16.16 numbers: arithmetic, reading and printing, all exact to the last bit.

use std::fmt;
use std::ops;
use std::sync::LazyLock;

/// A number, as its signed 32 raw bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fixed(pub i32);

const FRACTION: i32 = 0xffff;

/// A quarter turn of the sine, in 4096 steps.
static SINES: LazyLock<Vec<i32>> = LazyLock::new(|| {
    (0..=4096)
        .map(|step| (65536.0 * (std::f64::consts::TAU * f64::from(step) / 16384.0).sin()).round() as i32)
        .collect()
});

/// The arctangents, in turns, of slopes from 0 to 1 in 2048 steps.
static ARCTANGENTS: LazyLock<Vec<i32>> = LazyLock::new(|| {
    (0..=2048)
        .map(|step| (65536.0 * (f64::from(step) / 2048.0).atan() / std::f64::consts::TAU).round() as i32)
        .collect()
});

impl Fixed {
    pub const ZERO: Self = Self(0);
    pub const ONE: Self = Self(1 << 16);
    pub const MIN: Self = Self(i32::MIN);
    pub const MAX: Self = Self(i32::MAX);

    /// Wraps, as the console does: 32768 becomes -32768.
    #[inline]
    pub const fn from_int(value: i32) -> Self {
        Self(value << 16)
    }

    /// Rounds down.
    #[inline]
    pub const fn to_int(self) -> i32 {
        self.0 >> 16
    }

    #[inline]
    pub const fn is_int(self) -> bool {
        self.0 & FRACTION == 0
    }

    #[inline]
    pub const fn floor(self) -> Self {
        Self(self.0 & !FRACTION)
    }

    #[inline]
    pub fn ceil(self) -> Self {
        -(-self).floor()
    }

    /// Saturates: the magnitude of [`Fixed::MIN`] is [`Fixed::MAX`].
    #[inline]
    pub const fn abs(self) -> Self {
        Self(self.0.saturating_abs())
    }

    /// The `\` operator.
    #[inline]
    pub fn floor_div(self, divisor: Self) -> Self {
        (self / divisor).floor()
    }

    /// The `^` operator: repeated squaring for the exponent's integer bits, repeated roots for its fraction bits.
    pub fn pow(self, exponent: Self) -> Self {
        let base = if exponent.0 < 0 { Self::ONE / self } else { self };
        let bits = exponent.0.unsigned_abs();
        let (mut result, mut square, mut whole) = (Self::ONE, base, bits >> 16);
        while whole != 0 {
            if whole & 1 != 0 {
                result = result * square;
            }
            square = square * square;
            whole >>= 1;
        }
        let (mut root, mut fraction) = (base, bits as u16);
        if fraction != 0 && base.0 <= 0 {
            return Self::ZERO;
        }
        while fraction != 0 {
            root = root.sqrt();
            if fraction & 0x8000 != 0 {
                result = result * root;
            }
            fraction <<= 1;
        }
        result
    }

    /// The `<<` operator. A negative count shifts right, without the sign.
    #[inline]
    #[expect(clippy::should_implement_trait, reason = "the three shifts are named alike")]
    pub fn shl(self, count: Self) -> Self {
        self.shift_left_by(count.to_int())
    }

    /// The `>>` operator, which keeps the sign. A negative count shifts left.
    #[inline]
    #[expect(clippy::should_implement_trait, reason = "the three shifts are named alike")]
    pub fn shr(self, count: Self) -> Self {
        match count.to_int() {
            count @ 0.. => Self(self.0 >> count.min(31)),
            count => self.shift_left_by(-count),
        }
    }

    /// The `>>>` operator. A negative count shifts left.
    #[inline]
    pub fn lshr(self, count: Self) -> Self {
        self.shift_left_by(-count.to_int())
    }

    #[inline]
    fn shift_left_by(self, count: i32) -> Self {
        let bits = self.0 as u32;
        let shifted = if count >= 0 { bits.checked_shl(count as u32) } else { bits.checked_shr(count.unsigned_abs()) };
        Self(shifted.unwrap_or(0) as i32)
    }

    /// The `<<>` operator.
    #[inline]
    pub const fn rotl(self, count: Self) -> Self {
        Self(self.0.rotate_left(count.to_int() as u32))
    }

    /// The `>><` operator.
    #[inline]
    pub const fn rotr(self, count: Self) -> Self {
        Self(self.0.rotate_right(count.to_int() as u32))
    }

    /// Rounds down, and is 0 for a negative number.
    #[inline]
    pub fn sqrt(self) -> Self {
        // A double holds the 47-bit operand exactly, and its correctly rounded root never reaches the next integer.
        Self((f64::from(self.0.max(0)) * 65536.0).sqrt() as i32)
    }

    /// The sine of an angle in turns, upside down like the screen.
    #[inline]
    pub fn sin(self) -> Self {
        let within_quarter = if self.0 & 0x4000 != 0 { !self.0 } else { self.0 } & 0x3fff;
        let magnitude = SINES[(within_quarter as usize + 2) >> 2];
        Self(if self.0 & 0x8000 != 0 { magnitude } else { -magnitude })
    }

    #[inline]
    pub fn cos(self) -> Self {
        (self - Self(0x4000)).sin()
    }

    /// The angle of the vector (`x`, `y`) in turns, with y pointing down.
    pub fn atan2(x: Self, y: Self) -> Self {
        let slope = (u64::from(y.0.unsigned_abs()) << 16).checked_div(u64::from(x.0.unsigned_abs()));
        let mut angle = match slope {
            None => 0x4000,
            Some(slope @ ..=0x10000) => ARCTANGENTS[slope as usize >> 5],
            Some(slope) => 0x4000 - ARCTANGENTS[((1 << 32) / slope) as usize >> 5],
        };
        if x.0 < 0 {
            angle = 0x8000 - angle;
        }
        Self(if y.0 > 0 { -angle & FRACTION } else { angle })
    }

    /// Reads an unsigned numeral of the source code. The fraction is truncated and the integer part wraps.
    pub fn parse_literal(text: &[u8]) -> Option<Self> {
        let (radix, digits) = match text {
            [b'0', b'x' | b'X', rest @ ..] => (16, rest),
            [b'0', b'b' | b'B', rest @ ..] => (2, rest),
            _ => (10, text),
        };
        let point = digits.iter().position(|&byte| byte == b'.').unwrap_or(digits.len());
        let (whole, fraction) = (&digits[..point], digits.get(point + 1..).unwrap_or_default());
        if whole.is_empty() && fraction.is_empty() {
            return None;
        }
        let digit = |byte: &u8| char::from(*byte).to_digit(radix);
        let whole =
            whole.iter().try_fold(0u32, |sum, byte| Some(sum.wrapping_mul(radix).wrapping_add(digit(byte)?)))?;
        let fraction = fraction.iter().try_rfold(0, |sum, byte| Some(((digit(byte)? << 16) + sum) / radix))?;
        Some(Self((whole << 16 | fraction) as i32))
    }

    /// Converts a string as arithmetic, `tonum` and `split` do: outer spaces, a sign and an exponent are allowed.
    pub fn parse(text: &[u8]) -> Option<Self> {
        let (negative, digits) = match text.trim_ascii() {
            [b'-', rest @ ..] => (true, rest),
            [b'+', rest @ ..] => (false, rest),
            rest => (false, rest),
        };
        let magnitude = Self::parse_literal(digits).or_else(|| Self::parse_scientific(digits))?;
        Some(if negative { -magnitude } else { magnitude })
    }

    fn parse_scientific(text: &[u8]) -> Option<Self> {
        // Rust would also read "inf", "nan" and a second sign.
        text.first().filter(|first| first.is_ascii_digit() || **first == b'.')?;
        let value: f64 = std::str::from_utf8(text).ok()?.parse().ok()?;
        Some(Self((value * 65536.0) as i64 as i32))
    }
}

impl fmt::Display for Fixed {
    /// Writes what `tostr` gives: at most four decimals.
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let magnitude = self.0.unsigned_abs();
        let scaled = (magnitude & 0xffff) * 10_000;
        // A fraction below 0.0001 is never rounded up.
        let decimals = if scaled >> 16 == 0 { 0 } else { (scaled + 0x8000) >> 16 };
        let (whole, mut decimals) = ((magnitude >> 16) + decimals / 10_000, decimals % 10_000);
        write!(out, "{}{whole}", if self.0 < 0 { "-" } else { "" })?;
        if decimals == 0 {
            return Ok(());
        }
        let mut width = 4;
        while decimals % 10 == 0 {
            (decimals, width) = (decimals / 10, width - 1);
        }
        write!(out, ".{decimals:0width$}")
    }
}

macro_rules! operators {
    ($($name:ident::$method:ident($a:ident, $b:ident) $body:block)*) => {$(
        impl ops::$name for Fixed {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                let ($a, $b) = (self.0, other.0);
                Self($body)
            }
        }
    )*};
}

operators! {
    Add::add(a, b) { a.wrapping_add(b) }
    Sub::sub(a, b) { a.wrapping_sub(b) }
    Mul::mul(a, b) { product(a, b) }
    Div::div(a, b) { quotient(a, b) }
    Rem::rem(a, b) { a.checked_rem_euclid(b).unwrap_or(0) }
    BitAnd::bitand(a, b) { a & b }
    BitOr::bitor(a, b) { a | b }
    BitXor::bitxor(a, b) { a ^ b }
}

/// Rounds down and wraps.
#[inline]
fn product(a: i32, b: i32) -> i32 {
    ((i64::from(a) * i64::from(b)) >> 16) as i32
}

/// Rounds toward zero and saturates, also for a zero divisor.
#[inline]
fn quotient(a: i32, b: i32) -> i32 {
    if b & FRACTION == 0 && b > 0 {
        return a / (b >> 16);
    }
    match (i64::from(a) << 16).checked_div(i64::from(b)) {
        Some(exact) => exact.clamp(-i64::from(i32::MAX), i64::from(i32::MAX)) as i32,
        None if a < 0 => -i32::MAX,
        None => i32::MAX,
    }
}

impl ops::Neg for Fixed {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self(self.0.wrapping_neg())
    }
}

impl ops::Not for Fixed {
    type Output = Self;

    #[inline]
    fn not(self) -> Self {
        Self(!self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::Fixed;

    fn n(text: &str) -> Fixed {
        Fixed::parse(text.as_bytes()).unwrap()
    }

    #[test]
    fn literals_truncate_and_wrap() {
        assert_eq!([n(".1"), n(".00001"), n(".0000152588"), n("32768")], [0x1999, 0, 1, i32::MIN].map(Fixed));
        assert_eq!([n("0x.004"), n("0B10.01"), n("5.")], [0x40, 0x2_4000, 0x5_0000].map(Fixed));
        for malformed in ["", ".", "0x", "1..2", "0b2", "1e2", "-1"] {
            assert_eq!(Fixed::parse_literal(malformed.as_bytes()), None, "{malformed}");
        }
    }

    #[test]
    fn strings_may_have_spaces_a_sign_and_an_exponent() {
        assert_eq!([n(" -3 "), n("+0x10"), n("4e2")], [-3, 16, 400].map(Fixed::from_int));
        for malformed in ["- 3", "123abc", "--1", "inf", "nan", "e1"] {
            assert_eq!(Fixed::parse(malformed.as_bytes()), None, "{malformed}");
        }
    }

    #[test]
    fn products_wrap_and_quotients_saturate() {
        assert_eq!(n("1000") * n("1000"), n("16960"));
        assert_eq!(n("-1") / n("6"), n("0xffff.d556"));
        assert_eq!([n("1") / n("0"), n("-1") / n("0"), n("300") / n(".001")], [Fixed::MAX, -Fixed::MAX, Fixed::MAX]);
        assert_eq!([Fixed::MIN / n("1"), Fixed::MIN / n("-1")], [Fixed::MIN, Fixed::MAX]);
        assert_eq!([n("7").floor_div(n("-2")), n("-5").floor_div(n("0"))], [n("-4"), Fixed::MIN]);
        assert_eq!([n("-5") % n("3"), n("5") % n("-3"), n("5") % n("0")], [n("1"), n("2"), n("0")]);
        assert_eq!(Fixed::MIN % Fixed(-1), Fixed::ZERO);
    }

    #[test]
    fn shifts_reverse_for_negative_counts() {
        assert_eq!(
            [n("-1").shl(n("-1")), n("-1").shr(n("40")), n("1").shl(n("32"))],
            [n("32767.5"), Fixed(-1), n("0")]
        );
        assert_eq!([n("1").shr(n("-2")), n("1").lshr(n("-2")), n("1").rotl(n("34"))], [n("4"); 3]);
    }

    #[test]
    fn powers_and_angles_match_the_console() {
        assert_eq!([n("0").pow(n("0")), n("2").pow(n("15")), n("2").pow(n("16"))], [n("1"), Fixed::MIN, n("0")]);
        assert_eq!([n("4").pow(n("-1.5")), n("-4").pow(n(".5"))], [n(".125"), n("0")]);
        assert_eq!([n(".1").sin(), n(".1").cos(), n("2").sqrt()], [n("0xffff.698f"), n("0x.cf22"), n("0x1.6a09")]);
        assert_eq!([Fixed::atan2(n("3"), n("4")), Fixed::atan2(n("0"), n("0"))], [n("0x.da38"), n(".25")]);
    }

    #[test]
    fn prints_four_decimals() {
        let shown = [6, 7, -6, 0xffff, i32::MAX, i32::MIN, 0x1_8000, 0xccc].map(|raw| Fixed(raw).to_string());
        assert_eq!(shown, ["0", "0.0001", "-0", "1", "32768", "-32768", "1.5", "0.05"]);
    }
}
