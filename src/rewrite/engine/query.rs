//! The questions that a rewrite can ask. A question about something stale gets the most careful answer.

use smallvec::SmallVec;

use super::{Cx, Known, require};
use crate::analysis::{Effects, Facts, Interference, Kinds, Object, Usage, Value};
use crate::fixed::Fixed;
use crate::syntax::*;

pub type Items<T> = SmallVec<[T; 8]>;

impl<'a> Cx<'a> {
    /// The facts, for what no edit can make false: the whole cart's tables, callbacks and uses of builtins.
    pub fn facts(&self) -> &'a Facts {
        &self.known.facts
    }

    /// Counts the work of one question.
    pub fn step(&self) {
        self.steps.set(self.steps.get() + 1);
    }

    /// Counts the work of going through a list.
    pub fn scan(&self, length: usize) {
        self.steps.set(self.steps.get() + length as u64 / 32);
    }

    /// Declines, and drops the edit in any case, if `is_stale`.
    pub(super) fn unless(&self, is_stale: bool) -> Option<()> {
        self.step();
        self.is_stale.set(self.is_stale.get() | is_stale);
        (!is_stale).then_some(())
    }

    /// Declines if `node` itself has changed.
    pub fn fresh(&self, node: impl Into<Node>) -> Option<()> {
        self.unless(self.known.stale.has(node.into()))
    }

    /// Declines if anything at all has changed.
    pub fn unedited(&self) -> Option<()> {
        self.unless(!self.known.stale.is_clear())
    }

    /// Declines if anything in `node` has changed.
    pub fn untouched(&self, node: impl Into<Node>) -> Option<()> {
        require(!self.tree.any(node, |inner| self.fresh(inner).is_none()))
    }

    /// Whether nothing in `node` has changed. Asking does not spoil the edit, so a search can stop there.
    pub fn is_unchanged(&self, node: impl Into<Node>) -> bool {
        let stale = &self.known.stale;
        stale.is_clear() || !self.tree.any(node, |inner| stale.has(inner))
    }

    pub fn items<T: Pooled>(&self, list: List<T>) -> Items<T> {
        self.tree[list].into()
    }

    pub fn value(&self, expr: ExprId) -> Value {
        let unknown = Value { kinds: Kinds::ALL, ..Value::NUMBER };
        match self.tree[expr] {
            Expr::Number(number) => Value::numbers(crate::analysis::Range::exactly(number)),
            _ => self.fresh(expr).map_or(unknown, |()| self.facts().values.of(expr)),
        }
    }

    pub fn is_number(&self, expr: ExprId) -> bool {
        self.value(expr).is_number()
    }

    pub fn is_whole(&self, expr: ExprId) -> bool {
        self.value(expr).is_whole()
    }

    /// Whether operators on it cannot reach a metamethod.
    pub fn is_plain(&self, expr: ExprId) -> bool {
        !self.facts().values.tables_of(self.value(expr)).any(|table| !table.meta.is_empty())
            && (self.numeral(expr).is_some() || self.fresh(expr).is_some())
    }

    /// Whether arithmetic on it is plain, and either succeeds or raises an error that nothing catches.
    pub fn is_operand(&self, expr: ExprId) -> bool {
        let is_guarded = || {
            self.stmt_of(expr)
                .and_then(|stmt| self.func_of(stmt))
                .is_none_or(|func| self.facts().calls.is_guarded(func))
        };
        self.is_number(expr) || self.is_plain(expr) && !is_guarded()
    }

    /// Whether assigning to `target` only stores the value.
    pub fn is_plain_target(&self, target: ExprId) -> bool {
        match self[target] {
            Expr::Index(object, _) => self.is_plain(object),
            _ => !self.facts().values.globals_are_open(),
        }
    }

    /// Whether a statement may run any function of the cart.
    pub fn calls_functions(&self, stmt: StmtId) -> bool {
        let mut calls = false;
        self.tree.walk(stmt, &mut |node| {
            calls = calls
                || self.fresh(node).is_none()
                || self.facts().functions_run(self.tree, node).into_iter().next().is_some();
            !calls && !matches!(node, Node::Expr(expr) if matches!(self[expr], Expr::Function(_)))
        });
        calls
    }

    pub fn numeral(&self, expr: ExprId) -> Option<Fixed> {
        if let Expr::Number(value) = self[expr] { Some(value) } else { None }
    }

    /// The value of a numeral that is a whole number.
    pub fn integer(&self, expr: ExprId) -> Option<i32> {
        self.numeral(expr).filter(|value| value.is_int()).map(Fixed::to_int)
    }

    pub fn as_var(&self, expr: ExprId) -> Option<VarId> {
        if let Expr::Var(var) = self[expr] { Some(var) } else { None }
    }

    pub fn is_literal(&self, expr: ExprId) -> bool {
        matches!(self[expr], Expr::Nil | Expr::Bool(_) | Expr::Number(_) | Expr::Str(_) | Expr::Key(_))
    }

    /// The literal for a value that is always the same.
    pub fn literal_of(&self, value: Value) -> Option<Expr> {
        match (value.kinds, value.objects.only()) {
            (Kinds::NIL, _) => Some(Expr::Nil),
            (Kinds::TRUE | Kinds::FALSE, _) => Some(Expr::Bool(value.kinds == Kinds::TRUE)),
            (Kinds::LITERAL, Some(Object::Key(key))) => Some(Expr::Key(key)),
            (Kinds::LITERAL, Some(Object::Text(text))) if self.facts().values.is_in_tree(text) => Some(Expr::Str(text)),
            _ => value.number().map(Expr::Number),
        }
    }

    pub fn effects(&self, node: impl Into<Node>) -> Effects {
        let node = node.into();
        let effects = self.untouched(node).map(|()| self.facts().effects(self.tree, node));
        effects.and_then(|effects| self.current(effects)).unwrap_or(Effects::ANY)
    }

    fn current(&self, effects: Effects) -> Option<Effects> {
        let spread = &self.known.stale.spread;
        self.unless(effects.reads.meets(spread) || effects.writes.meets(spread)).map(|()| effects)
    }

    pub fn effects_of_all<T: Into<Node> + Copy>(&self, nodes: &[T]) -> Effects {
        let mut all = Effects::default();
        nodes.iter().for_each(|&node| all.add(&self.effects(node)));
        all
    }

    /// The effects of the operation at the top of `expr`, without its operands'.
    pub fn own_effects(&self, expr: ExprId) -> Effects {
        let effects = self.untouched(expr).map(|()| self.facts().own_effects(self.tree, expr));
        effects.and_then(|effects| self.current(effects)).unwrap_or(Effects::ANY)
    }

    /// The effects of assigning to `target`, without those of its operands.
    pub fn store_effects(&self, target: ExprId) -> Effects {
        let effects = self.untouched(target).map(|()| self.facts().store_effects(self.tree, target));
        effects.and_then(|effects| self.current(effects)).unwrap_or(Effects::ANY)
    }

    /// Whether a function that `node` itself runs may read or write `var`.
    pub fn callee_may_use(&self, node: Node, var: VarId) -> bool {
        let facts = self.facts();
        let uses = |func| facts.summary(func).reads.has_var(var) || facts.summary(func).writes.has_var(var);
        let is_private = self[var].kind == VarKind::Local && !facts.shape.usage(var).captured;
        self.fresh(node).is_none() || !is_private && facts.functions_run(self.tree, node).into_iter().any(uses)
    }

    pub fn is_pure(&self, expr: ExprId) -> bool {
        self.is_literal(expr) || self.effects(expr).is_pure()
    }

    /// Whether evaluating `first` and then `second` is the same as the other way round.
    pub fn commute(&self, first: impl Into<Node>, second: impl Into<Node>) -> bool {
        self.effects(first).can_follow(&self.effects(second))
    }

    pub fn parent(&self, expr: ExprId) -> Option<Node> {
        self.fresh(expr).map(|()| self.facts().shape.parent(expr))
    }

    pub fn parent_expr(&self, expr: ExprId) -> Option<ExprId> {
        if let Node::Expr(parent) = self.parent(expr)? { Some(parent) } else { None }
    }

    pub fn stmt_of(&self, expr: ExprId) -> Option<StmtId> {
        self.fresh(expr).map(|()| self.facts().shape.stmt_of(expr))
    }

    pub fn func_of(&self, stmt: StmtId) -> Option<FuncId> {
        self.fresh(stmt).map(|()| self.facts().shape.func_of(stmt))
    }

    /// A statement's block, and its position there.
    pub fn place(&self, stmt: StmtId) -> Option<(BlockId, usize)> {
        let block = self.fresh(stmt).map(|()| self.facts().shape.block_of(stmt))?;
        self.scan(self[block].len());
        Some((block, self[block].iter().position(|&other| other == stmt)?))
    }

    /// The statement after this one in its block.
    pub fn next(&self, stmt: StmtId) -> Option<StmtId> {
        let (block, at) = self.place(stmt)?;
        self[block].get(at + 1).copied()
    }

    /// The statement that has this one in a block of its own, within one function.
    pub fn outer(&self, stmt: StmtId) -> Option<StmtId> {
        match self.facts().shape.owner(self.place(stmt)?.0)? {
            Node::Stmt(outer) => Some(outer),
            _ => None,
        }
    }

    /// The loop that a `break` here would leave.
    pub fn loop_around(&self, stmt: StmtId) -> Option<StmtId> {
        let mut around = std::iter::successors(self.outer(stmt), |&stmt| self.outer(stmt));
        around.find(|&outer| !matches!(self[outer], Stmt::If(..) | Stmt::Do(_)))
    }

    /// The statement of `block` that is `stmt` or holds it, within one function.
    pub fn ancestor_in(&self, block: BlockId, stmt: StmtId) -> Option<StmtId> {
        std::iter::successors(Some(stmt), |&stmt| self.outer(stmt))
            .find(|&stmt| self.place(stmt).is_some_and(|place| place.0 == block))
    }

    pub fn repeats(&self, stmt: StmtId) -> bool {
        self.fresh(stmt).is_none_or(|()| self.facts().shape.repeats(stmt))
    }

    /// Whether nothing of its function runs after `stmt` ends.
    pub fn is_last_in_function(&self, stmt: StmtId) -> bool {
        self.place(stmt).is_some_and(|(block, at)| {
            at + 1 == self[block].len()
                && match self.facts().shape.owner(block) {
                    Some(Node::Stmt(outer)) => {
                        matches!(self[outer], Stmt::If(..) | Stmt::Do(_)) && self.is_last_in_function(outer)
                    }
                    owner => owner.is_some(),
                }
        })
    }

    pub fn usage(&self, var: VarId) -> Option<&'a Usage> {
        self.unless(self.known.stale.has_occurrences_of(var)).map(|()| self.facts().shape.usage(var))
    }

    /// Whether only its name in the code reads and writes a variable.
    pub fn is_ordinary(&self, var: VarId) -> bool {
        self[var].naming == Naming::Free
            && !self.facts().values.is_exposed(var)
            && matches!(self[var].kind, VarKind::Global | VarKind::Local)
    }

    /// The statements that assign or declare a variable, if nothing else gives it a value.
    pub fn stores_of(&self, var: VarId) -> Option<Vec<StmtId>> {
        let usage = self.usage(var).filter(|_| self.is_ordinary(var))?;
        let declaration = usage.declaration.map(|(node, _)| match node {
            Node::Stmt(stmt) if matches!(self[stmt], Stmt::Local(..)) => Some(stmt),
            _ => None,
        });
        usage.writes.iter().map(|&write| self.stmt_of(write)).chain(declaration).collect()
    }

    /// Declines unless the lifetime of `var` is as analysed.
    pub fn lifetime(&self, var: VarId) -> Option<&'a crate::analysis::Liveness> {
        self.unless(self.known.stale.has_lifetime_of(var)).map(|()| &self.facts().live)
    }

    pub fn is_live_before(&self, stmt: StmtId, var: VarId) -> bool {
        self.fresh(stmt).and(self.lifetime(var)).is_none_or(|live| live.before(stmt, var))
    }

    pub fn is_live_after(&self, stmt: StmtId, var: VarId) -> bool {
        self.fresh(stmt).and(self.lifetime(var)).is_none_or(|live| live.after(stmt, var))
    }

    pub fn clash(&self, a: VarId, b: VarId) -> bool {
        let known = self.known;
        self.unedited()
            .is_none_or(|()| known.interference.get_or_init(|| Interference::of(self.tree, &known.facts)).clash(a, b))
    }

    /// The indexings and method calls that may look into a table, if they all name it. They hold only for an edit
    /// that is made alone, or on a tree that is [`Self::unedited`].
    pub fn accesses_of(&self, table: u32) -> Option<&'a [ExprId]> {
        let Known { facts, stale, accesses, .. } = self.known;
        let gather = || {
            let mut accesses = vec![Vec::new(); facts.values.tables().len()];
            for &node in &facts.shape.nodes {
                if let Node::Expr(access) = node
                    && let Expr::Index(object, _) | Expr::Method(object, ..) = self[access]
                    && !stale.has(node)
                    && !stale.has(object.into())
                {
                    facts
                        .values
                        .tables_of(facts.values.of(object))
                        .for_each(|table| accesses[table.index as usize].push(access));
                }
            }
            accesses
        };
        require(!facts.values.tables()[table as usize].is_inherited)?;
        Some(&accesses.get_or_init(gather)[table as usize])
    }

    /// Whether a new global can hold a value at `stmt`.
    pub fn allows_globals(&self, stmt: StmtId) -> bool {
        self.fresh(stmt).is_some()
            && self.facts().shape.env_at(stmt).is_none()
            && !self.facts().values.globals_are_open()
    }

    /// Whether a second run of the function around `stmt` can start before the first has ended.
    pub fn is_reentrant(&self, stmt: StmtId) -> bool {
        let calls = &self.facts().calls;
        self.func_of(stmt).is_none_or(|func| calls.is_recursive(func) || calls.may_yield(func))
    }

    /// The target and the value of an assignment of one to one.
    pub fn assignment(&self, stmt: StmtId) -> Option<(ExprId, ExprId)> {
        let Stmt::Assign(targets, values) = self[stmt] else { return None };
        let (&[target], &[value]) = (&self[targets], &self[values]) else { return None };
        Some((target, value))
    }

    /// The variable and the value of `v=e` or `local v=e`.
    pub fn definition(&self, stmt: StmtId) -> Option<(VarId, ExprId)> {
        match self[stmt] {
            Stmt::Local(vars, values) if vars.len() == 1 && values.len() == 1 => Some((self[vars][0], self[values][0])),
            _ => self.assignment(stmt).and_then(|(target, value)| Some((self.as_var(target)?, value))),
        }
    }

    /// Whether an expression is assigned to, rather than read.
    pub fn is_target(&self, expr: ExprId) -> bool {
        self.parent(expr).is_none_or(|parent| match parent {
            Node::Stmt(stmt) => match self[stmt] {
                Stmt::Assign(targets, _) => self[targets].contains(&expr),
                Stmt::Compound(_, target, _) => target == expr,
                _ => false,
            },
            _ => false,
        })
    }

    /// Whether any expression could stand in this one's place: it is no target, no statement and no method's name.
    pub fn is_replaceable(&self, expr: ExprId) -> bool {
        !self.is_target(expr)
            && self[expr].results() != Some(Results::All)
            && match self.parent(expr) {
                Some(Node::Stmt(stmt)) => !matches!(self[stmt], Stmt::Call(_)),
                Some(Node::Expr(parent)) => !matches!(self[parent], Expr::Method(_, key, ..) if key == expr),
                _ => false,
            }
    }

    /// Whether a constant string is written as a name, as in `a.b` or `{b=1}`.
    pub fn is_spelt_as_name(&self, expr: ExprId) -> bool {
        let is_key = |parent| match self[parent] {
            Expr::Index(_, key) | Expr::Method(_, key, ..) => key == expr,
            Expr::Table(fields) => self[fields].iter().any(|field| field.key == Some(expr)),
            _ => false,
        };
        self.tree.text(expr).is_some_and(lexer::is_name) && self.parent_expr(expr).is_some_and(is_key)
    }

    pub fn mentions(&self, node: impl Into<Node>, var: VarId) -> bool {
        self.tree.any(node, |inner| matches!(inner, Node::Expr(expr) if self[expr] == Expr::Var(var)))
    }

    /// Whether control never goes on from the end of these statements.
    pub fn always_leaves(&self, stmts: &[StmtId]) -> bool {
        stmts.last().is_some_and(|&last| match self[last] {
            Stmt::Return(_) | Stmt::Break | Stmt::Goto(_) => true,
            Stmt::Do(body) => self.always_leaves(&self[body]),
            Stmt::If(_, then, otherwise) => self.always_leaves(&self[then]) && self.always_leaves(&self[otherwise]),
            _ => false,
        })
    }

    pub fn has_labels(&self, stmts: &[StmtId]) -> bool {
        stmts.iter().any(|&stmt| matches!(self[stmt], Stmt::Label(_)))
    }

    /// Visits the statements in `node` that belong to the same function as it does.
    pub fn each_stmt(&self, node: impl Into<Node>, mut visit: impl FnMut(StmtId)) {
        self.tree.walk(node, &mut |inner| {
            if let Node::Stmt(stmt) = inner {
                visit(stmt);
            }
            !matches!(inner, Node::Expr(_))
        });
    }

    /// The expressions in `node`, parents first.
    pub fn exprs_in(&self, node: impl Into<Node>) -> Vec<ExprId> {
        let mut exprs = Vec::new();
        self.tree.walk(node, &mut |inner| {
            if let Node::Expr(expr) = inner {
                exprs.push(expr);
            }
            true
        });
        exprs
    }

    /// About how many characters `node` takes, with one-letter names.
    pub fn length(&self, node: impl Into<Node>) -> usize {
        let mut length = 0;
        self.tree.walk(node, &mut |inner| {
            self.step();
            length += match inner {
                Node::Expr(expr) => match self[expr] {
                    Expr::Number(value) => literal::number_length(value),
                    Expr::Str(text) => self[text].len() + 2,
                    Expr::Var(var) if self[var].naming != Naming::Free => self.tree.name(var).len(),
                    Expr::Binary(op, ..) => op.symbol().len(),
                    Expr::Call(_, args, _) | Expr::Method(_, _, args, _) => 1 + args.len().max(1),
                    Expr::Table(fields) => 1 + fields.len().max(1),
                    Expr::Nil | Expr::Bool(_) => 4,
                    Expr::Function(_) => 14,
                    _ => 1,
                },
                Node::Stmt(stmt) => match self[stmt] {
                    Stmt::Call(_) => 0,
                    Stmt::Assign(..) | Stmt::Compound(..) => 2,
                    Stmt::For(..) | Stmt::ForIn(..) | Stmt::While(..) | Stmt::Repeat(..) => 14,
                    _ => 6,
                },
                Node::Block(_) => 0,
            };
            true
        });
        length
    }
}
