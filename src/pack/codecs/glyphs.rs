//! Sprites as one-off characters: `print` draws `\^.` and eight bytes in one colour, here onto the sheet.

use std::ops::Range;

use crate::cart::layout::{MAP, WIDTH};
use crate::pack::snippet::{Snippet, quote};
use crate::pack::wanted::Wanted;

const SIDE: usize = 8;
const CYCLES_PER_BYTE: usize = 40;
/// The pen that a cart starts with.
const PEN: u8 = 6;
/// Makes the sheet the screen.
const REMAP: &[u8] = b"\x06!5f55\0";
/// Puts the screen back. Like any `\^!`, it ends the `print` without a line break.
const RESTORE: &[u8] = b"\x06!5f55\x60";

/// A snippet for a part of the sheet. It draws only needed pixels, so it writes nothing outside `range`.
pub fn offer(wanted: &Wanted, range: Range<usize>) -> Option<Snippet> {
    let rows = Some(range.start * 2 / WIDTH..range.end * 2 / WIDTH).filter(|_| range.end <= MAP)?;
    let digit = |value: usize| char::from_digit(value as u32, 36).map(|digit| digit as u8);
    let (mut text, mut cursor, mut pen) = (Vec::new(), None, PEN);
    for colour in std::iter::once(PEN).chain((1..16).filter(|&colour| colour != PEN)) {
        for (x, y) in (0..WIDTH * WIDTH / SIDE).step_by(SIDE).map(|at| (at % WIDTH, at / WIDTH * SIDE)) {
            let is_inked = |x, y| rows.contains(&y) && wanted.pixel(x, y).value == colour;
            let row = |y| (0..SIDE).map(|bit| u8::from(is_inked(x + bit, y)) << bit).sum();
            let glyph: Vec<u8> = (y..y + SIDE).map(row).collect();
            if glyph == [0; SIDE] {
                continue;
            }
            if pen != colour {
                text.extend([b'\x0c', digit(colour.into())?]);
            }
            if cursor != Some((x, y)) {
                text.extend([6, b'j', digit(x / 4)?, digit(y / 4)?]);
            }
            text.extend([&b"\x06."[..], &glyph].concat());
            (cursor, pen) = (Some((x + SIDE, y)), colour);
        }
    }
    if pen != PEN {
        text.extend([b'\x0c', b'0' + PEN]);
    }
    text.extend([b"\x06j00", RESTORE].concat());
    Some(Snippet::new(
        "glyphs",
        &[],
        &format!("print({}) print({})", quote(REMAP), quote(&text)),
        CYCLES_PER_BYTE * text.len(),
    ))
}
