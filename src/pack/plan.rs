//! Cuts memory into parts, and picks a codec for each.

use std::ops::Range;

use rayon::prelude::*;

use super::canvas::{Canvas, Grid, Surface};
use super::codecs::context::{Draft, MIN_DECODER_CHARS};
use super::codecs::{copies, glyphs, hazard, pokes, simple_offers};
use super::snippet::{Judge, Snippet};
use super::tiles::Turn;
use super::wanted::Wanted;
use crate::cart::layout::{END, FLAGS, MAP, MUSIC, SFX, SHARED, WIDTH};
use crate::size::Measure;

/// All the decoders together get a second of the console's time, less a margin for the optimiser's rewrites.
pub const CYCLE_BUDGET: u64 = (1 << 23) * 19 / 20;
/// Memory is cut into at most this many pieces. A part is one piece or several in a row.
const MAX_PIECES: usize = 7;
/// A cut must save this many blank bytes to be worth considering.
const MIN_CUT: usize = 128;
/// How many snippets are kept for each part.
const CHOICES: usize = 8;

/// A snippet and its cost.
pub type Priced = (u32, Snippet);

/// Ways to write all that is wanted, best first. There is at least one.
pub fn plans(wanted: &Wanted, judge: &Judge, effort: u8) -> Vec<Priced> {
    let mut plans = Planner { wanted, judge, effort, budget: CYCLE_BUDGET }.plans();
    let turns = [Turn::NONE, Turn::FLIPS, Turn::ALL];
    let sharings = copies::SIDES.into_iter().flat_map(|side| turns.map(|turns| copies::share(wanted, side, turns)));
    let gain = |sharing: &copies::Sharing| {
        i64::try_from(6 * sharing.edges).unwrap_or(0) - i64::from(judge.cost(&sharing.copier))
    };
    if let Some(sharing) = sharings.flatten().filter(|sharing| gain(sharing) > 0).max_by_key(gain) {
        let budget = CYCLE_BUDGET - sharing.copier.cycles;
        let rest = Planner { wanted: &sharing.rest, judge, effort, budget }.plans();
        plans.extend(rest.iter().map(|(_, rest)| price(judge, Snippet::join([rest, &sharing.copier]))));
    }
    plans.sort_by_key(|plan| plan.0);
    plans
}

fn price(judge: &Judge, snippet: Snippet) -> Priced {
    (judge.cost(&snippet), snippet)
}

struct Planner<'a> {
    wanted: &'a Wanted,
    judge: &'a Judge,
    effort: u8,
    budget: u64,
}

/// What is on offer for some pieces in a row.
struct Part<'a> {
    pieces: Range<usize>,
    memory: Range<usize>,
    /// Cheapest first.
    snippets: Vec<Priced>,
    /// Most hopeful last.
    drafts: Vec<Draft<'a>>,
}

impl Part<'_> {
    fn offer(&mut self, snippets: Vec<Snippet>, judge: &Judge, budget: u64) {
        let affordable = snippets.into_iter().filter(|snippet| snippet.cycles <= budget);
        self.snippets.extend(affordable.map(|snippet| price(judge, snippet.filling(&self.memory))));
        self.snippets.sort_by_key(|snippet| snippet.0);
        self.snippets.dedup();
        self.snippets.truncate(CHOICES);
    }

    /// Offers snippets that differ only in details, so that if the first is far behind, so are the rest.
    fn offer_variants(&mut self, mut snippets: Vec<Snippet>, judge: &Judge, budget: u64, effort: u8) {
        let reach = self.cost() + (self.cost() / 16 + 128) * (1 + u32::from(effort));
        if snippets.len() > 1 && judge.measure == Measure::Compressed && judge.cost(&snippets[0]) > reach {
            snippets.clear();
        }
        self.offer(snippets, judge, budget);
    }

    fn cost(&self) -> u32 {
        self.snippets[0].0
    }

    /// The least that it may cost once its drafts are finished.
    fn hope(&self) -> u32 {
        self.drafts.last().map_or(self.cost(), |draft| draft.hope.min(self.cost()))
    }
}

