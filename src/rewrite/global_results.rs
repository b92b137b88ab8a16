//! Hands a function's results back in globals.

use super::parameters::values_taken;
use super::prelude::*;

pub(super) static REWRITE: Rewrite = Rewrite {
    name: "results-in-globals",
    summary: "A function leaves its results in globals, which its callers read after the call.",
    example: ("function f(a)b=a*2?b\nreturn b end x=f(1)y=f(x)?y", "function f(a)b=a*2?b\nend f(1)x=b f(x)y=b?y"),
    role: Role::Gambles,
    reach: Reach::Alone,
    propose: Propose::Func(propose),
};

/// The targets of a statement that only assigns the results of `call` to different variables.
fn plain_targets(cx: &Cx, stmt: StmtId, call: ExprId) -> Option<Vec<ExprId>> {
    let Stmt::Assign(targets, values) = cx[stmt] else { return None };
    let vars = cx[targets].iter().map(|&target| cx.as_var(target)).collect::<Option<Vec<_>>>()?;
    let are_different = vars.iter().enumerate().all(|(at, var)| !vars[..at].contains(var));
    (cx[values] == [call] && are_different).then(|| cx[targets].to_vec())
}

fn propose(cx: &mut Cx, func: FuncId) -> Option<()> {
    let (callers, facts) = (cx.sole_callers(func)?, cx.facts());
    let (count, _) = facts.values.result_counts(func).filter(|&(least, most)| least == most && least > 0)?;
    require(!facts.calls.is_recursive(func) && !facts.calls.may_yield(func))?;
    cx.untouched(cx[func].body)?;
    let mut returns = Vec::new();
    cx.each_stmt(cx[func].body, |stmt| {
        returns.extend(if let Stmt::Return(values) = cx[stmt] { Some((stmt, values)) } else { None })
    });
    require(returns.iter().all(|&(stmt, values)| cx.allows_globals(stmt) && !cx.tree.spreads(values)))?;
    let mut calls = Vec::new();
    for &call in callers {
        let (stmt, taken) = (cx.stmt_of(call)?, values_taken(cx, call).unwrap_or(count).min(count));
        if cx.stmt_call(stmt) != Some(call) {
            // The call moves ahead of its statement, and nothing between there and its place may call it again.
            let path =
                cx.path_in_stmt(call).filter(|path| !path.is_optional && !path.repeats && cx.allows_globals(stmt))?;
            cx.untouched(stmt)?;
            let mut around = Vec::new();
            cx.tree.children(stmt.into(), |child| {
                around.extend(matches!(child, Node::Expr(_)).then(|| cx.exprs_in(child)).into_iter().flatten())
            });
            let runs_it = |&expr: &ExprId| {
                expr != call
                    && facts
                        .functions_run(cx.tree, expr.into())
                        .into_iter()
                        .any(|other| other == func || facts.calls.reaches(other, func))
            };
            require(
                path.effects.can_follow(&cx.effects(call)) && !around.iter().any(runs_it) && !cx.effects(stmt).hangs
                    || cx.assignment(stmt).is_some_and(|(target, value)| value == call && cx.as_var(target).is_some()),
            )?;
            calls.push((call, stmt, taken));
        }
    }
    // A global that only the function uses can be a result as it is.
    let (mut results, first) = (Vec::new(), cx.items(returns.first()?.1));
    for &value in &first {
        let own = cx
            .as_var(value)
            .filter(|&var| cx[var].kind == VarKind::Global && cx.is_ordinary(var) && facts.owner(var) == Some(func));
        let is_undisturbed = |var: &VarId| {
            returns.len() == 1 && !results.contains(var) && !cx.effects_of_all(&first).writes.has_var(*var)
        };
        results.push(own.filter(is_undisturbed).unwrap_or_else(|| cx.new_var(VarKind::Global)));
    }
    for (stmt, values) in returns {
        cx.span = cx.tree.stmt_note(stmt).span;
        let mut stmts = Vec::new();
        for (&result, value) in results.iter().zip(cx.items(values)) {
            stmts.extend((cx.as_var(value) != Some(result)).then(|| cx.set(result, value)));
        }
        stmts.extend((!cx.is_last_in_function(stmt)).then(|| cx.stmt(Stmt::Return(List::EMPTY))));
        cx.splice(stmt, &stmts)?;
    }
    for (call, stmt, taken) in calls {
        cx.span = cx.tree.stmt_note(stmt).span;
        let moved = cx.lift(call);
        cx.tree.set_results(moved, Results::First);
        let moved = cx.stmt(Stmt::Call(moved));
        if let Some(targets) = plain_targets(cx, stmt, call).filter(|targets| targets.len() == taken && taken > 1) {
            // Apart, each copy can be forwarded.
            let copies = targets.into_iter().zip(&results).map(|(target, &result)| {
                let result = cx.var(result);
                cx.assign(&[target], &[result])
            });
            let stmts: Vec<StmtId> = std::iter::once(moved).chain(copies).collect();
            cx.splice(stmt, &stmts)?;
            continue;
        }
        cx.insert_before(stmt, &[moved])?;
        match *results[..taken].iter().map(|&result| cx.var(result)).collect::<Vec<_>>() {
            [only] => cx.replace_by(call, only)?,
            ref all => cx.spread_out(call, all)?,
        }
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::REWRITE;
    use crate::rewrite::testing::declines;

    #[test]
    fn a_result_must_be_read_before_the_next_call() {
        declines(&REWRITE, "function f(a) return a*2 end ?f(1)+f(2)");
        declines(&REWRITE, "function f(a) cls() return a end ?btn(1) and f(1)");
    }
}
