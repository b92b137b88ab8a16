//! A candidate with its record, and the bench on which one is worked.

use std::sync::Arc;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};
use rustc_hash::FxHashSet;

use super::names::{self, Palette};
use super::score::{self, Cost, Scorer};
use super::{SHARED_NAMES, Search};
use crate::console;
use crate::rewrite::{self, Editor, Pending};
use crate::size::Measure;
use crate::syntax::printer::{Layout, Printer};
use crate::syntax::{self, Tree};

/// What a rewrite did for a build.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Saving {
    pub name: String,
    /// How many of its edits were kept, counting those that later ones undid.
    pub uses: u32,
    /// In the chosen measure, at the time of each edit. One that clears the way for others may show a loss.
    pub saved: f64,
}

/// A state on the way to a draft, kept only while looking for a wrong rewrite.
pub struct Step {
    pub before: Option<Arc<Step>>,
    /// The rewrites used since then.
    pub rewrites: Vec<&'static str>,
    pub code: Vec<u8>,
}

impl Drop for Step {
    fn drop(&mut self) {
        // A long history must not be dropped recursively.
        let mut before = self.before.take();
        while let Some(mut step) = before.and_then(Arc::into_inner) {
            before = step.before.take();
        }
    }
}

/// Uses and savings for each rewrite, and last for naming.
#[derive(Clone)]
struct Ledger(Vec<(u32, Cost)>);

#[derive(Clone)]
pub struct Draft {
    pub tree: Tree,
    pub layout: Layout,
    /// In the chosen measure.
    pub size: usize,
    pub history: Option<Arc<Step>>,
    pub(super) cost: Cost,
    ledger: Ledger,
}

impl Draft {
    pub(super) fn of(tree: &Tree, measure: Measure) -> Self {
        let (layout, ledger) = (Layout::default(), Ledger(vec![(0, 0); rewrite::ALL.len() + 1]));
        let text = syntax::print(tree);
        let (size, cost) = (measure.of(&text), Scorer::new(measure).of_text(&text));
        Self { tree: tree.compacted(), layout, size, history: None, cost, ledger }
    }

    /// The same record, for another tree.
    pub fn with_tree(&self, tree: &Tree, measure: Measure) -> Self {
        Self { history: self.history.clone(), ledger: self.ledger.clone(), ..Self::of(tree, measure) }
    }

    pub fn code(&self) -> Vec<u8> {
        Printer::default().print(&self.tree, self.layout).to_vec()
    }

    /// What each rewrite that was used saved, the most first.
    pub fn savings(&self, measure: Measure) -> Vec<Saving> {
        let names = rewrite::ALL.iter().map(|rewrite| rewrite.name).chain([SHARED_NAMES]);
        let mut used: Vec<_> = names.zip(&self.ledger.0).filter(|(_, (uses, _))| *uses > 0).collect();
        used.sort_by_key(|(_, (_, saved))| -saved);
        let in_units = |cost: Cost| (cost as f64 * 10.0 / score::unit(measure) as f64).round() / 10.0;
        used.into_iter()
            .map(|(name, &(uses, saved))| Saving { name: name.to_owned(), uses, saved: in_units(saved) })
            .collect()
    }
}

pub(super) struct Workbench<'a> {
    pub search: Search<'a>,
    pub editor: Editor,
    pub layout: Layout,
    pub scorer: Scorer,
    pub palette: Palette,
    /// The cost of the tree as it stands, whose names may clash.
    pub cost: Cost,
    /// The best draft so far that can be written.
    pub best: Option<Draft>,
    /// The edits that were measured and did not pay.
    pub refused: FxHashSet<u64>,
    /// The estimate of its CPU cost.
    load: u64,
    ledger: Ledger,
    history: Option<Arc<Step>>,
    unrecorded: Vec<&'static str>,
    rng: Xoshiro256PlusPlus,
    pub budget: u64,
}

/// All that is needed to go back to an earlier state.
pub(super) struct Checkpoint {
    tree: Tree,
    pub cost: Cost,
    load: u64,
    ledger: Ledger,
    history: Option<Arc<Step>>,
    unrecorded: Vec<&'static str>,
}

impl<'a> Workbench<'a> {
    pub fn new(search: Search<'a>, draft: &Draft, seed: u64, budget: u64) -> Self {
        let mut tree = draft.tree.clone();
        let palette = Palette::new(&mut tree, search.measure);
        let mut bench = Self {
            search,
            editor: Editor::new(&tree, search.goal()),
            layout: draft.layout,
            scorer: Scorer::new(search.measure),
            palette,
            cost: 0,
            best: None,
            refused: FxHashSet::default(),
            load: search.cpu.map_or(0, |cpu| cpu.estimate(&tree, &mut 0)),
            ledger: draft.ledger.clone(),
            history: draft.history.clone(),
            unrecorded: Vec::new(),
            rng: Xoshiro256PlusPlus::seed_from_u64(seed),
            budget,
        };
        bench.cost = bench.measure();
        bench.scorer.accept();
        bench
    }

