//! Turns `x=x+e` into `x+=e`, and back.

use super::prelude::*;

pub(super) static REWRITE: Rewrite = Rewrite {
    name: "compound",
    summary: "An assignment that updates its own target uses a compound operator.",
    example: ("x=rnd()x=x-t()+1?x", "x=rnd()x-=t()-1?x"),
    role: Role::Shrinks,
    reach: Reach::InPlace,
    propose: Propose::Stmt(propose),
};

pub(super) static EXPAND: Rewrite = Rewrite {
    name: "expand-compound",
    summary: "A compound assignment is written out, which may spare brackets or suit the compressor.",
    example: ("x=rnd()x+=1?x", "x=rnd()x=x+1?x"),
    role: Role::Varies,
    reach: Reach::InPlace,
    propose: Propose::Stmt(expand),
};

/// Whether `target` can be read once for twice, before or after `value`. When a compound reads it is not known.
fn is_steady(cx: &Cx, target: ExprId, value: ExprId) -> bool {
    let (read, value) = (cx.effects(target), cx.effects(value));
    read.is_pure() && !read.allocates && !read.reads.meets(&value.writes) && !read.state_reads.meets(value.state_writes)
}

fn propose(cx: &mut Cx, at: StmtId) -> Option<()> {
    let (target, value) = cx.assignment(at)?;
    let Expr::Binary(op, left, right) = cx[value] else { return None };
    require(op.has_compound())?;
    if cx.same(target, left) {
        require(is_steady(cx, left, right))?;
        return cx.replace_stmt(at, Stmt::Compound(op, target, right));
    }
    if cx.same(target, right) && op.mirrored() == Some(op) {
        require(cx.is_plain(left) && cx.is_plain(right) && is_steady(cx, right, left))?;
        return cx.replace_stmt(at, Stmt::Compound(op, target, left));
    }
    // Sums wrap, so they can be grouped in any way.
    let mut terms = super::sums::terms(cx, value)?;
    let own = terms.remove(terms.iter().position(|term| !term.is_negative && cx.same(target, term.expr))?);
    require(!terms.is_empty() && terms.iter().all(|term| is_steady(cx, own.expr, term.expr)))?;
    let op = if terms[0].is_negative { BinOp::Sub } else { BinOp::Add };
    terms.iter_mut().for_each(|term| term.is_negative ^= op == BinOp::Sub);
    let rest = super::sums::sum(cx, &terms);
    cx.replace_stmt(at, Stmt::Compound(op, target, rest))
}

fn expand(cx: &mut Cx, at: StmtId) -> Option<()> {
    let Stmt::Compound(op, target, value) = cx[at] else { return None };
    require(is_steady(cx, target, value))?;
    let old = cx.copy(target);
    let new = cx.binary(op, old, value);
    let assignment = Stmt::Assign(cx.list(&[target]), cx.list(&[new]));
    cx.replace_stmt(at, assignment)
}

#[cfg(test)]
mod tests {
    use super::REWRITE;
    use crate::rewrite::testing::declines;

    #[test]
    fn keeps_grouping_order_and_effects() {
        declines(&REWRITE, "y=rnd() y=y*3+2 ?y");
        declines(&REWRITE, "s='a' s=rnd()..s ?s");
        declines(&REWRITE, "q={1,2} q[rnd(2)\\1+1]=q[rnd(2)\\1+1]+1");
        declines(&REWRITE, "function f() x=5 return 1 end x=1 x=x+f() ?x");
    }
}
