//! The comments that ask for something to be kept: `--@keep`, and shrinko8's `--$keep:` and `--$preserve:`.
//!
//! `--@keep TEXT` keeps the comment `--TEXT`, and so does `--TEXT --@keep`. A bare `--@keep` keeps the first name on
//! its line or, on a line of its own, the next line's comment or first name. `--@keep-names A, *.B` keeps the variable
//! `A` and the field `B`; there `*` stands for any letters, and a later `!PATTERN` takes names back.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use logos::Logos;

use super::lexer::Token;
use super::{Naming, Tree, Var, VarKind};

type Lexeme<'a> = (Token, &'a [u8]);

/// A name, with what stands before its dot if it is a field.
type Mention<'a> = (Option<&'a [u8]>, &'a [u8]);

#[derive(Default)]
struct Pins<'a> {
    /// Named in full, which keeps locals too.
    variables: BTreeSet<&'a [u8]>,
    globals: BTreeSet<&'a [u8]>,
    fields: BTreeSet<&'a [u8]>,
}

pub(super) fn apply(tree: &mut Tree, code: &[u8]) {
    let tokens: Vec<Lexeme> =
        Token::lexer(code).spanned().filter_map(|(token, span)| Some((token.ok()?, &code[span]))).collect();
    let lines: Vec<&[Lexeme]> = tokens.split(|&(token, _)| token == Token::Newline).collect();
    let (mut pins, mentions) = (Pins::default(), LazyCell::new(|| mentions(&tokens)));
    for (at, line) in lines.iter().enumerate() {
        for text in line.iter().filter_map(comment_text) {
            let after = |marks: &[&str]| marks.iter().find_map(|mark| text.strip_prefix(mark.as_bytes()));
            if let Some(names) = after(&["@keep-names", "$preserve:"]) {
                for pattern in names.split(|&byte| byte == b',' || byte.is_ascii_whitespace()) {
                    pins.follow(pattern, &mentions);
                }
            } else if text == b"@keep" {
                let line = if line.len() > 1 { line } else { lines.get(at + 1).copied().unwrap_or_default() };
                match line.first().and_then(comment_text) {
                    Some(comment) => keep_comment(tree, comment),
                    None => pins.variables.extend(line.iter().find(|it| it.0 == Token::Name).map(|it| it.1)),
                }
            } else if let Some(kept) = after(&["@keep", "$keep:"]).or(text.strip_suffix(b"--@keep")) {
                keep_comment(tree, kept);
            }
        }
    }
    pins.mark(tree);
}

fn comment_text<'a>(&(token, text): &Lexeme<'a>) -> Option<&'a [u8]> {
    let text = text.get(2..).filter(|_| token == Token::Comment)?;
    Some(text.strip_prefix(b"[[").and_then(|long| long.strip_suffix(b"]]")).unwrap_or(text).trim_ascii())
}

fn keep_comment(tree: &mut Tree, text: &[u8]) {
    for line in text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii) {
        // Without a space, a bracket would open a long comment and `>8` would start a tab.
        let dashes: &[u8] = if line.starts_with(b"[") || line.starts_with(b">") { b"-- " } else { b"--" };
        tree.header.extend([dashes, line, b"\n"].concat());
    }
}

fn mentions<'a>(tokens: &[Lexeme<'a>]) -> BTreeSet<Mention<'a>> {
    let mention = |at: usize| match tokens[..at] {
        [.., (_, owner), (Token::Dot | Token::Colon, _)] => (Some(owner), tokens[at].1),
        _ => (None, tokens[at].1),
    };
    (0..tokens.len()).filter(|&at| tokens[at].0 == Token::Name).map(mention).collect()
}

/// Whether `text` is `pattern` with any letters for each `*`.
fn fits(pattern: &[u8], text: &[u8]) -> bool {
    let mut parts = pattern.split(|&byte| byte == b'*');
    let Some(rest) = parts.next().and_then(|first| text.strip_prefix(first)) else { return false };
    let Some(last) = parts.next_back() else { return rest.is_empty() };
    let skip_past = |rest: &[u8], part: &[u8]| (0..=rest.len()).find(|&at| rest[at..].starts_with(part));
    let rest = parts.try_fold(rest, |rest, part| Some(&rest[skip_past(rest, part)? + part.len()..]));
    rest.is_some_and(|rest| rest.ends_with(last))
}

impl<'a> Pins<'a> {
    fn follow(&mut self, pattern: &'a [u8], mentions: &BTreeSet<Mention<'a>>) {
        let (keeps, pattern) = pattern.strip_prefix(b"!").map_or((true, pattern), |rest| (false, rest));
        let (table, name) = match pattern.iter().rposition(|&byte| byte == b'.') {
            Some(dot) => (Some(&pattern[..dot]), &pattern[dot + 1..]),
            None => (None, pattern),
        };
        let is_wild = name.contains(&b'*');
        let mut set = |name: &'a [u8]| match (table, keeps) {
            (Some(_), true) => _ = self.fields.insert(name),
            (Some(_), false) => _ = self.fields.remove(name),
            (None, true) if is_wild => _ = self.globals.insert(name),
            (None, true) => _ = self.variables.insert(name),
            (None, false) => _ = self.globals.remove(name) | self.variables.remove(name),
        };
        if !is_wild {
            return set(name);
        }
        // A field of a constructor has nothing before it, and only `*` fits that.
        let is_in_table = |owner: Option<&[u8]>| table.is_none_or(|table| fits(table, owner.unwrap_or_default()));
        mentions.iter().filter(|it| is_in_table(it.0) && fits(name, it.1)).for_each(|it| set(it.1));
    }

    /// A field is pinned by a key variable of its name.
    fn mark(self, tree: &mut Tree) {
        for var in tree.vars() {
            let (name, kind) = (tree.name(var), tree[var].kind);
            let is_named = matches!(kind, VarKind::Global | VarKind::Local) && self.variables.contains(name);
            if is_named || kind == VarKind::Global && self.globals.contains(name) {
                tree.set_var(var, Var { naming: Naming::Kept, ..tree[var] });
            }
        }
        for field in self.fields {
            let name = tree.intern(field);
            tree.add_var(Var { name, kind: VarKind::Key, naming: Naming::Kept });
        }
    }
}
