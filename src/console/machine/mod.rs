//! The machine's state, and its life from frame to frame.

mod calls;
mod execute;
mod main_loop;
mod observe;
mod operators;
mod run;

use std::borrow::Cow;
use std::sync::Arc;

use serde::Serialize;

use self::calls::Resume;
use self::main_loop::Phase;
pub(super) use self::main_loop::WaitingPrint;
use self::observe::Watcher;
pub use self::observe::{Change, Sensed};
use super::coverage::Trail;
use super::hardware::controls::{Controls, Input};
use super::hardware::memory::Memory;
use super::hardware::sound::Sound;
use super::lua::code::Frame;
use super::lua::heap::Heap;
use super::lua::value::Value;
use super::program::Program;
use crate::fixed::Fixed;
use crate::syntax::Span;

/// The console's clock.
pub const CYCLES_PER_SECOND: u64 = 1 << 23;

/// How many calls a [`Fault`] lists.
const DEEPEST_TRACE: usize = 24;

/// What ends a frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pace {
    /// Only a flip.
    #[default]
    Flips,
    /// Also a fixed number of changes to the screen, which gives frames to a cart that does not flip.
    Changes,
}

/// What `stat` says about the CPU and Lua's memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Readings {
    Estimated,
    /// They depend only on the seed and the frame, so two carts that differ in speed get the same ones.
    Seeded,
}

/// Why [`Machine::step`] has returned.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    Frame,
    /// Another step goes on with the same frame.
    OutOfFuel,
    /// The program is over. What it left on the screen is its last frame.
    Ended,
    Crashed(Fault),
    /// The cart has made a call whose result depends on more than the cart. Another step goes on as if it had failed.
    Unknown(Fault),
}

/// Something that happened at a place in the code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Fault {
    pub message: String,
    /// The place, and then the calls that led there.
    #[serde(skip)]
    pub trace: Vec<Span>,
}

/// Something that leaves the console.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Output {
    /// A line from `printh`, in P8SCII.
    Line(Vec<u8>),
    /// A request to the host that is not carried out: the builtin, and its arguments and data.
    Request(&'static str, Vec<Vec<u8>>),
}

/// A Lua error on its way up.
#[derive(Debug)]
pub(super) enum Error {
    Runtime(Cow<'static, str>),
    /// A failed `assert`, with its message.
    Raised(Value),
    OutOfMemory,
}

pub(super) type Fallible<T = ()> = Result<T, Box<Error>>;

#[cold]
pub(super) fn fail<T>(message: impl Into<Cow<'static, str>>) -> Fallible<T> {
    Err(Box::new(Error::Runtime(message.into())))
}

/// Everything that `run()` starts afresh.
#[derive(Clone, Debug, Default)]
pub(super) struct Lua {
    pub heap: Heap,
    pub slots: Vec<Value>,
    frames: Vec<Frame>,
    /// Windows that recursion has put aside, and `...`.
    spill: Vec<Value>,
    /// The results of the last call that left them open.
    pub results: Vec<Value>,
    /// The coroutines that are running, from the outermost in.
    resumes: Vec<Resume>,
    /// For each instruction that uses a name, where in a table it last found it.
    hints: Vec<u16>,
    pc: u32,
    phase: Phase,
    /// Each item's label and callback.
    pub menu: [(Vec<u8>, Value); 5],
    /// The item that is running, and the print that it has interrupted.
    pub chosen_item: Option<(usize, Option<WaitingPrint>)>,
    pub print: Option<WaitingPrint>,
    /// What `t()` counts.
    pub ticks: u32,
    pub rate: u32,
    pub texture_precision: u32,
}

/// What the console keeps for a cart between runs.
#[derive(Clone, Debug, Default)]
pub(super) struct Saves {
    /// The name that `cartdata` has opened.
    pub open: Option<Vec<u8>>,
    pub closed: Vec<(Vec<u8>, [u8; 256])>,
    /// The argument of `run`.
    pub parameter: Vec<u8>,
}

/// The account of the frame in progress, or of the last one.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    pub cycles: u64,
    /// Readings of `stat(1)`.
    pub cpu_readings: u32,
    /// The cart has started in this frame.
    started: bool,
    flipped: bool,
    heard: u64,
    /// The cycles that came before `_draw`, if that has been called after an update.
    before_draw: Option<u64>,
}

