//! Charges each character of the output to one part, and to the line that it came from.

use std::collections::BTreeMap;
use std::ops::Range;

use indexmap::IndexMap;
use logos::Logos;
use serde::{Deserialize, Serialize};

use super::functions::{self, Function};
use super::joins::Strings;
use super::{Kind, Line, Part};
use crate::cart::Cart;
use crate::p8scii;
use crate::size::{self, Measure};
use crate::syntax::lexer::Token;
use crate::syntax::printer::Origin;
use crate::syntax::{self, Caption, Expr, ExprId, Tree};

/// A string this long is listed by itself, if nothing else is known of it.
const LONG_STRING: usize = 64;
/// A string of the source's may hold less of a caption's text than this by chance.
const TELLING: usize = 8;
/// How many characters of a line a report quotes.
const QUOTED: usize = 60;

/// A share of each measure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cost {
    pub chars: usize,
    pub bytes: usize,
    pub tokens: usize,
    /// In bytes, and always a whole number of bits, so that sums are exact.
    pub compressed: f64,
}

impl Cost {
    pub fn get(self, measure: Measure) -> f64 {
        match measure {
            Measure::Compressed => self.compressed,
            Measure::Chars => self.chars as f64,
            Measure::Bytes => self.bytes as f64,
            Measure::Tokens => self.tokens as f64,
        }
    }

    fn add(&mut self, others: &[Self]) {
        *self = others.iter().copied().chain([*self]).sum();
    }
}

impl std::iter::Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        costs.fold(Self::default(), |sum, cost| Self {
            chars: sum.chars.saturating_add(cost.chars),
            bytes: sum.bytes.saturating_add(cost.bytes),
            tokens: sum.tokens.saturating_add(cost.tokens),
            compressed: sum.compressed + cost.compressed,
        })
    }
}

/// For each character, its bits and where it was copied from. Code that does not compress is stored as it is.
pub(super) fn char_bits(code: &[u8]) -> Vec<(f64, Option<usize>)> {
    let costs = size::char_costs(code);
    let stream: f64 = costs.iter().map(|cost| cost.0).sum();
    let stored = Measure::Compressed.of(code);
    if stored == code.len() || stream > 8.0 * stored as f64 { vec![(8.0, None); code.len()] } else { costs }
}

fn char_costs(code: &[u8]) -> Vec<Cost> {
    let mut total = 0.0_f64;
    let cost = |(&byte, (bits, _)): (&u8, (f64, _))| {
        let before = total.round();
        total += bits;
        Cost { chars: 1, bytes: p8scii::utf8_len(byte), tokens: 0, compressed: (total.round() - before) / 8.0 }
    };
    let mut costs: Vec<Cost> = code.iter().zip(char_bits(code)).map(cost).collect();
    size::each_token(code, |at| costs[at].tokens = 1);
    costs
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Owner<'a> {
    Overhead,
    Generated,
    TopLevel,
    Function(usize),
    Asset {
        subject: &'a str,
        codec: &'static str,
    },
    /// A long string, by its offset in the output.
    String(usize),
}

