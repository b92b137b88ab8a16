//! The named functions of a source.

use logos::Logos;
use rustc_hash::FxHashMap;

use crate::p8scii;
use crate::syntax::lexer::Token;
use crate::syntax::{Expr, ExprId, Node, Span, Stmt, Tree};

/// How many characters of a name are kept. The target of an assignment can be any length.
const LONGEST_NAME: usize = 40;

pub struct Function {
    pub name: String,
    pub span: Span,
    /// The index of the innermost one around it.
    parent: Option<usize>,
}

/// Tells things of the same name apart by a number.
#[derive(Default)]
pub struct Namer(FxHashMap<String, usize>);

impl Namer {
    pub fn unique(&mut self, name: &str) -> String {
        let count = self.0.entry(name.to_owned()).or_default();
        *count += 1;
        if *count == 1 { name.to_owned() } else { format!("{name} #{count}") }
    }
}

/// The functions that are assigned to something or are a field of a table, in the order in which they start.
pub fn named(tree: &Tree, code: &[u8]) -> Vec<Function> {
    let mut found = Vec::new();
    let text = |expr: ExprId| &code[tree.expr_note(expr).span.range()];
    tree.walk(Tree::ROOT, &mut |node| {
        let mut add = |name: &[u8], value: ExprId, whole: Option<Span>| {
            if matches!(tree[value], Expr::Function(_)) {
                let name: Vec<u8> = name.iter().copied().filter(|&byte| byte > b' ').take(LONGEST_NAME).collect();
                found.push(Function {
                    name: p8scii::decode(&name),
                    span: whole.unwrap_or(tree.expr_note(value).span),
                    parent: None,
                });
            }
        };
        match node {
            Node::Stmt(stmt) => {
                let (names, values): (Vec<&[u8]>, _) = match tree[stmt] {
                    Stmt::Local(vars, values) => (tree[vars].iter().map(|&var| tree.name(var)).collect(), values),
                    Stmt::Assign(targets, values) => (tree[targets].iter().map(|&it| text(it)).collect(), values),
                    _ => return true,
                };
                let whole = (values.len() == 1).then_some(tree.stmt_note(stmt).span);
                names.into_iter().zip(&tree[values]).for_each(|(name, &value)| add(name, value, whole));
            }
            Node::Expr(expr) => {
                let Expr::Table(fields) = tree[expr] else { return true };
                for field in &tree[fields] {
                    field.key.into_iter().for_each(|key| add(text(key), field.value, None));
                }
            }
            Node::Block(_) => {}
        }
        true
    });
    found.sort_by_key(|function| function.span.start);
    let mut namer = Namer::default();
    for index in 0..found.len() {
        found[index].name = namer.unique(&found[index].name);
        found[index].parent = around(&found[..index], found[index].span.start as usize);
    }
    found
}

/// The index of the innermost function around an offset.
pub fn around(functions: &[Function], at: usize) -> Option<usize> {
    let started = functions.partition_point(|function| function.span.start as usize <= at);
    let mut outwards = std::iter::successors(started.checked_sub(1), |&index| functions[index].parent);
    outwards.find(|&index| functions[index].span.range().contains(&at))
}

/// For each of ten hashes, its least value over every three tokens in a row, leaving out the function's name.
pub fn sketch(text: &[u8]) -> Vec<u16> {
    let tokens = Token::lexer(text).spanned().skip_while(|(token, _)| *token != Ok(Token::OpenParen));
    let tokens = tokens.filter(|(token, _)| !matches!(token, Ok(Token::Comment | Token::Newline)));
    let tokens: Vec<&[u8]> = tokens.map(|(_, span)| &text[span]).collect();
    let mut least = vec![u16::MAX; 10];
    for three in tokens.windows(3) {
        let digest = sha1_smol::Sha1::from(three.join(&b' ')).digest().bytes();
        for (least, pair) in least.iter_mut().zip(digest.chunks(2)) {
            *least = u16::from_le_bytes([pair[0], pair[1]]).min(*least);
        }
    }
    least
}
