//! Proves which bits of a cart's data can never be seen or heard.
//!
//! Every call that can reach memory marks all that it could read or write, given the bounds on its arguments that
//! the analysis proves for every run. What the data itself then leads to, such as the sprites of the map cells that
//! can be drawn, is marked last.

mod args;
mod graphics;
mod sound;

use std::ops::Range;

use args::{Args, Ints};
use fixedbitset::FixedBitSet;

use super::Error;
use crate::analysis::{Facts, Kinds, Object, Values};
use crate::builtins::Builtin;
use crate::cart::Data;
use crate::cart::layout::END;
use crate::syntax::{Expr, Node, Tree, UnOp};

const MEMORY: usize = 1 << 16;
/// The control codes `\^` and `\a`.
const COMMAND: u8 = 6;
const AUDIO: u8 = 7;

pub struct Usage {
    /// For each byte of the data, the bits that matter.
    pub visible: Box<[u8; END]>,
    /// The addresses that can be read as bytes, and those that can be written with any byte.
    read: FixedBitSet,
    written: FixedBitSet,
    /// All of the cart's own ROM that `reload` can read.
    pub reloaded: Option<Range<usize>>,
    /// Some `reload` has no arguments.
    pub reloads_all: bool,
    /// Some `reload` has neither none nor three whole arguments that keep within the ROM.
    pub reloads_oddly: bool,
    /// Some `print` is given text that the analysis cannot spell out.
    prints_anything: bool,
    graphics: graphics::Uses,
    sound: sound::Uses,
}

impl Usage {
    pub fn of(tree: &Tree, data: &Data) -> Result<Self, Error> {
        let Facts { values, is_complete: true, .. } = Facts::of(tree) else {
            let message = "this code is too tangled to tell what data it reads; build it with --keep-data".to_owned();
            return Err(Error { span: Default::default(), message });
        };
        let mut usage = Self {
            visible: Box::new([0; END]),
            read: FixedBitSet::with_capacity(MEMORY),
            written: FixedBitSet::with_capacity(MEMORY),
            reloaded: None,
            reloads_all: false,
            reloads_oddly: false,
            prints_anything: false,
            graphics: Default::default(),
            sound: Default::default(),
        };
        let mut refusal = None;
        tree.walk(Tree::ROOT, &mut |node| {
            refusal = refusal.take().or_else(|| usage.node(tree, &values, node).err());
            true
        });
        // The console calls these itself, with arguments of its own.
        for callback in values.callbacks.iter().map(|value| value.objects).chain([values.menu, values.threads]) {
            for builtin in builtins(values.members(callback)) {
                usage.call(builtin, &Args::unknown(), tree, &values);
            }
        }
        if usage.prints_anything && may_spell(COMMAND, tree, &values) {
            usage.written.insert_range(..);
        }
        if usage.prints_anything && may_spell(AUDIO, tree, &values) {
            usage.sound.play_all();
        }
        usage.finish_graphics(data);
        usage.finish_sound(data);
        usage.read.ones().take_while(|&address| address < END).for_each(|address| usage.visible[address] = u8::MAX);
        refusal.map_or(Ok(usage), Err)
    }

    /// Whether the cart can read or write any of these addresses.
    pub fn touches(&self, addresses: Range<usize>) -> bool {
        self.read.contains_any_in_range(addresses.clone()) || self.written.contains_any_in_range(addresses)
    }

    fn node(&mut self, tree: &Tree, values: &Values, node: Node) -> Result<(), Error> {
        let (span, args) = match node {
            Node::Block(_) => return Ok(()),
            Node::Stmt(stmt) => (tree.stmt_note(stmt).span, Args::unknown()),
            Node::Expr(expr) => {
                if let Expr::Unary(op @ (UnOp::Peek | UnOp::Peek2 | UnOp::Peek4), address) = tree[expr] {
                    let width = [(UnOp::Peek, 1), (UnOp::Peek2, 2)]
                        .iter()
                        .find(|known| known.0 == op)
                        .map_or(4, |known| known.1);
                    mark(&mut self.read, values.of(address).as_argument().into(), width);
                }
                (tree.expr_note(expr).span, Args::of(tree, values, expr))
            }
        };
        let (callees, unknown) = (values.callees(node), Args::unknown());
        let direct = builtins(values.members(callees.direct)).map(|builtin| (builtin, &args));
        for (builtin, args) in
            direct.chain(builtins(values.members(callees.indirect)).map(|builtin| (builtin, &unknown)))
        {
            if builtin == Builtin::Cstore && args.may_lack(3) {
                let message = "`cstore` can write to this cart's own data, which would no longer be there to read back";
                return Err(Error { span, message: format!("{message}; build with --keep-data") });
            }
            self.call(builtin, args, tree, values);
        }
        Ok(())
    }

