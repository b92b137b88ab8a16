//! Computes a repeated expression once.

use super::prelude::*;

pub(super) static REWRITE: Rewrite = Rewrite {
    name: "share-value",
    summary: "An expression that is computed again with the same result is kept in a variable.",
    example: ("x=rnd()?x*9+1,x*9+1", "x=rnd()n=x*9+1?n,n"),
    role: Role::Closes,
    reach: Reach::Moves,
    propose: Propose::Expr(propose),
};

fn propose(cx: &mut Cx, at: ExprId) -> Option<()> {
    require(matches!(cx[at], Expr::Binary(..) | Expr::Call(..) | Expr::Index(..) | Expr::Unary(..)))?;
    let mut places = cx.repeats_of(at);
    places.drain(..places.iter().position(|&place| place == at)?);
    let effects = cx.effects(at);
    require(places.len() > 1 && effects.is_pure() && !effects.allocates && cx.is_replaceable(at))?;
    require((places.len() - 1) * cx.length(at) > places.len() + 1 || cx.measure == Measure::Tokens)?;
    // It is computed before its first statement, or before one of those around that.
    let hosts: Vec<StmtId> = std::iter::successors(cx.stmt_of(at), |&stmt| cx.outer(stmt)).take(3).collect();
    let host = cx.pick(&hosts)?;
    require(cx.can_hurry(at, &cx.path(host, at)?))?;
    let is_global = cx.allows_globals(host) && !cx.is_reentrant(host);
    let holds = |&place: &ExprId| {
        cx.is_replaceable(place) && cx.path(host, place).is_some_and(|path| effects.can_follow(&path.effects))
    };
    places.retain(holds);
    require(places.len() > 1 && places[0] == at)?;
    let (var, value) = (cx.new_var(if is_global { VarKind::Global } else { VarKind::Local }), cx.lift(at));
    cx.span = cx.tree.stmt_note(host).span;
    let definition = if is_global { cx.set(var, value) } else { cx.local(&[var], &[value]) };
    places.into_iter().try_for_each(|place| cx.replace(place, Expr::Var(var)))?;
    cx.insert_before(host, &[definition])
}

#[cfg(test)]
mod tests {
    use super::REWRITE;
    use crate::rewrite::testing::declines;

    #[test]
    fn needs_the_same_value_each_time() {
        declines(&REWRITE, "?rnd(100),rnd(100)");
        declines(&REWRITE, "x=rnd() ?x*99+1\nx+=1 ?x*99+1");
        declines(&REWRITE, "?pget(10,10)\npset(10,10) ?pget(10,10)");
        declines(&REWRITE, "p=rnd{{x=1},false} if(p)?p.x*99\nif(p)?p.x*99");
    }
}
