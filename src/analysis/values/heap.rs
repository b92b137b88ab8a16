//! Tables: what is known of each, constructors and raw access.

use smallvec::SmallVec;

use super::*;
use crate::fixed::Fixed;

/// A constructor with at most this many positions has a cell for each.
const SLOTS: usize = 8;

/// A computed key that may be more constant strings than this is not followed field by field.
const MOST_KEYS: usize = 10;

#[derive(Clone, Copy, Debug)]
pub struct FieldFacts {
    /// A `Name` or a `Key`.
    pub key: Object,
    pub is_read: bool,
    pub is_written: bool,
    /// The constructor sets it.
    is_given: bool,
    pub(super) cell: CellId,
}

/// What is known of all the tables made in one place.
#[derive(Clone, Debug, Default)]
pub struct TableFacts {
    pub index: u32,
    /// The constructor or call that makes them. The table of globals has none, nor has one that many calls make.
    pub site: Option<ExprId>,
    pub fields: Vec<FieldFacts>,
    /// How many positions are filled when one is made.
    pub length: usize,
    pub meta: Set,
    pub is_metatable: bool,
    /// Indexing another table can reach it, through `__index` or `__newindex`.
    pub is_inherited: bool,
    /// `pairs`, `next` or `pal` walks its keys.
    pub is_iterated: bool,
    /// It is indexed by strings that are made at run time and may spell names.
    pub has_wild_keys: bool,
    /// It is used as a list, or indexed by something other than a constant string or a numeral.
    pub has_items: bool,
    /// The constant strings among those of its computed keys that may be too many to follow one by one.
    pub loose_keys: Set,
    /// Its length is asked for, by `#` or by a builtin.
    pub is_measured: bool,
    /// Its length may change.
    pub is_resized: bool,
    /// Its positions may empty or shift.
    pub is_shifted: bool,
    /// It may have keys other than 1, 2, 3 and so on without a gap.
    pub is_irregular: bool,
    slots: SmallVec<[CellId; 4]>,
    /// The values under keys that are not strings, the values under built strings, and those two kinds of key.
    items: CellId,
    wild: CellId,
    keys: CellId,
    /// The values that may be stored other than in the first `length` positions, and nil if those may have gaps.
    pub(super) strays: CellId,
    /// Changes whenever a fact above does.
    pub(super) stamp: CellId,
}

impl TableFacts {
    pub fn field(&self, key: Object) -> Option<&FieldFacts> {
        self.fields.iter().find(|field| field.key == key)
    }

    pub fn has_field(&self, key: Object) -> bool {
        self.field(key).is_some()
    }

    /// Whether only code that names a field can tell that it is there.
    pub fn hides_its_keys(&self) -> bool {
        !self.is_iterated
            && !self.has_wild_keys
            && self.loose_keys.is_empty()
            && !self.is_metatable
            && self.site.is_some()
    }

    fn has_position(&self, positions: Range) -> bool {
        positions.is_whole() && positions.is_within(1, self.length as i32 + 1)
    }
}

