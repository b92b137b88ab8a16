//! Objects in arenas, with a mark-and-sweep collector. Handles are indices, so a heap clones like any other data.

use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::code::{Frame, Want};
use super::strings::{Name, Strings};
use super::table::Table;
use super::value::{Kind, Value};
use crate::fixed::Fixed;

/// The console's limit on Lua memory, in bytes.
pub const MEMORY_LIMIT: usize = 2 << 20;

/// The least growth between two collections.
const SLACK: usize = 48 << 10;

const SMALL_OBJECT: usize = 16;

/// How many tables deep `__index` and `__newindex` are followed.
pub const LONGEST_INHERITANCE: usize = 100;

#[derive(Clone, Debug, Default)]
pub struct Closure {
    pub function: u16,
    pub cells: SmallVec<[u32; 4]>,
}

/// How far `all` has come through a table.
#[derive(Clone, Copy, Debug, Default)]
pub struct Walk {
    pub list: Value,
    pub index: i32,
    pub last: Value,
}

#[derive(Clone, Debug, Default)]
pub enum Thread {
    Fresh(Value),
    /// Its frames from the innermost out, each with its window and `...`, and where its `yield` goes on.
    Suspended {
        frames: Vec<(Frame, Vec<Value>)>,
        back: u32,
        want: Want,
    },
    Running,
    #[default]
    Dead,
}

#[derive(Clone, Debug, Default)]
pub struct Arena<T> {
    items: Vec<T>,
    free: Vec<u32>,
}

impl<T: Default> Arena<T> {
    fn claim(&mut self) -> u32 {
        self.free.pop().unwrap_or_else(|| {
            self.items.push(T::default());
            self.items.len() as u32 - 1
        })
    }

    fn add(&mut self, item: T) -> u32 {
        let index = self.claim();
        self[index] = item;
        index
    }

    fn sweep(&mut self, marks: &[bool], clear: impl Fn(&mut T)) {
        self.free.clear();
        for (index, item) in self.items.iter_mut().enumerate().rev().filter(|(index, _)| !marks[*index]) {
            clear(item);
            self.free.push(index as u32);
        }
    }
}

impl<T> Index<u32> for Arena<T> {
    type Output = T;

    #[inline]
    fn index(&self, index: u32) -> &T {
        &self.items[index as usize]
    }
}

impl<T> IndexMut<u32> for Arena<T> {
    #[inline]
    fn index_mut(&mut self, index: u32) -> &mut T {
        &mut self.items[index as usize]
    }
}

#[derive(Clone, Debug, Default)]
pub struct Heap {
    pub strings: Strings,
    pub tables: Arena<Table>,
    pub closures: Arena<Closure>,
    pub cells: Arena<Value>,
    pub walks: Arena<Walk>,
    pub threads: Arena<Thread>,
    /// Objects are numbered in the order in which the cart asks for their addresses, which two carts can share.
    addresses: FxHashMap<Value, u32>,
    addresses_given: u32,
    /// Bytes in use after the last collection, and bytes taken since.
    live: usize,
    taken: usize,
    /// Entries that growing tables have moved, which is work that fuel has to pay for.
    pub moved: usize,
}

impl Heap {
    pub fn string(&mut self, text: &[u8]) -> Value {
        self.strings.find(text).unwrap_or_else(|| {
            self.taken += SMALL_OBJECT + text.len();
            self.strings.intern(text)
        })
    }

    pub fn text(&self, value: Value) -> Option<&[u8]> {
        value.as_string().map(|index| self.strings.text(index))
    }

    /// A number, or a string that spells one.
    #[inline]
    pub fn number(&self, value: Value) -> Option<Fixed> {
        value.as_number().or_else(|| Fixed::parse(self.text(value)?))
    }

    pub fn new_table(&mut self, array: usize, numbered: usize) -> u32 {
        let index = self.tables.claim();
        self.tables[index].reserve(array, numbered);
        self.taken += self.tables[index].bytes();
        index
    }

    pub fn new_closure(&mut self, closure: Closure) -> Value {
        self.taken += SMALL_OBJECT + 4 * closure.cells.len();
        Value::closure(self.closures.add(closure))
    }

    pub fn new_cell(&mut self, value: Value) -> Value {
        self.taken += SMALL_OBJECT;
        Value::cell(self.cells.add(value))
    }

    pub fn new_walk(&mut self, list: Value) -> Value {
        self.taken += SMALL_OBJECT;
        Value::walk(self.walks.add(Walk { list, index: 1, last: Value::NIL }))
    }

    pub fn new_thread(&mut self, body: Value) -> Value {
        self.taken += thread_bytes(0);
        Value::thread(self.threads.add(Thread::Fresh(body)))
    }

    /// Counts memory that an object has taken without the heap's help.
    pub fn take(&mut self, bytes: usize) {
        self.taken += bytes;
    }

    fn grow(&mut self, table: u32, change: impl FnOnce(&mut Table) -> usize) {
        let table = &mut self.tables[table];
        let before = table.bytes();
        self.moved += change(table);
        self.taken += table.bytes().saturating_sub(before);
    }

