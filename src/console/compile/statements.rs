//! Code for statements.

use super::expressions::{Target, binary_opcode};
use super::{Compiler, Place};
use crate::console::cycles::*;
use crate::console::lua::code::{ALL_RESULTS, Decision, Op, Opcode, Slot, slot};
use crate::syntax::{BinOp, BlockId, Expr, ExprId, Stmt, StmtId, VarId};

impl Compiler<'_> {
    pub(super) fn block(&mut self, block: BlockId) {
        self.scoped(|this| this.statements(block));
    }

    fn statements(&mut self, block: BlockId) {
        self.tree[block].iter().for_each(|&stmt| self.statement(stmt));
    }

    fn statement(&mut self, stmt: StmtId) {
        let (tree, span, start) = (self.tree, self.tree.stmt_note(stmt).span, self.here());
        self.point_at(span);
        if !span.is_empty() && !matches!(tree[stmt], Stmt::Label(_)) {
            self.image.code.statements.push((start, span));
        }
        if let Stmt::Local(vars, values) = tree[stmt] {
            return self.local(&tree[vars], &tree[values]);
        }
        self.scoped(|this| match tree[stmt] {
            Stmt::Local(..) => {}
            Stmt::Assign(targets, values) => this.assign(&tree[targets], &tree[values]),
            Stmt::Compound(op, target, value) => this.compound(op, target, value),
            Stmt::Call(call) => this.call(call, Opcode::Call, slot::DISCARD, 1),
            Stmt::Do(body) => this.block(body),
            Stmt::If(condition, then, otherwise) => this.choice(condition, then, otherwise),
            Stmt::While(condition, body) => this.breakable(|this| {
                let exits = this.branch(condition, false);
                let ops = start..this.here();
                this.block(body);
                let back = this.jump(BRANCH);
                this.aim([back], start);
                this.decide(ops, exits, this.here());
            }),
            Stmt::Repeat(body, condition) => this.breakable(|this| {
                this.statements(body);
                let first = this.here();
                let again = this.branch(condition, false);
                this.decide(first..this.here(), again, start);
            }),
            Stmt::For(var, range, body) => this.breakable(|this| this.count(var, &tree[range], body)),
            Stmt::ForIn(vars, values, body) => this.breakable(|this| this.iterate(&tree[vars], &tree[values], body)),
            Stmt::Return(values) => this.leave(&tree[values]),
            Stmt::Break => {
                let jump = this.jump(BRANCH);
                this.current.breaks.push(jump);
            }
            Stmt::Goto(label) => {
                let jump = this.jump(BRANCH);
                this.current.gotos.push((jump, label));
            }
            Stmt::Label(label) => drop(this.current.labels.insert(label, start)),
        });
    }

    fn breakable(&mut self, body: impl FnOnce(&mut Self)) {
        let outer = std::mem::take(&mut self.current.breaks);
        body(self);
        let breaks = std::mem::replace(&mut self.current.breaks, outer);
        self.land(breaks);
    }

    /// Sends a condition's jumps to its other way, and records it for coverage unless it is a constant.
    fn decide(&mut self, ops: std::ops::Range<u32>, jumps: Vec<usize>, other_way: u32) {
        if jumps.iter().any(|&jump| self.image.code.ops[jump].code != Opcode::Jump) {
            self.image.code.decisions.push(Decision { ops, other_way });
        }
        self.aim(jumps, other_way);
    }

    fn choice(&mut self, condition: ExprId, then: BlockId, otherwise: BlockId) {
        let start = self.here();
        let skips = self.branch(condition, false);
        let ops = start..self.here();
        self.block(then);
        let exit = (!self.tree[otherwise].is_empty()).then(|| self.jump(BRANCH));
        self.decide(ops, skips, self.here());
        self.block(otherwise);
        self.land(exit);
    }

    fn local(&mut self, vars: &[VarId], values: &[ExprId]) {
        // Closures among the values may capture the variables, so their cells come first.
        for &var in vars {
            let usage = self.survey.vars[var.index()];
            if !(usage.once && usage.used) {
                let slot = self.reserve(1);
                self.places[var.index()] = Some(if usage.captured { Place::Cell(slot) } else { Place::Slot(slot) });
                if usage.captured {
                    self.emit(Op::new(Opcode::NewCell, slot, slot::NIL, 0), 0);
                }
            }
        }
        self.scoped(|this| {
            let targets: Vec<_> = vars.iter().map(|&var| Target::Var(var)).collect();
            this.store_all(&targets, values);
        });
    }

    fn assign(&mut self, targets: &[ExprId], values: &[ExprId]) {
        let targets: Vec<_> = match (targets, values) {
            (&[target], &[value]) => vec![self.target(target, value)],
            _ => targets.iter().map(|&target| self.copied_target(target)).collect(),
        };
        self.store_all(&targets, values);
    }

    fn store_all(&mut self, targets: &[Target], values: &[ExprId]) {
        if let (&[target], &[value]) = (targets, values) {
            match self.slot_of_variable(target) {
                Some(slot) if !self.writes_early(value) => {
                    self.evaluate(value, slot);
                    self.charge_direct_store(target);
                }
                _ => {
                    let value = self.operand(value);
                    self.store(target, value);
                }
            }
            return;
        }
        let first = self.spread(values, targets.len());
        for (offset, &target) in targets.iter().enumerate().rev() {
            self.store(target, first.wrapping_add(offset as Slot));
        }
    }

    /// Evaluates expressions into exactly `count` new slots.
    fn spread(&mut self, values: &[ExprId], count: usize) -> Slot {
        let first = self.reserve(count.max(values.len()));
        let nth = |offset: usize| first.wrapping_add(offset as Slot);
        for (offset, &value) in values.iter().enumerate() {
            if offset + 1 == values.len() && offset + 1 < count && self.is_open(value) {
                self.call(value, Opcode::Call, nth(offset), (count - offset) as u16);
                return first;
            }
            self.evaluate(value, nth(offset));
        }
        for offset in values.len()..count {
            self.emit(Op::new(Opcode::Move, nth(offset), slot::NIL, 0), MOVE);
        }
        first
    }

    fn compound(&mut self, op: BinOp, target: ExprId, value: ExprId) {
        let place = self.target(target, value);
        let (old, new) = match place {
            Target::Var(_) => {
                (self.hold(target, value), self.slot_of_variable(place).unwrap_or_else(|| self.reserve(1)))
            }
            Target::Field(object, key) => {
                let (object, key, old) = (self.release(object), self.release(key), self.reserve(1));
                self.get(old, object, key);
                (old.into(), old)
            }
        };
        let right = self.operand(value);
        let left = self.release(old);
        match binary_opcode(op) {
            Some((code, cycles)) => drop(self.emit(Op::new(code, new, left, right), cycles)),
            None => {
                self.emit_with_list(Op::new(Opcode::Concat, new, 0, 0), (vec![left, right], false), 2 * HEAVY_OPERATOR)
            }
        }
        if self.slot_of_variable(place).is_some() {
            self.charge_direct_store(place);
        } else {
            self.store(place, new);
        }
    }

    fn count(&mut self, var: VarId, range: &[ExprId], body: BlockId) {
        let counter = self.reserve(3);
        range.iter().zip(0..3).for_each(|(&part, offset)| self.evaluate(part, counter.wrapping_add(offset)));
        if range.len() < 3 {
            self.emit(Op::new(Opcode::Move, counter.wrapping_add(2), slot::ONE, 0), MOVE);
        }
        let skip = self.emit(Op::new(Opcode::ForStart, counter, 0, 0), 2 * BRANCH);
        let (start, usage) = (self.here(), self.survey.vars[var.index()]);
        let own = if usage.assigned || usage.captured { self.reserve(1) } else { counter };
        if own != counter {
            self.emit(Op::new(Opcode::Move, own, counter, 0), 0);
        }
        self.bind_all(&[var], own);
        self.block(body);
        self.emit(Op { flag: true, x: start, ..Op::new(Opcode::ForNext, counter, 0, 0) }, BRANCH);
        self.land([skip]);
    }

    fn iterate(&mut self, vars: &[VarId], values: &[ExprId], body: BlockId) {
        let state = self.scoped(|this| this.spread(values, 3));
        let first = self.reserve(3 + vars.len()).wrapping_add(3);
        let entry = self.jump(BRANCH);
        let start = self.here();
        self.bind_all(vars, first);
        self.block(body);
        self.land([entry]);
        self.emit(Op::new(Opcode::Iterate, state, 0, vars.len() as Slot), CALL + RETURN);
        self.emit(Op { flag: true, x: start, ..Op::new(Opcode::IterateNext, state, 0, 0) }, BRANCH);
    }

    pub(super) fn return_nothing(&mut self) {
        self.emit(Op { flag: true, ..Op::new(Opcode::ReturnOne, slot::NIL, self.current.window, 0) }, RETURN);
    }

    fn leave(&mut self, values: &[ExprId]) {
        let list = match *values {
            [] => return self.return_nothing(),
            [value] if !self.is_open(value) => {
                let value = self.operand(value);
                self.emit(Op::new(Opcode::ReturnOne, value, self.current.window, 0), 2 * RETURN);
                return;
            }
            [call] if !matches!(self.tree[call], Expr::Vararg(_)) => {
                self.call(call, Opcode::TailCall, 0, ALL_RESULTS);
                (Vec::new(), true)
            }
            _ => self.list(Vec::new(), values),
        };
        self.emit_with_list(Op::new(Opcode::Return, 0, 0, 0), list, RETURN * (1 + values.len()));
    }
}
