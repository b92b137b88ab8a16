//! The console's 16.16 numbers.

/// A number, as its signed 32 raw bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fixed(pub i32);
