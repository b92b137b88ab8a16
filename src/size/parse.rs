//! The console's compressor, written plainly: which literals, copies and raw blocks it chooses.

use std::ops::Range;

use rustc_hash::FxHashMap;

pub(super) const HEADER_BITS: u32 = 64;
pub(super) const MIN_COPY: usize = 3;
pub(super) const MAX_DISTANCE: usize = 32767;
/// What a raw block costs besides its bytes: a marker before them and a zero after.
pub(super) const RAW_BITS: u32 = 21;

/// How a stretch of the code is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Item {
    /// One character, by its rank in the move-to-front list.
    Literal { rank: u8 },
    /// The same text as this many characters earlier.
    Copy { distance: usize },
    /// Eight bits a character.
    Raw,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece {
    pub range: Range<usize>,
    pub item: Item,
}

impl Piece {
    pub fn bits(&self) -> u32 {
        match self.item {
            Item::Literal { rank } => literal_bits(rank),
            Item::Copy { distance } => copy_bits(distance, self.range.len()),
            Item::Raw => RAW_BITS + 8 * self.range.len() as u32,
        }
    }
}

pub(super) fn literal_bits(rank: u8) -> u32 {
    2 * (u32::from(rank) + 16).ilog2() - 2
}

pub(super) fn distance_width(distance: usize) -> u32 {
    5 + 5 * u32::from(distance > 32) + 5 * u32::from(distance > 1024)
}

pub(super) fn copy_bits(distance: usize, len: usize) -> u32 {
    3 + distance_width(distance) - u32::from(distance > 1024) + 3 * ((len as u32 + 4) / 7)
}

/// The console sorts copies into three classes: each one's first distance too far, and its guess at their bits.
pub(super) const CLASSES: [(usize, usize); 3] = [(32, 10), (1024, 16), (MAX_DISTANCE + 1, 21)];

/// How much the console likes a copy.
pub(super) fn copy_score(distance: usize, len: usize) -> usize {
    let [(near, near_bits), (middle, middle_bits), (_, far_bits)] = CLASSES;
    if distance < near {
        len * 256 / near_bits
    } else if distance < middle {
        len * 256 / middle_bits
    } else {
        len * 256 / far_bits
    }
}

/// Whether the console takes a copy with this score. `ahead` gives the best score one or two positions on.
pub(super) fn takes_copy(score: usize, rank: impl FnOnce() -> u8, mut ahead: impl FnMut(usize) -> usize) -> bool {
    // No literal scores more than this, so the rank seldom matters.
    const BEST_LITERAL: usize = 256 / 6;
    let beats_literal = score > BEST_LITERAL || score > 256 / literal_bits(rank()) as usize;
    beats_literal && (score >= 128 || (1..=2).all(|step| ahead(step) <= score * 6 / 5))
}

/// The state of the console's check for stretches that are better left raw.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stretch {
    /// Where it starts in the code.
    pub at: usize,
    /// The bits written before it.
    pub bits: u32,
    pub follows_raw: bool,
}

impl Stretch {
    pub const FIRST: Self = Self { at: 0, bits: HEADER_BITS, follows_raw: false };

    /// The count of bits at which the stretch ends.
    pub fn limit(self) -> u32 {
        (self.bits / 8 + 32) * 8
    }

    /// Ends the stretch at `at`, with `bits` written. The next one follows a raw block if this one became one.
    pub fn close(self, at: usize, bits: u32) -> Self {
        let plain = (at - self.at) as u32;
        let (margin, overhead) = if self.follows_raw { (0, 0) } else { (3, RAW_BITS) };
        let follows_raw = bits / 8 - self.bits / 8 > plain + margin;
        Self { at, bits: if follows_raw { self.bits + overhead + 8 * plain } else { bits }, follows_raw }
    }
}

/// The move-to-front list.
#[derive(Clone, Copy)]
pub(super) struct Order([u8; 256]);

impl Order {
    pub fn new() -> Self {
        Self(std::array::from_fn(|rank| rank as u8))
    }

