//! The greedy search: every edit that pays, until none does.

use super::draft::Workbench;
use super::score::Cost;
use crate::rewrite::{self, Attempt, Pending, Propose, Rewrite, Role, Site};

/// At most this many variants of a rewrite are tried at one site.
const MOST_VARIANTS: u32 = 12;
/// Passes end by themselves, unless rewrites undo each other.
const MOST_PASSES: usize = 200;

/// A tree with this many expressions may not get a turn of every rewrite in every stage.
const LARGE: usize = 1500;

enum Tried {
    Kept,
    Nothing,
    Stale,
    Blocked,
}

impl Workbench<'_> {
    pub fn free_names(&mut self) {
        rewrite::NAMING.into_iter().for_each(|rewrite| self.use_everywhere(rewrite));
    }

    pub fn use_everywhere(&mut self, rewrite: &'static Rewrite) {
        if self.search.allows(rewrite) {
            self.sweep(rewrite, false, u64::MAX);
        }
    }

    /// Simplifies, lays the structure bare if `opens`, and then takes every edit that pays.
    pub fn first_descent(&mut self, opens: bool) {
        let unmeasured: &[Role] = if opens { &[Role::Always, Role::Opens] } else { &[Role::Always] };
        let whole = std::mem::replace(&mut self.budget, u64::MAX).max(16 * self.editor.analysis_work());
        // However little work there is to spend, names are freed.
        self.free_names();
        let stages: [(&[Role], &[Role], u64); 3] = [
            (unmeasured, &[], 25),
            (unmeasured, &[Role::Shrinks], 60),
            (&[Role::Always], &[Role::Shrinks, Role::Closes, Role::Opens], 100),
        ];
        let start = self.scorer.work;
        for (unmeasured, measured, share) in stages {
            // The work of the analysis that a stage starts with is not held against it.
            self.refresh();
            self.budget = (start + whole / 100 * share).max(self.scorer.work + whole / 5);
            self.descend(unmeasured, measured);
            if measured.len() != 1 || self.editor.tree().expr_count() < LARGE {
                self.name_afresh();
                self.watch_limits();
                self.note_best();
            }
        }
        self.choose_layout();
        self.note_best();
    }

    /// Sweeps until nothing changes, keeping every `unmeasured` edit and each `measured` one that pays.
    pub fn descend(&mut self, unmeasured: &[Role], measured: &[Role]) {
        // No one rewrite may use up the work before the others have had a turn.
        let slice = self.budget.saturating_sub(self.scorer.work) / 8;
        for _ in 0..MOST_PASSES {
            self.refresh();
            let mut is_unfinished = false;
            // The rewrites that have had no turn in an earlier stage go first.
            let (new, old) = rewrite::ALL.iter().partition::<Vec<&Rewrite>, _>(|rewrite| {
                measured.len() > 1 && rewrite.role == Role::Closes || measured == [rewrite.role]
            });
            let order =
                if self.editor.tree().expr_count() < LARGE { rewrite::ALL.to_vec() } else { [new, old].concat() };
            for rewrite in order {
                let is_measured = !unmeasured.contains(&rewrite.role);
                if self.search.allows(rewrite) && (!is_measured || measured.contains(&rewrite.role)) {
                    is_unfinished |= self.sweep(rewrite, is_measured, slice);
                }
            }
            if !is_unfinished || self.is_spent() {
                break;
            }
        }
    }

    /// Tries a rewrite at every site. Tells whether another pass might find more.
    fn sweep(&mut self, rewrite: &'static Rewrite, is_measured: bool, most_work: u64) -> bool {
        let (mut at, mut any_kept, end) = (0, false, self.scorer.work.saturating_add(most_work));
        while let Some(&site) = self.editor.sites(rewrite).get(at) {
            if self.is_spent() || self.scorer.work > end {
                any_kept = true;
                break;
            }
            at += 1;
            match self.try_site(rewrite, site, is_measured) {
                Tried::Kept => any_kept = true,
                Tried::Blocked => {
                    self.refresh();
                    at = 0;
                }
                Tried::Nothing | Tried::Stale => {}
            }
        }
        if any_kept && !is_measured {
            let cost = self.measure();
            self.settle(cost, Some(rewrite));
        }
        self.record();
        any_kept
    }

    fn try_site(&mut self, rewrite: &'static Rewrite, site: Site, is_measured: bool) -> Tried {
        let (mut variant, mut variants) = (0, 1);
        let mut best: Option<(Cost, u32)> = None;
        while variant < variants.min(MOST_VARIANTS) {
            let (attempt, count) = self.attempt(rewrite, site, variant);
            variants = variants.max(count);
            match attempt {
                Attempt::Made(edit) if !is_measured => {
                    return if self.keep(edit) { Tried::Kept } else { Tried::Nothing };
                }
                Attempt::Made(edit) => match self.gain(&edit) {
                    Some(cost) if variants == 1 => return self.keep_at(edit, cost),
                    cost => {
                        best = best.into_iter().chain(cost.map(|cost| (cost, variant))).min();
                        self.editor.undo(edit);
                    }
                },
                Attempt::Declined => {}
                Attempt::Stale => return Tried::Stale,
                Attempt::Blocked => return Tried::Blocked,
            }
            variant += 1;
        }
        match best.map(|(_, variant)| self.attempt(rewrite, site, variant).0) {
            Some(Attempt::Made(edit)) => {
                let cost = self.measure();
                self.keep_at(edit, cost)
            }
            _ => Tried::Nothing,
        }
    }

    pub fn attempt(&mut self, rewrite: &'static Rewrite, site: Site, variant: u32) -> (Attempt, u32) {
        let result = self.editor.attempt(rewrite, site, variant);
        self.scorer.work += self.editor.take_work();
        result
    }

    /// The cost with an edit, if that is lower. An edit that did not pay before is not measured again.
    fn gain(&mut self, edit: &Pending) -> Option<Cost> {
        let fingerprint = self.editor.fingerprint(edit);
        let cost = (!self.refused.contains(&fingerprint)).then(|| self.measure()).filter(|&cost| cost < self.cost);
        if cost.is_none() {
            self.refused.insert(fingerprint);
        }
        cost
    }

    fn keep_at(&mut self, edit: Pending, cost: Cost) -> Tried {
        let (rewrite, fingerprint) = (edit.rewrite(), self.editor.fingerprint(&edit));
        if !self.keep(edit) {
            self.refused.insert(fingerprint);
            return Tried::Nothing;
        }
        self.settle(cost, Some(rewrite));
        Tried::Kept
    }

    /// Makes an edit that may not pay by itself, tidies up, and goes back unless the cost has risen by less than `slack`.
    pub fn gamble(&mut self, rewrite: &'static Rewrite, site: Site, variant: u32, slack: Cost) -> bool {
        let (Attempt::Made(edit), _) = self.attempt(rewrite, site, variant) else { return false };
        let fingerprint = !self.editor.fingerprint(&edit);
        self.editor.undo(edit);
        if !self.refused.insert(fingerprint) {
            return false;
        }
        let before = self.checkpoint();
        let (Attempt::Made(edit), _) = self.attempt(rewrite, site, variant) else { return false };
        let cost = self.measure();
        if matches!(self.keep_at(edit, cost), Tried::Nothing) {
            return false;
        }
        self.descend(&[Role::Always], &[Role::Shrinks]);
        if self.editor.tree().expr_count() < LARGE {
            self.descend(&[Role::Always], &[Role::Shrinks, Role::Closes, Role::Opens]);
        }
        self.mend_names();
        let pays = self.cost < before.cost + slack;
        if !pays {
            self.restore(before);
        }
        pays
    }

    /// Tries every gamble once. Laying the whole cart bare is one, for a draft that was made without.
    pub fn try_gambles(&mut self) {
        let is_gamble = |rewrite: &&&Rewrite| {
            matches!((rewrite.role, rewrite.propose), (Role::Gambles, _) | (Role::Opens, Propose::Cart(_)))
        };
        for &rewrite in rewrite::ALL.iter().filter(is_gamble) {
            let mut at = 0;
            self.refresh();
            while let Some(&site) =
                self.editor.sites(rewrite).get(at).filter(|_| !self.is_spent() && self.search.allows(rewrite))
            {
                if !self.gamble(rewrite, site, 0, 0) {
                    at += 1;
                }
                self.refresh();
            }
        }
    }

    pub fn choose_layout(&mut self) {
        self.layout.line_breaks ^= true;
        let cost = self.measure();
        if cost < self.cost {
            self.settle(cost, None);
        } else {
            self.layout.line_breaks ^= true;
        }
    }
}
