//! Remembers which stretch of play reached each situation, and says which is worth going back to.
//!
//! A situation is one topic with one value: a branch and what it did, a variable and about what it held, or two
//! neighbouring variables, such as x and y, and about what both held. The variables that seldom change, such as a room
//! or a level, are the setting, and each setting has its own pairs.

use std::hash::BuildHasher;

use rand::RngExt;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::hands::{Random, below};
use crate::console::{Machine, Trail};
use crate::fixed::Fixed;

/// How many rivals compete for each choice.
const TOURNAMENT: usize = 32;

/// A topic stops taking new values at this many.
const MOST_VALUES: usize = 1024;

/// How many of its rarest situations a lead is judged by.
const RAREST: usize = 48;

/// Pairs are told apart on two scales, by this many low bits less: cells of 2 and of 32.
const SCALES: [u32; 2] = [17, 21];

struct Situation {
    stretch: usize,
    /// How often it has been reached or chosen.
    wear: u32,
}

#[derive(Default)]
struct Topic {
    /// Its situations, oldest first.
    values: Vec<u32>,
    /// How often it has been chosen since it last gained a value.
    fruitless: u32,
}

/// A stretch that found something new.
struct Lead {
    stretch: usize,
    situations: Vec<u32>,
    chosen: u32,
}

/// How often a variable changes from one stretch to the next.
#[derive(Clone, Copy)]
struct History {
    last: u64,
    steps: u32,
    changes: u32,
}

#[derive(Default)]
pub struct Archive {
    situations: Vec<Situation>,
    by_key: FxHashMap<(u64, u64), u32>,
    topics: Vec<Topic>,
    by_topic: FxHashMap<u64, u32>,
    /// The topics that have more than one value.
    varied: Vec<u32>,
    leads: Vec<Lead>,
    histories: FxHashMap<u64, History>,
    /// The situations of the stretch being looked at.
    current: Vec<u32>,
    /// How many look-ups it has made, which fuel pays for.
    pub work: u64,
}

/// Small numbers count by quarters, middling ones by wholes, and large ones by eights.
fn rounded(number: Fixed) -> u64 {
    let dropped = match number.to_int() {
        -2..2 => 14,
        -24..24 => 16,
        _ => 19,
    };
    u64::from((number.0 >> dropped << dropped) as u32)
}

impl Archive {
    /// Takes in what a stretch's branches did, and returns how many situations are new.
    ///
    /// `state` is what the stretch left, with whether it went on from the state that was given last.
    pub fn visit(
        &mut self,
        stretch: usize,
        trail: &Trail,
        state: Option<(&Machine, bool)>,
        random: &mut Random,
    ) -> u32 {
        let known = self.situations.len();
        self.current.clear();
        for (probe, &bits) in trail.bits.iter().enumerate() {
            let mut bits = bits;
            while bits != 0 {
                let bit = bits.trailing_zeros();
                let is_way = 1 << bit & Trail::WAYS != 0;
                self.note(2 * probe as u64 + u64::from(is_way), bit.into(), stretch);
                bits &= bits - 1;
            }
        }
        state.into_iter().for_each(|(state, goes_on)| self.note_variables(stretch, state, goes_on));
        self.work += self.current.len() as u64 + trail.bits.len() as u64 / 16;
        let new = (self.situations.len() - known) as u32;
        if new > 0 && state.is_some() {
            // Each situation keeps a fair sample of the ways in which it was reached.
            let draw: u32 = random.random();
            for &index in &self.current {
                let situation = &mut self.situations[index as usize];
                situation.stretch = if draw <= u32::MAX / situation.wear { stretch } else { situation.stretch };
            }
            self.current.retain(|&index| self.situations[index as usize].wear < 200);
            self.current.sort_by_key(|&index| self.situations[index as usize].wear);
            self.leads.push(Lead {
                stretch,
                situations: self.current.iter().copied().take(RAREST).collect(),
                chosen: 0,
            });
            self.work += self.current.len() as u64;
        }
        new
    }

