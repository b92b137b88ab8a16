//! The builtins: how each reads its arguments, and what it does to the machine.

mod drawing;
mod memory;
mod strings;
mod system;
mod tables;

use super::hardware::memory::{Memory, at};
use super::lua::code::Want;
use super::lua::value::Value;
use super::machine::{Fallible, Machine, fail};
use crate::builtins::Builtin;
use crate::fixed::Fixed;

/// A builtin can be its own metamethod, and such calls nest on our stack.
const MOST_HAND_OVERS: u8 = 16;

/// What a builtin gives back.
#[derive(Clone, Copy)]
pub enum Reply {
    Nothing,
    One(Value),
    /// It has sent its results itself, or has started something that will.
    Delivered,
}

impl<T: Into<Value>> From<T> for Reply {
    #[inline]
    fn from(value: T) -> Self {
        Self::One(value.into())
    }
}

/// A call of a builtin.
#[derive(Clone, Copy)]
struct Call<'a> {
    builtin: Builtin,
    args: &'a [Value],
    want: Want,
}

impl Call<'_> {
    /// An argument, which is nil if it is absent.
    #[inline]
    fn arg(&self, nth: usize) -> Value {
        self.args.get(nth).copied().unwrap_or_default()
    }

    #[inline]
    fn has(&self, nth: usize) -> bool {
        nth < self.args.len()
    }

    #[inline]
    fn flag(&self, nth: usize) -> bool {
        self.arg(nth).is_truthy()
    }

    fn from(&self, nth: usize) -> &[Value] {
        self.args.get(nth..).unwrap_or_default()
    }
}

macro_rules! numeric_builtins {
    (|$a:ident, $b:ident, $memory:ident| $($builtin:ident => $result:expr,)*) => {
        /// Whether a builtin takes at most two numbers, with 0 for one that is absent, and only gives one.
        pub fn is_numeric(builtin: Builtin) -> bool {
            matches!(builtin, $(Builtin::$builtin)|*)
        }

        #[inline(always)]
        pub fn numeric(builtin: Builtin, $a: Fixed, $b: Fixed, $memory: &Memory) -> Option<Fixed> {
            match builtin {
                $(Builtin::$builtin => Some($result),)*
                _ => None,
            }
        }
    };
}

numeric_builtins! { |a, b, memory|
    Abs => a.abs(),
    Atan2 => Fixed::atan2(a, b),
    Band => a & b,
    Bnot => !a,
    Bor => a | b,
    Bxor => a ^ b,
    Ceil => a.ceil(),
    Cos => a.cos(),
    Flr => a.floor(),
    Lshr => a.lshr(b),
    Max => a.max(b),
    Min => a.min(b),
    Rotl => a.rotl(b),
    Rotr => a.rotr(b),
    Sgn => Fixed::from_int(if a.0 < 0 { -1 } else { 1 }),
    Shl => a.shl(b),
    Shr => a.shr(b),
    Sin => a.sin(),
    Sqrt => a.sqrt(),
    Mget => whole(memory.tile(memory.map(), a.to_int(), b.to_int())),
    Sget => whole(memory.pixel(memory.sheet(), a.to_int(), b.to_int()).unwrap_or_else(|| memory.outside(0))),
    Pget => {
        let (x, y) = memory.point(at::CAMERA);
        whole(memory.pixel(memory.screen(), a.to_int() - x, b.to_int() - y).unwrap_or_else(|| memory.outside(2)))
    },
}

/// The cycles of a numeric builtin beyond those of any call.
pub fn numeric_cycles(builtin: Builtin) -> usize {
    if builtin == Builtin::Sqrt { 48 } else { 0 }
}

#[inline]
fn whole(byte: u8) -> Fixed {
    Fixed::from_int(byte.into())
}

impl Machine {
    /// An argument as a number. One that is absent or is no number counts as 0.
    #[inline]
    fn number(&mut self, call: &Call, nth: usize) -> Fixed {
        call.args.get(nth).map_or(Fixed::ZERO, |&value| self.coerce(value))
    }

    #[inline]
    fn coerce(&mut self, value: Value) -> Fixed {
        value.as_number().unwrap_or_else(|| self.coerce_other(value))
    }

