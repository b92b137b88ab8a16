//! Run lengths, with a character for each colour and length.

use super::alphabet::Alphabet;
use crate::pack::canvas::Canvas;
use crate::pack::snippet::{Judge, Snippet, quote};
use crate::pack::wanted::{Fill, runs};

const CYCLES_PER_CELL: usize = 90;
/// With more symbols than this, a character has no room for a useful length.
const MAX_SYMBOLS: usize = 64;

pub fn offers(canvas: &Canvas, judge: &Judge) -> Vec<Snippet> {
    let values = Fill::Back(1).apply(canvas.cells());
    let (start, cycles) = (canvas.span.start, CYCLES_PER_CELL * values.len());
    let top = if judge.wants_ascii() { 126 } else { 255 };
    let mut offers = Vec::new();
    for alphabet in Alphabet::all(canvas, &values, MAX_SYMBOLS.min(top / 2)) {
        let spelled = |modulus: usize| (modulus, spell(&values, &alphabet, modulus, top));
        let moduli = alphabet.len()..=(alphabet.len() + 4).min(top / 2);
        let cost = |(modulus, bytes): &(usize, Vec<u8>)| {
            judge.string_cost(bytes) + 24 * u32::from(!alphabet.is_implied_by(*modulus))
        };
        let Some((modulus, bytes)) = moduli.map(spelled).min_by_key(cost) else { continue };
        let (data, write) = (quote(&bytes), |number| canvas.write(&alphabet.value_modulo(number, modulus)));
        let head = canvas.for_loop(start);
        let flat = format!("{head} if c<{modulus} then j+=1 c=ord({data},j) end c-={modulus} {} end", write("c"));
        let nested = format!("for c in all({data}) do for k=1,ord(c)/{modulus} do {} i+=1 end end", write("ord(c)"));
        offers.push(Snippet::new(&[("j", 0), ("c", 1)], &flat, cycles));
        offers.push(Snippet::new(&[("i", start as i32)], &nested, cycles));
    }
    offers
}

/// A byte of at most `top` for each run: its symbol plus `modulus` times its length.
fn spell(values: &[u8], alphabet: &Alphabet, modulus: usize, top: usize) -> Vec<u8> {
    let symbols = alphabet.symbols();
    let pieces = |(value, len): (u8, usize)| {
        let symbol = usize::from(symbols[usize::from(value)]);
        let most = (top - symbol) / modulus;
        (0..len).step_by(most).map(move |done| (symbol + modulus * most.min(len - done)) as u8)
    };
    runs(values).flat_map(pieces).collect()
}
