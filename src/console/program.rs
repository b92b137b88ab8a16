//! A cart compiled for the machine.

use std::sync::{Arc, LazyLock};

use super::compile::{Image, compile};
use super::hardware::memory::at;
use super::limits::{self, LimitError};
use super::lua::code::{Slot, slot};
use super::lua::heap::Closure;
use super::lua::value::Value;
use crate::syntax::{self, Tree};

/// The functions of `prelude.lua`, in their order there.
#[derive(Clone, Copy)]
pub(super) enum Helper {
    Walk,
    VisitEach,
    Show,
}

impl Helper {
    /// The slot that holds its closure.
    pub(super) fn slot(self) -> Slot {
        slot::ENV + 1 + self as Slot
    }
}

/// What every program starts from.
static PRELUDE: LazyLock<Image> = LazyLock::new(|| {
    let helpers = [Helper::Walk, Helper::VisitEach, Helper::Show];
    let mut image = Image::default();
    image.slots.extend(helpers.map(|_| Value::NIL));
    let tree = syntax::parse(include_bytes!("prelude.lua")).expect("the prelude is valid Lua");
    let main = compile(&tree, &mut image).expect("the prelude is small");
    for helper in helpers {
        let closure = Closure { function: main + 1 + helper as u16, ..Closure::default() };
        image.slots[usize::from(helper.slot())] = image.heap.new_closure(closure);
    }
    // None of it is the cart's own code.
    image.code.spans.fill(syntax::Span::default());
    image.code.statements.clear();
    image.code.decisions.clear();
    image.variables.clear();
    image
});

/// Code and data, ready to run. A clone shares them.
#[derive(Clone, Debug)]
pub struct Program {
    pub(super) image: Arc<Image>,
    pub(super) main: Value,
    pub(super) rom: Arc<Vec<u8>>,
    may_flip: bool,
}

impl Program {
    /// Compiles a tree. `data` is the cart's sprites, map, flags and sound; what it lacks of 0x4300 bytes is zero.
    pub fn new(tree: &Tree, data: &[u8]) -> Result<Self, LimitError> {
        Self::check_counts(tree)?;
        Self::of_source(tree, data)
    }

    /// Whether a tree is within the limits that [`Self::new`] holds it to and [`Self::of_source`] does not.
    pub fn check_counts(tree: &Tree) -> Result<(), LimitError> {
        limits::check(tree, 0)
    }

    /// The same for the source of a build, which may have more locals, upvalues, registers and levels than Lua allows.
    pub fn of_source(tree: &Tree, data: &[u8]) -> Result<Self, LimitError> {
        let mut image = PRELUDE.clone();
        let function = compile(tree, &mut image)?;
        let main = image.heap.new_closure(Closure { function, ..Closure::default() });
        let mut rom = data.to_vec();
        rom.resize(at::USER, 0);
        let waits = |text: &[u8]| text.windows(2).any(|code| matches!(code, [6, b'1'..=b'9' | b'd']));
        let names = [&b"flip"[..], b"_draw", b"_update", b"_update60"];
        let may_flip = names.iter().any(|name| tree.interned(name).is_some())
            || image.slots.iter().filter_map(|&value| image.heap.text(value)).any(waits);
        Ok(Self { image: Arc::new(image), main, rom: Arc::new(rom), may_flip })
    }

    /// Whether the code has any sign of ending its own frames. Many tweetcarts just draw for ever.
    pub fn may_flip(&self) -> bool {
        self.may_flip
    }

    /// How many instructions it has, which says how large a cart it is.
    pub fn instructions(&self) -> usize {
        self.image.code.ops.len() - PRELUDE.code.ops.len()
    }
}
