//! Writes packed animations as Lua for people to read and to `#include`.

use std::time::Duration;

use super::atlas::{Atlas, Mosaic};
use super::layers::{Layers, Placed, Reel};
use super::{Animation, CLEAR};
use crate::pack::wanted::runs;

/// The part that is the same for every animation.
const PLAYER: &str = include_str!("player.lua");
/// The letters that repeat a colour once, twice and so on.
const REPEATS: &[u8] = b"ghijklmnopqrstuvwxyz";

/// A different Lua name for each animation, as near to its own as can be.
pub fn names(animations: &[Animation]) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for animation in animations {
        let lowered = animation.name.to_ascii_lowercase();
        let words: Vec<_> =
            lowered.split(|ch: char| !ch.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let stem = if words.first().is_some_and(|word| word.starts_with(char::is_alphabetic)) {
            words
        } else {
            [&["anim"], &words[..]].concat()
        };
        let clashes = |a: &String, b: &String| a == b || *a == format!("{b}_at") || *b == format!("{a}_at");
        let mut numbered =
            std::iter::once(stem.join("_")).chain((2..).map(|number| format!("{}_{number}", stem.join("_"))));
        names.extend(numbered.find(|name| !names.iter().any(|other| clashes(name, other))));
    }
    names
}

/// `key` is the colour that stands for clear, and `address` the first page of memory to use.
pub fn write(names: &[String], layers: &Layers, atlas: &Atlas, key: Option<u8>, address: u16) -> String {
    let lines = |lines: &mut dyn Iterator<Item = String>| lines.map(|line| line + "\n").collect::<String>();
    let (side, page, end) = (atlas.side, address >> 8, usize::from(address) + atlas.pages().max(1) * 0x2000 - 1);
    let usage =
        lines(&mut names.iter().map(|name| format!("--  draw_{name}(frame,x,y)\n--  draw_{name}_at(seconds,x,y)")));
    let tiles = lines(&mut atlas.tiles.iter().map(|tile| tile_text(tile, key.unwrap_or(0))));
    let transposed = atlas.transposed.iter().map(usize::to_string).collect::<Vec<_>>().join(",");
    let pictures = lines(&mut atlas.mosaics.iter().map(|mosaic| mosaic_text(mosaic, atlas)));
    let reels: String = names.iter().zip(&layers.reels).map(|(name, reel)| reel_text(name, reel)).collect();
    let (key, player) =
        (key.map_or("false".into(), |key| key.to_string()), lines(&mut PLAYER.lines().map(String::from)));
    format!(
        "-- made by kilocart pack:
{usage}-- frames count from 1, and both
-- functions loop. the tiles take
-- memory from {address:#x} to {end:#x}.
do
 local side,first_page={side},{page:#x}
 -- the colour that is not drawn
 local key={key}

 -- a tile to a line: colours in hex,
 -- and g to z for 1 to 20 repeats
 local tiles=split([[
{tiles}]],\"\\n\",false)
 -- these get a second slot, with
 -- their rows as columns
 local transposed={{{transposed}}}

 -- a picture to a line: how many
 -- columns, then each piece. that is
 -- 0, or 4*(slot+1), plus 1 to flip
 -- it across and 2 to flip it down
 local pictures=[[
{pictures}]]

{player}{reels}end
"
    )
}

fn tile_text(tile: &[u8], key: u8) -> String {
    let run = |(pixel, len): (u8, usize)| {
        let colour = char::from_digit(if pixel == CLEAR { key } else { pixel }.into(), 16);
        let repeats =
            (1..len).step_by(REPEATS.len()).map(move |done| char::from(REPEATS[(len - done).min(REPEATS.len()) - 1]));
        colour.into_iter().chain(repeats)
    };
    runs(tile).flat_map(run).collect()
}

fn mosaic_text(mosaic: &Mosaic, atlas: &Atlas) -> String {
    let numbers = mosaic
        .pieces
        .iter()
        .map(|piece| piece.map_or(0, |piece| 4 * (atlas.slot(piece) + 1) + usize::from(piece.1.0 % 4)));
    std::iter::once(mosaic.columns).chain(numbers).map(|number| number.to_string()).collect::<Vec<_>>().join(",")
}

/// Rounded down, so that a time on the boundary of two frames finds the later.
fn seconds(time: Duration) -> String {
    let ticks = (time.as_nanos() + 10_000) / 100_000;
    format!("{}.{:04}", ticks / 10_000, ticks % 10_000).trim_end_matches('0').trim_end_matches('.').into()
}

fn reel_text(name: &str, reel: &Reel) -> String {
    let place = |placed: Option<Placed>| {
        placed.map_or("0,0,0".into(), |Placed { picture, x, y }| format!("{},{x},{y}", picture + 1))
    };
    let steps: String = reel
        .steps
        .iter()
        .map(|step| format!("{},{},{}\n", place(step.picture), step.last_frame, seconds(step.end)))
        .collect();
    let (backdrop, Reel { width, height, .. }) = (place(reel.backdrop), reel);
    format!(
        "
 -- {name}, {width}x{height} pixels. a line is a
 -- picture, its x and y, its last
 -- frame and when that ends. the
 -- first line is the background.
 do
  local steps=rows_of[[
{backdrop}
{steps}]]
  {name}_frames,{name}_seconds=unpack(steps[#steps],4)
  function draw_{name}(frame,x,y)
   draw_step(steps,4,frame-1,x,y)
  end
  function draw_{name}_at(seconds,x,y)
   draw_step(steps,5,seconds,x,y)
  end
 end
"
    )
}
