//! A binary range coder in the console's 15-bit whole numbers.
//!
//! The decoder holds a range `r` and a place `x` in it. A decision splits the range at `q`: the part below is a miss.
//! Long runs of hits therefore give bytes near 255, which need no escape.

use crate::fixed::Fixed;
use crate::pack::snippet::{needs_escape, plus, quote};

/// The range at the start. Like any first `x`, it is a number that some glyph holds.
pub const FIRST_RANGE: i32 = 5;

#[derive(Clone, Copy, Debug)]
pub struct Decision {
    /// The probability of a miss or its reciprocal, whichever the model has.
    pub odds: Fixed,
    pub hit: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Coder {
    /// The odds are reciprocals.
    pub divides: bool,
    /// Room is left for a hit however unlikely it is, at the price of a longer decoder.
    pub guarded: bool,
    /// A digit is read when the range is below this.
    pub threshold: i32,
    /// Below 256 some digits have two spellings, and the encoder picks one that needs no escape.
    pub base: i32,
    /// What is added to a digit to store it.
    pub offset: i32,
}

impl Coder {
    /// Lua that tops up the range from `bytes`, and sets `q` from the odds in `p`.
    pub fn lua(self, bytes: &[u8], first_place: i32) -> String {
        let Self { threshold, base, .. } = self;
        let read = format!("r*={base} x=x*{base}+{}", plus(&format!("ord({},j)", quote(bytes)), -self.offset));
        let read = if first_place == 0 { format!("j+=1 {read}") } else { format!("{read} j+=1") };
        let (range, part) = (if self.guarded { "(r-2)" } else { "r" }, if self.divides { "\\p" } else { "*p\\1" });
        format!("if r<{threshold} then {read} end local q={range}{part}+1")
    }

    fn split(self, range: i32, odds: Fixed) -> i32 {
        let range = Fixed::from_int(range - 2 * i32::from(self.guarded));
        (if self.divides { range / odds } else { range * odds }).to_int() + 1
    }

    /// The first `x` and the bytes, unless some decision has no room.
    pub fn encode(self, decisions: &[Decision]) -> Option<(i32, Vec<u8>)> {
        let (mut digits, mut range) = (vec![0], FIRST_RANGE);
        let mut steps = Vec::with_capacity(decisions.len());
        for decision in decisions {
            let reads = range < self.threshold;
            if reads {
                digits.push(0);
                range *= self.base;
            }
            let split = self.split(range, decision.odds);
            if !(1..range + i32::from(!decision.hit)).contains(&split) {
                return None;
            }
            *digits.last_mut()? += if decision.hit { split } else { 0 };
            range = if decision.hit { range - split } else { split };
            steps.push((reads, split));
        }
        *digits.last_mut()? += range / 2;
        for at in (1..digits.len()).rev() {
            let digit = digits[at].rem_euclid(self.base);
            let respelled = needs_escape((digit + self.offset) as u8) && digit + self.offset + self.base < 256;
            let digit = digit + if respelled { self.base } else { 0 };
            digits[at - 1] += (digits[at] - digit) / self.base;
            digits[at] = digit;
        }
        // A respelled digit borrows from those before it, which now and then tips an earlier decision.
        let (mut x, mut unread) = (digits[0], digits[1..].iter());
        for (decision, (reads, split)) in decisions.iter().zip(steps) {
            x = if reads { x * self.base + unread.next()? } else { x };
            if decision.hit != (x >= split) || !(0..=32767).contains(&x) {
                return None;
            }
            x -= if decision.hit { split } else { 0 };
        }
        Some((digits[0], digits[1..].iter().map(|digit| (digit + self.offset) as u8).collect()))
    }
}
