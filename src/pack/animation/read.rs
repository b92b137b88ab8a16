//! Reads frames from GIF, PNG, APNG and Aseprite files.

use std::io::Cursor;
use std::time::Duration;

use aseprite_loader::binary::{blend_mode::BlendMode, chunk::Chunk, raw_file::parse_raw_file};
use aseprite_loader::loader::{AsepriteFile, LayerSelection};
use image::codecs::{gif::GifDecoder, png::PngDecoder};
use image::{AnimationDecoder, Frames, ImageDecoder, ImageFormat, RgbaImage};

use super::{Animation, CLEAR, Image};
use crate::cart::picture::{self, MAX_SIDE, PictureError};
use crate::palette::{self, COLOURS};

/// The most frames, and the most pixels in all of them, that are packed together.
pub const MAX_FRAMES: usize = 4096;
pub const MAX_PIXELS: usize = 1 << 25;
/// The longest that an animation may last, which is about as far as the console counts.
const MAX_LENGTH: Duration = Duration::from_secs(32000);
/// How long viewers show a frame that asks for no time.
const DEFAULT_DELAY: Duration = Duration::from_millis(100);
const ASEPRITE_SIGNATURE: [u8; 2] = [0xe0, 0xa5];

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error(transparent)]
    Picture(#[from] PictureError),
    #[error("in frame {0}, {1}")]
    Frame(usize, PictureError),
    #[error("is not a GIF, PNG, APNG or Aseprite file")]
    UnknownFormat,
    #[error("is {0}x{1} pixels, unlike the frames before it")]
    OtherSize(usize, usize),
    #[error("is past the limit of {MAX_FRAMES} frames, {MAX_PIXELS} pixels or {} seconds in all", MAX_LENGTH.as_secs())]
    TooLong,
}

impl From<image::ImageError> for ReadError {
    fn from(error: image::ImageError) -> Self {
        Self::Picture(error.into())
    }
}

fn unreadable(error: impl ToString) -> ReadError {
    PictureError::Unreadable(error.to_string()).into()
}

/// Refuses what the loader would take on trust: its layers, and room for every one in every frame.
fn check_aseprite(bytes: &[u8]) -> Result<(), ReadError> {
    let frames = parse_raw_file(bytes).map_err(|_| unreadable("it is cut short or damaged"))?.frames;
    let chunks = || frames.iter().flat_map(|frame| &frame.chunks);
    let layers = chunks().filter(|chunk| matches!(chunk, Chunk::Layer(_))).count();
    if frames.len() > MAX_FRAMES || layers * frames.len() > MAX_FRAMES * 256 {
        return Err(ReadError::TooLong);
    }
    chunks().try_for_each(|chunk| match chunk {
        Chunk::Cel(cel) if usize::from(cel.layer_index) >= layers => Err(unreadable("a cel is on no layer")),
        Chunk::Layer(layer) if matches!(layer.blend_mode, BlendMode::Unknown(_)) => {
            Err(unreadable("a layer has an unknown blend mode"))
        }
        _ => Ok(()),
    })
}

/// Gathers animations from files, and keeps count of their size.
pub struct Reader {
    pub animations: Vec<Animation>,
    /// How long a still picture shows.
    delay: Duration,
    /// Any colour is read as the nearest of the palette, rather than refused.
    snaps: bool,
    frames: usize,
    pixels: usize,
    length: Duration,
}

impl Reader {
    pub fn new(delay: Duration, snaps: bool) -> Self {
        Self { animations: Vec::new(), delay, snaps, frames: 0, pixels: 0, length: Duration::ZERO }
    }

    /// Makes an animation of the frames that are read from now on.
    pub fn start(&mut self, name: &str) {
        self.animations.push(Animation { name: name.into(), frames: Vec::new() });
    }

    /// Adds a file's frames to the animation last started.
    pub fn read(&mut self, bytes: &[u8]) -> Result<(), ReadError> {
        match image::guess_format(bytes) {
            Ok(ImageFormat::Gif) => {
                let mut decoder = GifDecoder::new(Cursor::new(bytes))?;
                decoder.set_limits(picture::limits())?;
                self.add_all(decoder.into_frames())
            }
            Ok(ImageFormat::Png) => match PngDecoder::with_limits(Cursor::new(bytes), picture::limits())? {
                decoder if decoder.is_apng()? => self.add_all(decoder.apng()?.into_frames()),
                _ => self.add(picture::decode_png(bytes)?, self.delay),
            },
            _ if bytes.get(4..6) == Some(&ASEPRITE_SIGNATURE) => self.add_aseprite(bytes),
            _ => Err(ReadError::UnknownFormat),
        }
    }

