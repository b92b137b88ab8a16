//! The comments that ask for something to be kept: `--@keep`, and shrinko8's `--$keep:` and `--$preserve:`.
//!
//! `--@keep TEXT` keeps the comment `--TEXT`. `--@keep-names A, *.B` keeps the variable `A` and the field `B`.

use logos::Logos;

use super::lexer::Token;
use super::{Naming, Tree, Var, VarKind};

pub(super) fn apply(tree: &mut Tree, code: &[u8]) {
    let comments = Token::lexer(code).spanned().filter(|(token, _)| *token == Ok(Token::Comment));
    for (_, span) in comments {
        let comment = &code[span.start + 2..span.end];
        let text = comment.strip_prefix(b"[[").and_then(|long| long.strip_suffix(b"]]")).unwrap_or(comment);
        let after =
            |marks: &[&str]| marks.iter().find_map(|mark| text.trim_ascii_start().strip_prefix(mark.as_bytes()));
        if let Some(names) = after(&["@keep-names", "$preserve:"]) {
            names.split(|&byte| byte == b',' || byte.is_ascii_whitespace()).for_each(|pattern| pin(tree, pattern));
        } else if let Some(kept) = after(&["@keep", "$keep:"]) {
            for line in kept.split(|&byte| byte == b'\n') {
                // Without a space, a line that starts with a bracket would open a long comment.
                let line = line.trim_ascii();
                let dashes: &[u8] = if line.starts_with(b"[") { b"-- " } else { b"--" };
                tree.header.extend([dashes, line, b"\n"].concat());
            }
        }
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
