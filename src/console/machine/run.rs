//! The interpreter's loop. It does the common case of each instruction, and leaves the rest to `execute`.

use super::{Error, Fallible, Lua, Machine, Readings, Stop};
use crate::builtins::Builtin;
use crate::console::api::{is_numeric, numeric, numeric_cycles};
use crate::console::coverage::Trail;
use crate::console::hardware::memory::Memory;
use crate::console::lua::code::{Code, Frame, Op, Opcode, Slot, Want};
use crate::console::lua::heap::{Heap, LONGEST_INHERITANCE, MEMORY_LIMIT};
use crate::console::lua::strings::Name;
use crate::console::lua::value::Value;
use crate::fixed::Fixed;

impl Machine {
    pub(super) fn run(&mut self, mut outcome: Fallible) -> Stop {
        let image = self.program.image.clone();
        loop {
            if let Err(error) = outcome {
                self.recover(*error);
            }
            if let Some(stop) = self.pause.take() {
                return stop;
            }
            outcome =
                if self.trail.is_off() { self.spin::<false>(&image.code) } else { self.spin::<true>(&image.code) };
        }
    }

    /// Hands an error to the innermost `coresume`, or crashes.
    fn recover(&mut self, error: Error) {
        let caught = match &error {
            _ if self.lua.resumes.is_empty() => None,
            // The text of an error is no part of a cart's behaviour.
            Error::Runtime(_) if self.readings == Readings::Seeded => Some(self.lua.heap.string(b"runtime error")),
            Error::Runtime(message) => Some(self.lua.heap.string(message.as_bytes())),
            Error::Raised(message) => Some(*message),
            Error::OutOfMemory => None,
        };
        if let Some(Ok(())) = caught.map(|message| self.abandon_coroutine(message)) {
            return;
        }
        let message = match error {
            Error::Runtime(message) => message.into_owned(),
            Error::Raised(message) => crate::p8scii::decode(&self.shown(message)),
            Error::OutOfMemory => "out of memory: Lua has 2 MB, for its data and its calls".into(),
        };
        self.pause = Some(Stop::Crashed(self.fault_here(message)));
    }

    /// Runs until there is an error or a pause.
    fn spin<const TRACED: bool>(&mut self, code: &Code) -> Fallible {
        while let Some(op) = self.common_cases::<TRACED>(code) {
            self.execute(op, code)?;
            if self.lua.heap.wants_collection() {
                self.collect()?;
            }
            if self.watcher.is_on() {
                self.watch();
            }
            self.pay();
            if self.pause.is_some() {
                return Ok(());
            }
        }
        self.pause = Some(Stop::OutOfFuel);
        Ok(())
    }

    #[cold]
    fn collect(&mut self) -> Fallible {
        let lua = &mut self.lua;
        for function in &self.program.image.code.functions {
            if lua.slots[usize::from(function.window)].is_nil() {
                lua.slots[function.slots()].fill(Value::NIL);
            }
        }
        self.memory.overhead += (lua.heap.bytes() / 2 + 4 * (lua.slots.len() + lua.spill.len())) as u64;
        let threads = lua.resumes.iter().map(|resume| Value::thread(resume.thread));
        let others = threads.chain(lua.menu.iter().map(|item| item.1)).chain([self.program.main]);
        lua.heap.collect([&lua.slots, &lua.spill, &lua.results].into_iter().flatten().copied().chain(others));
        if lua.heap.bytes() > MEMORY_LIMIT { Err(Box::new(Error::OutOfMemory)) } else { Ok(()) }
    }