    fn add_all(&mut self, mut frames: Frames) -> Result<(), ReadError> {
        frames.try_for_each(|frame| {
            let frame = frame?;
            let delay = frame.delay().into();
            self.add(frame.into_buffer(), delay)
        })
    }

    fn add_aseprite(&mut self, bytes: &[u8]) -> Result<(), ReadError> {
        check_aseprite(bytes)?;
        let mut file = AsepriteFile::load(bytes).map_err(unreadable)?;
        let (width, height) = file.size();
        let cel_sides = file.images.iter().flat_map(|cel| [cel.width, cel.height]);
        if cel_sides.chain([width, height]).any(|side| u32::from(side) > MAX_SIDE) {
            return Err(PictureError::TooLarge.into());
        }
        if file
            .frames
            .iter()
            .flat_map(|frame| &frame.cels)
            .map(|cel| usize::from(cel.size.0) * usize::from(cel.size.1))
            .sum::<usize>()
            > 4 * MAX_PIXELS
        {
            return Err(ReadError::TooLong);
        }
        // Rendering takes every cel to be whole.
        let depth = file.file.header.color_depth.pixel_size();
        for (index, cel) in file.images.iter().enumerate() {
            let area = usize::from(cel.width) * usize::from(cel.height);
            if !cel.compressed && depth.map(|depth| depth * area) != Some(cel.data.len()) {
                return Err(unreadable("a cel is cut short"));
            }
            file.load_image(index, &mut vec![0; 4 * area]).map_err(unreadable)?;
        }
        // A hidden group hides the layers in it.
        let mut hidden_at = None;
        for (layer, chunk) in file.layers.iter_mut().zip(&file.file.layers) {
            hidden_at =
                hidden_at.filter(|&level| level < chunk.child_level).or((!layer.visible).then_some(chunk.child_level));
            layer.visible = hidden_at.is_none();
        }
        for (index, frame) in file.frames.iter().enumerate() {
            let mut image = RgbaImage::new(width.into(), height.into());
            file.render_frame(index, &mut image, &LayerSelection::Visible).map_err(unreadable)?;
            self.add(image, Duration::from_millis(frame.duration.into()))?;
        }
        Ok(())
    }

    fn add(&mut self, mut image: RgbaImage, delay: Duration) -> Result<(), ReadError> {
        let (width, height) = (image.width() as usize, image.height() as usize);
        let delay = if delay < Duration::from_millis(1) { DEFAULT_DELAY } else { delay };
        (self.frames, self.pixels, self.length) = (self.frames + 1, self.pixels + width * height, self.length + delay);
        if self.frames > MAX_FRAMES || self.pixels > MAX_PIXELS || self.length > MAX_LENGTH {
            return Err(ReadError::TooLong);
        }
        if image.is_empty() {
            return Err(unreadable("it has no pixels"));
        }
        for image::Rgba(pixel) in image.pixels_mut().filter(|_| self.snaps) {
            let [red, green, blue] = COLOURS[usize::from(palette::nearest([pixel[0], pixel[1], pixel[2]], CLEAR))];
            *pixel = [red, green, blue, if pixel[3] < 128 { 0 } else { u8::MAX }];
        }
        if self.animations.is_empty() {
            self.start("");
        }
        let last = self.animations.len() - 1;
        let frames = &mut self.animations[last].frames;
        if frames.first().is_some_and(|(first, _)| (first.width, first.height) != (width, height)) {
            return Err(ReadError::OtherSize(width, height));
        }
        let colours = picture::colours(&image).map_err(|error| ReadError::Frame(frames.len() + 1, error))?;
        frames.push((
            Image { width, height, pixels: colours.into_iter().map(|colour| colour.unwrap_or(CLEAR)).collect() },
            delay,
        ));
        Ok(())
    }
}
