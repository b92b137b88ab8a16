//! PICO-8 Lua as text and as a tree.

mod actions;
mod compare;
mod copy;
mod error;
mod keep;
pub mod lexer;
pub mod literal;
mod nodes;
mod one_line;
mod operators;
pub mod printer;
pub mod readable;
mod resolve;
mod tree;
mod walk;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, unused)]
    lua
);

pub use compare::same_program;
pub use copy::Copier;
pub use error::Error;
pub(crate) use error::not_in_capitals;
pub use nodes::*;
pub use printer::print;
pub use resolve::MAX_DEPTH;
pub use tree::*;
pub use walk::Node;

/// The name of the variable through which free names are read.
pub const ENV: &[u8] = b"_ENV";

/// Parses a cart's code, given as P8SCII.
pub fn parse(code: &[u8]) -> Result<Tree, Error> {
    let mut tree = Tree::default();
    let stmts = parse_statements(&mut tree, code, true)?;
    tree.set_block(Tree::ROOT, &stmts);
    keep::apply(&mut tree, code);
    tree.commit();
    Ok(tree)
}

/// Parses made-up code into `tree` and returns its statements, for the caller to place.
///
/// Its free names are the tree's globals and builtins, as at the start of the cart. Its nodes have empty spans.
pub fn parse_into(tree: &mut Tree, code: &[u8]) -> Result<Vec<StmtId>, Error> {
    parse_statements(tree, code, false)
}

fn parse_statements(tree: &mut Tree, code: &[u8], is_source: bool) -> Result<Vec<StmtId>, Error> {
    let tokens = one_line::close(code)?;
    let mut builder = actions::Builder::new(tree, code, is_source);
    let block = lua::ChunkParser::new()
        .parse(&mut builder, tokens.iter().copied().map(Ok))
        .map_err(|error| error::explain(error, code, &tokens))?;
    resolve::resolve(&mut builder, block)?;
    Ok(tree[block].to_vec())
}

#[cfg(test)]
mod tests;
