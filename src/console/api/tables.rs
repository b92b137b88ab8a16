//! The builtins for lists and tables.

use super::{Call, Reply};
use crate::builtins::Builtin;
use crate::console::lua::strings::Name;
use crate::console::lua::value::Value;
use crate::console::machine::{Fallible, Machine, fail};
use crate::console::program::Helper;

impl Call<'_> {
    pub(super) fn bad_argument<T>(&self, nth: usize, expected: &str) -> Fallible<T> {
        let given = if self.has(nth) { self.arg(nth).type_name().text() } else { "no value" };
        fail(format!("bad argument #{} to '{}' ({expected} expected, got {given})", nth + 1, self.builtin.name()))
    }

    fn table(&self) -> Fallible<u32> {
        self.arg(0).as_table().map_or_else(|| self.bad_argument(0, "table"), Ok)
    }
}

impl Machine {
    fn item(&self, table: u32, index: i32) -> Value {
        self.lua.heap.tables[table].item(index)
    }

    pub(super) fn list_builtin(&mut self, call: &Call) -> Fallible<Reply> {
        let list = call.arg(0);
        match call.builtin {
            Builtin::All => {
                let has = |event| self.lua.heap.handler(list, event).is_some();
                if list.as_string().is_some() || has(Name::Index) || has(Name::Len) || has(Name::Eq) {
                    return self.hand_over(call, self.slot(Helper::Walk.slot()), &[list]);
                }
                let length = if list.is_nil() { 0 } else { self.lua.heap.tables[call.table()?].length() };
                self.memory.cycles += 12;
                Ok(self.lua.heap.new_walk(if length == 0 { Value::NIL } else { list }).into())
            }
            Builtin::Foreach => self.hand_over(call, self.slot(Helper::VisitEach.slot()), call.args),
            Builtin::Pack => {
                let (table, count) = (self.lua.heap.new_table(0, 0), Value::int(call.args.len() as i32));
                self.lua.heap.set_items(table, 0, call.args);
                self.lua.heap.set(table, Value::string(b'n'.into()), count);
                Ok(Value::table(table).into())
            }
            Builtin::Select if list == Value::string(b'#'.into()) => Ok(Value::int(call.args.len() as i32 - 1).into()),
            Builtin::Select => match self.int(call, 0) {
                index @ 1.. => self.reply(call, call.from(index as usize)),
                index @ ..=-1 if call.has(-index as usize) => {
                    self.reply(call, call.from(call.args.len() - -index as usize))
                }
                _ => fail("bad argument #1 to 'select' (index out of range)"),
            },
            Builtin::Unpack => {
                let (table, first) = (call.table()?, self.optional_int(call, 1).unwrap_or(1));
                let last = self.optional_int(call, 2).unwrap_or_else(|| self.lua.heap.tables[table].length());
                let items: Vec<_> = (first..=last).map(|index| self.item(table, index)).collect();
                self.memory.cycles += 2 * items.len() as u64;
                self.memory.overhead += 30;
                self.reply(call, &items)
            }
            _ => list.as_table().map_or(Ok(Reply::Nothing), |table| self.edit_list(call, table)),
        }
    }

