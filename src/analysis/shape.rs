//! What the tree says without running it: parents, and where each variable is declared, read and written.

use smallvec::SmallVec;

use crate::syntax::*;

/// Where a variable, key or label occurs.
#[derive(Clone, Debug, Default)]
pub struct Usage {
    /// In the order of the text. The target of a compound assignment is both a read and a write.
    pub reads: SmallVec<[ExprId; 4]>,
    pub writes: SmallVec<[ExprId; 2]>,
    /// The `Key` expressions that spell it.
    pub keys: Vec<ExprId>,
    pub gotos: Vec<StmtId>,
    /// The statement or function that declares it, and the function that it belongs to.
    pub declaration: Option<(Node, FuncId)>,
    /// An inner function uses this local.
    pub captured: bool,
}

#[derive(Clone, Copy)]
struct Place {
    block: BlockId,
    func: FuncId,
    /// Its index in [`Shape::nodes`].
    order: u32,
    /// The innermost local `_ENV` that is in scope.
    env: Option<VarId>,
    repeats: bool,
}

pub struct Shape {
    /// Every node that the root reaches, parents first.
    pub nodes: Vec<Node>,
    /// Every function that the root reaches, with its expression.
    pub functions: Vec<(FuncId, ExprId)>,
    usages: Vec<Usage>,
    exprs: Vec<(Node, StmtId)>,
    stmts: Vec<Place>,
    blocks: Vec<Option<Node>>,
    literals: Vec<Option<ExprId>>,
    /// The cart assigns its first `_ENV`, or declares another.
    pub has_env: bool,
    /// It assigns its first `_ENV`, so no global can be named.
    pub assigns_env: bool,
    env_name: Option<StrId>,
}

impl Shape {
    pub fn of(tree: &Tree) -> Self {
        let top = Place { block: Tree::ROOT, func: Tree::MAIN, order: 0, env: None, repeats: false };
        let mut shape = Self {
            nodes: Vec::with_capacity(tree.expr_count() + tree.stmt_count() + tree.block_count()),
            functions: Vec::new(),
            usages: vec![Usage::default(); tree.var_count()],
            exprs: vec![(Tree::ROOT.into(), StmtId(0)); tree.expr_count()],
            stmts: vec![top; tree.stmt_count()],
            blocks: vec![None; tree.block_count()],
            literals: vec![None; tree.func_count()],
            has_env: false,
            assigns_env: false,
            env_name: tree.interned(ENV),
        };
        shape.block(tree, Tree::ROOT, top);
        if let Some(root) =
            tree.vars().find(|&var| tree[var].kind == VarKind::Env && !shape.usage(var).writes.is_empty())
        {
            (shape.has_env, shape.assigns_env) = (true, true);
            shape.stmts.iter_mut().for_each(|place| place.env = place.env.or(Some(root)));
        }
        shape
    }

    pub fn usage(&self, var: VarId) -> &Usage {
        &self.usages[var.index()]
    }

    /// Whether a node was there when the tree was analysed.
    pub fn has(&self, node: Node) -> bool {
        match node {
            Node::Expr(expr) => expr.index() < self.exprs.len(),
            Node::Stmt(stmt) => stmt.index() < self.stmts.len(),
            Node::Block(block) => block.index() < self.blocks.len(),
        }
    }

    /// The innermost statement that is or holds `node`, in any function.
    pub fn stmt_around(&self, node: Node) -> Option<StmtId> {
        match node {
            Node::Expr(expr) => Some(self.stmt_of(expr)),
            Node::Stmt(stmt) => Some(stmt),
            Node::Block(block) => self.stmt_around(self.owner(block)?),
        }
    }

    pub fn var_count(&self) -> usize {
        self.usages.len()
    }

    pub fn parent(&self, expr: ExprId) -> Node {
        self.exprs[expr.index()].0
    }

    /// The innermost statement around an expression.
    pub fn stmt_of(&self, expr: ExprId) -> StmtId {
        self.exprs[expr.index()].1
    }

    pub fn block_of(&self, stmt: StmtId) -> BlockId {
        self.stmts[stmt.index()].block
    }

    /// The statement or function expression that has this block.
    pub fn owner(&self, block: BlockId) -> Option<Node> {
        self.blocks[block.index()]
    }

    pub fn func_of(&self, stmt: StmtId) -> FuncId {
        self.stmts[stmt.index()].func
    }

    /// The expression that makes a function.
    pub fn literal(&self, func: FuncId) -> Option<ExprId> {
        *self.literals.get(func.index())?
    }

    /// The `_ENV` through which free names go here, unless it is the table of globals.
    pub fn env_at(&self, stmt: StmtId) -> Option<VarId> {
        self.stmts[stmt.index()].env
    }

    /// Whether a statement can run more than once in one call of its function.
    pub fn repeats(&self, stmt: StmtId) -> bool {
        self.stmts[stmt.index()].repeats
    }

    /// Whether `a` starts before `b` in the text.
    pub fn precedes(&self, a: StmtId, b: StmtId) -> bool {
        self.stmts[a.index()].order < self.stmts[b.index()].order
    }

