//! The 64 KB of memory, and the registers and regions in it.

use crate::fixed::Fixed;

/// Addresses.
pub mod at {
    pub use crate::cart::layout::{END as USER, FLAGS, MUSIC, SFX};

    pub const FONT: usize = 0x5600;
    pub const SAVED: usize = 0x5e00;
    pub const DRAW_PALETTE: usize = 0x5f00;
    pub const DISPLAY_PALETTE: usize = 0x5f10;
    pub const CLIP: usize = 0x5f20;
    pub const MARGIN: usize = 0x5f24;
    pub const PEN: usize = 0x5f25;
    pub const CURSOR: usize = 0x5f26;
    pub const CAMERA: usize = 0x5f28;
    pub const SCREEN_MODE: usize = 0x5f2c;
    pub const DEVKIT: usize = 0x5f2d;
    pub const AUDIO_PAUSE: usize = 0x5f2f;
    pub const PATTERN: usize = 0x5f31;
    pub const PATTERN_FLAGS: usize = 0x5f33;
    pub const COLOUR_FLAGS: usize = 0x5f34;
    pub const LINE_INVALID: usize = 0x5f35;
    pub const MISC: usize = 0x5f36;
    pub const TLINE_SIZE: usize = 0x5f38;
    pub const TLINE_OFFSET: usize = 0x5f3a;
    pub const LINE_END: usize = 0x5f3c;
    pub const AUDIO_EFFECTS: usize = 0x5f40;
    pub const RANDOM: usize = 0x5f44;
    pub const BUTTONS: usize = 0x5f4c;
    pub const SHEET_PAGE: usize = 0x5f54;
    pub const SCREEN_PAGE: usize = 0x5f55;
    pub const MAP_PAGE: usize = 0x5f56;
    pub const MAP_WIDTH: usize = 0x5f57;
    pub const PRINT_DEFAULTS: usize = 0x5f58;
    /// What `sget`, `mget` and `pget` give outside their bounds, when that is switched on.
    pub const OUTSIDE: usize = 0x5f59;
    pub const REPEAT: usize = 0x5f5c;
    pub const PLANES: usize = 0x5f5e;
    pub const SCANLINE_MODE: usize = 0x5f5f;
    pub const SECONDARY_PALETTE: usize = 0x5f60;
    pub const SCANLINE_BITS: usize = 0x5f70;
    pub const PINS: usize = 0x5f80;
    pub const SCREEN: usize = 0x6000;
}

/// Bits of [`at::MISC`].
pub mod misc {
    pub const EVEN_CIRCLES: u8 = 1 << 1;
    pub const NO_NEWLINE: u8 = 1 << 2;
    pub const DRAW_TILE_ZERO: u8 = 1 << 3;
    pub const CUSTOM_OUTSIDE: u8 = 1 << 4;
    pub const NO_SCROLL: u8 = 1 << 6;
    pub const WRAP: u8 = 1 << 7;
}

pub const IMAGE_BYTES: usize = 0x2000;
pub const ROW_BYTES: usize = 64;
/// The bit of a draw palette entry that makes it transparent.
pub const TRANSPARENT: u8 = 0x10;

pub const IDENTITY: [u8; 16] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];
pub const DEFAULT_DRAW_PALETTE: [u8; 16] = [TRANSPARENT, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];
const DEFAULT_SECONDARY_PALETTE: [u8; 16] =
    [0x00, 0x01, 0x12, 0x13, 0x24, 0x15, 0xd6, 0x67, 0x48, 0x49, 0x9a, 0x3b, 0xdc, 0x5d, 0x8e, 0xef];

/// The address and first content of each of the palettes that `pal` numbers.
pub const PALETTES: [(usize, [u8; 16]); 3] = [
    (at::DRAW_PALETTE, DEFAULT_DRAW_PALETTE),
    (at::DISPLAY_PALETTE, IDENTITY),
    (at::SECONDARY_PALETTE, DEFAULT_SECONDARY_PALETTE),
];

/// Drawing reads and writes eight bytes at a time, so there is a margin after the last address.
const SIZE: usize = 0x10000 + 8;

/// Looking a bit up is quicker than shifting so wide a number.
static ROW_BITS: [u128; 128] = {
    let (mut bits, mut row) = ([0; 128], 0);
    while row < 128 {
        bits[row] = 1 << row;
        row += 1;
    }
    bits
};

