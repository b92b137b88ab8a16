//! `--@range` and `--@alt`: expressions that may be written in other ways.

use std::ops::Range;

use logos::Logos;
use rustc_hash::FxHashMap;

use super::marks::{Mark, Word};
use super::steps::Steps;
use super::{Text, error};
use crate::fixed::Fixed;
use crate::syntax::lexer::Token;
use crate::syntax::{self, Expr, ExprId, Node, Stmt, Tree, UnOp};
use crate::{BuildError, p8scii};

pub struct Slot {
    pub range: Range<usize>,
    /// What is written, then the others, the most promising first.
    pub texts: Vec<Vec<u8>>,
}

impl Slot {
    pub fn describe(&self, pick: usize) -> String {
        p8scii::decode(&self.texts[pick])
    }
}

/// The value of a numeral, perhaps after a minus sign.
pub fn numeral(tree: &Tree, expr: ExprId) -> Option<Fixed> {
    match tree[expr] {
        Expr::Number(value) => Some(value),
        Expr::Unary(UnOp::Neg, operand) if matches!(tree[operand], Expr::Number(_)) => {
            numeral(tree, operand).map(|it| -it)
        }
        _ => None,
    }
}

/// The slots in the order of the text. None overlaps another.
pub fn slots(tree: &Tree, code: &[u8], marks: &[Mark]) -> Result<Vec<Slot>, BuildError> {
    let (mut exprs, mut uses) = (Vec::new(), FxHashMap::<Fixed, usize>::default());
    tree.walk(Tree::ROOT, &mut |node| {
        let Node::Expr(expr) = node else { return true };
        exprs.push((tree.expr_note(expr).span.range(), expr));
        numeral(tree, expr).map(|value| *uses.entry(value).or_default() += 1).is_none()
    });
    exprs.sort_by_key(|(range, _)| std::cmp::Reverse(range.end));
    let mut slots: Vec<Slot> = Vec::new();
    // The last mark of a line takes the last expression that fits it, so that marks go in the order of the code.
    for mark in marks.iter().rev().filter(|mark| matches!(mark.word, Word::Range | Word::Alt)) {
        let fail = |message: &str| error(mark.comment.clone(), message);
        let line = code[..mark.comment.start].iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
        let is_free =
            |range: &Range<usize>| slots.iter().all(|it| it.range.end <= range.start || range.end <= it.range.start);
        let mut near =
            exprs.iter().filter(|(range, _)| range.start >= line && range.end <= mark.comment.start && is_free(range));
        let (range, others) = if mark.word == Word::Range {
            let steps = Steps::parse(mark.argument)
                .ok_or_else(|| fail("expected `--@range LOW..HIGH` or `--@range LOW..HIGH by STEP`"))?;
            let within = |(range, expr): &(Range<usize>, ExprId)| {
                numeral(tree, *expr).filter(|&value| steps.holds(value)).map(|value| (range.clone(), value))
            };
            let (range, value) = near
                .find_map(within)
                .ok_or_else(|| fail("no number on this line is within the range and free to vary"))?;
            (
                range,
                steps
                    .promising(value, &uses)
                    .ok_or_else(|| fail("this range has too many steps; give a larger one after `by`"))?,
            )
        } else {
            let mut texts = split(mark.argument);
            let written = texts.remove(0);
            if texts.is_empty() {
                return Err(fail("expected `--@alt WRITTEN => OTHER`, with another `=>` for each further one"));
            }
            let found = near.find(|(range, _)| tokens(&code[range.clone()]) == tokens(&written));
            (found.ok_or_else(|| fail("what comes before `=>` must be a whole expression on this line that no other comment varies"))?.0.clone(), texts)
        };
        let slot = Slot { texts: [vec![code[range.clone()].to_vec()], others].concat(), range };
        let fits = |pick: usize| {
            is_operation(&slot.texts[pick]).is_some()
                && syntax::parse(&apply(&Text::of(code), std::slice::from_ref(&slot), &[pick]).code).is_ok()
        };
        if let Some(pick) = (1..slot.texts.len()).find(|&pick| mark.word == Word::Alt && !fits(pick)) {
            return Err(fail(&format!("`{}` is not an expression that can stand there", slot.describe(pick))));
        }
        slots.push(slot);
    }
    slots.sort_by_key(|slot| slot.range.start);
    Ok(slots)
}

pub fn apply(source: &Text, slots: &[Slot], picks: &[usize]) -> Text {
    let (mut text, mut done) = (Text::default(), 0);
    for (slot, &pick) in slots.iter().zip(picks).filter(|(_, pick)| **pick != 0) {
        text.copy(source, done..slot.range.start);
        let (other, after) = (&slot.texts[pick], source.code.get(slot.range.end).copied().unwrap_or(b' '));
        let is_joined = |byte: u8| syntax::lexer::is_name_byte(byte) || matches!(byte, b'.' | b'[');
        let (open, close) = match is_operation(other) {
            Some(true) => ("(", ")"),
            _ => (
                if text.code.last().copied().is_some_and(is_joined) { " " } else { "" },
                if is_joined(after) { " " } else { "" },
            ),
        };
        text.insert([open.as_bytes(), other, close.as_bytes()].concat(), slot.range.start);
        done = slot.range.end;
    }
    text.copy(source, done..source.code.len());
    text
}

/// Whether an expression has an operator outermost, and so needs brackets. Any other text has no answer.
fn is_operation(text: &[u8]) -> Option<bool> {
    let tree = syntax::parse(&[b"return ", text].concat()).ok()?;
    let Stmt::Return(values) = tree[*tree[Tree::ROOT].first()?] else { return None };
    let &[value] = &tree[values] else { return None };
    Some(matches!(tree[value], Expr::Unary(..) | Expr::Binary(..)))
}

fn tokens(text: &[u8]) -> Vec<&[u8]> {
    Token::lexer(text).spanned().map(|(_, span)| &text[span]).collect()
}

/// Cuts at each `=>` that is not in a string.
fn split(text: &[u8]) -> Vec<Vec<u8>> {
    let arrows = Token::lexer(text).spanned().map(|(_, span)| span.start).filter(|&at| text[at..].starts_with(b"=>"));
    let mut start = 0;
    let piece = |end: usize| text[std::mem::replace(&mut start, end + 2)..end].trim_ascii().to_vec();
    arrows.chain([text.len()]).map(piece).collect()
}
