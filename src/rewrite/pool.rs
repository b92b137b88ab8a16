//! Gives a builtin or a constant that is written many times a one-letter name.

use super::prelude::*;

pub(super) static ALIAS: Rewrite = Rewrite {
    name: "alias-builtin",
    summary: "A builtin that is called often is called through a variable.",
    example: ("rectfill(1,2,3,4)rectfill(5,6,7,8)", "n=rectfill n(1,2,3,4)n(5,6,7,8)"),
    role: Role::Closes,
    reach: Reach::Moves,
    propose: Propose::Var(alias),
};

pub(super) static CONSTANT: Rewrite = Rewrite {
    name: "pool-constant",
    summary: "A number or a string that is written often is read from a variable.",
    example: ("?128,128,128", "n=128?n,n,n"),
    role: Role::Closes,
    reach: Reach::InPlace,
    propose: Propose::Expr(constant),
};

pub(super) static STAND_IN: Rewrite = Rewrite {
    name: "stand-in",
    summary: "A variable that is known to hold a constant or the value of an expression stands in for it.",
    example: ("x=100y=100function _draw()x+=1y-=1?x,y\nend", "x=100y=x function _draw()x+=1y-=1?x,y\nend"),
    role: Role::Closes,
    reach: Reach::Moves,
    propose: Propose::Stmt(stand_in),
};

/// Reads `value` from a new global at these places, and sets that before any of them can run.
fn pool(cx: &mut Cx, value: ExprId, places: &[ExprId]) -> Option<()> {
    require(places.len() > 1 && cx.measure != Measure::Tokens)?;
    let var = cx.new_var(VarKind::Global);
    cx.span = Span::default();
    let value = cx.copy(value);
    let assignment = cx.set(var, value);
    places.iter().try_for_each(|&place| cx.replace(place, Expr::Var(var)))?;
    cx.prepend(&[assignment])
}

fn can_take_a_global(cx: &Cx, expr: ExprId) -> bool {
    cx.stmt_of(expr).is_some_and(|stmt| cx.allows_globals(stmt)) && cx.is_replaceable(expr)
}

fn alias(cx: &mut Cx, var: VarId) -> Option<()> {
    let usage = cx
        .usage(var)
        .filter(|usage| cx[var].naming == Naming::Meant && usage.writes.is_empty() && cx.tree.name(var).len() > 2)?;
    require(!cx.facts().values.is_exposed(var) && cx[var].kind != VarKind::Env)?;
    // `?` is shorter still.
    let is_print_statement = |read| {
        cx.tree.name(var) == b"print" && cx.stmt_of(read).and_then(|stmt| cx.stmt_call(stmt)) == cx.parent_expr(read)
    };
    let places: Vec<ExprId> =
        usage.reads.iter().copied().filter(|&read| can_take_a_global(cx, read) && !is_print_statement(read)).collect();
    // Another variable may have been set to it at the very start.
    let is_alias = |&stmt: &StmtId| {
        cx.definition(stmt)
            .filter(|&(alias, value)| {
                cx.as_var(value) == Some(var) && cx[alias].kind == VarKind::Global && cx.is_ordinary(alias)
            })
            .map(|found| (stmt, found))
    };
    let start =
        cx[Tree::ROOT].iter().take_while(|&&stmt| matches!(cx[stmt], Stmt::Assign(..)) && !cx.calls_functions(stmt));
    let Some((stmt, (alias, value))) = { start }.find_map(is_alias) else { return pool(cx, *places.first()?, &places) };
    require(cx.usage(alias)?.writes.len() == 1)?;
    let is_after = |place| {
        cx.stmt_of(place).is_some_and(|at| cx.func_of(at) != Some(Tree::MAIN) || cx.facts().shape.precedes(stmt, at))
    };
    let places: Vec<ExprId> = places.into_iter().filter(|&place| place != value && is_after(place)).collect();
    places.into_iter().try_for_each(|place| cx.replace(place, Expr::Var(alias)))
}

fn constant(cx: &mut Cx, at: ExprId) -> Option<()> {
    require(
        matches!(cx[at], Expr::Number(_) | Expr::Str(_) | Expr::Bool(_))
            && cx.is_first_of_many(at)
            && cx.length(at) > 1,
    )?;
    let mut places = cx.repeats_of(at);
    places.retain(|&place| can_take_a_global(cx, place) && !cx.is_spelt_as_name(place));
    require(places.len() * (cx.length(at) - 1) > cx.length(at) + 2)?;
    // After a keyword a name needs a space as a numeral does, but before one only a name does.
    if cx.either() {
        let ends_statement = |place: ExprId| {
            cx.stmt_of(place)
                .is_some_and(|stmt| cx.exprs_in(stmt).last() == Some(&place) && !matches!(cx[stmt], Stmt::Call(_)))
        };
        places.retain(|&place| !ends_statement(place));
    }
    pool(cx, at, &places)
}

fn stand_in(cx: &mut Cx, at: StmtId) -> Option<()> {
    let (var, value) = cx.definition(at)?;
    let mut places = cx.repeats_of(value);
    require(
        places.len() > 1
            && cx[var].naming != Naming::Kept
            && !cx.facts().values.is_exposed(var)
            && cx.length(value) > 1,
    )?;
    let mut effects = cx.effects(value);
    require(effects.is_pure() && !effects.allocates && !effects.reads.has_var(var))?;
    effects.reads.add_var(var);
    let next = cx.next(at)?;
    // A constant that the cart starts by setting, and never changes, can stand in anywhere.
    let (block, position) = cx.place(at)?;
    let is_fixed = cx.is_literal(value)
        && cx[var].kind == VarKind::Global
        && block == Tree::ROOT
        && cx.usage(var)?.writes.len() == 1
        && {
            let before = &cx[block][..position];
            !cx.has_labels(before)
                && !before.iter().any(|&stmt| cx.calls_functions(stmt))
                && !cx.effects_of_all(before).jumps
        };
    let holds = |&place: &ExprId| {
        let is_after = cx
            .stmt_of(place)
            .is_some_and(|stmt| cx.func_of(stmt) != Some(Tree::MAIN) || cx.facts().shape.precedes(at, stmt));
        cx.is_replaceable(place)
            && !cx.is_spelt_as_name(place)
            && (is_fixed && is_after || cx.path(next, place).is_some_and(|path| effects.can_follow(&path.effects)))
            && !cx.is_read_late(var, place)
    };
    places.retain(|place| *place != value && holds(place));
    if places.len() > 1 && cx.either() {
        places = vec![cx.pick(&places)?];
    }
    places.into_iter().try_for_each(|place| cx.replace(place, Expr::Var(var)))
}

#[cfg(test)]
mod tests {
    use super::{ALIAS, STAND_IN};
    use crate::rewrite::testing::{applies, declines};

    #[test]
    fn a_variable_stands_in_for_an_expression_too() {
        applies(&STAND_IN, "x=rnd() a=x*2 ?a,x*2", "x=rnd() a=x*2 ?a,a");
    }

    #[test]
    fn only_while_it_still_holds_it() {
        declines(&STAND_IN, "x=100 x+=1 ?x,100");
        declines(&STAND_IN, "x=rnd() a=x*2 x=1 ?a,x*2,x");
        declines(&STAND_IN, "function f() ?100\nend f() x=100 ?x");
        declines(&ALIAS, "for _ENV in all{{}} do circfill(1,1) circfill(2,2) end");
    }
}
