//! What each builtin does with sets of values.

use super::*;
use crate::builtins::Returns;
use crate::fixed::Fixed;

/// The numbers that a builtin of numbers alone gives.
fn arithmetic(builtin: Builtin, arg: impl Fn(usize) -> Range) -> Option<Range> {
    let exact =
        |function: fn(Fixed) -> Fixed, otherwise| arg(0).constant().map_or(otherwise, |x| Range::exactly(function(x)));
    let unit = Range::raw(-0x10000, 0x10000, !0);
    let operator = |op| arg(0).apply(op, arg(1));
    Some(match builtin {
        Builtin::Abs => exact(Fixed::abs, arg(0).abs()),
        Builtin::Flr => arg(0).floor(),
        Builtin::Ceil => exact(Fixed::ceil, arg(0).ceil()),
        Builtin::Sin => exact(Fixed::sin, unit),
        Builtin::Cos => exact(Fixed::cos, unit),
        Builtin::Sqrt => exact(Fixed::sqrt, Range::raw(0, arg(0).hi.sqrt().0.into(), !0)),
        Builtin::Sgn => Range::whole(if arg(0).lo.0 < 0 { -1 } else { 1 }, if arg(0).hi.0 < 0 { -1 } else { 1 }),
        Builtin::Atan2 => match (arg(0).constant(), arg(1).constant()) {
            (Some(x), Some(y)) if x != Fixed::MIN && y != Fixed::MIN => Range::exactly(Fixed::atan2(x, y)),
            _ => Range::raw(0, 0x10000, !0),
        },
        Builtin::Min => arg(0).least(arg(1)),
        Builtin::Max => arg(0).greatest(arg(1)),
        Builtin::Mid => arg(0).least(arg(1)).greatest(arg(0).greatest(arg(1)).least(arg(2))),
        Builtin::Bnot => arg(0).inverted(),
        _ => operator(builtin.operator()?),
    })
}

impl Builtin {
    /// The operator that does the same to two numbers.
    pub fn operator(self) -> Option<BinOp> {
        Some(match self {
            Self::Band => BinOp::BitAnd,
            Self::Bor => BinOp::BitOr,
            Self::Bxor => BinOp::BitXor,
            Self::Shl => BinOp::Shl,
            Self::Shr => BinOp::Shr,
            Self::Lshr => BinOp::Lshr,
            Self::Rotl => BinOp::Rotl,
            Self::Rotr => BinOp::Rotr,
            _ => return None,
        })
    }
}

/// The result of a builtin of numbers alone.
pub fn constant_call(builtin: Builtin, args: &[Fixed]) -> Option<Fixed> {
    arithmetic(builtin, |at| Range::exactly(args.get(at).copied().unwrap_or_default()))?.constant()
}

fn whole(lo: i32, hi: i32) -> Value {
    Value::numbers(Range::whole(lo, hi))
}

fn when(condition: bool, value: Value) -> Value {
    if condition { value } else { Value::NEVER }
}