#[derive(Clone, Debug)]
pub struct Memory {
    pub bytes: Box<[u8; SIZE]>,
    /// A bit for each row of the screen that may have changed since this was last cleared.
    pub touched_rows: u128,
    /// The console's cycles for what builtins have done since the machine last collected them.
    pub cycles: u64,
    /// Work that is free on the console, but not for us.
    pub overhead: u64,
}

/// Where the map is.
#[derive(Clone, Copy)]
pub struct Map {
    base: usize,
    pub width: i32,
    size: usize,
}

impl Map {
    pub fn height(self) -> i32 {
        self.size as i32 / self.width
    }

    #[inline]
    pub fn address(self, x: i32, y: i32) -> Option<usize> {
        let row = usize::try_from(y).ok()? * self.width as usize;
        if x as u32 >= self.width as u32 || row + self.width as usize > self.size {
            return None;
        }
        // A map in low memory runs on from its own region into the one that it shares with the sprites.
        let address = self.base + row + x as usize;
        Some(if address >> 12 == 3 { address - 0x2000 } else { address })
    }
}

impl Memory {
    pub fn new() -> Self {
        let bytes = vec![0; SIZE].into_boxed_slice().try_into().expect("the vector has the array's size");
        Self { bytes, touched_rows: 0, cycles: 0, overhead: 0 }
    }

    /// Restores the draw state and the hardware registers, apart from the cursor and the random generator.
    pub fn reset(&mut self) {
        let kept: [u8; 4] = self.array(at::MARGIN);
        self.bytes[at::DRAW_PALETTE..at::RANDOM].fill(0);
        self.bytes[at::RANDOM + 8..at::PINS].fill(0);
        PALETTES.iter().for_each(|(address, palette)| self.put(*address, palette));
        self.put(at::MARGIN, &[kept[0], 6, kept[2], kept[3]]);
        self.put(at::SHEET_PAGE, &[0, 0x60, 0x20, 128]);
        self.bytes[at::PLANES] = 0xff;
        self.reset_clip();
    }

    pub fn reset_clip(&mut self) {
        self.put(at::CLIP, &[0, 0, 128, 128]);
    }

    #[inline]
    pub fn array<const N: usize>(&self, address: usize) -> [u8; N] {
        *self.bytes[address..].first_chunk().expect("the address is within memory")
    }

    #[inline]
    pub fn put(&mut self, address: usize, bytes: &[u8]) {
        self.bytes[address..][..bytes.len()].copy_from_slice(bytes);
    }

    #[inline]
    pub fn has(&self, address: usize, bits: u8) -> bool {
        self.bytes[address] & bits != 0
    }

    /// A colour as the draw palette maps it.
    #[inline]
    pub fn drawn_as(&self, colour: u8) -> u8 {
        self.bytes[at::DRAW_PALETTE + usize::from(colour & 15)] & 15
    }

    /// Two signed 16-bit registers.
    #[inline]
    pub fn point(&self, address: usize) -> (i32, i32) {
        let both = i32::from_le_bytes(self.array(address));
        ((both as i16).into(), both >> 16)
    }

    pub fn set_point(&mut self, address: usize, (x, y): (i32, i32)) {
        self.put(address, &(x & 0xffff | y << 16).to_le_bytes());
    }

    #[inline]
    fn page(&self, register: usize, default: usize) -> usize {
        let page = self.bytes[register];
        if usize::from(page) << 8 == default {
            return default;
        }
        let under_map = || (0x80..=page | 0x1f).contains(&self.bytes[at::MAP_PAGE]);
        match page {
            0 | 0x60 => usize::from(page) << 8,
            0x80 | 0xa0 | 0xc0 | 0xe0 if !under_map() => usize::from(page) << 8,
            _ => default,
        }
    }

    #[inline]
    pub fn sheet(&self) -> usize {
        self.page(at::SHEET_PAGE, 0)
    }

    /// Where drawing goes. The display shows [`at::SCREEN`] whatever this is.
    #[inline]
    pub fn screen(&self) -> usize {
        self.page(at::SCREEN_PAGE, at::SCREEN)
    }

    #[inline]
    pub fn map(&self) -> Map {
        let width = i32::from(self.bytes[at::MAP_WIDTH].wrapping_sub(1)) + 1;
        let (base, end) = match usize::from(self.bytes[at::MAP_PAGE]) << 8 {
            base @ 0x2000..0x4000 => (base, 0x4000),
            base @ 0x1000..0x2000 => (base, 0x3000),
            base @ 0x8000.. => (base, 0x10000),
            _ => (0x2000, 0x4000),
        };
        Map { base, width, size: end - base }
    }

