//! Splits frames into a background and cropped pictures.

use std::time::Duration;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::{Animation, CLEAR, Image};

/// What is taken to be an animation's background.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backdrop {
    None,
    /// Its commonest colour.
    Plain,
    /// The commonest colour of each row, as with a sky and a floor.
    Rows,
    /// The commonest colour of each pixel.
    Pixels,
}

/// One of [`Layers::pictures`], and where its corner goes.
#[derive(Clone, Copy, Debug)]
pub struct Placed {
    pub picture: usize,
    pub x: usize,
    pub y: usize,
}

/// Equal frames in a row.
#[derive(Clone, Debug)]
pub struct Step {
    pub picture: Option<Placed>,
    /// How many frames have been shown when it ends, and for how long.
    pub last_frame: usize,
    pub end: Duration,
}

/// An animation, in terms of pictures.
#[derive(Clone, Debug)]
pub struct Reel {
    pub width: usize,
    pub height: usize,
    pub backdrop: Option<Placed>,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug)]
pub struct Layers {
    pub pictures: IndexSet<Image, FxBuildHasher>,
    pub reels: Vec<Reel>,
}

impl Backdrop {
    pub const ALL: [Self; 4] = [Self::None, Self::Plain, Self::Rows, Self::Pixels];

    /// The background of some frames. It is clear wherever any of them is, since nothing can erase it.
    fn of(self, frames: &[&Image]) -> Image {
        let Image { width, height, .. } = *frames[0];
        let commonest = |places: std::ops::Range<usize>| {
            let mut counts = [0usize; CLEAR as usize + 1];
            frames
                .iter()
                .flat_map(|frame| &frame.pixels[places.clone()])
                .for_each(|&pixel| counts[usize::from(pixel)] += 1);
            (0..=CLEAR).max_by_key(|&pixel| counts[usize::from(pixel)]).unwrap_or(CLEAR)
        };
        let stretch = match self {
            Self::None => return Image::default(),
            Self::Plain => width * height,
            Self::Rows => width,
            Self::Pixels => 1,
        };
        let colours: Vec<u8> =
            (0..width * height).step_by(stretch).map(|start| commonest(start..start + stretch)).collect();
        let is_solid = |x, y| frames.iter().all(|frame| frame.at(x, y) != CLEAR);
        Image::from_fn(width, height, |x, y| if is_solid(x, y) { colours[(x + y * width) / stretch] } else { CLEAR })
    }
}

impl Layers {
    pub fn of(animations: &[Animation], backdrop: Backdrop) -> Self {
        let mut layers = Self { pictures: IndexSet::default(), reels: Vec::new() };
        for animation in animations {
            let stills: Vec<_> = animation.frames.chunk_by(|a, b| a.0 == b.0).collect();
            let images: Vec<&Image> = stills.iter().map(|still| &still[0].0).collect();
            let (behind, Image { width, height, .. }) = (backdrop.of(&images), images[0]);
            let mut reel = Reel { width: *width, height: *height, backdrop: layers.place(&behind), steps: Vec::new() };
            let (mut last_frame, mut end) = (0, Duration::ZERO);
            for (still, image) in stills.iter().zip(images) {
                let over = |x, y| Some(image.at(x, y)).filter(|&pixel| pixel != behind.at(x, y)).unwrap_or(CLEAR);
                last_frame += still.len();
                end += still.iter().map(|frame| frame.1).sum();
                reel.steps.push(Step {
                    picture: layers.place(&Image::from_fn(*width, *height, over)),
                    last_frame,
                    end,
                });
            }
            layers.reels.push(reel);
        }
        layers
    }

    /// Crops an image's clear edges, and stores what is left unless it is there already.
    fn place(&mut self, image: &Image) -> Option<Placed> {
        let is_solid = |x, y| image.at(x, y) != CLEAR;
        let rows = (0..image.height).filter(|&y| (0..image.width).any(|x| is_solid(x, y)));
        let (top, bottom) = (rows.clone().next()?, rows.clone().next_back()?);
        let columns = (0..image.width).filter(|&x| (top..=bottom).any(|y| is_solid(x, y)));
        let (left, right) = (columns.clone().next()?, columns.clone().next_back()?);
        let cropped = Image::from_fn(right + 1 - left, bottom + 1 - top, |x, y| image.at(left + x, top + y));
        Some(Placed { picture: self.pictures.insert_full(cropped).0, x: left, y: top })
    }
}
