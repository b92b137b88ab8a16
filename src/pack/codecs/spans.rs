//! Run lengths for two colours, which alternate and so need not be stored.

use super::alphabet::by_frequency;
use super::key;
use crate::pack::canvas::Canvas;
use crate::pack::snippet::{Judge, Snippet, quote};
use crate::pack::wanted::{Fill, runs};

const CYCLES_PER_CELL: usize = 110;

/// A canvas that has just two values.
pub struct Spans {
    pub first: u8,
    /// What to xor with either value to get the other.
    pub toggle: u8,
    pub lengths: Vec<usize>,
}

impl Spans {
    pub fn of(canvas: &Canvas, start: usize) -> Option<Self> {
        let values = Fill::Back(1).apply(canvas.cells_from(start));
        let [a, b] = by_frequency(&values)[..] else { return None };
        Some(Self { first: values[0], toggle: a ^ b, lengths: runs(&values).map(|(_, len)| len).collect() })
    }
}

pub fn offers(canvas: &Canvas, judge: &Judge) -> Vec<Snippet> {
    let mut offers = Vec::new();
    for (start, spans) in canvas.starts(0).into_iter().filter_map(|start| Some((start, Spans::of(canvas, start)?))) {
        offers.extend([2, 14, 35, 97].map(|shortest| whole_chars(canvas, start, &spans, shortest)));
        offers.extend([2, 4].into_iter().flat_map(|width| chained(canvas, start, &spans, width, judge)));
    }
    offers
}

/// A character for each span, where `shortest` stands for one cell. An empty span joins the parts of a long one.
fn whole_chars(canvas: &Canvas, start: usize, spans: &Spans, shortest: u8) -> Snippet {
    let most = 256 - usize::from(shortest);
    let parts = |&len: &usize| {
        let full = std::iter::repeat_n([u8::MAX, shortest - 1], (len - 1) / most).flatten();
        full.chain([shortest + ((len - 1) % most) as u8])
    };
    let (data, write, toggle) =
        (quote(&spans.lengths.iter().flat_map(parts).collect::<Vec<_>>()), canvas.write("v"), spans.toggle);
    let body = format!("for c in all({data}) do for k={shortest},ord(c) do {write} i+=1 end v^^={toggle} end");
    Snippet::new(
        "spans",
        &[("i", start as i32), ("v", spans.first.into())],
        &body,
        CYCLES_PER_CELL * (canvas.span.end - start),
    )
}

/// Each span's excess over the shortest, as a sum of fields of `width` bits. A full field means that more follow.
fn chained(canvas: &Canvas, start: usize, spans: &Spans, width: usize, judge: &Judge) -> Vec<Snippet> {
    // The loop's end cuts the last span short.
    let shortest = spans.lengths[..spans.lengths.len() - 1].iter().copied().min().unwrap_or(1);
    let full = (1 << width) - 1;
    let chain = |len: &usize| {
        let excess = len.saturating_sub(shortest);
        std::iter::repeat_n(full, excess / full).chain([excess % full])
    };
    let fields: Vec<usize> = spans.lengths.iter().flat_map(chain).collect();
    // The place in the string counts bits, and has to stay a number.
    if fields.len() * width > 32000 {
        return Vec::new();
    }
    let byte = |fields: &[usize]| fields.iter().rev().fold(0, |byte, field| byte << width | field) as u8;
    let bytes: Vec<u8> = fields.chunks(8 / width).map(byte).collect();
    let (head, write, toggle) = (canvas.for_loop(start), canvas.write("v"), spans.toggle);
    let snippet = |reader: &String| {
        let read = format!("repeat local r={reader}>>j%8&{full} j+={width} n+=r until r<{full}");
        let body = format!("{head} n-=1 if n<1 then n={shortest} v^^={toggle} {read} end {write} end");
        let variables = [("j", 8), ("n", 1), ("v", (spans.first ^ toggle).into())];
        Snippet::new("spans", &variables, &body, CYCLES_PER_CELL * (canvas.span.end - start + fields.len()))
    };
    key::readers(&bytes, "j/8", true, judge).iter().map(snippet).collect()
}
