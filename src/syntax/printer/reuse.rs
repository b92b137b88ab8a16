//! Keeps the text of each statement, so that printing after a small edit mostly copies.

use super::stmt::Tail;
use super::{Last, Pending, Printer, Writer};
use crate::syntax::StmtId;

/// All that a statement's text depends on besides the statement: what follows it, and whether it is on one line.
type Setting = (Tail, bool, bool);

#[derive(Clone)]
pub(super) struct Kept {
    text: std::ops::Range<usize>,
    setting: Setting,
    last: Last,
    pending: Pending,
}

#[derive(Clone, Default)]
pub(super) struct Store {
    bytes: Vec<u8>,
    stmts: Vec<Option<Kept>>,
}

impl Printer {
    /// A printer that reuses the text of every statement that it has not been told to forget.
    pub fn reusing() -> Self {
        Self { store: Some(Store::default()), ..Self::default() }
    }

    /// Call this for a statement that has changed, and for each one around it.
    pub fn forget(&mut self, stmt: StmtId) {
        if let Some(kept) = self.store.as_mut().and_then(|store| store.stmts.get_mut(stmt.index())) {
            *kept = None;
        }
    }

    /// Forgets the statements from this index on. After a change of name or of layout, that is all of them.
    pub fn forget_from(&mut self, first: usize) {
        if let Some(store) = &mut self.store {
            store.stmts.truncate(first);
            if first == 0 {
                store.bytes.clear();
            }
        }
    }

    /// Starts again when the texts of old states take far more room than the text itself.
    pub(super) fn trim_store(&mut self) {
        if self.store.as_ref().is_some_and(|store| store.bytes.len() > 60 * self.text.len()) {
            self.forget_from(0);
        }
    }
}

impl Writer<'_> {
    /// Writes a statement with `write`, or as it was written before.
    pub(super) fn reuse(&mut self, stmt: StmtId, tail: Tail, is_last: bool, write: impl FnOnce(&mut Self)) {
        let setting = (tail, is_last, self.one_line);
        let Some(store) = self.printer.store.as_ref().filter(|_| self.origins.is_none()) else { return write(self) };
        if let Some(Some(kept)) = store.stmts.get(stmt.index()).cloned()
            && kept.setting == setting
        {
            self.separate(store.bytes[kept.text.start], None);
            let Printer { text, store, .. } = &mut *self.printer;
            text.extend_from_slice(store.as_ref().map_or(&[], |store| &store.bytes[kept.text]));
            (self.last, self.pending) = (kept.last, kept.pending);
            return;
        }
        let start = self.printer.text.len();
        write(self);
        let Printer { text, store: Some(store), .. } = &mut *self.printer else { return };
        let first = store.bytes.len();
        store.bytes.extend_from_slice(text[start..].trim_ascii_start());
        store.stmts.resize(store.stmts.len().max(stmt.index() + 1), None);
        store.stmts[stmt.index()] =
            Some(Kept { text: first..store.bytes.len(), setting, last: self.last, pending: self.pending });
    }
}
