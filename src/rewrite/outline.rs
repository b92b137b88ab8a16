//! Shares similar code as a function, whose parameters are the expressions in which the copies differ.

use super::engine::Matcher;
use super::prelude::*;

pub(super) static STATEMENTS: Rewrite = Rewrite {
    name: "share-statements",
    summary: "Runs of statements that differ only in some values become calls of one function.",
    example: ("rectfill(1,7,9,86,1)rectfill(2,7,9,86,1)", "function n(e)rectfill(e,7,9,86,1)end n(1)n(2)"),
    role: Role::Closes,
    reach: Reach::Moves,
    propose: Propose::Stmt(|cx, at| propose(cx, at.into())),
};

pub(super) static EXPRESSIONS: Rewrite = Rewrite {
    name: "share-expressions",
    summary: "Expressions that differ only in some values become calls of one function.",
    example: ("?rnd(1)*100+1000,rnd(2)*100+1000", "function n(e)return rnd(e)*100+1000end?n(1),n(2)"),
    role: Role::Closes,
    reach: Reach::Moves,
    propose: Propose::Expr(|cx, at| {
        require(matches!(cx[at], Expr::Binary(..) | Expr::Call(..) | Expr::Table(_)) && cx.is_replaceable(at))?;
        propose(cx, at.into())
    }),
};

const LONGEST_RUN: usize = 12;
const MOST_PARAMETERS: usize = 8;
/// How many of the lookalikes are each tried as the partner that fixes the pattern.
const PARTNERS: usize = 6;
/// Every link of a long chain of operators or calls looks like every other. These bound the work of comparing them.
const MOST_LOOKALIKES: usize = 200;
const MOST_HOLES: usize = 64;
const LONGEST_EXPRESSION: usize = 300;

/// Some code to share, and for each copy of it, what it has in each hole.
pub(super) struct Pattern {
    /// The expressions of the first copy that are holes.
    pub holes: Vec<ExprId>,
    pub copies: Vec<(Vec<Node>, Vec<ExprId>)>,
}

impl Pattern {
    /// For each hole, the first that is the same in every copy.
    pub fn representatives(&self, cx: &Cx) -> Vec<usize> {
        let are_same = |a: usize, b: usize| {
            self.copies
                .iter()
                .all(|(_, args)| cx.same(args[a], args[b]) && cx.is_pure(args[a]) && !cx.effects(args[a]).allocates)
        };
        (0..self.holes.len()).map(|hole| (0..hole).find(|&earlier| are_same(earlier, hole)).unwrap_or(hole)).collect()
    }
}

/// `node` and, if it is a statement, those after it.
pub(super) fn run(cx: &Cx, node: Node, length: usize) -> Vec<Node> {
    match node {
        Node::Stmt(stmt) => cx.place(stmt).map_or_else(Vec::new, |(block, at)| {
            cx[block][at..].iter().take(length).map(|&stmt| stmt.into()).collect()
        }),
        _ => vec![node],
    }
}

pub(super) fn may_be_hole(cx: &Cx, expr: ExprId) -> bool {
    cx.is_replaceable(expr) && !cx.is_spelt_as_name(expr) && !matches!(cx[expr], Expr::Function(_))
}

/// The reads of locals that `nodes` do not declare. A function elsewhere must be given those.
fn outer_locals(cx: &Cx, nodes: &[Node]) -> Vec<ExprId> {
    let mut declared = Vec::new();
    nodes.iter().for_each(|&node| cx.tree.walk(node, &mut |inner| (declared.extend(cx.tree.declared(inner)), true).1));
    let is_outer =
        |&expr: &ExprId| cx.as_var(expr).is_some_and(|var| cx[var].kind == VarKind::Local && !declared.contains(&var));
    nodes.iter().flat_map(|&node| cx.exprs_in(node)).filter(is_outer).collect()
}

/// Whether a node can go into a function: it stays within itself and declares nothing for what follows.
fn is_self_contained(cx: &Cx, node: Node) -> bool {
    !matches!(node, Node::Stmt(stmt) if matches!(cx[stmt], Stmt::Local(..)))
        && !cx.effects(node).jumps
        && !cx.tree.any(
            node,
            |inner| matches!(inner, Node::Expr(expr) if matches!(cx[expr], Expr::Vararg(_) | Expr::Function(_))),
        )
}

