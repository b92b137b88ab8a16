//! Makes one loop of those that `--@interleave` marks.

use std::ops::Range;

use logos::Logos;

use super::values::numeral;
use super::{Text, error};
use crate::syntax::lexer::Token;
use crate::syntax::{ExprId, Node, Stmt, StmtId, Tree, VarId};
use crate::{BuildError, p8scii};

/// How loops are made one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Merge {
    /// Passes with the same value of the counter run together.
    ByValue,
    /// All the loops start together.
    FromStart,
}

pub struct Loop {
    span: Range<usize>,
    vars: Vec<VarId>,
    /// The text from its `=` or `in` to its `do`.
    head: Range<usize>,
    body: Range<usize>,
    /// Its first and last values, if it counts by one between whole numerals.
    bounds: Option<(i32, i32)>,
}

impl Loop {
    pub fn of(tree: &Tree, code: &[u8], stmt: StmtId) -> Result<Self, BuildError> {
        let span = tree.stmt_note(stmt).span.range();
        let (Stmt::For(_, values, body) | Stmt::ForIn(_, values, body)) = tree[stmt] else {
            return Err(error(span, "only `for` loops can be interleaved"));
        };
        let mut breaks = false;
        tree.walk(body, &mut |node| {
            let Node::Stmt(inner) = node else { return true };
            breaks |= tree[inner] == Stmt::Break;
            !matches!(tree[inner], Stmt::For(..) | Stmt::ForIn(..) | Stmt::While(..) | Stmt::Repeat(..))
        });
        if breaks {
            return Err(error(
                span,
                "a loop with a `break` cannot be interleaved, since that would end the others too",
            ));
        }
        let end = span.end - "end".len();
        let first = tree[body].first().map_or(end, |&first| tree.stmt_note(first).span.start as usize);
        let tokens: Vec<_> = Token::lexer(&code[span.start..first]).spanned().collect();
        let opener = tokens.iter().find(|(token, _)| matches!(token, Ok(Token::Assign | Token::In)));
        let closer = tokens.iter().rfind(|(token, _)| matches!(token, Ok(Token::Do | Token::Then)));
        let (opener, closer) = opener.zip(closer).ok_or_else(|| error(span.clone(), "this loop has no `do`"))?;
        let head = span.start + opener.1.start..span.start + closer.1.end;
        let whole = |expr: ExprId| numeral(tree, expr).filter(|value| value.is_int()).map(|value| value.to_int());
        let bounds = match (tree[stmt], &tree[values]) {
            (Stmt::For(..), &[first, last]) => whole(first).zip(whole(last)),
            _ => None,
        };
        Ok(Self { vars: tree.declared(stmt.into()).to_vec(), body: head.end..end, head, bounds, span })
    }
}

/// One loop that makes every pass of `loops`, each loop's in their own order. They are in `from`, whose parse
/// is `tree`, after the comment at `open`.
pub fn merged(from: &Text, tree: &Tree, open: Range<usize>, loops: &[Loop], merge: Merge) -> Result<Text, BuildError> {
    let mut text = Text::default();
    let fresh = (1..).map(|number| format!("pass{number}")).filter(|name| tree.interned(name.as_bytes()).is_none());
    let counters: Vec<String> = fresh.take(loops.iter().map(|it| it.vars.len()).max().unwrap_or(1)).collect();
    let (counters, anchor) = (counters.join(","), from.offsets[loops[0].span.start]);
    let words = |it: &Loop| {
        let head = &from.code[it.head.clone()];
        Token::lexer(head).spanned().map(|(_, span)| &head[span]).collect::<Vec<_>>()
    };
    text.insert(format!("for {counters} "), anchor);
    // For each loop, the test of whether this pass is one of its own, and the values of its variables.
    let mut passes = vec![(String::new(), counters.clone()); loops.len()];
    if loops.iter().all(|it| words(it) == words(&loops[0])) {
        text.copy(from, loops[0].head.clone());
    } else {
        let message = "loops to interleave must all go over the same thing, or count by one between whole numerals";
        let bounds = loops.iter().map(|it| it.bounds.ok_or_else(|| error(it.span.clone(), message)));
        let bounds = bounds.collect::<Result<Vec<_>, _>>()?;
        let shift = |first: i32| if merge == Merge::FromStart { first - bounds[0].0 } else { 0 };
        let shifted = bounds.iter().map(|&(first, last)| (first - shift(first), last - shift(first), shift(first)));
        let (low, high) = shifted.clone().fold((i32::MAX, i32::MIN), |all, it| (all.0.min(it.0), all.1.max(it.1)));
        if high >= i16::MAX.into() || shifted.clone().any(|it| it.1 < i16::MIN.into()) {
            return Err(error(open, "these loops count too far to be interleaved"));
        }
        text.insert(format!("={low},{high} do"), anchor);
        for ((test, value), (first, last, shift)) in passes.iter_mut().zip(shifted) {
            let tests = [
                (first > low).then(|| format!("{counters}>{}", first - 1)),
                (last < high).then(|| format!("{counters}<{}", last + 1)),
            ];
            *test = tests.into_iter().flatten().collect::<Vec<_>>().join(" and ");
            value.extend((shift != 0).then(|| format!("{shift:+}")));
        }
    }
    for (it, (test, values)) in loops.iter().zip(passes) {
        let names: Vec<String> = it.vars.iter().map(|&var| p8scii::decode(tree.name(var))).collect();
        let opener = if test.is_empty() { "do".to_owned() } else { format!("if {test} then") };
        let declaration = format!("\n {opener} local {}={values};", names.join(","));
        text.insert(p8scii::encode(&declaration), from.offsets[it.span.start]);
        text.copy(from, it.body.start..it.span.end);
    }
    text.insert("\n end", anchor);
    Ok(text)
}
