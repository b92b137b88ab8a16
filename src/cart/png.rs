//! The `.p8.png` format: a picture of a cartridge, with a byte of the ROM in the low bits of each pixel.

use std::io::Cursor;
use std::ops::Range;

use image::{ImageFormat, Rgba, RgbaImage};

use super::rom::{self, ROM_LEN};
use super::{Cart, LABEL_SIDE, Label, Problem, WriteError, picture, text};
use crate::font;
use crate::palette::{self, COLOURS};

const SIZE: (u32, u32) = (160, 205);
const LABEL_AT: (u32, u32) = (16, 24);
/// The top and the colour of each line of the title, and the columns that it may use.
const TITLE_LINES: [(u32, u8); 2] = [(167, 7), (176, 6)];
const TITLE_COLUMNS: Range<u32> = 18..142;
/// Where red, green, blue and alpha keep their two bits of a byte.
const SHIFTS: [u8; 4] = [4, 2, 0, 6];
/// After the ROM: the file version, the console's version 0.2.6, its platform, and the "b" of 0.2.6b.
const TRAILER: [u8; 6] = [text::VERSION, 0, 2, 6, b'w', 1];

fn checksum(rom: &[u8]) -> [u8; 20] {
    sha1_smol::Sha1::from(rom).digest().bytes()
}

pub fn read(bytes: &[u8]) -> Result<Cart, Problem> {
    let image = picture::decode_png(bytes)?;
    if image.dimensions() != SIZE {
        return Err(Problem::PictureSize(image.width(), image.height()));
    }
    let byte = |pixel: &Rgba<u8>| pixel.0.iter().zip(SHIFTS).map(|(channel, shift)| (channel & 3) << shift).sum();
    let hidden: Vec<u8> = image.pixels().map(byte).collect();
    let (rom, trailer) = hidden.split_at(ROM_LEN);
    // Older consoles leave the checksum as zeros.
    let stored = &trailer[TRAILER.len()..][..20];
    if stored != [0; 20] && stored != checksum(rom) {
        return Err(Problem::Checksum);
    }
    let label: Label = Box::new(std::array::from_fn(|at| {
        let (x, y) = label_pixel(at);
        let [red, green, blue, _] = image[(x, y)].0;
        palette::nearest([red, green, blue], COLOURS.len() as u8)
    }));
    Ok(Cart { label: label.iter().any(|&colour| colour != 0).then_some(label), ..rom::read(rom)? })
}

fn label_pixel(at: usize) -> (u32, u32) {
    (LABEL_AT.0 + (at % LABEL_SIDE) as u32, LABEL_AT.1 + (at / LABEL_SIDE) as u32)
}

pub fn write(cart: &Cart) -> Result<Vec<u8>, WriteError> {
    let rom = rom::write(cart)?;
    let hidden = rom.iter().copied().chain(TRAILER).chain(checksum(&rom)).chain(std::iter::repeat(0));
    let mut image = draw(cart);
    for (pixel, byte) in image.pixels_mut().zip(hidden) {
        for (channel, shift) in pixel.0.iter_mut().zip(SHIFTS) {
            *channel = *channel & !3 | byte >> shift & 3;
        }
    }
    let mut file = Cursor::new(Vec::new());
    image.write_to(&mut file, ImageFormat::Png).map_err(|error| WriteError::Encoding(error.to_string()))?;
    Ok(file.into_inner())
}

fn solid(colour: u8) -> Rgba<u8> {
    let [red, green, blue] = COLOURS[usize::from(colour) % COLOURS.len()];
    Rgba([red, green, blue, u8::MAX])
}

/// The cartridge: a shell with cut corners, a grip, the label in a frame, a plate for the title, and contacts.
fn draw(cart: &Cart) -> RgbaImage {
    let (width, height) = SIZE;
    let mut image = RgbaImage::from_fn(width, height, |x, y| {
        let (side, end) = (x.min(width - 1 - x), y.min(height - 1 - y));
        let inset = side.min(end).min((side + end).saturating_sub(4));
        match (side, y) {
            _ if side + end < 4 => Rgba([0; 4]),
            _ if inset == 0 => solid(17),
            _ if inset == 1 => solid(if x + y < width { 13 } else { 17 }),
            (64.., 8..16) => solid(1),
            (16..56, 8..16) if y % 3 == 2 => solid(17),
            (16.., 24..152) => solid(0),
            (14.., 22..154) => solid(17),
            (14.., 161..187) => solid(17),
            (22.., 195..) if side % 6 >= 4 => solid(17),
            (22.., 195..) => solid(9),
            _ => solid(1),
        }
    });
    for (at, &colour) in cart.label.iter().flat_map(|label| label.iter().enumerate()) {
        image[label_pixel(at)] = solid(colour);
    }
    for (line, (y, colour)) in cart.title.iter().zip(TITLE_LINES) {
        draw_text(&mut image, line, y, colour);
    }
    image
}

/// Draws as much of a line as fits.
fn draw_text(image: &mut RgbaImage, line: &[u8], top: u32, colour: u8) {
    let mut left = TITLE_COLUMNS.start;
    for &character in line {
        let right = left + u32::from(font::width(character));
        if right > TITLE_COLUMNS.end {
            break;
        }
        for (y, row) in (top..).zip(font::rows(character)) {
            (left..right).filter(|x| row >> (x - left) & 1 == 1).for_each(|x| image[(x, y)] = solid(colour));
        }
        left = right;
    }
}
