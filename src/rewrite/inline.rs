//! Puts the body of a function in the place of its calls.

use super::parameters::{arguments, values_taken};
use super::prelude::*;
use crate::analysis::Effects;

pub(super) static ONCE: Rewrite = Rewrite {
    name: "inline",
    summary: "A function with one call moves to that call.",
    example: ("function f(a)cls()?a\nend f(rnd())", "do local a=rnd()cls()?a\nend"),
    role: Role::Always,
    reach: Reach::Moves,
    propose: Propose::Func(|cx, func| all_calls(cx, func, true)),
};

pub(super) static EVERYWHERE: Rewrite = Rewrite {
    name: "inline-everywhere",
    summary: "A function with a few calls is copied to each, where its arguments may then fold.",
    example: ("function f(a)return a*a end x=rnd()?f(x),f(3)", "x=rnd()?x*x,3*3"),
    role: Role::Gambles,
    reach: Reach::Moves,
    propose: Propose::Func(|cx, func| all_calls(cx, func, false)),
};

pub(super) static SMALL: Rewrite = Rewrite {
    name: "inline-call",
    summary: "One call of a function that only returns an expression becomes that expression.",
    example: ("function f(a)return a+1end?f(rnd()),f(2)", "function f(a)return a+1end?rnd()+1,f(2)"),
    role: Role::Shrinks,
    reach: Reach::Moves,
    propose: Propose::Expr(|cx, call| {
        require(matches!(cx[call], Expr::Call(..) | Expr::Method(..)))?;
        let func = cx.callee(call).filter(|&func| cx[cx[func].body].len() == 1 && cx.length(cx[func].body) < 30)?;
        let plan = plan(cx, func, call).filter(|plan| plan.expression.is_some())?;
        apply(cx, func, plan)
    }),
};

/// Copying a function to several calls is tried up to this many characters more.
const MOST_GROWTH: usize = 250;

struct Plan {
    call: ExprId,
    stmt: StmtId,
    args: Vec<ExprId>,
    /// For each parameter, whether its argument is written wherever it is read.
    substituted: Vec<bool>,
    /// The function's one expression, if that can simply take the call's place.
    expression: Option<ExprId>,
    /// How many values the call must give, unless its results are returned in turn.
    taken: Option<usize>,
    /// The globals that the function uses as if they were its locals.
    scratch: Vec<VarId>,
}

fn all_calls(cx: &mut Cx, func: FuncId, is_sure: bool) -> Option<()> {
    let callers = cx.sole_callers(func)?;
    let mut returns = 0;
    cx.each_stmt(cx[func].body, |stmt| returns += usize::from(matches!(cx[stmt], Stmt::Return(_))));
    let is_simple = callers.len() == 1 && (returns <= 1 || values_taken(cx, callers[0]) == Some(0));
    require(!is_sure || is_simple)?;
    require((callers.len() - 1) * cx.length(cx[func].body) < MOST_GROWTH + 30 * callers.len())?;
    let mut plans = callers.iter().map(|&call| plan(cx, func, call)).collect::<Option<Vec<_>>>()?;
    // Inner calls go first, and otherwise the order in which they are evaluated.
    plans.sort_by_cached_key(|plan| {
        let inside = cx.exprs_in(plan.stmt);
        (
            plan.stmt,
            inside.iter().position(|&expr| expr == plan.call).map(|at| at + cx.exprs_in(plan.call).len()),
            cx.exprs_in(plan.call).len(),
        )
    });
    // A statement that is a call is replaced, so calls in functions among its arguments must be done by then.
    plans.sort_by_key(|plan| plan.expression.is_none() && (plan.taken == Some(0) || plan.taken.is_none()));
    let definition = sole_definition(cx, func, callers);
    let labels = cx.tree.vars().filter(|&var| cx[var].kind == VarKind::Label).count();
    plans.into_iter().try_for_each(|plan| apply(cx, func, plan))?;
    let needs_goto = cx.tree.vars().filter(|&var| cx[var].kind == VarKind::Label).count() > labels;
    require(!is_sure || !needs_goto || returns <= 3)?;
    match definition {
        Some(definition) => cx.splice(definition, &[]),
        None => {
            let body = cx[func].body;
            cx.tree.set_block(body, &[]);
            Some(())
        }
    }
}

