//! Carts and their file formats.
//!
//! Nothing here touches the disk: [`read`] reaches files through a closure, and [`write()`] returns bytes.

mod data;
mod decompress;
mod directives;
mod error;
mod load;
pub mod picture;
mod png;
mod rom;
pub mod sound;
mod sources;
mod text;

use std::path::Path;

pub use data::{Data, layout};
pub use decompress::decompress;
pub use error::{Error, Problem, WriteError};
pub use load::{Files, MAX_FILE_LEN, MAX_SOURCE_LEN, read};
pub use sources::{FileLine, Place, SourceFile, Sources};
pub use text::decode as decode_text;

use crate::p8scii;

/// A label is this many pixels each way.
pub const LABEL_SIDE: usize = 128;

/// The picture on a cart, row by row, as indexes into [`crate::palette::COLOURS`].
pub type Label = Box<[u8; LABEL_SIDE * LABEL_SIDE]>;

#[derive(Clone, Debug, Default)]
pub struct Cart {
    /// P8SCII, with every `#include` replaced.
    pub code: Vec<u8>,
    pub data: Data,
    pub label: Option<Label>,
    /// The two lines under the label of a `.p8.png`, in P8SCII.
    pub title: [Vec<u8>; 2],
    /// The `__meta:NAME__` sections of a `.p8` file: each one's name, and its lines with their ends.
    pub meta: Vec<(String, String)>,
    /// Where the code came from.
    pub sources: Sources,
}

impl Cart {
    /// A cart with this P8SCII code and nothing else.
    pub fn from_code(code: impl Into<Vec<u8>>) -> Self {
        let code = code.into();
        Self { title: title_of(&code), sources: Sources::of_code(Path::new("code"), &code), code, ..Self::default() }
    }

    /// The same label, title and meta sections around other code and data.
    pub fn with_contents(&self, code: Vec<u8>, data: Data) -> Self {
        Self {
            data,
            label: self.label.clone(),
            title: self.title.clone(),
            meta: self.meta.clone(),
            ..Self::from_code(code)
        }
    }
}

/// The comments on the first two lines, which the console draws on a cart.
fn title_of(code: &[u8]) -> [Vec<u8>; 2] {
    let mut lines = code.split(|&byte| byte == b'\n');
    std::array::from_fn(|_| {
        let comment = lines.next().and_then(|line| line.strip_prefix(b"--")).unwrap_or_default().trim_ascii();
        let comment = comment.strip_prefix(b"@keep").unwrap_or(comment).trim_ascii();
        let is_prose = !matches!(comment, [b'@' | b'$', ..] | [b'[', b'[' | b'=', ..]);
        if is_prose { comment.to_vec() } else { Vec::new() }
    })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// `.p8`
    Text,
    /// `.p8.png`
    Png,
    /// `.p8.rom`
    Rom,
    /// `.lua`: code alone, as it is pasted into the console.
    Lua,
}

impl Format {
    /// The format that a file's ending names, in any case.
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "p8" => Some(Self::Text),
            "png" => Some(Self::Png),
            "rom" => Some(Self::Rom),
            "lua" => Some(Self::Lua),
            _ => None,
        }
    }
}

/// The file for a cart. It fails rather than lose any of the code or data.
pub fn write(cart: &Cart, format: Format) -> Result<Vec<u8>, WriteError> {
    match format {
        Format::Text => text::write(cart).map(String::into_bytes),
        Format::Png => png::write(cart),
        Format::Rom => rom::write_shortest(cart),
        Format::Lua if !cart.data.is_blank() => Err(WriteError::DataInLua),
        Format::Lua => {
            // Reading drops one final line break.
            let guard = if cart.code.ends_with(b"\n") { "\n" } else { "" };
            Ok((p8scii::decode_for_paste(&cart.code) + guard).into_bytes())
        }
    }
}

#[cfg(test)]
mod tests;
