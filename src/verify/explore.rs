//! Plays the source in short stretches, each going on from the end of an earlier one.
//!
//! Most games spend their time in `_draw`, which seldom steers them. So part of the fuel goes to a scout that leaves it
//! out and gets much further. Where the scout reaches new code, its input is played again in full.

use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering};

use rand::{RngExt, SeedableRng};

use super::archive::Archive;
use super::frames::{self, Findings, Frame, Patience};
use super::hands::{Hands, Random, Skill, below};
use super::{Budget, Options, Recording};
use crate::console::{Asked, CYCLES_PER_SECOND, Input, Machine, Program, Trail};

/// The bytes of saved states that are kept.
const MEMORY: usize = 128 << 20;

/// The frames in a stretch of a recording.
const RECORDED_STRETCH: usize = 30;

const SCOUTS: u64 = 4;

/// The frames that a cart gets even when it has nothing more to show.
const ENOUGH_FRAMES: u64 = 1000;

/// The instructions of a small cart, which gets the plain budget, and of a full one, which gets the most.
const SMALL_CART: u64 = 800;
const FULL_CART: u64 = 6000;

#[derive(Clone, Copy, Debug)]
pub enum Start {
    Boot(u32),
    After(usize),
}

#[derive(Debug)]
pub struct Stretch {
    pub start: Start,
    pub frames: Vec<Frame>,
    pub children: Vec<usize>,
}

#[derive(Debug)]
pub struct Exploration {
    pub stretches: Vec<Stretch>,
    pub findings: Findings,
    pub trail: Trail,
    pub patience: Patience,
    /// The budget.
    pub fuel: u64,
}

impl Exploration {
    /// The seed and the frames that lead to a stretch and `count` frames into it.
    pub fn path(&self, mut index: usize, count: usize) -> (u32, Vec<Frame>) {
        let mut parts = vec![&self.stretches[index].frames[..count]];
        loop {
            match self.stretches[index].start {
                Start::Boot(seed) => return (seed, parts.into_iter().rev().flatten().cloned().collect()),
                Start::After(parent) => index = parent,
            }
            parts.push(&self.stretches[index].frames);
        }
    }
}

#[derive(Clone, Copy)]
struct Limits {
    fuel: u64,
    frames: u64,
    /// A cart with heavy frames goes on until it has had this many, or has used this fuel.
    least_frames: u64,
    most_fuel: u64,
    /// In the console's seconds, for the first frame and for any other.
    patience: (u64, u64),
}

impl Limits {
    fn of(budget: Budget, program: &Program) -> Self {
        let size = (program.instructions() as u64).clamp(SMALL_CART, FULL_CART) - SMALL_CART;
        let millions = |small: u64, full: u64| 1_000_000 * (small + (full - small) * size / (FULL_CART - SMALL_CART));
        let (fuel, most_fuel, least_frames, frames) = match budget {
            Budget::Quick => (millions(8, 45), 45_000_000, 30, 600),
            Budget::Normal => (millions(300, 1600), millions(700, 1600), ENOUGH_FRAMES, 60_000),
            Budget::Thorough | Budget::Extended(_) => (millions(1000, 2500), 2_500_000_000, 14_000, 200_000),
            Budget::Frames(frames) => ((u64::from(frames) + 60) * CYCLES_PER_SECOND / 4, 0, 0, frames.into()),
        };
        let times = if let Budget::Extended(times) = budget { times.into() } else { 1 };
        let patience = if budget == Budget::Quick { (20, 1) } else { (60, 4) };
        Self { fuel: fuel * times, frames: frames * times, least_frames, most_fuel, patience }
    }
}

/// What the explorer knows about the end of a stretch.
#[derive(Default)]
struct End {
    state: Option<Rc<Machine>>,
    /// The stretch that follows whatever the input is.
    only_sequel: Option<usize>,
}

