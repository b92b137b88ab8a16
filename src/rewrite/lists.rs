//! Replaces loops that fill or search a list by builtins that do.

use super::prelude::*;

pub(super) static ZEROS: Rewrite = Rewrite {
    name: "zeros-from-memory",
    summary: "A list of zeros is read from memory that the cart never writes.",
    example: ("q={}for i=1,10do q[i]=0end?q[3]", "q={peek(-99,10)}?q[3]"),
    role: Role::Closes,
    reach: Reach::Alone,
    propose: Propose::Stmt(zeros),
};

pub(super) static COUNT: Rewrite = Rewrite {
    name: "search-with-count",
    summary: "A loop that only looks for one value in a whole list becomes `count`.",
    example: ("q={rnd(2)\\1,1}for i=1,#q do if(q[i]==0)a=1end?a", "q={rnd(2)\\1,1}if(count(q,0)>0)a=1\n?a"),
    role: Role::Shrinks,
    reach: Reach::Moves,
    propose: Propose::Stmt(count),
};

/// The counter, the limit and the one statement of a loop from 1.
fn simple_loop(cx: &Cx, stmt: StmtId) -> Option<(VarId, ExprId, StmtId)> {
    let Stmt::For(counter, bounds, body) = cx[stmt] else { return None };
    let (&[first, limit], &[only]) = (&cx[bounds], &cx[body]) else { return None };
    require(cx.integer(first) == Some(1) && cx.usage(counter)?.reads.len() == 1)?;
    Some((counter, limit, only))
}

fn zeros(cx: &mut Cx, at: StmtId) -> Option<()> {
    let (var, table) = cx.definition(at).filter(|&(_, value)| matches!(cx[value], Expr::Table(fields) if fields.is_empty()))?;
    let next = cx.next(at)?;
    let (counter, limit, only) = simple_loop(cx, next)?;
    let (target, zero) = cx.assignment(only)?;
    let Expr::Index(list, key) = cx[target] else { return None };
    require(cx.as_var(list) == Some(var) && cx.as_var(key) == Some(counter) && cx.integer(zero) == Some(0) && cx.is_ordinary(var))?;
    let length = cx.integer(limit).filter(|length| (1..1000).contains(length))?;
    // The top of memory is blank, unless something is poked there or the map or the screen is moved there.
    require(!cx.facts().writes_upper_memory() && !cx.facts().pokes(0x5f54..=0x5f57))?;
    let args = [cx.int(if length < 100 { -99 } else { -999 }), limit];
    let value = cx.spread_builtin(Builtin::Peek, &args)?;
    let fields = cx.list(&[Field { key: None, value }]);
    cx.splice(next, &[])?;
    cx.replace(table, Expr::Table(fields))
}

fn count(cx: &mut Cx, at: StmtId) -> Option<()> {
    let (counter, limit, only) = simple_loop(cx, at)?;
    let Stmt::If(test, then, otherwise) = cx[only] else { return None };
    let Expr::Binary(BinOp::Eq, left, right) = cx[test] else { return None };
    let (item, wanted) = if cx.is_literal(left) { (right, left) } else { (left, right) };
    let Expr::Index(list, key) = cx[item] else { return None };
    require(cx.as_var(key) == Some(counter) && cx.is_literal(wanted) && cx[wanted] != Expr::Nil && cx[otherwise].is_empty())?;
    let mut tables = cx.facts().values.tables_of(cx.value(list));
    let is_whole_list = match cx[limit] {
        Expr::Unary(UnOp::Len, same) => cx.same(list, same) && tables.all(|table| !table.is_irregular),
        _ => tables.all(|table| !table.is_resized && cx.integer(limit) == Some(table.length as i32)),
    };
    require(is_whole_list && cx.is_plain(list) && cx.is_pure(list) && !cx.effects(at).fails_visibly && cx.commute(list, then))?;
    // Doing the same again changes nothing, and neither does stopping early.
    let mut found = cx[then].to_vec();
    found.pop_if(|&mut last| cx[last] == Stmt::Break);
    let sets_a_constant = |&stmt: &StmtId| cx.definition(stmt).is_some_and(|(_, value)| cx.is_literal(value)) || matches!(cx[stmt], Stmt::Return(values) if cx[values].iter().all(|&value| cx.is_literal(value)));
    require(found.iter().all(sets_a_constant))?;
    let count = cx.call_builtin(Builtin::Count, &[list, wanted])?;
    let any = cx.by(count, BinOp::Gt, 0);
    let search = cx.branch(any, &found, &[]);
    cx.splice(at, &[search])
}

#[cfg(test)]
mod tests {
    use super::{COUNT, ZEROS};
    use crate::rewrite::testing::declines;

    #[test]
    fn memory_must_be_blank() {
        declines(&ZEROS, "poke(rnd(-1),1) q={} for i=1,10 do q[i]=0 end ?q[3]");
    }

    #[test]
    fn the_search_must_cover_the_list_and_not_count() {
        declines(&COUNT, "q={1,1,0} for i=1,2 do if(q[i]==0)a=1 end ?a");
        declines(&COUNT, "q={0,0} a=0 for i=1,2 do if(q[i]==0)a+=1 end ?a");
    }
}
