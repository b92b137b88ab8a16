//! Pieces of Lua that put data in memory, and what they cost.

use std::ops::Range;

use crate::cart::layout::SECTIONS;
use crate::p8scii;
use crate::size::{Counter, Measure};
use crate::syntax::{self, Caption, StmtId, StrId, Tree, literal};

/// The numbers that some glyph holds from the start, so that a variable of that name needs no assignment.
const PRESETS: Range<i32> = 0..6;

/// Statements that stand alone.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Snippet {
    /// Lua in which each `char` is one P8SCII byte.
    lua: String,
    /// The first values of its variables that are among [`PRESETS`], a bit for each.
    presets: u8,
    /// An upper estimate of the console's cycles to run it.
    pub cycles: u64,
    shares: Vec<Share>,
}

/// One codec's share of a snippet.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Share {
    codec: &'static str,
    /// How much of the Lua is this share's.
    len: usize,
    /// The memory that it fills, if that is known.
    memory: Range<usize>,
}

impl Share {
    /// A caption for each string in its Lua.
    fn captions(&self, lua: &str) -> Vec<Caption> {
        let meets = |section: &Range<usize>| section.start < self.memory.end && self.memory.start < section.end;
        let names: Vec<&str> = SECTIONS.iter().filter(|section| meets(&section.1)).map(|section| section.0).collect();
        let subject = match names[..] {
            [] => "data".to_owned(),
            [only] => only.to_owned(),
            [first, .., last] => format!("{first} to {last}"),
        };
        let mut tree = Tree::default();
        Snippet::parse_into(lua, &mut tree);
        let is_quoted = |text: &&[u8]| lua.contains(&quote(text));
        let texts = (0..tree.string_count() as u32).map(|id| &tree[StrId(id)]).filter(is_quoted);
        texts.map(|text| Caption { text: text.to_vec(), subject: subject.clone(), codec: self.codec }).collect()
    }
}

impl Snippet {
    /// `body`, after a local for each of `variables` with its first value.
    pub fn new(codec: &'static str, variables: &[(&str, i32)], body: &str, cycles: usize) -> Self {
        let locals: String = variables.iter().map(|(name, value)| format!("local {name}={value} ")).collect();
        let presets = variables.iter().filter(|(_, value)| PRESETS.contains(value));
        let (lua, presets) = (locals + body.trim_start(), presets.fold(0, |all, (_, value)| all | 1 << value));
        Self { shares: vec![Share { codec, len: lua.len(), memory: 0..0 }], lua, presets, cycles: cycles as u64 }
    }

    /// Notes what memory it fills.
    pub fn filling(mut self, memory: &Range<usize>) -> Self {
        self.shares.iter_mut().for_each(|share| share.memory = memory.clone());
        self
    }

    /// One snippet after another.
    pub fn join<'a>(snippets: impl IntoIterator<Item = &'a Self>) -> Self {
        snippets.into_iter().fold(Self::default(), |all, next| Self {
            lua: all.lua + &next.lua + "\n",
            shares: [&all.shares[..], &next.shares].concat(),
            presets: all.presets | next.presets,
            cycles: all.cycles + next.cycles,
        })
    }

    /// The code without its strings and numbers, which is the same for snippets that differ only in details.
    pub fn outline(&self) -> String {
        let unescaped = self.lua.replace("\\\\", "").replace("\\\"", "");
        unescaped.split('"').step_by(2).flat_map(str::chars).filter(char::is_ascii_alphabetic).collect()
    }

    fn parse_into(lua: &str, tree: &mut Tree) -> Vec<StmtId> {
        let code: Vec<u8> = lua.chars().map(|ch| ch as u8).collect();
        syntax::parse_into(tree, &code).expect("decoders are valid Lua")
    }

    /// The program with these statements before its own.
    pub fn before(&self, program: &Tree) -> Tree {
        let mut tree = program.clone();
        let lua = if self.lua.contains("local ") { &format!("do {} end", self.lua) } else { &self.lua };
        let stmts = [&Self::parse_into(lua, &mut tree), &tree[Tree::ROOT]].concat();
        tree.set_block(Tree::ROOT, &stmts);
        let mut rest = self.lua.as_str();
        let captions = self.shares.iter().flat_map(|share| {
            let lua;
            (lua, rest) = rest.trim_start_matches('\n').split_at(share.len);
            share.captions(lua)
        });
        tree.captions = captions.collect();
        tree.commit();
        tree
    }

    /// About what the optimiser will make of it: the shortest spelling, with globals for locals.
    pub fn golfed(&self) -> Vec<u8> {
        let mut tree = Tree::default();
        let stmts = Self::parse_into(&self.lua.replace("local ", ""), &mut tree);
        tree.set_block(Tree::ROOT, &stmts);
        syntax::print(&tree)
    }
}

