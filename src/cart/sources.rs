//! The way back from an offset in a cart's code to the file that it was written in.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::p8scii;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceFile {
    pub path: PathBuf,
    /// The whole file with `\n` line ends, or the code of a binary cart.
    pub text: String,
}

/// A place in one of [`Sources::files`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub file: usize,
    /// A byte offset in the file's text.
    pub offset: usize,
}

/// A line of a file, as reports name it.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct FileLine {
    pub file: String,
    pub line: usize,
}

impl std::fmt::Display for FileLine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Sources {
    /// The cart's own file, then those that it includes.
    pub files: Vec<SourceFile>,
    /// Every file that was read, pictures too, starting with the cart's own.
    pub inputs: Vec<PathBuf>,
    /// Offsets in the code, each with its place. Until the next one, both advance together.
    runs: Vec<(usize, Place)>,
    /// Where the lines of each file start, worked out when first needed.
    line_starts: OnceLock<Vec<Vec<usize>>>,
}

impl Sources {
    /// The map for code that is not part of a larger text.
    pub fn of_code(path: &Path, code: &[u8]) -> Self {
        let mut sources = Self::default();
        let text = p8scii::decode(code);
        let whole = 0..text.len();
        sources.files.push(SourceFile { path: path.into(), text });
        sources.append(&mut Vec::new(), 0, whole);
        sources
    }

    /// Adds part of a file's text to `code`, and remembers where it came from.
    pub(super) fn append(&mut self, code: &mut Vec<u8>, file: usize, range: Range<usize>) {
        self.line_starts.take();
        let mut note = |at: usize, offset: usize| {
            let continues = |&(start, last): &(usize, Place)| last.file == file && last.offset + at == offset + start;
            if !self.runs.last().is_some_and(continues) {
                self.runs.push((at, Place { file, offset }));
            }
        };
        for (offset, byte) in p8scii::encode_indices(&self.files[file].text[range.clone()]) {
            note(code.len(), range.start + offset);
            code.push(byte);
        }
        note(code.len(), range.end);
    }

    /// The map for an edited copy of the code, given the offset that each of its characters had before.
    pub fn rearranged(&self, offsets: &[usize]) -> Self {
        let runs = offsets.iter().enumerate().filter_map(|(at, &old)| Some((at, self.place(old)?))).collect();
        Self { runs, ..self.clone() }
    }

    /// Where the character at this offset of the code was written. Past the code's end, that is the file's end.
    pub fn place(&self, at: usize) -> Option<Place> {
        let &(start, Place { file, offset }) = self.runs[..self.runs.partition_point(|run| run.0 <= at)].last()?;
        Some(Place { file, offset: self.files[file].text.floor_char_boundary(offset + at - start) })
    }

    /// The file and the bytes of its text for a range of the code, cut short if the range leaves that file.
    pub fn range(&self, code: Range<usize>) -> Option<(&SourceFile, Range<usize>)> {
        let start = self.place(code.start)?;
        let file = &self.files[start.file];
        let last = self.place(code.end.saturating_sub(1)).filter(|last| last.file == start.file && !code.is_empty());
        let end = last.map_or(start.offset, |last| file.text.ceil_char_boundary(last.offset + 1));
        Some((file, start.offset..end.max(start.offset)))
    }

    /// The line on which the character at this offset of the code was written.
    pub fn line(&self, at: usize) -> FileLine {
        let line = |place: Place| FileLine {
            file: self.files[place.file].path.display().to_string(),
            line: self.row(place).0,
        };
        self.place(at).map(line).unwrap_or_default()
    }

    /// The file, line and column of an offset in the code. Both count from 1, and columns count characters.
    pub fn locate(&self, at: usize) -> Option<(&Path, usize, usize)> {
        let place = self.place(at)?;
        let file = &self.files[place.file];
        let (line, start) = self.row(place);
        Some((&file.path, line, file.text[start..place.offset].chars().count() + 1))
    }

    /// The number of a place's line, and the offset at which that starts.
    fn row(&self, place: Place) -> (usize, usize) {
        let starts =
            |file: &SourceFile| [0].into_iter().chain(file.text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        let starts = &self.line_starts.get_or_init(|| self.files.iter().map(starts).collect())[place.file];
        let line = starts.partition_point(|&start| start <= place.offset);
        (line, starts[line - 1])
    }
}
