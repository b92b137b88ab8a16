//! Finds the strings of the source within one that the compiler joined from several.

use std::ops::Range;

use logos::Logos;

use crate::syntax::lexer::Token;

/// A shorter text could be found by chance.
const SHORTEST: usize = 3;

/// The quoted strings of a source.
pub struct Strings<'a> {
    code: &'a [u8],
    /// What is between the quotes of each, in order.
    texts: Vec<Range<usize>>,
}

impl<'a> Strings<'a> {
    pub fn of(code: &'a [u8]) -> Self {
        let strings =
            Token::lexer(code).spanned().filter(|(token, span)| *token == Ok(Token::Str) && code[span.start] != b'[');
        Self { code, texts: strings.map(|(_, span)| span.start + 1..span.end - 1).collect() }
    }

    /// Cuts `string`, which came from the source's offset `at`, where each later string of the source starts in it.
    /// Gives the range of each piece, with the offset that it came from.
    pub fn split(&self, string: &[u8], at: usize) -> Vec<(Range<usize>, usize)> {
        let (mut pieces, mut done) = (vec![(0..string.len(), at)], 0);
        for (index, range) in self.texts[self.texts.partition_point(|text| text.start < at)..].iter().enumerate() {
            let text = &self.code[range.clone()];
            let find = || string[done..].windows(text.len()).position(|window| window == text);
            let Some(start) = (text.len() >= SHORTEST).then(find).flatten() else { break };
            if index > 0 {
                // The control codes that place a text come just before it.
                pieces[index - 1].0.end = done;
                pieces.push((done..string.len(), range.start));
            }
            done += start + text.len();
        }
        pieces
    }
}
