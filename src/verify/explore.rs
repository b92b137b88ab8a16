//! Plays the source in short stretches, each going on from the end of an earlier one.

use rand::{RngExt, SeedableRng};

use super::archive::Archive;
use super::frames::{self, Findings, Frame, Patience};
use super::hands::{Hands, Random, below};
use super::{Budget, Options, Recording};
use crate::console::{Asked, CYCLES_PER_SECOND, Input, Machine, Program, Trail};

/// The bytes of saved states that are kept.
const MEMORY: usize = 192 << 20;

/// The frames in a stretch of a recording.
const RECORDED_STRETCH: usize = 30;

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

struct Limits {
    fuel: u64,
    frames: u64,
    /// In the console's seconds, for the first frame and for any other.
    patience: (u64, u64),
}

impl Limits {
    fn of(budget: Budget, program: &Program) -> Self {
        let size = (program.instructions() as u64).clamp(SMALL_CART, FULL_CART) - SMALL_CART;
        let millions = |small: u64, full: u64| 1_000_000 * (small + (full - small) * size / (FULL_CART - SMALL_CART));
        match budget {
            Budget::Quick => Self { fuel: millions(12, 70), frames: 600, patience: (20, 1) },
            Budget::Normal => Self { fuel: millions(550, 2200), frames: 60_000, patience: (60, 4) },
            Budget::Thorough => Self { fuel: millions(1200, 3000), frames: 200_000, patience: (60, 4) },
            Budget::Extended(times) => {
                let Self { fuel, frames, patience } = Self::of(Budget::Thorough, program);
                Self { fuel: fuel * u64::from(times), frames: frames * u64::from(times), patience }
            }
            Budget::Frames(frames) => {
                let fuel = (u64::from(frames) + 60) * CYCLES_PER_SECOND / 4;
                Self { fuel, frames: frames.into(), patience: (60, 4) }
            }
        }
    }
}

/// What the explorer knows about the end of a stretch.
#[derive(Default)]
struct End {
    state: Option<Box<Machine>>,
    /// The stretch that follows whatever the input is.
    only_sequel: Option<usize>,
}

struct Explorer<'a> {
    program: &'a Program,
    found: Exploration,
    ends: Vec<End>,
    /// The stretches that have had a saved state, and the bytes of those that still do.
    saved: Vec<usize>,
    saved_bytes: usize,
    archive: Archive,
    /// What the probes have done in all stretches. The trail has only the last one's.
    all_bits: Vec<u64>,
    asked: Asked,
    /// Some input has been looked at, or some menu item offered.
    interactive: bool,
    frames: u64,
    limits: Limits,
    random: Random,
}

pub fn explore(program: &Program, options: &Options) -> Exploration {
    let limits = Limits::of(options.budget, program);
    let patience = Patience::new(program, limits.patience.0 * CYCLES_PER_SECOND, limits.patience.1 * CYCLES_PER_SECOND);
    let (trail, findings) = (Trail::new(program), Findings::default());
    let mut explorer = Explorer {
        program,
        found: Exploration { stretches: Vec::new(), findings, trail: trail.clone(), patience, fuel: limits.fuel },
        ends: Vec::new(),
        saved: Vec::new(),
        saved_bytes: 0,
        archive: Archive::default(),
        all_bits: trail.bits,
        asked: Asked::default(),
        interactive: false,
        frames: 0,
        limits,
        random: Random::seed_from_u64(options.seed),
    };
    options.recordings.iter().for_each(|recording| explorer.follow(recording));
    explorer.limits.fuel += explorer.fuel_used();
    explorer.wander(options.seed as u32, matches!(options.budget, Budget::Frames(_)));
    explorer.found.trail.bits = explorer.all_bits;
    explorer.found
}

