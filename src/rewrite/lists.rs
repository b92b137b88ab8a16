//! Replaces a loop that searches a list by the builtin that does.

use super::prelude::*;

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

fn count(cx: &mut Cx, at: StmtId) -> Option<()> {
    let (counter, limit, only) = simple_loop(cx, at)?;
    let Stmt::If(test, then, otherwise) = cx[only] else { return None };
    let Expr::Binary(BinOp::Eq, left, right) = cx[test] else { return None };
    let (item, wanted) = if cx.is_literal(left) { (right, left) } else { (left, right) };
    let Expr::Index(list, key) = cx[item] else { return None };
    require(
        cx.as_var(key) == Some(counter) && cx.is_literal(wanted) && cx[wanted] != Expr::Nil && cx[otherwise].is_empty(),
    )?;
    let mut tables = cx.facts().values.tables_of(cx.value(list));
    let is_whole_list = match cx[limit] {
        Expr::Unary(UnOp::Len, same) => cx.same(list, same) && tables.all(|table| !table.is_irregular),
        _ => tables.all(|table| !table.is_resized && cx.integer(limit) == Some(table.length as i32)),
    };
    require(
        is_whole_list
            && cx.is_plain(list)
            && cx.is_pure(list)
            && !cx.effects(at).fails_visibly
            && cx.commute(list, then),
    )?;
    // Doing the same again changes nothing, and neither does stopping early.
    let mut found = cx[then].to_vec();
    found.pop_if(|&mut last| cx[last] == Stmt::Break);
    let sets_a_constant = |&stmt: &StmtId| {
        cx.definition(stmt).is_some_and(|(_, value)| cx.is_literal(value))
            || matches!(cx[stmt], Stmt::Return(values) if cx[values].iter().all(|&value| cx.is_literal(value)))
    };
    require(found.iter().all(sets_a_constant))?;
    let count = cx.call_builtin(Builtin::Count, &[list, wanted])?;
    let any = cx.by(count, BinOp::Gt, 0);
    let search = cx.branch(any, &found, &[]);
    cx.splice(at, &[search])
}

#[cfg(test)]
mod tests {
    use super::COUNT;
    use crate::rewrite::testing::declines;

    #[test]
    fn the_search_must_cover_the_list_and_not_count() {
        declines(&COUNT, "q={1,1,0} for i=1,2 do if(q[i]==0)a=1 end ?a");
        declines(&COUNT, "q={0,0} a=0 for i=1,2 do if(q[i]==0)a+=1 end ?a");
    }
}
