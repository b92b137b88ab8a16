//! Replaces an expression by the constant that it always gives, and drops the side of `and` or `or` that cannot matter.

use super::prelude::*;

pub(super) static REWRITE: Rewrite = Rewrite {
    name: "fold",
    summary: "An expression whose value is known becomes that value, worked out with the console's own arithmetic.",
    example: ("?60*4+flr(2.5)", "?242"),
    role: Role::Always,
    reach: Reach::InPlace,
    propose: Propose::Expr(propose),
};

fn propose(cx: &mut Cx, at: ExprId) -> Option<()> {
    require(matches!(cx[at], Expr::Unary(..) | Expr::Binary(..) | Expr::Call(..) | Expr::Index(..) | Expr::Var(_)))?;
    if let Some(constant) = constant(cx, at) {
        return cx.replace(at, constant);
    }
    if let Expr::Index(table, key) = cx[at] {
        let item = item_of(cx, table, key).filter(|_| cx.is_replaceable(at))?;
        return cx.replace_by(at, item);
    }
    let Expr::Binary(op, left, right) = cx[at] else { return None };
    if op == BinOp::Concat {
        return join_text(cx, at, left, right);
    }
    require(op.is_logical())?;
    let decides = op == BinOp::Or;
    match (cx.value(left).truth(), cx.value(right).truth()) {
        (Some(truth), _) if truth == decides => cx.replace_by(at, left),
        (Some(_), _) if cx.is_pure(left) => cx.replace_by(at, right),
        (_, Some(truth))
            if truth != decides && cx.is_pure(right) && (cx.is_condition(at) || is_same_type(cx, left, right)) =>
        {
            cx.replace_by(at, left)
        }
        (_, Some(truth)) if truth == decides && cx.is_condition(at) && cx.is_pure(left) && cx.is_pure(right) => {
            cx.replace(at, Expr::Bool(truth))
        }
        _ => None,
    }
}

/// The item of a list that is made only to have that item read.
fn item_of(cx: &Cx, table: ExprId, key: ExprId) -> Option<ExprId> {
    let Expr::Table(fields) = cx[table] else { return None };
    let item = cx[fields].get(usize::try_from(cx.integer(key)? - 1).ok()?)?.value;
    let is_needless = |field: &Field| field.key.is_none() && (field.value == item || cx.is_pure(field.value));
    (cx[fields].iter().all(is_needless) && cx[item].results() != Some(Results::All)).then_some(item)
}

/// Whether `left and true`, `left or false` or `left or nil` is `left` itself.
fn is_same_type(cx: &Cx, left: ExprId, right: ExprId) -> bool {
    match cx[right] {
        Expr::Bool(true) => !cx.value(left).may_be(!(Kinds::BOOL | Kinds::NIL)),
        Expr::Bool(false) => !cx.value(left).may_be(Kinds::NIL),
        Expr::Nil => !cx.value(left).may_be(Kinds::FALSE),
        _ => false,
    }
}

/// The literal for `at`, if it has one that is no longer.
pub(super) fn constant(cx: &Cx, at: ExprId) -> Option<Expr> {
    let literal = cx.literal_of(cx.value(at))?;
    let length = match literal {
        // `true` and `nil` are worth their length, as the code around them then folds.
        Expr::Bool(_) | Expr::Nil if cx.is_condition(at) => 0,
        Expr::Bool(_) | Expr::Nil => 3,
        Expr::Number(value) => literal::number_length(value),
        Expr::Str(text) => cx[text].len() + 2,
        _ => 3,
    };
    let saves_tokens = cx.measure == Measure::Tokens && !matches!(cx[at], Expr::Var(_));
    require((length <= cx.length(at) || saves_tokens) && cx.is_replaceable(at) && cx.is_pure(at))?;
    Some(literal)
}

fn spelt(cx: &Cx, expr: ExprId) -> Option<Vec<u8>> {
    match cx[expr] {
        Expr::Str(text) => Some(cx[text].to_vec()),
        Expr::Number(value) => Some(value.to_string().into_bytes()),
        _ => None,
    }
}

fn join_text(cx: &mut Cx, at: ExprId, left: ExprId, right: ExprId) -> Option<()> {
    let head = spelt(cx, left)?;
    let (next, rest) = match cx[right] {
        Expr::Binary(BinOp::Concat, next, rest) if cx.is_plain(rest) => (next, Some(rest)),
        _ => (right, None),
    };
    let joined = cx.string(&[head, spelt(cx, next)?].concat());
    match rest {
        Some(rest) => cx.replace(at, Expr::Binary(BinOp::Concat, joined, rest)),
        None => cx.replace_by(at, joined),
    }
}

#[cfg(test)]
mod tests {
    use super::REWRITE;
    use crate::rewrite::testing::{applies, declines};

    #[test]
    fn a_list_is_not_made_for_one_item() {
        applies(&REWRITE, "?({@0,rnd(),3})[2]", "?rnd()");
        declines(&REWRITE, "?({rnd(),rnd(),3})[2]");
    }

    #[test]
    fn uses_the_consoles_arithmetic() {
        applies(&REWRITE, "?1000*1000", "?16960");
    }

    #[test]
    fn drops_what_cannot_decide() {
        applies(&REWRITE, "?1 and rnd()", "?rnd()");
        applies(&REWRITE, "if(btn(1)and 1)?1", "if(btn(1))?1");
    }

    #[test]
    fn keeps_effects_and_values() {
        declines(&REWRITE, "?rnd()*0");

        declines(&REWRITE, "?btn(1)and 1");
    }
}
