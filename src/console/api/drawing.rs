//! The builtins that draw, and those that set the draw state.

use super::{Call, Reply};
use crate::builtins::Builtin;
use crate::console::hardware::canvas::{Canvas, Ink, set_pen};
use crate::console::hardware::memory::{PALETTES, TRANSPARENT, at, misc};
use crate::console::hardware::shapes::{self, Point, Style};
use crate::console::hardware::sprites::{Axis, Brush, Texture};
use crate::console::hardware::text::{Print, Progress};
use crate::console::lua::value::Value;
use crate::console::machine::{Fallible, Machine};
use crate::fixed::Fixed;

/// The bits of a colour that ask for everything but the shape.
const INVERT: i32 = 0x1800_0000;

impl Machine {
    #[inline]
    fn point(&mut self, call: &Call, nth: usize) -> Point {
        (self.int(call, nth), self.int(call, nth + 1))
    }

    /// A point on the screen, after the camera.
    #[inline]
    fn placed(&mut self, call: &Call, nth: usize) -> Point {
        let point = self.point(call, nth);
        self.after_camera(point)
    }

    #[inline]
    fn after_camera(&self, (x, y): Point) -> Point {
        let camera = self.memory.point(at::CAMERA);
        (x - camera.0, y - camera.1)
    }

    /// Makes an argument the pen if it is there, and returns it.
    #[inline]
    fn take_pen(&mut self, call: &Call, nth: usize) -> Fixed {
        let colour = self.number(call, nth);
        if call.has(nth) {
            set_pen(&mut self.memory, colour);
        }
        colour
    }

    pub(super) fn shape(&mut self, call: &Call) {
        use Builtin::*;
        let colour_argument = match call.builtin {
            Pset => 2,
            Line if call.args.len() <= 3 => 2,
            Circ | Circfill => 3,
            Rrect | Rrectfill => 5,
            _ => 4,
        };
        let colour = self.take_pen(call, colour_argument);
        let style = match call.builtin {
            Circ | Oval | Rect | Rrect => Style::Outline,
            _ if colour.0 & INVERT == INVERT && self.memory.has(at::COLOUR_FLAGS, 2) => Style::Inverted,
            _ => Style::Filled,
        };
        let (ink, first) = (&Ink::new(&self.memory, self.memory.bytes[at::PEN]), self.placed(call, 0));
        self.memory.cycles += 2;
        match call.builtin {
            Pset => Canvas::new(&mut self.memory).dot(first.0, first.1, ink),
            Line => self.line(call, ink),
            Circ | Circfill => {
                let radius = if call.has(2) { self.number(call, 2) } else { Fixed::from_int(4) };
                let even = radius.0 & 0x8000 != 0 && self.memory.has(at::MISC, misc::EVEN_CIRCLES);
                shapes::circle(&mut Canvas::new(&mut self.memory), first, radius.to_int(), even, style, ink);
            }
            Rrect | Rrectfill => {
                let (size, radius) = (self.point(call, 2), self.int(call, 4));
                shapes::rounded_rectangle(&mut Canvas::new(&mut self.memory), first, size, radius, style, ink);
            }
            _ => {
                let last = self.placed(call, 2);
                let draw = if matches!(call.builtin, Oval | Ovalfill) { shapes::oval } else { shapes::rectangle };
                draw(&mut Canvas::new(&mut self.memory), first, last, style, ink);
            }
        }
    }

    fn line(&mut self, call: &Call, ink: &Ink) {
        let (from, to) = match call.args.len() {
            0 | 1 => {
                self.take_pen(call, 0);
                self.memory.bytes[at::LINE_INVALID] = 1;
                return;
            }
            2 | 3 => (Some(self.memory.point(at::LINE_END)).filter(|_| !self.memory.has(at::LINE_INVALID, 0xff)), 0),
            _ => (Some(self.point(call, 0)), 2),
        };
        let to = self.point(call, to);
        self.memory.set_point(at::LINE_END, to);
        self.memory.bytes[at::LINE_INVALID] = 0;
        if let Some(from) = from {
            let (from, to) = (self.after_camera(from), self.after_camera(to));
            shapes::line(&mut Canvas::new(&mut self.memory), from, to, ink);
        }
    }

