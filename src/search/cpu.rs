//! Estimates a candidate's CPU cost without running it, from how often each statement of the source ran.
//!
//! This only steers the search. Whether the result keeps its limit is decided by running it.

use rustc_hash::FxHashMap;

use crate::builtins::Builtin;
use crate::console::{Profile, cycles};
use crate::rewrite::{Reach, Rewrite};
use crate::syntax::*;

/// Counts of runs are in fractions of this.
const ONCE: u64 = 256;
const UNBOUNDED: u64 = u64::MAX;

/// How little the search trusts its estimate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caution {
    /// The output may use most of the room that the source leaves.
    Spend,
    /// No edit may raise the estimate by more than a trifle.
    Hold,
    /// Code that runs at all is only made cheaper where it stands. A rare heavy frame hardly shows in a profile.
    Freeze,
}

pub struct CpuLimit {
    /// For each offset in the source, how often the innermost statement there runs in the heaviest frame.
    runs: Vec<u64>,
    caution: Caution,
    /// The most that the estimate may come to.
    most: u64,
    /// A change that is too small to matter.
    trifle: u64,
}

impl CpuLimit {
    /// The limit for a source with this profile. One with room to take several times as long needs none.
    pub fn new(source: &Tree, profile: &Profile, caution: Caution) -> Option<Self> {
        let allowed = (profile.budget * 9 / 10).max(profile.peak * 21 / 20);
        if profile.peak * 4 < allowed && caution == Caution::Spend {
            return None;
        }
        let mut spans: Vec<&(Span, f32)> = profile.runs.iter().collect();
        spans.sort_by_key(|(span, _)| (span.start, std::cmp::Reverse(span.end)));
        let mut runs = vec![0; spans.iter().map(|(span, _)| span.end as usize).max().unwrap_or(0)];
        for (span, count) in spans {
            runs[span.range()].fill((count * ONCE as f32).ceil() as u64);
        }
        let room = (allowed - profile.peak) * ONCE;
        let mut limit = Self { runs, caution, most: 0, trifle: room / 200 };
        limit.most = limit.estimate(source, &mut 0) + if caution == Caution::Spend { room * 2 / 3 } else { room / 8 };
        Some(limit)
    }

    /// Whether `rewrite` may take the estimate from `before` to `after`.
    pub fn allows(&self, before: u64, after: u64, rewrite: &Rewrite) -> bool {
        let fits = after <= before.max(self.most);
        match self.caution {
            Caution::Spend => fits,
            Caution::Hold => fits && after <= before + self.trifle,
            Caution::Freeze => after == before || after < before && rewrite.reach == Reach::InPlace,
        }
    }

    pub fn estimate(&self, tree: &Tree, work: &mut u64) -> u64 {
        let made_up = |&stmt: &StmtId| {
            let Stmt::Assign(targets, values) = tree[stmt] else { return None };
            let (Expr::Var(var), Expr::Function(func)) = (tree[tree[targets][0]], tree[tree[values][0]]) else {
                return None;
            };
            (tree.expr_note(tree[values][0]).span.is_empty() && tree[var].naming == Naming::Free)
                .then_some((var, (func, None)))
        };
        let mut estimate = Estimate {
            tree,
            runs: &self.runs,
            helpers: tree[Tree::ROOT].iter().filter_map(made_up).collect(),
            is_helper: false,
            steps: 0,
        };
        let total = estimate.block(Tree::ROOT, UNBOUNDED).0;
        *work += 8 * estimate.steps;
        total
    }
}

struct Estimate<'a> {
    tree: &'a Tree,
    runs: &'a [u64],
    /// The functions that the compiler made up and, once known, the cost of a call of each. It is charged to the calls.
    helpers: FxHashMap<VarId, (FuncId, Option<u64>)>,
    /// Every statement is taken to run as often as its block can.
    is_helper: bool,
    steps: u64,
}

