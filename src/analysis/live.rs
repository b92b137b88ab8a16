//! Where each variable's value may still be read, across calls, frames and coroutines.
//!
//! First each function is summed up as the variables that it reads before writing and those that it may leave
//! unwritten. Then what is live after each call flows into the callee, so callers do not mix.

use super::bits::{self, Rows};
use super::flow::{Flow, Op, Site};
use super::{CallGraph, Shape, Values};
use crate::syntax::*;

#[derive(Default)]
pub struct Liveness {
    pub(super) flow: Flow,
    /// For each run, at its start: the variables read before they are written, and those that can reach the
    /// function's end unwritten.
    exposed: Rows,
    passed: Rows,
    /// For each function, the variables that are live after some call of it.
    after_calls: Rows,
    /// For each function, its locals that no other function sees. Every call has its own.
    private: Rows,
    /// The variables that are always taken to be live.
    volatile: Vec<u64>,
    /// The variables that are live when a coroutine starts or stops running, which an error can make it do anywhere.
    switched: Vec<u64>,
    guarded: Vec<bool>,
}

impl Liveness {
    pub(super) fn of(tree: &Tree, shape: &Shape, values: &Values, calls: &CallGraph) -> Self {
        let (flow, vars) = (Flow::of(tree, shape, values, calls), tree.var_count());
        let (per_run, per_function) = (Rows::new(flow.runs.len(), vars), Rows::new(tree.func_count(), vars));
        let mut live = Self {
            flow,
            exposed: per_run.clone(),
            passed: per_run,
            volatile: per_function.blank(),
            switched: per_function.blank(),
            private: per_function.clone(),
            after_calls: per_function,
            guarded: (0..tree.func_count() as u32).map(|func| calls.is_guarded(FuncId(func))).collect(),
        };
        for var in tree.vars() {
            let usage = shape.usage(var);
            let is_shared = usage.captured && !shape.is_single(var);
            let is_called_back =
                tree[var].kind == VarKind::Local && tree[var].naming == Naming::Kept && shape.is_single(var);
            if is_shared || is_called_back || values.is_exposed(var) || tree[var].kind == VarKind::Env {
                bits::insert(&mut live.volatile, var.index());
            } else if let Some((_, func)) = usage.declaration.filter(|_| !usage.captured) {
                bits::insert(live.private.row_mut(func.index()), var.index());
            }
        }
        loop {
            live.sum_up(&calls.order);
            if !live.spread(&calls.order) {
                return live;
            }
        }
    }

    fn entry(&self, func: FuncId) -> usize {
        self.flow.functions[func.index()].start as usize
    }

    /// The variables that a call may leave unwritten.
    fn passed_by(&self, site: &Site, passed: &mut [u64]) {
        passed.fill(if site.is_certain { 0 } else { !0 });
        for &func in &site.functions {
            bits::unite(passed, self.passed.row(self.entry(func)));
            bits::unite(passed, self.private.row(func.index()));
        }
    }

    /// Turns what is live after `op` into what is live before it. `scratch` ends as what a call passes.
    #[inline]
    fn step_back(&self, op: Op, live: &mut [u64], scratch: &mut [u64]) {
        match op {
            Op::Use(var, _) => bits::insert(live, var.index()),
            Op::Def(var, _) => bits::remove(live, var.index()),
            Op::Call(site) => {
                let site = &self.flow.sites[site as usize];
                self.passed_by(site, scratch);
                bits::intersect(live, scratch);
                self.add_reads(site, live);
            }
            Op::Jump(_) | Op::Branch(_) | Op::Return => {}
        }
    }

    fn add_reads(&self, site: &Site, live: &mut [u64]) {
        site.functions.iter().for_each(|&func| _ = bits::unite(live, self.exposed.row(self.entry(func))));
        if site.resumes {
            bits::unite(live, &self.switched);
        }
    }

