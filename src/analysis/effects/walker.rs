//! Adds up the effects of a piece of code, from what each operation and each builtin does.

use super::{Effects, Summaries};
use crate::analysis::calls::{functions_run, may_flip};
use crate::analysis::memory::{Arguments, peeked, region};
use crate::analysis::{Facts, Kinds, Object, Value};
use crate::builtins::{Builtin, Coercion, State};
use crate::syntax::*;

pub(super) struct Walker<'a> {
    tree: &'a Tree,
    facts: &'a Facts,
    summaries: &'a Summaries,
    pub effects: Effects,
    is_guarded: bool,
    /// The function whose own variables are left out.
    pub hides: Option<FuncId>,
    loops: u32,
    pub labels: Vec<VarId>,
    pub gotos: Vec<VarId>,
}

impl<'a> Walker<'a> {
    pub fn new(tree: &'a Tree, facts: &'a Facts, summaries: &'a Summaries, is_guarded: bool) -> Self {
        let effects = Effects::default();
        Self {
            tree,
            facts,
            summaries,
            effects,
            is_guarded,
            hides: None,
            loops: 0,
            labels: Vec::new(),
            gotos: Vec::new(),
        }
    }

    fn value(&self, expr: ExprId) -> Value {
        self.facts.values.of(expr)
    }

    fn fails_unless(&mut self, is_safe: bool) {
        self.effects.fails |= !is_safe;
        self.effects.fails_visibly |= !is_safe && self.is_guarded;
    }

    fn variable(&mut self, var: VarId, writes: bool) {
        if self.hides.is_some() && self.hides == self.summaries.owners[var.index()] {
            return;
        }
        let places = if writes { &mut self.effects.writes } else { &mut self.effects.reads };
        places.add_var(var);
        if self.facts.values.is_exposed(var) {
            places.add_all_tables();
        }
    }

    /// Reads or writes the entries of `object` under `key`.
    fn entries(&mut self, object: Value, key: Value, writes: bool) {
        let values = &self.facts.values;
        let places = if writes { &mut self.effects.writes } else { &mut self.effects.reads };
        values.members(key.objects).filter_map(Object::field).for_each(|field| places.add_part(field));
        for table in values.tables_of(object) {
            if key.may_be(Kinds::BUILT) || !table.meta.is_empty() && key.may_be(!Kinds::LITERAL) {
                places.add_all_tables();
            } else if key.may_be(!Kinds::LITERAL) || writes && table.is_iterated {
                // The order in which fields are first stored is the order in which `pairs` finds them.
                places.add_part(Object::Table(table.index));
            }
        }
        self.metatables(object);
    }

    /// Any operation on a table that may have a metatable looks inside that.
    fn metatables(&mut self, object: Value) {
        if object.may_be(Kinds::TABLE) && self.facts.values.tables_of(object).any(|table| !table.meta.is_empty()) {
            self.effects.reads.add_all_tables();
        }
    }

    fn target(&mut self, target: ExprId) {
        self.tree.operands(target, |operand| self.node(operand.into()));
        self.store(target);
    }

    pub fn store(&mut self, target: ExprId) {
        match self.tree[target] {
            Expr::Var(var) => self.variable(var, true),
            Expr::Index(object, key) => {
                self.entries(self.value(object), self.value(key), true);
                self.fails_unless(self.value(object).is(Kinds::TABLE) && !self.value(key).may_be(Kinds::NIL));
            }
            _ => {}
        }
        self.calls(target.into());
    }

    pub fn node(&mut self, node: Node) {
        let tree = self.tree;
        match node {
            Node::Block(block) => tree[block].iter().for_each(|&stmt| self.stmt(stmt)),
            Node::Stmt(stmt) => self.stmt(stmt),
            Node::Expr(expr) => {
                tree.operands(expr, |operand| self.node(operand.into()));
                self.operation(expr);
            }
        }
    }

    fn stmt(&mut self, id: StmtId) {
        let (tree, stmt) = (self.tree, self.tree[id]);
        let is_loop = matches!(stmt, Stmt::While(..) | Stmt::Repeat(..) | Stmt::For(..) | Stmt::ForIn(..));
        self.loops += u32::from(is_loop);
        match stmt {
            Stmt::Assign(targets, values) => {
                tree[targets].iter().for_each(|&target| self.target(target));
                tree[values].iter().for_each(|&value| self.node(value.into()));
            }
            _ => tree.children(id.into(), |child| self.node(child)),
        }
        self.loops -= u32::from(is_loop);
        match stmt {
            Stmt::Local(vars, _) => tree[vars].iter().for_each(|&var| self.variable(var, true)),
            Stmt::Compound(op, target, value) => {
                self.target(target);
                self.operator(op, self.value(target), self.value(value));
                self.calls(id.into());
            }
            Stmt::While(..) | Stmt::Repeat(..) => self.effects.hangs = true,
            Stmt::For(_, bounds, _) => {
                self.fails_unless(tree[bounds].iter().all(|&bound| self.value(bound).is_number()))
            }
            Stmt::ForIn(_, values, _) => self.iteration(id, &tree[values]),
            Stmt::Return(_) => self.effects.jumps = true,
            Stmt::Break => self.effects.jumps |= self.loops == 0,
            Stmt::Goto(label) => {
                self.effects.hangs |= self.labels.contains(&label);
                self.gotos.push(label);
            }
            Stmt::Label(label) => self.labels.push(label),
            _ => {}
        }
    }