impl Estimate<'_> {
    fn counted(&self, stmt: StmtId) -> u64 {
        // A block that the compiler made up has no count of its own.
        if let Stmt::Do(body) = self.tree[stmt]
            && let Some(&first) = self.tree[body].first()
        {
            return self.counted(first);
        }
        let span = self.tree.stmt_note(stmt).span;
        self.runs.get(span.start as usize).filter(|_| !span.is_empty()).copied().unwrap_or(0)
    }

    /// The cost of a block that runs at most `most` times, and how often it runs.
    ///
    /// Between labels, all its statements run as often as the commonest did in the source: the others may have come
    /// from somewhere colder.
    fn block(&mut self, block: BlockId, most: u64) -> (u64, u64) {
        let (tree, mut total, mut passes) = (self.tree, 0, None);
        for (at, stretch) in tree[block].split(|&stmt| matches!(tree[stmt], Stmt::Label(_))).enumerate() {
            let counted = stretch.iter().map(|&stmt| self.counted(stmt)).max().unwrap_or(0);
            let runs = if self.is_helper && most != UNBOUNDED {
                most
            } else {
                counted.min(if at == 0 { most } else { UNBOUNDED })
            };
            passes.get_or_insert(runs);
            total += stretch.iter().map(|&stmt| self.stmt(stmt, runs)).sum::<u64>();
        }
        (total, passes.unwrap_or(0))
    }

    /// How many passes a loop makes, if it is written out.
    fn passes(&self, stmt: StmtId) -> Option<u64> {
        let tree = self.tree;
        let raw = |at: Option<&ExprId>| {
            at.map_or(Some(1 << 16), |&bound| {
                if let Expr::Number(value) = tree[bound] { Some(i64::from(value.0)) } else { None }
            })
        };
        match tree[stmt] {
            Stmt::For(_, bounds, _) => {
                let [start, limit, step] = [0, 1, 2].map(|at| raw(tree[bounds].get(at)));
                u64::try_from((limit? - start?).checked_div(step?)? + 1).ok()
            }
            _ => None,
        }
    }

    fn stmt(&mut self, id: StmtId, runs: u64) -> u64 {
        let tree = self.tree;
        let is_loop = matches!(tree[id], Stmt::While(..) | Stmt::Repeat(..) | Stmt::For(..) | Stmt::ForIn(..));
        let (mut own, mut inside, mut passes) = (0, 0, 0);
        self.steps += 2;
        tree.children(id.into(), |child| match child {
            Node::Block(block) => {
                let (cost, counted) = self.block(block, if is_loop && !self.is_helper { UNBOUNDED } else { runs });
                // A loop that was made from a row of statements runs them more often than each ran.
                let spelt = self.passes(id).filter(|_| counted <= runs && counted > 0).map(|passes| passes * runs);
                passes = spelt.unwrap_or(counted);
                inside +=
                    spelt.map_or(cost, |passes| (u128::from(cost) * u128::from(passes) / u128::from(counted)) as u64);
            }
            Node::Expr(expr) => own += self.expr(expr, runs > 0 || is_loop, &mut inside),
            Node::Stmt(_) => {}
        });
        let branch = cycles::BRANCH as u64;
        inside
            + match tree[id] {
                Stmt::While(..) | Stmt::Repeat(..) => (own + branch) * runs.max(passes),
                Stmt::For(..) => own * runs + branch * passes,
                Stmt::ForIn(_, values, _) => own * runs + passes * branch * if values.len() == 1 { 6 } else { 3 },
                Stmt::Compound(op, target, _) if runs > 0 => (own + self.own_cost(target) + operator_cost(op)) * runs,
                Stmt::If(..) | Stmt::Goto(_) | Stmt::Break => (own + branch) * runs,
                Stmt::Return(values) => (own + (cycles::RETURN * (1 + values.len())) as u64) * runs,
                _ => own * runs,
            }
    }

    /// The cost of one evaluation, if it `is_run`. The functions in it are added to `inside`.
    fn expr(&mut self, id: ExprId, is_run: bool, inside: &mut u64) -> u64 {
        let tree = self.tree;
        self.steps += 1;
        match tree[id] {
            Expr::Function(func) if !self.helpers.values().any(|&(helper, _)| helper == func) => {
                *inside += self.block(tree[func].body, UNBOUNDED).0;
            }
            Expr::Binary(..) | Expr::Index(..) | Expr::Unary(..) if !is_run => return 0,
            _ => {}
        }
        let mut cost = if is_run { self.own_cost(id) } else { 0 };
        tree.operands(id, |operand| cost += self.expr(operand, is_run, inside));
        cost
    }

    fn helper_cost(&mut self, var: VarId) -> Option<u64> {
        let (func, None) = *self.helpers.get(&var)? else { return self.helpers[&var].1 };
        self.helpers.insert(var, (func, Some(0)));
        let before = std::mem::replace(&mut self.is_helper, true);
        let cost = self.block(self.tree[func].body, 1).0 + cycles::RETURN as u64;
        self.is_helper = before;
        self.helpers.insert(var, (func, Some(cost)));
        Some(cost)
    }

    fn own_cost(&mut self, id: ExprId) -> u64 {
        let tree = self.tree;
        (match tree[id] {
            Expr::Var(var) if tree[var].kind == VarKind::Local => 0,
            Expr::Var(_) => cycles::OUTER_VARIABLE,
            Expr::Index(..) => cycles::INDEX,
            Expr::Unary(..) => cycles::LIGHT_OPERATOR,
            Expr::Binary(op, ..) => return operator_cost(op),
            Expr::Table(fields) => cycles::OBJECT + fields.len() * cycles::ARGUMENT,
            Expr::Function(_) => cycles::OBJECT,
            Expr::Call(callee, args, _) | Expr::Method(callee, _, args, _) => {
                let work = match tree[callee] {
                    Expr::Var(var) if tree.name(var) == Builtin::Split.name().as_bytes() => 40,
                    Expr::Var(var) => self.helper_cost(var).unwrap_or(0) as usize,
                    _ => 0,
                };
                let text =
                    tree[args].first().and_then(|&first| tree.text(first)).filter(|_| work > 0).map_or(0, <[u8]>::len);
                cycles::CALL + args.len() * cycles::ARGUMENT + work + 2 * text
            }
            _ => 0,
        }) as u64
    }
}

fn operator_cost(op: BinOp) -> u64 {
    (match op {
        BinOp::Pow => cycles::HEAVY_OPERATOR + 16,
        BinOp::Mul | BinOp::Div | BinOp::FloorDiv | BinOp::Mod | BinOp::Concat => cycles::HEAVY_OPERATOR,
        _ if op.is_arithmetic() => cycles::LIGHT_OPERATOR,
        _ => cycles::BRANCH,
    }) as u64
}
