//! Turns a table that only one variable ever holds into a variable for each field.

use super::prelude::*;

pub(super) static REWRITE: Rewrite = Rewrite {
    name: "table-to-variables",
    summary: "A table that is reached through one variable and constant keys becomes a variable for each key.",
    example: ("p={x=rnd(),y=2}p.y+=p.x?p.y", "x,y=rnd(),2y+=x?y"),
    role: Role::Opens,
    reach: Reach::Moves,
    propose: Propose::Var(propose),
};

pub(super) static FUNCTIONS: Rewrite = Rewrite {
    name: "field-to-global",
    summary: "A field that only ever holds one function, or is only ever in one table, becomes a global.",
    example: ("p={}function p:f()?self\nend p:f()", "p={}function f(self)?self\nend f(p)"),
    role: Role::Shrinks,
    reach: Reach::Moves,
    propose: Propose::Var(field_to_global),
};

fn propose(cx: &mut Cx, var: VarId) -> Option<()> {
    let usage = cx.usage(var).filter(|usage| cx.is_ordinary(var) && !usage.reads.is_empty())?;
    let declaration = match usage.declaration {
        Some((Node::Stmt(stmt), _)) if matches!(cx[stmt], Stmt::Local(vars, _) if vars.len() == 1) => Some(stmt),
        None => None,
        _ => return None,
    };
    let mut keys: Vec<Expr> = Vec::new();
    let mut slot =
        |key: Expr| keys.iter().position(|&known| known == key).unwrap_or_else(|| (keys.len(), keys.push(key)).0);
    let is_constant = |key| matches!(cx[key], Expr::Str(_) | Expr::Key(_) | Expr::Number(_));
    let mut accesses = Vec::new();
    for &read in &usage.reads {
        let access = cx.parent_expr(read)?;
        let Expr::Index(object, key) = cx[access] else { return None };
        let stmt = cx.stmt_of(read)?;
        require(
            object == read
                && is_constant(key)
                && !cx.own_effects(access).fails_visibly
                && (declaration.is_some() || cx.allows_globals(stmt)),
        )?;
        // An assignment finds its table before it evaluates its values, and those must not replace the table.
        require(!cx.is_target(access) || !cx.effects(stmt).writes.has_var(var))?;
        require(declaration.is_none() || !usage.captured || !cx.calls_functions(stmt))?;
        accesses.push((access, slot(cx[key])));
    }
    let mut makers = Vec::new();
    for stmt in usage.writes.iter().map(|&write| cx.stmt_of(write)).chain(declaration.map(Some)) {
        let stmt = stmt?;
        if matches!(cx[stmt], Stmt::Local(_, values) if values.is_empty()) {
            makers.push((stmt, Vec::new()));
            continue;
        }
        let Expr::Table(fields) = cx[cx.definition(stmt)?.1] else { return None };
        let (mut position, mut given) = (0, Vec::new());
        for field in &cx[fields] {
            require(field.key.is_none_or(is_constant) && cx[field.value].results() != Some(Results::All))?;
            position += i32::from(field.key.is_none());
            let slot = slot(field.key.map_or(Expr::Number(Fixed::from_int(position)), |key| cx[key]));
            require(given.iter().all(|&(other, _)| other != slot))?;
            given.push((slot, field.value));
        }
        makers.push((stmt, given));
    }
    require(!makers.is_empty() && keys.len() <= if declaration.is_some() { 12 } else { 60 })?;
    let mut kept_fields = cx.tree.vars().filter(|&var| cx[var].kind == VarKind::Key && cx[var].naming == Naming::Kept);
    require(kept_fields.all(|field| !keys.contains(&Expr::Str(cx[field].name))))?;

    let kind = cx[var].kind;
    let mut part =
        |key: Expr| if let Expr::Key(key) = key { cx.tree.add_var(Var { kind, ..cx[key] }) } else { cx.new_var(kind) };
    let parts: Vec<VarId> = keys.into_iter().map(&mut part).collect();
    accesses.into_iter().try_for_each(|(access, slot)| cx.replace(access, Expr::Var(parts[slot])))?;
    for (stmt, given) in makers {
        let missing = (0..parts.len()).filter(|&slot| given.iter().all(|&(other, _)| other != slot));
        let vars: Vec<VarId> = given.iter().map(|&(slot, _)| slot).chain(missing).map(|slot| parts[slot]).collect();
        let mut values: Vec<ExprId> = given.iter().map(|&(_, value)| value).collect();
        let new = if declaration == Some(stmt) {
            Stmt::Local(cx.list(&vars), cx.list(&values))
        } else {
            values.resize_with(values.len().max(1), || cx.expr(Expr::Nil));
            let targets: Vec<ExprId> = vars.into_iter().map(|var| cx.var(var)).collect();
            Stmt::Assign(cx.list(&targets), cx.list(&values))
        };
        cx.replace_stmt(stmt, new)?;
    }
    Some(())
}

/// Whether a place in the code makes at most one table in a run.
fn runs_once(cx: &Cx, site: ExprId) -> bool {
    cx.stmt_of(site).is_some_and(|stmt| cx.func_of(stmt) == Some(Tree::MAIN) && !cx.repeats(stmt))
}

