//! Makes one loop of two: neighbours are fused, and a nest is flattened.

use super::loops::has_break;
use super::prelude::*;

pub(super) static FUSE: Rewrite = Rewrite {
    name: "fuse-loops",
    summary: "Counting loops whose bodies do not affect each other become one, the shorter under a guard.",
    example: ("for i=1,9do sset(i,1)end for j=1,4do printh(j)end", "for i=1,9do sset(i,1)if(i<5)printh(i)end"),
    role: Role::Shrinks,
    reach: Reach::Moves,
    propose: Propose::Stmt(fuse),
};

pub(super) static FLATTEN: Rewrite = Rewrite {
    name: "flatten-loops",
    summary: "Two nested counting loops become one, whose counter gives both.",
    example: ("for y=0,7do for x=0,15do pset(x,y)end end", "for y=0,127do pset(y%16,y\\16)end"),
    role: Role::Shrinks,
    reach: Reach::Alone,
    propose: Propose::Stmt(flatten),
};

/// How many statements ahead a second loop is looked for.
const REACH: usize = 8;

struct Counting {
    var: VarId,
    first: i32,
    last: i32,
    body: Vec<StmtId>,
}

/// A loop over whole numbers between numerals, whose counter is left alone and which nothing leaves.
fn counting(cx: &Cx, stmt: StmtId) -> Option<Counting> {
    let Stmt::For(var, bounds, body) = cx[stmt] else { return None };
    let &[first, last] = &cx[bounds] else { return None };
    let (first, last) = (cx.integer(first)?, cx.integer(last)?);
    require(first <= last && cx.usage(var)?.writes.is_empty() && !has_break(cx, &cx[body]))?;
    Some(Counting { var, first, last, body: cx[body].to_vec() })
}

/// The effects of a loop's body, without the globals that each of its passes sets before it reads them.
fn lasting_effects(cx: &Cx, stmt: StmtId, body: &[StmtId]) -> crate::analysis::Effects {
    let mut effects = cx.effects_of_all(body);
    let vars = body.iter().flat_map(|&inner| cx.exprs_in(inner)).filter_map(|expr| cx.as_var(expr));
    for var in vars.filter(|&var| cx.is_ordinary(var) && cx.tree.var_count() <= crate::analysis::Places::EXACT_VARS) {
        if !cx.is_live_before(body[0], var) && !cx.is_live_after(stmt, var) {
            effects.reads.remove_var(var);
            effects.writes.remove_var(var);
        }
    }
    effects
}

fn fuse(cx: &mut Cx, at: StmtId) -> Option<()> {
    let first = counting(cx, at).filter(|first| !first.body.is_empty())?;
    let (block, position) = cx.place(at)?;
    let following: Vec<StmtId> = cx[block][position + 1..].iter().take(REACH).copied().collect();
    let skipped = following.iter().position(|&stmt| matches!(cx[stmt], Stmt::For(..)))?;
    let (between, later) = (&following[..skipped], following[skipped]);
    let second = counting(cx, later).filter(|second| !second.body.is_empty())?;
    require(
        !cx.has_labels(between)
            && !cx.has_labels(&first.body)
            && lasting_effects(cx, at, &first.body).can_follow(&lasting_effects(cx, later, &second.body)),
    )?;
    let stays = cx.effects_of_all(between).can_follow(&cx.effects(later));
    require(stays || cx.effects(at).can_follow(&cx.effects_of_all(between)))?;

    let (shift, last) = (second.first - first.first, first.last.max(second.last - second.first + first.first));
    require(last < i16::MAX.into())?;
    let counter = cx.var(first.var);
    let shifted =
        if shift == 0 { counter } else { cx.by(counter, if shift < 0 { BinOp::Sub } else { BinOp::Add }, shift.abs()) };
    let second_body = cx.copy_stmts(&second.body, &[(second.var, shifted)], &[], &[]);
    let mut body = Vec::new();
    for (stmts, end) in [(first.body, first.last), (second_body, second.last - shift)] {
        if end == last {
            body.extend(stmts);
        } else {
            let counter = cx.var(first.var);
            let guard = cx.by(counter, BinOp::Lt, end + 1);
            body.push(cx.branch(guard, &stmts, &[]));
        }
    }
    let bounds = [cx.int(first.first), cx.int(last)];
    let fused = Stmt::For(first.var, cx.list(&bounds), cx.block(&body));
    let fused = [cx.stmt(fused)];
    cx.splice_run(at, skipped + 2, &if stays { [&fused[..], between] } else { [between, &fused[..]] }.concat())
}

fn flatten(cx: &mut Cx, at: StmtId) -> Option<()> {
    let outer = counting(cx, at)?;
    let &[only] = &outer.body[..] else { return None };
    let inner = counting(cx, only)?;
    let width = inner.last - inner.first + 1;
    // Starting the one counter at a multiple of the width saves adding the outer loop's start.
    let (first, last) = (outer.first * width, (outer.last + 1) * width - 1);
    require(first >= 0 && last < i16::MAX.into())?;
    let uses = [cx.usage(inner.var)?, cx.usage(outer.var)?];
    let can_store = cx.allows_globals(at) && !cx.is_reentrant(at) && uses.iter().all(|usage| !usage.captured);
    let mut stmts = Vec::new();
    for (usage, op, offset) in [(uses[0], BinOp::Mod, inner.first), (uses[1], BinOp::FloorDiv, 0)] {
        let counter = cx.var(outer.var);
        let mut part = cx.by(counter, op, width);
        if offset != 0 {
            part = cx.by(part, if offset < 0 { BinOp::Sub } else { BinOp::Add }, offset.abs());
        }
        if usage.reads.len() > 1 {
            let var = cx.new_var(VarKind::Global);
            stmts.push(cx.set(var, part));
            part = require(can_store).map(|()| cx.var(var))?;
        }
        for &read in &usage.reads {
            let copy = cx.copy(part);
            cx.replace_by(read, copy)?;
        }
    }
    stmts.extend(inner.body);
    let bounds = [cx.int(first), cx.int(last)];
    let flat = Stmt::For(outer.var, cx.list(&bounds), cx.block(&stmts));
    cx.replace_stmt(at, flat)
}

#[cfg(test)]
mod tests {
    use super::{FLATTEN, FUSE};
    use crate::rewrite::testing::declines;

    #[test]
    fn bodies_that_meet_are_not_interleaved() {
        declines(&FUSE, "for i=0,3 do rectfill(i*2,0,i*2+3,0,1) end for i=0,3 do pset(i*2+2,0,8) end");
        declines(&FUSE, "for i=1,3 do sset(i,0,rnd(9)) end for i=1,3 do printh(rnd()) end");
        declines(&FUSE, "q={1,2,3} for i=1,3 do q[i]*=9 end for i=1,3 do printh(q[i%3+1]) end");
    }

    #[test]
    fn the_counter_must_not_pass_its_limit() {
        declines(&FLATTEN, "for y=0,199 do for x=0,199 do pset(x,y) end end");
        declines(&FLATTEN, "for y=0,9 do for x=0,9 do if(x>y)break\npset(x,y) end end");
    }
}
