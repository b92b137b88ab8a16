//! The values of every expression, found by running the program on sets of values until nothing grows.
//!
//! A variable, a field and a function's results each have one set for the whole run, and tables made in one place
//! are one table. Following function values in this way also gives the callees of every call.

mod eval;
mod heap;
mod library;
mod list;
mod meta;
mod text;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

pub use self::heap::{FieldFacts, TableFacts};
pub use self::library::constant_call;
use self::list::Many;
pub use self::text::is_harmless_text;
use super::value::Sets;
use super::{Kinds, Liveness, Object, Range, Set, Shape, Value};
use crate::builtins::{self, Builtin, CALLBACKS, RESERVED};
use crate::syntax::*;

/// What evaluating one node may call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Callees {
    /// One of these is called, once, with the arguments as written.
    pub direct: Set,
    /// These may be called any number of times, by a builtin or as metamethods.
    pub indirect: Set,
}

/// What a function returns.
#[derive(Clone, Default)]
struct Signature {
    reached: bool,
    returns: Option<Many>,
    varargs: Option<Many>,
}

pub struct Values {
    sets: Sets,
    exprs: Vec<Value>,
    gives_one: Vec<bool>,
    /// The variables come first, by their ids.
    cells: Vec<Cell>,
    expr_callees: Vec<Callees>,
    stmt_callees: Vec<Callees>,
    signatures: Vec<Signature>,
    tables: Vec<TableFacts>,
    /// Strings that `split` cuts and that the tree does not have.
    pieces: IndexSet<Vec<u8>, FxBuildHasher>,
    first_piece: usize,
    /// For each of [`CALLBACKS`], what the console finds under that name.
    pub callbacks: [Value; 4],
    /// The functions given to `menuitem`, and any others that the console may call between frames.
    pub menu: Set,
    /// The functions that coroutines start in.
    pub threads: Set,
    /// The sets of strings whose text is looked at, rather than only used as a key or compared.
    pub observed: FxHashSet<Set>,
    /// The sets of strings that are used as computed keys.
    pub keyed: FxHashSet<Set>,
    /// The pairs of sets that are tested for equality, where a string is on either side.
    pub compared: FxHashSet<(Set, Set)>,
    /// For each global, whether it is reached as a field of `_ENV`.
    exposed: Vec<bool>,
    /// How many expressions were evaluated and tables looked into.
    pub steps: u64,
}

/// A set of values that only grows.
#[derive(Clone, Copy, Default)]
struct Cell {
    value: Value,
    /// When it last grew, by the solver's clock.
    changed: u32,
    /// In how many passes its range has grown, and the last of them.
    growths: u8,
    last_pass: u8,
}

/// For each node of the tree.
const MOST_STEPS: u64 = 400;

/// The index of the table of globals.
const GLOBALS: u32 = 0;

impl Values {
    pub fn of(&self, expr: ExprId) -> Value {
        self.exprs[expr.index()]
    }

    /// Whether a call gives exactly one value.
    pub fn gives_one_value(&self, call: ExprId) -> bool {
        self.gives_one[call.index()]
    }

    /// All that a variable ever holds where it can be read.
    pub fn of_var(&self, var: VarId) -> Value {
        self.cells[var.index()].value
    }

    pub fn members(&self, set: Set) -> impl Iterator<Item = Object> + Clone {
        self.sets.members(set)
    }

    /// What `node` itself calls: a call, an operator or index with a metamethod, or the iterator of a `for`.
    pub fn callees(&self, node: Node) -> Callees {
        match node {
            Node::Expr(expr) => self.expr_callees[expr.index()],
            Node::Stmt(stmt) => self.stmt_callees[stmt.index()],
            Node::Block(_) => Callees::default(),
        }
    }

    /// Everything that `node` itself may call.
    pub fn all_callees(&self, node: Node) -> impl Iterator<Item = Object> + Clone {
        let Callees { direct, indirect } = self.callees(node);
        self.members(direct).chain(self.members(indirect))
    }

    pub fn is_reached(&self, func: FuncId) -> bool {
        self.signatures[func.index()].reached
    }

    /// The fewest and the most values that a function returns, if it returns and there is a most.
    pub fn result_counts(&self, func: FuncId) -> Option<(usize, usize)> {
        self.signatures[func.index()].returns.as_ref()?.counts()
    }

