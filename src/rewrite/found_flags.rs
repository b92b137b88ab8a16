//! Replaces a flag that tells how a loop was left by the jumps themselves.

use super::loops::has_break;
use super::prelude::*;

pub(super) static REWRITE: Rewrite = Rewrite {
    name: "flag-as-jump",
    summary: "A flag that is set just before leaving a loop, and tested just after it, gives way to the jump itself.",
    example: ("a=nil for i=1,9do if(@i>0)a=1break\nend if(not a)cls()", "for i=1,9do if(@i>0)goto n\nend cls()::n::"),
    role: Role::Shrinks,
    reach: Reach::Alone,
    propose: Propose::Stmt(propose),
};

/// The statements that give a flag a value, each with the truth of that value.
fn stores(cx: &Cx, flag: VarId) -> Option<Vec<(StmtId, bool)>> {
    cx.usage(flag).filter(|usage| usage.reads.len() == 1 && !usage.captured)?;
    let truth = |stmt: StmtId| match cx[stmt] {
        Stmt::Local(vars, values) if vars.len() == 1 && values.is_empty() => Some(false),
        _ => cx.definition(stmt).filter(|&(_, value)| cx.is_pure(value)).and_then(|(_, value)| cx.value(value).truth()),
    };
    cx.stores_of(flag)?.into_iter().map(|stmt| Some((stmt, truth(stmt)?))).collect()
}

fn propose(cx: &mut Cx, at: StmtId) -> Option<()> {
    let Stmt::If(test, then, otherwise) = cx[at] else { return None };
    let (flag, branches) = match cx[test] {
        Expr::Unary(UnOp::Not, tested) => (cx.as_var(tested)?, [then, otherwise]),
        _ => (cx.as_var(test)?, [otherwise, then]),
    };
    let (block, position) = cx.place(at)?;
    let (before, stores) = (cx[block][..position].to_vec(), stores(cx, flag)?);
    let (resets, inner): (Vec<_>, Vec<_>) = stores.iter().partition(|store| before.contains(&store.0));
    let &[(store, is_set)] = &inner[..] else { return None };
    require(resets.iter().all(|&(_, truth)| truth != is_set) && !cx.is_reentrant(at))?;

    // The one store inside must be followed by the one jump to the test.
    let ((exit_block, from), holder) = (cx.place(store)?, cx.ancestor_in(block, store)?);
    let (&exit, rest) = cx[exit_block][from..].split_last()?;
    let (&last, earlier) = before.split_last()?;
    let ahead = match (cx[exit], cx[last]) {
        (Stmt::Goto(label), Stmt::Label(target)) if label == target && cx.usage(label)?.gotos.len() == 1 => earlier,
        (Stmt::Break, _) if cx.loop_around(exit) == Some(last) => &before,
        _ => return None,
    };
    // Every other way to the test passes a reset.
    let first = ahead.iter().position(|&stmt| stmt == holder || resets.iter().any(|reset| reset.0 == stmt))?;
    require(!resets.is_empty() && ahead.contains(&holder) && !cx.has_labels(&ahead[first..]))?;
    require(!cx.effects_of_all(rest).jumps)?;
    let [missed, found] = [!is_set, is_set].map(|truth| cx[branches[usize::from(truth)]].to_vec());
    require(!has_break(cx, &found) && !cx.has_labels(&found) && !cx.has_labels(&missed))?;

    let is_reset = |stmt: &StmtId| resets.iter().any(|reset| reset.0 == *stmt);
    let mut outside: Vec<StmtId> = ahead.iter().copied().filter(|stmt| !is_reset(stmt)).collect();
    let mut inside = [&cx[exit_block][..from], &rest[1..], &found].concat();
    if missed.is_empty() && cx[exit] == Stmt::Break {
        inside.push(exit);
    } else {
        let (end, missed) = (cx.new_var(VarKind::Label), cx.block(&missed));
        inside.push(cx.stmt(Stmt::Goto(end)));
        let declares = cx[missed].iter().any(|&stmt| matches!(cx[stmt], Stmt::Local(..)));
        outside.extend(if declares { vec![cx.stmt(Stmt::Do(missed))] } else { cx[missed].to_vec() });
        outside.push(cx.stmt(Stmt::Label(end)));
    }
    outside.extend(&cx[block][position + 1..]);
    cx.tree.set_block(exit_block, &inside);
    cx.tree.set_block(block, &outside);
    Some(())
}

#[cfg(test)]
mod tests {
    use super::REWRITE;
    use crate::rewrite::testing::{applies, declines};

    #[test]
    fn what_depends_on_a_find_moves_to_it() {
        applies(
            &REWRITE,
            "local a=false for i=1,9 do if @i>0 then a=true printh(i) break end end if(a)cls()",
            "for i=1,9 do if @i>0 then printh(i) cls() break end end",
        );
    }

    #[test]
    fn the_flag_must_tell_only_of_that_one_jump() {
        let search = "for i=1,9 do if(@i>0)a=1 break\nend";
        declines(&REWRITE, &format!("a=nil {search} if(a)cls()\n?a"));
        declines(&REWRITE, &format!("function _draw() {search} if(a)cls()\nend"));
        declines(&REWRITE, &format!("a=nil {search} flip() if(a)cls()"));
        declines(&REWRITE, &format!("a=nil for j=1,2 do {search} ?j\nend if(a)cls()"));
        declines(&REWRITE, &format!("a=nil ::l:: {search} if(a)cls()\nflip() goto l"));
        declines(&REWRITE, &format!("for j=1,2 do a=nil {search} if(a)break\n?j\nend"));
    }
}
