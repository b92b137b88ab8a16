//! Prints a tree in as few characters as its names and styles allow.
//!
//! Only forms that the console is known to take are written. This file joins tokens; `stmt` and `expr` choose them.

mod expr;
mod reuse;
mod stmt;
pub mod style;

use rustc_hash::FxHashMap;

use super::lexer::is_name_byte;
use super::*;
use crate::fixed::Fixed;

/// Prints `tree` with the names that its variables have.
pub fn print(tree: &Tree) -> Vec<u8> {
    Printer::default().print(tree, Layout::default()).to_vec()
}

/// Choices that hold for a whole text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    /// Tokens that must be kept apart get a line break, not a space, wherever one is allowed.
    pub line_breaks: bool,
}

/// Where a token of the text came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    /// The offset at which it starts. It runs to the next origin.
    pub at: u32,
    /// The span of the innermost node around it that has one.
    pub span: Span,
    /// The variable that it names.
    pub var: Option<VarId>,
}

/// Prints many trees without allocating again.
#[derive(Clone, Default)]
pub struct Printer {
    text: Vec<u8>,
    numbers: FxHashMap<Fixed, Vec<Vec<u8>>>,
    /// For each string, once asked, whether it can be written as a name.
    is_name: Vec<Option<bool>>,
    store: Option<reuse::Store>,
}

impl Printer {
    /// The text of `tree`.
    pub fn print(&mut self, tree: &Tree, layout: Layout) -> &[u8] {
        self.run(tree, layout, None)
    }

    /// The text of `tree`, and the origin of each of its tokens.
    pub fn trace(&mut self, tree: &Tree, layout: Layout, origins: &mut Vec<Origin>) -> &[u8] {
        origins.clear();
        self.run(tree, layout, Some(origins))
    }

    fn run(&mut self, tree: &Tree, layout: Layout, origins: Option<&mut Vec<Origin>>) -> &[u8] {
        self.trim_store();
        self.text.clone_from(&tree.header);
        if self.store.is_none() {
            self.is_name.clear();
        }
        let mut writer = Writer {
            tree,
            has_env: tree.interned(ENV).is_some(),
            printer: self,
            layout,
            origins,
            span: Span::default(),
            last: Last::Mark,
            pending: Pending::Nothing,
            one_line: false,
            line_start: usize::MAX,
        };
        writer.block(Tree::ROOT, stmt::Tail::Free);
        &self.text
    }
}

/// What the last token was, as far as the next one cares.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Last {
    Mark,
    Keyword,
    Name,
    Zero,
    Decimal,
    Hexadecimal,
}

/// What still owns the current line.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pending {
    Nothing,
    /// A one-line `if` or `while`, which `end` and `until` close as well as a line break.
    Short,
    /// `?`, which only a line break closes.
    Print,
}

struct Writer<'a> {
    tree: &'a Tree,
    has_env: bool,
    printer: &'a mut Printer,
    layout: Layout,
    origins: Option<&'a mut Vec<Origin>>,
    span: Span,
    last: Last,
    pending: Pending,
    /// A line break here would end a one-line form too early.
    one_line: bool,
    /// Where the last compound assignment starts. It is kept on one line, but a break may come before it.
    line_start: usize,
}

impl Writer<'_> {
    /// Writes what must come between the last token and one that starts with `first`.
    #[inline]
    fn separate(&mut self, first: u8, var: Option<VarId>) {
        let text = &mut self.printer.text;
        if self.pending != Pending::Nothing {
            self.pending = Pending::Nothing;
            text.push(b'\n');
        } else {
            let is_numeric = first.is_ascii_digit() || first == b'.';
            let joins = match self.last {
                Last::Mark => text.last() == Some(&first) && matches!(first, b'-' | b'[' | b'.'),
                Last::Keyword | Last::Name => is_name_byte(first),
                Last::Zero => is_numeric || matches!(first, b'x' | b'X' | b'b' | b'B'),
                Last::Decimal => is_numeric,
                Last::Hexadecimal => is_numeric || first.is_ascii_hexdigit(),
            };
            if joins {
                text.push(if self.layout.line_breaks && (!self.one_line || text.len() == self.line_start) {
                    b'\n'
                } else {
                    b' '
                });
            }
        }
        if let Some(origins) = &mut self.origins {
            origins.push(Origin { at: text.len() as u32, span: self.span, var });
        }
    }

    #[inline]
    fn token(&mut self, token: &[u8], last: Last, var: Option<VarId>) {
        self.separate(token[0], var);
        match *token {
            [byte] => self.printer.text.push(byte),
            _ => self.printer.text.extend_from_slice(token),
        }
        self.last = last;
    }

    /// Writes a keyword or an operator.
    #[inline]
    fn word(&mut self, word: &str) {
        let word = word.as_bytes();
        self.token(word, if word[0].is_ascii_lowercase() { Last::Keyword } else { Last::Mark }, None);
    }

    /// Writes `end` or `until`.
    fn closer(&mut self, word: &str) {
        if self.pending == Pending::Short {
            self.pending = Pending::Nothing;
        }
        self.word(word);
    }

    fn name(&mut self, var: VarId) {
        self.token(self.tree.name(var), Last::Name, Some(var));
    }

    fn names(&mut self, vars: &[VarId]) {
        self.commas(vars, Self::name);
    }

    fn commas<T: Copy>(&mut self, items: &[T], mut write: impl FnMut(&mut Self, T)) {
        for (at, &item) in items.iter().enumerate() {
            if at > 0 {
                self.word(",");
            }
            write(self, item);
        }
    }

    fn on_one_line(&mut self, write: impl FnOnce(&mut Self)) {
        let before = std::mem::replace(&mut self.one_line, true);
        write(self);
        self.one_line = before;
    }

    /// Credits what `write` writes to `span`, unless that is empty.
    #[inline]
    fn within(&mut self, span: Span, write: impl FnOnce(&mut Self)) {
        let before = self.span;
        if !span.is_empty() {
            self.span = span;
        }
        write(self);
        self.span = before;
    }
}
