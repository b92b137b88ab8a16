//! `--@any-order` and `--@interleave`: statements that may run in another order, and loops that may become one.

use std::ops::Range;

use super::loops::{self, Loop, Merge};
use super::marks::{self, Word};
use super::{Text, error};
use crate::BuildError;
use crate::syntax::{self, BlockId, Node, Stmt, StmtId, Tree};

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
            let loops = order.iter().map(|&index| Loop::of(&self.tree, &from.code, self.stmts[index]));
            let loops = loops.collect::<Result<Vec<_>, _>>()?;
            let merged = loops::merged(from, &self.tree, self.open.clone(), &loops, merge)?;
            text.copy(&merged, 0..merged.code.len());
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
}