    #[inline(never)]
    fn coerce_other(&mut self, value: Value) -> Fixed {
        self.charge_reading(&[value]);
        self.lua.heap.number(value).unwrap_or_default()
    }

    #[inline]
    fn int(&mut self, call: &Call, nth: usize) -> i32 {
        self.number(call, nth).to_int()
    }

    /// An argument for which nil is not the same as leaving it out.
    #[inline]
    fn int_or(&mut self, call: &Call, nth: usize, absent: i32) -> i32 {
        if call.has(nth) { self.int(call, nth) } else { absent }
    }

    /// An argument for which nil is the same as leaving it out.
    #[inline]
    fn optional_int(&mut self, call: &Call, nth: usize) -> Option<i32> {
        (!call.arg(nth).is_nil()).then(|| self.int(call, nth))
    }

    fn reply(&mut self, call: &Call, values: &[Value]) -> Fallible<Reply> {
        self.deliver(values, call.want).map(|()| Reply::Delivered)
    }

    /// Lets another function answer a call.
    fn hand_over(&mut self, call: &Call, function: Value, args: &[Value]) -> Fallible<Reply> {
        if self.handed_over >= MOST_HAND_OVERS {
            return fail("metamethods call one another without end");
        }
        self.handed_over += 1;
        let outcome = self.call(function, args, call.want);
        self.handed_over -= 1;
        outcome.map(|()| Reply::Delivered)
    }

    #[inline]
    pub(super) fn builtin(&mut self, builtin: Builtin, args: &[Value], want: Want) -> Fallible<Reply> {
        use Builtin::*;
        let call = &Call { builtin, args, want };
        match builtin {
            Abs | Atan2 | Band | Bnot | Bor | Bxor | Ceil | Cos | Flr | Lshr | Max | Min | Rotl | Rotr | Sgn | Shl
            | Shr | Sin | Sqrt | Mget | Sget | Pget => {
                self.memory.cycles += numeric_cycles(builtin) as u64;
                let (first, second) = (self.number(call, 0), self.number(call, 1));
                Ok(numeric(builtin, first, second, &self.memory).unwrap_or_default().into())
            }
            Mid => {
                let [a, b, c] = [0, 1, 2].map(|nth| self.number(call, nth));
                Ok(a.min(b).max(a.max(b).min(c)).into())
            }
            Rnd => Ok(self.random(call)),
            Srand => {
                let seed = self.number(call, 0);
                self.memory.seed_random(seed);
                self.memory.overhead += 100;
                Ok(Reply::Nothing)
            }
            Circ | Circfill | Line | Oval | Ovalfill | Pset | Rect | Rectfill | Rrect | Rrectfill => {
                self.shape(call);
                Ok(Reply::Nothing)
            }
            Map | Mapdraw | Spr | Sspr | Tline => {
                self.sprites(call);
                Ok(Reply::Nothing)
            }
            Camera | Clip | Cls | Color | Cursor | Fillp | Pal | Palt => self.draw_state(call),
            Print => self.print(call),
            Add | All | Count | Del | Deli | Foreach | Pack | Select | Unpack => self.list_builtin(call),
            Getmetatable | Inext | Ipairs | Next | Pairs | Rawequal | Rawget | Rawlen | Rawset | Setmetatable => {
                self.table_builtin(call)
            }
            Chr | Ord | Split | Sub | Tonum | Tostr | Tostring | Type => self.string_builtin(call),
            Fget | Fset | Mset | Sset | Dget | Dset | Memcpy | Memset | Peek | Peek2 | Peek4 | Poke | Poke2 | Poke4
            | Reload | Cstore | Cartdata => self.memory_builtin(call),
            _ => self.system_builtin(call),
        }
    }

    fn random(&mut self, call: &Call) -> Reply {
        self.controls.asked.random = true;
        self.memory.cycles += 8;
        if let Some(table) = call.arg(0).as_table() {
            let table = &self.lua.heap.tables[table];
            let place = (self.memory.next_random() >> 8).checked_rem(table.length() as u32);
            return place.map_or(Value::NIL, |place| table.item(place as i32 + 1)).into();
        }
        let range = if call.has(0) { self.number(call, 0) } else { Fixed::ONE }.0 as u32;
        Fixed(if range == 0 { 0 } else { self.memory.next_random() % range } as i32).into()
    }
}
