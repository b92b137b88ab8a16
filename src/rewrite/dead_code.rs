//! Removes code that never runs or does nothing.

use super::prelude::*;

pub(super) static REWRITE: Rewrite = Rewrite {
    name: "dead-code",
    summary: "Statements that cannot be reached or have no effect go, as do known tests and needless blocks.",
    example: ("if 1>2 then ?1\nelse ?2\nend", "?2"),
    role: Role::Always,
    reach: Reach::Moves,
    propose: Propose::Stmt(propose),
};

pub(super) static UNCALLED: Rewrite = Rewrite {
    name: "uncalled-functions",
    summary: "A function that nothing can call loses its body.",
    example: ("q={function(a)?a\nend}?#q", "q={function()end}?#q"),
    role: Role::Always,
    reach: Reach::InPlace,
    propose: Propose::Func(uncalled),
};

fn uncalled(cx: &mut Cx, func: FuncId) -> Option<()> {
    let Func { params, vararg, body } = cx[func];
    cx.literal(func)?;
    require(!cx.facts().values.is_reached(func) && (vararg || !params.is_empty() || !cx[body].is_empty()))?;
    cx.tree.set_block(body, &[]);
    cx.tree.set_func(func, Func { params: List::EMPTY, vararg: false, body });
    Some(())
}

fn propose(cx: &mut Cx, at: StmtId) -> Option<()> {
    let (block, position) = cx.place(at)?;
    if position > 0 && cx.always_leaves(&cx[block][..position]) && !matches!(cx[at], Stmt::Label(_)) {
        let unreached = cx[block][position..].iter().take_while(|&&stmt| !matches!(cx[stmt], Stmt::Label(_))).count();
        return cx.splice_run(at, unreached, &[]);
    }
    match cx[at] {
        Stmt::Label(label) => require(cx.usage(label)?.gotos.is_empty()).and_then(|()| cx.splice(at, &[])),
        Stmt::Goto(label) if leads_to(cx, at, label) => cx.splice(at, &[]),
        Stmt::Goto(label) => {
            require(leads_to(cx, cx.loop_around(at)?, label)).and_then(|()| cx.replace_stmt(at, Stmt::Break))
        }
        Stmt::Return(values) => {
            require(values.is_empty() && cx.is_last_in_function(at)).and_then(|()| cx.splice(at, &[]))
        }
        Stmt::Do(body) => open_block(cx, at, &[], body),
        Stmt::If(test, then, otherwise) => match cx.value(test).truth() {
            Some(truth) => {
                let effects = cx.residue(test)?;
                let taken = if truth { then } else { otherwise };
                let wrapped = cx.stmt(Stmt::Do(taken));
                open_block(cx, at, &effects, taken).or_else(|| cx.splice(at, &[&effects[..], &[wrapped]].concat()))
            }
            None if cx[then].is_empty() && cx[otherwise].is_empty() => discard(cx, at, test),
            None => None,
        },
        Stmt::While(test, _) if cx.value(test).truth() == Some(false) => discard(cx, at, test),
        Stmt::Call(call) if cx.own_effects(call).is_pure() => discard(cx, at, call),
        Stmt::For(..) | Stmt::ForIn(..) => require(is_idle(cx, at)).and_then(|()| cx.splice(at, &[])),
        Stmt::Compound(op, target, value) => {
            require(matches!((op, cx.integer(value)?), (BinOp::Add | BinOp::Sub, 0) | (BinOp::Mul, 1)))?;
            require(cx.is_number(target) && cx.is_pure(target) && cx.is_plain_target(target))?;
            cx.splice(at, &[])
        }
        Stmt::Assign(..) => {
            let (target, value) = cx.assignment(at)?;
            require(cx.as_var(target).is_some_and(|var| cx.as_var(value) == Some(var) && cx.is_ordinary(var)))?;
            cx.splice(at, &[])
        }
        _ => None,
    }
}

fn discard(cx: &mut Cx, at: StmtId, expr: ExprId) -> Option<()> {
    let effects = cx.residue(expr)?;
    cx.splice(at, &effects)
}

/// Whether a loop does nothing. An empty counting loop stays, since it is there to pass time.
fn is_idle(cx: &Cx, at: StmtId) -> bool {
    let is_delay = matches!(cx[at], Stmt::For(_, _, body) if cx[body].is_empty()) && !cx.facts().calls.has_frames;
    !is_delay && cx.effects(at).is_pure()
}

/// Whether `label` is the next thing that control meets after `stmt`.
fn leads_to(cx: &Cx, stmt: StmtId, label: VarId) -> bool {
    match cx.next(stmt) {
        Some(next) => cx[next] == Stmt::Label(label),
        None => cx
            .outer(stmt)
            .is_some_and(|outer| matches!(cx[outer], Stmt::If(..) | Stmt::Do(_)) && leads_to(cx, outer, label)),
    }
}

/// Puts `first` and the statements of `body` in the place of `at`, if its locals can stay in scope for longer.
fn open_block(cx: &mut Cx, at: StmtId, first: &[StmtId], body: BlockId) -> Option<()> {
    let (block, position) = cx.place(at)?;
    let locals = |stmts: &[StmtId]| {
        stmts.iter().map(|&stmt| if let Stmt::Local(vars, _) = cx[stmt] { vars.len() } else { 0 }).sum::<usize>()
    };
    if locals(&cx[body]) > 0 {
        let has_env = cx[body]
            .iter()
            .any(|&stmt| cx.tree.declared(stmt.into()).iter().any(|&var| cx[var].naming == Naming::Kept));
        require(!has_env && !cx.has_labels(&cx[block][position..]) && locals(&cx[body]) + locals(&cx[block]) < 40)?;
    }
    cx.splice(at, &[first, &cx[body]].concat())
}

#[cfg(test)]
mod tests {
    use super::REWRITE;
    use crate::rewrite::testing::{applies, declines};

    #[test]
    fn a_jump_to_the_end_of_the_innermost_loop_is_a_break() {
        applies(
            &REWRITE,
            "for i=1,9 do ?i\nif(btn(i))goto l\nend ::l::",
            "for i=1,9 do ?i\nif(btn(i))break\nend ::l::",
        );
        declines(&REWRITE, "for j=1,2 do for i=1,9 do ?i\nif(btn(i))goto l\nend end ::l::");
    }

    #[test]
    fn an_update_by_nothing_goes_unless_it_makes_a_number() {
        applies(&REWRITE, "p={x=rnd()} p.x+=0 ?p.x", "p={x=rnd()} ?p.x");
        declines(&REWRITE, "p={x='01'} p.x+=0 ?p.x");
    }

    #[test]
    fn keeps_the_effects_of_a_test() {
        applies(&REWRITE, "if rnd()>.5 then end ?rnd()", "rnd()?rnd()");
    }

    #[test]
    fn removes_what_follows_a_jump() {
        applies(&REWRITE, "for i=1,2 do goto a cls() cls() ::a:: ?i\nend", "for i=1,2 do goto a ::a:: ?i\nend");
    }

    #[test]
    fn keeps_what_can_be_seen() {
        declines(&REWRITE, "pset(-5,-5,12)");
        declines(&REWRITE, "function f(v) return v.x end ?coresume(cocreate(function() f() ?1\nend))");
        declines(&REWRITE, "goto a ::b:: do local x=rnd() ?x\nend ::a:: if(rnd()<.5)goto b");
    }
}
