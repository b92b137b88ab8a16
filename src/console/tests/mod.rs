//! The console's behaviour, as small carts with what they must print or draw.

mod drawing;
mod hostile;
mod language;
mod library;
mod system;
mod text;

use super::{Fault, Input, Output, Player, Program, SIDE};
use crate::{p8scii, syntax};

fn program(code: &str) -> Program {
    let tree = syntax::parse(&p8scii::encode(code)).unwrap_or_else(|error| panic!("{error} in {code}"));
    Program::new(&tree, &[]).unwrap()
}

/// Runs a cart for a frame for each input, or until it ends, and returns its lines of output joined by `|`.
fn play(code: &str, inputs: &[Input]) -> (Player, Result<String, Fault>) {
    let mut player = Player::new(&program(code), 0);
    let last = inputs.iter().map(|&input| player.frame(input)).find(|frame| *frame != Ok(true));
    let line = |output| if let Output::Line(line) = output { Some(p8scii::decode(&line)) } else { None };
    let lines: Vec<_> = player.machine.take_outputs().into_iter().filter_map(line).collect();
    (player, last.transpose().map(|_| lines.join("|")))
}

const IDLE: [Input; 100] = [Input { buttons: 0, mouse: (0, 0), clicks: 0, wheel: 0, typed: 0, key: 0, menu: 0 }; 100];

/// `say` prints all its arguments on one line.
const SAY: &str = "function say(...) local all,line=pack(...),'' \
    for i=1,all.n do line..=(i>1 and ' ' or '')..tostr(all[i]) end printh(line) end\n";

#[track_caller]
fn prints(code: &str, expected: &str) {
    assert_eq!(play(&format!("{SAY}{code}"), &IDLE).1.as_deref(), Ok(expected), "{code}");
}

/// Checks the values of a list of expressions.
#[track_caller]
fn gives(expressions: &str, expected: &str) {
    prints(&format!("say({expressions})"), expected);
}

#[track_caller]
fn crashes(code: &str, message: &str) {
    let outcome = play(code, &IDLE).1;
    assert!(outcome.as_ref().is_err_and(|fault| fault.message.contains(message)), "{code}: {outcome:?}");
}

/// Checks the whole picture. The rows are its top left corner, in hexadecimal with a dot for 0; the rest is black.
#[track_caller]
fn draws(code: &str, rows: &str) {
    let (player, outcome) = play(code, &IDLE);
    outcome.unwrap();
    let digit = |&colour: &u8| char::from_digit(colour.into(), 32).filter(|_| colour != 0).unwrap_or('.');
    let trimmed = |row: &str| row.trim_end_matches('.').to_owned();
    let picture: Vec<_> =
        player.machine.picture().chunks(SIDE).map(|row| trimmed(&row.iter().map(digit).collect::<String>())).collect();
    let expected: Vec<_> = rows.split_whitespace().map(trimmed).collect();
    assert_eq!(picture.join("\n").trim_end(), expected.join("\n").trim_end(), "{code}");
}

/// Checks that two carts leave the same picture, and that it is not blank.
#[track_caller]
fn draw_alike(one: &str, other: &str) {
    let [first, second] = [one, other].map(|code| {
        let (player, outcome) = play(code, &IDLE);
        outcome.unwrap();
        player.machine.picture()
    });
    assert!(first.iter().any(|&colour| colour != 0), "{one} draws nothing");
    assert!(first == second, "{one}\ndiffers from\n{other}");
}
