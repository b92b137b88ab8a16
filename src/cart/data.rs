//! A cart's sprites, map, flags, music and sounds, laid out as in the console's memory.

use std::ops::{Deref, DerefMut};

/// Addresses and sizes in a cart's data.
pub mod layout {
    /// The sprite sheet is this many pixels each way, and the map this many cells across.
    pub const WIDTH: usize = 128;
    /// The lower half of the sheet, which is also rows 32 to 63 of the map.
    pub const SHARED: usize = 0x1000;
    pub const MAP: usize = 0x2000;
    pub const FLAGS: usize = 0x3000;
    pub const MUSIC: usize = 0x3100;
    pub const SFX: usize = 0x3200;
    /// The end of the data.
    pub const END: usize = 0x4300;
    /// How many sounds there are, and how many music patterns.
    pub const SOUNDS: usize = 64;
    pub const PATTERN_LEN: usize = 4;
    /// A sound is 32 notes of two bytes, then its filters, speed, loop start and loop end.
    pub const SFX_LEN: usize = 68;
    pub const NOTES_LEN: usize = 64;

    /// What each stretch of the data holds.
    pub const SECTIONS: [(&str, std::ops::Range<usize>); 5] = [
        ("sprites", 0..MAP),
        ("map", MAP..FLAGS),
        ("flags", FLAGS..MUSIC),
        ("music", MUSIC..SFX),
        ("sounds", SFX..END),
    ];

    /// The address of a map cell, for `x` below 128 and `y` below 64.
    pub const fn cell(x: usize, y: usize) -> usize {
        x + y * WIDTH + if y < 32 { MAP } else { 0 }
    }
}

use layout::*;

/// The first 0x4300 bytes of a cart, which the console copies to memory when it starts.
#[derive(Clone, PartialEq, Eq)]
pub struct Data(Box<[u8; END]>);

impl Default for Data {
    /// What a new cart holds, and a `.p8` file without data sections: zeros, but for the sounds' speeds and the
    /// patterns' muted channels.
    fn default() -> Self {
        let mut bytes = Box::new([0; END]);
        for index in 0..SOUNDS {
            bytes[MUSIC + index * PATTERN_LEN..][..PATTERN_LEN].copy_from_slice(&[0x41, 0x42, 0x43, 0x44]);
            bytes[SFX + index * SFX_LEN + NOTES_LEN + 1] = if index == 0 { 1 } else { 16 };
        }
        Self(bytes)
    }
}

impl Data {
    pub fn is_blank(&self) -> bool {
        *self == Self::default()
    }

    pub fn pixel(&self, x: usize, y: usize) -> u8 {
        self[(x + y * WIDTH) / 2] >> (x % 2 * 4) & 15
    }

    pub fn set_pixel(&mut self, x: usize, y: usize, colour: u8) {
        let (byte, shift) = (&mut self[(x + y * WIDTH) / 2], x % 2 * 4);
        *byte = *byte & !(15 << shift) | (colour & 15) << shift;
    }
}

impl Deref for Data {
    type Target = [u8; END];

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Data {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

impl std::fmt::Debug for Data {
    /// Lists the bytes that differ from a new cart's.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let blank = Self::default();
        f.debug_map().entries(self.iter().enumerate().filter(|&(at, &byte)| byte != blank[at])).finish()
    }
}
