//! Swaps things whose order does not matter: operands, arguments, fields and statements.

use super::parameters::arguments;
use super::prelude::*;
use crate::analysis::Effects;

pub(super) static OPERANDS: Rewrite = Rewrite {
    name: "swap-operands",
    summary: "The two sides of an operator, or the arguments of `min`, `max` or `mid`, change places.",
    example: ("?rnd()<2", "?2>rnd()"),
    role: Role::Varies,
    reach: Reach::InPlace,
    propose: Propose::Expr(operands),
};

pub(super) static STATEMENTS: Rewrite = Rewrite {
    name: "move-statement",
    summary: "A statement moves past others that it does not affect.",
    example: ("a=rnd()cls()?a", "cls()a=rnd()?a"),
    role: Role::Varies,
    reach: Reach::Moves,
    propose: Propose::Stmt(statements),
};

pub(super) static TARGETS: Rewrite = Rewrite {
    name: "swap-targets",
    summary: "Two variables of one assignment change places, along with their values.",
    example: ("a,b=rnd(),2?a,b", "b,a=2,rnd()?a,b"),
    role: Role::Varies,
    reach: Reach::InPlace,
    propose: Propose::Stmt(targets),
};

pub(super) static PARAMETERS: Rewrite = Rewrite {
    name: "swap-parameters",
    summary: "Two parameters change places, along with their arguments in every call.",
    example: ("function f(a,b)?a,b\nend f(1,2)f(3,4)", "function f(b,a)?a,b\nend f(2,1)f(4,3)"),
    role: Role::Varies,
    reach: Reach::InPlace,
    propose: Propose::Func(parameters),
};

fn operands(cx: &mut Cx, at: ExprId) -> Option<()> {
    match cx[at] {
        Expr::Binary(op, left, right) if op.is_logical() => {
            // In `a and b and c`, the last two are neighbours.
            let (head, left) = match cx[left] {
                Expr::Binary(inner, head, middle) if inner == op => (Some(head), middle),
                _ => (None, left),
            };
            let are_booleans = cx.value(left).is(Kinds::BOOL) && cx.value(right).is(Kinds::BOOL);
            require((are_booleans || cx.is_condition(at)) && cx.is_pure(left) && cx.effects(right).is_harmless())?;
            let first = head.map_or(right, |head| cx.binary(op, head, right));
            cx.replace(at, Expr::Binary(op, first, left))
        }
        Expr::Binary(op, left, right) => {
            let mirrored = op.mirrored()?;
            require(cx.is_plain(left) && cx.is_plain(right) && cx.commute(left, right) && !cx.same(left, right))?;
            cx.replace(at, Expr::Binary(mirrored, right, left))
        }
        Expr::Call(..) => {
            let (builtin, mut args) = cx.builtin_call(at)?;
            require(matches!(
                (builtin, args.len()),
                (Builtin::Min | Builtin::Max | Builtin::Mid, 2) | (Builtin::Mid, 3)
            ))?;
            let first = cx.choose(args.len() - 1);
            require(cx.commute(args[first], args[first + 1]))?;
            args.swap(first, first + 1);
            cx.set_args(at, &args)
        }
        Expr::Table(fields) => {
            let mut fields = cx[fields].to_vec();
            let first = cx.choose(fields.len().checked_sub(1)?);
            let (a, b) = (fields[first], *fields.get(first + 1)?);
            let is_named = |field: Field| field.key.is_some_and(|key| cx.tree.text(key).is_some());
            require(is_named(a) && is_named(b) && !cx.same(a.key?, b.key?) && cx.commute(a.value, b.value))?;
            require(cx.facts().values.tables_of(cx.value(at)).next().is_some_and(|table| !table.is_iterated))?;
            fields.swap(first, first + 1);
            let fields = cx.list(&fields);
            cx.replace(at, Expr::Table(fields))
        }
        _ => None,
    }
}