    pub fn tables(&self) -> &[TableFacts] {
        &self.tables
    }

    /// The tables among `value`.
    pub fn tables_of(&self, value: Value) -> impl Iterator<Item = &TableFacts> + Clone {
        self.members(value.objects).filter_map(|object| match object {
            Object::Table(index) => Some(&self.tables[index as usize]),
            _ => None,
        })
    }

    pub fn metatables_of(&self, table: &TableFacts) -> impl Iterator<Item = &TableFacts> {
        self.tables_of(Value { objects: table.meta, ..Value::plain(Kinds::TABLE) })
    }

    /// All that is stored in a field by its name.
    pub fn of_field(&self, field: &FieldFacts) -> Value {
        self.cells[field.cell as usize].value
    }

    /// The values that a table may have outside its first positions, and nil if those may have gaps.
    pub fn strays_of(&self, table: &TableFacts) -> Value {
        self.cells[table.strays as usize].value
    }

    pub fn globals(&self) -> &TableFacts {
        &self.tables[GLOBALS as usize]
    }

    /// Whether any global may be reached by a computed name, so that none may be added, removed or renamed.
    pub fn globals_are_open(&self) -> bool {
        let globals = self.globals();
        globals.has_wild_keys || globals.is_iterated || !globals.meta.is_empty()
    }

    /// Whether a global may be read or written other than by its name in the code.
    pub fn is_exposed(&self, var: VarId) -> bool {
        self.exposed.get(var.index()).is_some_and(|&is_exposed| is_exposed)
    }

    /// Whether a `Text` is one of the tree's own strings.
    pub fn is_in_tree(&self, text: StrId) -> bool {
        text.index() < self.first_piece
    }

    /// The bytes of a `Text` or a `Name`.
    pub fn text<'a>(&'a self, tree: &'a Tree, text: StrId) -> &'a [u8] {
        text.index().checked_sub(self.first_piece).map_or_else(|| &tree[text], |piece| &self.pieces[piece])
    }

    /// Whether every string that printing `value` may show passes `test`, which all harmless text must pass.
    fn all_printed(&self, tree: &Tree, value: Value, test: fn(&[u8]) -> bool) -> bool {
        let passes = |object| match object {
            Object::Text(text) | Object::Name(text) => test(self.text(tree, text)),
            Object::Table(index) => self.tables[index as usize].meta.is_empty(),
            _ => true,
        };
        !value.may_be(Kinds::CODED) && self.members(value.objects).all(passes)
    }

    /// Whether printing `value` only draws, moves the cursor and sets the pen.
    pub fn prints_harmlessly(&self, tree: &Tree, value: Value) -> bool {
        self.all_printed(tree, value, is_harmless_text)
    }

    /// Whether printing `value` leaves the console's registers alone, though it may flip, clear or play notes.
    pub fn prints_without_poking(&self, tree: &Tree, value: Value) -> bool {
        self.all_printed(tree, value, text::leaves_registers)
    }
}

/// What a variable holds before the cart assigns it.
fn first_value(tree: &Tree, var: VarId) -> Value {
    match tree[var] {
        Var { kind: VarKind::Env, .. } => Value::object(Object::Table(GLOBALS)),
        Var { kind: VarKind::Global | VarKind::Outer, naming: Naming::Meant | Naming::Kept, .. } => {
            preset(tree.name(var))
        }
        _ => Value::NIL,
    }
}

/// What the global of this name starts as.
fn preset(name: &[u8]) -> Value {
    match (Builtin::from_name(name), builtins::preset(name)) {
        (Some(builtin), _) => Value::object(Object::Builtin(builtin)),
        (_, Some(number)) => Value::numbers(Range::exactly(number)),
        _ => Value::NIL,
    }
}

type CellId = u32;

