//! Picks another of the spellings that the printer has for a node.

use super::prelude::*;
use crate::syntax::printer::style;

pub(super) static EXPRESSION: Rewrite = Rewrite {
    name: "respell-expression",
    summary: "A number, a quote, an operator or a call's brackets are written in another way.",
    example: ("?rnd()~=1", "?rnd()!=1"),
    role: Role::Varies,
    reach: Reach::InPlace,
    propose: Propose::Expr(expression),
};

pub(super) static STATEMENT: Rewrite = Rewrite {
    name: "respell-statement",
    summary: "An `if`, a `while`, a `print` or a function takes its long or its short form.",
    example: ("if(btn(1))cls()", "if btn(1)do cls()end"),
    role: Role::Varies,
    reach: Reach::InPlace,
    propose: Propose::Stmt(statement),
};

/// One of the first `count` styles other than that of `note`.
fn restyled(cx: &mut Cx, note: Note, count: usize) -> Option<Note> {
    require(count > 1)?;
    Some(Note { style: ((usize::from(note.style) + 1 + cx.choose(count - 1)) % count) as u8, ..note })
}

fn expression(cx: &mut Cx, at: ExprId) -> Option<()> {
    require(cx.measure == Measure::Compressed || matches!(cx[at], Expr::Binary(BinOp::Ne, ..)))?;
    let count = match cx[at] {
        Expr::Number(value) if literal::number_length(value) > 2 => literal::number_spellings(value).len(),
        Expr::Str(_) if !cx.is_spelt_as_name(at) => 2,
        Expr::Binary(BinOp::Ne | BinOp::BitXor, ..) => 2,
        Expr::Call(_, args, _) if matches!(cx[args], [only] if matches!(cx[only], Expr::Str(_) | Expr::Table(_))) => 2,
        _ => return None,
    };
    let note = restyled(cx, cx.tree.expr_note(at), count)?;
    cx.tree.set_expr(at, cx[at], note);
    Some(())
}

fn statement(cx: &mut Cx, at: StmtId) -> Option<()> {
    let count = match cx[at] {
        Stmt::If(..) | Stmt::While(..) => usize::from(style::SHORT) + 1,
        Stmt::Call(call)
            if let Expr::Call(callee, ..) = cx[call]
                && cx.as_var(callee).is_some_and(|var| cx.tree.name(var) == b"print") =>
        {
            2
        }
        Stmt::Assign(..) if cx.assignment(at).is_some_and(|(_, value)| matches!(cx[value], Expr::Function(_))) => 2,
        _ => return None,
    };
    let note = restyled(cx, cx.tree.stmt_note(at), count)?;
    cx.tree.set_stmt(at, cx[at], note);
    Some(())
}
