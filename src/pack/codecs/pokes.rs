//! Bytes as they are, with no loop: `poke`, `memset`, and the `\^@` and `\^!` codes of `print`.

use std::ops::Range;

use super::digits::fill_by_copying;
use crate::pack::snippet::{Judge, Snippet, quote};
use crate::pack::wanted::{Cell, Fill, Wanted};
use crate::size::Measure;

const CYCLES_PER_BYTE: usize = 8;
/// The most values that every console passes to one `poke`.
const MAX_POKE: usize = 8192;
/// Gaps longer than each of these are skipped rather than written.
const GAPS: [usize; 5] = [3, 8, 24, 96, 512];

pub fn offers(wanted: &Wanted, range: Range<usize>, judge: &Judge) -> Vec<Snippet> {
    let needed: Vec<usize> = wanted.needed(range).collect();
    let stretches = |gap: usize| -> Vec<Range<usize>> {
        needed.chunk_by(|a, b| b - a <= gap + 1).map(|near| near[0]..near[near.len() - 1] + 1).collect()
    };
    let mut cuts: Vec<_> = GAPS.map(stretches).into();
    cuts.dedup();
    let fills = &FILLS[..if judge.measure == Measure::Compressed { 3 } else { 2 }];
    let mut offers: Vec<Snippet> = Vec::new();
    for (cut, fill) in cuts.iter().flat_map(|cut| fills.iter().map(move |fill| (cut, fill))) {
        let cells = |stretch: &Range<usize>| stretch.clone().map(|address| wanted.byte(address)).collect::<Vec<_>>();
        let blocks: Vec<(usize, Vec<u8>)> =
            cut.iter().map(|stretch| (stretch.start, fill(&cells(stretch), judge))).collect();
        let cycles = blocks.iter().map(|(_, bytes)| CYCLES_PER_BYTE * (bytes.len() + 10)).sum();
        let each = |statement: &dyn Fn(usize, &[u8]) -> String| {
            blocks.iter().map(|(address, bytes)| statement(*address, bytes) + "\n").collect()
        };
        let shortest = |address, bytes: &[u8]| {
            let forms = [Some(printed(&[(address, bytes.to_vec())])), numbers(address, bytes), filled(address, bytes)];
            forms
                .into_iter()
                .flatten()
                .min_by_key(|form| form.replace("print(", "?").chars().count())
                .unwrap_or_default()
        };
        let bodies: [String; 3] = [printed(&blocks), each(&shortest), each(&from_string)];
        for snippet in bodies.map(|body| Snippet::new("pokes", &[], &body, cycles)) {
            if !offers.contains(&snippet) {
                offers.push(snippet);
            }
        }
    }
    offers
}

/// A way to fill in the bits that nobody sees.
type Filler = fn(&[Cell], &Judge) -> Vec<u8>;

const FILLS: [Filler; 3] = [without_escapes, |cells, _| Fill::Back(1).apply(cells), |cells, _| fill_by_copying(cells)];

fn without_escapes(cells: &[Cell], judge: &Judge) -> Vec<u8> {
    let choices = |cell: &Cell| [b'a', 0x01, 0x7e, 0x80].map(|other| cell.like(other));
    cells.iter().filter_map(|cell| choices(cell).into_iter().min_by_key(|&byte| judge.byte_cost(byte))).collect()
}

/// One `print` that pokes every block. Ending in `\^!`, it writes no line break.
fn printed(blocks: &[(usize, Vec<u8>)]) -> String {
    let mut text = Vec::new();
    for (index, (address, bytes)) in blocks.iter().enumerate() {
        let is_last = index + 1 == blocks.len();
        let code =
            if is_last { format!("\x06!{address:04x}") } else { format!("\x06@{address:04x}{:04x}", bytes.len()) };
        text.extend(code.as_bytes().iter().chain(bytes));
    }
    format!("print({})", quote(&text))
}

fn from_string(address: usize, bytes: &[u8]) -> String {
    let poke = |(index, part): (usize, &[u8])| {
        format!("poke({},ord({},1,{}))", address + index * MAX_POKE, quote(part), part.len())
    };
    bytes.chunks(MAX_POKE).enumerate().map(poke).collect()
}

fn numbers(address: usize, bytes: &[u8]) -> Option<String> {
    let values = || bytes.iter().map(|byte| format!(",{byte}")).collect::<String>();
    (bytes.len() <= 8).then(|| format!("poke({address}{})", values()))
}

fn filled(address: usize, bytes: &[u8]) -> Option<String> {
    bytes.iter().all(|&byte| byte == bytes[0]).then(|| format!("memset({address},{},{})", bytes[0], bytes.len()))
}
