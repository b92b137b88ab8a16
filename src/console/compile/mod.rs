//! Turns a syntax tree into instructions, each with the cycles that the console would spend on it.

mod expressions;
mod statements;
mod survey;

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use self::survey::Survey;
use super::limits::LimitError;
use super::lua::code::{Capture, Code, Function, Op, Opcode, Slot, slot};
use super::lua::heap::Heap;
use super::lua::strings::Name;
use super::lua::value::Value;
use crate::builtins::{self, Builtin};
use crate::syntax::{Expr, FuncId, Span, Tree, VarId, VarKind};

/// Code, with the slots and the heap that it starts from. Compiling adds to it.
#[derive(Clone, Debug)]
pub struct Image {
    pub code: Code,
    pub slots: Vec<Value>,
    pub heap: Heap,
    /// The slots of the globals and top-level locals that the cart can change.
    pub variables: Vec<Slot>,
    /// The slots of the callbacks that the cart names, unless its globals are a table.
    pub callbacks: Vec<(Name, Slot)>,
}

impl Default for Image {
    fn default() -> Self {
        let mut code = Code::default();
        code.ops.push(Op { cost: 1, ..Op::new(Opcode::Console, 0, 0, 0) });
        code.spans.push(Span::default());
        let mut slots = vec![Value::NIL; usize::from(slot::ENV) + 1];
        let constants =
            [(slot::FALSE, Value::FALSE), (slot::TRUE, Value::TRUE), (slot::ZERO, 0.into()), (slot::ONE, 1.into())];
        constants.into_iter().for_each(|(slot, value)| slots[usize::from(slot)] = value);
        Self { code, slots, heap: Heap::default(), variables: Vec::new(), callbacks: Vec::new() }
    }
}

/// Where a variable lives.
#[derive(Clone, Copy, Debug)]
enum Place {
    Slot(Slot),
    /// In the cell that this slot of its own function holds.
    Cell(Slot),
    /// In the table of globals, under the key that this slot holds.
    Global(Slot),
}

struct Compiler<'a> {
    tree: &'a Tree,
    survey: Survey<'a>,
    image: &'a mut Image,
    places: Vec<Option<Place>>,
    /// The slot of each expression that is a constant.
    literals: Vec<Option<Slot>>,
    /// Functions wait for the one around them to end, so that each has one run of instructions and one of slots.
    waiting: VecDeque<(FuncId, usize, Vec<VarId>)>,
    current: Current,
    /// The source of the instructions being emitted, and cycles not yet given to one.
    span: Span,
    cost: usize,
}

/// The function being compiled.
#[derive(Default)]
struct Current {
    id: Option<FuncId>,
    window: Slot,
    /// The first free slot.
    top: usize,
    captured: Vec<VarId>,
    labels: FxHashMap<VarId, u32>,
    gotos: Vec<(usize, VarId)>,
    breaks: Vec<usize>,
}

/// Adds a program to an image, and returns the number of its main function. Its other functions follow, outer first.
pub fn compile(tree: &Tree, image: &mut Image) -> Result<u16, LimitError> {
    let mut compiler = Compiler {
        tree,
        survey: Survey::of(tree),
        image,
        places: vec![None; tree.var_count()],
        literals: vec![None; tree.expr_count()],
        waiting: VecDeque::new(),
        current: Current::default(),
        span: Span::default(),
        cost: 0,
    };
    compiler.place_constants();
    compiler.place_variables();
    let main = compiler.queue(Tree::MAIN);
    while let Some((function, number, captured)) = compiler.waiting.pop_front() {
        compiler.function(function, number, captured);
    }
    if image.slots.len().max(image.code.probes) > usize::from(Slot::MAX) {
        return Err(LimitError::new("the program is far too large for the console", Span::default()));
    }
    Ok(main as u16)
}

