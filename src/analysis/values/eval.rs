//! Evaluates statements, expressions and calls on sets of values.

use smallvec::SmallVec;

use super::*;
use crate::fixed::Fixed;

/// Calls through builtins and metamethods, such as a `__call` that is itself callable, are followed this deep.
const DEEPEST: u32 = 4;

/// Running a function at its first call saves passes, but a long chain of calls must not fill the stack.
const EAGER_DEPTH: u32 = 16;

/// Calls that may call more than this many things share the tables, closures and coroutines that builtins make.
const MANY_CALLEES: usize = 24;

fn metamethod(op: BinOp) -> &'static str {
    match op {
        BinOp::Add => "__add",
        BinOp::Sub => "__sub",
        BinOp::Mul => "__mul",
        BinOp::Div => "__div",
        BinOp::FloorDiv => "__idiv",
        BinOp::Mod => "__mod",
        BinOp::Pow => "__pow",
        BinOp::BitAnd => "__and",
        BinOp::BitOr => "__or",
        BinOp::BitXor => "__xor",
        BinOp::Shl => "__shl",
        BinOp::Shr => "__shr",
        BinOp::Lshr => "__lshr",
        BinOp::Rotl => "__rotl",
        BinOp::Rotr => "__rotr",
        BinOp::Concat => "__concat",
        BinOp::Lt | BinOp::Gt => "__lt",
        BinOp::Le | BinOp::Ge => "__le",
        BinOp::Eq | BinOp::Ne | BinOp::And | BinOp::Or => "__eq",
    }
}

fn verdict(may_hold: bool, may_fail: bool) -> Value {
    Value::plain(if may_hold { Kinds::TRUE } else { Kinds::NONE }).or(if may_fail { Kinds::FALSE } else { Kinds::NONE })
}

