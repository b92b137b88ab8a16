//! The whole meaning of the instructions that `run` does not finish.

use super::run::is_within;
use super::{Fallible, Machine, fail};
use crate::builtins::Builtin;
use crate::console::lua::code::{Capture, Code, Op, Opcode, Slot, Want};
use crate::console::lua::heap::Closure;
use crate::console::lua::value::Value;

/// The fuel that leaving the interpreter's loop takes.
const DETOUR: u64 = 10;

impl Machine {
    #[inline]
    pub(in crate::console) fn slot(&self, slot: Slot) -> Value {
        self.lua.slots[usize::from(slot)]
    }

    #[inline]
    pub(super) fn set_slot(&mut self, slot: Slot, value: Value) {
        self.lua.slots[usize::from(slot)] = value;
    }

    /// Runs `body` on the values of an instruction's list.
    #[inline]
    fn with_list(&mut self, op: &Op, code: &Code, body: impl FnOnce(&mut Self, &[Value]) -> Fallible) -> Fallible {
        let mut values = std::mem::take(&mut self.scratch);
        values.clear();
        values.extend(code.list(op).iter().map(|&slot| self.slot(slot)));
        if op.flag {
            values.extend_from_slice(&self.lua.results);
            self.memory.cycles += self.lua.results.len() as u64;
        }
        let outcome = body(self, &values);
        self.scratch = values;
        outcome
    }

    #[inline]
    pub(super) fn execute(&mut self, op: &Op, code: &Code) -> Fallible {
        self.memory.overhead += DETOUR;
        if op.code == Opcode::Call {
            return self.with_list(op, code, |this, args| this.call(this.slot(op.b), args, op.want()));
        }
        self.execute_rare(op, code)
    }

    fn execute_rare(&mut self, op: &Op, code: &Code) -> Fallible {
        let value = match op.code {
            Opcode::Console => return self.main_loop(),
            Opcode::Get | Opcode::GetNamed => return self.index(self.slot(op.b), self.slot(op.c), Want::One(op.a)),
            Opcode::Set | Opcode::SetNamed => return self.assign(self.slot(op.b), self.slot(op.c), self.slot(op.a)),
            Opcode::Len => return self.length(self.slot(op.b), op.a),
            Opcode::Concat => return self.with_list(op, code, |this, parts| this.concat(parts, op.a)),
            Opcode::Eq | Opcode::Lt | Opcode::Le => return self.compare(op.code, self.slot(op.b), self.slot(op.c)),
            Opcode::ForStart => return self.start_counting(op),
            Opcode::Numeric => {
                let builtin = Value::builtin(Builtin::ALL[op.x as usize]);
                return self.call(builtin, &[self.slot(op.b), self.slot(op.c)], Want::One(op.a));
            }
            Opcode::Iterate => {
                let args = [self.slot(op.a + 1), self.slot(op.a + 2)];
                return self.call(self.slot(op.a), &args, Want::Several(op.a + 3, op.c));
            }
            Opcode::TailCall => return self.with_list(op, code, |this, args| this.tail_call(this.slot(op.b), args)),
            Opcode::ReturnOne => return self.give_back(&[self.slot(op.a)][usize::from(op.flag)..]),
            Opcode::Return => return self.with_list(op, code, Self::give_back),
            Opcode::Vararg => return self.give_varargs(op.want()),
            Opcode::SetItems => {
                return self.with_list(op, code, |this, items| {
                    this.lua.heap.set_items(this.slot(op.a).payload(), op.d.into(), items);
                    Ok(())
                });
            }
            Opcode::NewTable => Value::table(self.lua.heap.new_table(op.x as usize, op.c.into())),
            Opcode::NewCell => self.lua.heap.new_cell(self.slot(op.b)),
            Opcode::Closure => {
                let cell = |capture: &Capture| match *capture {
                    Capture::Local(slot) => self.slot(slot).payload(),
                    Capture::Inherited(nth) => {
                        self.lua.heap.closures[self.slot(op.b).payload()].cells[usize::from(nth)]
                    }
                };
                let cells = code.functions[op.x as usize].captures.iter().map(cell).collect();
                self.lua.heap.new_closure(Closure { function: op.x as u16, cells })
            }
            _ => return self.arithmetic(op.code, self.slot(op.b), self.slot(op.c), op.a),
        };
        self.set_slot(op.a, value);
        Ok(())
    }

    fn start_counting(&mut self, op: &Op) -> Fallible {
        let slots = [op.a, op.a + 1, op.a + 2];
        let [Some(start), Some(limit), Some(step)] = slots.map(|slot| self.lua.heap.number(self.slot(slot))) else {
            return fail("the start, limit and step of a 'for' must be numbers");
        };
        slots.into_iter().zip([start, limit, step]).for_each(|(slot, number)| self.set_slot(slot, number.into()));
        self.finish_branch(is_within(start, limit, step));
        Ok(())
    }

    /// Gives the last instruction, which is a branch, its outcome.
    pub(super) fn finish_branch(&mut self, outcome: bool) {
        let op = &self.program.image.code.ops[self.lua.pc as usize - 1];
        self.trail.note(op.d, outcome == op.flag, 0);
        if outcome == op.flag {
            self.lua.pc = op.x;
        }
    }
}
