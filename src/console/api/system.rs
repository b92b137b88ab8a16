//! The builtins for time, input, sound, coroutines and the host.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::{Call, Reply};
use crate::builtins::Builtin;
use crate::console::hardware::controls::Input;
use crate::console::lua::strings::Name;
use crate::console::lua::value::Value;
use crate::console::machine::{Error, Fallible, Machine, Output, Readings, Stop};
use crate::fixed::Fixed;

/// The channel of `serial` that plays samples.
const SAMPLE_CHANNEL: i32 = 0x808;

/// The channels of `serial` that bring data in.
const INPUT_CHANNELS: [i32; 4] = [0x800, 0x802, 0x804, 0x806];

impl Machine {
    pub(super) fn system_builtin(&mut self, call: &Call) -> Fallible<Reply> {
        use Builtin::*;
        match call.builtin {
            Btn | Btnp => return Ok(self.button(call)),
            T | Time => {
                self.watcher.note_reading();
                return Ok(Fixed(((u64::from(self.lua.ticks) << 16) / u64::from(self.lua.rate)) as i32).into());
            }
            Stat => return Ok(self.stat(call).into()),
            Flip => self.flip(),
            Sfx => {
                let (number, channel) = (self.int(call, 0), self.optional_int(call, 1).unwrap_or(-1));
                let (offset, length) = (self.int(call, 2), self.int(call, 3));
                self.watcher.note_reading();
                let channel = self.sound.play(number, channel, offset, length);
                return Ok(channel.map_or(Reply::Nothing, |channel| (channel as u8).into()));
            }
            Music => {
                let [pattern, fade, reserved] = [0, 1, 2].map(|nth| self.int(call, nth));
                self.sound.start_song(&self.memory, pattern, fade, reserved as u8);
            }
            Cocreate if call.arg(0).type_name() != Name::Function => return call.bad_argument(0, "function"),
            Cocreate => return Ok(self.lua.heap.new_thread(call.arg(0)).into()),
            Coresume | Costatus => {
                let Some(thread) = call.arg(0).as_thread() else { return call.bad_argument(0, "coroutine") };
                if call.builtin == Costatus {
                    return Ok(self.new_string(self.status(thread)).into());
                }
                return self.resume(thread, call.from(1), call.want).map(|()| Reply::Delivered);
            }
            Yield if self.is_in_coroutine() => return self.suspend(call.args, call.want).map(|()| Reply::Delivered),
            Yield => self.cannot_model("`yield` is called outside a coroutine"),
            Assert if call.flag(0) => return self.reply(call, call.args),
            Assert if call.arg(1).is_nil() => {
                return Err(Box::new(Error::Raised(self.new_string(b"assertion failed!"))));
            }
            Assert => return Err(Box::new(Error::Raised(call.arg(1)))),
            Printh if let Some(outcome) = self.through_tostring(call) => return outcome,
            Printh if call.arg(1).as_string().is_none() => {
                self.output(Output::Line(call.args.first().map(|&value| self.shown(value)).unwrap_or_default()));
            }
            Menuitem => self.menu_item(call),
            Reset => self.reset(),
            Run => return Ok(self.start_again(call.arg(0))),
            Extcmd if self.lua.heap.text(call.arg(0)) == Some(b"reset") => return Ok(self.start_again(Value::NIL)),
            Stop | Shutdown | Exit | Reboot => {
                let message = Call { args: call.args.get(..call.args.len().min(4)).unwrap_or_default(), ..*call };
                let reply = if call.builtin == Stop && call.arg(0).as_table().is_none() {
                    self.print(&message)?
                } else {
                    Reply::Nothing
                };
                self.pause = Some(self::Stop::Ended);
                return Ok(reply);
            }
            Serial => return Ok(self.serial(call)),
            Load => {
                self.request(call);
                self.cannot_model("`load` starts another cart");
                return Ok(Value::FALSE.into());
            }
            Ls | Dir => self.cannot_model("`ls` reads the disk"),
            Trace => return Ok(self.new_string(b"stack traceback:").into()),
            SetFps => self.lua.rate = [15, 60].into_iter().find(|&rate| rate == self.int(call, 0)).unwrap_or(30) as u32,
            // These steer the console's own main loop, whose effect ours has anyway.
            Holdframe | GetMenuItemSelected | MapDisplay | MarkCpu | SetDrawSlice | SetMainloopExists | StartFrame
            | UpdateButtons | UpdateFramerate => {}
            _ => self.request(call),
        }
        Ok(Reply::Nothing)
    }

    /// Records a call that the host would carry out.
    fn request(&mut self, call: &Call) {
        self.output(Output::Request(
            call.builtin.name(),
            call.args.iter().take(8).map(|&arg| self.shown(arg)).collect(),
        ));
    }

    pub(super) fn cannot_model(&mut self, what: &str) {
        self.memory.overhead += 1000;
        self.pause = Some(Stop::Unknown(self.fault_here(what)));
    }

    fn start_again(&mut self, parameter: Value) -> Reply {
        if let Some(text) = self.as_text(parameter) {
            self.saves.parameter = text.into_owned();
        }
        self.restart();
        Reply::Delivered
    }

    fn button(&mut self, call: &Call) -> Reply {
        let down = if call.builtin == Builtin::Btn { self.controls.input.buttons } else { self.controls.pressed };
        self.watcher.note_reading();
        self.memory.cycles += 8;
        if !call.has(0) {
            self.controls.asked.buttons = Input::BUTTONS;
            return Value::int(down.into()).into();
        }
        self.charge_reading(call.args);
        let bit = match (self.lua.heap.number(call.arg(0)).map(Fixed::to_int), self.int(call, 1)) {
            (Some(button @ 0..6), player @ 0..2) => 1 << (8 * player + button),
            _ => 0,
        };
        self.controls.asked.buttons |= bit;
        (down & bit != 0).into()
    }