impl Solver<'_> {
    /// Tells whether control can reach the end of the block.
    pub(super) fn block(&mut self, block: BlockId) -> bool {
        self.tree[block].iter().fold(true, |reached, &stmt| {
            let continues = self.stmt(stmt);
            continues && reached || matches!(self.tree[stmt], Stmt::Label(_))
        })
    }

    fn stmt(&mut self, id: StmtId) -> bool {
        let tree = self.tree;
        match tree[id] {
            Stmt::Local(vars, values) => {
                let given = if tree.spreads(values) { vars.len() } else { values.len() };
                let values = self.list(values);
                for (at, var) in tree[vars].iter().enumerate().take(given) {
                    self.store(var.0, values.get(at));
                }
            }
            Stmt::Assign(targets, values) => {
                let values = self.list(values);
                for (at, &target) in tree[targets].iter().enumerate() {
                    self.assign(target, values.get(at));
                    self.out.exprs[target.index()] = values.get(at);
                }
            }
            Stmt::Compound(op, target, value) => {
                let (old, value) = (self.expr(target), self.expr(value));
                self.site = id.into();
                let new = self.operator(op, old, value);
                self.assign(target, new);
            }
            Stmt::Call(call) => _ = self.expr(call),
            Stmt::Do(body) => return self.block(body),
            Stmt::If(test, then, otherwise) => {
                self.expr(test);
                return self.block(then) | self.block(otherwise);
            }
            Stmt::While(test, body) => {
                self.expr(test);
                self.block(body);
            }
            Stmt::Repeat(body, test) => {
                self.block(body);
                self.expr(test);
            }
            Stmt::For(var, bounds, body) => {
                let bounds = self.list(bounds);
                bounds.all().for_each(|bound| self.observe(bound));
                self.store(var.0, Value::numbers(counter_range(&bounds)));
                self.block(body);
            }
            Stmt::ForIn(vars, values, body) => {
                let values = self.list(values);
                let control = self.load(tree[vars][0].0);
                let control = self.join(control, values.get(2));
                self.site = id.into();
                let results = self.call(values.get(0), &Many::of(&[values.get(1), control]));
                for (at, var) in tree[vars].iter().enumerate() {
                    // `next` and `inext` give nothing at the end, and otherwise a value that is not nil.
                    let is_builtin =
                        matches!(values.get(0).objects.only(), Some(Object::Builtin(Builtin::Next | Builtin::Inext)));
                    let never_nil = at == 0 || at == 1 && is_builtin;
                    self.store(var.0, results.get(at).without(if never_nil { Kinds::NIL } else { Kinds::NONE }));
                }
                self.block(body);
            }
            Stmt::Return(values) => {
                let values = self.list(values);
                self.returns(&values);
                return false;
            }
            Stmt::Break | Stmt::Goto(_) => return false,
            Stmt::Label(_) => {}
        }
        true
    }

    pub(super) fn returns(&mut self, values: &Many) {
        let (func, kept) = (self.func.index(), self.out.signatures[self.func.index()].returns.take());
        self.out.signatures[func].returns = self.grow_list(kept, values, self.signature_cells + self.func.0);
    }

    fn assign(&mut self, target: ExprId, value: Value) {
        match self.tree[target] {
            Expr::Var(var) => {
                self.store(var.0, value);
                if let Some(name) = self.guarded_global(var, target) {
                    self.set_index(Value::object(Object::Table(GLOBALS)), name, value);
                }
            }
            Expr::Index(object, key) => {
                let (object, key) = (self.expr(object), self.key(key));
                self.site = target.into();
                self.set_index(object, key, value);
            }
            _ => unreachable!("a target is a variable or an index"),
        }
    }

    /// The name of a global, if the table of globals has a metatable that an access at `site` must go through.
    fn guarded_global(&mut self, var: VarId, site: ExprId) -> Option<Value> {
        let applies = self.tree[var].kind == VarKind::Global && self.globals_have_meta();
        applies.then(|| {
            self.site = site.into();
            let is_free = self.tree[var].naming == Naming::Free;
            Value::object(if is_free { Object::Key(var) } else { Object::Name(self.tree[var].name) })
        })
    }

    pub(super) fn key(&mut self, key: ExprId) -> Value {
        if let Expr::Str(text) = self.tree[key] {
            self.out.exprs[key.index()] = Value::object(Object::Name(text));
            return self.out.exprs[key.index()];
        }
        let value = self.expr(key);
        if value.may_be(Kinds::LITERAL) && !matches!(self.tree[key], Expr::Key(_)) {
            self.out.keyed.insert(value.objects);
        }
        value
    }

    fn list(&mut self, list: List<ExprId>) -> Many {
        let exprs = &self.tree[list];
        let single = exprs.len() - usize::from(self.tree.spreads(list));
        let first: SmallVec<_> = exprs[..single].iter().map(|&expr| self.expr(expr)).collect();
        match exprs.get(single) {
            Some(&last) => self.many(last).after(&first),
            None => Many { first, rest: Value::NEVER, least: single },
        }
    }

    /// All the values of a call or of `...`.
    pub(super) fn many(&mut self, id: ExprId) -> Many {
        let results = match self.tree[id] {
            Expr::Call(callee, args, _) => {
                let (callee, args) = (self.expr(callee), self.list(args));
                self.site = id.into();
                self.call(callee, &args)
            }
            Expr::Method(object, key, args, _) => {
                let (object, key, args) = (self.expr(object), self.key(key), self.list(args));
                self.site = id.into();
                let callee = self.index(object, key);
                self.call(callee, &args.after(&[object.without(Kinds::FALSY)]))
            }
            _ => {
                self.reading.push(self.signature_cells + self.func.0);
                self.out.signatures[self.func.index()].varargs.clone().unwrap_or(Many::never())
            }
        };
        self.out.exprs[id.index()] = results.get(0);
        self.out.gives_one[id.index()] = results.counts() == Some((1, 1));
        results
    }

    pub(super) fn expr(&mut self, id: ExprId) -> Value {
        self.out.steps += 1;
        let value = match self.tree[id] {
            Expr::Nil => Value::NIL,
            Expr::Bool(value) => Value::boolean(value),
            Expr::Number(value) => Value::numbers(Range::exactly(value)),
            Expr::Str(text) => Value::object(Object::Text(text)),
            Expr::Key(var) => Value::object(Object::Key(var)),
            Expr::Function(func) => Value::object(Object::Function(func)),
            Expr::Vararg(_) | Expr::Call(..) | Expr::Method(..) => return self.many(id).get(0),
            Expr::Var(var) => match self.guarded_global(var, id) {
                Some(name) => self.index(Value::object(Object::Table(GLOBALS)), name),
                None => self.load(var.0),
            },
            Expr::Index(object, key) => {
                let (object, key) = (self.expr(object), self.key(key));
                self.site = id.into();
                self.index(object, key)
            }
            Expr::Unary(op, operand) => {
                let operand = self.expr(operand);
                self.site = id.into();
                self.unary(op, operand)
            }
            Expr::Binary(op, left, right) => {
                let (left, right) = (self.expr(left), self.expr(right));
                self.site = id.into();
                self.operator(op, left, right)
            }
            Expr::Table(fields) => self.constructor(id, fields),
        };
        self.out.exprs[id.index()] = value;
        value
    }

    pub(super) fn unary(&mut self, op: UnOp, operand: Value) -> Value {
        let number = operand.as_operand();
        let reading = |range| if number.is_empty() { Range::EMPTY } else { range };
        let (plain, name) = match op {
            UnOp::Not => return verdict(operand.may_be(Kinds::FALSY), operand.may_be(!Kinds::FALSY)),
            UnOp::Len => (self.length(operand), "__len"),
            UnOp::Neg => (number.negated(), "__unm"),
            UnOp::BitNot => (number.inverted(), "__not"),
            UnOp::Peek => (reading(Range::whole(0, 255)), "__peek"),
            UnOp::Peek2 => (reading(Range::whole(-32768, 32767)), "__peek2"),
            UnOp::Peek4 => (reading(Range::ANY), "__peek4"),
        };
        self.observe(operand);
        let custom = self.call_metamethod(name, operand, operand);
        self.join(Value::numbers(plain), custom)
    }

    pub(super) fn operator(&mut self, op: BinOp, left: Value, right: Value) -> Value {
        let right_if = |evaluated: bool| if evaluated { right } else { Value::NEVER };
        let plain = match op {
            BinOp::And => return right_if(left.may_be(!Kinds::FALSY)).or(left.kinds & Kinds::FALSY),
            BinOp::Or => return self.join(left.without(Kinds::FALSY), right_if(left.may_be(Kinds::FALSY))),
            BinOp::Eq | BinOp::Ne => {
                let (may_match, may_differ) = self.equality(left, right);
                if op == BinOp::Eq { verdict(may_match, may_differ) } else { verdict(may_differ, may_match) }
            }
            _ => {
                self.observe(left);
                self.observe(right);
                match op {
                    BinOp::Concat => self.concatenation(left, right),
                    BinOp::Lt | BinOp::Le => ordering(left, right, op == BinOp::Le),
                    BinOp::Gt | BinOp::Ge => ordering(right, left, op == BinOp::Ge),
                    _ => Value::numbers(left.as_operand().apply(op, right.as_operand())),
                }
            }
        };
        if !left.may_be(Kinds::TABLE) && !right.may_be(Kinds::TABLE) {
            return plain;
        }
        let mut custom = self.call_metamethod(metamethod(op), left, right);
        if op.is_comparison() {
            // `a>b` calls `__lt(b,a)`, and `a<=b` without `__le` does too.
            let names: &[_] = if metamethod(op) == "__eq" { &["__eq"] } else { &["__lt", "__le"] };
            for name in names {
                let either = self.join(left, right);
                custom = custom.or(self.call_metamethod(name, either, either).kinds);
            }
            custom = if custom.kinds == Kinds::NONE { Value::NEVER } else { Value::BOOL };
        }
        self.join(plain, custom)
    }

    /// Whether two values may be equal, and whether they may not be.
    fn equality(&mut self, a: Value, b: Value) -> (bool, bool) {
        if a.kinds == Kinds::NONE || b.kinds == Kinds::NONE {
            return (false, false);
        }
        for (one, other) in [(a, b), (b, a)] {
            if other.may_be(Kinds::BUILT) {
                self.observe(one);
            }
        }
        let shared = a.kinds & b.kinds;
        if shared.meets(Kinds::LITERAL) {
            self.out.compared.insert((a.objects, b.objects));
        }
        let identity = |object: Object| object.field().unwrap_or(object);
        let sets = &self.out.sets;
        let share_an_object = sets.len(a.objects) * sets.len(b.objects) > 64
            || sets.members(a.objects).any(|x| sets.members(b.objects).any(|y| identity(x) == identity(y)));
        let may_match = shared.meets(Kinds::NIL | Kinds::BOOL)
            || a.range.lo.max(b.range.lo) <= a.range.hi.min(b.range.hi)
            || a.may_be(Kinds::STRING) && b.may_be(Kinds::STRING) && (a.kinds | b.kinds).meets(Kinds::BUILT)
            || share_an_object;
        let is_one_value = [Kinds::NIL, Kinds::TRUE, Kinds::FALSE].contains(&a.kinds)
            || a.number().is_some()
            || a.is(Kinds::LITERAL) && a.objects.only().is_some();
        (may_match, !(is_one_value && a == b))
    }

    /// Calls a metamethod of either operand, and gives its first result.
    pub(super) fn call_metamethod(&mut self, name: &str, left: Value, right: Value) -> Value {
        let operands = self.join(left, right);
        let handler = self.meta_field(operands, name);
        if handler.objects.is_empty() {
            Value::NEVER
        } else {
            self.call_indirectly(handler, &Many::of(&[left, right])).get(0)
        }
    }

    pub(super) fn call_indirectly(&mut self, callee: Value, args: &Many) -> Many {
        if self.nesting == DEEPEST || self.has_given_up() || callee.objects.is_empty() {
            return Many::never();
        }
        if self.nesting == 0 {
            self.nested_calls.clear();
        }
        // Where any builtin may call any other, the same calls come up again and again.
        let is_same = |(known, given, _): &&(Set, Many, Many)| *known == callee.objects && given == args;
        if let Some((.., results)) = self.nested_calls.iter().find(is_same) {
            return results.clone();
        }
        self.nesting += 1;
        let results = self.call(callee, args);
        self.nesting -= 1;
        self.nested_calls.push((callee.objects, args.clone(), results.clone()));
        results
    }

    fn note_callee(&mut self, callee: Object) {
        let callees = match self.site {
            Node::Expr(expr) => &mut self.out.expr_callees[expr.index()],
            Node::Stmt(stmt) => &mut self.out.stmt_callees[stmt.index()],
            Node::Block(_) => return,
        };
        let set = if self.nesting == 0 { &mut callees.direct } else { &mut callees.indirect };
        let grown = self.out.sets.union(*set, Set::of(callee));
        self.calls_changed |= std::mem::replace(set, grown) != grown;
    }

    fn call(&mut self, callee: Value, args: &Many) -> Many {
        let mut results = Many::never();
        for at in 0..self.out.sets.len(callee.objects) {
            let object = self.out.sets.member(callee.objects, at);
            self.out.steps += 1;
            self.has_many_callees = self.out.sets.len(callee.objects) > MANY_CALLEES;
            let more = match object {
                Object::Function(func) => self.enter(func, args),
                Object::Builtin(builtin) => self.builtin(builtin, args),
                Object::Iterator(site) => {
                    let subject = self.load(self.subject_at[&site]);
                    Many::of(&[self.elements(subject).or(Kinds::NIL)])
                }
                Object::Table(_) => {
                    let handler = self.meta_field(Value::object(object), "__call");
                    let more = self.call_indirectly(handler, &args.after(&[Value::object(object)]));
                    results = self.join_lists(&results, &more);
                    continue;
                }
                _ => continue,
            };
            self.note_callee(object);
            results = self.join_lists(&results, &more);
        }
        results
    }

    fn enter(&mut self, func: FuncId, args: &Many) -> Many {
        let (Func { params, vararg, .. }, cell) = (self.tree[func], self.signature_cells + func.0);
        for (at, param) in self.tree[params].iter().enumerate() {
            self.store(param.0, args.get(at));
        }
        if vararg {
            let kept = self.out.signatures[func.index()].varargs.take();
            self.out.signatures[func.index()].varargs = self.grow_list(kept, &args.skip(params.len()), cell);
        }
        if !std::mem::replace(&mut self.out.signatures[func.index()].reached, true) && self.depth < EAGER_DEPTH {
            let outer = std::mem::take(&mut self.nested_calls);
            self.depth += 1;
            self.run(func);
            self.depth -= 1;
            self.nested_calls = outer;
        }
        self.reading.push(cell);
        self.out.signatures[func.index()].returns.clone().unwrap_or(Many::never())
    }
}

