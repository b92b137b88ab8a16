//! Drops a metatable that no operation ever finds anything in.

use super::prelude::*;
use crate::analysis::TableFacts;

pub(super) static REWRITE: Rewrite = Rewrite {
    name: "idle-metatables",
    summary: "A table gets no metatable where no lookup would find anything through it.",
    example: ("c={}c.__index=c p=setmetatable({x=rnd()},c)?p.x", "c={}c.__index=c p={x=rnd()}?p.x"),
    role: Role::Opens,
    reach: Reach::Apart,
    propose: Propose::Expr(propose),
};

/// Whether every key that it has is a constant string that the analysis lists.
fn has_only_fields(table: &TableFacts) -> bool {
    table.site.is_some() && !table.has_wild_keys && table.loose_keys.is_empty()
}

/// Whether the metatables of `owner` have no handlers, and lead to no value for a key that `table` is asked for.
fn leads_nowhere(cx: &Cx, table: &TableFacts, owner: &TableFacts, depth: usize) -> bool {
    let values = &cx.facts().values;
    let is_of_no_help = |base: &TableFacts| {
        let is_found = |key| table.field(key).is_some_and(|field| field.is_read);
        has_only_fields(base)
            && base.length == 0
            && !base.is_resized
            && !base.has_items
            && !base.fields.iter().any(|field| field.is_written && is_found(field.key))
            && leads_nowhere(cx, table, base, depth + 1)
    };
    let is_idle = |meta: &TableFacts| {
        meta.fields.iter().filter(|field| field.is_written).all(|field| match field.key {
            Object::Name(name) if values.text(cx.tree, name) == b"__index" => {
                let bases = values.of_field(field);
                !bases.may_be(!(Kinds::TABLE | Kinds::NIL)) && values.tables_of(bases).all(is_of_no_help)
            }
            Object::Name(name) => !values.text(cx.tree, name).starts_with(b"__"),
            _ => true,
        })
    };
    depth < 4 && values.metatables_of(owner).all(|meta| has_only_fields(meta) && is_idle(meta))
}

fn propose(cx: &mut Cx, at: ExprId) -> Option<()> {
    let &[subject, meta] = &cx.call_of(at, Builtin::Setmetatable)?[..] else { return None };
    let facts = cx.facts();
    let is_bare = |table: &TableFacts| has_only_fields(table) && leads_nowhere(cx, table, table, 0);
    require(
        !facts.calls.uses(Builtin::Getmetatable)
            && cx.value(subject).is(Kinds::TABLE)
            && cx.value(meta).is(Kinds::TABLE)
            && cx.is_pure(meta)
            && facts.values.tables_of(cx.value(subject)).all(is_bare),
    )?;
    let stmt = cx.stmt_of(at)?;
    if cx.stmt_call(stmt) == Some(at) {
        let rest = cx.residue(subject)?;
        return cx.splice(stmt, &rest);
    }
    cx.replace_by(at, subject)
}

#[cfg(test)]
mod tests {
    use super::REWRITE;
    use crate::rewrite::testing::declines;

    #[test]
    fn a_metatable_that_can_answer_stays() {
        declines(&REWRITE, "c={['1,']=7} p=setmetatable({},{__index=c}) ?p[(@0+1)..',']");
        declines(&REWRITE, "c={y=1} c.__index=c p=setmetatable({},c) ?p.y");
        declines(&REWRITE, "p=setmetatable({},{__index={7}}) ?p[1]");
        declines(&REWRITE, "p=setmetatable({},{__index=rnd}) ?p.y");
        declines(&REWRITE, "p=setmetatable({},{__len=rnd}) ?#p");
        declines(&REWRITE, "c={} p=setmetatable({},c) ?getmetatable(p)==c");
    }
}
