//! What can be learnt from a machine: what a player senses, and what a search for new states needs.

use std::hash::{BuildHasher, Hash, Hasher};

use rustc_hash::{FxBuildHasher, FxHasher};

use super::{Machine, Pace, Stop};
use crate::console::hardware::controls::Asked;
use crate::console::hardware::display::{self, Picture, SIDE};
use crate::console::hardware::memory::{IMAGE_BYTES, Memory, ROW_BYTES, at};
use crate::console::lua::code::slot;
use crate::console::lua::value::{Kind, Value};
use crate::fixed::Fixed;
use crate::syntax::Span;

/// At [`Pace::Changes`], a frame ends after this many changes, or this many readings with no change between them.
const CHANGES_PER_FRAME: usize = 512;
const READINGS_PER_FRAME: u32 = 256;

/// Hashes of each thing that a player can tell about one frame. Equal hashes mean an equal experience.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sensed {
    pub picture: u64,
    /// At [`Pace::Changes`], the changes to the screen in their order.
    pub drawing: u64,
    pub sound: u64,
    /// `cartdata`.
    pub saved: u64,
    /// The labels in the pause menu.
    pub menu: u64,
    pub rate: u32,
}

/// A change to the screen, or an output, at [`Pace::Changes`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Change {
    /// A hash of the frame's changes up to this one.
    pub digest: u64,
    /// The machine's [`Machine::fuel_used`] at the time.
    pub fuel: u64,
}

/// Looks at the screen after each builtin, for the two jobs that need it.
#[derive(Clone, Debug, Default)]
pub(in crate::console) struct Watcher {
    /// The screen as it was at the last look, at [`Pace::Changes`].
    shadow: Vec<u8>,
    palette: [u8; 16],
    changes: Vec<Change>,
    readings: u32,
    /// A pixel of the picture, its colour in memory, and the code that last changed that.
    pixel: Option<((usize, usize), u8, Option<Span>)>,
    on: bool,
}

impl Watcher {
    #[inline]
    pub(super) fn is_on(&self) -> bool {
        self.on
    }

    pub(super) fn begin_frame(&mut self, pace: Pace, memory: &mut Memory) {
        self.shadow.clear();
        if pace == Pace::Changes {
            self.shadow.extend_from_slice(&memory.bytes[at::SCREEN..][..IMAGE_BYTES]);
            (self.palette, memory.touched_rows) = (memory.array(at::DISPLAY_PALETTE), 0);
        }
        self.changes.clear();
        self.readings = 0;
        self.on = pace == Pace::Changes || self.pixel.is_some();
    }

    /// The cart has read the clock or the controls, or done something else that it may be waiting on.
    #[inline]
    pub(in crate::console) fn note_reading(&mut self) {
        self.readings = self.readings.wrapping_add(1);
    }

    pub(super) fn note_change(&mut self, digest: u64, fuel: u64) {
        if !self.shadow.is_empty() {
            let before = self.changes.last().map(|change| change.digest);
            self.changes.push(Change { digest: FxBuildHasher.hash_one((before, digest)), fuel });
            self.readings = 0;
        }
    }

    /// Says whether the frame is full.
    fn look_for_changes(&mut self, memory: &mut Memory, fuel: u64) -> bool {
        let (mut rows, mut change) = (std::mem::take(&mut memory.touched_rows), None);
        while rows != 0 {
            let start = rows.trailing_zeros() as usize * ROW_BYTES;
            let (row, old) = (memory.array::<ROW_BYTES>(at::SCREEN + start), &mut self.shadow[start..][..ROW_BYTES]);
            if row != old {
                old.copy_from_slice(&row);
                (start, row).hash(change.get_or_insert_with(FxHasher::default));
            }
            memory.overhead += 16;
            rows &= rows - 1;
        }
        if let Some(change) = change {
            self.note_change(change.finish(), fuel);
        }
        let palette = memory.array(at::DISPLAY_PALETTE);
        self.readings += u32::from(std::mem::replace(&mut self.palette, palette) != palette);
        memory.overhead += 6;
        self.changes.len() >= CHANGES_PER_FRAME || self.readings >= READINGS_PER_FRAME
    }
}

impl Machine {
    pub(super) fn watch(&mut self) {
        if let Some((place, colour, _)) = self.watcher.pixel
            && self.colour_behind(place) != colour
        {
            let drawn_by = self.places().next();
            self.watcher.pixel = Some((place, self.colour_behind(place), drawn_by));
        }
        let fuel = self.fuel_used();
        if !self.watcher.shadow.is_empty() && self.watcher.look_for_changes(&mut self.memory, fuel) {
            self.pause.get_or_insert(Stop::Frame);
        }
    }

