//! Drawing from the sprite sheet: `spr`, `sspr`, `map` and `tline`.

use std::ops::Range;

use super::canvas::{Canvas, EACH, Ink, eight_pixels, first_pixels, overlap, pattern};
use super::memory::{DEFAULT_DRAW_PALETTE, Memory, ROW_BYTES, TRANSPARENT, at, misc};
use super::shapes::{Point, trace_line};

/// How the sheet's colours reach the screen.
pub struct Brush {
    sheet: usize,
    palette: [u8; 16],
    /// The palette is the default one, and there is no pattern.
    plain: bool,
    patterned: bool,
}

/// One axis of a copy from the sheet to the screen.
#[derive(Clone, Copy)]
pub struct Axis {
    pub source: i32,
    pub length: i32,
    pub target: i32,
    pub flipped: bool,
}

impl Axis {
    /// The screen coordinates that are inside the clip and come from inside the sheet.
    #[inline]
    fn visible(&self, clip: &Range<i32>) -> Range<i32> {
        let Range { start, end } = overlap(&(0..self.length), &(-self.source..128 - self.source));
        let (start, end) = if self.flipped { (self.length - end, self.length - start) } else { (start, end) };
        overlap(&(self.target + start..self.target + end), clip)
    }

    #[inline]
    fn source_at(&self, offset: i32) -> i32 {
        self.source + if self.flipped { self.length - 1 - offset } else { offset }
    }

    /// Stretches the axis to `size`: its screen coordinates in the clip, and the sheet coordinate of each.
    fn stretched(mut self, size: i32, clip: &Range<i32>) -> (Range<i32>, impl Fn(i32) -> i32 + use<>) {
        if size < 0 {
            (self.target, self.flipped) = (self.target + size, !self.flipped);
        }
        let step = (self.length << 16) / size.abs().max(1);
        let sample = move |at: i32| self.source_at((step / 2 + (at - self.target) * step) >> 16);
        (overlap(&(self.target..self.target + size.abs()), clip), sample)
    }
}

/// Where `tline` samples the map: a start and a step, as raw numbers with `precision` bits below one pixel.
pub struct Texture {
    pub start: Point,
    pub step: Point,
    pub precision: u32,
    pub layers: u8,
}

impl Brush {
    #[inline]
    pub fn new(memory: &Memory) -> Self {
        let (palette, patterned) = (memory.array(at::DRAW_PALETTE), memory.has(at::PATTERN_FLAGS, pattern::SPRITES));
        Self { sheet: memory.sheet(), palette, plain: palette == DEFAULT_DRAW_PALETTE && !patterned, patterned }
    }

    /// The colour that a pixel of the sheet has at a place on the screen, unless it is transparent.
    #[inline]
    fn colour(&self, memory: &Memory, pixel: u8, (x, y): Point) -> Option<u8> {
        let entry = self.palette[usize::from(pixel & 15)];
        match entry & TRANSPARENT {
            0 if self.patterned => Ink::secondary(memory, entry).at(x, y),
            0 => Some(entry & 15),
            _ => None,
        }
    }

    /// Draws those of eight pixels of the sheet that the mask has.
    #[inline(always)]
    fn paint(&self, canvas: &mut Canvas, (x, y): Point, pixels: u32, mask: u32) {
        let (colours, opaque) = if self.plain {
            let halves = pixels | pixels >> 2;
            (pixels, ((halves | halves >> 1) & EACH) * 15)
        } else {
            self.recolour(canvas.memory, (x, y), pixels)
        };
        canvas.put_eight(x, y, colours, opaque & mask);
    }

    #[inline(never)]
    fn recolour(&self, memory: &Memory, (x, y): Point, pixels: u32) -> (u32, u32) {
        // Each of these has one palette entry in a byte, for the even pixels and for the odd ones.
        let entries =
            |pixels: u32| u32::from_le_bytes(pixels.to_le_bytes().map(|pair| self.palette[usize::from(pair & 15)]));
        let (even, odd) = (entries(pixels), entries(pixels >> 4));
        let colours = even & 0x0f0f_0f0f | (odd & 0x0f0f_0f0f) << 4;
        let opaque = (!(even >> 4 & 0x0101_0101 | odd & 0x1010_1010) & EACH) * 15;
        if !self.patterned {
            return (colours, opaque);
        }
        (0..8).fold((0, opaque), |(patterned, opaque), nth| {
            match Ink::secondary(memory, (colours >> (4 * nth)) as u8).at(x + nth, y) {
                Some(colour) => (patterned | u32::from(colour) << (4 * nth), opaque),
                None => (patterned, opaque & !(15 << (4 * nth))),
            }
        })
    }

