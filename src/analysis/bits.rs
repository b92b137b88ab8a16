//! Many bit sets of one width in one allocation.

/// A set is a row of words. The functions below work on rows from any table of the same width.
#[derive(Clone, Default)]
pub struct Rows {
    width: usize,
    words: Vec<u64>,
}

impl Rows {
    pub fn new(rows: usize, bits: usize) -> Self {
        let width = bits.div_ceil(64).max(1);
        Self { width, words: vec![0; rows * width] }
    }

    /// An empty set as wide as a row.
    pub fn blank(&self) -> Vec<u64> {
        vec![0; self.width]
    }

    pub fn row(&self, row: usize) -> &[u64] {
        &self.words[row * self.width..][..self.width]
    }

    pub fn row_mut(&mut self, row: usize) -> &mut [u64] {
        &mut self.words[row * self.width..][..self.width]
    }
}

pub fn has(set: &[u64], bit: usize) -> bool {
    set[bit / 64] >> (bit % 64) & 1 != 0
}

pub fn insert(set: &mut [u64], bit: usize) {
    set[bit / 64] |= 1 << (bit % 64);
}

pub fn remove(set: &mut [u64], bit: usize) {
    set[bit / 64] &= !(1 << (bit % 64));
}

/// Adds `more` to `set` and tells whether that grew it.
pub fn unite(set: &mut [u64], more: &[u64]) -> bool {
    let mut grown = 0;
    for (word, more) in set.iter_mut().zip(more) {
        grown |= more & !*word;
        *word |= more;
    }
    grown != 0
}

pub fn intersect(set: &mut [u64], other: &[u64]) {
    set.iter_mut().zip(other).for_each(|(word, other)| *word &= other);
}

pub fn members(set: &[u64]) -> impl Iterator<Item = usize> {
    set.iter().enumerate().flat_map(|(at, &word)| {
        let rests =
            std::iter::successors((word != 0).then_some(word), |rest| Some(rest & (rest - 1)).filter(|&r| r != 0));
        rests.map(move |rest| at * 64 + rest.trailing_zeros() as usize)
    })
}
