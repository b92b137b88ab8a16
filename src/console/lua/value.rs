//! A Lua value in one machine word.

use super::strings::Name;
use crate::builtins::Builtin;
use crate::fixed::Fixed;

/// A tag above a 32-bit payload. Strings are interned, so raw equality is equality of the bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value(u64);

/// A value taken apart. The payloads of objects are indices into the heap's arenas.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Nil,
    Bool(bool),
    Number(Fixed),
    Str(u32),
    Table(u32),
    Closure(u32),
    Builtin(Builtin),
    /// The function that `all` returns.
    Walk(u32),
    Thread(u32),
    /// The box of a captured local, which a cart never sees.
    Cell(u32),
}

// Numbers have the tag 0, so that one `or` tests both operands of an operator.
const NUMBER: u32 = 0;
const STR: u32 = 1;
const TABLE: u32 = 2;
const CLOSURE: u32 = 3;
const BUILTIN: u32 = 4;
const WALK: u32 = 5;
const THREAD: u32 = 6;
const CELL: u32 = 7;
const TRUE: u32 = 8;

macro_rules! handles {
    ($($tag:ident: $make:ident, $take:ident;)*) => {$(
        #[inline]
        pub const fn $make(index: u32) -> Self {
            Self::tagged($tag, index)
        }

        #[inline]
        pub fn $take(self) -> Option<u32> {
            (self.tag() == $tag).then_some(self.payload())
        }
    )*};
}

impl Value {
    pub const NIL: Self = Self(u64::MAX);
    pub const FALSE: Self = Self(u64::MAX - 1);
    pub const TRUE: Self = Self::tagged(TRUE, 0);

    const fn tagged(tag: u32, payload: u32) -> Self {
        Self((tag as u64) << 32 | payload as u64)
    }

    #[inline]
    fn tag(self) -> u32 {
        (self.0 >> 32) as u32
    }

    #[inline]
    pub fn payload(self) -> u32 {
        self.0 as u32
    }

    handles! {
        STR: string, as_string;
        TABLE: table, as_table;
        CLOSURE: closure, as_closure;
        WALK: walk, as_walk;
        THREAD: thread, as_thread;
    }

    pub const fn cell(index: u32) -> Self {
        Self::tagged(CELL, index)
    }

    pub const fn builtin(builtin: Builtin) -> Self {
        Self::tagged(BUILTIN, builtin as u32)
    }

    #[inline]
    pub fn as_builtin(self) -> Option<Builtin> {
        (self.tag() == BUILTIN).then(|| Builtin::ALL[self.payload() as usize])
    }

    #[inline]
    pub fn int(value: i32) -> Self {
        Fixed::from_int(value).into()
    }

    #[inline]
    pub fn as_number(self) -> Option<Fixed> {
        (self.tag() == NUMBER).then_some(Fixed(self.payload() as i32))
    }

    #[inline]
    pub fn as_numbers(self, other: Self) -> Option<(Fixed, Fixed)> {
        (Self(self.0 | other.0).tag() == NUMBER).then_some((Fixed(self.0 as i32), Fixed(other.0 as i32)))
    }

    /// For a whole number, its offset in an array that starts at 1. Anything else lies beyond every array.
    #[inline]
    pub fn array_offset(self) -> usize {
        usize::try_from(self.0.rotate_right(16).wrapping_sub(1)).unwrap_or(usize::MAX)
    }

    #[inline]
    pub fn is_nil(self) -> bool {
        self == Self::NIL
    }

    #[inline]
    pub fn is_truthy(self) -> bool {
        self.0 < Self::FALSE.0
    }

    /// Well-mixed bits, for hash tables.
    #[inline]
    pub fn scrambled(self) -> usize {
        (self.0.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as usize
    }

    #[inline]
    pub fn kind(self) -> Kind {
        let payload = self.payload();
        match self.tag() {
            NUMBER => Kind::Number(Fixed(payload as i32)),
            STR => Kind::Str(payload),
            TABLE => Kind::Table(payload),
            CLOSURE => Kind::Closure(payload),
            BUILTIN => Kind::Builtin(Builtin::ALL[payload as usize]),
            WALK => Kind::Walk(payload),
            THREAD => Kind::Thread(payload),
            CELL => Kind::Cell(payload),
            _ if self.is_nil() => Kind::Nil,
            _ => Kind::Bool(self.is_truthy()),
        }
    }

    /// What `type` calls it.
    pub fn type_name(self) -> Name {
        match self.kind() {
            Kind::Nil | Kind::Cell(_) => Name::Nil,
            Kind::Bool(_) => Name::Boolean,
            Kind::Number(_) => Name::Number,
            Kind::Str(_) => Name::String,
            Kind::Table(_) => Name::Table,
            Kind::Closure(_) | Kind::Builtin(_) | Kind::Walk(_) => Name::Function,
            Kind::Thread(_) => Name::Thread,
        }
    }
}

impl Default for Value {
    fn default() -> Self {
        Self::NIL
    }
}

impl From<Fixed> for Value {
    #[inline]
    fn from(number: Fixed) -> Self {
        Self::tagged(NUMBER, number.0 as u32)
    }
}

impl From<bool> for Value {
    #[inline]
    fn from(truth: bool) -> Self {
        if truth { Self::TRUE } else { Self::FALSE }
    }
}

impl From<u8> for Value {
    #[inline]
    fn from(byte: u8) -> Self {
        Self::int(byte.into())
    }
}
