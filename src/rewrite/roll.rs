//! Turns a row of similar statements into a loop, and a short loop into a row.

use super::engine::Matcher;
use super::formulas;
use super::outline::{Pattern, fill, may_be_hole, run};
use super::prelude::*;

pub(super) static REWRITE: Rewrite = Rewrite {
    name: "roll-into-loop",
    summary: "Neighbouring statements that differ only in constants become a loop that counts them or reads \
              them from a string.",
    example: ("pset(10,1)pset(20,1)pset(30,1)", "for n=10,30,10do pset(n,1)end"),
    role: Role::Closes,
    reach: Reach::Moves,
    propose: Propose::Stmt(propose),
};

pub(super) static FORMULAS: Rewrite = Rewrite {
    name: "roll-with-formulas",
    summary: "Neighbouring statements that differ in a few constants become a loop that has a formula for each.",
    example: ("rectfill(0,0,9,1)rectfill(1,0,9,2)rectfill(2,0,9,4)", "for n=0,2do rectfill(n,0,9,1<<n)end"),
    role: Role::Hunts,
    reach: Reach::Moves,
    propose: Propose::Stmt(with_formulas),
};

pub(super) static UNROLL: Rewrite = Rewrite {
    name: "unroll",
    summary: "A loop of two or three passes is written out.",
    example: ("for i=1,2do pset(i,1)end", "pset(1,1)pset(2,1)"),
    role: Role::Gambles,
    reach: Reach::Alone,
    propose: Propose::Stmt(unroll),
};

/// A loop whose later passes would be longer than this cannot pay for being written out.
const LONGEST_UNROLLED: usize = 40;
/// A pass of the loop has at most this many statements.
const LONGEST_PASS: usize = 3;
/// With more passes or constants than this, short formulas for them all are too rare to look for.
const MOST_FORMULA_PASSES: usize = 12;
const MOST_FORMULAS: usize = 3;
/// The characters that a loop adds to its body.
const LOOP_LENGTH: usize = 15;

/// The values of the loop's head, or else the iterator that it walks.
type Head = Result<Vec<ExprId>, ExprId>;

fn pattern(cx: &Cx, at: StmtId, period: usize, most_holes: usize) -> Option<Pattern> {
    let all = run(cx, at.into(), 200);
    let mut passes = all.chunks_exact(period);
    let model = passes.next()?;
    let (mut holes, mut count) = (Vec::new(), 1);
    for pass in passes {
        let may_differ = |a, b| may_be_hole(cx, a) && may_be_hole(cx, b);
        let must_differ = |expr| holes.contains(&expr);
        let mut matcher = Matcher::new(cx, &may_differ, &must_differ);
        let matches = model.iter().zip(pass).all(|(&a, &b)| matcher.matches_inside(a, b));
        let are_constants = matcher.holes.iter().all(|&(a, b)| cx.numeral(a).is_some() && cx.numeral(b).is_some());
        if !matches || !are_constants && matcher.holes.len() > 1 && most_holes > 1 || matcher.holes.len() > most_holes {
            break;
        }
        let found: Vec<ExprId> = matcher.holes.iter().map(|&(hole, _)| hole).collect();
        (holes, count) = (found, count + 1);
    }
    let is_movable = |&node: &Node| {
        !matches!(node, Node::Stmt(stmt) if matches!(cx[stmt], Stmt::Local(..))) && !cx.effects(node).jumps
    };
    require(count > 1 && model.iter().all(is_movable))?;
    let copies = all.chunks_exact(period).take(count).map(|pass| Some((pass.to_vec(), fill(cx, model, &holes, pass)?)));
    Some(Pattern { copies: copies.collect::<Option<_>>()?, holes })
}

/// The first value and the step of a column of numerals that rises evenly.
fn progression(cx: &Cx, column: &[ExprId]) -> Option<(Fixed, Fixed)> {
    let values = column.iter().map(|&value| cx.numeral(value)).collect::<Option<Vec<_>>>()?;
    let step = values[1] - values[0];
    let is_small = |value: &Fixed| value.abs() < Fixed::from_int(16000);
    (step.0 != 0 && values.iter().all(is_small) && values.windows(2).all(|pair| pair[1] - pair[0] == step))
        .then_some((values[0], step))
}

/// For each hole that is unlike those before it, what the passes have there.
fn columns(cx: &Cx, pattern: &Pattern) -> Vec<Vec<ExprId>> {
    let distinct = pattern.representatives(cx).into_iter().enumerate().filter(|&(hole, first)| hole == first);
    distinct.map(|(hole, _)| pattern.copies.iter().map(|(_, args)| args[hole]).collect()).collect()
}