impl Solver<'_> {
    pub(super) fn new_table(&mut self, site: Option<ExprId>) -> u32 {
        let index = self.out.tables.len() as u32;
        let [items, wild, keys, strays, stamp] = [(); 5].map(|()| self.new_cell());
        self.out.tables.push(TableFacts { index, site, items, wild, keys, strays, stamp, ..Default::default() });
        index
    }

    /// The table made at `site`, which starts with `length` positions filled.
    pub(super) fn table_at(&mut self, site: ExprId, length: usize) -> u32 {
        if let Some(&known) = self.table_at.get(&site) {
            return known;
        }
        let index = self.new_table((site.index() < self.tree.expr_count()).then_some(site));
        self.table_at.insert(site, index);
        let slots = (0..if length <= SLOTS { length } else { 0 }).map(|_| self.new_cell()).collect();
        let table = &mut self.out.tables[index as usize];
        (table.length, table.slots) = (length, slots);
        index
    }

    /// A table, noting that the current function depends on its facts.
    pub(super) fn table(&mut self, index: u32) -> &TableFacts {
        let table = &self.out.tables[index as usize];
        self.reading.push(table.stamp);
        table
    }

    /// Sets a flag of a table.
    pub(super) fn mark(&mut self, index: u32, flag: fn(&mut TableFacts) -> &mut bool) {
        let table = &mut self.out.tables[index as usize];
        if !std::mem::replace(flag(table), true) {
            let stamp = table.stamp;
            self.touch(stamp);
            self.calls_changed |= index == GLOBALS;
        }
    }

    pub(super) fn each_table(&mut self, value: Value, mut visit: impl FnMut(&mut Self, u32)) {
        if value.may_be(Kinds::TABLE) {
            for at in 0..self.out.sets.len(value.objects) {
                if let Object::Table(index) = self.out.sets.member(value.objects, at) {
                    visit(self, index);
                }
            }
        }
    }

    /// The join of what `read` finds in each table among `value`.
    pub(super) fn gather(&mut self, value: Value, mut read: impl FnMut(&mut Self, u32) -> Value) -> Value {
        let mut all = Value::NEVER;
        self.each_table(value, |this, table| {
            let found = read(this, table);
            all = this.join(all, found);
        });
        all
    }

    pub(super) fn globals_have_meta(&mut self) -> bool {
        self.uses_env && !self.table(GLOBALS).meta.is_empty()
    }

    pub(super) fn constructor(&mut self, id: ExprId, fields: List<Field>) -> Value {
        let fields = &self.tree[fields];
        let spreads = |field: &Field| self.tree[field.value].results() == Some(Results::All);
        let spread = fields.last().filter(|field| spreads(field)).and_then(|field| self.spelt_count(field.value));
        let length = fields.iter().filter(|field| field.key.is_none() && !spreads(field)).count() + spread.unwrap_or(0);
        let (table, mut position) = (self.table_at(id, length), 0);
        for field in fields {
            if let Some(key) = field.key {
                let (key, value) = (self.key(key), self.expr(field.value));
                self.site = id.into();
                self.put(table, key, value);
                if let Some(name) = key.objects.only().and_then(Object::field).filter(|_| key.is(Kinds::LITERAL)) {
                    // The key is judged by its text alone, so that this cannot turn out wrong on a later pass.
                    let is_written_out = field.key.is_some_and(|key| self.tree.text(key).is_some());
                    self.field(table, name).is_given |= is_written_out;
                }
            } else if self.tree[field.value].results() == Some(Results::All) {
                let values = self.many(field.value);
                let values = self.lump(&values);
                match spread {
                    Some(count) => {
                        (position..position + count).for_each(|at| self.fill(table, at, values.without(Kinds::NIL)))
                    }
                    None => self.append(table, values),
                }
            } else {
                let value = self.expr(field.value);
                self.fill(table, position, value);
                position += 1;
            }
        }
        Value::object(Object::Table(table))
    }

    /// The builtin that a call names directly, where the cart never replaces it, and the call's arguments.
    pub(super) fn spelt_call(&self, call: ExprId) -> Option<(Builtin, &[ExprId])> {
        let Expr::Call(callee, args, _) = self.tree[call] else { return None };
        let Expr::Var(var) = self.tree[callee] else { return None };
        let is_untouched =
            self.tree[var].naming == Naming::Meant && self.shape.usage(var).writes.is_empty() && !self.uses_env;
        Some((Builtin::from_name(self.tree.name(var)).filter(|_| is_untouched)?, &self.tree[args]))
    }

    /// How many values `peek` or `ord` gives, if its constant arguments say.
    fn spelt_count(&self, call: ExprId) -> Option<usize> {
        let whole = |arg: ExprId| {
            if let Expr::Number(value) = self.tree[arg] { usize::try_from(value.to_int()).ok() } else { None }
        };
        match self.spelt_call(call)? {
            (Builtin::Peek, &[_, count]) => whole(count).filter(|&count| count <= 8192),
            (Builtin::Ord, &[text, first, count]) if whole(first) == Some(1) => {
                whole(count).filter(|&count| self.tree.text(text).is_some_and(|text| count <= text.len()))
            }
            _ => None,
        }
    }

    /// Gives one of a new table's first positions its value.
    pub(super) fn fill(&mut self, table: u32, position: usize, value: Value) {
        let facts = &self.out.tables[table as usize];
        self.store(facts.slots.get(position).copied().unwrap_or(facts.items), value);
        self.note_gaps(table, value);
    }

    fn note_gaps(&mut self, table: u32, stored: Value) {
        if stored.may_be(Kinds::NIL) {
            self.store(self.out.tables[table as usize].strays, Value::NIL);
            self.mark(table, |table| &mut table.is_irregular);
            self.mark(table, |table| &mut table.is_resized);
        }
    }

    /// Adds any number of `value`s after a table's last position.
    pub(super) fn append(&mut self, table: u32, value: Value) {
        let TableFacts { items, strays, .. } = self.out.tables[table as usize];
        self.store(items, value);
        self.store(strays, value);
        self.mark(table, |table| &mut table.is_resized);

        self.note_gaps(table, value);
    }

    fn field(&mut self, table: u32, key: Object) -> &mut FieldFacts {
        let known = self.field_at.get(&(table, Set::of(key))).copied();
        let at = known.unwrap_or_else(|| {
            let cell = if table == GLOBALS { self.global_cell(key) } else { self.new_cell() };
            let facts = &mut self.out.tables[table as usize];
            facts.fields.push(FieldFacts { key, is_read: false, is_written: false, is_given: false, cell });
            let (at, stamp) = (facts.fields.len() - 1, facts.stamp);
            self.field_at.insert((table, Set::of(key)), at);
            self.touch(stamp);
            at
        });
        &mut self.out.tables[table as usize].fields[at]
    }

    /// The cell of the global that `key` names. Reaching it this way exposes it.
    fn global_cell(&mut self, key: Object) -> CellId {
        let tree = self.tree;
        let is_named = |&var: &VarId| {
            tree[var].kind == VarKind::Global
                && if tree[var].naming == Naming::Free {
                    key == Object::Key(var)
                } else {
                    key == Object::Name(tree[var].name)
                }
        };
        let var = tree.vars().find(is_named);
        if let Some(var) = var {
            self.out.exposed[var.index()] = true;
            self.calls_changed = true;
        }
        let cell = var.map_or_else(|| self.new_cell(), |var| var.0);
        self.store(cell, if let Object::Name(name) = key { preset(self.out.text(tree, name)) } else { Value::NIL });
        cell
    }

    /// Makes every global, and every builtin, a field of the table of globals.
    pub(super) fn open_globals(&mut self) {
        if std::mem::replace(&mut self.opened_globals, true) {
            return;
        }
        let tree = self.tree;
        for var in tree.vars().filter(|&var| tree[var].kind == VarKind::Global) {
            let key = if tree[var].naming == Naming::Free { Object::Key(var) } else { Object::Name(tree[var].name) };
            self.field(GLOBALS, key).is_written = true;
        }
        let TableFacts { wild, keys, .. } = self.out.tables[GLOBALS as usize];
        self.store(keys, Value::plain(Kinds::BUILT | Kinds::NAMELIKE));
        self.store(wild, Value::NUMBER);
        for &builtin in Builtin::ALL {
            self.store(wild, Value::object(Object::Builtin(builtin)));
        }
    }

    /// Notes what indexing a table with `key` shows about it. Tells whether the key is to be taken as any string.
    fn note_key(&mut self, table: u32, key: Value) -> bool {
        self.out.steps += 1;
        let is_loose = table != GLOBALS && key.may_be(Kinds::LITERAL) && self.out.sets.len(key.objects) > MOST_KEYS;
        if is_loose {
            let loose = &mut self.out.tables[table as usize].loose_keys;
            *loose = self.out.sets.union(*loose, key.objects);
        }
        if key.may_be(Kinds::NAMELIKE) {
            self.mark(table, |table| &mut table.has_wild_keys);
            if table == GLOBALS {
                self.open_globals();
            }
        }
        let is_numeral = matches!(self.site, Node::Expr(site) if self.nesting == 0
            && matches!(self.tree[site], Expr::Index(_, key) if matches!(self.tree[key], Expr::Number(_))));
        if key.may_be(!Kinds::LITERAL) && !is_numeral {
            self.out.tables[table as usize].has_items = true;
        }
        is_loose
    }

    /// Whether a built string of these kinds may be the key of a field.
    fn may_spell(&self, built: Kinds, key: Object) -> bool {
        match key {
            Object::Name(text) if !lexer::is_name(self.out.text(self.tree, text)) => built.meets(Kinds::BUILT),
            _ => built.meets(Kinds::NAMELIKE),
        }
    }

    /// `rawget`.
    pub(super) fn get(&mut self, index: u32, key: Value) -> Value {
        let is_loose = self.note_key(index, key);
        let &TableFacts { items, wild, .. } = self.table(index);
        let mut found = Value::NEVER;
        if key.may_be(Kinds::STRING) {
            found = self.load(wild);
            for at in 0..if is_loose { 0 } else { self.out.sets.len(key.objects) } {
                let Some(name) = self.out.sets.member(key.objects, at).field() else { continue };
                let field = self.field(index, name);
                field.is_read = true;
                let FieldFacts { cell, is_given, .. } = *field;
                let value = self.load(cell).or(if is_given || index == GLOBALS { Kinds::NONE } else { Kinds::NIL });
                found = self.join(found, value);
            }
        }
        if is_loose || key.may_be(Kinds::BUILT) {
            found = found.or(Kinds::NIL);
            self.out.steps += self.out.tables[index as usize].fields.len() as u64;
            for at in 0..self.out.tables[index as usize].fields.len() {
                let FieldFacts { key: name, cell, .. } = self.out.tables[index as usize].fields[at];
                if is_loose || self.may_spell(key.kinds, name) {
                    self.out.tables[index as usize].fields[at].is_read = true;
                    let value = self.load(cell);
                    found = self.join(found, value);
                }
            }
        }
        if key.may_be(!Kinds::STRING) {
            let table = &self.out.tables[index as usize];
            let is_there =
                !key.may_be(!(Kinds::NUMBER | Kinds::STRING)) && !table.is_shifted && table.has_position(key.range);
            let is_candidate =
                |&(at, _): &(usize, &CellId)| table.is_shifted || key.range.contains(Fixed::from_int(at as i32 + 1));
            let cells: SmallVec<[CellId; SLOTS + 1]> =
                table.slots.iter().enumerate().filter(is_candidate).map(|(_, &cell)| cell).chain([items]).collect();
            for cell in cells {
                let value = self.load(cell).or(if is_there { Kinds::NONE } else { Kinds::NIL });
                found = self.join(found, value);
            }
        }
        found
    }

    /// `rawset`.
    pub(super) fn put(&mut self, index: u32, key: Value, value: Value) {
        let is_loose = self.note_key(index, key);
        for at in 0..if is_loose { 0 } else { self.out.sets.len(key.objects) } {
            let Some(name) = self.out.sets.member(key.objects, at).field() else { continue };
            let field = self.field(index, name);
            let (cell, is_new) = (field.cell, !std::mem::replace(&mut field.is_written, true));
            self.store(cell, value);
            if is_new {
                self.touch(self.out.tables[index as usize].stamp);
            }
        }
        let table = &self.out.tables[index as usize];
        let (items, wild, keys) = (table.items, table.wild, table.keys);
        let is_inside = key.is_number() && table.has_position(key.range);
        let slot = key.number().filter(|_| is_inside).and_then(|at| table.slots.get(at.to_int() as usize - 1).copied());
        if is_loose || key.may_be(Kinds::BUILT) {
            self.store(wild, value);
            if index == GLOBALS && key.may_be(Kinds::NAMELIKE) {
                for at in 0..self.out.globals().fields.len() {
                    self.store(self.out.globals().fields[at].cell, value);
                }
            }
        }
        if key.may_be(!Kinds::STRING) {
            self.store(slot.unwrap_or(items), value);

            self.note_gaps(index, value);
            if !is_inside {
                self.store(self.out.tables[index as usize].strays, value);
                self.mark(index, |table| &mut table.is_resized);
            }
        }
        if is_loose || key.may_be(!Kinds::LITERAL) {
            self.store(keys, key.without(Kinds::NIL));
        }
        if !is_inside && key.kinds != Kinds::NONE {
            self.mark(index, |table| &mut table.is_irregular);
        }
    }

    /// The keys and the values that walking a table gives.
    pub(super) fn entries(&mut self, index: u32) -> (Value, Value) {
        self.mark(index, |table| &mut table.is_iterated);
        if index == GLOBALS {
            self.open_globals();
        }
        let &TableFacts { wild, keys, length, is_resized, .. } = self.table(index);
        let mut keys = self.load(keys);
        let most = if is_resized { i16::MAX.into() } else { length as i32 };
        if most > 0 {
            keys = self.join(keys, Value::numbers(Range::whole(1, most)));
        }
        let (items, wild) = (self.get(index, Value::NUMBER), self.load(wild));
        let (mut values, mut names) = (self.join(items, wild), Vec::new());
        for at in 0..self.out.tables[index as usize].fields.len() {
            let field = &mut self.out.tables[index as usize].fields[at];
            field.is_read = true;
            let FieldFacts { key, cell, is_written, .. } = *field;
            let value = self.load(cell);
            values = self.join(values, value);
            names.extend(is_written.then_some(key));
        }
        if !names.is_empty() {
            self.out.steps += names.len() as u64;
            let objects = self.out.sets.collect(names);
            keys = self.join(keys, Value { objects, ..Value::plain(Kinds::LITERAL) });
        }
        (keys, values.without(Kinds::NIL))
    }

    /// What `all` gives for `list`.
    pub(super) fn elements(&mut self, list: Value) -> Value {
        self.unary(UnOp::Len, list);
        self.index(list, Value::numbers(Range::whole(0, i16::MAX.into()))).without(Kinds::NIL)
    }

    /// `#value`, apart from `__len`.
    pub(super) fn length(&mut self, value: Value) -> Range {
        let any = Range::whole(0, i16::MAX.into());
        // A string of 32768 bytes or more has a length that wraps.
        let mut range =
            if value.may_be(Kinds::BUILT) { Range::whole(i16::MIN.into(), i16::MAX.into()) } else { Range::EMPTY };
        for at in 0..self.out.sets.len(value.objects) {
            range = range.join(match self.out.sets.member(value.objects, at) {
                Object::Table(index) => {
                    let table = &mut self.out.tables[index as usize];
                    (table.has_items, table.is_measured) = (true, true);
                    let table = self.table(index);
                    if table.is_resized { any } else { Range::exactly(Fixed::from_int(table.length as i32)) }
                }
                Object::Text(text) | Object::Name(text) => {
                    Range::exactly(Fixed::from_int(self.out.text(self.tree, text).len() as i32))
                }
                Object::Key(_) => any,
                _ => Range::EMPTY,
            });
        }
        range
    }
}