    pub fn set(&mut self, table: u32, key: Value, value: Value) {
        self.grow(table, |table| table.set(key, value));
    }

    pub fn set_items(&mut self, table: u32, offset: usize, items: &[Value]) {
        self.grow(table, |table| {
            table.set_items(offset, items);
            0
        });
    }

    /// The value's metamethod, if it has that one.
    #[inline]
    pub fn handler(&self, value: Value, event: Name) -> Option<Value> {
        let meta = self.tables[value.as_table()?].meta?;
        Some(self.tables[meta].get(event.into())).filter(|handler| !handler.is_nil())
    }

    /// The next item of `all`. It stays in place when the last one has gone, so items may be deleted on the way.
    #[inline]
    pub fn advance(&mut self, walk: u32) -> Value {
        let walk = &mut self.walks[walk];
        let Some(list) = walk.list.as_table().map(|list| &self.tables[list]) else { return Value::NIL };
        walk.index += i32::from(list.item(walk.index) == walk.last);
        walk.last = list.item(walk.index);
        if walk.last.is_nil() {
            let length = list.length();
            while walk.last.is_nil() && walk.index <= length {
                walk.index += 1;
                walk.last = list.item(walk.index);
                self.moved += 1;
            }
        }
        walk.last
    }

    pub fn address(&mut self, object: Value) -> u32 {
        *self.addresses.entry(object).or_insert_with(|| {
            self.addresses_given += 1;
            0x1000_0000 + 0x40 * (self.addresses_given & 0xff_ffff)
        })
    }

    pub fn bytes(&self) -> usize {
        self.live + self.taken
    }

    #[inline]
    pub fn wants_collection(&self) -> bool {
        self.taken > SLACK && (self.taken > self.live || self.bytes() > MEMORY_LIMIT)
    }

    /// Frees what the roots do not reach. A root may be the stale handle of a freed object, which does no harm.
    pub fn collect(&mut self, roots: impl Iterator<Item = Value>) {
        let sizes = [
            self.strings.places(),
            self.tables.items.len(),
            self.closures.items.len(),
            self.cells.items.len(),
            self.walks.items.len(),
            self.threads.items.len(),
        ];
        let mut marks = sizes.map(|size| vec![false; size]);
        let mut pending: Vec<Value> = roots.collect();
        let mut live = 0;
        while let Some(value) = pending.pop() {
            let Some((arena, index)) = self.locate(value) else { continue };
            if !std::mem::replace(&mut marks[arena][index], true) {
                live += self.trace(value, &mut pending);
            }
        }
        let mut addresses = std::mem::take(&mut self.addresses);
        addresses.retain(|&object, _| self.locate(object).is_none_or(|(arena, index)| marks[arena][index]));
        self.addresses = addresses;
        let [strings, tables, closures, cells, walks, threads] = &marks;
        self.strings.sweep(strings);
        self.tables.sweep(tables, Table::recycle);
        self.closures.sweep(closures, |closure| closure.cells.clear());
        self.cells.sweep(cells, |cell| *cell = Value::NIL);
        self.walks.sweep(walks, |walk| *walk = Walk::default());
        self.threads.sweep(threads, |thread| *thread = Thread::Dead);
        (self.live, self.taken) = (live, 0);
    }

    /// The arena of an object that can be collected, and its place there.
    fn locate(&self, value: Value) -> Option<(usize, usize)> {
        let arena = match value.kind() {
            Kind::Str(index) => return Some((0, self.strings.place(index)?)),
            Kind::Table(_) => 1,
            Kind::Closure(_) => 2,
            Kind::Cell(_) => 3,
            Kind::Walk(_) => 4,
            Kind::Thread(_) => 5,
            Kind::Nil | Kind::Bool(_) | Kind::Number(_) | Kind::Builtin(_) => return None,
        };
        Some((arena, value.payload() as usize))
    }

    /// Queues what an object refers to, and returns its size.
    fn trace(&self, object: Value, pending: &mut Vec<Value>) -> usize {
        match object.kind() {
            Kind::Str(index) => return SMALL_OBJECT + self.strings.text(index).len(),
            Kind::Table(index) => {
                self.tables[index].references(|value| pending.extend(self.locate(value).map(|_| value)));
                return self.tables[index].bytes();
            }
            Kind::Thread(index) => {
                let before = pending.len();
                match &self.threads[index] {
                    Thread::Fresh(body) => pending.push(*body),
                    Thread::Suspended { frames, .. } => pending.extend(frames.iter().flat_map(|frame| &frame.1)),
                    Thread::Running | Thread::Dead => {}
                }
                return thread_bytes(pending.len() - before);
            }
            Kind::Closure(index) => pending.extend(self.closures[index].cells.iter().copied().map(Value::cell)),
            Kind::Cell(index) => pending.push(self.cells[index]),
            Kind::Walk(index) => pending.extend([self.walks[index].list, self.walks[index].last]),
            Kind::Nil | Kind::Bool(_) | Kind::Number(_) | Kind::Builtin(_) => {}
        }
        SMALL_OBJECT
    }
}

fn thread_bytes(values: usize) -> usize {
    256 + 8 * values
}