fn propose(cx: &mut Cx, at: StmtId) -> Option<()> {
    cx.next(at)?;
    let (period, most_holes) = (1 + cx.choose(LONGEST_PASS), [6, 1][cx.choose(2)]);
    let pattern = pattern(cx, at, period, most_holes)?;
    let (count, columns) = (pattern.copies.len(), columns(cx, &pattern));
    let (counter, mut prelude) = (cx.new_var(VarKind::Local), Vec::new());
    let progressions: Option<Vec<_>> = columns.iter().map(|column| progression(cx, column)).collect();
    let byte = |cx: &Cx, value: ExprId| cx.integer(value).and_then(|value| u8::try_from(value).ok());
    let bytes: Option<Vec<u8>> = (0..count)
        .flat_map(|pass| columns.iter().map(move |column| column[pass]))
        .map(|value| byte(cx, value))
        .collect();

    // The head of the loop, and what each column is in terms of its variable.
    let (head, values): (Head, Vec<ExprId>) = match (progressions, bytes) {
        (Some(rises), _) if rises.len() == 1 => {
            let (first, step) = rises[0];
            let bounds = [first, first + step * Fixed::from_int(count as i32 - 1), step];
            (
                Ok(bounds
                    .into_iter()
                    .take(2 + usize::from(step != Fixed::ONE))
                    .map(|bound| cx.number(bound))
                    .collect()),
                vec![cx.var(counter)],
            )
        }
        (Some(rises), _) => (
            Ok(vec![cx.int(0), cx.int(count as i32 - 1)]),
            rises
                .into_iter()
                .map(|rise| {
                    let counter = cx.var(counter);
                    cx.linear(counter, rise)
                })
                .collect(),
        ),
        (None, Some(bytes)) if cx.measure != Measure::Tokens || columns.len() > 1 => {
            let width = columns.len() as i32;
            let args = [cx.string(&bytes), cx.var(counter), cx.int(width)];
            let bounds = [1, bytes.len() as i32, width]
                .into_iter()
                .take(2 + usize::from(width > 1))
                .map(|bound| cx.int(bound))
                .collect();
            if width == 1 {
                (Ok(bounds), vec![cx.call_builtin(Builtin::Ord, &args[..2])?])
            } else {
                let vars: Vec<VarId> = columns.iter().map(|_| cx.new_var(VarKind::Local)).collect();
                let read = cx.spread_builtin(Builtin::Ord, &args)?;
                prelude.push(cx.local(&vars, &[read]));
                (Ok(bounds), vars.into_iter().map(|var| cx.var(var)).collect())
            }
        }
        _ => {
            let [column] = &columns[..] else { return None };
            let nodes: Vec<Node> = pattern.copies.iter().flat_map(|(nodes, _)| nodes.clone()).collect();
            let is_ready = |&value: &ExprId| {
                cx.effects(value).is_harmless()
                    && cx.effects(value).can_follow(&cx.effects_of_all(&nodes))
                    && !cx.value(value).may_be(Kinds::NIL)
            };
            require(column.iter().all(is_ready) && column.windows(2).all(|pair| !cx.same(pair[0], pair[1])))?;
            let fields = cx.list(&column.iter().map(|&value| Field { key: None, value }).collect::<Vec<_>>());
            let list = cx.expr(Expr::Table(fields));
            (Err(cx.spread_builtin(Builtin::All, &[list])?), vec![cx.var(counter)])
        }
    };
    roll(cx, at, &pattern, (counter, head), prelude, &values)
}

