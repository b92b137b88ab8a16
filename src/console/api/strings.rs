//! The builtins for strings and conversions.

use std::borrow::Cow;

use super::{Call, Reply};
use crate::builtins::Builtin;
use crate::console::lua::heap::Heap;
use crate::console::lua::strings::Name;
use crate::console::lua::value::{Kind, Value};
use crate::console::machine::{Fallible, Machine};
use crate::console::program::Helper;
use crate::fixed::Fixed;

// The flags of `tostr` and `tonum`.
const HEX: i32 = 1;
const RAW: i32 = 2;
const ZERO_ON_FAILURE: i32 = 4;

/// A value as `tostr` and `print` show it.
pub(super) fn shown(heap: &Heap, value: Value) -> Cow<'_, [u8]> {
    match value.kind() {
        Kind::Str(text) => heap.strings.text(text).into(),
        Kind::Number(number) => number.to_string().into_bytes().into(),
        Kind::Bool(truth) => if truth { "true" } else { "false" }.as_bytes().into(),
        _ => format!("[{}]", value.type_name().text()).into_bytes().into(),
    }
}

impl Machine {
    pub(in crate::console) fn shown(&self, value: Value) -> Vec<u8> {
        shown(&self.lua.heap, value).into_owned()
    }

    /// A string, or a number as one.
    pub(in crate::console) fn as_text(&self, value: Value) -> Option<Cow<'_, [u8]>> {
        matches!(value.kind(), Kind::Str(_) | Kind::Number(_)).then(|| shown(&self.lua.heap, value))
    }

    /// If the first argument has `__tostring`, makes the call again with the result of that.
    pub(super) fn through_tostring(&mut self, call: &Call) -> Option<Fallible<Reply>> {
        let describe = self.lua.heap.handler(call.arg(0), Name::ToString)?;
        let args = [&[Value::builtin(call.builtin), describe], call.args].concat();
        Some(self.hand_over(call, self.slot(Helper::Show.slot()), &args))
    }

    pub(super) fn new_string(&mut self, text: &[u8]) -> Value {
        self.memory.cycles += text.len() as u64 / 4;
        self.memory.overhead += if text.len() > 1 { 60 } else { 10 };
        self.lua.heap.string(text)
    }

    pub(super) fn string_builtin(&mut self, call: &Call) -> Fallible<Reply> {
        let subject = call.arg(0);
        Ok(match call.builtin {
            Builtin::Type => call.args.first().map_or(Reply::Nothing, |value| value.type_name().into()),
            Builtin::Chr => {
                let bytes: Vec<u8> = (0..call.args.len().max(1)).map(|nth| self.int(call, nth) as u8).collect();
                self.new_string(&bytes).into()
            }
            Builtin::Ord => {
                let (first, count) = (self.optional_int(call, 1).unwrap_or(1), self.optional_int(call, 2).unwrap_or(1));
                let text = self.as_text(subject).unwrap_or_default();
                let code = |place: i32| text.get((place - 1) as usize).map_or(Value::NIL, |&byte| byte.into());
                if count == 1 {
                    return Ok(code(first).into());
                }
                let codes: Vec<_> = (first..first + count).map(code).collect();
                self.memory.cycles += 2 * codes.len() as u64;
                return self.reply(call, &codes);
            }
            Builtin::Sub => self.substring(call).into(),
            Builtin::Split => self.split(call),
            Builtin::Tonum => self.read_number(call).map_or(Reply::Nothing, Reply::from),
            _ => match self.lua.heap.handler(subject, Name::ToString) {
                Some(describe) => return self.hand_over(call, describe, &[subject]),
                None => self.describe(call).into(),
            },
        })
    }

    fn substring(&mut self, call: &Call) -> Value {
        let first = self.optional_int(call, 1).unwrap_or(1);
        self.charge_reading(call.from(2));
        let last =
            if call.arg(2).is_nil() { -1 } else { self.lua.heap.number(call.arg(2)).map_or(first, Fixed::to_int) };
        let Some(text) = self.as_text(call.arg(0)) else { return Value::NIL };
        let from_start = |place: i32| if place < 0 { place + text.len() as i32 + 1 } else { place };
        let range = from_start(first).max(1) as usize - 1..from_start(last).clamp(0, text.len() as i32) as usize;
        match text.get(range).unwrap_or_default() {
            &[byte] => Value::string(byte.into()),
            part => self.new_string(&Vec::from(part)),
        }
    }

    fn split(&mut self, call: &Call) -> Reply {
        let Some(text) = self.as_text(call.arg(0)).map(Cow::into_owned) else { return Reply::Nothing };
        let parts: Vec<&[u8]> = match (call.arg(1).as_number(), self.lua.heap.text(call.arg(1))) {
            (Some(size), _) => text.chunks(size.to_int().max(1) as usize).collect(),
            (_, Some([])) => text.chunks(1).collect(),
            (_, Some([separator, ..])) => text.split(|byte| byte == separator).collect(),
            _ => text.split(|&byte| byte == b',').collect(),
        };
        let (table, converts) = (self.lua.heap.new_table(0, 0), call.arg(2) != Value::FALSE);
        self.memory.cycles += (text.len() + 2 * parts.len()) as u64;
        self.memory.overhead += 100 + 30 * parts.len() as u64;
        for (index, part) in (1..=i32::from(i16::MAX)).zip(parts) {
            let number = converts.then(|| Fixed::parse(part)).flatten();
            let item = number.map_or_else(|| self.new_string(part), Value::from);
            self.lua.heap.set(table, Value::int(index), item);
        }
        Value::table(table).into()
    }

    fn read_number(&mut self, call: &Call) -> Option<Fixed> {
        let flags = self.int(call, 1);
        let scaled = |bits: i32| if flags & RAW != 0 { Fixed(bits) } else { Fixed::from_int(bits) };
        self.charge_reading(call.args);
        let text = match call.arg(0).kind() {
            Kind::Number(number) => return Some(number),
            Kind::Bool(truth) => return Some(scaled(truth.into())),
            Kind::Str(text) => self.lua.heap.strings.text(text),
            _ => return None,
        };
        let digit = |byte: &u8, radix| char::from(*byte).to_digit(radix).map(|digit| digit as i32);
        if flags & HEX != 0 {
            return Some(scaled(text.iter().fold(0, |sum, byte| sum << 4 | digit(byte, 16).unwrap_or(0))));
        }
        if flags & RAW != 0 {
            let (sign, digits) = match text.trim_ascii_start() {
                [b'-', digits @ ..] => (-1, digits),
                [b'+', digits @ ..] | digits => (1, digits),
            };
            let digits = digits.iter().map_while(|byte| digit(byte, 10));
            return Some(Fixed(digits.fold(0i32, |sum, digit| sum.wrapping_mul(10).wrapping_add(sign * digit))));
        }
        Fixed::parse(text).or((flags & ZERO_ON_FAILURE != 0).then_some(Fixed::ZERO))
    }

    /// `tostr` and `tostring`.
    fn describe(&mut self, call: &Call) -> Value {
        let (value, plain_lua) = (call.arg(0), call.builtin == Builtin::Tostring);
        let flags = if plain_lua { 0 } else { self.int(call, 1) | i32::from(call.arg(1) == Value::TRUE) };
        let text = match (value.kind(), flags & (HEX | RAW)) {
            _ if !call.has(0) => return Name::Empty.into(),
            (Kind::Nil, _) if plain_lua => return Name::Nil.into(),
            (Kind::Str(_), _) => return value,
            (Kind::Number(Fixed(bits)), HEX) => format!("0x{:04x}.{:04x}", (bits >> 16) as u16, bits as u16),
            (Kind::Number(Fixed(bits)), RAW) => bits.to_string(),
            (Kind::Number(Fixed(bits)), 1..) => format!("0x{bits:08x}"),
            (Kind::Table(_) | Kind::Closure(_) | Kind::Builtin(_) | Kind::Walk(_) | Kind::Thread(_), flags)
                if plain_lua || flags & HEX != 0 =>
            {
                format!("{}: {:#x}", value.type_name().text(), self.lua.heap.address(value))
            }
            _ => return self.new_string(&self.shown(value)),
        };
        self.new_string(text.as_bytes())
    }
}
