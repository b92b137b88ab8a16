//! Syntax errors, in words.

use std::ops::Range;

use lalrpop_util::ParseError;
use logos::Logos;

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
    let cause = foreign_form(span, code, tokens).map(|cause| format!("; {cause}")).unwrap_or_default();
    Error::new(span, format!("expected {}, found {found}{cause}", wanted(&expected)))
}

/// Names the habit from another Lua that stopped the parser, going by the token at `span` and the one before it.
fn foreign_form(span: Span, code: &[u8], tokens: &[Spanned]) -> Option<String> {
    let at = tokens.partition_point(|token| token.0 < span.range().start);
    tokens.iter().enumerate().skip(at.saturating_sub(1)).take(2).find_map(|(at, &(start, token, end))| {
        let (text, small) = (&code[start..end], code[start..end].to_ascii_lowercase());
        let follows_number = tokens[..at].last().is_some_and(|before| (before.1, before.2) == (Token::Number, start));
        if token == Token::Name && Token::lexer(&small).next() != Some(Ok(Token::Name)) {
            Some(not_in_capitals(&p8scii::decode(text)))
        } else if follows_number && small.strip_prefix(b"e").is_some_and(|rest| rest.iter().all(u8::is_ascii_digit)) {
            Some("the console's numbers have no exponent".to_owned())
        } else {
            code[start..].starts_with(b"<const>").then(|| "the console has no `<const>`".to_owned())
        }
    })
}

/// What to say of a word that the console knows only in small letters.
pub fn not_in_capitals(word: &str) -> String {
    format!("the console reads a file's capitals as other letters, so `{word}` is not `{}`", word.to_ascii_lowercase())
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
