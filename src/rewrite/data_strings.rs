//! Writes lists of constants as strings.

use super::prelude::*;
use crate::builtins::Coercion;

pub(super) static TABLE: Rewrite = Rewrite {
    name: "list-as-string",
    summary: "A constructor of constants becomes `split` of a string, or `ord` of one if they are bytes.",
    example: ("?rnd{97,98,99}", "?rnd{ord('abc',1,3)}"),
    role: Role::Closes,
    reach: Reach::Apart,
    propose: Propose::Expr(table),
};

pub(super) static LOOKUP: Rewrite = Rewrite {
    name: "lookup-in-string",
    summary: "A constant list of bytes that is only indexed within its bounds becomes a string that `ord` reads.",
    example: ("q={97,99,98}for i=1,3do?q[i]\nend", "q='acb'for i=1,3do?ord(q,i)\nend"),
    role: Role::Closes,
    reach: Reach::Alone,
    propose: Propose::Var(lookup),
};

pub(super) static ARGUMENTS: Rewrite = Rewrite {
    name: "constants-as-string",
    summary: "Runs of constant arguments and values are unpacked from strings, by one helper if there are many.",
    example: ("rectfill(1,2,3,4,5)", "rectfill(unpack(split'1,2,3,4,5'))"),
    role: Role::Closes,
    reach: Reach::Alone,
    propose: Propose::Cart(arguments),
};

pub(super) static NUMERAL: Rewrite = Rewrite {
    name: "number-as-string",
    summary: "A lone number for a builtin that converts strings is written as one, which needs no brackets.",
    example: ("?btn(4)", "?btn'4'"),
    role: Role::Closes,
    reach: Reach::InPlace,
    propose: Propose::Expr(numeral),
};

pub(super) static SHIFT: Rewrite = Rewrite {
    name: "shift-bytes",
    summary: "The bytes that `ord` reads are stored a little higher or lower, where that spares escapes.",
    example: ("for i=1,3do?ord('\\0\\n\\0',i)\nend", "for i=1,3do?ord('\\1\\v\\1',i)-1\nend"),
    role: Role::Closes,
    reach: Reach::Apart,
    propose: Propose::Expr(shift),
};

/// The text that the console reads back as this number.
fn number_text(value: Fixed) -> Option<Vec<u8>> {
    literal::number_spellings(value).into_iter().find(|text| Fixed::parse(text) == Some(value))
}

/// The text that `split` turns into this constant.
fn item_text(cx: &Cx, item: ExprId) -> Option<Vec<u8>> {
    match cx[item] {
        Expr::Number(value) => number_text(value),
        Expr::Str(text) => Some(cx[text].to_vec()).filter(|text| {
            !text.is_empty() && !text.contains(&b',') && !text.contains(&0) && Fixed::parse(text).is_none()
        }),
        _ => None,
    }
}

fn joined(cx: &Cx, items: &[ExprId]) -> Option<Vec<u8>> {
    Some(items.iter().map(|&item| item_text(cx, item)).collect::<Option<Vec<_>>>()?.join(&b','))
}

fn bytes(cx: &Cx, items: &[ExprId]) -> Option<Vec<u8>> {
    items.iter().map(|&item| u8::try_from(cx.integer(item)?).ok()).collect()
}

/// The values of a constructor that has no keys.
pub(super) fn items(cx: &Cx, table: ExprId) -> Option<Vec<ExprId>> {
    let Expr::Table(fields) = cx[table] else { return None };
    cx[fields].iter().map(|field| field.key.is_none().then_some(field.value)).collect()
}

fn table(cx: &mut Cx, at: ExprId) -> Option<()> {
    let items = items(cx, at).filter(|items| (2..8000).contains(&items.len()))?;
    let new = if cx.either() {
        let text = cx.string(&joined(cx, &items)?);
        cx.call_builtin(Builtin::Split, &[text])?
    } else {
        let args = [cx.string(&bytes(cx, &items)?), cx.int(1), cx.int(items.len() as i32)];
        let value = cx.spread_builtin(Builtin::Ord, &args)?;
        let fields = cx.list(&[Field { key: None, value }]);
        cx.expr(Expr::Table(fields))
    };
    cx.replace_by(at, new)
}

/// The statement that gives a variable the only value that it ever has, and that value.
pub(super) fn only_definition(cx: &Cx, var: VarId) -> Option<(StmtId, ExprId)> {
    cx.usage(var).filter(|usage| !usage.reads.is_empty() && usage.writes.len() < 2)?;
    let &[stmt] = &cx.stores_of(var)?[..] else { return None };
    Some((stmt, cx.definition(stmt)?.1))
}

