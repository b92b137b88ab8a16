//! The names that there are to give, and giving them so that none clash.

use rustc_hash::FxHashMap;

use super::SHARED_NAMES;
use super::draft::Workbench;
use crate::analysis::Interference;
use crate::builtins::{self, Builtin};
use crate::p8scii;
use crate::size::Measure;
use crate::syntax::*;

/// The lower-case letters, those commonest in keywords and builtins first. After a zero, `b` and `x` need a space.
const LETTERS: &[u8] = b"enitorfdlcaspumhgykvwqjzbx";

/// The names in the order in which they are handed out.
#[derive(Clone)]
pub(super) struct Palette {
    pub names: Vec<StrId>,
    /// How many of the first names are one character long.
    pub short: usize,
    index: FxHashMap<StrId, usize>,
    /// For each name, whether a global of that name starts as something other than nil.
    is_preset: Vec<bool>,
}

/// Every name of letters, in order of length, from two letters on.
fn longer_names() -> impl Iterator<Item = Vec<u8>> {
    let spell = |mut number: usize| {
        let mut name = Vec::new();
        while number > 0 {
            name.push(LETTERS[(number - 1) % LETTERS.len()]);
            number = (number - 1) / LETTERS.len();
        }
        name
    };
    (LETTERS.len() + 1..)
        .map(spell)
        .filter(|name| lexer::is_name(name) && Builtin::from_name(name).is_none() && name != b"self")
}

impl Palette {
    pub fn new(tree: &mut Tree, measure: Measure) -> Self {
        let awkward = |byte: &u8| measure != Measure::Compressed && b"bxBX".contains(byte);
        let mut letters: Vec<u8> =
            LETTERS.iter().copied().chain([b'_']).chain(b'A'..=b'Z').chain(154..=255).chain(128..154).collect();
        letters.retain(|&byte| measure != Measure::Bytes || p8scii::utf8_len(byte) == 1);
        letters.sort_by_key(awkward);
        let short = letters.len();
        let longer = longer_names().take((tree.var_count() * 2 + 500).saturating_sub(short));
        let spellings: Vec<Vec<u8>> = letters.into_iter().map(|byte| vec![byte]).chain(longer).collect();
        let names: Vec<StrId> = spellings.iter().map(|name| tree.intern(name)).collect();
        let is_preset = spellings
            .iter()
            .map(|name| Builtin::from_name(name).is_some() || builtins::preset(name).is_some())
            .collect();
        Self { index: names.iter().copied().zip(0..).collect(), names, short, is_preset }
    }

    pub fn position(&self, name: StrId) -> Option<usize> {
        self.index.get(&name).copied()
    }
}

/// Who has which name.
pub(super) struct Colouring<'a> {
    palette: &'a Palette,
    clashes: &'a Interference,
    holders: Vec<Vec<VarId>>,
    /// No two variables may share a name.
    is_strict: bool,
}

impl<'a> Colouring<'a> {
    /// With only the names that cannot change.
    pub fn new(tree: &Tree, palette: &'a Palette, clashes: &'a Interference, is_strict: bool) -> Self {
        let mut colouring = Self { palette, clashes, holders: vec![Vec::new(); palette.names.len()], is_strict };
        for var in tree.vars().filter(|&var| tree[var].naming != Naming::Free) {
            palette.position(tree[var].name).into_iter().for_each(|name| colouring.give(var, name));
        }
        colouring
    }

    /// The holders of a name that stand in the way of `var`.
    pub fn rivals(&self, var: VarId, name: usize) -> impl Iterator<Item = VarId> {
        self.holders[name]
            .iter()
            .copied()
            .filter(move |&holder| holder != var && (self.is_strict || self.clashes.clash(var, holder)))
    }

    pub fn holders(&self, name: usize) -> &[VarId] {
        &self.holders[name]
    }