/// Whether the holes of a copy can all be evaluated before the rest of it.
fn can_pass(cx: &Cx, nodes: &[Node], args: &[ExprId]) -> bool {
    args.iter().all(|&arg| {
        let path = || match nodes[0] {
            Node::Stmt(first) => cx.path(first, arg),
            Node::Expr(root) => cx.path_in_expr(root, arg),
            Node::Block(_) => None,
        };
        cx.is_literal(arg)
            || path().is_some_and(|path| cx.can_hurry(arg, &path) && !(path.repeats && cx.effects(arg).allocates))
                && cx.as_var(arg).is_none_or(|var| !cx.is_read_late(var, arg))
    })
}

/// The holes that the first `length` nodes of two runs have, or as many nodes as match.
fn common(cx: &Cx, first: &[Node], second: &[Node], forced: &[ExprId]) -> (usize, Vec<ExprId>) {
    let (may_differ, must_differ) = (|a, b| may_be_hole(cx, a) && may_be_hole(cx, b), |expr| forced.contains(&expr));
    let mut matcher = Matcher::new(cx, &may_differ, &must_differ);
    let mut length = 0;
    for (&a, &b) in first.iter().zip(second).take_while(|&(a, _)| Some(a) != second.first()) {
        let before = matcher.holes.len();
        let in_holes =
            |matcher: &Matcher| matcher.holes[before..].iter().map(|&(hole, _)| cx.length(hole)).sum::<usize>();
        if !matcher.matches_inside(a, b)
            || !is_self_contained(cx, a)
            || length > 0 && 2 * in_holes(&matcher) > cx.length(a)
        {
            matcher.keep_holes(before);
            break;
        }
        length += 1;
    }
    (length, matcher.holes.iter().map(|&(hole, _)| hole).collect())
}

/// What `other` has in the holes of `model`, if it is the same in all else.
pub(super) fn fill(cx: &Cx, model: &[Node], holes: &[ExprId], other: &[Node]) -> Option<Vec<ExprId>> {
    let (may_differ, must_differ) = (|a, b| holes.contains(&a) && may_be_hole(cx, b), |expr| holes.contains(&expr));
    let mut matcher = Matcher::new(cx, &may_differ, &must_differ);
    require(model.len() == other.len() && model.iter().zip(other).all(|(&a, &b)| matcher.matches_inside(a, b)))?;
    require(matcher.holes.iter().map(|&(hole, _)| hole).eq(holes.iter().copied()))?;
    Some(matcher.holes.iter().map(|&(_, arg)| arg).collect())
}

fn pattern(cx: &Cx, model: &[Node], holes: Vec<ExprId>, lookalikes: &[Node]) -> Option<Pattern> {
    let (mut copies, mut taken): (Vec<_>, Vec<Node>) = (Vec::new(), Vec::new());
    for &other in lookalikes {
        let nodes = run(cx, other, model.len());
        let Some(args) = fill(cx, model, &holes, &nodes) else { continue };
        let stmt = match other {
            Node::Expr(expr) => cx.stmt_of(expr).filter(|_| cx.is_replaceable(expr)),
            Node::Stmt(stmt) => Some(stmt),
            Node::Block(_) => None,
        };
        if !nodes.iter().any(|node| taken.contains(node))
            && stmt.is_some_and(|stmt| cx.allows_globals(stmt))
            && can_pass(cx, &nodes, &args)
        {
            nodes.iter().for_each(|&node| cx.tree.walk(node, &mut |inner| (taken.push(inner), true).1));
            copies.push((nodes, args));
        }
    }
    (copies.len() > 1).then_some(Pattern { holes, copies })
}

/// About how many characters sharing a pattern saves.
fn gain(cx: &Cx, model: &[Node], pattern: &Pattern) -> isize {
    let representatives = pattern.representatives(cx);
    let parameters = representatives.iter().enumerate().filter(|&(hole, &first)| hole == first).count();
    let body = model.iter().map(|&node| cx.length(node)).sum::<usize>() + pattern.holes.len()
        - pattern.holes.iter().map(|&hole| cx.length(hole)).sum::<usize>();
    let repeated = |args: &[ExprId]| {
        representatives
            .iter()
            .enumerate()
            .filter(|&(hole, &first)| hole != first)
            .map(|(hole, _)| cx.length(args[hole]))
            .sum::<usize>()
    };
    let saved: usize = pattern.copies.iter().map(|(_, args)| body - pattern.holes.len() + repeated(args)).sum();
    let overhead = if matches!(model[0], Node::Expr(_)) { 22 } else { 15 }
        + 2 * parameters
        + body
        + pattern.copies.len() * (2 + parameters.max(1));
    if parameters > MOST_PARAMETERS { isize::MIN } else { saved as isize - overhead as isize }
}