fn lookup(cx: &mut Cx, var: VarId) -> Option<()> {
    let ((_, table), usage) = (only_definition(cx, var)?, cx.usage(var)?);
    let rows = items(cx, table)?;
    // A list of rows of one length is stored row after row.
    let nested = rows
        .iter()
        .map(|&row| items(cx, row))
        .collect::<Option<Vec<_>>>()
        .filter(|rows| rows.iter().all(|row| row.len() == rows[0].len()));
    let width = nested.as_ref().and_then(|rows| rows.first()).map(|row| row.len() as i32);
    let bytes = bytes(cx, &nested.map_or_else(|| rows.clone(), |rows| rows.concat()))?;
    // Past either end a list gives nil, but `ord` floors, and may count back from the end.
    let item = |list: ExprId, length: i32, may_fail: bool| {
        let access = cx.parent_expr(list)?;
        let Expr::Index(object, key) = cx[access] else { return None };
        let is_inside = cx.is_whole(key) && cx.value(key).range.is_within(1, length + 1);
        require(
            object == list && !cx.is_target(access) && !cx.own_effects(access).fails_visibly && (is_inside || may_fail),
        )?;
        Some((access, key))
    };
    let mut reads = Vec::new();
    for &read in &usage.reads {
        match width {
            None if matches!(cx[cx.parent_expr(read)?], Expr::Unary(UnOp::Len, _)) => {}
            None => reads.push((read, None, item(read, bytes.len() as i32, false)?)),
            // A row that is not there is an error.
            Some(width) => {
                let (row, key) = item(read, 0, true)?;
                reads.push((read, Some((key, width)), item(row, width, false)?));
            }
        }
    }
    for (read, row, (access, mut key)) in reads {
        if let Some((row, width)) = row {
            let start = cx.by(row, BinOp::Mul, width);
            let end = cx.binary(BinOp::Add, start, key);
            key = cx.by(end, BinOp::Sub, width);
        }
        let call = cx.call_builtin(Builtin::Ord, &[read, key])?;
        cx.replace_by(access, call)?;
    }
    let text = cx.string(&bytes);
    cx.replace_by(table, text)
}

fn shift(cx: &mut Cx, at: ExprId) -> Option<()> {
    let Expr::Call(_, args, _) = cx[at] else { return None };
    let &[string, position] = &cx[args] else { return None };
    let text = cx.tree.text(string).filter(|text| text.len() < 300 && cx.measure != Measure::Tokens)?;
    cx.call_of(at, Builtin::Ord)?;
    require(cx.is_number(at) && cx.is_replaceable(at))?;
    let written = |text: &[u8]| {
        let mut out = Vec::new();
        literal::write_string(&mut out, text, literal::cheapest_quote(text, false));
        out.len()
    };
    require(written(text) > text.len() + 2)?;
    cx.scan(text.len() * 100);
    let shifted =
        |by: i8| Some((by, text.iter().map(|byte| byte.checked_add_signed(by)).collect::<Option<Vec<u8>>>()?));
    let (by, new) = (1..10).flat_map(|by| [by, -by]).filter_map(shifted).min_by_key(|(_, new)| written(new))?;
    require(written(&new) < written(text))?;
    let new = cx.string(&new);
    let call = cx.call_builtin(Builtin::Ord, &[new, position])?;
    let back = cx.by(call, if by > 0 { BinOp::Sub } else { BinOp::Add }, by.abs().into());
    cx.replace_by(at, back)
}

