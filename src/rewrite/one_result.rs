//! Notes the calls that give exactly one value, which can then move without brackets.

use super::prelude::*;

pub(super) static REWRITE: Rewrite = Rewrite {
    name: "one-result",
    summary: "Brackets that cut a call down to one value go where it never gives any other number.",
    example: ("?(rnd())", "?rnd()"),
    role: Role::Always,
    reach: Reach::Apart,
    propose: Propose::Expr(propose),
};

fn propose(cx: &mut Cx, call: ExprId) -> Option<()> {
    require(matches!(
        cx[call],
        Expr::Call(.., Results::All | Results::First) | Expr::Method(.., Results::All | Results::First)
    ))?;
    require(
        cx.facts().values.gives_one_value(call)
            && cx
                .parent(call)
                .is_some_and(|parent| !matches!(parent, Node::Stmt(stmt) if cx.stmt_call(stmt).is_some())),
    )?;
    cx.tree.set_results(call, Results::Only);
    Some(())
}

#[cfg(test)]
mod tests {
    use super::REWRITE;
    use crate::rewrite::testing::declines_raw;

    #[test]
    fn needs_exactly_one() {
        declines_raw(&REWRITE, "function f() return 1,2 end printh((f()))");
        declines_raw(&REWRITE, "function f(x) if(x)return 1\nend printh((f(nil)))");
    }
}
