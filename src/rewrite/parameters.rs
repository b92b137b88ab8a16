//! Drops the parameters, arguments and results that make no difference.

use super::prelude::*;

pub(super) static REWRITE: Rewrite = Rewrite {
    name: "unused-parameters",
    summary: "A parameter that is never read goes, with its arguments, and so do arguments that no parameter takes.",
    example: ("function f(a,b)?b\nend f(1,rnd())f(2,3)", "function f(b)?b\nend f(rnd())f(3)"),
    role: Role::Always,
    reach: Reach::InPlace,
    propose: Propose::Func(propose),
};

pub(super) static RESULTS: Rewrite = Rewrite {
    name: "unused-results",
    summary: "Results that no caller takes are not returned, and nor is a last nil.",
    example: ("function f()cls()return 1end f()f()", "function f()cls()return end f()f()"),
    role: Role::Always,
    reach: Reach::Apart,
    propose: Propose::Func(results),
};

pub(super) static SHARED: Rewrite = Rewrite {
    name: "shared-parameters",
    summary: "A parameter that every caller passes the same variable for is read from that variable.",
    example: ("p=rnd()function f(a)?a\nend f(p)f(p)", "p=rnd()function f(a)?p\nend f(p)f(p)"),
    role: Role::Always,
    reach: Reach::Alone,
    propose: Propose::Func(shared),
};

/// A call's arguments, a method's object first.
pub(super) fn arguments(cx: &Cx, call: ExprId) -> Option<Vec<ExprId>> {
    match cx[call] {
        Expr::Call(_, args, _) => Some(cx[args].to_vec()),
        Expr::Method(object, _, args, _) => Some([&[object], &cx[args]].concat()),
        _ => None,
    }
}

fn propose(cx: &mut Cx, func: FuncId) -> Option<()> {
    cx.literal(func)?;
    let (old, params) = (cx[func], cx.items(cx[func].params));
    require(!old.vararg)?;
    let is_unused = |cx: &Cx, at: usize| {
        cx[params[at]].naming == Naming::Free
            && cx.usage(params[at]).is_some_and(|usage| usage.reads.is_empty() && usage.writes.is_empty())
    };
    if params.len().checked_sub(1).is_some_and(|last| is_unused(cx, last)) {
        cx.tree.set_func(func, Func { params: old.params.slice(0..params.len() - 1), ..old });
        return Some(());
    }
    let callers = cx.sole_callers(func)?;
    let can_drop = |cx: &Cx, call: ExprId, at: usize| {
        let args = arguments(cx, call).unwrap_or_default();
        let spreads = args.last().is_some_and(|&last| cx[last].results() == Some(Results::All));
        let is_object = at == 0 && matches!(cx[call], Expr::Method(..));
        let is_spread = spreads && at + 1 >= args.len() && at < params.len();
        !is_object && !is_spread && args.get(at).is_none_or(|&arg| cx.is_pure(arg))
    };
    let dropped = (0..params.len()).find(|&at| is_unused(cx, at) && callers.iter().all(|&call| can_drop(cx, call, at)));
    let mut changes = Vec::new();
    for &call in callers {
        let mut args = arguments(cx, call)?;
        let (skipped, before) = (usize::from(matches!(cx[call], Expr::Method(..))), args.len());
        while args.len() > skipped
            && (args.len() > params.len() || cx[args[args.len() - 1]] == Expr::Nil)
            && can_drop(cx, call, args.len() - 1)
        {
            args.pop();
        }
        if let Some(at) = dropped.filter(|&at| at < args.len()) {
            args.remove(at);
        }
        changes.extend((args.len() < before).then(|| (call, args.split_off(skipped))));
    }
    changes.into_iter().try_for_each(|(call, args)| cx.set_args(call, &args))?;
    if let Some(at) = dropped {
        let params = cx.list(&[&params[..at], &params[at + 1..]].concat());
        cx.tree.set_func(func, Func { params, ..old });
    }
    Some(())
}

/// How many of a call's values are used, if there is a most.
pub(super) fn values_taken(cx: &Cx, call: ExprId) -> Option<usize> {
    let parent = cx.parent(call)?;
    match (cx[call].results()?, parent) {
        (_, Node::Stmt(stmt)) if cx.stmt_call(stmt).is_some() => Some(0),
        (Results::All, Node::Stmt(stmt)) => match cx[stmt] {
            Stmt::Local(vars, values) => Some((vars.len() + 1).saturating_sub(values.len())),
            Stmt::Assign(targets, values) => Some((targets.len() + 1).saturating_sub(values.len())),
            _ => None,
        },
        (Results::All, Node::Expr(outer)) => {
            let callee = cx.callee(outer).map(|callee| cx[callee]).filter(|callee| !callee.vararg)?;
            Some((callee.params.len() + 1).saturating_sub(arguments(cx, outer)?.len()))
        }
        (Results::All, _) => None,
        _ => Some(1),
    }
}