fn with_formulas(cx: &mut Cx, at: StmtId) -> Option<()> {
    cx.next(at)?;
    let period = 1 + cx.choose(LONGEST_PASS);
    let pattern = pattern(cx, at, period, 2 * MOST_FORMULAS)?;
    let (count, columns) = (pattern.copies.len(), columns(cx, &pattern));
    let saved = (count - 1) * pattern.copies[0].0.iter().map(|&node| cx.length(node)).sum::<usize>();
    require(count <= MOST_FORMULA_PASSES && (1..=MOST_FORMULAS).contains(&columns.len()))?;
    require(saved > LOOP_LENGTH + 2 * pattern.holes.len())?;
    let numerals = |column: &Vec<ExprId>| column.iter().map(|&value| cx.numeral(value)).collect::<Option<Vec<_>>>();
    let columns = columns.iter().map(numerals).collect::<Option<Vec<_>>>()?;
    let first = cx.choose(2) as i32;
    let chain = |column: Vec<Fixed>| formulas::through(cx, (first..).map(Fixed::from_int).zip(column));
    let chains = columns.into_iter().map(chain).collect::<Option<Vec<_>>>()?;
    let counter = cx.new_var(VarKind::Local);
    let value = |chain: &formulas::Chain| {
        let counter = cx.var(counter);
        chain.of(cx, counter)
    };
    let values: Vec<ExprId> = chains.iter().map(value).collect();
    let bounds = vec![cx.int(first), cx.int(first + count as i32 - 1)];
    roll(cx, at, &pattern, (counter, Ok(bounds)), Vec::new(), &values)
}

/// Puts a loop in the place of the passes. Its body is `prelude` and then one pass, with a value for each column.
fn roll(
    cx: &mut Cx,
    at: StmtId,
    pattern: &Pattern,
    (counter, head): (VarId, Head),
    mut prelude: Vec<StmtId>,
    values: &[ExprId],
) -> Option<()> {
    let (representatives, period) = (pattern.representatives(cx), pattern.copies[0].0.len());
    let column = |first: usize| (0..first).filter(|&hole| representatives[hole] == hole).count();
    let mut replaced = Vec::new();
    for (&hole, &first) in pattern.holes.iter().zip(&representatives) {
        replaced.push((hole, cx.copy(values[column(first)])));
    }
    let model: Vec<StmtId> = cx.place(at).map(|(block, position)| cx[block][position..][..period].to_vec())?;
    prelude.extend(cx.copy_stmts(&model, &[], &replaced, &[]));
    let body = cx.block(&prelude);
    let rolled = match head {
        Ok(bounds) => Stmt::For(counter, cx.list(&bounds), body),
        Err(all) => Stmt::ForIn(cx.list(&[counter]), cx.list(&[all]), body),
    };
    let rolled = cx.stmt(rolled);
    cx.splice_run(at, pattern.copies.len() * period, &[rolled])
}

fn unroll(cx: &mut Cx, at: StmtId) -> Option<()> {
    let Stmt::For(counter, bounds, body) = cx[at] else { return None };
    let &[first, last] = &cx[bounds] else { return None };
    let (passes, stmts) =
        (cx.integer(first)?..cx.integer(last).filter(|&last| last < i16::MAX.into())? + 1, cx[body].to_vec());
    require(matches!(passes.len(), 2 | 3) && (passes.len() - 1) * cx.length(body) <= LONGEST_UNROLLED)?;
    require(cx.usage(counter)?.writes.is_empty() && !cx.effects(body).jumps && !cx.has_labels(&stmts))?;
    let mut row = Vec::new();
    for pass in passes {
        let value = cx.int(pass);
        row.extend(cx.copy_stmts(&stmts, &[(counter, value)], &[], &[]));
    }
    cx.splice(at, &row)
}

#[cfg(test)]
mod tests {
    use super::{FORMULAS, REWRITE, UNROLL};
    use crate::rewrite::testing::{applies, declines};

    #[test]
    fn uneven_constants_come_from_a_string_or_a_list() {
        applies(
            &REWRITE,
            "pset(97,98)pset(100,97)pset(99,99)",
            "for n=1,6,2 do local e,i=ord('abdacc',n,2) pset(e,i) end",
        );
        applies(&REWRITE, "?'a'\n?'b'", "for n in all{'a','b'} do ?n\nend");
    }

    #[test]
    fn formulas_are_only_for_constants_and_for_passes_that_stay_in_their_loop() {
        declines(&FORMULAS, "x=rnd() rectfill(0,0,9,1) rectfill(1,0,9,x) rectfill(2,0,9,4)");
        declines(
            &FORMULAS,
            "for i=1,9 do if(btn(0)and i>1)break\nif(btn(1)and i>2)break\nif(btn(2)and i>4)break\n?i\nend",
        );
    }

    #[test]
    fn a_loop_that_steers_itself_stays() {
        declines(&UNROLL, "for i=1,2 do if(btn(i))break\ncls() end");
        declines(&UNROLL, "for i=1,2 do i+=1 ?i\nend");
    }

    #[test]
    fn values_that_the_statements_change_are_not_listed_first() {
        declines(&REWRITE, "a=1 b=2 function f(v) b+=v ?b\nend f(a) f(b)");
    }
}