struct Explorer<'a> {
    program: &'a Program,
    cancel: Option<&'a AtomicBool>,
    found: Exploration,
    ends: Vec<End>,
    /// The stretches that have had a saved state, and the bytes of those that still do.
    saved: Vec<usize>,
    saved_bytes: usize,
    archive: Archive,
    skill: Skill,
    /// The new situations that a stretch has been finding of late, in 256ths, and whether the last one beat that.
    usual_finds: u32,
    did_well: bool,
    is_scout: bool,
    is_trying_seed: bool,
    /// Each stretch that was the first to take some way or meet some equality, with the probe and those bits.
    firsts: Vec<(usize, usize, u64)>,
    /// The fuel of the first frame, and how many times the cart has been started.
    start_up: u64,
    boots: u64,
    /// What the probes have done in all stretches. The trail has only the last one's.
    all_bits: Vec<u64>,
    asked: Asked,
    /// Some input has been looked at, or some menu item offered.
    interactive: bool,
    frames: u64,
    /// The fuel and the frames at which it stops for now.
    allowance: (u64, u64),
    random: Random,
}

pub fn explore(program: &Program, options: &Options, cancel: Option<&AtomicBool>) -> Exploration {
    let mut explorer = Explorer { cancel, ..Explorer::new(program, options, false) };
    options.recordings.iter().for_each(|recording| explorer.follow(recording));
    explorer.begin(options.seed as u32);
    let (before, limits) = (explorer.fuel_used(), Limits::of(options.budget, program));
    let (Limits { fuel, frames, .. }, is_counted) = (limits, matches!(options.budget, Budget::Frames(_)));
    explorer.wander(before + fuel / 4, frames / 4, is_counted);

    let mut end = before + fuel;
    if !is_counted && explorer.interactive && 3 * explorer.found.findings.drawing > 2 * (explorer.fuel_used() - before)
    {
        // One scout can get caught in a hopeless game, so there are several.
        for _ in 0..SCOUTS {
            if explorer.has_reached_everything() {
                break;
            }
            let seed = explorer.random.random();
            let mut scout = Explorer { cancel, ..Explorer::new(program, &Options { seed, ..options.clone() }, true) };
            scout.found.patience = explorer.found.patience;
            options.recordings.iter().for_each(|recording| scout.follow(recording));
            scout.begin(seed as u32);
            scout.wander(fuel * 2 / 3 / SCOUTS, 2 * frames, false);
            // The candidate does not have to run a scout's frames, so they cost half as much.
            end = end.saturating_sub(scout.fuel_used() / 2);
            explorer.confirm(&scout, end);
        }
    }
    explorer.wander(end, frames, is_counted);
    let is_done = !explorer.interactive || explorer.has_reached_everything();
    explorer.wander(
        before + limits.most_fuel,
        limits.least_frames.min(if is_done { ENOUGH_FRAMES } else { u64::MAX }),
        true,
    );
    explorer.found.trail.bits = explorer.all_bits;
    explorer.found
}

impl<'a> Explorer<'a> {
    fn new(program: &'a Program, options: &Options, is_scout: bool) -> Self {
        let Limits { fuel, patience: (at_start, later), .. } = Limits::of(options.budget, program);
        let patience = Patience::new(program, at_start * CYCLES_PER_SECOND, later * CYCLES_PER_SECOND);
        let trail = Trail::new(program);
        Self {
            program,
            cancel: None,
            all_bits: trail.bits.clone(),
            found: Exploration { stretches: Vec::new(), findings: Findings::default(), trail, patience, fuel },
            ends: Vec::new(),
            saved: Vec::new(),
            saved_bytes: 0,
            archive: Archive::default(),
            skill: Skill::new(),
            usual_finds: 0,
            did_well: false,
            is_scout,
            is_trying_seed: false,
            firsts: Vec::new(),
            start_up: 0,
            boots: 0,
            asked: Asked::default(),
            interactive: false,
            frames: 0,
            allowance: (0, 0),
            random: Random::seed_from_u64(options.seed ^ u64::from(is_scout) << 63),
        }
    }

    fn fuel_used(&self) -> u64 {
        self.found.findings.fuel + 12 * self.archive.work
    }

    fn has_budget(&self) -> bool {
        let is_cancelled = self.cancel.is_some_and(|cancel| cancel.load(Ordering::Relaxed));
        self.fuel_used() < self.allowance.0 && self.frames < self.allowance.1 && !is_cancelled
    }

    fn has_reached_everything(&self) -> bool {
        let mut trail = Trail::new(self.program);
        trail.bits.copy_from_slice(&self.all_bits);
        let coverage = trail.coverage(self.program);
        coverage.reached == coverage.branches && coverage.unreached.is_empty()
    }

    fn follow(&mut self, recording: &Recording) {
        let mut start = Some((Start::Boot(recording.seed), None));
        for inputs in recording.frames.chunks(RECORDED_STRETCH) {
            start = start.and_then(|(start, state)| self.play(start, state, inputs));
        }
    }

