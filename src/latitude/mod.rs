//! The choices that an author leaves to the compiler, in `--@range`, `--@alt`, `--@any-order` and `--@interleave`.
//!
//! A choice is an edit of the source's text, made before the optimiser sees it. What comes out is an ordinary source,
//! so the promise and the check hold between it and the output.

mod groups;
mod loops;
mod marks;
mod steps;
#[cfg(test)]
mod tests;
mod text;
mod values;

use std::ops::Range;
use std::sync::atomic::Ordering;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::groups::{Arrangement, Group};
use self::text::Text;
use self::values::Slot;
use crate::cart::{Cart, Data, FileLine};
use crate::search::{self, Search};
use crate::size::{Counter, Measure};
use crate::syntax::{self, Span};
use crate::{BuildError, BuildOptions, Effort, Progress, console};

/// The trials that each effort allows are for a cart of this many expressions. A larger one gets fewer.
const USUAL_NODES: usize = 1500;

/// What was made of one comment.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Choice {
    #[serde(flatten)]
    pub place: FileLine,
    pub written: String,
    pub chosen: String,
}

pub struct Chosen {
    /// The source with the choices applied. Its places are still those of the author's files.
    pub cart: Cart,
    pub choices: Vec<Choice>,
}

/// Makes the choices that a source leaves open, for [`crate::build`] to compile the result.
pub fn choose(source: &Cart, options: &BuildOptions) -> Result<Chosen, BuildError> {
    let Some(space) = Space::of(&source.code)? else {
        return Ok(Chosen { cart: source.clone(), choices: Vec::new() });
    };
    let picks = space.search(options);
    let text = space.apply(&picks)?;
    let cart = Cart { sources: source.sources.rearranged(&text.offsets), code: text.code, ..source.clone() };
    let values = space
        .slots
        .iter()
        .zip(&picks.values)
        .map(|(slot, &pick)| (slot.range.start, slot.describe(0), slot.describe(pick)));
    let groups = space
        .groups
        .iter()
        .zip(&picks.groups)
        .map(|(group, pick)| (group.at, group.as_written().describe(), pick.describe()));
    let mut choices: Vec<_> = values.chain(groups).collect();
    choices.sort();
    let choice = |(at, written, chosen)| Choice { place: source.sources.line(at), written, chosen };
    Ok(Chosen { cart, choices: choices.into_iter().map(choice).collect() })
}

fn error(range: Range<usize>, message: impl Into<String>) -> BuildError {
    BuildError { span: Span::new(range.start, range.end), message: message.into() }
}

/// One answer for each slot and each group.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Picks {
    values: Vec<usize>,
    groups: Vec<Arrangement>,
}

/// All that a source leaves open.
struct Space {
    source: Text,
    nodes: usize,
    /// In the order of the text.
    slots: Vec<Slot>,
    /// The last first, so that each is arranged before any around it.
    groups: Vec<Group>,
}

impl Space {
    fn of(code: &[u8]) -> Result<Option<Self>, BuildError> {
        let marks = marks::scan(code);
        if marks.is_empty() {
            return Ok(None);
        }
        let tree = syntax::parse(code)?;
        let (source, slots) = (Text::of(code), values::slots(&tree, code, &marks)?);
        let space = Self { groups: groups::survey(&source)?, source, nodes: tree.expr_count(), slots };
        Ok(Some(space))
    }

    fn as_written(&self) -> Picks {
        Picks { values: vec![0; self.slots.len()], groups: self.groups.iter().map(Group::as_written).collect() }
    }

    fn apply(&self, picks: &Picks) -> Result<Text, BuildError> {
        let text = values::apply(&self.source, &self.slots, &picks.values);
        picks.groups.iter().try_fold(text, |text, pick| groups::arrange_last(&text, pick))
    }

    /// The size that the quick search brings a variant to, and its bits or characters to break ties.
    fn score(&self, picks: &Picks, options: &BuildOptions) -> Option<(usize, usize)> {
        let tree = syntax::parse(&self.apply(picks).ok()?.code).ok()?;
        console::Program::of_source(&tree, &Data::default()[..]).ok()?;
        let BuildOptions { measure, seed, stop, .. } = *options;
        let field = Search { measure, seed, stop, ..Search::default() }.quick(&[search::start(&tree, measure)]);
        let code = field.drafts[0].code();
        let finer = if measure == Measure::Compressed { Counter::default().bits(&code) as usize } else { code.len() };
        Some((measure.of(&code), finer))
    }

    /// The variants that differ from `picks` in one group or slot, the most promising first.
    fn neighbours(&self, picks: &Picks, index: usize) -> Vec<Picks> {
        let with = |edit: &dyn Fn(&mut Picks)| {
            let mut next = picks.clone();
            edit(&mut next);
            next
        };
        match index.checked_sub(self.groups.len()) {
            Some(slot) => (0..self.slots[slot].texts.len()).map(|pick| with(&|it| it.values[slot] = pick)).collect(),
            None => {
                let others = self.groups[index].neighbours(&picks.groups[index]);
                others.iter().map(|other| with(&|it| it.groups[index] = other.clone())).collect()
            }
        }
    }

    /// Improves one choice at a time, for a number of trials that depends only on the effort and the cart.
    fn search(&self, options: &BuildOptions) -> Picks {
        let count = self.groups.len() + self.slots.len();
        let (trials, width) = match options.effort {
            Effort::Quick => (24, 1),
            Effort::Normal => (80, 2),
            Effort::Max => (400, 4),
        };
        let trials = (trials * USUAL_NODES / self.nodes.max(USUAL_NODES)).max(4);
        let written = self.as_written();
        let Some(score) = self.score(&written, options) else { return written };
        let mut tried = rustc_hash::FxHashSet::from_iter([written.clone()]);
        let mut best = (score, written);
        // Some choices pay only together, so the first trial makes the most promising of each.
        let first =
            |picks: Picks, index| self.neighbours(&picks, index).into_iter().find(|it| *it != picks).unwrap_or(picks);
        let mut batch = vec![(0..count).fold(best.1.clone(), first)];
        let (mut index, mut idle) = (0, 0);
        while tried.len() <= trials && idle <= count {
            idle = if batch.is_empty() { idle + 1 } else { 0 };
            tried.extend(batch.iter().cloned());
            let scores: Vec<_> = batch.par_iter().map(|picks| self.score(picks, options)).collect();
            if options.stop.is_some_and(|stop| stop.load(Ordering::Relaxed)) {
                break;
            }
            for (score, picks) in scores.into_iter().zip(batch) {
                best = score.filter(|score| *score < best.0).map_or(best, |score| (score, picks));
            }
            let done = (tried.len() as f32 / trials as f32).min(1.0);
            options.progress.inspect(|report| report(Progress { done, best: best.0.0 }));
            batch = self.neighbours(&best.1, index).into_iter().filter(|it| !tried.contains(it)).take(width).collect();
            index = (index + 1) % count;
        }
        best.1
    }
}