    pub fn below(&mut self, count: usize) -> usize {
        ((u64::from(self.rng.next_u32()) * count as u64) >> 32) as usize
    }

    pub fn is_spent(&self) -> bool {
        self.scorer.work >= self.budget || self.search.is_stopped()
    }

    /// The work of one pass over the tree that takes `per_node`.
    pub fn charge(&mut self, per_node: u64) {
        self.scorer.work += per_node * self.editor.tree().expr_count() as u64;
    }

    pub fn measure(&mut self) -> Cost {
        let cost = self.scorer.of_text(self.editor.text(self.layout));
        self.scorer.work += self.editor.take_work();
        cost
    }

    /// Analyses the tree again, if it has changed.
    pub fn refresh(&mut self) {
        if !self.editor.is_fresh() {
            self.editor.refresh();
            self.charge(60);
            self.scorer.work += self.editor.take_work();
        }
        self.record();
    }

    /// Adds the present state to the history, if one is kept.
    pub fn record(&mut self) {
        if !self.unrecorded.is_empty() {
            let code = syntax::print(&names::with_distinct_names(self.editor.tree()));
            self.history = Some(Arc::new(Step {
                before: self.history.take(),
                rewrites: std::mem::take(&mut self.unrecorded),
                code,
            }));
        }
    }

    /// Keeps an edit, unless it breaks a rule of scope or goes further over the CPU limit.
    pub fn keep(&mut self, edit: Pending) -> bool {
        let rewrite = edit.rewrite();
        let cpu = self.search.cpu.filter(|_| !rewrite.is_naming());
        let load = cpu.map_or(self.load, |cpu| cpu.estimate(self.editor.tree(), &mut self.scorer.work));
        if cpu.is_some_and(|cpu| !cpu.allows(self.load, load, rewrite)) {
            self.editor.undo(edit);
            return false;
        }
        let is_kept = self.editor.keep(edit);
        if is_kept {
            self.load = load;
            self.ledger.0[rewrite::index_of(rewrite)].0 += 1;
            if self.search.records && !self.unrecorded.contains(&rewrite.name) {
                self.unrecorded.push(rewrite.name);
            }
        }
        is_kept
    }

    /// Takes `cost`, the one last measured, as the tree's, and credits the change to a rewrite or else to naming.
    pub fn settle(&mut self, cost: Cost, rewrite: Option<&rewrite::Rewrite>) {
        let entry = &mut self.ledger.0[rewrite.map_or(rewrite::ALL.len(), rewrite::index_of)];
        entry.0 += u32::from(rewrite.is_none() && cost != self.cost);
        entry.1 += std::mem::replace(&mut self.cost, cost) - cost;
        self.scorer.accept();
    }

    /// Measures again after the limits to watch may have changed.
    pub fn watch_limits(&mut self) {
        self.scorer.watch_limits(self.editor.text(self.layout));
        self.cost = self.measure();
        self.scorer.accept();
    }

    pub fn checkpoint(&self) -> Checkpoint {
        let (tree, ledger, history, unrecorded) =
            (self.editor.tree().clone(), self.ledger.clone(), self.history.clone(), self.unrecorded.clone());
        Checkpoint { tree, cost: self.cost, load: self.load, ledger, history, unrecorded }
    }

    pub fn restore(&mut self, checkpoint: Checkpoint) {
        self.editor.reset(&checkpoint.tree);
        Checkpoint {
            cost: self.cost,
            load: self.load,
            ledger: self.ledger,
            history: self.history,
            unrecorded: self.unrecorded,
            ..
        } = checkpoint;
    }

    /// Goes back to a draft, and forgets which edits did not pay.
    pub fn resume(&mut self, draft: &Draft) {
        let (best, work) = (self.best.take(), self.scorer.work);
        *self = Self { best, ..Self::new(self.search, draft, self.rng.next_u64(), self.budget) };
        self.scorer.work += work;
        self.watch_limits();
    }

    /// The tree as a draft. Its names must not clash.
    pub fn draft(&mut self) -> Draft {
        self.refresh();
        let (tree, layout) = (self.editor.tree().compacted(), self.layout);
        let size = self.search.measure.of(self.editor.text(layout));
        Draft { tree, layout, size, history: self.history.clone(), cost: self.cost, ledger: self.ledger.clone() }
    }

    /// Remembers the tree if it is the best so far and the console can load it. Its names must not clash.
    pub fn note_best(&mut self) {
        if self.best.as_ref().is_none_or(|best| self.cost < best.cost) {
            self.charge(400);
            if !self.search.keeps_limits || console::check_limits(self.editor.tree()).is_ok() {
                self.best = Some(self.draft());
            }
        }
    }
}
