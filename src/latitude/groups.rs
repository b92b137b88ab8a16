//! `--@any-order` and `--@interleave`: statements that may run in another order, and loops that may become one.

use std::ops::Range;

use logos::Logos;

use super::marks::{self, Word};
use super::values::numeral;
use super::{Text, error};
use crate::syntax::lexer::Token;
use crate::syntax::{self, BlockId, ExprId, Node, Stmt, StmtId, Tree, VarId};
use crate::{BuildError, p8scii};

/// How loops are made one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Merge {
    /// Passes with the same value of the counter run together.
    ByValue,
    /// All the loops start together.
    FromStart,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Arrangement {
    pub order: Vec<usize>,
    pub merge: Option<Merge>,
}

impl Arrangement {
    pub fn describe(&self) -> String {
        let order: Vec<String> = self.order.iter().map(|index| (index + 1).to_string()).collect();
        let manner = match self.merge {
            None => "the order",
            Some(Merge::ByValue) => "one loop in the order",
            Some(Merge::FromStart) => "one loop, all starting together, in the order",
        };
        format!("{manner} {}", order.join(" "))
    }
}

pub struct Group {
    /// The offset of its first comment in the source.
    pub at: usize,
    len: usize,
    interleaves: bool,
}

impl Group {
    pub fn as_written(&self) -> Arrangement {
        Arrangement { order: (0..self.len).collect(), merge: None }
    }

    /// The other ways to merge, then each move of one statement, the shortest first.
    pub fn neighbours(&self, now: &Arrangement) -> Vec<Arrangement> {
        let merges = [Some(Merge::ByValue), Some(Merge::FromStart), None].into_iter().filter(|_| self.interleaves);
        let moves =
            (1..self.len.min(8)).flat_map(|far| (far..self.len).flat_map(move |to| [(to - far, to), (to, to - far)]));
        let mut all: Vec<Arrangement> = merges.map(|merge| Arrangement { merge, ..now.clone() }).collect();
        for (from, to) in moves {
            let mut next = now.clone();
            let moved = next.order.remove(from);
            next.order.insert(to, moved);
            if all.last() != Some(&next) {
                all.push(next);
            }
        }
        all
    }
}

/// The groups of a source, the last first.
pub fn survey(source: &Text) -> Result<Vec<Group>, BuildError> {
    let (mut text, mut groups) = (source.clone(), Vec::new());
    while let Some(region) = Region::last(&text).map_err(|error| text.traced(error))? {
        let group =
            Group { at: text.offsets[region.open.start], len: region.stmts.len(), interleaves: region.interleaves };
        if group.interleaves {
            let merged = Arrangement { merge: Some(Merge::ByValue), ..group.as_written() };
            region.arranged(&merged).map_err(|error| text.traced(error))?;
        }
        text = region.arranged(&group.as_written())?;
        groups.push(group);
    }
    match marks::scan(&text.code).into_iter().find(|mark| mark.word == Word::End) {
        Some(stray) => Err(text.traced(error(stray.comment, "no `--@any-order` or `--@interleave` is open here"))),
        None => Ok(groups),
    }
}

/// Arranges the group that opens last, and removes its two comments.
pub fn arrange_last(text: &Text, arrangement: &Arrangement) -> Result<Text, BuildError> {
    Region::last(text)?.map_or_else(|| Ok(text.clone()), |region| region.arranged(arrangement))
}

/// The statements between a group's two comments.
struct Region<'a> {
    text: &'a Text,
    tree: Tree,
    open: Range<usize>,
    close: Range<usize>,
    interleaves: bool,
    stmts: Vec<StmtId>,
}

struct Loop {
    span: Range<usize>,
    vars: Vec<VarId>,
    /// The text from its `=` or `in` to its `do`.
    head: Range<usize>,
    body: Range<usize>,
    /// Its first and last values, if it counts by one between whole numerals.
    bounds: Option<(i32, i32)>,
}

