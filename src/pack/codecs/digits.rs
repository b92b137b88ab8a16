//! A character for each cell. The console's compressor finds the runs and the repeats.

use super::key;
use crate::pack::canvas::Canvas;
use crate::pack::snippet::{Judge, Snippet, plus, quote};
use crate::pack::wanted::{Cell, Fill};
use crate::size::Measure;

const CYCLES_PER_CELL: usize = 60;

pub fn offers(canvas: &Canvas, judge: &Judge) -> Vec<Snippet> {
    let mut offers = Vec::new();
    for start in canvas.starts(1) {
        let (cells, index) = (canvas.cells_from(start), plus("i", 1 - start as i32));
        for values in fillings(canvas, cells, judge) {
            let readers = if canvas.is_narrow() {
                // A colour is the same 16 higher, so any such stretch of characters serves.
                let lifts: &[u8] = if judge.measure == Measure::Compressed { &[16, 48, 96] } else { &[96] };
                let lifted = |lift: &u8| values.iter().map(|value| value + lift).collect::<Vec<_>>();
                lifts.iter().map(|lift| format!("ord({},{index})", quote(&lifted(lift)))).collect()
            } else {
                key::readers(&values, &index, true, judge)
            };
            let body = |reader: &String| format!("{} {} end", canvas.for_loop(start), canvas.write(reader));
            offers.extend(
                readers.iter().map(|reader| Snippet::new("digits", &[], &body(reader), CYCLES_PER_CELL * cells.len())),
            );
        }
    }
    offers
}

fn fillings(canvas: &Canvas, cells: &[Cell], judge: &Judge) -> Vec<Vec<u8>> {
    let mut fillings =
        Fill::each(&[Fill::Back(1), Fill::Zero, Fill::Back(2)][..if canvas.is_narrow() { 2 } else { 3 }], cells);
    if judge.measure == Measure::Compressed && fillings.len() > 1 {
        fillings.push(fill_by_copying(cells));
    }
    fillings
}

/// Fills the free bits so that each stretch repeats the recent one that agrees with it for longest.
pub fn fill_by_copying(cells: &[Cell]) -> Vec<u8> {
    /// The farthest that a copy is sought, which is as far as the console's cheaper copies reach.
    const WINDOW: usize = 1023;
    /// The least distance that is not among the cheapest.
    const FAR: usize = 32;
    /// How much longer a copy must be to be worth reaching past the cheapest distance.
    const FAR_PENALTY: usize = 3;
    const MIN_COPY: usize = 3;
    const LONG_ENOUGH: usize = 32;
    let mut values: Vec<u8> = Vec::with_capacity(cells.len());
    while let Some(next) = cells.get(values.len()) {
        let at = values.len();
        let agrees = |distance: usize| {
            let sources = values[at - distance..].iter().cycle();
            cells[at..].iter().zip(sources).take_while(|&(cell, &value)| cell.accepts(value)).count()
        };
        let word =
            |part: fn(&Cell) -> u8| u64::from_le_bytes(std::array::from_fn(|i| cells.get(at + i).map_or(0, part)));
        let (wanted, mask) = (word(|cell| cell.value), word(|cell| cell.mask));
        let (mut best, mut worth) = (None, MIN_COPY - 1);
        // Most far copies fail within the cells that any needs to be of use, and those are compared all at once.
        let needed = mask & u64::MAX >> (8 * (8 - MIN_COPY - FAR_PENALTY));
        let may_serve = |&distance: &usize| {
            let source = values[at - distance..].first_chunk().filter(|_| distance >= FAR);
            source.is_none_or(|&bytes| (u64::from_le_bytes(bytes) ^ wanted) & needed == 0)
        };
        for distance in (1..=at.min(WINDOW)).filter(may_serve) {
            let penalty = if distance < FAR { 0 } else { FAR_PENALTY };
            let len = agrees(distance);
            if len > worth + penalty {
                (best, worth) = (Some((distance, len)), len - penalty);
            }
            if worth >= LONG_ENOUGH {
                break;
            }
        }
        match best {
            Some((distance, len)) => (at..at + len).for_each(|at| values.push(values[at - distance])),
            None => values.push(next.like(values.last().copied().unwrap_or(0))),
        }
    }
    values
}
