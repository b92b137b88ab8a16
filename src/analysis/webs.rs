//! Splits a variable's occurrences into webs: groups between which no value passes.

use rustc_hash::FxHashMap;

use super::Facts;
use super::flow::Op;
use crate::syntax::*;

/// Joins places where the variable is live.
struct Groups(Vec<usize>);

impl Groups {
    fn find(&mut self, mut item: usize) -> usize {
        while self.0[item] != item {
            self.0[item] = self.0[self.0[item]];
            item = self.0[item];
        }
        item
    }

    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.find(a), self.find(b));
        self.0[a.max(b)] = a.min(b);
    }
}

/// The webs of a global, other than the one that its first value belongs to, or else the first in the text.
pub fn webs(tree: &Tree, facts: &Facts, var: VarId) -> Vec<Vec<ExprId>> {
    let (live, flow, usage) = (&facts.live, &facts.live.flow, facts.shape.usage(var));
    if live.is_volatile(var) || live.is_switched(var) {
        return Vec::new();
    }
    let occurrences: Vec<ExprId> = usage.writes.iter().chain(&usage.reads).copied().collect();
    let mut users: Vec<FuncId> =
        occurrences.iter().map(|&expr| facts.shape.func_of(facts.shape.stmt_of(expr))).collect();
    users.sort_unstable();
    users.dedup();
    let touches = |func: FuncId| users.iter().any(|&user| user == func || facts.calls.reaches(func, user));

    // An item for the start of each run, the end of each function, and each occurrence.
    let (first_exit, first_occurrence) = (flow.runs.len(), flow.runs.len() + tree.func_count());
    let mut groups = Groups((0..first_occurrence + occurrences.len()).collect());
    let item_of: FxHashMap<ExprId, usize> = occurrences.iter().copied().zip(first_occurrence..).collect();
    let entry = |func: FuncId| flow.functions[func.index()].start as usize;
    let is_live_at = |run: usize| live.before_op(flow.runs[run].ops.start, var);
    for &func in facts.calls.order.iter().filter(|&&func| func == Tree::MAIN || touches(func)) {
        for at in flow.functions[func.index()].clone().map(|at| at as usize) {
            let (run, mut current) = (&flow.runs[at], at);
            for op in run.ops.clone() {
                match flow.ops[op as usize] {
                    Op::Use(used, Some(expr)) if used == var => groups.join(current, item_of[&expr]),
                    Op::Def(defined, Some(expr)) if defined == var => current = item_of[&expr],
                    Op::Call(site) => {
                        let site = &flow.sites[site as usize];
                        let (is_live_before, is_live_after) = (live.before_op(op, var), live.before_op(op + 1, var));
                        let (is_read, is_passed) = live.across(site, var);
                        let next = groups.0.len();
                        groups.0.push(next);
                        if is_passed && is_live_after {
                            groups.join(current, next);
                        }
                        for &callee in site.functions.iter().filter(|&&callee| touches(callee)) {
                            if is_live_before && is_live_at(entry(callee)) {
                                groups.join(current, entry(callee));
                            }
                            if is_live_after {
                                groups.join(next, first_exit + callee.index());
                            }
                            if is_read && !site.is_certain {
                                groups.join(current, first_exit + callee.index());
                            }
                        }
                        current = next;
                    }
                    Op::Return if live.before_op(op, var) => groups.join(current, first_exit + func.index()),
                    _ => {}
                }
            }
            run.next
                .iter()
                .filter(|&&next| is_live_at(next as usize))
                .for_each(|&next| groups.join(current, next as usize));
        }
    }
    let kept = groups.find(if live.at_start(var) { entry(Tree::MAIN) } else { first_occurrence });
    let mut webs: indexmap::IndexMap<usize, Vec<ExprId>> = Default::default();
    for &expr in &occurrences {
        let group = groups.find(item_of[&expr]);
        // Code that never runs stays with the rest.
        if group != kept && facts.values.is_reached(facts.shape.func_of(facts.shape.stmt_of(expr))) {
            webs.entry(group).or_default().push(expr);
        }
    }
    webs.into_values().collect()
}
