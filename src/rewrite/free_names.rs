//! Frees the names of globals, and of builtins that the cart uses as its own variables.

use super::prelude::*;
use crate::builtins;

pub(super) static REWRITE: Rewrite = Rewrite {
    name: "free-names",
    summary: "A global whose name means nothing to the console can take any other, and so can one that hides a builtin.",
    example: ("time=t()?time", "time=t()?time"),
    role: Role::Always,
    reach: Reach::Apart,
    propose: Propose::Var(propose),
};

fn propose(cx: &mut Cx, var: VarId) -> Option<()> {
    let (old, values) = (cx[var], &cx.facts().values);
    require(old.naming == Naming::Meant && !values.globals_are_open() && !values.is_exposed(var))?;
    let (name, usage) = (cx.tree.name(var), cx.usage(var)?);
    let starts_as_nil = Builtin::from_name(name).is_none() && builtins::preset(name).is_none();
    require(starts_as_nil || !usage.writes.is_empty() && !cx.lifetime(var)?.at_start(var))?;
    // The console's own locals can be seen under another `_ENV`, and globals cannot.
    for &expr in usage.reads.iter().chain(&usage.writes) {
        require(cx.allows_globals(cx.stmt_of(expr)?))?;
    }
    cx.tree.set_var(var, Var { kind: VarKind::Global, naming: Naming::Free, ..old });
    Some(())
}

#[cfg(test)]
mod tests {
    use super::REWRITE;
    use crate::rewrite::testing::declines_raw;

    #[test]
    fn keeps_names_that_something_depends_on() {
        declines_raw(&REWRITE, "flr=flr");
        declines_raw(&REWRITE, "⬅️+=1");
        declines_raw(&REWRITE, "a=1 printh(_ENV.a)");
        declines_raw(&REWRITE, "a=1 printh(_ENV[chr(97)])");
    }
}