fn statements(cx: &mut Cx, at: StmtId) -> Option<()> {
    let (block, from) = cx.place(at)?;
    let (is_down, distance) = (cx.either(), [1, 1, 1, 2, 2, 3, 5, 9, 20, 200][cx.choose(10)]);
    let (mut stmts, own) = (cx[block].to_vec(), cx.effects(at));
    // Defining a function or a constant is harmless before a loop, but a label may be jumped back to.
    let can_pass = |other: StmtId| {
        let effects: Effects = cx.effects(other);
        !matches!(cx[other], Stmt::Label(_))
            && if is_down { own.can_follow(&effects) } else { effects.can_follow(&own) }
    };
    require(!matches!(cx[at], Stmt::Label(_) | Stmt::Return(_)))?;
    if is_down {
        let passed = stmts[from + 1..]
            .iter()
            .take(distance)
            .take_while(|&&other| !cx.always_leaves(&[other]) && can_pass(other))
            .count();
        require(passed > 0)?;
        stmts[from..=from + passed].rotate_left(1);
    } else {
        let passed = stmts[..from].iter().rev().take(distance).take_while(|&&other| can_pass(other)).count();
        require(passed > 0 && !cx.always_leaves(&[at]))?;
        stmts[from - passed..=from].rotate_right(1);
    }
    cx.tree.set_block(block, &stmts);
    Some(())
}

fn targets(cx: &mut Cx, at: StmtId) -> Option<()> {
    let Stmt::Assign(targets, values) = cx[at] else { return None };
    require(values.len() > 1 && values.len() <= targets.len() && !cx.tree.spreads(values))?;
    let (mut targets, mut values) = (cx.items(targets), cx.items(values));
    let first = cx.choose(values.len() - 1);
    let [a, b] = [first, first + 1].map(|at| cx.as_var(targets[at]).filter(|_| cx.is_plain_target(targets[at])));
    require(a? != b? && cx.commute(values[first], values[first + 1]))?;
    targets.swap(first, first + 1);
    values.swap(first, first + 1);
    let swapped = Stmt::Assign(cx.list(&targets), cx.list(&values));
    cx.replace_stmt(at, swapped)
}

fn parameters(cx: &mut Cx, func: FuncId) -> Option<()> {
    let (callers, mut params) = (cx.sole_callers(func)?, cx.items(cx[func].params));
    let first = cx.choose(params.len().checked_sub(1)?);
    require(first + 1 < params.len() && params.iter().all(|&param| cx[param].naming == Naming::Free))?;
    let mut lists = Vec::new();
    for &call in callers {
        let Expr::Call(_, list, _) = cx[call] else { return None };
        let args = arguments(cx, call)?;
        require(!cx.tree.spreads(list) && (args.len() < first + 2 || cx.commute(args[first], args[first + 1])))?;
        lists.push((call, args));
    }
    for (call, mut args) in lists.into_iter().filter(|(_, args)| args.len() > first) {
        args.resize_with(args.len().max(first + 2), || cx.expr(Expr::Nil));
        args.swap(first, first + 1);
        args.pop_if(|&mut last| cx[last] == Expr::Nil);
        cx.set_args(call, &args)?;
    }
    params.swap(first, first + 1);
    let params = cx.list(&params);
    cx.tree.set_func(func, Func { params, ..cx[func] });
    Some(())
}

#[cfg(test)]
mod tests {
    use super::{OPERANDS, STATEMENTS, TARGETS};
    use crate::rewrite::testing::declines;

    #[test]
    fn effects_keep_their_order() {
        declines(&OPERANDS, "?rnd(1)<rnd(2)");
        declines(&OPERANDS, "p=rnd{{x=1},false} if(p and p.x)?1");
        declines(&OPERANDS, "for k,v in pairs{a=1,b=2} do ?v\nend");
        declines(&STATEMENTS, "pset(1,1,2) pset(1,1,3)");
        declines(&TARGETS, "a,b=rnd(),rnd() ?a,b");
        declines(&TARGETS, "a,a=1,2 ?a");
        declines(&STATEMENTS, "sset(0,64) mset(0,32,1)");
        declines(&STATEMENTS, "p={} p.x=1 p.y=2 for k in pairs(p) do ?k\nend");
    }
}
