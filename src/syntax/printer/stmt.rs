//! Statements, and the choice between long and one-line forms.

use super::{Last, Pending, Writer, style};
use crate::builtins::Builtin;
use crate::syntax::*;

/// What follows a statement.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tail {
    /// Anything; whether the line may end is up to the surroundings.
    Free,
    /// The end of the one-line form around it, so it may end the line too.
    EndsLine,
    /// The `else` of the one-line `if` around it.
    BeforeElse,
}

impl Writer<'_> {
    pub(super) fn block(&mut self, block: BlockId, tail: Tail) {
        let stmts = &self.tree[block];
        for (at, &stmt) in stmts.iter().enumerate() {
            let is_last = at + 1 == stmts.len();
            if self.pending == Pending::Nothing && self.could_be_called() && self.opens_with_bracket(stmt) {
                self.word(";");
            }
            let tail = if is_last { tail } else { Tail::Free };
            self.reuse(stmt, tail, is_last, |this| {
                this.within(this.tree.stmt_note(stmt).span, |this| {
                    if !is_last && matches!(this.tree[stmt], Stmt::Return(_)) {
                        this.word("do");
                        this.stmt(stmt, tail);
                        this.closer("end");
                    } else {
                        this.stmt(stmt, tail);
                    }
                });
            });
        }
    }

    fn body(&mut self, block: BlockId) {
        self.word("do");
        self.block(block, Tail::Free);
        self.closer("end");
    }

    fn stmt(&mut self, id: StmtId, tail: Tail) {
        let tree = self.tree;
        let may_end_line = !self.one_line || tail == Tail::EndsLine;
        match tree[id] {
            Stmt::Local(vars, values) => {
                self.word("local");
                if let (&[var], &[value]) = (&tree[vars], &tree[values])
                    && let Expr::Function(func) = tree[value]
                {
                    self.word("function");
                    self.name(var);
                    return self.function(func, false);
                }
                self.names(&tree[vars]);
                if !values.is_empty() {
                    self.word("=");
                    self.values(values, vars.len());
                }
            }
            Stmt::Assign(targets, values) => self.assignment(id, targets, values),
            Stmt::Compound(op, target, value) => {
                self.line_start = if self.one_line { usize::MAX } else { self.printer.text.len() };
                self.on_one_line(|this| {
                    this.expr(target);
                    this.word(op.symbol());
                    this.printer.text.push(b'=');
                    this.expr(value);
                });
            }
            Stmt::Call(call) => match self.print_arguments(id).filter(|_| may_end_line) {
                Some(args) => {
                    self.word("?");
                    self.on_one_line(|this| this.values(args, usize::MAX));
                    self.pending = Pending::Print;
                }
                None => self.expr(call),
            },
            Stmt::Do(body) => self.body(body),
            Stmt::If(test, then, otherwise) => {
                let takes_the_else = tail == Tail::BeforeElse && tree[otherwise].is_empty();
                if (may_end_line || tail == Tail::BeforeElse && !takes_the_else) && self.is_short(id) {
                    self.short("if", test, then, otherwise, tail);
                } else {
                    self.long_if("if", id);
                }
            }
            Stmt::While(test, body) if may_end_line && self.is_short(id) => {
                self.word("while");
                self.short_head(test);
                self.on_one_line(|this| this.block(body, Tail::EndsLine));
                self.end_short();
            }
            Stmt::While(test, body) => {
                self.word("while");
                self.expr(test);
                self.body(body);
            }
            Stmt::Repeat(body, test) => {
                self.word("repeat");
                self.block(body, Tail::Free);
                self.closer("until");
                self.expr(test);
            }
            Stmt::For(var, bounds, body) => {
                self.word("for");
                self.name(var);
                self.word("=");
                self.values(bounds, 0);
                self.body(body);
            }
            Stmt::ForIn(vars, values, body) => {
                self.word("for");
                self.names(&tree[vars]);
                self.word("in");
                self.values(values, 3);
                self.body(body);
            }
            Stmt::Return(values) => {
                self.word("return");
                self.values(values, usize::MAX);
            }
            Stmt::Break => self.word("break"),
            Stmt::Goto(label) => {
                self.word("goto");
                self.name(label);
            }
            Stmt::Label(label) => {
                self.word("::");
                self.name(label);
                self.word("::");
            }
        }
    }

    fn assignment(&mut self, id: StmtId, targets: List<ExprId>, values: List<ExprId>) {
        let tree = self.tree;
        if let (&[target], &[value]) = (&tree[targets], &tree[values])
            && let Expr::Function(func) = tree[value]
            && tree.stmt_note(id).style != style::PLAIN
            && self.is_path(target)
        {
            self.word("function");
            let has_self = tree[tree[func].params].first().is_some_and(|&first| tree.name(first) == b"self");
            let is_method = match tree[target] {
                Expr::Index(object, key) if has_self && !self.is_bare(target) => {
                    self.expr(object);
                    self.word(":");
                    self.key(key);
                    true
                }
                _ => {
                    self.expr(target);
                    false
                }
            };
            return self.function(func, is_method);
        }
        self.values(targets, 0);
        self.word("=");
        self.values(values, targets.len());
    }

    fn is_path(&mut self, target: ExprId) -> bool {
        match self.tree[target] {
            Expr::Var(_) => true,
            Expr::Index(object, key) => self.is_name(key) && self.is_path(object),
            _ => false,
        }
    }

    /// The arguments of a call statement that `?` can spell.
    fn print_arguments(&self, id: StmtId) -> Option<List<ExprId>> {
        let tree = self.tree;
        let Stmt::Call(call) = tree[id] else { return None };
        let Expr::Call(callee, args, _) = tree[call] else { return None };
        let name = match tree[callee] {
            Expr::Var(var) => tree.name(var),
            _ => tree.text(tree.bare_key(callee)?)?,
        };
        let wanted = name == Builtin::Print.name().as_bytes() && tree.stmt_note(id).style != style::PLAIN;
        (wanted && !args.is_empty()).then_some(args)
    }

    fn opens_with_bracket(&self, id: StmtId) -> bool {
        let mut first = match self.tree[id] {
            Stmt::Assign(targets, _) => self.tree[targets][0],
            Stmt::Compound(_, first, _) | Stmt::Call(first) => first,
            _ => return false,
        };
        loop {
            match self.tree[first] {
                Expr::Var(_) => return false,
                Expr::Index(inner, _) | Expr::Call(inner, ..) | Expr::Method(inner, ..) => first = inner,
                _ => return true,
            }
        }
    }

    /// Whether a `(` here could be read as a call of what precedes it.
    fn could_be_called(&self) -> bool {
        self.last == Last::Name || self.last == Last::Mark && self.printer.text.last().is_some_and(|&byte| byte != b':')
    }

    /// Whether an `if` or `while` takes its one-line form, given that the line may end after it.
    fn is_short(&self, id: StmtId) -> bool {
        let tree = self.tree;
        let (body, otherwise) = match tree[id] {
            Stmt::If(_, then, otherwise) => (then, Some(otherwise).filter(|&block| !tree[block].is_empty())),
            Stmt::While(_, body) => (body, None),
            _ => return false,
        };
        let &[first, ref rest @ ..] = &tree[body] else { return false };
        let opens_with_do =
            matches!(tree[first], Stmt::Do(_)) || matches!(tree[first], Stmt::Return(_)) && !rest.is_empty();
        if opens_with_do || self.opens_with_bracket(first) {
            return false;
        }
        match tree.stmt_note(id).style {
            style::SHORT => true,
            style::LONG | style::LONG_THEN => false,
            _ => {
                !self.loses_on_one_line(body, otherwise.is_none())
                    && !otherwise.is_some_and(|b| self.loses_on_one_line(b, true))
            }
        }
    }

    /// Whether something in `block` is shorter when it can end a line. With `ends_line`, the last statement can.
    fn loses_on_one_line(&self, block: BlockId, ends_line: bool) -> bool {
        let stmts = &self.tree[block];
        stmts.iter().enumerate().any(|(at, &stmt)| {
            let ends_line = ends_line && at + 1 == stmts.len();
            match self.tree[stmt] {
                Stmt::If(..) | Stmt::While(..) => !ends_line || !self.is_short(stmt),
                Stmt::Call(_) => !ends_line && self.print_arguments(stmt).is_some(),
                Stmt::Do(body) | Stmt::Repeat(body, _) | Stmt::For(_, _, body) | Stmt::ForIn(_, _, body) => {
                    self.loses_on_one_line(body, false)
                }
                _ => false,
            }
        })
    }

    fn short_head(&mut self, test: ExprId) {
        self.on_one_line(|this| {
            this.word("(");
            this.expr(test);
            this.word(")");
        });
    }

    fn end_short(&mut self) {
        if self.pending == Pending::Nothing {
            self.pending = Pending::Short;
        }
    }

    fn short(&mut self, keyword: &str, test: ExprId, then: BlockId, otherwise: BlockId, tail: Tail) {
        self.word(keyword);
        self.short_head(test);
        let last = if tail == Tail::BeforeElse { tail } else { Tail::EndsLine };
        self.on_one_line(|this| {
            if this.tree[otherwise].is_empty() {
                return this.block(then, last);
            }
            this.block(then, Tail::BeforeElse);
            this.word("else");
            this.block(otherwise, last);
        });
        if tail != Tail::BeforeElse {
            self.end_short();
        }
    }

    fn long_if(&mut self, keyword: &str, id: StmtId) {
        let tree = self.tree;
        let Stmt::If(test, then, otherwise) = tree[id] else { unreachable!("only called on an `if`") };
        self.word(keyword);
        self.expr(test);
        self.word(if tree.stmt_note(id).style == style::LONG_THEN { "then" } else { "do" });
        self.block(then, Tail::Free);
        match tree[otherwise] {
            [] => {}
            [only] if matches!(tree[only], Stmt::If(..)) && !self.prefers_else_if(only) => {
                return self.within(tree.stmt_note(only).span, |this| this.long_if("elseif", only));
            }
            _ => {
                self.word("else");
                self.block(otherwise, Tail::Free);
            }
        }
        self.closer("end");
    }

    /// `else if(c)…end` is a character or two shorter than `elseif c do … end`, but costs a token.
    fn prefers_else_if(&self, inner: StmtId) -> bool {
        !self.one_line && self.tree.stmt_note(inner).style == style::SHORT && self.is_short(inner)
    }
}
