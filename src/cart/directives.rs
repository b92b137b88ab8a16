//! Finds the lines of a source that name other files.

use std::ops::Range;
use std::path::PathBuf;

use logos::Logos;

use super::Problem;
use crate::syntax::lexer::Token;

#[derive(Debug, PartialEq, Eq)]
pub enum Directive {
    /// `#include FILE` or `#include FILE:TAB`
    Include { path: PathBuf, tab: Option<usize> },
    /// `--@sprites FILE.png [X Y]`
    Sprites { path: PathBuf, x: usize, y: usize },
}

/// Each directive outside strings and long comments, with its range in `text`.
pub fn scan(text: &str) -> Vec<(Range<usize>, Result<Directive, Problem>)> {
    // To the lexer every byte past ASCII is a letter, so it splits UTF-8 as it would split the same text in P8SCII.
    let mut lexer = Token::lexer(text.as_bytes());
    let (mut found, mut starts_line) = (Vec::new(), true);
    while let Some(token) = lexer.next() {
        let start = lexer.span().start;
        match token {
            Ok(Token::Comment) => {
                found.extend(argument(&text[lexer.span()], "--@sprites").map(|rest| (lexer.span(), sprites(rest))));
            }
            Ok(Token::Hash) if starts_line => {
                let line = text[start..].split('\n').next().unwrap_or_default();
                if let Some(rest) = argument(line, "#include") {
                    lexer.bump(line.len() - 1);
                    found.push((lexer.span(), include(rest)));
                }
            }
            _ => {}
        }
        starts_line = token == Ok(Token::Newline);
    }
    found
}

/// What follows `keyword`, if the line starts with that word.
fn argument<'a>(line: &'a str, keyword: &str) -> Option<&'a str> {
    let (head, rest) = line.split_at_checked(keyword.len())?;
    (head.eq_ignore_ascii_case(keyword) && rest.chars().next().is_none_or(char::is_whitespace)).then_some(rest)
}

fn without_comment(rest: &str) -> &str {
    rest.split_once(" --").map_or(rest, |(before, _)| before).trim()
}

fn path(name: &str) -> Option<PathBuf> {
    let name = name.trim().trim_matches('"');
    (!name.is_empty()).then(|| name.replace('\\', "/").into())
}

fn include(rest: &str) -> Result<Directive, Problem> {
    let rest = without_comment(rest);
    let tabbed = rest.rsplit_once(':').filter(|(_, tab)| tab.len() == 1);
    let tabbed = tabbed.and_then(|(name, tab)| Some((name, usize::from_str_radix(tab, 16).ok()?)));
    let path = path(tabbed.map_or(rest, |(name, _)| name)).ok_or(Problem::BadDirective("#include FILE"))?;
    Ok(Directive::Include { path, tab: tabbed.map(|(_, tab)| tab) })
}

fn sprites(rest: &str) -> Result<Directive, Problem> {
    fn last_number(text: &str) -> Option<(&str, usize)> {
        let (before, word) = text.trim_end().rsplit_once(char::is_whitespace)?;
        Some((before, word.parse::<u16>().ok()?.into()))
    }
    let rest = without_comment(rest);
    let placed = last_number(rest).and_then(|(before, y)| last_number(before).map(|(name, x)| (name, x, y)));
    let (name, x, y) = placed.unwrap_or((rest, 0, 0));
    let path = path(name).filter(|path| path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("png")));
    Ok(Directive::Sprites { path: path.ok_or(Problem::BadDirective("--@sprites FILE.png [X Y]"))?, x, y })
}
