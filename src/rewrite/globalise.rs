//! Turns locals into globals, which need no declaration.

use super::prelude::*;

pub(super) static REWRITE: Rewrite = Rewrite {
    name: "globalise",
    summary: "A local that no two calls or closures need at once becomes a global.",
    example: ("function _draw()local a=rnd()?a,a\nend", "function _draw()a=rnd()?a,a\nend"),
    role: Role::Shrinks,
    reach: Reach::Apart,
    propose: Propose::Stmt(propose),
};

/// Whether one variable can serve all the instances of a local.
pub(super) fn can_be_global(cx: &Cx, var: VarId) -> Option<()> {
    let (usage, facts) = (cx.usage(var)?, cx.facts());
    let (_, func) = usage.declaration?;
    require(cx.is_ordinary(var) && (!usage.captured || facts.shape.is_single(var)))?;
    for &expr in usage.reads.iter().chain(&usage.writes) {
        require(cx.allows_globals(cx.stmt_of(expr)?) && !cx.is_read_late(var, expr))?;
    }
    let may_reenter = |callees: &[FuncId], yields: bool| {
        yields
            || callees
                .iter()
                .any(|&callee| callee == func || facts.calls.reaches(callee, func) || facts.calls.may_yield(callee))
    };
    let is_reentrant = facts.calls.is_recursive(func) || facts.calls.may_yield(func);
    require(!is_reentrant || !facts.live.is_live_across(func, var, may_reenter))
}

fn propose(cx: &mut Cx, at: StmtId) -> Option<()> {
    let Stmt::Local(vars, values) = cx[at] else { return None };
    require(cx.allows_globals(at))?;
    let mut vars = cx.items(vars);
    vars.iter().try_for_each(|&var| can_be_global(cx, var))?;
    let (all, mut values) = (vars.clone(), cx.items(values));
    if values.is_empty() {
        // At the top level it is nil already, the first time.
        let is_first = cx.func_of(at)? == Tree::MAIN && !cx.repeats(at);
        vars.retain(|&mut var| !is_first && cx.facts().live.after(at, var));
        values.push(cx.expr(Expr::Nil));
    }
    let targets: Vec<ExprId> = vars.iter().map(|&var| cx.var(var)).collect();
    let stmts: Vec<StmtId> = (!targets.is_empty()).then(|| cx.assign(&targets, &values)).into_iter().collect();
    cx.splice(at, &stmts)?;
    all.into_iter().for_each(|var| cx.tree.set_var(var, Var { kind: VarKind::Global, ..cx[var] }));
    Some(())
}

#[cfg(test)]
mod tests {
    use super::REWRITE;
    use crate::rewrite::testing::{applies, declines};

    #[test]
    fn a_bare_local_still_resets() {
        applies(&REWRITE, "for i=1,2 do local a if(i<2)a=1\n?a\nend", "for i=1,2 do a=nil if(i<2)a=1\n?a\nend");
    }

    #[test]
    fn recursion_matters_only_while_the_value_is_live() {
        applies(
            &REWRITE,
            "function f(n) local a=n-1 if(a>0)f(a)\nend f(3)",
            "function f(n) a=n-1 if(a>0)f(a)\nend f(3)",
        );
        declines(&REWRITE, "function f(n) local a=n-1 if(a>0)f(a)\n?a\nend f(3)");
    }

    #[test]
    fn instances_that_coexist_stay_local() {
        declines(&REWRITE, "q={} for i=1,2 do local a=i q[i]=function() ?a\nend end q[1]()");
        declines(&REWRITE, "function f() local a=rnd() yield() ?a\nend for i=1,2 do coresume(cocreate(f)) end");
        declines(&REWRITE, "local a=1 function f() a=2 return 1 end ?a+f()");
        declines(&REWRITE, "local a=rnd() for _ENV in all{{}} do x=a end");
    }
}
