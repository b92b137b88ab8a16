//! Makes two globals one where a value passes from one to the other.

use super::prelude::*;

pub(super) static REWRITE: Rewrite = Rewrite {
    name: "reuse-variable",
    summary: "A result is kept in the variable that it was computed from, once that is no longer needed.",
    example: ("a=rnd()?a\nb=a*(a+1)?b,b", "a=rnd()?a\na*=a+1?a,a"),
    role: Role::Closes,
    reach: Reach::Alone,
    propose: Propose::Stmt(propose),
};

pub(super) static COPY: Rewrite = Rewrite {
    name: "copies",
    summary: "A variable that is only ever a copy of one that does not change is replaced by it.",
    example: ("a=rnd()function _draw()b=a?b\nif(btn(1))?b\nend", "a=rnd()function _draw()b=a?a\nif(btn(1))?a\nend"),
    role: Role::Opens,
    reach: Reach::Moves,
    propose: Propose::Stmt(copy),
};

fn propose(cx: &mut Cx, at: StmtId) -> Option<()> {
    let (target, value) = cx.assignment(at)?;
    let is_global = |var: &VarId| {
        cx[*var].kind == VarKind::Global && cx[*var].naming != Naming::Kept && !cx.facts().values.is_exposed(*var)
    };
    let new = cx.as_var(target).filter(is_global)?;
    let (source, update) = match cx[value] {
        Expr::Var(_) => (value, None),
        Expr::Binary(op, left, right)
            if op.has_compound() && cx.as_var(left).is_some_and(|var| !cx.is_live_after(at, var)) =>
        {
            (left, Some((op, right)))
        }
        Expr::Binary(op, left, right)
            if op.has_compound() && op.mirrored().is_some() && cx.is_plain(left) && cx.is_plain(right) =>
        {
            (right, Some((op, left)))
        }
        _ => return None,
    };
    let old = cx.as_var(source).filter(is_global).filter(|&old| old != new && !cx.is_live_after(at, old))?;
    require(
        update.is_none_or(|(_, rest)| !cx.effects(rest).writes.has_var(old) && !cx.effects(rest).writes.has_var(new)),
    )?;
    // The one that stays must be the one whose first value is needed.
    let live = cx.lifetime(new).and(cx.lifetime(old))?;
    let (kept, gone) = if cx[new].naming == Naming::Free && !live.at_start(new) { (old, new) } else { (new, old) };
    require(cx[gone].naming == Naming::Free && !live.at_start(gone) && !cx.clash(old, new))?;
    let usage = cx.usage(gone)?;
    usage.reads.iter().chain(&usage.writes).try_for_each(|&expr| cx.replace(expr, Expr::Var(kept)))?;
    match update {
        Some((op, rest)) => cx.replace_stmt(at, Stmt::Compound(op, target, rest)),
        None => cx.splice(at, &[]),
    }
}

fn copy(cx: &mut Cx, at: StmtId) -> Option<()> {
    let (new, value) = cx.definition(at)?;
    let old = cx
        .as_var(value)
        .filter(|&old| old != new && cx.is_ordinary(old) && cx.is_ordinary(new) && cx[old].kind == VarKind::Global)?;
    let (copies, usage) = (cx.usage(new)?, cx.usage(old)?);
    require(
        !copies.reads.is_empty()
            && copies.writes.len() == usize::from(copies.declaration.is_none())
            && !cx.lifetime(new)?.at_start(new),
    )?;
    // The original is set once, by the top level, before anything can read it.
    let &[write] = &usage.writes[..] else { return None };
    let stmt = cx.stmt_of(write)?;
    require(cx.func_of(stmt)? == Tree::MAIN && !cx.repeats(stmt) && !cx.lifetime(old)?.at_start(old))?;
    copies.reads.iter().try_for_each(|&read| cx.fresh(read).and_then(|()| cx.replace(read, Expr::Var(old))))
}

#[cfg(test)]
mod tests {
    use super::{COPY, REWRITE};
    use crate::rewrite::testing::declines;

    #[test]
    fn values_that_are_needed_together_stay_apart() {
        declines(&REWRITE, "a=rnd() b=a+1 ?a,b");
        declines(&REWRITE, "b=1 function _draw() a=rnd() ?b\nb=a+1 end");
        declines(&COPY, "a=rnd() b=a a=rnd() ?a,b");
    }
}