    /// Plays the first frame. It holds the start-up, which may be costly and is not counted against the budget.
    fn begin(&mut self, seed: u32) {
        let before = self.fuel_used();
        let first = self.play(Start::Boot(seed), None, &[Input::default()]);
        (self.start_up, self.boots) = (self.fuel_used() - before, 1);
        if let Some((Start::After(index), Some(state))) = first {
            self.forget(index);
            self.save(index, state);
        }
    }

    /// Plays the scout's input for what only the scout has reached, the latest find first.
    fn confirm(&mut self, scout: &Self, fuel: u64) {
        let frame_cost = self.fuel_used() / self.frames.max(1);
        for &(stretch, probe, bits) in scout.firsts.iter().rev() {
            if bits & !self.all_bits[probe] != 0 {
                let (seed, frames) = scout.found.path(stretch, scout.found.stretches[stretch].frames.len());
                if 2 * frame_cost * (frames.len() as u64) < fuel.saturating_sub(self.fuel_used()) {
                    self.follow(&Recording { seed, frames: frames.iter().map(|frame| frame.input).collect() });
                }
            }
        }
    }

    fn wander(&mut self, fuel: u64, frames: u64, is_counted: bool) {
        let mut dead_ends = 0;
        self.allowance = (fuel, frames);
        while self.has_budget() {
            let may_boot = self.asked.random || self.interactive && self.boots < 4;
            let boots_are_cheap = self.boots * (self.start_up + 200_000) < self.fuel_used() / 10
                && (self.boots * self.boots * 10) < self.ends.len() as u64;
            let resumed = if may_boot && boots_are_cheap { None } else { self.choose() };
            dead_ends = if resumed.is_some() { 0 } else { dead_ends + 1 };
            if resumed.is_some() {
                self.roll_out(resumed);
            } else if may_boot && dead_ends < 64 || self.interactive && dead_ends < 16 {
                self.boots += 1;
                let boot = Start::Boot(self.random.random());
                self.is_trying_seed = dead_ends < 2;
                self.roll_out(Some((boot, None)));
                self.is_trying_seed = false;
            } else if dead_ends >= 16 {
                break;
            }
            // A cart that takes no input has less to show.
            if !self.interactive && !is_counted && self.frames > (frames / 16).max(300) {
                break;
            }
        }
    }

    fn choose(&mut self) -> Option<(Start, Option<Rc<Machine>>)> {
        let mut index = self.archive.choose(&mut self.random).or(self.saved.last().copied())?;
        // What made a stretch interesting may be over by its end, or may have led to a dead end.
        let mut steps_back = [0, 0, 0, 0, 0, 1, 1, 2][below(&mut self.random, 8)];
        loop {
            let latest = std::iter::successors(Some(index), |&index| self.ends[index].only_sequel).last()?;
            if latest != index {
                self.ends[index].only_sequel = Some(latest);
            }
            let state = self.ends[latest].state.as_ref();
            match (self.found.stretches[index].start, state) {
                (Start::After(parent), _) if steps_back > 0 || state.is_none() => index = parent,
                _ => return Some((Start::After(latest), Some(state?.clone()))),
            }
            steps_back = u32::saturating_sub(steps_back, 1);
            self.archive.work += 1;
        }
    }

    /// Plays a stretch or two, and more with the same habit while it does well or while input does not matter.
    fn roll_out(&mut self, mut from: Option<(Start, Option<Rc<Machine>>)>) {
        let (mut habit, mut left) = (None, 16 * (1 + below(&mut self.random, 2)));
        while let Some((start, state)) = from.filter(|_| left > 0 && self.has_budget()) {
            let last = match start {
                Start::After(index) => self.found.stretches[index].frames.last().map(|frame| frame.input),
                Start::Boot(_) => None,
            };
            let new_habit = || Hands::new(&mut self.random, last.unwrap_or_default(), self.asked, &self.skill);
            let mut hands = habit.take().unwrap_or_else(new_habit);
            let menu: Vec<u8> = state.iter().flat_map(|state| state.menu_items()).collect();
            // A very short stretch can stop on a state that the next press would undo.
            let length = if self.random.random_ratio(1, 4) {
                1 + below(&mut self.random, 3)
            } else {
                4 + below(&mut self.random, 24)
            };
            let length = (length as u64).min(self.allowance.1 - self.frames);
            let inputs: Vec<Input> = (0..length).map(|_| hands.next(&mut self.random, &menu)).collect();
            from = self.play(start, state, &inputs);
            if matches!(start, Start::After(parent) if self.ends[parent].only_sequel.is_some()) {
                left -= 1;
            } else {
                self.skill.learn(&hands, self.did_well);
                // A seed is only tried, so it gets a fair number of frames whatever they find.
                left = left.saturating_sub(if self.did_well || self.is_trying_seed { 2 } else { 16 });
                habit = self.did_well.then_some(hands);
            }
        }
    }

