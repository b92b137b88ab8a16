//! Turns field names whose text nothing can see into keys that may be renamed.

use rustc_hash::{FxHashMap, FxHashSet};

use super::prelude::*;
use crate::analysis::Set;
use crate::builtins::{CALLBACKS, RESERVED};

pub(super) static REWRITE: Rewrite = Rewrite {
    name: "free-keys",
    summary: "A field whose name is never shown, cut up or computed can take any other name.",
    example: ("p={speed=rnd()}?p.speed", "p={speed=rnd()}?p.speed"),
    role: Role::Always,
    reach: Reach::Alone,
    propose: Propose::Cart(propose),
};

fn propose(cx: &mut Cx) -> Option<()> {
    let values = &cx.facts().values;
    let members = |sets: &mut dyn Iterator<Item = Set>| -> FxHashSet<Object> {
        sets.flat_map(|set| values.members(set)).collect()
    };
    let observed = members(&mut values.observed.iter().copied());
    // A string that is used as a key, or compared with one that is, is renamed along with the field.
    let mut tied = members(&mut values.keyed.iter().copied());
    tied.extend(members(&mut values.compared.iter().flat_map(|&(a, b)| [a, b])));
    let mut fixed: FxHashSet<StrId> = cx
        .tree
        .vars()
        .filter(|&var| cx[var].kind == VarKind::Key && cx[var].naming == Naming::Kept)
        .map(|var| cx[var].name)
        .collect();
    for table in values.tables().iter().filter(|table| table.has_wild_keys || table.site.is_none()) {
        let keys = table
            .fields
            .iter()
            .map(|field| field.key)
            .chain(values.members(table.loose_keys).filter_map(Object::field));
        fixed.extend(keys.filter_map(|key| if let Object::Name(name) = key { Some(name) } else { None }));
    }
    let fields: FxHashSet<Object> =
        values.tables().iter().flat_map(|table| &table.fields).map(|field| field.key).collect();

    let mut keys = FxHashMap::default();
    for &node in &cx.facts().shape.nodes {
        let Node::Expr(expr) = node else { continue };
        let Expr::Str(text) = cx[expr] else { continue };
        let (name, string, spelt) = (Object::Name(text), Object::Text(text), &cx[text]);
        let is_the_consoles =
            spelt.starts_with(b"__") || CALLBACKS.iter().chain(&RESERVED).any(|name| name.as_bytes() == spelt);
        let is_seen = observed.contains(&name) || tied.contains(&string) && observed.contains(&string);
        // Code that never runs has no values, but must name its fields as the rest does.
        let is_renamed = match values.of(expr).objects.only() {
            Some(Object::Text(_)) => tied.contains(&string) && (fields.contains(&name) || spelt.len() > 1),
            _ => cx.is_spelt_as_name(expr),
        };
        if is_renamed && !is_seen && !is_the_consoles && !fixed.contains(&text) && lexer::is_name(spelt) {
            let key = *keys
                .entry(text)
                .or_insert_with(|| cx.tree.add_var(Var { name: text, kind: VarKind::Key, naming: Naming::Free }));
            cx.tree.set_expr(expr, Expr::Key(key), cx.tree.expr_note(expr));
        }
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::REWRITE;
    use crate::rewrite::testing::declines_raw;

    #[test]
    fn keeps_names_that_can_be_seen_or_made() {
        declines_raw(&REWRITE, "for k in pairs{speed=1} do printh(k) end");
        declines_raw(&REWRITE, "p={speed=1} printh(p['sp'..sub('eed',rnd())])");
        declines_raw(&REWRITE, "p={speed=1} printh(p[split'speed,'[1]])");
        declines_raw(&REWRITE, "k='speed' p={speed=1} printh(k..p[k])");
        declines_raw(&REWRITE, "setmetatable({},{__call=printh})()");
        declines_raw(&REWRITE, "printh(pack(1).n)");
        declines_raw(&REWRITE, "--@keep-names *.speed\np={speed=1} printh(p.speed)");
    }
}
