//! All the values that an expression or a variable can have.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Range;
use crate::builtins::Builtin;
use crate::fixed::Fixed;
use crate::syntax::{ExprId, FuncId, StrId, VarId};

bitflags::bitflags! {
    /// A set of types.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Kinds: u16 {
        const NONE = 0;
        const NIL = 1;
        const FALSE = 1 << 1;
        const TRUE = 1 << 2;
        const NUMBER = 1 << 3;
        /// A constant string, which is among the value's objects.
        const LITERAL = 1 << 4;
        /// A string made at run time.
        const BUILT = 1 << 5;
        /// With `BUILT`: it may spell a name.
        const NAMELIKE = 1 << 6;
        /// With `BUILT`: printing it may do more than draw.
        const CODED = 1 << 7;
        const TABLE = 1 << 8;
        const FUNCTION = 1 << 9;
        const THREAD = 1 << 10;

        const BOOL = Self::FALSE.bits() | Self::TRUE.bits();
        const FALSY = Self::NIL.bits() | Self::FALSE.bits();
        const ANY_BUILT = Self::BUILT.bits() | Self::NAMELIKE.bits() | Self::CODED.bits();
        const STRING = Self::LITERAL.bits() | Self::ANY_BUILT.bits();
        const ALL = (1 << 11) - 1;
    }
}

impl Kinds {
    pub fn meets(self, other: Self) -> bool {
        self.intersects(other)
    }
}

/// Something with an identity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Object {
    /// Every table made in one place, by its index in the analysis.
    Table(u32),
    Function(FuncId),
    Builtin(Builtin),
    /// The closures that one call of `all` makes.
    Iterator(ExprId),
    /// The coroutines that one call of `cocreate` makes.
    Thread(ExprId),
    /// A string written as a value. Ids past the tree's own are pieces that `split` cuts.
    Text(StrId),
    /// A string written as a key.
    Name(StrId),
    Key(VarId),
}

const TAG: u32 = 28;

impl Object {
    fn pack(self) -> u32 {
        let (tag, index) = match self {
            Self::Table(index) => (1, index),
            Self::Function(func) => (2, func.0),
            Self::Builtin(builtin) => (3, builtin as u32),
            Self::Iterator(site) => (4, site.0),
            Self::Thread(site) => (5, site.0),
            Self::Text(text) => (6, text.0),
            Self::Name(text) => (7, text.0),
            Self::Key(var) => (8, var.0),
        };
        tag << TAG | index
    }

    #[inline]
    fn unpack(packed: u32) -> Self {
        let index = packed & ((1 << TAG) - 1);
        match packed >> TAG {
            1 => Self::Table(index),
            2 => Self::Function(FuncId(index)),
            3 => Self::Builtin(Builtin::ALL[index as usize]),
            4 => Self::Iterator(ExprId(index)),
            5 => Self::Thread(ExprId(index)),
            6 => Self::Text(StrId(index)),
            7 => Self::Name(StrId(index)),
            _ => Self::Key(VarId(index)),
        }
    }

    /// The field that a constant string selects.
    pub fn field(self) -> Option<Self> {
        match self {
            Self::Text(text) | Self::Name(text) => Some(Self::Name(text)),
            Self::Key(_) => Some(self),
            _ => None,
        }
    }
}

/// A set of objects: empty, one packed object, or the number of a larger set in `Sets`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Set(u32);

impl Set {
    pub const EMPTY: Self = Self(0);

    pub fn of(object: Object) -> Self {
        Self(object.pack())
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Its member, if it has exactly one.
    pub fn only(self) -> Option<Object> {
        (self.0 >> TAG != 0).then(|| Object::unpack(self.0))
    }
}

/// Each larger set once, so that sets compare and copy as numbers.
#[derive(Default)]
pub struct Sets {
    sorted: IndexSet<Box<[u32]>, FxBuildHasher>,
    unions: FxHashMap<(Set, Set), Set>,
}

impl Sets {
    #[inline]
    fn packed<'a>(&'a self, set: &'a Set) -> &'a [u32] {
        match set.0 {
            0 => &[],
            packed if packed >> TAG != 0 => std::slice::from_ref(&set.0),
            number => &self.sorted[number as usize - 1],
        }
    }

    #[inline]
    pub fn len(&self, set: Set) -> usize {
        self.packed(&set).len()
    }

    #[inline]
    pub fn member(&self, set: Set, at: usize) -> Object {
        Object::unpack(self.packed(&set)[at])
    }

