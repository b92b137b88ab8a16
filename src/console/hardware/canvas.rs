//! Where all drawing ends up: the clip, the camera, fill patterns and bitplanes.
//!
//! A pixel is four bits with the leftmost lowest, so a little-endian word is a run of pixels in order.

use std::ops::Range;

use super::memory::{IMAGE_BYTES, Memory, ROW_BYTES, at};
use crate::fixed::Fixed;

/// A 1 in each of eight pixels.
pub const EACH: u32 = 0x1111_1111;

/// Bits of [`at::PATTERN_FLAGS`].
pub mod pattern {
    pub const TRANSPARENT: u8 = 1;
    pub const SPRITES: u8 = 2;
    pub const SECONDARY: u8 = 4;
}

/// One drawing call's view of memory. Its coordinates are the screen's, after the camera.
pub struct Canvas<'a> {
    pub memory: &'a mut Memory,
    base: usize,
    pub columns: Range<i32>,
    pub rows: Range<i32>,
    camera: (i32, i32),
    written_planes: u8,
    read_planes: u8,
}

/// A colour under the fill pattern: for each of its four rows, four pixels and a mask of those that are drawn.
#[derive(Clone, Copy)]
pub struct Ink {
    colours: [u16; 4],
    masks: [u16; 4],
}

impl Ink {
    /// Two colours in a byte, as the pen holds them, through the palette and the pattern.
    #[inline]
    pub fn new(memory: &Memory, pen: u8) -> Self {
        if memory.has(at::PATTERN_FLAGS, pattern::SECONDARY) {
            return Self::secondary(memory, memory.drawn_as(pen));
        }
        Self::patterned(memory, memory.drawn_as(pen), memory.drawn_as(pen >> 4))
    }

    /// The pair of colours that the secondary palette gives one colour.
    pub fn secondary(memory: &Memory, colour: u8) -> Self {
        let pair = memory.bytes[at::SECONDARY_PALETTE + usize::from(colour & 15)];
        Self::patterned(memory, pair & 15, pair >> 4)
    }

    #[inline]
    fn patterned(memory: &Memory, first: u8, second: u8) -> Self {
        let [first, second] = [first, second].map(|colour| u16::from(colour) * EACH as u16);
        let bits = u16::from_le_bytes(memory.array(at::PATTERN));
        if bits == 0 {
            return Self { colours: [first; 4], masks: [u16::MAX; 4] };
        }
        let seconds = [0, 4, 8, 12].map(|shift| widen((bits.reverse_bits() >> shift & 15) as u8) as u16);
        let hidden = if memory.has(at::PATTERN_FLAGS, pattern::TRANSPARENT) { u16::MAX } else { 0 };
        Self { colours: seconds.map(|row| first & !row | second & row), masks: seconds.map(|row| !(row & hidden)) }
    }

    /// The colour at a place on the screen, unless the pattern leaves it out.
    #[inline]
    pub fn at(&self, x: i32, y: i32) -> Option<u8> {
        let (row, shift) = ((y & 3) as usize, (x & 3) * 4);
        (self.masks[row] >> shift & 1 != 0).then_some((self.colours[row] >> shift & 15) as u8)
    }
}

/// Turns eight bits into a mask of eight pixels.
#[inline]
pub fn widen(bits: u8) -> u32 {
    let mut wide = u32::from(bits);
    wide = (wide | wide << 12) & 0x000f_000f;
    wide = (wide | wide << 6) & 0x0303_0303;
    ((wide | wide << 3) & EACH) * 15
}

/// A mask of the first `count` of eight pixels.
#[inline]
pub fn first_pixels(count: i32) -> u32 {
    ((1u64 << (4 * count.clamp(0, 8))) - 1) as u32
}

#[inline]
fn blend(word: &mut [u8; 8], colours: u64, mask: u64) {
    *word = (u64::from_le_bytes(*word) & !mask | colours & mask).to_le_bytes();
}

#[inline]
pub fn overlap(one: &Range<i32>, other: &Range<i32>) -> Range<i32> {
    one.start.max(other.start)..one.end.min(other.end)
}

/// Makes a colour argument the pen, with the fill pattern that it may carry.
#[inline]
pub fn set_pen(memory: &mut Memory, colour: Fixed) {
    memory.bytes[at::PEN] = colour.to_int() as u8;
    if memory.has(at::COLOUR_FLAGS, 1) && colour.0 & 0x1000_0000 != 0 {
        let [low, high, _, flags] = colour.0.to_le_bytes();
        memory.put(at::PATTERN, &[low, high, flags & 7]);
    }
}

impl<'a> Canvas<'a> {
    #[inline]
    pub fn new(memory: &'a mut Memory) -> Self {
        let [left, top, right, bottom] = memory.array(at::CLIP).map(|edge: u8| i32::from(edge.min(128)));
        let planes = memory.bytes[at::PLANES];
        Self {
            base: memory.screen(),
            columns: left..right,
            rows: top..bottom,
            camera: memory.point(at::CAMERA),
            written_planes: planes & 15,
            read_planes: planes >> 4,
            memory,
        }
    }

    /// Reads the draw state again, after something has poked it.
    pub fn refresh(&mut self) {
        let Canvas { base, columns, rows, camera, written_planes, read_planes, .. } = Canvas::new(self.memory);
        (self.base, self.columns, self.rows, self.camera) = (base, columns, rows, camera);
        (self.written_planes, self.read_planes) = (written_planes, read_planes);
    }

    /// Applies the camera.
    #[inline]
    pub fn place(&self, (x, y): (i32, i32)) -> (i32, i32) {
        (x - self.camera.0, y - self.camera.1)
    }