fn arguments(cx: &mut Cx) -> Option<()> {
    require(cx.measure == Measure::Tokens)?;
    let mut lists = Vec::new();
    for &node in &cx.facts().shape.nodes {
        let (stmt, list) = match node {
            Node::Expr(expr) => match cx[expr] {
                Expr::Call(_, args, _) | Expr::Method(_, _, args, _) => (cx.stmt_of(expr)?, args),
                _ => continue,
            },
            Node::Stmt(stmt) => match cx[stmt] {
                Stmt::Assign(_, values) | Stmt::Local(_, values) | Stmt::Return(values) => (stmt, values),
                _ => continue,
            },
            Node::Block(_) => continue,
        };
        let count = cx[list].iter().rev().take_while(|&&item| item_text(cx, item).is_some()).count();
        if count > 2 && cx.allows_globals(stmt) {
            lists.push((node, list, count, cx.repeats(stmt)));
        }
    }
    // `unpack(split"…")` is four tokens, and a call of a helper two. Loops may not have the time for either.
    let (has_helper, in_loops) = (cx.either(), !cx.either());
    lists.retain(|&(_, _, count, repeats)| (has_helper || count > 4) && (in_loops || !repeats));
    require(!lists.is_empty())?;
    let unpacked = |cx: &mut Cx, text: ExprId| {
        let list = cx.call_builtin(Builtin::Split, &[text])?;
        cx.spread_builtin(Builtin::Unpack, &[list])
    };
    let helper = has_helper.then(|| cx.new_var(VarKind::Global));
    for (node, list, count, _) in lists {
        let mut items = cx[list].to_vec();
        cx.span = cx.tree.expr_note(items[items.len() - count]).span;
        let text = cx.string(&joined(cx, &items.split_off(items.len() - count))?);
        items.push(match helper.map(|helper| cx.var(helper)) {
            Some(helper) => cx.call(helper, &[text], Results::All),
            None => unpacked(cx, text)?,
        });
        let values = cx.list(&items);
        match node {
            Node::Expr(call) => cx.set_args(call, &items)?,
            Node::Stmt(stmt) => match cx[stmt] {
                Stmt::Assign(targets, _) if targets.len() > items.len() => {
                    cx.replace_stmt(stmt, Stmt::Assign(targets, values))?
                }
                Stmt::Local(vars, _) if vars.len() > items.len() => cx.replace_stmt(stmt, Stmt::Local(vars, values))?,
                Stmt::Return(_) => cx.replace_stmt(stmt, Stmt::Return(values))?,
                _ => {}
            },
            Node::Block(_) => {}
        }
    }
    let Some(helper) = helper else { return Some(()) };
    cx.span = Span::default();
    let param = cx.new_var(VarKind::Local);
    let text = cx.var(param);
    let values = unpacked(cx, text).map(|values| cx.list(&[values]))?;
    let body = cx.stmt(Stmt::Return(values));
    let function = cx.function(&[param], &[body]);
    let definition = cx.set(helper, function);
    cx.prepend(&[definition])
}

/// Whether a numeric string would do for the number that `expr` gives.
fn is_converted(cx: &Cx, expr: ExprId) -> bool {
    match cx.parent_expr(expr).map(|parent| cx[parent]) {
        Some(Expr::Binary(BinOp::Add | BinOp::Sub | BinOp::Mul | BinOp::Div | BinOp::Mod, a, b)) => {
            cx.is_plain(a) && cx.is_plain(b)
        }
        _ => matches!(cx.coercion(expr), Some(Coercion::Num | Coercion::Int | Coercion::Pen)),
    }
}

fn numeral(cx: &mut Cx, at: ExprId) -> Option<()> {
    let Expr::Call(_, args, _) = cx[at] else { return None };
    let &[arg] = &cx[args] else { return None };
    let text = number_text(cx.numeral(arg)?).filter(|_| matches!(cx.measure, Measure::Tokens | Measure::Compressed))?;
    require(is_converted(cx, arg))?;
    let text = cx.string(&text);
    cx.replace_by(arg, text)
}

#[cfg(test)]
mod tests {
    use super::{LOOKUP, NUMERAL, SHIFT, TABLE};
    use crate::rewrite::testing::{applies, declines};

    #[test]
    fn words_and_fractions_are_split() {
        applies(&TABLE, "?rnd{'ab',1.5}", "?rnd(split'ab,1.5')");
    }

    #[test]
    fn rows_are_laid_end_to_end() {
        applies(
            &LOOKUP,
            "q={{97,98},{99,100}} for i=1,2 do ?q[i][1]\nend",
            "q='abcd' for i=1,2 do ?ord(q,i*2+1-2)\nend",
        );
    }

    #[test]
    fn items_must_come_back_as_they_were() {
        declines(&TABLE, "?rnd{'a,b','c'}");
        declines(&TABLE, "?rnd{'4e2','c'}");
        declines(&LOOKUP, "q={97,99} ?q[rnd(2)+1]");
        declines(&LOOKUP, "q={97,99} q[1]=300 ?q[1]");
        declines(&SHIFT, "for i=1,4 do ?ord('\\0\\n\\0',i)\nend");
        declines(&SHIFT, "for i=1,3 do ?ord('\\0\\255\\0',i)\nend");
        declines(&NUMERAL, "function f(n) ?n==1\nend f(1) ?tostr(1)");
    }
}
