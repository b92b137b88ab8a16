//! Run lengths, with a character for each colour and length. One "colour" may stand for a copy of the line before.

use super::alphabet::{Alphabet, by_frequency};
use crate::pack::canvas::Canvas;
use crate::pack::snippet::{Judge, Snippet, quote};
use crate::pack::wanted::{Fill, runs};
use crate::size::Measure;

const CYCLES_PER_CELL: usize = 130;
/// With more symbols than this, a character has no room for a useful length.
const MAX_SYMBOLS: usize = 63;

pub fn offers(canvas: &Canvas, judge: &Judge) -> Vec<Snippet> {
    let values = Fill::Back(1).apply(canvas.cells());
    // With fewer lengths there are fewer distinct characters, which compress better.
    let tops: &[usize] = match judge.measure {
        Measure::Bytes => &[126],
        Measure::Compressed => &[255, 143, 79, 47],
        _ => &[255],
    };
    let mut offers = Vec::new();
    let alphabets = Alphabet::all(canvas, &values, MAX_SYMBOLS);
    for (&top, alphabet) in tops.iter().flat_map(|top| alphabets.iter().map(move |alphabet| (top, alphabet))) {
        let symbols = alphabet.symbols();
        let spelled = |modulus: usize| {
            let pieces = |(value, len): (u8, usize)| {
                let symbol = usize::from(symbols[usize::from(value)]);
                let most = (top - symbol) / modulus;
                (0..len).step_by(most).map(move |done| (symbol + modulus * most.min(len - done)) as u8)
            };
            (modulus, runs(&values).flat_map(pieces).collect::<Vec<_>>())
        };
        let cost = |(modulus, bytes): &(usize, Vec<u8>)| {
            judge.string_cost(bytes) + 24 * u32::from(!alphabet.is_implied_by(*modulus))
        };
        let moduli = alphabet.len()..=(alphabet.len() + 4).min(top / 2);
        let Some((modulus, bytes)) = moduli.map(spelled).min_by_key(cost) else { continue };
        offers.extend(decoders(canvas, &bytes, modulus, &|number| alphabet.value_modulo(number, modulus)));
    }
    let alphabet = Alphabet::listed(canvas, by_frequency(&values));
    if let Some(neighbour) = canvas.neighbour.as_ref().filter(|_| alphabet.len() < MAX_SYMBOLS) {
        // Position 0 of a string is nil.
        let modulus = alphabet.len() + 1;
        let value = |number: &str| format!("{} or {neighbour}", alphabet.look_up(&format!("{number}%{modulus}")));
        offers.extend(decoders(canvas, &with_copies(canvas, &values, &alphabet, tops[0]), modulus, &value));
    }
    offers
}

/// Two loops for bytes that are each a symbol plus `modulus` times a length. `value` decodes such a number.
fn decoders(canvas: &Canvas, bytes: &[u8], modulus: usize, value: &dyn Fn(&str) -> String) -> [Snippet; 2] {
    let (start, cycles) = (canvas.span.start, CYCLES_PER_CELL * canvas.span.len());
    let (head, data, write) = (canvas.for_loop(start), quote(bytes), |number| canvas.write(&value(number)));
    let flat = format!("{head} if c<{modulus} then j+=1 c=ord({data},j) end c-={modulus} {} end", write("c"));
    let nested = format!("for c in all({data}) do for k=1,ord(c)/{modulus} do {} i+=1 end end", write("ord(c)"));
    [
        Snippet::new("pairs", &[("j", 0), ("c", 1)], &flat, cycles),
        Snippet::new("pairs", &[("i", start as i32)], &nested, cycles),
    ]
}

/// Bytes of at most `top`, in which symbol 0 copies the line before and the others count from 1.
fn with_copies(canvas: &Canvas, filled: &[u8], alphabet: &Alphabet, top: usize) -> Vec<u8> {
    let (cells, symbols, modulus) = (canvas.cells(), alphabet.symbols(), alphabet.len() + 1);
    let (mut bytes, mut drawn) = (Vec::new(), Vec::new());
    while let Some(&value) = filled.get(drawn.len()) {
        let (at, symbol) = (drawn.len(), usize::from(symbols[usize::from(value)]) + 1);
        let ahead = |symbol: usize| cells[at..].iter().take((top - symbol) / modulus);
        let run = ahead(symbol).take_while(|cell| cell.accepts(value)).count();
        let before = at.checked_sub(canvas.line).map_or(&[][..], |start| &drawn[start..]);
        let copy = ahead(0).zip(before.iter().cycle()).take_while(|&(cell, &value)| cell.accepts(value)).count();
        if copy >= run {
            (at..at + copy).for_each(|at| drawn.push(drawn[at - canvas.line]));
            bytes.push((modulus * copy) as u8);
        } else {
            drawn.resize(at + run, value);
            bytes.push((symbol + modulus * run) as u8);
        }
    }
    bytes
}
