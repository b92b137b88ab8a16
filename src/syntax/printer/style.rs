//! The values of [`Note::style`](crate::syntax::Note): spellings of a node that mean the same. 0 is the printer's
//! own choice. A style that cannot be used where its node stands is ignored.

/// `if c do … end` or `while c do … end`.
pub const LONG: u8 = 1;
/// `if c then … end`.
pub const LONG_THEN: u8 = 2;
/// `if(c)…` or `while(c)…`, even where that forces long forms on the body.
pub const SHORT: u8 = 3;
/// On a call statement, `print(…)` for `?…`. On an assignment, `f=function(` for `function f(`.
/// On a call, brackets around a lone string or table. On `~=`, `!=`. On `~`, `^^`. On a string, the other quote.
pub const PLAIN: u8 = 1;
/// On an index, `_ENV.name` where a bare name might mean a local.
pub const EXPLICIT_ENV: u8 = 1;
