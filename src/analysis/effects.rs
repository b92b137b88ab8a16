//! What running a piece of code may read and write, and so which pieces can change places.

use super::calls::{functions_run, may_flip};
use super::memory::{Arguments, peeked, region};
use super::{Facts, Kinds, Object, Places, Value};
use crate::builtins::{Builtin, Coercion, State};
use crate::syntax::*;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effects {
    pub reads: Places,
    pub writes: Places,
    pub state_reads: State,
    pub state_writes: State,
    /// It may raise an error.
    pub fails: bool,
    /// It may raise an error that a coroutine catches.
    pub fails_visibly: bool,
    /// It may never finish.
    pub hangs: bool,
    /// It has a `return`, `break` or `goto` that leaves it, or a label.
    pub jumps: bool,
    /// It makes a table or a closure, so evaluating it twice gives two.
    pub allocates: bool,
}

impl Effects {
    pub const ANY: Self = Self {
        reads: Places::ALL,
        writes: Places::ALL,
        state_reads: State::ALL,
        state_writes: State::ALL,
        fails: true,
        fails_visibly: true,
        hangs: true,
        jumps: true,
        allocates: true,
    };

    pub fn add(&mut self, other: &Self) {
        self.reads.add(&other.reads);
        self.writes.add(&other.writes);
        self.state_reads |= other.state_reads;
        self.state_writes |= other.state_writes;
        self.fails |= other.fails;
        self.fails_visibly |= other.fails_visibly;
        self.hangs |= other.hangs;
        self.jumps |= other.jumps;
        self.allocates |= other.allocates;
    }

    fn changes_anything(&self) -> bool {
        !self.writes.is_empty() || !self.state_writes.is_empty()
    }

    /// Whether it can be left out when its value is not needed.
    pub fn is_pure(&self) -> bool {
        !self.changes_anything() && !self.fails_visibly && !self.hangs && !self.jumps
    }

    /// Whether it can also be run where it was not, or twice for once.
    pub fn is_harmless(&self) -> bool {
        self.is_pure() && !self.fails && !self.allocates
    }

    /// Whether running `self` and then `later` is the same as running them the other way round.
    pub fn can_follow(&self, later: &Self) -> bool {
        let may_stop = |effects: &Self| effects.fails_visibly || effects.hangs || effects.jumps;
        // What the source shows before an error must still be shown.
        let shows = self.state_writes.meets(State::WORLD | State::FRAME);
        !(self.writes.meets(&later.reads)
            || self.writes.meets(&later.writes)
            || self.reads.meets(&later.writes)
            || self.state_writes.meets(later.state_reads | later.state_writes)
            || self.state_reads.meets(later.state_writes)
            || may_stop(self) && (later.changes_anything() || later.fails || may_stop(later))
            || may_stop(later) && (self.changes_anything() || self.fails_visibly)
            || later.fails && shows)
    }
}

/// The effects of calling each function, and what the whole cart does to the console's registers.
#[derive(Default)]
pub(super) struct Summaries {
    functions: Vec<Effects>,
    /// The bytes from 0x5f00 to 0x5f7f that the cart may poke, a bit each.
    registers: u128,
    reads_registers: bool,

    /// For each variable, the function outside whose calls it holds nothing of use.
    owners: Vec<Option<FuncId>>,
}

impl Summaries {
    pub(super) fn of(tree: &Tree, facts: &Facts) -> Self {
        let owner = |var: VarId| {
            let usage = facts.shape.usage(var);
            usage.declaration.map(|(_, func)| func).or_else(|| {
                let mut users =
                    usage.writes.iter().chain(&usage.reads).map(|&e| facts.shape.func_of(facts.shape.stmt_of(e)));
                users.next().filter(|&func| users.all(|user| user == func) && facts.live.is_scratch_in(func, var))
            })
        };
        let (functions, owners) = (vec![Effects::default(); tree.func_count()], tree.vars().map(owner).collect());
        let mut summaries = Self { functions, registers: 0, reads_registers: false, owners };
        for &(node, builtin) in &facts.calls.builtin_calls {
            // Only the decoders of data have pokes with no place in the source, and they leave the registers alone.
            if matches!(node, Node::Expr(call) if tree.expr_note(call).span.is_empty()) {
                continue;
            }
            let call = Arguments::of(tree, facts, node);
            summaries.reads_registers |=
                call.read(builtin).is_some_and(|(first, last)| region(first, last).meets(State::CURSOR | State::LINE));
            let pokes_by_text = builtin == Builtin::Print && !facts.values.prints_without_poking(tree, call.get(0));
            let (first, last) = match call.written(builtin) {
                Some(addresses) => addresses,
                None if pokes_by_text => (0, 0xffff),
                None => continue,
            };

            for register in (0..128).filter(|register| (first..=last).contains(&(0x5f00 + register)) || last >= 0x15f00)
            {
                summaries.registers |= 1 << register;
            }
        }
        summaries.reads_registers |= facts.shape.nodes.iter().any(|&node| {
            matches!(node, Node::Expr(expr) if !tree.expr_note(expr).span.is_empty() && peeked(tree, facts, expr).meets(State::CURSOR | State::LINE))
        });
        let mut grew = true;
        while std::mem::take(&mut grew) {
            for &func in facts.calls.order.iter().filter(|&&func| func != Tree::MAIN) {
                let mut walker = Walker::new(tree, facts, &summaries, facts.calls.is_guarded(func));
                walker.hides = Some(func);
                walker.node(tree[func].body.into());
                let is_recursive = facts.calls.is_recursive(func);
                let effects = Effects { jumps: false, hangs: walker.effects.hangs || is_recursive, ..walker.effects };
                grew |= std::mem::replace(&mut summaries.functions[func.index()], effects) != effects && is_recursive;
            }
        }
        summaries
    }
}