fn results(cx: &mut Cx, func: FuncId) -> Option<()> {
    let callers = cx.sole_callers(func)?;
    let taken = callers.iter().map(|&call| values_taken(cx, call)).try_fold(0, |most, taken| Some(taken?.max(most)))?;
    // A call that was known to give one value would need brackets if it could give none.
    let may_give_none =
        !callers.iter().any(|&call| cx[call].results() == Some(Results::Only) && values_taken(cx, call) != Some(0));
    let mut returns = Vec::new();
    cx.each_stmt(cx[func].body, |stmt| {
        returns.extend(if let Stmt::Return(values) = cx[stmt] { Some((stmt, values)) } else { None })
    });
    for (stmt, values) in returns {
        let is_needless = |at: usize| {
            let value = cx[values][at];
            at >= taken && cx.is_pure(value)
                || cx[value] == Expr::Nil && (at > 0 || may_give_none || is_never_last(cx, callers))
        };
        let kept = (0..values.len()).rev().find(|&at| !is_needless(at)).map_or(0, |at| at + 1);
        if taken == 0 && kept > 0 {
            let mut effects = cx.residues(&cx.items(values))?;
            effects.push(cx.stmt(Stmt::Return(List::EMPTY)));
            cx.splice(stmt, &effects)?;
        } else if kept < values.len() {
            cx.place(stmt)?;
            cx.replace_stmt(stmt, Stmt::Return(values.slice(0..kept)))?;
            for &call in callers.iter().filter(|_| kept == 0) {
                if cx[call].results() == Some(Results::Only) {
                    cx.tree.set_results(call, Results::First);
                }
            }
        }
    }
    Some(())
}

/// Whether none of these calls is an argument or a result, where it might be the last.
fn is_never_last(cx: &Cx, calls: &[ExprId]) -> bool {
    calls.iter().all(|&call| match cx.parent(call) {
        Some(Node::Expr(parent)) => !matches!(cx[parent], Expr::Call(..) | Expr::Method(..) | Expr::Table(_)),
        Some(Node::Stmt(stmt)) => !matches!(cx[stmt], Stmt::Return(_)),
        _ => false,
    })
}

fn shared(cx: &mut Cx, func: FuncId) -> Option<()> {
    let (callers, params) = (cx.sole_callers(func)?, cx.items(cx[func].params));
    let lists = callers.iter().map(|&call| arguments(cx, call)).collect::<Option<Vec<_>>>()?;
    let mut bound = Vec::new();
    for (at, &param) in params.iter().enumerate() {
        let usage = cx.usage(param)?;
        let Some(var) = lists[0].get(at).and_then(|&arg| cx.as_var(arg)) else { continue };
        let is_passed = |args: &Vec<ExprId>| {
            args.get(at).is_some_and(|&arg| cx.as_var(arg) == Some(var)) && !cx.effects_of_all(args).writes.has_var(var)
        };
        if cx[var].kind == VarKind::Global
            && cx.is_ordinary(param)
            && usage.writes.is_empty()
            && !usage.captured
            && lists.iter().all(is_passed)
            && !cx.effects(cx[func].body).writes.has_var(var)
        {
            bound.extend(usage.reads.iter().map(|&read| (read, var)));
        }
    }
    bound.into_iter().try_for_each(|(read, var)| cx.replace(read, Expr::Var(var)))
}

#[cfg(test)]
mod tests {
    use super::{RESULTS, REWRITE, SHARED};
    use crate::rewrite::testing::declines;

    #[test]
    fn needs_every_caller_known() {
        declines(&REWRITE, "function f(a,b)?b\nend function g(a,b)?a..b\nend h=rnd{f,g} h(1,2)");
        declines(&REWRITE, "function f(a,b)?b\nend f(rnd(),2)");
        declines(&RESULTS, "function f() return nil end ?select('#',f())");
    }

    #[test]
    fn a_shared_variable_must_stand_still() {
        declines(&SHARED, "p=rnd() function f(a) p+=1 ?a\nend f(p) f(p)");
    }
}
