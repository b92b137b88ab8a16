//! Cuts pictures into tiles, and stores each tile once.

use indexmap::IndexSet;

use super::layers::{Reel, Step};
use super::{CLEAR, Image};
use crate::cart::layout::WIDTH;
use crate::pack::tiles::{TileSet, Turn};

/// The most pieces in a picture, which is about as far as the console counts.
const MAX_PIECES: usize = 32000;

/// A tile, and how it is laid down.
pub type Piece = (usize, Turn);

/// A picture's pieces, row by row. There is none where it is clear.
#[derive(Clone, Debug)]
pub struct Mosaic {
    pub columns: usize,
    pub pieces: Vec<Option<Piece>>,
}

#[derive(Clone, Debug)]
pub struct Atlas {
    pub side: usize,
    pub tiles: Vec<Vec<u8>>,
    /// The tiles that are also needed transposed. The console only flips, so each is unpacked a second time.
    pub transposed: IndexSet<usize>,
    pub mosaics: Vec<Mosaic>,
}

impl Atlas {
    /// Nothing, if the tiles take more than `pages` sprite sheets.
    pub fn of<'a>(
        pictures: impl IntoIterator<Item = &'a Image>,
        side: usize,
        turns: u8,
        lossy: usize,
        pages: usize,
    ) -> Option<Self> {
        let mut set = TileSet::new(side, turns);
        let (mut transposed, mut mosaics) = (IndexSet::new(), Vec::new());
        for picture in pictures {
            let (columns, rows) = (picture.width.div_ceil(side), picture.height.div_ceil(side));
            let mut pieces = Vec::with_capacity(Some(columns * rows).filter(|&count| count <= MAX_PIECES)?);
            for (left, top) in (0..columns * rows).map(|at| (at % columns * side, at / columns * side)) {
                let tile = Image::from_fn(side, side, |x, y| picture.at(left + x, top + y)).pixels;
                let is_clear = tile.iter().filter(|&&pixel| pixel != CLEAR).nth(lossy).is_none();
                let piece = (!is_clear).then(|| set.find_near(&tile, lossy).unwrap_or_else(|| set.add(tile)));
                transposed.extend(piece.filter(|piece| piece.1.transposes()).map(|piece| piece.0));
                pieces.push(piece);
                if (set.tiles.len() + transposed.len()).div_ceil((WIDTH / side).pow(2)) > pages {
                    return None;
                }
            }
            mosaics.push(Mosaic { columns, pieces });
        }
        Some(Self { side, tiles: set.tiles, transposed, mosaics })
    }

    pub fn pages(&self) -> usize {
        (self.tiles.len() + self.transposed.len()).div_ceil((WIDTH / self.side).pow(2))
    }

    /// Where a piece's pixels are in memory, counting tiles from 0.
    pub fn slot(&self, (tile, turn): Piece) -> usize {
        self.transposed.get_index_of(&tile).filter(|_| turn.transposes()).map_or(tile, |index| self.tiles.len() + index)
    }

    /// A step as it plays back. `shade` is asked about each piece's tile, and what it gives is added to its colours.
    pub fn render(&self, reel: &Reel, step: &Step, mut shade: impl FnMut(usize) -> u8) -> Image {
        let (side, mut image) = (self.side, Image::from_fn(reel.width, reel.height, |_, _| CLEAR));
        for placed in reel.backdrop.into_iter().chain(step.picture) {
            let Mosaic { columns, pieces } = &self.mosaics[placed.picture];
            for (at, (tile, turn)) in pieces.iter().enumerate().filter_map(|(at, piece)| Some((at, (*piece)?))) {
                let shade = shade(tile);
                for (within, colour) in turn.apply(&self.tiles[tile], side).into_iter().enumerate() {
                    let (x, y) = (
                        placed.x + at % columns * side + within % side,
                        placed.y + at / columns * side + within / side,
                    );
                    if colour != CLEAR && x < image.width && y < image.height {
                        image.pixels[x + y * image.width] = shade + colour;
                    }
                }
            }
        }
        image
    }
}
