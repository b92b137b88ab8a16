//! Metatables, and indexing through them.

use super::*;

impl Solver<'_> {
    /// The metatables of the tables among `value`.
    pub(super) fn metatables(&mut self, value: Value) -> Value {
        self.gather(value, |this, table| match this.table(table).meta {
            Set::EMPTY => Value::NEVER,
            objects => Value { objects, ..Value::plain(Kinds::TABLE) },
        })
    }

    pub(super) fn set_metatable(&mut self, table: u32, meta: Value) {
        let TableFacts { meta: before, stamp, .. } = self.out.tables[table as usize];
        let grown = self.out.sets.union(before, meta.objects);
        if grown != before {
            self.out.tables[table as usize].meta = grown;
            self.touch(stamp);
            self.calls_changed = true;
        }
        self.each_table(meta, |this, meta| this.mark(meta, |table| &mut table.is_metatable));
        if table == GLOBALS {
            self.open_globals();
        }
    }

    /// A field of the metatables of `value`.
    pub(super) fn meta_field(&mut self, value: Value, name: &str) -> Value {
        let metatables = self.metatables(value);
        if metatables.objects.is_empty() {
            return Value::NEVER;
        }
        let key = Value::object(Object::Name(self.string(name.as_bytes())));
        self.gather(metatables, |this, meta| this.get(meta, key)).without(Kinds::NIL)
    }

    /// Visits the tables among `object`, and those that a chain of `__index` or `__newindex` tables leads to while
    /// `visit` says to go on. Returns the handlers met that are functions, with the tables that have them.
    fn follow(
        &mut self,
        object: Value,
        name: &str,
        mut visit: impl FnMut(&mut Self, u32) -> bool,
    ) -> Vec<(Value, Value)> {
        let (mut handlers, mut seen, mut level) = (Vec::new(), Set::EMPTY, object);
        // A whole level of the chain is looked up at once, since many tables share their metatables.
        while level.may_be(Kinds::TABLE) && self.out.sets.union(seen, level.objects) != seen {
            seen = self.out.sets.union(seen, level.objects);
            let owners =
                self.gather(level, |this, table| match visit(this, table) && !this.table(table).meta.is_empty() {
                    true => Value::object(Object::Table(table)),
                    false => Value::NEVER,
                });
            level = self.meta_field(owners, name);
            self.each_table(level, |this, table| this.out.tables[table as usize].is_inherited = true);
            handlers.extend(level.may_be(Kinds::FUNCTION | Kinds::STRING).then_some((level, owners)));
        }
        handlers
    }

    pub(super) fn index(&mut self, object: Value, key: Value) -> Value {
        let mut found = self.character(object);
        let handlers = self.follow(object, "__index", |this, table| {
            let value = this.get(table, key);
            found = this.join(found, value);
            value.may_be(Kinds::NIL)
        });
        for (handler, owner) in handlers {
            let character = self.character(handler);
            let value = self.call_indirectly(handler, &Many::of(&[owner, key])).get(0).or(character.kinds);
            found = self.join(found, value);
        }
        found
    }

    pub(super) fn set_index(&mut self, object: Value, key: Value, value: Value) {
        let handlers = self.follow(object, "__newindex", |this, table| {
            this.put(table, key, value);
            if !this.table(table).meta.is_empty() {
                // Whether the key is there decides whether `__newindex` is asked.
                this.get(table, key);
            }
            true
        });
        for (handler, owner) in handlers {
            self.call_indirectly(handler, &Many::of(&[owner, key, value]));
        }
    }
}
