//! Pictures of a running cart, and their PNG and GIF files.

use std::borrow::Cow;
use std::cmp::Reverse;

use super::{CYCLES_PER_SECOND, Input, Picture, Player, Program, SIDE};
use crate::palette::COLOURS;

/// A cart's first pictures with their frame rates, until it ends or has had a few seconds of the console's time.
pub fn opening(program: &Program, input: impl Fn(usize) -> Input) -> impl Iterator<Item = (Picture, u32)> {
    const FUEL: u64 = 8 * CYCLES_PER_SECOND;
    let (mut player, mut goes_on) = (Player::new(program, 0), true);
    (0..).map_while(move |frame| {
        goes_on.then(|| {
            goes_on = player.frame(input(frame)) == Ok(true) && player.machine.fuel_used() <= FUEL;
            (player.machine.picture(), player.machine.rate())
        })
    })
}

/// The frame with the most detail among those of a cart's first seconds.
pub fn label(program: &Program) -> Option<Picture> {
    const FRAMES: usize = 90;
    let detail = |picture: &Picture| picture.windows(2).filter(|pair| pair[0] != pair[1]).count();
    let pictures = opening(program, |_| Input::default()).take(FRAMES).map(|(picture, _)| picture);
    pictures.min_by_key(|picture| Reverse(detail(picture)))
}

/// Makes each pixel of an image a square of `scale` pixels.
pub fn enlarged(pixels: &[u8], width: usize, scale: usize) -> Vec<u8> {
    let widen = |row: &[u8]| row.iter().flat_map(|&colour| std::iter::repeat_n(colour, scale)).collect::<Vec<_>>();
    pixels.chunks(width).flat_map(|row| widen(row).repeat(scale)).collect()
}

/// A PNG of rows of the console's 32 colours.
pub fn png(pixels: &[u8], width: usize, scale: usize) -> Result<Vec<u8>, png::EncodingError> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, (width * scale) as u32, (pixels.len() / width * scale) as u32);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(COLOURS.as_flattened());
    encoder.write_header()?.write_image_data(&enlarged(pixels, width, scale))?;
    Ok(bytes)
}

/// A looping animation that is encoded as its frames arrive.
pub struct Gif {
    encoder: gif::Encoder<Vec<u8>>,
    scale: usize,
    /// The picture on show, and for how many three-hundredths of a second it has been.
    showing: Option<Picture>,
    elapsed: u32,
}

impl Gif {
    /// Viewers slow down a frame that is shorter than two hundredths of a second.
    const SHORTEST: u32 = 6;
    const LONGEST: u32 = 30_000;

    pub fn new(scale: u8) -> Result<Self, gif::EncodingError> {
        let side = SIDE as u16 * u16::from(scale);
        let mut encoder = gif::Encoder::new(Vec::new(), side, side, COLOURS.as_flattened())?;
        encoder.set_repeat(gif::Repeat::Infinite)?;
        Ok(Self { encoder, scale: scale.into(), showing: None, elapsed: 0 })
    }

    /// Adds a frame of a cart that runs at `rate` frames a second.
    pub fn push(&mut self, picture: Picture, rate: u32) -> Result<(), gif::EncodingError> {
        if self.elapsed >= Self::SHORTEST && self.showing.as_ref() != Some(&picture) || self.elapsed >= Self::LONGEST {
            self.flush()?;
        }
        (self.showing, self.elapsed) = (Some(picture), self.elapsed + 300 / rate);
        Ok(())
    }

    fn flush(&mut self) -> Result<(), gif::EncodingError> {
        let Some(picture) = self.showing.take() else { return Ok(()) };
        let (side, delay) = ((SIDE * self.scale) as u16, (self.elapsed / 3) as u16);
        let buffer = Cow::Owned(enlarged(&picture[..], SIDE, self.scale));
        self.elapsed %= 3;
        self.encoder.write_frame(&gif::Frame { width: side, height: side, delay, buffer, ..gif::Frame::default() })
    }

    pub fn finish(mut self) -> Result<Vec<u8>, gif::EncodingError> {
        self.flush()?;
        self.encoder.into_inner()
    }
}
