//! Removes assignments whose values nothing reads.

use super::prelude::*;

pub(super) static REWRITE: Rewrite = Rewrite {
    name: "dead-stores",
    summary: "A value that is overwritten or forgotten before anything reads it is not stored.",
    example: ("x=1x=rnd()?x", "x=rnd()?x"),
    role: Role::Always,
    reach: Reach::InPlace,
    propose: Propose::Stmt(propose),
};

pub(super) static UNREAD: Rewrite = Rewrite {
    name: "idle-variables",
    summary: "A variable that only ever feeds itself goes, with every statement that keeps it up.",
    example: ("n=0 for i=1,9do n+=i?i\nend", "n=0for i=1,9do?i\nend"),
    role: Role::Always,
    reach: Reach::InPlace,
    propose: Propose::Var(unread),
};

fn is_dead_after(cx: &Cx, stmt: StmtId, var: VarId) -> bool {
    cx.is_ordinary(var) && (cx.usage(var).is_some_and(|usage| usage.reads.is_empty()) || !cx.is_live_after(stmt, var))
}

fn propose(cx: &mut Cx, at: StmtId) -> Option<()> {
    match cx[at] {
        Stmt::Assign(targets, values) => {
            let is_dead = |&target: &ExprId| cx.as_var(target).is_some_and(|var| is_dead_after(cx, at, var));
            let dead: Vec<bool> = cx[targets].iter().map(is_dead).collect();
            let Some((targets, values)) = prune(cx, &cx.items(targets), &dead, values)? else {
                return discard(cx, at, values);
            };
            let stmt = Stmt::Assign(
                cx.list(&targets),
                if values.is_empty() {
                    let nil = cx.expr(Expr::Nil);
                    cx.list(&[nil])
                } else {
                    cx.list(&values)
                },
            );
            cx.replace_stmt(at, stmt)
        }
        Stmt::Local(vars, values) => {
            let is_unused = |&var: &VarId| {
                cx.is_ordinary(var)
                    && cx.usage(var).is_some_and(|usage| usage.reads.is_empty() && usage.writes.is_empty())
            };
            let unused: Vec<bool> = cx[vars].iter().map(is_unused).collect();
            if !unused.contains(&true) && values.len() <= vars.len() {
                // The declaration is needed, but its last value may not be.
                let (&last, var) = (cx[values].last()?, cx[vars][values.len() - 1]);
                require(
                    (cx[last] == Expr::Nil || is_dead_after(cx, at, var) && cx.is_pure(last))
                        && !cx.tree.spreads(values),
                )?;
                return cx.replace_stmt(at, Stmt::Local(vars, values.slice(0..values.len() - 1)));
            }
            let Some((vars, values)) = prune(cx, &cx.items(vars), &unused, values)? else {
                return discard(cx, at, values);
            };
            let stmt = Stmt::Local(cx.list(&vars), cx.list(&values));
            cx.replace_stmt(at, stmt)
        }
        Stmt::Compound(_, target, value) => {
            require(
                is_dead_after(cx, at, cx.as_var(target)?)
                    && cx.is_plain(target)
                    && cx.is_plain(value)
                    && !cx.effects(at).fails_visibly,
            )?;
            let effects = cx.residue(value)?;
            cx.splice(at, &effects)
        }
        Stmt::ForIn(vars, values, body) => {
            let usage = cx.usage(*cx[vars][1..].last()?)?;
            require(usage.reads.is_empty() && usage.writes.is_empty())?;
            cx.replace_stmt(at, Stmt::ForIn(vars.slice(0..vars.len() - 1), values, body))
        }
        _ => None,
    }
}

fn discard(cx: &mut Cx, at: StmtId, values: List<ExprId>) -> Option<()> {
    let effects = cx.residues(&cx.items(values))?;
    cx.splice(at, &effects)
}

