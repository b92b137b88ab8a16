//! Strings: which ones are known, which may spell a name, and which do more than draw when printed.

use super::*;
use crate::fixed::Fixed;

/// Whether printing `text` only draws, moves the cursor and sets the pen, whatever is put before or after it.
pub fn is_harmless_text(text: &[u8]) -> bool {
    let mut at = 0;
    while let Some(&byte) = text.get(at) {
        at += match (byte, text.get(at + 1)) {
            (7, _) => return false,
            (6, Some(b'w' | b't' | b'p' | b'i' | b'=' | b'b' | b'#' | b'g' | b'h' | b'u')) => 2,
            (6, Some(b'-' | b'x' | b'y' | b's' | b'r')) => 3,
            (6, Some(b'j')) => 4,
            (6, Some(b'o')) => 5,
            (6, Some(b'.')) => 10,
            (6, Some(b':')) => 18,
            (6, _) => return false,
            (1..=4 | 11 | 12, _) => 2,
            (5, _) => 3,
            _ => 1,
        };
    }
    // A code that lacks its parameters would take them from whatever follows.
    at == text.len()
}

/// Whether no `\^@` or `\^!` in `text` can write from 0x5f00 to 0x5f7f.
pub(super) fn leaves_registers(text: &[u8]) -> bool {
    let number = |at: usize| usize::from_str_radix(str::from_utf8(text.get(at..at + 4)?).ok()?, 16).ok();
    (0..text.len()).filter(|&at| matches!(text[at..], [6, b'@' | b'!', ..])).all(|at| {
        let length = if text[at + 1] == b'@' { number(at + 6) } else { Some(text.len() - at) };
        number(at + 2)
            .zip(length)
            .is_some_and(|(start, length)| start + length <= 0x5f00 || start >= 0x5f80 && start + length <= 0x15f00)
    })
}

impl Solver<'_> {
    /// The id of some text, which the tree need not have.
    pub(super) fn string(&mut self, text: &[u8]) -> StrId {
        self.tree.interned(text).unwrap_or_else(|| {
            let piece =
                self.out.pieces.get_index_of(text).unwrap_or_else(|| self.out.pieces.insert_full(text.to_vec()).0);
            StrId((self.out.first_piece + piece) as u32)
        })
    }

    /// A string that a builtin makes, whose text therefore cannot change.
    pub(super) fn known_string(&mut self, text: &[u8]) -> Value {
        let value = Value::object(Object::Text(self.string(text)));
        self.observe(value);
        value
    }

    fn texts(&self, value: Value) -> impl Iterator<Item = &[u8]> {
        self.out.members(value.objects).filter_map(|object| match object {
            Object::Text(text) | Object::Name(text) => Some(self.out.text(self.tree, text)),
            _ => None,
        })
    }

    /// Any part of the strings or numbers among `value`.
    pub(super) fn part_of(&mut self, value: Value) -> Value {
        self.observe(value);
        // What was harmless whole may not be in part, as when a parameter is cut from its code.
        let has_codes = value.may_be(Kinds::BUILT)
            || self.texts(value).any(|text| text.iter().any(|&byte| byte < 8 || byte == 11 || byte == 12));
        Value::plain(Kinds::BUILT | Kinds::NAMELIKE).or(if has_codes { Kinds::CODED } else { Kinds::NONE })
    }

    /// What indexing the strings among `value` gives.
    pub(super) fn character(&mut self, value: Value) -> Value {
        if value.may_be(Kinds::STRING) { self.part_of(value).or(Kinds::NIL) } else { Value::NEVER }
    }

    /// The text of `value`, for `tostr`.
    pub(super) fn spelling(&mut self, value: Value) -> Value {
        let may_be_name = value.may_be(Kinds::LITERAL | Kinds::NAMELIKE | Kinds::BOOL | Kinds::TABLE);
        let is_harmless = self.out.prints_harmlessly(self.tree, value);
        Value::plain(Kinds::BUILT).or(if may_be_name { Kinds::NAMELIKE } else { Kinds::NONE }).or(if is_harmless {
            Kinds::NONE
        } else {
            Kinds::CODED
        })
    }

    pub(super) fn concatenation(&mut self, left: Value, right: Value) -> Value {
        if !left.may_be(Kinds::STRING | Kinds::NUMBER) || !right.may_be(Kinds::STRING | Kinds::NUMBER) {
            return Value::NEVER;
        }
        let is_made_of_letters = |text: &[u8]| text.iter().all(|&byte| lexer::is_name_byte(byte));
        let may_start = left.may_be(Kinds::BUILT) || self.texts(left).any(is_made_of_letters);
        let may_continue = right.may_be(Kinds::BUILT | Kinds::NUMBER) || self.texts(right).any(is_made_of_letters);
        // A string that cannot spell a name has a byte that no name has, or starts with a digit; it is never empty.
        let may_start = may_start && (left.may_be(Kinds::NAMELIKE | Kinds::LITERAL));
        let is_harmless = self.out.prints_harmlessly(self.tree, left) && self.out.prints_harmlessly(self.tree, right);
        Value::plain(Kinds::BUILT)
            .or(if may_start && may_continue { Kinds::NAMELIKE } else { Kinds::NONE })
            .or(if is_harmless { Kinds::NONE } else { Kinds::CODED })
    }

    /// The items that `split` cuts from constant text at a constant separator, if that is what `args` are.
    pub(super) fn split_items(&mut self, args: &Many) -> Option<Vec<Vec<Value>>> {
        let subject = args.get(0).without(Kinds::NIL);
        let separator = match args.get(1) {
            _ if !args.may_have(1) => b',',
            given if given.is(Kinds::LITERAL) && given.objects.only().is_some() => match *self.texts(given).next()? {
                [byte] => byte,
                _ => return None,
            },
            _ => return None,
        };
        let converts =
            if args.may_have(2) { args.get(2).truth().filter(|_| args.get(2).is(Kinds::BOOL))? } else { true };
        if subject.may_be(!Kinds::LITERAL) {
            return None;
        }
        let texts: Vec<Vec<u8>> = self.texts(subject).map(<[u8]>::to_vec).collect();
        let mut item = |text: &[u8]| match Fixed::parse(text).filter(|_| converts) {
            Some(number) => Value::numbers(Range::exactly(number)),
            None => self.known_string(text),
        };
        Some(texts.iter().map(|text| text.split(|&byte| byte == separator).map(&mut item).collect()).collect())
    }
}
