//! Prints a cart's code for people: long forms, indentation, visible escapes and names in plain letters.

use logos::Logos;
use rustc_hash::{FxHashMap, FxHashSet};

use super::lexer::{self, Token};
use super::*;
use crate::builtins::{self, Builtin};

/// What bytes 128 to 153 show.
const SYMBOLS: &str = "block checker cat down dots burst ball heart eye person house left face note o_button diamond \
    ellipsis right star hourglass up birds waves x_button rows columns";
/// The sounds of bytes 154 to 203, and again of 204 to 253.
const KANA: &str = "a i u e o ka ki ku ke ko sa shi su se so ta chi tsu te to na ni nu ne no ha hi fu he ho ma mi mu me \
    mo ya yu yo ra ri ru re ro wa wo n small_tsu small_ya small_yu small_yo";

/// The code that `tree` was parsed from, laid out afresh. Of its comments, only those at the top are kept.
///
/// A local named with glyphs gets a name in letters, and so does a global if `may_rename` allows it.
pub fn print(tree: &Tree, code: &[u8], may_rename: impl Fn(VarId) -> bool) -> Vec<u8> {
    let mut writer = Writer { tree, code, names: FxHashMap::default(), text: Vec::new(), depth: 0 };
    let opening =
        Token::lexer(code).spanned().take_while(|(token, _)| matches!(token, Ok(Token::Comment | Token::Newline)));
    for (_, comment) in opening.filter(|(token, _)| *token == Ok(Token::Comment)) {
        // The picture that such a comment names is in the data by now.
        if !code[comment.clone()].starts_with(b"--@sprites") {
            writer.text.extend([&code[comment], b"\n"].concat());
        }
    }
    let (mut spelt, mut taken) = (FxHashMap::default(), FxHashSet::default());
    for var in tree.vars().filter(|&var| tree.name(var).iter().any(|byte| !byte.is_ascii_graphic())) {
        let is_global = tree[var].kind == VarKind::Global;
        if matches!(tree[var].kind, VarKind::Local | VarKind::Label) || is_global && may_rename(var) {
            let name = spelt.entry(tree[var].name).or_insert_with(|| fresh_name(tree, tree.name(var), &mut taken));
            if let Some(value) = builtins::preset(tree.name(var)).filter(|_| is_global) {
                let numeral = &literal::number_spellings(value)[0];
                writer.text.extend([name.as_bytes(), b" = ", numeral, b" -- ", tree.name(var), b"\n"].concat());
            }
            writer.names.insert(var, name.clone());
        }
    }
    writer.statements(Tree::ROOT);
    writer.text.trim_ascii().to_vec()
}

fn fresh_name(tree: &Tree, old: &[u8], taken: &mut FxHashSet<String>) -> String {
    let word = |words: &'static str, index: u8| words.split(' ').nth(index.into()).unwrap_or_default();
    let spell = |run: &[u8]| match run[0] {
        byte @ 128..=153 => word(SYMBOLS, byte - 128).to_owned(),
        byte @ 154..=203 => format!("hira_{}", word(KANA, byte - 154)),
        byte @ 204..=253 => format!("kata_{}", word(KANA, byte - 204)),
        byte if !byte.is_ascii_graphic() => format!("glyph{byte}"),
        _ => String::from_utf8_lossy(run).into_owned(),
    };
    let runs = old.chunk_by(|a, b| a.is_ascii_graphic() && b.is_ascii_graphic());
    let mut name = runs.map(spell).collect::<Vec<_>>().join("_");
    let is_used = |name: &[u8]| tree.interned(name).is_some() || Builtin::from_name(name).is_some();
    while is_used(name.as_bytes()) || !taken.insert(name.clone()) {
        name.push('_');
    }
    name
}

struct Writer<'a> {
    tree: &'a Tree,
    code: &'a [u8],
    names: FxHashMap<VarId, String>,
    text: Vec<u8>,
    depth: usize,
}