    /// Whether a variable has one instance in a whole run.
    pub fn is_single(&self, var: VarId) -> bool {
        match self.usage(var).declaration {
            None => true,
            Some((Node::Stmt(stmt), Tree::MAIN)) => !self.repeats(stmt),
            Some(_) => false,
        }
    }

    fn declare(&mut self, tree: &Tree, node: Node, place: &mut Place) {
        for &var in tree.declared(node) {
            self.usages[var.index()].declaration = Some((node, place.func));
            if Some(tree[var].name) == self.env_name {
                (place.env, self.has_env) = (Some(var), true);
            }
        }
    }

    /// Returns the place after the block's last statement.
    fn block(&mut self, tree: &Tree, block: BlockId, around: Place) -> Place {
        self.nodes.push(block.into());
        let mut place = Place { block, ..around };
        for &stmt in &tree[block] {
            place.order = self.nodes.len() as u32;
            self.stmts[stmt.index()] = place;
            self.nodes.push(stmt.into());
            self.stmt(tree, stmt, &mut place);
        }
        place
    }

    fn inner(&mut self, tree: &Tree, block: BlockId, owner: impl Into<Node>, place: Place) -> Place {
        self.blocks[block.index()] = Some(owner.into());
        self.block(tree, block, place)
    }

    fn stmt(&mut self, tree: &Tree, id: StmtId, place: &mut Place) {
        let (here, mut looping) = (*place, Place { repeats: true, ..*place });
        let all = |this: &mut Self, list: List<ExprId>| {
            tree[list].iter().for_each(|&e| this.expr(tree, e, id.into(), id, here))
        };
        match tree[id] {
            Stmt::Local(_, values) => {
                self.declare(tree, id.into(), place);
                all(self, values);
            }
            Stmt::Assign(targets, values) => {
                for &target in &tree[targets] {
                    self.target(tree, target, id, here);
                }
                all(self, values);
            }
            Stmt::Compound(_, target, value) => {
                self.target(tree, target, id, here);
                if let Expr::Var(var) = tree[target] {
                    self.usages[var.index()].reads.push(target);
                }
                self.expr(tree, value, id.into(), id, here);
            }
            Stmt::Call(call) => self.expr(tree, call, id.into(), id, here),
            Stmt::Return(values) => all(self, values),
            Stmt::Do(body) => _ = self.inner(tree, body, id, here),
            Stmt::If(test, then, otherwise) => {
                self.expr(tree, test, id.into(), id, here);
                self.inner(tree, then, id, here);
                self.inner(tree, otherwise, id, here);
            }
            Stmt::While(test, body) => {
                self.expr(tree, test, id.into(), id, looping);
                self.inner(tree, body, id, looping);
            }
            Stmt::Repeat(body, test) => {
                let end = self.inner(tree, body, id, looping);
                self.stmts[id.index()].env = end.env;
                self.expr(tree, test, id.into(), id, end);
            }
            Stmt::For(_, values, body) | Stmt::ForIn(_, values, body) => {
                all(self, values);
                self.declare(tree, id.into(), &mut looping);
                self.inner(tree, body, id, looping);
            }
            Stmt::Label(_) => self.declare(tree, id.into(), place),
            Stmt::Goto(label) => {
                self.usages[label.index()].gotos.push(id);
                if let Some((Node::Stmt(top), _)) = self.usage(label).declaration {
                    self.mark_repeating(top, here.func);
                }
            }
            Stmt::Break => {}
        }
        // A loop's own variables and tests come round again.
        if matches!(tree[id], Stmt::While(..) | Stmt::Repeat(..) | Stmt::For(..) | Stmt::ForIn(..)) {
            self.stmts[id.index()].repeats = true;
        }
    }

    /// Notes a jump back to `top`.
    fn mark_repeating(&mut self, top: StmtId, func: FuncId) {
        for node in &self.nodes[self.stmts[top.index()].order as usize..] {
            if let Node::Stmt(stmt) = node {
                let place = &mut self.stmts[stmt.index()];
                place.repeats |= place.func == func;
            }
        }
    }

    fn target(&mut self, tree: &Tree, target: ExprId, stmt: StmtId, place: Place) {
        self.expr(tree, target, stmt.into(), stmt, place);
        if let Expr::Var(var) = tree[target] {
            let usage = &mut self.usages[var.index()];
            usage.reads.pop();
            usage.writes.push(target);
        }
    }

    fn expr(&mut self, tree: &Tree, id: ExprId, parent: Node, stmt: StmtId, place: Place) {
        self.nodes.push(id.into());
        self.exprs[id.index()] = (parent, stmt);
        match tree[id] {
            Expr::Var(var) => {
                let usage = &mut self.usages[var.index()];
                usage.reads.push(id);
                usage.captured |= usage.declaration.is_some_and(|(_, owner)| owner != place.func);
            }
            Expr::Key(var) => self.usages[var.index()].keys.push(id),
            Expr::Function(func) => {
                self.functions.push((func, id));
                self.literals[func.index()] = Some(id);
                let mut inside = Place { func, repeats: false, ..place };
                self.declare(tree, id.into(), &mut inside);
                self.inner(tree, tree[func].body, id, inside);
            }
            _ => tree.operands(id, |operand| self.expr(tree, operand, id.into(), stmt, place)),
        }
    }
}
