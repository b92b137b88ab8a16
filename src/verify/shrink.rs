//! Makes the input behind a difference as short and as plain as the fuel allows.

use super::frames::{self, Findings, Frame, Patience, Verdict, boot};
use super::{Difference, Recording};
use crate::console::{Input, Program};

struct Shrinker<'a> {
    source: &'a Program,
    candidate: &'a Program,
    seed: u32,
    patience: Patience,
    findings: Findings,
    fuel: u64,
    /// The source's frames on the best input so far, up to the one that differs.
    best: Vec<Frame>,
}

/// Ways to make a stretch of input plainer, the boldest first.
const SIMPLIFICATIONS: [fn(&mut Input); 3] = [
    |input| *input = Input::default(),
    |input| *input = Input { buttons: input.buttons & 0xff, ..Input::default() },
    |input| input.buttons &= 0x0f0f,
];

pub fn shrink(
    source: &Program,
    candidate: &Program,
    input: &Recording,
    patience: Patience,
    fuel: u64,
) -> Option<Difference> {
    let (findings, seed) = (Findings::default(), input.seed);
    let mut shrinker = Shrinker { source, candidate, seed, patience, findings, fuel, best: Vec::new() };
    if !shrinker.attempt(&input.frames) {
        return None;
    }
    let mut size = shrinker.best.len().next_power_of_two();
    while size > 0 {
        shrinker.sweep(size, |inputs, range| drop(inputs.drain(range)));
        for simplify in SIMPLIFICATIONS {
            shrinker.sweep(size, |inputs, range| inputs[range].iter_mut().for_each(simplify));
        }
        size /= 2;
    }
    for bit in 0..u16::BITS {
        shrinker.sweep(usize::MAX, |inputs, _| inputs.iter_mut().for_each(|input| input.buttons &= !(1 << bit)));
    }
    Some(Difference::describe(source, candidate, seed, &shrinker.best))
}

impl Shrinker<'_> {
    /// Tries an edit on each stretch of `size` frames.
    fn sweep(&mut self, size: usize, edit: impl Fn(&mut Vec<Input>, std::ops::Range<usize>)) {
        let mut start = 0;
        while start < self.best.len() && self.findings.fuel < self.fuel {
            let old: Vec<Input> = self.best.iter().map(|frame| frame.input).collect();
            let mut new = old.clone();
            edit(&mut new, start..old.len().min(start.saturating_add(size)));
            // After a removal, the next stretch has moved to where this one was.
            if new == old || !self.attempt(&new) || new.len() == old.len() {
                start = start.saturating_add(size);
            }
        }
    }

    fn attempt(&mut self, inputs: &[Input]) -> bool {
        let start = || boot(self.source, self.seed);
        let (mut frames, _) = frames::record(&start, inputs, &mut self.patience.clone(), &mut self.findings, None);
        self.findings.fuel += 100 * inputs.len() as u64 + 20_000;
        let (compared, Verdict::Different) = frames::replay(&mut boot(self.candidate, self.seed), &frames, &mut None)
        else {
            return false;
        };
        frames.truncate(compared);
        self.best = frames;
        true
    }
}
