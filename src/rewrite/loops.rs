//! Other forms of one loop.

use super::prelude::*;
use crate::analysis::Effects;

pub(super) static FOREVER: Rewrite = Rewrite {
    name: "loop-forms",
    summary: "An endless loop becomes a `goto`, one that is only ever left at its end `repeat`, and one of a single pass a block.",
    example: ("while true do flip()end", "::n::flip()goto n"),
    role: Role::Shrinks,
    reach: Reach::Moves,
    propose: Propose::Stmt(forms),
};

pub(super) static BOUNDS: Rewrite = Rewrite {
    name: "loop-bounds",
    summary: "A counter takes the values that its body computes from it, and a step of 1 goes.",
    example: ("for i=1,8do?i-1\nend", "for i=0,7do?i\nend"),
    role: Role::Shrinks,
    reach: Reach::Alone,
    propose: Propose::Stmt(bounds),
};

pub(super) static ITERATORS: Rewrite = Rewrite {
    name: "iterators",
    summary: "A walk over a list uses the shortest of `all`, `foreach`, `next`, `inext` and a counter that does the same.",
    example: ("q={4,5}for i=1,#q do?q[i]\nend", "q={4,5}for n in all(q)do?n\nend"),
    role: Role::Shrinks,
    reach: Reach::Moves,
    propose: Propose::Stmt(iterators),
};

pub(super) static FOREACH: Rewrite = Rewrite {
    name: "foreach-as-loop",
    summary: "`foreach` becomes a loop that calls its function, which can then be inlined.",
    example: ("function f(v)?v\nend foreach({1,2},f)", "function f(v)?v\nend for n in all{1,2}do f(n)end"),
    role: Role::Opens,
    reach: Reach::Alone,
    propose: Propose::Stmt(foreach),
};

pub(super) fn has_break(cx: &Cx, stmts: &[StmtId]) -> bool {
    stmts.iter().any(|&stmt| match cx[stmt] {
        Stmt::Break => true,
        Stmt::Do(body) => has_break(cx, &cx[body]),
        Stmt::If(_, then, otherwise) => has_break(cx, &cx[then]) || has_break(cx, &cx[otherwise]),
        _ => false,
    })
}

/// Whether the flag that a loop tests has just been set so that it passes.
fn passes_at_first(cx: &Cx, at: StmtId, test: ExprId) -> Option<bool> {
    let (block, position) = cx.place(at)?;
    let (flag, value) = cx.definition(cx[block][position.checked_sub(1)?]).filter(|&(flag, _)| cx.is_ordinary(flag))?;
    let (tested, wanted) = if let Expr::Unary(UnOp::Not, inner) = cx[test] { (inner, false) } else { (test, true) };
    Some(cx.as_var(tested)? == flag && cx.value(value).truth()? == wanted)
}

fn forms(cx: &mut Cx, at: StmtId) -> Option<()> {
    let (body, test) = match cx[at] {
        Stmt::While(test, body) if cx.value(test).truth() == Some(true) && cx.is_pure(test) => {
            (cx[body].to_vec(), None)
        }
        Stmt::While(test, body) => {
            require(passes_at_first(cx, at, test)?)?;
            let until = cx.negation(test, false);
            return cx.replace_stmt(at, Stmt::Repeat(body, until));
        }
        Stmt::Repeat(body, test) if cx.value(test).truth() == Some(false) && cx.is_pure(test) => {
            (cx[body].to_vec(), None)
        }
        Stmt::Repeat(body, test) => (cx[body].to_vec(), Some(test)),
        Stmt::For(var, bounds, body) => {
            let &[start, limit] = &cx[bounds] else { return None };
            require(cx.numeral(start).is_some() && cx.same(start, limit) && !has_break(cx, &cx[body]))?;
            let stmts = [&[cx.local(&[var], &[start])], &cx[body]].concat();
            let block = cx.block(&stmts);
            return cx.replace_stmt(at, Stmt::Do(block));
        }
        _ => return None,
    };
    if let (Some((&last, rest)), None) = (body.split_last(), test)
        && let Stmt::If(until, then, otherwise) = cx[last]
        && matches!((&cx[then], &cx[otherwise]), (&[only], []) if cx[only] == Stmt::Break)
    {
        let rest = cx.block(rest);
        return cx.replace_stmt(at, Stmt::Repeat(rest, until));
    }
    require(!has_break(cx, &body))?;
    let top = cx.new_var(VarKind::Label);
    let mut back = cx.stmt(Stmt::Goto(top));
    if let Some(test) = test {
        let again = cx.negation(test, false);
        back = cx.branch(again, &[back], &[]);
    }
    let label = cx.stmt(Stmt::Label(top));
    cx.splice(at, &[&[label], &body[..], &[back]].concat())
}