    pub fn members(&self, set: Set) -> impl Iterator<Item = Object> + Clone {
        (0..self.len(set)).map(move |at| self.member(set, at))
    }

    #[inline]
    pub fn union(&mut self, a: Set, b: Set) -> Set {
        if a == b || b.is_empty() {
            a
        } else if a.is_empty() {
            b
        } else {
            self.merge(a, b)
        }
    }

    fn merge(&mut self, a: Set, b: Set) -> Set {
        if let Some(&known) = self.unions.get(&(a, b)) {
            return known;
        }
        let union = self.intern([self.packed(&a), self.packed(&b)].concat());
        self.unions.insert((a, b), union);
        union
    }

    pub fn collect(&mut self, objects: Vec<Object>) -> Set {
        self.intern(objects.into_iter().map(Object::pack).collect())
    }

    fn intern(&mut self, mut packed: Vec<u32>) -> Set {
        packed.sort();
        packed.dedup();
        match packed[..] {
            [] => Set::EMPTY,
            [only] => Set(only),
            _ => Set(self.sorted.insert_full(packed.into()).0 as u32 + 1),
        }
    }

    #[inline]
    pub fn join(&mut self, a: Value, b: Value) -> Value {
        Value { kinds: a.kinds | b.kinds, range: a.range.join(b.range), objects: self.union(a.objects, b.objects) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    pub kinds: Kinds,
    /// Empty unless it may be a number.
    pub range: Range,
    pub objects: Set,
}

impl Default for Value {
    fn default() -> Self {
        Self::NEVER
    }
}

impl Value {
    /// The value of what is never evaluated, or always fails.
    pub const NEVER: Self = Self::plain(Kinds::NONE);
    pub const NIL: Self = Self::plain(Kinds::NIL);
    pub const BOOL: Self = Self::plain(Kinds::BOOL);
    pub const NUMBER: Self = Self { kinds: Kinds::NUMBER, range: Range::ANY, objects: Set::EMPTY };

    /// A value of types that need no range and no objects.
    pub const fn plain(kinds: Kinds) -> Self {
        Self { kinds, range: Range::EMPTY, objects: Set::EMPTY }
    }

    pub fn boolean(value: bool) -> Self {
        Self::plain(if value { Kinds::TRUE } else { Kinds::FALSE })
    }

    pub fn numbers(range: Range) -> Self {
        if range.is_empty() { Self::NEVER } else { Self { range, ..Self::NUMBER } }
    }

    pub fn object(object: Object) -> Self {
        let kinds = match object {
            Object::Table(_) => Kinds::TABLE,
            Object::Function(_) | Object::Builtin(_) | Object::Iterator(_) => Kinds::FUNCTION,
            Object::Thread(_) => Kinds::THREAD,
            Object::Text(_) | Object::Name(_) | Object::Key(_) => Kinds::LITERAL,
        };
        Self { objects: Set::of(object), ..Self::plain(kinds) }
    }

    pub fn may_be(self, kinds: Kinds) -> bool {
        self.kinds.meets(kinds)
    }

    /// Whether it has a value, and always one of these types.
    pub fn is(self, kinds: Kinds) -> bool {
        self.kinds != Kinds::NONE && !self.may_be(!kinds)
    }

    pub fn is_number(self) -> bool {
        self.is(Kinds::NUMBER)
    }

    pub fn is_whole(self) -> bool {
        self.is_number() && self.range.is_whole()
    }

    pub fn number(self) -> Option<Fixed> {
        self.range.constant().filter(|_| self.is_number())
    }

    /// Whether a test of it always passes or always fails.
    pub fn truth(self) -> Option<bool> {
        if self.is(Kinds::FALSY) { Some(false) } else { self.is(!Kinds::FALSY).then_some(true) }
    }

    pub fn or(self, kinds: Kinds) -> Self {
        Self { kinds: self.kinds | kinds, ..self }
    }

    /// Leaves out nil, false or both.
    pub fn without(self, kinds: Kinds) -> Self {
        Self { kinds: self.kinds & !kinds, ..self }
    }

    /// The numbers that an operator can read it as.
    pub fn as_operand(self) -> Range {
        if self.may_be(Kinds::STRING) { Range::ANY } else { self.range }
    }

    /// The numbers that a builtin can read it as.
    pub fn as_argument(self) -> Range {
        let mut range = self.as_operand();
        if self.may_be(!Kinds::NUMBER) {
            range = range.join(Range::exactly(Fixed::ZERO));
        }
        if self.may_be(Kinds::TRUE) { range.join(Range::exactly(Fixed::ONE)) } else { range }
    }
}
