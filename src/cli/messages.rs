//! What the terminal is told. Text from a cart or a path passes through [`printable`] on its way.

use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::ops::Range;
use std::path::Path;

use anstream::{AutoStream, ColorChoice};
use codespan_reporting::diagnostic::{Diagnostic, Label, Severity};
use codespan_reporting::files::SimpleFile;
use codespan_reporting::term::{self, termcolor::Buffer};
use kilocart::cart::{self, Cart, SourceFile};

/// How much of a long line is shown on each side of a fault. A golfed cart may be a single line.
const CONTEXT: usize = 100;

/// A message for standard error, perhaps with the line of source that it is about.
#[derive(Debug)]
pub struct Message {
    text: String,
    excerpt: Option<Box<(SourceFile, Range<usize>)>>,
    notes: Vec<String>,
}

/// Bad input or usage, which ends a command.
pub type Failure = Message;

impl Message {
    pub fn new(text: impl ToString) -> Self {
        Self { text: text.to_string(), excerpt: None, notes: Vec::new() }
    }

    /// A message about a whole file.
    pub fn about(path: &Path, text: impl Display) -> Self {
        Self::new(format!("{}: {text}", path.display()))
    }

    /// A message about a range of a cart's code.
    pub fn at(cart: &Cart, code: Range<usize>, text: impl ToString) -> Self {
        let excerpt = cart.sources.range(code).map(|(file, range)| Box::new((file.clone(), range)));
        Self { excerpt, ..Self::new(text) }
    }

    pub fn with_note(mut self, note: impl ToString) -> Self {
        self.notes.push(note.to_string());
        self
    }

    /// Shows it as an error.
    pub fn report(&self) {
        self.show(Severity::Error);
    }

    /// Shows it as a warning.
    pub fn warn(&self) {
        self.show(Severity::Warning);
    }

    /// Shows it as a suggestion.
    pub fn suggest(&self) {
        self.show(Severity::Help);
    }

    fn show(&self, severity: Severity) {
        let mut diagnostic = Diagnostic::new(severity)
            .with_message(printable(&self.text))
            .with_notes_iter(self.notes.iter().map(|note| printable(note)));
        let mut file = SimpleFile::new(String::new(), String::new());
        if let Some((source, range)) = self.excerpt.as_deref() {
            let name = printable(&source.path.display().to_string());
            let (before, rest) = source.text.split_at(range.start.min(source.text.len()));
            let (line, rest) =
                (before.rsplit('\n').next().unwrap_or_default(), rest.lines().next().unwrap_or_default());
            let (fault, after) = rest.split_at(rest.floor_char_boundary(range.len().min(CONTEXT)));
            let (row, column) = (before.matches('\n').count(), line.chars().count());
            let lead = if column > 2 * CONTEXT {
                diagnostic.notes.insert(0, format!("the line is shown from column {}", column - CONTEXT + 1));
                printable(&line.chars().skip(column - CONTEXT).collect::<String>())
            } else {
                printable(line)
            };
            let (fault, after) = (printable(fault), printable(&after.chars().take(CONTEXT).collect::<String>()));
            let start = row + lead.len();
            diagnostic.labels.push(Label::primary((), start..start + fault.len()));
            file = SimpleFile::new(name, "\n".repeat(row) + &lead + &fault + &after);
        }
        let stderr = std::io::stderr();
        let mut buffer =
            if AutoStream::choice(&stderr) == ColorChoice::Never { Buffer::no_color() } else { Buffer::ansi() };
        // With standard error gone, there is nowhere left to say so.
        _ = term::emit_to_write_style(&mut buffer, &term::Config::default(), &file, &diagnostic);
        _ = AutoStream::auto(stderr).write_all(buffer.as_slice());
    }
}

impl From<cart::Error> for Message {
    fn from(error: cart::Error) -> Self {
        Self { text: error.to_string(), excerpt: error.excerpt, notes: Vec::new() }
    }
}

/// Whether a character could command a terminal or reorder a line.
fn is_unsafe(ch: char) -> bool {
    ch.is_control() && !matches!(ch, '\n' | '\t') || matches!(ch, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The text with a replacement for each unsafe character.
pub fn printable(text: &str) -> String {
    text.replace(is_unsafe, "\u{fffd}")
}

/// Writes a line to standard output. A reader that has gone away is no error.
pub fn print(text: impl AsRef<str>) -> Result<(), Failure> {
    write_line(&printable(text.as_ref()))
}

/// Writes one JSON object to standard output.
pub fn print_json(value: &impl serde::Serialize) -> Result<(), Failure> {
    let mut json = String::new();
    // JSON itself escapes only the controls below the space. The others can be nowhere but in a string.
    for ch in serde_json::to_string_pretty(value).map_err(Failure::new)?.chars() {
        if is_unsafe(ch) { json += &format!("\\u{:04x}", u32::from(ch)) } else { json.push(ch) }
    }
    write_line(&json)
}

fn write_line(line: &str) -> Result<(), Failure> {
    match writeln!(std::io::stdout().lock(), "{line}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::new(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}
