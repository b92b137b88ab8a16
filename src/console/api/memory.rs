//! The builtins that read and write memory, the cart's ROM and saved data.

use std::sync::Arc;

use super::{Call, Reply};
use crate::builtins::Builtin;
use crate::console::hardware::memory::at;
use crate::console::lua::value::Value;
use crate::console::machine::{Fallible, Machine, Output};
use crate::fixed::Fixed;

impl Machine {
    pub(super) fn memory_builtin(&mut self, call: &Call) -> Fallible<Reply> {
        let first = self.int(call, 0);
        let width = match call.builtin {
            Builtin::Peek2 | Builtin::Poke2 => 2,
            Builtin::Peek4 | Builtin::Poke4 => 4,
            _ => 1,
        };
        match call.builtin {
            Builtin::Peek | Builtin::Peek2 | Builtin::Peek4 if call.has(1) => {
                let count = self.int(call, 1).max(0);
                let values: Vec<_> =
                    (0..count).map(|nth| self.memory.read(first + nth * width, width).into()).collect();
                self.memory.cycles += 2 * values.len() as u64;
                return self.reply(call, &values);
            }
            Builtin::Peek | Builtin::Peek2 | Builtin::Peek4 => return Ok(self.memory.read(first, width).into()),
            Builtin::Poke | Builtin::Poke2 | Builtin::Poke4 => {
                for nth in 1..call.args.len().max(2) {
                    let number = self.number(call, nth);
                    self.memory.write(first + (nth as i32 - 1) * width, width, number);
                }
                self.memory.cycles += call.args.len().saturating_sub(2) as u64;
            }
            Builtin::Memcpy => {
                let (from, length) = (self.int(call, 1), self.int(call, 2));
                let bytes = self.memory.read_bytes(from, length);
                self.fill_memory(first, &bytes, 1);
            }
            Builtin::Memset => {
                let bytes = vec![self.int(call, 1) as u8; self.int(call, 2).max(0) as usize];
                self.fill_memory(first, &bytes, 2);
            }
            Builtin::Mset => {
                let (y, tile) = (self.int(call, 1), self.int(call, 2));
                if let Some(address) = self.memory.map().address(first, y) {
                    self.memory.bytes[address] = tile as u8;
                }
            }
            Builtin::Sset => {
                let (y, colour) = (self.int(call, 1), self.int_or(call, 2, self.memory.bytes[at::PEN].into()));
                if (first | y) as u32 <= 127 {
                    self.memory.set_pixel(self.memory.sheet(), first, y, colour as u8, 15);
                }
            }
            Builtin::Fget | Builtin::Fset => return Ok(self.sprite_flags(call, first)),
            Builtin::Dget => return Ok(saved_address(first).map_or(Fixed::ZERO, |at| self.memory.read(at, 4)).into()),
            Builtin::Dset => {
                let number = self.number(call, 1);
                saved_address(first).into_iter().for_each(|address| self.memory.write(address, 4, number));
            }
            Builtin::Cartdata => return Ok(self.open_saves(call)),
            _ => self.transfer(call),
        }
        Ok(Reply::Nothing)
    }

    fn fill_memory(&mut self, address: i32, bytes: &[u8], bytes_per_cycle: u64) {
        self.memory.write_bytes(address, bytes);
        self.memory.cycles += 2 + bytes.len() as u64 / bytes_per_cycle;
        self.memory.overhead += 40;
    }

    fn sprite_flags(&mut self, call: &Call, sprite: i32) -> Reply {
        let (second, mut nowhere) = (self.int(call, 1), 0);
        let flags = u8::try_from(sprite).map_or(&mut nowhere, |it| &mut self.memory.bytes[at::FLAGS + usize::from(it)]);
        let bit = if (0..8).contains(&second) { 1 << second } else { 0 };
        match (call.builtin, call.args.len()) {
            (Builtin::Fget, ..2) => return (*flags).into(),
            (Builtin::Fget, _) => return (*flags & bit != 0).into(),
            (_, ..3) => *flags = second as u8,
            _ => *flags = if call.flag(2) { *flags | bit } else { *flags & !bit },
        }
        Reply::Nothing
    }

    /// `reload` and `cstore`.
    fn transfer(&mut self, call: &Call) {
        let (to, from, length) = (self.int(call, 0), self.int(call, 1), self.int_or(call, 2, at::USER as i32));
        let in_rom = |start: i32| {
            let start = usize::from(start as u16).min(at::USER);
            start..(start + length.max(0) as usize).min(at::USER)
        };
        let file = self.lua.heap.text(call.arg(3)).map(<[u8]>::to_vec);
        if call.builtin == Builtin::Cstore {
            let bytes = self.memory.read_bytes(from, in_rom(to).len() as i32);
            if file.is_none() {
                Arc::make_mut(&mut self.rom)[in_rom(to)].copy_from_slice(&bytes);
            }
            self.output(Output::Request("cstore", vec![file.unwrap_or_default(), to.to_string().into_bytes(), bytes]));
        } else if file.is_some() {
            self.cannot_model("`reload` reads another cart");
        } else {
            self.fill_memory(to, &self.rom.clone()[in_rom(from)], 1);
        }
    }

    /// Says whether there was saved data.
    fn open_saves(&mut self, call: &Call) -> Reply {
        let name = Some(self.shown(call.arg(0)));
        if self.saves.open != name {
            self.close_saves();
        }
        let old = self.saves.closed.iter().position(|(closed, _)| Some(closed) == name.as_ref());
        let old = old.map(|place| self.saves.closed.remove(place).1);
        self.memory.put(at::SAVED, &old.unwrap_or([0; 256]));
        self.saves.open = name;
        Value::from(old.is_some()).into()
    }

    pub(in crate::console) fn close_saves(&mut self) {
        // The console lets a cart use four names.
        let name = self.saves.open.take().filter(|_| self.saves.closed.len() < 4);
        self.saves.closed.extend(name.map(|name| (name, self.memory.array(at::SAVED))));
    }
}

fn saved_address(index: i32) -> Option<i32> {
    (0..64).contains(&index).then(|| at::SAVED as i32 + 4 * index)
}