/// The result of `a<b`, or of `a<=b`.
fn ordering(a: Value, b: Value, or_equal: bool) -> Value {
    if a.may_be(Kinds::STRING) && b.may_be(Kinds::STRING) {
        return Value::BOOL;
    }
    let (a, b) = (a.range, b.range);
    let holds = |a: Fixed, b: Fixed| a < b || or_equal && a == b;
    if a.is_empty() || b.is_empty() { Value::NEVER } else { verdict(holds(a.lo, b.hi), !holds(a.hi, b.lo)) }
}

/// The values of the counter of a `for` with these bounds.
fn counter_range(bounds: &Many) -> Range {
    let (start, limit) = (bounds.present(0).as_operand(), bounds.present(1).as_operand());
    let step = if bounds.may_have(2) { bounds.present(2).as_operand() } else { Range::exactly(Fixed::ONE) };
    if start.is_empty() || limit.is_empty() || step.is_empty() {
        return Range::EMPTY;
    }
    let lo = if step.lo < Fixed::ZERO { start.lo.min(limit.lo) } else { start.lo };
    let hi = if step.hi > Fixed::ZERO { start.hi.max(limit.hi) } else { start.hi };
    Range::raw(lo.0.into(), hi.0.into(), u32::MAX.checked_shl(start.zeros().min(step.zeros())).unwrap_or(0))
}