impl Planner<'_> {
    fn plans(&self) -> Vec<Priced> {
        let pieces = self.pieces();
        let spans: Vec<Range<usize>> =
            (0..pieces.len()).flat_map(|first| (first + 1..=pieces.len()).map(move |end| first..end)).collect();
        let range = |span: &Range<usize>| pieces[span.start].start..pieces[span.end - 1].end;
        let canvases: Vec<Vec<Canvas>> = spans.par_iter().map(|span| Canvas::all(self.wanted, range(span))).collect();
        let mut parts: Vec<Part> = spans
            .par_iter()
            .zip(&canvases)
            .map(|(span, canvases)| self.part(span.clone(), range(span), canvases))
            .collect();

        // Drafts are finished only while the best division depends on what they hope for.
        for _ in 0..[3, 6, 16][usize::from(self.effort)] {
            let best = &divisions(&parts, pieces.len(), Part::hope)[0];
            let Some(&index) = best.iter().max_by_key(|&&index| parts[index].cost() - parts[index].hope()) else {
                break;
            };
            let part = &mut parts[index];
            let cost = part.cost();
            let Some(draft) = part.drafts.pop_if(|draft| draft.hope < cost) else { break };
            part.offer(draft.finish(self.effort), self.judge, u64::MAX);
        }
        let divisions = divisions(&parts, pieces.len(), Part::cost);
        let chosen =
            |division: &Vec<usize>| self.combine(&division.iter().map(|&index| &parts[index]).collect::<Vec<_>>());
        let mut plans: Vec<Priced> = divisions.iter().take(4 << self.effort).map(chosen).collect();
        plans.sort_by_key(|plan| plan.0);
        plans.dedup();
        plans
    }

    /// The bytes in the rectangle around what `range` needs.
    fn area(&self, range: Range<usize>) -> usize {
        let width = if range.start < MAP { WIDTH / 2 } else { WIDTH };
        let rows = range.start / width..range.end / width;
        let grid = Grid { surface: Surface::Bytes, width, rows, cell: &|x, y| self.wanted.byte(x + y * width) };
        grid.bounds().map_or(0, |(columns, rows)| columns.len() * rows.len())
    }

    /// The regions of memory that need anything, cut further wherever that leaves out the most blank space.
    fn pieces(&self) -> Vec<Range<usize>> {
        let regions = [0..SHARED, SHARED..MAP, MAP..FLAGS, FLAGS..MUSIC, MUSIC..SFX, SFX..END];
        let mut pieces: Vec<_> = regions.into_iter().filter(|region| self.area(region.clone()) > 0).collect();
        while pieces.len() < MAX_PIECES - usize::from(self.effort == 0) * 2 {
            let cuts = pieces.iter().enumerate().flat_map(|(index, piece)| {
                let whole = self.area(piece.clone());
                piece
                    .clone()
                    .step_by(WIDTH)
                    .skip(1)
                    .map(move |cut| (whole - self.area(piece.start..cut) - self.area(cut..piece.end), index, cut))
            });
            let Some((_, index, cut)) = cuts.max().filter(|best| best.0 >= MIN_CUT) else { break };
            let end = std::mem::replace(&mut pieces[index].end, cut);
            pieces.insert(index + 1, cut..end);
        }
        pieces
    }

    fn part<'a>(&'a self, pieces: Range<usize>, range: Range<usize>, canvases: &'a [Canvas]) -> Part<'a> {
        let Self { wanted, judge, effort, .. } = *self;
        // Each part gets its share of the time, so that any division of memory is quick enough.
        let budget = self.budget * wanted.needed(range.clone()).count() as u64 / wanted.needed(0..END).count() as u64;
        let mut part = Part { pieces, memory: range.clone(), snippets: Vec::new(), drafts: Vec::new() };
        part.offer(pokes::offers(wanted, range.clone(), judge), judge, u64::MAX);
        part.offer(glyphs::offer(wanted, range).into_iter().collect(), judge, budget);
        for canvas in canvases {
            // However well a stretch of blank cells compresses, it takes three bits for every seven.
            if canvas.span.len() as u32 / 4 < part.cost() {
                simple_offers(canvas, judge).for_each(|snippets| part.offer_variants(snippets, judge, budget, effort));
                part.offer(hazard::offers(canvas, judge, effort, part.cost()), judge, budget);
            }
        }
        if part.cost() > MIN_DECODER_CHARS * judge.char_cost() {
            // Strips seldom help a model, which sees the row above however far back it is.
            let tries_strips = effort > 0 && judge.measure != Measure::Compressed;
            let modelled = canvases.iter().filter(|canvas| match canvas.surface {
                Surface::Sheet | Surface::Map => tries_strips || canvas.neighbour.is_some(),
                surface => surface == Surface::Nibbles,
            });
            part.drafts = modelled.flat_map(|canvas| Draft::all(canvas, judge, budget as usize)).collect();
            part.drafts.sort_by_key(|draft| std::cmp::Reverse(draft.hope));
        }
        part
    }

    /// Picks a snippet for each part by the cost of all together, in which decoders that are alike share their text.
    fn combine(&self, parts: &[&Part]) -> Priced {
        let priced = |choice: &[usize]| {
            price(self.judge, Snippet::join(parts.iter().zip(choice).map(|(part, &at)| &part.snippets[at].1)))
        };
        let mut choice = vec![0; parts.len()];
        let mut best = priced(&choice);
        for (index, part) in parts.iter().enumerate().filter(|_| parts.len() > 1) {
            for at in 1..part.snippets.len() {
                let kept = std::mem::replace(&mut choice[index], at);
                match priced(&choice) {
                    better if better.0 < best.0 => best = better,
                    _ => choice[index] = kept,
                }
            }
        }
        best
    }
}

/// Every way to cover the pieces with parts, cheapest first.
fn divisions<'a>(parts: &[Part<'a>], pieces: usize, cost: fn(&Part<'a>) -> u32) -> Vec<Vec<usize>> {
    let mut ending_at: Vec<Vec<Vec<usize>>> = vec![Vec::new(); pieces + 1];
    ending_at[0].push(Vec::new());
    for (index, part) in parts.iter().enumerate() {
        let longer: Vec<_> =
            ending_at[part.pieces.start].iter().map(|before| [before, &[index][..]].concat()).collect();
        ending_at[part.pieces.end].extend(longer);
    }
    let mut divisions = ending_at.swap_remove(pieces);
    divisions.sort_by_cached_key(|division| division.iter().map(|&index| u64::from(cost(&parts[index]))).sum::<u64>());
    divisions
}

/// One `print` that pokes everything.
pub fn fewest_tokens(wanted: &Wanted) -> Snippet {
    let judge = Judge::new(Measure::Tokens, &[]);
    pokes::offers(wanted, 0..END, &judge).into_iter().min_by_key(|snippet| judge.cost(snippet)).unwrap_or_default()
}
