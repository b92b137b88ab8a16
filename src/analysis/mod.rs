//! What can be proved about a whole program. Every rewrite takes its facts from here.
//!
//! Facts hold for every run in which the source raises no uncaught error, up to that error.

mod bits;
mod calls;
mod effects;
mod flow;
mod interference;
mod live;
mod memory;
mod places;
mod range;
mod scopes;
mod shape;
mod value;
mod values;
mod webs;

pub use calls::CallGraph;
pub use effects::Effects;
pub use interference::Interference;
pub use live::Liveness;
pub use memory::region;
pub use places::Places;
pub use range::Range;
pub use scopes::{Interest, is_well_formed};
pub use shape::{Shape, Usage};
pub use value::{Kinds, Object, Set, Value};
pub use values::{Callees, TableFacts, Values, constant_call, is_harmless_text};
pub use webs::webs;

use crate::syntax::Tree;

/// Everything that is known about one state of a tree.
pub struct Facts {
    pub shape: Shape,
    /// If not, the analysis gave up, and nothing but the shape may be relied on.
    pub is_complete: bool,
    pub values: Values,
    pub calls: CallGraph,
    pub live: Liveness,
    /// About how many nanoseconds all this took, counted from what was done.
    pub work: u64,
    summaries: effects::Summaries,
}

impl Facts {
    pub fn of(tree: &Tree) -> Self {
        let shape = Shape::of(tree);
        let mut solver = values::Solver::new(tree, &shape);
        solver.solve();
        // A variable's first value counts only if it can be read, which depends on the calls, which depend on values.
        let (calls, live) = loop {
            let calls = CallGraph::of(tree, &shape, solver.values());
            let live = Liveness::of(tree, &shape, solver.values(), &calls);
            if !solver.admit_first_values(&live) {
                break (calls, live);
            }
        };
        let (is_complete, values) = (!solver.has_given_up(), solver.finish());
        let work =
            10_000 + 40 * values.steps + (150 + (tree.var_count() as u64 / 8).min(150)) * shape.nodes.len() as u64;
        let mut facts = Self { values, shape, calls, live, is_complete, work, summaries: Default::default() };
        facts.summaries = effects::Summaries::of(tree, &facts);
        facts
    }
}

#[cfg(test)]
mod tests;
