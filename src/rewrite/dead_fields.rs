//! Removes fields that nothing reads.

use super::prelude::*;
use crate::analysis::TableFacts;

pub(super) static REWRITE: Rewrite = Rewrite {
    name: "dead-fields",
    summary: "A field that is never read from the tables that get it is not stored, and nor is a first nil.",
    example: ("p={x=1,y=rnd()}?p.y", "p={y=rnd()}?p.y"),
    role: Role::Always,
    reach: Reach::InPlace,
    propose: Propose::Expr(propose),
};

pub(super) static ITEMS: Rewrite = Rewrite {
    name: "dead-items",
    summary: "The last items of a constructor go, where its table is only indexed by other constants.",
    example: ("p={rnd(),2,3}?p[1]", "p={rnd()}?p[1]"),
    role: Role::Shrinks,
    reach: Reach::Alone,
    propose: Propose::Expr(items),
};

fn items(cx: &mut Cx, at: ExprId) -> Option<()> {
    let Expr::Table(fields) = cx[at] else { return None };
    let mut count = cx[fields].iter().filter(|field| field.key.is_none()).count() as i32;
    let table = cx.facts().values.tables_of(cx.value(at)).next()?;
    require(count > 0 && !table.has_items && table.hides_its_keys() && table.meta.is_empty())?;
    let key = |&access: &ExprId| match cx[access] {
        Expr::Index(_, key) | Expr::Method(_, key, ..) => cx.is_literal(key).then_some(key),
        _ => None,
    };
    let keys = cx.accesses_of(table.index)?.iter().map(key).collect::<Option<Vec<_>>>()?;
    let (needed, mut fields) =
        (keys.into_iter().filter_map(|key| cx.integer(key)).max().unwrap_or(0), cx[fields].to_vec());
    require(count > needed && fields.iter().all(|field| field.key.is_none_or(|key| cx.tree.text(key).is_some())))?;
    while let Some(last) = fields.iter().rposition(|field| field.key.is_none()).filter(|_| count > needed) {
        require(cx.is_pure(fields.remove(last).value))?;
        count -= 1;
    }
    let fields = cx.list(&fields);
    cx.replace(at, Expr::Table(fields))
}

fn is_unread(cx: &Cx, table: &TableFacts, key: ExprId) -> bool {
    let field = cx.value(key).objects.only().and_then(Object::field).filter(|_| cx.tree.text(key).is_some());
    let is_the_consoles = cx.tree.text(key).is_some_and(|name| name.starts_with(b"__"));
    !is_the_consoles
        && table.site.is_some()
        && field.and_then(|field| table.field(field)).is_some_and(|field| !field.is_read)
}

fn propose(cx: &mut Cx, at: ExprId) -> Option<()> {
    let values = &cx.facts().values;
    match cx[at] {
        Expr::Table(fields) => {
            let table = values.tables_of(cx.value(at)).next()?;
            let is_only = |key| {
                cx[fields]
                    .iter()
                    .filter_map(|field| field.key)
                    .all(|other| other == key || cx.is_literal(other) && !cx.same(key, other))
            };
            let is_dead = |field: &Field| {
                field.key.is_some_and(|key| {
                    is_unread(cx, table, key) && cx.is_pure(field.value)
                        || cx[field.value] == Expr::Nil
                            && cx.tree.text(key).is_some()
                            && !table.is_iterated
                            && is_only(key)
                })
            };
            let kept: Vec<Field> = cx[fields].iter().copied().filter(|field| !is_dead(field)).collect();
            require(kept.len() < fields.len())?;
            let kept = cx.list(&kept);
            cx.replace(at, Expr::Table(kept))
        }
        Expr::Index(object, key) => {
            let stmt = cx.stmt_of(at)?;
            let (_, value) = cx.assignment(stmt).filter(|&(target, _)| target == at)?;
            let mut tables = values.tables_of(cx.value(object)).peekable();
            require(tables.peek().is_some() && tables.all(|table| table.meta.is_empty() && is_unread(cx, table, key)))?;
            require(!cx.effects(stmt).fails_visibly)?;
            let effects = cx.residues(&[object, value])?;
            cx.splice(stmt, &effects)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::{ITEMS, REWRITE};
    use crate::rewrite::testing::{applies, declines};

    #[test]
    fn goes_by_table_not_by_name() {
        applies(&REWRITE, "p={}q={x=1}p.x=rnd()?q.x", "p={}q={x=1}rnd()?q.x");
    }

    #[test]
    fn keeps_fields_that_can_be_found_without_their_name() {
        declines(&REWRITE, "for k,v in pairs{x=1} do ?v\nend");
        declines(&REWRITE, "p={x=1}?p[chr(120)]");
        declines(&ITEMS, "p={1,2}?p[1],#p");
        declines(&ITEMS, "p={1,2}?p[1],unpack(p)");
        declines(&ITEMS, "p={1,2}?rawget(p,2)");
        declines(&ITEMS, "p={1,2}?setmetatable({},{__index=p})[2]");
        declines(&ITEMS, "p={1,rnd()}?p[1],rnd()");
        declines(&REWRITE, "p=setmetatable({x=1},{__newindex=function() ?1\nend}) p.x=2");
    }
}
