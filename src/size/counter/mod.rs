//! The console's compressed size, fast enough to be the inner loop of a search.
//!
//! Most of a count goes on finding the best copy at each position. A [`Counter`] remembers those of a base text, and
//! searches again only where an edit can have changed the answer. It then replays the console's choices from the last
//! checkpoint before the edit.

mod chains;
mod copies;
mod hunks;
mod ranks;

use chains::Chains;
use copies::Copies;
use hunks::Hunk;
use ranks::Ranks;

use super::parse::{Stretch, copy_bits, copy_score, literal_bits, takes_copy};

/// Counts texts that are mostly small edits of one another. Any text gets the exact answer; near ones get it sooner.
#[derive(Clone, Default)]
pub struct Counter {
    base: Count,
    last: Count,
    /// How many of the base's checkpoints come before the last text's own, or nothing once that text is the base.
    shared: Option<usize>,
    chains: Chains,
    hunks: Vec<Hunk>,
}

#[derive(Clone, Default)]
struct Count {
    text: Vec<u8>,
    copies: Copies,
    checkpoints: Vec<Checkpoint>,
}

/// The compressor's whole state between two stretches.
#[derive(Clone, Copy)]
struct Checkpoint {
    stretch: Stretch,
    ranks: Ranks,
}

impl Counter {
    /// The size that the console gives this code, in bits. Its count in bytes is this rounded up.
    pub fn bits(&mut self, code: &[u8]) -> u32 {
        self.stream_bits(code).min(8 * code.len() as u32)
    }

    /// The length of the compressed stream, even where the console would store the shorter plain text.
    pub fn stream_bits(&mut self, code: &[u8]) -> u32 {
        let Self { base, last, chains, hunks, .. } = self;
        code.clone_into(&mut last.text);
        chains.build(code);
        hunks::diff(&base.text, code, hunks);
        let unchanged = last.copies.inherit(&base.copies, hunks, chains);
        // A choice looks at the copies up to two positions on.
        let shared = base.checkpoints.partition_point(|checkpoint| checkpoint.stretch.at + 2 <= unchanged);
        self.shared = Some(shared);
        let first = Checkpoint { stretch: Stretch::FIRST, ranks: Ranks::EMPTY };
        last.replay(base.checkpoints[..shared].last().unwrap_or(&first), chains)
    }

    /// Makes the text last counted the base, against which later ones are compared.
    pub fn accept(&mut self) {
        let Some(shared) = self.shared.take() else { return };
        self.base.checkpoints.truncate(shared);
        self.base.checkpoints.extend_from_slice(&self.last.checkpoints);
        std::mem::swap(&mut self.base.text, &mut self.last.text);
        std::mem::swap(&mut self.base.copies, &mut self.last.copies);
        self.base.copies.settle();
    }
}

impl Count {
    /// Makes the console's choices from `start` to the end of the text, and returns the bits written.
    fn replay(&mut self, start: &Checkpoint, chains: &Chains) -> u32 {
        let Self { text, copies, checkpoints } = self;
        checkpoints.clear();
        let Checkpoint { mut stretch, mut ranks } = *start;
        while stretch.at < text.len() {
            let (mut at, mut bits, limit) = (stretch.at, stretch.bits, stretch.limit());
            while bits < limit
                && let Some(&byte) = text.get(at)
            {
                let (distance, len) = copies.best(at, chains);
                let ahead = |step| {
                    let (distance, len) = copies.best(at + step, chains);
                    copy_score(distance, len)
                };
                if len > 0 && takes_copy(copy_score(distance, len), || ranks.rank(byte), ahead) {
                    bits += copy_bits(distance, len);
                    at += len;
                } else {
                    bits += literal_bits(ranks.promote(byte));
                    at += 1;
                }
            }
            stretch = stretch.close(at, bits);
            if stretch.follows_raw {
                ranks = checkpoints.last().unwrap_or(start).ranks;
            }
            checkpoints.push(Checkpoint { stretch, ranks });
        }
        stretch.bits
    }
}