/// A console with a cart in it.
#[derive(Clone, Debug)]
pub struct Machine {
    pub(super) program: Program,
    pub(super) lua: Lua,
    pub(super) memory: Memory,
    pub(super) rom: Arc<Vec<u8>>,
    pub(super) sound: Sound,
    pub(super) controls: Controls,
    pub(super) saves: Saves,
    pub(super) seed: u32,
    pub(super) readings: Readings,
    pub(super) tally: Tally,
    pub(super) frame: u32,
    /// How often the random generator has been seeded by the console.
    seedings: u32,
    outputs: Vec<Output>,
    pub(super) watcher: Watcher,
    trail: Trail,
    /// A buffer for arguments.
    scratch: Vec<Value>,
    pub(super) handed_over: u8,
    mid_frame: bool,
    /// The main loop leaves out `_draw`, as the console does when it is short of time.
    pub skips_draw: bool,
    /// Set by a builtin that ends the step.
    pub(super) pause: Option<Stop>,
    /// How the program has ended.
    end: Option<Stop>,
    /// Fuel left in this step, and the part of what it has used that is not the console's cycles.
    fuel: i64,
    overhead: u64,
    fuel_used: u64,
    /// What `fuel` was when `tally` last took it into account.
    fuel_counted: i64,
}

impl Machine {
    pub fn new(program: &Program, seed: u32, readings: Readings) -> Self {
        let mut machine = Self {
            program: program.clone(),
            lua: Lua::default(),
            memory: Memory::new(),
            rom: program.rom.clone(),
            sound: Sound::default(),
            controls: Controls::default(),
            saves: Saves::default(),
            seed,
            readings,
            tally: Tally::default(),
            frame: 0,
            seedings: 0,
            outputs: Vec::new(),
            watcher: Watcher::default(),
            trail: Trail::default(),
            scratch: Vec::new(),
            handed_over: 0,
            mid_frame: false,
            skips_draw: false,
            pause: None,
            end: None,
            fuel: 0,
            overhead: 0,
            fuel_used: 0,
            fuel_counted: 0,
        };
        machine.restart();
        machine
    }

    pub(super) fn restart(&mut self) {
        let image = &self.program.image;
        let (heap, slots, hints) = (image.heap.clone(), image.slots.clone(), vec![0; image.code.ops.len()]);
        self.lua = Lua { heap, slots, hints, ticks: 1, rate: 30, texture_precision: 13, ..Lua::default() };
        self.close_saves();
        self.memory.put(0, &self.rom);
        self.memory.put(super::hardware::memory::at::MARGIN, &[0; 4]);
        self.memory.overhead += 5000 + 4 * self.lua.slots.len() as u64;
        self.sound = Sound::default();
        self.reset();
    }

    /// The `reset` builtin.
    pub(super) fn reset(&mut self) {
        self.memory.reset();
        self.memory.seed_random(Fixed(self.seed.rotate_left(16).wrapping_add(self.seedings) as i32));
        self.seedings += 1;
    }

    /// Runs to the end of a frame, or until it has used about `fuel`.
    ///
    /// Fuel is the console's cycles, plus work that costs the console nothing but takes our time. `input` and `pace`
    /// count only when the step begins a new frame.
    pub fn step(&mut self, input: Input, pace: Pace, fuel: u64) -> Stop {
        if let Some(end) = &self.end {
            return end.clone();
        }
        self.fuel = fuel.min(i64::MAX as u64) as i64;
        self.fuel_counted = self.fuel;
        let begun = if std::mem::replace(&mut self.mid_frame, true) { Ok(()) } else { self.begin_frame(input, pace) };
        let stop = self.run(begun);
        self.count_cycles();
        match stop {
            Stop::Frame => self.end_frame(),
            Stop::Ended | Stop::Crashed(_) => self.end = Some(stop.clone()),
            Stop::OutOfFuel | Stop::Unknown(_) => {}
        }
        stop
    }

