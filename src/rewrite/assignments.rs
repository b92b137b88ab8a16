//! Splits an assignment of several values into several, and joins them again.

use super::prelude::*;
use crate::analysis::Effects;

pub(super) static SPLIT: Rewrite = Rewrite {
    name: "split-assignments",
    summary: "`a,b=1,2` becomes two statements, where the second does not see the first's store.",
    example: ("a,b=rnd(),t()?a,b", "a=rnd()b=t()?a,b"),
    role: Role::Opens,
    reach: Reach::InPlace,
    propose: Propose::Stmt(split),
};

pub(super) static JOIN: Rewrite = Rewrite {
    name: "join-assignments",
    summary: "Assignments that do not depend on each other share one `=`, which saves a token and sometimes a nil.",
    example: ("a=rnd()b=t()?a,b", "a,b=rnd(),t()?a,b"),
    role: Role::Closes,
    reach: Reach::Moves,
    propose: Propose::Stmt(join),
};

/// How many statements ahead a partner is looked for.
const REACH: usize = 12;

fn operands(cx: &Cx, targets: &[ExprId]) -> Effects {
    let mut effects = Effects::default();
    targets.iter().for_each(|&target| cx.tree.operands(target, |operand| effects.add(&cx.effects(operand))));
    effects
}

fn stores(cx: &Cx, targets: &[ExprId]) -> Effects {
    let mut effects = Effects::default();
    targets.iter().for_each(|&target| effects.add(&cx.store_effects(target)));
    effects
}

/// Whether one assignment of both halves does what an assignment of each in turn does.
fn are_independent(cx: &Cx, first: (&[ExprId], &[ExprId]), second: (&[ExprId], &[ExprId])) -> bool {
    let (mut early, places) = (stores(cx, first.0), operands(cx, second.0));
    // A store that fails shows nothing that its delay could hide.
    let mut late = Effects { fails: false, ..stores(cx, second.0) };
    let are_other_variables = first.0.iter().chain(second.0).all(|&target| cx.as_var(target).is_some())
        && first.0.iter().all(|&a| second.0.iter().all(|&b| cx[a] != cx[b]));
    if !are_other_variables && !early.can_follow(&late) || !late.can_follow(&operands(cx, first.0)) && first.0.iter().any(|&target| cx.as_var(target).is_none()) && !late.writes.has_tables() {
        return false;
    }
    late = cx.effects_of_all(second.1);
    late.add(&places);
    early.add(&operands(cx, first.0));
    early.can_follow(&late) && cx.effects_of_all(first.1).can_follow(&places)
}

fn split(cx: &mut Cx, at: StmtId) -> Option<()> {
    match cx[at] {
        Stmt::Local(vars, values) if vars.len() > 1 && values.len() <= vars.len() && (values.len() > 1 || !cx.tree.spreads(values)) => {
            require(cx[vars].iter().all(|&var| cx[var].naming == Naming::Free))?;
            let cut = values.len().min(1);
            let halves = [Stmt::Local(vars.slice(0..1), values.slice(0..cut)), Stmt::Local(vars.slice(1..vars.len()), values.slice(cut..values.len()))];
            let halves = halves.map(|half| cx.stmt(half));
            cx.splice(at, &halves)
        }
        Stmt::Assign(targets, values) if targets.len() > 1 && values.len() <= targets.len() => {
            let (targets, mut values) = (cx.items(targets), cx.items(values));
            let is_spread = values.last().is_some_and(|&last| cx[last].results() == Some(Results::All));
            let whole = values.len() - usize::from(is_spread);
            let is_free = |&first: &usize| {
                let others = |list: &[ExprId]| [&list[..first], &list[first + 1..]].concat();
                let (mut earlier, one) = (cx.effects_of_all(&values[..first]), (&targets[first..=first], &values[first..=first]));
                earlier.add(&operands(cx, &targets[..first]));
                let mut own = cx.effects(values[first]);
                own.add(&operands(cx, one.0));
                earlier.can_follow(&own) && are_independent(cx, one, (&others(&targets), &others(&values)))
            };
            let first = (0..whole).find(is_free)?;
            let head = cx.assign(&[targets[first]], &[values.remove(first)]);
            if values.is_empty() {
                values.push(cx.expr(Expr::Nil));
            }
            let tail = cx.assign(&[&targets[..first], &targets[first + 1..]].concat(), &values);
            cx.splice(at, &[head, tail])
        }
        _ => None,
    }
}

