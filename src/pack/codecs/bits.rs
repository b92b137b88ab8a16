//! Several cells in each character, at any depth: eight of two values, five of three, three of six, and so on.

use super::alphabet::Alphabet;
use super::key;
use crate::pack::canvas::Canvas;
use crate::pack::snippet::{Judge, Snippet, plus};
use crate::pack::wanted::Fill;

const CYCLES_PER_CELL: usize = 120;

pub fn offers(canvas: &Canvas, judge: &Judge) -> Vec<Snippet> {
    let capacity: usize = if judge.wants_ascii() { 95 } else { 256 };
    let mut offers = Vec::new();
    for alphabet in Alphabet::all(canvas, &Fill::Back(1).apply(canvas.cells()), 16) {
        let per_char = capacity.ilog(alphabet.len()) as usize;
        let roomiest = (alphabet.len()..=16).take_while(|base| base.pow(per_char as u32) <= capacity).last();
        let mut bases = vec![alphabet.len()];
        bases.extend(roomiest.filter(|&base| base > alphabet.len()));
        for base in bases.into_iter().filter(|_| per_char > 1) {
            offers.extend(pack(canvas, &alphabet, base, per_char, judge));
        }
    }
    offers
}

fn pack(canvas: &Canvas, alphabet: &Alphabet, base: usize, per_char: usize, judge: &Judge) -> Vec<Snippet> {
    let (start, symbols) = (canvas.span.start, alphabet.symbols());
    let mut digits: Vec<_> =
        Fill::Back(1).apply(canvas.cells()).iter().map(|&value| symbols[usize::from(value)]).collect();
    digits.splice(0..0, std::iter::repeat_n(digits[0], start % per_char));
    let byte = |digits: &[u8]| digits.iter().rev().fold(0, |byte, &digit| byte * base as u8 + digit);
    let bytes: Vec<u8> = digits.chunks(per_char).map(byte).collect();
    let index = plus(&format!("i/{per_char}"), 1 - (start / per_char) as i32);
    let value = |reader: &String| {
        let shifted =
            format!("{reader}>>i%{per_char}{}", if base == 2 { String::new() } else { format!("*{}", base.ilog2()) });
        match base.is_power_of_two() {
            true if alphabet.is_implied_by(base) => alphabet.value_of(&format!("({shifted})")),
            true => alphabet.value_of(&format!("({shifted}&{})", base - 1)),
            false => {
                let divide = if alphabet.needs_whole() { '\\' } else { '/' };
                alphabet.value_modulo(&format!("{reader}{divide}{base}^(i%{per_char})"), base)
            }
        }
    };
    let snippet = |reader: &String| {
        let body = format!("{} {} end", canvas.for_loop(start), canvas.write(&value(reader)));
        Snippet::new("bits", &[], &body, CYCLES_PER_CELL * canvas.span.len())
    };
    key::readers(&bytes, &index, base.is_power_of_two(), judge).iter().map(snippet).collect()
}