pub(super) struct Solver<'a> {
    tree: &'a Tree,
    shape: &'a Shape,
    out: Values,
    /// Counts evaluations of functions.
    clock: u32,
    pass: u8,
    /// For each function, when its last evaluation began and the cells that it read.
    runs: Vec<(u32, Vec<CellId>)>,
    reading: Vec<CellId>,
    func: FuncId,
    /// The node whose calls are being followed.
    site: Node,
    /// How many calls through builtins and metamethods deep the evaluation is.
    nesting: u32,
    /// The callees, arguments and results of such calls, for the outermost one.
    nested_calls: Vec<(Set, Many, Many)>,
    has_many_callees: bool,
    /// How many functions are being evaluated around this one.
    depth: u32,
    /// The first of the cells that stand for the functions' signatures.
    signature_cells: CellId,
    /// What passes into and out of coroutines, and the cell that tells when either grows.
    resumed: Option<Many>,
    yielded: Option<Many>,
    switch_cell: CellId,
    table_at: FxHashMap<ExprId, u32>,
    /// Where a table has a key among its fields.
    field_at: FxHashMap<(u32, Set), usize>,
    /// The cell with the subject of an `all`, or the function of a `cocreate`.
    subject_at: FxHashMap<ExprId, CellId>,
    /// The callees or the console's callbacks have changed.
    calls_changed: bool,
    /// The table of globals is a value somewhere.
    uses_env: bool,
    opened_globals: bool,
}

impl<'a> Solver<'a> {
    pub fn new(tree: &'a Tree, shape: &'a Shape) -> Self {
        let (vars, funcs) = (tree.var_count(), tree.func_count());
        let out = Values {
            sets: Sets::default(),
            exprs: vec![Value::NEVER; tree.expr_count()],
            gives_one: vec![false; tree.expr_count()],
            cells: vec![Cell::default(); vars + funcs + 1],
            expr_callees: vec![Callees::default(); tree.expr_count()],
            stmt_callees: vec![Callees::default(); tree.stmt_count()],
            signatures: vec![Signature::default(); funcs],
            tables: Vec::new(),
            pieces: IndexSet::default(),
            first_piece: tree.string_count(),
            callbacks: [Value::NEVER; 4],
            menu: Set::EMPTY,
            threads: Set::EMPTY,
            observed: FxHashSet::default(),
            keyed: FxHashSet::default(),
            compared: FxHashSet::default(),
            exposed: vec![false; vars],
            steps: 0,
        };
        let mut solver = Self {
            tree,
            shape,
            out,
            clock: 1,
            pass: 0,
            runs: vec![(0, Vec::new()); funcs],
            reading: Vec::new(),
            func: Tree::MAIN,
            site: Tree::ROOT.into(),
            nesting: 0,
            nested_calls: Vec::new(),
            has_many_callees: false,
            depth: 0,
            signature_cells: vars as CellId,
            resumed: None,
            yielded: None,
            switch_cell: (vars + funcs) as CellId,
            table_at: FxHashMap::default(),
            field_at: FxHashMap::default(),
            subject_at: FxHashMap::default(),
            calls_changed: false,
            uses_env: tree.vars().any(|var| tree[var].kind == VarKind::Env),
            opened_globals: false,
        };
        solver.new_table(None);
        for var in tree.vars() {
            let usage = shape.usage(var);
            if usage.declaration.is_none() && usage.writes.is_empty() || tree[var].kind == VarKind::Env {
                solver.store(var.0, first_value(tree, var));
            }
        }
        solver.out.signatures[Tree::MAIN.index()] =
            Signature { reached: true, returns: None, varargs: Some(Many::none()) };
        solver
    }

    pub fn values(&self) -> &Values {
        &self.out
    }

    pub fn finish(self) -> Values {
        self.out
    }

    pub fn solve(&mut self) {
        loop {
            self.pass = self.pass.wrapping_add(1);
            let mut settled = true;
            for func in std::iter::once(Tree::MAIN).chain(self.shape.functions.iter().map(|&(func, _)| func)) {
                let (began, cells) = &self.runs[func.index()];
                let is_stale = *began == 0 || cells.iter().any(|&cell| self.out.cells[cell as usize].changed >= *began);
                if is_stale && self.out.is_reached(func) {
                    self.run(func);
                    settled = false;
                }
            }
            if settled || self.has_given_up() {
                break;
            }
        }
    }

    /// Whether the work has passed its limit, which only a cart that holds an interpreter of its own comes near.
    pub fn has_given_up(&self) -> bool {
        self.out.steps > 500_000 + MOST_STEPS * self.shape.nodes.len() as u64
    }

    /// Adds the first values that `live` shows can be read. Tells whether the calls have changed as a result.
    pub fn admit_first_values(&mut self, live: &Liveness) -> bool {
        self.calls_changed = false;
        for var in self.tree.vars() {
            let is_read = match self.shape.usage(var).declaration {
                None => matches!(self.tree[var].kind, VarKind::Global | VarKind::Outer) && live.at_start(var),
                Some((Node::Stmt(stmt), _)) => self.is_left_nil(stmt, var) && live.after(stmt, var),
                Some(_) => false,
            };
            if is_read {
                self.store(var.0, first_value(self.tree, var));
            }
        }
        self.solve();
        self.calls_changed && !self.has_given_up()
    }