/// A Lua string with these bytes.
pub fn quote(bytes: &[u8]) -> String {
    let mut text = Vec::new();
    literal::write_string(&mut text, bytes, literal::Quote::Double);
    // `golfed` must not mistake data for the keyword.
    text.into_iter().map(char::from).collect::<String>().replace("local ", "local\\032")
}

/// `expr` plus a constant. It must bind at least as tightly as `+`.
pub fn plus(expr: &str, constant: i32) -> String {
    if constant == 0 { expr.into() } else { format!("{expr}{constant:+}") }
}

/// Whether a byte takes a backslash in most strings.
pub fn needs_escape(byte: u8) -> bool {
    matches!(byte, 0 | b'\n' | b'\r' | b'\\' | b'"')
}

/// Compares snippets. Its costs are in bits: eight for a byte or a character.
pub struct Judge {
    pub measure: Measure,
    /// The start of the game, with which compressed decoders share words.
    game: Vec<u8>,
    game_bits: u32,
}

impl Judge {
    /// Past this many characters, the game's text is too far away to matter much.
    const CONTEXT: usize = 1024;
    /// So many bits that a token outweighs any number of characters.
    const TOKEN: u32 = 1 << 20;

    pub fn new(measure: Measure, game: &[u8]) -> Self {
        let game = game[..game.len().min(Self::CONTEXT)].to_vec();
        Self { measure, game_bits: Counter::default().stream_bits(&game), game }
    }

    pub fn cost(&self, snippet: &Snippet) -> u32 {
        let code = snippet.golfed();
        match self.measure {
            Measure::Compressed => {
                Counter::default().stream_bits(&[code, self.game.clone()].concat()).saturating_sub(self.game_bits)
            }
            Measure::Chars => 8 * (code.len() as u32 - 3 * snippet.presets.count_ones()),
            Measure::Bytes => 8 * Measure::Bytes.of(&code) as u32,
            Measure::Tokens => Self::TOKEN * Measure::Tokens.of(&code).min(1000) as u32 + code.len() as u32,
        }
    }

    /// What a byte of a string costs, if the string has no pattern for the compressor to find.
    pub fn byte_cost(&self, byte: u8) -> u32 {
        let own = if self.measure == Measure::Bytes { p8scii::utf8_len(byte) as u32 } else { 1 };
        8 * (own + u32::from(needs_escape(byte)))
    }

    /// What such a string costs in its cheapest quotes.
    pub fn string_cost(&self, bytes: &[u8]) -> u32 {
        let mut text = Vec::new();
        literal::write_string(&mut text, bytes, literal::cheapest_quote(bytes, true));
        8 * if self.measure == Measure::Bytes { Measure::Bytes.of(&text) } else { text.len() } as u32
    }

    /// About what a character of a decoder costs.
    pub fn char_cost(&self) -> u32 {
        if self.measure == Measure::Compressed { 6 } else { 8 }
    }

    /// Whether data is better kept to printable ASCII.
    pub fn wants_ascii(&self) -> bool {
        self.measure == Measure::Bytes
    }
}
