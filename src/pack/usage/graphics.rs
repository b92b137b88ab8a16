//! Which pixels, cells and flags can be seen.

use std::ops::Range;

use super::Usage;
use super::args::{Args, Ints};
use crate::builtins::Builtin;
use crate::cart::Data;
use crate::cart::layout::{self, FLAGS, MUSIC, WIDTH};

const MAP_HEIGHT: usize = 64;
const CAMERA: Range<usize> = 0x5f28..0x5f2c;
/// Registers that change what the drawing functions read: the map's modes, and where the sheet, screen and map are.
const REDIRECTS: [Range<usize>; 2] = [0x5f36..0x5f37, 0x5f54..0x5f58];
/// Coordinates within this distance of 0 can be added without wrapping.
const NEAR: i32 = 10000;

/// What can be settled only when all the calls are known.
#[derive(Default)]
pub struct Uses {
    /// For each `map`, across and down: its first cell, its place on the screen, and how many cells.
    maps: Vec<[[Ints; 3]; 2]>,
    /// The most that the camera's x and y can be, and whether they may be far from 0.
    camera: [i32; 2],
    has_far_camera: bool,
    /// The tiles that `mset` can write.
    tiles: Vec<usize>,
    /// The flags that select layers.
    layers: u8,
}

/// The places from 0 up to `end` that `len` steps from any of `starts` cover.
fn covered(starts: Ints, len: i32, end: usize) -> Range<usize> {
    starts.lo.clamp(0, end as i32) as usize..(starts.hi + len.max(0)).clamp(0, end as i32) as usize
}

fn is_near(numbers: Ints) -> bool {
    -NEAR < numbers.lo && numbers.hi < NEAR
}

impl Usage {
    pub(super) fn graphics_call(&mut self, builtin: Builtin, args: &Args) {
        match builtin {
            Builtin::Spr => {
                let pixels = |index| ((args.numbers_or(index, 1).bounds().1 * 8 + 0xffff) >> 16) as i32;
                let [width, height] =
                    [3, 4].map(|index| if args.ints_or(index, 1).lo < 0 { i32::MAX / 2 } else { pixels(index) });
                args.ints(0).modulo(256).for_each(|sprite| self.show_sprite(sprite, width, height));
            }
            Builtin::Sspr => {
                let is_backward = args.ints(2).lo < 0 || args.ints(3).lo < 0;
                let along =
                    |axis| if is_backward { 0..WIDTH } else { covered(args.ints(axis), args.ints(axis + 2).hi, WIDTH) };
                self.show_pixels(along(0), along(1));
            }
            Builtin::Sget => args
                .ints(1)
                .below(WIDTH)
                .for_each(|y| args.ints(0).below(WIDTH).for_each(|x| self.show_pixels(x..x + 1, y..y + 1))),
            Builtin::Sset => {
                let rows = covered(args.ints(1), 1, WIDTH);
                self.written.insert_range(rows.start * WIDTH / 2..rows.end.max(rows.start) * WIDTH / 2);
            }
            Builtin::Mget => {
                for y in args.ints(1).below(MAP_HEIGHT) {
                    args.ints(0).below(WIDTH).for_each(|x| self.visible[layout::cell(x, y)] = u8::MAX);
                }
            }
            Builtin::Mset => self.graphics.tiles.extend(args.ints(2).modulo(256)),
            Builtin::Fget => {
                let flags = args.ints(1);
                let is_one = !args.may_lack(1) && flags.lo >= 0 && flags.hi < 8;
                let bits = if is_one { flags.below(8).map(|flag| 1 << flag).sum() } else { u8::MAX };
                args.ints(0).modulo(256).for_each(|sprite| self.visible[FLAGS + sprite] |= bits);
            }
            Builtin::Map | Builtin::Mapdraw => {
                self.graphics.maps.push(
                    [0, 1].map(|axis| [args.ints(axis), args.ints(axis + 2), args.ints_or(axis + 4, WIDTH as i32)]),
                );
                self.graphics.layers |= args.ints(6).modulo(256).fold(0, |all, layers| all | layers as u8);
            }
            Builtin::Tline if args.most() > 1 => {
                self.graphics.maps.push([[Ints::ANY; 3]; 2]);
                self.graphics.layers |= args.ints(8).modulo(256).fold(0, |all, layers| all | layers as u8);
            }
            Builtin::Camera => {
                self.graphics.camera = [0, 1].map(|axis| self.graphics.camera[axis].max(args.ints(axis).hi));
                self.graphics.has_far_camera |= !is_near(args.ints(0).join(args.ints(1)));
            }
            _ => {}
        }
    }

    fn show_pixels(&mut self, columns: Range<usize>, rows: Range<usize>) {
        for at in rows.flat_map(|y| columns.clone().map(move |x| x + y * WIDTH)) {
            self.visible[at / 2] |= 15 << (at % 2 * 4);
        }
    }

    fn show_sprite(&mut self, sprite: usize, width: i32, height: i32) {
        let [x, y] = [sprite % 16, sprite / 16].map(|tile| Ints::exactly(8 * tile as i32));
        self.show_pixels(covered(x, width, WIDTH), covered(y, height, WIDTH));
    }

    /// Marks the cells that can be drawn, and the sprites and flags of the tiles that they can hold.
    pub(super) fn finish_graphics(&mut self, data: &Data) {
        if REDIRECTS.into_iter().any(|registers| self.written.contains_any_in_range(registers)) {
            // The sheet or the map may then be in the upper half of memory, too.
            self.written.insert_range(0x8000..);
            return self.visible[..MUSIC].fill(u8::MAX);
        }
        let uses = std::mem::take(&mut self.graphics);
        let knows_camera = !uses.has_far_camera && !self.written.contains_any_in_range(CAMERA);
        let mut is_drawn = [false; 256];
        uses.tiles.iter().for_each(|&tile| is_drawn[tile] = !uses.maps.is_empty());
        for map in &uses.maps {
            let [columns, rows] = [(0, WIDTH), (1, MAP_HEIGHT)].map(|(axis, end)| {
                let [first, place, count] = map[axis];
                let on_screen = (WIDTH as i32 - 1 + uses.camera[axis] - place.lo).div_euclid(8) + 1;
                let is_cut = knows_camera && is_near(place) && 8 * count.hi < NEAR;
                covered(first, if is_cut { count.hi.min(on_screen) } else { count.hi }, end)
            });
            for address in rows.flat_map(|y| columns.clone().map(move |x| layout::cell(x, y))) {
                self.visible[address] = u8::MAX;
                is_drawn[usize::from(data[address])] = true;
                if self.written.contains(address) {
                    is_drawn.fill(true);
                }
            }
        }
        for tile in (1..256).filter(|&tile| is_drawn[tile]) {
            self.show_sprite(tile, 8, 8);
            self.visible[FLAGS + tile] |= uses.layers;
        }
    }
}
