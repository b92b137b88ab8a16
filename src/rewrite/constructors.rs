//! Reshapes tables: fields set later join the constructor, and short lists and records turn into each other.

use rustc_hash::FxHashSet;

use super::prelude::*;
use crate::analysis::TableFacts;

pub(super) static REWRITE: Rewrite = Rewrite {
    name: "fill-constructor",
    summary: "A field that is set just after its table is made goes into the constructor.",
    example: ("p={}p.x=rnd()q={p}?q[1].x", "p={x=rnd()}q={p}?q[1].x"),
    role: Role::Shrinks,
    reach: Reach::Moves,
    propose: Propose::Stmt(propose),
};

pub(super) static KEYS: Rewrite = Rewrite {
    name: "positions-and-names",
    summary: "Tables that are only indexed by constants switch between positions and names, whichever is shorter.",
    example: ("p=rnd{{1,2},{3,4}}?p[1],p[2]", "p=rnd{{n=1,e=2},{n=3,e=4}}?p.n,p.e"),
    role: Role::Shrinks,
    reach: Reach::Alone,
    propose: Propose::Expr(switch_keys),
};

pub(super) static POSITIONS: Rewrite = Rewrite {
    name: "drop-positions",
    summary: "The keys 1, 2, 3 and so on go from a constructor, where no walk or length can tell.",
    example: ("q={[1]=4,[2]=5}?q[@0]", "q={4,5}?q[@0]"),
    role: Role::Shrinks,
    reach: Reach::Alone,
    propose: Propose::Expr(drop_positions),
};

/// How many assignments may store in a table other than by name, if nothing else can leave a gap in it.
fn item_stores(cx: &Cx, table: &TableFacts) -> Option<usize> {
    let stores_item = |&&access: &&ExprId| {
        cx.is_target(access) && !matches!(cx[access], Expr::Index(_, key) if cx.tree.text(key).is_some())
    };
    require(!table.is_shifted && !cx.facts().calls.uses(Builtin::Rawset))?;
    Some(cx.accesses_of(table.index)?.iter().filter(stores_item).count())
}

/// Whether the list that `at` makes with this many items may be made with more. With gaps, its length and its order
/// depend on how it was made.
fn can_start_longer(cx: &Cx, at: StmtId, list: ExprId, items: i32) -> bool {
    let appends = |(stmt, position): (StmtId, i32)| {
        let (target, value) = cx.assignment(stmt)?;
        let Expr::Index(object, key) = cx[target] else { return None };
        require(cx.same(object, list) && cx.integer(key) == Some(position) && !cx.value(value).may_be(Kinds::NIL))
    };
    let run = || std::iter::successors(cx.next(at), |&stmt| cx.next(stmt)).zip(items + 1..).map_while(appends).count();
    cx.facts().values.tables_of(cx.value(list)).all(|table| {
        !table.is_irregular
            || !table.is_measured && !table.is_iterated
            || cx.unedited().and_then(|()| item_stores(cx, table)) == Some(run())
    })
}

fn propose(cx: &mut Cx, at: StmtId) -> Option<()> {
    let table = cx.definition(at).map(|(_, value)| value).or_else(|| Some(cx.assignment(at)?.1))?;
    let Expr::Table(fields) = cx[table] else { return None };
    let (next, mut fields) = (cx.next(at)?, cx[fields].to_vec());
    require(fields.last().is_none_or(|last| cx[last.value].results() != Some(Results::All)))?;
    let positions = fields.iter().filter(|field| field.key.is_none()).count() as i32;
    let is_list = fields.iter().all(|field| {
        field.key.is_none_or(|key| cx.tree.text(key).is_some()) && !cx.value(field.value).may_be(Kinds::NIL)
    });
    let (object, key, value) = match cx.assignment(next) {
        Some((target, value)) => match cx[target] {
            Expr::Index(object, key)
                if is_list && cx.integer(key) == Some(positions + 1) && !cx.value(value).may_be(Kinds::NIL) =>
            {
                (object, None, value)
            }
            Expr::Index(object, key) if cx.tree.text(key).is_some() => (object, Some(key), value),
            _ => return None,
        },
        None => match *cx.call_of(cx.stmt_call(next)?, Builtin::Add)? {
            [object, value] if is_list && !cx.value(value).may_be(Kinds::NIL) => (object, None, value),
            _ => return None,
        },
    };
    require(key.is_some() || can_start_longer(cx, at, object, positions))?;
    let effects = cx.effects(value);
    cx.value_stored(at, object, &effects).filter(|_| !effects.fails_visibly && !effects.hangs)?;
    require(key.is_none_or(|key| {
        fields.iter().filter_map(|field| field.key).all(|other| cx.is_literal(other) && !cx.same(key, other))
    }))?;
    require(cx.tree.declared(at.into()).iter().all(|&var| !cx.mentions(value, var)))?;
    fields.push(Field { key, value });
    let fields = cx.list(&fields);
    cx.splice(next, &[])?;
    cx.replace(table, Expr::Table(fields))
}

