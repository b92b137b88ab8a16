//! Makes up input. Each stretch has a habit, such as holding right and tapping a button, because pure noise goes nowhere.

use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;

use crate::console::{Asked, Input};

pub type Random = Xoshiro256PlusPlus;

/// An index below `count`, the same on machines of any word size.
pub fn below(random: &mut Random, count: usize) -> usize {
    random.random_range(0..count as u32) as usize
}

fn pick<T: Copy>(random: &mut Random, choices: &[T]) -> T {
    choices[below(random, choices.len())]
}

/// A switch's chances, in 64ths, of going down and of coming up on each frame. The first never goes down.
const RHYTHMS: [(u32, u32); 8] = [(0, 64), (64, 0), (32, 32), (6, 48), (12, 12), (4, 4), (48, 16), (2, 12)];

/// The 16 bits of the buttons, and then the left and right mouse buttons.
const SWITCHES: usize = 18;

/// How well each rhythm of each switch has been doing at finding new things.
pub struct Skill([[u32; RHYTHMS.len()]; SWITCHES]);

impl Skill {
    const FULL: u32 = 256;

    pub fn new() -> Self {
        Self([[Self::FULL / 2; RHYTHMS.len()]; SWITCHES])
    }

    pub fn learn(&mut self, hands: &Hands, did_well: bool) {
        for (scores, &rhythm) in self.0.iter_mut().zip(&hands.rhythms).filter(|_| hands.tapped.is_empty()) {
            scores[rhythm] = (7 * scores[rhythm] + if did_well { Self::FULL } else { 0 }) / 8;
        }
    }

    fn pick(&self, random: &mut Random, switch: usize) -> usize {
        let weight = |rhythm: usize| (self.0[switch][rhythm] + 8).pow(2) * if rhythm == 0 { 2 } else { 1 };
        let mut draw = random.random_range(0..(0..RHYTHMS.len()).map(weight).sum::<u32>());
        (0..RHYTHMS.len())
            .find(|&rhythm| draw.checked_sub(weight(rhythm)).map(|left| draw = left).is_none())
            .unwrap_or(0)
    }
}

pub struct Hands {
    input: Input,
    /// An index into [`RHYTHMS`] for each switch.
    rhythms: [usize; SWITCHES],
    /// The buttons that it taps one at a time, as in a puzzle, in place of the rhythms.
    tapped: Vec<u16>,
    /// The chance, in 64ths, that the mouse jumps. Between jumps it drifts.
    restlessness: u32,
    drift: (i16, i16),
    asked: Asked,
}

impl Hands {
    /// A new habit that goes on from `last`, and uses what the cart has looked at.
    pub fn new(random: &mut Random, last: Input, asked: Asked, skill: &Skill) -> Self {
        // A cart can also read the buttons from memory, unnoticed.
        let buttons = if asked.buttons == 0 || random.random_ratio(1, 32) { Input::BUTTONS } else { asked.buttons };
        let switches = u32::from(buttons) | if asked.mouse { 3 << 16 } else { 0 };
        let mut rhythms: [usize; SWITCHES] =
            std::array::from_fn(|bit| if switches >> bit & 1 != 0 { skill.pick(random, bit) } else { 0 });
        // Opposite directions mostly cancel out.
        for pair in [0, 2, 8, 10] {
            if random.random_ratio(1, 2) {
                rhythms[pair + below(random, 2)] = 0;
            }
        }
        let taps = random.random_ratio(1, 8);
        let tapped = (0..16)
            .map(|bit| buttons & 1 << bit)
            .filter(|&bit| taps && bit != 0 && random.random_ratio(2, 3))
            .collect();
        let drift = (random.random_range(-3..=3), random.random_range(-3..=3));
        Self { input: last, rhythms, tapped, restlessness: pick(random, &[1, 4, 24]), drift, asked }
    }

    /// The input of the next frame. `menu` has the items that can be chosen.
    pub fn next(&mut self, random: &mut Random, menu: &[u8]) -> Input {
        let old = u32::from(self.input.buttons) | u32::from(self.input.clicks) << 16;
        let mut switches = 0;
        for (bit, &rhythm) in self.rhythms.iter().enumerate().filter(|(_, rhythm)| **rhythm != 0) {
            let (down, up) = RHYTHMS[rhythm];
            let is_down =
                if old >> bit & 1 == 0 { random.random_ratio(down, 64) } else { !random.random_ratio(up, 64) };
            switches |= u32::from(is_down) << bit;
        }
        let mut input = Input { buttons: switches as u16, clicks: (switches >> 16) as u8, ..Input::default() };
        if !self.tapped.is_empty() {
            input.buttons = if self.input.buttons == 0 { pick(random, &self.tapped) } else { 0 };
        }
        if self.asked.mouse {
            let (x, y) =
                (self.input.mouse.0.saturating_add(self.drift.0), self.input.mouse.1.saturating_add(self.drift.1));
            let jumps = random.random_ratio(self.restlessness, 64);
            input.mouse = if jumps {
                (random.random_range(0..128), random.random_range(0..128))
            } else {
                (x.clamp(0, 127), y.clamp(0, 127))
            };
            input.wheel = if random.random_ratio(1, 24) { pick(random, &[-1, 1]) } else { 0 };
        }
        if self.asked.typing && random.random_ratio(1, 4) {
            input.typed = pick(random, b"abcdefghijklmnopqrstuvwxyz0123456789  \r\x08.,-");
        }
        if self.asked.key != 0 {
            // The letters, digits and arrows have scancodes below 83.
            let key = [0, self.asked.key, random.random_range(4..83), self.input.key, self.input.key, self.input.key];
            input.key = pick(random, &key);
        }
        if !menu.is_empty() && random.random_ratio(1, 400) {
            input.menu = pick(random, menu);
        }
        self.input = input;
        input
    }
}
