//! Hash chains that link each position of a text to the last one that may start with the same three bytes.

use crate::size::parse::{CLASSES, MIN_COPY};

const HASH_BITS: u32 = 13;
/// The gap of a position with no earlier one in reach.
const NONE: u16 = u16::MAX;
/// Zeros after the text, so that a whole word can be read anywhere in it.
const PADDING: usize = 16;

/// After this many candidates that are too short, the search looks for a chain with fewer.
const PATIENCE: i32 = 3;

#[derive(Clone, Default)]
pub struct Chains {
    padded: Vec<u8>,
    /// How far back the previous position in the chain is.
    gaps: Vec<u16>,
    /// The last position of each chain, plus `origin`.
    heads: Vec<u32>,
    /// It grows with each text, which leaves earlier texts' heads out of reach without clearing them.
    origin: u32,
}

#[inline]
fn hash(bytes: [u8; 4]) -> usize {
    ((u32::from_le_bytes(bytes) << 8).wrapping_mul(0x9e37_79b1) >> (32 - HASH_BITS)) as usize
}

impl Chains {
    pub fn build(&mut self, text: &[u8]) {
        let step = (self.padded.len() + usize::from(NONE)) as u32;
        if self.heads.is_empty() || self.origin > u32::MAX / 2 {
            self.heads.clear();
            self.heads.resize(1 << HASH_BITS, 0);
            self.origin = 0;
        }
        self.origin += step;
        text.clone_into(&mut self.padded);
        self.padded.extend([0; PADDING]);
        self.gaps.resize(text.len() + PADDING, NONE);
        let (linked, rest) = self.gaps.split_at_mut(text.len().saturating_sub(MIN_COPY - 1));
        rest.fill(NONE);
        let heads = &mut self.heads[..1 << HASH_BITS];
        for ((gap, bytes), at) in linked.iter_mut().zip(self.padded.array_windows()).zip(self.origin..) {
            *gap = (at - std::mem::replace(&mut heads[hash(*bytes)], at)).min(NONE.into()) as u16;
        }
    }

    pub fn text(&self) -> &[u8] {
        &self.padded[..self.padded.len() - PADDING]
    }

    #[inline]
    fn bytes<const N: usize>(&self, at: usize) -> [u8; N] {
        *self.padded[at..at + N].first_chunk().expect("the slice has N bytes")
    }

    /// How many bytes from `at` on equal those from the earlier position `from`.
    #[inline]
    pub fn common_len(&self, from: usize, at: usize) -> usize {
        let most = self.padded.len() - PADDING - at;
        let mut len = 0;
        loop {
            let difference = u64::from_le_bytes(self.bytes(from + len)) ^ u64::from_le_bytes(self.bytes(at + len));
            len += difference.trailing_zeros() as usize / 8;
            if difference != 0 || len >= most {
                return len.min(most);
            }
        }
    }

    /// The later positions in the chain of `at`, last first, in a text shorter than 64 KB.
    pub fn later(&self, at: usize) -> impl Iterator<Item = usize> {
        let last = self.heads[hash(self.bytes(at))].checked_sub(self.origin).map(|last| last as usize);
        std::iter::successors(last, |&later| later.checked_sub(self.gaps[later].into()))
            .take_while(move |&later| later > at)
    }

    /// Whether no earlier position is in the chain of `at`.
    #[inline]
    pub fn is_first(&self, at: usize) -> bool {
        self.gaps[at] == NONE
    }

    /// The distance and length of a copy as long and as costly as the console's choice, or zeros if there is none.
    #[inline]
    pub fn best_copy(&self, at: usize) -> (usize, usize) {
        let (mut best, mut score) = ((0, 0), 0);
        let (mut distance, most) = (usize::from(self.gaps[at]), self.text().len() - at);
        // A copy that is long enough is in the chain of each of its positions. This is the one being followed.
        let mut offset = 0;
        for (too_far, bits) in CLASSES {
            let too_far = too_far.min(at + 1);
            // Across classes, the farther of two equal scores wins.
            let mut needed = MIN_COPY.max((score * bits).div_ceil(256));
            let mut patience = PATIENCE;
            while distance < too_far && needed <= most {
                let from = at - distance;
                let may_do = self.padded[from + needed - 1] == self.padded[at + needed - 1];
                let len = if may_do { self.common_len(from, at) } else { 0 };
                if len >= needed {
                    (best, score, patience) = ((distance, len), len * 256 / bits, PATIENCE);
                    // A class's first distance is written in fewer bits than the rest, so there a tie matters.
                    needed = len + usize::from(distance != CLASSES[0].0 && distance != CLASSES[1].0);
                }
                patience -= 1;
                if patience == 0 {
                    (offset, distance) = self.sparsest_chain(at, needed, distance);
                } else {
                    distance += usize::from(self.gaps[from + offset]);
                }
            }
        }
        best
    }

    /// The offset in a copy of `len` whose chain seems shortest, and that chain's first distance past `tried`.
    fn sparsest_chain(&self, at: usize, len: usize, tried: usize) -> (usize, usize) {
        let offsets = len.saturating_sub(16)..len - (MIN_COPY - 1);
        let offset = offsets.max_by_key(|offset| self.gaps[at + offset]).unwrap_or(0);
        let mut distance = 0;
        while distance <= tried {
            distance += usize::from(self.gaps[at + offset - distance]);
        }
        (offset, distance)
    }
}