fn drop_positions(cx: &mut Cx, at: ExprId) -> Option<()> {
    let Expr::Table(fields) = cx[at] else { return None };
    require(cx[fields].iter().all(|field| field.key.is_some_and(|key| cx.is_literal(key))))?;
    let (mut fields, mut count, mut is_gapless) = (cx[fields].to_vec(), 0, true);
    for field in &mut fields {
        match field.key.and_then(|key| cx.integer(key)) {
            Some(position) if position == count + 1 => {
                is_gapless &= !cx.value(field.value).may_be(Kinds::NIL);
                (field.key, count) = (None, position);
            }
            Some(1..) => return None,
            _ => {}
        }
    }
    // Positions are stored apart from other keys, which shows in the order of a walk and in the length of a list with gaps.
    let table = cx.facts().values.tables_of(cx.value(at)).next().filter(|table| count > 0 && !table.is_iterated)?;
    require(!table.is_metatable && (!table.is_measured || is_gapless && item_stores(cx, table) == Some(0)))?;
    let fields = cx.list(&fields);
    cx.replace(at, Expr::Table(fields))
}

fn switch_keys(cx: &mut Cx, at: ExprId) -> Option<()> {
    let Expr::Table(fields) = cx[at] else { return None };
    let (facts, to_names) = (cx.facts(), cx[fields].first()?.key.is_none());
    let first = facts.values.tables_of(cx.value(at)).next().filter(|table| !table.has_items && fields.len() <= 9)?;
    // The tables that are indexed alike must switch together.
    let (mut group, mut accesses, mut done) = (vec![first], Vec::new(), 0);
    let (mut tables_met, mut accesses_met) = (FxHashSet::from_iter([first.index]), FxHashSet::default());
    while let Some(&table) = group.get(done) {
        done += 1;
        require(table.hides_its_keys() && !table.has_items && table.meta.is_empty() && table.site? >= at)?;
        for &access in cx.accesses_of(table.index)?.iter().filter(|&&access| accesses_met.insert(access)) {
            let (Expr::Index(object, key) | Expr::Method(object, key, ..)) = cx[access] else { return None };
            let value = cx.value(object);
            require(!value.may_be(Kinds::STRING) && cx.tree.bare_key(access).is_none())?;
            accesses.push((access, key));
            group.extend(facts.values.tables_of(value).filter(|other| tables_met.insert(other.index)));
        }
    }
    let makers = group.iter().map(|table| {
        if let Expr::Table(fields) = cx[table.site?] { Some((table.site?, cx[fields].to_vec())) } else { None }
    });
    let makers = makers.collect::<Option<Vec<_>>>()?;
    require(makers.iter().flat_map(|(_, fields)| fields).all(|field| {
        cx[field.value].results() != Some(Results::All) && field.key.is_none_or(|key| matches!(cx[key], Expr::Key(_)))
    }))?;
    require(accesses.iter().all(|&(_, key)| matches!(cx[key], Expr::Key(_) | Expr::Number(_))))?;
    if to_names { name_positions(cx, makers, &accesses) } else { number_names(cx, makers, &accesses) }
}

fn name_positions(cx: &mut Cx, makers: Vec<(ExprId, Vec<Field>)>, accesses: &[(ExprId, ExprId)]) -> Option<()> {
    let mut names: Vec<(Fixed, VarId)> = Vec::new();
    let mut name = |cx: &mut Cx, position: Fixed| {
        if !names.iter().any(|&(known, _)| known == position) {
            names.push((position, cx.new_var(VarKind::Key)));
        }
        names.iter().find(|&&(known, _)| known == position).map(|&(_, key)| Expr::Key(key))
    };
    for (site, mut fields) in makers {
        for (position, field) in (1..).zip(fields.iter_mut().filter(|field| field.key.is_none())) {
            let key = name(cx, Fixed::from_int(position))?;
            field.key = Some(cx.expr(key));
        }
        let fields = cx.list(&fields);
        cx.replace(site, Expr::Table(fields))?;
    }
    for &(_, key) in accesses {
        if let Some(position) = cx.numeral(key) {
            let named = name(cx, position)?;
            cx.replace(key, named)?;
        }
    }
    Some(())
}

