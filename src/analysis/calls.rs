//! The call graph.

use smallvec::SmallVec;

use super::bits::{self, Rows};
use super::{Object, Shape, Values};
use crate::builtins::{Builtin, State};
use crate::syntax::*;

pub struct CallGraph {
    /// The functions that can run, callees before their callers where there is no recursion.
    pub order: Vec<FuncId>,
    /// Every node that calls a builtin, with that builtin.
    pub builtin_calls: Vec<(Node, Builtin)>,
    /// The cart has callbacks or flips, and no loop waits on the clock without one, so time and buttons stand still
    /// within a frame.
    pub has_frames: bool,
    callers: Vec<SmallVec<[ExprId; 2]>>,
    has_hidden_callers: Vec<bool>,
    /// For each function, those that a call of it may lead to.
    reaches: Rows,
    yields: Vec<bool>,
    guarded: Vec<bool>,
}

fn functions(objects: impl Iterator<Item = Object>) -> impl Iterator<Item = FuncId> {
    objects.filter_map(|object| if let Object::Function(func) = object { Some(func) } else { None })
}

/// Whether a call of `builtin` at `node` may end the frame.
pub(super) fn may_flip(tree: &Tree, values: &Values, node: Node, builtin: Builtin) -> bool {
    let text = match node {
        Node::Expr(call) if values.callees(node).indirect.is_empty() => match tree[call] {
            Expr::Call(_, args, _) => tree[args].first().map(|&text| values.of(text)),
            _ => None,
        },
        _ => None,
    };
    match builtin {
        Builtin::Print => !text.is_some_and(|text| values.prints_harmlessly(tree, text)),
        _ => builtin.info().writes.meets(State::FRAME) && builtin.info().writes.meets(State::WORLD),
    }
}

/// The functions that evaluating `node` itself may run, the pause menu's among them.
pub(super) fn functions_run(tree: &Tree, values: &Values, node: Node) -> SmallVec<[FuncId; 2]> {
    let flips = |callee| matches!(callee, Object::Builtin(builtin) if may_flip(tree, values, node, builtin));
    let opens_menu = !values.menu.is_empty() && values.all_callees(node).any(flips);
    functions(values.all_callees(node).chain(values.members(values.menu).filter(|_| opens_menu))).collect()
}

impl CallGraph {
    pub(super) fn of(tree: &Tree, shape: &Shape, values: &Values) -> Self {
        let count = tree.func_count();
        let mut graph = Self {
            order: Vec::new(),
            builtin_calls: Vec::new(),
            has_frames: values.callbacks[1..].iter().any(|callback| !callback.objects.is_empty()),
            callers: vec![SmallVec::new(); count],
            has_hidden_callers: vec![false; count],
            reaches: Rows::new(count, count),
            yields: vec![false; count],
            guarded: vec![false; count],
        };
        let mut edges: Vec<Vec<FuncId>> = vec![Vec::new(); count];
        let roots = values.callbacks.iter().map(|callback| callback.objects).chain([values.menu]);
        edges[Tree::MAIN.index()].extend(roots.flat_map(|set| functions(values.members(set))));
        edges[Tree::MAIN.index()].iter().for_each(|root| graph.has_hidden_callers[root.index()] = true);
        for &node in &shape.nodes {
            let callees = values.callees(node);
            if callees == Default::default() {
                continue;
            }
            let caller = match node {
                Node::Expr(expr) => shape.func_of(shape.stmt_of(expr)),
                Node::Stmt(stmt) => shape.func_of(stmt),
                Node::Block(_) => continue,
            };
            edges[caller.index()].extend(functions_run(tree, values, node));
            functions(values.members(callees.indirect)).for_each(|func| graph.has_hidden_callers[func.index()] = true);
            for func in functions(values.members(callees.direct)) {
                match node {
                    Node::Expr(call) => graph.callers[func.index()].push(call),
                    _ => graph.has_hidden_callers[func.index()] = true,
                }
            }
            for callee in values.all_callees(node) {
                let Object::Builtin(builtin) = callee else { continue };
                graph.builtin_calls.push((node, builtin));
                graph.yields[caller.index()] |= builtin == Builtin::Yield;
                graph.has_frames |= builtin == Builtin::Flip || builtin == Builtin::Print && is_spelt_flip(tree, node);
            }
        }
        graph.sort(&edges);
        graph.close(&edges);
        graph.has_frames &= !graph.may_wait_busily(tree, shape, values);
        for body in functions(values.members(values.threads)) {
            bits::members(graph.reaches.row(body.index()))
                .chain([body.index()])
                .for_each(|func| graph.guarded[func] = true);
        }
        graph
    }

    fn sort(&mut self, edges: &[Vec<FuncId>]) {
        let (mut seen, mut path) = (vec![false; edges.len()], vec![(Tree::MAIN, 0)]);
        while let Some((func, next)) = path.pop() {
            seen[func.index()] = true;
            match edges[func.index()].get(next) {
                Some(&callee) => {
                    path.extend([(func, next + 1)].into_iter().chain((!seen[callee.index()]).then_some((callee, 0))))
                }
                None => self.order.push(func),
            }
        }
    }

    fn close(&mut self, edges: &[Vec<FuncId>]) {
        let (mut row, mut grew) = (self.reaches.blank(), true);
        while std::mem::take(&mut grew) {
            for &func in &self.order {
                row.fill(0);
                for callee in &edges[func.index()] {
                    bits::insert(&mut row, callee.index());
                    bits::unite(&mut row, self.reaches.row(callee.index()));
                }
                grew |= bits::unite(self.reaches.row_mut(func.index()), &row);
            }
        }
        // What a coroutine yields goes no further than its `coresume`, but nothing is lost by ignoring that.
        let direct = self.yields.clone();
        for &func in &self.order {
            self.yields[func.index()] |= bits::members(self.reaches.row(func.index())).any(|callee| direct[callee]);
        }
    }