impl Writer<'_> {
    fn put(&mut self, text: impl AsRef<[u8]>) {
        self.text.extend(text.as_ref());
    }

    fn new_line(&mut self, text: &str) {
        self.put(format!("\n{}{text}", "  ".repeat(self.depth)));
    }

    fn name(&mut self, var: VarId) {
        self.text.extend(self.names.get(&var).map_or(self.tree.name(var), String::as_bytes));
    }

    fn each<T: Copy>(&mut self, items: &[T], mut write: impl FnMut(&mut Self, T, bool)) {
        for (at, &item) in items.iter().enumerate() {
            self.put(if at > 0 { ", " } else { "" });
            write(self, item, at + 1 == items.len());
        }
    }

    fn names(&mut self, vars: List<VarId>) {
        self.each(&self.tree[vars], |this, var, _| this.name(var));
    }

    /// A list with room for `places` values.
    fn values(&mut self, list: List<ExprId>, places: usize) {
        self.each(&self.tree[list], |this, value, is_last| this.item(value, is_last && list.len() < places));
    }

    fn item(&mut self, id: ExprId, would_spread: bool) {
        self.bracketed_if(would_spread && self.tree[id].results() == Some(Results::First), id);
    }

    fn statements(&mut self, block: BlockId) {
        let mut follows_function = false;
        for (at, &stmt) in self.tree[block].iter().enumerate() {
            let is_function = self.defined_function(stmt).is_some();
            if (is_function || follows_function) && at > 0 {
                self.put("\n");
            }
            follows_function = is_function;
            self.new_line("");
            let start = self.text.len();
            self.stmt(stmt);
            if self.text[start] == b'(' {
                self.text.insert(start, b';');
            }
        }
    }

    fn block(&mut self, opener: &str, block: BlockId, closer: &str) {
        self.put(opener);
        self.depth += 1;
        self.statements(block);
        self.depth -= 1;
        self.new_line(closer);
    }

    /// The function of a statement that can start with `function` or `local function`.
    fn defined_function(&self, stmt: StmtId) -> Option<FuncId> {
        let tree = self.tree;
        let (Stmt::Local(_, values) | Stmt::Assign(_, values)) = tree[stmt] else { return None };
        let &[value] = &tree[values] else { return None };
        let Expr::Function(func) = tree[value] else { return None };
        let fits = match tree[stmt] {
            Stmt::Assign(targets, _) => matches!(tree[targets], [target] if self.is_path(target)),
            // After `local f=`, the function sees an outer `f`.
            _ => !self.code[tree.stmt_note(stmt).span.start as usize..tree.expr_note(value).span.start as usize]
                .contains(&b'='),
        };
        fits.then_some(func)
    }

    fn is_path(&self, target: ExprId) -> bool {
        match self.tree[target] {
            Expr::Index(object, key) => self.word(key).is_some() && self.is_path(object),
            other => matches!(other, Expr::Var(_)),
        }
    }

    fn stmt(&mut self, id: StmtId) {
        let tree = self.tree;
        match (tree[id], self.defined_function(id)) {
            (Stmt::Local(vars, _), Some(func)) => {
                self.put("local function ");
                self.names(vars);
                self.function(func);
            }
            (Stmt::Assign(targets, _), Some(func)) => {
                self.put("function ");
                self.values(targets, 0);
                self.function(func);
            }
            (Stmt::Local(vars, values), _) => {
                self.put("local ");
                self.names(vars);
                self.put(if values.is_empty() { "" } else { " = " });
                self.values(values, vars.len());
            }
            (Stmt::Assign(targets, values), _) => {
                self.values(targets, 0);
                self.put(" = ");
                self.values(values, targets.len());
            }
            (Stmt::Compound(op, target, value), _) => {
                self.expr(target);
                self.put(format!(" {}= ", op.symbol()));
                self.expr(value);
            }
            (Stmt::Call(call), _) => self.expr(call),
            (Stmt::Do(body), _) => self.block("do", body, "end"),
            (Stmt::If(test, then, otherwise), _) => {
                self.put("if ");
                self.expr(test);
                match tree[otherwise] {
                    [] => self.block(" then", then, "end"),
                    [only] if matches!(tree[only], Stmt::If(..)) => {
                        self.block(" then", then, "else");
                        self.stmt(only);
                    }
                    _ => {
                        self.block(" then", then, "else");
                        self.block("", otherwise, "end");
                    }
                }
            }
            (Stmt::While(test, body), _) => {
                self.put("while ");
                self.expr(test);
                self.block(" do", body, "end");
            }
            (Stmt::Repeat(body, test), _) => {
                self.block("repeat", body, "until ");
                self.expr(test);
            }
            (Stmt::For(var, bounds, body), _) => {
                self.put("for ");
                self.name(var);
                self.put(" = ");
                self.values(bounds, 0);
                self.block(" do", body, "end");
            }
            (Stmt::ForIn(vars, values, body), _) => {
                self.put("for ");
                self.names(vars);
                self.put(" in ");
                self.values(values, 3);
                self.block(" do", body, "end");
            }
            (Stmt::Return(values), _) => {
                self.put(if values.is_empty() { "return" } else { "return " });
                self.values(values, usize::MAX);
            }
            (Stmt::Break, _) => self.put("break"),
            (Stmt::Goto(label), _) => {
                self.put("goto ");
                self.name(label);
            }
            (Stmt::Label(label), _) => {
                self.put("::");
                self.name(label);
                self.put("::");
            }
        }
    }

    fn function(&mut self, func: FuncId) {
        let Func { params, vararg, body } = self.tree[func];
        self.put("(");
        self.names(params);
        self.put(match (vararg, params.is_empty()) {
            (false, _) => "",
            (true, true) => "...",
            (true, false) => ", ...",
        });
        self.block(")", body, "end");
    }

    /// The text of a key that can be written as a name.
    fn word(&self, key: ExprId) -> Option<Vec<u8>> {
        self.tree.text(key).filter(|text| lexer::is_name(text)).map(<[u8]>::to_vec)
    }

    fn bracketed_if(&mut self, needs_brackets: bool, id: ExprId) {
        self.put(if needs_brackets { "(" } else { "" });
        self.expr(id);
        self.put(if needs_brackets { ")" } else { "" });
    }

    fn prefix(&mut self, id: ExprId) {
        self.bracketed_if(
            !matches!(self.tree[id], Expr::Var(_) | Expr::Index(..) | Expr::Call(..) | Expr::Method(..)),
            id,
        );
    }

    /// An expression whose operator must be at least this tight.
    fn operand(&mut self, id: ExprId, least: u8) {
        let tightness = match self.tree[id] {
            Expr::Binary(op, ..) => op.precedence(),
            Expr::Unary(..) => UnOp::PRECEDENCE,
            _ => u8::MAX,
        };
        self.bracketed_if(tightness < least, id);
    }

    fn key(&mut self, key: ExprId, dot: &str) {
        if let Some(word) = self.word(key) {
            return self.put([dot.as_bytes(), &word].concat());
        }
        self.put("[");
        self.expr(key);
        self.put("]");
    }

    fn arguments(&mut self, args: List<ExprId>) {
        self.put("(");
        self.values(args, usize::MAX);
        self.put(")");
    }

    fn expr(&mut self, id: ExprId) {
        let tree = self.tree;
        match tree[id] {
            Expr::Nil | Expr::Bool(_) | Expr::Number(_) | Expr::Vararg(_) => {
                self.put(&self.code[tree.expr_note(id).span.range()]);
            }
            Expr::Str(_) | Expr::Key(_) => literal::write_visibly(&mut self.text, tree.text(id).unwrap_or_default()),
            Expr::Function(func) => {
                self.put("function");
                self.function(func);
            }
            Expr::Var(var) => self.name(var),
            Expr::Index(_, key) if tree.bare_key(id).is_some() && self.word(key).is_some() => self.key(key, ""),
            Expr::Index(object, key) => {
                self.prefix(object);
                self.key(key, ".");
            }
            Expr::Call(callee, args, _) => {
                self.prefix(callee);
                self.arguments(args);
            }
            Expr::Method(object, key, args, _) => {
                self.prefix(object);
                self.put([b":", tree.text(key).unwrap_or_default()].concat());
                self.arguments(args);
            }
            Expr::Unary(op, operand) => {
                self.put(if op == UnOp::Not { "not " } else { op.symbol() });
                self.operand(operand, UnOp::PRECEDENCE + 1);
            }
            Expr::Binary(op, left, right) => {
                self.operand(left, op.precedence() + u8::from(op.groups_right()));
                self.put(format!(" {} ", op.symbol()));
                self.operand(right, op.precedence() + u8::from(!op.groups_right()));
            }
            Expr::Table(fields) => {
                self.put("{");
                self.each(&tree[fields], |this, Field { key, value }, is_last| {
                    if let Some(key) = key {
                        this.key(key, "");
                        this.put(" = ");
                    }
                    this.item(value, is_last && key.is_none());
                });
                self.put("}");
            }
        }
    }
}
