//! The numbers of a `--@range`, and which of them are worth trying.

use rustc_hash::FxHashMap;

use crate::fixed::Fixed;
use crate::syntax::literal;

/// How many of a range's numbers are tried, besides the one that is written.
const MOST_NUMBERS: usize = 8;
/// The most steps in a range.
const MOST_STEPS: i64 = 1 << 16;

/// Evenly spaced numbers, in millionths so that a step such as 0.1 does not drift.
pub struct Steps {
    low: i64,
    high: i64,
    step: i64,
}

impl Steps {
    const ONE: i64 = 1_000_000;

    /// Without a step, it is 1 in the last decimal place of the ends.
    pub fn parse(text: &[u8]) -> Option<Self> {
        let text = str::from_utf8(text).ok()?;
        let (ends, step) = text.split_once("by").map_or((text, None), |(ends, step)| (ends, Some(step)));
        let (low, high) = ends.split_once("..")?;
        let number = |text: &str| {
            let value = text.trim().parse::<f64>().ok().filter(|value| (-32768.0..32768.0).contains(value))?;
            Some((value * Self::ONE as f64).round() as i64)
        };
        let places = |text: &str| text.trim().split_once('.').map_or(0, |(_, digits)| digits.len().min(6) as u32);
        let step = step.map_or(Some(Self::ONE / 10_i64.pow(places(low).max(places(high)))), number)?;
        let (low, high) = (number(low)?, number(high)?);
        (low <= high && step > 0).then_some(Self { low, high, step })
    }

    /// As the console reads it, which cuts a numeral short before it takes the sign.
    fn fixed(millionths: i64) -> Fixed {
        Fixed((millionths * i64::from(Fixed::ONE.0) / Self::ONE) as i32)
    }

    pub fn holds(&self, value: Fixed) -> bool {
        (Self::fixed(self.low).0..=Self::fixed(self.high).0).contains(&value.0)
    }

    /// The numerals most likely to beat `written`: short ones, those that the code has already, and near ones.
    pub fn promising(&self, written: Fixed, uses: &FxHashMap<Fixed, usize>) -> Option<Vec<Vec<u8>>> {
        let steps = Some((self.high - self.low) / self.step).filter(|&steps| steps <= MOST_STEPS)?;
        let mut values: Vec<Fixed> = (0..=steps).map(|at| Self::fixed(self.low + at * self.step)).collect();
        values.dedup();
        values.retain(|&value| value != written);
        values.sort_by_cached_key(|&value| {
            let uses = uses.get(&value).copied().unwrap_or(0);
            (literal::number_length(value), std::cmp::Reverse(uses), value.0.abs_diff(written.0))
        });
        let is_plain = |text: &Vec<u8>, value: Fixed| text[0] != b'~' && (text[0] == b'-') == (value.0 < 0);
        let spell = |value: Fixed| {
            let mut spellings = literal::number_spellings(value);
            spellings.swap_remove(spellings.iter().position(|text| is_plain(text, value)).unwrap_or(0))
        };
        Some(values.into_iter().take(MOST_NUMBERS).map(spell).collect())
    }
}