    /// The sheet and the screen are windows on whichever pages their registers choose.
    #[inline]
    fn locate(&self, address: i32) -> usize {
        let address = usize::from(address as u16);
        match address / IMAGE_BYTES {
            0 => self.sheet() + address,
            3 => self.screen() + address % IMAGE_BYTES,
            _ => address,
        }
    }

    #[inline]
    pub fn peek(&self, address: i32) -> u8 {
        self.bytes[self.locate(address)]
    }

    #[inline]
    pub fn poke(&mut self, address: i32, byte: u8) {
        let address = self.locate(address);
        self.bytes[address] = byte;
        self.touch(address);
    }

    #[inline]
    pub fn touch(&mut self, address: usize) {
        self.touched_rows |= ROW_BITS[address / ROW_BYTES % 128];
    }

    /// Reads one byte or two as a whole number, or four as a number with its fraction.
    #[inline]
    pub fn read(&self, address: i32, width: i32) -> Fixed {
        let bits = (0..width).fold(0, |bits, byte| bits | i32::from(self.peek(address + byte)) << (8 * byte));
        if width == 4 { Fixed(bits) } else { Fixed::from_int(bits) }
    }

    #[inline]
    pub fn write(&mut self, address: i32, width: i32, number: Fixed) {
        let bits = if width == 4 { number.0 } else { number.to_int() };
        (0..width).for_each(|byte| self.poke(address + byte, (bits >> (8 * byte)) as u8));
    }

    /// The stretch of physical memory that starts at an address, up to the end of its page or `length` bytes.
    fn stretch(&self, address: i32, length: usize) -> std::ops::Range<usize> {
        let start = self.locate(address);
        start..start + length.min(IMAGE_BYTES - start % IMAGE_BYTES)
    }

    pub fn read_bytes(&self, address: i32, length: i32) -> Vec<u8> {
        let length = length.max(0) as usize;
        let mut bytes = Vec::with_capacity(length);
        while bytes.len() < length {
            bytes.extend_from_slice(&self.bytes[self.stretch(address + bytes.len() as i32, length - bytes.len())]);
        }
        bytes
    }

    pub fn write_bytes(&mut self, mut address: i32, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let stretch = self.stretch(address, bytes.len());
            let (now, later) = bytes.split_at(stretch.len());
            self.put(stretch.start, now);
            stretch.clone().step_by(ROW_BYTES).chain([stretch.end - 1]).for_each(|address| self.touch(address));
            (address, bytes) = (address + now.len() as i32, later);
        }
    }

    /// A pixel of the image at `base`, if the coordinates are in it.
    #[inline]
    pub fn pixel(&self, base: usize, x: i32, y: i32) -> Option<u8> {
        ((x | y) as u32 <= 127).then(|| self.bytes[base + (y * 64 + x / 2) as usize] >> (x % 2 * 4) & 15)
    }

    #[inline]
    pub fn set_pixel(&mut self, base: usize, x: i32, y: i32, colour: u8, planes: u8) {
        let (address, shift) = (base + (y * 64 + (x >> 1)) as usize, (x & 1) * 4);
        self.bytes[address] = self.bytes[address] & !(planes << shift) | (colour & planes) << shift;
        self.touch(address);
    }

    /// What the `nth` of `sget`, `mget` and `pget` gives outside its bounds.
    #[inline]
    pub fn outside(&self, nth: usize) -> u8 {
        if self.has(at::MISC, misc::CUSTOM_OUTSIDE) { self.bytes[at::OUTSIDE + nth] } else { 0 }
    }

    #[inline]
    pub fn tile(&self, map: Map, x: i32, y: i32) -> u8 {
        map.address(x, y).map_or_else(|| self.outside(1), |address| self.bytes[address])
    }

    pub fn seed_random(&mut self, seed: Fixed) {
        let low = if seed.0 == 0 { 0xdead_beef } else { seed.0 as u32 & 0x7fff_ffff };
        self.put(at::RANDOM, &(u64::from(low ^ 0xbead_29ba) | u64::from(low) << 32).to_le_bytes());
        for _ in 0..32 {
            self.next_random();
        }
    }

    pub fn next_random(&mut self) -> u32 {
        let state = u64::from_le_bytes(self.array(at::RANDOM));
        let high = (state as u32).rotate_left(16).wrapping_add((state >> 32) as u32);
        let low = high.wrapping_add((state >> 32) as u32);
        self.put(at::RANDOM, &(u64::from(high) | u64::from(low) << 32).to_le_bytes());
        high
    }
}
