//! The best copy at each position, found on demand and carried from one text to the next.
//!
//! An answer stays right unless an edit (1) touches the text that it could match, (2) breaks its source or moves that
//! into another class of distance, (3) writes a source at least as good, or (4) brings one into a nearer class.

use super::chains::Chains;
use super::hunks::Hunk;
use crate::size::parse::{CLASSES, MAX_DISTANCE, MIN_COPY, copy_score};

/// The length at a position that has not been searched.
const UNKNOWN: i16 = -1;
/// Positions past the end of the text at which a choice may look.
const OVERHANG: usize = 2;
/// After an edit that shortens the text by more than this, whole zones are forgotten rather than sifted.
const MAX_SIFTED: usize = 48;

/// Sixteen-bit columns, which the passes over them handle many at a time.
#[derive(Clone, Default)]
pub struct Copies {
    lens: Vec<i16>,
    distances: Vec<i16>,
    /// No known copy is longer.
    longest: usize,
    /// Some copy was too long to store.
    incomplete: bool,
}

/// No candidate matches this far, or it would have beaten a best copy of `len`.
fn reach(len: usize) -> usize {
    len * 17 / 8 + MIN_COPY
}

/// Distances of one kind have the same score and the same cost.
#[inline]
fn kind(distance: i16) -> i16 {
    let (near, middle) = (CLASSES[0].0 as i16, CLASSES[1].0 as i16);
    i16::from(distance >= near)
        + i16::from(distance > near)
        + i16::from(distance >= middle)
        + i16::from(distance > middle)
}

impl Copies {
    /// The distance and length of the best copy, or zeros.
    #[inline(always)]
    pub fn best(&mut self, at: usize, chains: &Chains) -> (usize, usize) {
        if self.lens[at] != UNKNOWN {
            return (self.distances[at] as usize, self.lens[at] as usize);
        }
        if chains.is_first(at) {
            (self.distances[at], self.lens[at]) = (0, 0);
            return (0, 0);
        }
        self.search(at, chains)
    }

    fn search(&mut self, at: usize, chains: &Chains) -> (usize, usize) {
        let (distance, len) = chains.best_copy(at);
        match i16::try_from(len) {
            Ok(len) => (self.distances[at], self.lens[at]) = (distance as i16, len),
            Err(_) => self.incomplete = true,
        }
        (distance, len)
    }

    /// Gets ready to be inherited from.
    pub fn settle(&mut self) {
        self.longest = self.lens.iter().copied().fold(0, i16::max) as usize;
    }

    /// Takes over what is still true of the base's answers. Returns the position before which none was lost.
    pub fn inherit(&mut self, base: &Self, hunks: &[Hunk], chains: &Chains) -> usize {
        let len = chains.text().len();
        self.lens.clear();
        self.distances.clear();
        self.incomplete = false;
        let mut unchanged = 0;
        if !base.incomplete && !base.lens.is_empty() && len.max(base.lens.len()) < usize::from(u16::MAX) {
            unchanged = self.splice(base, hunks);
            if let Some(first) = hunks.first().filter(|first| first.new.end < len) {
                hunks.iter().rev().for_each(|hunk| self.follow_sources(hunk));
                self.forget_nearer(hunks, chains.text());
                if self.forget_rivalled(hunks, chains).is_none() {
                    self.lens.truncate(first.new.start);
                }
            }
        }
        self.lens.resize(len + OVERHANG, UNKNOWN);
        self.distances.resize(len + OVERHANG, 0);
        unchanged
    }

    /// Copies the answers between the hunks, less those of case 1.
    fn splice(&mut self, base: &Self, hunks: &[Hunk]) -> usize {
        let mut unchanged = hunks.first().map_or(base.lens.len() - OVERHANG, |first| first.new.start);
        let mut kept = 0;
        for hunk in hunks {
            let (start, end) = (self.lens.len(), hunk.new.start);
            self.lens.extend_from_slice(&base.lens[kept..hunk.old.start]);
            self.distances.extend_from_slice(&base.distances[kept..hunk.old.start]);
            for at in start.max(end.saturating_sub(reach(base.longest)))..end {
                if self.lens[at] != UNKNOWN && at + reach(self.lens[at] as usize) > end {
                    self.lens[at] = UNKNOWN;
                    unchanged = unchanged.min(at);
                }
            }
            self.lens.resize(hunk.new.end, UNKNOWN);
            self.distances.resize(hunk.new.end, 0);
            kept = hunk.old.end;
        }
        self.lens.extend_from_slice(&base.lens[kept..]);
        self.distances.extend_from_slice(&base.distances[kept..]);
        unchanged
    }

