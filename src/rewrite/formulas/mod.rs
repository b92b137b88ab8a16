//! Replaces an expression of one number that has few values by the shortest formula with the same answers.

mod chain;
mod search;
mod tables;

pub(super) use self::chain::Chain;
use self::search::Answer;
pub(super) use self::search::Found;
pub(super) use self::tables::TABLE;
use super::prelude::*;

pub(super) static REWRITE: Rewrite = Rewrite {
    name: "formula",
    summary: "A choice, a lookup or a test of one number with few values becomes the shortest formula that agrees with \
              it on them all.",
    example: ("for i=1,7do?i<3and 3or 2\nend", "for i=1,7do?3-2%i/2\nend"),
    role: Role::Hunts,
    reach: Reach::InPlace,
    propose: Propose::Expr(propose),
};

const MOST_VALUES: i64 = 256;
/// The lengths of the expressions that are looked at.
const LENGTHS: std::ops::Range<usize> = 7..80;

/// Every value that a number can have, if they are few.
fn members(cx: &Cx, number: ExprId) -> Option<Vec<Fixed>> {
    let range = Some(cx.value(number)).filter(|value| value.is_number())?.range;
    let ((lo, hi), step) = (range.bounds(), 1i64 << range.zeros());
    require(lo < hi && (hi - lo) / step < MOST_VALUES)?;
    let multiples = (lo.div_euclid(step)..=hi / step).map(|count| Fixed((count * step) as i32));
    Some(multiples.filter(|&member| range.contains(member)).collect())
}

/// An expression that can be worked out from the value of one of its parts.
enum Term {
    Subject,
    Constant(Fixed),
    Binary(BinOp, Box<[Term; 2]>),
    /// The item of a constant list at a position.
    Item(Vec<Fixed>, Box<Term>),
    Call(Builtin, Vec<Term>),
}

impl Term {
    /// Adds each place where the subject stands to `subjects`.
    fn of(cx: &Cx, expr: ExprId, subjects: &mut Vec<ExprId>) -> Option<Self> {
        let before = subjects.len();
        let is_one_subject = |subjects: &[ExprId]| subjects[before..].windows(2).all(|pair| cx.same(pair[0], pair[1]));
        Self::of_parts(cx, expr, subjects).filter(|_| is_one_subject(subjects)).or_else(|| {
            subjects.truncate(before);
            members(cx, expr).map(|_| (subjects.push(expr), Self::Subject).1)
        })
    }

    fn of_parts(cx: &Cx, expr: ExprId, subjects: &mut Vec<ExprId>) -> Option<Self> {
        let mut part = |part| Self::of(cx, part, subjects);
        Some(match cx[expr] {
            Expr::Number(constant) => Self::Constant(constant),
            Expr::Var(_) => Self::Constant(cx.value(expr).number()?),
            Expr::Binary(op, left, right) if op != BinOp::Concat => {
                Self::Binary(op, Box::new([part(left)?, part(right)?]))
            }
            Expr::Index(list, position) => {
                let Expr::Table(fields) = cx[list] else { return None };
                let items = cx[fields].iter().map(|field| cx.numeral(field.value).filter(|_| field.key.is_none()));
                Self::Item(items.collect::<Option<_>>()?, Box::new(part(position)?))
            }
            _ => match cx.builtin_call(expr)? {
                (Builtin::Ord, args) if args.len() == 2 => {
                    let items = cx.tree.text(args[0])?.iter().map(|&byte| Fixed::from_int(byte.into()));
                    Self::Item(items.collect(), Box::new(part(args[1])?))
                }
                (builtin @ (Builtin::Abs | Builtin::Flr | Builtin::Min | Builtin::Max), args) => {
                    Self::Call(builtin, args.into_iter().map(part).collect::<Option<_>>()?)
                }
                _ => return None,
            },
        })
    }

