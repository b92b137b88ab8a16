//! Makes one loop of two: neighbours are fused, and a nest is flattened.

use super::loops::has_break;
use super::prelude::*;
use crate::analysis::Effects;

pub(super) static FUSE: Rewrite = Rewrite {
    name: "fuse-loops",
    summary: "Counting loops whose bodies do not affect each other become one. The shorter gets a guard, unless more \
              passes do no harm. A set-up loop that can be repeated may join a loop that runs every frame.",
    example: ("for i=1,9do sset(i,1)end for j=1,4do printh(j)end", "for i=1,9do sset(i,1)if(i<5)printh(i)end"),
    role: Role::Shrinks,
    reach: Reach::Alone,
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

/// The effects of a loop's body, without the variables that hold nothing between the passes of either of two loops.
fn lasting_effects(cx: &Cx, body: &[StmtId], loops: [(StmtId, &Counting); 2]) -> Effects {
    let mut effects = cx.effects_of_all(body);
    let vars = body.iter().flat_map(|&inner| cx.exprs_in(inner)).filter_map(|expr| cx.as_var(expr));
    for var in vars.filter(|&var| cx.is_ordinary(var) && cx.tree.var_count() <= crate::analysis::Places::EXACT_VARS) {
        if loops
            .iter()
            .all(|(stmt, counting)| !cx.is_live_before(counting.body[0], var) && !cx.is_live_after(*stmt, var))
        {
            effects.reads.remove_var(var);
            effects.writes.remove_var(var);
        }
    }
    effects
}

/// Whether a loop of the top level can run again in every pass of the endless loop that follows, and change nothing.
fn is_repeatable(cx: &Cx, stmt: StmtId, effects: &Effects) -> bool {
    let Some((Tree::ROOT, position)) = cx.place(stmt) else { return false };
    let (before, rest) = (&cx[Tree::ROOT][..position], &cx[Tree::ROOT][position + 1..]);
    let mut is_endless = matches!(rest.last().map(|&last| cx[last]), Some(Stmt::Goto(_))) && !cx.has_labels(before);
    rest.iter().for_each(|&later| cx.each_stmt(later, |inner| is_endless &= !matches!(cx[inner], Stmt::Return(_))));
    let (later, pictures) = (cx.effects_of_all(rest), State::SHEET | State::SHARED | State::MAP | State::FLAGS);
    is_endless
        && !(effects.allocates || effects.hangs || effects.jumps || effects.writes.meets(&effects.reads))
        && !(later.writes.meets(&effects.reads) || later.writes.meets(&effects.writes))
        && effects.state_reads.is_empty()
        && !effects.state_writes.meets(!pictures | later.state_writes)
}

/// Whether further passes of a loop only fill positions of a list that nothing looks at.
fn may_overrun(cx: &Cx, counting: &Counting) -> bool {
    let is_arithmetic = |expr| match cx[expr] {
        Expr::Binary(op, ..) => op.is_arithmetic(),
        Expr::Number(_) | Expr::Var(_) | Expr::Unary(UnOp::Neg, _) => cx.is_number(expr),
        _ => false,
    };
    let is_inside = |&read: &ExprId| {
        matches!(cx.parent_expr(read).map(|access| cx[access]), Some(Expr::Index(list, key))
            if list == read && cx.is_number(key) && cx.value(key).range.is_within(i16::MIN.into(), counting.last + 1))
    };
    let is_new_table = |&write: &ExprId| {
        cx.stmt_of(write)
            .and_then(|stmt| cx.definition(stmt))
            .is_some_and(|(_, value)| matches!(cx[value], Expr::Table(_)))
    };
    let fills_a_list = |&stmt: &StmtId| {
        let (target, value) = cx.assignment(stmt)?;
        let Expr::Index(list, key) = cx[target] else { return None };
        let var = cx.as_var(list).filter(|&var| cx.is_ordinary(var) && cx[var].kind == VarKind::Global)?;
        let usage = cx.usage(var).filter(|usage| usage.writes.iter().all(is_new_table))?;
        require(cx.as_var(key) == Some(counting.var) && usage.reads.iter().all(is_inside))?;
        require(cx.exprs_in(value).into_iter().all(is_arithmetic))
    };
    counting.body.iter().all(|stmt| fills_a_list(stmt).is_some())
}

fn fuse(cx: &mut Cx, at: StmtId) -> Option<()> {
    let first = counting(cx, at).filter(|first| !first.body.is_empty())?;
    let (block, position) = cx.place(at)?;
    let following: Vec<StmtId> = cx[block][position + 1..].iter().take(REACH).copied().collect();
    let skipped = following.iter().position(|&stmt| matches!(cx[stmt], Stmt::For(..)))?;
    let (between, later) = (&following[..skipped], following[skipped]);
    let second = counting(cx, later).filter(|second| !second.body.is_empty())?;
    let [effects, later_effects] =
        [&first, &second].map(|one| lasting_effects(cx, &one.body, [(at, &first), (later, &second)]));
    require(!cx.has_labels(&first.body) && effects.can_follow(&later_effects))?;
    let (labels, others): (Vec<StmtId>, Vec<StmtId>) = between.iter().partition(|&&stmt| cx.has_labels(&[stmt]));
    let others = cx.effects_of_all(&others);
    let stays = labels.is_empty() && others.can_follow(&cx.effects(later));
    require(stays || cx.effects(at).can_follow(&others) && (labels.is_empty() || is_repeatable(cx, at, &effects)))?;

    let (shift, last) = (second.first - first.first, first.last.max(second.last - second.first + first.first));
    require(last < i16::MAX.into())?;

    let overruns = [&first, &second].map(|counting| may_overrun(cx, counting));
    let counter = cx.var(first.var);
    let shifted =
        if shift == 0 { counter } else { cx.by(counter, if shift < 0 { BinOp::Sub } else { BinOp::Add }, shift.abs()) };
    let second_body = cx.copy_stmts(&second.body, &[(second.var, shifted)], &[], &[]);
    let mut body = Vec::new();
    for (stmts, end, overruns) in
        [(first.body, first.last, overruns[0]), (second_body, second.last - shift, overruns[1])]
    {
        if end == last || overruns {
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
    use crate::rewrite::testing::{applies, declines};

    #[test]
    fn a_set_up_loop_joins_the_frame_if_it_can_be_repeated() {
        applies(
            &FUSE,
            "for i=0,9 do mset(i,0,i) end ::_:: for i=0,9 do pset(i,1) end map() flip() goto _",
            "::_:: for i=0,9 do mset(i,0,i) pset(i,1) end map() flip() goto _",
        );
        declines(&FUSE, "for i=0,9 do mset(i,0,rnd(9)) end ::_:: for i=0,9 do pset(i,1) end map() flip() goto _");
        declines(&FUSE, "for i=0,9 do mset(i,0,i) end ::_:: map() for i=0,9 do pset(i,1) end flip() goto _");
        declines(&FUSE, "for i=0,9 do a=i mset(a,a,1) end a=0 ::_:: for i=0,9 do pset(i,1) end a+=1 ?a\nflip() goto _");
        declines(&FUSE, "a=0 for i=0,9 do a+=i end ::_:: for i=0,9 do pset(i,1) end ?a\nflip() goto _");
        declines(&FUSE, "q={} for i=0,9 do q[i]=i end ::_:: for i=0,9 do pset(i,1) end q[1]+=1 ?q[1]\nflip() goto _");
    }

    #[test]
    fn the_guard_goes_only_where_more_passes_do_not_show() {
        let loops = "q={} for i=1,4 do q[i]=i*2 end for i=1,9 do pset(i,1) end";
        applies(&FUSE, &format!("{loops} ?q[4]"), "q={} for i=1,9 do q[i]=i*2 pset(i,1) end ?q[4]");
        for end in ["?#q", "?q[5]"] {
            applies(
                &FUSE,
                &format!("{loops} {end}"),
                &format!("q={{}} for i=1,9 do if(i<5)q[i]=i*2\npset(i,1) end {end}"),
            );
        }
    }

    #[test]
    fn bodies_that_meet_are_not_interleaved() {
        declines(&FUSE, "for i=0,3 do rectfill(i*2,0,i*2+3,0,1) end for i=0,3 do pset(i*2+2,0,8) end");
        declines(&FUSE, "c=5 for i=1,3 do c+=1 printh(c) end for i=1,3 do c=i sset(c,c) end");
        declines(&FUSE, "for i=1,3 do sset(i,0,rnd(9)) end for i=1,3 do printh(rnd()) end");
        declines(&FUSE, "q={1,2,3} for i=1,3 do q[i]*=9 end for i=1,3 do printh(q[i%3+1]) end");
    }

    #[test]
    fn the_counter_must_not_pass_its_limit() {
        declines(&FLATTEN, "for y=0,199 do for x=0,199 do pset(x,y) end end");
        declines(&FLATTEN, "for y=0,9 do for x=0,9 do if(x>y)break\npset(x,y) end end");
    }
}
