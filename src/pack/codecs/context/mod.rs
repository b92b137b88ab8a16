//! An adaptive arithmetic coder, whose odds for each cell depend on its neighbours.
//!
//! Searching a model takes a while, so [`Draft::all`] first gives quick, hopeful estimates, and only the drafts that
//! might win are finished.

mod model;
mod range;

use std::sync::LazyLock;

use model::{Model, SKIP, Walk, script};
use range::{Coder, Decision};

use super::alphabet::{Alphabet, by_frequency, gcd};
use super::log2;
use crate::fixed::Fixed;
use crate::pack::canvas::{Canvas, Surface};
use crate::pack::snippet::{Judge, Snippet};
use crate::pack::wanted::{Cell, Fill};

/// No decoder of this kind has fewer characters.
pub const MIN_DECODER_CHARS: u32 = 170;
/// What share of a first model's bits a search usually leaves, in percent.
const HOPE: u32 = 88;
const MAX_NEIGHBOURS: usize = 8;

/// The cost of an outcome in 256ths of a bit, by its probability in 1024ths.
static SURPRISE: LazyLock<Vec<u32>> =
    LazyLock::new(|| (0..=1024).map(|odds| log2(2048) - log2((2 * odds + 1).min(2047))).collect());

/// A model for a canvas, before or after its search.
#[derive(Clone)]
pub struct Draft<'a> {
    canvas: &'a Canvas,
    judge: &'a Judge,
    /// The cycles that its decoder may take.
    budget: usize,
    script: Vec<(usize, Option<Cell>)>,
    /// Every symbol is below this.
    symbols: usize,
    model: Model,
    /// What it may cost once it is finished.
    pub hope: u32,
}

impl<'a> Draft<'a> {
    pub fn all(canvas: &'a Canvas, judge: &'a Judge, budget: usize) -> Vec<Self> {
        let mut drafts = Vec::new();
        let values = by_frequency(&Fill::Zero.apply(canvas.cells()));
        let skipping: &[bool] = if canvas.surface == Surface::Nibbles { &[true, false] } else { &[false] };
        for &skips in skipping {
            let script = script(canvas, skips);
            // Skipping costs little, so where it saves much time it is always worth having.
            if !skips && drafts.iter().any(|draft: &Self| 2 * draft.script.len() < script.len()) {
                break;
            }
            let greatest = if skips { SKIP } else { values.iter().copied().max().unwrap_or(0) };
            let step = if skips { 1 } else { values.iter().fold(0, |step, &value| gcd(step, value)).max(1) };
            let mut walks = vec![Walk::Recent];
            if greatest / step < 40 && greatest < 64 {
                walks.push(Walk::Cycle { step, modulus: greatest + step });
            }
            if !skips && values.len() < 40 && values.len() + 4 < usize::from(greatest / step) {
                walks.push(Walk::Listed(Alphabet::listed(canvas, values.iter().rev().copied().collect())));
            }
            for (walk, mixes) in walks.into_iter().flat_map(|walk| [(walk.clone(), false), (walk, true)]) {
                let symbols = if let Walk::Listed(list) = &walk { list.len() } else { greatest.into() } + 1;
                let (rate, prior) = if mixes { (5, 8) } else { (2, 7) };
                let model = Model { walk, skips, mixes, neighbours: Vec::new(), rate, prior, boldness: 4 };
                drafts
                    .extend(Self { canvas, judge, budget, script: script.clone(), symbols, model, hope: 0 }.sketched());
            }
        }
        drafts
    }

    /// The draft with as many of the usual neighbours as there is time for.
    fn sketched(mut self) -> Option<Self> {
        let line = self.canvas.line as i32;
        let usual = if line > 4 { [1, line, 2, 4] } else { [1, 2, 3, 4] };
        let (bits, model) = (1..=if self.model.mixes { 4 } else { 2 }).rev().find_map(|count| {
            let model = Model { neighbours: usual[..count].to_vec(), ..self.model.clone() };
            Some((self.bits(&model)?, model))
        })?;
        let coder = self.coders(&model, false).next()?;
        let stream = if self.judge.wants_ascii() { bits * 5 / 4 } else { bits };
        self.hope = self.judge.cost(&model.snippet(self.canvas, coder, (0, &[]), 0)) + stream * HOPE / 100;
        self.model = model;
        Some(self)
    }

    /// About how long the stream is, if the decoder is quick enough.
    fn bits(&self, model: &Model) -> Option<u32> {
        let spare = self.budget.checked_sub(model.cycles(self.script.len(), 0))?;
        let (mut decisions, mut total) = (spare / model.cycles(0, 1), 0);
        let surprise = &SURPRISE[..];
        model.run(self.canvas, &self.script, self.symbols, |decision, miss| {
            let chance = if decision.hit { Fixed::ONE - miss } else { miss };
            total += surprise.get(chance.0 as usize >> 6)?;
            decisions = decisions.checked_sub(1)?;
            Some(())
        })?;
        Some(total / 256)
    }

    /// The stream's bits plus those of the parts of the decoder that the search changes.
    fn score(&self, model: &Model) -> Option<u32> {
        let halves = u32::from(self.canvas.surface == Surface::Nibbles);
        let numeral = |back: &i32| (back >> halves).to_string().len() + 2 * (back & halves as i32) as usize;
        let chars: usize = model.neighbours.iter().map(|back| numeral(back) + if model.mixes { 1 } else { 6 }).sum();
        Some(self.bits(model)? + chars as u32 * self.judge.char_cost())
    }