    /// Returns the first instruction that it cannot do, or nothing when the fuel runs out.
    #[inline(always)]
    fn common_cases<'a, const TRACED: bool>(&mut self, code: &'a Code) -> Option<&'a Op> {
        let (mut pc, mut fuel) = (self.lua.pc as usize, self.fuel);
        let Lua { heap, slots, frames, spill, results, hints, .. } = &mut self.lua;
        let (slots, ops, trail, memory) = (&mut slots[..], &code.ops[..], &mut self.trail, &self.memory);

        let unfinished = loop {
            let op = &ops[pc];
            if fuel <= 0 {
                break None;
            }
            fuel -= i64::from(op.cost);
            pc += 1;

            macro_rules! slot {
                ($operand:ident $(+ $offset:literal)?) => { slots[usize::from(op.$operand) $(+ $offset)?] };
            }
            macro_rules! or_execute {
                ($option:expr) => {
                    match $option {
                        Some(value) => value,
                        None => {
                            std::hint::cold_path();
                            break Some(op);
                        }
                    }
                };
            }
            macro_rules! arithmetic {
                ($code:ident) => {{
                    let (left, right) = or_execute!(slot!(b).as_numbers(slot!(c)));
                    slot!(a) = super::operators::calculate(Opcode::$code, left, right, memory).into();
                }};
            }
            macro_rules! branch {
                ($outcome:expr $(, $closeness:expr)?) => {{
                    let jumps = op.flag == { $outcome };
                    if TRACED {
                        trail.note(op.d, jumps, 0 $(| $closeness)?);
                    }
                    if jumps {
                        // Without this the jump becomes a conditional move, which the processor cannot run ahead of.
                        std::hint::black_box(());
                        pc = op.x as usize;
                    }
                }};
            }

            match op.code {
                Opcode::Move => slot!(a) = slot!(b),
                Opcode::Add => arithmetic!(Add),
                Opcode::Sub => arithmetic!(Sub),
                Opcode::Mul => arithmetic!(Mul),
                Opcode::Div => arithmetic!(Div),
                Opcode::FloorDiv => arithmetic!(FloorDiv),
                Opcode::Mod => arithmetic!(Mod),
                Opcode::BitAnd => arithmetic!(BitAnd),
                Opcode::BitOr => arithmetic!(BitOr),
                Opcode::BitXor => arithmetic!(BitXor),
                Opcode::Shl => arithmetic!(Shl),
                Opcode::Shr => arithmetic!(Shr),
                Opcode::Lshr => arithmetic!(Lshr),
                Opcode::Rotl => arithmetic!(Rotl),
                Opcode::Rotr => arithmetic!(Rotr),
                Opcode::Neg => arithmetic!(Neg),
                Opcode::BitNot => arithmetic!(BitNot),
                Opcode::Peek => arithmetic!(Peek),
                Opcode::Peek2 => arithmetic!(Peek2),
                Opcode::Peek4 => arithmetic!(Peek4),
                Opcode::Not => slot!(a) = (!slot!(b).is_truthy()).into(),
                Opcode::Numeric => {
                    let (first, second) = or_execute!(slot!(b).as_numbers(slot!(c)));
                    slot!(a) = or_execute!(numeric(Builtin::ALL[op.x as usize], first, second, memory)).into();
                }
                Opcode::Len => {
                    let table = &heap.tables[or_execute!(slot!(b).as_table())];
                    slot!(a) = Value::int(or_execute!(table.meta.is_none().then(|| table.length())));
                }

                Opcode::Get => {
                    let table = &heap.tables[or_execute!(slot!(b).as_table())];
                    slot!(a) = or_execute!(Some(table.get(slot!(c))).filter(|it| !it.is_nil() || table.meta.is_none()));
                }
                Opcode::GetNamed => {
                    let (table, key, hint) = (or_execute!(slot!(b).as_table()), slot!(c), &mut hints[pc - 1]);
                    slot!(a) = match heap.tables[table].named.get(usize::from(*hint)) {
                        Some(&(found, value)) if found == key && !value.is_nil() => value,
                        _ => or_execute!(inherited(heap, table, key, hint)),
                    };
                }
                Opcode::Set => {
                    let table = &mut heap.tables[or_execute!(slot!(b).as_table())];
                    let plain = table.meta.is_none();
                    *or_execute!(table.get_mut(slot!(c)).filter(|old| plain || !old.is_nil())) = slot!(a);
                }
                Opcode::SetNamed => {
                    let table = &mut heap.tables[or_execute!(slot!(b).as_table())];
                    let (key, hint) = (slot!(c), &mut hints[pc - 1]);
                    let mut at = usize::from(*hint);
                    if table.named.get(at).is_none_or(|entry| entry.0 != key) {
                        at = or_execute!(table.position_of_name(key));
                        *hint = at as u16;
                    }
                    let plain = table.meta.is_none();
                    *or_execute!(Some(&mut table.named[at].1).filter(|old| plain || !old.is_nil())) = slot!(a);
                }
                Opcode::GetCell => slot!(a) = heap.cells[slot!(b).payload()],
                Opcode::SetCell => heap.cells[slot!(b).payload()] = slot!(a),
                Opcode::GetCaptured => {
                    slot!(a) = heap.cells[heap.closures[slot!(b).payload()].cells[usize::from(op.c)]]
                }
                Opcode::SetCaptured => {
                    heap.cells[heap.closures[slot!(b).payload()].cells[usize::from(op.c)]] = slot!(a)
                }

                Opcode::Jump => {
                    if TRACED {
                        trail.note(op.d, true, 0);
                    }
                    pc = op.x as usize;
                }
                Opcode::Test => branch!(slot!(b).is_truthy()),
                Opcode::Eq => {
                    let (left, right) = (slot!(b), slot!(c));
                    let has_meta =
                        |value: Value| value.as_table().is_some_and(|table| heap.tables[table].meta.is_some());
                    or_execute!((left == right || !has_meta(right)).then_some(()));
                    branch!(
                        left == right,
                        left.as_numbers(right).map_or(0, |(left, right)| Trail::closeness(left, right))
                    );
                }
                Opcode::Lt => {
                    let (left, right) = or_execute!(slot!(b).as_numbers(slot!(c)));
                    branch!(left < right, Trail::closeness(left, right));
                }
                Opcode::Le => {
                    let (left, right) = or_execute!(slot!(b).as_numbers(slot!(c)));
                    branch!(left <= right, Trail::closeness(left, right));
                }
                Opcode::ForStart => {
                    let (start, limit) = or_execute!(slot!(a).as_numbers(slot!(a + 1)));
                    branch!(is_within(start, limit, or_execute!(slot!(a + 2).as_number())));
                }
                Opcode::ForNext => {
                    let [counter, limit, step] = [slot!(a), slot!(a + 1), slot!(a + 2)].map(|it| it.payload() as i32);
                    let (next, wrapped) = counter.overflowing_add(step);
                    slot!(a) = Fixed(next).into();
                    branch!(!wrapped && if step > 0 { next <= limit } else { next >= limit });
                }
                Opcode::Iterate => {
                    slot!(a + 3) = heap.advance(or_execute!(slot!(a).as_walk().filter(|_| op.c == 1)));
                }
                Opcode::IterateNext => {
                    slot!(a + 2) = slot!(a + 3);
                    branch!(!slot!(a + 3).is_nil());
                }

                Opcode::Call => {
                    let callee = slot!(b);
                    let Some(closure) = callee.as_closure() else {
                        let Some((builtin, number)) = numeric_call(op, code, slots, memory) else { break Some(op) };
                        (slot!(a), fuel) = (number.into(), fuel - numeric_cycles(builtin) as i64);
                        continue;
                    };
                    let number = heap.closures[closure].function;
                    let function = &code.functions[usize::from(number)];
                    let (window, list) = (usize::from(function.window), code.list(op));
                    or_execute!((slots[window].is_nil() && !function.vararg).then_some(()));
                    slots[window] = callee;
                    for nth in 0..usize::from(function.params) {
                        slots[window + 1 + nth] = match list.get(nth) {
                            Some(&argument) => slots[usize::from(argument)],
                            None => results.get(nth - list.len()).filter(|_| op.flag).copied().unwrap_or_default(),
                        };
                    }
                    let (back, spill) = (pc as u32, spill.len() as u32);
                    frames.push(Frame { back, spill, want: op.want(), function: number, reentered: false });
                    if TRACED {
                        trail.note(function.probe, true, 0);
                    }
                    pc = function.entry as usize;
                }
                Opcode::ReturnOne => {
                    let frame = or_execute!(frames.last().filter(|frame| frame.spill as usize == spill.len()));
                    match frame.want {
                        Want::One(to) => slots[usize::from(to)] = slot!(a),
                        Want::All => {
                            results.clear();
                            results.extend((!op.flag).then_some(slot!(a)));
                        }
                        _ => break Some(op),
                    }
                    (slot!(b), pc) = (Value::NIL, frame.back as usize);
                    frames.pop();
                }

                Opcode::Console
                | Opcode::Pow
                | Opcode::Concat
                | Opcode::NewTable
                | Opcode::SetItems
                | Opcode::NewCell
                | Opcode::Closure
                | Opcode::Vararg
                | Opcode::TailCall
                | Opcode::Return => break Some(op),
            }
        };
        (self.lua.pc, self.fuel) = (pc as u32, fuel);
        unfinished
    }
}

