//! The ways to walk a list.

use super::prelude::*;
use crate::analysis::Effects;

pub(super) static REWRITE: Rewrite = Rewrite {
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
    use super::REWRITE;
    use crate::rewrite::testing::{applies, declines};

    #[test]
    fn the_name_of_an_item_becomes_the_loops_own_unless_it_outlives_the_pass() {
        applies(&REWRITE, "q={4,5} for i=1,#q do v=q[i] ?v,v\nend", "q={4,5} for n in all(q) do ?n,n\nend");
        applies(&REWRITE, "q={4,5} for i=1,#q do v=q[i] end ?v", "q={4,5} for n in all(q) do v=n end ?v");
    }

    #[test]
    fn a_list_may_have_gaps_where_one_would_be_an_error() {
        let cart = |walk: &str| format!("q={{}} for i=1,3 do q[i]={{x=i}} end {walk}");
        applies(&REWRITE, &cart("for i=1,#q do ?q[i].x\nend"), &cart("for n in all(q) do ?n.x\nend"));
        declines(&REWRITE, &cart("for i=1,#q do ?q[i] and q[i].x\nend"));
        declines(&REWRITE, &cart("for i=1,#q do printh(1) ?q[i].x\nend"));
    }

    #[test]
    fn a_list_that_shifts_or_has_a_gap_keeps_its_counter() {
        declines(&REWRITE, "q={1,2,4} for i=1,#q do ?q[i]\ndeli(q,1) end");
        declines(&REWRITE, "q={1,nil,4} for i=1,3 do ?q[i]\nend");
    }
}
