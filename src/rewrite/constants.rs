//! Replaces a variable that always holds one constant or one builtin by what it holds.

use super::prelude::*;

pub(super) static REWRITE: Rewrite = Rewrite {
    name: "constants",
    summary: "A variable or parameter that is always the same constant or builtin is written as that.",
    example: ("g=30?g*2,g", "?30*2,30"),
    role: Role::Opens,
    reach: Reach::InPlace,
    propose: Propose::Var(propose),
};

/// A longer string is only worth moving to its one reader.
const LONGEST_COPIED: usize = 3;

fn propose(cx: &mut Cx, var: VarId) -> Option<()> {
    let usage = cx
        .usage(var)
        .filter(|usage| !usage.reads.is_empty() && matches!(cx[var].kind, VarKind::Global | VarKind::Local))?;
    let value = cx.facts().values.of_var(var);
    require(!cx.facts().values.globals_are_open() && usage.reads.iter().all(|&read| cx.is_replaceable(read)))?;
    // A lone store goes at once, so that the edit can be measured for what it is worth.
    let is_needless = |&stmt: &StmtId| {
        cx.is_ordinary(var)
            && cx.assignment(stmt).is_some_and(|(_, value)| cx.is_literal(value) || cx.as_var(value).is_some())
    };
    let store = if let [write] = usage.writes[..] { cx.stmt_of(write).filter(is_needless) } else { None };
    for &read in &usage.reads {
        match (cx.literal_of(value), value.objects.only()) {
            (Some(Expr::Str(text)), _) if cx[text].len() > LONGEST_COPIED && usage.reads.len() > 1 => return None,
            // Indexing or calling nil is an error that is better left as it is written.
            (Some(literal), _) => {
                let is_prefix = cx.parent_expr(read).is_some_and(|parent| match cx[parent] {
                    Expr::Index(first, _) | Expr::Call(first, ..) | Expr::Method(first, ..) => first == read,
                    _ => false,
                });
                require(!is_prefix || matches!(literal, Expr::Str(_)))?;
                cx.replace(read, literal)?;
            }
            (None, Some(Object::Builtin(builtin))) if value.is(Kinds::FUNCTION) && cx[var].naming == Naming::Free => {
                let builtin = cx.builtin(builtin)?;
                cx.replace_by(read, builtin)?;
            }
            _ => return None,
        }
    }
    store.map_or(Some(()), |store| cx.splice(store, &[]))
}

#[cfg(test)]
mod tests {
    use super::REWRITE;
    use crate::rewrite::testing::{applies, declines};

    #[test]
    fn follows_arguments_presets_and_aliases() {
        applies(&REWRITE, "function f(c)?c\nend f(77)f(77)", "function f(c)?77\nend f(77)f(77)");
        applies(&REWRITE, "?btn(❎)", "?btn(5)");
        applies(&REWRITE, "r=rnd?r()", "?rnd()");
    }

    #[test]
    fn needs_the_store_to_come_first() {
        declines(&REWRITE, "function f()?g\nend f()g=3f()");
    }
}
