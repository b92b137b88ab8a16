//! Numbers a picture's few values from 0 up, so that each takes fewer bits.

use crate::pack::canvas::Canvas;
use crate::pack::snippet::{plus, quote};

/// The value of each symbol, and how a decoder gets it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Alphabet {
    pub values: Vec<u8>,
    /// The values lie this far apart, so arithmetic finds them. Otherwise they are looked up in a string.
    step: Option<u8>,
    narrow: bool,
}

pub fn gcd(a: u8, b: u8) -> u8 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// The distinct values, rarest first.
pub fn by_frequency(values: &[u8]) -> Vec<u8> {
    let mut counts = [0u32; 256];
    values.iter().for_each(|&value| counts[usize::from(value)] += 1);
    let mut distinct: Vec<u8> = (0..=u8::MAX).filter(|&value| counts[usize::from(value)] > 0).collect();
    distinct.sort_by_key(|&value| counts[usize::from(value)]);
    distinct
}

impl Alphabet {
    /// The alphabets of at most `most` symbols that can spell `values`.
    pub fn all(canvas: &Canvas, values: &[u8], most: usize) -> Vec<Self> {
        let (distinct, narrow) = (by_frequency(values), canvas.is_narrow());
        let (least, greatest) = distinct.iter().fold((u8::MAX, 0), |(lo, hi), &value| (lo.min(value), hi.max(value)));
        let spaced = |first: u8, step: u8, last: u8| Self {
            values: (first..=last).step_by(step.into()).collect(),
            step: Some(step),
            narrow,
        };
        let step = distinct.iter().fold(0, |step, value| gcd(step, value - least)).max(1);
        let mut all = vec![spaced(least, step, greatest), spaced(0, 1, greatest)];
        all.extend(narrow.then(|| spaced(0, 1, 15)));
        if distinct.len() < all[0].len() {
            all.push(Self::listed(canvas, distinct));
        }
        all.dedup();
        all.retain(|alphabet| (2..=most).contains(&alphabet.len()));
        all
    }

    /// These values in this order.
    pub fn listed(canvas: &Canvas, values: Vec<u8>) -> Self {
        Self { values, step: None, narrow: canvas.is_narrow() }
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// For each value, its symbol.
    pub fn symbols(&self) -> [u8; 256] {
        let mut symbols = [0; 256];
        self.values.iter().enumerate().for_each(|(symbol, &value)| symbols[usize::from(value)] = symbol as u8);
        symbols
    }

    /// Whether a symbol must be a whole number, rather than being floored when it is used.
    pub fn needs_whole(&self) -> bool {
        self.step.is_some_and(|step| step > 1)
    }

    /// Whether the cell itself takes any number modulo `modulus`, so that the number is as good as its symbol.
    pub fn is_implied_by(&self, modulus: usize) -> bool {
        self.narrow && modulus == 16 && self.step == Some(1)
    }

    /// The value of a symbol, which is given as a product or in brackets.
    pub fn value_of(&self, symbol: &str) -> String {
        match self.step {
            Some(1) => plus(symbol, self.values[0].into()),
            Some(step) => plus(&format!("{symbol}*{step}"), self.values[0].into()),
            None => self.look_up(&format!("{symbol}+1")),
        }
    }

    /// The value of the symbol that is `number` modulo `modulus`.
    pub fn value_modulo(&self, number: &str, modulus: usize) -> String {
        self.value_of(&if self.is_implied_by(modulus) { number.into() } else { format!("{number}%{modulus}") })
    }

    /// The value at a position that counts from 1.
    pub fn look_up(&self, position: &str) -> String {
        // A colour is the same 16 higher, where no byte needs an escape.
        let lift = if self.narrow { 96 } else { 0 };
        format!("ord({},{position})", quote(&self.values.iter().map(|value| value + lift).collect::<Vec<_>>()))
    }
}
