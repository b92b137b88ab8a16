//! Numbers the strings that only serve to tell cases apart.

use super::prelude::*;

pub(super) static REWRITE: Rewrite = Rewrite {
    name: "tags-as-numbers",
    summary: "Strings that are only stored and compared, such as the names of a game's states, become numbers.",
    example: (
        "s='menu'function _draw()if(s=='menu')s='play'\n?s=='play'\nend",
        "s=0function _draw()if(s==0)s=1\n?s==1\nend",
    ),
    role: Role::Shrinks,
    reach: Reach::Alone,
    propose: Propose::Cart(propose),
};

/// A number below this is shorter than any string.
const END: i32 = 100;

/// The two sides of `expr`, if it is `==` or `~=`.
fn sides(cx: &Cx, expr: ExprId) -> Option<[ExprId; 2]> {
    if let Expr::Binary(BinOp::Eq | BinOp::Ne, left, right) = cx[expr] { Some([left, right]) } else { None }
}

/// The comparisons that a key can reach from these places, if nothing else but tests can see it.
fn comparisons(cx: &Cx, places: &[ExprId]) -> Option<Vec<ExprId>> {
    let mut found = Vec::new();
    let is_end = |expr: ExprId| {
        let comparison = cx.parent_expr(expr).filter(|&parent| sides(cx, parent).is_some());
        found.extend(comparison);
        comparison.is_some() || cx.is_condition(expr)
    };
    cx.flows_only_to(places, is_end).then_some(found)
}

fn propose(cx: &mut Cx) -> Option<()> {
    let mut numbered: Vec<(&[ExprId], Vec<ExprId>, Fixed)> = Vec::new();
    for key in cx.tree.vars().filter(|&var| cx[var].kind == VarKind::Key && cx[var].naming == Naming::Free) {
        let places = &cx.usage(key)?.keys[..];
        let Some(reached) = comparisons(cx, places).filter(|reached| !reached.is_empty()) else { continue };
        let meets = |others: &[ExprId]| others.iter().any(|other| reached.contains(other));
        let rivals: Vec<Fixed> = numbered.iter().filter(|tag| meets(&tag.1)).map(|tag| tag.2).collect();
        let values: Vec<_> = reached
            .iter()
            .filter_map(|&comparison| sides(cx, comparison))
            .flatten()
            .map(|side| cx.value(side))
            .collect();
        let is_free = |number: &Fixed| {
            !rivals.contains(number)
                && !values.iter().any(|value| value.may_be(Kinds::NUMBER) && value.range.contains(*number))
        };
        numbered.extend((0..END).map(Fixed::from_int).find(is_free).map(|number| (places, reached, number)));
    }
    for (places, _, number) in numbered {
        places.iter().try_for_each(|&place| cx.replace(place, Expr::Number(number)))?;
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::REWRITE;
    use crate::rewrite::testing::{applies, declines};

    #[test]
    fn a_tag_differs_from_the_numbers_that_it_meets() {
        applies(&REWRITE, "p={k=btn(1) and 'none' or btn()&1} ?p.k=='none'", "p={k=btn(1) and 2 or btn()&1} ?p.k==2");
    }

    #[test]
    fn a_string_that_is_anything_more_stays() {
        declines(&REWRITE, "s=btn(1) and 'menu' or nil ?s=='menu',type(s)");
        declines(&REWRITE, "s=btn(1) and 'menu' or 'menu' ?s=='menu',({menu=1})[s]");
        declines(&REWRITE, "q={'menu'} ?count(q,'menu'),q[@0]=='menu'");
        declines(&REWRITE, "s=btn(1) and 'menu' or rnd(200) ?s=='menu'");
    }
}
