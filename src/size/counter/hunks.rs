//! A quick, rough diff. A worse one makes a count slower, never wrong.

use std::ops::Range;

/// The bytes compared to find where two texts agree again.
const ANCHOR: usize = 8;
/// How far from its expected place an anchor is looked for.
const REACH: usize = 192;
/// With more hunks than this, starting afresh is quicker.
const MAX_HUNKS: usize = 24;

/// A range of the old text, and the range of the new text that replaces it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hunk {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// Fills `hunks`, in order. The texts are equal between them.
pub fn diff(old: &[u8], new: &[u8], hunks: &mut Vec<Hunk>) {
    hunks.clear();
    split(old, new, Hunk { old: 0..old.len(), new: 0..new.len() }, hunks, &mut { MAX_HUNKS });
    let Some(first) = hunks.first() else { return };
    let start = first.new.start;
    let changed: usize = hunks.iter().map(|hunk| hunk.new.len() + 2 * ANCHOR).sum();
    if changed * 3 > new.len() - start {
        hunks.clear();
        hunks.push(Hunk { old: start..old.len(), new: start..new.len() });
    }
}

fn split(old: &[u8], new: &[u8], mut hunk: Hunk, hunks: &mut Vec<Hunk>, spare: &mut usize) {
    let head = common_prefix(&old[hunk.old.clone()], &new[hunk.new.clone()]);
    (hunk.old.start, hunk.new.start) = (hunk.old.start + head, hunk.new.start + head);
    let tail = common_suffix(&old[hunk.old.clone()], &new[hunk.new.clone()]);
    (hunk.old.end, hunk.new.end) = (hunk.old.end - tail, hunk.new.end - tail);
    if hunk.old.is_empty() && hunk.new.is_empty() {
        return;
    }
    if *spare > 0
        && let Some((in_old, in_new)) = anchor(&old[hunk.old.clone()], &new[hunk.new.clone()])
    {
        *spare -= 1;
        let (in_old, in_new) = (hunk.old.start + in_old, hunk.new.start + in_new);
        split(old, new, Hunk { old: hunk.old.start..in_old, new: hunk.new.start..in_new }, hunks, spare);
        split(old, new, Hunk { old: in_old + ANCHOR..hunk.old.end, new: in_new + ANCHOR..hunk.new.end }, hunks, spare);
    } else {
        hunks.push(hunk);
    }
}

/// A place in each text, near the middle, where they have [`ANCHOR`] bytes in common.
fn anchor(old: &[u8], new: &[u8]) -> Option<(usize, usize)> {
    let middle = old.len().min(new.len()).checked_sub(2 * ANCHOR)? / 2;
    let word = |text: &[u8], at: usize| text.get(at..)?.first_chunk::<ANCHOR>().copied();
    let agree =
        |&(in_old, in_new): &(usize, usize)| word(old, in_old).is_some_and(|own| Some(own) == word(new, in_new));
    let places = (0..3).map(|step| middle + step * ANCHOR);
    let from_end = |at: usize| (at + old.len().saturating_sub(new.len()), at + new.len().saturating_sub(old.len()));
    let shifted = |at: usize| (1..REACH.min(middle)).flat_map(move |shift| [(at + shift, at), (at - shift, at)]);
    let mut aligned = places.clone().flat_map(|at| [(at, at), from_end(at)]);
    aligned.find(agree).or_else(|| places.take(2).flat_map(shifted).find(agree))
}

const BLOCK: usize = 32;

fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    let (blocks_a, blocks_b) = (a.as_chunks::<BLOCK>().0, b.as_chunks::<BLOCK>().0);
    let whole = BLOCK * blocks_a.iter().zip(blocks_b).take_while(|(a, b)| a == b).count();
    whole + a[whole..].iter().zip(&b[whole..]).take_while(|(a, b)| a == b).count()
}

fn common_suffix(a: &[u8], b: &[u8]) -> usize {
    let (blocks_a, blocks_b) = (a.as_rchunks::<BLOCK>().1, b.as_rchunks::<BLOCK>().1);
    let whole = BLOCK * blocks_a.iter().rev().zip(blocks_b.iter().rev()).take_while(|(a, b)| a == b).count();
    let (a, b) = (&a[..a.len() - whole], &b[..b.len() - whole]);
    whole + a.iter().rev().zip(b.iter().rev()).take_while(|(a, b)| a == b).count()
}