    /// The distances at which changes in the picture most often repeat, as between the frames of an animation.
    fn periods(&self, count: usize) -> Vec<i32> {
        let values = Fill::Zero.apply(self.canvas.cells());
        let changes: Vec<usize> = (1..values.len()).filter(|&at| values[at] != values[at - 1]).take(2000).collect();
        let repeats = |back: usize| {
            changes.iter().filter(|&&at| at > back && values[at - back - 1..][..2] == values[at - 1..][..2]).count()
        };
        let mut periods: Vec<usize> = (3..values.len().min(1100)).collect();
        periods.sort_by_cached_key(|&back| std::cmp::Reverse(repeats(back)));
        periods.into_iter().take(count).map(|back| back as i32).collect()
    }

    /// The models that differ from `model` in one respect, a group for each respect.
    fn changes(&self, model: &Model, neighbours: &[i32], respect: usize) -> Vec<Model> {
        let with = |change: &dyn Fn(&mut Model)| {
            let mut changed = model.clone();
            change(&mut changed);
            changed
        };
        let unused = neighbours.iter().copied().filter(|back| !model.neighbours.contains(back));
        let count = model.neighbours.len();
        match (respect, &model.walk) {
            (slot, _) if slot < count => {
                let dropped = (count > 1).then(|| with(&|model| _ = model.neighbours.remove(slot)));
                unused.map(|back| with(&|model| model.neighbours[slot] = back)).chain(dropped).collect()
            }
            (slot, _) if slot == count && slot < MAX_NEIGHBOURS => {
                unused.map(|back| with(&|model| model.neighbours.push(back))).collect()
            }
            (MAX_NEIGHBOURS, _) => [0, 2, 4, 6, 10].map(|boldness| with(&|model| model.boldness = boldness)).into(),
            (9, _) => (1..=7).map(|rate| with(&|model| model.rate = rate)).collect(),
            (10, _) => (4..=if model.mixes { 10 } else { 9 }).map(|prior| with(&|model| model.prior = prior)).collect(),
            (11, &Walk::Cycle { step, modulus }) => {
                let steps = (1..modulus.min(10)).filter(|&other| gcd(other, modulus) == gcd(step, modulus));
                steps.map(|step| with(&|model| model.walk = Walk::Cycle { step, modulus })).collect()
            }
            _ => Vec::new(),
        }
    }

    fn search(&self, effort: u8) -> Model {
        let line = self.canvas.line as i32;
        // A neighbour that lies ahead is always nil, so it gives the odds of each value on its own.
        let mut neighbours = vec![1, 2, 3, 4, line - 1, line, line + 1, 2 * line, -2];
        neighbours.extend(self.periods(2 + 3 * usize::from(effort)));
        neighbours.sort_unstable();
        neighbours.dedup();
        neighbours.retain(|&back| back > 0 || back < 0 && self.model.mixes);
        let (mut model, mut score) = (self.model.clone(), self.score(&self.model));
        for _ in 0..=effort {
            let before = score;
            // The first two neighbours are seldom bettered, so a quick search leaves them.
            for respect in (MAX_NEIGHBOURS..12).chain(if effort == 0 { 2 } else { 0 }..MAX_NEIGHBOURS) {
                let scored =
                    self.changes(&model, &neighbours, respect).into_iter().map(|model| (self.score(&model), model));
                let best = scored.filter(|(score, _)| score.is_some()).min_by_key(|(score, _)| *score);
                (score, model) = best.filter(|best| best.0 < score).unwrap_or((score, model));
            }
            if score == before {
                break;
            }
        }
        model
    }

    /// Coders that cost the same or nearly, and whose streams have nothing in common.
    fn coders(&self, model: &Model, guarded: bool) -> impl Iterator<Item = Coder> + use<> {
        let digits: &[(i32, i32)] =
            if self.judge.wants_ascii() { &[(92, 35), (95, 32)] } else { &[(255, 0), (256, 0), (245, 0), (242, 0)] };
        let divides = model.mixes;
        (40..100).rev().flat_map(move |threshold| {
            digits.iter().map(move |&(base, offset)| Coder { divides, guarded, threshold, base, offset })
        })
    }

    /// Searches the model, then the coder for the stream with the fewest escapes.
    pub fn finish(&self, effort: u8) -> Vec<Snippet> {
        let model = self.search(effort);
        let mut decisions: Vec<Decision> = Vec::new();
        let mut record = |decision, _| {
            decisions.push(decision);
            Some(())
        };
        if model.run(self.canvas, &self.script, self.symbols, &mut record).is_none() {
            return Vec::new();
        }
        let cycles = model.cycles(self.script.len(), decisions.len());
        let mut snippets = Vec::new();
        for guarded in [false, true] {
            let coders = self.coders(&model, guarded).take(12 << (2 * effort));
            let mut streams: Vec<_> = coders.filter_map(|coder| Some((coder, coder.encode(&decisions)?))).collect();
            streams.sort_by_cached_key(|(_, (_, bytes))| self.judge.string_cost(bytes));
            snippets.extend(
                streams
                    .iter()
                    .take(4)
                    .map(|(coder, (x, bytes))| model.snippet(self.canvas, *coder, (*x, bytes), cycles)),
            );
            if streams.len() >= 8 {
                break;
            }
        }
        snippets
    }
}
