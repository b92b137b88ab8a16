//! Shortens the loops that fill a list or search it.

use super::prelude::*;
use crate::analysis::Effects;

pub(super) static COUNT: Rewrite = Rewrite {
    name: "search-with-count",
    summary: "A loop that only looks for one value in a whole list becomes `count`.",
    example: ("q={rnd(2)\\1,1}for i=1,#q do if(q[i]==0)a=1end?a", "q={rnd(2)\\1,1}if(count(q,0)>0)a=1\n?a"),
    role: Role::Shrinks,
    reach: Reach::Moves,
    propose: Propose::Stmt(count),
};

pub(super) static ZEROS: Rewrite = Rewrite {
    name: "zeros-from-memory",
    summary: "A list of zeros is read from sprite or map memory that the cart leaves blank.",
    example: ("q={}for i=1,9do q[i]=0end?q[5]", "q={peek(0,9)}?q[5]"),
    role: Role::Shrinks,
    reach: Reach::Alone,
    propose: Propose::Stmt(zeros),
};

pub(super) static POSITION: Rewrite = Rewrite {
    name: "add-as-store",
    summary: "A loop that fills a new list stores at its counter instead of calling `add`.",
    example: ("q={}for i=1,9do add(q,rnd())end?#q", "q={}for i=1,9do q[i]=rnd()end?#q"),
    role: Role::Shrinks,
    reach: Reach::Alone,
    propose: Propose::Stmt(position),
};

/// How many statements back the making of a list is looked for.
const MOST_BETWEEN: usize = 8;
/// A new cart on the console has a sprite, which begins after this many bytes. Code may be pasted into one.
const MOST_ZEROS: i32 = 128;

/// The counter, the limit and the one statement of a loop from 1.
fn simple_loop(cx: &Cx, stmt: StmtId) -> Option<(VarId, ExprId, StmtId)> {
    let Stmt::For(counter, bounds, body) = cx[stmt] else { return None };
    let (&[first, limit], &[only]) = (&cx[bounds], &cx[body]) else { return None };
    require(cx.integer(first) == Some(1) && cx.usage(counter)?.writes.is_empty())?;
    Some((counter, limit, only))
}

/// The constructor of the last `list={}` before `stmt`, if nothing in between can touch the list.
fn new_list(cx: &Cx, stmt: StmtId, list: ExprId) -> Option<ExprId> {
    let (block, position) = cx.place(stmt)?;
    let mut between = Effects::default();
    for &earlier in cx[block][..position].iter().rev().take(MOST_BETWEEN) {
        if let Some(table) = cx.value_stored(earlier, list, &between) {
            let is_empty = matches!(cx[table], Expr::Table(fields) if fields.is_empty());
            return (is_empty && !between.jumps && cx.is_plain(list)).then_some(table);
        }
        between.add(&cx.effects(earlier));
    }
    None
}

fn position(cx: &mut Cx, at: StmtId) -> Option<()> {
    let (counter, limit, only) = simple_loop(cx, at)?;
    let &[list, item] = &cx.call_of(cx.stmt_call(only)?, Builtin::Add)?[..] else { return None };
    let (var, others) = (cx.as_var(list)?, cx.effects_of_all(&[limit, item]));
    new_list(cx, at, list)?;
    require(!others.reads.has_var(var) && !others.writes.has_var(var) && !cx.value(item).may_be(Kinds::NIL))?;
    let slot = Expr::Index(list, cx.var(counter));
    let slot = cx.expr(slot);
    let store = cx.assign(&[slot], &[item]);
    cx.splice(only, &[store])
}

/// Where memory is that nothing draws from or writes to, if the cart has no data there.
fn blank_address(cx: &Cx) -> Option<i32> {
    use Builtin::*;
    let facts = cx.facts();
    let written = facts.calls.order.iter().map(|&func| cx.effects(cx[func].body).state_writes);
    let written = written.fold(State::NONE, |all, more| all | more);
    let parts: [(i32, State, &[Builtin]); 2] =
        [(0, State::SHEET, &[Spr, Sspr, Sget, Map, Tline]), (0x2000, State::MAP, &[Mget, Map, Tline])];
    let is_unused = |&(_, part, readers): &(i32, State, &[Builtin])| {
        cx.is_blank && !written.meets(part) && !readers.iter().any(|&reader| facts.calls.uses(reader))
    };
    parts.into_iter().find(is_unused).map(|(address, ..)| address)
}

fn zeros(cx: &mut Cx, at: StmtId) -> Option<()> {
    let (counter, limit, only) = simple_loop(cx, at)?;
    let (slot, zero) = cx.assignment(only)?;
    let Expr::Index(list, key) = cx[slot] else { return None };
    require(cx.as_var(key) == Some(counter) && cx.integer(zero) == Some(0))?;
    require(!cx.mentions(list, counter) && (2..=MOST_ZEROS).contains(&cx.integer(limit)?))?;
    // With gaps, the length and the order of a list depend on how it was made.
    require(cx.facts().values.tables_of(cx.value(list)).all(|table| !table.is_measured && !table.is_iterated))?;
    let (table, address) = (new_list(cx, at, list)?, blank_address(cx)?);
    let args = [cx.int(address), limit];
    let value = cx.spread_builtin(Builtin::Peek, &args)?;
    let fields = cx.list(&[Field { key: None, value }]);
    cx.replace(table, Expr::Table(fields))?;
    cx.splice(at, &[])
}

