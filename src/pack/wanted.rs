//! What memory must hold once the decoders have run.

use std::ops::Range;

use crate::cart::Data;
use crate::cart::layout::{END, WIDTH};

/// A byte or a pixel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Cell {
    /// The bits that must be set. They are all within `mask`.
    pub value: u8,
    /// The bits that can be seen or heard. A decoder may leave anything in the others.
    pub mask: u8,
    /// What it holds if no decoder writes it.
    pub blank: u8,
}

impl Cell {
    pub fn accepts(self, value: u8) -> bool {
        value & self.mask == self.value
    }

    /// Whether some decoder has to write it.
    pub fn is_needed(self) -> bool {
        !self.accepts(self.blank)
    }

    /// The acceptable value that is most like `other`.
    pub fn like(self, other: u8) -> u8 {
        self.value | other & !self.mask
    }
}

#[derive(Clone)]
pub struct Wanted(Vec<Cell>);

impl Wanted {
    /// The bits of `data` that are set in `visible`.
    pub fn new(data: &Data, visible: &[u8; END]) -> Self {
        let blank = Data::default();
        Self((0..END).map(|at| Cell { value: data[at] & visible[at], mask: visible[at], blank: blank[at] }).collect())
    }

    pub fn byte(&self, address: usize) -> Cell {
        self.0[address]
    }

    /// Half a byte. The low half has the even index.
    pub fn nibble(&self, index: usize) -> Cell {
        let Cell { value, mask, blank } = self.0[index / 2];
        let [value, mask, blank] = [value, mask, blank].map(|byte| byte >> (index % 2 * 4) & 15);
        Cell { value, mask, blank }
    }

    pub fn pixel(&self, x: usize, y: usize) -> Cell {
        self.nibble(x + y * WIDTH)
    }

    /// Lets a pixel hold anything, because a later step will write it.
    pub fn release_pixel(&mut self, x: usize, y: usize) {
        let (cell, kept) = (&mut self.0[(x + y * WIDTH) / 2], 0xf0 >> (x % 2 * 4));
        (cell.value, cell.mask) = (cell.value & kept, cell.mask & kept);
    }

    /// The addresses in `range` that have to be written.
    pub fn needed(&self, range: Range<usize>) -> impl DoubleEndedIterator<Item = usize> + Clone {
        range.filter(|&address| self.0[address].is_needed())
    }
}

/// How to fill in the bits that nobody sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fill {
    Zero,
    /// Like the cell this many places earlier.
    Back(usize),
}

impl Fill {
    pub fn apply(self, cells: &[Cell]) -> Vec<u8> {
        let mut values: Vec<u8> = Vec::with_capacity(cells.len());
        let first = cells.iter().find(|cell| cell.mask != 0).map_or(0, |cell| cell.value);
        for (at, cell) in cells.iter().enumerate() {
            values.push(match self {
                Self::Zero => cell.value,
                Self::Back(distance) => cell.like(at.checked_sub(distance).map_or(first, |earlier| values[earlier])),
            });
        }
        values
    }

    /// The different results of these fills.
    pub fn each(fills: &[Self], cells: &[Cell]) -> Vec<Vec<u8>> {
        let mut results = Vec::new();
        for values in fills.iter().map(|fill| fill.apply(cells)) {
            if !results.contains(&values) {
                results.push(values);
            }
        }
        results
    }
}

/// Each stretch of equal values, with its length.
pub fn runs(values: &[u8]) -> impl Iterator<Item = (u8, usize)> + Clone {
    values.chunk_by(u8::eq).map(|run| (run[0], run.len()))
}
