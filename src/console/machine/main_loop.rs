//! What the console does around a cart's code: callbacks, flips and the pause menu.

use super::{Fallible, Machine, Pace, Stop};
use crate::console::hardware::controls::Input;
use crate::console::hardware::text::{Print, Progress};
use crate::console::lua::code::{Want, slot};
use crate::console::lua::strings::Name;
use crate::console::lua::value::Value;

/// The fuel that it takes to begin and end a frame.
const FRAME_OVERHEAD: u64 = 300;

/// The buttons that a menu item is told were pressed to choose it.
const CHOSEN_WITH: i32 = 0x70;

/// What the main loop does next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Phase {
    #[default]
    TopLevel,
    Init,
    StartLoop,
    Update,
    Draw,
    Flip,
}

/// A `print` that a control code has made wait.
#[derive(Clone, Debug)]
pub(in crate::console) struct WaitingPrint {
    print: Box<Print>,
    text: Vec<u8>,
    frames: u32,
}

impl Machine {
    fn callback(&self, name: Name) -> Value {
        if let Some(globals) = self.lua.slots[usize::from(slot::ENV)].as_table() {
            return self.lua.heap.tables[globals].get(name.into());
        }
        let slot = self.program.image.callbacks.iter().find(|callback| callback.0 == name);
        slot.map_or(Value::NIL, |&(_, slot)| self.lua.slots[usize::from(slot)])
    }

    /// Takes the main loop's next step. It is the first instruction, so that is where callbacks return to.
    pub(super) fn main_loop(&mut self) -> Fallible {
        self.lua.pc = 0;
        let (next, function) = match self.lua.phase {
            Phase::TopLevel => {
                self.tally.started = true;
                (Phase::Init, self.program.main)
            }
            Phase::Init => (Phase::StartLoop, self.callback(Name::Init)),
            Phase::StartLoop => {
                let defined = [Name::Update60, Name::Update, Name::Draw].map(|name| self.callback(name).is_truthy());
                if defined == [false; 3] {
                    self.pause = Some(Stop::Ended);
                } else {
                    (self.lua.rate, self.lua.ticks) = (if defined[0] { 60 } else { 30 }, self.lua.ticks + 1);
                }
                (Phase::Update, Value::NIL)
            }
            Phase::Update => {
                let fast = self.callback(Name::Update60);
                (Phase::Draw, if fast.is_truthy() { fast } else { self.callback(Name::Update) })
            }
            Phase::Draw if self.skips_draw => (Phase::Flip, Value::NIL),
            Phase::Draw => {
                self.count_cycles();
                let updates = [Name::Update60, Name::Update].iter().any(|&name| self.callback(name).is_truthy());
                self.tally.before_draw = updates.then_some(self.tally.cycles);
                (Phase::Flip, self.callback(Name::Draw))
            }
            Phase::Flip => {
                self.flip();
                (Phase::Update, Value::NIL)
            }
        };
        self.lua.phase = next;
        if function.is_truthy() { self.call(function, &[], Want::One(slot::DISCARD)) } else { Ok(()) }
    }

    /// Whether an update or a draw is under way.
    pub fn is_in_callback(&self) -> bool {
        matches!(self.lua.phase, Phase::Draw | Phase::Flip)
    }

    pub(in crate::console) fn flip(&mut self) {
        self.tally.flipped = true;
        self.pause = Some(Stop::Frame);
    }

    pub(super) fn begin_frame(&mut self, input: Input, pace: Pace) -> Fallible {
        let after_flip = std::mem::take(&mut self.tally).flipped;
        self.memory.overhead += FRAME_OVERHEAD;
        self.controls.latch(input, self.lua.rate, &mut self.memory);
        self.watcher.begin_frame(pace, &mut self.memory);
        let item = usize::from(input.menu).wrapping_sub(1);
        match self.lua.menu.get(item).map(|entry| entry.1) {
            Some(callback) if after_flip && callback.is_truthy() && self.lua.chosen_item.is_none() => {
                self.lua.chosen_item = Some((item, self.lua.print.take()));
                self.call(callback, &[Value::int(CHOSEN_WITH)], Want::Menu)
            }
            _ => {
                self.continue_print();
                Ok(())
            }
        }
    }

    pub(super) fn leave_menu(&mut self) {
        self.lua.results.clear();
        self.lua.print = self.lua.chosen_item.take().and_then(|(_, print)| print);
        self.continue_print();
    }

    /// Ends the frame where it is. [`Machine::step`] does this itself, unless it runs out of fuel.
    pub fn end_frame(&mut self) {
        self.tally.heard = self.sound.advance(&self.memory, self.lua.rate);
        if !(self.tally.flipped && self.is_in_callback()) {
            self.lua.ticks = self.lua.ticks.wrapping_add(1);
        }
        (self.frame, self.mid_frame) = (self.frame.wrapping_add(1), false);
    }

    /// Flips, and keeps a print for later.
    pub(in crate::console) fn suspend_print(&mut self, print: Print, text: Vec<u8>, frames: u32) {
        self.memory.overhead += text.len() as u64 / 8;
        self.lua.print = Some(WaitingPrint { print: Box::new(print), text, frames });
        self.flip();
    }

    fn continue_print(&mut self) {
        let Some(WaitingPrint { mut print, text, frames }) = self.lua.print.take() else { return };
        let progress = match frames {
            2.. => Progress::Waiting(frames - 1),
            _ => print.run(&text, &mut self.memory, &mut self.sound),
        };
        if let Progress::Waiting(frames) = progress {
            self.suspend_print(*print, text, frames);
        }
        self.watch();
    }
}
