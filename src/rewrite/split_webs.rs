//! Gives each separate life of a global a variable of its own.

use super::prelude::*;
use crate::analysis::webs;

pub(super) static REWRITE: Rewrite = Rewrite {
    name: "split-lifetimes",
    summary: "A global that is reused for unrelated values becomes several, each with its own type and name.",
    example: ("a=rnd()?a\na=t()?a", "a=rnd()?a\na=t()?a"),
    role: Role::Opens,
    reach: Reach::Apart,
    propose: Propose::Var(propose),
};

fn propose(cx: &mut Cx, var: VarId) -> Option<()> {
    let usage = cx.usage(var)?;
    require(
        cx[var].kind == VarKind::Global && cx[var].naming != Naming::Kept && !cx.facts().values.globals_are_open(),
    )?;
    require(usage.writes.len() + usize::from(cx.lifetime(var)?.at_start(var)) > 1)?;
    for web in webs(cx.tree, cx.facts(), var) {
        let own = cx.tree.add_var(Var { naming: Naming::Free, ..cx[var] });
        web.into_iter().try_for_each(|expr| cx.replace(expr, Expr::Var(own)))?;
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::REWRITE;
    use crate::rewrite::testing::declines;

    #[test]
    fn keeps_values_that_meet_together() {
        declines(&REWRITE, "a=1 if(rnd()<.5)a=2\n?a");
        declines(&REWRITE, "function f() ?a\nend a=1 f() a=2 f()");
        declines(&REWRITE, "function _draw() ?a\na=1 end");
    }
}