impl Facts {
    /// The effects of evaluating an expression, or of running a statement or a block.
    pub fn effects(&self, tree: &Tree, node: Node) -> Effects {
        let stmt = match node {
            Node::Expr(expr) => Some(self.shape.stmt_of(expr)),
            Node::Stmt(stmt) => Some(stmt),
            Node::Block(block) => tree[block].first().copied(),
        };
        let is_guarded = stmt.is_some_and(|stmt| self.calls.is_guarded(self.shape.func_of(stmt)));
        let mut walker = Walker::new(tree, self, &self.summaries, is_guarded);
        walker.node(node);
        // A jump to a label inside is no jump out, and a label matters only if something outside jumps to it.
        walker.effects.jumps |= walker.gotos.iter().any(|label| !walker.labels.contains(label))
            || walker.labels.iter().any(|&label| {
                self.shape.usage(label).gotos.len() != walker.gotos.iter().filter(|&&goto| goto == label).count()
            });
        walker.effects
    }

    fn walker_at<'a>(&'a self, tree: &'a Tree, expr: ExprId) -> Walker<'a> {
        Walker::new(tree, self, &self.summaries, self.calls.is_guarded(self.shape.func_of(self.shape.stmt_of(expr))))
    }

    /// The effects of what `expr` itself does, after its operands are evaluated.
    pub fn own_effects(&self, tree: &Tree, expr: ExprId) -> Effects {
        let mut walker = self.walker_at(tree, expr);
        walker.operation(expr);
        walker.effects
    }

    /// The effects of assigning to `target`, after its operands are evaluated.
    pub fn store_effects(&self, tree: &Tree, target: ExprId) -> Effects {
        let mut walker = self.walker_at(tree, target);
        walker.store(target);
        walker.effects
    }

    /// The functions that `node` itself may run.
    pub fn functions_run(&self, tree: &Tree, node: Node) -> impl IntoIterator<Item = FuncId> + use<> {
        functions_run(tree, &self.values, node)
    }

    /// The effects of calling a function.
    pub fn summary(&self, func: FuncId) -> &Effects {
        &self.summaries.functions[func.index()]
    }

    /// The function whose every call has, in effect, its own `var`: a local, or a global that is used as one.
    pub fn owner(&self, var: VarId) -> Option<FuncId> {
        self.summaries.owners[var.index()]
    }

    /// Whether the cart may read the pen, the text cursor or the end of the last line from memory.
    pub fn reads_registers(&self) -> bool {
        self.summaries.reads_registers
    }

    /// Whether the cart may poke any of these addresses, which are from 0x5f00 to 0x5f7f.
    pub fn pokes(&self, addresses: std::ops::RangeInclusive<u32>) -> bool {
        addresses.into_iter().any(|address| self.summaries.registers >> (address - 0x5f00) & 1 != 0)
    }
}

struct Walker<'a> {
    tree: &'a Tree,
    facts: &'a Facts,
    summaries: &'a Summaries,
    effects: Effects,
    is_guarded: bool,
    /// The function whose own variables are left out.
    hides: Option<FuncId>,
    loops: u32,
    labels: Vec<VarId>,
    gotos: Vec<VarId>,
}

impl<'a> Walker<'a> {
    fn new(tree: &'a Tree, facts: &'a Facts, summaries: &'a Summaries, is_guarded: bool) -> Self {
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
            } else if key.may_be(!Kinds::LITERAL) {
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

    fn store(&mut self, target: ExprId) {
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

    fn node(&mut self, node: Node) {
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

    fn operation(&mut self, id: ExprId) {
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
        let colour = info.params.iter().position(|param| param.coercion == Coercion::Pen);
        let is_short_line = builtin == Line && args.values.len() % 2 == 1;
        if colour.is_some_and(|colour| args.values.len() <= colour)
            && !args.is_open
            && builtin != Print
            && !is_short_line
        {
            writes = writes & !State::PEN;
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