    /// Adds a stretch, and returns its end if the cart can go on from there.
    fn play(
        &mut self,
        start: Start,
        state: Option<Rc<Machine>>,
        inputs: &[Input],
    ) -> Option<(Start, Option<Rc<Machine>>)> {
        let Exploration { stretches, findings, patience, trail, .. } = &mut self.found;
        let begin = || match start {
            Start::Boot(seed) => {
                let mut machine = frames::boot(self.program, seed);
                machine.skips_draw = self.is_scout;
                machine
            }
            Start::After(_) => {
                state.as_deref().cloned().expect("a stretch that goes on from another is given its state")
            }
        };
        trail.bits.fill(0);
        let (frames, mut machine) = frames::record(&begin, inputs, patience, findings, Some(trail));
        for (probe, (all, &bits)) in self.all_bits.iter_mut().zip(&trail.bits).enumerate() {
            let new = bits & !*all & (Trail::WAYS | Trail::EQUAL);
            self.firsts.extend((new != 0).then_some((stretches.len(), probe, new)));
            *all |= bits;
        }
        findings.fuel += machine.footprint() as u64 / 8;
        let index = stretches.len();
        self.frames += frames.len() as u64;
        stretches.push(Stretch { start, frames, children: Vec::new() });

        let heeds_input = self.note_asked(machine.take_asked(), machine.menu_items().next().is_some());
        let end = Some(machine).filter(Machine::is_between_frames).map(Rc::new);
        // Other seeds make other worlds, whose positions would be mistaken for those of the first.
        let telling = end.as_deref().filter(|_| heeds_input && !self.is_trying_seed);
        let goes_on = matches!(start, Start::After(parent) if parent + 1 == index);
        let finds = self.archive.visit(index, &self.found.trail, telling.map(|end| (end, goes_on)), &mut self.random);
        let is_new = finds > 0;
        self.did_well = 256 * finds > self.usual_finds;
        self.usual_finds = self.usual_finds - self.usual_finds / 16 + 16 * finds.min(64);
        self.ends.push(End::default());
        if let Start::After(parent) = start {
            self.found.stretches[parent].children.push(index);
            if !heeds_input {
                self.ends[parent].only_sequel = Some(index);
                self.forget(parent);
            } else if let Some(state) = state.filter(|_| is_new && self.ends[parent].state.is_none()) {
                self.save(parent, state);
            }
        }
        let end = end?;
        if is_new || !heeds_input {
            self.save(index, end.clone());
        }
        Some((Start::After(index), Some(end)))
    }

    /// Says whether input could have made a difference.
    fn note_asked(&mut self, asked: Asked, has_menu: bool) -> bool {
        let all = &mut self.asked;
        (all.buttons, all.key) = (all.buttons | asked.buttons, if asked.key == 0 { all.key } else { asked.key });
        (all.mouse, all.typing, all.random) =
            (all.mouse | asked.mouse, all.typing | asked.typing, all.random | asked.random);
        let heeds_input = has_menu || Asked { random: false, ..asked } != Asked::default();
        self.interactive |= heeds_input;
        heeds_input
    }

    fn save(&mut self, index: usize, state: Rc<Machine>) {
        while self.saved_bytes > MEMORY {
            let evicted = self.saved.swap_remove(below(&mut self.random, self.saved.len()));
            self.forget(evicted);
        }
        self.saved_bytes += state.footprint();
        self.found.findings.fuel += state.footprint() as u64 / 4;
        self.saved.push(index);
        self.ends[index].state = Some(state);
    }

    fn forget(&mut self, index: usize) {
        self.saved_bytes -= self.ends[index].state.take().map_or(0, |state| state.footprint());
    }
}
