//! The effects of whole functions, and the questions about effects that the facts answer.

use super::Effects;
use super::walker::Walker;
use crate::analysis::Facts;
use crate::analysis::calls::functions_run;
use crate::analysis::memory::{Arguments, peeked, region};
use crate::builtins::{Builtin, State};
use crate::syntax::*;

/// The effects of calling each function, and what the whole cart does to the console's registers.
#[derive(Default)]
pub struct Summaries {
    pub(super) functions: Vec<Effects>,
    /// The bytes from 0x5f00 to 0x5f7f that the cart may poke, a bit each.
    pub(super) registers: u128,
    reads_registers: bool,
    /// For each variable, the function outside whose calls it holds nothing of use.
    pub(super) owners: Vec<Option<FuncId>>,
}

impl Summaries {
    pub fn of(tree: &Tree, facts: &Facts) -> Self {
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
            let Node::Expr(expr) = node else { return false };
            !tree.expr_note(expr).span.is_empty() && peeked(tree, facts, expr).meets(State::CURSOR | State::LINE)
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
