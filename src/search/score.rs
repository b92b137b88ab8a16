//! The cost of a text: its size in the chosen measure, and penalties for passing the console's limits.

use crate::size::{self, Counter, Measure, TokenCounter};

pub type Cost = i64;

/// The cost of a character, or of a bit when compressing. Lower amounts break ties.
pub const UNIT: Cost = 256;

/// What a token or a byte over a limit adds.
const PENALTY: Cost = 64 * UNIT;

pub struct Scorer {
    pub measure: Measure,
    tokens: TokenCounter,
    counter: Counter,
    /// The other measures that are near enough their limits to be worth counting.
    watches_tokens: bool,
    watches_compressed: bool,
    /// The work of accepting the text last scored.
    accepting: u64,
    pub work: u64,
}

/// The cost of one of a measure's units.
pub fn unit(measure: Measure) -> Cost {
    match measure {
        Measure::Compressed => 8 * UNIT,
        Measure::Chars | Measure::Bytes => UNIT,
        Measure::Tokens => 4 * UNIT,
    }
}

impl Scorer {
    pub fn new(measure: Measure) -> Self {
        Self {
            measure,
            tokens: TokenCounter::default(),
            counter: Counter::default(),
            watches_tokens: false,
            watches_compressed: false,
            accepting: 0,
            work: 0,
        }
    }

    pub fn of_text(&mut self, text: &[u8]) -> Cost {
        let (chars, measure) = (text.len() as Cost, self.measure);
        let (mut tokens, mut bits) = (0, 0);
        if measure == Measure::Tokens || self.watches_tokens {
            self.work += 1000 + text.len() as u64 / 3;
            tokens = self.tokens.count(text) as Cost;
        }
        if measure == Measure::Compressed || self.watches_compressed {
            self.work += 2000 + 5 * text.len() as u64;
            self.accepting = 6 * text.len() as u64;
            bits = Cost::from(self.counter.bits(text));
        }
        let over = |size: Cost, limit: usize| (size - limit as Cost).max(0) * PENALTY;
        let penalty =
            over(tokens, size::MAX_TOKENS) + over(chars, size::MAX_CHARS) + over((bits + 7) / 8, size::MAX_COMPRESSED);
        penalty
            + match measure {
                Measure::Compressed => bits * UNIT + chars * 4,
                Measure::Chars => chars * UNIT,
                Measure::Bytes => measure.of(text) as Cost * UNIT,
                Measure::Tokens => tokens * unit(measure) + chars * 2,
            }
    }

    /// Makes the text last scored the one that the next are compared with, which speeds their count.
    pub fn accept(&mut self) {
        if self.measure == Measure::Compressed || self.watches_compressed {
            self.work += self.accepting;
            self.counter.accept();
        }
        if self.measure == Measure::Tokens || self.watches_tokens {
            self.tokens.accept();
        }
    }

    /// Decides which limits to watch from now on, by how near them `text` is.
    pub fn watch_limits(&mut self, text: &[u8]) {
        self.watches_tokens = text.len() > size::MAX_TOKENS && size::count_tokens(text) > size::MAX_TOKENS - 300;
        self.watches_compressed =
            text.len() > size::MAX_COMPRESSED && Measure::Compressed.of(text) > size::MAX_COMPRESSED - 500;
    }
}
