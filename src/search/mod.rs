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

pub use self::cpu::CpuLimit;
use self::draft::Workbench;
pub use self::draft::{Draft, Saving, Step};
pub use self::names::with_distinct_names;
use crate::rewrite::{Rewrite, Role};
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

#[derive(Clone, Copy)]
pub struct Search<'a> {
    pub measure: Measure,
    pub seed: u64,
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
    fn is_stopped(&self) -> bool {
        self.stop.is_some_and(|stop| stop.load(Ordering::Relaxed))
    }

    fn allows(&self, rewrite: &Rewrite) -> bool {
        !self.banned.contains(&rewrite.name)
    }

    /// The program with short names and nothing else changed.
    pub fn plain(&self, draft: &Draft) -> Draft {
        let mut bench = Workbench::new(*self, draft, 0, u64::MAX);
        bench.name_afresh();
        bench.draft()
    }

    /// Folds constants and removes what is dead, so that it is clear what data the program can reach.
    pub fn simplified(&self, draft: &Draft) -> Draft {
        let mut bench = Workbench::new(*self, draft, 0, u64::MAX);
        bench.descend(&[Role::Always], &[]);
        bench.draft()
    }

    /// One greedy pass from each start, with and without first laying its structure bare. The best comes first.
    pub fn quick(&self, starts: &[Draft]) -> Vec<Draft> {
        let jobs: Vec<(&Draft, bool)> = starts.iter().flat_map(|start| [(start, true), (start, false)]).collect();
        let mut drafts: Vec<Draft> = jobs
            .into_par_iter()
            .map(|(start, opens)| {
                let nodes = start.tree.expr_count() as u64;
                let mut bench = Workbench::new(
                    *self,
                    start,
                    self.seed,
                    (20 * MILLISECOND + nodes * 60_000).min(20_000 * MILLISECOND),
                );
                bench.first_descent(opens);
                bench.best.take().unwrap_or_else(|| self.plain(start))
            })
            .collect();
        drafts.sort_by_key(|draft| draft.cost);
        drafts
    }

    /// Improves on `drafts`, which are the results of a lower effort with the best first.
    pub fn anneal(&self, mut drafts: Vec<Draft>, effort: Effort) -> Vec<Draft> {
        let nodes = drafts[0].tree.expr_count() as u64;
        let (chains, rounds, share) = if effort == Effort::Max { (8, 6, 4) } else { (2, 3, 1) };
        let work = (1500 * MILLISECOND + nodes * 2_000_000)
            .clamp(2200 * MILLISECOND, 17_000 * MILLISECOND)
            .min(nodes * 30 * MILLISECOND)
            * share;
        let done = AtomicU64::new(0);
        for round in 0..rounds {
            // The first round gives the runners-up a chance. Later ones all start from the best.
            let starts = if round == 0 {
                drafts.iter().filter(|draft| draft.cost < drafts[0].cost * 17 / 16).count()
            } else {
                1
            };
            let best = drafts[0].size;
            let improve = |chain: usize| {
                let seed = self.seed
                    ^ (1 + (effort as u64 * 64 + round as u64) * 64 + chain as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
                let mut bench = Workbench::new(*self, &drafts[chain % starts], seed, work / rounds as u64);
                bench.anneal(round, rounds, &|more, size| {
                    let done = (done.fetch_add(more, Ordering::Relaxed) + more) as f32 / (work * chains as u64) as f32;
                    self.progress.inspect(|report| report(Progress { done: done.min(1.0), best: best.min(size) }));
                });
                bench.best
            };
            let improved: Vec<Draft> = (0..chains).into_par_iter().filter_map(improve).collect();
            drafts.extend(improved);
            drafts.sort_by_key(|draft| draft.cost);
            drafts.truncate(chains);
        }
        drafts
    }
}

/// A draft of `tree` as it stands.
pub fn start(tree: &Tree, measure: Measure) -> Draft {
    Draft::of(tree, measure)
}
