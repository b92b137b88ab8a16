//! Turns animations into readable Lua that draws them from shared tiles.
//!
//! A frame is a background and a cropped picture over it. Pictures are cut into tiles from their own corner, so a
//! figure costs nothing more for moving, and each tile is stored once however it is flipped or turned.

mod atlas;
mod layers;
mod lua;
mod preview;
mod read;
#[cfg(test)]
mod tests;

use std::time::Duration;

use atlas::Atlas;
use layers::{Backdrop, Layers};
use rayon::prelude::*;
pub use read::{MAX_FRAMES, MAX_PIXELS, ReadError, Reader};
use serde::Serialize;

use super::tiles::Turn;
use crate::size::{Measure, Sizes};

/// The value of a pixel that shows what is behind it.
pub const CLEAR: u8 = 16;
/// The sides that a tile may have.
pub const TILE_SIDES: [usize; 6] = [4, 6, 8, 12, 16, 32];
/// Where tiles can be kept. Each of these pages of upper memory can stand in for the sprite sheet.
pub const PAGES: [u16; 4] = [0x8000, 0xa000, 0xc000, 0xe000];

/// Pixels in rows, each a colour or [`CLEAR`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Image {
    pub width: usize,
    pub height: usize,
    pub pixels: Vec<u8>,
}

impl Image {
    pub fn from_fn(width: usize, height: usize, pixel: impl Fn(usize, usize) -> u8) -> Self {
        let pixels = (0..height).flat_map(|y| (0..width).map(move |x| (x, y))).map(|(x, y)| pixel(x, y)).collect();
        Self { width, height, pixels }
    }

