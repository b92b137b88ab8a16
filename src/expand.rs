//! Golfed code made readable.

use crate::analysis::Facts;
use crate::syntax::{self, readable};

/// The same program with long forms and indentation. Glyph names are spelt out where the cart cannot tell.
pub fn expand(code: &[u8]) -> Result<Vec<u8>, syntax::Error> {
    let tree = syntax::parse(code)?;
    let Facts { values, shape, .. } = Facts::of(&tree);
    let is_only_named = |var| !shape.has_env && !values.globals_are_open() && !values.is_exposed(var);
    Ok(readable::print(&tree, code, is_only_named))
}