    pub fn rank(&self, byte: u8) -> u8 {
        self.0.iter().take_while(|&&other| other != byte).count() as u8
    }

    /// Moves a byte to the front, and returns the rank that it had.
    pub fn promote(&mut self, byte: u8) -> u8 {
        let rank = self.rank(byte);
        self.0[..=usize::from(rank)].rotate_right(1);
        rank
    }
}

/// Finds the earlier places where the text repeats.
pub(super) struct Repeats<'a> {
    code: &'a [u8],
    starts: FxHashMap<&'a [u8], Vec<usize>>,
}

impl<'a> Repeats<'a> {
    pub fn new(code: &'a [u8]) -> Self {
        let mut starts = FxHashMap::<_, Vec<_>>::default();
        for (at, head) in code.windows(MIN_COPY).enumerate() {
            starts.entry(head).or_default().push(at);
        }
        Self { code, starts }
    }

    /// The distance and length of each copy that could start at `at`, nearest first.
    pub fn at(&self, at: usize) -> impl Iterator<Item = (usize, usize)> {
        let starts = self.code.get(at..at + MIN_COPY).map_or(&[][..], |head| &self.starts[head]);
        let distances = starts[..starts.partition_point(|&start| start < at)].iter().rev().map(move |start| at - start);
        distances.take_while(|&distance| distance <= MAX_DISTANCE).map(move |distance| {
            (distance, self.code[at - distance..].iter().zip(&self.code[at..]).take_while(|(a, b)| a == b).count())
        })
    }

    /// The score, distance and length of the console's choice: the farthest of the best.
    fn best(&self, at: usize) -> (usize, usize, usize) {
        self.at(at).map(|(distance, len)| (copy_score(distance, len), distance, len)).max().unwrap_or_default()
    }
}

/// The pieces into which the console cuts this code, in order.
pub fn pieces(code: &[u8]) -> Vec<Piece> {
    let repeats = Repeats::new(code);
    let mut pieces: Vec<Piece> = Vec::new();
    let (mut order, mut at, mut bits) = (Order::new(), 0, HEADER_BITS);
    let (mut stretch, mut stretch_order) = (Stretch::FIRST, order);
    while at < code.len() {
        let (score, distance, len) = repeats.best(at);
        let piece = if takes_copy(score, || order.rank(code[at]), |step| repeats.best(at + step).0) {
            Piece { range: at..at + len, item: Item::Copy { distance } }
        } else {
            Piece { range: at..at + 1, item: Item::Literal { rank: order.promote(code[at]) } }
        };
        (at, bits) = (piece.range.end, bits + piece.bits());
        pieces.push(piece);
        if bits >= stretch.limit() || at == code.len() {
            let next = stretch.close(at, bits);
            if next.follows_raw {
                pieces.truncate(pieces.partition_point(|piece| piece.range.start < stretch.at));
                let start = pieces.pop_if(|_| stretch.follows_raw).map_or(stretch.at, |raw| raw.range.start);
                pieces.push(Piece { range: start..at, item: Item::Raw });
                order = stretch_order;
            }
            (stretch, stretch_order, bits) = (next, order, next.bits);
        }
    }
    pieces
}

/// The length of the stream for these pieces, with its header.
pub(super) fn total_bits(pieces: &[Piece]) -> u32 {
    HEADER_BITS + pieces.iter().map(Piece::bits).sum::<u32>()
}

/// For each character, its share of its piece's bits, and the offset that it was copied from, if it was.
pub fn char_costs(code: &[u8]) -> Vec<(f64, Option<usize>)> {
    let costs = |piece: Piece| {
        let share = f64::from(piece.bits()) / piece.range.len() as f64;
        let distance = if let Item::Copy { distance } = piece.item { Some(distance) } else { None };
        piece.range.map(move |at| (share, distance.map(|distance| at - distance)))
    };
    pieces(code).into_iter().flat_map(costs).collect()
}