/// The parts, dearest first, and the lines of `source`, whose parse is `tree`.
pub(super) fn attribute(
    source: &Cart,
    tree: &Tree,
    code: &[u8],
    origins: &[Origin],
    captions: &[Caption],
) -> (Vec<Part>, Vec<Line>) {
    let (costs, functions) = (char_costs(code), functions::named(tree, &source.code));
    let (is_unbuilt, strings) = (code == source.code, Strings::of(&source.code));
    let breaks: Vec<usize> = (0..source.code.len()).filter(|&at| source.code[at] == b'\n').collect();
    let mut owners: IndexMap<Owner, (Cost, Option<usize>)> = IndexMap::new();
    let mut rows: BTreeMap<usize, (Cost, usize)> = BTreeMap::new();

    let rest = Measure::Compressed.of(code) as f64 - costs.iter().map(|cost| cost.compressed).sum::<f64>();
    let mut overhead = Cost { compressed: rest, ..Cost::default() };
    overhead.add(&costs[..origins.first().map_or(code.len(), |first| first.at as usize)]);
    let ends = origins.iter().skip(1).map(|next| next.at as usize).chain([code.len()]);
    for (origin, end) in origins.iter().zip(ends) {
        let (range, at) = (origin.at as usize..end, (!origin.span.is_empty()).then_some(origin.span.start as usize));
        let is_unexplained = at.is_none() || is_unbuilt;
        let string = string_in(&code[range.clone()]);
        let caption = string.as_ref().and_then(|text| caption_of(text, captions, at.is_none()));
        let owner = match (caption, at) {
            (Some(caption), _) => Owner::Asset { subject: &caption.subject, codec: caption.codec },
            _ if is_unexplained && string.as_ref().is_some_and(|text| text.len() >= LONG_STRING) => {
                Owner::String(range.start)
            }
            (None, None) => Owner::Generated,
            (None, Some(at)) => functions::around(&functions, at).map_or(Owner::TopLevel, Owner::Function),
        };
        owners.entry(owner).or_insert((Cost::default(), at)).0.add(&costs[range.clone()]);
        if let Some(at) = at.filter(|_| caption.is_none()) {
            let mut charge = |(piece, at): (Range<usize>, usize)| {
                let row = breaks.partition_point(|&end| end < at);
                rows.entry(row).or_insert((Cost::default(), at)).0.add(&costs[range.clone()][piece]);
            };
            match string {
                Some(_) => strings.split(&code[range.clone()], at).into_iter().for_each(charge),
                None => charge((0..range.len(), at)),
            }
        }
    }
    owners.insert(Owner::Overhead, (overhead, None));
    owners.retain(|_, (cost, _)| *cost != Cost::default());

    let line = |(row, (cost, at)): (usize, (Cost, usize))| {
        let start = row.checked_sub(1).map_or(0, |before| breaks[before] + 1);
        let text = source.code[start..breaks.get(row).copied().unwrap_or(source.code.len())].trim_ascii();
        let text = p8scii::decode(&text[..text.len().min(QUOTED)]) + if text.len() > QUOTED { "…" } else { "" };
        Line { place: source.sources.line(at), cost, text }
    };
    (parts(source, &functions, owners), rows.into_iter().map(line).collect())
}

fn parts(source: &Cart, functions: &[Function], owners: IndexMap<Owner, (Cost, Option<usize>)>) -> Vec<Part> {
    let mut namer = functions::Namer::default();
    let part = |(owner, (cost, at)): (Owner, (Cost, Option<usize>))| {
        let plain = |name, kind| Part { name, kind, cost, place: None, codec: None, sketch: Vec::new() };
        match owner {
            Owner::Overhead => plain("(header)".into(), Kind::Overhead),
            Owner::Generated => plain("(decoders and shared code)".into(), Kind::Generated),
            Owner::TopLevel => plain("(top level)".into(), Kind::Function),
            Owner::Asset { subject, codec } => {
                Part { codec: Some(codec.into()), ..plain(namer.unique(&format!("({subject})")), Kind::Asset) }
            }
            Owner::String(_) => Part {
                place: at.map(|at| source.sources.line(at)),
                ..plain(namer.unique("(long string)"), Kind::Asset)
            },
            Owner::Function(index) => {
                let Function { name, span, .. } = &functions[index];
                let (place, sketch) =
                    (source.sources.line(span.start as usize), functions::sketch(&source.code[span.range()]));
                Part { place: Some(place), sketch, ..plain(name.clone(), Kind::Function) }
            }
        }
    };
    let mut parts: Vec<Part> = owners.into_iter().map(part).collect();
    parts.sort_by(|a, b| b.cost.compressed.total_cmp(&a.cost.compressed));
    parts
}

/// The bytes that a token stands for, if it is a string.
fn string_in(token: &[u8]) -> Option<Vec<u8>> {
    (Token::lexer(token).next() == Some(Ok(Token::Str))).then_some(())?;
    let tree = syntax::parse(&[b"return ", token].concat()).ok()?;
    (0..tree.expr_count() as u32).find_map(|id| match tree[ExprId(id)] {
        Expr::Str(text) => Some(tree[text].to_vec()),
        _ => None,
    })
}

/// The caption for a string of the output. A rewrite may have joined its text to another.
fn caption_of<'a>(text: &[u8], captions: &'a [Caption], is_made_up: bool) -> Option<&'a Caption> {
    let fits = |caption: &&Caption| match caption.text.len() {
        ..TELLING => is_made_up && caption.text == text,
        len => text.windows(len).any(|window| window == caption.text),
    };
    captions.iter().filter(fits).max_by_key(|caption| caption.text.len())
}