/// The expression and the constant of a test for equality, which may be written with `<` or `>`.
fn equality(cx: &Cx, test: ExprId) -> Option<(ExprId, Expr)> {
    let Expr::Binary(op, left, right) = cx[test] else { return None };
    let (op, subject, constant) = if cx.is_literal(left) { (op.mirrored()?, right, left) } else { (op, left, right) };
    if op == BinOp::Eq {
        return cx.is_literal(constant).then_some((subject, cx[constant]));
    }
    let range = cx.value(subject).range;
    let is_same = |&end: &Fixed| cx.tightened(BinOp::Eq, subject, end) == cx.numeral(constant).map(|bound| (op, bound));
    require(cx.numeral(constant).is_some())?;
    [range.lo, range.hi].into_iter().find(is_same).map(|end| (subject, Expr::Number(end)))
}

fn count(cx: &mut Cx, at: StmtId) -> Option<()> {
    let (counter, limit, only) = simple_loop(cx, at)?;
    let Stmt::If(test, then, otherwise) = cx[only] else { return None };
    require(cx.usage(counter)?.reads.len() == 1)?;
    let (item, wanted) = equality(cx, test)?;
    let Expr::Index(list, key) = cx[item] else { return None };
    require(cx.as_var(key) == Some(counter) && wanted != Expr::Nil && cx[otherwise].is_empty())?;
    let values = &cx.facts().values;
    let mut tables = values.tables_of(cx.value(list));
    // What is stored past the limit does no harm if it is never the number looked for.
    let keeps_its_start = |table: &crate::analysis::TableFacts| {
        let strays = values.strays_of(table);
        !table.is_resized
            || !table.is_shifted
                && !strays.may_be(Kinds::NIL)
                && matches!(wanted, Expr::Number(wanted) if !strays.range.contains(wanted))
    };
    let is_whole_list = match cx[limit] {
        Expr::Unary(UnOp::Len, same) => cx.same(list, same) && tables.all(|table| !table.is_irregular),
        _ => tables.all(|table| keeps_its_start(table) && cx.integer(limit) == Some(table.length as i32)),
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
    let wanted = cx.expr(wanted);
    let count = cx.call_builtin(Builtin::Count, &[list, wanted])?;
    let any = cx.by(count, BinOp::Gt, 0);
    let search = cx.branch(any, &found, &[]);
    cx.splice(at, &[search])
}

#[cfg(test)]
mod tests {
    use super::{COUNT, POSITION, ZEROS};
    use crate::rewrite::testing::{applies, declines};

    #[test]
    fn a_list_may_grow_by_what_is_not_looked_for() {
        applies(
            &COUNT,
            "q={0,0} q[rnd(9)\\1]=5 for i=1,2 do if(q[i]==0)a=1 end ?a",
            "q={0,0} q[rnd(9)\\1]=5 if(count(q,0)>0)a=1\n?a",
        );
        declines(&COUNT, "q={1,1} q[rnd(9)\\1]=0 for i=1,2 do if(q[i]==0)a=1 end ?a");
        declines(&COUNT, "q={1,0} q[1]=nil for i=1,2 do if(q[i]==0)a=1 end ?a");
    }

    #[test]
    fn zeros_come_only_from_memory_that_stays_blank() {
        applies(&ZEROS, "sset(0,0,1) q={} for i=1,9 do q[i]=0 end ?q[1]", "sset(0,0,1) q={peek(8192,9)} ?q[1]");
        declines(&ZEROS, "function _draw() q={} for i=1,9 do q[i]=0 end ?q[1]\npoke(rnd(9999),1) end");
        applies(
            &ZEROS,
            "q={} for i=1,2 do q[i]={} for j=1,9 do q[i][j]=0 end end ?q[1][1]",
            "q={} for i=1,2 do q[i]={peek(0,9)} end ?q[1][1]",
        );
        declines(&ZEROS, "map() q={} for i=1,9 do q[i]=0 end ?q[1]");
    }

    #[test]
    fn the_list_must_be_empty_and_unseen_until_it_is_filled() {
        declines(&POSITION, "q={} add(q,1) for i=1,9 do add(q,i) end ?#q");
        declines(&POSITION, "q={} function f() return add(q,1) end for i=1,9 do add(q,f()) end ?#q");
        declines(&ZEROS, "q={} ?q[1]\nfor i=1,9 do q[i]=0 end ?q[1]");
        declines(&ZEROS, "q={} for i=1,3 do q[i]=0 end q[2]=nil ?#q");
    }

    #[test]
    fn the_search_must_cover_the_list_and_not_count() {
        declines(&COUNT, "q={1,1,0} for i=1,2 do if(q[i]==0)a=1 end ?a");
        declines(&COUNT, "q={0,0} a=0 for i=1,2 do if(q[i]==0)a+=1 end ?a");
    }
}
