//! Lua's data: values, tables, the collected heap and the instruction set.

pub(super) mod code;
pub(super) mod heap;
mod numbered;
pub(super) mod strings;
pub(super) mod table;
pub(super) mod value;