/// Whether a numeric `for` runs with its counter at `value`.
pub(super) fn is_within(value: Fixed, limit: Fixed, step: Fixed) -> bool {
    step.0 > 0 && value <= limit || step.0 < 0 && value >= limit
}

/// Makes a call, if it is a simple one of a numeric builtin. Small carts often call those by other names.
#[inline(always)]
fn numeric_call(op: &Op, code: &Code, slots: &[Value], memory: &Memory) -> Option<(Builtin, Fixed)> {
    #[inline(never)]
    fn calculate(builtin: Builtin, list: &[Slot], slots: &[Value], memory: &Memory) -> Option<Fixed> {
        let argument =
            |nth: usize| list.get(nth).map_or(Some(Fixed::ZERO), |&slot| slots[usize::from(slot)].as_number());
        numeric(builtin, argument(0)?, argument(1)?, memory)
    }
    let builtin =
        slots[usize::from(op.b)].as_builtin().filter(|&builtin| is_numeric(builtin) && op.d == 1 && !op.flag)?;
    Some((builtin, calculate(builtin, code.list(op), slots, memory)?))
}

/// Looks a name up through tables that inherit from tables, and notes where the first has it.
fn inherited(heap: &Heap, mut table: u32, key: Value, hint: &mut u16) -> Option<Value> {
    for depth in 0..LONGEST_INHERITANCE {
        let entries = &heap.tables[table];
        if let Some(at) = entries.position_of_name(key).filter(|&at| !entries.named[at].1.is_nil()) {
            *hint = if depth == 0 { at as u16 } else { *hint };
            return Some(entries.named[at].1);
        }
        let Some(parent) = heap.handler(Value::table(table), Name::Index) else { return Some(Value::NIL) };
        table = parent.as_table()?;
    }
    None
}
