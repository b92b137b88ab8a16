//! Calls, returns and coroutines.
//!
//! There is one stack of frames. A coroutine's frames lie on it while it runs, and move to the heap when it yields.

use super::operators::misuse;
use super::{Error, Fallible, Machine, fail};
use crate::console::api::Reply;
use crate::console::lua::code::{Frame, Function, Want};
use crate::console::lua::heap::{MEMORY_LIMIT, Thread};
use crate::console::lua::strings::Name;
use crate::console::lua::value::{Kind, Value};

/// How many coroutines may be resuming one another, which is also Lua's limit.
const NESTED_RESUMES: usize = 195;

/// A `coresume` in progress.
#[derive(Clone, Copy, Debug)]
pub(super) struct Resume {
    pub thread: u32,
    /// How many frames lie under the coroutine's.
    depth: usize,
    back: u32,
    want: Want,
}

impl Machine {
    fn function(&self, number: u16) -> &Function {
        &self.program.image.code.functions[usize::from(number)]
    }

    /// Starts a call. A Lua function only gets its frame here, and the interpreter's loop runs it.
    #[inline]
    pub(in crate::console) fn call(&mut self, callee: Value, args: &[Value], want: Want) -> Fallible {
        let Some(builtin) = callee.as_builtin() else { return self.call_object(callee, args, want) };
        match (self.builtin(builtin, args, want)?, want) {
            (Reply::One(value), Want::One(to)) => self.set_slot(to, value),
            (Reply::Nothing, Want::One(to)) => self.set_slot(to, Value::NIL),
            (Reply::One(value), _) => return self.deliver(&[value], want),
            (Reply::Nothing, _) => return self.deliver(&[], want),
            (Reply::Delivered, _) => {}
        }
        Ok(())
    }

    fn call_object(&mut self, callee: Value, args: &[Value], want: Want) -> Fallible {
        match callee.kind() {
            Kind::Closure(closure) => {
                let number = self.lua.heap.closures[closure].function;
                let &Function { entry, window, params, vararg, probe, .. } = self.function(number);
                self.push_frame(number, self.lua.pc, want)?;
                let (named, extra) = args.split_at(args.len().min(params.into()));
                let window = &mut self.lua.slots[usize::from(window)..][..=usize::from(params)];
                window.fill(Value::NIL);
                window[0] = callee;
                window[1..=named.len()].copy_from_slice(named);
                if vararg {
                    self.lua.spill.extend_from_slice(extra);
                }
                self.trail.note(probe, true, 0);
                self.lua.pc = entry;
                Ok(())
            }
            Kind::Walk(walk) => {
                let item = self.lua.heap.advance(walk);
                self.deliver(&[item], want)
            }
            _ => match self.lua.heap.handler(callee, Name::Call).filter(|it| it.type_name() == Name::Function) {
                Some(handler) => self.call(handler, &[&[callee], args].concat(), want),
                None => misuse("call", callee),
            },
        }
    }

    fn push_frame(&mut self, function: u16, back: u32, want: Want) -> Fallible {
        let window = self.function(function).slots();
        let lua = &mut self.lua;
        // The console's frames are about half the size of our windows.
        if 4 * lua.spill.len() + 24 * lua.frames.len() > MEMORY_LIMIT {
            return Err(Box::new(Error::OutOfMemory));
        }
        let reentered = !lua.slots[window.start].is_nil();
        lua.frames.push(Frame { back, spill: lua.spill.len() as u32, want, function, reentered });
        self.memory.overhead += 10 + window.len() as u64 / 2;
        if reentered {
            lua.spill.extend_from_slice(&lua.slots[window]);
        }
        Ok(())
    }

    fn top_frame(&self) -> Frame {
        *self.lua.frames.last().expect("Lua code runs in a frame")
    }

    fn pop_frame(&mut self) -> Frame {
        let frame = self.top_frame();
        let window = self.function(frame.function).slots();
        let lua = &mut self.lua;
        if frame.reentered {
            lua.slots[window.clone()].copy_from_slice(&lua.spill[frame.spill as usize..][..window.len()]);
        } else {
            lua.slots[window.start] = Value::NIL;
        }
        lua.spill.truncate(frame.spill as usize);
        lua.frames.pop();
        lua.pc = frame.back;
        frame
    }

    fn varargs(&self) -> &[Value] {
        let frame = self.top_frame();
        let set_aside = if frame.reentered { self.function(frame.function).slots().len() } else { 0 };
        &self.lua.spill[frame.spill as usize + set_aside..]
    }

    pub(super) fn give_varargs(&mut self, want: Want) -> Fallible {
        let mut values = std::mem::take(&mut self.scratch);
        values.clear();
        values.extend_from_slice(self.varargs());
        self.memory.overhead += values.len() as u64;
        let outcome = self.deliver(&values, want);
        self.scratch = values;
        outcome
    }