/// The places and values that are left without the `dead` places, or nothing if no place is. Declines if all stay.
fn prune<T: Copy>(
    cx: &mut Cx,
    places: &[T],
    dead: &[bool],
    values: List<ExprId>,
) -> Option<Option<(Vec<T>, Vec<ExprId>)>> {
    if !dead.contains(&false) {
        return Some(None);
    }
    let (mut kept_places, mut kept_values) = (places.to_vec(), cx[values].to_vec());
    while kept_values.len() > places.len() && kept_values.last().is_some_and(|&extra| cx.is_pure(extra)) {
        kept_values.pop();
    }
    for at in (0..places.len()).rev().filter(|&at| dead[at]) {
        let is_spread = cx.tree.spreads(values) && at + 1 >= values.len();
        if at + 1 == kept_places.len() && at >= kept_values.len() {
            kept_places.pop();
        } else if !is_spread && kept_values.get(at).is_none_or(|&value| cx.is_pure(value)) {
            kept_places.remove(at);
            kept_values =
                [&kept_values[..at.min(kept_values.len())], kept_values.get(at + 1..).unwrap_or_default()].concat();
        }
    }
    require(kept_places.len() + kept_values.len() < places.len() + values.len())?;
    if let Some(&last) = kept_values
        .last()
        .filter(|&&last| kept_values.len() >= kept_places.len() && cx[last].results() == Some(Results::All))
    {
        cx.tree.set_results(last, Results::First);
    }
    Some(Some((kept_places, kept_values)))
}

fn unread(cx: &mut Cx, var: VarId) -> Option<()> {
    let usage =
        cx.usage(var).filter(|usage| cx.is_ordinary(var) && !usage.reads.is_empty() && !usage.writes.is_empty())?;
    let mut upkeep = Vec::new();
    for &read in &usage.reads {
        let stmt = cx.stmt_of(read)?;
        require(only_assigns(cx, stmt, var))?;
        upkeep.push(stmt);
    }
    upkeep.dedup();
    for &stmt in &upkeep {
        let mut effects = cx.effects(stmt);
        effects.writes = Default::default();
        require(effects.is_pure())?;
    }
    upkeep.into_iter().try_for_each(|stmt| cx.splice(stmt, &[]))
}

/// Whether `stmt` is made of nothing but tests and assignments to `var`, with pure values.
fn only_assigns(cx: &Cx, stmt: StmtId, var: VarId) -> bool {
    let is_upkeep = |target, value| cx.as_var(target) == Some(var) && cx.is_pure(value) && cx.is_plain(value);
    match cx[stmt] {
        Stmt::Compound(_, target, value) => is_upkeep(target, value) && cx.is_plain(target),
        Stmt::If(test, then, otherwise) => {
            cx[then].iter().chain(&cx[otherwise]).all(|&inner| only_assigns(cx, inner, var)) && cx.is_pure(test)
        }
        _ => cx.assignment(stmt).is_some_and(|(target, value)| is_upkeep(target, value)),
    }
}

#[cfg(test)]
mod tests {
    use super::{REWRITE, UNREAD};
    use crate::rewrite::testing::{applies, declines};

    #[test]
    fn keeps_the_effects_of_a_value() {
        applies(&REWRITE, "x=rnd()*2?rnd()", "rnd()?rnd()");
        applies(&REWRITE, "local a,b=@0,rnd()?b", "local b=rnd()?b");
        applies(&REWRITE, "a,b=unpack{1,2}?a", "a=unpack{1,2}?a");
    }

    #[test]
    fn sees_reads_in_later_frames_closures_and_coroutines() {
        declines(&REWRITE, "function _draw()?x\nx=1end");
        declines(&REWRITE, "for i=1,2 do local n=0 f=function() ?n\nend n=1 f() end");
        declines(&REWRITE, "coresume(cocreate(function() x=1 x=x.y end))?x");
        declines(&UNREAD, "n=0 for i=1,9 do n+=rnd() end ?rnd()");
    }
}
