//! Syntax errors, in words.

use std::ops::Range;

use lalrpop_util::ParseError;

use super::Span;
use super::lexer::{LexError, Token};
use super::one_line::Spanned;
use crate::p8scii;

/// Why some code is not PICO-8 Lua, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub span: Span,
    pub message: String,
}

impl Error {
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Self { span, message: message.into() }
    }

    pub(super) fn lexing(error: LexError, at: Range<usize>) -> Self {
        let message = match error {
            LexError::StrayCharacter => "this character has no meaning outside a string or a comment",
            LexError::UnfinishedString => "this string is never closed",
            LexError::UnfinishedComment => "this comment is never closed",
        };
        Self::new(Span::new(at.start, at.end), message)
    }
}

pub(super) fn explain(error: ParseError<usize, Token, Error>, code: &[u8], tokens: &[Spanned]) -> Error {
    let (span, found, expected) = match error {
        ParseError::User { error } => return error,
        ParseError::UnrecognizedEof { location, expected } => {
            if let Some((start, _, end)) = unclosed_block(tokens).filter(|_| offers(&expected, "end")) {
                let opener = p8scii::decode(&code[start..end]);
                return Error::new(
                    Span::new(start, end),
                    format!("expected `end` for this `{opener}`, but the code ends"),
                );
            }
            (Span::new(location, location), "the end of the code".to_owned(), expected)
        }
        ParseError::UnrecognizedToken { token, expected } => {
            (Span::new(token.0, token.2), describe(token, code), expected)
        }
        ParseError::ExtraToken { token } => (Span::new(token.0, token.2), describe(token, code), Vec::new()),
        ParseError::InvalidToken { location } => {
            (Span::new(location, location), "something else".to_owned(), Vec::new())
        }
    };
    Error::new(span, format!("expected {}, found {found}", wanted(&expected)))
}

fn describe((start, token, end): Spanned, code: &[u8]) -> String {
    match token {
        _ if start == end => "the end of the line".to_owned(),
        Token::Str => "a string".to_owned(),
        _ => format!("`{}`", p8scii::decode(&code[start..end])),
    }
}

fn offers(expected: &[String], terminal: &str) -> bool {
    expected.iter().any(|name| name.trim_matches('"') == terminal)
}

/// The most telling of the things that the parser would have taken.
fn wanted(expected: &[String]) -> String {
    let has = |terminal: &str| offers(expected, terminal);
    if has("compound") && !has("if") {
        return "`=` or a call's arguments".to_owned();
    }
    let mut words = Vec::new();
    if has("number") {
        words.push("a value".to_owned());
    } else if has("if") {
        words.push("a statement".to_owned());
    } else if has("name") {
        words.push("a name".to_owned());
    }
    let marks = ["then", "do", "in", "=", ",", ")", "]", "}", "::", "end", "until"];
    let is_telling = |mark: &&str| has(mark) && !(has("if") && matches!(*mark, "do" | "," | "::" | "="));
    words.extend(marks.into_iter().filter(is_telling).map(|mark| format!("`{mark}`")));
    match words.as_slice() {
        [] if has("(") || has("call") => "`(`".to_owned(),
        [] => "a statement".to_owned(),
        _ => words.join(" or "),
    }
}

/// The innermost written `function`, `if` or `do` that has no `end`.
fn unclosed_block(tokens: &[Spanned]) -> Option<Spanned> {
    let mut open = Vec::new();
    for &spanned in tokens {
        match spanned.1 {
            Token::Function | Token::If | Token::Do => open.push(spanned),
            Token::End => _ = open.pop(),
            _ => {}
        }
    }
    open.into_iter().rfind(|&(start, _, end)| start < end)
}