    /// The steps of a `for`. Those of `all`, `pairs` and `ipairs` on a plain table only read it, and they end.
    fn iteration(&mut self, id: StmtId, values: &[ExprId]) {
        let facts = self.facts;
        if let &[step, subject] = values
            && let Some(Object::Builtin(Builtin::Next | Builtin::Inext)) = self.value(step).objects.only()
            && facts.values.tables_of(self.value(subject)).all(|table| table.meta.is_empty())
        {
            self.fails_unless(self.value(subject).is(Kinds::TABLE));
            return self.entries(self.value(subject), Value::plain(Kinds::ALL), false);
        }
        if let &[call] = values
            && let Expr::Call(_, args, _) = self.tree[call]
            && let &[subject] = &self.tree[args]
            && let Some(Object::Builtin(builtin @ (Builtin::All | Builtin::Pairs | Builtin::Ipairs))) =
                facts.values.callees(call.into()).direct.only()
            && facts.values.tables_of(self.value(subject)).all(|table| table.meta.is_empty())
        {
            let key = if builtin == Builtin::Pairs { Value::plain(Kinds::ALL) } else { Value::NUMBER };
            return self.entries(self.value(subject), key, false);
        }
        self.calls(id.into());
        self.effects.hangs = true;
        self.fails_unless(false);
    }

    fn operator(&mut self, op: BinOp, left: Value, right: Value) {
        let both = |kinds| left.is(kinds) && right.is(kinds);
        self.fails_unless(match op {
            BinOp::And | BinOp::Or => return,
            BinOp::Eq | BinOp::Ne => true,
            BinOp::Concat => both(Kinds::NUMBER | Kinds::STRING),
            _ => both(Kinds::NUMBER) || op.is_comparison() && both(Kinds::STRING),
        });
        self.metatables(left);
        self.metatables(right);
    }

    pub fn operation(&mut self, id: ExprId) {
        match self.tree[id] {
            Expr::Var(var) => self.variable(var, false),
            Expr::Function(func) => {
                self.effects.allocates = true;
                self.captures(func);
            }
            Expr::Table(fields) => {
                self.effects.allocates = true;
                let mut keys = self.tree[fields].iter().filter_map(|field| field.key);
                self.fails_unless(keys.all(|key| !self.value(key).may_be(Kinds::NIL)));
            }
            Expr::Index(object, key) => {
                self.entries(self.value(object), self.value(key), false);
                self.fails_unless(self.value(object).is(Kinds::TABLE));
            }
            Expr::Call(callee, ..) => self.fails_unless(self.value(callee).is(Kinds::FUNCTION)),
            Expr::Method(object, key, ..) => {
                self.entries(self.value(object), self.value(key), false);
                self.fails_unless(false);
            }
            Expr::Unary(UnOp::Not, _) => {}
            Expr::Unary(UnOp::Len, operand) => {
                self.entries(self.value(operand), Value::NUMBER, false);
                self.fails_unless(self.value(operand).is(Kinds::TABLE | Kinds::STRING));
            }
            Expr::Unary(_, operand) => {
                let operand = self.value(operand);
                self.operator(BinOp::Add, operand, operand);
                self.state(peeked(self.tree, self.facts, id), State::NONE);
            }
            Expr::Binary(op, left, right) => self.operator(op, self.value(left), self.value(right)),
            _ => return,
        }
        self.calls(id.into());
    }

    /// Making a closure must follow the declarations of the locals that it uses.
    fn captures(&mut self, func: FuncId) {
        if self.hides.is_none() {
            self.tree.walk(self.tree[func].body, &mut |node| {
                if let Node::Expr(expr) = node
                    && let Expr::Var(var) = self.tree[expr]
                    && self.facts.shape.usage(var).captured
                {
                    self.effects.reads.add_var(var);
                }
                true
            });
        }
    }

    fn calls(&mut self, node: Node) {
        let values = &self.facts.values;
        if values.callees(node) == Default::default() {
            return;
        }
        for func in functions_run(self.tree, values, node) {
            let summary = &self.summaries.functions[func.index()];
            self.effects.add(&Effects { fails_visibly: summary.fails && self.is_guarded, ..*summary });
        }
        for callee in values.all_callees(node) {
            match callee {
                Object::Builtin(builtin) => self.builtin(node, builtin),
                Object::Iterator(_) => {
                    self.effects.reads.add_all_tables();
                    self.effects.writes.add_all_tables();
                }
                _ => {}
            }
        }
    }

