//! The console's builtins.
