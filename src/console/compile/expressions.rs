//! Code for expressions.
//!
//! An instruction reads a variable straight from its slot. That is right only if nothing changes the variable between
//! the moment when Lua would read it and that instruction; otherwise it is copied first.

use super::{Compiler, Place};
use crate::builtins::Builtin;
use crate::console::api::{is_numeric, numeric_cycles};
use crate::console::cycles::*;
use crate::console::lua::code::{ALL_RESULTS, Op, Opcode, Slot, slot};
use crate::syntax::{BinOp, Expr, ExprId, Field, Results, UnOp, VarId, VarKind};

/// Lua stores a constructor's items in batches of this many.
const BATCH: usize = 50;

/// An operand that waits while a later one is evaluated.
#[derive(Clone, Copy)]
pub(super) enum Held {
    Slot(Slot),
    /// A local, which Lua reads from its register only when the operator runs.
    Late(ExprId),
}

impl From<Slot> for Held {
    fn from(slot: Slot) -> Self {
        Self::Slot(slot)
    }
}

#[derive(Clone, Copy)]
pub(super) enum Target {
    Var(VarId),
    Field(Held, Held),
}

/// The instruction of an arithmetic operator, and its cycles.
pub(super) fn binary_opcode(op: BinOp) -> Option<(Opcode, usize)> {
    Some(match op {
        BinOp::Add => (Opcode::Add, LIGHT_OPERATOR),
        BinOp::Sub => (Opcode::Sub, LIGHT_OPERATOR),
        BinOp::Mul => (Opcode::Mul, HEAVY_OPERATOR),
        BinOp::Div => (Opcode::Div, HEAVY_OPERATOR),
        BinOp::FloorDiv => (Opcode::FloorDiv, HEAVY_OPERATOR),
        BinOp::Mod => (Opcode::Mod, HEAVY_OPERATOR),
        BinOp::Pow => (Opcode::Pow, HEAVY_OPERATOR),
        BinOp::BitAnd => (Opcode::BitAnd, LIGHT_OPERATOR),
        BinOp::BitOr => (Opcode::BitOr, LIGHT_OPERATOR),
        BinOp::BitXor => (Opcode::BitXor, LIGHT_OPERATOR),
        BinOp::Shl => (Opcode::Shl, LIGHT_OPERATOR),
        BinOp::Shr => (Opcode::Shr, LIGHT_OPERATOR),
        BinOp::Lshr => (Opcode::Lshr, LIGHT_OPERATOR),
        BinOp::Rotl => (Opcode::Rotl, LIGHT_OPERATOR),
        BinOp::Rotr => (Opcode::Rotr, LIGHT_OPERATOR),
        _ => return None,
    })
}

fn unary_opcode(op: UnOp) -> (Opcode, usize) {
    match op {
        UnOp::Neg => (Opcode::Neg, LIGHT_OPERATOR),
        UnOp::Not => (Opcode::Not, HEAVY_OPERATOR),
        UnOp::Len => (Opcode::Len, HEAVY_OPERATOR),
        UnOp::BitNot => (Opcode::BitNot, LIGHT_OPERATOR),
        UnOp::Peek => (Opcode::Peek, LIGHT_OPERATOR),
        UnOp::Peek2 => (Opcode::Peek2, LIGHT_OPERATOR),
        UnOp::Peek4 => (Opcode::Peek4, LIGHT_OPERATOR),
    }
}

