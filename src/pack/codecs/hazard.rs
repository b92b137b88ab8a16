//! Two colours, entropy-coded by one rule: the longer a span has lasted, the less likely it is to end.
//!
//! The span ends with probability 1/n, and n grows with each cell. There is no table to learn or to store, and the
//! coder is an asymmetric numeral system with a single variable `x`, so the decoder is hardly longer than one for
//! plain run lengths. The encoder runs backwards. With these odds some states have no predecessor, so it follows many
//! at once, and keeps the survivor that needs the fewest escapes.

use super::log2;
use super::spans::Spans;
use crate::fixed::Fixed;
use crate::pack::canvas::{Canvas, Surface};
use crate::pack::snippet::{Judge, Snippet, plus, quote};

const CYCLES_PER_CELL: usize = 110;
const ONE: i64 = 1 << 16;
/// What `n` starts as. Some glyph holds this number, so it needs no assignment.
const FIRST_ODDS: i32 = 5;
/// A new byte is read when `x` falls below one of these. Those with many divisors lose the fewest states.
const THRESHOLDS: [i64; 8] = [96, 84, 90, 72, 60, 120, 99, 80];

/// The numerals that `n` may grow by.
const GROWTHS: [&str; 14] = ["1", "2", "3", ".1", ".2", ".3", ".4", ".5", ".6", ".7", ".8", ".9", "1.2", "1.5"];
/// What a decoder takes besides its data and its odds.
const DECODER_CHARS: usize = 90;
/// How many odds are tried at most, when few states survive.
const MAX_DRAFTS: usize = 24;

/// How `n` changes.
#[derive(Clone, Copy)]
struct Odds {
    /// What it is after a span's first cell.
    restart: i32,
    /// Before it grows it is taken modulo this, so that a span's first cell can have long odds.
    modulus: Option<i32>,
    growth: &'static str,
}

impl Odds {
    fn all() -> impl Iterator<Item = Self> {
        let plain = (2..=9).map(|restart| (restart, None));
        let moduli = |restart: i32| {
            (2..restart).filter(move |modulus| restart % modulus < 5).map(move |modulus| (restart, Some(modulus)))
        };
        let pairs = plain.chain((90..=99).chain([999]).flat_map(moduli));
        pairs.flat_map(|(restart, modulus)| GROWTHS.map(|growth| Self { restart, modulus, growth }))
    }

    fn grow(self) -> String {
        match self.modulus {
            Some(modulus) => format!("n=n%{modulus}+{}", self.growth),
            None => format!("n+={}", self.growth),
        }
    }

    /// The raw `n` after each cell of a span in which it starts as `first`, for as long as the span can go on.
    fn sequence(self, first: i32) -> impl Iterator<Item = i64> {
        let growth = Fixed::parse_literal(self.growth.as_bytes()).map_or(0, |growth| i64::from(growth.0));
        let next = move |n: &i64| Some(self.modulus.map_or(*n, |modulus| n % (i64::from(modulus) * ONE)) + growth);
        std::iter::successors(Some(i64::from(first) * ONE), next).take_while(|&n| ONE < n && n <= i32::MAX.into())
    }

    /// The bits that a perfect coder would take, given how many spans have each length from 1 up.
    fn entropy(self, counts: &[u32]) -> Option<u32> {
        let (mut sequence, mut going, mut total) = (self.sequence(self.restart), counts.iter().sum::<u32>(), 0);
        for &ending in counts {
            let n = sequence.next()?;
            let log = log2(n as u32);
            going -= ending;
            total += ending * (log - log2(ONE as u32)) + going * (log - log2((n - ONE) as u32));
        }
        Some(total / 256)
    }

    /// The raw `n` after each cell, and whether the span ends there.
    fn decisions(self, spans: &Spans) -> Option<Vec<(i64, bool)>> {
        let mut decisions = Vec::new();
        for (index, &len) in spans.lengths.iter().enumerate() {
            let mut sequence = self.sequence(if index == 0 { FIRST_ODDS } else { self.restart });
            for left in (0..len).rev() {
                // What follows the last cell is never drawn.
                decisions.push((sequence.next()?, left == 0 && index + 1 < spans.lengths.len()));
            }
        }
        Some(decisions)
    }
}

