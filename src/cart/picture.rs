//! Pictures from other programs, in the console's colours.

use std::io::Cursor;

use image::{ImageFormat, ImageReader, Limits, RgbaImage};

use crate::palette::{self, COLOURS, Rgb};

/// The most pixels on a side of a picture.
pub const MAX_SIDE: u32 = 4096;

#[derive(Debug, thiserror::Error)]
pub enum PictureError {
    #[error("is not a readable picture: {0}")]
    Unreadable(String),
    #[error("is more than {MAX_SIDE} pixels on a side, the most that kilocart reads")]
    TooLarge,
    #[error(
        "the pixel at {x},{y} is {}, which is not in the palette; the nearest is colour {nearest}, {}",
        palette::hex(*found),
        palette::hex(COLOURS[usize::from(*nearest)])
    )]
    OffPalette { x: u32, y: u32, found: Rgb, nearest: u8 },
    #[error("the pixel at {x},{y} is partly transparent; make it solid or clear")]
    Translucent { x: u32, y: u32 },
}

impl From<image::ImageError> for PictureError {
    fn from(error: image::ImageError) -> Self {
        match error {
            image::ImageError::Limits(_) => Self::TooLarge,
            other => Self::Unreadable(other.to_string()),
        }
    }
}

/// What any decoder of pictures must keep within.
pub fn limits() -> Limits {
    let mut limits = Limits::default();
    (limits.max_image_width, limits.max_image_height) = (Some(MAX_SIDE), Some(MAX_SIDE));
    limits
}

pub fn decode_png(bytes: &[u8]) -> Result<RgbaImage, PictureError> {
    let mut reader = ImageReader::with_format(Cursor::new(bytes), ImageFormat::Png);
    reader.limits(limits());
    Ok(reader.decode()?.into_rgba8())
}

/// Each pixel as one of the 16 standard colours, or nothing where it is clear.
pub fn colours(image: &RgbaImage) -> Result<Vec<Option<u8>>, PictureError> {
    let colour = |(x, y, &image::Rgba([red, green, blue, alpha]))| {
        let found = [red, green, blue];
        match (alpha, COLOURS[..16].iter().position(|&known| known == found)) {
            (0, _) => Ok(None),
            (u8::MAX, Some(index)) => Ok(Some(index as u8)),
            (u8::MAX, None) => Err(PictureError::OffPalette { x, y, found, nearest: palette::nearest(found, 16) }),
            _ => Err(PictureError::Translucent { x, y }),
        }
    };
    image.enumerate_pixels().map(colour).collect()
}
