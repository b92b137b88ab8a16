//! Operators on any values: coercion, metamethods and errors.

use super::{Fallible, Machine, fail};
use crate::console::hardware::memory::Memory;
use crate::console::lua::code::{Opcode, Slot, Want, slot};
use crate::console::lua::heap::{LONGEST_INHERITANCE, MEMORY_LIMIT};
use crate::console::lua::strings::Name;
use crate::console::lua::value::Value;
use crate::fixed::Fixed;

macro_rules! operators {
    (|$a:ident, $b:ident, $memory:ident| $($code:ident => $result:expr,)*) => {
        /// An arithmetic instruction on numbers. A unary one is given its operand twice.
        #[inline(always)]
        pub(super) fn calculate(code: Opcode, $a: Fixed, $b: Fixed, $memory: &Memory) -> Fixed {
            match code {
                $(Opcode::$code => $result,)*
                _ => unreachable!("{code:?} is not arithmetic"),
            }
        }

        fn event(code: Opcode) -> Name {
            match code {
                $(Opcode::$code => Name::$code,)*
                _ => unreachable!("{code:?} is not arithmetic"),
            }
        }
    };
}

operators! { |a, b, memory|
    Add => a + b,
    Sub => a - b,
    Mul => a * b,
    Div => a / b,
    FloorDiv => a.floor_div(b),
    Mod => a % b,
    Pow => a.pow(b),
    BitAnd => a & b,
    BitOr => a | b,
    BitXor => a ^ b,
    Shl => a.shl(b),
    Shr => a.shr(b),
    Lshr => a.lshr(b),
    Rotl => a.rotl(b),
    Rotr => a.rotr(b),
    Neg => -a,
    BitNot => !a,
    Peek => memory.read(a.to_int(), 1),
    Peek2 => memory.read(a.to_int(), 2),
    Peek4 => memory.read(a.to_int(), 4),
}

pub(super) fn misuse<T>(action: &str, value: Value) -> Fallible<T> {
    fail(format!("attempt to {action} a {} value", value.type_name().text()))
}

impl Machine {
    fn either_handler(&self, left: Value, right: Value, event: Name) -> Option<Value> {
        self.lua.heap.handler(left, event).or_else(|| self.lua.heap.handler(right, event))
    }

    pub(super) fn arithmetic(&mut self, code: Opcode, left: Value, right: Value, to: Slot) -> Fallible {
        self.charge_reading(&[left, right]);
        let numbers = (self.lua.heap.number(left), self.lua.heap.number(right));
        if let (Some(left), Some(right)) = numbers {
            if code == Opcode::Pow {
                let roots = 16 - (right.0 as u16).trailing_zeros();
                self.memory.cycles += if right.0 >> 16 == 2 && roots == 0 { 2 } else { 16 + 16 * u64::from(roots) };
            }
            self.set_slot(to, calculate(code, left, right, &self.memory).into());
            return Ok(());
        }
        match self.either_handler(left, right, event(code)) {
            Some(handler) => self.call(handler, &[left, right], Want::One(to)),
            None => misuse("perform arithmetic on", if numbers.0.is_none() { left } else { right }),
        }
    }

    /// Takes fuel for going through those of the values that are strings.
    pub(in crate::console) fn charge_reading(&mut self, values: &[Value]) {
        let lengths = values.iter().filter_map(|&value| self.lua.heap.text(value)).map(<[u8]>::len);
        self.memory.overhead += 2 * lengths.sum::<usize>() as u64;
    }

    pub(super) fn length(&mut self, value: Value, to: Slot) -> Fallible {
        if let Some(handler) = self.lua.heap.handler(value, Name::Len) {
            return self.call(handler, &[value, value], Want::One(to));
        }
        let Some(length) = self.raw_length(value) else { return misuse("get the length of", value) };
        self.set_slot(to, Value::int(length));
        Ok(())
    }

    pub(in crate::console) fn raw_length(&self, value: Value) -> Option<i32> {
        let of_text = || self.lua.heap.text(value).map(|text| text.len() as i32);
        value.as_table().map(|table| self.lua.heap.tables[table].length()).or_else(of_text)
    }

