//! Runs rewrites on a tree, and keeps them from using facts that earlier edits have made stale.
//!
//! Analysis costs far more than an edit, so one analysis serves many edits. Each kept edit marks the nodes, variables
//! and functions that it touched. A rewrite that asks about any of those is told nothing, and its edit is dropped.

mod areas;
mod build;
mod calls;
mod footprint;
mod logic;
mod matching;
mod order;
mod query;
mod stale;

use std::cell::{Cell, OnceCell};
use std::ops::Index;

use self::footprint::Footprint;
pub use self::matching::Matcher;
use self::matching::Twins;
use self::stale::Stale;
use super::formulas::Found;
use super::{Propose, Reach, Rewrite};
use crate::analysis::{self, Facts, Interest, Interference};
use crate::size::Measure;
use crate::syntax::printer::{Layout, Printer};
use crate::syntax::*;

/// Where a rewrite is tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Site {
    Expr(ExprId),
    Stmt(StmtId),
    Var(VarId),
    Func(FuncId),
    Cart,
}

/// What the edits are for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Goal {
    pub measure: Measure,
    /// The output has no data sections, so their memory starts as zeros.
    pub is_blank: bool,
}

/// The facts of one state of the tree, and what has changed since.
struct Known {
    facts: Facts,
    stale: Stale,
    interference: OnceCell<Interference>,
    twins: OnceCell<Twins>,
    /// For each table, the expressions that may index it.
    accesses: OnceCell<Vec<Vec<ExprId>>>,
}

pub struct Editor {
    tree: Tree,
    known: Known,
    /// The sites for each kind of [`Propose`].
    sites: [Vec<Site>; 5],
    goal: Goal,
    printer: Printer,
    layout: Layout,
    formulas: Found,
    work: u64,
}

/// An edit that is in the tree but is neither kept nor undone yet.
#[must_use]
pub struct Pending {
    mark: Mark,
    rewrite: &'static Rewrite,
    /// Boxed, as nearly every attempt is declined and should be cheap to return.
    footprint: Box<Footprint>,
}

impl Pending {
    pub fn rewrite(&self) -> &'static Rewrite {
        self.rewrite
    }
}

pub enum Attempt {
    Made(Pending),
    Declined,
    /// It needs fresh facts here.
    Stale,
    /// It needs fresh facts anywhere.
    Blocked,
}

impl Editor {
    pub fn new(tree: &Tree, goal: Goal) -> Self {
        let tree = tree.compacted();
        let facts = Facts::of(&tree);
        let mut sites = [Vec::new(), Vec::new(), Vec::new(), Vec::new(), vec![Site::Cart]];
        for &node in &facts.shape.nodes {
            match node {
                Node::Expr(expr) => sites[0].push(Site::Expr(expr)),
                Node::Stmt(stmt) => sites[1].push(Site::Stmt(stmt)),
                Node::Block(_) => {}
            }
        }
        sites[2].extend(tree.vars().map(Site::Var));
        sites[3].extend(facts.shape.functions.iter().map(|&(func, _)| Site::Func(func)));
        let known = Known {
            stale: Stale::new(&tree),
            facts,
            interference: OnceCell::new(),
            twins: OnceCell::new(),
            accesses: OnceCell::new(),
        };
        let work = known.facts.work;
        Self {
            tree,
            known,
            sites,
            goal,
            printer: Printer::reusing(),
            layout: Layout::default(),
            formulas: Found::default(),
            work,
        }
    }

    /// Starts again from another tree.
    pub fn reset(&mut self, tree: &Tree) {
        *self = Self { formulas: std::mem::take(&mut self.formulas), ..Self::new(tree, self.goal) };
    }

    pub fn tree(&self) -> &Tree {
        &self.tree
    }

    /// The tree, for changes of name and style, which no fact depends on.
    pub fn spelling(&mut self) -> &mut Tree {
        self.printer.forget_from(0);
        &mut self.tree
    }

