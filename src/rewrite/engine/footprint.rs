//! Where in the tree an edit is, so that only that part need be printed and checked again.

use rustc_hash::FxHashSet;

use crate::analysis::Shape;
use crate::syntax::*;

#[derive(Default)]
pub(super) struct Footprint {
    /// The statements that were edited or that hold an edit.
    pub around: Vec<StmtId>,
    /// The statements whose scopes may have changed throughout. New ones count too, but are not listed.
    pub within: Vec<StmtId>,
    /// A variable has changed, which may show anywhere.
    pub is_everywhere: bool,
    pub is_renaming: bool,
}

/// The statements of each list that the other lacks. If some have changed their order, all between those count too.
pub(super) fn differing(before: &[StmtId], after: &[StmtId]) -> (Vec<StmtId>, Vec<StmtId>) {
    let head = before.iter().zip(after).take_while(|(a, b)| a == b).count();
    let (before, after) = (&before[head..], &after[head..]);
    let tail = before.iter().rev().zip(after.iter().rev()).take_while(|(a, b)| a == b).count();
    let (before, after) = (&before[..before.len() - tail], &after[..after.len() - tail]);
    let split = |these: &[StmtId], those: &[StmtId]| -> (Vec<StmtId>, Vec<StmtId>) {
        let those: FxHashSet<&StmtId> = those.iter().collect();
        these.iter().partition(|stmt| those.contains(stmt))
    };
    if before.len().min(after.len()) > 2 {
        let ((stayed, old), (reordered, new)) = (split(before, after), split(after, before));
        if stayed == reordered {
            return (old, new);
        }
    }
    (before.to_vec(), after.to_vec())
}

impl Footprint {
    pub fn of(tree: &Tree, shape: &Shape, edits: &[Undo]) -> Self {
        let mut footprint = Self::default();
        let opens_a_scope = |stmt: Stmt| matches!(stmt, Stmt::Local(..) | Stmt::Label(_));
        for &undo in edits {
            let place = match undo {
                Undo::Expr(id, ..) => Some(id.into()),
                Undo::Stmt(id, before, _) => {
                    if shape.has(id.into()) && (opens_a_scope(before) || opens_a_scope(tree[id])) {
                        footprint.within.extend(&tree[shape.block_of(id)]);
                    }
                    Some(id.into())
                }
                Undo::Block(id, before) => {
                    let (old, new) = differing(&tree[before], &tree[id]);
                    let changes_scopes = old.iter().chain(&new).any(|&stmt| opens_a_scope(tree[stmt]));
                    footprint.within.extend(if changes_scopes { &tree[id] } else { &new[..] });
                    Some(id.into())
                }
                Undo::Func(id, _) => shape.literal(id).map(Node::from),
                Undo::Var(id, before) => {
                    footprint.is_renaming |= before.name != tree[id].name;
                    footprint.is_everywhere |= shape.has_env || before.name != tree[id].name;
                    None
                }
            };
            let Some(place) = place.filter(|&place| shape.has(place)) else { continue };
            let stmt = shape.stmt_around(place);
            footprint.within.extend(stmt.filter(|_| !matches!(place, Node::Block(_))));
            footprint
                .around
                .extend(std::iter::successors(stmt, |&stmt| shape.stmt_around(shape.block_of(stmt).into())));
        }
        for list in [&mut footprint.around, &mut footprint.within] {
            list.sort_unstable();
            list.dedup();
        }
        footprint
    }
}
