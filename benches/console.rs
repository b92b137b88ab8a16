//! The speed of the interpreter and of the check, on the example games.

use divan::Bencher;
use kilocart::console::{Input, Machine, Player, Program, Readings, check_limits};
use kilocart::syntax::{self, Tree};
use kilocart::verify::{self, Budget, Options, Reference};

const GAMES: [&str; 7] = ["blocks", "demo", "invaders", "lander", "maze", "platformer", "road"];

/// Small programs that each lean on one part of the machine.
const KERNELS: [(&str, &str); 5] = [
    ("arithmetic", "for i=1,9999 do x=(i*3+i/7)%11 y=flr(x)&5 end"),
    ("recursion", "function f(n) return n<2 and n or f(n-1)+f(n-2) end f(16)"),
    ("tables", "t={} for i=1,999 do add(t,{x=i,y=i}) end for p in all(t) do p.x+=p.y end"),
    ("strings", "for i=1,999 do s=sub('score: '..i,3) end"),
    ("sprites", "for i=0,299 do spr(i%16,i%120,i\\3) circfill(i,64,9) end"),
];

fn game(name: &str) -> (Tree, Program) {
    let path = format!("{}/examples/{name}.p8", env!("CARGO_MANIFEST_DIR"));
    let cart = kilocart::cart::read(path.as_ref(), &|path| std::fs::read(path)).expect("the game loads");
    let tree = syntax::parse(&cart.code).expect("the game parses");
    let program = Program::new(&tree, &cart.data[..]).expect("the game is within Lua's limits");
    (tree, program)
}

fn program(code: &str) -> Program {
    Program::new(&syntax::parse(code.as_bytes()).expect("the code parses"), &[]).expect("the code is small")
}

fn played(program: &Program, frames: usize) -> Player {
    let mut player = Player::new(program, 0);
    for _ in 0..frames {
        player.frame(Input::default()).expect("the cart does not crash");
    }
    player
}

#[divan::bench(args = GAMES, sample_count = 10)]
fn thousand_frames(bencher: Bencher, name: &str) {
    let (_, program) = game(name);
    bencher.bench(|| played(&program, 1000));
}

#[divan::bench(args = KERNELS.map(|kernel| kernel.0))]
fn kernel(bencher: Bencher, name: &str) {
    let code = KERNELS.iter().find(|kernel| kernel.0 == name).map_or("", |kernel| kernel.1);
    let program = program(&format!("function _draw() {code} end"));
    bencher.bench(|| played(&program, 1));
}

#[divan::bench(args = GAMES, sample_count = 10)]
fn quick_check(bencher: Bencher, name: &str) {
    let ((_, program), options) = (game(name), Options { budget: Budget::Quick, ..Options::default() });
    bencher.bench(|| Reference::explore(&program, &options).check(&program));
}

#[divan::bench]
fn compile_and_compare(bencher: Bencher) {
    let tree = syntax::parse(b"x=1 function _draw() cls() x+=btn() pset(x,x) printh(x) end").expect("the code parses");
    let compile = || Program::new(&tree, &[]).expect("the code is small");
    bencher.bench(|| verify::compare(&compile(), &compile(), 3));
}

#[divan::bench]
fn limits(bencher: Bencher) {
    let (tree, _) = game("invaders");
    bencher.bench(|| check_limits(&tree));
}

#[divan::bench]
fn new_machine(bencher: Bencher) {
    let (_, program) = game("invaders");
    bencher.bench(|| Machine::new(&program, 0, Readings::Seeded));
}

#[divan::bench]
fn clone_machine(bencher: Bencher) {
    let player = played(&game("invaders").1, 300);
    bencher.bench(|| player.machine.clone());
}

fn main() {
    divan::main();
}