    /// `add`, `count`, `del` and `deli`, which do nothing without a table.
    fn edit_list(&mut self, call: &Call, table: u32) -> Fallible<Reply> {
        let (length, value) = (self.lua.heap.tables[table].length(), call.arg(1));
        self.memory.cycles += 6;
        let gone = match call.builtin {
            Builtin::Add if !call.has(1) => None,
            Builtin::Add => {
                let place = self.optional_int(call, 2).unwrap_or(length + 1);
                if !(1..=length + 1).contains(&place) {
                    return fail("bad argument #3 to 'add' (position out of bounds)");
                }
                (place..=length).rev().for_each(|index| self.move_item(table, index, index + 1));
                self.lua.heap.set(table, Value::int(place), value);
                return Ok(value.into());
            }
            Builtin::Count if call.has(1) => {
                self.memory.cycles += 2 * length as u64;
                return Ok(
                    Value::int((1..=length).filter(|&index| self.item(table, index) == value).count() as i32).into()
                );
            }
            Builtin::Count => return Ok(Value::int(length).into()),
            Builtin::Del => {
                let place = (1..=length).find(|&index| self.item(table, index) == value);
                self.memory.cycles += 2 * place.unwrap_or(length) as u64;
                place
            }
            _ => Some(self.int_or(call, 1, length)).filter(|place| (1..=length).contains(place)),
        };
        let Some(place) = gone else { return Ok(Reply::Nothing) };
        let item = self.item(table, place);
        match self.lua.heap.tables[table].array.get_mut(place as usize - 1..length as usize) {
            Some(items) => items.copy_within(1.., 0),
            None => (place..length).for_each(|index| self.move_item(table, index + 1, index)),
        }
        self.lua.heap.set(table, Value::int(length), Value::NIL);
        self.memory.cycles += (length - place) as u64;
        Ok(item.into())
    }

    fn move_item(&mut self, table: u32, from: i32, to: i32) {
        self.lua.heap.set(table, Value::int(to), self.item(table, from));
        self.memory.cycles += 1;
        self.memory.overhead += 6;
    }

    pub(super) fn table_builtin(&mut self, call: &Call) -> Fallible<Reply> {
        let (object, key) = (call.arg(0), call.arg(1));
        let (key, value) = match call.builtin {
            Builtin::Next => {
                let table = &self.lua.heap.tables[call.table()?];
                let Some(entry) = table.next(key) else { return fail("invalid key to 'next'") };
                // Looking for the first or the last entry may pass over many empty places.
                self.memory.overhead += if key.is_nil() || entry.0.is_nil() { table.bytes() as u64 / 8 } else { 10 };
                entry
            }
            Builtin::Inext => {
                let index = self.int(call, 1) + 1;
                (Value::int(index), self.item(call.table()?, index))
            }
            Builtin::Pairs => return self.iterator(call, Name::Pairs, Builtin::Next, Value::NIL),
            Builtin::Ipairs => return self.iterator(call, Name::Ipairs, Builtin::Inext, Value::int(0)),
            Builtin::Getmetatable => {
                let meta = object.as_table().and_then(|table| self.lua.heap.tables[table].meta).map(Value::table);
                return Ok(self.lua.heap.handler(object, Name::Metatable).or(meta).unwrap_or_default().into());
            }
            Builtin::Setmetatable if key.as_table().is_none() && !key.is_nil() => return call.bad_argument(1, "table"),
            Builtin::Setmetatable if self.lua.heap.handler(object, Name::Metatable).is_some() => {
                return fail("cannot change a protected metatable");
            }
            Builtin::Setmetatable => {
                self.lua.heap.tables[call.table()?].meta = key.as_table();
                return Ok(object.into());
            }
            Builtin::Rawequal => return Ok((object == key).into()),
            Builtin::Rawget => return Ok(self.lua.heap.tables[call.table()?].get(key).into()),
            Builtin::Rawset => return self.raw_set(call.table()?, key, call.arg(2)).map(|()| object.into()),
            _ => {
                return self
                    .raw_length(object)
                    .map_or_else(|| call.bad_argument(0, "table"), |it| Ok(Value::int(it).into()));
            }
        };
        if value.is_nil() { Ok(Value::NIL.into()) } else { self.reply(call, &[key, value]) }
    }

    fn iterator(&mut self, call: &Call, event: Name, step: Builtin, start: Value) -> Fallible<Reply> {
        let object = call.arg(0);
        if let Some(handler) = self.lua.heap.handler(object, event) {
            return self.hand_over(call, handler, &[object]);
        }
        if object.as_table().is_none() {
            return Ok(self.lua.heap.new_walk(Value::NIL).into());
        }
        self.reply(call, &[Value::builtin(step), object, start])
    }
}