/// Snippets for a canvas of two colours, if they might cost less than `to_beat`.
pub fn offers(canvas: &Canvas, judge: &Judge, effort: u8, to_beat: u32) -> Vec<Snippet> {
    let starts = canvas.starts(0).into_iter().filter(|_| canvas.surface != Surface::Nibbles);
    let layouts: Vec<(usize, Spans)> = starts.filter_map(|start| Some((start, Spans::of(canvas, start)?))).collect();
    let mut drafts = Vec::new();
    for (start, spans) in &layouts {
        let mut counts = vec![0; spans.lengths.iter().copied().max().unwrap_or(0)];
        spans.lengths.iter().for_each(|len| counts[len - 1] += 1);
        for (odds, bits) in Odds::all().filter_map(|odds| Some((odds, odds.entropy(&counts)?))) {
            let chars = DECODER_CHARS + format!("{start}{}{}", odds.restart, odds.grow()).len();
            drafts.push((bits + chars as u32 * judge.char_cost(), start, spans, odds));
        }
    }
    drafts.retain(|draft| draft.0 < to_beat);
    drafts.sort_by_key(|draft| draft.0);
    let drafts =
        drafts.into_iter().filter_map(|(_, start, spans, odds)| Some((start, spans, odds, odds.decisions(spans)?)));
    let digits: &[(i64, i64)] = if judge.wants_ascii() { &[(92, 35)] } else { &[(256, 0), (255, 0)] };
    let mut offers = Vec::new();
    for (start, Spans { first, toggle, .. }, odds, decisions) in drafts.take(MAX_DRAFTS) {
        if offers.len() >= 4 << (2 * effort) {
            break;
        }
        for &threshold in &THRESHOLDS[..if effort == 0 { 3 } else { THRESHOLDS.len() }] {
            for &(base, offset) in digits {
                let Some((x, bytes)) = encode(&decisions, threshold, base, offset, judge) else { continue };
                let (head, write, restart, grow) =
                    (canvas.for_loop(*start), canvas.write("v"), odds.restart, odds.grow());
                let digit = plus(&format!("ord({},j)", quote(&bytes)), -offset as i32);
                let body = format!(
                    "{head} if x<{threshold} then x=x*{base}+{digit} j+=1 end {write} \
                     if x%n<1 then x\\=n n={restart} v^^={toggle} else x-=x\\n {grow} end end"
                );
                let variables = [("x", x as i32), ("j", 1), ("n", FIRST_ODDS), ("v", i32::from(*first))];
                offers.push(Snippet::new("hazard", &variables, &body, CYCLES_PER_CELL * decisions.len()));
            }
        }
    }
    offers
}

/// The `x` that a decision turns into `after`.
fn undo((n, ends): (i64, bool), after: i64) -> Option<i64> {
    let x = if ends { (after * n + ONE - 1) / ONE } else { (after - 1) * n / (n - ONE) + 1 };
    let (quotient, remainder) = (x * ONE / n, x * ONE % n);
    ((0..=32767).contains(&x) && ends == (remainder < ONE) && after == if ends { quotient } else { x - quotient })
        .then_some(x)
}

/// A value of `x` between two cells.
#[derive(Clone, Copy)]
struct State {
    x: i64,
    /// What the bytes that are read from here on cost.
    cost: u32,
    /// The first of them, in a list of bytes that each link to the next.
    next: Option<usize>,
}

/// The first `x`, and the bytes to read.
fn encode(decisions: &[(i64, bool)], threshold: i64, base: i64, offset: i64, judge: &Judge) -> Option<(i64, Vec<u8>)> {
    let mut bytes: Vec<(u8, Option<usize>)> = Vec::new();
    // The states from which the decoder reads a byte and gets `state`.
    let unread = |state: State, digit: i64, bytes: &mut Vec<_>| {
        let (x, byte) = ((state.x - digit) / base, u8::try_from(digit + offset).ok()?);
        (digit <= state.x && x < threshold).then(|| {
            bytes.push((byte, state.next));
            State { x, cost: state.cost + judge.byte_cost(byte), next: Some(bytes.len() - 1) }
        })
    };
    // Below 256, the least digits have a second spelling.
    let digits = |x: i64| [Some(x % base), Some(x % base + base).filter(|_| offset == 0)].into_iter().flatten();
    let finals = std::iter::successors(Some(threshold), |x| Some(x + 1 + x / 64)).take_while(|&x| x < threshold * base);
    let mut states: Vec<State> = finals.map(|x| State { x, cost: 0, next: None }).collect();
    let mut earlier = Vec::new();
    for &decision in decisions.iter().rev() {
        for state in states.drain(..) {
            let undone = |state: State| Some(State { x: undo(decision, state.x)?, ..state });
            let unbroken = undone(state).filter(|_| state.x >= threshold);
            earlier.extend(unbroken.filter(|before| before.x < (threshold + 1) * base));
            // Reading any sooner than this would leave too small a state.
            if unbroken.is_none_or(|before| before.x >= (threshold - 2) * base) {
                let reads = digits(state.x).filter_map(|digit| unread(state, digit, &mut bytes).and_then(undone));
                earlier.extend(reads.filter(|before| before.x >= threshold));
            }
        }
        earlier.sort_unstable_by_key(|state| (state.x, state.cost, state.next));
        earlier.dedup_by_key(|state| state.x);
        std::mem::swap(&mut states, &mut earlier);
    }
    let reads = states.iter().flat_map(|&state| digits(state.x).map(move |digit| (state, digit)));
    let firsts = reads.filter_map(|(state, digit)| unread(state, digit, &mut bytes));
    // The other variables start as 0, 1 and 5.
    let assignment = |x: i64| if (2..=4).contains(&x) { 0 } else { 8 * format!("x={x}").len() as u32 };
    let best = firsts.min_by_key(|first| first.cost + assignment(first.x))?;
    Some((best.x, std::iter::successors(best.next, |&at| bytes[at].1).map(|at| bytes[at].0).collect()))
}
