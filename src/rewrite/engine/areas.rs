//! Where some code draws, which decides whether other drawing can move past it.
//!
//! The ranges in the facts hold for every call of a function at once. Here each call is followed with its own arguments.

use super::{Cx, require};
use crate::analysis::{Effects, Range};
use crate::builtins::{Builtin, State};
use crate::syntax::*;

/// The columns and the rows of a box, before the camera moves it.
type Area = [Range; 2];

/// At most this many statements are followed.
const MOST_STATEMENTS: usize = 100;

/// All that drawing depends on or changes.
const PICTURE: State = State::SCREEN.union(State::PEN).union(State::CURSOR).union(State::DRAW).union(State::FRAME);

struct Painter<'a, 'b> {
    cx: &'a Cx<'b>,
    /// What is known of some variables here, for when they are numbers.
    known: Vec<(VarId, Range)>,
    areas: Vec<Area>,
    followed: usize,
}

impl Painter<'_, '_> {
    fn range(&self, expr: ExprId) -> Range {
        let cx = self.cx;
        let found = match cx[expr] {
            Expr::Var(var) => self.known.iter().find(|known| known.0 == var).map(|known| known.1),
            Expr::Binary(op, left, right) if op.is_arithmetic() && cx.is_number(left) && cx.is_number(right) => {
                Some(self.range(left).apply(op, self.range(right)))
            }
            _ => None,
        };
        if cx.is_number(expr) { found.unwrap_or(cx.value(expr).range) } else { Range::ANY }
    }

    fn learn(&mut self, var: VarId, range: Range) {
        let cx = self.cx;
        // Each closure may have a local of its own.
        let is_single = cx[var].kind == VarKind::Global || cx.usage(var).is_some_and(|usage| !usage.captured);
        self.known.retain(|known| known.0 != var);
        self.known.extend((cx.is_ordinary(var) && is_single && range != Range::ANY).then_some((var, range)));
    }

    fn forget(&mut self, effects: &Effects) {
        self.known.retain(|known| !effects.writes.has_var(known.0));
    }

    /// Goes past code that must have nothing to do with the picture.
    fn pass(&mut self, node: impl Into<Node>) -> Option<()> {
        let effects = self.cx.effects(node);
        self.forget(&effects);
        require(!(effects.state_reads | effects.state_writes).meets(PICTURE))
    }

    fn ranges(&mut self, exprs: &[ExprId]) -> Option<Vec<Range>> {
        exprs.iter().try_for_each(|&expr| self.pass(expr))?;
        Some(exprs.iter().map(|&expr| self.range(expr)).collect())
    }

    fn block(&mut self, stmts: &[StmtId]) -> Option<()> {
        require(!self.cx.has_labels(stmts))?;
        stmts.iter().try_for_each(|&stmt| self.stmt(stmt))
    }

    fn stmt(&mut self, stmt: StmtId) -> Option<()> {
        let cx = self.cx;
        self.followed += 1;
        require(self.followed < MOST_STATEMENTS).and(cx.fresh(stmt))?;
        match cx[stmt] {
            Stmt::Call(call) => self.call(call),
            Stmt::Do(body) => self.block(&cx[body]),
            Stmt::If(test, then, otherwise) => {
                self.pass(test)?;
                let before = self.known.clone();
                self.block(&cx[then])?;
                let first = std::mem::replace(&mut self.known, before);
                self.block(&cx[otherwise])?;
                self.known.retain_mut(|(var, range)| {
                    first.iter().find(|other| other.0 == *var).map(|other| *range = range.join(other.1)).is_some()
                });
                Some(())
            }
            Stmt::For(counter, bounds, body) => {
                if matches!(self.ranges(&cx[bounds])?[..], [start, limit] if limit.hi < start.lo) {
                    return Some(());
                }
                let effects = cx.effects(body);
                self.forget(&effects);
                self.known.retain(|known| known.0 != counter);
                self.block(&cx[body])?;
                self.forget(&effects);
                Some(())
            }
            _ => {
                let stored = match cx[stmt] {
                    Stmt::Compound(op, target, value)
                        if op.is_arithmetic() && cx.is_number(target) && cx.is_number(value) =>
                    {
                        let both = self.ranges(&[target, value])?;
                        cx.as_var(target).map(|var| (var, both[0].apply(op, both[1])))
                    }
                    _ => cx.definition(stmt).and_then(|(var, value)| Some((var, self.ranges(&[value])?[0]))),
                };
                self.pass(stmt)?;
                cx.tree.declared(stmt.into()).iter().for_each(|&var| self.learn(var, Range::ANY));
                stored.into_iter().for_each(|(var, range)| self.learn(var, range));
                Some(())
            }
        }
    }