    fn call(&mut self, builtin: Builtin, args: &Args, tree: &Tree, values: &Values) {
        use Builtin::*;
        let width = match builtin {
            Peek2 | Poke2 => 2,
            Peek4 | Poke4 => 4,
            _ => 1,
        };
        let most = |index: usize, default: i32| args.ints_or(index, default).hi;
        match builtin {
            Peek | Peek2 | Peek4 => mark(&mut self.read, args.ints(0), width * most(1, 1)),
            Poke | Poke2 | Poke4 => mark(&mut self.written, args.ints(0), width * (args.most() - 1).max(1)),
            Memset => mark(&mut self.written, args.ints(0), most(2, 0)),
            Memcpy => {
                mark(&mut self.written, args.ints(0), most(2, 0));
                mark(&mut self.read, args.ints(1), most(2, 0));
            }
            Serial => {
                mark(&mut self.written, args.ints(1), most(2, 0));
                mark(&mut self.read, args.ints(1), most(2, 0));
            }
            Cstore => mark(&mut self.read, args.ints(1), most(2, END as i32)),
            Reload => self.reload(args),
            // The next cart finds all that lies past the data as this one leaves it.
            Load => self.read.insert_range(END..),
            Print => self.print(args, tree, values),
            Sfx | Music => self.sound.call(builtin, args),
            _ => self.graphics_call(builtin, args),
        }
    }

    fn reload(&mut self, args: &Args) {
        let (to, from, len) = (args.ints(0), args.ints(1), args.ints_or(2, END as i32));
        let restores = args.most() <= 3 && to.lo == to.hi && (to.lo, to.hi) == (from.lo, from.hi);
        if !restores {
            mark(&mut self.written, to, len.hi);
        }
        let is_plain =
            (0..3).all(|index| args.is_whole(index)) && from.lo >= 0 && len.lo > 0 && from.hi + len.hi <= END as i32;
        self.reloads_all |= args.most() == 0;
        self.reloads_oddly |= args.most() > 3 || args.most() > 0 && !is_plain;
        if !args.may_lack(3) {
            return;
        }
        let [start, end] = [from.lo, from.hi + len.hi].map(|address| address.clamp(0, END as i32) as usize);
        if start < end {
            let known = self.reloaded.clone().unwrap_or(start..end);
            self.reloaded = Some(known.start.min(start)..known.end.max(end));
            self.read.insert_range(if restores { 0..0 } else { start..end });
        }
    }

    /// Control codes can poke and play sounds.
    fn print(&mut self, args: &Args, tree: &Tree, values: &Values) {
        let text = args.value(0);
        if text.is_some_and(|text| values.prints_harmlessly(tree, text)) {
            return;
        }
        let Some(text) = text.filter(|text| !text.may_be(Kinds::CODED | Kinds::TABLE)) else {
            return self.prints_anything = true;
        };
        for object in values.members(text.objects) {
            let (Object::Text(text) | Object::Name(text)) = object else { continue };
            let text = values.text(tree, text);
            let number = |at: usize| i32::from_str_radix(str::from_utf8(text.get(at..at + 4)?).ok()?, 16).ok();
            for at in 0..text.len() {
                match text[at..] {
                    [COMMAND, code @ (b'@' | b'!'), ..] => {
                        let len = if code == b'@' { number(at + 6) } else { Some((text.len() - at) as i32 - 6) };
                        mark(
                            &mut self.written,
                            number(at + 2).map_or(Ints::ANY, Ints::exactly),
                            len.unwrap_or(MEMORY as i32),
                        );
                    }
                    [AUDIO, ..] => self.sound.tune(&text[at + 1..]),
                    _ => {}
                }
            }
        }
    }
}

fn builtins(objects: impl Iterator<Item = Object>) -> impl Iterator<Item = Builtin> {
    objects.filter_map(|object| if let Object::Builtin(builtin) = object { Some(builtin) } else { None })
}

/// Whether any string can hold a control code. All come from constants, from `chr` or from outside the console.
fn may_spell(code: u8, tree: &Tree, values: &Values) -> bool {
    tree.any(Tree::ROOT, |node| {
        let (text, gives_text) = match node {
            Node::Expr(expr) => (tree.text(expr), values.of(expr).may_be(Kinds::STRING)),
            _ => (None, true),
        };
        let is_source = |builtin| matches!(builtin, Builtin::Chr | Builtin::Stat | Builtin::Ls | Builtin::Info);
        let callees = values.callees(node);
        text.is_some_and(|text| text.contains(&code))
            || builtins(values.members(callees.indirect)).any(is_source)
            || builtins(values.members(callees.direct))
                .any(|builtin| is_source(builtin) && (gives_text || builtin != Builtin::Stat))
    })
}

/// Marks `len` bytes from each of `starts`. Addresses wrap.
fn mark(addresses: &mut FixedBitSet, starts: Ints, len: i32) {
    if len > 0 && starts.lo <= starts.hi {
        let (start, len) = (starts.lo.rem_euclid(MEMORY as i32) as usize, (starts.hi - starts.lo + len) as usize);
        addresses.insert_range(start..MEMORY.min(start + len));
        addresses.insert_range(..(start + len).saturating_sub(MEMORY).min(MEMORY));
    }
}
