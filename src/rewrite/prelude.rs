//! What nearly every rewrite needs.

pub(super) use super::engine::{Cx, require};
pub(super) use super::{Propose, Reach, Rewrite, Role};
pub(super) use crate::analysis::{Kinds, Object};
pub(super) use crate::builtins::{Builtin, State};
pub(super) use crate::fixed::Fixed;
pub(super) use crate::size::Measure;
pub(super) use crate::syntax::*;