    /// Counts in `reads` how often the subject is evaluated.
    fn answer(&self, subject: Fixed, reads: &mut usize) -> Option<Answer> {
        let mut number = |term: &Self| match term.answer(subject, reads)? {
            Answer::Number(number) => Some(number),
            Answer::Truth(_) => None,
        };
        Some(Answer::Number(match self {
            Self::Subject => (*reads += 1, subject).1,
            Self::Constant(constant) => *constant,
            Self::Binary(op, parts) if op.is_logical() => {
                let left = parts[0].answer(subject, reads)?;
                let is_settled = (left == Answer::Truth(false)) == (*op == BinOp::And);
                return if is_settled { Some(left) } else { parts[1].answer(subject, reads) };
            }
            Self::Binary(op, parts) => {
                let (left, right) = (number(&parts[0])?, number(&parts[1])?);
                return op.compare(left, right).map(Answer::Truth).or(op.apply(left, right).map(Answer::Number));
            }
            Self::Item(items, position) => {
                let position = number(position).filter(|position| position.is_int())?;
                *items.get(usize::try_from(position.to_int() - 1).ok()?)?
            }
            Self::Call(builtin, args) => match (builtin, &args.iter().map(number).collect::<Option<Vec<_>>>()?[..]) {
                (Builtin::Abs, &[x]) => x.abs(),
                (Builtin::Flr, &[x]) => x.floor(),
                (Builtin::Min, &[x, y]) => x.min(y),
                (Builtin::Max, &[x, y]) => x.max(y),
                (Builtin::Min, &[x]) => x.min(Fixed::ZERO),
                (Builtin::Max, &[x]) => x.max(Fixed::ZERO),
                _ => return None,
            },
        }))
    }
}

/// The shortest formula that turns the first number of each pair into the second.
pub(super) fn through(cx: &Cx, pairs: impl Iterator<Item = (Fixed, Fixed)>) -> Option<Chain> {
    search::shortest(cx, pairs.map(|(number, answer)| (number, Answer::Number(answer))).collect())
}

fn propose(cx: &mut Cx, at: ExprId) -> Option<()> {
    require(matches!(cx[at], Expr::Binary(..) | Expr::Call(..) | Expr::Index(..)))?;
    require(cx.value(at).is(Kinds::NUMBER | Kinds::BOOL) && cx.is_replaceable(at) && LENGTHS.contains(&cx.length(at)))?;
    let mut subjects = Vec::new();
    let term = Term::of(cx, at, &mut subjects)?;
    let &subject = subjects.first().filter(|&&subject| cx.length(at) - cx.length(subject) >= LENGTHS.start - 1)?;
    let most_reads = if cx.is_pure(subject) { usize::MAX } else { 1 };
    require(subjects.len() <= most_reads)?;
    let row = |member: Fixed| {
        let mut reads = 0;
        term.answer(member, &mut reads).filter(|_| reads > 0).map(|answer| (member, answer))
    };
    let rows = members(cx, subject)?.into_iter().map(row).collect::<Option<Vec<_>>>()?;
    cx.scan(rows.len() * cx.length(at) * 8);
    let chain = search::shortest(cx, rows).filter(|chain| chain.length() + cx.length(subject) <= cx.length(at) + 2)?;
    let formula = chain.of(cx, subject);
    require(!cx.same(at, formula))?;
    cx.replace_by(at, formula)
}

#[cfg(test)]
mod tests {
    use super::REWRITE;
    use crate::rewrite::testing::{applies, declines};

    #[test]
    fn finds_tests_and_lookups() {
        applies(&REWRITE, "for i=0,15 do ?i<1 or i>14\nend", "for i=0,15 do ?i%15<1\nend");
        applies(&REWRITE, "for i=1,3 do ?ord('\\2\\4\\8',i)\nend", "for i=1,3 do ?1<<i\nend");
        applies(&REWRITE, "?({7,12})[btn()%2+1]", "?7+btn()%2*5");
    }

    #[test]
    fn the_number_must_be_one_with_few_values() {
        declines(&REWRITE, "x=rnd(7) ?x<3 and 3 or 2");
        declines(&REWRITE, "for i=1,7 do for j=1,7 do ?i<2 or j>6\nend end");
        declines(&REWRITE, "function f() return rnd(9)\\1 end ?f()<1 or f()>7");
        declines(&REWRITE, "for i=1,4 do ?ord('\\2\\4\\8',i)\nend");
    }
}