    #[inline]
    pub fn shows(&self, x: i32, y: i32) -> bool {
        self.columns.contains(&x) && self.rows.contains(&y)
    }

    /// Whether any of the box between two corners is inside the clip.
    pub fn shows_any(&self, (x0, y0): (i32, i32), (x1, y1): (i32, i32)) -> bool {
        let (columns, rows) = (x0.min(x1)..x0.max(x1) + 1, y0.min(y1)..y0.max(y1) + 1);
        !overlap(&columns, &self.columns).is_empty() && !overlap(&rows, &self.rows).is_empty()
    }

    #[inline]
    pub fn dot(&mut self, x: i32, y: i32, ink: &Ink) {
        if let Some(colour) = ink.at(x, y).filter(|_| self.shows(x, y)) {
            self.put(x, y, colour);
        }
    }

    /// Draws a pixel that is inside the clip.
    #[inline]
    pub fn put(&mut self, x: i32, y: i32, colour: u8) {
        self.memory.set_pixel(self.base, x, y, colour & self.read_planes, self.written_planes);
    }

    /// Draws those of eight pixels that the mask has. They are inside the clip, and so is the first.
    #[inline(always)]
    pub fn put_eight(&mut self, x: i32, y: i32, colours: u32, mask: u32) {
        let (address, shift) = (self.base + (y * 64 + (x >> 1)) as usize, (x & 1) * 4);
        let colours = u64::from(colours & (u32::from(self.read_planes) * EACH)) << shift;
        let mask = u64::from(mask & (u32::from(self.written_planes) * EACH)) << shift;
        self.memory.bytes[address..].first_chunk_mut().into_iter().for_each(|word| blend(word, colours, mask));
        self.memory.touch(address);
    }

    /// Draws a pixel for each set bit, the lowest at `x`.
    #[inline]
    pub fn bits(&mut self, x: i32, y: i32, bits: u32, colour: u8) {
        let shown = overlap(&(x..x + 32 - bits.leading_zeros() as i32), &self.columns);
        let mut from = shown.start;
        while from < shown.end && self.rows.contains(&y) {
            let mask = widen((bits >> (from - x)) as u8) & first_pixels(shown.end - from);
            self.put_eight(from, y, u32::from(colour & 15) * EACH, mask);
            from += 8;
        }
    }

    /// Fills from `left` to `right`, both included.
    pub fn span(&mut self, left: i32, right: i32, y: i32, ink: &Ink) {
        self.fill((left, y), (right, y), ink);
    }

    pub fn fill(&mut self, (left, top): (i32, i32), (right, bottom): (i32, i32), ink: &Ink) {
        let (columns, rows) = (overlap(&(left..right + 1), &self.columns), overlap(&(top..bottom + 1), &self.rows));
        if columns.is_empty() || rows.is_empty() {
            return;
        }
        let (first, last) = (columns.start as usize / 16, (columns.end as usize - 1) / 16);
        let (left_mask, right_mask) = (u64::MAX << ((columns.start & 15) * 4), u64::MAX >> ((-columns.end & 15) * 4));
        let [written, read] = [self.written_planes, self.read_planes].map(|planes| u16::from(planes) * EACH as u16);
        let (lines, _) = self.memory.bytes[self.base..][..IMAGE_BYTES].as_chunks_mut::<ROW_BYTES>();
        for y in rows.start as usize..rows.end as usize {
            let (words, _) = lines[y % 128].as_chunks_mut::<8>();
            let colours = u64::from(ink.colours[y % 4] & read) * 0x1_0001_0001_0001;
            let drawn = u64::from(ink.masks[y % 4] & written) * 0x1_0001_0001_0001;
            let mut mask = drawn & left_mask;
            for word in first..last {
                blend(&mut words[word % 8], colours, std::mem::replace(&mut mask, drawn));
            }
            blend(&mut words[last % 8], colours, mask & right_mask);
        }
        self.memory.touched_rows |= u128::MAX >> (128 - rows.len()) << rows.start;
        self.memory.cycles += (columns.len() * rows.len() / 8) as u64;
        self.memory.overhead += 8 + 2 * rows.len() as u64;
    }

    /// Fills the clip with a colour, whatever the palette and the pattern.
    pub fn clear(&mut self, colour: u8) {
        if self.columns == (0..128) && self.rows == (0..128) {
            self.memory.bytes[self.base..][..IMAGE_BYTES].fill((colour & 15) * 0x11);
            self.memory.touched_rows = u128::MAX;
            self.memory.cycles += 2048;
        } else {
            self.fill((0, 0), (127, 127), &Ink { colours: [u16::from(colour & 15) * 0x1111; 4], masks: [u16::MAX; 4] });
        }
    }

    /// Moves what is inside the clip up, and leaves black below it.
    pub fn scroll(&mut self, distance: i32) {
        for y in self.rows.clone() {
            for x in self.columns.clone().step_by(8) {
                let below = y + distance;
                let colours = if below < self.rows.end { eight_pixels(self.memory, self.base, x, below) } else { 0 };
                self.put_eight(x, y, colours, first_pixels(self.columns.end - x));
            }
        }
        self.memory.cycles += 2048;
        self.memory.overhead += 6000;
    }
}

/// Eight pixels of the image at `base`, of which the first is inside it.
#[inline]
pub fn eight_pixels(memory: &Memory, base: usize, x: i32, y: i32) -> u32 {
    (u64::from_le_bytes(memory.array(base + (y * 64 + (x >> 1)) as usize)) >> ((x & 1) * 4)) as u32
}
