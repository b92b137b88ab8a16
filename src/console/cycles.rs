//! What the console is estimated to spend on Lua's operations, in cycles.
//!
//! Constants, and locals of the running function, are free as operands. Builtins add their own work to a call.

/// Reading or writing a global, or a local of an outer function.
pub const OUTER_VARIABLE: usize = 2;
/// Copying a constant or a local into a local.
pub const MOVE: usize = 1;
/// `+`, `-`, negation, the bit operators and the peek operators.
pub const LIGHT_OPERATOR: usize = 1;
/// `*`, `/`, `\`, `%`, `^`, `not` and `#`, and each part of a `..`.
pub const HEAVY_OPERATOR: usize = 2;
/// Reading or writing a field.
pub const INDEX: usize = 2;
/// A comparison, a test, a jump or a step of a loop.
pub const BRANCH: usize = 2;
/// Making a table or a closure.
pub const OBJECT: usize = 2;
/// A call, apart from reading the function.
pub const CALL: usize = 2;
/// Each argument of a call, or item of a constructor.
pub const ARGUMENT: usize = 1;
/// A return, and each value that it gives.
pub const RETURN: usize = 2;
