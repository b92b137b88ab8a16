//! Where the bytes go: the cost of each function, asset and line, and what to do about it.

mod costs;
pub mod diff;
mod functions;
mod hints;
pub mod html;
mod joins;
#[cfg(test)]
mod tests;
pub mod text;

use std::path::Path;

use logos::Logos;
use serde::{Deserialize, Serialize};

pub use self::costs::Cost;
pub use self::hints::{Hint, hints};
use crate::cart::{Cart, Data, FileLine, layout};
use crate::latitude::Choice;
use crate::size::{Measure, Sizes};
use crate::syntax::lexer::Token;
use crate::syntax::printer::Origin;
use crate::syntax::{self, Span, Tree};
use crate::{Built, Saving};

/// The version of the JSON that reports are saved in. It goes up when a field is removed or changes its meaning.
pub const FORMAT: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    pub format: u32,
    #[serde(flatten)]
    pub sizes: Sizes,
    /// Their costs add up to the sizes.
    pub parts: Vec<Part>,
    /// The lines of the source that cost anything, in order.
    pub lines: Vec<Line>,
    /// The data that is outside the code, and so in none of the measures.
    pub sections: Vec<Section>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub build: Option<Build>,
}

/// What only the report of a build has.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Build {
    pub measure: Measure,
    pub limit: Option<usize>,
    pub rewrites: Vec<Saving>,
    pub choices: Vec<Choice>,
    pub hints: Vec<Hint>,
    /// Where each statement starts that the check never reached.
    pub unreached: Vec<FileLine>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// A named function without the named ones inside it, or the top level.
    Function,
    /// A string of packed data.
    Asset,
    /// Decoders, and definitions that the compiler made for several places to share.
    Generated,
    /// The compressed stream's header and padding, and comments that were kept.
    Overhead,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Part {
    /// No two parts of a report have the same.
    pub name: String,
    pub kind: Kind,
    #[serde(flatten)]
    pub cost: Cost,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<FileLine>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub codec: Option<String>,
    /// A digest of a function's text, by which it is known again under another name. Like texts share most items.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sketch: Vec<u16>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Line {
    #[serde(flatten)]
    pub place: FileLine,
    #[serde(flatten)]
    pub cost: Cost,
    /// How the line starts.
    pub text: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Section {
    pub name: String,
    /// How many of its bytes differ from a new cart's.
    pub used: usize,
}

/// Why a file is not a report that can be read.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("is not a saved report: {0}")]
    Malformed(#[from] serde_json::Error),
    #[error("is a report in format {0}, and this kilocart reads format {FORMAT}")]
    OtherFormat(u32),
}

impl Report {
    /// The costs of a cart as it stands. Code that does not parse is all taken for the top level.
    pub fn of_cart(cart: &Cart) -> Self {
        Self::new(cart, cart, &own_origins(&cart.code), &[])
    }

    /// The costs of a build's output, traced back to its source.
    pub fn of_build(source: &Cart, built: &Built, build: Build) -> Self {
        Self { build: Some(build), ..Self::new(source, &built.cart, &origins(source, built), &built.tree.captions) }
    }

    fn new(source: &Cart, output: &Cart, origins: &[Origin], captions: &[syntax::Caption]) -> Self {
        let tree = syntax::parse(&source.code).unwrap_or_else(|_| Tree::default());
        let (parts, lines) = costs::attribute(source, &tree, &output.code, origins, captions);
        let blank = Data::default();
        let sections = layout::SECTIONS.into_iter().map(|(name, range)| Section {
            name: name.to_owned(),
            used: range.filter(|&at| output.data[at] != blank[at]).count(),
        });
        let sections = sections.filter(|section| section.used > 0).collect();
        Self { format: FORMAT, sizes: Sizes::of(&output.code), parts, lines, sections, build: None }
    }

    /// Whether this is of a cart as it stands, and `other` is of a build from a file of the same name.
    pub fn is_unbuilt_source_of(&self, other: &Self) -> bool {
        let [own, others] =
            [self, other].map(|report| report.lines.last().map(|line| Path::new(&line.place.file).file_name()));
        self.build.is_none() && other.build.is_some() && own.is_some() && own == others
    }

    pub fn from_json(json: &[u8]) -> Result<Self, ReadError> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        match serde_json::from_slice::<Versioned>(json)?.format {
            FORMAT => Ok(serde_json::from_slice(json)?),
            other => Err(ReadError::OtherFormat(other)),
        }
    }
}

impl Build {
    /// `source` is the cart that was built, with the `choices` applied.
    pub fn new(source: &Cart, built: &Built, measure: Measure, limit: Option<usize>, choices: Vec<Choice>) -> Self {
        let unreached = built.check.coverage.unreached.iter().map(|span| source.sources.line(span.start as usize));
        let hints = hints(source, &built.cart.code, measure);
        Self { measure, limit, rewrites: built.savings.clone(), choices, hints, unreached: unreached.collect() }
    }
}

/// Each token and line break of `code`, as its own origin.
fn own_origins(code: &[u8]) -> Vec<Origin> {
    let mut spans: Vec<_> = Token::lexer(code).spanned().map(|(_, span)| span).collect();
    // Indentation belongs to the token after it.
    let mut end = 0;
    spans.iter_mut().for_each(|span| span.start = std::mem::replace(&mut end, span.end));
    let origin = |span: std::ops::Range<usize>| {
        let blanks = code[span.start..span.end - 1].iter().take_while(|byte| byte.is_ascii_whitespace()).count();
        Origin { at: span.start as u32, span: Span::new(span.start + blanks, span.end), var: None }
    };
    spans.into_iter().map(origin).collect()
}

fn origins(source: &Cart, built: &Built) -> Vec<Origin> {
    if built.cart.code == source.code { own_origins(&source.code) } else { built.origins.clone() }
}
