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
/// Each value of an assignment takes one of a function's registers.
const MOST_JOINED: usize = 40;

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
    if !are_other_variables && !early.can_follow(&late)
        || late.writes.meets(&operands(cx, first.0).reads) && !late.writes.has_tables()
    {
        return false;
    }
    late = cx.effects_of_all(second.1);
    late.add(&places);
    early.add(&operands(cx, first.0));
    early.can_follow(&late) && cx.effects_of_all(first.1).can_follow(&places)
}

fn split(cx: &mut Cx, at: StmtId) -> Option<()> {
    match cx[at] {
        Stmt::Local(vars, values)
            if vars.len() > 1 && values.len() <= vars.len() && (values.len() > 1 || !cx.tree.spreads(values)) =>
        {
            require(cx[vars].iter().all(|&var| cx[var].naming == Naming::Free))?;
            let cut = values.len().min(1);
            let halves = [
                Stmt::Local(vars.slice(0..1), values.slice(0..cut)),
                Stmt::Local(vars.slice(1..vars.len()), values.slice(cut..values.len())),
            ];
            let halves = halves.map(|half| cx.stmt(half));
            cx.splice(at, &halves)
        }
        Stmt::Assign(targets, values) if targets.len() > 1 && values.len() <= targets.len() => {
            let (targets, mut values) = (cx.items(targets), cx.items(values));
            let is_spread = values.last().is_some_and(|&last| cx[last].results() == Some(Results::All));
            let whole = values.len() - usize::from(is_spread);
            let is_free = |&first: &usize| {
                let others = |list: &[ExprId]| [&list[..first], &list[first + 1..]].concat();
                let (mut earlier, one) =
                    (cx.effects_of_all(&values[..first]), (&targets[first..=first], &values[first..=first]));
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

/// The two sides of an assignment or a declaration.
#[derive(Default)]
struct Sides {
    targets: Vec<ExprId>,
    vars: Vec<VarId>,
    /// Nothing stands for a nil that is not written.
    values: Vec<Option<ExprId>>,
}

impl Sides {
    fn of(cx: &Cx, stmt: StmtId) -> Option<Self> {
        let (targets, vars, values) = match cx[stmt] {
            Stmt::Assign(targets, values) => (cx[targets].to_vec(), Vec::new(), values),
            Stmt::Local(vars, values) if cx[vars].iter().all(|&var| cx[var].naming == Naming::Free) => {
                (Vec::new(), cx[vars].to_vec(), values)
            }
            _ => return None,
        };
        let places = targets.len() + vars.len();
        require(values.len() <= places && !matches!(cx[values], [only] if matches!(cx[only], Expr::Function(_))))?;
        let given = cx[values].iter().map(|&value| (cx[value] != Expr::Nil).then_some(value));
        Some(Self { targets, vars, values: given.chain(std::iter::repeat(None)).take(places).collect() })
    }

    fn given(&self) -> Vec<ExprId> {
        self.values.iter().flatten().copied().collect()
    }

    fn can_take(&self, cx: &Cx, more: &Self) -> bool {
        let (given, later) = (self.given(), more.given());
        self.vars.is_empty() == more.vars.is_empty()
            && self.values.len() + more.values.len() <= MOST_JOINED
            && given.last().is_none_or(|&last| cx[last].results() != Some(Results::All))
            && !self.vars.iter().any(|&var| later.iter().any(|&value| cx.mentions(value, var)))
            && (self.targets.is_empty() || are_independent(cx, (&self.targets, &given), (&more.targets, &later)))
    }
}

fn join(cx: &mut Cx, at: StmtId) -> Option<()> {
    let (mut sides, (block, position)) = (Sides::of(cx, at)?, cx.place(at)?);
    let (mut between, mut passed, mut taken) = (Effects::default(), Vec::new(), 0);
    // Every join saves a token, but only some save characters.
    let most = if cx.measure == Measure::Tokens { usize::MAX } else { 1 };
    for &other in cx[block][position + 1..]
        .iter()
        .take_while(|&&other| cx.is_unchanged(other) && !matches!(cx[other], Stmt::Label(_)))
    {
        if passed.len() == REACH || taken == most {
            break;
        }
        match Sides::of(cx, other).filter(|more| between.can_follow(&cx.effects(other)) && sides.can_take(cx, more)) {
            Some(more) => {
                sides.targets.extend(more.targets);
                sides.vars.extend(more.vars);
                sides.values.extend(more.values);
                taken += 1;
            }
            None => {
                between.add(&cx.effects(other));
                passed.push(other);
            }
        }
    }
    require(taken > 0)?;
    let written =
        sides.values.iter().rposition(Option::is_some).map_or(usize::from(sides.vars.is_empty()), |last| last + 1);
    let values: Vec<ExprId> =
        sides.values[..written].iter().map(|value| value.unwrap_or_else(|| cx.expr(Expr::Nil))).collect();
    let joined =
        if sides.vars.is_empty() { cx.assign(&sides.targets, &values) } else { cx.local(&sides.vars, &values) };
    cx.splice_run(at, 1 + taken + passed.len(), &[&[joined], &passed[..]].concat())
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
