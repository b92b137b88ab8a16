//! A better parse than the console's, for files: any valid stream loads.

use super::encode::encode;
use super::parse::{Item, MIN_COPY, Order, Piece, Repeats, pieces, total_bits};

/// How many earlier repeats are tried at each position.
const CANDIDATES: usize = 256;
/// A copy this long is taken whole, and the positions inside it are not explored.
const LONG_COPY: usize = 256;

/// The cheapest way found to some position.
#[derive(Clone)]
struct Arrival {
    bits: u32,
    last: Piece,
}

/// A stream for code of at most [`super::MAX_CHARS`] characters that is no longer than the console's.
pub fn compress_tightly(code: &[u8]) -> Vec<u8> {
    // A NUL would end one of the console's raw blocks early.
    let greedy = Some(pieces(code)).filter(|_| !code.contains(&0));
    let shortest = shortest_path(code);
    encode(code, &greedy.filter(|greedy| total_bits(greedy) <= total_bits(&shortest)).unwrap_or(shortest))
}

/// Keeps one way to each position, with its move-to-front list, so the result is good rather than the best.
fn shortest_path(code: &[u8]) -> Vec<Piece> {
    let repeats = Repeats::new(code);
    let mut arrivals = vec![Arrival { bits: u32::MAX, last: Piece { range: 0..0, item: Item::Raw } }; code.len() + 1];
    arrivals[0].bits = 0;
    let mut orders = vec![Order::new(); code.len() + 1];
    let (mut raw_start, mut at) = (0, 0);
    while at < code.len() {
        let last = &arrivals[at].last;
        orders[at] = orders[last.range.start];
        if let Item::Literal { .. } = last.item {
            orders[at].promote(code[at - 1]);
        }
        if arrivals[at].bits <= arrivals[raw_start].bits + 8 * (at - raw_start) as u32 {
            raw_start = at;
        }
        let mut offer = |last: Piece| {
            let (bits, end) = (arrivals[last.range.start].bits + last.bits(), last.range.end);
            if bits < arrivals[end].bits {
                arrivals[end] = Arrival { bits, last };
            }
        };
        offer(Piece { range: at..at + 1, item: Item::Literal { rank: orders[at].rank(code[at]) } });
        let raw_ends = code[at] == 0;
        if !raw_ends {
            offer(Piece { range: raw_start..at + 1, item: Item::Raw });
        }
        let mut longest = MIN_COPY - 1;
        for (distance, len) in repeats.at(at).take(CANDIDATES) {
            (longest + 1..=len).for_each(|len| offer(Piece { range: at..at + len, item: Item::Copy { distance } }));
            longest = longest.max(len);
            if longest >= LONG_COPY {
                break;
            }
        }
        at += if longest >= LONG_COPY { longest } else { 1 };
        if raw_ends || longest >= LONG_COPY {
            raw_start = at;
        }
    }
    let mut pieces = Vec::new();
    while at > 0 {
        pieces.push(arrivals[at].last.clone());
        at = arrivals[at].last.range.start;
    }
    pieces.reverse();
    pieces
}
