//! How many small bugs the check catches, against a run that is many times longer.
//!
//! `cargo bench --bench mutants -- [TIMES [SEED [GAME...]]]` changes one constant or operator at a time in each game.

use std::time::Instant;

use kilocart::cart::{self, Cart};
use kilocart::console::Program;
use kilocart::fixed::Fixed;
use kilocart::syntax::{self, BinOp, Expr, ExprId, Node, Span, Stmt, StmtId, Tree};
use kilocart::verify::{Budget, Options, Recording, Reference};

const GAMES: [&str; 7] = ["blocks", "demo", "invaders", "lander", "maze", "platformer", "road"];

#[derive(Clone, Copy)]
enum Mutation {
    Expr(ExprId, Expr),
    Stmt(StmtId, Stmt),
}

struct Game {
    cart: Cart,
    tree: Tree,
}

/// The operator that is most easily written by mistake for another.
fn mistaken(op: BinOp) -> Option<BinOp> {
    use BinOp::*;
    let pairs =
        [(Add, Sub), (Mul, Div), (Mod, FloorDiv), (Lt, Le), (Gt, Ge), (Eq, Ne), (And, Or), (BitAnd, BitOr), (Shl, Shr)];
    pairs.into_iter().flat_map(|(one, other)| [(one, other), (other, one)]).find(|pair| pair.0 == op).map(|pair| pair.1)
}

/// A whole number grows by one, and any other by a tenth.
fn nudged(number: Fixed) -> Fixed {
    number + if number.is_int() { Fixed::ONE } else { Fixed((number.0 / 10).max(1)) }
}

impl Game {
    fn load(name: &str) -> Self {
        let path = format!("{}/examples/{name}.p8", env!("CARGO_MANIFEST_DIR"));
        let cart = cart::read(path.as_ref(), &|path| std::fs::read(path)).expect("the game loads");
        Self { tree: syntax::parse(&cart.code).expect("the game parses"), cart }
    }

    fn mutations(&self) -> Vec<Mutation> {
        let mut found = Vec::new();
        self.tree.walk(Tree::ROOT, &mut |node| {
            found.extend(match node {
                Node::Expr(id) => match self.tree[id] {
                    Expr::Number(number) => Some(Mutation::Expr(id, Expr::Number(nudged(number)))),
                    Expr::Bool(truth) => Some(Mutation::Expr(id, Expr::Bool(!truth))),
                    Expr::Binary(op, a, b) => mistaken(op).map(|op| Mutation::Expr(id, Expr::Binary(op, a, b))),
                    _ => None,
                },
                Node::Stmt(id) if let Stmt::Compound(op, target, value) = self.tree[id] => {
                    mistaken(op).map(|op| Mutation::Stmt(id, Stmt::Compound(op, target, value)))
                }
                _ => None,
            });
            true
        });
        found
    }

    fn with(&self, mutations: &[Mutation]) -> Program {
        let mut tree = self.tree.clone();
        for &mutation in mutations {
            match mutation {
                Mutation::Expr(id, expr) => tree.set_expr(id, expr, tree.expr_note(id)),
                Mutation::Stmt(id, stmt) => tree.set_stmt(id, stmt, tree.stmt_note(id)),
            }
        }
        Program::new(&tree, &self.cart.data[..]).expect("the game is within Lua's limits")
    }

    fn span(&self, mutation: Mutation) -> Span {
        match mutation {
            Mutation::Expr(id, _) => self.tree.expr_note(id).span,
            Mutation::Stmt(id, _) => self.tree.stmt_note(id).span,
        }
    }

    fn not_shown_by(&self, input: &Recording, mutations: &[Mutation]) -> Vec<Mutation> {
        let options = Options { budget: Budget::Frames(0), recordings: vec![input.clone()], ..Options::default() };
        self.passing(&Reference::explore(&self.with(&[]), &options), mutations)
    }

    fn passing(&self, reference: &Reference, mutations: &[Mutation]) -> Vec<Mutation> {
        mutations.iter().copied().filter(|&one| reference.check(&self.with(&[one])).outcome.is_same()).collect()
    }

    /// Most survivors change nothing, so they are tried together. One counts as caught only when it differs alone.
    fn survivors(&self, reference: &Reference, mutations: &[Mutation]) -> Vec<Mutation> {
        let outcome = (!mutations.is_empty()).then(|| reference.check(&self.with(mutations)).outcome);
        let Some(difference) = outcome.as_ref().and_then(|outcome| outcome.difference()) else {
            return mutations.to_vec();
        };
        let left = self.not_shown_by(&difference.input, mutations);
        if left.len() < mutations.len() {
            return self.survivors(reference, &left);
        }
        assert!(left.len() > 1, "a difference did not show again on its own input");
        left.chunks(left.len().div_ceil(2)).flat_map(|half| self.survivors(reference, half)).collect()
    }
}

fn main() {
    let args: Vec<String> = std::env::args().skip(1).filter(|arg| !arg.starts_with("--")).collect();
    let number = |nth: usize, default: u32| args.get(nth).map_or(default, |arg| arg.parse().expect("a number"));
    let (times, seed) = (number(0, 100), number(1, 0).into());
    let mut totals = [0; 5];
    println!(
        "{:<12} {:>8} {:>8} {:>8} {:>8} {:>8} {:>8}",
        "",
        "mutants",
        "caught",
        format!("by {times}x"),
        "branches",
        "reached",
        "seconds"
    );
    for name in GAMES.into_iter().filter(|name| args.len() <= 2 || args.iter().any(|arg| arg == name)) {
        let (game, start) = (Game::load(name), Instant::now());
        let (source, mutations) = (game.with(&[]), game.mutations());
        let explore = |budget| Reference::explore(&source, &Options { seed, budget, ..Options::default() });
        let reference = explore(Budget::Thorough);
        let coverage = reference.check(&source).coverage;
        let seconds = start.elapsed().as_secs_f32();

        let missed = game.passing(&reference, &mutations);
        // Each catch means replaying from the start, so a shorter run first takes the easier ones.
        let stages = [times.div_ceil(16), times];
        let never_caught = stages
            .into_iter()
            .fold(missed.clone(), |left, times| game.survivors(&explore(Budget::Extended(times)), &left));
        let count = mutations.len();
        let row = [count, count - missed.len(), count - never_caught.len(), coverage.branches, coverage.reached];
        println!("{name:<12} {} {seconds:>8.2}", row.map(|cell| format!("{cell:>8}")).join(" "));
        for span in missed.iter().map(|&mutation| game.span(mutation)) {
            if never_caught.iter().all(|&mutation| game.span(mutation) != span) {
                let line = game.cart.sources.locate(span.start as usize).map_or(0, |place| place.1);
                println!(
                    "  only the long run: line {line}: {}",
                    kilocart::p8scii::decode(&game.cart.code[span.range()])
                );
            }
        }
        totals = std::array::from_fn(|column| totals[column] + row[column]);
    }
    println!("{:<12} {}", "all", totals.map(|cell| format!("{cell:>8}")).join(" "));
    let share = |part: usize, whole: usize| 100.0 * part as f32 / whole as f32;
    println!(
        "caught {:.1}% of the long run's, and reached {:.1}% of the branches",
        share(totals[1], totals[2]),
        share(totals[4], totals[3])
    );
}
