//! Estimates a candidate's CPU cost without running it, from how often each statement of the source ran.
//!
//! This only steers the search. Whether the result keeps its limit is decided by running it.

use rustc_hash::FxHashMap;

use crate::builtins::Builtin;
use crate::console::{Profile, cycles};
use crate::syntax::*;

/// Counts of runs are in fractions of this.
const ONCE: u64 = 256;

pub struct CpuLimit {
    /// For each offset in the source, how often the innermost statement there runs in the heaviest frame.
    runs: Vec<u64>,
    /// The most that the estimate may come to.
    most: u64,
}

impl CpuLimit {
    /// The limit for a source with this profile, using `share` per cent of the room that it has to grow.
    /// A source with room to take several times as long needs none.
    pub fn new(source: &Tree, profile: &Profile, share: i64) -> Option<Self> {
        let allowed = (profile.budget * 9 / 10).max(profile.peak * 21 / 20);
        if profile.peak * 6 < allowed && share > 50 {
            return None;
        }
        let mut spans: Vec<&(Span, f32)> = profile.runs.iter().collect();
        spans.sort_by_key(|(span, _)| (span.start, std::cmp::Reverse(span.end)));
        let mut runs = vec![0; spans.iter().map(|(span, _)| span.end as usize).max().unwrap_or(0)];
        for (span, count) in spans {
            runs[span.range()].fill((count * ONCE as f32) as u64);
        }
        let mut limit = Self { runs, most: 0 };
        let room = ((allowed - profile.peak) * ONCE) as i64 * share / 100;
        limit.most = limit.estimate(source).saturating_add_signed(room);
        Some(limit)
    }

    /// How far a tree is over the limit, in cycles.
    pub fn excess(&self, tree: &Tree) -> u64 {
        self.estimate(tree).saturating_sub(self.most).div_ceil(ONCE)
    }

    fn estimate(&self, tree: &Tree) -> u64 {
        let mut estimate = Estimate { tree, limit: self, helpers: FxHashMap::default(), total: 0 };
        estimate.block(Tree::ROOT, u64::MAX);
        estimate.total
    }
}

struct Estimate<'a> {
    tree: &'a Tree,
    limit: &'a CpuLimit,
    /// The cost of each function that the compiler made up, which is charged to its calls.
    helpers: FxHashMap<VarId, u64>,
    total: u64,
}

impl Estimate<'_> {
    /// A block's statements run at most `most` times each, and none more often than the one before it.
    fn block(&mut self, block: BlockId, mut most: u64) -> u64 {
        let mut first = None;
        for &stmt in &self.tree[block] {
            let span = self.tree.stmt_note(stmt).span;
            if matches!(self.tree[stmt], Stmt::Label(_)) {
                most = u64::MAX;
                continue;
            }
            let counted = self.limit.runs.get(span.start as usize).filter(|_| !span.is_empty());
            let runs = counted.map_or(if most == u64::MAX { 0 } else { most }, |&runs| runs.min(most));
            first.get_or_insert(runs);
            // Code that was moved in from somewhere colder says nothing about what follows it.
            most = if most == u64::MAX && counted.is_some() && runs > 0 { runs } else { most };
            self.stmt(stmt, runs);
        }
        first.unwrap_or(0)
    }

    fn stmt(&mut self, id: StmtId, runs: u64) {
        let tree = self.tree;
        if let Stmt::Assign(targets, values) = tree[id]
            && let (&[target], &[value]) = (&tree[targets], &tree[values])
            && let (Expr::Var(var), Expr::Function(func)) = (tree[target], tree[value])
            && tree.expr_note(value).span.is_empty()
            && tree[var].naming == Naming::Free
        {
            let mut cost = cycles::RETURN as u64;
            tree.walk(tree[func].body, &mut |node| {
                cost += if let Node::Expr(expr) = node { self.own_cost(expr) } else { 0 };
                true
            });
            self.helpers.insert(var, cost);
            return;
        }
        let is_loop = matches!(tree[id], Stmt::While(..) | Stmt::Repeat(..) | Stmt::For(..) | Stmt::ForIn(..));
        let (mut own, mut passes) = (0, 0);
        tree.children(id.into(), |child| match child {
            Node::Block(block) => passes = self.block(block, if is_loop { u64::MAX } else { runs }),
            Node::Expr(expr) => own += self.expr(expr),
            Node::Stmt(_) => {}
        });
        let branch = cycles::BRANCH as u64;
        self.total += match tree[id] {
            Stmt::While(..) | Stmt::Repeat(..) => (own + branch) * runs.max(passes),
            Stmt::For(..) => own * runs + branch * passes,
            Stmt::ForIn(_, values, _) => own * runs + passes * if values.len() == 1 { 6 * branch } else { 3 * branch },
            Stmt::Compound(op, target, _) => (own + self.own_cost(target) + operator_cost(op)) * runs,
            Stmt::If(..) | Stmt::Goto(_) | Stmt::Break => (own + branch) * runs,
            Stmt::Return(values) => (own + (cycles::RETURN * (1 + values.len())) as u64) * runs,
            _ => own * runs,
        };
    }

    fn expr(&mut self, id: ExprId) -> u64 {
        if let Expr::Function(func) = self.tree[id] {
            self.block(self.tree[func].body, u64::MAX);
        }
        let mut cost = self.own_cost(id);
        self.tree.operands(id, |operand| cost += self.expr(operand));
        cost
    }

    fn own_cost(&self, id: ExprId) -> u64 {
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
                    Expr::Var(var) => {
                        self.helpers.get(&var).map_or(0, |&cost| cost as usize)
                            + usize::from(tree.name(var) == Builtin::Split.name().as_bytes()) * 40
                    }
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
