//! Records the source's frames, and holds a candidate to them. This is where "the same" is defined.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use serde::Serialize;

use crate::console::{
    CYCLES_PER_SECOND, Change, Fault, Input, Machine, Output, Pace, Program, Readings, Sensed, Stop, Trail,
};

/// How long sound is followed after a cart has ended, in seconds, and the fuel that this takes.
const AFTERGLOW: u32 = 30;
const AFTERGLOW_FUEL: u64 = 100_000;

/// The fuel that a candidate has for a frame beyond four times the source's, before it counts as stuck.
const GRACE: u64 = 20 * CYCLES_PER_SECOND;

/// A frame of the source.
#[derive(Clone, Debug)]
pub struct Frame {
    pub input: Input,
    pub pace: Pace,
    digest: u64,
    cycles: u64,
    fuel: u64,
    /// The sound that is still to come, where that is compared.
    afterglow: Option<u64>,
    /// Set for a frame that the source did not finish.
    failure: Option<Box<Failure>>,
}

#[derive(Clone, Debug)]
enum Failure {
    /// With what it had put out by then.
    Crashed(Vec<Output>),
    Stuck(Stuck),
}

/// The source has gone on for long without a flip, and with too few changes to fill a frame.
#[derive(Clone, Debug)]
struct Stuck {
    place: Fault,
    outputs: Vec<Output>,
    changes: usize,
    digest: u64,
    /// The fuel that it has used since its last change.
    idle: u64,
}

impl Stuck {
    /// Judges a candidate that has not ended up in the very same state.
    fn judge(&self, moment: &Moment, changes: &[Change]) -> Verdict {
        let last_shared = self.changes.checked_sub(1).map(|last| changes.get(last).copied().unwrap_or_default());
        if last_shared.is_some_and(|last| last.digest != self.digest) || !moment.outputs.starts_with(&self.outputs) {
            return Verdict::Different;
        }
        match (last_shared, changes.get(self.changes)) {
            // A cart that fills the screen at random changes it more and more rarely, and the candidate had more time.
            (Some(last), Some(next)) if next.fuel - last.fuel > self.idle / 3 => Verdict::Same,
            (_, None) if moment.stop == Stop::OutOfFuel => Verdict::Different,
            // The source may only be slower.
            _ => Verdict::Unsure(self.place.clone()),
        }
    }
}

/// All that there is to compare about a frame.
pub struct Moment {
    pub stop: Stop,
    pub sensed: Sensed,
    pub outputs: Vec<Output>,
    pub afterglow: Option<u64>,
}

/// The fuel that the source gets for a frame before it is taken not to flip.
#[derive(Clone, Copy, Debug)]
pub struct Patience {
    at_start: u64,
    later: u64,
    heaviest: u64,
    /// The first frame is known not to end in a flip.
    starts_unpaced: bool,
}

/// What has become of the source's runs.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    pub crash: Option<Fault>,
    stuck: Option<Fault>,
    unknown: Option<Fault>,
    /// Some frame has shown, played or printed something.
    lively: bool,
    pub fuel: u64,
    /// The part of the fuel that `_draw` took.
    pub drawing: u64,
}

/// A frame on which the candidate needs more of the console's CPU than it may.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Overrun {
    pub frame: u32,
    /// In cycles, by the estimate.
    pub source: u64,
    pub candidate: u64,
    pub allowed: u64,
}

pub enum Verdict {
    Same,
    Different,
    Unsure(Fault),
}

impl Patience {
    pub fn new(source: &Program, at_start: u64, later: u64) -> Self {
        let at_start = if source.may_flip() { at_start } else { at_start.min(CYCLES_PER_SECOND / 4) };
        Self { at_start, later, heaviest: 0, starts_unpaced: false }
    }

    fn fuel(&self, machine: &Machine, pace: Pace) -> u64 {
        match (machine.frames(), pace) {
            (0, Pace::Flips) => self.at_start,
            (0, Pace::Changes) => self.at_start.max(self.later),
            _ => self.later.max(4 * self.heaviest),
        }
    }
}