    /// Whether `var` could have a name if no other variable had it.
    pub fn suits(&self, var: VarId, name: usize) -> bool {
        !(self.palette.is_preset[name] && self.clashes.needs_nil[var.index()])
            && self.clashes.forbidden.binary_search(&(var, self.palette.names[name])).is_err()
    }

    pub fn is_free(&self, var: VarId, name: usize) -> bool {
        self.rivals(var, name).next().is_none() && self.suits(var, name)
    }

    pub fn give(&mut self, var: VarId, name: usize) {
        self.holders[name].push(var);
    }

    pub fn take(&mut self, var: VarId, name: usize) {
        self.holders[name].retain(|&holder| holder != var);
    }
}

/// The variables that can be renamed, the most used first.
fn by_use(tree: &Tree) -> Vec<VarId> {
    let mut uses = vec![0u32; tree.var_count()];
    tree.walk(Tree::ROOT, &mut |node| {
        tree.declared(node).iter().for_each(|var| uses[var.index()] += 1);
        if let Node::Expr(expr) = node
            && let Expr::Var(var) | Expr::Key(var) = tree[expr]
        {
            uses[var.index()] += 1;
        }
        true
    });
    let mut vars: Vec<VarId> =
        tree.vars().filter(|&var| tree[var].naming == Naming::Free && uses[var.index()] > 0).collect();
    vars.sort_by_key(|var| std::cmp::Reverse(uses[var.index()]));
    vars
}

pub(super) fn rename(tree: &mut Tree, var: VarId, name: StrId) {
    tree.set_var(var, Var { name, ..tree[var] });
}

/// A copy in which no two free variables have one name, and none has a name that any text in the cart has.
pub fn with_distinct_names(tree: &Tree) -> Tree {
    let mut tree = tree.compacted();
    let mut names = longer_names().map(|name| [b"_", &name[..]].concat());
    for var in tree.vars().filter(|&var| tree[var].naming == Naming::Free).collect::<Vec<_>>() {
        let name = names.find(|name| tree.interned(name).is_none()).expect("names never run out");
        let name = tree.intern(&name);
        rename(&mut tree, var, name);
    }
    tree
}

impl Workbench<'_> {
    /// Gives every variable the first name that is free for it.
    pub fn name_afresh(&mut self) {
        self.name(false);
    }

    /// Renames only the variables whose names have come to clash.
    pub fn mend_names(&mut self) {
        self.name(true);
    }

    pub fn shares_no_names(&self) -> bool {
        self.search.banned.contains(&SHARED_NAMES)
    }

    fn name(&mut self, keeps_names: bool) {
        self.refresh();
        self.charge(250);
        if self.editor.tree().var_count() > self.palette.names.len() {
            self.palette = Palette::new(self.editor.spelling(), self.search.measure);
        }
        let (is_strict, palette) = (self.shares_no_names(), &self.palette);
        let (clashes, tree) = (self.editor.interference(), self.editor.tree());
        let mut colouring = Colouring::new(tree, palette, clashes, is_strict);
        let mut homeless = by_use(tree);
        homeless.retain(|&var| {
            let kept = palette
                .position(tree[var].name)
                .filter(|&name| keeps_names && name < palette.short && colouring.is_free(var, name));
            kept.inspect(|&name| colouring.give(var, name)).is_none()
        });
        let mut changes = Vec::new();
        for var in homeless {
            let name = (0..palette.names.len())
                .find(|&name| colouring.is_free(var, name))
                .expect("there are more names than variables");
            colouring.give(var, name);
            changes.extend((tree[var].name != palette.names[name]).then_some((var, palette.names[name])));
        }
        if !changes.is_empty() {
            self.rename_all(changes);
        }
    }

    pub fn rename_all(&mut self, changes: impl IntoIterator<Item = (VarId, StrId)>) {
        let tree = self.editor.spelling();
        changes.into_iter().for_each(|(var, name)| rename(tree, var, name));
        tree.commit();
        self.charge(25);
        let cost = self.measure();
        self.settle(cost, None);
    }
}
