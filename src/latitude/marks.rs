//! Finds the comments that give latitude.

use std::ops::Range;

use logos::Logos;

use crate::syntax::lexer::Token;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    Range,
    Alt,
    AnyOrder,
    Interleave,
    End,
}

pub struct Mark<'a> {
    pub word: Word,
    pub argument: &'a [u8],
    /// The whole comment, which may hold other marks too.
    pub comment: Range<usize>,
}

/// The marks in order. A comment that starts with one may go on with more, or with a remark, each after `--`.
pub fn scan(code: &[u8]) -> Vec<Mark<'_>> {
    let mut marks = Vec::new();
    for (_, comment) in Token::lexer(code).spanned().filter(|(token, _)| *token == Ok(Token::Comment)) {
        let mut rest = &code[comment.clone()];
        while let Some(text) = rest.strip_prefix(b"--@") {
            let own;
            (own, rest) = text.split_at(text.windows(2).position(|pair| pair == b"--").unwrap_or(text.len()));
            let (word, argument) = own.split_at(own.iter().position(u8::is_ascii_whitespace).unwrap_or(own.len()));
            let word = match word {
                b"range" => Word::Range,
                b"alt" => Word::Alt,
                b"any-order" => Word::AnyOrder,
                b"interleave" => Word::Interleave,
                b"end" => Word::End,
                _ => break,
            };
            marks.push(Mark { word, argument: argument.trim_ascii(), comment: comment.clone() });
        }
    }
    marks
}
