//! The comments that ask for something to be kept: `--@keep`, and shrinko8's `--$keep:` and `--$preserve:`.
//!
//! `--@keep TEXT` keeps the comment `--TEXT`, and so does `--TEXT --@keep`. A bare `--@keep` keeps the first name on
//! its line or, on a line of its own, the next line's comment or first name. `--@keep-names A, *.B` keeps the variable
//! `A` and the field `B`.

use logos::Logos;

use super::lexer::Token;
use super::{Naming, Tree, Var, VarKind};

pub(super) fn apply(tree: &mut Tree, code: &[u8]) {
    let tokens: Vec<_> =
        Token::lexer(code).spanned().filter_map(|(token, span)| Some((token.ok()?, &code[span]))).collect();
    let lines: Vec<&[(Token, &[u8])]> = tokens.split(|&(token, _)| token == Token::Newline).collect();
    for (at, line) in lines.iter().enumerate() {
        for text in line.iter().filter_map(comment_text) {
            let after = |marks: &[&str]| marks.iter().find_map(|mark| text.strip_prefix(mark.as_bytes()));
            if let Some(names) = after(&["@keep-names", "$preserve:"]) {
                names.split(|&byte| byte == b',' || byte.is_ascii_whitespace()).for_each(|pattern| pin(tree, pattern));
            } else if text == b"@keep" {
                keep_line(tree, if line.len() > 1 { line } else { lines.get(at + 1).copied().unwrap_or_default() });
            } else if let Some(kept) = after(&["@keep", "$keep:"]).or(text.strip_suffix(b"--@keep")) {
                keep_comment(tree, kept);
            }
        }
    }
}

fn comment_text<'a>(&(token, text): &(Token, &'a [u8])) -> Option<&'a [u8]> {
    let text = text.get(2..).filter(|_| token == Token::Comment)?;
    Some(text.strip_prefix(b"[[").and_then(|long| long.strip_suffix(b"]]")).unwrap_or(text).trim_ascii())
}

/// Keeps the comment that a line starts with, or else its first name.
fn keep_line(tree: &mut Tree, line: &[(Token, &[u8])]) {
    if let Some(text) = line.first().and_then(comment_text) {
        keep_comment(tree, text);
    } else if let Some((_, name)) = line.iter().find(|(token, _)| *token == Token::Name) {
        pin(tree, name);
    }
}

fn keep_comment(tree: &mut Tree, text: &[u8]) {
    for line in text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii) {
        // Without a space, a bracket would open a long comment and `>8` would start a tab.
        let dashes: &[u8] = if line.starts_with(b"[") || line.starts_with(b">") { b"-- " } else { b"--" };
        tree.header.extend([dashes, line, b"\n"].concat());
    }
}

/// Pins the variables that `pattern` names. A field is pinned by a key variable of its name.
fn pin(tree: &mut Tree, pattern: &[u8]) {
    if let Some(dot) = pattern.iter().rposition(|&byte| byte == b'.') {
        let name = tree.intern(&pattern[dot + 1..]);
        tree.add_var(Var { name, kind: VarKind::Key, naming: Naming::Kept });
        return;
    }
    for var in tree.vars() {
        let is_variable = matches!(tree[var].kind, VarKind::Global | VarKind::Local);
        if is_variable && (tree.name(var) == pattern || pattern == b"*" && tree[var].kind == VarKind::Global) {
            tree.set_var(var, Var { naming: Naming::Kept, ..tree[var] });
        }
    }
}