impl Solver<'_> {
    pub(super) fn builtin(&mut self, builtin: Builtin, args: &Many) -> Many {
        if let Some(results) = self.table_builtin(builtin, args).or_else(|| self.control_builtin(builtin, args)) {
            return results;
        }
        args.all().for_each(|arg| self.observe(arg));
        let (first, one) = (args.get(0), |value| Many::of(&[value]));
        if let Some(range) = arithmetic(builtin, |at| args.get(at).as_argument()) {
            return one(when((0..3).all(|at| args.get(at).kinds != Kinds::NONE), Value::numbers(range)));
        }
        let any_scalar = Value::NUMBER.or(Kinds::NIL | Kinds::BOOL | Kinds::ANY_BUILT);
        match builtin {
            Builtin::Rnd => one(self.random(args)),
            Builtin::Btn | Builtin::Btnp => one(when(args.least == 0, whole(0, 0x7fff)).or(if args.may_have(0) {
                Kinds::BOOL
            } else {
                Kinds::NONE
            })),
            Builtin::Fget => one(when(args.get(1).may_be(Kinds::NIL), whole(0, 255)).or(if args.may_have(1) {
                Kinds::BOOL
            } else {
                Kinds::NONE
            })),
            Builtin::Peek | Builtin::Peek2 | Builtin::Peek4 => {
                let value = match builtin {
                    Builtin::Peek => whole(0, 255),
                    Builtin::Peek2 => whole(-32768, 32767),
                    _ => Value::NUMBER,
                };
                match args.get(1).number().map(Fixed::to_int) {
                    Some(count @ 1..=32) => Many::of(&vec![value; count as usize]),
                    _ if args.may_have(1) => Many::any_of(value),
                    _ => one(value),
                }
            }
            Builtin::Ord => self.codes(args),
            Builtin::Chr => one(Value::plain(Kinds::ANY_BUILT)),
            Builtin::Sub if first.is(Kinds::STRING | Kinds::NUMBER) => one(self.part_of(first)),
            Builtin::Sub => Many { least: 0, ..one(self.part_of(first).or(Kinds::NIL)) },
            Builtin::Split => self.split(args),
            Builtin::Tonum if first.is(Kinds::BOOL) && !args.may_have(1) => one(whole(0, 1)),
            Builtin::Tonum => Many { least: usize::from(first.is_number()), ..one(Value::NUMBER) },
            Builtin::Tostr | Builtin::Tostring | Builtin::Print | Builtin::Printh | Builtin::Stop => {
                let custom = self.call_metamethod("__tostring", first, first);
                self.observe(custom);
                let text = self.spelling(first).or(if args.least == 0 || args.may_have(1) {
                    Kinds::NAMELIKE
                } else {
                    Kinds::NONE
                });
                match builtin {
                    Builtin::Tostr | Builtin::Tostring => one(self.join(text, custom)),
                    Builtin::Print => Many::any_of(Value::NUMBER),
                    _ => Many::none(),
                }
            }
            Builtin::Pal => {
                self.each_table(first, |this, table| {
                    let (keys, values) = this.entries(table);
                    this.observe(keys);
                    this.observe(values);
                });
                Many::any_of(Value::NUMBER)
            }
            // The readings of memory, CPU, frame rate, sound, mouse and date are numbers.
            Builtin::Stat
                if first.is_number()
                    && [(0, 4), (7, 10), (32, 37), (46, 57), (80, 86), (90, 96)]
                        .iter()
                        .any(|&(lo, end)| first.range.is_within(lo, end)) =>
            {
                one(Value::NUMBER)
            }
            Builtin::Ls => {
                let table = self.table_here(0);
                self.append(table, Value::plain(Kinds::ANY_BUILT));
                Many::any_of(Value::object(Object::Table(table)).or(Kinds::NIL))
            }
            _ => match builtin.info().returns {
                Returns::Nothing => Many::none(),
                Returns::Number => one(Value::NUMBER),
                Returns::Whole(lo, hi) => one(whole(lo.into(), hi.into())),
                Returns::Text => one(Value::plain(Kinds::ANY_BUILT)),
                Returns::One => one(any_scalar),
                Returns::Varies => Many::any_of(any_scalar),
            },
        }
    }

    /// The expression that stands for what the current call makes.
    fn here(&self) -> ExprId {
        match self.site {
            Node::Expr(site) if !self.has_many_callees => site,
            // All others share one place, which is not in the tree.
            _ => ExprId(self.tree.expr_count() as u32),
        }
    }

    fn table_here(&mut self, length: usize) -> u32 {
        self.table_at(self.here(), length)
    }

    /// Keeps `value` with the closures or coroutines that the current call makes.
    fn keep_subject(&mut self, value: Value) -> ExprId {
        let site = self.here();
        let cell = self.subject_at.get(&site).copied().unwrap_or_else(|| self.new_cell());
        self.subject_at.insert(site, cell);
        self.store(cell, value);
        site
    }

    fn random(&mut self, args: &Many) -> Value {
        let mut limit = args.present(0);
        let picked = self.gather(limit, |this, table| {
            let positions = this.length(Value::object(Object::Table(table)));
            let positions = if positions.lo.0 > 0 { Range::whole(1, positions.hi.to_int()) } else { positions };
            this.get(table, Value::numbers(positions))
        });
        limit.kinds &= !Kinds::TABLE;
        let limit = limit.as_argument().join(when(args.least == 0, whole(1, 1)).range);
        let (lo, hi) = limit.bounds();
        let number = if lo < 0 { Range::ANY } else { Range::raw(0, (hi - 1).max(0), !0) };
        self.join(picked, when(!limit.is_empty(), Value::numbers(number)))
    }

    fn codes(&mut self, args: &Many) -> Many {
        let (text, at) = (args.get(0), if args.may_have(1) { args.get(1) } else { whole(1, 1) });
        if let Some(Object::Text(id)) =
            text.objects.only().filter(|_| text.is(Kinds::LITERAL) && at.is_number() && !args.may_have(2))
        {
            let bytes = self.out.text(self.tree, id);
            if at.range.is_within(1, bytes.len() as i32 + 1) {
                let bytes = &bytes[at.range.lo.to_int() as usize - 1..at.range.hi.to_int() as usize];
                let range = bytes
                    .iter()
                    .fold(Range::EMPTY, |range, &byte| range.join(Range::exactly(Fixed::from_int(byte.into()))));
                return Many::of(&[Value::numbers(range)]);
            }
        }
        if text.kinds == Kinds::NONE || at.kinds == Kinds::NONE {
            Many::never()
        } else {
            Many::any_of(whole(0, 255).or(Kinds::NIL))
        }
    }

    fn split(&mut self, args: &Many) -> Many {
        let (subject, items) = (args.get(0), self.split_items(args));
        if subject.kinds == Kinds::NONE {
            return Many::never();
        }
        // Only a call that is spelt out in full is sure to give the same list on every pass.
        let is_constant = |&arg: &ExprId| matches!(self.tree[arg], Expr::Str(_) | Expr::Bool(_));
        let has_constants = |site| self.spelt_call(site).is_some_and(|(_, args)| args.iter().all(is_constant));
        let is_spelt_out = self.nesting == 0 && matches!(self.site, Node::Expr(site) if has_constants(site));
        let table = match items {
            Some(lists) if is_spelt_out && lists.len() == 1 => {
                let table = self.table_here(lists[0].len());
                lists[0].iter().enumerate().for_each(|(at, &item)| self.fill(table, at, item));
                table
            }
            _ => {
                let table = self.table_here(0);
                let items = items.map_or_else(|| vec![self.part_of(subject), Value::NUMBER], |lists| lists.concat());
                items.into_iter().for_each(|item| self.append(table, item));
                table
            }
        };
        let least = usize::from(subject.is(Kinds::STRING));
        Many { least, ..Many::of(&[Value::object(Object::Table(table))]) }
    }

    /// The builtins that work on tables.
    fn table_builtin(&mut self, builtin: Builtin, args: &Many) -> Option<Many> {
        let (subject, second) = (args.get(0), args.get(1));
        let one = |value| Many::of(&[value]);
        let at_most_one = |value: Value| Many { least: 0, ..Many::of(&[value.or(Kinds::NIL)]) };
        let position = whole(1, i16::MAX.into());
        Some(match builtin {
            Builtin::Add => {
                self.observe(args.get(2));
                self.unary(UnOp::Len, subject);
                self.each_table(subject, |this, table| this.append(table, second));
                if args.may_have(2) {
                    self.shift(subject);
                }
                if !self.metatables(subject).objects.is_empty() {
                    self.set_index(subject, position, second);
                }
                if subject.is(Kinds::TABLE) && !args.may_have(2) { one(second) } else { at_most_one(second) }
            }
            Builtin::Del | Builtin::Deli => {
                let elements = self.shift(subject);
                if builtin == Builtin::Del {
                    _ = self.operator(BinOp::Eq, elements, second)
                } else {
                    self.observe(second)
                }
                at_most_one(elements)
            }
            Builtin::Count => {
                let elements = self.elements(subject);
                self.operator(BinOp::Eq, elements, second);
                Many { least: usize::from(subject.is(Kinds::TABLE)), ..one(whole(0, i16::MAX.into())) }
            }
            Builtin::All => {
                self.elements(subject);
                one(Value::object(Object::Iterator(self.keep_subject(subject))))
            }
            Builtin::Foreach => {
                let elements = self.elements(subject);
                self.call_indirectly(second, &one(elements));
                Many::none()
            }
            Builtin::Pairs | Builtin::Ipairs => {
                let (name, step, start) = match builtin {
                    Builtin::Pairs => ("__pairs", Builtin::Next, Value::NIL),
                    _ => ("__ipairs", Builtin::Inext, whole(0, 0)),
                };
                let handler = self.meta_field(subject, name);
                let custom = self.call_indirectly(handler, &one(subject));
                self.join_lists(&custom, &Many::of(&[Value::object(Object::Builtin(step)), subject, start]))
            }
            Builtin::Next => {
                let mut keys = Value::NIL;
                let values = self.gather(subject, |this, table| {
                    let (more, values) = this.entries(table);
                    keys = this.join(keys, more);
                    values
                });
                if second.may_be(Kinds::LITERAL) {
                    self.out.keyed.insert(second.objects);
                }
                Many { least: 0, ..Many::of(&[keys, values]) }
            }
            Builtin::Inext => {
                self.observe(second);
                let (values, length) = (self.elements(subject), self.length(subject));
                let is_plain = self.metatables(subject).objects.is_empty()
                    && !second.may_be(!Kinds::NUMBER)
                    && second.range.is_whole()
                    && second.range.lo.0 >= 0;
                let key = if is_plain { whole(1, length.hi.to_int().max(1)) } else { Value::NUMBER };
                let values = if is_plain { values } else { self.index(subject, Value::NUMBER) };
                Many { least: 0, ..Many::of(&[key.or(Kinds::NIL), values]) }
            }
            Builtin::Unpack => {
                args.skip(1).all().for_each(|bound| self.observe(bound));
                let length = self.unary(UnOp::Len, subject).number().map(|length| length.to_int());
                match length.filter(|length| !args.may_have(1) && subject.is(Kinds::TABLE) && (0..=16).contains(length))
                {
                    Some(length) => {
                        Many::of(&(1..=length).map(|at| self.index(subject, whole(at, at))).collect::<Vec<_>>())
                    }
                    None if subject.kinds == Kinds::NONE => Many::never(),
                    None => Many::any_of(self.index(subject, Value::NUMBER)),
                }
            }
            Builtin::Pack => {
                let (table, values) = (self.table_here(0), self.lump(args));
                self.append(table, values);
                let count = Value::object(Object::Name(self.string(b"n")));
                self.observe(count);
                self.put(table, count, whole(0, i16::MAX.into()));
                one(Value::object(Object::Table(table)))
            }
            Builtin::Setmetatable => {
                self.each_table(subject, |this, table| this.set_metatable(table, second));
                self.meta_field(subject, "__metatable");
                // A weak table loses entries, and a finaliser runs at any time.
                if self.meta_field(subject, "__mode").kinds != Kinds::NONE {
                    self.each_table(subject, |this, table| {
                        let (keys, _) = this.entries(table);
                        this.put(table, keys, Value::NIL);
                    });
                }
                let finaliser = self.meta_field(subject, "__gc");
                self.call_indirectly(finaliser, &one(subject));
                self.add_to_menu(finaliser);
                one(subject)
            }
            Builtin::Getmetatable => {
                let (real, shown) = (self.metatables(subject), self.meta_field(subject, "__metatable"));
                one(self.join(real, shown).or(Kinds::NIL))
            }
            Builtin::Rawget | Builtin::Rawset => {
                if second.may_be(Kinds::LITERAL) {
                    self.out.keyed.insert(second.objects);
                }
                if builtin == Builtin::Rawget {
                    return Some(one(self.gather(subject, |this, table| this.get(table, second))));
                }
                self.each_table(subject, |this, table| this.put(table, second, args.get(2)));
                one(subject)
            }
            Builtin::Rawlen => {
                self.observe(subject);
                one(Value::numbers(self.length(subject).join(Range::whole(0, 0))))
            }
            Builtin::Rawequal => {
                self.operator(BinOp::Eq, subject, second);
                one(Value::BOOL)
            }
            _ => return None,
        })
    }

    /// Notes that the items of `list` may move or go, and gives them.
    fn shift(&mut self, list: Value) -> Value {
        let elements = self.elements(list);
        self.each_table(list, |this, table| {
            this.mark(table, |table| &mut table.is_shifted);
            this.append(table, elements);
        });
        if !self.metatables(list).objects.is_empty() {
            self.set_index(list, Value::NUMBER, elements.or(Kinds::NIL));
        }
        elements
    }

    /// The builtins that pass their arguments on.
    fn control_builtin(&mut self, builtin: Builtin, args: &Many) -> Option<Many> {
        let first = args.get(0);
        Some(match builtin {
            Builtin::Assert => {
                self.observe(args.get(1));
                args.clone()
            }
            Builtin::Select => {
                self.observe(first);
                match first.number().map(Fixed::to_int) {
                    Some(at @ 1..) => args.skip(at as usize),
                    _ if first.kinds == Kinds::NONE => Many::never(),
                    _ => {
                        let (values, count) =
                            (self.lump(&args.skip(1)), when(first.may_be(Kinds::STRING), whole(0, i16::MAX.into())));
                        if first.objects.only() == self.tree.interned(b"#").map(Object::Text)
                            && first.is(Kinds::LITERAL)
                            && first.objects.only().is_some()
                        {
                            Many::of(&[count])
                        } else {
                            Many::any_of(self.join(values, count))
                        }
                    }
                }
            }
            Builtin::Type => {
                let types = [
                    (Kinds::NIL, "nil"),
                    (Kinds::BOOL, "boolean"),
                    (Kinds::NUMBER, "number"),
                    (Kinds::STRING, "string"),
                    (Kinds::TABLE, "table"),
                    (Kinds::FUNCTION, "function"),
                    (Kinds::THREAD, "thread"),
                ];
                let mut names = Value::NEVER;
                for (_, name) in types.into_iter().filter(|&(kinds, _)| first.may_be(kinds)) {
                    let name = self.known_string(name.as_bytes());
                    names = self.join(names, name);
                }
                Many { least: args.least.min(1), ..Many::of(&[names]) }
            }
            Builtin::Cocreate => Many::of(&[Value::object(Object::Thread(self.keep_subject(first)))]),
            Builtin::Coresume => {
                let (passed, kept) = (args.skip(1), self.resumed.take());
                self.resumed = self.grow_list(kept, &passed, self.switch_cell);
                self.reading.push(self.switch_cell);
                let mut results = self.yielded.clone().unwrap_or(Many::never());
                for at in 0..self.out.sets.len(first.objects) {
                    let Object::Thread(site) = self.out.sets.member(first.objects, at) else { continue };
                    let body = self.load(self.subject_at[&site]);
                    self.out.threads = self.out.sets.union(self.out.threads, body.objects);
                    let returned = self.call_indirectly(body, &passed);
                    results = self.join_lists(&results, &returned);
                }
                let error = Many::of(&[Value::plain(Kinds::ANY_BUILT)]);
                self.join_lists(&results, &error).after(&[Value::BOOL])
            }
            Builtin::Yield => {
                let kept = self.yielded.take();
                self.yielded = self.grow_list(kept, args, self.switch_cell);
                self.reading.push(self.switch_cell);
                self.resumed.clone().unwrap_or(Many::never())
            }
            Builtin::Menuitem => {
                self.observe(first);
                self.observe(args.get(1));
                self.add_to_menu(args.get(2));
                self.call_indirectly(args.get(2), &Many::of(&[Value::NUMBER]));
                Many::none()
            }
            _ => return None,
        })
    }
}