fn propose(cx: &mut Cx, at: Node) -> Option<()> {
    require(matches!(at, Node::Stmt(_)) || cx.length(at) <= LONGEST_EXPRESSION)?;
    let lookalikes = cx.lookalikes(at);
    let position = lookalikes.iter().position(|&other| other == at)?;
    let skipped = position.saturating_sub(MOST_LOOKALIKES / 2);
    let lookalikes: Vec<Node> = lookalikes.into_iter().skip(skipped).take(MOST_LOOKALIKES).collect();
    let later = &lookalikes[position - skipped + 1..];
    require(!later.is_empty() && cx.length(at) > 5 && is_self_contained(cx, at))?;
    let longest = run(cx, at, LONGEST_RUN);
    let forced = outer_locals(cx, &longest);
    let mut tried = Vec::new();
    let mut offers = Vec::new();
    for &partner in later.iter().take(PARTNERS) {
        let second = run(cx, partner, LONGEST_RUN);
        for (length, holes) in [common(cx, &longest, &second, &forced), common(cx, &longest[..1], &second, &forced)] {
            if length > 0 && holes.len() <= MOST_HOLES && !tried.contains(&(length, holes.clone())) {
                tried.push((length, holes.clone()));
                offers.extend(
                    pattern(cx, &longest[..length], holes, &lookalikes)
                        .map(|found| (gain(cx, &longest[..length], &found), length, found)),
                );
            }
        }
    }
    // Tokens are saved sooner than characters, as `function` and `end` cost only one.
    let least = if cx.measure == Measure::Tokens { -20 } else { -3 };
    let (_, length, pattern) = offers.into_iter().filter(|&(gain, ..)| gain > least).max_by_key(|&(gain, ..)| gain)?;
    share(cx, &longest[..length], pattern)
}

fn share(cx: &mut Cx, model: &[Node], pattern: Pattern) -> Option<()> {
    let (representatives, function) = (pattern.representatives(cx), cx.new_var(VarKind::Global));
    let (mut params, mut reads) = (Vec::<(usize, VarId)>::new(), Vec::new());
    for (hole, &first) in representatives.iter().enumerate() {
        params.extend((hole == first).then(|| (hole, cx.new_var(VarKind::Local))));
        let param = params.iter().find(|&&(known, _)| known == first)?.1;
        reads.push((pattern.holes[hole], cx.var(param)));
    }
    let body = match model[0] {
        Node::Expr(expr) => {
            let value = cx.copy_with(expr, &[], &reads);
            let values = cx.list(&[value]);
            vec![cx.stmt(Stmt::Return(values))]
        }
        _ => {
            let stmts: Vec<StmtId> =
                model.iter().filter_map(|&node| if let Node::Stmt(stmt) = node { Some(stmt) } else { None }).collect();
            cx.copy_stmts(&stmts, &[], &reads, &[])
        }
    };
    for (nodes, args) in pattern.copies {
        let args: Vec<ExprId> = params.iter().map(|&(hole, _)| args[hole]).collect();
        match nodes[0] {
            Node::Expr(expr) => {
                let call = Expr::Call(cx.var(function), cx.list(&args), Results::Only);
                cx.replace(expr, call)?;
            }
            Node::Stmt(stmt) => {
                cx.span = cx.tree.stmt_note(stmt).span;
                let callee = cx.var(function);
                let call = cx.call(callee, &args, Results::First);
                let call = cx.stmt(Stmt::Call(call));
                cx.splice_run(stmt, nodes.len(), &[call])?;
            }
            Node::Block(_) => return None,
        }
    }
    cx.span = Span::default();
    let value = cx.function(&params.iter().map(|&(_, param)| param).collect::<Vec<_>>(), &body);
    let definition = cx.set(function, value);
    cx.prepend(&[definition])
}

#[cfg(test)]
mod tests {
    use super::STATEMENTS;
    use crate::rewrite::testing::declines;

    #[test]
    fn values_must_be_known_before_the_shared_code_runs() {
        declines(&STATEMENTS, "rectfill(rnd(9),7,rnd(5),86,1) rectfill(rnd(9),7,rnd()*6,86,1)");
        declines(
            &STATEMENTS,
            "function f(a) if(btn(1)and btn(2))a=1000\n?a\nend function g(b) if(btn(1)and btn(2))b=1000\nreturn b end",
        );
    }
}
