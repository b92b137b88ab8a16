//! Square tiles, and the eight ways to turn and flip one.

use std::hash::Hash;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

/// A tile is compared with at most this many of the latest looks, which keeps merging linear in the tiles.
const MAX_COMPARED: usize = 4096;

/// A way to lay a tile down. The flips come first, so a transposed tile is flipped along the screen's axes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Turn(pub u8);

impl Turn {
    /// How many turns there are: only the first, those that `spr` can draw, and all.
    pub const NONE: u8 = 1;
    pub const FLIPS: u8 = 4;
    pub const ALL: u8 = 8;

    pub fn flips_x(self) -> bool {
        self.0 & 1 != 0
    }

    pub fn flips_y(self) -> bool {
        self.0 & 2 != 0
    }

    pub fn transposes(self) -> bool {
        self.0 & 4 != 0
    }

    /// The tile as it looks when laid down this way. Its pixels are in rows of `side`.
    pub fn apply<T: Copy>(self, tile: &[T], side: usize) -> Vec<T> {
        let pixel = |at: usize| {
            let flip = |along: usize, flips: bool| if flips { side - 1 - along } else { along };
            let (x, y) = (flip(at % side, self.flips_x()), flip(at / side, self.flips_y()));
            tile[if self.transposes() { y + x * side } else { x + y * side }]
        };
        (0..side * side).map(pixel).collect()
    }
}

/// The distinct tiles among those that it has been shown.
pub struct TileSet<T> {
    pub side: usize,
    pub tiles: Vec<Vec<T>>,
    turns: u8,
    /// Each way that a stored tile can look.
    looks: IndexMap<Vec<T>, (usize, Turn), FxBuildHasher>,
    /// The tiles that have been found to be near a look.
    merged: FxHashMap<Vec<T>, (usize, Turn)>,
}

impl<T: Copy + Eq + Hash> TileSet<T> {
    /// An empty set, in which tiles that differ by one of the first `turns` turns are the same.
    pub fn new(side: usize, turns: u8) -> Self {
        Self { side, tiles: Vec::new(), turns, looks: IndexMap::default(), merged: FxHashMap::default() }
    }

    /// The stored tile and the turn that look most like this one, if they differ in at most `tolerance` pixels.
    pub fn find_near(&mut self, tile: &[T], tolerance: usize) -> Option<(usize, Turn)> {
        if let known @ Some(_) = self.looks.get(tile).or_else(|| self.merged.get(tile)) {
            return known.copied();
        }
        let differences = |look: &[T]| look.iter().zip(tile).filter(|(a, b)| a != b).take(tolerance + 1).count();
        let looks = self.looks.iter().rev().take(if tolerance > 0 { MAX_COMPARED } else { 0 });
        let near = looks.map(|(look, &piece)| (differences(look), piece)).filter(|near| near.0 <= tolerance);
        let (_, piece) = near.min_by_key(|near| near.0)?;
        self.merged.insert(tile.to_vec(), piece);
        Some(piece)
    }

    /// The stored tile that looks like this one, and the turn that makes it so. A tile that is new is stored.
    pub fn add(&mut self, tile: Vec<T>) -> (usize, Turn) {
        self.looks.get(&tile).copied().unwrap_or_else(|| {
            let index = self.tiles.len();
            for turn in (0..self.turns).map(Turn) {
                self.looks.entry(turn.apply(&tile, self.side)).or_insert((index, turn));
            }
            self.tiles.push(tile);
            (index, Turn::default())
        })
    }
}
