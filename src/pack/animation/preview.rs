//! A GIF of what packing found: a tile is bright where it is first drawn, and dark wherever it is reused.

use std::borrow::Cow;

use super::atlas::Atlas;
use super::layers::Layers;
use super::{CLEAR, Image};
use crate::palette::{COLOURS, Rgb};

/// What shows through clear pixels.
const BEHIND: Rgb = [24, 24, 32];
/// The index of the first darkened colour.
const DARK: u8 = CLEAR + 1;
/// Small animations are enlarged up to about this many pixels on a side.
const SIDE: usize = 256;
/// Viewers slow down any frame that is shorter than this many hundredths of a second.
const SHORTEST: u128 = 2;

/// The animations one after another.
pub fn gif(layers: &Layers, atlas: &Atlas) -> Result<Vec<u8>, gif::EncodingError> {
    let (width, height) =
        layers.reels.iter().fold((1, 1), |(width, height), reel| (reel.width.max(width), reel.height.max(height)));
    let scale = (SIDE / width.max(height)).max(1);
    let (width, height, colours) = (width * scale, height * scale, &COLOURS[..CLEAR.into()]);
    let dark = colours.iter().map(|colour| colour.map(|channel| channel / 3));
    let palette: Vec<Rgb> = colours.iter().copied().chain([BEHIND]).chain(dark).collect();
    let mut encoder = gif::Encoder::new(Vec::new(), width as u16, height as u16, palette.as_flattened())?;
    encoder.set_repeat(gif::Repeat::Infinite)?;
    let mut is_seen = vec![false; atlas.tiles.len()];
    for reel in &layers.reels {
        let mut shown = 0;
        for step in &reel.steps {
            let image = atlas.render(reel, step, |tile| DARK * u8::from(std::mem::replace(&mut is_seen[tile], true)));
            let buffer = Cow::Owned(Image::from_fn(width, height, |x, y| image.at(x / scale, y / scale)).pixels);
            let delay = (step.end.as_millis() / 10).saturating_sub(shown).clamp(SHORTEST, u16::MAX.into());
            shown += delay;
            let (width, height, delay) = (width as u16, height as u16, delay as u16);
            encoder.write_frame(&gif::Frame { width, height, delay, buffer, ..gif::Frame::default() })?;
        }
    }
    encoder.into_inner()
}
