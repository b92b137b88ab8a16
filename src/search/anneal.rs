//! Simulated annealing over every rewrite, name and spelling: steps uphill are taken, less and less.

use super::draft::Workbench;
use super::score::{Cost, UNIT};
use crate::rewrite::{self, Attempt, Propose, Rewrite, Role};
use crate::size::Measure;

/// A temperature, as a cost.
#[derive(Clone, Copy)]
pub(super) struct Heat(Cost);

impl Heat {
    pub const STEPS: usize = 1 << 16;

    /// How much worse a step may make things, for a random number below [`Self::STEPS`]: about `-ln` of its share.
    pub fn tolerance(self, random: usize) -> Cost {
        let random = random as Cost + 1;
        let whole = Cost::from(random.ilog2());
        let log2 = whole * 256 + ((random << 8) >> whole) - 256;
        self.0 * (16 * 256 - log2) * 177 / (256 * 256)
    }
}

impl Workbench<'_> {
    /// Does one of `rounds` parts of a cooling. `report` is told of work done and of the best size.
    pub fn anneal(&mut self, round: usize, rounds: usize, report: &dyn Fn(u64, usize)) {
        self.watch_limits();
        self.mend_names();
        self.note_best();
        let whole = self.budget;
        if round == 0 {
            self.budget = whole * 2 / 3;
            self.descend(&[Role::Always], &[Role::Shrinks, Role::Closes, Role::Opens, Role::Hunts]);
            self.try_gambles();
            self.budget = whole;
        }
        let size = self.editor.tree().expr_count();
        let (hottest, coldest) = match self.search.measure {
            Measure::Compressed => (2 * UNIT, UNIT * 2 / 5),
            Measure::Chars | Measure::Bytes => (UNIT / 2, UNIT / 8),
            Measure::Tokens => (UNIT, UNIT * 3 / 10),
        };
        // A large cart has too few steps for each of its choices to get back down from far uphill.
        let scale = |heat: Cost| heat * 1000 / (size as Cost).max(1000);

        let moves = self.moves();
        let mut reported = 0;
        while !self.is_spent() {
            let done = (round as u64 * whole + self.scorer.work) * 1000 / (rounds as u64 * whole);
            let heat = Heat(scale(hottest + (coldest - hottest) * done as Cost / 1000));
            self.mend_names();
            if self.search.measure == Measure::Compressed {
                self.vary_names(40 + size / 40, heat);
            }
            self.note_best();
            self.vary_code(&moves, 30 + size / 60, heat);
            report(
                self.scorer.work - std::mem::replace(&mut reported, self.scorer.work),
                self.best.as_ref().map_or(usize::MAX, |best| best.size),
            );
        }
        self.mend_names();
        self.note_best();
        if round + 1 == rounds {
            // The last steps of a cooling leave a few edits that plainly pay.
            let best = self.best.clone();
            best.into_iter().for_each(|best| self.resume(&best));
            self.budget = self.scorer.work + whole / 6;
            self.descend(&[], &[Role::Always, Role::Shrinks, Role::Closes, Role::Opens, Role::Hunts, Role::Varies]);
            self.mend_names();
        }
        self.choose_layout();
        self.note_best();
    }

    /// The rewrites to pick from, each as often as it should come up.
    fn moves(&self) -> Vec<&'static Rewrite> {
        let weight = |rewrite: &Rewrite| {
            let by_sites: usize = match rewrite.propose {
                Propose::Expr(_) => 60,
                Propose::Stmt(_) => 16,
                Propose::Var(_) => 4,
                Propose::Func(_) | Propose::Cart(_) => 1,
            };
            match rewrite.role {
                Role::Varies => 2 * by_sites,
                Role::Closes => by_sites.div_ceil(2),
                Role::Hunts => by_sites / 10,
                _ => by_sites,
            }
        };
        let is_wanted = |rewrite: &&&Rewrite| self.search.allows(rewrite) && !rewrite.is_naming();
        rewrite::ALL
            .iter()
            .filter(is_wanted)
            .flat_map(|&rewrite| std::iter::repeat_n(rewrite, weight(rewrite)))
            .collect()
    }

    /// Measures about `edits` random edits, or as many as the facts last for.
    fn vary_code(&mut self, moves: &[&'static Rewrite], edits: usize, heat: Heat) {
        let mut measured = 0;
        for _ in 0..edits * 200 {
            let rewrite = moves[self.below(moves.len())];
            let (site, variant) = (self.below(self.editor.sites(rewrite).len()), self.below(1 << 24) as u32);
            let Some(&site) = self.editor.sites(rewrite).get(site) else { continue };
            if rewrite.role == Role::Gambles {
                if self.editor.is_fresh() && self.below(4) == 0 {
                    let slack = heat.tolerance(self.below(Heat::STEPS));
                    self.gamble(rewrite, site, variant, slack);
                }
                continue;
            }
            let (before, (attempt, _)) = (self.scorer.work, self.attempt(rewrite, site, variant));
            // A sweep does the same thing again and again. An attempt out of the blue takes over twice as long.
            self.scorer.work += 30 + self.scorer.work - before;
            let Attempt::Made(edit) = attempt else { continue };
            let cost = self.measure();
            if rewrite.role != Role::Always && cost - self.cost > heat.tolerance(self.below(Heat::STEPS)) {
                self.editor.undo(edit);
            } else if self.keep(edit) {
                self.settle(cost, Some(rewrite));
                self.record();
            }
            measured += 1;
            if measured == edits {
                break;
            }
        }
    }
}