/// The statement that gives a function its name, if only these calls use that name.
fn sole_definition(cx: &Cx, func: FuncId, callers: &[ExprId]) -> Option<StmtId> {
    let stmt = cx.stmt_of(cx.literal(func)?)?;
    let (var, _) =
        cx.definition(stmt).filter(|&(var, value)| cx[value] == Expr::Function(func) && cx.is_ordinary(var))?;
    let usage = cx.usage(var)?;
    let is_callee = |&read: &ExprId| {
        cx.parent_expr(read)
            .is_some_and(|call| callers.contains(&call) && matches!(cx[call], Expr::Call(callee, ..) if callee == read))
    };
    require(
        usage.reads.iter().all(is_callee)
            && (usage.declaration.is_none() || usage.writes.is_empty() || cx.assignment(stmt).is_some()),
    )?;
    Some(stmt)
}

/// Whether the function's outer locals are, at the call, the very ones that its closure has.
fn shares_its_locals(cx: &Cx, func: FuncId, call: ExprId, inside: &[ExprId]) -> Option<()> {
    let literal = cx.literal(func)?;
    let shape = &cx.facts().shape;
    let mut declared = Vec::new();
    cx.tree.walk(literal, &mut |node| {
        declared.extend(cx.tree.declared(node));
        true
    });
    let mut outer = inside
        .iter()
        .filter_map(|&expr| Some((expr, cx.as_var(expr)?)))
        .filter(|(_, var)| cx[*var].kind == VarKind::Local && !declared.contains(var));
    let is_its_own_local = |var: VarId| {
        let usage = cx.usage(var).filter(|usage| usage.writes.is_empty());
        usage.is_some_and(|usage| usage.declaration.map(|(node, _)| node) == cx.parent(literal))
            && cx.stmt_of(literal).and_then(|stmt| cx.definition(stmt)) == Some((var, literal))
    };
    let is_lexical = matches!(cx[call], Expr::Call(callee, ..) if cx.as_var(callee).is_some_and(is_its_own_local));
    require(outer.all(|(expr, var)| (is_lexical || shape.is_single(var)) && !cx.is_read_late(var, expr)))
}