    fn colour_behind(&self, place: (usize, usize)) -> u8 {
        let (x, y) = display::source_of(&self.memory, place);
        self.memory.pixel(at::SCREEN, x as i32, y as i32).unwrap_or(0)
    }

    /// From the next frame on, keeps track of what draws a pixel of the picture.
    pub fn follow_pixel(&mut self, x: usize, y: usize) {
        let place = (x % SIDE, y % SIDE);
        self.watcher.pixel = Some((place, self.colour_behind(place), None));
    }

    /// The code that last changed the pixel that is being followed.
    pub fn pixel_drawn_by(&self) -> Option<Span> {
        self.watcher.pixel?.2
    }

    /// The changes of the current or last frame.
    pub fn changes(&self) -> &[Change] {
        &self.watcher.changes
    }

    pub fn picture(&self) -> Picture {
        display::picture(&self.memory)
    }

    /// What the last frame was like. It takes fuel, though not from any step. Without `_draw` it is nothing.
    pub fn sense(&mut self) -> Sensed {
        if self.skips_draw {
            return Sensed::default();
        }
        self.fuel_used += if display::is_direct(&self.memory) { 1200 } else { 12_000 };
        let saved = self.saves.open.as_ref().map(|name| (name, self.memory.array::<256>(at::SAVED)));
        Sensed {
            picture: display::digest(&self.memory),
            drawing: self.changes().last().map_or(0, |change| change.digest),
            sound: self.tally.heard,
            saved: FxBuildHasher.hash_one((saved, &self.saves.closed)),
            menu: FxBuildHasher.hash_one(self.lua.menu.each_ref().map(|item| &item.0)),
            rate: self.lua.rate,
        }
    }

    /// A hash of what would be heard in the coming seconds if the cart did nothing more.
    pub fn sound_to_come(&self, seconds: u32) -> u64 {
        let mut sound = self.sound.clone();
        let frames =
            (0..30 * seconds).map_while(|frame| sound.is_playing().then(|| (frame, sound.advance(&self.memory, 30))));
        frames.filter(|frame| frame.1 != 0).fold(0, |all, frame| FxBuildHasher.hash_one((all, frame)))
    }

    /// Which inputs the cart has looked at since the last call.
    pub fn take_asked(&mut self) -> Asked {
        std::mem::take(&mut self.controls.asked)
    }

    /// Whether the cart has switched on the mouse and the keyboard.
    pub fn uses_devkit(&self) -> bool {
        self.memory.has(at::DEVKIT, 1)
    }

    /// The numbers of the menu items that can be chosen.
    pub fn menu_items(&self) -> impl Iterator<Item = u8> {
        (1..).zip(&self.lua.menu).filter(|(_, item)| item.1.is_truthy()).map(|(number, _)| number)
    }

    /// Roughly how many bytes a clone takes.
    pub fn footprint(&self) -> usize {
        self.memory.bytes.len() + 8 * self.lua.slots.len() + 2 * self.lua.hints.len() + 3 * self.lua.heap.bytes()
    }

    /// Visits the game's variables: globals, top-level locals, and the fields and lengths of the tables near them.
    ///
    /// Each comes as a hash of its path and its value as a number. The items of a list share one path.
    pub fn variables(&self, visit: &mut impl FnMut(u64, Fixed)) {
        let variables = self.program.image.variables.iter().map(|&slot| (slot, 2));
        for (slot, depth) in variables.chain([(slot::ENV, 3)]) {
            self.visit_value(slot.into(), self.slot(slot), depth, &mut if slot == slot::ENV { 600 } else { 48 }, visit);
        }
    }

    fn visit_value(&self, path: u64, value: Value, depth: u32, room: &mut u32, visit: &mut impl FnMut(u64, Fixed)) {
        *room = room.saturating_sub(1);
        let table = match value.kind() {
            Kind::Table(table) => &self.lua.heap.tables[table],
            Kind::Number(number) => return visit(path, number),
            Kind::Bool(truth) => return visit(path, Fixed::from_int(truth.into())),
            Kind::Str(text) => {
                let text = self.lua.heap.strings.text(text).iter().take(16);
                return visit(path, Fixed::from_int(text.fold(0, |sum, &byte| (sum * 31 + i32::from(byte)) % 251)));
            }
            Kind::Closure(closure) => {
                return visit(path, Fixed::from_int(self.lua.heap.closures[closure].function.into()));
            }
            _ => return,
        };
        visit(path, Fixed::from_int(table.length()));
        let items = table.array.iter().take(4).map(|&item| (Value::NIL, item));
        for (key, item) in table.named.iter().copied().filter(|entry| entry.0.as_string().is_some()).chain(items) {
            if depth == 0 || *room == 0 {
                break;
            }
            let path = (path ^ u64::from(key.payload()) << 20).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
            self.visit_value(path, item, depth - 1, room, visit);
        }
    }
}