fn field_to_global(cx: &mut Cx, key: VarId) -> Option<()> {
    let usage = cx.usage(key).filter(|usage| cx[key].kind == VarKind::Key && !usage.keys.is_empty())?;
    let values = &cx.facts().values;
    let holders: Vec<_> = values.tables().iter().filter(|table| table.has_field(Object::Key(key))).collect();
    require(holders.iter().all(|table| {
        table.hides_its_keys()
            || table.is_metatable && !table.is_iterated && !table.has_wild_keys && table.loose_keys.is_empty()
    }))?;
    let (mut reads, mut stores, mut fields) = (Vec::new(), Vec::new(), Vec::new());
    for &spelt in &usage.keys {
        let (access, stmt) = (cx.parent_expr(spelt).filter(|_| cx.is_spelt_as_name(spelt))?, cx.stmt_of(spelt)?);
        require(cx.allows_globals(stmt))?;
        match cx[access] {
            Expr::Table(_) => fields.push((access, spelt)),
            Expr::Index(object, _) | Expr::Method(object, ..) => {
                let is_method = matches!(cx[access], Expr::Method(..));
                require(
                    is_method || cx.is_pure(object) && cx.facts().values.callees(access.into()) == Default::default(),
                )?;
                require(
                    !cx.facts().calls.is_guarded(cx.func_of(stmt)?)
                        || cx.value(object).is(Kinds::TABLE) && holders.len() == 1,
                )?;
                if !is_method && cx.is_target(access) { &mut stores } else { &mut reads }.push(access);
            }
            _ => return None,
        }
    }
    let is_one_table =
        matches!(holders[..], [table] if table.meta.is_empty() && table.site.is_some_and(|site| runs_once(cx, site)));
    if !is_one_table {
        // Every read is a call that can only find the one function, which is the same wherever it is made.
        let function = match (&stores[..], &fields[..]) {
            (&[store], []) => cx.assignment(cx.stmt_of(store)?)?.1,
            ([], &[(table, spelt)]) => field_value(cx, table, spelt)?,
            _ => return None,
        };
        let Expr::Function(func) = cx[function] else { return None };
        let is_call = |&read: &ExprId| {
            let call = if matches!(cx[read], Expr::Method(..)) {
                Some(read)
            } else {
                cx.parent_expr(read).filter(|&call| matches!(cx[call], Expr::Call(callee, ..) if callee == read))
            };
            call.is_some_and(|call| cx.callee(call) == Some(func))
        };
        let shape = &cx.facts().shape;
        cx.untouched(function)?;
        let is_closed = |expr| {
            cx.as_var(expr).is_none_or(|var| {
                shape.is_single(var)
                    || shape
                        .usage(var)
                        .declaration
                        .is_some_and(|(node, _)| cx.tree.any(function, |inner| inner == node))
            })
        };
        require(reads.iter().all(is_call) && cx.exprs_in(function).into_iter().all(is_closed))?;
    }
    let global = cx.tree.add_var(Var { kind: VarKind::Global, ..cx[key] });
    let mut definitions = Vec::new();
    for (table, spelt) in fields {
        let (stmt, value) = (cx.stmt_of(table)?, field_value(cx, table, spelt)?);
        require(matches!(cx[value], Expr::Function(_)) || cx.can_hurry(value, &cx.path_in_stmt(value)?))?;
        definitions.push((table, spelt, stmt, value));
    }
    for (table, spelt, stmt, value) in definitions {
        let Expr::Table(fields) = cx[table] else { return None };
        let rest: Vec<Field> = cx[fields].iter().copied().filter(|field| field.key != Some(spelt)).collect();
        require(
            rest.last().is_none_or(|last| {
                last.key.is_some() || cx[last.value].results().is_none_or(|results| results != Results::All)
            }) || cx[fields].last()?.key != Some(spelt),
        )?;
        let (rest, definition) = (cx.list(&rest), cx.set(global, value));
        cx.insert_before(stmt, &[definition])?;
        cx.replace(table, Expr::Table(rest))?;
    }
    for access in reads.into_iter().chain(stores) {
        let new = match cx[access] {
            Expr::Method(object, _, args, results) => {
                Expr::Call(cx.var(global), cx.list(&[&[object], &cx[args]].concat()), results)
            }
            _ => Expr::Var(global),
        };
        cx.replace(access, new)?;
    }
    Some(())
}

fn field_value(cx: &Cx, table: ExprId, key: ExprId) -> Option<ExprId> {
    let Expr::Table(fields) = cx[table] else { return None };
    cx[fields].iter().find(|field| field.key == Some(key)).map(|field| field.value)
}

#[cfg(test)]
mod tests {
    use super::{FUNCTIONS, REWRITE};
    use crate::rewrite::testing::{applies, declines};

    #[test]
    fn a_new_table_resets_the_fields_that_it_lacks() {
        applies(&REWRITE, "for i=1,2 do p={x=i} ?p.y\np.y=p.x end", "for i=1,2 do x,y=i ?y\ny=x end");
    }

    #[test]
    fn a_table_that_escapes_stays() {
        declines(&REWRITE, "p={x=1} q={p} q[1].x=2 ?p.x,#q");
        declines(&REWRITE, "p={1,2} ?p[rnd(2)\\1+1]");
        declines(&REWRITE, "p={x=1} function f() p={x=2} return 3 end p.x=f() ?p.x");
        declines(&FUNCTIONS, "function new(n) return {f=function() ?n\nend} end a=new(1) b=new(2) a.f()");
    }
}