impl Compiler<'_> {
    fn new_slot(&mut self, value: Value) -> Slot {
        self.image.slots.push(value);
        (self.image.slots.len() - 1) as Slot
    }

    fn place_constants(&mut self) {
        let tree = self.tree;
        let fixed = (slot::NIL..=slot::ONE).map(|slot| (self.image.slots[usize::from(slot)], slot));
        let mut known: FxHashMap<Value, Slot> = fixed.collect();
        for expr in std::mem::take(&mut self.survey.literals) {
            let value = match tree[expr] {
                Expr::Bool(truth) => truth.into(),
                Expr::Number(number) => number.into(),
                Expr::Unary(_, operand) if let Expr::Number(number) = tree[operand] => (-number).into(),
                Expr::Str(text) => self.image.heap.strings.constant(&tree[text]),
                Expr::Key(var) => self.image.heap.strings.constant(tree.name(var)),
                _ => Value::NIL,
            };
            self.literals[expr.index()] = Some(*known.entry(value).or_insert_with(|| self.new_slot(value)));
        }
    }

    fn place_variables(&mut self) {
        if self.survey.has_env {
            self.make_table_of_globals();
        }
        for var in self.tree.vars() {
            let (usage, name) = (self.survey.vars[var.index()], self.tree.name(var));
            let place = match self.tree[var].kind {
                _ if !usage.used => continue,
                VarKind::Env => Place::Slot(slot::ENV),
                VarKind::Global if self.survey.has_env => {
                    let key = self.image.heap.strings.constant(name);
                    Place::Global(self.new_slot(key))
                }
                VarKind::Global | VarKind::Outer => {
                    let preset = builtins::preset(name).map(Value::from);
                    let slot =
                        self.new_slot(Builtin::from_name(name).map(Value::builtin).or(preset).unwrap_or_default());
                    let callbacks = [Name::Init, Name::Update, Name::Update60, Name::Draw].into_iter();
                    self.image
                        .callbacks
                        .extend(callbacks.filter(|it| it.text().as_bytes() == name).map(|it| (it, slot)));
                    self.image.variables.extend(usage.assigned.then_some(slot));
                    Place::Slot(slot)
                }
                VarKind::Local if usage.once => {
                    let slot = self.new_slot(Value::NIL);
                    self.image.variables.push(slot);
                    Place::Slot(slot)
                }
                VarKind::Local | VarKind::Label | VarKind::Key => continue,
            };
            self.places[var.index()] = Some(place);
        }
    }

    fn make_table_of_globals(&mut self) {
        let heap = &mut self.image.heap;
        let globals = heap.new_table(0, 0);
        for &builtin in Builtin::ALL {
            let name = heap.strings.constant(builtin.name().as_bytes());
            heap.set(globals, name, Value::builtin(builtin));
        }
        builtins::presets().for_each(|(glyph, number)| heap.set(globals, Value::string(glyph.into()), number.into()));
        self.image.slots[usize::from(slot::ENV)] = Value::table(globals);
    }

    /// Gives a function its number, finds the cells that it needs from the current one, and leaves its body for later.
    fn queue(&mut self, id: FuncId) -> usize {
        let captured = self.survey.captures(id);
        let capture = |&var: &VarId| match self.places[var.index()] {
            Some(Place::Cell(slot)) if self.owns(var) => Capture::Local(slot),
            _ => Capture::Inherited(self.capture_number(var)),
        };
        let captures = captured.iter().map(capture).collect();
        let functions = &mut self.image.code.functions;
        functions.push(Function { captures, ..Function::default() });
        self.waiting.push_back((id, functions.len() - 1, captured));
        functions.len() - 1
    }

    fn function(&mut self, id: FuncId, number: usize, captured: Vec<VarId>) {
        let (tree, entry, top) = (self.tree, self.here(), self.image.slots.len());
        self.current = Current { id: Some(id), window: top as Slot, top, captured, ..Current::default() };
        let params = &tree[tree[id].params];
        let first = self.reserve(1 + params.len()).wrapping_add(1);
        self.bind_all(params, first);
        self.block(tree[id].body);
        self.return_nothing();
        for (jump, label) in std::mem::take(&mut self.current.gotos) {
            // The parser has checked that every label exists; a tree made by other means may still lack one.
            self.image.code.ops[jump].x = self.current.labels.get(&label).copied().unwrap_or(self.here() - 1);
        }
        let (probe, size) = (self.new_probe(), (self.image.slots.len() - top) as u16);
        let function = &mut self.image.code.functions[number];
        let (window, params, vararg) = (top as Slot, params.len() as u16, tree[id].vararg);
        *function = Function { entry, window, size, params, vararg, probe, ..std::mem::take(function) };
    }

    fn owns(&self, var: VarId) -> bool {
        self.survey.vars[var.index()].owner == self.current.id
    }

    fn capture_number(&self, var: VarId) -> u16 {
        self.current.captured.iter().position(|&captured| captured == var).unwrap_or(0) as u16
    }

    fn place(&self, var: VarId) -> Place {
        self.places[var.index()].unwrap_or(Place::Slot(slot::DISCARD))
    }

    /// Makes locals of the values in the slots from `first` on.
    fn bind_all(&mut self, vars: &[VarId], first: Slot) {
        for (offset, &var) in vars.iter().enumerate() {
            let slot = first.wrapping_add(offset as Slot);
            let boxed = self.survey.vars[var.index()].captured;
            self.places[var.index()] = Some(if boxed { Place::Cell(slot) } else { Place::Slot(slot) });
            if boxed {
                self.emit(Op::new(Opcode::NewCell, slot, slot, 0), 0);
            }
        }
    }

    /// Takes consecutive slots of the window.
    fn reserve(&mut self, count: usize) -> Slot {
        self.current.top += count;
        if self.image.slots.len() < self.current.top {
            self.image.slots.resize(self.current.top, Value::NIL);
        }
        (self.current.top - count) as Slot
    }

    /// Runs `body`, and then frees the slots that it took.
    fn scoped<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let (top, span) = (self.current.top, self.span);
        let result = body(self);
        (self.current.top, self.span) = (top, span);
        result
    }

    fn point_at(&mut self, span: Span) {
        if !span.is_empty() {
            self.span = span;
        }
    }

    fn here(&self) -> u32 {
        self.image.code.ops.len() as u32
    }

    fn new_probe(&mut self) -> u16 {
        self.image.code.probes += 1;
        (self.image.code.probes - 1) as u16
    }

    fn emit(&mut self, mut op: Op, cycles: usize) -> usize {
        op.cost = u16::try_from(std::mem::take(&mut self.cost) + cycles).unwrap_or(u16::MAX);
        if op.is_branch() {
            op.d = self.new_probe();
        }
        self.image.code.ops.push(op);
        self.image.code.spans.push(self.span);
        self.image.code.ops.len() - 1
    }

    fn emit_with_list(&mut self, op: Op, (list, open): (Vec<Slot>, bool), cycles: usize) {
        let x = self.image.code.lists.len() as u32;
        self.emit(Op { x, c: list.len() as Slot, flag: open, ..op }, cycles);
        self.image.code.lists.extend(list);
    }

    fn jump(&mut self, cycles: usize) -> usize {
        self.emit(Op::new(Opcode::Jump, 0, 0, 0), cycles)
    }

    fn aim(&mut self, jumps: impl IntoIterator<Item = usize>, target: u32) {
        jumps.into_iter().for_each(|jump| self.image.code.ops[jump].x = target);
    }

    fn land(&mut self, jumps: impl IntoIterator<Item = usize>) {
        self.aim(jumps, self.here());
    }
}