impl<'a> Region<'a> {
    fn last(text: &'a Text) -> Result<Option<Self>, BuildError> {
        let marks = marks::scan(&text.code);
        let Some(first) = marks.iter().rposition(|mark| matches!(mark.word, Word::AnyOrder | Word::Interleave)) else {
            return Ok(None);
        };
        let (open, interleaves) = (marks[first].comment.clone(), marks[first].word == Word::Interleave);
        let close = marks[first..].iter().find(|mark| mark.word == Word::End && mark.comment != open);
        let close =
            close.ok_or_else(|| error(open.clone(), "this needs an `--@end` after its statements"))?.comment.clone();
        let tree = syntax::parse(&text.code)?;
        let (mut found, mut is_cut) = (Vec::<(BlockId, StmtId)>::new(), false);
        let span = |stmt: StmtId| tree.stmt_note(stmt).span.range();
        let is_inside = |stmt: StmtId| open.end <= span(stmt).start && span(stmt).end <= close.start;
        tree.walk(Tree::ROOT, &mut |node| match node {
            Node::Block(block) => {
                found.extend(tree[block].iter().filter(|&&stmt| is_inside(stmt)).map(|&stmt| (block, stmt)));
                true
            }
            Node::Stmt(stmt) => {
                is_cut |= span(stmt).contains(&open.start) != span(stmt).contains(&close.start);
                !is_inside(stmt)
            }
            Node::Expr(_) => true,
        });
        if is_cut || found.len() < 2 || found.iter().any(|(block, _)| *block != found[0].0) {
            return Err(error(
                open,
                "two or more whole statements of one block must come between this and its `--@end`",
            ));
        }
        let stmts: Vec<StmtId> = found.into_iter().map(|(_, stmt)| stmt).collect();
        let is_fixed = |stmt: Stmt| {
            matches!(stmt, Stmt::Local(..) | Stmt::Label(_) | Stmt::Goto(_) | Stmt::Break | Stmt::Return(_))
        };
        if let Some(&fixed) = stmts.iter().find(|&&stmt| is_fixed(tree[stmt])) {
            let message =
                "a declaration, label or jump cannot change places; move it out, or into a `do` block with its uses";
            return Err(error(span(fixed), message));
        }
        Ok(Some(Self { text, tree, open, close, interleaves, stmts }))
    }

    fn span(&self, stmt: StmtId) -> Range<usize> {
        self.tree.stmt_note(stmt).span.range()
    }

    /// The comments and blank space before a statement, or after the last.
    fn gap(&self, index: usize) -> Range<usize> {
        let start = index.checked_sub(1).map_or(self.open.end, |before| self.span(self.stmts[before]).end);
        start..self.stmts.get(index).map_or(self.close.start, |&stmt| self.span(stmt).start)
    }

    fn arranged(&self, Arrangement { order, merge }: &Arrangement) -> Result<Text, BuildError> {
        if order.len() != self.stmts.len() {
            return Err(error(self.open.clone(), "a group inside this one has changed how many statements it has"));
        }
        let (from, mut text) = (self.text, Text::default());
        text.copy(from, 0..self.open.start);
        if let Some(merge) = *merge {
            order.iter().for_each(|&index| text.copy(from, self.gap(index)));
            let loops = order.iter().map(|&index| self.as_loop(self.stmts[index])).collect::<Result<Vec<_>, _>>()?;
            self.merge(&loops, merge, &mut text)?;
        } else {
            for &index in order {
                let (gap, span) = (self.gap(index), self.span(self.stmts[index]));
                // The statement before may be a one-line form, or end with something that a bracket would call.
                let breaks = from.code[gap.clone()].contains(&b'\n');
                text.insert(if breaks { "" } else { "\n" }, from.offsets[span.start]);
                text.copy(from, gap);
                text.insert(if from.code[span.start] == b'(' { ";" } else { "" }, from.offsets[span.start]);
                text.copy(from, span);
            }
        }
        text.copy(from, self.gap(self.stmts.len()));
        text.copy(from, self.close.end..from.code.len());
        Ok(text)
    }

    fn as_loop(&self, stmt: StmtId) -> Result<Loop, BuildError> {
        let (tree, span) = (&self.tree, self.span(stmt));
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
        let first = tree[body].first().map_or(end, |&first| self.span(first).start);
        let tokens: Vec<_> = Token::lexer(&self.text.code[span.start..first]).spanned().collect();
        let opener = tokens.iter().find(|(token, _)| matches!(token, Ok(Token::Assign | Token::In)));
        let closer = tokens.iter().rfind(|(token, _)| matches!(token, Ok(Token::Do | Token::Then)));
        let (opener, closer) = opener.zip(closer).ok_or_else(|| error(span.clone(), "this loop has no `do`"))?;
        let head = span.start + opener.1.start..span.start + closer.1.end;
        let whole = |expr: ExprId| numeral(tree, expr).filter(|value| value.is_int()).map(|value| value.to_int());
        let bounds = match (tree[stmt], &tree[values]) {
            (Stmt::For(..), &[first, last]) => whole(first).zip(whole(last)),
            _ => None,
        };
        Ok(Loop { vars: tree.declared(stmt.into()).to_vec(), body: head.end..end, head, bounds, span })
    }

    /// Writes one loop that makes every pass of `loops`, each loop's in their own order.
    fn merge(&self, loops: &[Loop], merge: Merge, text: &mut Text) -> Result<(), BuildError> {
        let (from, tree) = (self.text, &self.tree);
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
                return Err(error(self.open.clone(), "these loops count too far to be interleaved"));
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
        Ok(())
    }
}