    /// Returns from the running function.
    pub(super) fn give_back(&mut self, values: &[Value]) -> Fallible {
        let frame = self.pop_frame();
        self.deliver(values, frame.want)
    }

    /// A builtin needs no frame, so it is called as usual, and the next instruction returns its results.
    pub(super) fn tail_call(&mut self, callee: Value, args: &[Value]) -> Fallible {
        let want = if callee.as_closure().is_some() { self.pop_frame().want } else { Want::All };
        self.call(callee, args, want)
    }

    /// Sends a call's results where they are wanted.
    pub(in crate::console) fn deliver(&mut self, values: &[Value], want: Want) -> Fallible {
        let nth = |nth: usize| values.get(nth).copied().unwrap_or_default();
        match want {
            Want::One(to) => self.set_slot(to, nth(0)),
            Want::Several(first, count) => (0..count).for_each(|at| self.set_slot(first + at, nth(at.into()))),
            Want::All => values.clone_into(&mut self.lua.results),
            Want::Outcome { negated } => self.finish_branch(nth(0).is_truthy() != negated),
            Want::Finish => return self.leave_coroutine(Thread::Dead, true, values),
            Want::Menu => self.leave_menu(),
        }
        Ok(())
    }

    pub(in crate::console) fn resume(&mut self, thread: u32, args: &[Value], want: Want) -> Fallible {
        let refusal: &[u8] = match self.lua.heap.threads[thread] {
            Thread::Dead => b"corolib: cannot resume dead coroutine",
            Thread::Running => b"corolib: cannot resume non-suspended coroutine",
            _ if self.lua.resumes.len() >= NESTED_RESUMES => b"c stack overflow",
            _ => b"",
        };
        if !refusal.is_empty() {
            let message = self.lua.heap.string(refusal);
            return self.deliver(&[Value::FALSE, message], want);
        }
        self.lua.resumes.push(Resume { thread, depth: self.lua.frames.len(), back: self.lua.pc, want });
        match std::mem::replace(&mut self.lua.heap.threads[thread], Thread::Running) {
            Thread::Suspended { frames, back, want } => {
                for (frame, values) in frames.into_iter().rev() {
                    let back = if frame.want == Want::Finish { self.lua.pc } else { frame.back };
                    self.push_frame(frame.function, back, frame.want)?;
                    let window = self.function(frame.function).slots();
                    let (registers, varargs) = values.split_at(window.len());
                    self.lua.slots[window].copy_from_slice(registers);
                    self.lua.spill.extend_from_slice(varargs);
                }
                self.lua.pc = back;
                self.deliver(args, want)
            }
            Thread::Fresh(body) => self.call(body, args, Want::Finish),
            Thread::Running | Thread::Dead => Ok(()),
        }
    }

    /// The `yield` builtin.
    pub(in crate::console) fn suspend(&mut self, values: &[Value], want: Want) -> Fallible {
        let Some(&Resume { depth, .. }) = self.lua.resumes.last() else {
            return fail("attempt to yield from outside a coroutine");
        };
        let (back, mut frames) = (self.lua.pc, Vec::new());
        while self.lua.frames.len() > depth {
            let window = &self.lua.slots[self.function(self.top_frame().function).slots()];
            let values = [window, self.varargs()].concat();
            self.lua.heap.take(8 * values.len());
            self.memory.overhead += 60 + values.len() as u64;
            frames.push((self.pop_frame(), values));
        }
        self.leave_coroutine(Thread::Suspended { frames, back, want }, true, values)
    }

    /// Ends the innermost coroutine with an error.
    pub(super) fn abandon_coroutine(&mut self, message: Value) -> Fallible {
        while self.lua.resumes.last().is_some_and(|resume| self.lua.frames.len() > resume.depth) {
            self.pop_frame();
        }
        self.leave_coroutine(Thread::Dead, false, &[message])
    }

    fn leave_coroutine(&mut self, state: Thread, succeeded: bool, values: &[Value]) -> Fallible {
        let resume = self.lua.resumes.pop().expect("a coroutine is running");
        (self.lua.heap.threads[resume.thread], self.lua.pc) = (state, resume.back);
        self.deliver(&[&[succeeded.into()], values].concat(), resume.want)
    }

    pub(in crate::console) fn status(&self, thread: u32) -> &'static [u8] {
        match self.lua.heap.threads[thread] {
            Thread::Running if self.lua.resumes.last().is_some_and(|resume| resume.thread == thread) => b"running",
            Thread::Running => b"normal",
            Thread::Dead => b"dead",
            Thread::Fresh(_) | Thread::Suspended { .. } => b"suspended",
        }
    }

    pub(in crate::console) fn is_in_coroutine(&self) -> bool {
        !self.lua.resumes.is_empty()
    }
}