fn bounds(cx: &mut Cx, at: StmtId) -> Option<()> {
    let Stmt::For(var, list, body) = cx[at] else { return None };
    let mut bounds = cx.items(list);
    if bounds.len() == 3 && cx.integer(bounds[2]) == Some(1) {
        return cx.replace_stmt(at, Stmt::For(var, list.slice(0..2), body));
    }
    let usage = cx.usage(var).filter(|usage| usage.writes.is_empty())?;
    let (start, limit) = (cx.numeral(bounds[0])?, cx.numeral(bounds[1])?);
    let step = bounds.get(2).map_or(Some(Fixed::ONE), |&step| cx.numeral(step)).filter(|step| step.0 != 0)?;
    let passes = (i64::from(limit.0) - i64::from(start.0)).checked_div(step.0.into()).filter(|&passes| passes > 0)?;
    let last = Fixed((i64::from(start.0) + passes * i64::from(step.0)) as i32);
    // What a read does to the counter: one operator with a numeral.
    let use_of = |read: ExprId| match cx[cx.parent_expr(read)?] {
        Expr::Binary(op @ (BinOp::Add | BinOp::Mul), a, b) => Some((op, cx.numeral(if a == read { b } else { a })?)),
        Expr::Binary(op @ (BinOp::Sub | BinOp::Div), a, b) if a == read => Some((op, cx.numeral(b)?)),
        _ => None,
    };
    let uses: Vec<Option<(BinOp, Fixed)>> = usage.reads.iter().map(|&read| use_of(read)).collect();
    let (op, by) = match uses[..] {
        [] => (BinOp::Sub, start - Fixed::from_int(cx.choose(2) as i32)),
        _ => cx.pick(&uses)??,
    };
    let is_shift = matches!(op, BinOp::Add | BinOp::Sub);
    let [new_start, second, new_last] =
        [start, start + step, last].map(|value| op.apply(value, by).unwrap_or_default());
    let new_step = if uses.is_empty() { Fixed::ONE } else { second - new_start };
    let new_last = if uses.is_empty() {
        new_start + Fixed::from_int(i16::try_from(passes).ok().filter(|&passes| passes < i16::MAX)?.into())
    } else {
        new_last
    };
    let follows = |pass: i64| {
        let value = op.apply(Fixed((i64::from(start.0) + pass * i64::from(step.0)) as i32), by).unwrap_or_default();
        i64::from(value.0) == i64::from(new_start.0) + pass * i64::from(new_step.0)
    };
    require(
        uses.is_empty()
            || new_step.0 != 0
                && passes < 5000
                && (0..=passes).all(follows)
                && new_last.abs() < Fixed::from_int(30000)
                && new_start.abs() < Fixed::from_int(30000),
    )?;
    require(is_shift || uses.iter().all(|&other| other == Some((op, by))))?;
    let parents = usage.reads.iter().map(|&read| cx.parent_expr(read)).collect::<Vec<_>>();
    for ((&read, parent), other) in usage.reads.iter().zip(parents).zip(uses) {
        if other == Some((op, by)) {
            cx.replace(parent?, Expr::Var(var))?;
        } else {
            let undone =
                Expr::Binary(if op == BinOp::Add { BinOp::Sub } else { BinOp::Add }, cx.var(var), cx.number(by));
            cx.replace(read, undone)?;
        }
    }
    bounds.clear();
    bounds.extend(
        [new_start, new_last, new_step]
            .into_iter()
            .take(2 + usize::from(new_step != Fixed::ONE))
            .map(|bound| cx.number(bound)),
    );
    let bounds = cx.list(&bounds);
    cx.replace_stmt(at, Stmt::For(var, bounds, body))
}

/// Whether `list` keeps its items while `body` runs and, unless it `may_have_gaps`, has no keys but its positions.
fn is_steady_list(cx: &Cx, list: ExprId, body: BlockId, may_have_gaps: bool) -> bool {
    let value = cx.value(list);
    let mut tables = cx.facts().values.tables_of(value);
    !value.may_be(!(Kinds::TABLE | Kinds::NIL))
        && tables.all(|table| {
            (may_have_gaps || !table.is_irregular)
                && table.meta.is_empty()
                && !cx.effects(body).writes.has_items_of(table.index)
        })
}

