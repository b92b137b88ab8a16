//! Finds the lines of a source that name other files.

use std::ops::Range;
use std::path::PathBuf;

use super::Problem;

#[derive(Debug, PartialEq, Eq)]
pub enum Directive {
    /// `#include FILE` or `#include FILE:TAB`
    Include { path: PathBuf, tab: Option<usize> },
    /// `--@sprites FILE.png [X Y]`
    Sprites { path: PathBuf, x: usize, y: usize },
}

/// Each directive outside strings and long comments, with its range in `text`.
pub fn scan(text: &str) -> Vec<(Range<usize>, Result<Directive, Problem>)> {
    let bytes = text.as_bytes();
    let line_end = |from: usize| text[from..].find('\n').map_or(text.len(), |len| from + len);
    let (mut found, mut at, mut starts_line) = (Vec::new(), 0, true);
    while at < bytes.len() {
        let start = at;
        at = match bytes[at..] {
            [b'-', b'-', ..] => long_bracket_end(text, at + 2).unwrap_or_else(|| {
                let line = start..line_end(start);
                found.extend(argument(&text[line.clone()], "--@sprites").map(|rest| (line.clone(), sprites(rest))));
                line.end
            }),
            [b'/', b'/', ..] => line_end(at),
            [b'[', ..] => long_bracket_end(text, at).unwrap_or(at + 1),
            [b'"' | b'\'', ..] => string_end(bytes, at),
            [b'#', ..] if starts_line => match argument(&text[at..line_end(at)], "#include") {
                Some(rest) => {
                    found.push((at..line_end(at), include(rest)));
                    line_end(at)
                }
                None => at + 1,
            },
            _ => at + 1,
        };
        starts_line = bytes[start] == b'\n' || starts_line && bytes[start].is_ascii_whitespace();
    }
    found
}

/// What follows `keyword`, if the line starts with that word.
fn argument<'a>(line: &'a str, keyword: &str) -> Option<&'a str> {
    let (head, rest) = line.split_at_checked(keyword.len())?;
    (head.eq_ignore_ascii_case(keyword) && rest.chars().next().is_none_or(char::is_whitespace)).then_some(rest)
}

fn long_bracket_end(text: &str, at: usize) -> Option<usize> {
    let after = text[at..].strip_prefix('[')?;
    let level = &after[..after.len() - after.trim_start_matches('=').len()];
    let body = after[level.len()..].strip_prefix('[')?;
    let close = format!("]{level}]");
    Some(body.find(&close).map_or(text.len(), |len| text.len() - body.len() + len + close.len()))
}

fn string_end(bytes: &[u8], start: usize) -> usize {
    let mut at = start + 1;
    while at < bytes.len() && bytes[at] != b'\n' {
        if bytes[at] == bytes[start] {
            return at + 1;
        }
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    at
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
