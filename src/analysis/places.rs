//! Sets of variables and parts of tables, small enough to copy.

use super::Object;
use crate::syntax::VarId;

const VAR_WORDS: usize = 10;
const WORDS: usize = 14;

/// A set of variables and parts of tables. Places may share a bit, which only makes answers more careful.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Places([u64; WORDS]);

impl Places {
    pub(super) const ALL: Self = Self([!0; WORDS]);

    /// With no more variables than this, none share a bit.
    pub const EXACT_VARS: usize = VAR_WORDS * 64;

    fn var_bit(var: VarId) -> usize {
        var.index() % (VAR_WORDS * 64)
    }

    pub fn add_var(&mut self, var: VarId) {
        super::bits::insert(&mut self.0, Self::var_bit(var));
    }

    pub fn has_var(&self, var: VarId) -> bool {
        super::bits::has(&self.0, Self::var_bit(var))
    }

    pub fn remove_var(&mut self, var: VarId) {
        super::bits::remove(&mut self.0, Self::var_bit(var));
    }

    /// The bit of a named field of any table, or of the rest of one table.
    fn part_bit(part: Object) -> usize {
        let number = match part {
            Object::Table(index) => index * 3,
            Object::Name(text) => text.0 * 3 + 1,
            Object::Key(var) => var.0 * 3 + 2,
            _ => 0,
        };
        Self::EXACT_VARS + number as usize % ((WORDS - VAR_WORDS) * 64 - 3)
    }

    pub(super) fn add_part(&mut self, part: Object) {
        super::bits::insert(&mut self.0, Self::part_bit(part));
    }

    /// Whether it has what a table holds under keys that are not names.
    pub fn has_items_of(&self, table: u32) -> bool {
        super::bits::has(&self.0, Self::part_bit(Object::Table(table)))
    }

    pub fn add_all_tables(&mut self) {
        self.0[VAR_WORDS..].fill(!0);
    }

    pub fn add(&mut self, other: &Self) {
        super::bits::unite(&mut self.0, &other.0);
    }

    pub fn meets(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).fold(0, |shared, (a, b)| shared | a & b) != 0
    }

    pub fn is_empty(&self) -> bool {
        !self.meets(&Self::ALL)
    }

    pub fn has_tables(&self) -> bool {
        self.0[VAR_WORDS..].iter().any(|&word| word != 0)
    }
}
