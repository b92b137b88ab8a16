//! What the player sees: the screen through the display palettes and the screen mode.

use std::hash::Hasher;

use rustc_hash::FxHasher;

use super::memory::{IDENTITY, IMAGE_BYTES, Memory, ROW_BYTES, at};

/// The side of the screen, in pixels.
pub const SIDE: usize = 128;

/// The colours on show, row by row. 16 to 31 are the extra colours.
pub type Picture = Box<[u8; SIDE * SIDE]>;

/// The pixel of the screen that the mode shows at a place.
pub fn source_of(memory: &Memory, (x, y): (usize, usize)) -> (usize, usize) {
    let mode = memory.bytes[at::SCREEN_MODE];
    let on_axes = |change: fn(usize) -> usize| {
        (if mode & 1 != 0 { change(x) } else { x }, if mode & 2 != 0 { change(y) } else { y })
    };
    match mode {
        1..=3 => on_axes(|at| at / 2),
        5..=7 => on_axes(|at| at.min(SIDE - 1 - at)),
        129..=131 => on_axes(|at| SIDE - 1 - at),
        133 => (y, SIDE - 1 - x),
        134 => (SIDE - 1 - x, SIDE - 1 - y),
        135 => (SIDE - 1 - y, x),
        _ => (x, y),
    }
}

/// The colours of one row, which the scanline modes take from the secondary palette.
fn palette_of_row(memory: &Memory, y: usize) -> [u8; 16] {
    let (mode, marked) = (memory.bytes[at::SCANLINE_MODE], memory.has(at::SCANLINE_BITS + y / 8, 1 << (y % 8)));
    let secondary: [u8; 16] = memory.array(at::SECONDARY_PALETTE);
    let mut palette = if mode == 0x10 && marked { secondary } else { memory.array(at::DISPLAY_PALETTE) };
    if mode >> 4 == 3 {
        palette[usize::from(mode & 15)] = secondary[(y / 8 + usize::from(marked)) % 16];
    }
    palette.map(|entry| entry & 15 | entry >> 7 << 4)
}

pub fn picture(memory: &Memory) -> Picture {
    let mut picture = Box::new([0; SIDE * SIDE]);
    let rows = memory.bytes[at::SCREEN..][..IMAGE_BYTES].chunks_exact(ROW_BYTES);
    for (y, (shown, row)) in picture.chunks_exact_mut(SIDE).zip(rows).enumerate() {
        let palette = palette_of_row(memory, y);
        for (pair, byte) in shown.as_chunks_mut().0.iter_mut().zip(row) {
            *pair = [palette[usize::from(byte & 15)], palette[usize::from(byte >> 4)]];
        }
    }
    if memory.bytes[at::SCREEN_MODE] != 0 {
        let unmoved = picture.clone();
        for (place, colour) in picture.iter_mut().enumerate() {
            let (x, y) = source_of(memory, (place % SIDE, place / SIDE));
            *colour = unmoved[y * SIDE + x];
        }
    }
    picture
}

/// Whether the screen's memory is the picture as it stands.
pub fn is_direct(memory: &Memory) -> bool {
    let modes = memory.bytes[at::SCREEN_MODE] | memory.bytes[at::SCANLINE_MODE];
    modes == 0 && memory.array(at::DISPLAY_PALETTE) == IDENTITY
}

/// A hash of the picture, which does not depend on how the palettes and modes made it.
pub fn digest(memory: &Memory) -> u64 {
    let mut hasher = FxHasher::default();
    if is_direct(memory) {
        hasher.write(&memory.bytes[at::SCREEN..][..IMAGE_BYTES]);
        return hasher.finish();
    }
    let picture = picture(memory);
    let pairs = picture.as_chunks::<2>().0;
    hasher.write(&pairs.iter().map(|[left, right]| left & 15 | right << 4).collect::<Vec<u8>>());
    if picture.iter().fold(0, |any, colour| any | colour) > 15 {
        hasher.write(&picture[..]);
    }
    hasher.finish()
}