impl Findings {
    /// Why agreement with these runs would mean too little, if it would.
    pub fn doubt(&self) -> Option<Fault> {
        let because = |fault: &Fault, message: String| Fault { message, trace: fault.trace.clone() };
        if let Some(call) = &self.unknown {
            return Some(because(call, format!("{}, which cannot be modelled", call.message)));
        }
        let crashed = |it: &Fault| because(it, format!("the source crashes before it does anything: {}", it.message));
        let stuck = |it: &Fault| because(it, "the source hangs before it does anything".into());
        self.crash.as_ref().map(crashed).or(self.stuck.as_ref().map(stuck)).filter(|_| !self.lively)
    }

    fn note(&mut self, moment: &Moment, machine: &Machine) -> Option<Box<Failure>> {
        if !self.lively && !machine.skips_draw && !matches!(moment.stop, Stop::Crashed(_)) {
            let is_blank = machine.picture().iter().all(|&colour| colour == 0);
            self.lively =
                !is_blank || moment.sensed.sound != 0 || moment.afterglow > Some(0) || !moment.outputs.is_empty();
            self.fuel += 10_000;
        }
        match &moment.stop {
            Stop::Frame | Stop::Ended => None,
            Stop::Unknown(call) => {
                self.unknown.get_or_insert_with(|| call.clone());
                None
            }
            Stop::Crashed(fault) => {
                self.crash.get_or_insert_with(|| fault.clone());
                Some(Box::new(Failure::Crashed(moment.outputs.clone())))
            }
            Stop::OutOfFuel => {
                let place = machine.fault_here("the source stops responding, and the other cart goes on");
                self.stuck.get_or_insert_with(|| place.clone());
                let (changes, digest) = (machine.changes().len(), moment.sensed.drawing);
                let idle = machine.changes().last().map_or(0, |last| machine.fuel_used() - last.fuel);
                Some(Box::new(Failure::Stuck(Stuck { place, outputs: moment.outputs.clone(), changes, digest, idle })))
            }
        }
    }
}

impl Moment {
    fn after(stop: Stop, machine: &mut Machine, listens_on: bool) -> Self {
        let afterglow = (listens_on || stop != Stop::Frame).then(|| machine.sound_to_come(AFTERGLOW));
        Self { stop, sensed: machine.sense(), outputs: machine.take_outputs(), afterglow }
    }

    fn digest(&self) -> u64 {
        let kind = match self.stop {
            Stop::Frame => 0,
            Stop::Ended => 1,
            Stop::OutOfFuel => 2,
            Stop::Crashed(_) => 3,
            Stop::Unknown(_) => 4,
        };
        FxBuildHasher.hash_one((kind, self.sensed, &self.outputs))
    }
}

impl Frame {
    /// Runs this frame again on the source.
    pub fn repeat(&self, source: &mut Machine) -> Moment {
        let is_stuck = matches!(self.failure.as_deref(), Some(Failure::Stuck(..)));
        let stop = source.step(self.input, self.pace, if is_stuck { self.fuel } else { u64::MAX });
        Moment::after(stop, source, self.afterglow.is_some())
    }

    pub fn imitate(&self, candidate: &mut Machine) -> Moment {
        let unpacking = if candidate.frames() == 0 { 3 * CYCLES_PER_SECOND } else { 0 };
        let fuel = if self.failure.is_some() { 3 * self.fuel + unpacking + 100_000 } else { 4 * self.fuel + GRACE };
        Moment::after(candidate.step(self.input, self.pace, fuel), candidate, self.afterglow.is_some())
    }

    fn judge(&self, moment: &Moment, candidate: &Machine) -> Verdict {
        match self.failure.as_deref() {
            Some(Failure::Crashed(outputs)) if moment.outputs.starts_with(outputs) => Verdict::Same,
            _ if moment.digest() == self.digest && moment.afterglow == self.afterglow => Verdict::Same,
            Some(Failure::Stuck(stuck)) => stuck.judge(moment, candidate.changes()),
            _ => Verdict::Different,
        }
    }