fn plan(cx: &Cx, func: FuncId, call: ExprId) -> Option<Plan> {
    let (Func { params, vararg, body }, facts) = (cx[func], cx.facts());
    require(!vararg && !facts.calls.is_recursive(func))?;
    cx.untouched(body)?;
    let (stmt, inside) = (cx.stmt_of(call)?, cx.exprs_in(body));
    shares_its_locals(cx, func, call, &inside)?;
    let is_guarded = facts.calls.is_guarded(cx.func_of(stmt)?);
    match cx[call] {
        Expr::Call(callee, ..) => require(cx.is_pure(callee) && (!is_guarded || cx.value(callee).is(Kinds::FUNCTION)))?,
        _ => require(!is_guarded)?,
    }
    let (params, args) = (&cx[params], arguments(cx, call)?);
    let spreads = args.last().is_some_and(|&last| cx[last].results() == Some(Results::All));
    let (body_effects, arg_effects) = (cx.effects(body), args.iter().map(|&arg| cx.effects(arg)).collect::<Vec<_>>());
    let returned = match cx[body] {
        [only] => match cx[only] {
            Stmt::Return(values) if values.len() == 1 => Some(cx[values][0]),
            _ => None,
        },
        _ => None,
    };
    let body_effects = Effects { jumps: false, ..body_effects };

    // Which arguments can be evaluated where their parameters are read.
    let can_substitute = |at: usize, for_expression: bool| {
        let usage =
            cx.usage(params[at]).filter(|usage| usage.writes.is_empty() && cx[params[at]].naming == Naming::Free)?;
        let Some(&arg) = args.get(at) else { return require(!spreads) };
        require(cx[arg].results() != Some(Results::All))?;
        if cx.is_literal(arg) {
            return require(usage.reads.len() <= 1 || cx.length(arg) <= 6);
        }
        let effects = &arg_effects[at];
        require(!usage.captured && arg_effects[at + 1..].iter().all(|later| effects.can_follow(later)))?;
        require(cx.as_var(arg).is_none_or(|var| !cx.is_read_late(var, arg)))?;
        match (&usage.reads[..], returned) {
            (&[read], Some(returned)) if for_expression => require(cx.can_wait(arg, &cx.path_in_expr(returned, read)?)),
            (_, _) if for_expression => {
                require(effects.is_pure() && !effects.allocates && effects.can_follow(&body_effects))
            }
            _ => require(cx.as_var(arg).is_some() && !effects.reads.meets(&body_effects.writes)),
        }
    };
    let is_statement = cx.stmt_call(stmt) == Some(call);
    let keeps_count = |returned: ExprId| {
        cx[call].results() == Some(Results::All)
            || !is_statement
            || matches!(cx[returned], Expr::Call(..) | Expr::Method(..))
    };
    let expression = returned.filter(|&returned| {
        keeps_count(returned)
            && (0..params.len()).all(|at| can_substitute(at, true).is_some())
            && arg_effects.iter().skip(params.len()).all(Effects::is_pure)
    });
    let substituted = (0..params.len()).map(|at| expression.is_some() || can_substitute(at, false).is_some()).collect();

    let is_returned =
        matches!(cx[stmt], Stmt::Return(values) if cx[values] == [call] && cx[call].results() != Some(Results::First));
    let counts = facts.values.result_counts(func).filter(|(least, most)| least == most).map(|(count, _)| count);
    let taken = if is_returned || expression.is_some() { None } else { Some(values_taken(cx, call).or(counts)?) };
    if expression.is_none() {
        let path = cx.path_in_stmt(call).filter(|path| !path.is_optional && !path.repeats)?;
        require(path.effects.can_follow(&cx.effects(call)) && args.len() <= params.len())?;
    }
    let mut scratch: Vec<VarId> = inside
        .iter()
        .filter_map(|&expr| cx.as_var(expr))
        .filter(|&var| cx[var].kind == VarKind::Global && cx.is_ordinary(var) && facts.owner(var) == Some(func))
        .collect();
    scratch.sort_unstable();
    scratch.dedup();
    scratch.iter().try_for_each(|&var| cx.lifetime(var).map(drop))?;
    Some(Plan { call, stmt, args, substituted, expression, taken, scratch })
}