/// The names that every constructor starts with, in one order, become positions.
fn number_names(cx: &mut Cx, makers: Vec<(ExprId, Vec<Field>)>, accesses: &[(ExprId, ExprId)]) -> Option<()> {
    require(
        makers.iter().flat_map(|(_, fields)| fields).all(|field| field.key.is_some())
            && accesses.iter().all(|&(_, key)| cx.numeral(key).is_none()),
    )?;
    let spelt = |cx: &Cx, key: Expr| {
        makers
            .iter()
            .flat_map(|(_, fields)| fields)
            .filter(|field| field.key.is_some_and(|other| cx[other] == key))
            .count()
    };
    let pays = |cx: &Cx, key: Expr| {
        let uses: Vec<ExprId> =
            accesses.iter().filter(|&&(_, other)| cx[other] == key).map(|&(access, _)| access).collect();
        let is_spelt = |var| cx.usage(var).is_some_and(|usage| usage.keys.iter().all(|&key| cx.is_spelt_as_name(key)));
        let is_computed = matches!(key, Expr::Key(var) if !is_spelt(var));
        !is_computed
            && spelt(cx, key) == makers.len()
            && uses.len() < 2 * makers.len()
            && uses.iter().all(|&access| matches!(cx[access], Expr::Index(..)))
    };
    let keys: Vec<Expr> =
        makers[0].1.iter().filter_map(|field| field.key).map(|key| cx[key]).filter(|&key| pays(cx, key)).collect();
    for (_, fields) in &makers {
        let order = fields.iter().filter_map(|field| field.key).map(|key| cx[key]).filter(|key| keys.contains(key));
        require(!keys.is_empty() && order.eq(keys.iter().copied()))?;
    }
    for (site, mut fields) in makers {
        fields.iter_mut().for_each(|field| field.key = field.key.filter(|&key| !keys.contains(&cx[key])));
        let fields = cx.list(&fields);
        cx.replace(site, Expr::Table(fields))?;
    }
    for &(_, key) in accesses {
        if let Some(position) = keys.iter().position(|&known| known == cx[key]) {
            cx.replace(key, Expr::Number(Fixed::from_int(position as i32 + 1)))?;
        }
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::{KEYS, POSITIONS, REWRITE};
    use crate::rewrite::testing::{applies, declines};

    #[test]
    fn a_table_in_a_slot_is_filled_while_the_slot_stays_the_same() {
        applies(
            &REWRITE,
            "q={} for i=1,2 do q[i]={} q[i].x=rnd() end ?q[1].x",
            "q={} for i=1,2 do q[i]={x=rnd()} end ?q[1].x",
        );
        declines(&REWRITE, "q=split'0' q[1]={} q[1].x=type(q[1]) ?q[1].x");
        declines(&REWRITE, "p={} ?1\np.n=p p.n.n={n={}} p.n.n.x=1 ?p.n.x");
        declines(&REWRITE, "q={{},{}} q[rnd(2)\\1+1]={} q[rnd(2)\\1+1].x=1 ?q[1].x");
    }

    #[test]
    fn a_list_without_gaps_is_filled() {
        applies(&REWRITE, "q={} q[1]=5 q[2]=6 ?#q", "q={5} q[2]=6 ?#q");
    }

    #[test]
    fn names_become_positions_too() {
        applies(&KEYS, "p=rnd{{x=1},{x=2}}?p.x", "p=rnd{{1},{2}}?p[1]");
    }

    #[test]
    fn positions_go_only_where_their_place_in_the_table_cannot_show() {
        applies(&POSITIONS, "q={[0]=3,[1]=4,[2]=rnd()}?#q,q[@0]", "q={[0]=3,4,rnd()}?#q,q[@0]");
        declines(&POSITIONS, "q={[2]=4,[1]=5}?q[@0]");
        declines(&POSITIONS, "q={[1]=4,[2]=5,[1]=6}?q[@0]");
        declines(&POSITIONS, "for k in pairs{[1]=4,[2]=5} do ?k\nend");
        declines(&POSITIONS, "q={[1]=4,[2]=5} q[@0]=nil ?#q");
    }

    #[test]
    fn keeps_tables_whose_shape_is_seen() {
        declines(&REWRITE, "p={x=1} p.y=p.x q=p ?q.y");
        declines(&REWRITE, "q={0,0} add(q,0) q[2]=nil ?#q");
        declines(&KEYS, "p={1,2} ?p[1],#p");
        declines(&KEYS, "p={1,2} ?p[1],setmetatable({},{__index=p})[2]");
        declines(&KEYS, "p={x=1} setmetatable({},{__newindex=p}).x=2 ?p.x");
        declines(&KEYS, "p={1,2} ?p[1],unpack(p)");
    }
}