/// Whether every pass indexes one of these before it shows anything, so that a gap in the list would be an error.
fn needs_an_item(cx: &Cx, body: BlockId, items: &[ExprId]) -> bool {
    let is_silent = |effects: &Effects| !effects.hangs && !effects.state_writes.meets(State::WORLD | State::FRAME);
    let is_needed = |item: ExprId| {
        let access =
            cx.parent_expr(item).filter(|&access| matches!(cx[access], Expr::Index(object, _) if object == item))?;
        let failing = if cx.is_target(access) { cx.stmt_of(access)?.into() } else { Node::from(access) };
        let path = cx.path(cx[body][0], item)?;
        require(!path.is_optional && is_silent(&path.effects) && is_silent(&cx.effects(failing)))
    };
    items.iter().any(|&item| is_needed(item).is_some())
}

fn is_unused(cx: &Cx, var: VarId) -> bool {
    cx.usage(var).is_some_and(|usage| usage.reads.is_empty() && usage.writes.is_empty())
}

fn over_all(cx: &mut Cx, at: StmtId, var: VarId, list: ExprId, body: BlockId) -> Option<()> {
    require(!cx.effects(at).fails_visibly)?;
    let all = cx.spread_builtin(Builtin::All, &[list])?;
    let new = Stmt::ForIn(cx.list(&[var]), cx.list(&[all]), body);
    cx.replace_stmt(at, new)
}

/// The statement that starts a pass by giving the item a name of its own, and the reads of that name.
fn named_item(cx: &Cx, at: StmtId, body: BlockId, items: &[ExprId]) -> Option<(StmtId, Vec<ExprId>)> {
    let naming = *cx[body].first()?;
    let (var, _) = cx.definition(naming).filter(|(var, value)| items.contains(value) && cx.is_ordinary(*var))?;
    let usage = cx.usage(var).filter(|usage| usage.writes.len() + usize::from(usage.declaration.is_some()) == 1)?;
    let is_inside = |&read: &ExprId| cx.stmt_of(read).and_then(|stmt| cx.ancestor_in(body, stmt)).is_some();
    require(matches!(cx[naming], Stmt::Local(..)) || usage.reads.iter().all(is_inside) && !cx.is_reentrant(at))?;
    Some((naming, usage.reads.to_vec()))
}

fn iterators(cx: &mut Cx, at: StmtId) -> Option<()> {
    match cx[at] {
        Stmt::For(counter, bounds, body) => {
            let (&[start, _], usage) = (&cx[bounds], cx.usage(counter)?) else { return None };
            let items = usage.reads.iter().map(|&read| {
                cx.parent_expr(read)
                    .filter(|&item| matches!(cx[item], Expr::Index(_, key) if key == read) && !cx.is_target(item))
            });
            let items = items.collect::<Option<Vec<_>>>()?;
            let Expr::Index(list, _) = cx[*items.first()?] else { return None };
            let limit = cx[bounds][1];
            let is_its_length = matches!(cx[limit], Expr::Unary(UnOp::Len, same) if cx.same(list, same))
                || cx
                    .facts()
                    .values
                    .tables_of(cx.value(list))
                    .all(|table| !table.is_resized && cx.integer(limit) == Some(table.length as i32));
            require(cx.integer(start) == Some(1) && is_its_length && usage.writes.is_empty() && !usage.captured)?;
            require(
                items.iter().all(|&item| matches!(cx[item], Expr::Index(other, _) if cx.same(list, other)))
                    && cx.is_pure(list),
            )?;
            let (naming, names) = named_item(cx, at, body, &items).unzip();
            let items = [items, names.unwrap_or_default()].concat();
            require(
                is_steady_list(cx, list, body, needs_an_item(cx, body, &items))
                    && cx.commute(list, body)
                    && (cx.value(list).is(Kinds::TABLE) || cx.numeral(limit).is_none()),
            )?;
            require(!cx.effects(list).allocates && !cx.effects(list).fails || cx.numeral(limit).is_none())?;
            naming.into_iter().try_for_each(|naming| cx.splice(naming, &[]))?;
            let item = cx.new_var(VarKind::Local);
            over_all(cx, at, item, list, body)?;
            items.into_iter().try_for_each(|read| cx.replace(read, Expr::Var(item)))
        }
        Stmt::ForIn(vars, values, body) => {
            let (builtin, args) = cx.builtin_call(*cx[values].first().filter(|_| values.len() == 1)?)?;
            let &[list] = &args[..] else { return None };
            match (builtin, &cx[vars]) {
                (Builtin::Pairs | Builtin::Ipairs, &[key, item])
                    if is_unused(cx, key) && is_steady_list(cx, list, body, false) =>
                {
                    over_all(cx, at, item, list, body)
                }
                (Builtin::Pairs | Builtin::Ipairs, _) if cx.value(list).is(Kinds::TABLE) && cx.is_plain(list) => {
                    let step = cx.builtin(if builtin == Builtin::Pairs { Builtin::Next } else { Builtin::Inext })?;
                    let values = cx.list(&[step, list]);
                    cx.replace_stmt(at, Stmt::ForIn(vars, values, body))
                }
                (Builtin::All, &[item]) => {
                    let &[only] = &cx[body] else { return None };
                    let Expr::Call(callee, args, _) = cx[cx.stmt_call(only)?] else { return None };
                    require(
                        matches!(cx[args], [arg] if cx.as_var(arg) == Some(item))
                            && cx.as_var(callee).is_some_and(|var| var != item),
                    )?;
                    require(cx.commute(callee, body) && !cx.value(list).may_be(Kinds::STRING))?;
                    let call = cx.builtin_stmt(Builtin::Foreach, &[list, callee])?;
                    cx.splice(at, &[call])
                }
                _ => None,
            }
        }
        _ => None,
    }
}