fn join(cx: &mut Cx, at: StmtId) -> Option<()> {
    require(matches!(cx[at], Stmt::Assign(..) | Stmt::Local(..)))?;
    let (block, position) = cx.place(at)?;
    let (mut between, stmts) = (Effects::default(), cx[block].to_vec());
    for (skipped, &other) in stmts[position + 1..].iter().take(REACH).enumerate() {
        let is_alike = std::mem::discriminant(&cx[at]) == std::mem::discriminant(&cx[other]);
        if is_alike && between.can_follow(&cx.effects(other)) && let Some(joined) = joined(cx, at, other) {
            return cx.splice_run(at, skipped + 2, &[&[joined], &stmts[position + 1..][..skipped]].concat());
        }
        require(!matches!(cx[other], Stmt::Label(_)))?;
        between.add(&cx.effects(other));
    }
    None
}

fn joined(cx: &mut Cx, first: StmtId, second: StmtId) -> Option<StmtId> {
    let is_function = |cx: &Cx, values: List<ExprId>| values.len() == 1 && matches!(cx[cx[values][0]], Expr::Function(_));
    let (count, values, more) = match (cx[first], cx[second]) {
        (Stmt::Assign(a, x), Stmt::Assign(b, y)) => {
            require(are_independent(cx, (&cx[a], &cx[x]), (&cx[b], &cx[y])))?;
            (a.len(), x, y)
        }
        (Stmt::Local(a, x), Stmt::Local(b, y)) => {
            let is_seen = |&var: &VarId| cx[y].iter().any(|&value| cx.mentions(value, var));
            require(!cx[a].iter().any(is_seen) && cx[a].iter().chain(&cx[b]).all(|&var| cx[var].naming == Naming::Free))?;
            (a.len(), x, y)
        }
        _ => return None,
    };
    require(!is_function(cx, values) && !is_function(cx, more) && !cx.tree.spreads(values) && values.len() <= count)?;
    let mut all = cx[values].to_vec();
    all.resize_with(count, || cx.expr(Expr::Nil));
    all.extend(&cx[more]);
    while all.len() > 1 && cx[all[all.len() - 1]] == Expr::Nil {
        all.pop();
    }
    Some(match (cx[first], cx[second]) {
        (Stmt::Local(a, _), Stmt::Local(b, _)) => {
            all.retain(|&value| cx[value] != Expr::Nil || values.len() + more.len() > 0);
            cx.local(&[&cx[a], &cx[b]].concat(), &all)
        }
        (Stmt::Assign(a, _), Stmt::Assign(b, _)) => cx.assign(&[&cx[a], &cx[b]].concat(), &all),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::{JOIN, SPLIT};
    use crate::rewrite::testing::{applies, declines};

    #[test]
    fn finds_an_order_that_works() {
        applies(&SPLIT, "a=rnd() a,b=1,a ?a,b", "a=rnd() b=a a=1 ?a,b");
    }

    #[test]
    fn keeps_stores_apart_from_their_readers() {
        declines(&SPLIT, "a=1 b=rnd() a,b=b,a ?a,b");
        declines(&SPLIT, "q={}i=1 i,q[i]=rnd(),rnd() ?q[1],i");
        declines(&JOIN, "function f() return a end a=1 b=f() ?b");
        declines(&JOIN, "local a=rnd() local b=a ?b");
    }
}
