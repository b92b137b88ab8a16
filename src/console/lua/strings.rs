//! Interned strings.
//!
//! Indices run through the 256 single characters, the [`Name`]s, the program's constants and then the strings made
//! while running. Only the last belong to one machine, so only they are cloned and collected.

use std::sync::{Arc, LazyLock};

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::value::Value;

macro_rules! names {
    ($($name:ident $text:literal)*) => {
        /// A string that the machine itself needs.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Name {
            $($name),*
        }

        const NAMES: &[&str] = &[$($text),*];
    };
}

names! {
    Empty "" Nil "nil" Boolean "boolean" Number "number" String "string" Table "table" Function "function"
    Thread "thread" Index "__index" NewIndex "__newindex" Call "__call" Len "__len" Eq "__eq" Lt "__lt" Le "__le"
    Concat "__concat" Add "__add" Sub "__sub" Mul "__mul" Div "__div" FloorDiv "__idiv" Mod "__mod" Pow "__pow"
    Neg "__unm" BitAnd "__and" BitOr "__or" BitXor "__xor" BitNot "__not" Shl "__shl" Shr "__shr" Lshr "__lshr"
    Rotl "__rotl" Rotr "__rotr" Peek "__peek" Peek2 "__peek2" Peek4 "__peek4" ToString "__tostring" Pairs "__pairs"
    Ipairs "__ipairs" Metatable "__metatable" Init "_init" Update "_update" Update60 "_update60" Draw "_draw"
}

const CHARACTERS: usize = 256;

static EVERY_BYTE: LazyLock<Vec<u8>> = LazyLock::new(|| (0..=u8::MAX).collect());

impl Name {
    pub fn text(self) -> &'static str {
        NAMES[self as usize]
    }
}

impl From<Name> for Value {
    #[inline]
    fn from(name: Name) -> Self {
        Self::string(CHARACTERS as u32 + name as u32)
    }
}

#[derive(Clone, Debug)]
pub struct Strings {
    constants: Arc<IndexSet<Arc<[u8]>, FxBuildHasher>>,
    made: Vec<Option<Arc<[u8]>>>,
    by_text: FxHashMap<Arc<[u8]>, u32>,
    free: Vec<u32>,
}

impl Default for Strings {
    fn default() -> Self {
        let constants = Arc::new(NAMES.iter().map(|name| name.as_bytes().into()).collect());
        Self { constants, made: Vec::new(), by_text: FxHashMap::default(), free: Vec::new() }
    }
}

impl Strings {
    /// Adds a string that is never collected. All of them come before the first [`Strings::intern`].
    pub fn constant(&mut self, text: &[u8]) -> Value {
        debug_assert!(self.made.is_empty());
        self.find(text).unwrap_or_else(|| {
            Value::string((CHARACTERS + Arc::make_mut(&mut self.constants).insert_full(text.into()).0) as u32)
        })
    }

    pub fn find(&self, text: &[u8]) -> Option<Value> {
        if let &[byte] = text {
            return Some(Value::string(byte.into()));
        }
        let constant = || self.constants.get_index_of(text).map(|index| (CHARACTERS + index) as u32);
        self.by_text.get(text).copied().or_else(constant).map(Value::string)
    }

    /// Adds a string that [`Strings::find`] does not know.
    pub fn intern(&mut self, text: &[u8]) -> Value {
        let place = self.free.pop().unwrap_or_else(|| {
            self.made.push(None);
            self.made.len() as u32 - 1
        });
        let (index, text) = (self.first_made() as u32 + place, Arc::<[u8]>::from(text));
        self.made[place as usize] = Some(text.clone());
        self.by_text.insert(text, index);
        Value::string(index)
    }

    pub fn text(&self, index: u32) -> &[u8] {
        let index = index as usize;
        match self.place(index as u32) {
            Some(place) => self.made[place].as_deref().unwrap_or_default(),
            None if index < CHARACTERS => &EVERY_BYTE[index..=index],
            None => &self.constants[index - CHARACTERS],
        }
    }

    fn first_made(&self) -> usize {
        CHARACTERS + self.constants.len()
    }

    /// Where a string stands among those that can be collected.
    pub fn place(&self, index: u32) -> Option<usize> {
        (index as usize).checked_sub(self.first_made())
    }

    pub fn places(&self) -> usize {
        self.made.len()
    }

    /// Frees the strings whose places are not marked.
    pub fn sweep(&mut self, marks: &[bool]) {
        for (place, entry) in self.made.iter_mut().enumerate() {
            if let Some(text) = entry.take_if(|_| !marks[place]) {
                self.by_text.remove(&text);
                self.free.push(place as u32);
            }
        }
    }
}