    pub(super) fn sprites(&mut self, call: &Call) {
        let brush = Brush::new(&self.memory);
        self.memory.overhead += 16;
        match call.builtin {
            Builtin::Spr => {
                let (number, place) = (self.int(call, 0), self.placed(call, 1));
                let [width, height] = [3, 4].map(|nth| if call.has(nth) { self.number(call, nth).0 >> 13 } else { 8 });
                let flips = (call.flag(5), call.flag(6));
                brush.sprite(&mut Canvas::new(&mut self.memory), number, place, (width, height), flips);
            }
            Builtin::Sspr => {
                let (source, length, target) = (self.point(call, 0), self.point(call, 2), self.placed(call, 4));
                let size = (self.int_or(call, 6, length.0), self.int_or(call, 7, length.1));
                let across = Axis { source: source.0, length: length.0, target: target.0, flipped: call.flag(8) };
                let down = Axis { source: source.1, length: length.1, target: target.1, flipped: call.flag(9) };
                brush.stretch(&mut Canvas::new(&mut self.memory), across, down, size);
            }
            Builtin::Tline if call.args.len() == 1 => {
                self.lua.texture_precision = self.int(call, 0).clamp(0, 31) as u32
            }
            Builtin::Tline => {
                let (from, to, precision) = (self.placed(call, 0), self.placed(call, 2), self.lua.texture_precision);
                let [x, y, across, down] = [4, 5, 6, 7].map(|nth| self.number(call, nth).0);
                let step = (if call.has(6) { across } else { 1 << 13 }, down);
                let texture = Texture { start: (x, y), step, precision, layers: self.int(call, 8) as u8 };
                brush.textured_line(&mut Canvas::new(&mut self.memory), from, to, &texture);
            }
            _ => {
                let (map, first, place) = (self.memory.map(), self.point(call, 0), self.placed(call, 2));
                let width = self.optional_int(call, 4).unwrap_or(map.width);
                let (height, layers) = (self.optional_int(call, 5).unwrap_or(map.height()), self.int(call, 6) as u8);
                brush.tiles(&mut Canvas::new(&mut self.memory), first, place, (width, height), layers);
            }
        }
    }

    /// Each returns the state that it replaces.
    pub(super) fn draw_state(&mut self, call: &Call) -> Fallible<Reply> {
        match call.builtin {
            Builtin::Camera => {
                let (old, new) = (self.memory.point(at::CAMERA), self.point(call, 0));
                self.memory.set_point(at::CAMERA, new);
                self.reply(call, &[old.0, old.1].map(Value::int))
            }
            Builtin::Clip => self.clip(call),
            Builtin::Cls => {
                let colour = self.int(call, 0) as u8;
                self.memory.reset_clip();
                self.move_cursor((0, 0));
                Canvas::new(&mut self.memory).clear(colour);
                Ok(Reply::Nothing)
            }
            Builtin::Color => {
                let old = std::mem::replace(&mut self.memory.bytes[at::PEN], 6);
                self.take_pen(call, 0);
                Ok(old.into())
            }
            Builtin::Cursor => {
                let ([_, pen, x, y], new) = (self.memory.array(at::MARGIN), self.point(call, 0));
                self.move_cursor(new);
                self.take_pen(call, 2);
                self.reply(call, &[x, y, pen].map(Value::from))
            }
            Builtin::Fillp => {
                let [low, high, flags] = self.memory.array(at::PATTERN);
                let [_, new_flags, new_low, new_high] = self.number(call, 0).0.to_le_bytes();
                self.memory.put(at::PATTERN, &[new_low, new_high, new_flags.reverse_bits() & 7]);
                Ok(Fixed(i32::from_le_bytes([0, flags.reverse_bits(), low, high])).into())
            }
            Builtin::Pal => Ok(self.palette(call)),
            _ => Ok(self.transparency(call)),
        }
    }