    pub(super) fn concat(&mut self, parts: &[Value], to: Slot) -> Fallible {
        let mut joined = Vec::with_capacity(32);
        for &part in parts {
            let Some(text) = self.as_text(part) else {
                return match *parts {
                    [left, right] if let Some(handler) = self.either_handler(left, right, Name::Concat) => {
                        self.call(handler, parts, Want::One(to))
                    }
                    _ => misuse("concatenate", part),
                };
            };
            joined.extend_from_slice(&text);
            if joined.len() > MEMORY_LIMIT {
                return Err(Box::new(super::Error::OutOfMemory));
            }
        }
        self.memory.cycles += joined.len() as u64 / 4;
        self.memory.overhead += 60 * parts.len() as u64;
        let joined = self.lua.heap.string(&joined);
        self.set_slot(to, joined);
        Ok(())
    }

    /// Finishes a comparison whose operands are not two numbers.
    pub(super) fn compare(&mut self, code: Opcode, left: Value, right: Value) -> Fallible {
        let heap = &self.lua.heap;
        let (handler, args, negated) = match (code, heap.text(left).zip(heap.text(right))) {
            (Opcode::Eq, _) => {
                let shared = heap.handler(left, Name::Eq).filter(|&own| Some(own) == heap.handler(right, Name::Eq));
                let Some(handler) = shared else {
                    self.finish_branch(left == right);
                    return Ok(());
                };
                (handler, [left, right], false)
            }
            (_, Some((first, second))) => {
                self.memory.overhead += first.len() as u64 / 8;
                self.finish_branch(if code == Opcode::Lt { first < second } else { first <= second });
                return Ok(());
            }
            (Opcode::Lt, _) if let Some(less) = self.either_handler(left, right, Name::Lt) => {
                (less, [left, right], false)
            }
            (Opcode::Le, _) if let Some(most) = self.either_handler(left, right, Name::Le) => {
                (most, [left, right], false)
            }
            (Opcode::Le, _) if let Some(less) = self.either_handler(right, left, Name::Lt) => {
                (less, [right, left], true)
            }
            _ => {
                return fail(format!(
                    "attempt to compare {} with {}",
                    left.type_name().text(),
                    right.type_name().text()
                ));
            }
        };
        self.call(handler, &args, Want::Outcome { negated })
    }

    pub(super) fn index(&mut self, mut object: Value, key: Value, want: Want) -> Fallible {
        for _ in 0..LONGEST_INHERITANCE {
            let heap = &self.lua.heap;
            let value = match (object.as_table(), heap.text(object)) {
                (Some(table), _) => heap.tables[table].get(key),
                (_, Some(text)) => {
                    let place = heap.number(key).map(|index| index.to_int());
                    let offset = place.map(|place| if place < 0 { place + text.len() as i32 } else { place - 1 });
                    let byte = offset.and_then(|offset| text.get(usize::try_from(offset).ok()?));
                    byte.map_or(Value::NIL, |&byte| Value::string(byte.into()))
                }
                _ => return misuse("index", object),
            };
            match heap.handler(object, Name::Index).filter(|_| value.is_nil()) {
                None => return self.deliver(&[value], want),
                Some(handler) if handler.type_name() == Name::Function => {
                    return self.call(handler, &[object, key], want);
                }
                Some(parent) => object = parent,
            }
        }
        fail("'__index' leads round in a circle")
    }

    pub(super) fn assign(&mut self, mut object: Value, key: Value, value: Value) -> Fallible {
        for _ in 0..LONGEST_INHERITANCE {
            let Some(table) = object.as_table() else { return misuse("index", object) };
            let heap = &self.lua.heap;
            match heap.handler(object, Name::NewIndex).filter(|_| heap.tables[table].get(key).is_nil()) {
                None => return self.raw_set(table, key, value),
                Some(handler) if handler.type_name() == Name::Function => {
                    return self.call(handler, &[object, key, value], Want::One(slot::DISCARD));
                }
                Some(parent) => object = parent,
            }
        }
        fail("'__newindex' leads round in a circle")
    }

    pub(in crate::console) fn raw_set(&mut self, table: u32, key: Value, value: Value) -> Fallible {
        if key.is_nil() {
            return fail("table index is nil");
        }
        self.lua.heap.set(table, key, value);
        Ok(())
    }
}