    /// Case 2, and the new distance of each source before the hunk. The later hunks must have been done.
    fn follow_sources(&mut self, hunk: &Hunk) {
        let size = |len: usize| len.min(MAX_DISTANCE) as i16;
        let (removed, added) = (size(hunk.old.len()), size(hunk.new.len()));
        let zone = hunk.new.end..self.lens.len().min(hunk.new.end + MAX_DISTANCE);
        let answers = self.lens[zone.clone()].iter_mut().zip(&mut self.distances[zone]).enumerate();
        if removed == added && hunk.old.len() == hunk.new.len() {
            for (past, (len, distance)) in answers {
                let before_end = distance.wrapping_sub(past as i16);
                *len |= -i16::from((before_end > 0) & (before_end.wrapping_sub(*len) < removed));
            }
            return;
        }
        for (past, (len, distance)) in answers {
            let before_end = distance.wrapping_sub(past as i16);
            let moved = distance.wrapping_add(added - removed);
            let lost = (before_end.wrapping_sub(*len) < removed) | (moved < 0) | (kind(moved) != kind(*distance));
            *len |= -i16::from((before_end > 0) & lost);
            *distance = if before_end > 0 { moved } else { *distance };
        }
    }

    /// Case 3. It gives up when that takes longer than searching again would.
    fn forget_rivalled(&mut self, hunks: &[Hunk], chains: &Chains) -> Option<()> {
        let text = chains.text();
        let mut budget = 2 * text.len();
        for hunk in hunks {
            // Any new source has three bytes that start in this range. If it starts earlier, it has the first three.
            let first = hunk.new.start.saturating_sub(MIN_COPY - 1);
            for from in first..hunk.new.end {
                for at in chains.later(from) {
                    let len = chains.common_len(from, at);
                    budget = budget.checked_sub(1 + len / 16)?;
                    if len < MIN_COPY {
                        continue;
                    }
                    let earlier = if from == first { &text[..from] } else { &[] };
                    let extra = earlier.iter().rev().zip(text[..at].iter().rev()).take_while(|(a, b)| a == b).count();
                    budget = budget.checked_sub(extra)?;
                    for back in 0..=extra {
                        let (known, distance) = (&mut self.lens[at - back], self.distances[at - back] as usize);
                        if *known != UNKNOWN
                            && copy_score(at - from, len + back) >= copy_score(distance, *known as usize)
                        {
                            *known = UNKNOWN;
                        }
                    }
                }
            }
        }
        Some(())
    }

    /// Case 4.
    fn forget_nearer(&mut self, hunks: &[Hunk], text: &[u8]) {
        let shrinkage = |hunk: &Hunk| hunk.old.len().saturating_sub(hunk.new.len());
        let total: usize = hunks.iter().map(shrinkage).sum();
        let last_start = text.len().saturating_sub(MIN_COPY - 1);
        for (too_far, _) in CLASSES {
            let mut done = 0;
            for hunk in hunks.iter().filter(|hunk| shrinkage(hunk) > 0) {
                let (start, end) = (hunk.new.end.max(done), last_start.min(hunk.new.end + too_far));
                done = end;
                let nearest = too_far.saturating_sub(total).max(1);
                if total > MAX_SIFTED {
                    self.lens[start.max(nearest).min(end)..end].fill(UNKNOWN);
                    continue;
                }
                for distance in (nearest..too_far).filter(|&distance| start.max(distance) < end) {
                    let start = start.max(distance);
                    let lens = &mut self.lens[start..end];
                    let [a, b, c] = [0, 1, 2].map(|step| &text[start + step..][..lens.len()]);
                    let [x, y, z] = [0, 1, 2].map(|step| &text[start + step - distance..][..lens.len()]);
                    for (at, len) in lens.iter_mut().enumerate() {
                        *len |= -i16::from((a[at] == x[at]) & (b[at] == y[at]) & (c[at] == z[at]));
                    }
                }
            }
        }
    }
}