    /// A pixel. Outside the image all is clear.
    pub fn at(&self, x: usize, y: usize) -> u8 {
        if x < self.width && y < self.height { self.pixels[x + y * self.width] } else { CLEAR }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Animation {
    /// What its functions are named after.
    pub name: String,
    /// Images of one size, each with how long it shows.
    pub frames: Vec<(Image, Duration)>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Tiles that differ in at most this many pixels are merged.
    pub lossy: usize,
    /// One of [`TILE_SIDES`], or nothing to try them all.
    pub side: Option<usize>,
    /// The first of [`PAGES`] to use.
    pub first_page: usize,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("there are no frames to pack")]
    Empty,
    #[error("the frames use all 16 colours and transparency, which needs a colour of its own")]
    NoSpareColour,
    #[error("the tiles do not fit in the console's upper memory; try a larger --lossy, or fewer frames")]
    TooManyTiles,
}

/// How much is left after one step of packing.
#[derive(Clone, Debug, Serialize)]
pub struct Stage {
    pub name: &'static str,
    /// How many frames, pictures or tiles.
    pub count: usize,
    /// Their pixels, at two to a byte.
    pub bytes: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct Packed {
    #[serde(skip)]
    pub lua: String,
    /// The sizes of `lua`.
    #[serde(flatten)]
    pub sizes: Sizes,
    /// What each animation is called in it.
    pub names: Vec<String>,
    pub stages: Vec<Stage>,
    pub tile_side: usize,
    /// How many pages of upper memory it takes.
    pub pages: usize,
    /// How many pixels of all the frames play back differently.
    pub changed_pixels: usize,
    #[serde(skip)]
    layers: Layers,
    #[serde(skip)]
    atlas: Atlas,
}

impl Packed {
    /// A GIF of the playback, in which pieces are darkened once they have been seen.
    pub fn preview(&self) -> Result<Vec<u8>, gif::EncodingError> {
        preview::gif(&self.layers, &self.atlas)
    }
}

/// Packs animations together, in whichever way gives the Lua that compresses best.
pub fn pack(animations: &[Animation], options: Options) -> Result<Packed, Error> {
    if animations.is_empty() || animations.iter().any(|animation| animation.frames.is_empty()) {
        return Err(Error::Empty);
    }
    let mut is_used = [false; CLEAR as usize + 1];
    let frames = animations.iter().flat_map(|animation| &animation.frames);
    frames.flat_map(|(image, _)| &image.pixels).for_each(|&pixel| is_used[usize::from(pixel)] = true);
    let key = (0..CLEAR).find(|&colour| !is_used[usize::from(colour)]);
    if key.is_none() && is_used[usize::from(CLEAR)] {
        return Err(Error::NoSpareColour);
    }
    let names = lua::names(animations);
    let sides: Vec<usize> =
        TILE_SIDES.into_iter().filter(|&side| options.side.is_none_or(|only| only == side)).collect();
    let best_over = |&backdrop: &Backdrop| {
        let layers = Layers::of(animations, backdrop);
        let attempt = |&side: &usize| {
            let atlas = Atlas::of(&layers.pictures, side, Turn::ALL, options.lossy, PAGES.len() - options.first_page)?;
            let lua = lua::write(&names, &layers, &atlas, key, PAGES[options.first_page]);
            Some((Measure::Compressed.of(lua.as_bytes()), lua, atlas))
        };
        sides.par_iter().filter_map(attempt).min_by_key(|attempt| attempt.0).map(|best| (best, layers))
    };
    // Layers need transparency.
    let backdrops = &Backdrop::ALL[..if key.is_some() { Backdrop::ALL.len() } else { 1 }];
    let ((_, lua, atlas), layers) =
        backdrops.iter().filter_map(best_over).min_by_key(|(best, _)| best.0).ok_or(Error::TooManyTiles)?;
    Ok(Packed {
        sizes: Sizes::of(lua.as_bytes()),
        stages: stages(animations, &layers, &atlas, options.lossy),
        tile_side: atlas.side,
        pages: atlas.pages(),
        changed_pixels: changed_pixels(animations, &layers, &atlas),
        lua,
        names,
        layers,
        atlas,
    })
}

fn stages(animations: &[Animation], layers: &Layers, atlas: &Atlas, lossy: usize) -> Vec<Stage> {
    let stage = |name, areas: &mut dyn Iterator<Item = usize>| {
        let (count, pixels) = areas.fold((0, 0), |(count, pixels), area| (count + 1, pixels + area));
        Stage { name, count, bytes: usize::div_ceil(pixels, 2) }
    };
    let tiles = |name, count| stage(name, &mut std::iter::repeat_n(atlas.side * atlas.side, count));
    let exact =
        |turns| Atlas::of(&layers.pictures, atlas.side, turns, 0, usize::MAX).map_or(0, |atlas| atlas.tiles.len());
    let steps = || layers.reels.iter().flat_map(|reel| reel.steps.iter().map(move |step| (reel, step)));
    let placed = steps().map(|(_, step)| step.picture).chain(layers.reels.iter().map(|reel| reel.backdrop)).flatten();
    let mut stages = vec![
        stage(
            "frames",
            &mut animations.iter().flat_map(|animation| &animation.frames).map(|(image, _)| image.pixels.len()),
        ),
        stage("equal frames in a row merged", &mut steps().map(|(reel, _)| reel.width * reel.height)),
        stage(
            "backgrounds split off, edges cropped",
            &mut placed.map(|placed| layers.pictures[placed.picture].pixels.len()),
        ),
        stage("equal pictures shared", &mut layers.pictures.iter().map(|picture| picture.pixels.len())),
        tiles("equal tiles shared", exact(Turn::NONE)),
        tiles("flipped and turned tiles shared", exact(Turn::ALL)),
    ];
    stages.extend((lossy > 0).then(|| tiles("similar tiles merged", atlas.tiles.len())));
    stages
}

fn changed_pixels(animations: &[Animation], layers: &Layers, atlas: &Atlas) -> usize {
    let mut changed = 0;
    for (animation, reel) in animations.iter().zip(&layers.reels) {
        let mut first = 0;
        for step in &reel.steps {
            let shown = atlas.render(reel, step, |_| 0);
            let differences =
                shown.pixels.iter().zip(&animation.frames[first].0.pixels).filter(|(a, b)| a != b).count();
            changed += differences * (step.last_frame - first);
            first = step.last_frame;
        }
    }
    changed
}