    fn call(&mut self, call: ExprId) -> Option<()> {
        let cx = self.cx;
        if let Some((builtin, args)) = cx.builtin_call(call) {
            let area = shape(builtin, &self.ranges(&args)?).filter(|_| args.iter().all(|&arg| cx.is_number(arg)));
            return area.map(|area| self.areas.push(area)).or_else(|| self.pass(call));
        }
        let (Expr::Call(name, args, _), Some(func)) = (cx[call], cx.callee(call)) else { return self.pass(call) };
        require(!cx.facts().calls.is_recursive(func) && cx.is_plain(name)).and(cx.literal(func))?;
        self.pass(name)?;
        let args = self.ranges(&cx[args])?;
        for (at, &param) in cx[cx[func].params].iter().enumerate() {
            self.learn(param, args.get(at).copied().unwrap_or(Range::ANY));
        }
        let (body, effects) = (&cx[cx[func].body], cx.effects(cx[func].body));
        self.block(body)?;
        if effects.jumps {
            self.forget(&effects);
        }
        Some(())
    }
}

/// The box around a sprite, or a shape that brings its own colour. Far from the screen, a side is left open.
fn shape(builtin: Builtin, args: &[Range]) -> Option<Area> {
    use Builtin::*;
    let around = |at: Range, lo: i32, hi: i32| at.apply(BinOp::Add, Range::whole(lo, hi));
    let area = match (builtin, args) {
        (Pset, &[x, y, _]) => [x, y],
        (Rect | Rectfill | Line | Oval | Ovalfill, &[x0, y0, x1, y1, _]) => [x0.join(x1), y0.join(y1)],
        (Circ | Circfill, &[x, y, radius, _]) => {
            let reach = radius.hi.to_int().clamp(0, 20000) + 1;
            [x, y].map(|at| around(at, -reach, reach))
        }
        (Spr, &[_, x, y]) => [x, y].map(|at| around(at, 0, 7)),
        _ => return None,
    };
    // A line or an oval that is very long one way may overflow the other.
    let is_near = |side: Range| side.is_within(-8000, 8000);
    require(!matches!(builtin, Line | Oval | Ovalfill) || area.into_iter().all(is_near))?;
    Some(area.map(|side| if is_near(side) { side.floor() } else { Range::ANY }))
}

impl Cx<'_> {
    /// How far the second coordinate is from the first, if that is a constant whole number.
    pub fn distance(&self, first: ExprId, second: ExprId) -> Option<i32> {
        let offset = |coordinate: ExprId| {
            let parts = match self[coordinate] {
                Expr::Binary(BinOp::Add, a, b) => {
                    self.integer(b).map(|by| (Some(a), by)).or(self.integer(a).map(|by| (Some(b), by)))
                }
                Expr::Binary(BinOp::Sub, base, by) => self.integer(by).map(|by| (Some(base), -by)),
                _ => self.integer(coordinate).map(|at| (None, at)),
            };
            parts.unwrap_or((Some(coordinate), 0))
        };
        let ((a, from), (b, to)) = (offset(first), offset(second));
        let is_same_base = a.zip(b).map_or(a == b, |(a, b)| self.same(a, b) && self.is_pure(a) && self.is_number(a));
        is_same_base.then_some(to - from)
    }
    /// Whether these statements draw only outside `area`, in colours of their own, and leave the rest of the picture alone.
    pub fn draws_outside(&self, stmts: &[StmtId], area: Area) -> bool {
        let mut painter = Painter { cx: self, known: Vec::new(), areas: Vec::new(), followed: 0 };
        let is_apart = |a: Range, b: Range| a.hi < b.lo || b.hi < a.lo;
        // These registers change where drawing goes, and can make the screen the sprite sheet.
        !self.facts().pokes(0x5f34..=0x5f34)
            && !self.facts().pokes(0x5f54..=0x5f57)
            && painter.block(stmts).is_some()
            && painter.areas.iter().all(|drawn| (0..2).any(|axis| is_apart(drawn[axis], area[axis])))
    }
}