impl Explorer<'_> {
    fn fuel_used(&self) -> u64 {
        self.found.findings.fuel + 12 * self.archive.work
    }

    fn has_budget(&self) -> bool {
        self.fuel_used() < self.limits.fuel && self.frames < self.limits.frames
    }

    fn follow(&mut self, recording: &Recording) {
        let mut start = Some((Start::Boot(recording.seed), None));
        for inputs in recording.frames.chunks(RECORDED_STRETCH) {
            start = start.and_then(|(start, state)| self.play(start, state, inputs));
        }
    }

    fn wander(&mut self, first_seed: u32, exact_frames: bool) {
        // The first frame holds the start-up, which may be costly, so it is a stretch of its own and is not counted.
        let (fuel, first) = (self.fuel_used(), self.play(Start::Boot(first_seed), None, &[Input::default()]));
        let (start_up, mut boots) = (self.fuel_used() - fuel, 1);
        self.limits.fuel += if first.is_some() { start_up } else { 0 };
        self.roll_out(first, true);
        let mut dead_ends = 0;
        while self.has_budget() {
            let may_boot = self.asked.random || self.interactive && boots < 4;
            let boots_are_cheap =
                boots * (start_up + 200_000) < self.fuel_used() / 10 && boots * 16 < self.ends.len() as u64 / 8;
            let resumed = if may_boot && boots_are_cheap { None } else { self.choose() };
            dead_ends = if resumed.is_some() { 0 } else { dead_ends + 1 };
            if resumed.is_some() {
                self.roll_out(resumed, false);
            } else if may_boot && dead_ends < 64 || self.interactive && dead_ends < 16 {
                boots += 1;
                let boot = Start::Boot(self.random.random());
                self.roll_out(Some((boot, None)), false);
            } else if dead_ends >= 16 {
                break;
            }
            // A cart that takes no input has less to show.
            if !self.interactive && !exact_frames && self.frames > (self.limits.frames / 16).max(300) {
                break;
            }
        }
    }

    fn choose(&mut self) -> Option<(Start, Option<Machine>)> {
        let mut index = self.archive.choose(&mut self.random).or(self.saved.last().copied())?;
        // What made a stretch interesting may be over by its end, or may have led to a dead end.
        let mut steps_back = [0, 0, 0, 0, 0, 1, 1, 2][below(&mut self.random, 8)];
        loop {
            let latest = std::iter::successors(Some(index), |&index| self.ends[index].only_sequel).last()?;
            if latest != index {
                self.ends[index].only_sequel = Some(latest);
            }
            let state = self.ends[latest].state.as_deref();
            match (self.found.stretches[index].start, state) {
                (Start::After(parent), _) if steps_back > 0 || state.is_none() => index = parent,
                _ => return Some((Start::After(latest), Some(state?.clone()))),
            }
            steps_back = u32::saturating_sub(steps_back, 1);
            self.archive.work += 1;
        }
    }

    /// Plays a few stretches in a row, and more for as long as they find something new.
    fn roll_out(&mut self, mut from: Option<(Start, Option<Machine>)>, idle: bool) {
        let (mut hands, mut left) = (None, 1 + below(&mut self.random, 5));
        while let Some((start, state)) = from.filter(|_| left > 0 && self.has_budget()) {
            let last = match start {
                Start::After(index) => self.found.stretches[index].frames.last().map(|frame| frame.input),
                Start::Boot(_) => None,
            };
            if hands.is_none() || self.random.random_ratio(1, 3) {
                hands = Some(Hands::new(&mut self.random, last.unwrap_or_default(), self.asked));
            }
            let menu: Vec<u8> = state.iter().flat_map(Machine::menu_items).collect();
            let length = (4 + below(&mut self.random, 20) as u64).min(self.limits.frames - self.frames);
            let next = |_| hands.as_mut().filter(|_| !idle).map(|hands| hands.next(&mut self.random, &menu));
            let inputs: Vec<Input> = (0..length).map(next).map(Option::unwrap_or_default).collect();
            from = self.play(start, state, &inputs);
            left -= 1;
        }
    }

    /// Adds a stretch, and returns its end if the cart can go on from there.
    fn play(&mut self, start: Start, state: Option<Machine>, inputs: &[Input]) -> Option<(Start, Option<Machine>)> {
        let Exploration { stretches, findings, patience, trail, .. } = &mut self.found;
        let begin = || match start {
            Start::Boot(seed) => frames::boot(self.program, seed),
            Start::After(_) => state.clone().expect("a stretch that goes on from another is given its state"),
        };
        trail.bits.fill(0);
        let (frames, mut machine) = frames::record(&begin, inputs, patience, findings, Some(trail));
        self.all_bits.iter_mut().zip(&trail.bits).for_each(|(all, new)| *all |= new);
        findings.fuel += machine.footprint() as u64 / 8;
        let index = stretches.len();
        self.frames += frames.len() as u64;
        stretches.push(Stretch { start, frames, children: Vec::new() });

        let heeds_input = self.note_asked(machine.take_asked(), machine.menu_items().next().is_some());
        let end = Some(machine).filter(Machine::is_between_frames);
        let is_new = self.archive.visit(index, &self.found.trail, end.as_ref(), &mut self.random);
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

    fn save(&mut self, index: usize, state: Machine) {
        while self.saved_bytes > MEMORY {
            let evicted = self.saved.swap_remove(below(&mut self.random, self.saved.len()));
            self.forget(evicted);
        }
        self.saved_bytes += state.footprint();
        self.found.findings.fuel += state.footprint() as u64 / 3;
        self.saved.push(index);
        self.ends[index].state = Some(Box::new(state));
    }

    fn forget(&mut self, index: usize) {
        self.saved_bytes -= self.ends[index].state.take().map_or(0, |state| state.footprint());
    }
}