    /// A [`Machine::step`] that adds what its branches do to a trail.
    pub fn step_traced(&mut self, input: Input, pace: Pace, fuel: u64, trail: &mut Trail) -> Stop {
        let before_start = (self.frame == 0 && pace == Pace::Flips).then(|| trail.counts.clone());
        std::mem::swap(&mut self.trail, trail);
        let stop = self.step(input, pace, fuel);
        std::mem::swap(&mut self.trail, trail);
        match before_start {
            Some(counts) => trail.counts = counts,
            None => trail.add_frame(self.tally.cycles, self.frame_budget(), pace == Pace::Flips && stop == Stop::Frame),
        }
        stop
    }

    /// Moves what builtins have spent into the fuel account.
    #[inline]
    fn pay(&mut self) {
        let overhead = std::mem::take(&mut self.memory.overhead) + 4 * std::mem::take(&mut self.lua.heap.moved) as u64;
        self.overhead += overhead;
        self.fuel -= (std::mem::take(&mut self.memory.cycles) + overhead) as i64;
    }

    pub(super) fn count_cycles(&mut self) {
        self.pay();
        let used = (std::mem::replace(&mut self.fuel_counted, self.fuel) - self.fuel) as u64;
        self.fuel_used += used;
        self.tally.cycles += used - std::mem::take(&mut self.overhead);
    }

    pub(super) fn output(&mut self, output: Output) {
        let bytes = match &output {
            Output::Line(line) => line.len(),
            Output::Request(_, parts) => parts.iter().map(Vec::len).sum(),
        };
        self.memory.overhead += 200 + 8 * bytes as u64;
        self.watcher.note_change(0, self.fuel_used());
        self.outputs.push(output);
    }

    /// What has left the console since the last call.
    pub fn take_outputs(&mut self) -> Vec<Output> {
        std::mem::take(&mut self.outputs)
    }

    /// A message with the place that the program has come to.
    pub fn fault_here(&self, message: impl Into<String>) -> Fault {
        Fault { message: message.into(), trace: self.places().take(DEEPEST_TRACE).collect() }
    }

    /// The source of the last instruction, and of the calls that led to it.
    fn places(&self) -> impl Iterator<Item = Span> {
        let pcs = [self.lua.pc].into_iter().chain(self.lua.frames.iter().rev().map(|frame| frame.back));
        pcs.map(|pc| self.program.image.code.spans[pc.saturating_sub(1) as usize]).filter(|span| !span.is_empty())
    }

    /// All the fuel that this machine has used.
    pub fn fuel_used(&self) -> u64 {
        self.fuel_used + (self.fuel_counted - self.fuel) as u64
    }

    /// The estimate of the console's cycles in the current frame, or between frames in the last one.
    pub fn cycles(&self) -> u64 {
        self.tally.cycles
    }

    /// The part of [`Machine::cycles`] that `_draw` took, in a cart that also has an update.
    pub fn drawing_cycles(&self) -> u64 {
        self.tally.before_draw.map_or(0, |before| self.tally.cycles - before)
    }

    /// The cycles that a frame has at the current rate.
    pub fn frame_budget(&self) -> u64 {
        CYCLES_PER_SECOND / u64::from(self.lua.rate)
    }

    /// Frames a second.
    pub fn rate(&self) -> u32 {
        self.lua.rate
    }

    /// How many frames have ended.
    pub fn frames(&self) -> u32 {
        self.frame
    }

    /// Whether the last step ended a frame, so that the next begins one.
    pub fn is_between_frames(&self) -> bool {
        !self.mid_frame
    }

    /// Whether the cart started, or started again, in the current or last frame.
    pub fn has_just_started(&self) -> bool {
        self.tally.started
    }

    /// Whether the last frame was ended by the cart itself.
    pub fn has_just_flipped(&self) -> bool {
        self.tally.flipped
    }

    /// The 64 KB of memory.
    pub fn memory(&self) -> &[u8] {
        &self.memory.bytes[..1 << 16]
    }
}
