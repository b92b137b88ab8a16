//! Merges `_init`, `_update` and `_draw` into the top level and one callback, or one loop.

use super::prelude::*;
use crate::builtins::CALLBACKS;

pub(super) static INIT: Rewrite = Rewrite {
    name: "call-init",
    summary: "`_init` becomes an ordinary function that the end of the cart calls, so that it can be inlined.",
    example: ("function _init()?1\nend", "function _init()?1\nend _init()"),
    role: Role::Opens,
    reach: Reach::Alone,
    propose: Propose::Cart(init),
};

pub(super) static MERGE: Rewrite = Rewrite {
    name: "one-callback",
    summary: "One callback does the work of `_update` and `_draw`, at the same rate.",
    example: (
        "function _update()x=t()end function _draw()?x\nend",
        "function _update()x=t()end function _draw()?x\nend function _draw()_update()_draw()end",
    ),
    role: Role::Opens,
    reach: Reach::Alone,
    propose: Propose::Cart(merge),
};

pub(super) static LOOP: Rewrite = Rewrite {
    name: "frame-loop",
    summary: "A lone `_draw` in a cart that never reads the time becomes a loop with `flip`.",
    example: ("function _draw()?rnd()\nend", "::n::?rnd()\nflip()goto n"),
    role: Role::Shrinks,
    reach: Reach::Alone,
    propose: Propose::Cart(frame_loop),
};

const INIT_AT: usize = 0;
const UPDATE_AT: usize = 1;
const UPDATE60_AT: usize = 2;
const DRAW_AT: usize = 3;

/// The global of a callback, if it is always a function by the time the console looks, and is reached only by name.
fn callback(cx: &Cx, which: usize) -> Option<VarId> {
    let mut named = cx
        .tree
        .vars()
        .filter(|&var| cx.tree.name(var) == CALLBACKS[which].as_bytes() && cx[var].naming == Naming::Kept);
    let var = named.next().filter(|&var| cx[var].kind == VarKind::Global && !cx.facts().values.is_exposed(var))?;
    require(named.next().is_none() && cx.facts().values.callbacks[which].is(Kinds::FUNCTION))?;
    Some(var)
}

fn is_absent(cx: &Cx, which: usize) -> bool {
    !cx.tree.vars().any(|var| cx.tree.name(var) == CALLBACKS[which].as_bytes() && cx[var].naming == Naming::Kept)
        && !cx.facts().values.callbacks[which].may_be(!Kinds::NIL)
}

/// Adds statements where the console's own loop would start. A `return` at the top level might skip them.
fn append(cx: &mut Cx, stmts: &[StmtId]) -> Option<()> {
    let mut returns = false;
    cx.each_stmt(Tree::ROOT, |stmt| returns |= matches!(cx[stmt], Stmt::Return(_)));
    require(!returns && !cx.facts().values.globals_are_open())?;
    let all = [&cx[Tree::ROOT], stmts].concat();
    cx.tree.set_block(Tree::ROOT, &all);
    Some(())
}

/// Makes a callback's global an ordinary one, and gives a call of it.
fn take_over(cx: &mut Cx, var: VarId) -> StmtId {
    cx.tree.set_var(var, Var { naming: Naming::Free, ..cx[var] });
    let callee = cx.var(var);
    let call = cx.call(callee, &[], Results::First);
    cx.stmt(Stmt::Call(call))
}

fn init(cx: &mut Cx) -> Option<()> {
    let var = callback(cx, INIT_AT)?;
    let call = take_over(cx, var);
    append(cx, &[call])
}

fn merge(cx: &mut Cx) -> Option<()> {
    require(is_absent(cx, INIT_AT))?;
    let (update, kept) = if is_absent(cx, UPDATE60_AT) { (UPDATE_AT, DRAW_AT) } else { (UPDATE60_AT, UPDATE60_AT) };
    require(update == UPDATE_AT || is_absent(cx, UPDATE_AT) && !is_absent(cx, DRAW_AT))?;
    let mut vars = vec![callback(cx, update)?];
    if !is_absent(cx, DRAW_AT) {
        vars.push(callback(cx, DRAW_AT)?);
    }
    // Callbacks that the cart swaps about are shorter left to the console.
    require(vars.iter().all(|&var| cx.usage(var).is_some_and(|usage| usage.writes.len() == 1)))?;
    let calls: Vec<StmtId> = vars.into_iter().map(|var| take_over(cx, var)).collect();
    let name = cx.tree.intern(CALLBACKS[kept].as_bytes());
    let merged = cx.tree.add_var(Var { name, kind: VarKind::Global, naming: Naming::Kept });
    let function = cx.function(&[], &calls);
    let definition = cx.set(merged, function);
    append(cx, &[definition])
}

fn frame_loop(cx: &mut Cx) -> Option<()> {
    require([INIT_AT, UPDATE_AT, UPDATE60_AT].into_iter().all(|which| is_absent(cx, which)))?;
    // The console's loop reads one frame more of time, and sets the rate itself.
    let calls = &cx.facts().calls;
    require(
        ![Builtin::T, Builtin::Time, Builtin::SetFps, Builtin::Flip, Builtin::Holdframe]
            .into_iter()
            .any(|builtin| calls.uses(builtin)),
    )?;
    let usage = cx.usage(callback(cx, DRAW_AT)?)?;
    let (&[target], []) = (&usage.writes[..], &usage.reads[..]) else { return None };
    let definition = cx.stmt_of(target)?;
    let Expr::Function(func) = cx[cx.assignment(definition)?.1] else { return None };
    require(cx.place(definition)?.0 == Tree::ROOT && cx[func].params.is_empty() && !cx[func].vararg)?;
    cx.span = cx.tree.stmt_note(definition).span;
    cx.span.end = cx.span.end.min(cx.span.start + 1);
    let body = cx[cx[func].body].to_vec();
    let (top, mut stmts) = (cx.new_var(VarKind::Label), super::inline::without_returns(cx, body, &[])?);
    if stmts.iter().any(|&stmt| matches!(cx[stmt], Stmt::Local(..))) && cx.has_labels(&stmts) {
        let body = cx.block(&stmts);
        stmts = vec![cx.stmt(Stmt::Do(body))];
    }
    stmts.insert(0, cx.stmt(Stmt::Label(top)));
    stmts.extend([cx.builtin_stmt(Builtin::Flip, &[])?, cx.stmt(Stmt::Goto(top))]);
    cx.splice(definition, &[])?;
    append(cx, &stmts)
}

#[cfg(test)]
mod tests {
    use super::{INIT, LOOP, MERGE};
    use crate::rewrite::testing::declines;

    #[test]
    fn needs_callbacks_that_are_surely_there() {
        declines(&INIT, "if(rnd()<.5)_init=cls");
        declines(&MERGE, "function _update() if(btn(1))_draw=cls end");
        declines(&MERGE, "function _update60() end");
    }

    #[test]
    fn the_loop_must_not_show_in_the_time_or_the_rate() {
        declines(&LOOP, "function _draw() ?t()\nend");
        declines(&LOOP, "function _update60() ?1\nend");
    }
}
