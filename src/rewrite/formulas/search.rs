//! Finds the shortest chain that gives a table of answers, by trying all the short ones.

use std::cell::RefCell;
use std::mem::discriminant;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::chain::{Chain, Link};
use crate::rewrite::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Answer {
    Number(Fixed),
    Truth(bool),
}

/// Each number, and the answer for it.
type Rows = Vec<(Fixed, Answer)>;

/// No chain that adds more characters than this is looked for.
const LONGEST: usize = 11;

/// The searches so far. One takes milliseconds, and the same question comes up again after every edit.
#[derive(Default)]
pub(in crate::rewrite) struct Found(RefCell<FxHashMap<Rows, Option<Chain>>>);

/// The first links to try: a constant of three digits only where it can hold a table.
static FIRST: LazyLock<Vec<Link>> = LazyLock::new(|| {
    use BinOp::*;
    let after = links(Link::after, &[Add, Sub, Mul, FloorDiv, Mod, BitAnd, BitOr], 99);
    after.chain(links(Link::before, &[Sub, Shl], 99)).chain(links(Link::before, &[FloorDiv, Mod, Shr], 999)).collect()
});

static SECOND: LazyLock<Vec<Link>> = LazyLock::new(|| {
    use BinOp::*;
    links(Link::after, &[FloorDiv, Mod, BitAnd], 16).chain(links(Link::before, &[FloorDiv, Mod], 9)).collect()
});

/// The remainders of a large number can make nearly any short table, once the divisors start a little above 1.
static REMAINDERS: LazyLock<Vec<Link>> = LazyLock::new(|| links(Link::before, &[BinOp::Mod], 999).collect());

fn links(link: fn(BinOp, Fixed) -> Link, ops: &'static [BinOp], most: i32) -> impl Iterator<Item = Link> {
    (1..=most).flat_map(move |constant| ops.iter().map(move |&op| link(op, Fixed::from_int(constant))))
}

/// There is none unless the answers are of one type, and not all the same.
pub(super) fn shortest(cx: &Cx, rows: Rows) -> Option<Chain> {
    let is_of_one_type = rows.iter().all(|row| discriminant(&row.1) == discriminant(&rows[0].1));
    require(is_of_one_type && rows.iter().any(|row| row.1 != rows[0].1))?;
    cx.formulas.0.borrow_mut().entry(rows).or_insert_with_key(|rows| search(cx, &edges_first(rows))).clone()
}

/// The rows where the answer changes come first, as they rule out the most. So the first two answers differ.
fn edges_first(rows: &Rows) -> Rows {
    let differs = |a: usize, b: usize| rows.get(b).is_some_and(|other| other.1 != rows[a].1);
    let mut order: Vec<usize> = (0..rows.len()).collect();
    order.sort_by_key(|&at| !differs(at, at + 1) && !differs(at, at.wrapping_sub(1)));
    order.into_iter().map(|at| rows[at]).collect()
}

fn search(cx: &Cx, rows: &Rows) -> Option<Chain> {
    let (mut best, mut least) = (None, LONGEST + 1);
    let mut offer = |start: &[Link], values: &dyn Fn(usize) -> Option<Fixed>| {
        cx.step();
        let end = match rows[0].1 {
            Answer::Number(_) => line_to(rows, values),
            Answer::Truth(_) => comparison_to(rows, values),
        };
        if let Some(end) = end {
            // Measuring a chain takes as long as ruling out dozens.
            cx.scan(1000);
            let chain = Chain(start.iter().copied().chain(end.0).collect());
            let length = chain.length();
            if length < least {
                (best, least) = (Some(chain), length);
            }
        }
        least
    };
    let mut to_beat = offer(&[], &|row| Some(rows[row].0));
    let mut values = Vec::new();
    for &first in FIRST.iter() {
        cx.scan(8 * rows.len());
        values.clear();
        values.extend(rows.iter().map_while(|row| first.apply(row.0)));
        if values.len() < rows.len() || values[0] == values[1] {
            continue;
        }
        let length = Chain([first].into_iter().collect()).length();
        if length < to_beat {
            to_beat = offer(&[first], &|row| Some(values[row]));
        }
        // A second link adds at least two characters.
        if length + 2 < to_beat {
            let is_small_step = first.op == BinOp::Add && first.constant.to_int() < 10;
            for &second in SECOND.iter().chain(if is_small_step { &REMAINDERS[..] } else { &[] }) {
                to_beat = offer(&[first, second], &|row| second.apply(values[row]));
            }
        }
    }
    best
}

/// The scale and the offset that turn these values into the answers.
fn line_to(rows: &Rows, values: &dyn Fn(usize) -> Option<Fixed>) -> Option<Chain> {
    let point = |row: usize| if let Answer::Number(answer) = rows[row].1 { Some((values(row)?, answer)) } else { None };
    let ((x0, y0), (x1, y1)) = (point(0)?, point(1)?);
    let cross = |a: Fixed, b: Fixed| i64::from(a.0) * i64::from(b.0);
    let is_in_line = |(x, y): (Fixed, Fixed)| cross(x - x0, y1 - y0) == cross(x1 - x0, y - y0);
    require(x0 != x1 && (2..rows.len()).all(|row| point(row).is_some_and(is_in_line)))?;
    let line = Chain::through((x0, x1), (y0, y1))?;
    (0..rows.len()).all(|row| point(row).is_some_and(|(x, y)| line.apply(x) == Some(y))).then_some(line)
}

/// The comparison that passes for just those of these values whose answer is true.
fn comparison_to(rows: &Rows, values: &dyn Fn(usize) -> Option<Fixed>) -> Option<Chain> {
    // The least and the greatest value that must fail, and that must pass.
    let mut spans = [(Fixed::MAX, Fixed::MIN); 2];
    for (row, &(_, answer)) in rows.iter().enumerate() {
        let (span, value) = (&mut spans[usize::from(answer == Answer::Truth(true))], values(row)?);
        *span = (span.0.min(value), span.1.max(value));
        require(row == 0 || spans[1].1 < spans[0].0 || spans[1].0 > spans[0].1)?;
    }
    let [failing, passing] = spans;
    let link = if passing.1 < failing.0 {
        Link::after(BinOp::Lt, if failing.0.floor() > passing.1 { failing.0.floor() } else { failing.0 })
    } else {
        let whole = Some(failing.1.ceil()).filter(|&whole| failing.1 <= whole && whole < passing.0);
        Link::after(BinOp::Gt, whole.unwrap_or(failing.1))
    };
    Some(Chain([link].into_iter().collect()))
}