    fn sum_up(&mut self, order: &[FuncId]) {
        let (mut exposed, mut passed, mut scratch) = (self.exposed.blank(), self.exposed.blank(), self.exposed.blank());
        // For each function, when it was last summed up and when its sum last grew.
        let mut stamps = vec![(0, 0); self.flow.functions.len()];
        let (mut clock, mut any_grew) = (0, true);
        while std::mem::take(&mut any_grew) {
            for &func in order {
                let summed = stamps[func.index()].0;
                if summed > 0
                    && !self
                        .sites_in(func)
                        .flat_map(|site| &site.functions)
                        .any(|callee| stamps[callee.index()].1 >= summed)
                {
                    continue;
                }
                clock += 1;
                stamps[func.index()].0 = clock;
                let (runs, mut again) = (self.flow.functions[func.index()].clone(), true);
                let loops = runs.clone().any(|run| self.flow.runs[run as usize].next.iter().any(|&next| next <= run));
                while std::mem::take(&mut again) {
                    for at in runs.clone().rev().map(|at| at as usize) {
                        self.sum_up_run(at, &mut exposed, &mut passed, &mut scratch);
                        let grew = bits::unite(self.exposed.row_mut(at), &exposed)
                            | bits::unite(self.passed.row_mut(at), &passed);
                        again |= grew && loops;
                        if grew && at == runs.start as usize {
                            (stamps[func.index()].1, any_grew) = (clock, true);
                        }
                    }
                }
            }
        }
    }

    fn sites_in(&self, func: FuncId) -> impl Iterator<Item = &Site> {
        let runs = &self.flow.functions[func.index()];
        let ops = self.flow.runs[runs.start as usize].ops.start..self.flow.runs[runs.end as usize - 1].ops.end;
        ops.filter_map(|at| {
            if let Op::Call(site) = self.flow.ops[at as usize] { Some(&self.flow.sites[site as usize]) } else { None }
        })
    }

    fn sum_up_run(&self, at: usize, exposed: &mut [u64], passed: &mut [u64], scratch: &mut [u64]) {
        let run = &self.flow.runs[at];
        exposed.fill(0);
        passed.fill(0);
        if run.returns {
            passed.iter_mut().zip(self.private.row(run.func.index())).for_each(|(word, private)| *word = !private);
        }
        for &next in &run.next {
            bits::unite(exposed, self.exposed.row(next as usize));
            bits::unite(passed, self.passed.row(next as usize));
        }
        for &op in self.flow.ops[run.ops.start as usize..run.ops.end as usize].iter().rev() {
            self.step_back(op, exposed, scratch);
            match op {
                Op::Def(var, _) => bits::remove(passed, var.index()),
                Op::Call(_) => bits::intersect(passed, scratch),
                _ => {}
            }
        }
    }

    /// Carries what is live after each call into its callees. Tells whether more is now live at a coroutine switch.
    fn spread(&mut self, order: &[FuncId]) -> bool {
        let (mut after_calls, mut switched) = (self.after_calls.clone(), self.switched.clone());
        let (mut is_due, mut wider) = (vec![true; self.flow.functions.len()], self.exposed.blank());
        while let Some(at) = order.iter().rposition(|func| is_due[func.index()]) {
            for &func in order[..=at].iter().rev() {
                if !std::mem::take(&mut is_due[func.index()]) {
                    continue;
                }
                self.after_calls.row_mut(func.index()).copy_from_slice(after_calls.row(func.index()));
                self.replay(
                    func,
                    |op| matches!(op, Op::Call(_)),
                    |op, live| {
                        let Op::Call(site) = op else { return };
                        let site = &self.flow.sites[site as usize];
                        wider.copy_from_slice(live);
                        if site.resumes || site.yields {
                            bits::unite(&mut switched, live);
                        }
                        if !site.is_certain {
                            self.add_reads(site, &mut wider);
                        }
                        for callee in &site.functions {
                            is_due[callee.index()] |= bits::unite(after_calls.row_mut(callee.index()), &wider);
                        }
                    },
                );
            }
        }
        if switched != self.switched {
            for func in order {
                switched.iter_mut().zip(self.private.row(func.index())).for_each(|(word, private)| *word &= !private);
            }
        }
        bits::unite(&mut self.switched, &switched)
    }

    /// Visits the `wanted` ops of a function, each with what is live just after it.
    pub(super) fn replay(&self, func: FuncId, wanted: impl Fn(Op) -> bool, mut visit: impl FnMut(Op, &[u64])) {
        let (mut live, mut scratch) = (self.exposed.blank(), self.exposed.blank());
        let (after, private) = (self.after_calls.row(func.index()), self.private.row(func.index()));
        for at in self.flow.functions[func.index()].clone() {
            let run = &self.flow.runs[at as usize];
            let ops = &self.flow.ops[run.ops.start as usize..run.ops.end as usize];
            let Some(first) = ops.iter().position(|&op| wanted(op)) else { continue };
            for (word, live) in live.iter_mut().enumerate() {
                let from = |&next: &u32| {
                    self.exposed.row(next as usize)[word] | self.passed.row(next as usize)[word] & after[word]
                };
                *live = run
                    .next
                    .iter()
                    .map(from)
                    .fold(if run.returns { after[word] & !private[word] } else { 0 }, |a, b| a | b);
            }
            for &op in ops[first..].iter().rev() {
                if wanted(op) {
                    visit(op, &live);
                }
                self.step_back(op, &mut live, &mut scratch);
            }
        }
    }