    fn note_variables(&mut self, stretch: usize, state: &Machine, goes_on: bool) {
        let (mut setting, mut lively) = (0u64, Vec::new());
        state.variables(&mut |path, number| {
            let (path, value) = (!path, rounded(number));
            let history = self.histories.entry(path).or_insert(History { last: value, steps: 0, changes: 0 });
            history.steps += u32::from(goes_on);
            history.changes += u32::from(std::mem::replace(&mut history.last, value) != value && goes_on);
            let History { steps, changes, .. } = *history;
            if changes > 0 && 12 * changes < steps {
                setting = setting.wrapping_add(FxBuildHasher.hash_one((path, value)));
            }
            lively.push((8 * changes >= steps).then_some((path, value)));
            self.note(path, value, stretch);
        });
        for neighbours in lively.windows(2) {
            let &[Some((first, one)), Some((second, other))] = neighbours else { continue };
            for scale in SCALES {
                let topic = FxBuildHasher.hash_one((first, second, scale));
                self.note(topic, (one >> scale << 32 | other >> scale) ^ setting, stretch);
            }
        }
        self.work += 2 * lively.len() as u64;
    }

    fn note(&mut self, topic: u64, value: u64, stretch: usize) {
        if let Some(&index) = self.by_key.get(&(topic, value)) {
            self.situations[index as usize].wear += 1;
            return self.current.push(index);
        }
        let number = *self.by_topic.entry(topic).or_insert_with(|| {
            self.topics.push(Topic::default());
            self.topics.len() as u32 - 1
        });
        let (Topic { values, fruitless }, index) = (&mut self.topics[number as usize], self.situations.len() as u32);
        if values.len() < MOST_VALUES {
            *fruitless = 0;
            values.push(index);
            self.varied.extend((values.len() == 2).then_some(number));
            self.by_key.insert((topic, value), index);
            self.situations.push(Situation { stretch, wear: 1 });
            self.current.push(index);
        }
        self.work += 4;
    }

    /// A stretch to go on from.
    pub fn choose(&mut self, random: &mut Random) -> Option<usize> {
        self.work += 150;
        if random.random_ratio(3, 4) { self.choose_lead(random) } else { self.choose_situation(random) }
    }

    /// Prefers a state that is rare in many ways at once, as one at the edge of the known world is.
    fn choose_lead(&mut self, random: &mut Random) -> Option<usize> {
        let best = rivals(random, self.leads.len(), 64).max_by_key(|&index| {
            let Lead { situations, chosen, .. } = &self.leads[index];
            situations.iter().map(|&index| 0x10000 / self.situations[index as usize].wear).sum::<u32>() / (2 + chosen)
        })?;
        self.leads[best].chosen += 1;
        Some(self.leads[best].stretch)
    }

    /// Prefers a rare value of a topic that has few and is still gaining them: a new room, not a new time on a clock.
    fn choose_situation(&mut self, random: &mut Random) -> Option<usize> {
        let count = 1 + below(random, TOURNAMENT / 2);
        let topics = rivals(random, self.varied.len(), usize::MAX).take(count).map(|at| self.varied[at] as usize);
        let dullness = |topic: &Topic| u64::from(topic.fruitless + 2).pow(2) * topic.values.len() as u64;
        let topic = topics.min_by_key(|&topic| dullness(&self.topics[topic]))?;
        let Topic { values, fruitless } = &mut self.topics[topic];
        let situations = rivals(random, values.len(), 8).map(|at| values[at] as usize);
        let best = situations.min_by_key(|&index| self.situations[index].wear)?;
        *fruitless += 1;
        self.situations[best].wear += 2;
        Some(self.situations[best].stretch)
    }
}

/// Random indices below `count`, every other one among the last `recent`.
fn rivals(random: &mut Random, count: usize, recent: usize) -> impl Iterator<Item = usize> {
    let ranges = [count, count.min(recent)].into_iter().cycle().take(if count == 0 { 0 } else { TOURNAMENT });
    ranges.map(move |range| count - 1 - below(random, range))
}
