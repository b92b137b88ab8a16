//! Why a cart could not be read or written.

use std::ops::Range;
use std::path::PathBuf;

use super::SourceFile;
use super::load::{MAX_FILE_LEN, MAX_INCLUDE_DEPTH, MAX_INCLUDES, MAX_SOURCE_LEN};
use super::picture::PictureError;
use super::rom::ROM_LEN;
use crate::size::{MAX_CHARS, MAX_COMPRESSED};

/// A cart that could not be read.
#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub struct Error {
    /// The file at fault.
    pub path: PathBuf,
    pub problem: Problem,
    /// The text that holds the fault, or the line that names the file at fault.
    pub excerpt: Option<Box<(SourceFile, Range<usize>)>>,
}

#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("cannot be read: {0}")]
    Unreadable(#[from] std::io::Error),
    #[error("takes the input past {} MiB, the most that kilocart reads", MAX_FILE_LEN >> 20)]
    FileTooLarge,
    #[error("has more than {MAX_SOURCE_LEN} characters of code, the most that kilocart reads")]
    SourceTooLarge,
    #[error("is not text; UTF-16 needs a byte order mark, and a binary cart's name must end in .p8.png or .p8.rom")]
    NotText,
    #[error("`{found}` is not a digit of the __{section}__ section")]
    BadDigit { section: &'static str, found: char },
    #[error("the __{0}__ section has no room for this data")]
    ExcessData(&'static str),
    #[error("is cut short: it ends before its first section")]
    NoSections,
    #[error("has a second __lua__ section")]
    SecondCodeSection,
    #[error("is not a cart: a .p8.png is 160x205 pixels, and this picture is {0}x{1}")]
    PictureSize(u32, u32),
    #[error("is not a cart, or an image editor has changed it: the hidden data fails its checksum")]
    Checksum,
    #[error(
        "is cut short, or is not a cart: a .p8.rom is {ROM_LEN} bytes long, or is code alone in at most {MAX_COMPRESSED}"
    )]
    RomSize,
    #[error("is cut short or damaged: its code cannot be unpacked")]
    DamagedCode,
    #[error("{0}")]
    Picture(#[from] PictureError),
    #[error("includes itself")]
    CircularInclude,
    #[error("is past the limit of {MAX_INCLUDES} includes, nested at most {MAX_INCLUDE_DEPTH} deep")]
    TooManyIncludes,
    #[error("has no tab {0}")]
    NoSuchTab(usize),
    #[error("expected `{0}`")]
    BadDirective(&'static str),
    #[error("is {width}x{height} pixels, which at {x},{y} does not fit on the 128x128 sprite sheet")]
    OffSheet { width: usize, height: usize, x: usize, y: usize },
}

/// A cart that does not fit the format asked for.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum WriteError {
    #[error("a .lua file cannot hold the cart's data sections; write a .p8, or let the data move into the code")]
    DataInLua,
    #[error("the code has {0} characters, and this format holds {MAX_CHARS}; write a .p8 instead")]
    TooLong(usize),
    #[error("the code compresses to {0} bytes, and this format holds {MAX_COMPRESSED}; write a .p8 instead")]
    TooLarge(usize),
    #[error("line {0} of the code would not read back the same from a .p8 file; write a .p8.png instead")]
    AmbiguousLine(usize),
    #[error("the picture could not be encoded: {0}")]
    Encoding(String),
}