    /// The variables that count as live throughout `func`, whatever [`Self::replay`] says.
    pub(super) fn always_live_in(&self, func: FuncId) -> Vec<u64> {
        let mut live = self.volatile.clone();
        if self.guarded[func.index()] {
            bits::unite(&mut live, &self.switched);
        }
        live
    }

    /// Whether it may be read or written in ways that the flow of control does not show.
    pub fn is_volatile(&self, var: VarId) -> bool {
        bits::has(&self.volatile, var.index())
    }

    /// Whether a coroutine may stop or start while it is live.
    pub fn is_switched(&self, var: VarId) -> bool {
        bits::has(&self.switched, var.index())
    }

    /// Whether a call reads `var` before writing it, and whether it may leave it unwritten.
    pub(super) fn across(&self, site: &Site, var: VarId) -> (bool, bool) {
        let any = |rows: &Rows| site.functions.iter().any(|&func| bits::has(rows.row(self.entry(func)), var.index()));
        let is_private = site.functions.iter().any(|func| bits::has(self.private.row(func.index()), var.index()));
        (
            any(&self.exposed) || site.resumes && self.is_switched(var),
            !site.is_certain || is_private || any(&self.passed),
        )
    }

    /// Whether `var` is live just before the op at `at`.
    pub(super) fn before_op(&self, at: u32, var: VarId) -> bool {
        let run = &self.flow.runs[self.flow.run_of[at as usize] as usize];
        if self.is_volatile(var) || self.guarded[run.func.index()] && self.is_switched(var) {
            return true;
        }
        for &op in &self.flow.ops[at as usize..run.ops.end as usize] {
            match op {
                Op::Use(used, _) if used == var => return true,
                Op::Def(defined, _) if defined == var => return false,
                Op::Call(site) => match self.across(&self.flow.sites[site as usize], var) {
                    (true, _) => return true,
                    (_, false) => return false,
                    _ => {}
                },
                _ => {}
            }
        }
        let has = |rows: &Rows, row: usize| bits::has(rows.row(row), var.index());
        let is_wanted_after = has(&self.after_calls, run.func.index()) && !has(&self.private, run.func.index());
        run.returns && is_wanted_after
            || run
                .next
                .iter()
                .any(|&next| has(&self.exposed, next as usize) || is_wanted_after && has(&self.passed, next as usize))
    }

    /// Whether the value that a global starts with may be read.
    pub fn at_start(&self, var: VarId) -> bool {
        self.is_volatile(var) || bits::has(self.exposed.row(self.entry(Tree::MAIN)), var.index())
    }

    pub fn before(&self, stmt: StmtId, var: VarId) -> bool {
        self.flow.stmts[stmt.index()].is_none_or(|(first, _)| self.before_op(first, var))
    }

    /// Whether `var` is live where control goes on after `stmt`, if it does.
    pub fn after(&self, stmt: StmtId, var: VarId) -> bool {
        self.flow.stmts[stmt.index()].is_none_or(|(_, end)| self.before_op(end, var))
    }

    /// Whether no value of `var` passes into or out of a call of `func`.
    pub fn is_scratch_in(&self, func: FuncId, var: VarId) -> bool {
        !self.flow.functions[func.index()].is_empty()
            && !self.is_volatile(var)
            && !self.is_switched(var)
            && !bits::has(self.exposed.row(self.entry(func)), var.index())
            && !bits::has(self.after_calls.row(func.index()), var.index())
    }

    /// Whether a local of `func` is live across a call that `matters`, given the callees and whether it yields.
    pub fn is_live_across(&self, func: FuncId, var: VarId, matters: impl Fn(&[FuncId], bool) -> bool) -> bool {
        let mut found = false;
        let is_wanted = |op| {
            matches!(op, Op::Call(site) if {
                let site = &self.flow.sites[site as usize];
                matters(&site.functions, site.yields)
            })
        };
        self.replay(func, is_wanted, |_, live| found |= bits::has(live, var.index()));
        found
    }
}
