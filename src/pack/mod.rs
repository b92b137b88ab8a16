//! Moves a cart's sprites, map, flags and sound into its code.

use crate::cart::{Data, layout};
use crate::size::Measure;
use crate::syntax::{self, Span, Tree, literal};

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub measure: Measure,
    /// How hard to search: 0 is quick, 1 normal, 2 the most.
    pub effort: u8,
    pub seed: u64,
}

/// Why a cart's data cannot move into its code.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub span: Span,
    pub message: String,
}

/// Programs that behave on a blank cart as `tree` does with `data`, best first. There is at least one.
pub fn embed(tree: &Tree, data: &Data, _options: Options) -> Result<Vec<Tree>, Error> {
    let blank = Data::default();
    let changed: Vec<usize> = (0..layout::END).filter(|&at| data[at] != blank[at]).collect();
    let mut lua = Vec::new();
    for run in changed.chunk_by(|a, b| b - a < 20) {
        let bytes = &data[run[0]..=run[run.len() - 1]];
        lua.extend(format!("poke({},ord(", run[0]).bytes());
        literal::write_string(&mut lua, bytes, literal::Quote::Double);
        lua.extend(format!(",1,{}))", bytes.len()).bytes());
    }
    let mut tree = tree.clone();
    let mut stmts = syntax::parse_into(&mut tree, &lua).expect("decoders are valid Lua");
    stmts.extend(&tree[Tree::ROOT]);
    tree.set_block(Tree::ROOT, &stmts);
    tree.commit();
    Ok(vec![tree])
}
