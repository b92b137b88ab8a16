//! The rewrites. Each proves that an edit keeps the cart's behaviour and makes it; the search decides whether it pays.

mod engine;
mod prelude;
#[cfg(test)]
mod testing;

pub use engine::{Attempt, Cx, Editor, Pending, Site};

use crate::syntax::{ExprId, FuncId, StmtId, VarId};

pub struct Rewrite {
    pub name: &'static str,
    /// What it does, in a sentence.
    pub summary: &'static str,
    /// Some code, and what one use of the rewrite makes of it.
    pub example: (&'static str, &'static str),
    pub role: Role,
    pub reach: Reach,
    pub propose: Propose,
}

/// When the search tries a rewrite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It never does harm, and is made without measuring.
    Always,
    /// It lays structure bare for other rewrites, so at first it is made without measuring. Later it is one more move.
    Opens,
    /// It often pays at once.
    Shrinks,
    /// It pays, but hides structure from other rewrites, so it waits for them.
    Closes,
    /// It pays only after other rewrites have tidied up behind it.
    Gambles,
    /// It changes little by itself, but may suit the compressor or make way for another.
    Varies,
}

/// Which facts an edit can make false, beyond those about the code that it touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// None: what it leaves does no more than what was there, at the same time.
    InPlace,
    /// It moves code or changes scopes, and so the lifetimes of what that code uses.
    Moves,
    /// It changes values or effects elsewhere, in ways that only its own further edits can bear.
    Apart,
    /// Any.
    Alone,
}

/// The function that tries a rewrite, by what it is tried on.
#[derive(Clone, Copy)]
pub enum Propose {
    Expr(fn(&mut Cx, ExprId) -> Option<()>),
    Stmt(fn(&mut Cx, StmtId) -> Option<()>),
    Var(fn(&mut Cx, VarId) -> Option<()>),
    Func(fn(&mut Cx, FuncId) -> Option<()>),
    Cart(fn(&mut Cx) -> Option<()>),
}

macro_rules! rewrites {
    ($($module:ident: $($rewrite:ident),+;)*) => {
        $(mod $module;)*

        /// Every rewrite, in the order in which a sweep tries them.
        pub static ALL: &[&Rewrite] = &[$($(&$module::$rewrite),+),*];
    };
}

rewrites! {
    free_names: REWRITE;
    free_keys: REWRITE;
    one_result: REWRITE;
    fold: REWRITE;
    dead_code: REWRITE, UNCALLED;
    dead_stores: REWRITE, UNREAD;
    dead_fields: REWRITE;
    constants: REWRITE;
    parameters: REWRITE, RESULTS, SHARED;
    assignments: SPLIT, JOIN;
    callbacks: INIT, MERGE, LOOP;
    inline: ONCE, EVERYWHERE, SMALL;
    global_results: REWRITE;
    constructors: REWRITE, KEYS;
    records: REWRITE, FUNCTIONS;
    split_webs: REWRITE;
    forward: REWRITE;
    globalise: REWRITE;
    truthiness: FALSE, TRUE, NIL;
    first_values: NIL, PRESET, UNSET;
    shortcuts: FLOOR, REWRITE, APPEND;
    sums: COLLECT, REORDER, FACTOR;
    products: REGROUP, REWRITE, SPELL;
    conditions: REWRITE;
    compound: REWRITE, EXPAND;
    buttons: REWRITE;
    choices: CLAMP, REWRITE;
    branches: NEST, SHARE, GUARD, UNCHAIN, SWAP;
    loops: FOREVER, BOUNDS, ITERATORS, FOREACH;
    lists: COUNT;
    superloop: FUSE, FLATTEN;
    print_codes: JOIN, COLOUR, POKE, FRAME;
    defaults: REWRITE, PEN;
    shapes: LINE, LEVEL, CLEAR;
    coalesce: REWRITE, COPY;
    roll: REWRITE;
    share_values: REWRITE;
    outline: STATEMENTS, EXPRESSIONS;
    object_env: REWRITE;
    data_strings: LOOKUP, TABLE, ARGUMENTS, NUMERAL;
    pool: ALIAS, CONSTANT, STAND_IN;
    commute: OPERANDS, STATEMENTS, PARAMETERS;
    respell: EXPRESSION, STATEMENT;
}

/// The rewrites that free names, which all the others depend on.
pub static NAMING: [&Rewrite; 2] = [&free_names::REWRITE, &free_keys::REWRITE];

/// The position of a rewrite in [`ALL`].
pub fn index_of(rewrite: &Rewrite) -> usize {
    ALL.iter().position(|other| other.name == rewrite.name).expect("every rewrite is listed")
}