    /// A frame may take 90% of its time, or 105% of what the source's takes, and a start a second more than that.
    fn overrun(&self, candidate: &Machine, frame: u32) -> Option<Overrun> {
        let unpacking = if candidate.has_just_started() { CYCLES_PER_SECOND } else { 0 };
        let allowed = (candidate.frame_budget() * 90 / 100).max(self.cycles * 105 / 100) + unpacking;
        // Work without flips has no deadline.
        let has_deadline = self.failure.is_none() && (self.pace == Pace::Flips || unpacking > 0);
        let overrun = Overrun { frame, source: self.cycles, candidate: candidate.cycles(), allowed };
        (has_deadline && overrun.candidate > allowed).then_some(overrun)
    }
}

pub fn boot(program: &Program, seed: u32) -> Machine {
    Machine::new(program, seed, Readings::Seeded)
}

/// Runs the source from a state, and returns its frames and its state after them.
///
/// A frame that does not end in a flip is run again, as the first of those that changes to the screen divide.
pub fn record(
    start: &dyn Fn() -> Machine,
    inputs: &[Input],
    patience: &mut Patience,
    findings: &mut Findings,
    mut trail: Option<&mut Trail>,
) -> (Vec<Frame>, Machine) {
    let mut frames: Vec<Frame> = Vec::with_capacity(inputs.len());
    let (mut machine, mut unpaced) = (start(), false);
    while let Some(&input) = inputs.get(frames.len()) {
        let goes_on_unpaced = if machine.frames() == 0 { patience.starts_unpaced } else { !machine.has_just_flipped() };
        let pace = if std::mem::take(&mut unpaced) || goes_on_unpaced { Pace::Changes } else { Pace::Flips };
        let (before, fuel, is_first) = (machine.fuel_used(), patience.fuel(&machine, pace), machine.frames() == 0);
        let stop = match trail.as_deref_mut() {
            Some(trail) => machine.step_traced(input, pace, fuel, trail),
            None => machine.step(input, pace, fuel),
        };
        let used = machine.fuel_used() - before;
        if stop == Stop::OutOfFuel && pace == Pace::Flips {
            patience.starts_unpaced |= is_first;
            (machine, unpaced) = (start(), true);
            frames.iter().for_each(|frame| drop(frame.repeat(&mut machine)));
            findings.fuel += used + frames.iter().map(|frame| frame.fuel).sum::<u64>();
            continue;
        }
        let moment = Moment::after(stop, &mut machine, false);
        findings.fuel += machine.fuel_used() - before + if moment.afterglow > Some(0) { AFTERGLOW_FUEL } else { 0 };
        findings.drawing += used * machine.drawing_cycles() / machine.cycles().max(1);
        let failure = findings.note(&moment, &machine);
        if !is_first && moment.stop == Stop::Frame {
            patience.heaviest = patience.heaviest.max(used);
        }
        // A cart that has left its flips once, as at a game over, is likely to again, so the wait is cut short.
        if !is_first && pace == Pace::Changes && (!goes_on_unpaced || moment.stop == Stop::OutOfFuel) {
            patience.later = patience.later.min(CYCLES_PER_SECOND / 8);
        }
        let (digest, cycles) = (moment.digest(), machine.cycles());
        frames.push(Frame { input, pace, digest, cycles, fuel: used, afterglow: moment.afterglow, failure });
        if moment.stop != Stop::Frame {
            break;
        }
    }
    (frames, machine)
}

/// Makes the last frame of a run also stand for the sound that the source, which it left in this state, has to come.
pub fn listen_on(last: &mut Frame, source: &Machine) {
    last.afterglow = Some(source.sound_to_come(AFTERGLOW));
}

/// Runs a candidate through the source's frames, and returns how many it compared, with the last one's verdict.
pub fn replay(candidate: &mut Machine, frames: &[Frame], worst: &mut Option<Overrun>) -> (usize, Verdict) {
    for (index, frame) in frames.iter().enumerate() {
        let number = candidate.frames();
        let verdict = frame.judge(&frame.imitate(candidate), candidate);
        if !matches!(verdict, Verdict::Same) {
            return (index + 1, verdict);
        }
        let overruns = worst.take().into_iter().chain(frame.overrun(candidate, number));
        *worst = overruns.max_by_key(|overrun| overrun.candidate - overrun.allowed);
    }
    (frames.len(), Verdict::Same)
}