fn apply(cx: &mut Cx, func: FuncId, plan: Plan) -> Option<()> {
    let Plan { call, stmt, args, substituted, expression, taken, scratch } = plan;
    cx.span = cx.tree.expr_note(call).span;
    let (params, body) = (cx.items(cx[func].params), cx[cx[func].body].to_vec());
    let (mut bound, mut renamed, mut locals, mut values) = (Vec::new(), Vec::new(), Vec::new(), Vec::<ExprId>::new());
    for (at, &param) in params.iter().enumerate() {
        if substituted[at] {
            bound.push((param, args.get(at).copied().unwrap_or_else(|| cx.expr(Expr::Nil))));
        } else {
            locals.push(cx.tree.add_var(cx[param]));
            renamed.push((param, locals[locals.len() - 1]));
            values.extend(args.get(at));
        }
    }
    if let Some(expression) = expression {
        let copy = cx.copy_with(expression, &bound, &[]);
        if cx[copy].results() == Some(Results::All) && cx[call].results() != Some(Results::All) {
            cx.tree.set_results(copy, Results::First);
        }
        return cx.replace_by(call, copy);
    }
    if let Some(&last) =
        values.last().filter(|&&last| values.len() == locals.len() && cx[last].results() == Some(Results::All))
    {
        cx.tree.set_results(last, Results::First);
    }
    renamed.extend(scratch.into_iter().map(|var| (var, cx.tree.add_var(cx[var]))));
    let mut stmts: Vec<StmtId> = (!locals.is_empty()).then(|| cx.local(&locals, &values)).into_iter().collect();
    let mut body = cx.copy_stmts(&body, &bound, &[], &renamed);
    let Some(taken) = taken else {
        if !cx.always_leaves(&body) {
            body.push(cx.stmt(Stmt::Return(List::EMPTY)));
        }
        return wrap(cx, stmt, &[stmts, body].concat());
    };
    if cx.stmt_call(stmt) == Some(call) {
        stmts.extend(without_returns(cx, body, &[])?);
        return wrap(cx, stmt, &stmts);
    }

    let mut returns = Vec::new();
    body.iter().for_each(|&inner| {
        cx.each_stmt(inner, |found| returns.extend(matches!(cx[found], Stmt::Return(_)).then_some(found)))
    });
    let has_env = body
        .iter()
        .chain(&stmts)
        .any(|&inner| cx.tree.declared(inner.into()).iter().any(|&var| cx[var].naming == Naming::Kept));
    let results = match (&returns[..], body.last().map(|&last| (last, cx[last]))) {
        (&[only], Some((last, Stmt::Return(values))))
            if only == last && values.len() == taken && !has_env && !cx.tree.spreads(values) =>
        {
            stmts.extend(&body[..body.len() - 1]);
            cx.insert_before(stmt, &stmts)?;
            cx[values].to_vec()
        }
        _ => {
            let results: Vec<VarId> = (0..taken).map(|_| cx.new_var(VarKind::Local)).collect();
            stmts.extend(without_returns(cx, body, &results)?);
            let declaration: Vec<StmtId> = (taken > 0).then(|| cx.local(&results, &[])).into_iter().collect();
            let block = cx.block(&stmts);
            let block = cx.stmt(Stmt::Do(block));
            cx.insert_before(stmt, &[&declaration[..], &[block]].concat())?;
            results.into_iter().map(|var| cx.var(var)).collect()
        }
    };
    match results[..] {
        [result] => cx.replace_by(call, result),
        _ => cx.spread_out(call, &results),
    }
}

fn wrap(cx: &mut Cx, stmt: StmtId, stmts: &[StmtId]) -> Option<()> {
    let block = cx.block(stmts);
    let block = cx.stmt(Stmt::Do(block));
    cx.splice(stmt, &[block])
}

/// Rewrites a function's body so that it stores what it returned in `results` and then runs off its end.
pub(super) fn without_returns(cx: &mut Cx, body: Vec<StmtId>, results: &[VarId]) -> Option<Vec<StmtId>> {
    let mut exit = None;
    let mut stmts = lower(cx, body, results, true, &mut exit)?;
    if let Some(exit) = exit {
        if stmts.iter().any(|&stmt| matches!(cx[stmt], Stmt::Local(..))) {
            let block = cx.block(&stmts);
            stmts = vec![cx.stmt(Stmt::Do(block))];
        }
        stmts.push(cx.stmt(Stmt::Label(exit)));
    }
    Some(stmts)
}