    /// Whether `stmt` declares `var` and has no value for it.
    fn is_left_nil(&self, stmt: StmtId, var: VarId) -> bool {
        matches!(self.tree[stmt], Stmt::Local(vars, values)
            if !self.tree.spreads(values) && self.tree[vars].iter().skip(values.len()).any(|&bare| bare == var))
    }

    fn run(&mut self, func: FuncId) {
        self.clock += 1;
        let mut cells = std::mem::take(&mut self.runs[func.index()].1);
        cells.clear();
        self.runs[func.index()].0 = self.clock;
        let outer = (std::mem::replace(&mut self.reading, cells), self.func, self.site, self.nesting);
        (self.func, self.nesting) = (func, 0);
        if self.block(self.tree[func].body) {
            self.returns(&Many::none());
        }
        if func == Tree::MAIN {
            self.main_loop();
        }
        self.runs[func.index()].1 = std::mem::replace(&mut self.reading, outer.0);
        (self.func, self.site, self.nesting) = (outer.1, outer.2, outer.3);
    }

    /// The console's calls of the callbacks. A local of a callback's name, or an `_ENV`, may supply one too.
    fn main_loop(&mut self) {
        let tree = self.tree;
        self.site = Tree::ROOT.into();
        for (at, callback) in CALLBACKS.iter().chain(&RESERVED).enumerate() {
            let Some(name) = tree.interned(callback.as_bytes()) else { continue };
            let key = Value::object(Object::Name(name));
            let mut found = if self.out.globals().has_field(Object::Name(name)) || self.out.globals_are_open() {
                self.index(Value::object(Object::Table(GLOBALS)), key).or(Kinds::NIL)
            } else {
                Value::NEVER
            };
            for var in tree.vars().filter(|&var| tree[var].naming == Naming::Kept) {
                let value = if tree[var].name == name {
                    self.load(var.0).or(if tree[var].kind == VarKind::Local { Kinds::NIL } else { Kinds::NONE })
                } else if tree.name(var) == ENV && self.shape.has_env && self.shape.is_single(var) {
                    let env = self.load(var.0);
                    self.index(env, key).or(Kinds::NIL)
                } else {
                    continue;
                };
                found = self.out.sets.join(found, value);
            }
            self.call_indirectly(found, &Many::none());
            match self.out.callbacks.get_mut(at) {
                Some(known) => self.calls_changed |= std::mem::replace(known, found) != found,
                None => self.add_to_menu(found),
            }
        }
    }

    fn add_to_menu(&mut self, function: Value) {
        let menu = self.out.sets.union(self.out.menu, function.objects);
        self.calls_changed |= std::mem::replace(&mut self.out.menu, menu) != menu;
    }

    fn new_cell(&mut self) -> CellId {
        self.out.cells.push(Cell::default());
        self.out.cells.len() as CellId - 1
    }

    fn load(&mut self, cell: CellId) -> Value {
        self.reading.push(cell);
        self.out.cells[cell as usize].value
    }

    /// Makes the functions that have read `cell` run again.
    fn touch(&mut self, cell: CellId) {
        self.out.cells[cell as usize].changed = self.clock;
    }

    fn store(&mut self, id: CellId, value: Value) {
        let cell = &mut self.out.cells[id as usize];
        let mut joined = self.out.sets.join(cell.value, value);
        if joined == cell.value {
            return;
        }
        if joined.range != cell.value.range {
            cell.growths = cell.growths.saturating_add(u8::from(cell.last_pass != self.pass));
            cell.last_pass = self.pass;
            if cell.growths > 2 {
                joined.range = joined.range.widened(cell.value.range);
            }
        }
        (cell.value, cell.changed) = (joined, self.clock);
    }

    fn join(&mut self, a: Value, b: Value) -> Value {
        self.out.sets.join(a, b)
    }

    /// Notes that the text of the strings among `value` matters.
    fn observe(&mut self, value: Value) {
        if value.may_be(Kinds::LITERAL) {
            self.out.observed.insert(value.objects);
        }
    }
}