fn foreach(cx: &mut Cx, at: StmtId) -> Option<()> {
    let &[list, function] = &cx.call_of(cx.stmt_call(at)?, Builtin::Foreach)?[..] else { return None };
    let Some(Object::Function(func)) = cx.value(function).objects.only() else { return None };
    let is_only_use = match cx[function] {
        Expr::Var(var) => cx.usage(var)?.reads.len() == 1 && !cx.effects(at).writes.has_var(var),
        Expr::Function(_) => true,
        _ => false,
    };
    require(
        is_only_use
            && !cx.value(list).may_be(Kinds::STRING)
            && !cx[func].vararg
            && !cx.facts().calls.is_recursive(func),
    )?;
    let (item, all) = (cx.new_var(VarKind::Local), cx.spread_builtin(Builtin::All, &[list])?);
    let argument = cx.var(item);
    let call = cx.call(function, &[argument], Results::First);
    let call = cx.stmt(Stmt::Call(call));
    let new = Stmt::ForIn(cx.list(&[item]), cx.list(&[all]), cx.block(&[call]));
    cx.replace_stmt(at, new)
}

#[cfg(test)]
mod tests {
    use super::{BOUNDS, FOREVER, ITERATORS};
    use crate::rewrite::testing::{applies, declines};

    #[test]
    fn the_name_of_an_item_becomes_the_loops_own_unless_it_outlives_the_pass() {
        applies(&ITERATORS, "q={4,5} for i=1,#q do v=q[i] ?v,v\nend", "q={4,5} for n in all(q) do ?n,n\nend");
        applies(&ITERATORS, "q={4,5} for i=1,#q do v=q[i] end ?v", "q={4,5} for n in all(q) do v=n end ?v");
    }

    #[test]
    fn a_list_may_have_gaps_where_one_would_be_an_error() {
        let cart = |walk: &str| format!("q={{}} for i=1,3 do q[i]={{x=i}} end {walk}");
        applies(&ITERATORS, &cart("for i=1,#q do ?q[i].x\nend"), &cart("for n in all(q) do ?n.x\nend"));
        declines(&ITERATORS, &cart("for i=1,#q do ?q[i] and q[i].x\nend"));
        declines(&ITERATORS, &cart("for i=1,#q do printh(1) ?q[i].x\nend"));
    }

    #[test]
    fn a_first_test_that_must_pass_is_not_made() {
        applies(&FOREVER, "a=false while not a do a=rnd()<.5 end", "a=false repeat a=rnd()<.5 until a");
        declines(&FOREVER, "a=btn(1) while not a do a=rnd()<.5 end");
    }

    #[test]
    fn a_counter_can_be_scaled() {
        applies(&BOUNDS, "for i=0,4 do ?i*16\nend", "for i=0,64,16 do ?i\nend");
    }

    #[test]
    fn keeps_loops_that_would_run_differently() {
        declines(&BOUNDS, "for i=0,9 do ?i/3\nend");
        declines(&FOREVER, "while true do if(btn(1))break\nflip() end");
        declines(&ITERATORS, "q={1,2,4} for i=1,#q do ?q[i]\ndeli(q,1) end");
        declines(&ITERATORS, "q={1,nil,4} for i=1,3 do ?q[i]\nend");
    }
}