    /// The printed tree.
    pub fn text(&mut self, layout: Layout) -> &[u8] {
        if std::mem::replace(&mut self.layout, layout) != layout {
            self.printer.forget_from(0);
        }
        let text = self.printer.print(&self.tree, layout);
        debug_assert_eq!(text, Printer::default().print(&self.tree, layout), "an edit was outside its footprint");
        self.work += 1200 + text.len() as u64 / 2;
        text
    }

    fn forget_text(&mut self, footprint: &Footprint) {
        footprint.around.iter().for_each(|&stmt| self.printer.forget(stmt));
        self.printer.forget_from(if footprint.is_renaming { 0 } else { self.tree.stmt_count() });
    }

    /// About how many nanoseconds the attempts since the last call took, counted from what they did.
    pub fn take_work(&mut self) -> u64 {
        std::mem::take(&mut self.work)
    }

    /// The work that one analysis of the tree takes.
    pub fn analysis_work(&self) -> u64 {
        self.known.facts.work
    }

    pub fn is_fresh(&self) -> bool {
        self.known.stale.is_clear()
    }

    /// Analyses the tree again if it has changed. Every id may change.
    pub fn refresh(&mut self) {
        if !self.is_fresh() {
            let work = self.work;
            // The old facts can be too large to hold beside the new.
            self.known.facts.live = analysis::Liveness::default();
            let tree = std::mem::take(&mut self.tree);
            self.reset(&tree);
            self.work += work;
        }
    }

    /// The tree must be freshly analysed.
    pub fn interference(&self) -> &Interference {
        assert!(self.is_fresh());
        self.known.interference.get_or_init(|| Interference::of(&self.tree, &self.known.facts))
    }

    pub fn sites(&self, rewrite: &Rewrite) -> &[Site] {
        &self.sites[match rewrite.propose {
            Propose::Expr(_) => 0,
            Propose::Stmt(_) => 1,
            Propose::Var(_) => 2,
            Propose::Func(_) => 3,
            Propose::Cart(_) => 4,
        }]
    }

    /// Tries one variant of a rewrite. Also tells how many variants it has at this site, as far as it got.
    pub fn attempt(&mut self, rewrite: &'static Rewrite, site: Site, variant: u32) -> (Attempt, u32) {
        let (stale, tree) = (&self.known.stale, &mut self.tree);
        let span = match site {
            _ if !self.known.facts.is_complete => return (Attempt::Declined, 1),
            // What replaced it will be a site after the next analysis.
            Site::Expr(expr) if stale.has(expr.into()) => return (Attempt::Stale, 1),
            Site::Stmt(stmt) if stale.has(stmt.into()) => return (Attempt::Stale, 1),
            Site::Expr(expr) => tree.expr_note(expr).span,
            Site::Stmt(stmt) => tree.stmt_note(stmt).span,
            _ => Span::default(),
        };
        let mark = tree.mark();
        let mut cx = Cx {
            tree,
            known: &self.known,
            formulas: &self.formulas,
            is_stale: Cell::new(false),
            steps: Cell::new(0),
            variant,
            variants: 1,
            span,
            measure: self.goal.measure,
            is_blank: self.goal.is_blank,
        };
        let made = match (rewrite.propose, site) {
            (Propose::Expr(propose), Site::Expr(expr)) => propose(&mut cx, expr),
            (Propose::Stmt(propose), Site::Stmt(stmt)) => propose(&mut cx, stmt),
            (Propose::Var(propose), Site::Var(var)) => propose(&mut cx, var),
            (Propose::Func(propose), Site::Func(func)) => propose(&mut cx, func),
            (Propose::Cart(propose), Site::Cart) => propose(&mut cx),
            _ => None,
        };
        let (is_stale, variants) = (cx.is_stale.get(), cx.variants);
        self.work += 20 + 14 * cx.steps.get();
        let (is_made, is_allowed) = (made.is_some() && !tree.edits_since(mark).is_empty(), stale.allows(rewrite));
        if is_made && !is_stale && is_allowed {
            let footprint = Box::new(Footprint::of(tree, &self.known.facts.shape, tree.edits_since(mark)));
            self.work += 300;
            self.forget_text(&footprint);
            return (Attempt::Made(Pending { mark, rewrite, footprint }), variants);
        }
        tree.roll_back(mark);
        let reason = if is_stale { Attempt::Stale } else { Attempt::Declined };
        (if is_made && !is_allowed { Attempt::Blocked } else { reason }, variants)
    }

