//! Makes an object the `_ENV` of the code that uses it, so that its fields are bare names.

use super::prelude::*;

pub(super) static REWRITE: Rewrite = Rewrite {
    name: "object-as-env",
    summary: "A parameter or loop variable whose fields are used often is called `_ENV`, and the globals beside \
              it become locals.",
    example: ("for p in all{{x=1,y=2}}do pset(p.x,p.y)end", "for _ENV in all{{x=1,y=2}}do pset(x,y)end"),
    role: Role::Closes,
    reach: Reach::Alone,
    propose: Propose::Var(propose),
};

/// The top level may have this many locals. The console's own may count toward Lua's 200.
const MOST_LOCALS: usize = 130;

/// The code in which a local is visible.
fn scope(cx: &Cx, declaration: Node) -> Option<Vec<Node>> {
    Some(match declaration {
        Node::Expr(literal) => vec![literal.into()],
        Node::Stmt(stmt) => match cx[stmt] {
            Stmt::ForIn(_, _, body) => vec![body.into()],
            Stmt::Local(..) => {
                let (block, at) = cx.place(stmt).filter(|&(block, _)| block != Tree::ROOT)?;
                require(!matches!(cx.outer(stmt).map(|outer| cx[outer]), Some(Stmt::Repeat(..))))?;
                cx[block][at + 1..].iter().map(|&later| later.into()).collect()
            }
            _ => return None,
        },
        Node::Block(_) => return None,
    })
}

fn propose(cx: &mut Cx, var: VarId) -> Option<()> {
    let usage =
        cx.usage(var).filter(|usage| cx[var].kind == VarKind::Local && cx.is_ordinary(var) && usage.reads.len() > 1)?;
    let access = |&read: &ExprId| {
        cx.parent_expr(read).filter(|&access| match cx[access] {
            Expr::Index(object, key) => object == read && matches!(cx[key], Expr::Key(_)),
            _ => false,
        })
    };
    let accesses: Vec<ExprId> = usage.reads.iter().filter_map(access).collect();
    require(accesses.len() > 1 && !cx.facts().values.globals_are_open())?;
    let nodes = scope(cx, usage.declaration?.0)?;
    let mut globals = Vec::new();
    for expr in nodes.iter().flat_map(|&node| cx.exprs_in(node)) {
        let Some(other) = cx.as_var(expr) else { continue };
        require(cx.tree.name(other) != ENV && cx[other].naming != Naming::Kept)?;
        if cx[other].kind == VarKind::Global && !globals.contains(&other) {
            globals.push(other);
        }
    }
    require(accesses.len() > globals.len() / 2)?;
    let locals: usize =
        cx[Tree::ROOT].iter().map(|&stmt| if let Stmt::Local(vars, _) = cx[stmt] { vars.len() } else { 0 }).sum();
    require(locals + globals.len() <= MOST_LOCALS)?;
    // A local operand is read later than a global one, which would show if a call in between changed it.
    for &global in globals.iter().filter(|&&global| cx.is_ordinary(global)) {
        let is_steady = |&read: &ExprId| cx.stmt_of(read).is_some_and(|stmt| !cx.is_written_by_operands(global, stmt));
        require(cx.usage(global)?.reads.iter().all(is_steady))?;
    }
    // A builtin is copied to a local, and a global of the cart's own becomes one.
    let (mut copies, mut sources, mut plain) = (Vec::new(), Vec::new(), Vec::new());
    for global in globals {
        let usage = cx.usage(global)?;
        if cx.is_ordinary(global) {
            cx.tree.set_var(global, Var { kind: VarKind::Local, ..cx[global] });
            plain.push(global);
        } else {
            require(usage.writes.is_empty() && !cx.facts().values.is_exposed(global))?;
            let copy = cx.new_var(VarKind::Local);
            usage.reads.iter().try_for_each(|&read| cx.replace(read, Expr::Var(copy)))?;
            copies.push(copy);
            sources.push(cx.var(global));
        }
    }
    for &read in &usage.reads {
        // Any other constant key is written out, since a bare name might be one of the console's locals.
        if let Some(access) =
            cx.parent_expr(read).filter(|access| !accesses.contains(access) && matches!(cx[*access], Expr::Index(..)))
        {
            cx.tree.set_expr(
                access,
                cx[access],
                Note { style: printer::style::EXPLICIT_ENV, ..cx.tree.expr_note(access) },
            );
        }
    }
    let name = cx.tree.intern(ENV);
    cx.tree.set_var(var, Var { name, naming: Naming::Kept, ..cx[var] });
    copies.extend(plain);
    if copies.is_empty() {
        return Some(());
    }
    let declaration = cx.local(&copies, &sources);
    cx.prepend(&[declaration])
}

#[cfg(test)]
mod tests {
    use super::REWRITE;
    use crate::rewrite::testing::{applies, declines};

    #[test]
    fn globals_and_builtins_stay_in_sight() {
        applies(
            &REWRITE,
            "k=2 for p in all{{x=1,y=2}} do pset(p.x*k,rnd(p.y)) end",
            "local n,k=rnd k=2 for _ENV in all{{x=1,y=2}} do pset(x*k,n(y)) end",
        );
    }

    #[test]
    fn two_cannot_be_used_at_once() {
        declines(
            &REWRITE,
            "for _ENV in all{{x=1,q={{a=1,b=2}},all=all}} do for p in all(q) do pset(p.a,p.b,x) end end",
        );
    }
}
