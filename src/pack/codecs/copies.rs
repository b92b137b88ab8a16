//! Shared tiles: a tile of the sheet that repeats another, even flipped or turned, is copied from it afterwards.

use crate::cart::layout::WIDTH;
use crate::pack::snippet::{Snippet, quote};
use crate::pack::tiles::{TileSet, Turn};
use crate::pack::wanted::{Cell, Wanted};

pub const SIDES: [usize; 3] = [4, 8, 16];
const CYCLES_PER_PIXEL: usize = 120;
/// A tile with fewer edges than this costs less to store again than to copy.
const MIN_EDGES: usize = 10;

/// The sheet without its repeated tiles, and the code that puts them back.
pub struct Sharing {
    pub rest: Wanted,
    pub copier: Snippet,
    /// How many changes of colour it takes out of the sheet, which is about what it saves in half bytes.
    pub edges: usize,
}

/// How many pixels differ from both the one to their left and the one above.
fn edges(tile: &[Cell], side: usize) -> usize {
    let differs = |at: usize, has: bool, back: usize| tile[at].value != if has { tile[at - back].value } else { 0 };
    (0..tile.len()).filter(|&at| differs(at, at % side > 0, 1) && differs(at, at >= side, side)).count()
}

/// Shares the tiles of this side that differ by one of the first `turns` turns.
pub fn share(wanted: &Wanted, side: usize, turns: u8) -> Option<Sharing> {
    let mut set = TileSet::new(side, turns);
    let (mut rest, mut places, mut copies, mut saved) = (wanted.clone(), Vec::new(), Vec::new(), 0);
    for (x, y) in (0..WIDTH * WIDTH / side).step_by(side).map(|at| (at % WIDTH, at / WIDTH * side)) {
        let pixels = (0..side * side).map(|at| (x + at % side, y + at / side));
        let tile: Vec<Cell> = pixels.clone().map(|(x, y)| wanted.pixel(x, y)).collect();
        let edges = edges(&tile, side);
        match set.add(tile) {
            (index, _) if index == places.len() => places.push([x as u8, y as u8]),
            (index, turn) if edges >= MIN_EDGES => {
                pixels.for_each(|(x, y)| rest.release_pixel(x, y));
                copies.push(([[x as u8, y as u8], places[index]], turn));
                saved += edges;
            }
            _ => {}
        }
    }
    (!copies.is_empty()).then(|| Sharing { rest, copier: copier(&copies, side), edges: saved })
}

/// Each copy is a target, a source and, if any is turned, a mask to xor with a pixel's number.
fn copier(copies: &[([[u8; 2]; 2], Turn)], side: usize) -> Snippet {
    let (area, last) = (side * side, side as u8 - 1);
    let is_turned = copies.iter().any(|copy| copy.1 != Turn::default());
    let is_transposed = copies.iter().any(|copy| copy.1.transposes());
    let record = |(places, turn): &([[u8; 2]; 2], Turn)| {
        let mask = u8::from(turn.flips_x()) * last + u8::from(turn.flips_y()) * last * side as u8;
        let extras =
            is_turned.then_some(mask).into_iter().chain(is_transposed.then_some(1 + u8::from(turn.transposes())));
        places.concat().into_iter().chain(extras)
    };
    let bytes: Vec<u8> = copies.iter().flat_map(record).collect();
    let width = bytes.len() / copies.len();
    let names = ["x", "y", "a", "b", "m", "t"][..width].join(",");
    let (turning, from) = match (is_turned, is_transposed) {
        (false, _) => (String::new(), "i"),
        (true, false) => ("local k=i~m".into(), "k"),
        (true, true) => (format!("local k=i~m if t>1 then k=k%{side}*{side}+k\\{side} end"), "k"),
    };
    let body = format!(
        "for j=1,{},{width} do local {names}=ord({},j,{width}) for i=0,{} do {turning} \
         sset(x+i%{side},y+i\\{side},sget(a+{from}%{side},b+{from}\\{side})) end end",
        bytes.len(),
        quote(&bytes),
        area - 1
    );
    Snippet::new("copies", &[], &body, CYCLES_PER_PIXEL * area * copies.len())
}