fn lower(
    cx: &mut Cx,
    mut stmts: Vec<StmtId>,
    results: &[VarId],
    is_last: bool,
    exit: &mut Option<VarId>,
) -> Option<Vec<StmtId>> {
    let mut lowered = Vec::new();
    while !stmts.is_empty() {
        let stmt = stmts.remove(0);
        let mut has_return = false;
        cx.each_stmt(stmt, |inner| has_return |= matches!(cx[inner], Stmt::Return(_)));
        if !has_return {
            lowered.push(stmt);
            continue;
        }
        let mut inner = |cx: &mut Cx, block: BlockId, more: &[StmtId], is_last: bool| {
            let stmts = lower(cx, [&cx[block], more].concat(), results, is_last, exit)?;
            Some(cx.block(&stmts))
        };
        let changed = match cx[stmt] {
            Stmt::If(test, then, otherwise) => {
                // What follows a branch that returns belongs to the other branch.
                let can_move =
                    is_last && !cx.has_labels(&stmts) && !cx.has_labels(&cx[then]) && !cx.has_labels(&cx[otherwise]);
                let (then_leaves, other_leaves) = (cx.always_leaves(&cx[then]), cx.always_leaves(&cx[otherwise]));
                let rest =
                    if can_move && (then_leaves || other_leaves) { std::mem::take(&mut stmts) } else { Vec::new() };
                let (for_then, for_other) = if then_leaves { (&[][..], &rest[..]) } else { (&rest[..], &[][..]) };
                let is_last = is_last && stmts.is_empty();
                Stmt::If(test, inner(cx, then, for_then, is_last)?, inner(cx, otherwise, for_other, is_last)?)
            }
            Stmt::Do(body) => Stmt::Do(inner(cx, body, &[], is_last && stmts.is_empty())?),
            Stmt::While(test, body) => Stmt::While(test, inner(cx, body, &[], false)?),
            Stmt::Repeat(body, test) => Stmt::Repeat(inner(cx, body, &[], false)?, test),
            Stmt::For(var, bounds, body) => Stmt::For(var, bounds, inner(cx, body, &[], false)?),
            Stmt::ForIn(vars, values, body) => Stmt::ForIn(vars, values, inner(cx, body, &[], false)?),
            Stmt::Return(values) => {
                lowered.extend(store(cx, values, results)?);
                if !is_last || !stmts.is_empty() {
                    let label = *exit.get_or_insert_with(|| cx.new_var(VarKind::Label));
                    lowered.push(cx.stmt(Stmt::Goto(label)));
                }
                continue;
            }
            other => other,
        };
        lowered.push(cx.tree.add_stmt(changed, cx.tree.stmt_note(stmt)));
    }
    Some(lowered)
}

/// Statements that evaluate returned values into `results`, which start as nil.
fn store(cx: &mut Cx, values: List<ExprId>, results: &[VarId]) -> Option<Vec<StmtId>> {
    let values = cx.items(values);
    let Some(&last) = values.last() else { return Some(Vec::new()) };
    if values.len() >= results.len() && cx[last].results() == Some(Results::All) {
        cx.tree.set_results(last, Results::First);
    }
    Some(vec![if results.is_empty() {
        // Its values may have effects, which a later rewrite can judge.
        let unused = cx.new_var(VarKind::Local);
        let declaration = cx.local(&[unused], &values);
        let block = cx.block(&[declaration]);
        cx.stmt(Stmt::Do(block))
    } else {
        let targets: Vec<ExprId> = results.iter().map(|&var| cx.var(var)).collect();
        cx.assign(&targets, &values)
    }])
}

#[cfg(test)]
mod tests {
    use super::{EVERYWHERE, ONCE};
    use crate::rewrite::testing::{applies, declines};

    #[test]
    fn turns_early_returns_into_branches_or_jumps() {
        applies(&ONCE, "function f() if(btn(1))return\ncls()end f()", "do if btn(1) then else cls() end end");
        applies(
            &ONCE,
            "function f() for i=1,9 do if(btn(i))return\nend cls()end f()",
            "do for i=1,9 do if(btn(i))goto n\nend cls()::n::end",
        );
    }

    #[test]
    fn gives_an_assigned_parameter_its_own_variable() {
        applies(&ONCE, "function f(n) n+=1 return n end x=rnd() ?f(x),x", "x=rnd() local n=x n+=1 ?n,x");
    }

    #[test]
    fn keeps_the_order_and_the_count_of_evaluations() {
        declines(&ONCE, "function f() cls() return 1 end ?btn(1) and f()");
        declines(&ONCE, "function f() x=2 return 1 end x=rnd() ?x+f()");
        declines(&EVERYWHERE, "function f(n) if(n>0)f(n-1)\nend f(2)");
        declines(&ONCE, "function make(n) return function() ?n\nend end a=make(1) b=make(2) a()");
    }
}