    /// A number that is the same whenever the same edit is offered again.
    pub fn fingerprint(&self, edit: &Pending) -> u64 {
        matching::fingerprint(&self.tree, edit.rewrite.name, self.tree.edits_since(edit.mark))
    }

    pub fn undo(&mut self, edit: Pending) {
        self.tree.roll_back(edit.mark);
        self.forget_text(&edit.footprint);
    }

    /// Keeps an edit, unless the code that it moved is out of scope where it landed.
    pub fn keep(&mut self, edit: Pending) -> bool {
        let moves_code = self.tree.edits_since(edit.mark).iter().any(|&undo| match undo {
            Undo::Var(var, before) => (before.kind == VarKind::Local) != (self.tree[var].kind == VarKind::Local),
            _ => edit.rewrite.reach != Reach::InPlace,
        });
        let may_break_scopes = moves_code || self.known.facts.shape.has_env;
        let Footprint { around, within, is_everywhere, .. } = &*edit.footprint;
        let visited = Cell::new(0);
        let interest = |stmt: StmtId| match around.binary_search(&stmt) {
            _ if *is_everywhere || !self.known.facts.shape.has(stmt.into()) || within.binary_search(&stmt).is_ok() => {
                Interest::Whole
            }
            Ok(_) => Interest::Part,
            Err(_) => Interest::None,
        };
        let is_well_formed = !may_break_scopes
            || analysis::is_well_formed(&self.tree, &|stmt| {
                visited.set(visited.get() + 1);
                interest(stmt)
            });
        debug_assert_eq!(
            is_well_formed,
            analysis::is_well_formed(&self.tree, &|_| Interest::Whole),
            "{}",
            edit.rewrite.name
        );
        self.work += (8 * visited.get()).max(3000);
        if !is_well_formed {
            self.undo(edit);
            return false;
        }
        self.known.stale.record(&mut self.tree, &self.known.facts, edit.mark, edit.rewrite);
        self.tree.commit();
        true
    }
}

/// What a rewrite sees: the tree to edit, and the facts as they were before it began.
///
/// A rewrite asks all its questions before its first edit. If it then declines, its edits are undone.
pub struct Cx<'a> {
    pub tree: &'a mut Tree,
    known: &'a Known,
    pub(super) formulas: &'a Found,
    is_stale: Cell<bool>,
    /// How many questions have been asked and nodes visited.
    steps: Cell<u64>,
    variant: u32,
    variants: u32,
    /// The span that new nodes get.
    pub span: Span,
    pub measure: Measure,
    /// See [`Goal`].
    pub is_blank: bool,
}

impl Cx<'_> {
    /// Picks one of `count` ways to go on. The search tries the others.
    pub fn choose(&mut self, count: usize) -> usize {
        let count = count.max(1) as u32;
        let choice = self.variant % count;
        self.variant /= count;
        self.variants = self.variants.saturating_mul(count);
        choice as usize
    }

    pub fn either(&mut self) -> bool {
        self.choose(2) == 1
    }

    pub fn pick<T: Copy>(&mut self, options: &[T]) -> Option<T> {
        options.get(self.choose(options.len())).copied()
    }
}

impl<T> Index<T> for Cx<'_>
where
    Tree: Index<T>,
{
    type Output = <Tree as Index<T>>::Output;

    fn index(&self, id: T) -> &Self::Output {
        &self.tree[id]
    }
}

/// Declines unless `condition` holds.
pub fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}
