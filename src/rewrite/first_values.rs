//! Drops an assignment that only gives a global the value that it can start with.

use super::prelude::*;
use crate::builtins;

pub(super) static NIL: Rewrite = Rewrite {
    name: "first-nil",
    summary: "A global is not set to nil before anything has set it.",
    example: ("a=nil function _draw()?a\na=1end", "function _draw()?a\na=1end"),
    role: Role::Always,
    reach: Reach::Apart,
    propose: Propose::Stmt(|cx, at| {
        let (_, value) = first_store(cx, at)?;
        require(cx.value(value).is(Kinds::NIL) && cx.is_pure(value))?;
        cx.splice(at, &[])
    }),
};

pub(super) static PRESET: Rewrite = Rewrite {
    name: "preset-glyphs",
    summary: "A global that starts as 0 to 5 or .5 takes the name of the glyph that the console presets to that.",
    example: ("n=0function _draw()n+=1?n\nend", "function _draw()⬅️+=1?⬅️\nend"),
    role: Role::Closes,
    reach: Reach::Alone,
    propose: Propose::Stmt(preset),
};

pub(super) static UNSET: Rewrite = Rewrite {
    name: "spell-out-preset",
    summary: "A glyph that is used for its preset value gets that from an assignment, which frees its name.",
    example: ("function _draw()⬅️+=1?⬅️\nend", "⬅️=0function _draw()⬅️+=1?⬅️\nend"),
    role: Role::Varies,
    reach: Reach::Alone,
    propose: Propose::Var(spell_out),
};

/// The global and the value of an assignment that runs once, before anything else touches that global.
fn first_store(cx: &Cx, at: StmtId) -> Option<(VarId, ExprId)> {
    let (var, value) = cx.definition(at).filter(|&(var, value)| {
        cx[var].kind == VarKind::Global && matches!(cx[value], Expr::Nil | Expr::Number(_) | Expr::Var(_))
    })?;
    let (block, position) = cx.place(at)?;
    require(block == Tree::ROOT && cx.is_ordinary(var) && !cx.repeats(at) && !cx.lifetime(var)?.at_start(var))?;
    require(!cx.effects_of_all(&cx[block][..position]).writes.has_var(var))?;
    Some((var, value))
}

fn preset(cx: &mut Cx, at: StmtId) -> Option<()> {
    let number = cx.numeral(cx.definition(at)?.1)?;
    let (glyph, _) = builtins::presets().find(|&(_, preset)| preset == number)?;
    let (var, _) = first_store(cx, at)?;
    let name = cx.tree.intern(&[glyph]);
    let is_taken = cx.tree.vars().any(|other| cx[other].name == name && cx[other].naming != Naming::Free);
    require(
        !is_taken
            && !cx.facts().values.globals_are_open()
            && !cx.facts().values.globals().has_field(Object::Name(name)),
    )?;
    cx.tree.set_var(var, Var { name, naming: Naming::Meant, ..cx[var] });
    cx.splice(at, &[])
}

fn spell_out(cx: &mut Cx, var: VarId) -> Option<()> {
    let number = builtins::preset(cx.tree.name(var))
        .filter(|_| cx[var].naming == Naming::Meant && cx[var].kind == VarKind::Global)?;
    require(
        !cx.usage(var)?.reads.is_empty() && !cx.facts().values.globals_are_open() && !cx.facts().values.is_exposed(var),
    )?;
    cx.tree.set_var(var, Var { naming: Naming::Free, ..cx[var] });
    let value = cx.number(number);
    let assignment = cx.set(var, value);
    cx.prepend(&[assignment])
}

#[cfg(test)]
mod tests {
    use super::{NIL, PRESET};
    use crate::rewrite::testing::declines;

    #[test]
    fn only_the_very_first_store_can_go() {
        declines(&NIL, "function f() a=1 end f() a=nil ?a");
        declines(&PRESET, "::_:: n=0 n+=rnd() ?n\nflip() goto _");
        declines(&PRESET, "n=0 n+=rnd() ?n,⬅️");
        declines(&PRESET, "?n\nn=0 ?n");
    }
}
