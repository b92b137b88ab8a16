//! The codecs. Each offers snippets for some part of memory, and a [`Judge`] picks among them.
//!
//! A decoder uses `i` for the cell, `j` for its place in the string and `v` for a value. None flips, calls `rnd` or
//! leaves the draw state changed.

mod alphabet;
pub mod bits;
pub mod context;
pub mod copies;
pub mod digits;
pub mod glyphs;
pub mod hazard;
mod key;
pub mod pairs;
pub mod pokes;
pub mod spans;

use super::canvas::{Canvas, Surface};
use super::snippet::{Judge, Snippet};

/// What each of the codecs that need no search of their own offers for a canvas.
pub fn simple_offers(canvas: &Canvas, judge: &Judge) -> impl Iterator<Item = Vec<Snippet>> {
    let codecs = [pairs::offers, digits::offers, bits::offers, spans::offers];
    codecs.into_iter().filter(|_| canvas.surface != Surface::Nibbles).map(|offers| offers(canvas, judge))
}

/// The base-2 logarithm of a positive number, in 256ths. It is the same on every machine.
fn log2(number: u32) -> u32 {
    let whole = number.ilog2();
    let mut mantissa = u64::from(number) << (31 - whole);
    (0..8).fold(whole, |log, _| {
        mantissa = (mantissa * mantissa) >> 31;
        let carry = mantissa >> 32;
        mantissa >>= carry;
        log * 2 + carry as u32
    })
}
