//! Moves a value from its assignment to the places where it is read.

use super::prelude::*;

pub(super) static REWRITE: Rewrite = Rewrite {
    name: "forward",
    summary: "A value that is stored only to be read a little later is computed where it is read.",
    example: ("d=rnd()-1?d*2", "?(rnd()-1)*2"),
    role: Role::Shrinks,
    reach: Reach::Moves,
    propose: Propose::Stmt(propose),
};

/// The reads of `var` that get the value which `at` gives it, if they all follow in its block. A compound assignment
/// that ends the value's life is among them by its target.
fn readers(cx: &Cx, at: StmtId, var: VarId) -> Option<Vec<ExprId>> {
    let (usage, (block, position)) = (cx.usage(var)?, cx.place(at)?);
    let mut following = Vec::new();
    for &read in &usage.reads {
        let holder = cx
            .ancestor_in(block, cx.stmt_of(read)?)
            .and_then(|stmt| cx.place(stmt))
            .filter(|&(_, later)| later > position);
        following.push((holder.map(|(_, later)| later), read));
    }
    let has_one_value = usage.writes.len() + usize::from(matches!(cx[at], Stmt::Local(..))) == 1;
    if has_one_value && following.iter().all(|(holder, _)| holder.is_some()) {
        return Some(usage.reads.to_vec());
    }
    let mut reads = Vec::new();
    require(!cx.lifetime(var)?.is_volatile(var) && !cx.lifetime(var)?.is_switched(var))?;
    for (later, &stmt) in cx[block].iter().enumerate().skip(position + 1) {
        if !cx.is_live_before(stmt, var) {
            break;
        }
        reads.extend(following.iter().filter(|&&(holder, _)| holder == Some(later)).map(|&(_, read)| read));
        let ends_it = match cx[stmt] {
            Stmt::Compound(_, target, _) => cx.as_var(target) == Some(var),
            Stmt::Assign(targets, _) => cx[targets].iter().any(|&target| cx.as_var(target) == Some(var)),
            _ => false,
        };
        // Nothing else may read it or change it: no callee, and no code that a jump leads to.
        let mut is_alone = !matches!(cx[stmt], Stmt::Label(_));
        cx.tree.walk(stmt, &mut |node| {
            match node {
                _ if cx.fresh(node).is_none() => is_alone = false,
                Node::Stmt(jump) if matches!(cx[jump], Stmt::Goto(_) | Stmt::Break) => {
                    is_alone &= !cx.is_live_before(jump, var)
                }
                Node::Stmt(jump) if matches!(cx[jump], Stmt::Return(_)) => {
                    is_alone &= cx.facts().owner(var) == cx.func_of(jump)
                }
                Node::Expr(expr) if usage.writes.contains(&expr) => {
                    is_alone &= ends_it && cx.stmt_of(expr) == Some(stmt)
                }
                _ => {}
            }
            is_alone = is_alone && !cx.callee_may_use(node, var);
            !matches!(node, Node::Expr(expr) if matches!(cx[expr], Expr::Function(_)))
        });
        require(is_alone)?;
        if ends_it {
            return Some(reads);
        }
        require(later + 1 < cx[block].len() || !cx.is_live_after(stmt, var) && !is_before_until(cx, block))?;
    }
    Some(reads)
}

fn is_before_until(cx: &Cx, block: BlockId) -> bool {
    matches!(cx.facts().shape.owner(block), Some(Node::Stmt(owner)) if matches!(cx[owner], Stmt::Repeat(..)))
}

fn propose(cx: &mut Cx, at: StmtId) -> Option<()> {
    let (var, value, op) = match cx[at] {
        Stmt::Compound(op, target, value) => (cx.as_var(target)?, value, Some((op, target))),
        _ => cx.definition(at).map(|(var, value)| (var, value, None))?,
    };
    require(cx.is_ordinary(var) && !(matches!(cx[at], Stmt::Local(..)) && cx.mentions(value, var)))?;
    let next = cx.next(at)?;
    let reads = readers(cx, at, var)?;
    let mut effects = cx.effects(value);
    if let Some((_, target)) = op {
        require(
            cx.is_plain(target) && cx.is_plain(value) && !cx.effects(at).fails_visibly && !effects.writes.has_var(var),
        )?;
        effects.reads.add_var(var);
    }
    require(
        reads.len() == 1
            || reads.len() > 1 && effects.is_pure() && !effects.allocates && (reads.len() - 1) * cx.length(value) < 60,
    )?;
    for &read in &reads {
        let path = cx.path(next, read)?;
        // A call on the way may set the variable again, if it is recursive.
        let is_shared = op.is_some() || cx[var].kind == VarKind::Global;
        require(cx.can_wait(value, &path) && !(is_shared && path.effects.writes.has_var(var)))?;
        require(cx.as_var(value).is_none_or(|source| !cx.is_read_late(source, read)) && !cx.is_read_late(var, read))?;
        require(!cx.is_target(read) || matches!(cx[cx.stmt_of(read)?], Stmt::Compound(..)))?;
    }
    let keeps_declaration =
        matches!(cx[at], Stmt::Local(..)) && cx.usage(var)?.writes.len() + cx.usage(var)?.reads.len() > reads.len();
    let compounds: Vec<Option<StmtId>> =
        reads.iter().map(|&read| cx.stmt_of(read).filter(|_| cx.is_target(read))).collect();
    for (read, compound) in reads.into_iter().zip(compounds) {
        let mut copy = cx.copy(value);
        if let Some((op, _)) = op {
            let old = cx.var(var);
            copy = cx.binary(op, old, copy);
        }
        match compound.map(|stmt| (stmt, cx[stmt])) {
            Some((stmt, Stmt::Compound(op, target, more))) => {
                let whole = cx.binary(op, copy, more);
                let assignment = Stmt::Assign(cx.list(&[target]), cx.list(&[whole]));
                cx.replace_stmt(stmt, assignment)?;
            }
            _ => cx.replace_by(read, copy)?,
        }
    }
    let declaration: Vec<StmtId> = keeps_declaration.then(|| cx.local(&[var], &[])).into_iter().collect();
    cx.splice(at, &declaration)
}

#[cfg(test)]
mod tests {
    use super::REWRITE;
    use crate::rewrite::testing::{applies, declines};

    #[test]
    fn reaches_several_readers_and_compound_assignments() {
        applies(&REWRITE, "flip() a=t()+1 ?a,a", "flip() ?t()+1,t()+1");
        applies(&REWRITE, "function _draw() ?a\na=rnd() a*=2 end", "function _draw() ?a\na=rnd()*2 end");
    }

    #[test]
    fn does_not_pass_what_changes_the_value() {
        declines(&REWRITE, "a=@0 sset(0,0,7) ?a");
        declines(&REWRITE, "a=rnd() ?rnd(),a");
        declines(&REWRITE, "a=rnd() for i=1,2 do ?a\nend");
        declines(&REWRITE, "a=rnd() if(btn(1))?a\n?rnd()");
        declines(&REWRITE, "a={} ?a==a");
        declines(&REWRITE, "function f(n) a=n if(n>0)f(n-1)\n?a\nend f(2)");
    }

    #[test]
    fn leaves_a_value_that_is_read_elsewhere_too() {
        declines(&REWRITE, "function f() ?a\nend a=rnd() ?a\nf() f()");
        declines(&REWRITE, "for i=1,2 do ?a\na=rnd() ?a\nend");
    }
}