    fn state(&mut self, mut reads: State, mut writes: State) {
        let pictures = State::SCREEN | State::SHEET | State::SHARED | State::MAP | State::USER;
        let is_remapped = self.summaries.registers >> 0x54 & 0xf != 0;
        for state in [&mut reads, &mut writes].into_iter().filter(|state| is_remapped && state.meets(pictures)) {
            *state |= pictures;
        }
        // Without frames, the order of drawing and of each reading of time or buttons is all that can be compared.
        if !self.facts.calls.has_frames && (reads.meets(State::FRAME) || writes.meets(State::SCREEN | State::DRAW)) {
            writes |= State::FRAME;
        }
        self.effects.state_reads |= reads;
        self.effects.state_writes |= writes;
    }

    fn builtin(&mut self, node: Node, builtin: Builtin) {
        use Builtin::*;
        let (info, args) = (builtin.info(), Arguments::of(self.tree, self.facts, node));
        let (mut reads, mut writes) = (info.reads, info.writes);
        if builtin == Print && !may_flip(self.tree, &self.facts.values, node, builtin) {
            writes = State::SCREEN | State::PEN | State::CURSOR;
            reads = writes | State::DRAW | State::USER;
        }
        if let Some((first, last)) = args.written(builtin).filter(|_| builtin != Serial) {
            (reads, writes) = (reads & State::WORLD, region(first, last));
        }
        if let Some((first, last)) = args.read(builtin) {
            reads = region(first, last);
        }
        if builtin == Stat && args.get(0).is_number() {
            let is_among = |first: i32, last: i32| args.get(0).range.is_within(first, last + 1);
            // The frame rate and the mouse change only with the frame. Readings of CPU and memory keep only their order.
            if is_among(7, 9) || is_among(32, 34) {
                (reads, writes) = (State::FRAME | State::DRAW, State::NONE);
            } else if is_among(0, 2) {
                reads = State::WORLD;
            }
        }
        let colour = info.params.iter().position(|param| param.coercion == Coercion::Pen);
        let is_short_line = builtin == Line && args.values.len() % 2 == 1;
        if colour.is_some_and(|colour| args.values.len() <= colour)
            && !args.is_open
            && builtin != Print
            && !is_short_line
        {
            writes &= !State::PEN;
        }
        if writes.meets(State::PEN) && self.summaries.registers >> 0x34 & 1 != 0 {
            writes |= State::DRAW;
        }
        self.state(reads, writes);

        let subject = args.get(0);
        let is_known = !args.values.is_empty();
        match builtin {
            Yield | Coresume => {
                self.effects.add(&Effects { jumps: false, fails_visibly: self.is_guarded, ..Effects::ANY })
            }
            Assert | Stop | Run | Load | Extcmd => self.effects.hangs = true,
            Add | Del | Deli | Count | All | Foreach | Unpack | Inext | Rnd | Rawlen if is_known => {
                self.entries(subject, Value::NUMBER, false);
                if matches!(builtin, Add | Del | Deli) {
                    self.entries(subject, Value::NUMBER, true);
                }
            }
            Rnd | Pal | Tostr | Tostring | Print | Printh if !subject.may_be(Kinds::TABLE) => {}
            Count | All | Foreach | Unpack | Inext | Rnd | Rawlen | Next | Pal | Rawget | Getmetatable | Pairs
            | Ipairs | Tostr | Tostring | Print | Printh | Costatus => self.effects.reads.add_all_tables(),
            Add | Del | Deli | Rawset | Setmetatable => {
                self.effects.reads.add_all_tables();
                self.effects.writes.add_all_tables();
            }
            _ => {}
        }
        // The address of a table comes from the same sequence as the console's other readings.
        if matches!(builtin, Tostr | Tostring) && subject.may_be(Kinds::TABLE | Kinds::FUNCTION | Kinds::THREAD) {
            self.effects.state_writes |= State::WORLD;
        }
        self.effects.allocates |= matches!(builtin, All | Split | Pack | Cocreate);
        let takes_anything = info.params.iter().all(|param| param.coercion != Coercion::Any) && builtin != Chr;
        let takes_this = match builtin {
            Print | Printh | Tostr | Tonum | Type | Pal | Palt | Fset => true,
            Add | Del | Count | All | Pairs | Ipairs | Foreach => {
                subject.is(Kinds::TABLE) && args.values.len() < 3 && builtin != Foreach
            }
            Sub | Ord | Split => subject.is(Kinds::STRING),
            _ => false,
        };
        self.fails_unless(takes_anything || takes_this);
    }
}