    fn move_cursor(&mut self, (x, y): Point) {
        self.memory.bytes[at::MARGIN] = x as u8;
        self.memory.put(at::CURSOR, &[x as u8, y as u8]);
    }

    fn clip(&mut self, call: &Call) -> Fallible<Reply> {
        let [left, top, right, bottom] = self.memory.array::<4>(at::CLIP).map(i32::from);
        if call.has(3) {
            let ((x, y), (width, height)) = (self.point(call, 0), self.point(call, 2));
            let outer = if call.flag(4) { [left, top, right, bottom] } else { [0, 0, 128, 128] };
            let edges = [x.max(outer[0]), y.max(outer[1]), (x + width).min(outer[2]), (y + height).min(outer[3])];
            self.memory.put(at::CLIP, &edges.map(|edge| edge.clamp(0, 128) as u8));
        } else {
            self.memory.reset_clip();
        }
        self.reply(call, &[left, top, right - left, bottom - top].map(Value::int))
    }

    /// Returns the old colour.
    fn map_colour(&mut self, palette: i32, from: i32, to: i32) -> u8 {
        let Some((address, _)) = PALETTES.get(palette as usize) else { return 0 };
        let (entry, kept) =
            (&mut self.memory.bytes[address + (from & 15) as usize], if palette == 0 { 0xf0 } else { 0 });
        std::mem::replace(entry, *entry & kept & TRANSPARENT | to as u8 & !kept) & !kept
    }

    fn palette(&mut self, call: &Call) -> Reply {
        if let Some(table) = call.arg(0).as_table() {
            let palette = self.int(call, 1);
            let entries: Vec<_> = self.lua.heap.tables[table].entries().collect();
            self.memory.cycles += 2 * entries.len() as u64;
            self.memory.overhead += self.lua.heap.tables[table].bytes() as u64 / 2;
            for (from, to) in entries.into_iter().filter_map(|(key, to)| Some((key.as_number()?, to))) {
                let to = self.coerce(to);
                self.map_colour(palette, from.to_int(), to.to_int());
            }
        } else if call.has(1) {
            let (from, to, palette) = (self.int(call, 0), self.int(call, 1), self.int(call, 2));
            return self.map_colour(palette, from, to).into();
        } else {
            let only = self.optional_int(call, 0);
            let chosen = (0..).zip(&PALETTES).filter(|(number, _)| only.is_none_or(|only| only == *number));
            chosen.for_each(|(_, (address, colours))| self.memory.put(*address, colours));
        }
        Reply::Nothing
    }

    fn transparency(&mut self, call: &Call) -> Reply {
        let first = self.int_or(call, 0, 0x8000);
        let entries = &mut self.memory.bytes[at::DRAW_PALETTE..][..16];
        let set = |entry: &mut u8, on: bool| std::mem::replace(entry, *entry & 15 | (u8::from(on) * TRANSPARENT)) > 15;
        if call.has(1) {
            return set(&mut entries[(first & 15) as usize], call.flag(1)).into();
        }
        let old = entries
            .iter_mut()
            .zip((0..16).rev())
            .map(|(entry, bit)| i32::from(set(entry, first >> bit & 1 != 0)) << bit);
        Value::int(old.sum()).into()
    }

    pub(super) fn print(&mut self, call: &Call) -> Fallible<Reply> {
        if let Some(outcome) = self.through_tostring(call) {
            return outcome;
        }
        let Some(&value) = call.args.first() else { return Ok(Reply::Nothing) };
        self.take_pen(call, if call.args.len() == 2 { 1 } else { 3 });
        let place = call.has(2).then(|| self.point(call, 1));
        let mut print = Print::new(&mut self.memory, place);
        let text = super::strings::shown(&self.lua.heap, value);
        self.memory.cycles += 4;
        self.memory.overhead += 80;
        match print.run(&text, &mut self.memory, &mut self.sound) {
            Progress::Done((x, y)) => self.reply(call, &[x, y].map(Value::int)),
            Progress::Waiting(frames) => {
                self.suspend_print(print, text.into_owned(), frames);
                Ok(Reply::Nothing)
            }
        }
    }
}
