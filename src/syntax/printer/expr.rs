//! Expressions, with the brackets that their grouping needs and no others.

use super::stmt::Tail;
use super::{Last, Writer, style};
use crate::fixed::Fixed;
use crate::syntax::literal::{self, Quote};
use crate::syntax::*;

/// How tightly the operators on the two sides of an expression hold it.
#[derive(Clone, Copy)]
struct Between {
    /// The expression's own operator must be at least this tight.
    least: u8,
    /// A `^` follows, which would take the operand of a sign for itself.
    before_power: bool,
}

const ALONE: Between = Between { least: 0, before_power: false };

impl Writer<'_> {
    pub(super) fn expr(&mut self, id: ExprId) {
        self.operand(id, ALONE);
    }

    /// A list that fills `places`. If they outnumber it, its last call needs brackets to give just one value.
    pub(super) fn values(&mut self, list: List<ExprId>, places: usize) {
        let Some((&last, rest)) = self.tree[list].split_last() else { return };
        for &value in rest {
            self.expr(value);
            self.word(",");
        }
        self.last_value(last, list.len() < places);
    }

    fn last_value(&mut self, id: ExprId, would_spread: bool) {
        if would_spread && self.tree[id].results() == Some(Results::First) {
            self.bracketed(id);
        } else {
            self.expr(id);
        }
    }

    fn bracketed(&mut self, id: ExprId) {
        self.word("(");
        self.expr(id);
        self.word(")");
    }

    fn prefix(&mut self, id: ExprId) {
        match self.tree[id] {
            Expr::Var(_) | Expr::Index(..) | Expr::Call(..) | Expr::Method(..) => self.expr(id),
            _ => self.bracketed(id),
        }
    }

    fn operand(&mut self, id: ExprId, between: Between) {
        let note = self.tree.expr_note(id);
        self.within(note.span, |this| this.spell(id, note.style, between));
    }

    fn spell(&mut self, id: ExprId, style: u8, between: Between) {
        let tree = self.tree;
        match tree[id] {
            Expr::Nil => self.word("nil"),
            Expr::Bool(value) => self.word(if value { "true" } else { "false" }),
            Expr::Number(value) => self.number(value, style, between),
            Expr::Str(text) => self.string(&tree[text], style),
            Expr::Key(key) => self.string(tree.name(key), style),
            Expr::Vararg(_) => self.word("..."),
            Expr::Function(func) => {
                self.word("function");
                self.function(func, false);
            }
            Expr::Var(var) => self.name(var),
            Expr::Index(_, key) if self.is_bare(id) => self.key(key),
            Expr::Index(object, key) => {
                self.prefix(object);
                if self.is_name(key) {
                    self.word(".");
                    self.key(key);
                } else {
                    self.subscript(key);
                }
            }
            Expr::Call(callee, args, _) => {
                self.prefix(callee);
                self.arguments(args, style);
            }
            Expr::Method(object, key, args, _) => {
                self.prefix(object);
                self.word(":");
                self.key(key);
                self.arguments(args, style);
            }
            Expr::Unary(..) if between.before_power => self.bracketed(id),
            Expr::Unary(op, operand) => {
                self.word(op.symbol());
                self.operand(operand, Between { least: UnOp::PRECEDENCE, before_power: false });
            }
            Expr::Binary(op, ..) if op.precedence() < between.least => self.bracketed(id),
            Expr::Binary(op, left, right) => {
                let (tightness, to_right) = (op.precedence(), u8::from(op.groups_right()));
                self.operand(left, Between { least: tightness + to_right, before_power: op == BinOp::Pow });
                self.word(match op {
                    BinOp::Ne if style == style::PLAIN => "!=",
                    BinOp::BitXor if style != style::PLAIN => "~",
                    _ => op.symbol(),
                });
                self.operand(right, Between { least: tightness + 1 - to_right, before_power: false });
            }
            Expr::Table(fields) => self.table(&tree[fields]),
        }
    }

    fn subscript(&mut self, key: ExprId) {
        self.word("[");
        self.expr(key);
        self.word("]");
    }

    fn arguments(&mut self, args: List<ExprId>, style: u8) {
        match self.tree[args] {
            [only]
                if style != style::PLAIN && matches!(self.tree[only], Expr::Str(_) | Expr::Key(_) | Expr::Table(_)) =>
            {
                self.expr(only);
            }
            _ => {
                self.word("(");
                self.values(args, usize::MAX);
                self.word(")");
            }
        }
    }

    fn table(&mut self, fields: &[Field]) {
        self.word("{");
        let last = fields.last().map(|field| field.value);
        self.commas(fields, |this, Field { key, value }| {
            if let Some(key) = key {
                if this.is_name(key) {
                    this.key(key)
                } else {
                    this.subscript(key)
                }
                this.word("=");
            }
            this.last_value(value, key.is_none() && Some(value) == last);
        });
        self.word("}");
    }

    /// The parameters and the body. A method leaves out its first parameter.
    pub(super) fn function(&mut self, func: FuncId, is_method: bool) {
        let Func { params, vararg, body } = self.tree[func];
        let params = &self.tree[params][usize::from(is_method)..];
        self.word("(");
        self.names(params);
        if vararg {
            if !params.is_empty() {
                self.word(",");
            }
            self.word("...");
        }
        self.word(")");
        self.block(body, Tail::Free);
        self.closer("end");
    }

    pub(super) fn is_name(&mut self, key: ExprId) -> bool {
        match self.tree[key] {
            Expr::Key(_) => true,
            Expr::Str(text) => {
                let known = &mut self.printer.is_name;
                known.resize(known.len().max(text.index() + 1), None);
                *known[text.index()].get_or_insert_with(|| lexer::is_name(&self.tree[text]))
            }
            _ => false,
        }
    }

    /// Whether an index is written as a free name.
    pub(super) fn is_bare(&mut self, index: ExprId) -> bool {
        self.has_env && self.tree.bare_key(index).is_some_and(|key| self.is_name(key))
    }

    /// A key that is a name.
    pub(super) fn key(&mut self, key: ExprId) {
        match self.tree[key] {
            Expr::Key(var) => self.name(var),
            _ => self.token(self.tree.text(key).expect("a key that is a name has text"), Last::Name, None),
        }
    }

    fn string(&mut self, text: &[u8], style: u8) {
        let quote = match literal::cheapest_quote(text, !self.one_line) {
            Quote::Double if style == style::PLAIN => Quote::Single,
            _ if style == style::PLAIN => Quote::Double,
            cheapest => cheapest,
        };
        self.separate(if quote == Quote::Long { b'[' } else { b'"' }, None);
        literal::write_string(&mut self.printer.text, text, quote);
        self.last = Last::Mark;
    }

    /// The style of a number picks among its spellings.
    fn number(&mut self, value: Fixed, style: u8, between: Between) {
        if style == 0 && value.0 & !0xf_0000 == 0 && value.to_int() < 10 {
            let last = if value.0 == 0 { Last::Zero } else { Last::Decimal };
            return self.token(&[b'0' + value.to_int() as u8], last, None);
        }
        let spellings = self.printer.numbers.entry(value).or_insert_with(|| literal::number_spellings(value));
        let spelling = smallvec::SmallVec::<[u8; 16]>::from_slice(&spellings[usize::from(style) % spellings.len()]);
        let (sign, numeral) = spelling.split_at(usize::from(matches!(spelling[0], b'-' | b'~')));
        let needs_brackets = between.before_power && !sign.is_empty();
        if needs_brackets {
            self.word("(");
        }
        if !sign.is_empty() {
            self.token(sign, Last::Mark, None);
        }
        let last = match numeral {
            b"0" => Last::Zero,
            [b'0', b'x', ..] => Last::Hexadecimal,
            _ => Last::Decimal,
        };
        self.token(numeral, last, None);
        if needs_brackets {
            self.word(")");
        }
    }
}