    pub fn copy(&self, canvas: &mut Canvas, across: Axis, down: Axis) {
        let (columns, rows) = (across.visible(&canvas.columns), down.visible(&canvas.rows));
        let mut x = columns.start;
        while x < columns.end {
            let count = (columns.end - x).min(8);
            let (mask, offset) = (first_pixels(count), x - across.target);
            let leftmost = across.source_at(offset).min(across.source_at(offset + count - 1));
            for y in rows.clone() {
                let mut pixels = eight_pixels(canvas.memory, self.sheet, leftmost, down.source_at(y - down.target));
                if across.flipped {
                    pixels = pixels.swap_bytes();
                    pixels = (pixels << 4 & 0xf0f0_f0f0 | pixels >> 4 & 0x0f0f_0f0f) >> (32 - 4 * count);
                }
                self.paint(canvas, (x, y), pixels, mask);
            }
            x += 8;
        }
        canvas.memory.cycles += (columns.len() * rows.len()) as u64;
        canvas.memory.overhead += if self.patterned { 12 * (columns.len() * rows.len()) as u64 } else { 0 };
    }

    pub fn sprite(&self, canvas: &mut Canvas, number: i32, at: Point, size: Point, flips: (bool, bool)) {
        if (0..256).contains(&number) {
            let across = Axis { source: number % 16 * 8, length: size.0, target: at.0, flipped: flips.0 };
            self.copy(canvas, across, Axis { source: number / 16 * 8, length: size.1, target: at.1, flipped: flips.1 });
        }
    }

    pub fn stretch(&self, canvas: &mut Canvas, across: Axis, down: Axis, size: Point) {
        if ![across.length, down.length].iter().all(|length| (1..=128).contains(length)) {
            return;
        }
        if size == (across.length, down.length) {
            return self.copy(canvas, across, down);
        }
        let (columns, column_at) = across.stretched(size.0, &canvas.columns);
        let (rows, row_at) = down.stretched(size.1, &canvas.rows);
        for x in columns.clone().step_by(8) {
            let sources: [i32; 8] = std::array::from_fn(|nth| column_at((x + nth as i32).min(columns.end - 1)));
            let inside =
                sources.iter().rev().fold(0, |mask, source| mask << 4 | (u32::from(*source as u32 <= 127) * 15));
            let mask = inside & first_pixels(columns.end - x);
            let mut last = (-1, 0);
            for (y, row) in rows.clone().map(|y| (y, row_at(y))).filter(|(_, row)| (0..128).contains(row)) {
                // The sheet may be the screen, and then a row can change while it is being drawn.
                if row != last.0 || self.sheet == canvas.memory.screen() {
                    let bytes: [u8; ROW_BYTES] = canvas.memory.array(self.sheet + row as usize * ROW_BYTES);
                    let pixel = |source: i32| u32::from(bytes[(source >> 1 & 63) as usize] >> ((source & 1) * 4) & 15);
                    last = (row, sources.iter().rev().fold(0, |pixels, &source| pixels << 4 | pixel(source)));
                }
                self.paint(canvas, (x, y), last.1, mask);
            }
        }
        canvas.memory.cycles += 2 * (columns.len() * rows.len()) as u64;
    }

    pub fn tiles(&self, canvas: &mut Canvas, first: Point, at: Point, size: Point, layers: u8) {
        let map = canvas.memory.map();
        let visible = |start: i32, count: i32, clip: &Range<i32>| {
            overlap(&(0..count), &((clip.start - start) >> 3..(clip.end - start + 7) >> 3))
        };
        for row in visible(at.1, size.1, &canvas.rows) {
            for column in visible(at.0, size.0, &canvas.columns) {
                let tile = canvas.memory.tile(map, first.0 + column, first.1 + row);
                if is_drawn(canvas.memory, tile, layers) {
                    self.sprite(canvas, tile.into(), (at.0 + 8 * column, at.1 + 8 * row), (8, 8), (false, false));
                }
                canvas.memory.overhead += 2;
            }
        }
    }

    pub fn textured_line(&self, canvas: &mut Canvas, from: Point, to: Point, texture: &Texture) {
        let map = canvas.memory.map();
        let [wrap_x, wrap_y] = canvas.memory.array(at::TLINE_SIZE).map(|size: u8| i32::from(size.wrapping_sub(1)));
        let [offset_x, offset_y] = canvas.memory.array::<2>(at::TLINE_OFFSET).map(i32::from);
        trace_line(canvas, from, to, |canvas, point, step| {
            let sample = |start: i32, rate: i32| start.wrapping_add(rate.wrapping_mul(step)) >> texture.precision;
            let (x, y) = (sample(texture.start.0, texture.step.0), sample(texture.start.1, texture.step.1));
            let memory = &*canvas.memory;
            let tile = memory.tile(map, (x >> 3 & wrap_x) + offset_x, (y >> 3 & wrap_y) + offset_y);
            let (x, y) = (i32::from(tile % 16) * 8 + (x & 7), i32::from(tile / 16) * 8 + (y & 7));
            let pixel = memory.pixel(self.sheet, x, y).filter(|_| is_drawn(memory, tile, texture.layers));
            if let Some(colour) = pixel.and_then(|pixel| self.colour(memory, pixel, point)) {
                canvas.put(point.0, point.1, colour);
            }
            canvas.memory.cycles += 1;
            canvas.memory.overhead += 3;
        });
    }
}

#[inline]
fn is_drawn(memory: &Memory, tile: u8, layers: u8) -> bool {
    (tile != 0 || memory.has(at::MISC, misc::DRAW_TILE_ZERO))
        && (layers == 0 || memory.has(at::FLAGS + usize::from(tile), layers))
}
