//! Which variables, keys and labels must not have the same name.

use super::bits::{self, Rows};
use super::flow::Op;
use super::scopes::{self, Visitor};
use super::{Facts, Object};
use crate::syntax::*;

#[derive(Clone)]
pub struct Interference {
    clashes: Rows,
    /// Names that a variable must not take though no variable has them, because constant keys do.
    pub forbidden: Vec<(VarId, StrId)>,
    /// For each variable, whether it must start as nil and so cannot have the name of a builtin or a preset.
    pub needs_nil: Vec<bool>,
}

struct Scoping<'a> {
    tree: &'a Tree,
    out: Interference,
}

impl Visitor for Scoping<'_> {
    fn mention(&mut self, expr: ExprId, scope: &[VarId]) {
        let named = self.tree.bare_key(expr).unwrap_or(expr);
        match self.tree[named] {
            Expr::Var(var) | Expr::Key(var) => {
                scope.iter().rev().take_while(|&&local| local != var).for_each(|&local| self.out.add(var, local));
            }
            Expr::Str(name) => self.out.forbidden.extend(scope.iter().map(|&local| (local, name))),
            _ => {}
        }
    }
}

impl Interference {
    pub fn of(tree: &Tree, facts: &Facts) -> Self {
        let count = tree.var_count();
        let out = Self { clashes: Rows::new(count, count), forbidden: Vec::new(), needs_nil: vec![false; count] };
        let mut out = scopes::walk(tree, Scoping { tree, out }).out;
        if facts.is_complete {
            out.add_globals(tree, facts);
            out.add_keys(facts);
        } else {
            out.add_all(tree, facts);
        }
        let labels: Vec<_> = tree.vars().filter(|&var| tree[var].kind == VarKind::Label).collect();
        let owner = |label| facts.shape.usage(label).declaration.map(|(_, func)| func);
        for &a in &labels {
            labels.iter().filter(|&&b| owner(a) == owner(b)).for_each(|&b| out.add(a, b));
        }
        out.forbidden.sort_unstable();
        out.forbidden.dedup();
        out
    }

    pub fn clash(&self, a: VarId, b: VarId) -> bool {
        bits::has(self.clashes.row(a.index()), b.index())
    }

    /// The variables that clash with `var`, a bit each.
    pub fn row(&self, var: VarId) -> &[u64] {
        self.clashes.row(var.index())
    }

    pub fn neighbours(&self, var: VarId) -> impl Iterator<Item = VarId> {
        bits::members(self.row(var)).map(|index| VarId(index as u32))
    }

    fn add(&mut self, a: VarId, b: VarId) {
        if a != b {
            bits::insert(self.clashes.row_mut(a.index()), b.index());
            bits::insert(self.clashes.row_mut(b.index()), a.index());
        }
    }

    /// Keeps every global and key apart from all others, and from every string.
    fn add_all(&mut self, tree: &Tree, facts: &Facts) {
        let vars: Vec<VarId> =
            tree.vars().filter(|&var| matches!(tree[var].kind, VarKind::Global | VarKind::Key)).collect();
        let short = |&node: &Node| match node {
            Node::Expr(expr) => {
                if let Expr::Str(text) = tree[expr] {
                    (tree[text].len() < 3).then_some(text)
                } else {
                    None
                }
            }
            _ => None,
        };
        let texts: rustc_hash::FxHashSet<StrId> = facts.shape.nodes.iter().filter_map(short).collect();
        for &var in vars.iter().filter(|&&var| tree[var].naming == Naming::Free) {
            self.needs_nil[var.index()] = true;
            vars.iter().for_each(|&other| self.add(var, other));
            self.forbidden.extend(texts.iter().map(|&text| (var, text)));
        }
    }

    /// A global clashes with those that are live where it is written.
    fn add_globals(&mut self, tree: &Tree, facts: &Facts) {
        let (live, mut globals) = (&facts.live, self.clashes.blank());
        let is_global = |var: VarId| matches!(tree[var].kind, VarKind::Global | VarKind::Outer);
        tree.vars().filter(|&var| is_global(var)).for_each(|var| bits::insert(&mut globals, var.index()));
        let mut overwrites = Rows::new(tree.var_count(), tree.var_count());
        for &func in &facts.calls.order {
            let always = live.always_live_in(func);
            live.replay(
                func,
                |op| matches!(op, Op::Def(var, _) if is_global(var)),
                |op, after| {
                    let Op::Def(var, _) = op else { return };
                    bits::unite(overwrites.row_mut(var.index()), after);
                    bits::unite(overwrites.row_mut(var.index()), &always);
                },
            );
        }
        for var in tree.vars().filter(|&var| is_global(var)) {
            self.needs_nil[var.index()] = live.at_start(var);
            let row = overwrites.row_mut(var.index());
            if live.is_volatile(var) {
                row.fill(!0);
            }
            bits::intersect(row, &globals);
            bits::members(row).for_each(|other| self.add(var, VarId(other as u32)));
        }
        // The order in which one statement assigns its targets is not to be relied on.
        for &node in &facts.shape.nodes {
            let Node::Stmt(stmt) = node else { continue };
            let Stmt::Assign(targets, _) = tree[stmt] else { continue };
            let vars = tree[targets]
                .iter()
                .filter_map(|&target| if let Expr::Var(var) = tree[target] { Some(var) } else { None });
            vars.clone().for_each(|a| vars.clone().for_each(|b| self.add(a, b)));
        }
        for field in &facts.values.globals().fields {
            for var in bits::members(&globals).map(|index| VarId(index as u32)) {
                self.keep_apart(var, field.key);
            }
        }
    }

    fn keep_apart(&mut self, var: VarId, key: Object) {
        match key {
            Object::Key(other) => self.add(var, other),
            Object::Name(name) | Object::Text(name) => self.forbidden.push((var, name)),
            _ => {}
        }
    }

    /// Keys clash if one table is indexed by both, or if one may be compared with the other.
    fn add_keys(&mut self, facts: &Facts) {
        let (values, mut seen) = (&facts.values, rustc_hash::FxHashSet::default());
        for table in values.tables() {
            let keys = table.fields.iter().map(|field| field.key).chain(values.members(table.loose_keys));
            // Many tables have the same keys, because one is copied into another.
            let is_new = table.loose_keys.is_empty() || seen.insert(keys.clone().collect::<Vec<_>>());
            for key in keys.clone().filter(|_| is_new) {
                let Object::Key(var) = key else { continue };
                keys.clone().for_each(|other| self.keep_apart(var, other));
            }
        }
        for &(a, b) in &values.compared {
            for (these, those) in [(a, b), (b, a)] {
                for var in
                    values.members(these).filter_map(|key| if let Object::Key(var) = key { Some(var) } else { None })
                {
                    values.members(those).for_each(|other| self.keep_apart(var, other));
                }
            }
        }
    }
}
