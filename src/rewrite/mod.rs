//! The rewrites. Each proves that an edit keeps the cart's behaviour and makes it; the search decides whether it pays.

mod assignments;
mod bit_tests;
mod branches;
mod buttons;
mod callbacks;
mod choices;
mod coalesce;
mod commute;
mod compound;
mod conditions;
mod constants;
mod constructors;
mod counters;
mod data_strings;
mod dead_code;
mod dead_fields;
mod dead_stores;
mod defaults;
mod engine;
mod first_values;
mod fold;
mod formulas;
mod forward;
mod found_flags;
mod free_keys;
mod free_names;
mod global_results;
mod globalise;
mod inline;
mod iterators;
mod lists;
mod loops;
mod metatables;
mod object_env;
mod one_result;
mod outline;
mod parameters;
mod pen;
mod pool;
mod predicates;
mod prelude;
mod print_codes;
mod products;
mod records;
mod respell;
mod roll;
mod shapes;
mod share_values;
mod shortcuts;
mod split_webs;
mod sums;
mod superloop;
mod tags;
#[cfg(test)]
mod testing;
mod truthiness;
mod unseen_bits;

pub use engine::{Attempt, Cx, Editor, Goal, Pending, Site};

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
    /// It often pays at once, but is too slow for quick effort.
    Hunts,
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

/// Every rewrite, in the order in which a sweep tries them.
pub static ALL: &[&Rewrite] = &[
    &free_names::REWRITE,
    &free_keys::REWRITE,
    &one_result::REWRITE,
    &fold::REWRITE,
    &dead_code::REWRITE,
    &dead_code::UNCALLED,
    &dead_stores::REWRITE,
    &dead_stores::UNREAD,
    &dead_fields::REWRITE,
    &dead_fields::ITEMS,
    &constants::REWRITE,
    &parameters::REWRITE,
    &parameters::RESULTS,
    &parameters::SHARED,
    &assignments::SPLIT,
    &assignments::JOIN,
    &callbacks::INIT,
    &callbacks::MERGE,
    &callbacks::LOOP,
    &inline::ONCE,
    &inline::EVERYWHERE,
    &inline::SMALL,
    &global_results::REWRITE,
    &constructors::REWRITE,
    &constructors::KEYS,
    &constructors::POSITIONS,
    &records::REWRITE,
    &records::FUNCTIONS,
    &metatables::REWRITE,
    &split_webs::REWRITE,
    &forward::REWRITE,
    &globalise::REWRITE,
    &predicates::REWRITE,
    &tags::REWRITE,
    &found_flags::REWRITE,
    &truthiness::FALSE,
    &truthiness::TRUE,
    &truthiness::NIL,
    &first_values::NIL,
    &first_values::PRESET,
    &first_values::UNSET,
    &unseen_bits::FLOOR,
    &shortcuts::REWRITE,
    &shortcuts::APPEND,
    &unseen_bits::REWRITE,
    &sums::COLLECT,
    &sums::REORDER,
    &sums::FACTOR,
    &sums::FLOOR,
    &products::REGROUP,
    &products::REWRITE,
    &products::SPELL,
    &conditions::REWRITE,
    &compound::REWRITE,
    &compound::EXPAND,
    &buttons::REWRITE,
    &buttons::MASK,
    &counters::WRAP,
    &counters::COUNTDOWN,
    &choices::CLAMP,
    &choices::REWRITE,
    &bit_tests::FLAG,
    &formulas::TABLE,
    &branches::NEST,
    &branches::SHARE,
    &branches::GUARD,
    &branches::UNCHAIN,
    &branches::SWAP,
    &loops::FOREVER,
    &loops::BOUNDS,
    &iterators::REWRITE,
    &iterators::FOREACH,
    &lists::ZEROS,
    &lists::POSITION,
    &lists::COUNT,
    &superloop::FUSE,
    &superloop::FLATTEN,
    &print_codes::JOIN,
    &print_codes::COLOUR,
    &print_codes::POKE,
    &print_codes::FRAME,
    &defaults::REWRITE,
    &pen::SAME,
    &pen::ARGUMENT,
    &shapes::LINE,
    &shapes::LEVEL,
    &shapes::CLEAR,
    &shapes::COVER,
    &coalesce::REWRITE,
    &coalesce::COPY,
    &roll::REWRITE,
    &roll::FORMULAS,
    &roll::UNROLL,
    &share_values::REWRITE,
    &outline::STATEMENTS,
    &outline::EXPRESSIONS,
    &bit_tests::CHOICE,
    &formulas::REWRITE,
    &object_env::REWRITE,
    &data_strings::LOOKUP,
    &data_strings::TABLE,
    &data_strings::ARGUMENTS,
    &data_strings::NUMERAL,
    &data_strings::SHIFT,
    &pool::ALIAS,
    &pool::CONSTANT,
    &pool::STAND_IN,
    &commute::OPERANDS,
    &commute::STATEMENTS,
    &commute::TARGETS,
    &commute::PARAMETERS,
    &respell::EXPRESSION,
    &respell::STATEMENT,
    #[cfg(test)]
    &testing::FAULTY,
];

/// The rewrites that free names, which all the others depend on.
pub static NAMING: [&Rewrite; 2] = [&free_names::REWRITE, &free_keys::REWRITE];

/// The rewrite that can bring a source within Lua's limits on locals and upvalues.
pub static FEWER_LOCALS: &Rewrite = &globalise::REWRITE;

impl Rewrite {
    pub fn is_naming(&self) -> bool {
        NAMING.iter().any(|naming| naming.name == self.name)
    }
}

/// The position of a rewrite in [`ALL`].
pub fn index_of(rewrite: &Rewrite) -> usize {
    ALL.iter().position(|other| other.name == rewrite.name).expect("every rewrite is listed")
}