impl Compiler<'_> {
    /// The numeric builtin that a call runs, if it is simple enough to be one instruction.
    fn numeric_call(&self, call: ExprId) -> Option<Builtin> {
        let Expr::Call(callee, args, _) = self.tree[call] else { return None };
        let Expr::Var(var) = self.tree[callee] else { return None };
        let builtin = self.survey.builtin(var).filter(|&builtin| is_numeric(builtin))?;
        (args.len() <= 2 && !self.tree[args].last().is_some_and(|&last| self.is_open(last))).then_some(builtin)
    }

    /// Whether an expression may give other than one value.
    pub(super) fn is_open(&self, expr: ExprId) -> bool {
        match self.tree[expr] {
            Expr::Call(callee, _, Results::All) => {
                !matches!(self.tree[callee], Expr::Var(var) if self.survey.builtin(var).is_some_and(is_numeric))
            }
            Expr::Vararg(results) | Expr::Method(_, _, _, results) => results == Results::All,
            _ => false,
        }
    }

    /// Whether evaluating an expression may run other code of the cart.
    fn runs_code(&self, expr: ExprId) -> bool {
        let (tree, indirect) = (self.tree, self.survey.has_metatables);
        match tree[expr] {
            _ if self.literals[expr.index()].is_some() => false,
            Expr::Var(var) => matches!(self.place(var), Place::Global(_)),
            Expr::Index(left, right) | Expr::Binary(_, left, right) => {
                indirect || self.runs_code(right) || self.runs_code(left)
            }
            Expr::Unary(_, operand) => indirect || self.runs_code(operand),
            Expr::Call(_, args, _) => {
                self.numeric_call(expr).is_none() || tree[args].iter().any(|&e| self.runs_code(e))
            }
            Expr::Method(..) => true,
            Expr::Table(fields) => tree[fields].iter().any(|field| self.field_runs_code(field)),
            _ => false,
        }
    }

    fn field_runs_code(&self, field: &Field) -> bool {
        self.runs_code(field.value) || field.key.is_some_and(|key| self.runs_code(key))
    }

    /// Whether an expression writes to its destination before it has read all that it needs.
    pub(super) fn writes_early(&self, expr: ExprId) -> bool {
        matches!(self.tree[expr], Expr::Table(_) | Expr::Binary(BinOp::And | BinOp::Or, ..))
    }

    /// Counts the cycles that the console needs to reach a variable that is not in a register.
    fn charge_access(&mut self, var: VarId) {
        self.cost += if self.owns(var) { 0 } else { OUTER_VARIABLE };
    }

    /// A slot that holds the expression's value until other code runs.
    pub(super) fn operand(&mut self, expr: ExprId) -> Slot {
        if let Some(slot) = self.literals[expr.index()] {
            return slot;
        }
        if let Expr::Var(var) = self.tree[expr]
            && let Place::Slot(slot) = self.place(var)
        {
            self.charge_access(var);
            return slot;
        }
        self.copy(expr)
    }

    fn copy(&mut self, expr: ExprId) -> Slot {
        let slot = self.reserve(1);
        self.evaluate(expr, slot);
        slot
    }

    /// A slot that holds the expression's value as it is now, even if other code runs first.
    fn snapshot(&mut self, expr: ExprId, code_runs: impl FnOnce(&Self) -> bool) -> Slot {
        if let Expr::Var(var) = self.tree[expr]
            && let Place::Slot(slot) = self.place(var)
            && let usage = self.survey.vars[var.index()]
            && (usage.assigned && (usage.captured || self.tree[var].kind != VarKind::Local))
            && code_runs(self)
        {
            let copy = self.reserve(1);
            self.charge_access(var);
            self.emit(Op::new(Opcode::Move, copy, slot, 0), 0);
            return copy;
        }
        self.operand(expr)
    }

    pub(super) fn hold(&mut self, expr: ExprId, later: ExprId) -> Held {
        self.hold_through(expr, &[later])
    }

    fn hold_through(&mut self, expr: ExprId, later: &[ExprId]) -> Held {
        match self.tree[expr] {
            Expr::Var(var) if self.owns(var) => Held::Late(expr),
            _ => Held::Slot(self.snapshot(expr, |this| later.iter().any(|&later| this.runs_code(later)))),
        }
    }

    /// Holds a table that is about to be indexed. Lua reads an upvalue late there too.
    fn hold_object(&mut self, expr: ExprId, later: &[ExprId]) -> Held {
        match self.tree[expr] {
            Expr::Var(var) if self.tree[var].kind == VarKind::Local => Held::Late(expr),
            _ => self.hold_through(expr, later),
        }
    }

    pub(super) fn release(&mut self, held: Held) -> Slot {
        match held {
            Held::Slot(slot) => slot,
            Held::Late(expr) => self.operand(expr),
        }
    }

    fn pair(&mut self, left: ExprId, right: ExprId) -> (Slot, Slot) {
        let left = self.hold(left, right);
        let right = self.operand(right);
        (self.release(left), right)
    }

    /// Appends operands to a list, and says whether open results follow them.
    pub(super) fn list(&mut self, mut list: Vec<Slot>, exprs: &[ExprId]) -> (Vec<Slot>, bool) {
        let last_to_run_code = exprs.iter().rposition(|&expr| self.runs_code(expr));
        for (index, &expr) in exprs.iter().enumerate() {
            if index + 1 == exprs.len() && self.is_open(expr) {
                self.call(expr, Opcode::Call, 0, ALL_RESULTS);
                return (list, true);
            }
            list.push(self.snapshot(expr, |_| last_to_run_code > Some(index)));
        }
        (list, false)
    }

    /// The place that an assignment will store `value` in.
    pub(super) fn target(&mut self, target: ExprId, value: ExprId) -> Target {
        match self.tree[target] {
            Expr::Index(object, key) => Target::Field(self.hold_object(object, &[key, value]), self.hold(key, value)),
            _ => self.copied_target(target),
        }
    }

    /// The same, for an assignment whose other targets may change the object or the key.
    pub(super) fn copied_target(&mut self, target: ExprId) -> Target {
        match self.tree[target] {
            Expr::Var(var) => Target::Var(var),
            Expr::Index(object, key) => {
                let object = self.copy(object);
                Target::Field(object.into(), self.literals[key.index()].unwrap_or_else(|| self.copy(key)).into())
            }
            _ => Target::Field(slot::NIL.into(), slot::NIL.into()),
        }
    }

    pub(super) fn slot_of_variable(&self, target: Target) -> Option<Slot> {
        let Target::Var(var) = target else { return None };
        let Place::Slot(slot) = self.place(var) else { return None };
        Some(slot)
    }

    /// Counts the cycles of a store that the last instruction made straight into a variable's slot.
    pub(super) fn charge_direct_store(&mut self, target: Target) {
        let is_register = matches!(target, Target::Var(var) if self.owns(var));
        if let Some(last) = self.image.code.ops.last_mut().filter(|_| !is_register) {
            last.cost = last.cost.saturating_add(OUTER_VARIABLE as u16);
        }
    }

    pub(super) fn store(&mut self, target: Target, value: Slot) {
        let var = match target {
            Target::Var(var) => var,
            Target::Field(object, key) => {
                let (object, key) = (self.release(object), self.release(key));
                return self.set(object, key, value);
            }
        };
        self.charge_access(var);
        let op = match self.place(var) {
            Place::Slot(slot) => Op::new(Opcode::Move, slot, value, 0),
            Place::Cell(slot) if self.owns(var) => Op::new(Opcode::SetCell, value, slot, 0),
            Place::Cell(_) => Op::new(Opcode::SetCaptured, value, self.current.window, self.capture_number(var)),
            Place::Global(key) => Op::new(Opcode::SetNamed, value, slot::ENV, key),
        };
        self.emit(op, 0);
    }

    fn load(&mut self, var: VarId, to: Slot) {
        self.charge_access(var);
        let op = match self.place(var) {
            Place::Slot(slot) => Op::new(Opcode::Move, to, slot, 0),
            Place::Cell(slot) if self.owns(var) => Op::new(Opcode::GetCell, to, slot, 0),
            Place::Cell(_) => Op::new(Opcode::GetCaptured, to, self.current.window, self.capture_number(var)),
            Place::Global(key) => Op::new(Opcode::GetNamed, to, slot::ENV, key),
        };
        self.emit(op, usize::from(op.code == Opcode::Move && self.owns(var)));
    }

    /// Only a constant's slot starts out with a string in it.
    fn is_name(&self, key: Slot) -> bool {
        self.image.slots[usize::from(key)].as_string().is_some()
    }

    pub(super) fn get(&mut self, to: Slot, object: Slot, key: Slot) {
        self.emit(Op::new(if self.is_name(key) { Opcode::GetNamed } else { Opcode::Get }, to, object, key), INDEX);
    }

    fn set(&mut self, object: Slot, key: Slot, value: Slot) {
        self.emit(Op::new(if self.is_name(key) { Opcode::SetNamed } else { Opcode::Set }, value, object, key), INDEX);
    }

    /// Puts an expression's first value in a slot.
    pub(super) fn evaluate(&mut self, expr: ExprId, to: Slot) {
        let tree = self.tree;
        if let Some(constant) = self.literals[expr.index()] {
            self.emit(Op::new(Opcode::Move, to, constant, 0), MOVE);
            return;
        }
        self.scoped(|this| {
            this.point_at(tree.expr_note(expr).span);
            match tree[expr] {
                Expr::Nil | Expr::Bool(_) | Expr::Number(_) | Expr::Str(_) | Expr::Key(_) => {}
                Expr::Var(var) => this.load(var, to),
                Expr::Vararg(_) | Expr::Call(..) | Expr::Method(..) => this.call(expr, Opcode::Call, to, 1),
                Expr::Function(function) => {
                    let x = this.queue(function) as u32;
                    this.emit(Op { x, ..Op::new(Opcode::Closure, to, this.current.window, 0) }, OBJECT);
                }
                Expr::Index(object, key) => {
                    let object = this.hold_object(object, &[key]);
                    let (key, object) = (this.operand(key), this.release(object));
                    this.get(to, object, key);
                }
                Expr::Unary(op, operand) => {
                    let ((code, cycles), operand) = (unary_opcode(op), this.operand(operand));
                    this.emit(Op::new(code, to, operand, operand), cycles);
                }
                Expr::Binary(op, left, right) => this.binary(expr, (op, left, right), to),
                Expr::Table(fields) => this.table(&tree[fields], to),
            }
        });
    }

    fn binary(&mut self, whole: ExprId, (op, left, right): (BinOp, ExprId, ExprId), to: Slot) {
        if let Some((code, cycles)) = binary_opcode(op) {
            let (left, right) = self.pair(left, right);
            self.emit(Op::new(code, to, left, right), cycles);
        } else if op == BinOp::Concat {
            self.concat(left, right, to);
        } else if let BinOp::And | BinOp::Or = op {
            // In `a and b or c`, the value of `a` is never the result.
            let (skips, left) = match self.tree[left] {
                Expr::Binary(BinOp::And, condition, value) if op == BinOp::Or => (self.branch(condition, false), value),
                _ => (Vec::new(), left),
            };
            self.evaluate(left, to);
            let known = self.literals[left.index()].unwrap_or(to);
            let done = self.test(known, self.literals[left.index()].is_some(), op == BinOp::Or);
            self.land(skips);
            self.evaluate(right, to);
            self.land(done);
        } else {
            let fails = self.branch(whole, false);
            self.emit(Op::new(Opcode::Move, to, slot::TRUE, 0), 2);
            let done = self.jump(0);
            self.land(fails);
            self.emit(Op::new(Opcode::Move, to, slot::FALSE, 0), 2);
            self.land([done]);
        }
    }

    /// Joins a whole chain at once, unless a metamethod may want it two by two.
    fn concat(&mut self, left: ExprId, mut rest: ExprId, to: Slot) {
        let mut parts = vec![left];
        while let Expr::Binary(BinOp::Concat, next, right) = self.tree[rest]
            && !self.survey.has_metatables
        {
            parts.push(next);
            rest = right;
        }
        parts.push(rest);
        let last_to_run_code = parts.iter().rposition(|&part| self.runs_code(part));
        let list = (0..parts.len()).map(|at| self.snapshot(parts[at], |_| last_to_run_code > Some(at))).collect();
        self.emit_with_list(Op::new(Opcode::Concat, to, 0, 0), (list, false), HEAVY_OPERATOR * parts.len());
    }

    fn test(&mut self, value: Slot, constant: bool, when: bool) -> Option<usize> {
        if constant {
            return (self.image.slots[usize::from(value)].is_truthy() == when).then(|| self.jump(BRANCH));
        }
        Some(self.emit(Op { flag: when, ..Op::new(Opcode::Test, 0, value, 0) }, BRANCH))
    }

    /// Returns the jumps that are taken when the condition's truth is `when`. Otherwise the code falls through.
    pub(super) fn branch(&mut self, condition: ExprId, when: bool) -> Vec<usize> {
        self.scoped(|this| {
            this.point_at(this.tree.expr_note(condition).span);
            match this.tree[condition] {
                Expr::Unary(UnOp::Not, operand) => this.branch(operand, !when),
                Expr::Binary(op @ (BinOp::And | BinOp::Or), left, right) => {
                    let settles = op == BinOp::Or;
                    let early = this.branch(left, settles);
                    let mut jumps = this.branch(right, when);
                    if settles == when {
                        jumps.extend(early);
                    } else {
                        this.land(early);
                    }
                    jumps
                }
                Expr::Binary(op @ (BinOp::Eq | BinOp::Ne | BinOp::Lt | BinOp::Le | BinOp::Gt | BinOp::Ge), a, b) => {
                    let (a, b) = this.pair(a, b);
                    let comparison = match op {
                        BinOp::Lt => Op::new(Opcode::Lt, 0, a, b),
                        BinOp::Le => Op::new(Opcode::Le, 0, a, b),
                        BinOp::Gt => Op::new(Opcode::Lt, 0, b, a),
                        BinOp::Ge => Op::new(Opcode::Le, 0, b, a),
                        _ => Op::new(Opcode::Eq, 0, a, b),
                    };
                    vec![this.emit(Op { flag: when != (op == BinOp::Ne), ..comparison }, BRANCH)]
                }
                _ => {
                    let value = this.operand(condition);
                    this.test(value, this.literals[condition.index()].is_some(), when).into_iter().collect()
                }
            }
        })
    }

    /// Evaluates a call or `...` for `wanted` results from `to` on.
    pub(super) fn call(&mut self, call: ExprId, code: Opcode, to: Slot, wanted: u16) {
        let tree = self.tree;
        self.scoped(|this| {
            this.point_at(tree.expr_note(call).span);
            let (callee, list) = match tree[call] {
                Expr::Call(callee, args, _) => {
                    let callee = this.snapshot(callee, |this| tree[args].iter().any(|&arg| this.runs_code(arg)));
                    (callee, this.list(Vec::new(), &tree[args]))
                }
                Expr::Method(object, key, args, _) => {
                    let (object, key, method) = (this.snapshot(object, |_| true), this.operand(key), this.reserve(1));
                    this.get(method, object, key);
                    (method, this.list(vec![object], &tree[args]))
                }
                _ => {
                    this.emit(Op { d: wanted, ..Op::new(Opcode::Vararg, to, 0, 0) }, CALL);
                    return;
                }
            };
            let cycles = CALL + ARGUMENT * list.0.len();
            if let Some(builtin) = this.numeric_call(call).filter(|_| wanted == 1) {
                let [first, second] = [0, 1].map(|index| list.0.get(index).copied().unwrap_or(slot::ZERO));
                this.emit(
                    Op { x: builtin as u32, ..Op::new(Opcode::Numeric, to, first, second) },
                    cycles + numeric_cycles(builtin),
                );
            } else {
                this.emit_with_list(Op { d: wanted, ..Op::new(code, to, callee, 0) }, list, cycles);
            }
        });
    }

    fn table(&mut self, fields: &[Field], to: Slot) {
        let open = fields.last().filter(|last| last.key.is_none() && self.is_open(last.value));
        let fields = &fields[..fields.len() - usize::from(open.is_some())];
        let keys = || fields.iter().filter_map(|field| field.key);
        let numbered = keys().filter(|&key| !matches!(self.tree[key], Expr::Str(_) | Expr::Key(_))).count();
        let x = rounded_size(fields.len() - keys().count()) as u32;
        self.emit(Op { x, ..Op::new(Opcode::NewTable, to, 0, rounded_size(numbered) as Slot) }, OBJECT);

        let last_to_run_code = open.map(|_| fields.len()).or(fields.iter().rposition(|it| self.field_runs_code(it)));
        let (top, mut batch, mut stored) = (self.current.top, Vec::new(), 0);
        for (index, field) in fields.iter().enumerate() {
            match field.key {
                Some(key) => self.scoped(|this| {
                    let (key, value) = this.pair(key, field.value);
                    this.set(to, key, value);
                }),
                None => batch.push(self.snapshot(field.value, |_| last_to_run_code > Some(index))),
            }
            if batch.len() == BATCH {
                self.store_items(to, stored, (std::mem::take(&mut batch), false));
                (stored, self.current.top) = (stored + BATCH, top);
            }
        }
        if let Some(last) = open {
            self.call(last.value, Opcode::Call, 0, ALL_RESULTS);
        }
        if open.is_some() || !batch.is_empty() {
            self.store_items(to, stored, (batch, open.is_some()));
        }
    }

    fn store_items(&mut self, table: Slot, offset: usize, items: (Vec<Slot>, bool)) {
        let cycles = INDEX + ARGUMENT * items.0.len();
        self.emit_with_list(Op { d: offset as u16, ..Op::new(Opcode::SetItems, table, 0, 0) }, items, cycles);
    }
}

/// Lua keeps only four significant bits of a constructor's size, rounding up. The spare room shows in `#`.
fn rounded_size(size: usize) -> usize {
    size.next_multiple_of(1 << (usize::BITS - size.leading_zeros()).saturating_sub(4))
}
