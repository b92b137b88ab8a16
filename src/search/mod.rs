//! Chooses among the rewrites, names and spellings, by the real size of the printed result.
//!
//! Work is counted, never timed, and parallel runs have their own seeds, so a result depends only on the input, the
//! effort and the seed. Each effort starts from the result of the one below, so more effort is never worse.

mod anneal;
mod cpu;
mod descend;
mod draft;
mod names;
mod rename;
mod score;

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use rayon::prelude::*;

pub use self::cpu::{Caution, CpuLimit};
use self::draft::Workbench;
pub use self::draft::{Draft, Saving, Step};
pub use self::names::with_distinct_names;
use crate::rewrite::{self, Goal, Rewrite, Role};
use crate::size::Measure;
use crate::syntax::Tree;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Effort {
    Quick,
    #[default]
    Normal,
    Max,
}

/// How a search is getting on.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// The share of the work that is done, from 0 to 1.
    pub done: f32,
    /// The smallest size so far, in the chosen measure.
    pub best: usize,
}

#[derive(Clone, Copy, Default)]
pub struct Search<'a> {
    pub measure: Measure,
    pub seed: u64,
    /// Whether the output has no data sections.
    pub is_blank: bool,
    /// The names of the rewrites to leave out.
    pub banned: &'a [&'static str],
    pub cpu: Option<&'a CpuLimit>,
    /// Whether candidates must keep within Lua's limits as strictly as they can be read.
    pub keeps_limits: bool,
    /// Whether drafts remember each step, so that a wrong one can be found.
    pub records: bool,
    /// Ends the search early, with the best so far.
    pub stop: Option<&'a AtomicBool>,
    pub progress: Option<&'a (dyn Fn(Progress) + Sync)>,
}

/// What stands for the sharing of names among the names of rewrites.
pub const SHARED_NAMES: &str = "names";

/// Work is counted in about nanoseconds of one core of the machine that the documented times are from.
const MILLISECOND: u64 = 1_000_000;

impl Search<'_> {
    fn goal(&self) -> Goal {
        Goal { measure: self.measure, is_blank: self.is_blank }
    }

    fn is_stopped(&self) -> bool {
        self.stop.is_some_and(|stop| stop.load(Ordering::Relaxed))
    }

    fn allows(&self, rewrite: &Rewrite) -> bool {
        !self.banned.contains(&rewrite.name)
    }

    /// The program with short names and nothing else changed.
    pub fn plain(&self, draft: &Draft) -> Draft {
        let mut bench = Workbench::new(*self, draft, 0, u64::MAX);
        bench.free_names();
        bench.name_afresh();
        bench.draft()
    }

    /// Makes a global of every local that can be one.
    pub fn with_fewer_locals(&self, draft: &Draft) -> Draft {
        let mut bench = Workbench::new(*self, draft, 0, u64::MAX);
        bench.free_names();
        bench.use_everywhere(rewrite::FEWER_LOCALS);
        bench.draft()
    }

    /// Folds constants and removes what is dead, so that it is clear what data the program can reach.
    pub fn simplified(&self, draft: &Draft) -> Draft {
        let mut bench = Workbench::new(*self, draft, 0, u64::MAX);
        bench.descend(&[Role::Always], &[]);
        bench.draft()
    }

    /// A greedy pass from each start, with and without first laying its structure bare.
    fn descend(&self, starts: &[Draft], work: u64) -> Vec<(Draft, usize)> {
        let descend = |job: usize| {
            let mut bench = Workbench::new(*self, &starts[job / 2], self.seed, work);
            bench.first_descent(job.is_multiple_of(2));
            (bench.best.take().unwrap_or_else(|| self.plain(&starts[job / 2])), job / 2)
        };
        let mut drafts: Vec<(Draft, usize)> = (0..2 * starts.len()).into_par_iter().map(descend).collect();
        drafts.sort_by_key(|(draft, _)| draft.cost);
        drafts
    }

    /// The search at quick effort, from one or more versions of a program.
    pub fn quick(&self, starts: &[Draft]) -> Field {
        let nodes = starts[0].tree.expr_count() as u64;
        let work = (35 * MILLISECOND + nodes * 15_000) / starts.len().min(2) as u64;
        let (drafts, ranks): (Vec<Draft>, Vec<usize>) = self.descend(starts, work).into_iter().unzip();
        Field { drafts, start: starts[ranks[0]].clone() }
    }

    /// Improves on the result of the effort below, with `share` per cent of the usual work.
    ///
    /// A small cart whose check takes long, by its `fuel`, gets less, so that its build takes about as long as any other.
    pub fn improve(&self, field: &mut Field, effort: Effort, share: u64, fuel: u64) {
        let nodes = field.drafts[0].tree.expr_count() as u64;
        let (chains, rounds, times) = if effort == Effort::Max { (8, 6, 400) } else { (2, 3, 100) };
        let least = 1600 - (fuel * 3 / 2 / MILLISECOND).saturating_sub(300).min(850);
        let whole = (least + nodes.saturating_sub(1300) * 3).min(6000).min(nodes * 30) * MILLISECOND;
        let (work, drafts) = (whole / 100 * times / 100 * share, &mut field.drafts);
        if effort == Effort::Normal {
            // The quick search of a large cart was cut short.
            let again = self.descend(std::slice::from_ref(&field.start), work / 4);
            drafts.extend(again.into_iter().map(|(draft, _)| draft));
        }
        let done = AtomicU64::new(0);
        for round in 0..rounds {
            drafts.sort_by_key(|draft| draft.cost);
            drafts.dedup_by_key(|draft| draft.cost);
            // The first round gives the runners-up a chance. Later ones all start from the best.
            let starts =
                drafts.iter().filter(|draft| round == 0 && draft.cost < drafts[0].cost * 21 / 20).count().max(1);
            let improve = |chain: usize| {
                let stream = 1 + (effort as u64 * 64 + round as u64) * 64 + chain as u64;
                let seed = self.seed ^ stream.wrapping_mul(0x9e37_79b9_7f4a_7c15);
                let mut bench = Workbench::new(*self, &drafts[chain % starts], seed, work / rounds as u64);
                bench.anneal(round, rounds, &|more, size| {
                    let done = (done.fetch_add(more, Ordering::Relaxed) + more) as f32 / (work * chains as u64) as f32;
                    self.progress
                        .inspect(|report| report(Progress { done: done.min(1.0), best: drafts[0].size.min(size) }));
                });
                bench.best
            };
            let improved: Vec<Draft> = (0..chains).into_par_iter().filter_map(improve).collect();
            drafts.extend(improved);
        }
        drafts.sort_by_key(|draft| draft.cost);
    }
}

/// The candidates so far.
#[derive(Clone)]
pub struct Field {
    /// The best comes first.
    pub drafts: Vec<Draft>,
    /// The start that did best.
    start: Draft,
}

impl Field {
    pub fn absorb(&mut self, other: Self) {
        if other.drafts[0].cost < self.drafts[0].cost {
            self.start = other.start;
        }
        self.drafts.extend(other.drafts);
        self.drafts.sort_by_key(|draft| draft.cost);
    }

    pub fn of(draft: Draft) -> Self {
        Self { start: draft.clone(), drafts: vec![draft] }
    }
}

/// A draft of `tree` as it stands.
pub fn start(tree: &Tree, measure: Measure) -> Draft {
    Draft::of(tree, measure)
}
