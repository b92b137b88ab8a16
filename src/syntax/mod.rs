//! PICO-8 Lua as text and as a tree.

mod tree;

pub use tree::*;