    /// Whether some loop can come round without a pause while it reads the time or the buttons, or draws for ever.
    fn may_wait_busily(&self, tree: &Tree, shape: &Shape, values: &Values) -> bool {
        let is_reading = |builtin| matches!(builtin, Builtin::T | Builtin::Time | Builtin::Btn | Builtin::Btnp);
        let readings = self.builtin_calls.iter().filter(|&&(_, builtin)| is_reading(builtin));
        let mut readers: Vec<FuncId> =
            readings.filter_map(|&(node, _)| shape.stmt_around(node)).map(|stmt| shape.func_of(stmt)).collect();
        readers.dedup();
        let reads = |callee| match callee {
            Object::Builtin(builtin) => is_reading(builtin),
            Object::Function(func) => readers.iter().any(|&reader| reader == func || self.reaches(func, reader)),
            _ => false,
        };
        let draws = |callee| {
            matches!(callee, Object::Function(_))
                || matches!(callee, Object::Builtin(builtin) if builtin.info().writes.meets(State::SCREEN))
        };
        let waits = |pass: &[StmtId], whole: &[StmtId], is_endless: bool| {
            !pauses(tree, values, pass, 3)
                && whole.iter().any(|&stmt| {
                    tree.any(stmt, |node| {
                        values.all_callees(node).any(|callee| reads(callee) || is_endless && draws(callee))
                    })
                })
        };
        shape.nodes.iter().any(|&node| {
            let Node::Stmt(stmt) = node else { return false };
            match tree[stmt] {
                Stmt::While(_, body) | Stmt::Repeat(body, _) => {
                    let is_jump = |inner: StmtId| matches!(tree[inner], Stmt::Break | Stmt::Return(_) | Stmt::Goto(_));
                    let leaves = |node| matches!(node, Node::Stmt(inner) if is_jump(inner));
                    let is_endless = match tree[stmt] {
                        Stmt::While(test, _) => values.of(test).truth() == Some(true),
                        Stmt::Repeat(_, test) => values.of(test).truth() == Some(false),
                        _ => false,
                    };
                    waits(&tree[body], &[stmt], is_endless && !tree.any(body, leaves))
                }
                Stmt::Label(label) => {
                    shape.usage(label).gotos.iter().filter(|&&goto| shape.precedes(stmt, goto)).any(|&goto| {
                        // The statements from the label to the `goto`, going into those that hold it.
                        let (mut pass, mut at) = (Vec::new(), Some(goto));
                        while let Some(inner) = at {
                            let block = &tree[shape.block_of(inner)];
                            let first = block.iter().position(|&other| other == stmt);
                            pass.extend(block[first.unwrap_or(0)..].iter().take_while(|&&other| other != inner));
                            if first.is_some() {
                                return waits(&pass, &[&pass[..], &[inner]].concat(), inner == goto);
                            }
                            at = shape.stmt_around(shape.block_of(inner).into());
                        }
                        false
                    })
                }
                _ => false,
            }
        })
    }

    /// The call expressions that may call `func`.
    pub fn callers(&self, func: FuncId) -> &[ExprId] {
        &self.callers[func.index()]
    }

    /// Whether the console, a builtin, a `for` or a metatable may call it too.
    pub fn has_hidden_callers(&self, func: FuncId) -> bool {
        self.has_hidden_callers[func.index()]
    }

    /// Whether a call of `from` may lead to a call of `to`.
    pub fn reaches(&self, from: FuncId, to: FuncId) -> bool {
        bits::has(self.reaches.row(from.index()), to.index())
    }

    pub fn is_recursive(&self, func: FuncId) -> bool {
        self.reaches(func, func)
    }

    /// Whether a call of it may be suspended while other code runs.
    pub fn may_yield(&self, func: FuncId) -> bool {
        self.yields[func.index()] && self.guarded[func.index()]
    }

    /// Whether it may run in a coroutine, where an error is caught and so can be seen.
    pub fn is_guarded(&self, func: FuncId) -> bool {
        self.guarded[func.index()]
    }

    pub fn uses(&self, builtin: Builtin) -> bool {
        self.builtin_calls.iter().any(|&(_, called)| called == builtin)
    }
}

/// Whether one of these statements is a flip or a yield, or calls a function that has one, `depth` calls deep at most.
fn pauses(tree: &Tree, values: &Values, stmts: &[StmtId], depth: u32) -> bool {
    stmts.iter().any(|&stmt| match tree[stmt] {
        Stmt::Call(call) => match values.callees(call.into()).direct.only() {
            Some(Object::Builtin(Builtin::Print)) => is_spelt_flip(tree, call.into()),
            Some(Object::Builtin(builtin)) => matches!(builtin, Builtin::Flip | Builtin::Yield),
            Some(Object::Function(func)) => depth > 0 && pauses(tree, values, &tree[tree[func].body], depth - 1),
            _ => false,
        },
        Stmt::Do(body) | Stmt::For(_, _, body) => pauses(tree, values, &tree[body], depth),
        _ => false,
    })
}

/// Whether `node` prints constant text that waits for a frame.
fn is_spelt_flip(tree: &Tree, node: Node) -> bool {
    let waits = |text: &[u8]| text.windows(2).any(|code| matches!(code, [6, b'1'..=b'9']));
    tree.any(node, |inner| matches!(inner, Node::Expr(expr) if tree.text(expr).is_some_and(waits)))
}
