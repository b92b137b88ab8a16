//! Edits to a source that keep the way back to it.

use std::ops::Range;

use super::error;
use crate::BuildError;

/// Edited code, with the offset in the source that each character stands for.
#[derive(Clone, Default)]
pub struct Text {
    pub code: Vec<u8>,
    pub offsets: Vec<usize>,
}

impl Text {
    pub fn of(code: &[u8]) -> Self {
        Self { code: code.to_vec(), offsets: (0..code.len()).collect() }
    }

    pub fn copy(&mut self, from: &Self, range: Range<usize>) {
        self.code.extend(&from.code[range.clone()]);
        self.offsets.extend(&from.offsets[range]);
    }

    pub fn insert(&mut self, code: impl AsRef<[u8]>, offset: usize) {
        self.code.extend(code.as_ref());
        self.offsets.resize(self.code.len(), offset);
    }

    /// The same error, about the source.
    pub fn traced(&self, BuildError { span, message }: BuildError) -> BuildError {
        let offset = |at: u32| self.offsets.get(at as usize).or(self.offsets.last()).copied().unwrap_or(0);
        let start = offset(span.start);
        error(start..start.max(offset(span.end.saturating_sub(1))) + 1, message)
    }
}
