//! Whether two carts behave the same, found by running both.
//!
//! [`Reference::explore`] plays the source, going back to saved states to reach new branches and new values of its
//! variables, and keeps a hash of every frame. [`Reference::check`] gives a candidate the same inputs and compares.
//! Budgets are fuel, never time, so a result is the same on every machine.

mod archive;
mod difference;
mod explore;
mod frames;
mod hands;
mod recording;
mod shrink;
#[cfg(test)]
mod tests;

use std::sync::atomic::AtomicBool;

use serde::Serialize;

pub use self::difference::{Difference, Pixel};
use self::explore::{Exploration, Start};
pub use self::frames::Overrun;
use self::frames::{Findings, Patience, Verdict};
pub use self::recording::{Recording, RecordingError};
use crate::console::{CYCLES_PER_SECOND, Coverage, Fault, Input, Profile, Program};

/// How much fuel the exploration gets. A large cart gets several times as much as a small one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Budget {
    Quick,
    #[default]
    Normal,
    /// What the `verify` command uses.
    Thorough,
    /// This many times the thorough budget.
    Extended(u32),
    /// This many frames in all.
    Frames(u32),
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Decides the inputs that are tried and the seeds of the cart's `rnd`.
    pub seed: u64,
    pub budget: Budget,
    /// These are played first and in full, and the exploration goes on from the states that they reach.
    pub recordings: Vec<Recording>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "outcome", rename_all = "snake_case")]
pub enum Outcome {
    /// On every frame that was run.
    Same,
    Different {
        difference: Box<Difference>,
    },
    /// No difference was seen, but that means too little.
    #[serde(rename = "unknown")]
    CouldNotTell {
        /// Its place is in the source.
        reason: Fault,
    },
}

#[derive(Clone, Debug, Serialize)]
pub struct Report {
    #[serde(flatten)]
    pub outcome: Outcome,
    /// How many frames were compared.
    pub frames: u64,
    /// What the exploration reached of the source.
    pub coverage: Coverage,
    /// The first runtime error of the source. Nothing after one is compared.
    pub source_crash: Option<Fault>,
    /// The frame that goes furthest over the CPU that the candidate is allowed, if any does.
    pub cpu_overrun: Option<Overrun>,
}

impl Outcome {
    pub fn is_same(&self) -> bool {
        matches!(self, Self::Same)
    }

    pub fn difference(&self) -> Option<&Difference> {
        if let Self::Different { difference } = self { Some(difference) } else { None }
    }

    fn without_difference(doubt: Option<Fault>) -> Self {
        doubt.map_or(Self::Same, |reason| Self::CouldNotTell { reason })
    }
}

/// What a source does on the inputs that its exploration found.
#[derive(Debug)]
pub struct Reference {
    source: Program,
    exploration: Exploration,
    coverage: Coverage,
}

impl Reference {
    pub fn explore(source: &Program, options: &Options) -> Self {
        Self::explore_until(source, options, None)
    }

    /// The same, but it ends with what it has as soon as `cancel` is set.
    pub fn explore_until(source: &Program, options: &Options, cancel: Option<&AtomicBool>) -> Self {
        let exploration = explore::explore(source, options, cancel);
        Self { source: source.clone(), coverage: exploration.trail.coverage(source), exploration }
    }

    pub fn coverage(&self) -> &Coverage {
        &self.coverage
    }

    /// What the source used for all its frames. A unit takes about a nanosecond.
    pub fn fuel(&self) -> u64 {
        self.exploration.findings.fuel
    }

    /// Where the source spends its time.
    pub fn profile(&self) -> Profile {
        self.exploration.trail.profile(&self.source)
    }

    /// Replays everything on a candidate, and stops at the first difference.
    pub fn check(&self, candidate: &Program) -> Report {
        let Exploration { stretches, findings, .. } = &self.exploration;
        let mut report = Report {
            outcome: Outcome::Same,
            frames: 0,
            coverage: self.coverage.clone(),
            source_crash: findings.crash.clone(),
            cpu_overrun: None,
        };
        let mut doubt = findings.doubt();
        let boots = stretches.iter().enumerate().rev().filter_map(|(index, stretch)| match stretch.start {
            Start::Boot(seed) => Some((index, Err(seed))),
            Start::After(_) => None,
        });
        // A state is shared by the stretches that go on from it, and the last of them takes it without a copy.
        let mut pending: Vec<(usize, Result<std::rc::Rc<_>, u32>)> = boots.collect();
        while let Some((index, state)) = pending.pop() {
            let mut machine = state.map_or_else(|seed| frames::boot(candidate, seed), std::rc::Rc::unwrap_or_clone);
            let stretch = &stretches[index];
            let (compared, verdict) = frames::replay(&mut machine, &stretch.frames, &mut report.cpu_overrun);
            report.frames += compared as u64;
            match verdict {
                Verdict::Same => {}
                Verdict::Unsure(reason) => doubt = doubt.or(Some(reason)),
                Verdict::Different => {
                    let (seed, frames) = self.exploration.path(index, compared);
                    let difference = Box::new(Difference::describe(&self.source, candidate, seed, &frames));
                    return Report { outcome: Outcome::Different { difference }, ..report };
                }
            }
            let machine = std::rc::Rc::new(machine);
            pending.extend(stretch.children.iter().rev().map(|&child| (child, Ok(machine.clone()))));
        }
        Report { outcome: Outcome::without_difference(doubt), ..report }
    }

    /// Looks for a shorter and plainer input on which the candidate also differs.
    pub fn shrink(&self, candidate: &Program, difference: &Difference) -> Difference {
        let Exploration { patience, fuel, .. } = self.exploration;
        shrink::shrink(&self.source, candidate, &difference.input, patience, fuel / 3)
            .unwrap_or_else(|| difference.clone())
    }
}

/// Compares two programs on one run of a few frames, with fixed buttons and seed. It is for tests, and takes
/// microseconds for a small program. Sound that is still playing at the end is compared too.
pub fn compare(source: &Program, candidate: &Program, frames: usize) -> Outcome {
    let buttons = |frame: u32| (frame.wrapping_mul(0x9e37_79b9) >> 13) as u16 & Input::BUTTONS;
    let inputs: Vec<_> =
        (0..frames as u32).map(|frame| Input { buttons: buttons(frame), ..Input::default() }).collect();
    let mut patience = Patience::new(source, CYCLES_PER_SECOND / 4, CYCLES_PER_SECOND / 4);
    let mut findings = Findings::default();
    let (mut recorded, machine) =
        frames::record(&|| frames::boot(source, 0), &inputs, &mut patience, &mut findings, None);
    if let Some(last) = recorded.last_mut() {
        frames::listen_on(last, &machine);
    }
    match frames::replay(&mut frames::boot(candidate, 0), &recorded, &mut None) {
        (_, Verdict::Same) => Outcome::without_difference(findings.doubt()),
        (_, Verdict::Unsure(reason)) => Outcome::CouldNotTell { reason },
        (compared, Verdict::Different) => Outcome::Different {
            difference: Box::new(Difference::describe(source, candidate, 0, &recorded[..compared])),
        },
    }
}
