//! The four measures of a cart's code, and the encoders behind the compressed one.

mod counter;
mod encode;
mod parse;
mod tight;
mod tokens;

pub use counter::Counter;
pub use encode::{PXA_SIGNATURE, compress};
pub use parse::{Item, Piece, char_costs, pieces};
pub use tight::compress_tightly;
pub use tokens::{TokenCounter, count_tokens, each_token};

use crate::p8scii;

/// The most characters that the console loads.
pub const MAX_CHARS: usize = 65535;
/// The most tokens that the console runs.
pub const MAX_TOKENS: usize = 8192;
/// The space for code in a `.p8.png` or `.p8.rom`.
pub const MAX_COMPRESSED: usize = 15616;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Measure {
    /// Bytes after the console's own compressor: the jam's rule.
    #[default]
    Compressed,
    /// P8SCII characters.
    Chars,
    /// Bytes of UTF-8 in a `.p8` file.
    Bytes,
    Tokens,
}

impl Measure {
    pub const ALL: [Self; 4] = [Self::Compressed, Self::Chars, Self::Bytes, Self::Tokens];

    /// Its name on the command line and in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Compressed => "compressed",
            Self::Chars => "chars",
            Self::Bytes => "bytes",
            Self::Tokens => "tokens",
        }
    }

    /// What it counts, to follow a number.
    pub fn unit(self) -> &'static str {
        match self {
            Self::Compressed => "compressed bytes",
            Self::Chars => "characters",
            Self::Bytes => "bytes of UTF-8",
            Self::Tokens => "tokens",
        }
    }

    /// The most that the console allows. It has no limit on bytes of UTF-8.
    pub fn console_limit(self) -> Option<usize> {
        match self {
            Self::Compressed => Some(MAX_COMPRESSED),
            Self::Chars => Some(MAX_CHARS),
            Self::Bytes => None,
            Self::Tokens => Some(MAX_TOKENS),
        }
    }

    /// The size of P8SCII code.
    pub fn of(self, code: &[u8]) -> usize {
        match self {
            Self::Compressed => (Counter::default().bits(code) as usize).div_ceil(8),
            Self::Chars => code.len(),
            Self::Bytes => code.iter().map(|&byte| p8scii::utf8_len(byte)).sum(),
            Self::Tokens => count_tokens(code),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Sizes {
    pub chars: usize,
    pub bytes: usize,
    pub tokens: usize,
    pub compressed: usize,
}

impl Sizes {
    pub fn of(code: &[u8]) -> Self {
        let [compressed, chars, bytes, tokens] = Measure::ALL.map(|measure| measure.of(code));
        Self { chars, bytes, tokens, compressed }
    }

    pub fn get(self, measure: Measure) -> usize {
        match measure {
            Measure::Compressed => self.compressed,
            Measure::Chars => self.chars,
            Measure::Bytes => self.bytes,
            Measure::Tokens => self.tokens,
        }
    }
}

#[cfg(test)]
mod tests;
