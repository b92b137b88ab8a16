//! Other forms of one loop.

use super::prelude::*;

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

#[cfg(test)]
mod tests {
    use super::{BOUNDS, FOREVER};
    use crate::rewrite::testing::{applies, declines};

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
    }
}