    fn menu_item(&mut self, call: &Call) {
        let running = self.lua.chosen_item.as_ref().map(|chosen| chosen.0);
        let named = self.optional_int(call, 0).map(|index| (index & 0xff) as usize).map(|index| index.wrapping_sub(1));
        let label = self.as_text(call.arg(1)).map(|label| label[..label.len().min(16)].to_vec());
        if let Some(item) = named.or(running).and_then(|index| self.lua.menu.get_mut(index)) {
            let callback = if call.has(2) { call.arg(2) } else { item.1 };
            *item = label.map(|label| (label, callback)).unwrap_or_default();
        }
    }

    fn serial(&mut self, call: &Call) -> Reply {
        let [channel, address, length] = [0, 1, 2].map(|nth| self.int(call, nth));
        if INPUT_CHANNELS.contains(&channel) {
            self.cannot_model("`serial` reads from the host");
            return Value::int(0).into();
        }
        self.sound.queued =
            self.sound.queued.saturating_add(if channel == SAMPLE_CHANNEL { length.max(0) as u32 } else { 0 });
        self.output(Output::Request(
            "serial",
            vec![channel.to_string().into_bytes(), self.memory.read_bytes(address, length)],
        ));
        Value::int(length).into()
    }

    /// A number that only the seed, the frame and `what` decide.
    fn seeded(&self, what: i32, below: u32) -> i32 {
        (FxBuildHasher.hash_one((self.seed, self.frame, what)) as u32 % below) as i32
    }

    fn cpu_reading(&mut self) -> Fixed {
        self.count_cycles();
        self.tally.cpu_readings += 1;
        Fixed(match self.readings {
            Readings::Estimated => ((self.tally.cycles << 16) / self.frame_budget()) as i32,
            // It grows, so that a loop that waits for the end of the frame ends.
            Readings::Seeded => {
                (0x1000 + self.seeded(1, 0x6000)).saturating_add(0x100 * self.tally.cpu_readings.min(1 << 22) as i32)
            }
        })
    }

    fn stat(&mut self, call: &Call) -> Value {
        self.watcher.note_reading();
        let (code, song) = (self.int(call, 0), self.sound.song);
        // The codes from 46 on are finer versions of those from 16 on.
        let code = if (46..=56).contains(&code) { code - 30 } else { code };
        let seconds = self.seed % 1000 * 86_399 + self.frame / self.lua.rate;
        Value::int(match code {
            0 | 99 if self.readings == Readings::Seeded => return Fixed(0x40_0000 + self.seeded(0, 0x100_0000)).into(),
            0 | 99 => return Fixed(self.lua.heap.bytes().min(1 << 24) as i32 * 64).into(),
            1 | 2 => return self.cpu_reading().into(),
            4 | 101 => return Name::Empty.into(),
            5 => 43,
            6 => return self.new_string(&self.saves.parameter.clone()),
            7..=9 => self.lua.rate as i32,
            11 => 1,
            16..=19 => self.sound.voices[code as usize - 16].map_or(-1, |voice| voice.sfx.into()),
            20..=23 => self.sound.voices[code as usize - 20].map_or(-1, |voice| voice.note as i32),
            24 => song.map_or(-1, |song| song.pattern.into()),
            25 => song.map_or(-1, |song| song.patterns_played as i32),
            26 => song.map_or(-1, |song| song.ticks as i32),
            57 => return song.is_some().into(),
            28..=39 => return self.devkit(call, code),
            80 | 90 => 2025,
            81 | 91 => (seconds / (28 * 86_400) % 12 + 1) as i32,
            82 | 92 => (seconds / 86_400 % 28 + 1) as i32,
            83 | 93 => (seconds / 3600 % 24) as i32,
            84 | 94 => (seconds / 60 % 60) as i32,
            85 | 95 => (seconds % 60) as i32,
            100 => return Value::NIL,
            108 => self.sound.queued.min(i16::MAX as u32) as i32,
            109 | 111 => 512,
            110 | 120..=123 => return Value::FALSE,
            124 => return Value::string(b'/'.into()),
            _ => 0,
        })
    }

    /// The mouse and the keyboard, which a cart has to switch on.
    fn devkit(&mut self, call: &Call, code: i32) -> Value {
        let (on, key) = (self.uses_devkit(), self.int(call, 1));
        let controls = &mut self.controls;
        let input = if on { controls.input } else { Input::default() };
        let moved = |now: i16, before: i16| if on { i32::from(now) - i32::from(before) } else { 0 };
        controls.asked.mouse |= on && code >= 32;
        controls.asked.typing |= on && matches!(code, 30 | 31);
        Value::int(match code {
            28 => {
                controls.asked.key = if on { key as u8 } else { 0 };
                return (key != 0 && key == i32::from(input.key)).into();
            }
            30 => return (input.typed != 0).into(),
            31 if input.typed == 0 => return Name::Empty.into(),
            31 => return Value::string(std::mem::take(&mut controls.input.typed).into()),
            32 => input.mouse.0.into(),
            33 => input.mouse.1.into(),
            34 => input.clicks.into(),
            36 => input.wheel.into(),
            38 => moved(input.mouse.0, controls.mouse_before.0),
            39 => moved(input.mouse.1, controls.mouse_before.1),
            _ => 0,
        })
    }
}
