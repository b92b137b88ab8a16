//! Replaces a small constant table by formulas of the positions that it is read at.

use super::{Chain, members, through};
use crate::rewrite::data_strings::{items, only_definition};
use crate::rewrite::prelude::*;

pub(in crate::rewrite) static TABLE: Rewrite = Rewrite {
    name: "table-as-formulas",
    summary: "A constant list of numbers, or of rows of them, goes where a formula can be found for each read.",
    example: ("q={0,2,1,1}for i=1,4do?q[i]\nend", "for i=1,4do?4\\i&3\nend"),
    role: Role::Hunts,
    reach: Reach::Alone,
    propose: Propose::Var(propose),
};

/// With more items or reads than this, formulas are too rare or too long.
const MOST_ITEMS: usize = 16;
const MOST_READS: usize = 6;

/// The number that a row has under a constant key.
fn cell(cx: &Cx, row: ExprId, key: ExprId) -> Option<Fixed> {
    let Expr::Table(fields) = cx[row] else { return None };
    let value = match items(cx, row) {
        Some(items) => *items.get(usize::try_from(cx.integer(key)? - 1).ok()?)?,
        None => {
            require(cx[fields].iter().all(|field| field.key.is_some_and(|key| cx.is_literal(key))))?;
            cx[fields].iter().rfind(|field| field.key.is_some_and(|other| cx.same(key, other)))?.value
        }
    };
    cx.numeral(value)
}

/// The whole access that a read of the list starts, its position, and the formula for it.
fn formula(cx: &Cx, rows: &[ExprId], read: ExprId) -> Option<(ExprId, ExprId, Chain)> {
    let index = |object: ExprId| {
        let access = cx.parent_expr(object).filter(|&access| !cx.is_target(access))?;
        let Expr::Index(indexed, key) = cx[access] else { return None };
        (indexed == object && !cx.own_effects(access).fails_visibly).then_some((access, key))
    };
    let (item, position) = index(read)?;
    let column = if cx.numeral(rows[0]).is_some() { None } else { Some(index(item)?) };
    let pair = |member: Fixed| {
        let row = *rows.get(usize::try_from(member.to_int() - 1).ok()?).filter(|_| member.is_int())?;
        Some((member, column.map_or(cx.numeral(row), |(_, key)| cell(cx, row, key))?))
    };
    let pairs = members(cx, position)?.into_iter().map(pair).collect::<Option<Vec<_>>>()?;
    Some((column.map_or(item, |(access, _)| access), position, through(cx, pairs.into_iter())?))
}

fn propose(cx: &mut Cx, var: VarId) -> Option<()> {
    let (definition, table) = only_definition(cx, var)?;
    let (rows, reads) = (items(cx, table)?, &cx.usage(var)?.reads);
    require((2..=MOST_ITEMS).contains(&rows.len()) && reads.len() <= MOST_READS && cx.is_pure(table))?;
    let formulas = reads.iter().map(|&read| formula(cx, &rows, read)).collect::<Option<Vec<_>>>()?;
    require(formulas.iter().all(|&(_, position, _)| !cx.mentions(position, var)))?;
    for (access, position, chain) in formulas {
        let value = chain.of(cx, position);
        cx.replace_by(access, value)?;
    }
    cx.splice(definition, &[])
}

#[cfg(test)]
mod tests {
    use super::TABLE;
    use crate::rewrite::testing::{applies, declines};

    #[test]
    fn each_column_has_its_own() {
        applies(
            &TABLE,
            "q={{x=2,y=1},{x=4,y=2},{x=6,y=4}} for i=1,3 do ?q[i].x,q[i].y\nend",
            "for i=1,3 do ?i*2,i*4\\3\nend",
        );
    }

    #[test]
    fn the_table_must_be_constant_and_read_within_its_bounds() {
        declines(&TABLE, "q={2,4,6} for i=1,4 do ?q[i]\nend");
        declines(&TABLE, "q={2,4,6} for i=1,3 do ?q[i]\nq[2]=1 end");
        declines(&TABLE, "q={{2},{4}} for i=1,2 do r=q[i] ?q[i][1]\nr[1]=9 end");
    }
}
