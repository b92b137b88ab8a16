//! Remembers which stretch of play reached each situation, and says which is worth going back to.
//!
//! A situation is one topic with one value: a branch and what it did, a variable and about what it held, or two
//! neighbouring variables, such as x and y, and about what both held. A rare value of a topic that has few is the most
//! promising, so a new room counts for more than a new reading of a clock.

use rand::RngExt;
use rustc_hash::FxHashMap;

use super::hands::{Random, below};
use crate::console::{Machine, Trail};
use crate::fixed::Fixed;

/// How many situations compete for each choice.
const TOURNAMENT: usize = 12;

/// A topic stops taking new values at this many.
const MOST_VALUES: usize = 2048;

struct Situation {
    stretch: usize,
    seen: u32,
    chosen: u32,
}

#[derive(Default)]
pub struct Archive {
    situations: Vec<Situation>,
    by_key: FxHashMap<(u64, u64), u32>,
    /// The situations of each topic, oldest first.
    topics: Vec<Vec<u32>>,
    by_topic: FxHashMap<u64, u32>,
    /// The topics that have more than one value.
    varied: Vec<u32>,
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
    /// Takes in what a stretch did and the state that it left. Returns whether any of that is new.
    pub fn visit(&mut self, stretch: usize, trail: &Trail, state: Option<&Machine>, random: &mut Random) -> bool {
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
        let mut previous = (0, Fixed::ZERO);
        state.into_iter().for_each(|state| {
            state.variables(&mut |path, number| {
                self.note(!path, rounded(number), stretch);
                let both = rounded(previous.1) >> 17 << 32 | rounded(number) >> 17;
                self.note(!path ^ previous.0 << 32, both | 1 << 63, stretch);
                previous = (!path, number);
            });
        });
        self.work += self.current.len() as u64 + trail.bits.len() as u64 / 16;
        let is_new = self.situations.len() > known;
        if is_new && state.is_some() {
            // Each situation keeps a fair sample of the ways in which it was reached.
            let draw: u32 = random.random();
            for &index in &self.current {
                let situation = &mut self.situations[index as usize];
                if draw <= u32::MAX / situation.seen {
                    situation.stretch = stretch;
                }
            }
        }
        is_new
    }

    fn note(&mut self, topic: u64, value: u64, stretch: usize) {
        if let Some(&index) = self.by_key.get(&(topic, value)) {
            self.situations[index as usize].seen += 1;
            return self.current.push(index);
        }
        let number = *self.by_topic.entry(topic).or_insert_with(|| {
            self.topics.push(Vec::new());
            self.topics.len() as u32 - 1
        });
        let values = &mut self.topics[number as usize];
        if values.len() < MOST_VALUES {
            values.push(self.situations.len() as u32);
            self.varied.extend((values.len() == 2).then_some(number));
            self.by_key.insert((topic, value), self.situations.len() as u32);
            self.situations.push(Situation { stretch, seen: 1, chosen: 0 });
            self.work += 4;
        }
    }

    /// A stretch to go on from.
    pub fn choose(&mut self, random: &mut Random) -> Option<usize> {
        let entrants = (0..TOURNAMENT.min(self.varied.len() * TOURNAMENT)).map(|_| {
            let values = &self.topics[self.varied[below(random, self.varied.len())] as usize];
            let recent = values.len() - 1 - below(random, values.len().min(3));
            let index = values[if random.random() { recent } else { below(random, values.len()) }] as usize;
            let Situation { seen, chosen, .. } = self.situations[index];
            (u64::from(seen + 4 * chosen).pow(2) * values.len() as u64, index)
        });
        let (_, winner) = entrants.min()?;
        self.situations[winner].chosen += 1;
        Some(self.situations[winner].stretch)
    }
}
